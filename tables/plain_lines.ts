/**
 * The comparison's fastest path. A line with no quote in it is one whole record, so a run of such lines that two
 * tables share can be passed four bytes at a time, without finding their cells.
 */

import { finishHash, hash, hashCell, type HashTally, startHash } from "./hashes.ts";
import { CR, isSameRun, LF, NONE, type Scanner, type Syntax } from "./scanner.ts";

const QUOTE = 0x22;
const ONES = 0x01010101;
const TOP_BITS = 0x80808080 | 0;

/** Whether {@link passPlainLines} suits this dialect, and a key whose columns are in the table's own order. */
export function canPassLines({ quote, comment, skipsSpaces }: Syntax, key: Int32Array): boolean {
  const isKeyInOrder = key.length > 0 && key.every((place, at) => place > (key[at - 1] ?? -1));
  return quote === QUOTE && comment === NONE && !skipsSpaces && isKeyInOrder;
}

/** Which byte of a word is the first whose top bit is set in `marks`. */
const firstMarked = (marks: number): number => 31 - Math.clz32(marks & -marks) >> 3;

/** Moves both scanners past the plain lines that they share, and gives their number. It can tally their keys. */
export function passPlainLines(old: Scanner, now: Scanner, keys?: PlainKeys): number {
  const { view, bytes, syntax: { delimiter } } = now;
  const oldView = old.view;
  const shift = old.next - now.next;
  const limit = Math.min(now.end, old.end - shift) - 4;
  let start = now.next;
  let count = 0;
  keys?.forget();
  for (let at = start; at <= limit;) {
    const word = view.getInt32(at, true);
    if (word !== oldView.getInt32(at + shift, true)) break;
    // This marks the first byte that is at most a quote, as line ends are.
    const marks = (word - (QUOTE + 1) * ONES | 0) & ~word & TOP_BITS;
    if (marks === 0) {
      at = at + 4 | 0;
      continue;
    }
    at += firstMarked(marks);
    const byte = bytes[at++];
    if (byte === LF) {
      // A line that starts so might be empty, and then is no row.
      if ((bytes[start] as number) <= QUOTE || bytes[start] === delimiter) break;
      keys?.add(now, start, bytes[at - 2] === CR ? at - 2 : at - 1);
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

/**
 * Tallies the keys of plain lines, with the hashes that `hashKey` gives. Most lines start as the one before did, and
 * that part is not hashed again.
 */
export class PlainKeys {
  /** A line's lead is all before the key's last cell. These are the start, length and hash of the last that was hashed. */
  #leadAt = -1;
  #leadBytes = 0;
  #leadHash = new Int32Array(2);

  constructor(readonly key: Int32Array, readonly tally: HashTally) {}

  /** Call it when other text may have been loaded. */
  forget(): void {
    this.#leadAt = -1;
  }

  add({ view, syntax: { delimiter } }: Scanner, start: number, stop: number): void {
    let last = start + this.#leadBytes | 0;
    if (this.#leadAt >= 0 && last <= stop && isSameRun(view, this.#leadAt, view, start, this.#leadBytes)) {
      hash[0] = this.#leadHash[0] as number;
      hash[1] = this.#leadHash[1] as number;
    } else last = this.#hashLead(view, delimiter, start, stop);
    hashCell(view, last, cellEnd(view, delimiter, last, stop));
    finishHash();
    this.tally.add();
  }

  /** Hashes all of the key but its last cell, and gives where that starts. */
  #hashLead(view: DataView, delimiter: number, start: number, stop: number): number {
    const { key } = this;
    const lastCell = key[key.length - 1] as number;
    let at = start;
    startHash();
    for (let cell = 0, wanted = 0; cell < lastCell; cell++) {
      const from = Math.min(at, stop);
      const end = cellEnd(view, delimiter, from, stop);
      if (cell === key[wanted]) {
        hashCell(view, from, end);
        wanted++;
      }
      at = end + 1;
    }
    // A line with too few cells is no pattern for the next.
    this.#leadAt = at <= stop ? start : -1;
    this.#leadBytes = at - start;
    this.#leadHash[0] = hash[0] as number;
    this.#leadHash[1] = hash[1] as number;
    return Math.min(at, stop);
  }
}

/** Where the cell at `start` ends, in a line that ends at `stop`. */
function cellEnd(view: DataView, delimiter: number, start: number, stop: number): number {
  const delimiters = Math.imul(delimiter, ONES);
  for (let at = start; at < stop; at = at + 4 | 0) {
    const word = view.getInt32(at, true) ^ delimiters;
    const marks = (word - ONES | 0) & ~word & TOP_BITS;
    if (marks !== 0) return Math.min(at + firstMarked(marks) | 0, stop);
  }
  return stop;
}
