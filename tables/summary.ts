/** A table's differences as a few lines of text. */

import { counted } from "../lib/base/counted.ts";
import type { TableDiff } from "./compare.ts";
import type { CellChange, Revision } from "./figures.ts";
import { keyText } from "./keys.ts";
import { asSeen, keyValuesText, shortCell, type TableWarning, UNSEEN } from "./warnings.ts";

/** So that a wide table's summary fits on a screen. */
const MAX_COLUMNS = 6;
const MAX_WARNINGS = 10;

/** "53 rows added, 0 removed, 78 revised". */
export function rowCountsText({ added, removed, changed, columns_added, columns_removed }: TableDiff): string {
  if (added + removed + changed === 0) {
    return `the same rows${columns_added.length + columns_removed.length > 0 ? ", in the columns that both have" : ""}`;
  }
  return `${counted(added, "row")} added, ${removed.toLocaleString("en")} removed, ${
    changed.toLocaleString("en")
  } revised`;
}

/** The lines have no indent of their own. A table that could not be read has only its warning. */
export function summaryLines(diff: TableDiff | { warnings: TableWarning[] }): string[] {
  const lines = "key" in diff ? changeLines(diff) : [];
  lines.push(...diff.warnings.slice(0, MAX_WARNINGS).map(({ message }) => `warning: ${message}`));
  if (diff.warnings.length > MAX_WARNINGS) {
    lines.push(`and ${counted(diff.warnings.length - MAX_WARNINGS, "more warning")}`);
  }
  return lines;
}

function changeLines(diff: TableDiff): string[] {
  const lines = [rowCountsText(diff), `key: ${keyText({ columns: diff.key, source: diff.key_source })}`];
  const list = (what: string, names: string[]): void => {
    const more = names.length > 2 * MAX_COLUMNS ? `, and ${names.length - 2 * MAX_COLUMNS} more` : "";
    if (names.length > 0) lines.push(`${what}: ${names.slice(0, 2 * MAX_COLUMNS).join(", ")}${more}`);
  };
  list("ignored, since it only numbers the rows", diff.columns_ignored);
  list("columns added", diff.columns_added);
  list("columns removed", diff.columns_removed);
  list("columns renamed", diff.columns_renamed.map(({ from, to }) => `${from} -> ${to}`));
  const columns = diff.columns_changed.toSorted((a, b) => b.changed - a.changed);
  for (const { column, changed, largest, others } of columns.slice(0, MAX_COLUMNS)) {
    lines.push(`${column}: ${counted(changed, largest.length > 0 ? "figure" : "cell")} changed`);
    lines.push(...largest.map((revision) => `  ${revisionText(revision)}`));
    lines.push(...others.slice(0, Math.max(1, 3 - largest.length)).map((change) => `  ${changeText(change)}`));
  }
  if (columns.length > MAX_COLUMNS) {
    lines.push(`and changes in ${counted(columns.length - MAX_COLUMNS, "more column")}`);
  }
  return lines;
}

function changeText({ key, old, new: now }: CellChange): string {
  const hidden = asSeen(old) === asSeen(now) && old !== now ? `, with ${UNSEEN}` : "";
  return `${keyValuesText(key)}: ${shortCell(old) || "(empty)"} -> ${shortCell(now) || "(empty)"}${hidden}`;
}

function revisionText({ difference, ...change }: Revision): string {
  const signed = `${difference > 0 ? "+" : ""}${Number(difference.toPrecision(9))}`;
  return `${changeText(change)} (${signed})`;
}
