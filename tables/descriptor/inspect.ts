/** Reads the files of a seal as tables, before they are stored. */

import type { Observer } from "../../lib/base/progress.ts";
import { FILES_SCHEMA, unnested } from "../../lib/format/manifest.ts";
import type { History } from "../../lib/read/history.ts";
import { filesIn } from "../../lib/read/needs.ts";
import type { Store } from "../../lib/store/store.ts";
import type { SealOptions } from "../../lib/write/seal.ts";
import { hashAll } from "../../lib/write/seal_files.ts";
import { readToSeal, type SealFile } from "../../lib/write/seal_transfer.ts";
import { isTableName } from "../spec.ts";
import { storedSources } from "../stored.ts";
import type { TableSource } from "../table.ts";
import { checkDescriptor } from "./check.ts";
import type { DescriptorCheck } from "./problems.ts";
import { type Incoming, revisedSince, type RevisedTable } from "./revised.ts";

/** An edition that a seal is about to make. */
export type NewEdition = Parameters<NonNullable<SealOptions["inspect"]>>[0][number];

/** What `seal` learns of an edition that has a descriptor. */
export interface Inspection {
  descriptor: DescriptorCheck;
  /** The tables that differ from the live edition's. */
  tables: RevisedTable[];
}

/** Checks a new edition against its descriptor. */
export async function checkEdition(store: Store, edition: NewEdition, observer: Observer): Promise<DescriptorCheck> {
  const { sources, files } = incomingOf(store, edition, observer);
  try {
    return await checkDescriptor(sources.find, files.map(({ name }) => name));
  } finally {
    sources.release?.();
  }
}

/** Compares a new edition's tables with those of its product's live edition. */
export async function revisedBy(history: History, edition: NewEdition, observer: Observer): Promise<RevisedTable[]> {
  const { store } = history;
  const schema = edition.inPlace?.schema_version ?? FILES_SCHEMA;
  const { editions } = await history.product(edition.product_id);
  const live = editions?.find(({ state, schema_version }) => state === "live" && schema_version === schema);
  if (!live) return [];
  // The check has hashed the tables that are declared. Other files count as changed, and are no tables.
  await hashAll(store, edition.files.filter(({ name }) => isTableName(name)), observer);
  const revised = await revisedSince(store, { ...observer, live, incoming: incomingOf(store, edition, observer) });
  return revised?.tables ?? [];
}

/** Each reading of a local file goes through `readToSeal`, so the seal fails unless it stores the same bytes. */
function incomingOf(store: Store, { inPlace, ...edition }: NewEdition, { onProgress }: Observer): Incoming {
  if (inPlace) {
    const files = filesIn(inPlace.manifest, {});
    return { files, sources: storedSources(store, { ...edition, manifest_sha256: inPlace.manifest_sha256 }, files) };
  }
  async function* chunksOf(file: SealFile): AsyncGenerator<Uint8Array> {
    const progress = { done: 0, total: file.sizeBytes, unit: "bytes" as const };
    for await (const chunk of readToSeal(file)) {
      yield chunk;
      progress.done += chunk.length;
      onProgress?.("Checking", progress);
    }
  }
  const names = unnested(edition.files.map(({ name }) => name));
  const byName = new Map(edition.files.map((file, at) => [names[at] ?? file.name, file]));
  const find = (name: string): TableSource | undefined => {
    const file = byName.get(name);
    return file && { name, chunks: () => chunksOf(file) };
  };
  return {
    files: Array.from(byName, ([name, file]) => ({ ...file, name, sha256: file.sha256 ?? "" })),
    sources: { find },
  };
}
