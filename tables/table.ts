/** The one table reader: CSV and TSV, plain or gzipped, and Parquet. */

import { concat, sameBytes } from "../lib/base/bytes.ts";
import { AnnalsError, isDamage, unfinished } from "../lib/base/errors.ts";
import { fileAt, streamLocal } from "../lib/base/local.ts";
import { checkUtf8, Cursor } from "./cursor.ts";
import { findLayout, type Head, type Layout, scannerOf } from "./layout.ts";
import { MAX_RECORD_BYTES, type Scanner, TableError } from "./scanner.ts";
import { type Field, foldName, type TableSpec } from "./spec.ts";
import { asUtf8, showsUtf8, unzipped } from "./text.ts";

/** The dialect, the kinds of the columns and a first key are worked out from this much of a table's text. */
const HEAD_BYTES = 256 * 1024;

/** A file that can be read more than once. */
export interface TableSource {
  /** Its name, whose end tells its format. */
  name: string;
  /** What messages call it, if not by its name. */
  title?: string;
  /** True if `chunks` throws at its end when the bytes were damaged. Until then, nothing from them may be shown. */
  isUnchecked?: boolean;
  /** A chunk need be valid only until the next is asked for. */
  chunks(): Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
  /** The same bytes, in a way that costs less if only the first are wanted. */
  start?(): AsyncIterable<Uint8Array>;
}

/** A row, with its cells as they were written. A ragged row has more or fewer cells than there are columns. */
export interface Row {
  cells: string[];
  /** The line that it starts on, from 1. In Parquet, the row's number plus one. */
  line: number;
}

/** A file on this machine. */
export function localSource(path: string, name = fileAt(path)?.name ?? path): TableSource {
  return { name, title: path, chunks: () => streamLocal(path) };
}

/** Reads the start of a table. It throws a {@link TableError}, now or later, for what cannot be read as one. */
export async function openTable(source: TableSource, spec: TableSpec = {}): Promise<Table> {
  const name = source.title ?? source.name;
  const format = spec.format ?? /\.(tsv|parquet)(\.gz)?$/i.exec(source.name)?.[1]?.toLowerCase();
  if (format === "parquet") {
    const { text, fields } = await (await import("./parquet.ts")).openParquet(source);
    const dialect = { delimiter: ",", headerRows: [1], skipInitialSpace: false };
    const head = await headOf(name, text());
    return new Table(source, { ...spec, dialect }, { head, layout: findLayout(head, dialect, ","), text, fields });
  }
  if (!spec.encoding && spec.otherEncoding && !await showsUtf8(unzipped(name, source.chunks()))) {
    spec = { ...spec, encoding: spec.otherEncoding };
  }
  const text = (chunks = source.chunks()): AsyncIterable<Uint8Array> =>
    asUtf8(name, unzipped(name, chunks), spec.encoding);
  return await blamingDamage([source], async () => {
    const head = await headOf(name, text(source.start?.()));
    const zeroAt = head.bytes.indexOf(0);
    if (zeroAt >= 0) {
      const line = 1 + head.bytes.subarray(0, zeroAt).filter((byte) => byte === 0x0a).length;
      throw new TableError(
        name,
        line,
        "it has a zero byte, so it is not text, or it is UTF-16 with no byte order mark",
      );
    }
    const layout = findLayout(head, spec.dialect ?? {}, format === "tsv" ? "\t" : ",");
    return new Table(source, spec, { head, layout, text });
  });
}

/** Runs `read`. If it cannot read a table, damage to the file is the likelier cause, and is reported in its place. */
export async function blamingDamage<T>(sources: TableSource[], read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    for (const source of error instanceof AnnalsError && !isDamage(error) ? sources : []) {
      if (source.isUnchecked) { for await (const _ of source.chunks()); }
    }
    throw error;
  }
}

interface Opened {
  head: Head;
  layout: Layout;
  text(): AsyncIterable<Uint8Array>;
  fields?: Field[];
}

/** An open table. It holds only its start, and each reading streams the file again. */
export class Table {
  /** What messages call it. */
  readonly name: string;
  readonly layout: Layout;
  /** The names, trimmed. One with no name is `column N`, and a second of the same name is `NAME (2)`. */
  readonly columns: string[] = [];
  /** The first rows, and whether they are all. */
  readonly sample: Row[] = [];
  readonly isSampleWhole: boolean;
  /** The types that a Parquet file gives its own columns. */
  readonly storedFields: Field[];
  #opened: Opened;
  #body: (() => Iterable<Uint8Array>) | null = null;
  #places = new Map<string, number>();

