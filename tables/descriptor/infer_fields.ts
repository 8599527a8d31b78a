/** Works out the type of each of a table's columns, from all of its rows. */

import { isFigure } from "../keys.ts";
import type { Table } from "../table.ts";
import { type Reading, readingsOf } from "../values.ts";
import { type TypedField, valueReader } from "./types.ts";

/** What one reading of a table shows. */
export interface Content {
  fields: (TypedField & { name: string })[];
  /** Absent if the empty cell is the only spelling. */
  missingValues?: string[];
  /** For each column. */
  hasMissing: boolean[];
  shortRows: { count: number; firstLine: number };
  /** For each column of figures that has to be a string, the cell that made it one. */
  strays: { column: string; text: string; line: number }[];
}

/** A type that a column may have. Its `shape` is stricter than the type, so that codes are not taken for numbers. */
interface Candidate {
  field: TypedField;
  shape: RegExp;
}

interface Column {
  reading: Reading;
  /** The types that all of its cells so far have, likeliest first. */
  left: { field: TypedField; fits(text: string): boolean }[];
  hasValue: boolean;
  missing: Set<string>;
  last: string | null;
  /** The cell that left it with no type but string. */
  stray?: { text: string; line: number };
}

function candidatesFor(name: string, { decimal, group }: Reading): Candidate[] {
  const isYear = /(^|[^a-z])(years?|yrs?|jahr|jaar|ann[ée]e|a[ñn]o|anno|år|rok|vuosi)($|[^a-z])/i.test(name);
  const decimalChar = decimal === "." ? undefined : decimal;
  const plain = new RegExp(`^\\s*[-+]?(?!0\\d)[\\d${decimal}]+(e[-+]?\\d+)?\\s*$`, "i");
  const grouped = [...group === " " ? " \u00a0\u202f\u2009" : group].map((groupChar): Candidate => ({
    field: { type: "number", decimalChar, groupChar },
    shape: new RegExp(`^\\s*[-+]?(?!0\\d)\\d{1,3}([${groupChar}]\\d{3})*([${decimal}]\\d+)?\\s*$`),
  }));
  return [
    ...isYear ? [{ field: { type: "year" as const }, shape: /^[12]/ }] : [],
    { field: { type: "integer" }, shape: plain },
    { field: { type: "number", decimalChar }, shape: plain },
    ...grouped,
    { field: { type: "boolean" }, shape: /^\D/ },
    { field: { type: "date" }, shape: /^\d{4}-\d\d-\d\d$/ },
    { field: { type: "yearmonth" }, shape: /^[12]\d{3}-\d\d$/ },
    { field: { type: "datetime" }, shape: /^\d/ },
    { field: { type: "time" }, shape: /^\d/ },
  ];
}

function columnOf(table: Table, place: number, reading: Reading): Column {
  const stored = table.storedFields[place]?.type;
  const candidates = candidatesFor(table.columns[place] ?? "", reading)
    .filter(({ field }) => stored === undefined || field.type === stored);
  const left = candidates.map(({ field, shape }) => {
    const read = valueReader(field);
    return { field, fits: (text: string) => shape.test(text) && read?.(text) !== undefined };
  });
  return { reading, left, hasValue: false, missing: new Set(), last: null };
}

function see(column: Column, text: string, line: number): void {
  if (text === column.last) return;
  column.last = text;
  if (column.reading.missing.has(text)) column.missing.add(text);
  else {
    column.hasValue = true;
    if (column.left.every(({ fits }) => fits(text))) return;
    column.left = column.left.filter(({ fits }) => fits(text));
    if (column.left.length === 0) column.stray = { text, line };
  }
}

/** Reads all of a table. */
export async function surveyContent(table: Table): Promise<Content> {
  const columns: Column[] = [];
  const addColumns = (): void => {
    for (const reading of readingsOf(table).slice(columns.length)) {
      columns.push(columnOf(table, columns.length, reading));
    }
  };
  addColumns();
  const widths = new Map<number, { count: number; firstLine: number }>();
  await table.eachRecord((record) => {
    record.expectText();
    if (record.count > columns.length) {
      table.widen(record.count);
      addColumns();
    }
    const width = widths.get(record.count);
    if (width) width.count++;
    else widths.set(record.count, { count: 1, firstLine: record.line });
    columns.forEach((column, place) => see(column, record.text(place), record.line));
  });

  const short = [...widths].filter(([width]) => width < columns.length).map(([, rows]) => rows);
  const typeOf = ({ left, hasValue }: Column): TypedField =>
    hasValue ? left[0]?.field ?? { type: "string" } : { type: "any" };
  // "NA" in a column of text may be Namibia.
  const spellings = new Set(columns.flatMap((column) => typeOf(column).type === "string" ? [] : [...column.missing]));
  spellings.add("");
  const isShared = (column: Column): boolean =>
    typeOf(column).type !== "string" || [...column.missing].every((text) => text === "" || !spellings.has(text));
  return {
    fields: columns.map((column, place) => (
      { name: table.columns[place] ?? "", ...typeOf(column), missingValues: isShared(column) ? undefined : [""] }
    )),
    missingValues: spellings.size > 1 ? [...spellings].sort() : undefined,
    hasMissing: columns.map((column) =>
      typeOf(column).type === "string" ? column.missing.has("") : column.missing.size > 0
    ),
    strays: columns.flatMap(({ stray, reading }, place) =>
      stray && isFigure(table, place, reading) ? { column: table.columns[place] ?? "", ...stray } : []
    ),
    shortRows: { count: short.reduce((sum, { count }) => sum + count, 0), firstLine: short[0]?.firstLine ?? 0 },
  };
}
