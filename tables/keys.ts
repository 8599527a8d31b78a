/** A table's key: the columns that tell its rows apart. */

import { usage } from "../lib/base/errors.ts";
import { hash, hashKey, HashTally } from "./hashes.ts";
import { foldName } from "./spec.ts";
import type { Table } from "./table.ts";
import { holdsCodes, numberOf, profileOf, type Reading, readingsOf } from "./values.ts";

/** A key, and where it came from. It has no columns if the table has only figures. */
export interface Key {
  columns: string[];
  source: "given" | "descriptor" | "sdmx" | "inferred";
}

/** What is known of a key before the table is read. */
export interface KeyHints {
  /** The user's. Every table must have its columns. */
  given?: string[];
  /** The newest descriptor's. By default, the last table's `primaryKey`. */
  declared?: string[];
}

/** A key that the first rows suggest. If it was inferred, it may need some of the `further` columns too. */
export interface KeyGuess extends Key {
  further: string[];
}

const SOURCES = { given: "given", descriptor: "from the descriptor", sdmx: "SDMX's dimensions", inferred: "inferred" };

/** "date, location (inferred)". */
export function keyText({ columns, source }: Key): string {
  return columns.length > 0 ? `${columns.join(", ")} (${SOURCES[source]})` : "none found";
}

const ROW_NUMBER_NAME = /^(column 1|unnamed: 0|\.\.\.1|x|v1|#|n|no\.?|nr\.?|index|row|row[ _]?(id|no|num(ber)?)|line)$/;

/** The first column's name, if it only numbers the rows, as R and pandas do unless they are told not to. */
export function rowNumberColumn(table: Table): string | null {
  const { columns: [name, second], sample } = table;
  if (!name || !second || sample.length === 0 || !ROW_NUMBER_NAME.test(foldName(name))) return null;
  if (!sample.every(({ cells }) => /^(0|[1-9]\d*)$/.test(cells[0] ?? ""))) return null;
  const numbers = sample.map(({ cells }) => Number(cells[0])).sort((a, b) => a - b);
  const [first = 0] = numbers;
  // Rows that were filtered keep their old numbers, under no name. Years under no name are a real column.
  const isUnnamed = /^(column 1|unnamed: 0)$/.test(foldName(name)) && !numbers.every(isYear);
  return isUnnamed || (first <= 1 && numbers.every((number, at) => number === first + at)) ? name : null;
}

const isYear = (number: number): boolean => number >= 1500 && number <= 2200;
const wordsOf = (name: string): string => name.replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[\W_]+/g, " ");
const LABEL_NAME = /\b(id|key|code|fips|zip|year|yr|quarter|month|week|day|hour|date|time|period|age|sex|horizon)\b/i;
const FIGURE_NAME = /\b(value|count|total|amount|number of|population|price|rate|cases|deaths|sum|mean|average)\b/i;

/** Whether a column holds measurements. Whole numbers may be labels too: years, ages and codes. */
export function isFigure(table: Table, column: number, reading: Reading): boolean {
  const { isNumeric, numerals, numbers, missing, words } = profileOf(table, column, reading);
  const name = wordsOf(table.columns[column] ?? "");
  if (!isNumeric) return words.length === 0 && FIGURE_NAME.test(name);
  if (numerals.some((text) => /^0\d+$/.test(text))) return false;
  const isFirst = column === (rowNumberColumn(table) ? 1 : 0);
  const isWhole = numerals.every((text) => /^\s*-?\d+\s*$/.test(text));
  if (FIGURE_NAME.test(name) && !/\b(id|code)\b/i.test(name)) return true;
  if (LABEL_NAME.test(name) && (isWhole || isFirst)) return false;
  if (!isWhole || missing > 0) return true;
  if (isFirst || numbers.every(isYear)) return false;
  // A label's values come again and again, and a figure follows it.
  return column === table.columns.length - 1 || 2 * new Set(numbers).size > numbers.length;
}

const TIME_NAME = /(^|[\W_])(year|yr|quarter|month|week|day|date|time|period)($|[\W_])/i;
const TIME_CELL = /^(1[5-9]|2[01])\d\d($|-?[A-Z]\d|[-/]\d\d?($|\D))/;

/** Those of `names` that tell the time. */
export function timeColumnsOf(table: Table, names: string[]): string[] {
  const isTimes = (place: number): boolean =>
    table.sample.length > 0 && table.sample.every(({ cells }) => TIME_CELL.test(cells[place] ?? ""));
  return names.filter((name) => TIME_NAME.test(name) || isTimes(table.indexOf(name)));
}

