/** The one table reader: CSV and TSV, plain or gzipped, and Parquet. */

import { concat, sameBytes, toBytes } from "../lib/base/bytes.ts";
import { AnnalsError, isDamage, tryOrNull, unfinished } from "../lib/base/errors.ts";
import { fileAt, streamLocal } from "../lib/base/local.ts";
import { checkUtf8, Cursor } from "./cursor.ts";
import { findLayout, type Head, type Layout, scannerOf } from "./layout.ts";
import { MAX_RECORD_BYTES, type Scanner, TableError } from "./scanner.ts";
import { type Field, foldName, type TableSpec } from "./spec.ts";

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
  const text = (chunks = source.chunks()): AsyncIterable<Uint8Array> =>
    asUtf8(name, unzipped(name, chunks), spec.encoding);
  return await blamingDamage([source], async () => {
    const head = await headOf(name, text(source.start?.()));
    if (head.bytes.includes(0)) {
      throw new TableError(name, null, "it is not text, or it is UTF-16 with no byte order mark");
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
    // A table with very long rows needs a longer head.
    if (sizeBytes >= HEAD_BYTES && (lines > 100 || sizeBytes > 2 * MAX_RECORD_BYTES)) {
      return { name, bytes: concat(parts), isWhole: false };
    }
    parts.push(new Uint8Array(chunk));
    sizeBytes += chunk.length;
    for (let at = 0; at < chunk.length && lines <= 100; at++) if (chunk[at] === 0x0a || chunk[at] === 0x0d) lines++;
  }
  return { name, bytes: concat(parts), isWhole: true };
}

type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/** The same bytes, with a first chunk that is long enough to tell their kind by, and is always there. */
async function* withStart(chunks: Chunks): AsyncGenerator<Uint8Array> {
  let start: Uint8Array | null = new Uint8Array(0);
  for await (const chunk of chunks) {
    if (start === null) yield chunk;
    else if (start.length + chunk.length < 4) start = concat([start, chunk]);
    else {
      yield start.length > 0 ? concat([start, chunk]) : chunk;
      start = null;
    }
  }
  if (start) yield start;
}

async function* unzipped(name: string, chunks: Chunks): AsyncGenerator<Uint8Array> {
  const stream = withStart(chunks);
  try {
    const first: Uint8Array = (await stream.next()).value;
    if (first[0] !== 0x1f || first[1] !== 0x8b) {
      yield first;
      return yield* stream;
    }
    const [{ createGunzip }, { Readable }] = await Promise.all([import("node:zlib"), import("node:stream")]);
    const gunzip = createGunzip({ chunkSize: HEAD_BYTES });
    let isRead = false;
    const copies = Readable.from(
      (async function* (): AsyncGenerator<Uint8Array> {
        yield new Uint8Array(first);
        for await (const chunk of stream) yield new Uint8Array(chunk);
        isRead = true;
      })(),
      { highWaterMark: 1 },
    );
    copies.on("error", (error) => gunzip.destroy(error)).pipe(gunzip);
    try {
      yield* gunzip;
      if (!isRead) throw new Error("other bytes follow its end");
    } catch (error) {
      if (error instanceof AnnalsError) throw error;
      throw new TableError(name, null, `it cannot be unzipped: ${(error as Error).message}`);
    } finally {
      copies.destroy();
    }
  } finally {
    await stream.return(undefined);
  }
}

/** Text as UTF-8, with no byte order mark. A mark outranks the declared encoding. */
export async function* asUtf8(name: string, chunks: Chunks, declared = "utf-8"): AsyncGenerator<Uint8Array> {
  let decoder: TextDecoder | undefined;
  for await (let chunk of withStart(chunks)) {
    if (!decoder) {
      const mark = chunk.subarray(0, 2).join();
      const isMarked = mark === "239,187" && chunk[2] === 191;
      if (isMarked) chunk = chunk.subarray(3);
      const label = isMarked ? "utf-8" : mark === "255,254" ? "utf-16le" : mark === "254,255" ? "utf-16be" : declared;
      decoder = tryOrNull(() => new TextDecoder(label.replace(/-sig$/i, ""))) ?? undefined;
      if (!decoder) throw new TableError(name, null, `the encoding ${JSON.stringify(declared)} is not known`);
    }
    yield decoder.encoding === "utf-8" ? chunk : toBytes(decoder.decode(chunk, { stream: true }));
  }
  if (decoder && decoder.encoding !== "utf-8") yield toBytes(decoder.decode());
}
