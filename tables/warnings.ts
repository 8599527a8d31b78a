/** What a publisher wants to hear about a table before its release. */

import { counted } from "../lib/base/counted.ts";
import { swappedColumns } from "./columns.ts";
import type { TableDiff } from "./compare.ts";
import type { ColumnTally, Revision } from "./figures.ts";
import { type Duplicates, isHeaderData } from "./keys.ts";
import type { NewRows } from "./new_rows.ts";
import type { Pairing } from "./pairing.ts";
import { doubtText } from "./style.ts";

/** The codes are stable, and docs/publisher/tables.md explains each. */
export interface TableWarning {
  code:
    | "duplicate-key"
    | "unpaired-rows"
    | "ragged-rows"
    | "column-removed"
    | "text-in-numbers"
    | "rows-removed"
    | "power-of-ten"
    | "outlier"
    | "figures-lost"
    | "series-missing"
    | "header-missing"
    | "key-respelled"
    | "columns-swapped"
    | "ambiguous-numbers"
    | "file-removed"
    | "unreadable";
  message: string;
}

/** The loss of this share of the rows gets a warning, if it is more than one row. */
const MANY_ROWS = 0.1;
/** Fewer figures than this make no pattern. */
const SEVERAL = 3;
const MAX_SHOWN_CHARS = 60;

/** A cell, cut to fit in a message. */
export const shortCell = (text: string): string =>
  text.length > MAX_SHOWN_CHARS ? `${text.slice(0, MAX_SHOWN_CHARS).toWellFormed()}…` : text;

/** "2024-01-06, US". */
export const keyValuesText = (key: string[]): string => key.map(shortCell).join(", ");

/** Text without the differences that a reader cannot see, and what to call those. */
export const asSeen = (text: string): string => text.normalize().replace(/\s+/g, " ").trim();
export const UNSEEN = "other spaces or another Unicode form";

/** The first of the later edition's first keys that is new, and only looks like one that is gone. */
function lookAlikeKey(pairing: Pairing): string | undefined {
  const [old, now] = pairing.firstKeys();
  const seenOf = (key: string): string => key.split("\0").map(asSeen).join("\0");
  const gone = new Set([...old].filter((key) => !now.has(key)).map(seenOf));
  return [...now].find((key) => !old.has(key) && gone.has(seenOf(key)));
}

interface Seen {
  pairing: Pairing;
  duplicates: Duplicates;
  unpaired: number;
  ragged: { count: number; line: number };
  tallies: ColumnTally[];
  newRows: NewRows;
}

