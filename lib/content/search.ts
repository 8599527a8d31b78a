/** Looks for content in the plain files of a product's editions, for as long as looking costs less than it may save. */

import { mapConcurrent } from "../base/concurrent.ts";
import { readOrNull } from "../chain/objects.ts";
import { decodeManifest, filePath, type Manifest } from "../format/manifest.ts";
import { manifestPath } from "../format/paths.ts";
import { totalBytes } from "../read/files.ts";
import { childrenOf, type Store } from "../store/store.ts";

/** Reading a manifest costs about as much as storing this much, and each of its entries this much more. */
const MANIFEST_COST_BYTES = 256 * 1024;
const ENTRY_COST_BYTES = 4096;
/** However little is sought, this much is spent on looking for it. */
const MIN_SEARCH_BYTES = 4 * 1024 * 1024;

/** What to look for. */
export interface Search<F> {
  productId: string;
  files: F[];
  /** A manifest to try first. The others are tried from the newest to the oldest. */
  likeliest?: Manifest | null;
  /** Whether a file is worth seeking past the first manifest. By default each is. */
  mayBeOlder?(file: F): boolean;
  /** Gives files their `sha256`. It is asked only about those whose size some stored file has. */
  hash?(files: F[]): Promise<void>;
  /** Whether the file at `path`, which `manifest` says has the content, will do. If not, the search goes on. */
  accepts(match: { file: F; path: string; manifest: Manifest }): boolean | Promise<boolean>;
}

/** A path for each file whose content was found. Manifests are only hints: hash a path before linking to it. */
export async function findHeld<F extends { sizeBytes: number; sha256?: string }>(
  store: Store,
  search: Search<F>,
): Promise<Map<F, string>> {
  const found = new Map<F, string>();
  let sought = search.files.filter(({ sizeBytes }) => sizeBytes > 0);
  let spentBytes = 0;
  let mayBeOlder = search.mayBeOlder;
  const isWorthIt = (): boolean => sought.length > 0 && spentBytes <= MIN_SEARCH_BYTES + totalBytes(sought);
  for await (const manifest of isWorthIt() ? manifestsOf(store, search) : []) {
    if (manifest) {
      const sizes = new Set(manifest.files.map(({ size }) => size));
      const alike = sought.filter(({ sizeBytes }) => sizes.has(sizeBytes));
      await search.hash?.(alike);
      const entries = new Map(manifest.files.map((entry) => [entry.digests.sha256, entry]));
      await mapConcurrent(alike, store.concurrency, async (file) => {
        const entry = entries.get(file.sha256 ?? "");
        const path = entry && filePath(manifest, entry);
        if (path && await search.accepts({ file, path, manifest })) found.set(file, path);
      });
      sought = sought.filter((file) => !found.has(file));
    }
    spentBytes += MANIFEST_COST_BYTES + (manifest?.files.length ?? 0) * ENTRY_COST_BYTES;
    if (manifest && mayBeOlder && isWorthIt()) {
      sought = sought.filter(mayBeOlder);
      mayBeOlder = undefined;
    }
    if (!isWorthIt()) break;
  }
  return found;
}

/** Null stands for a folder whose manifest is absent or damaged, since trying it has a cost too. */
async function* manifestsOf(
  store: Store,
  { productId: product_id, likeliest }: Pick<Search<unknown>, "productId" | "likeliest">,
): AsyncGenerator<Manifest | null> {
  if (likeliest) yield likeliest;
  for (const { name: edition_id, isFolder } of (await childrenOf(store, `products/${product_id}`)).reverse()) {
    if (!isFolder || edition_id === likeliest?.edition_id) continue;
    const id = { product_id, edition_id };
    yield await readOrNull(store, manifestPath(product_id, edition_id), (bytes) => decodeManifest(bytes, id));
  }
}
