/** Writes CSV for programs to read. */

import { writeText } from "../lib/base/bytes.ts";
import { CHUNK_BYTES } from "../lib/base/local.ts";
import { PADDING, type Scanner } from "./scanner.ts";

/** A cell with the quotes that it needs. */
export function csvCell(text: string): string {
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    if (unit === 0x2c || unit === 0x22 || unit === 0x0a || unit === 0x0d) return `"${text.replaceAll('"', '""')}"`;
  }
  return text;
}

/** Like {@link csvCell}, for a report. Text that a spreadsheet would run as a formula gets a leading apostrophe. */
export function reportCell(text: string): string {
  const isPlain = text === "" || (text.charCodeAt(0) > 0x2d && text[0] !== "=" && text[0] !== "@");
  return csvCell(!isPlain && /^\s*([=@]|[-+](?![\d.,\s]*([eE][-+]?\d+)?%?$))/.test(text) ? `'${text}` : text);
}

/** Gathers short runs of bytes into chunks. */
export class Outbox {
  #used = 0;
  #bytes = new Uint8Array(1024);
  #view = new DataView(this.#bytes.buffer);

  get isFull(): boolean {
    return this.#used > CHUNK_BYTES;
  }

  get sizeBytes(): number {
    return this.#used;
  }

  /** What it holds, with padding. */
  get view(): DataView {
    return this.#view;
  }

  clear(): void {
    this.#used = 0;
  }

  /** `from` must have padding after the run, since it is copied four bytes at a time. */
  append(from: DataView, start: number, length: number): void {
    const used = this.#used;
    if (used + length + PADDING > this.#bytes.length) this.#grow(length);
    const view = this.#view;
    for (let at = 0; at < length; at += 4) view.setInt32(used + at, from.getInt32(start + at, true), true);
    this.#used = used + length;
  }

  appendText(text: string): void {
    if (this.#used + 3 * text.length + PADDING > this.#bytes.length) this.#grow(3 * text.length);
    this.#used += writeText(text, this.#bytes.subarray(this.#used)).length;
  }

  /** Adds a record's cell as {@link reportCell} writes it, and then the byte `after`. */
  appendCell(record: Scanner, cell: number, after: number): void {
    const start = record.startOf(cell);
    const length = record.endOf(cell) - start;
    if (this.#used + length + PADDING > this.#bytes.length) this.#grow(length);
    const from = record.bytes;
    const to = this.#bytes;
    const used = this.#used;
    let at = 0;
    const first = from[start] as number;
    if (!record.mayBeEscaped(cell) && (first >= 0x41 ? first < 0x80 : first > 0x2d && first <= 0x39)) {
      for (; at < length; at++) {
        const byte = to[used + at] = from[start + at] as number;
        if (byte <= 0x2c && (byte === 0x2c || byte === 0x22 || byte < 0x20)) break;
      }
    }
    if (at === length) this.#used += length;
    else this.appendText(reportCell(record.text(cell)));
    this.appendByte(after);
  }

  #grow(length: number): void {
    const larger = new Uint8Array(2 * (this.#used + length + PADDING));
    larger.set(this.#bytes.subarray(0, this.#used));
    this.#bytes = larger;
    this.#view = new DataView(larger.buffer);
  }

  /** Adds one byte after a run. */
  appendByte(byte: number): void {
    this.#bytes[this.#used++] = byte;
  }

  /** Adds a run that {@link paddedView} made. */
  appendPadded(from: DataView): void {
    this.append(from, 0, from.byteLength - PADDING);
  }

  /** Empties it. The chunk is valid until more is added. */
  take(): Uint8Array {
    const chunk = this.#bytes.subarray(0, this.#used);
    this.#used = 0;
    return chunk;
  }
}
