/** Reads Parquet as CSV text, so that one scanner and one comparison serve every format. */

import { type FileMetaData, parquetMetadataAsync, parquetRead, parquetSchema, type SchemaElement } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { toBytes } from "../lib/base/bytes.ts";
import { AnnalsError } from "../lib/base/errors.ts";
import { csvCell } from "./output.ts";
import { TableError } from "./scanner.ts";
import type { Field } from "./spec.ts";
import { Tape } from "./tape.ts";
import type { TableSource } from "./table.ts";

/** About this many cells are turned into text at a time. */
const BATCH_CELLS = 32_000;

/** The package's own parsers round a time to the millisecond. */
const parsers = {
  timestampFromMilliseconds: (count: bigint) => instantText(count, 3),
  timestampFromMicroseconds: (count: bigint) => instantText(count, 6),
  timestampFromNanoseconds: (count: bigint) => instantText(count, 9),
  dateFromDays: (days: number | null) => days === null ? null : new Date(days * 86_400_000).toISOString().split("T")[0],
};

function instantText(count: bigint | null, digits: number): string | null {
  if (count === null) return null;
  const unit = 10n ** BigInt(digits);
  const part = (count % unit + unit) % unit;
  const fraction = `.${String(part).padStart(digits, "0")}`.replace(/\.?0*$/, "");
  return `${new Date(Number((count - part) / unit) * 1000).toISOString().slice(0, -5)}${fraction}Z`;
}

/** The file's own types, and its text, which starts with a header. */
export async function openParquet(
  source: TableSource,
): Promise<{ fields: Field[]; text(): AsyncIterable<Uint8Array> }> {
  const fields: Field[] = [];
  async function* text(): AsyncGenerator<Uint8Array> {
    // Parquet is read from its end, and by ranges, so it needs a copy that has been checked whole.
    const copy = new Tape();
    try {
      for await (const chunk of source.chunks()) copy.write(chunk);
      yield* textOf(copy, fields);
    } catch (error) {
      if (error instanceof AnnalsError) throw error;
      throw new TableError(source.title ?? source.name, null, `it is not sound Parquet (${(error as Error).message})`);
    } finally {
      copy.close();
    }
  }
  return await Promise.resolve({ fields, text });
}

/** It puts the columns' types in `fields`. */
async function* textOf(copy: Tape, fields: Field[]): AsyncGenerator<Uint8Array> {
  const file = {
    byteLength: copy.sizeBytes,
    slice: (start: number, end = copy.sizeBytes) => copy.read(start, new Uint8Array(end - start)).buffer as ArrayBuffer,
  };
  const metadata: FileMetaData = await parquetMetadataAsync(file);
  const elements = parquetSchema(metadata).children.map(({ element }) => element);
  fields.splice(0, fields.length, ...elements.map((element) => ({ name: element.name, type: typeOf(element) })));
  const writers = elements.map(writerOf);
  yield toBytes(`${elements.map(({ name }) => csvCell(name)).join(",")}\n`);

  const batchRows = Math.ceil(BATCH_CELLS / elements.length);
  let rowStart = 0;
  for (const group of metadata.row_groups) {
    const rowEnd = rowStart + Number(group.num_rows);
    const columns = elements.map(() => new Array<unknown>(rowEnd - rowStart));
    await parquetRead({
      ...{ file, metadata, compressors, rowStart, rowEnd, parsers: parsers as never },
      onChunk({ columnName, columnData, rowStart: first }) {
        const column = columns[elements.findIndex(({ name }) => name === columnName)] as unknown[];
        for (let at = 0; at < columnData.length; at++) column[first - rowStart + at] = columnData[at];
      },
    });
    for (let start = 0; start < rowEnd - rowStart; start += batchRows) {
      let lines = "";
      for (let row = start; row < Math.min(start + batchRows, rowEnd - rowStart); row++) {
        for (let at = 0; at < columns.length; at++) {
          const value = (columns[at] as unknown[])[row];
          if (value !== null && value !== undefined) lines += (writers[at] as CellWriter)(value);
          lines += at + 1 < columns.length ? "," : "\n";
        }
      }
      yield toBytes(lines);
    }
    rowStart = rowEnd;
  }
}

const isDecimal = ({ converted_type, logical_type }: SchemaElement): boolean =>
  converted_type === "DECIMAL" || logical_type?.type === "DECIMAL";

function typeOf(element: SchemaElement): string {
  const kind = element.logical_type?.type ?? element.converted_type ?? "";
  if (isDecimal(element) || element.type === "FLOAT" || element.type === "DOUBLE") return "number";
  if (kind === "DATE") return "date";
  if (kind.startsWith("TIMESTAMP") || element.type === "INT96") return "datetime";
  if (element.type === "INT32" || element.type === "INT64") return "integer";
  return element.type === "BOOLEAN" ? "boolean" : element.type ? "string" : "any";
}

type CellWriter = (value: unknown) => string;

/** How a column's values are written. It takes the mark off a decimal, which the package would round to a float. */
function writerOf(element: SchemaElement): CellWriter {
  if (isDecimal(element)) {
    const scale = element.scale ?? 0;
    delete element.converted_type;
    delete element.logical_type;
    // Bytes with no mark would be decoded as text.
    if (element.type === "BYTE_ARRAY") element.logical_type = { type: "DECIMAL", scale, precision: 0 };
    return (value) => decimalText(value as number | bigint | Uint8Array, scale);
  }
  const { logical_type: type } = element;
  // A time with no zone is written as pandas and DuckDB write it in a CSV.
  if (type?.type === "TIMESTAMP" && !type.isAdjustedToUTC) {
    return (value) => String(value).replace("T", " ").slice(0, -1);
  }
  if (element.type === "FLOAT") return (value) => floatText(value as number);
  return (value) => {
    if (typeof value === "string") return csvCell(value);
    if (typeof value !== "object") return String(value);
    if (value instanceof Uint8Array) return hexOf(value);
    return csvCell(JSON.stringify(value, (_, part) => typeof part === "bigint" ? String(part) : part));
  };
}

const hexOf = (bytes: Uint8Array): string => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

function decimalText(value: number | bigint | Uint8Array, scale: number): string {
  const whole = value instanceof Uint8Array ? BigInt.asIntN(8 * value.length, BigInt(`0x0${hexOf(value)}`)) : value;
  const digits = String(whole).replace("-", "").padStart(scale + 1, "0");
  const point = digits.length - scale;
  return `${whole < 0 ? "-" : ""}${digits.slice(0, point)}${scale > 0 ? "." : ""}${digits.slice(point)}`;
}

/** The shortest numeral that gives the same 32-bit float. */
function floatText(value: number): string {
  for (let digits = 6; digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return String(short);
  }
  return String(value);
}
