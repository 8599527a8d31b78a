/**
 * Writes every change in a table as CSV: `change, KEY…, column, old, new`. The lines follow the later file, and those
 * of removed rows come last and follow the earlier.
 */

import type { ColumnChanges } from "./columns.ts";
import { Outbox, reportCell } from "./output.ts";
import type { Pairing, ValuePair } from "./pairing.ts";
import { RowOrder } from "./row_order.ts";
import { LF, paddedView, type Scanner } from "./scanner.ts";
import type { Table } from "./table.ts";

const COMMA = 0x2c;
const STARTS = { changed: paddedView("changed,"), added: paddedView("added,"), removed: paddedView("removed,") };

/** A column outside the key: its place in one table, and what stands before its cell. */
type Written = { place: number; lead: DataView };

export interface CellOptions {
  columns: ColumnChanges;
  key: string[];
  /** How many rows the earlier table has, and the later. */
  rows: [number, number];
  /** Takes whole lines. */
  take(chunk: Uint8Array): void;
}

/** Close it. */
export class CellWriter {
  #order: RowOrder;
  #laterRows: number;
  #outbox = new Outbox();
  #take: CellOptions["take"];
  #changedLeads: DataView[];
  #written: { added: Written[]; removed: Written[] };

  /** It starts with the header, and with what became of whole columns. */
  constructor(readonly pairing: Pairing, { columns, key, rows, take }: CellOptions) {
    this.#order = new RowOrder(rows[0] + rows[1]);
    this.#laterRows = rows[1];
    this.#take = take;
    this.#changedLeads = pairing.values.map(({ name }) => paddedView(`${reportCell(name)},`));
    const writtenOf = (table: Table, keyPlaces: Int32Array, commas: string): Written[] => {
      const written = table.columns.flatMap((name, place) =>
        keyPlaces.includes(place) || columns.ignored.includes(name)
          ? []
          : { place, lead: paddedView(reportCell(name) + commas) }
      );
      // A row that has only its key still gets a line.
      return written.length > 0 ? written : [{ place: -1, lead: paddedView(commas) }];
    };
    this.#written = {
      added: writtenOf(pairing.after, pairing.keyAfter, ",,"),
      removed: writtenOf(pairing.before, pairing.keyBefore, ","),
    };
    const write = (cells: string[]): void => this.#outbox.appendText(`${cells.map(reportCell).join(",")}\n`);
    const noKey = key.map(() => "");
    write(["change", ...key, "column", "old", "new"]);
    for (const name of columns.removed) write(["column_removed", ...noKey, name, "", ""]);
    for (const name of columns.added) write(["column_added", ...noKey, name, "", ""]);
    for (const { from, to } of columns.renamed) write(["column_renamed", ...noKey, to, from, to]);
    take(this.#outbox.take());
  }

  #startLine(start: DataView, record: Scanner, key: Int32Array): void {
    this.#outbox.appendPadded(start);
    for (let at = 0; at < key.length; at++) this.#outbox.appendCell(record, key[at] as number, COMMA);
  }

  /** `at` is the column's place among the pairing's values. */
  changed(old: Scanner, now: Scanner, at: number): void {
    const { before, after } = this.pairing.values[at] as ValuePair;
    this.#startLine(STARTS.changed, now, this.pairing.keyAfter);
    this.#outbox.appendPadded(this.#changedLeads[at] as DataView);
    this.#outbox.appendCell(old, before, COMMA);
    this.#outbox.appendCell(now, after, LF);
  }

  wholeRow(change: "added" | "removed", record: Scanner, row: number): void {
    const isAdded = change === "added";
    for (const { place, lead } of this.#written[change]) {
      this.#startLine(STARTS[change], record, isAdded ? this.pairing.keyAfter : this.pairing.keyBefore);
      this.#outbox.appendPadded(lead);
      this.#outbox.appendCell(record, place, isAdded ? LF : COMMA);
      if (!isAdded) this.#outbox.appendByte(LF);
    }
    this.endRow(isAdded ? row : this.#laterRows + row);
  }

  /** Follows the last {@link changed} cell of a row of the later table. */
  endRow(row: number): void {
    this.#order.add(row, this.#outbox);
  }

  close(): void {
    this.#order.close();
  }

  finish(): void {
    this.#order.writeTo(this.#take);
  }
}
