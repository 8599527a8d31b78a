/** Compares the tables of two editions. `diff`, `seal`, `release` and the site all come through here. */

import { AnnalsError, isRefusal, usage } from "../lib/base/errors.ts";
import type { FileChange } from "../lib/content/differences.ts";
import { type CompareOptions, compareTables, type TableDiff } from "./compare.ts";
import { DESCRIPTOR_NAME } from "./descriptor/name.ts";
import { isTableName, specWith, type TableSpec, tableStem } from "./spec.ts";
import type { EditionSources } from "./stored.ts";
import { openTable, type Table, type TableSource } from "./table.ts";
import type { TableWarning } from "./warnings.ts";

/** A table's differences, or only a warning that says why it could not be read. */
export type TableResult = TableDiff | { warnings: TableWarning[] };

/** The two editions. */
export interface Compared {
  before: EditionSources;
  after: EditionSources;
  /** A still newer edition, whose descriptor has the first say in a table's key. */
  newest?: EditionSources;
  /** The user's key. It is for each table that has its columns, and some table must. */
  key?: string[];
  /** The encoding of tables that declare none and are not UTF-8. */
  encoding?: string;
}

/** Whether `error` says that a file cannot be had, or is no table. Damage and I/O failures are something else. */
export const isUnreadable: (error: unknown) => error is AnnalsError = isRefusal;

/** What an edition's descriptor declares. It throws a refusal if that cannot be read. */
export async function specsIn({ find }: EditionSources): Promise<Map<string, TableSpec>> {
  return find(DESCRIPTOR_NAME) ? await (await import("./descriptor/read.ts")).specsOf(find) : new Map();
}

/** The tables of two editions. */
export class EditionTables {
  #specs = { before: new Map<string, TableSpec>(), after: new Map(), newest: new Map() };
  #warnings: TableWarning[] = [];

  private constructor(readonly compared: Compared) {}

  /** Reads the descriptors. One that cannot be read is passed over, with a warning on each table. */
  static async open(compared: Compared): Promise<EditionTables> {
    const tables = new EditionTables(compared);
    for (const side of ["before", "after", "newest"] as const) {
      const sources = compared[side];
      try {
        if (sources) tables.#specs[side] = await specsIn(sources);
      } catch (error) {
        if (!isUnreadable(error)) throw error;
        tables.#warnings.push({ code: "unreadable", message: error.message });
      } finally {
        sources?.release?.();
      }
    }
    return tables;
  }

  /** The earlier name of each changed table. One that came in place of the same name in another format counts too. */
  pairs(changes: FileChange[]): Map<FileChange, string> {
    const gone = changes.flatMap(({ change, before }) => change === "removed" && before ? before.name : []);
    const byStem = new Map(gone.filter(isTableName).map((name) => [tableStem(name), name]));
    return new Map(changes.flatMap((change) => {
      const name = change.after?.name ?? "";
      if (!isTableName(name) && !this.#specs.after.has(name)) return [];
      const was = change.change === "changed" ? name : change.change === "added" && byStem.get(tableStem(name));
      return was ? [[change, was]] : [];
    }));
  }

  /** Compares one table, which both editions must have. */
  async compare(
    [oldName, name]: [string, string],
    { key, cells }: { key?: string[]; cells?: CompareOptions["cells"] } = {},
  ): Promise<TableDiff> {
    const { before, after, encoding } = this.compared;
    const [old, now, newest] = [
      this.#specs.before.get(oldName),
      this.#specs.after.get(name),
      this.#specs.newest.get(name),
    ];
    const open = (source: TableSource | undefined, own?: TableSpec): Promise<Table> =>
      openTable(source as TableSource, specWith(own, newest ?? now ?? old, encoding));
    try {
      const [earlier, later] = [await open(before.find(oldName), old), await open(after.find(name), now)];
      const isKnown = (column: string): boolean => earlier.indexOf(column) >= 0 || later.indexOf(column) >= 0;
      const keys = [newest, now, old].map((spec) => spec?.primaryKey);
      const declared = keys.find((key) => key?.length && key.every(isKnown));
      const diff = await compareTables(earlier, later, { given: key, declared, cells });
      return { ...diff, warnings: [...this.#warnings, ...diff.warnings] };
    } finally {
      before.release?.();
      after.release?.();
    }
  }
}

/** The result for each of `changes` that is a changed table, and a warning for a table or a descriptor that is gone. */
export async function diffTables(changes: FileChange[], compared: Compared): Promise<Map<FileChange, TableResult>> {
  const results = new Map<FileChange, TableResult>();
  if (!changes.some(({ change }) => change !== "renamed")) return results;
  const tables = await EditionTables.open(compared);
  const misfits: AnnalsError[] = [];
  const pairs = tables.pairs(changes);
  for (const [change, oldName] of pairs) {
    const compare = (key?: string[]): Promise<TableDiff> =>
      tables.compare([oldName, change.after?.name ?? ""], { key });
    try {
      const diff = await compare(compared.key).catch((error) => {
        if (!(error instanceof AnnalsError && error.failure === "usage")) throw error;
        misfits.push(error);
        return compare();
      });
      results.set(change, diff);
    } catch (error) {
      if (!isUnreadable(error)) throw error;
      results.set(change, { warnings: [{ code: "unreadable", message: error.message }] });
    }
  }
  if (misfits[0] && misfits.length === results.size) throw usage(misfits[0].message);
  const replaced = new Set(pairs.values());
  for (const change of changes) {
    const name = change.change === "removed" ? change.before?.name ?? "" : "";
    if (name !== DESCRIPTOR_NAME && (!isTableName(name) || replaced.has(name))) continue;
    const message = name === DESCRIPTOR_NAME ? "the descriptor is gone, so seal checks nothing" : "the table is gone";
    results.set(change, { warnings: [{ code: "file-removed", message }] });
  }
  return results;
}
