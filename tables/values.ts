/** What a cell means: a number, "missing" or text. Numerals are compared exactly, and never as floats. */

import type { Scanner } from "./scanner.ts";
import type { Field } from "./spec.ts";
import { borrowedMarks, otherMark, styleOf } from "./style.ts";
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
  const { fields, missingValues, newest } = table.spec;
  const byPlace = (fields: Field[] = []): Map<number, Field> =>
    new Map(fields.map((field) => [table.indexOf(field.name), field]));
  const [own, latest, usual] = [byPlace(fields), byPlace(newest?.fields), styleOf(table)];
  return table.columns.map((_, place) => {
    const field = own.get(place);
    const marks = field?.decimalChar || field?.groupChar ? field : borrowedMarks(table, place);
    const decimal = marks?.decimalChar ??
      (marks?.groupChar === usual.decimal ? otherMark(usual.decimal) : marks && usual.doubt ? "." : usual.decimal);
    const missing = field?.missingValues ?? missingValues;
    return {
      isText: field?.type === "string",
      missing: missing
        ? new Set(["", ...missing])
        : joined(USUAL_MISSING, latest.get(place)?.missingValues ?? newest?.missingValues ?? []),
      decimal,
      group: marks?.groupChar ?? (usual.group === decimal ? "" : usual.group),
    };
  });
}

/** The spellings of "missing" in either. */
export function joined(missing: ReadonlySet<string>, more: Iterable<string>): ReadonlySet<string> {
  return [...more].every((text) => missing.has(text)) ? missing : new Set([...missing, ...more]);
}

/** Whether a column of no declared type holds codes: `01234` is then not `1234`, and `NA` is Namibia. */
export function holdsCodes(table: Table, column: number): boolean {
  let [hasZero, hasNumeral, hasWord] = [false, false, false];
  for (const { cells } of table.sample) {
    const text = cells[column] ?? "";
    if (USUAL_MISSING.has(text)) continue;
    if (!/^(\d+|[A-Z][A-Z\d_-]+)$/.test(text)) return false;
    hasZero ||= text.length > 1 && text[0] === "0";
    if (startsWithDigit(text)) hasNumeral = true;
    else hasWord = true;
  }
  // Capitals among plain numerals are flags in place of figures.
  const isCodes = hasZero || (hasWord && !hasNumeral);
  return isCodes && (table.spec.fields?.find(({ name }) => table.indexOf(name) === column)?.type ?? "any") === "any";
}

/** The columns that hold numbers, which codes are not. */
export function numericColumns(table: Table, isWanted = (_name: string): boolean => true): string[] {
  const readings = readingsOf(table);
  return table.columns.filter((name, place) => {
    if (!isWanted(name)) return false;
    return profileOf(table, place, readings[place] ?? PLAIN).isNumeric && !holdsCodes(table, place);
  });
}

/** For a column that a table lacks. */
export const PLAIN: Reading = { isText: false, missing: USUAL_MISSING, decimal: ".", group: "" };

export const isMissing = (text: string, { missing }: Reading): boolean =>
  missing === USUAL_MISSING && startsWithDigit(text) ? false : missing.has(text.trim()) || missing.has(text);

const startsWithDigit = (text: string): boolean =>
  text !== "" && text.charCodeAt(0) >= 0x30 && text.charCodeAt(0) <= 0x39;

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

/** A figure as any program reads it: a numeral has a decimal point and no groups, and "missing" is empty. */
export function plainFigure(text: string, reading: Reading): string {
  return reading.isText ? text : isMissing(text, reading) ? "" : plainNumeral(text, reading) ?? text;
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
  const end = record.endOf(cell) | 0;
  let at = record.startOf(cell) | 0;
  const sign = bytes[at] === 0x2d ? -1 : 1;
  if (sign < 0) at++;
  if (at >= end || end - at > 15) return NaN;
  let digits = 0;
  let point = end - 1;
  for (const first = at; at < end; at++) {
    const byte = bytes[at] as number;
    if (byte >= 0x30 && byte <= 0x39) digits = 10 * digits + byte - 0x30;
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
