/** Keeps only the rows of a table that have given cells. Text that cannot hold one is searched, and never scanned. */

import { Buffer } from "node:buffer";
import type { Cursor } from "./cursor.ts";
import { isFigure } from "./keys.ts";
import { NONE, type Scanner, TableError } from "./scanner.ts";
import type { Table } from "./table.ts";
import type { Tape } from "./tape.ts";
import { PLAIN, readingsOf, valueOf } from "./values.ts";

/** A column, and the text that its cell must be. */
export type Condition = [column: string, value: string];

const LINE_FEED = Uint8Array.of(0x0a);

/**
 * Writes to `kept` the records that meet every condition. A column named twice may have either value. A figure may
 * be spelled in any way, since a new spelling does not end its stretch.
 */
export async function keepRows(table: Table, where: Condition[], kept: Tape): Promise<void> {
  const wanted = Array.from(Map.groupBy(where, ([column]) => table.indexOf(column)), ([place, conditions]) => {
    const [values, reading] = [conditions.map(([, value]) => value), readingsOf(table)[place]];
    const figures = reading && isFigure(table, place, reading) ? values.map((value) => valueOf(value, PLAIN)) : null;
    const fits = (text: string): boolean =>
      values.includes(text) || !!figures?.includes(valueOf(text, reading ?? PLAIN));
    return { place, values: figures ? [] : values, fits };
  });
  const visit = (record: Scanner): void => {
    for (const { place, fits } of wanted) if (!fits(record.text(place))) return;
    if (record.isBlank()) return;
    kept.write(record.bytes.subarray(record.at, record.stop));
    kept.write(LINE_FEED);
  };
  const [needle = ""] = wanted.flatMap(({ values }) => values.length === 1 ? values : [])
    .sort((a, b) => commonness(table, a) - commonness(table, b) || b.length - a.length);
  if (needle === "" || table.layout.syntax.escape !== NONE) return await table.eachRecord(visit);

  const cursor = table.cursor();
  try {
    while (!cursor.isDone) {
      await cursor.fill();
      visitLikely(cursor, Buffer.from(needle).toString("latin1"), visit);
    }
  } catch (error) {
    // The search does not count lines. A plain reading meets the same fault, and says where it is.
    if (error instanceof TableError) await table.eachRecord(() => {});
    throw error;
  } finally {
    await cursor.close();
  }
}

const commonness = ({ sample }: Table, text: string): number =>
  sample.filter(({ cells }) => cells.includes(text)).length;

/** Visits each loaded record that holds `needle` or a quote. Between quotes, every line feed ends a record. */
function visitLikely(cursor: Cursor, needle: string, visit: (record: Scanner) => void): void {
  const text = cursor.expectText();
  const quote = String.fromCharCode(cursor.syntax.quote);
  const find = (what: string): number => {
    const at = text.indexOf(what, cursor.next);
    return at < 0 ? text.length : at;
  };
  let [needleAt, quoteAt] = [-1, -1];
  while (true) {
    if (needleAt < cursor.next) needleAt = find(needle);
    if (quoteAt < cursor.next) quoteAt = find(quote);
    let start = Math.min(needleAt, quoteAt);
    while (start > cursor.next && text.charCodeAt(start - 1) !== 0x0a && text.charCodeAt(start - 1) !== 0x0d) start--;
    // A carriage return at the very end may be half of a line end, which then counts as an empty line.
    cursor.next = start;
    if (!cursor.scan()) return;
    if (needleAt < cursor.next || cursor.hasEscapes) visit(cursor);
  }
}
