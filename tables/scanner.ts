/** Finds the records and cells of delimited UTF-8 text, in place. No string is made until one is asked for. */

import { Buffer } from "node:buffer";
import { toBytes } from "../lib/base/bytes.ts";
import { sizeText } from "../lib/base/counted.ts";
import { AnnalsError } from "../lib/base/errors.ts";

/** A record or a cell that is longer is refused. Most often a quote was left open. */
export const MAX_RECORD_BYTES = 4 * 1024 * 1024;
export const MAX_CELL_BYTES = 1024 * 1024;
export const MAX_COLUMNS = 20_000;

export const LF = 0x0a;
export const CR = 0x0d;
const SPACE = 0x20;
/** No byte has this value. */
export const NONE = 256;
/** A scanner's memory has this much room after its text, so that it can be read four bytes at a time. */
export const PADDING = 8;

/** `text` as UTF-8, and then {@link PADDING}. */
export const paddedView = (text: string): DataView => new DataView(toBytes(text + " ".repeat(PADDING)).buffer);

/** Whether two runs of bytes are the same. Both must have padding. */
export function isSameRun(a: DataView, atA: number, b: DataView, atB: number, length: number): boolean {
  let at = 0;
  for (; at + 4 <= length; at += 4) if (a.getInt32(atA + at, true) !== b.getInt32(atB + at, true)) return false;
  return ((a.getInt32(atA + at, true) ^ b.getInt32(atB + at, true)) & (1 << 8 * (length - at)) - 1) === 0;
}

/** A dialect, as bytes. */
export interface Syntax {
  delimiter: number;
  quote: number;
  escape: number;
  comment: number;
  skipsSpaces: boolean;
}

/** A file that cannot be read as a table. It is no damage: the file is what was sealed. */
export class TableError extends AnnalsError {
  /** `why` completes "Cannot read FILE, line N: ". */
  constructor(readonly file: string, readonly line: number | null, readonly why: string) {
    super("refused", `Cannot read ${file}${line === null ? "" : `, line ${line}`}: ${why}`);
  }
}

/** Stands on one record at a time. Its cells are valid until it moves. */
export class Scanner {
  bytes: Buffer = Buffer.alloc(0);
  view: DataView = new DataView(this.bytes.buffer);
  /** Where the record starts, and where the next does. */
  at = 0;
  next = 0;
  /** Where the text ends. A line feed must stand there, which stops every search. */
  end = 0;
  /** Whether no more text will follow. */
  isLast = false;
  /** The lines that the record and the next start on, from 1. */
  line = 1;
  nextLine = 1;
  /** How many cells the record has, and the bounds of each, without its quotes. */
  count = 0;
  starts: Int32Array = new Int32Array(16);
  ends: Int32Array = new Int32Array(16);
  /** Whether any cell has a doubled quote or an escape, so that its bytes are not its text. */
  hasEscapes = false;
  /** Whether anything follows a closing quote, which other readers might take another way. */
  hasLooseQuotes = false;
  /** Where the last cell ends, with its quote. */
  stop = 0;
  #latin1: string | null = null;

  constructor(readonly name: string, public syntax: Syntax) {}

  /** Scans `bytes` up to `end` from now on. They must have {@link PADDING} after that. */
  load(bytes: Uint8Array, end: number, isLast: boolean): void {
    this.bytes = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.bytes[end] = LF;
    this.end = end;
    this.isLast = isLast;
    this.at = this.next = 0;
    this.#latin1 = null;
  }

  /** Makes {@link text} faster, for a caller that will ask for most of what is loaded. It gives that as Latin-1. */
  expectText(): string {
    return this.#latin1 ??= this.bytes.toString("latin1", 0, this.end);
  }

  /** Moves to the next record that is neither empty nor a comment. False if the loaded text has no whole one. */
  advance(): boolean {
    while (this.scan()) if (!this.isBlank()) return true;
    return false;
  }

