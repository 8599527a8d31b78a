/** The revisions of one column as a triangle, and how large the revisions of each column were. */

import { shortId } from "../lib/format/edition_id.ts";
import { byKey, sortedStretches, type Stretch } from "./revision_rows.ts";
import { columnNamed, type Revisions } from "./revisions.ts";
import { OPEN } from "./stretches.ts";
import { numberOf, PLAIN } from "./values.ts";

/** A table that comes in groups of rows. */
export interface Grid {
  header: string[];
  groups: AsyncIterable<string[][]>;
}

/**
 * A row for each key, and a column for each edition, in the order in which they first went live.
 *
 * @example
 * ```ts
 * const { revisions } = await revisionsOf(history, { productId: "retail" });
 * for await (const rows of triangleOf(revisions, "index").groups) console.log(rows);
 * revisions.close();
 * ```
 */
export function triangleOf(revisions: Revisions, column: string): Grid {
  const place = columnNamed(revisions, column);
  const header = [...revisions.key.columns, ...revisions.drift.formerKey];
  const keyPlaces = header.map((name) => columnNamed(revisions, name));
  const name = revisions.columns[place] as string;
  const plain = revisions.numberColumns.includes(name) ? [name] : [];
  /** Only the rows of editions that lack part of the key are told apart by their own. */
  const keyOf = ({ cells, batch }: Stretch): string[] => {
    const isFormer = revisions.drift.formerKey.size > 0 &&
      revisions.placesIn(batch, revisions.key.columns).includes(-1);
    return keyPlaces.map((place, at) => isFormer || at < revisions.key.columns.length ? cells[place] as string : "");
  };
  const [seen, steps] = [new Set<string>(), [] as number[]];
  for (const [step, { vintage }] of revisions.steps.entries()) {
    if (!vintage || seen.has(vintage.edition)) continue;
    seen.add(vintage.edition);
    steps.push(step);
    const name = vintage.label ?? shortId(vintage.edition);
    header.push(header.includes(name) ? `${name} (${vintage.edition})` : name);
  }
  /** A duplicate key takes as many rows as it had at once. */
  const rowsOf = (stretches: Stretch[]): string[][] => {
    const lanes: { freeFrom: number; row: string[] }[] = [];
    const key = keyOf(stretches[0] as Stretch);
    for (const { cells, batch: { step: start }, end } of stretches) {
      let lane = revisions.key.columns.length > 0 ? lanes.find(({ freeFrom }) => freeFrom <= start) : undefined;
      if (!lane) lanes.push(lane = { freeFrom: 0, row: header.map((_, at) => key[at] ?? "") });
      lane.freeFrom = end === OPEN ? Infinity : end;
      for (const [at, step] of steps.entries()) {
        if (step >= start && step < lane.freeFrom) lane.row[keyPlaces.length + at] = cells[place] as string;
      }
    }
    return lanes.map(({ row }) => row);
  };
  async function* groups(): AsyncGenerator<string[][]> {
    const most = Math.ceil(500_000 / header.length);
    let rows: string[][] = [];
    for await (const group of sortedStretches(revisions, plain)) {
      for (const stretches of byKey(group)) {
        const parts = revisions.drift.formerKey.size > 0
          ? Map.groupBy(stretches, (stretch) => keyOf(stretch).join("\0")).values()
          : [stretches];
        for (const part of parts) for (const row of rowsOf(part)) rows.push(row);
        if (rows.length < most) continue;
        yield rows;
        rows = [];
      }
    }
    if (rows.length > 0) yield rows;
  }
  return { header, groups: groups() };
}

/**
 * The revisions themselves as a grid, by series.
 *
 * @example
 * ```ts
 * const { revisions } = await revisionsOf(history, { productId: "retail" });
 * for await (const rows of gridOf(revisions).groups) console.log(rows);
 * revisions.close();
 * ```
 */
export function gridOf(revisions: Revisions): Grid {
  async function* groups(): AsyncGenerator<string[][]> {
    for await (const group of sortedStretches(revisions)) {
      yield group.map(({ cells, batch, end }) => [...cells, ...revisions.timeCells(batch.step, end)]);
    }
  }
  return { header: revisions.header, groups: groups() };
}

/** How a column's figures moved from their first values to their latest. */
export interface MeanRevision {
  column: string;
  /** The figures that more than one edition has had, revised or not. */
  figures: number;
  mean: number;
  mean_absolute: number;
}

export async function meanRevisions(revisions: Revisions, columns: string[]): Promise<MeanRevision[]> {
  if (revisions.key.columns.length === 0) return [];
  const sums = columns.map((column) => ({
    column,
    place: columnNamed(revisions, column),
    figures: 0,
    sum: 0,
    size: 0,
  }));
  const { steps, stretches: { batches } } = revisions;
  const placesOf = new Map(batches.map((batch) => [batch, revisions.placesIn(batch)]));
  for await (const group of sortedStretches(revisions)) {
    for (const stretches of byKey(group)) {
      for (const total of sums) {
        const valueOf = ({ cells, batch }: Stretch): number =>
          numberOf(cells[total.place] ?? "", batch.readings[placesOf.get(batch)?.[total.place] ?? -1] ?? PLAIN);
        const known = stretches.filter((stretch) => Number.isFinite(valueOf(stretch)));
        const [first, latest] = [known[0], known.at(-1)];
        if (!first || !latest || (latest.end === OPEN ? steps.length : latest.end) === first.batch.step + 1) continue;
        const revision = valueOf(latest) - valueOf(first);
        total.figures++;
        total.sum += revision;
        total.size += Math.abs(revision);
      }
    }
  }
  return sums.filter(({ figures }) => figures > 0)
    .map(({ column, figures, sum, size }) => ({ column, figures, mean: sum / figures, mean_absolute: size / figures }));
}
