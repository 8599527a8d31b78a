/** Matches the columns of two editions of a table: by name, or else by content. */

import { guessKey, type KeyGuess, type KeyHints, rowNumberColumn } from "./keys.ts";
import type { ColumnPair } from "./pairing.ts";
import { foldName } from "./spec.ts";
import type { Table } from "./table.ts";
import { PLAIN, readingsOf, valueOf } from "./values.ts";

/** A column under a new name must agree with the old one in this share of the first rows. Some may be revised. */
const RENAME_SHARE = 0.8;
/** If more columns than this came and went, none is looked at as a rename. */
const MAX_RENAME_PAIRS = 2500;
/** Swaps are looked for among this many of the columns that changed throughout. */
const MAX_SWAPPED = 6;

/** What became of a table's columns. */
export interface ColumnChanges {
  /** Those that both have, under their later names. */
  shared: ColumnPair[];
  added: string[];
  removed: string[];
  renamed: { from: string; to: string }[];
  /** Those that only number the rows. */
  ignored: string[];
  key: KeyGuess;
}

export function matchColumns(before: Table, after: Table, hints: KeyHints): ColumnChanges {
  const inKey = new Set((hints.given ?? hints.declared ?? after.spec.primaryKey ?? []).map(foldName));
  const ignored = [...new Set([before, after].flatMap((table) => rowNumberColumn(table) ?? []))]
    .filter((name) => !inKey.has(foldName(name)));
  const only = (table: Table, other: Table): string[] =>
    table.columns.filter((name) => !ignored.includes(name) && other.indexOf(name) < 0);
  const [gone, come] = [only(before, after), only(after, before)];

  let renamed = alikeColumns([before, gone], [after, come]);
  const placeIn = (table: Table, name: string): number => {
    const rename = renamed.find(({ from, to }) => [from, to].map(foldName).includes(foldName(name)));
    return table.indexOf(rename ? (table === before ? rename.from : rename.to) : name);
  };
  const laterNames = (names?: string[]): string[] | undefined =>
    names?.map((name) => after.columns[placeIn(after, name)] ?? name);
  const key = guessKey([before, after], {
    given: laterNames(hints.given),
    declared: laterNames(hints.declared ?? after.spec.primaryKey ?? before.spec.primaryKey),
  }, placeIn);
  const pairOf = (name: string): ColumnPair => ({ name, before: placeIn(before, name), after: placeIn(after, name) });
  const keyPairs = key.columns.map(pairOf);
  renamed = renamed.filter(({ to }) =>
    key.columns.includes(to) || (agreesByKey(before, after, keyPairs, pairOf(to)) ?? true)
  );
  return {
    shared: after.columns.filter((name) => !ignored.includes(name)).map(pairOf).filter(({ before }) => before >= 0),
    added: come.filter((name) => !renamed.some(({ to }) => to === name)),
    removed: gone.filter((name) => !renamed.some(({ from }) => from === name)),
    renamed,
    ignored,
    key,
  };
}

function sampleValues(table: Table, column: number, reading = readingsOf(table)[column] ?? PLAIN): string[] {
  return table.sample.map(({ cells }) => valueOf(cells[column] ?? "", { ...reading, isText: false }));
}

/** Pairs of columns whose first rows hold much the same values, in any order. */
function alikeColumns(...sides: [[Table, string[]], [Table, string[]]]): ColumnChanges["renamed"] {
  const pairCount = sides[0][1].length * sides[1][1].length;
  if (pairCount === 0 || pairCount > MAX_RENAME_PAIRS) return [];
  const [gone = [], come = []] = sides.map(([table, names]) =>
    names.map((name) => {
      const values = sampleValues(table, table.indexOf(name)).filter(Boolean);
      return { name, place: table.indexOf(name), total: values.length, groups: Map.groupBy(values, (value) => value) };
    })
  );
  const scored = gone.flatMap((from) =>
    come.map((to) => {
      let common = 0;
      for (const [value, { length }] of from.groups) common += Math.min(length, to.groups.get(value)?.length ?? 0);
      const share = common / Math.max(1, Math.min(from.total, to.total));
      return { from: from.name, to: to.name, share, distance: Math.abs(from.place - to.place) };
    })
  ).filter(({ share }) => share >= RENAME_SHARE).sort((a, b) => b.share - a.share || a.distance - b.distance);
  const renamed: ColumnChanges["renamed"] = [];
  for (const { from, to } of scored) {
    if (!renamed.some((taken) => taken.from === from || taken.to === to)) renamed.push({ from, to });
  }
  return renamed;
}

/** Whether those of the first rows that have the same key mostly have the same value in a column, if there are any. */
function agreesByKey(before: Table, after: Table, key: ColumnPair[], column: ColumnPair): boolean | null {
  const [old, now] = [sampleValues(before, column.before), sampleValues(after, column.after)];
  const keysOf = (table: Table, side: "before" | "after"): string[] =>
    table.sample.map(({ cells }, row) => JSON.stringify(key.length ? key.map((pair) => cells[pair[side]]) : row));
  const oldByKey = new Map(keysOf(before, "before").map((text, row) => [text, old[row]]));
  const agreed = keysOf(after, "after").flatMap((text, row) =>
    oldByKey.has(text) ? oldByKey.get(text) === now[row] : []
  );
  return agreed.length === 0 ? null : agreed.filter(Boolean).length >= RENAME_SHARE * agreed.length;
}

/** Pairs among the `changed` columns in which each now holds what the other did. */
export function swappedColumns(before: Table, after: Table, key: ColumnPair[], changed: ColumnPair[]): string[][] {
  const holds = (now: ColumnPair, old: ColumnPair): boolean | null =>
    agreesByKey(before, after, key, { ...now, before: old.before });
  const some = changed.slice(0, MAX_SWAPPED);
  return some.flatMap((one, at) =>
    some.slice(at + 1).filter((other) => holds(one, other) && holds(other, one) && !holds(one, one))
      .map((other) => [one.name, other.name])
  );
}