  /** Moves to the next record, whatever it holds. False, with no move, if the loaded text has no whole one. */
  scan(): boolean {
    return (this.#expectsPlain && this.#scanPlain()) || this.#scanAny();
  }

  /** Whether the last record had no quoted cell. The next is then likely to have none. */
  #expectsPlain = false;

  /** Scans a whole line that has no quote, which is much quicker. For anything else it gives false, and spoils the cells. */
  #scanPlain(): boolean {
    const { bytes, starts, ends } = this;
    const { delimiter, quote, comment, skipsSpaces } = this.syntax;
    const highest = Math.max(delimiter, quote, CR) | 0;
    const lastCell = starts.length - 1 | 0;
    const start = this.next | 0;
    if (start >= this.end || skipsSpaces || bytes[start] === comment) return false;
    let cell = 0;
    let at = start;
    starts[0] = start;
    for (;; at = at + 1 | 0) {
      const byte = bytes[at] as number;
      if (byte > highest) continue;
      if (byte === delimiter) {
        if (cell === lastCell) return false;
        ends[cell] = at;
        cell = cell + 1 | 0;
        starts[cell] = at + 1 | 0;
      } else if (byte === LF || byte === CR || byte === quote) break;
    }
    const lastByte = bytes[at] === CR && bytes[at + 1] === LF ? at + 1 | 0 : at;
    if (bytes[at] === quote || lastByte >= this.end || at - start > MAX_CELL_BYTES) return false;
    ends[cell] = at;
    this.hasEscapes = this.hasLooseQuotes = false;
    this.count = cell + 1;
    this.stop = at;
    this.at = start;
    this.next = lastByte + 1;
    this.line = this.nextLine++;
    return true;
  }

  #scanAny(): boolean {
    const { bytes, end } = this;
    const { delimiter, quote, comment, skipsSpaces } = this.syntax;
    let { starts, ends } = this;
    // With `| 0` the compiler keeps the offset in 32 bits, and the scan is a sixth faster.
    let at = this.next | 0;
    if (at >= end) return false;
    let count = 0;
    let byte = bytes[at] as number;
    this.hasEscapes = this.hasLooseQuotes = false;
    this.#breaks = 0;
    this.#expectsPlain = true;
    if (byte === comment) {
      while (byte !== LF && byte !== CR) byte = bytes[++at] as number;
    } else {
      while (true) {
        if (count === starts.length) ({ starts, ends } = this.#widen());
        if (skipsSpaces) { while (byte === SPACE) byte = bytes[++at] as number; }
        const after = byte === quote ? this.#quoted(at, count) : 0;
        if (after < 0) return this.#starved();
        if (after > 0) byte = bytes[at = after] as number;
        else {
          starts[count] = at;
          while (byte !== delimiter && (byte > CR || (byte !== LF && byte !== CR))) {
            at = at + 1 | 0;
            byte = bytes[at] as number;
          }
          ends[count] = at;
        }
        count++;
        if (byte !== delimiter) break;
        byte = bytes[++at] as number;
      }
    }
    // A carriage return at the very end may be half of a line end.
    if (at + (byte === CR ? 1 : 0) >= end && !this.isLast) return this.#starved();
    this.count = count;
    if (at - this.next > MAX_CELL_BYTES) this.#checkSizes(at);
    this.stop = at;
    this.at = this.next;
    this.next = Math.min(end, at + (byte === CR && bytes[at + 1] === LF ? 2 : 1));
    this.line = this.nextLine;
    this.nextLine += 1 + this.#breaks;
    return true;
  }

  /** Line breaks inside the record's quotes. */
  #breaks = 0;

