/** What a publisher wants to hear about a table before its release. */

import { counted } from "../lib/base/counted.ts";
import type { TableDiff } from "./compare.ts";
import type { ColumnTally, Revision } from "./figures.ts";
import type { Duplicates } from "./keys.ts";
import type { Table } from "./table.ts";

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
    | "unreadable";
  message: string;
}

/** The loss of this share of the rows gets a warning, if it is more than one row. */
const MANY_ROWS = 0.1;
const MAX_SHOWN_CHARS = 60;

/** A cell, cut to fit in a message. */
export const shortCell = (text: string): string =>
  text.length > MAX_SHOWN_CHARS ? `${text.slice(0, MAX_SHOWN_CHARS).toWellFormed()}…` : text;

/** "2024-01-06, US". */
export const keyValuesText = (key: string[]): string => key.map(shortCell).join(", ");

interface Seen {
  before: Table;
  after: Table;
  duplicates: Duplicates;
  unpaired: number;
  ragged: { count: number; line: number };
  tallies: ColumnTally[];
}

export function warningsOf(diff: Omit<TableDiff, "warnings">, seen: Seen): TableWarning[] {
  const { duplicates, unpaired, ragged, before } = seen;
  const warnings: TableWarning[] = [];
  const warn = (code: TableWarning["code"], message: string): number => warnings.push({ code, message });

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
  for (const name of diff.columns_removed) warn("column-removed", `the column "${name}" is gone`);
  if (diff.removed > 1 && diff.removed >= MANY_ROWS * diff.rows_before) {
    const gone = `${diff.removed.toLocaleString("en")} of ${counted(diff.rows_before, "row")} are gone`;
    const isSwap = unpaired === 0 && diff.added >= diff.removed;
    warn("rows-removed", isSwap ? `${gone}, and as many are new. Is the key written another way?` : gone);
  }
  for (const tally of seen.tallies) {
    const [{ name }, { count, first }, tenfold, far] = [tally.pair, tally.text, tally.tenfold(), tally.farBeyond()];
    if (first) {
      const where = `${JSON.stringify(shortCell(first.text))} on line ${first.line}`;
      warn("text-in-numbers", `${name} has text in ${counted(count, "cell")}, among numbers: ${where}`);
    }
    if (tenfold) {
      const figures = counted(tenfold.count, "figure");
      warn("power-of-ten", `${figures} in ${name} moved by about a power of ten: ${moveText(tenfold.largest)}`);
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
