/** A scanner that is fed from a stream, a window at a time. */

import * as buffer from "node:buffer";
import { toText } from "../lib/base/bytes.ts";
import { decodedOrNull } from "../lib/base/errors.ts";
import { CR, LF, PADDING, Scanner, type Syntax, TableError } from "./scanner.ts";

/** Text of this size stays in the processor's cache, and a string of it is cheap to make and to drop. */
const WINDOW_BYTES = 96 * 1024;

/** Deno 1 lacks the runtime's own test, which makes no string. */
export const isUtf8: (bytes: Uint8Array) => boolean = buffer.isUtf8 ??
  ((bytes) => decodedOrNull(() => toText(bytes)) !== null);

/** Reads a table's text. When the scanner finds no whole record, call {@link fill}, until {@link isDone}. */
export class Cursor extends Scanner {
  #chunks: AsyncIterator<Uint8Array>;
  #memory: Uint8Array = new Uint8Array(0);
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
    const { done, value } = this.#unread.length > 0 ? { done: false, value: this.#unread } : await this.#chunks.next();
    const kept = this.end - this.next;
    const more: Uint8Array = done ? this.#unread : value.subarray(0, Math.max(WINDOW_BYTES, kept));
    if (!done) this.#unread = value.subarray(more.length);
    // From shared memory, bytes are copied eight at a time only if both places are aligned alike.
    const start = more.byteOffset - kept & 7;
    const end = kept + more.length;
    if (start + end + PADDING > this.#memory.length) this.#memory = new Uint8Array(Math.ceil(1.5 * end) + 2 * PADDING);
    this.#memory.set(this.bytes.subarray(this.next, this.end), start);
    this.#memory.set(more, start + kept);
    this.load(this.#memory.subarray(start), end, done === true);
    checkUtf8(this);
  }

  /** The text from the next record on, for another cursor to read. This one can then only be closed. */
  async *rest(): AsyncGenerator<Uint8Array> {
    yield this.bytes.subarray(this.next, this.end);
    yield this.#unread;
    for (let next; !this.isLast && !(next = await this.#chunks.next()).done;) yield next.value;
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
