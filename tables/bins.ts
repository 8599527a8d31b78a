/** Sets records aside in bins, each of which can later be held in memory by itself. */

import { PADDING } from "./scanner.ts";
import { Tape } from "./tape.ts";

/** An entry is this many 32-bit numbers, of which the last is the length of its bytes, and then the bytes. */
export const HEAD_WORDS = 5;
export const LENGTH = HEAD_WORDS - 1;
const PAGE_BYTES = 32 * 1024;

/** How many words the entry takes whose bytes have this length. A line feed follows them. */
export const entryWords = (length: number): number => HEAD_WORDS + (length + 4 >>> 2);

/** Memory that entries are added to. */
export class Page {
  usedWords = 0;
  words: Int32Array = new Int32Array(0);
  view: DataView = new DataView(this.words.buffer);
  bytes: Uint8Array = new Uint8Array(0);

  /** Makes room for this many more words, and some padding. */
  reserve(words: number): void {
    const needed = this.usedWords + words + PADDING;
    if (needed > this.words.length) this.#grow(needed);
  }

  #grow(needed: number): void {
    const larger = new Int32Array(Math.max(needed, 2 * this.words.length, 256));
    larger.set(this.words.subarray(0, this.usedWords));
    this.words = larger;
    this.view = new DataView(larger.buffer);
    this.bytes = new Uint8Array(larger.buffer);
  }

  /** Adds an entry with the bytes of `from`, which must have padding. The caller fills in the rest of its head. */
  add(from: DataView, start: number, length: number): number {
    const entry = this.usedWords;
    this.reserve(entryWords(length));
    const { view } = this;
    const to = entry + HEAD_WORDS << 2;
    for (let at = 0; at < length; at = at + 4 | 0) {
      view.setInt32(to + at | 0, from.getInt32(start + at | 0, true), true);
    }
    this.bytes[to + length] = 0x0a;
    this.words[entry + LENGTH] = length;
    this.usedWords += entryWords(length);
    return entry;
  }

  /** Adds what another page holds, or some words of it. */
  addEntries(bytes: Uint8Array): void {
    this.reserve(bytes.length / 4);
    this.bytes.set(bytes, 4 * this.usedWords);
    this.usedWords += bytes.length / 4;
  }

  /** Where each entry starts. */
  entries(): Int32Array {
    const { words, usedWords } = this;
    const entries = new Int32Array(Math.ceil(usedWords / entryWords(0)));
    let count = 0;
    for (let at = 0; at < usedWords; at += entryWords(words[at + LENGTH] as number)) entries[count++] = at;
    return entries.subarray(0, count);
  }
}

/** Each bin has one page in memory. Its full pages are in a temporary file. Close it. */
export class Bins {
  #open: Page[];
  /** For each bin, the offset and the length of each of its pages on the tape. */
  #written: [number, number][][];
  #tape = new Tape(4 * 1024 * 1024);

  constructor(readonly count: number) {
    this.#open = Array.from({ length: count }, () => new Page());
    this.#written = Array.from({ length: count }, () => []);
  }

  /** The page that takes a bin's next entry, whose bytes have this length. */
  pageFor(bin: number, length: number): Page {
    const page = this.#open[bin] as Page;
    if (4 * (page.usedWords + entryWords(length) + PADDING) > PAGE_BYTES && page.usedWords > 0) this.#write(bin, page);
    return page;
  }

  #write(bin: number, page: Page): void {
    this.#written[bin]?.push([this.#tape.sizeBytes, 4 * page.usedWords]);
    this.#tape.write(page.bytes.subarray(0, 4 * page.usedWords));
    page.usedWords = 0;
  }

  /** Puts all of a bin's entries in `page`, in the order in which they came, in place of what it held. */
  load(bin: number, page: Page): Page {
    const [open, written] = [this.#open[bin] as Page, this.#written[bin] ?? []];
    page.usedWords = 0;
    page.reserve(written.reduce((sum, [, length]) => sum + length / 4, open.usedWords));
    for (const [offset, length] of written) {
      this.#tape.read(offset, page.bytes.subarray(4 * page.usedWords, 4 * page.usedWords + length));
      page.usedWords += length / 4;
    }
    page.addEntries(open.bytes.subarray(0, 4 * open.usedWords));
    return page;
  }

  close(): void {
    this.#tape.close();
  }
}
