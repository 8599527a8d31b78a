/** Tables for tests: random ones, saved in the many ways that people save them. */

import { toBytes } from "../../lib/base/bytes.ts";
import { openTable, type Table, type TableSource } from "../../tables/table.ts";
import type { TableSpec } from "../../tables/spec.ts";
import type { Random } from "./random.ts";

/** A file in memory, which comes in chunks of `chunkBytes`. */
export function memorySource(content: string | Uint8Array, name = "t.csv", chunkBytes = 65_536): TableSource {
  const bytes = typeof content === "string" ? toBytes(content) : content;
  return {
    name,
    *chunks(): Generator<Uint8Array> {
      for (let at = 0; at < bytes.length; at += chunkBytes) yield bytes.slice(at, at + chunkBytes);
    },
  };
}

export const tableOf = (content: string | Uint8Array, spec?: TableSpec): Promise<Table> =>
  openTable(memorySource(content), spec);

/** Every row's cells. */
export async function cellsOf(table: Table): Promise<string[][]> {
  return (await Array.fromAsync(table.rows())).flat().map(({ cells }) => cells);
}

/** A row by its columns' names. Its key is `area` and `period`, and `value` is a numeral with one decimal, or "". */
export type Plain = Record<string, string>;

const AREAS = ["01", "1", "north", "Zürich", 'the "east"', "a,b", "two\nlines", "NA"];
const NOTES = ["", "", "", "estimate", 'say "no"', "a;b,c", "one\r\ntwo", "=1+1", "日本"];

/** The next edition of `rows`: some revised, some gone and some new. Keys may come twice. */
export function revise(random: Random, rows: Plain[], periods = 6): Plain[] {
  const value = (): string => random.below(8) === 0 ? "" : (random.below(60) / 10 - 1).toFixed(1);
  const next = rows.filter(() => random.below(10) > 0)
    .map((row) => random.below(5) === 0 ? { ...row, value: value() } : row);
  for (let count = random.below(periods * 2); count > 0; count--) {
    const [area = "", note = ""] = [random.pick(AREAS), random.pick(NOTES)];
    next.splice(random.below(next.length + 1), 0, {
      area,
      period: `${2000 + random.below(periods)}`,
      value: value(),
      note,
    });
  }
  return next;
}

export function shuffled<T>(random: Random, items: T[]): T[] {
  return items.map((item) => ({ item, rank: random.below(1e6) })).sort((a, b) => a.rank - b.rank).map(({ item }) =>
    item
  );
}

/** `rows` as text: half of the time plainly, and otherwise in ways that must make no difference. */
export function saved(random: Random, rows: Plain[], names = ["area", "period", "value", "note"]): string {
  const isPlain = random.below(2) === 0;
  const chance = (): boolean => !isPlain && random.below(3) === 0;
  const [delimiter, end] = isPlain ? [",", "\n"] : [random.pick([",", ";", "\t"]), random.pick(["\n", "\r\n", "\r"])];
  const [columns, quotesAll] = [chance() ? shuffled(random, names) : names, chance()];
  const quoted = (text: string): string =>
    quotesAll || /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  const respelled = (value: string): string => !chance() ? value : value === "" ? "NA" : `${value}0`;
  const lines = (chance() ? shuffled(random, rows) : rows).flatMap((row) => [
    columns.map((name) => quoted(name === "value" ? respelled(row[name] ?? "") : row[name] ?? "")).join(delimiter),
    ...chance() && chance() ? [chance() ? "" : columns.map(() => "").join(delimiter)] : [],
  ]);
  const header = columns.map((name) => quoted(chance() ? ` ${name.toUpperCase()}` : name)).join(delimiter);
  return (chance() ? "\ufeff" : "") + [header, ...lines].join(end) + (chance() ? "" : end);
}

/** A `value` as {@link revise} made it, from any spelling that {@link saved} gives. */
export const plainValue = (text: string): string => text === "" || text === "NA" ? "" : Number(text).toFixed(1);
