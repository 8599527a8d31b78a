/** Lines a table's earlier editions up with its newest, and keeps what a reader of its revisions should be told. */

import { matchColumns } from "./columns.ts";
import { guessKey, type Key, repeatsInSample } from "./keys.ts";
import { foldName } from "./spec.ts";
import { doubtText, shareStyle, styleOf } from "./style.ts";
import type { Table } from "./table.ts";
import { numericColumns } from "./values.ts";

export class Drift {
  /** The columns that told the rows apart in editions that lack part of the key. */
  readonly formerKey = new Set<string>();
  /** The folded names of the columns that hold numbers, in the newest edition or, if that lacks them, in an earlier one. */
  readonly numeric = new Set<string>();
  /** Sentences, each said once. */
  readonly notices = new Set<string>();
  #decimals = new Set<string>();

  /** Gives the columns of `table` their newest names, where `diff` would find them renamed. */
  align(table: Table, newest: Table, key: string[]): void {
    shareStyle(table, newest);
    const differs = (one: Table, other: Table): boolean => one.columns.some((name) => other.indexOf(name) < 0);
    if (differs(table, newest) && differs(newest, table)) {
      for (const { from, to } of matchColumns(table, newest, { declared: key }).renamed) {
        table.rename(from, to);
        this.notices.add(`the column "${to}" was called "${from}" in earlier editions`);
      }
    }
    const lacked = table.sample.length > 0 ? key.filter((name) => table.indexOf(name) < 0) : [];
    for (const name of lacked) {
      this.notices.add(`earlier editions lack "${name}" of the key, so it is empty in their rows`);
    }
    for (const name of lacked.length > 0 ? guessKey([table]).columns : []) {
      if (!key.some((part) => table.indexOf(part) === table.indexOf(name))) this.formerKey.add(name);
    }
    for (const name of numericColumns(table, (name) => newest.indexOf(name) < 0)) this.numeric.add(foldName(name));
    this.#noteStyle(table);
  }

  noteNewest(newest: Table, { columns }: Key): void {
    for (const name of numericColumns(newest)) this.numeric.add(foldName(name));
    this.#noteStyle(newest);
    const doubt = doubtText(newest);
    if (doubt) this.notices.add(doubt);
    if (columns.length > 0 && repeatsInSample(newest, columns)) {
      this.notices.add("the key is not unique in the newest edition, so rows that share one are not told apart");
    }
  }

  #noteStyle(table: Table): void {
    const { isShown, decimal } = styleOf(table);
    if (!isShown || this.#decimals.add(decimal).size < 2) return;
    this.notices.add(
      "some editions have a decimal comma and some a point. Parquet and --triangle give every figure a point",
    );
  }
}
