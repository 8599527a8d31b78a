/** What a cell means: a number, "missing" or text. Numerals are compared exactly, and never as floats. */

import type { Scanner } from "./scanner.ts";
import { foldName } from "./spec.ts";
import type { Table } from "./table.ts";

/** The spellings of "missing", where none are declared. */
const USUAL_MISSING: ReadonlySet<string> = new Set(
  ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", ".", "..", "...", ":"],
);

/** How a column's cells are read. */
export interface Reading {
  /** A declared string, whose cells are only text. */
  isText: boolean;
  missing: ReadonlySet<string>;
  decimal: string;
  /** What may stand between thousands, or "". A space stands for every kind of space. */
  group: string;
}

/** How each of a table's columns is read: as it is declared, or else as the table's first rows show. */
export function readingsOf(table: Table): Reading[] {
  const { fields = [], missingValues } = table.spec;
  const byName = new Map(fields.map((field) => [foldName(field.name), field]));
  const usual = styleOf(table);
  return table.columns.map((name) => {
    const field = byName.get(foldName(name));
    const missing = field?.missingValues ?? missingValues;
    const decimal = field?.decimalChar ??
      (field?.groupChar === usual.decimal ? otherMark(usual.decimal) : usual.decimal);
    return {
      isText: field?.type === "string",
      missing: missing ? new Set(["", ...missing]) : USUAL_MISSING,
      decimal,
      group: field?.groupChar ?? (usual.group === decimal ? "" : usual.group),
    };
  });
}

/** For a column that a table lacks. */
export const PLAIN: Reading = { isText: false, missing: USUAL_MISSING, decimal: ".", group: "" };

const otherMark = (mark: string): string => mark === "." ? "," : ".";
type Style = Pick<Reading, "decimal" | "group">;
const styles = new WeakMap<Table, Style>();

