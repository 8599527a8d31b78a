/** Compares a seal's files with what their product holds, and stores them without storing any content twice. */

import { mapConcurrent } from "../base/concurrent.ts";
import type { Observer } from "../base/progress.ts";
import { findHeld } from "../content/search.ts";
import { type EditionId, filePath, FILES_SCHEMA, type Manifest, unnested } from "../format/manifest.ts";
import { editionFolder } from "../format/paths.ts";
import type { Store } from "../store/store.ts";
import { copiesSaveRoom, readsAhead } from "../store/traits.ts";
import { type SealFile, transfer } from "./seal_transfer.ts";

/** Smaller twins within an edition take a block each, which is not worth a second look. */
const MIN_TWIN_BYTES = 4096;

/** The files that differ from the edition before, by the names that they had in the sealed folder. */
export interface FileDifferences {
  added: string[];
  changed: string[];
  removed: string[];
}

/** A new edition's files, and the manifest of the edition that it follows. */
export interface NewFiles extends EditionId {
  files: SealFile[];
  before: Manifest | null;
}

/** Hashes those of `files` that have not been read yet. */
export function hashAll(store: Store, files: SealFile[], { onProgress }: Observer): Promise<void> {
  return transfer(store, { files: files.filter(({ sha256 }) => !sha256), task: "Hashing", onProgress });
}

/**
 * How files differ from the edition before. Only those that keep their name and size have to be read. Where that takes
 * no wait, they are compared with their stored copies meanwhile, which then need not be hashed.
 */
export async function differencesFrom(
  store: Store,
  { files, before }: NewFiles,
  observer: Observer,
): Promise<FileDifferences> {
  const stored = before?.files ?? [];
  const old = new Map(unnested(stored.map(({ path }) => path)).map((name, i) => [name, stored[i]!]));
  const names = unnested(files.map(({ name }) => name));
  const alike = files.filter((file, i) => {
    const was = old.get(names[i]!);
    if (!before || file.sha256 || was?.size !== file.sizeBytes) return false;
    if (!readsAhead(store, 1)) file.likelyAt = filePath(before, was);
    return true;
  });
  await hashAll(store, alike, observer);
  const [added, changed] = [[] as string[], [] as string[]];
  for (const [i, file] of files.entries()) {
    const name = names[i]!;
    const was = old.get(name);
    if (!was) added.push(name);
    else if (was.digests.sha256 !== file.sha256) {
      changed.push(name);
      // A stored copy that has the new bytes is damaged, and nothing to link to.
      file.heldAt = undefined;
    }
    old.delete(name);
  }
  return { added, changed, removed: [...old.keys()] };
}

/** The files that were stored although an earlier one of their edition has the same content, each pointed at that. */
function twinsIn({ files }: NewFiles): SealFile[] {
  const firsts = new Map<string | undefined, SealFile>();
  return files.filter((file) => {
    if (file.likelyAt || file.sizeBytes < MIN_TWIN_BYTES) return false;
    const first = firsts.get(file.sha256);
    if (first) file.likelyAt = file.heldAt = first.to?.path;
    else firsts.set(file.sha256, file);
    return first !== undefined;
  });
}

/** Stores the files of new editions, which gives each its hash. */
export async function storeFiles(store: Store, editions: NewFiles[], { onProgress }: Observer): Promise<void> {
  await mapConcurrent(editions, store.concurrency, async (edition) => {
    const found = await findHeld(store, {
      productId: edition.product_id,
      files: edition.files.filter(({ heldAt }) => !heldAt),
      likeliest: edition.before,
      hash: (files) => hashAll(store, files, { onProgress }),
      // StatCat's files are not annals' to share. The threads hash the others before they link to them.
      accepts: ({ manifest }) => manifest.schema_version === FILES_SCHEMA,
    });
    // A manifest can be large, and nothing needs it from here on.
    edition.before = null;
    const folder = editionFolder(edition.product_id, edition.edition_id);
    for (const file of edition.files) {
      file.to = { productId: edition.product_id, path: `${folder}/${file.name}` };
      file.likelyAt = file.sizeBytes > 0 ? file.heldAt ?? found.get(file) : undefined;
    }
  });
  await transfer(store, { files: editions.flatMap(({ files }) => files), task: "Copying", onProgress });
  // Finding twins beforehand would mean reading everything twice. Only a disk gets the room back.
  const twins = copiesSaveRoom(store) ? editions.flatMap(twinsIn) : [];
  if (twins.length > 0) await store.delete(twins.flatMap(({ to }) => to?.path ?? []));
  await transfer(store, { files: twins, task: "Linking", onProgress });
}
