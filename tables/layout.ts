/** Works out, from the start of a text table, how it is split and which row is its header. */

import { concat } from "../lib/base/bytes.ts";
import { tryOrNull } from "../lib/base/errors.ts";
import { NONE, PADDING, Scanner, type Syntax, TableError } from "./scanner.ts";
import type { Dialect } from "./spec.ts";

const DELIMITERS = [",", ";", "\t", "|"];
/** How many records are looked at. A title may take up to half of them. */
const RECORDS = 120;

/** The start of a table's text. */
export interface Head {
  name: string;
  bytes: Uint8Array;
  /** Whether it is all of the text. */
  isWhole: boolean;
}

/** Where a table's rows start, and how they are split. */
export interface Layout {
  syntax: Syntax;
  /** The header's cells, as they were written. */
  header: string[];
  /** The offset and the line of what follows the header. */
  bodyAt: number;
  bodyLine: number;
  /** In a table that is declared to have no header, the last of the comment rows above its first row. */
  skipped?: string[];
}

interface HeadRecord {
  cells: string[];
  /** The number of cells, up to the last that is not empty. */
  extent: number;
  line: number;
  next: number;
  nextLine: number;
}

/** A scanner at the start of `head`. */
export function scannerOf({ name, bytes, isWhole }: Head, syntax: Syntax): Scanner {
  const scanner = new Scanner(name, syntax);
  scanner.load(concat([bytes], bytes.length + PADDING), bytes.length, isWhole);
  return scanner;
}

/** The layout that `dialect` declares, with the rest worked out. */
export function findLayout(head: Head, dialect: Dialect, usualDelimiter: string): Layout {
  const syntaxWith = (delimiter: string): Syntax => syntaxOf(head.name, { ...dialect, delimiter });
  // Excel reads and writes a first line that names the separator.
  const named = /^"?sep=(.)"?[\r\n]/i.exec(String.fromCharCode(...head.bytes.subarray(0, 8)))?.[1];
  const syntax = syntaxWith(dialect.delimiter ?? named ?? likeliestDelimiter(head, usualDelimiter, syntaxWith));
  let records = recordsOf(head, syntax);
  const isComment = ({ line }: HeadRecord): boolean => dialect.commentRows?.includes(line) ?? false;
  const bodyAfter = (last?: HeadRecord): Pick<Layout, "bodyAt" | "bodyLine"> => {
    for (const record of records.filter(({ line }) => line > (last?.line ?? 0))) {
      if (!isComment(record)) break;
      last = record;
    }
    return { bodyAt: last?.next ?? 0, bodyLine: last?.nextLine ?? 1 };
  };
  if (dialect.header === false) {
    const body = bodyAfter();
    return { syntax, header: [], ...body, skipped: records.find(({ next }) => next === body.bodyAt)?.cells };
  }

  const seconds = records.slice(-5).flatMap(({ cells }) => cells[1] || []);
  if (dialect.skipInitialSpace === undefined && seconds.length > 1 && seconds.every((cell) => cell.startsWith(" "))) {
    syntax.skipsSpaces = syntax.delimiter !== 0x20;
    records = recordsOf(head, syntax);
  }
  if (named) records.shift();
  const { headerRows, headerJoin = " " } = dialect;
  const rows = headerRows
    ? records.filter(({ line }) => headerRows.includes(line))
    : headerAmong(records.filter((record) => !isComment(record)));
  const last = rows.at(-1);
  if (!last && (headerRows || !head.isWhole)) throw new TableError(head.name, null, "it has no header");
  const header = Array.from(
    { length: Math.max(0, ...rows.map(({ extent }) => extent)) },
    (_, column) => rows.map(({ cells }) => cells[column] ?? "").filter(Boolean).join(headerJoin),
  );
  return { syntax, header, ...last ? bodyAfter(last) : { bodyAt: head.bytes.length, bodyLine: 1 } };
}

