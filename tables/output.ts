/** Writes CSV for programs to read. */

import { writeText } from "../lib/base/bytes.ts";
import { CHUNK_BYTES } from "../lib/base/local.ts";
import { PADDING } from "./scanner.ts";
import { Tape } from "./tape.ts";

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

/** Text that is held back until all that it came from has been checked. Close it. */
export class HeldText {
  #tape = new Tape();
  #pending = "";
  #outbox = new Outbox();

  add(text: string): void {
    this.#pending += text;
    if (this.#pending.length > 32 * 1024) this.#flush();
  }

  #flush(): void {
    this.#outbox.appendText(this.#pending);
    this.#tape.write(this.#outbox.take());
    this.#pending = "";
  }

  /** All of it, as UTF-8. A chunk is valid only until the next is asked for. */
  async *chunks(): AsyncGenerator<Uint8Array> {
    this.#flush();
    yield* this.#tape.chunks();
  }

  close(): void {
    this.#tape.close();
  }
}

/** Gathers short runs of bytes into chunks. */
export class Outbox {
  #used = 0;
  #bytes = new Uint8Array(1024);
  #view = new DataView(this.#bytes.buffer);

  get isFull(): boolean {
    return this.#used > CHUNK_BYTES;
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
