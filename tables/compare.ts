/** Compares two editions of a table, figure by figure. */

import { type ColumnChanges, matchColumns } from "./columns.ts";
import { type ColumnSummary, ColumnTally } from "./figures.ts";
import { HashTally } from "./hashes.ts";
import { duplicateKeys, type Key, type KeyHints, lengthenKey } from "./keys.ts";
import type { RowSink } from "./leftovers.ts";
import { Match } from "./match.ts";
import { reportCell } from "./output.ts";
import { type ColumnPair, isSameCell, Pairing } from "./pairing.ts";
import type { Scanner } from "./scanner.ts";
import { blamingDamage, type Table } from "./table.ts";
import { type TableWarning, warningsOf } from "./warnings.ts";

/** How two editions of a table differ. The counts are of rows. It is plain data, and is what `diff --json` prints. */
export interface TableDiff {
  key: string[];
  key_source: Key["source"];
  added: number;
  removed: number;
  changed: number;
  rows_before: number;
  rows_after: number;
  columns_added: string[];
  columns_removed: string[];
  columns_renamed: { from: string; to: string }[];
  /** They only number the rows. */
  columns_ignored: string[];
  /** Each column in which a cell changed. */
  columns_changed: ColumnSummary[];
  warnings: TableWarning[];
}

export interface CompareOptions extends KeyHints {
  /** Takes every change as CSV text, a header first. It is called only once both files have been read whole. */
  cells?: (text: string) => void;
}

export async function compareTables(before: Table, after: Table, options: CompareOptions = {}): Promise<TableDiff> {
  return await blamingDamage([before.source, after.source], async () => {
    let checkedKey: Key | undefined;
    while (true) {
      const columns = matchColumns(before, after, options);
      const key = checkedKey ?? columns.key;
      const changes = new Changes(before, after, { columns, key: key.columns, cells: options.cells });
      const tally = new HashTally();
      const match = new Match(changes.pairing, changes, tally);
      try {
        if (!await match.read()) continue;
        const duplicates = await duplicateKeys(after, key.columns, tally);
        if (duplicates.count > 0 && !checkedKey) {
          // The key was guessed from the first rows, and later ones may need more columns.
          checkedKey = await lengthenKey(after, columns.key);
          if (checkedKey.columns.length > key.columns.length) continue;
        }
        changes.start();
        const unpaired = match.pair();
        const { tallies } = changes;
        const diff = {
          key: key.columns,
          key_source: key.source,
          ...changes.counts,
          rows_before: match.before.row,
          rows_after: match.after.row,
          columns_added: columns.added,
          columns_removed: columns.removed,
          columns_renamed: columns.renamed,
          columns_ignored: columns.ignored,
          columns_changed: tallies.filter(({ changed }) => changed > 0).map((tally) => tally.summary()),
        };
        const { ragged } = match.after;
        return { ...diff, warnings: warningsOf(diff, { before, after, duplicates, unpaired, ragged, tallies }) };
      } finally {
        await match.close();
      }
    }
  });
}

/** A column outside the key: its place in one table, and its name as a cell. */
type Written = { place: number; name: string };

/** Counts the changes, and writes them as cells. */
class Changes implements RowSink {
  readonly pairing: Pairing;
  readonly counts = { added: 0, removed: 0, changed: 0 };
  readonly tallies: ColumnTally[];
  #numeric: ColumnTally[];
  #names: string[];
  #written: { before: Written[]; after: Written[] };
  #columns: ColumnChanges;
  #key: string[];
  #cells: CompareOptions["cells"];

  constructor(
    before: Table,
    after: Table,
    { columns, key, cells }: { columns: ColumnChanges; key: string[]; cells: CompareOptions["cells"] },
  ) {
    const keyPairs = key.map((name): ColumnPair =>
      columns.shared.find((pair) => pair.name === name) ??
        { name, before: before.indexOf(name), after: after.indexOf(name) }
    );
    const pairing = new Pairing(before, after, keyPairs, columns.shared.filter(({ name }) => !key.includes(name)));
    this.pairing = pairing;
    this.tallies = pairing.values.map((pair) => new ColumnTally(pair, before, pairing.keyAfter));
    this.#numeric = this.tallies.filter(({ isNumeric }) => isNumeric);
    this.#names = pairing.values.map(({ name }) => reportCell(name));
    const writtenOf = (table: Table, keyPlaces: Int32Array): Written[] =>
      table.columns.flatMap((name, place) =>
        keyPlaces.includes(place) || columns.ignored.includes(name) ? [] : { place, name: reportCell(name) }
      );
    this.#written = { before: writtenOf(before, pairing.keyBefore), after: writtenOf(after, pairing.keyAfter) };
    this.#columns = columns;
    this.#key = key;
    this.#cells = cells;
  }

  /** Writes the header, and what became of whole columns. */
  start(): void {
    const write = (cells: string[]): void => this.#cells?.(`${cells.map(reportCell).join(",")}\n`);
    const noKey = this.#key.map(() => "");
    write(["change", ...this.#key, "column", "old", "new"]);
    for (const name of this.#columns.removed) write(["column_removed", ...noKey, name, "", ""]);
    for (const name of this.#columns.added) write(["column_added", ...noKey, name, "", ""]);
    for (const { from, to } of this.#columns.renamed) write(["column_renamed", ...noKey, to, from, to]);
  }

  same(): void {}

  changed(old: Scanner, now: Scanner): void {
    this.counts.changed++;
    const start = this.#cells ? `changed,${keyCells(now, this.pairing.keyAfter)}` : "";
    for (let at = 0; at < this.tallies.length; at++) {
      const tally = this.tallies[at] as ColumnTally;
      if (isSameCell(tally.pair, old, now)) continue;
      const oldText = old.text(tally.pair.before);
      const newText = now.text(tally.pair.after);
      tally.noteChange(oldText, newText, now);
      this.#cells?.(`${start}${this.#names[at]},${reportCell(oldText)},${reportCell(newText)}\n`);
    }
  }

  removed(old: Scanner): void {
    this.counts.removed++;
    if (!this.#cells) return;
    const start = `removed,${keyCells(old, this.pairing.keyBefore)}`;
    for (const { place, name } of this.#written.before) {
      this.#cells(`${start}${name},${reportCell(old.text(place))},\n`);
    }
    if (this.#written.before.length === 0) this.#cells(`${start},,\n`);
  }

  added(now: Scanner): void {
    this.counts.added++;
    for (const tally of this.#numeric) tally.noteCell(now.text(tally.pair.after), now.line);
    if (!this.#cells) return;
    const start = `added,${keyCells(now, this.pairing.keyAfter)}`;
    for (const { place, name } of this.#written.after) this.#cells(`${start}${name},,${reportCell(now.text(place))}\n`);
    if (this.#written.after.length === 0) this.#cells(`${start},,\n`);
  }
}

/** A record's key, with a comma after each cell. */
function keyCells(record: Scanner, key: Int32Array): string {
  let text = "";
  for (let at = 0; at < key.length; at++) text += `${reportCell(record.text(key[at] as number))},`;
  return text;
}
