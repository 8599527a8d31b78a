/** Hashes of keys, and the search for one that comes twice. */

import { paddedView, PADDING, type Scanner } from "./scanner.ts";

/** The two halves of the hash that {@link hashKey} made last. The first is never 0. */
export const hash = new Int32Array(2);

/** Hashes the text of a record's cells, into {@link hash}. Quoting makes no difference. */
export function hashKey(record: Scanner, cells: Int32Array): void {
  startHash();
  for (let i = 0; i < cells.length; i++) {
    const cell = cells[i] as number;
    if (record.mayBeEscaped(cell)) {
      const view = paddedView(record.text(cell));
      hashCell(view, 0, view.byteLength - PADDING);
    } else hashCell(record.view, record.startOf(cell), record.endOf(cell));
  }
  finishHash();
}

/** A key's hash is made in three steps: this, {@link hashCell} for each of its cells, and {@link finishHash}. */
export function startHash(): void {
  hash[0] = 0x243f6a88;
  hash[1] = 0x13198a2e;
}

export function hashCell(view: DataView, start: number, end: number): void {
  let a = hash[0] as number;
  let b = hash[1] as number;
  for (let at = start | 0; at <= end; at = at + 4 | 0) {
    let word = view.getInt32(at, true);
    // The last word holds what is left of the cell, under a byte that UTF-8 never has.
    if (end - at < 4) word = word & (1 << 8 * (end - at)) - 1 | (0xf8 | end - at) << 24;
    a = Math.imul(a ^ word, 0x9e3779b1);
    a ^= a >>> 15;
    b = Math.imul(b + word | 0, 0x85ebca6b);
    b ^= b >>> 13;
  }
  hash[0] = a;
  hash[1] = b;
}

export function finishHash(): void {
  const a = Math.imul((hash[0] as number) + (hash[1] as number) | 0, 0xc2b2ae35);
  hash[0] = a ^ a >>> 16 || 1;
}

/** Numbers hashes from 0, so that what is known of each can be kept in arrays. */
export class Slots {
  size = 0;
  #halves = new Int32Array(0);

  /** Forgets every hash, and makes room for `count`. */
  reset(count: number): void {
    this.size = 2 ** Math.ceil(Math.log2(1.5 * count + 2));
    if (this.#halves.length < 2 * this.size) this.#halves = new Int32Array(2 * this.size);
    else this.#halves.fill(0, 0, 2 * this.size);
  }

  /** The slot of a hash, or `~slot` if it is new. */
  take(a: number, b: number): number {
    const halves = this.#halves;
    const mask = this.size - 1;
    for (let slot = (a >>> 8 ^ b << 24) & mask;; slot = slot + 1 & mask) {
      const held = halves[2 * slot];
      if (held === a && halves[2 * slot + 1] === b) return slot;
      if (held !== 0) continue;
      halves[2 * slot] = a;
      halves[2 * slot + 1] = b;
      return ~slot;
    }
  }
}

const BINS = 64;
const PAGE_HALVES = 16_384;

/** Collects hashes in bins, each of which is small enough to search inside the processor's cache. */
export class HashTally {
  #pages: Int32Array[][] = [];
  #open: Int32Array[] = new Array(BINS).fill(new Int32Array(0));
  #used = new Int32Array(BINS);

  /** Adds {@link hash}. */
  add(): void {
    const bin = (hash[0] as number) & BINS - 1;
    if (this.#used[bin] === (this.#open[bin] as Int32Array).length) this.#turnPage(bin);
    const page = this.#open[bin] as Int32Array;
    const used = this.#used[bin] as number;
    page[used] = hash[0] as number;
    page[used + 1] = hash[1] as number;
    this.#used[bin] = used + 2;
  }

  #turnPage(bin: number): void {
    const page = new Int32Array(Math.min(PAGE_HALVES, 4 * (this.#used[bin] as number) || 32));
    (this.#pages[bin] ??= []).push(page);
    this.#open[bin] = page;
    this.#used[bin] = 0;
  }

  repeats(): Repeats {
    const found: Repeats = { count: 0, some: new Set() };
    const slots = new Slots();
    this.#pages.forEach((pages) => {
      slots.reset(pages.reduce((sum, { length }) => sum + length / 2, 0));
      for (const page of pages) noteRepeats(page, slots, found);
    });
    return found;
  }
}

/** How many hashes came again, and the first halves of some of them. */
interface Repeats {
  count: number;
  some: Set<number>;
}

function noteRepeats(page: Int32Array, slots: Slots, found: Repeats): void {
  for (let at = 0; at < page.length && page[at] !== 0; at += 2) {
    if (slots.take(page[at] as number, page[at + 1] as number) < 0) continue;
    found.count++;
    if (found.some.size < 10_000) found.some.add(page[at] as number);
  }
}
