/** The records that did not meet their equal while two tables were read side by side, and how they are paired. */

import { Bins, HEAD_WORDS, LENGTH, Page } from "./bins.ts";
import { Slots } from "./hashes.ts";
import type { LeftoversThread } from "./leftovers_thread.ts";
import type { Pairing } from "./pairing.ts";
import { isSameRun, Scanner } from "./scanner.ts";
import type { Table } from "./table.ts";

/** What an entry's head holds: the two halves of its key's hash, its row's number from 0, and its line. */
const [HASH_A, HASH_B, ROW, LINE] = [0, 1, 2, 3];
const MAX_HELD_WORDS = 2 * 1024 * 1024;
export const BINS = 256;

/** Is told what became of each row. Rows are numbered from 0, and a record is valid only during the call. */
export interface RowSink {
  /** `count` rows in a row, from these on, have the same values. */
  same(oldRow: number, newRow: number, count: number): void;
  /** `first` is the place among the pairing's values of the first column that differs. */
  changed(old: Scanner, now: Scanner, oldRow: number, newRow: number, first: number): void;
  removed(old: Scanner, oldRow: number): void;
  added(now: Scanner, newRow: number): void;
}

/** One table's leftovers: in one page while they are few, and then in bins by their keys. */
export class Leftovers {
  #held = new Page();
  #bins: Bins | null = null;
  #thread: LeftoversThread | null = null;

  get isBinned(): boolean {
    return this.#bins !== null;
  }