export function warningsOf(diff: Omit<TableDiff, "warnings">, seen: Seen): TableWarning[] {
  const { duplicates, unpaired, ragged, pairing, newRows } = seen;
  const { before, after } = pairing;
  const warnings: TableWarning[] = [];
  const warn = (code: TableWarning["code"], message: string): number => warnings.push({ code, message });

  const isHeaderNew = after.layout.header.some((name) => before.indexOf(name) < 0);
  if (isHeaderNew && isHeaderData(after) && !isHeaderData(before)) {
    warn("header-missing", `the header looks like a row of data: ${keyValuesText(after.columns.slice(0, 5))}`);
  }
  const doubt = doubtText(after);
  if (doubt) warn("ambiguous-numbers", doubt);
  const [example] = diff.key.length > 0 ? duplicates.examples : [];
  if (example) {
    const where = `${keyValuesText(example.key)} is on lines ${example.lines.join(" and ")}`;
    warn("duplicate-key", `${counted(duplicates.count, "row has", "rows have")} a duplicate key: ${where}`);
  }
  if (unpaired > 0) {
    const why = diff.key.length === 0
      ? "the table has no key. --key names one"
      : `their key is not unique${example ? "" : " in the earlier edition"}`;
    warn("unpaired-rows", `${counted(unpaired, "row")} count as removed and added, since ${why}`);
  }
  const width = before.layout.header.length;
  const wasRagged = before.sample.some(({ cells }) => cells.length < width || cells.slice(width).some(Boolean));
  if (ragged.count > 0 && !wasRagged) {
    const rows = counted(ragged.count, "row has", "rows have");
    warn("ragged-rows", `${rows} more or fewer cells than the header, first on line ${ragged.line}`);
  }
  // With no rows, a table has no cells beyond its header.
  const gone = diff.columns_removed.filter((name) => diff.rows_after > 0 || before.indexOf(name) < width);
  for (const name of gone) warn("column-removed", `the column "${name}" is gone`);
  if (diff.removed > 1 && diff.removed >= MANY_ROWS * diff.rows_before) {
    const gone = `${diff.removed.toLocaleString("en")} of ${counted(diff.rows_before, "row")} are gone`;
    const isSwap = unpaired === 0 && diff.added >= diff.removed;
    const gained = diff.key.filter((name) => diff.columns_added.includes(name));
    const why = gained.length > 0
      ? `, since the key has gained ${gained.join(", ")}`
      : isSwap
      ? ", and as many are new. Is the key written another way?"
      : "";
    warn("rows-removed", gone + why);
  }
  const respelled = diff.added > 0 && diff.removed > 0 ? lookAlikeKey(pairing)?.split("\0") : undefined;
  if (respelled) {
    warn("key-respelled", `${keyValuesText(respelled)} counts as removed and added, since its key has ${UNSEEN}`);
  }
  const behind = newRows.leftBehind();
  if (behind[0]) {
    const series = counted(behind.length, "series", "series");
    warn("series-missing", `the new rows leave out ${series} that every period had: ${keyValuesText(behind[0])}`);
  }
  for (const { column, count, first: { text, key, line, near } } of newRows.outOfScale()) {
    const where = `${shortCell(text)} at ${keyValuesText(key)} (line ${line}), where the nearest was ${near}`;
    const figures = `${counted(count, "new figure")} in ${column}`;
    warn("power-of-ten", `${figures} left the range of their series by about a power of ten or more: ${where}`);
  }
  for (const { column, count } of newRows.blanked()) {
    warn(
      "figures-lost",
      `${counted(count, "new figure")} in ${column} are missing or zero, as their series never were`,
    );
  }
  const kept = diff.rows_after - diff.added;
  const key = Array.from(pairing.keyBefore, (before, at) => ({ name: "", before, after: pairing.keyAfter[at] ?? -1 }));
  const rewritten = seen.tallies.filter(({ changed }) => changed >= SEVERAL && 2 * changed > kept);
  const swaps = swappedColumns(before, after, key, rewritten.map(({ pair }) => pair));
  for (const [one, other] of swaps) warn("columns-swapped", `${one} and ${other} each hold what the other did`);
  for (const tally of seen.tallies.filter(({ pair }) => !swaps.flat().includes(pair.name))) {
    const [{ name }, { count, first }, tenfold, far] = [tally.pair, tally.text, tally.tenfold(), tally.farBeyond()];
    if (first) {
      const where = `${JSON.stringify(shortCell(first.text))} on line ${first.line}`;
      warn("text-in-numbers", `${name} has text in ${counted(count, "cell")}, among numbers: ${where}`);
    }
    if (tenfold) {
      const figures = counted(tenfold.count, "figure");
      warn("power-of-ten", `${figures} in ${name} moved by about a power of ten: ${moveText(tenfold.largest)}`);
    }
    const isLoss = tally.lost >= SEVERAL &&
      (2 * tally.lost >= tally.changed || tally.lost >= MANY_ROWS * diff.rows_after);
    if (isLoss) warn("figures-lost", `${counted(tally.lost, "figure")} in ${name} became missing or zero`);
    if (!tenfold && !isLoss && tally.leaps >= SEVERAL && 2 * tally.leaps > kept) {
      warn("outlier", `most figures in ${name} were at least doubled or halved. Is it still the same column?`);
    }
    if (far && far.largest !== tenfold?.largest) {
      const others = `far beyond its other revisions, which reach ${Number(far.next.toPrecision(6))}`;
      warn("outlier", `${counted(far.count, "figure")} in ${name} moved ${others}: ${moveText(far.largest)}`);
    }
  }
  return warnings;
}

const moveText = (move: Revision): string =>
  `${shortCell(move.old)} -> ${shortCell(move.new)} at ${keyValuesText(move.key)} (line ${move.line})`;
