/** Writes revisions as Parquet, a row group at a time. Cells are text, figures are plain, and an empty one is null. */

import type { SchemaElement } from "hyparquet";
import { ByteWriter, ParquetWriter } from "hyparquet-writer";
import { instantUs } from "../lib/format/time.ts";
import { orderOf, sortedStretches, type Stretch } from "./revision_rows.ts";
import type { Revisions } from "./revisions.ts";
import { OPEN } from "./stretches.ts";
import type { Grid } from "./triangle.ts";

type Columns = (string | bigint | null)[][];

const textColumn = (name: string): SchemaElement => (
  { name, type: "BYTE_ARRAY", converted_type: "UTF8", repetition_type: "OPTIONAL" }
);

const timeColumn = (name: string): SchemaElement => ({
  name,
  type: "INT64",
  converted_type: "TIMESTAMP_MICROS",
  logical_type: { type: "TIMESTAMP", isAdjustedToUTC: true, unit: "MICROS" },
  repetition_type: "OPTIONAL",
});

/**
 * The rows are in order of series, so the statistics of the row groups tell a reader which ranges hold one. The
 * metadata `annals.revisions` names the key, and the columns that the rows are sorted by. `onRows` sees each group.
 *
 * @example
 * ```ts
 * const { revisions } = await revisionsOf(history, { productId: "retail" });
 * for await (const chunk of revisionsParquet(revisions)) await Deno.writeFile("all.parquet", chunk, { append: true });
 * revisions.close();
 * ```
 */
export function revisionsParquet(revisions: Revisions, onRows?: (rows: Stretch[]) => void): AsyncIterable<Uint8Array> {
  const { header, columns, steps, key, timeColumns, figureColumns } = revisions;
  const elements = header.map((name) =>
    name === "valid_from" || name === "valid_to" ? timeColumn(name) : textColumn(name)
  );
  const times = steps.map(({ at }) => BigInt(instantUs(at)));
  async function* groups(): AsyncGenerator<Columns> {
    for await (const rows of sortedStretches(revisions, revisions.numberColumns)) {
      onRows?.(rows);
      yield [
        ...columns.map((_, at) => rows.map(({ cells }) => cells[at] || null)),
        rows.map(({ batch }) => times[batch.step] ?? null),
        rows.map(({ end }) => end === OPEN ? null : times[end] ?? null),
        rows.map(({ batch }) => steps[batch.step]?.vintage?.edition ?? null),
        rows.map(({ batch }) => steps[batch.step]?.vintage?.label ?? null),
      ];
    }
  }
  const written = (names: string[]): string[] => names.map((name) => header[columns.indexOf(name)] ?? name);
  const about = {
    key: written(key.columns),
    key_source: key.source,
    order: written(orderOf(revisions)),
    time: written(timeColumns),
    figures: written(figureColumns),
  };
  return parquetOf(elements, groups(), {
    sortedBy: about.order,
    kvMetadata: [{ key: "annals.revisions", value: JSON.stringify(about) }],
  });
}

/** A grid of text, such as a triangle. */
export function gridParquet({ header, groups }: Grid): AsyncIterable<Uint8Array> {
  async function* columns(): AsyncGenerator<Columns> {
    for await (const rows of groups) yield header.map((_, at) => rows.map((row) => row[at] || null));
  }
  return parquetOf(header.map(textColumn), columns());
}

/** Only the columns in `sortedBy` get statistics. A chunk is valid only until the next is asked for. */
async function* parquetOf(
  elements: SchemaElement[],
  groups: AsyncIterable<Columns>,
  { sortedBy = [], kvMetadata }: { sortedBy?: string[]; kvMetadata?: { key: string; value: string }[] } = {},
): AsyncGenerator<Uint8Array> {
  const writer = new ByteWriter();
  const schema = [{ name: "root", num_children: elements.length }, ...elements];
  const parquet = new ParquetWriter({ writer, schema, kvMetadata });
  const take = (): Uint8Array => {
    const chunk = new Uint8Array(writer.buffer, 0, writer.index);
    // The writer keeps its offset in the file apart from its place in its buffer.
    writer.index = 0;
    return chunk;
  };
  for await (const columns of groups) {
    const columnData = elements.map(({ name }, at) => ({
      name,
      data: columns[at] ?? [],
      statistics: sortedBy.includes(name),
    }));
    await parquet.write({ columnData, rowGroupSize: Math.max(1, columns[0]?.length ?? 0) });
    yield take();
  }
  await parquet.finish();
  yield take();
}
