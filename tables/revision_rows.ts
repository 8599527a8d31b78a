/** Gives the rows of a table's revisions: as CSV in order of time, or as cells in order of series. */

import { Buffer } from "node:buffer";
import { toBytes } from "../lib/base/bytes.ts";
import { Bins, HEAD_WORDS, Page } from "./bins.ts";
import { csvCell, Outbox } from "./output.ts";
import type { Revisions } from "./revisions.ts";
import { MAX_RECORD_BYTES, NONE, paddedView, Scanner } from "./scanner.ts";
import type { Batch } from "./stretches.ts";
import { plainFigure } from "./values.ts";

/** Rows are sorted in groups of about this many, or this many bytes. Each is one row group in Parquet. */
const GROUP_ROWS = 32_000;
const GROUP_BYTES = 4 * 1024 * 1024;
const SAMPLES_PER_GROUP = 32;
/** What an entry's head holds. */
const [ID, BATCH] = [0, 1];

export const csvLine = (cells: string[]): string => `${cells.map(csvCell).join(",")}\n`;

/**
 * The revisions as CSV, in order of `valid_from`. A chunk is valid only until the next is asked for.
 *
 * @example
 * ```ts
 * const { revisions } = await revisionsOf(history, { productId: "retail" });
 * for await (const chunk of revisionsCsv(revisions)) await Deno.writeFile("all.csv", chunk, { append: true });
 * revisions.close();
 * ```
 */
export async function* revisionsCsv(revisions: Revisions): AsyncGenerator<Uint8Array> {
  const { stretches } = revisions;
  const outbox = new Outbox();
  yield toBytes(csvLine(revisions.header));
  for (const batch of stretches.batches) {
    const [cursor, places] = [stretches.cursorOn(batch), revisions.placesIn(batch)];
    const { delimiter, quote, escape, skipsSpaces } = batch.syntax;
    const isCsv = delimiter === 0x2c && quote === 0x22 && escape === NONE && !skipsSpaces;
    const isInOrder = isCsv && places.every((place, at) => place === at);
    const endings: DataView[] = [];
    let id = batch.firstId;
    const writeLoaded = (): void => {
      if (!isInOrder) cursor.expectText();
      while (cursor.scan()) {
        if (isInOrder && cursor.count === places.length && !cursor.hasLooseQuotes) {
          outbox.append(cursor.view, cursor.at, cursor.stop - cursor.at);
        } else outbox.appendText(places.map((place) => csvCell(cursor.text(place))).join(","));
        const end = stretches.endOf(id++);
        outbox.appendPadded(endings[end] ??= paddedView(`,${csvLine(revisions.timeCells(batch.step, end))}`));
      }
    };
    while (!cursor.isDone) {
      await cursor.fill();
      writeLoaded();
      if (outbox.isFull) yield outbox.take();
    }
  }
  yield outbox.take();
}

/** One row of the revisions. */
export interface Stretch {
  /** A cell for each of the table's columns. */
  cells: string[];
  /** The step at which it ended. It began at its batch's. */
  end: number;
  batch: Batch;
  /** Text that rows share exactly when they have the same key, and that they are sorted by: the key's UTF-8. */
  order: string;
}

/** The columns that the sorted rows go by: those of the key that name a series, and then those that tell the time. */
export function orderOf({ key, timeColumns }: Revisions): string[] {
  return [...key.columns.filter((name) => !timeColumns.includes(name)), ...timeColumns];
}

/**
 * The revisions by series, then by period, then by `valid_from`, in groups. The rows of one key are in one group. The
 * cells of the columns `plain` are given as {@link plainFigure} does.
 */
