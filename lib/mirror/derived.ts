/** Copies a published copy's derived files, each checked against its list. */

import { mapConcurrent } from "../base/concurrent.ts";
import { sized } from "../base/content.ts";
import { damaged, unlessDamaged } from "../base/errors.ts";
import { hasher } from "../base/hash.ts";
import {
  decodeList,
  DERIVED_FOLDER,
  type DerivedFile,
  listPath,
  productFolder,
  UNFINISHED_PATH,
} from "../format/derived.ts";
import { isAsListed, readList } from "../read/derived.ts";
import { filesBelow, type Store } from "../store/store.ts";

/**
 * Gives `dest` the files of the list that has this hash, in place of those of its `old` one. It returns the paths that
 * the source does not have as listed. With `dropsStale`, the mirror's older file at such a path is deleted. The caller
 * then names the new list in `SITE`, and deletes the old one and {@link UNFINISHED_PATH}.
 */
export async function copyDerived(
  source: Store,
  dest: Store,
  { hash, old, dropsStale }: { hash: string; old: string | null; dropsStale?: boolean },
): Promise<string[]> {
  const held = new Set(await filesBelow(dest, DERIVED_FOLDER));
  if (hash === old && held.has(listPath(hash)) && !held.has(UNFINISHED_PATH)) return [];
  const wrong: string[] = [];
  const copyFile = async (file: DerivedFile): Promise<boolean> => {
    if (await isAsListed(dest, file)) return true;
    const content = sized(file.size, () => listedChunks(source, file));
    if (await unlessDamaged(() => dest.replace(file.path, content), false as const) !== false) return true;
    wrong.push(file.path);
    if (dropsStale) await dest.delete([file.path]);
    return false;
  };

  const site = await readList(source, hash);
  if (!site && !dropsStale) return [listPath(hash)];
  await dest.replace(UNFINISHED_PATH, new Uint8Array());
  const before = old === null ? null : await readList(dest, old);
  // A product's list is stored after its files and deleted before they change, so one that is held needs no work.
  const wanted = new Set([hash, ...site?.products.map(({ sha256 }) => sha256) ?? []].map(listPath));
  if (old !== null && !dropsStale) wanted.add(listPath(old));
  await dest.delete([...held].filter((path) => !wanted.has(path) && path !== UNFINISHED_PATH));
  const products = site?.products.filter(({ sha256 }) => !held.has(listPath(sha256))) ?? [];
  const copyList = async (hash: string, productId?: string): Promise<void> => {
    const bytes = await source.read(listPath(hash));
    const list = bytes && await unlessDamaged(() => decodeList(bytes, hash, productId));
    if (!list) wrong.push(listPath(hash));
    const copied = await mapConcurrent(
      list?.files ?? [],
      Math.ceil(source.concurrency / (productId ? products.length : 1)),
      copyFile,
    );
    const listed = new Set(list?.files.map(({ path }) => path));
    const stored = productId ? await filesBelow(dest, productFolder(productId)) : before?.files.map(({ path }) => path);
    if (list || dropsStale) await dest.delete(stored?.filter((path) => !listed.has(path)) ?? []);
    if (list && copied.every(Boolean)) await dest.replace(listPath(hash), bytes);
  };
  await mapConcurrent(products, source.concurrency, ({ product_id, sha256 }) => copyList(sha256, product_id));
  await copyList(hash);
  if (!site) await dest.delete(await filesBelow(dest, "data"));
  return wrong;
}

async function* listedChunks(source: Store, { path, size, sha256 }: DerivedFile): AsyncGenerator<Uint8Array> {
  const hash = hasher();
  let left = size;
  for await (const chunk of await source.stream(path) ?? []) {
    if ((left -= chunk.length) < 0) break;
    hash.update(chunk);
    yield chunk;
  }
  if (left !== 0 || hash.digest("hex") !== sha256) throw damaged(`Cannot copy ${path}: it is not as it is listed`);
}