function syntaxOf(name: string, dialect: Dialect): Syntax {
  const byteOf = (key: "delimiter" | "quoteChar" | "escapeChar" | "commentChar", usual: number): number => {
    const text = dialect[key];
    if (text === undefined) return usual;
    if (text.length === 1 && text < "\x80" && text !== "\n" && text !== "\r") return text.charCodeAt(0);
    throw new TableError(name, null, `its ${key} must be one ASCII character, and is ${JSON.stringify(text)}`);
  };
  return {
    delimiter: byteOf("delimiter", 0x2c),
    quote: byteOf("quoteChar", 0x22),
    escape: byteOf("escapeChar", NONE),
    comment: byteOf("commentChar", NONE),
    skipsSpaces: dialect.skipInitialSpace ?? false,
  };
}

function recordsOf(head: Head, syntax: Syntax): HeadRecord[] {
  const scanner = scannerOf(head, syntax);
  scanner.expectText();
  const records: HeadRecord[] = [];
  while (records.length < RECORDS && scanner.advance()) {
    const { line, next, nextLine } = scanner;
    records.push({ cells: scanner.cells(), extent: scanner.extent(), line, next, nextLine });
  }
  return records;
}

/** The commonest number of cells, and how many records have it. Of two that are as common, the larger. */
function usualWidth(records: HeadRecord[]): { width: number; count: number } {
  const groups = [...Map.groupBy(records, ({ cells }) => cells.length)];
  return groups.map(([width, { length }]) => ({ width, count: length }))
    .sort((a, b) => b.count - a.count || b.width - a.width)[0] ?? { width: 0, count: 0 };
}

/** The one that splits the most records into the same number of cells. */
function likeliestDelimiter(head: Head, usual: string, syntaxWith: (delimiter: string) => Syntax): string {
  const start = head.bytes.subarray(0, 64 * 1024);
  const present = DELIMITERS.filter((delimiter) => start.includes(delimiter.charCodeAt(0)));
  if (present.every((delimiter) => delimiter === usual)) return usual;
  const scores = present.map((delimiter) => {
    const records = tryOrNull(() => recordsOf(head, syntaxWith(delimiter))) ?? [];
    const split = records.filter(({ cells }) => cells.length > 1);
    const { width, count } = usualWidth(split);
    // A separator that few records have is a character in the text of a table with one column.
    const isLikely = 2 * split.length > records.length || (split.length > 1 && split.at(-1) === records.at(-1));
    return { delimiter, width, count: isLikely ? count + split.length : 0 };
  });
  const [best] = scores.sort((a, b) => b.count - a.count || b.width - a.width);
  return best?.count ? best.delimiter : usual;
}

/** The header, as a list of one: the first record that is not a title. A title is narrower than the header below it. */
function headerAmong(records: HeadRecord[]): HeadRecord[] {
  const width = Math.max(usualWidth(records).width, usualWidth(records.slice(-3)).width);
  const isNames = ({ cells }: HeadRecord): boolean => !cells.some((cell) => /^\s*[-+]?[\d.,]+\s*$/.test(cell));
  const top = records.slice(0, RECORDS / 2);
  const widest = Math.min(width, Math.max(...records.map(({ extent }) => extent)));
  const isTitle = (record: HeadRecord, at: number): boolean => {
    if (record.extent >= widest) return false;
    if (record.extent === 1 || record.cells[0]?.startsWith("#")) return true;
    const wider = top.slice(at + 1).find(({ extent }) => extent > record.extent);
    if (!wider) return false;
    // Names over figures are a header. So is a row that is far wider, since years can be names too.
    const below = records[records.indexOf(wider) + 1];
    const isOverFigures = isNames(wider) && below !== undefined && !isNames(below);
    return isOverFigures || (wider.extent >= widest && 2 * record.extent < widest);
  };
  return [top.find((record, at) => !isTitle(record, at)) ?? records[0] ?? []].flat();
}
