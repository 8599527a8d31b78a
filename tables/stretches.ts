/** Follows a table through its editions, and keeps each row once for each stretch of time in which it stayed the same. */

import { Outbox } from "./output.ts";
import { Cursor } from "./cursor.ts";
import { guessKey, rowNumberColumn } from "./keys.ts";
import type { RowSink } from "./leftovers.ts";
import { Match, type RowsAside } from "./match.ts";
import { type ColumnPair, Pairing } from "./pairing.ts";
import type { Scanner, Syntax } from "./scanner.ts";
import { foldName } from "./spec.ts";
import type { Table } from "./table.ts";
import { Tape } from "./tape.ts";
import { type Reading, readingsOf } from "./values.ts";

/** The step at which a stretch that is still live ends. */
export const OPEN = 0;

/** The stretches that began at one step. Their records are on the tape, as that step's edition wrote them. */
export interface Batch {
  step: number;
  /** The stretches are numbered through all batches. */
  firstId: number;
  count: number;
  /** Where the records are on the tape. */
  start: number;
  end: number;
  syntax: Syntax;
  /** The place of each column, by its folded name. One that only numbers the rows is left out. */
  places: Map<string, number>;
  readings: Reading[];
}

/** A list of numbers that grows as it is written. */
class Numbers {
  values: Int32Array = new Int32Array(256);

  reserve(length: number): Int32Array {
    if (length > this.values.length) {
      const longer = new Int32Array(Math.ceil(1.5 * length));
      longer.set(this.values);
      this.values = longer;
    }
    return this.values;
  }
}

/** Steps are numbered from 0, and each is a change of what is live. Close it. */
export class Stretches implements RowSink {
  readonly batches: Batch[] = [];
  /** Every column that an edition had, by its folded name, with its newest spelling. */
  readonly columns = new Map<string, string>();
  readonly ignored = new Set<string>();
  count = 0;
  #ends = new Numbers();
  #tape = new Tape();
  #outbox = new Outbox();
  /** The live table, the stretch of each of its rows, and the same for the table that is being read. */
  #live: Table | null = null;
  #liveRows = 0;
  #liveIds = new Numbers();
  #nextIds = new Numbers();
  #step = 0;
  /** The live table's rows, if they were in no order that the table before had. They then need no second reading. */
  #aside: RowsAside | null = null;

  constructor(readonly key: string[]) {}

  /** The step at which a stretch ended, or {@link OPEN}. */
  endOf(id: number): number {
    return this.#ends.values[id] as number;
  }

  get sizeBytes(): number {
    return this.#tape.sizeBytes;
  }

