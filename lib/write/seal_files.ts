/** Compares a seal's files with what their product holds, and stores them without storing any content twice. */

import { mapConcurrent } from "../base/concurrent.ts";
import type { Observer } from "../base/progress.ts";
import { findHeld } from "../content/search.ts";
import { type EditionId, FILES_SCHEMA, type Manifest, unnested } from "../format/manifest.ts";
import { editionFolder } from "../format/paths.ts";
import type { Store } from "../store/store.ts";
import { copiesSaveRoom } from "../store/traits.ts";
import { type SealFile, transfer } from "./seal_transfer.ts";

/** Smaller twins within an edition take a block each, which is not worth a second look. */
const MIN_TWIN_BYTES = 4096;

/** The files that differ from the edition before, by the names that they had in the sealed folder. */
export interface FileDifferences {
  added: string[];
  changed: string[];
  removed: string[];
}

/** Hashes those of `files` that have not been read yet. */
export function hashAll(store: Store, files: SealFile[], { onProgress }: Observer): Promise<void> {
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

/** The files that were stored although an earlier one of their edition has the same content, each pointed at that. */
function twinsIn({ files }: NewFiles): SealFile[] {
  const firstPaths = new Map<string | undefined, string>();
  return files.filter(({ to, sha256, sizeBytes }) => {
    if (!to || to.heldAt || sizeBytes < MIN_TWIN_BYTES) return false;
    to.heldAt = firstPaths.get(sha256);
    if (!to.heldAt) firstPaths.set(sha256, to.path);
    return to.heldAt;
  });
}

/** Stores the files of new editions, which gives each its hash. */
export async function storeFiles(store: Store, editions: NewFiles[], { onProgress }: Observer): Promise<void> {
  await mapConcurrent(editions, store.concurrency, async (edition) => {
    const held = await findHeld(store, {
      productId: edition.product_id,
      files: edition.files,
      likeliest: edition.before,
      hash: (files) => hashAll(store, files, { onProgress }),
      // StatCat's files are not annals' to share. The threads hash the others before they link to them.
      accepts: ({ manifest }) => manifest.schema_version === FILES_SCHEMA,
    });
    // A manifest can be large, and nothing needs it from here on.
    edition.before = null;
    const folder = editionFolder(edition.product_id, edition.edition_id);
    for (const file of edition.files) {
      file.to = { productId: edition.product_id, path: `${folder}/${file.name}`, heldAt: held.get(file) };
    }
  });
  await transfer(store, { files: editions.flatMap(({ files }) => files), task: "Copying", onProgress });
  // Finding twins beforehand would mean reading everything twice. Only a disk gets the room back.
  const twins = copiesSaveRoom(store) ? editions.flatMap(twinsIn) : [];
  if (twins.length > 0) await store.delete(twins.flatMap(({ to }) => to?.path ?? []));
  await transfer(store, { files: twins, task: "Linking", onProgress });
}