export async function* sortedStretches(revisions: Revisions, plain: string[] = []): AsyncGenerator<Stretch[]> {
  const { stretches, columns, timeColumns } = revisions;
  const order = orderOf(revisions);
  const firstTime = order.length - timeColumns.length;
  const room = Buffer.alloc(MAX_RECORD_BYTES + 2 * order.length);
  const layouts = stretches.batches.map((batch) => {
    const keyPlaces = revisions.placesIn(batch, order);
    const orderOfRecord = (record: Scanner): string => {
      let used = 0;
      for (let at = 0; at < keyPlaces.length; at++) {
        const place = keyPlaces[at] as number;
        const bytes = record.hasEscapes ? toBytes(record.text(place)) : record.bytes;
        const start = record.hasEscapes ? 0 : record.startOf(place);
        const end = record.hasEscapes ? bytes.length : record.endOf(place);
        // A month or a week that is one digit comes before those that are two.
        if (at >= firstTime && end - start === 1) room[used++] = 1;
        for (let from = start; from < end; from++) room[used++] = bytes[from] as number;
        room[used++] = 0;
      }
      return room.toString("latin1", 0, used);
    };
    const places = revisions.placesIn(batch);
    const figures = plain.flatMap((name) => {
      const reading = batch.readings[places[columns.indexOf(name)] ?? -1];
      return reading ? { at: columns.indexOf(name), reading } : [];
    });
    return { batch, places, figures, orderOfRecord };
  });
  type Layout = typeof layouts[number];
  const eachRecord = async (
    visit: (record: Scanner, id: number, layout: Layout, at: number) => void,
  ): Promise<void> => {
    for (const [at, layout] of layouts.entries()) {
      const cursor = stretches.cursorOn(layout.batch);
      for (let id = layout.batch.firstId; !cursor.isDone;) {
        await cursor.fill();
        while (cursor.scan()) visit(cursor, id++, layout, at);
      }
    }
  };

  // A sample of the keys gives bounds that cut the rows into groups of about the same size.
  const groups = Math.ceil(Math.max(stretches.count / GROUP_ROWS, stretches.sizeBytes / GROUP_BYTES));
  const every = Math.ceil(stretches.count / groups / SAMPLES_PER_GROUP);
  const sample: string[] = [];
  if (groups > 1) {
    await eachRecord((record, id, { orderOfRecord }) => {
      if (id % every === 0) sample.push(orderOfRecord(record));
    });
  }
  const bounds = sample.sort().filter((_, at) => at > 0 && at % SAMPLES_PER_GROUP === 0);
  const bins = new Bins(bounds.length + 1);
  try {
    let bin = 0;
    await eachRecord((record, id, { orderOfRecord }, at) => {
      if (bounds.length > 0) bin = binOf(orderOfRecord(record), bounds, bin);
      const page = bins.pageFor(bin, record.stop - record.at);
      const entry = page.add(record.view, record.at, record.stop - record.at);
      page.words[entry + ID] = id;
      page.words[entry + BATCH] = at;
    });
    const [page, texts] = [new Page(), new SharedTexts()];
    for (let bin = 0; bin < bins.count; bin++) {
      bins.load(bin, page);
      const scanner = new Scanner("the revisions", layouts[0]?.batch.syntax as Batch["syntax"]);
      scanner.load(page.bytes, 4 * page.usedWords, true);
      const rows = Array.from(page.entries(), (entry): Stretch => {
        const { batch, places, figures, orderOfRecord } = layouts[page.words[entry + BATCH] as number] as Layout;
        scanner.syntax = batch.syntax;
        scanner.next = 4 * (entry + HEAD_WORDS);
        scanner.scan();
        const cells = new Array<string>(columns.length);
        for (let at = 0; at < cells.length; at++) cells[at] = texts.of(scanner, places[at] as number);
        for (const { at, reading } of figures) cells[at] = plainFigure(cells[at] as string, reading);
        return { cells, end: stretches.endOf(page.words[entry + ID] as number), batch, order: orderOfRecord(scanner) };
      });
      if (rows.length > 0) yield rows.sort((a, b) => a.order < b.order ? -1 : a.order > b.order ? 1 : 0);
    }
  } finally {
    bins.close();
  }
}

/** Most cells repeat. Giving the same string again saves making it, collecting it and hashing it. */
class SharedTexts {
  #texts = new Array<string>(1 << 15).fill("");

  of(record: Scanner, cell: number): string {
    const { bytes } = record;
    const start = record.startOf(cell);
    const length = record.endOf(cell) - start;
    if (length === 0 || record.hasEscapes) return record.text(cell);
    let slot = 0;
    let bits = 0;
    for (let at = start; at < start + length; at++) {
      slot = Math.imul(slot, 31) + (bytes[at] as number) | 0;
      bits |= bytes[at] as number;
    }
    if (bits >= 0x80) return record.text(cell);
    slot &= this.#texts.length - 1;
    const known = this.#texts[slot] as string;
    let same = known.length === length ? 0 : -1;
    while (same >= 0 && same < length && known.charCodeAt(same) === bytes[start + same]) same++;
    return same === length ? known : this.#texts[slot] = bytes.toString("latin1", start, start + length);
  }
}

/** How many of the sorted `bounds` are at most `text`. It is most often the same as for the row before. */
function binOf(text: string, bounds: string[], last: number): number {
  if ((last === 0 || text >= (bounds[last - 1] as string)) && !(text >= (bounds[last] as string))) return last;
  let [low, high] = [0, bounds.length];
  while (low < high) {
    const middle = low + high >> 1;
    if (text >= (bounds[middle] as string)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The rows of each key, oldest first. */
export function* byKey(rows: Stretch[]): Generator<Stretch[]> {
  for (let start = 0, end = 0; start < rows.length; start = end) {
    while (rows[end]?.order === rows[start]?.order) end++;
    yield rows.slice(start, end);
  }
}