  add(record: Scanner, row: number, hashA: number, hashB: number): void {
    const length = record.stop - record.at;
    const page = this.#bins ? this.#bins.pageFor(hashA & BINS - 1, length) : this.#held;
    const entry = page.add(record.view, record.at, length);
    const { words } = page;
    words[entry + HASH_A] = hashA;
    words[entry + HASH_B] = hashB;
    words[entry + ROW] = row;
    words[entry + LINE] = record.line;
    if (page === this.#held && page.usedWords > MAX_HELD_WORDS) this.useBins();
  }

  useBins(): void {
    if (this.#bins) return;
    this.#bins = new Bins(BINS);
    const { words, view } = this.#held;
    for (const entry of this.#held.entries()) {
      const length = words[entry + LENGTH] as number;
      const page = this.#bins.pageFor((words[entry + HASH_A] as number) & BINS - 1, length);
      const copy = page.add(view, 4 * (entry + HEAD_WORDS), length);
      for (let word = 0; word < LENGTH; word++) page.words[copy + word] = words[entry + word] as number;
    }
  }

  /** The thread that holds more of these leftovers, which are then binned. `start` is called if there is none yet. */
  thread(start: () => LeftoversThread): LeftoversThread {
    this.useBins();
    return this.#thread ??= start();
  }

  /** A bin's entries, which are valid until the next is asked for. */
  load(bin: number): Page {
    this.#bins?.load(bin, this.#held);
    this.#thread?.addBin(bin, this.#held);
    return this.#held;
  }

  close(): void {
    this.#bins?.close();
    this.#thread?.close();
  }
}

/** One table's entries in one bin, by their numbers. */
class Side {
  readonly entries: Int32Array;
  /** The slot of each entry's key, and how many entries each slot has. */
  readonly slots: Int32Array;
  counts: Int32Array = new Int32Array(0);
  #scanner: Scanner;

  constructor(table: Table, readonly page: Page) {
    page.reserve(0);
    this.entries = page.entries();
    this.slots = new Int32Array(this.entries.length);
    this.#scanner = new Scanner(table.name, table.layout.syntax);
    this.#scanner.load(page.bytes, 4 * page.usedWords, true);
  }

  takeSlots(slots: Slots): void {
    const { entries, page: { words } } = this;
    const counts = this.counts = new Int32Array(slots.size);
    for (let at = 0; at < entries.length; at++) {
      const entry = entries[at] as number;
      const taken = slots.take(words[entry + HASH_A] as number, words[entry + HASH_B] as number);
      const slot = this.slots[at] = taken < 0 ? ~taken : taken;
      counts[slot] = (counts[slot] as number) + 1;
    }
  }

  row(at: number): number {
    return this.page.words[(this.entries[at] as number) + ROW] as number;
  }

  record(at: number): Scanner {
    const entry = this.entries[at] as number;
    this.#scanner.next = 4 * (entry + HEAD_WORDS);
    this.#scanner.nextLine = this.page.words[entry + LINE] as number;
    this.#scanner.scan();
    return this.#scanner;
  }

  hasSameBytes(at: number, other: Side, otherAt: number): boolean {
    const a = (this.entries[at] as number) + LENGTH;
    const b = (other.entries[otherAt] as number) + LENGTH;
    const length = this.page.words[a] as number;
    return length === other.page.words[b] && isSameRun(this.page.view, 4 * a + 4, other.page.view, 4 * b + 4, length);
  }
}

/**
 * Equal rows are paired first. Then, if a key has one row left on each side, that row was changed. Any others were
 * removed or added. It gives the number of rows that a duplicate key kept from being paired.
 */
export function pairLeftovers(pairing: Pairing, [before, after]: [Leftovers, Leftovers], sink: RowSink): number {
  const isBinned = before.isBinned || after.isBinned;
  if (isBinned) [before, after].forEach((leftovers) => leftovers.useBins());
  const slots = new Slots();
  let unpaired = 0;
  for (let bin = 0; bin < (isBinned ? BINS : 1); bin++) {
    const [old, now] = [new Side(pairing.before, before.load(bin)), new Side(pairing.after, after.load(bin))];
    slots.reset(old.entries.length + now.entries.length);
    old.takeSlots(slots);
    now.takeSlots(slots);
    unpaired += pairBin({ pairing, old, now, sink });
  }
  return unpaired;
}

interface Bin {
  pairing: Pairing;
  old: Side;
  now: Side;
  sink: RowSink;
}

function pairBin(bin: Bin): number {
  const { old, now, sink } = bin;
  const oldOf = new Int32Array(old.counts.length);
  for (let at = 0; at < old.slots.length; at++) oldOf[old.slots[at] as number] = at;
  const shared = new Map<number, [number[], number[]]>();
  const share = (slot: number, side: 0 | 1, at: number): void => {
    if (!shared.has(slot)) shared.set(slot, [[], []]);
    shared.get(slot)?.[side].push(at);
  };
  for (let at = 0; at < now.slots.length; at++) {
    const slot = now.slots[at] as number;
    if (old.counts[slot] === 0) sink.added(now.record(at), now.row(at));
    else if (old.counts[slot] === 1 && now.counts[slot] === 1) pairTwo(bin, oldOf[slot] as number, at);
    else share(slot, 1, at);
  }
  for (let at = 0; at < old.slots.length; at++) {
    const slot = old.slots[at] as number;
    if (now.counts[slot] === 0) sink.removed(old.record(at), old.row(at));
    else if (old.counts[slot] !== 1 || now.counts[slot] !== 1) share(slot, 0, at);
  }
  let unpaired = 0;
  for (const [olds, news] of shared.values()) unpaired += pairMany(bin, olds, news);
  return unpaired;
}

function pairTwo({ pairing, old, now, sink }: Bin, oldAt: number, newAt: number): void {
  if (pairing.isSameLayout && old.hasSameBytes(oldAt, now, newAt)) return sink.same(old.row(oldAt), now.row(newAt), 1);
  const a = old.record(oldAt);
  const b = now.record(newAt);
  if (!pairing.hasSameKey(a, b)) {
    sink.removed(a, old.row(oldAt));
    return sink.added(b, now.row(newAt));
  }
  const first = pairing.nextChange(a, b);
  if (first < 0) sink.same(old.row(oldAt), now.row(newAt), 1);
  else sink.changed(a, b, old.row(oldAt), now.row(newAt), first);
}

function pairMany(bin: Bin, olds: number[], news: number[]): number {
  const { pairing, old, now, sink } = bin;
  const lastFirst = olds.toSorted((a, b) => old.row(b) - old.row(a));
  const waiting = Map.groupBy(lastFirst, (at) => pairing.identityOf(old.record(at), 0));
  const added = news.filter((at) => {
    const equal = waiting.get(pairing.identityOf(now.record(at), 1))?.pop();
    if (equal !== undefined) sink.same(old.row(equal), now.row(at), 1);
    return equal === undefined;
  });
  const removed = [...waiting.values()].flat().sort((a, b) => a - b);
  if (removed.length === 1 && added.length === 1) {
    pairTwo(bin, removed[0] as number, added[0] as number);
    return 0;
  }
  for (const at of removed) sink.removed(old.record(at), old.row(at));
  for (const at of added) sink.added(now.record(at), now.row(at));
  return removed.length > 0 && added.length > 0 ? removed.length + added.length : 0;
}
