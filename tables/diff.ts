/** The comparison of tables, for a program that has two editions or two files. */

import { basename } from "node:path";
import { compareFiles } from "../lib/content/differences.ts";
import { listFiles } from "../lib/read/files.ts";
import type { PinnedEdition } from "../lib/read/needs.ts";
import type { Store } from "../lib/store/store.ts";
import type { TableDiff } from "./compare.ts";
import { diffTables, EditionTables, type TableResult } from "./editions.ts";
import { type EditionSources, localSources, storedSources } from "./stored.ts";

/** How to read the tables that are compared. */
export interface DiffOptions {
  /** The columns that tell rows apart. Without them, the key is the declared one, or is inferred. */
  key?: string[];
  /** The encoding of tables that declare none and are not UTF-8. */
  encoding?: string;
}

/**
 * What changed in each table that differs between two editions, by the table's name in the later one. A table or
 * a descriptor that is gone has only a warning.
 *
 * @example
 * ```ts
 * const before = await findEdition(history, { productId: "retail", ref: "previous" });
 * const after = await findEdition(history, { productId: "retail" });
 * for (const [name, table] of await diffEditions(store, { before, after })) console.log(name, table.warnings);
 * ```
 */
export async function diffEditions(
  store: Store,
  { before, after, ...options }: { before: PinnedEdition; after: PinnedEdition } & DiffOptions,
): Promise<Map<string, TableResult>> {
  const [oldFiles, newFiles] = [await listFiles(store, before), await listFiles(store, after)];
  const results = await diffTables(compareFiles(oldFiles, newFiles), {
    ...options,
    before: storedSources(store, before, oldFiles),
    after: storedSources(store, after, newFiles),
  });
  return new Map(Array.from(results, ([change, result]) => [(change.after ?? change.before)?.name ?? "", result]));
}

/**
 * What changed between two CSV, TSV or Parquet files on this machine. It needs no catalog.
 *
 * @example
 * ```ts
 * const { changed, warnings } = await diffFiles("releases/sales_2025-11-20.csv", "draft/sales.csv");
 * ```
 */
export async function diffFiles(before: string, after: string, options: DiffOptions = {}): Promise<TableDiff> {
  const sourcesOf = (path: string): EditionSources => localSources([{ name: basename(path), path }]);
  const tables = await EditionTables.open({ ...options, before: sourcesOf(before), after: sourcesOf(after) });
  return await tables.compare([basename(before), basename(after)], options);
}