  /** Reads the cell whose quote is at `open`. Gives where it ends, 0 if the quote is only text, or -1 if it is cut. */
  #quoted(open: number, cell: number): number {
    const { bytes, end } = this;
    const { delimiter, quote, escape } = this.syntax;
    let at = open + 1;
    let isSplit = false;
    this.#expectsPlain = false;
    for (;; at++) {
      if (at >= end) {
        if (this.isLast) throw this.#error("a quote is opened and never closed");
        return -1;
      }
      const byte = bytes[at] as number;
      if (byte === quote) {
        if (bytes[at + 1] !== quote) break;
        this.hasEscapes = true;
        at++;
      } else if (byte === escape) {
        this.hasEscapes = true;
        at++;
      } else if (byte === delimiter) isSplit = true;
      else if (byte === LF || (byte === CR && bytes[at + 1] !== LF)) {
        this.#breaks++;
        isSplit = true;
      }
    }
    this.starts[cell] = open + 1;
    this.ends[cell] = at++;
    if (bytes[at] === delimiter || bytes[at] === LF || bytes[at] === CR) return at;
    this.hasLooseQuotes = true;
    while (bytes[at] === SPACE && delimiter !== SPACE) at++;
    if (bytes[at] === delimiter || bytes[at] === LF || bytes[at] === CR) return at;
    if (isSplit) throw this.#error("text follows a closing quote. A quote inside a quoted cell must be doubled.");
    return 0;
  }

  #starved(): false {
    if (this.end - this.next > MAX_RECORD_BYTES) this.#checkSizes(this.end);
    return false;
  }

  #checkSizes(stop: number): void {
    if (stop - this.next > MAX_RECORD_BYTES) {
      throw this.#error(`the row is longer than the limit of ${sizeText(MAX_RECORD_BYTES)}. Is a quote left open?`);
    }
    for (let cell = 0; cell < this.count; cell++) {
      if (this.endOf(cell) - this.startOf(cell) <= MAX_CELL_BYTES) continue;
      throw this.#error(`cell ${cell + 1} is longer than the limit of ${sizeText(MAX_CELL_BYTES)}`);
    }
  }

  #widen(): this {
    if (this.starts.length >= MAX_COLUMNS) throw this.#error(`the row has more than the limit of ${MAX_COLUMNS} cells`);
    for (const bounds of ["starts", "ends"] as const) {
      const wider = new Int32Array(Math.min(MAX_COLUMNS, 2 * this[bounds].length));
      wider.set(this[bounds]);
      this[bounds] = wider;
    }
    return this;
  }

  #error(why: string): TableError {
    return new TableError(this.name, this.nextLine, why);
  }

  /** Whether the record has nothing but separators and spaces. */
  isBlank(): boolean {
    const { bytes, starts, ends } = this;
    for (let cell = 0; cell < this.count; cell++) {
      for (let at = starts[cell] as number; at < (ends[cell] as number); at++) if (bytes[at] !== SPACE) return false;
    }
    return true;
  }

  /** A cell that the record lacks is empty. So is cell -1, which stands for a column that the table lacks. */
  startOf(cell: number): number {
    return cell >= 0 && cell < this.count ? this.starts[cell] as number : 0;
  }

  endOf(cell: number): number {
    return cell >= 0 && cell < this.count ? this.ends[cell] as number : 0;
  }

  /** How many cells there are, up to the last that is not empty. */
  extent(): number {
    let count = this.count;
    while (count > 0 && this.starts[count - 1] === this.ends[count - 1]) count--;
    return count;
  }

  /** A cell as it was written, without its quoting. */
  text(cell: number): string {
    const start = this.startOf(cell);
    const end = this.endOf(cell);
    if (start === end) return "";
    const { bytes } = this;
    let bits = this.#latin1 === null ? 0x80 : 0;
    for (let at = start; at < end && bits < 0x80; at++) bits |= bytes[at] as number;
    const text = bits < 0x80 ? (this.#latin1 as string).slice(start, end) : bytes.toString("utf8", start, end);
    return this.mayBeEscaped(cell) ? this.#unescaped(text) : text;
  }

  /** False if the cell's bytes are its text. */
  mayBeEscaped(cell: number): boolean {
    return this.hasEscapes && this.startOf(cell) > this.at && this.bytes[this.startOf(cell) - 1] === this.syntax.quote;
  }

  #unescaped(text: string): string {
    const [quote, escape] = [String.fromCharCode(this.syntax.quote), String.fromCharCode(this.syntax.escape)];
    if (this.syntax.escape === NONE) return text.replaceAll(quote + quote, quote);
    let plain = "";
    for (let at = 0; at < text.length; at++) plain += text[text[at] === quote || text[at] === escape ? ++at : at];
    return plain;
  }

  /** Every cell of the record. */
  cells(): string[] {
    const cells = new Array<string>(this.count);
    for (let cell = 0; cell < this.count; cell++) cells[cell] = this.text(cell);
    return cells;
  }
}
