/** What an edition that is about to go live revises. `seal` and `release --dry-run` both tell it. */

import { AnnalsError } from "../../lib/base/errors.ts";
import type { Observer } from "../../lib/base/progress.ts";
import { compareFiles, type FileChange } from "../../lib/content/differences.ts";
import { listFiles } from "../../lib/read/files.ts";
import type { EditionFile, PinnedEdition } from "../../lib/read/needs.ts";
import type { Store } from "../../lib/store/store.ts";
import type { Committed } from "../../lib/write/commit.ts";
import { diffTables, type TableResult } from "../editions.ts";
import { type EditionSources, storedSources } from "../stored.ts";

/** A changed table, with what `diff --json` says of it. */
export type RevisedTable = { path: string } & TableResult;

/** How an edition differs from the live one. */
export interface Revised {
  files: { change: FileChange["change"]; path: string }[];
  tables: RevisedTable[];
}

/** An edition's files, and a way to read them. */
export interface Incoming {
  files: EditionFile[];
  sources: EditionSources;
}

/** Compares an edition with `live`. If that cannot be read, it says so and gives null: a new edition may be the cure. */
export async function revisedSince(
  store: Store,
  { live, incoming, onNotice }: { live?: PinnedEdition; incoming: Incoming } & Observer,
): Promise<Revised | null> {
  try {
    const liveFiles = live ? await listFiles(store, live) : [];
    const changes = compareFiles(liveFiles, incoming.files);
    const pathOf = ({ before, after }: FileChange): string => (after ?? before)?.name ?? "";
    const tables = live
      ? await diffTables(changes, { before: storedSources(store, live, liveFiles), after: incoming.sources })
      : [];
    return {
      files: changes.map((file) => ({ change: file.change, path: pathOf(file) })),
      tables: [...tables].map(([file, result]) => ({ path: pathOf(file), ...result })),
    };
  } catch (error) {
    if (!(error instanceof AnnalsError) || error.failure === "unfinished") throw error;
    onNotice?.(`Cannot compare ${live?.product_id} with its live edition. ${error.message}`);
    return null;
  }
}

/** An edition that a version makes live. It has no `files` or `tables` if the one that it replaces is damaged. */
export interface GoingLive extends Partial<Revised> {
  product_id: string;
  edition_id: string;
  replaces: string | null;
}

/** What each edition that a release makes live revises. The version may be a dry run's. */
export async function revisedByRelease(
  store: Store,
  { changes }: Committed,
  observer: Observer = {},
): Promise<GoingLive[]> {
  const moved = changes.flatMap(({ entry, product_id, from }) => entry ? { ...entry, product_id, from } : []);
  const replaced = Map.groupBy(moved.filter(({ from }) => from === "live"), ({ product_id }) => product_id);
  const editions: GoingLive[] = [];
  for (const edition of moved.filter(({ state }) => state === "live")) {
    const { product_id, edition_id, schema_version } = edition;
    const live = replaced.get(product_id)?.find((old) => old.schema_version === schema_version);
    const files = await listFiles(store, edition);
    const incoming = { files, sources: storedSources(store, edition, files) };
    const revised = await revisedSince(store, { ...observer, live, incoming });
    editions.push({ product_id, edition_id, replaces: live?.edition_id ?? null, ...revised });
  }
  return editions;
}