  /** From `step` on, no table is live. */
  end(step: number): void {
    const [ends, ids] = [this.#ends.values, this.#liveIds.values];
    for (let row = 0; row < this.#liveRows; row++) ends[ids[row] as number] = step;
    this.#live = null;
    this.#liveRows = 0;
    this.#keepAside(null);
  }

  #keepAside(aside: RowsAside | null): void {
    this.#aside?.leftovers.close();
    this.#aside = aside;
  }

  /** From `step` on, `table` is live. If it cannot be read, nothing changes. It is read again at the next step. */
  async advance(step: number, table: Table): Promise<void> {
    const [firstId, start] = [this.count, this.#tape.sizeBytes];
    this.#step = step;
    try {
      this.#liveRows = this.#live ? await this.#follow(this.#live, table) : await this.#begin(table);
    } catch (error) {
      this.count = firstId;
      throw error;
    } finally {
      this.#flush();
    }
    [this.#live, this.#liveIds, this.#nextIds] = [table, this.#nextIds, this.#liveIds];
    const places = this.#placesIn(table);
    table.columns.forEach((name) =>
      places.has(foldName(name)) ? this.columns.set(foldName(name), name) : this.ignored.add(name)
    );
    const [count, end, { syntax }] = [this.count - firstId, this.#tape.sizeBytes, table.layout];
    if (count > 0) this.batches.push({ step, firstId, count, start, end, syntax, places, readings: readingsOf(table) });
  }

  async #begin(table: Table): Promise<number> {
    let rows = 0;
    await table.eachRecord((record) => {
      if (record.count > table.columns.length) table.widen(record.extent());
      this.added(record, rows++);
    });
    return rows;
  }

  async #follow(before: Table, after: Table): Promise<number> {
    while (true) {
      const pairing = this.#pairing(before, after);
      if (this.#aside && (this.#aside.key.join() !== pairing.keyBefore.join() || pairing.startsAlike())) {
        this.#keepAside(null);
      }
      const [match, earlier] = [new Match(pairing, this), this.#aside?.leftovers];
      this.#aside = null;
      try {
        if (!await (earlier ? match.readAgainst(earlier) : match.read())) continue;
        match.pair();
        this.#aside = match.takeRowsAside();
        this.#carryIds(match.after.row);
        return match.after.row;
      } finally {
        await match.close();
      }
    }
  }

  #placesIn(table: Table): Map<string, number> {
    const places = new Map(table.columns.map((name, place) => [foldName(name), place]));
    const numbering = foldName(rowNumberColumn(table) ?? "");
    if (!this.key.some((name) => foldName(name) === numbering)) places.delete(numbering);
    return places;
  }

  /** A column that one edition lacks is empty in it, so a row goes on only if it is the same in every column. */
  #pairing(before: Table, after: Table): Pairing {
    const [old, now] = [this.#placesIn(before), this.#placesIn(after)];
    const pairOf = (name: string): ColumnPair => ({ name, before: old.get(name) ?? -1, after: now.get(name) ?? -1 });
    const wanted = this.key.map(foldName);
    const fits = wanted.every((name) => old.has(name) && now.has(name));
    const key = new Set([...wanted, ...fits ? [] : guessKey([before, after]).columns.map(foldName)]);
    const values = [...new Set([...old.keys(), ...now.keys()])].filter((name) => !key.has(name));
    return new Pairing(before, after, [...key].map(pairOf), values.map(pairOf));
  }

  /** It notes `~oldRow`. Looking up the stretch here would wait on memory for each row of a shuffled table. */
  same(oldRow: number, newRow: number, count: number): void {
    const now = this.#nextIds.reserve(newRow + count);
    for (let at = 0; at < count; at++) now[newRow + at] = ~(oldRow + at);
  }

  /** Gives each row that stayed the same its old row's stretch. */
  #carryIds(rows: number): void {
    const [old, now] = [this.#liveIds.values, this.#nextIds.values];
    for (let row = 0; row < rows; row++) {
      const id = now[row] as number;
      if (id < 0) now[row] = old[~id] as number;
    }
  }

  changed(old: Scanner, now: Scanner, oldRow: number, newRow: number): void {
    this.removed(old, oldRow);
    this.added(now, newRow);
  }

  removed(_: Scanner, oldRow: number): void {
    this.#ends.values[this.#liveIds.values[oldRow] as number] = this.#step;
  }

  added(record: Scanner, newRow: number): void {
    this.#nextIds.reserve(newRow + 1)[newRow] = this.count++;
    this.#ends.reserve(this.count);
    this.#outbox.append(record.view, record.at, record.stop - record.at);
    this.#outbox.appendByte(0x0a);
    if (this.#outbox.isFull) this.#flush();
  }

  #flush(): void {
    this.#tape.write(this.#outbox.take());
  }

  /** Stands before the first record of a batch. Close it. */
  cursorOn({ syntax, start, end }: Batch): Cursor {
    const tape = this.#tape;
    const chunks = async function* (): AsyncGenerator<Uint8Array> {
      yield* tape.chunks(start, end);
    };
    return new Cursor("the revisions", syntax, chunks(), 1);
  }

  close(): void {
    this.#keepAside(null);
    this.#tape.close();
  }
}
