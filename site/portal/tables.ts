/** What the portal shows of a table: its first rows, and which of its columns make a chart. */

import type { Resource } from "../../tables/descriptor/read.ts";
import { isFigure, rowNumberColumn } from "../../tables/keys.ts";
import type { Table } from "../../tables/table.ts";
import { isMissing, PLAIN, profileOf, type Reading, readingsOf } from "../../tables/values.ts";
import type { ChartPlan, Column, TableView } from "./model.ts";
import { periodOf, periodText, type TimeStyle } from "./periods.ts";
import { shortened } from "./words.ts";

const ROWS_SHOWN = 8;
const MAX_CELL_LENGTH = 200;
/** A column tells the time if this share of its cells do. The rest may be totals or footnotes. */
const MOSTLY = 0.9;

const TIME_NAME = /\b(date|time|year|yr|quarter|month|week|day|period)\b/i;
const CODE_NAME = /\b(code|id|iso\d?|fips|zip|postcode|key|number|no)\b/i;
const WORDS_NAME = /\b(name|label|title|entity)\b/i;
const VALUE_NAME = /^(obs )?value\b|^(average|mean|estimate|total|index)$/i;

const wordsIn = (name: string): string => name.replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[\W_]+/g, " ").trim();

/** The cells of some columns, in each of the table's first rows. */
function cellsOf(table: Table, names: string[]): string[][] {
  const places = names.map((name) => table.indexOf(name));
  return table.sample.map(({ cells }) => places.map((place) => cells[place] ?? ""));
}

const distinct = (table: Table, ...names: string[]): number =>
  new Set(cellsOf(table, names).map((cells) => cells.join("\0"))).size;

function tellsTime(table: Table, names: string[], style?: TimeStyle): boolean {
  const texts = [...new Set(cellsOf(table, names).map((cells) => periodText(cells, style)))];
  const share = style?.endsWith("-first") ? 1 : Math.min(MOSTLY, texts.length > 3 ? 1 - 1 / texts.length : 1);
  return texts.length > 0 && texts.filter((text) => periodOf(text, style)).length >= share * texts.length - 1e-9;
}

function typeOf(table: Table, name: string, reading: Reading): string {
  const { isNumeric, numerals, numbers, words } = profileOf(table, table.indexOf(name), reading);
  if (!isNumeric) return words.length > 0 && words.every((text) => periodOf(text)) ? "date" : "string";
  const isCode = numerals.some((text) => /^0\d+$/.test(text));
  if (isCode) return "string";
  if (/\b(year|yr)\b/i.test(wordsIn(name)) && numerals.every((text) => /^\d{4}$/.test(text))) return "year";
  return numbers.every(Number.isInteger) ? "integer" : "number";
}

/** A table's columns and first rows. Its `revisions` and `chart` are null, for the caller to fill. */
export function previewOf(
  table: Table,
  { file, key, resource }: { file: string; key: string[]; resource?: Resource },
): TableView {
  const readings = readingsOf(table);
  const columns = table.columns.map((name, place): Column => {
    const declared = resource?.schema?.fields.find((field) => table.indexOf(field.name) === place);
    const stated = declared?.type ?? table.storedFields[place]?.type;
    const type = stated && stated !== "any" ? stated : typeOf(table, name, readings[place] ?? PLAIN);
    const isUnnamed = table.spec.dialect?.header !== false && !table.layout.header[place]?.trim();
    const description = declared?.description || (isUnnamed ? "The file’s header gives it no name." : undefined);
    return { name, type, title: declared?.title, description, unit: declared?.unit };
  });
  const missing = new Set(
    columns.flatMap(({ type }, place) =>
      type !== "number" && type !== "integer" ? [] : table.sample.map(({ cells }) => cells[place] ?? "")
        .filter((cell) => cell.trim() && isMissing(cell, readings[place] ?? PLAIN))
    ),
  );
  const { header, bodyLine, syntax } = table.layout;
  const isHeaderless = table.spec.dialect?.header === false;
  const hasHeader = !isHeaderless && header.length === columns.length &&
    header.every((name, place) => name === table.columns[place] && !name.includes("\n")) &&
    (table.spec.dialect?.headerRows?.length ?? 1) === 1;
  return {
    file,
    title: resource?.title,
    description: resource?.description,
    columns,
    key,
    rows: table.sample.slice(0, ROWS_SHOWN).map(({ cells }) => cells.map((cell) => shortened(cell, MAX_CELL_LENGTH))),
    rowCount: table.isSampleWhole ? table.sample.length : null,
    syntax: {
      format: table.spec.format === "parquet" || /\.parquet$/i.test(file) ? "parquet" : "csv",
      delimiter: String.fromCharCode(syntax.delimiter),
      decimal: readings.some(({ decimal }) => decimal === ",") ? "," : ".",
      encoding: table.spec.encoding,
      missing: [...missing].sort(),
      skipLines: Math.max(0, bodyLine - (hasHeader ? 2 : 1)),
      hasHeader,
    },
    revisions: null,
    chart: null,
  };
}

