/** Reads a published copy's lists of derived files, and tells whether a file is as listed. */

import { unlessDamaged } from "../base/errors.ts";
import { digestStream } from "../base/hash.ts";
import { decodeList, type DerivedFile, type DerivedList, listPath } from "../format/derived.ts";
import type { Store } from "../store/store.ts";

/** The site's list, or a product's. Null if it is absent or damaged. */
export function readList(store: Store, hash: string, productId?: string): Promise<DerivedList | null> {
  return unlessDamaged(async () => {
    const bytes = await store.read(listPath(hash));
    return bytes && decodeList(bytes, hash, productId);
  });
}

/** Whether the store has a derived file with its listed hash. */
export async function isAsListed(store: Store, { path, sha256 }: DerivedFile): Promise<boolean> {
  const chunks = await unlessDamaged(() => store.stream(path));
  return !!chunks && (await digestStream(chunks)).sha256 === sha256;
}