  constructor(readonly source: TableSource, readonly spec: TableSpec, opened: Opened) {
    const { head, layout } = this.#opened = opened;
    this.name = head.name;
    this.layout = layout;
    this.isSampleWhole = head.isWhole;
    this.storedFields = opened.fields ?? [];
    const scanner = scannerOf(head, layout.syntax);
    checkUtf8(scanner);
    scanner.expectText();
    scanner.next = layout.bodyAt;
    scanner.nextLine = layout.bodyLine;
    const names = spec.dialect?.header === false ? spec.fields?.map(({ name }) => name) ?? [] : layout.header;
    for (const name of names) this.#addColumn(name);
    while (scanner.advance()) {
      this.sample.push({ cells: scanner.cells(), line: scanner.line });
      this.widen(scanner.extent());
    }
  }

  #addColumn(written: string): void {
    const plain = written.trim() || `column ${this.columns.length + 1}`;
    let name = plain;
    for (let copy = 2; this.#places.has(foldName(name)); copy++) name = `${plain} (${copy})`;
    this.#places.set(foldName(name), this.columns.length);
    this.columns.push(name);
  }

  /** Gives names to cells that a row has beyond the header. */
  widen(width: number): void {
    while (this.columns.length < width) this.#addColumn("");
  }

  /** Gives a column the name that a later edition has for it. It can still be found by its own. */
  rename(from: string, to: string): void {
    this.#places.set(foldName(to), this.indexOf(from));
    this.columns[this.indexOf(from)] = to;
  }

  /** A column's place, or -1. */
  indexOf(name: string): number {
    return this.#places.get(foldName(name)) ?? -1;
  }

  /** Every row but the empty ones, in batches. */
  async *rows(): AsyncGenerator<Row[]> {
    const cursor = this.cursor();
    try {
      while (!cursor.isDone) {
        await cursor.fill();
        cursor.expectText();
        const rows: Row[] = [];
        while (cursor.advance()) rows.push({ cells: cursor.cells(), line: cursor.line });
        if (rows.length > 0) yield rows;
      }
    } finally {
      await cursor.close();
    }
  }

  /** Visits the same rows as bytes. A record is valid only during the call. */
  async eachRecord(visit: (record: Scanner) => void): Promise<void> {
    const cursor = this.cursor();
    const visitLoaded = (): void => {
      while (cursor.advance()) visit(cursor);
    };
    try {
      while (!cursor.isDone) {
        await cursor.fill();
        visitLoaded();
      }
    } finally {
      await cursor.close();
    }
  }

  /** The rows as bytes, for work that needs few of them as text. Close it. */
  cursor(): Cursor {
    return new Cursor(this.name, this.layout.syntax, this.body(), this.layout.bodyLine);
  }

  /** From now on it has only these records, which must be in its own dialect. Its sample stays. */
  replaceBody(chunks: () => Iterable<Uint8Array>): void {
    this.#body = chunks;
  }

  /** The text after the header. */
  async *body(): AsyncGenerator<Uint8Array> {
    if (this.#body) return yield* this.#body();
    const { head, layout, text } = this.#opened;
    if (head.isWhole) return yield head.bytes.subarray(layout.bodyAt);
    let offset = 0;
    for await (const chunk of text()) {
      // The head was read without reaching the file's hash. This reading will reach it, and so vouches for both.
      const seen = head.bytes.subarray(offset, offset + chunk.length);
      if (!sameBytes(seen, chunk.subarray(0, seen.length))) {
        throw unfinished(`Cannot read ${this.name}: it changed while it was being read`);
      }
      yield chunk.subarray(Math.max(0, layout.bodyAt - offset));
      offset += chunk.length;
    }
  }
}

async function headOf(name: string, text: AsyncIterable<Uint8Array>): Promise<Head> {
  const parts: Uint8Array[] = [];
  let [sizeBytes, lines] = [0, 0];
  for await (const chunk of text) {
    // The head ends at the same byte however the file is cut into chunks, so a table reads alike from any source.
    for (let start = 0; start < chunk.length;) {
      // A table with very long rows needs a longer head.
      if (sizeBytes > 0 && sizeBytes % HEAD_BYTES === 0 && (lines > 100 || sizeBytes > 2 * MAX_RECORD_BYTES)) {
        return { name, bytes: concat(parts), isWhole: false };
      }
      const part = new Uint8Array(chunk.subarray(start, start + HEAD_BYTES - sizeBytes % HEAD_BYTES));
      parts.push(part);
      sizeBytes += part.length;
      start += part.length;
      for (let at = 0; at < part.length && lines <= 100; at++) if (part[at] === 0x0a || part[at] === 0x0d) lines++;
    }
  }
  return { name, bytes: concat(parts), isWhole: true };
}
