/** Compares a seal's files with what their product holds, and stores them without storing any content twice. */

import { mapConcurrent } from "../base/concurrent.ts";
import { isFinding } from "../base/findings.ts";
import { readObject } from "../chain/objects.ts";
import type { Observer } from "../base/progress.ts";
import {
  decodeManifest,
  type EditionId,
  filePath,
  FILES_SCHEMA,
  type Manifest,
  type ManifestFile,
  unnested,
} from "../format/manifest.ts";
import { editionFolder, manifestPath } from "../format/paths.ts";
import type { Store } from "../store/store.ts";
import { copiesSaveRoom } from "../store/traits.ts";
import { type SealFile, transfer } from "./seal_transfer.ts";

/** Reading a manifest costs about as much as storing this much, and each of its files this much more. */
const [MANIFEST_COST_BYTES, ENTRY_COST_BYTES] = [256 * 1024, 4096];
/** However small a seal is, this much is spent on looking for its content in older editions. */
const MIN_SEARCH_BYTES = 4 * 1024 * 1024;
/** Smaller twins within an edition take a block each, which is not worth a second look. */
const MIN_TWIN_BYTES = 4096;

/** The files that differ from the edition before, by the names that they had in the sealed folder. */
export interface FileDifferences {
  added: string[];
  changed: string[];
  removed: string[];
}

/** Hashes those of `files` that have not been read yet. */
function hashAll(store: Store, files: SealFile[], { onProgress }: Observer): Promise<void> {
  return transfer(store, { files: files.filter(({ sha256 }) => !sha256), task: "Hashing", onProgress });
}

/** How `files` differ from a manifest. Only those that keep their name and size have to be read. */
export async function differencesFrom(
  store: Store,
  { files, manifest, ...observer }: { files: SealFile[]; manifest: Manifest | null } & Observer,
): Promise<FileDifferences> {
  const stored = manifest?.files ?? [];
  const old = new Map(unnested(stored.map(({ path }) => path)).map((name, i) => [name, stored[i]!]));
  const names = unnested(files.map(({ name }) => name));
  await hashAll(store, files.filter(({ sizeBytes }, i) => old.get(names[i]!)?.size === sizeBytes), observer);
  const [added, changed] = [[] as string[], [] as string[]];
  for (const [i, name] of names.entries()) {
    const before = old.get(name);
    if (!before) added.push(name);
    else if (before.digests.sha256 !== files[i]!.sha256) changed.push(name);
    old.delete(name);
  }
  return { added, changed, removed: [...old.keys()] };
}

/** A new edition's files, and the manifest of the edition that it follows. */
export interface NewFiles extends EditionId {
  files: SealFile[];
  before: Manifest | null;
}

/** The manifests in a product's folder, the likeliest first. They are only hints, so none has to be trusted. */
async function* manifestsOf(store: Store, { product_id, before }: NewFiles): AsyncGenerator<Manifest | null> {
  if (before) yield before;
  if (!store.canList) return;
  for (const { name: edition_id, isFolder } of (await store.list(`products/${product_id}`)).reverse()) {
    if (!isFolder || edition_id === before?.edition_id) continue;
    const manifest = await readObject(store, {
      path: manifestPath(product_id, edition_id),
      code: "manifest-damaged",
      decode: (bytes) => decodeManifest(bytes, { product_id, edition_id }),
    });
    yield manifest && !isFinding(manifest) && manifest.schema_version === FILES_SCHEMA ? manifest : null;
  }
}

/** Points each file at a stored one with its content. The search ends once it has cost more than it could save. */
async function findHeld(store: Store, edition: NewFiles, observer: Observer): Promise<void> {
  let wanted = edition.files.filter(({ sizeBytes }) => sizeBytes > 0);
  let spentBytes = 0;
  for await (const manifest of manifestsOf(store, edition)) {
    if (manifest) {
      const sizes = new Set(manifest.files.map(({ size }) => size));
      await hashAll(store, wanted.filter(({ sizeBytes }) => sizes.has(sizeBytes)), observer);
      const held = new Map<string, ManifestFile>();
      for (const file of manifest.files) held.set(file.digests.sha256, file);
      wanted = wanted.filter((file) => {
        const twin = held.get(file.sha256!);
        if (twin) file.from = filePath(manifest, twin);
        return !twin;
      });
    }
    spentBytes += MANIFEST_COST_BYTES + (manifest?.files.length ?? 0) * ENTRY_COST_BYTES;
    const wantedBytes = wanted.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
    if (wanted.length === 0 || spentBytes > MIN_SEARCH_BYTES + wantedBytes) return;
  }
}

/** The files that were stored although an earlier one of their edition has the same content, each pointed at that. */
function twinsIn({ files }: NewFiles): SealFile[] {
  const first = new Map<string, SealFile>();
  return files.filter((file) => {
    if (file.from || file.sizeBytes < MIN_TWIN_BYTES) return false;
    file.from = first.get(file.sha256!)?.to;
    if (!file.from) first.set(file.sha256!, file);
    return file.from;
  });
}

/** Stores the files of new editions, which gives each its hash. */
export async function storeFiles(store: Store, editions: NewFiles[], { onProgress }: Observer): Promise<void> {
  await mapConcurrent(editions, store.concurrency, async (edition) => {
    await findHeld(store, edition, { onProgress });
    // A manifest can be large, and nothing needs it from here on.
    edition.before = null;
    const folder = editionFolder(edition.product_id, edition.edition_id);
    for (const file of edition.files) file.to = `${folder}/${file.name}`;
  });
  await transfer(store, { files: editions.flatMap(({ files }) => files), task: "Copying", onProgress });
  // Finding twins beforehand would mean reading everything twice. Only a disk gets the room back.
  const twins = copiesSaveRoom(store) ? editions.flatMap(twinsIn) : [];
  if (twins.length > 0) await store.delete(twins.map(({ to }) => to!));
  await transfer(store, { files: twins, task: "Linking", onProgress });
}
