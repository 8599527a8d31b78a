/** A scanner that is fed from a stream, a window at a time. */

import * as buffer from "node:buffer";
import { concat, toText } from "../lib/base/bytes.ts";
import { decodedOrNull } from "../lib/base/errors.ts";
import { CR, LF, PADDING, Scanner, type Syntax, TableError } from "./scanner.ts";

/** Text of this size stays in the processor's cache, and a string of it is cheap to make and to drop. */
const WINDOW_BYTES = 96 * 1024;

/** Deno 1 lacks the runtime's own test, which makes no string. */
export const isUtf8: (bytes: Uint8Array) => boolean = buffer.isUtf8 ??
  ((bytes) => decodedOrNull(() => toText(bytes)) !== null);

/** A scanner that is handed its text in pieces. It keeps what it has not passed. */
export class TextWindow extends Scanner {
  #memory: Uint8Array = new Uint8Array(0);

  /** Drops the records that have been passed, and adds `more` to the rest. */
  append(more: Uint8Array, isLast = false): void {
    const kept = this.end - this.next;
    // From shared memory, bytes are copied eight at a time only if both places are aligned alike.
    const start = (more.byteOffset - kept) & 7;
    const end = kept + more.length;
    if (start + end + PADDING > this.#memory.length) this.#memory = new Uint8Array(Math.ceil(1.5 * end) + 2 * PADDING);
    this.#memory.set(this.bytes.subarray(this.next, this.end), start);
    this.#memory.set(more, start + kept);
    this.load(this.#memory.subarray(start), end, isLast);
    checkUtf8(this);
  }
}

/** Reads a table's text. When the scanner finds no whole record, call {@link fill}, until {@link isDone}. */
export class Cursor extends TextWindow {
  #chunks: AsyncIterator<Uint8Array>;
  /** What has not been loaded of the last chunk. */
  #unread: Uint8Array = new Uint8Array(0);

  /** `chunks` start at a record, on the line `line`. */
  constructor(name: string, syntax: Syntax, chunks: AsyncIterable<Uint8Array>, line: number) {
    super(name, syntax);
    this.#chunks = chunks[Symbol.asyncIterator]();
    this.nextLine = line;
  }

  /** Whether every record has been passed. The file has then been checked against its hash. */
  get isDone(): boolean {
    return this.isLast && this.next >= this.end;
  }

  /** Drops the records that have been passed, and loads more text. */
  async fill(): Promise<void> {
    if (this.isLast) return;
    const more = await this.#read(Math.max(WINDOW_BYTES, this.end - this.next));
    this.append(more ?? new Uint8Array(0), more === null);
  }

  /** Passes a piece of text, for someone else to scan, or gives null at the end. It counts no lines. */
  async skipText(): Promise<Uint8Array | null> {
    if (this.next >= this.end) return await this.#read(WINDOW_BYTES);
    const piece = this.bytes.subarray(this.next, Math.min(this.end, this.next + WINDOW_BYTES));
    this.next += piece.length;
    return piece;
  }

  /** Undoes the skipping of the last bytes that were skipped, which must start at a record. */
  giveBack(skipped: Uint8Array): void {
    const text = concat([skipped, this.bytes.subarray(this.next, this.end)]);
    this.next = this.end;
    this.append(text, this.isLast);
  }

  async #read(maxBytes: number): Promise<Uint8Array | null> {
    if (this.#unread.length === 0) {
      const { done, value } = await this.#chunks.next();
      if (done) return null;
      this.#unread = value;
    }
    const piece = this.#unread.subarray(0, maxBytes);
    this.#unread = this.#unread.subarray(piece.length);
    return piece;
  }

  /** Stops reading. */
  async close(): Promise<void> {
    await this.#chunks.return?.();
  }
}

/** Refuses loaded text that is not UTF-8. Its last character may be cut, if more is to come. */
export function checkUtf8({ bytes, end, isLast, name, nextLine }: Scanner): void {
  let whole = end;
  if (!isLast) {
    while (whole > 0 && whole > end - 3 && (bytes[whole - 1] as number) >> 6 === 0b10) whole--;
    if (whole > 0 && (bytes[whole - 1] as number) >= 0xc0) whole--;
  }
  if (isUtf8(bytes.subarray(0, whole))) return;
  let line = nextLine;
  for (let start = 0, at = 0; at < whole; at++) {
    if (bytes[at] !== LF && (bytes[at] !== CR || bytes[at + 1] === LF)) continue;
    if (!isUtf8(bytes.subarray(start, at))) break;
    start = at;
    line++;
  }
  const advice = "Name its encoding, such as windows-1252, in datapackage.json, or give --encoding to diff, " +
    "revisions or infer.";
  throw new TableError(name, line, `it is not UTF-8. ${advice}`);
}
