/** Reads the files of a seal as tables, before they are stored. */

import type { Observer } from "../../lib/base/progress.ts";
import { checkedChunks } from "../../lib/content/read.ts";
import { unnested } from "../../lib/format/manifest.ts";
import type { History } from "../../lib/read/history.ts";
import { filesIn } from "../../lib/read/needs.ts";
import type { Store } from "../../lib/store/store.ts";
import type { SealOptions } from "../../lib/write/seal.ts";
import { readToSeal, type SealFile } from "../../lib/write/seal_transfer.ts";
import type { TableSource } from "../table.ts";
import { checkDescriptor } from "./check.ts";
import type { DescriptorCheck } from "./problems.ts";

/** An edition that a seal is about to make. */
export type NewEdition = Parameters<NonNullable<SealOptions["inspect"]>>[0][number];

/** What `seal` learns of an edition that has a descriptor. */
export interface Inspection {
  descriptor: DescriptorCheck;
  tables: unknown[];
}

function sourcesOf(store: Store, edition: NewEdition, { onProgress }: Observer): Map<string, TableSource> {
  const { files, inPlace } = edition;
  if (inPlace) {
    const pinned = { ...edition, manifest_sha256: inPlace.manifest_sha256 };
    return new Map(filesIn(inPlace.manifest, {}).map((file) => [file.name, {name: file.name, chunks: () => checkedChunks({store, edition: pinned, file})}]));
  }
  async function* chunksOf(file: SealFile): AsyncGenerator<Uint8Array> {
    const progress = { done: 0, total: file.sizeBytes, unit: "bytes" as const };
    for await (const chunk of readToSeal(file)) {
      yield chunk;
      progress.done += chunk.length;
      onProgress?.("Checking", progress);
    }
  }
  const names = unnested(files.map(({ name }) => name));
  return new Map(files.map((file, at) => {
    const name = names[at] ?? file.name;
    return [name, { name, chunks: () => chunksOf(file) }];
  }));
}

/** Checks a new edition against its descriptor. */
export function checkEdition(store: Store, edition: NewEdition, observer: Observer): Promise<DescriptorCheck> {
  const sources = sourcesOf(store, edition, observer);
  return checkDescriptor((name) => sources.get(name));
}

export async function revisedBy(history: History, edition: NewEdition, observer: Observer): Promise<unknown[]> { return []; }
