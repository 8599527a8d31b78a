/**
 * The comparison's fastest path. A line with no quote in it is one whole record, so a run of such lines that two
 * tables share can be passed four bytes at a time, without finding their cells.
 */

import { finishHash, hashCell, type HashTally, startHash } from "./hashes.ts";
import { CR, LF, NONE, type Scanner, type Syntax } from "./scanner.ts";

const QUOTE = 0x22;
const ONES = 0x01010101;
const TOP_BITS = 0x80808080 | 0;

/** Whether {@link passPlainLines} suits this dialect, and a key whose columns are in the table's own order. */
export function canPassLines({ quote, comment, skipsSpaces }: Syntax, key: Int32Array): boolean {
  return quote === QUOTE && comment === NONE && !skipsSpaces && key.every((place, at) => place > (key[at - 1] ?? -1));
}

/** Which byte of a word is the first whose top bit is set in `marks`. */
const firstMarked = (marks: number): number => 31 - Math.clz32(marks & -marks) >> 3;

/** Moves both scanners past the plain lines that they share, and gives their number. It can tally their keys. */
export function passPlainLines(old: Scanner, now: Scanner, keys?: { tally: HashTally; key: Int32Array }): number {
  const { view, bytes, syntax: { delimiter } } = now;
  const oldView = old.view;
  const shift = old.next - now.next;
  const limit = Math.min(now.end, old.end - shift) - 4;
  let start = now.next;
  let count = 0;
  for (let at = start; at <= limit;) {
    const word = view.getInt32(at, true);
    if (word !== oldView.getInt32(at + shift, true)) break;
    // This marks the first byte that is at most a quote, as line ends are.
    const marks = (word - (QUOTE + 1) * ONES | 0) & ~word & TOP_BITS;
    if (marks === 0) {
      at += 4;
      continue;
    }
    at += firstMarked(marks);
    const byte = bytes[at++];
    if (byte === LF) {
      // A line that starts so might be empty, and then is no row.
      if ((bytes[start] as number) <= QUOTE || bytes[start] === delimiter) break;
      if (keys) {
        hashPlainKey(now, start, bytes[at - 2] === CR ? at - 2 : at - 1, keys.key);
        keys.tally.add();
      }
      start = at;
      count++;
    } else if (byte === QUOTE || (byte === CR && bytes[at] !== LF)) break;
  }
  old.next = start + shift;
  now.next = start;
  old.nextLine += count;
  now.nextLine += count;
  return count;
}

/** Gives the same hash as `hashKey`, for the plain line from `start` to `stop`. */
function hashPlainKey({ view, syntax }: Scanner, start: number, stop: number, key: Int32Array): void {
  const delimiters = Math.imul(syntax.delimiter, ONES);
  startHash();
  for (let cell = 0, wanted = 0; wanted < key.length; cell++) {
    let end = start;
    for (; end < stop; end += 4) {
      const word = view.getInt32(end, true) ^ delimiters;
      const marks = (word - ONES | 0) & ~word & TOP_BITS;
      if (marks === 0) continue;
      end += firstMarked(marks);
      break;
    }
    if (end > stop) end = stop;
    if (cell === key[wanted]) {
      hashCell(view, start, end);
      wanted++;
    }
    start = end < stop ? end + 1 : stop;
  }
  finishHash();
}
