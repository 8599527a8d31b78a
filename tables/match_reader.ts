/** One of the two tables of a `Match`, as it is read. */

import type { Cursor } from "./cursor.ts";
import { hash, hashKey, type HashTally } from "./hashes.ts";
import { Leftovers } from "./leftovers.ts";
import type { Table } from "./table.ts";

export class MatchReader {
  readonly cursor: Cursor;
  leftovers = new Leftovers();
  /** Whether the cursor stands on a record that has not been dealt with, and that record's number. */
  isWaiting = false;
  row = 0;
  hashA = 0;
  hashB = 0;
  /** How many rows do not fit the header, and the line of the first. */
  ragged = { count: 0, line: 0 };
  /** How often the other table has met two of these rows in the opposite order. Only reordering does that. */
  crossings = 0;
  #lastMet = 0;
  /** Some of the rows that were lately set aside: a key's hash, and then the row's number. */
  #recent: Int32Array;
  #width: number;

  constructor(readonly table: Table, readonly key: Int32Array) {
    this.cursor = table.cursor();
    this.#recent = new Int32Array(table.isSampleWhole ? 2 << 10 : 2 << 17);
    this.#width = table.layout.header.length || table.columns.length;
  }

  advance(): boolean {
    const { cursor } = this;
    if (!cursor.advance()) return false;
    if (cursor.count !== this.#width && (cursor.count < this.#width || cursor.extent() > this.#width)) {
      if (this.ragged.count++ === 0) this.ragged.line = cursor.line;
      this.table.widen(cursor.extent());
    }
    return this.isWaiting = true;
  }

  hashKey(): void {
    hashKey(this.cursor, this.key);
    this.hashA = hash[0] as number;
    this.hashB = hash[1] as number;
  }

  pass(): void {
    this.isWaiting = false;
    this.row++;
  }

  setAside(): void {
    this.leftovers.add(this.cursor, this.row, this.hashA, this.hashB);
    const slot = this.hashB << 1 & this.#recent.length - 1;
    this.#recent[slot] = this.hashA;
    this.#recent[slot + 1] = this.row;
    this.pass();
  }

  /** Sets rows aside until the one numbered `lastRow`, or the end. It awaits `between` now and then. */
  async setAsideUntil(lastRow: number, tally?: HashTally, between?: () => Promise<void>): Promise<void> {
    const { cursor, key, leftovers } = this;
    const setAsideLoaded = (): void => {
      while (this.row < lastRow && this.advance()) {
        hashKey(cursor, key);
        tally?.add();
        leftovers.add(cursor, this.row, hash[0] as number, hash[1] as number);
        this.pass();
      }
    };
    for (setAsideLoaded(); this.row < lastRow && !cursor.isDone; setAsideLoaded()) {
      await between?.();
      await cursor.fill();
    }
  }

  /** Looks for the key that the other stands on among those lately set aside. If it is there, this reader is ahead. */
  meet({ hashA, hashB }: MatchReader): boolean {
    const slot = hashB << 1 & this.#recent.length - 1;
    if (this.#recent[slot] !== hashA) return false;
    const row = this.#recent[slot + 1] as number;
    if (row < this.#lastMet) this.crossings++;
    this.#lastMet = row;
    return true;
  }
}
