/** Compares two editions of a table, figure by figure. */

import { CellWriter } from "./cells.ts";
import { type ColumnChanges, matchColumns } from "./columns.ts";
import { type ColumnSummary, ColumnTally } from "./figures.ts";
import { HashTally } from "./hashes.ts";
import { duplicateKeys, type Key, type KeyHints, lengthenKey } from "./keys.ts";
import type { RowSink } from "./leftovers.ts";
import { Match } from "./match.ts";
import { NewRows } from "./new_rows.ts";
import { type ColumnPair, Pairing } from "./pairing.ts";
import type { Scanner } from "./scanner.ts";
import { shareStyle } from "./style.ts";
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
  /** Takes every change as CSV, a header first, once both files have been read whole. A chunk is valid during the call. */
  cells?: (chunk: Uint8Array) => void;
}

export async function compareTables(before: Table, after: Table, options: CompareOptions = {}): Promise<TableDiff> {
  return await blamingDamage([before.source, after.source], async () => {
    shareStyle(before, after);
    let checkedKey: Key | undefined;
    while (true) {
      const columns = matchColumns(before, after, options);
      const key = checkedKey ?? columns.key;
      const pairing = pairingOf([before, after], columns, key.columns);
      const changes = new Changes(pairing);
      const tally = new HashTally();
      const match = new Match(pairing, changes, tally);
      try {
        if (!await match.read()) continue;
        const duplicates = await duplicateKeys(after, key.columns, tally);
        if (duplicates.count > 0 && !checkedKey) {
          // The key was guessed from the first rows, and later ones may need more columns.
          checkedKey = await lengthenKey(after, columns.key);
          if (checkedKey.columns.length > key.columns.length) continue;
        }
        const [take, rows] = [options.cells, [match.before.row, match.after.row] as [number, number]];
        changes.writer = take && new CellWriter(pairing, { columns, key: key.columns, rows, take });
        const unpaired = match.pair();
        changes.writer?.finish();
        const { tallies, newRows } = changes;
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
        return {
          ...diff,
          warnings: warningsOf(diff, { pairing, duplicates, unpaired, ragged, tallies, newRows }),
        };
      } finally {
        changes.writer?.close();
        await match.close();
      }
    }
  });
}

/** Counts the changes, and has them written. */
class Changes implements RowSink {
  readonly counts = { added: 0, removed: 0, changed: 0 };
  readonly tallies: ColumnTally[];
  readonly newRows: NewRows;
  /** Set before the leftovers are paired, if the cells are wanted. */
  writer: CellWriter | undefined;
  #numeric: ColumnTally[];

  constructor(readonly pairing: Pairing) {
    const { values, before, keyAfter } = pairing;
    this.tallies = values.map((pair) => new ColumnTally(pair, before, keyAfter));
    this.#numeric = this.tallies.filter(({ isNumeric }) => isNumeric);
    this.newRows = new NewRows(pairing, this.#numeric.map(({ pair }) => pair));
  }

  same(): void {}

  changed(old: Scanner, now: Scanner, _: number, row: number, first: number): void {
    this.counts.changed++;
    for (let at = first; at >= 0; at = this.pairing.nextChange(old, now, at + 1)) {
      (this.tallies[at] as ColumnTally).noteChange(old, now);
      this.writer?.changed(old, now, at);
    }
    this.writer?.endRow(row);
  }

  removed(old: Scanner, row: number): void {
    this.counts.removed++;
    this.writer?.wholeRow("removed", old, row);
  }

  added(now: Scanner, row: number): void {
    this.counts.added++;
    for (const tally of this.#numeric) tally.noteCell(now);
    this.newRows.note(now);
    this.writer?.wholeRow("added", now, row);
  }
}

function pairingOf([before, after]: [Table, Table], { shared }: ColumnChanges, key: string[]): Pairing {
  const keyPairs = key.map((name): ColumnPair =>
    shared.find((pair) => pair.name === name) ?? { name, before: before.indexOf(name), after: after.indexOf(name) }
  );
  return new Pairing(before, after, keyPairs, shared.filter(({ name }) => !key.includes(name)));
}