/** Whether the header seems to be a row of data: it has a numeral over each numeric column, and not years or ages. */
export function isHeaderData(table: Table): boolean {
  const numbers = readingsOf(table).flatMap((reading, place) => {
    const number = numberOf(table.layout.header[place] ?? "", reading);
    return Number.isNaN(number) && !profileOf(table, place, reading).isNumeric ? [] : number;
  });
  const isLabels = numbers.every(Number.isInteger) &&
    (numbers.every(isYear) || (numbers.length > 2 && numbers.every((one, at) => one > (numbers[at - 1] ?? -1))));
  return !numbers.some(Number.isNaN) && !isLabels;
}

/** The dimensions of an SDMX-CSV table stand between the columns that name its structure and `OBS_VALUE`. */
function sdmxKey({ columns }: Table): string[] | null {
  const ids = columns.map((name) => foldName(name.split(":")[0] ?? "").replace(/\[.*/, ""));
  const end = ids.indexOf("obs_value");
  if (!["dataflow", "structure"].includes(ids[0] ?? "") || end < 0) return null;
  const notDimensions = /^(dataflow|structure(_id|_name)?|action|last update|series_key|obs_key)$/;
  // With `labels=name`, each column of codes is followed by one of their names.
  const start = ids.findIndex((id) => !notDimensions.test(id));
  const step = ids.includes("structure_name") ? 2 : 1;
  return columns.slice(start, end).filter((_, at) => at % step === 0);
}

/**
 * The key that the hints or the first rows give, as the last of `tables` names it. `placeIn` finds one of its columns
 * in an earlier table.
 */
export function guessKey(
  tables: Table[],
  { given, declared }: KeyHints = {},
  placeIn = (table: Table, name: string): number => table.indexOf(name),
): KeyGuess {
  const newest = tables.at(-1) as Table;
  const lacking = (name: string): Table | undefined =>
    tables.find((table) => table.columns.length > 0 && placeIn(table, name) < 0);
  const known = (names: string[], source: Key["source"]): KeyGuess => (
    { columns: names.map((name) => newest.columns[newest.indexOf(name)] ?? name), source, further: [] }
  );
  for (const name of given ?? []) {
    const table = lacking(name);
    if (!table) continue;
    throw usage(`Cannot use the key: ${table.name} has no column "${name}". It has ${table.columns.join(", ")}.`);
  }
  if (given) return known(given, "given");
  for (
    const [names, source] of [[declared ?? newest.spec.primaryKey, "descriptor"], [sdmxKey(newest), "sdmx"]] as const
  ) {
    // A column that the key has gained is empty in an earlier table.
    const fits = (name: string): boolean => !lacking(name) || placeIn(newest, name) >= 0;
    if (names?.length && names.every(fits)) return known(names, source);
  }

  const shown = tables.findLast(({ sample }) => sample.length > 0) ?? newest;
  const readings = new Map(tables.map((table) => [table, readingsOf(table)]));
  const isFigureIn = (table: Table, name: string): boolean => {
    const column = placeIn(table, name);
    const reading = readings.get(table)?.[column];
    return reading !== undefined && isFigure(table, column, reading);
  };
  const isFigures = (name: string): boolean =>
    tables.some((table) => isFigureIn(table, name)) && !tables.some((table) => holdsCodes(table, placeIn(table, name)));
  const guessFrom = (names: string[]): KeyGuess => {
    const [labels, gained]: [string[], string[]] = [[], []];
    let isPastFigure = false;
    for (const name of names) {
      if (name === rowNumberColumn(shown) || (lacking(name) && shown !== newest)) continue;
      // A column that is often empty, and follows a figure, is a note on it.
      const column = shown.indexOf(name);
      if (isFigures(name)) isPastFigure ||= !lacking(name);
      else if (!isPastFigure || shown.sample.every(({ cells }) => cells[column])) {
        (lacking(name) ? gained : labels).push(name);
      }
    }
    if (labels.length > 0) labels.push(...gained);
    const length = Math.max(...tables.map((table) => fewestNeeded(table, labels.map((name) => placeIn(table, name)))));
    return { columns: labels.slice(0, length), source: "inferred", further: labels.slice(length) };
  };
  const guess = guessFrom(shown.columns);
  // Columns that were only moved must not lengthen the key.
  const oldPlace = (name: string): number => placeIn(tables[0] as Table, name) >>> 0;
  const oldOrder = shown.columns.toSorted((a, b) => oldPlace(a) - oldPlace(b));
  const other = oldOrder.every((name, at) => name === shown.columns[at]) ? guess : guessFrom(oldOrder);
  const isShorter = other.columns.length > 0 && other.columns.length < guess.columns.length;
  return isShorter && !tables.some((table) => repeatsInSample(table, other.columns, placeIn)) ? other : guess;
}

/** Whether two of the first rows have the same cells in these columns. */
export function repeatsInSample(
  table: Table,
  columns: string[],
  placeIn = (table: Table, name: string): number => table.indexOf(name),
): boolean {
  return sampleKeys(table, columns.map((name) => placeIn(table, name))).size < table.sample.length;
}

/** The distinct keys of the first rows, by the columns at `places`. A zero byte separates a key's cells. */
export function sampleKeys({ sample }: Table, places: Iterable<number>): Set<string> {
  const columns = [...places];
  return new Set(sample.map(({ cells }) => columns.map((place) => cells[place] ?? "").join("\0")));
}

/** How many of `columns`, from the first, tell as many of the first rows apart as all of them do. */
function fewestNeeded({ sample }: Table, columns: number[]): number {
  let groups = sample.map(() => 0);
  let [needed, most] = [Math.min(1, columns.length), 0];
  for (const [at, column] of columns.entries()) {
    const ids = new Map<string, number>();
    groups = sample.map(({ cells }, row) => {
      const text = `${groups[row]},${cells[column] ?? ""}`;
      if (!ids.has(text)) ids.set(text, ids.size);
      return ids.get(text) as number;
    });
    if (ids.size > most) [needed, most] = [at + 1, ids.size];
    if (most === sample.length) break;
  }
  return needed;
}

/** The key of the last of `tables`. One that is inferred is checked against all of that table's rows. */
export async function findKey(tables: Table[], hints: KeyHints = {}): Promise<Key> {
  return await lengthenKey(tables.at(-1) as Table, guessKey(tables, hints));
}

/** A guess, with as many of its further columns as all the rows of `table` need. */
export async function lengthenKey(table: Table, { columns, source, further }: KeyGuess): Promise<Key> {
  if (further.length === 0 || table.isSampleWhole) return { columns, source };
  const keyOf = (extra: number): string[] => [...columns, ...further.slice(0, extra)];
  const repeats = async (extra: number): Promise<number> => (await tallyKeys(table, keyOf(extra))).repeats().count;
  let count = await repeats(0);
  const fewest = count === 0 ? 0 : await repeats(further.length);
  let extra = 0;
  while (count > fewest) count = ++extra === further.length ? fewest : await repeats(extra);
  return { columns: keyOf(extra), source };
}

/** The places of columns in a table. One that it lacks is -1. */
export const placesOf = (table: Table, columns: string[]): Int32Array =>
  Int32Array.from(columns, (name) => table.indexOf(name));

async function tallyKeys(table: Table, columns: string[]): Promise<HashTally> {
  const [tally, cells] = [new HashTally(), placesOf(table, columns)];
  await table.eachRecord((record) => {
    hashKey(record, cells);
    tally.add();
  });
  return tally;
}

/** The rows whose key an earlier row has. */
export interface Duplicates {
  count: number;
  /** The first few, each with the line of the earlier row and its own. */
  examples: { key: string[]; lines: [number, number] }[];
}

/** Finds duplicate keys. A caller that has hashed the keys already gives their `tally`. */
export async function duplicateKeys(table: Table, columns: string[], tally?: HashTally): Promise<Duplicates> {
  const { count, some } = (tally ?? await tallyKeys(table, columns)).repeats();
  const examples: Duplicates["examples"] = [];
  if (count === 0) return { count, examples };
  const [cells, firstLines] = [placesOf(table, columns), new Map<string, number>()];
  await table.eachRecord((record) => {
    if (examples.length === 3) return;
    hashKey(record, cells);
    if (!some.has(hash[0] as number)) return;
    const key = Array.from(cells, (cell) => record.text(cell));
    const first = firstLines.get(JSON.stringify(key));
    if (first === undefined) firstLines.set(JSON.stringify(key), record.line);
    else examples.push({ key, lines: [first, record.line] });
  });
  return { count, examples };
}
