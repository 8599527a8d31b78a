/** Takes a pack from one catalog to another, by the hash in its name. */

import { sized } from "../base/content.ts";
import { damaged } from "../base/errors.ts";
import { type Finding, finding, orFinding } from "../base/findings.ts";
import { hasher } from "../base/hash.ts";
import type { Observer } from "../base/progress.ts";
import { packSha256 } from "../format/pack.ts";
import { packPath } from "../format/paths.ts";
import { createAll, type Store } from "../store/store.ts";

/** A pack's bytes. It throws at their end unless they have the hash in its name. */
export async function* packChunks(
  store: Store,
  { productId, name, onProgress }: { productId: string; name: string } & Observer,
): AsyncGenerator<Uint8Array> {
  const [path, hash] = [packPath(productId, name), hasher()];
  const progress = { done: 0, total: onProgress && await store.size(path) || 0, unit: "bytes" as const };
  for await (const chunk of await store.stream(path) ?? []) {
    hash.update(chunk);
    progress.done += chunk.length;
    yield chunk;
    onProgress?.(`Copying a pack of ${productId}`, progress);
  }
  if (hash.digest("hex") !== packSha256(name)) throw damaged("it does not have the hash in its name");
}

/** Creates the pack in `to`, and returns its size, or what is wrong with it. */
export async function copyPack(
  store: Store,
  { to, ...pack }: { to: Store; productId: string; name: string } & Observer,
): Promise<number | Finding> {
  const path = packPath(pack.productId, pack.name);
  const size = await store.size(path);
  if (size === null) return finding("pack-missing", { path, message: "it is missing" });
  return await orFinding("pack-damaged", path, async () => {
    await createAll(to, [{ path, content: sized(size, () => packChunks(store, pack)) }]);
    return size;
  });
}
