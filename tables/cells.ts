/** Writes every change in a table as CSV: `change, KEY…, column, old, new`. */

import type { ColumnChanges } from "./columns.ts";
import { Outbox, reportCell } from "./output.ts";
import type { Pairing, ValuePair } from "./pairing.ts";
import { LF, paddedView, type Scanner } from "./scanner.ts";
import type { Table } from "./table.ts";

const COMMA = 0x2c;
const STARTS = { changed: paddedView("changed,"), added: paddedView("added,"), removed: paddedView("removed,") };

/** A column outside the key: its place in one table, and what stands before its cell. */
type Written = { place: number; lead: DataView };

export interface CellOptions {
  columns: ColumnChanges;
  key: string[];
  /** Takes whole lines. */
  take(chunk: Uint8Array): void;
}

export class CellWriter {
  #outbox = new Outbox();
  #take: CellOptions["take"];
  #changedLeads: DataView[];
  #written: { added: Written[]; removed: Written[] };

  /** It starts with the header, and with what became of whole columns. */
  constructor(readonly pairing: Pairing, { columns, key, take }: CellOptions) {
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
  }

  #startLine(start: DataView, record: Scanner, key: Int32Array): void {
    if (this.#outbox.isFull) this.flush();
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

  wholeRow(change: "added" | "removed", record: Scanner): void {
    const isAdded = change === "added";
    for (const { place, lead } of this.#written[change]) {
      this.#startLine(STARTS[change], record, isAdded ? this.pairing.keyAfter : this.pairing.keyBefore);
      this.#outbox.appendPadded(lead);
      this.#outbox.appendCell(record, place, isAdded ? LF : COMMA);
      if (!isAdded) this.#outbox.appendByte(LF);
    }
  }

  flush(): void {
    this.#take(this.#outbox.take());
  }
}
