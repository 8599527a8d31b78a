/** Puts archived editions' plain files back, since an edition that is in a leaf must have them. It stays in its pack. */

import { mapConcurrent } from "../base/concurrent.ts";
import { damageFrom, isFinding, SEE_VERIFY } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import { Placer, wantedFrom } from "../content/place.ts";
import { expunctionsOf, isWhollyExpunged, withExpunged } from "../format/expunged.ts";
import { Archive, archivedProducts } from "../read/archive.ts";
import { knownEditions } from "../read/editions.ts";
import { History } from "../read/history.ts";
import { type EditionFile, isOwn, manifestFile, openManifest, type PinnedEdition } from "../read/needs.ts";
import type { Store } from "../store/store.ts";

/** Creates the plain files that an edition lacks, if a pack has it, and returns their paths. A dry run only checks them. */
export async function putBack(
  store: Store,
  edition: PinnedEdition,
  { dryRun, onProgress }: Observer & { dryRun?: boolean },
): Promise<string[]> {
  const { manifest_sha256 } = edition;
  const manifestBytes = await Archive.of(store).with(edition, (pack) => pack.sizeOf(manifest_sha256));
  if (manifestBytes === null) return [];
  const { files: listed } = await openManifest(store, edition);
  if (isFinding(listed)) throw damageFrom(listed, SEE_VERIFY);
  const placer = new Placer(store, { dryRun, readsInDryRun: true, task: "Unpacking", onProgress });
  const unpack = async (files: EditionFile[]): Promise<string[]> => {
    const sizes = await mapConcurrent(files, store.concurrency, ({ path }) => store.size(path));
    const lacking = files.filter((_, i) => sizes[i] === null);
    await placer.placeAll(lacking.map((file) => wantedFrom({ store, edition, file: { ...file, isPacked: true } })));
    return lacking.map(({ path }) => path);
  };
  // The manifest comes first, so that whatever a kill leaves is known to be an edition's, and is swept again.
  const manifestPaths = await unpack([manifestFile(edition, manifestBytes)]);
  return [...manifestPaths, ...await unpack(listed.filter((file) => isOwn(edition, file) && !file.expunged))];
}

/** Puts back every edition that the history names and a pack holds. Returns how many lacked any file. */
export async function unpackAll(store: Store, options: Observer & { dryRun?: boolean }): Promise<number> {
  const products = new Set(await archivedProducts(store));
  if (products.size === 0) return 0;
  Archive.forget(store);
  const history = await History.open(store);
  const expunctions = expunctionsOf(history.head.root());
  let count = 0;
  for (const { product_id, edition_id, entry } of await knownEditions(history)) {
    if (!entry || !products.has(product_id)) continue;
    const edition = withExpunged({ product_id, edition_id, manifest_sha256: entry.manifest_sha256 }, expunctions);
    // Expunging an edition whole is the way past a pack that is damaged for good.
    if (!isWhollyExpunged(edition.expunged) && (await putBack(store, edition, options)).length > 0) count++;
  }
  return count;
}