type Time = Pick<ChartPlan, "time" | "timeStyle">;

/** The ways in which the key's columns could tell the time. */
function timesIn(table: Table, { key, columns }: TableView): Time[] {
  const times = key.flatMap((name): Time[] => {
    const isDeclared = /^(date|year)/.test(columns[table.indexOf(name)]?.type ?? "");
    const isBare = cellsOf(table, [name]).every(([text = ""]) => /^\d*$/.test(text));
    // Postcodes and product numbers look like years.
    if (isBare && !isDeclared && !TIME_NAME.test(wordsIn(name)) && !runsInYears(table, name)) return [];
    if (tellsTime(table, [name])) return [{ time: [name] }];
    const orders = (["day-first", "month-first"] as const).filter((style) => tellsTime(table, [name], style));
    return orders.length === 1 ? [{ time: [name], timeStyle: orders[0] }] : [];
  });
  const pairs = times.flatMap(({ time: [year = ""] }) =>
    key.flatMap((part): Time[] => {
      const style = /\b(quarter|month|week|period)\b/.exec(wordsIn(part).toLowerCase())?.[1];
      const timeStyle = style === "period" ? undefined : style as TimeStyle | undefined;
      return style && tellsTime(table, [year, part], timeStyle) ? [{ time: [year, part], timeStyle }] : [];
    })
  );
  return [...pairs, ...times];
}

/** Whether a column, in whatever language it is named, holds years that follow each other. */
function runsInYears(table: Table, name: string): boolean {
  const years = [...new Set(cellsOf(table, [name]).map(Number))].sort((a, b) => a - b);
  const [first = 0, last = 0] = [years[0], years.at(-1)];
  return !CODE_NAME.test(wordsIn(name)) && first >= 1750 && last <= 2150 && last - first < 2 * years.length;
}

/** A column that says in words what `code` says. */
function nameBeside(table: Table, code: string): string | undefined {
  const count = distinct(table, code);
  return table.columns.find((name) =>
    name !== code && !CODE_NAME.test(wordsIn(name)) &&
    (WORDS_NAME.test(wordsIn(name)) || wordsIn(code).toLowerCase().startsWith(`${wordsIn(name).toLowerCase()} `)) &&
    distinct(table, name) === count && distinct(table, name, code) === count
  );
}

/** Finds a table's time, series and figures. Null if its key has no time, or it has no figure. */
export function planChart(table: Table, view: TableView): ChartPlan | null {
  const [time] = timesIn(table, view).sort((a, b) => distinct(table, ...b.time) - distinct(table, ...a.time));
  if (!time) return null;
  const others = view.key.filter((name) => !time.time.includes(name));
  const named = others.map((code) => ({ code, name: nameBeside(table, code) }));
  // A country keeps its code when it is renamed, so the code alone makes the series.
  const series = others.filter((column) =>
    !named.some(({ code, name }) => name === column && CODE_NAME.test(wordsIn(code)) && distinct(table, code) > 1)
  );
  const name = series.length === 1 ? named.find(({ code }) => code === series[0])?.name ?? null : null;

  const readings = readingsOf(table);
  const figures = view.columns.flatMap(({ name: column, title, unit, type }, place) => {
    const reading = readings[place] ?? PLAIN;
    if (view.key.includes(column) || column === rowNumberColumn(table) || /\bdate\b/i.test(wordsIn(column))) return [];
    const isDeclared = type === "number" && table.sample.some(({ cells }) => !isMissing(cells[place] ?? "", reading));
    if (reading.isText || !(isDeclared || isFigure(table, place, reading))) return [];
    return [{ column, title, unit, decimal: reading.decimal, group: reading.group, missing: [...reading.missing] }];
  });
  const rank = ({ column }: { column: string }): number => VALUE_NAME.test(wordsIn(column)) ? 0 : 1;
  return figures.length > 0 ? { ...time, series, name, values: figures.sort((a, b) => rank(a) - rank(b)) } : null;
}