/** Only numerals that can be read one way count as evidence. Where there is none, `1,234` is text. */
function styleOf(table: Table): Style {
  const known = styles.get(table);
  if (known) return known;
  const votes = { ".": 0, ",": 0 };
  const groups = new Set<string>();
  let hasComma = false;
  const step = Math.ceil(table.sample.length * table.columns.length / 20_000);
  for (let row = 0; row < table.sample.length; row += step) {
    for (const cell of table.sample[row]?.cells ?? []) {
      if (!/^[-+\u2212]?\d+[.,'’\s][\d.,'’\s]*\d$/.test(cell)) continue;
      hasComma ||= cell.includes(",");
      if (/^\D?[1-9]\d{0,2}[.,]\d{3}$/.test(cell)) continue;
      const [, group, decimal] = /^\D?[1-9]\d{0,2}([.,'’\s])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?$/.exec(cell) ?? [];
      const mark = decimal ?? (group ? { ".": ",", ",": "." }[group] : /^\D?\d+([.,])\d+$/.exec(cell)?.[1]);
      if (group) groups.add(group.replace(/\s/, " "));
      if (mark) votes[mark as "." | ","]++;
    }
  }
  const isSemicolon = table.layout.syntax.delimiter === 0x3b;
  const decimal = votes[","] > votes["."] || (votes["."] === 0 && hasComma && isSemicolon) ? "," : ".";
  const spaced = [...groups].find((group) => !".,".includes(group));
  const style = { decimal, group: spaced ?? (votes[decimal] > 0 ? otherMark(decimal) : "") };
  styles.set(table, style);
  return style;
}

/** Whether the same text means the same under both. */
export function isSameReading(a: Reading, b: Reading): boolean {
  return a.decimal === b.decimal && a.missing.size === b.missing.size &&
    (a.missing === b.missing || [...a.missing].every((text) => b.missing.has(text)));
}

export const isMissing = (text: string, { missing }: Reading): boolean =>
  missing === USUAL_MISSING && isDigit(text.charCodeAt(0)) ? false : missing.has(text.trim()) || missing.has(text);

const isDigit = (unit: number): boolean => unit >= 0x30 && unit <= 0x39;

const NUMERAL = /^([-+]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([-+]?\d{1,9}))?$/;

/** A numeral with a decimal point and no groups, or null if the cell is no numeral. */
function plainNumeral(text: string, { decimal, group }: Reading): string | null {
  if (decimal === "." && NUMERAL.test(text)) return text;
  let [whole = "", fraction, extra] = text.trim().replace("\u2212", "-").split(decimal);
  if (group === " ") whole = whole.replace(/\s/g, " ");
  if (group && whole.includes(group)) {
    if (!/^[-+]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}$/.test(whole.replaceAll(group, ","))) return null;
    whole = whole.replaceAll(group, "");
  }
  if (extra !== undefined || (decimal !== "." && whole.includes("."))) return null;
  const plain = fraction === undefined ? whole : `${whole}.${fraction}`;
  return NUMERAL.test(plain) ? plain : null;
}

/** A cell as a float, for statistics and charts. NaN if it is missing or no numeral. */
export function numberOf(text: string, reading: Reading): number {
  const plain = reading.isText || (reading.missing !== USUAL_MISSING && isMissing(text, reading))
    ? null
    : plainNumeral(text, reading);
  return plain === null ? NaN : Number(plain);
}

const POWERS_OF_TEN = Array.from({ length: 16 }, (_, power) => 10 ** power);

/**
 * A cell that is a plain numeral of at most 15 digits, with a decimal point if any. No two such values share a float,
 * so these can be compared as floats. NaN for any other cell.
 */
export function shortNumber(record: Scanner, cell: number): number {
  const { bytes } = record;
  const end = record.endOf(cell);
  let at = record.startOf(cell);
  const sign = bytes[at] === 0x2d ? -1 : 1;
  if (sign < 0) at++;
  if (at >= end || end - at > 15) return NaN;
  let digits = 0;
  let point = end - 1;
  for (const first = at; at < end; at++) {
    const byte = bytes[at] as number;
    if (isDigit(byte)) digits = 10 * digits + byte - 0x30;
    else if (byte === 0x2e && point === end - 1 && at > first) point = at;
    else return NaN;
  }
  return sign * digits / (POWERS_OF_TEN[end - 1 - point] as number);
}

/** Text that two cells share exactly when they have the same value. */
export function valueOf(text: string, reading: Reading): string {
  if (reading.isText) return `t${text}`;
  if (isMissing(text, reading)) return "";
  const [, sign, whole, fraction = "", exponent = "0"] = NUMERAL.exec(plainNumeral(text, reading) ?? "") ?? [];
  if (whole === undefined) return `t${text}`;
  const digits = whole + fraction;
  const first = digits.search(/[1-9]/);
  if (first < 0) return "0";
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return `${sign === "-" ? "-" : "+"}${digits.slice(first, end)}e${Number(exponent) + whole.length - first}`;
}

/** What the first rows show of one column. */
export interface Profile {
  /** The cells that are numerals, and their values. */
  numerals: string[];
  numbers: number[];
  /** The cells that are neither numerals nor missing. */
  words: string[];
  missing: number;
  /** Whether it is declared a number, or nearly all that it holds are numerals. */
  isNumeric: boolean;
}

const PROFILE_ROWS = 1000;

/** It looks at rows spread over the table's sample. */
export function profileOf(table: Table, column: number, reading: Reading): Profile {
  const profile: Profile = { numerals: [], numbers: [], words: [], missing: 0, isNumeric: false };
  const step = Math.ceil(table.sample.length / PROFILE_ROWS);
  for (let row = 0; row < table.sample.length; row += step) {
    const text = table.sample[row]?.cells[column] ?? "";
    const number = numberOf(text, reading);
    if (!Number.isNaN(number)) {
      profile.numerals.push(text);
      profile.numbers.push(number);
    } else if (isMissing(text, reading)) profile.missing++;
    else profile.words.push(text);
  }
  const declared = table.spec.fields?.find(({ name }) => table.indexOf(name) === column)?.type;
  const { numerals, words } = profile;
  profile.isNumeric = declared === "number" || declared === "integer" ||
    (numerals.length > 0 && (numerals.length >= 4 * words.length || numerals.length > 2 * new Set(words).size + 1));
  return profile;
}
