/** Keeps a published copy's lookup. */

import { unlessDamaged } from "../base/errors.ts";
import type { Link } from "../chain/link.ts";
import { decodeLookup, lookupPath, partPath, PARTS_FOLDER, partsOf } from "../format/lookup.ts";
import { makeLookup } from "../read/lookup.ts";
import type { Store } from "../store/store.ts";

/**
 * Stores the lookup of these records, and returns its hash. It keeps the parts of the `previous` one, which caches may
 * still name, and deletes all others. With `refresh`, it does not take a stored part to be sound.
 */
export async function storeLookup(
  store: Store,
  { links, previous, refresh }: { links: Link[]; previous: string | null; refresh?: boolean },
): Promise<string> {
  const { sha256, bytes, parts } = await makeLookup(store, links);
  const stored = new Set((await store.list(PARTS_FOLDER)).map(({ name }) => `${PARTS_FOLDER}/${name}`));
  const objects = Array.from(parts, ([hash, content]) => ({ path: partPath(hash), content }))
    .filter(({ path }) => refresh || !stored.has(path))
    .concat({ path: lookupPath(sha256), content: bytes });
  const created = await store.create(objects);
  for (const [i, { path, content }] of objects.entries()) {
    if (created[i] === "different") await store.replace(path, content);
  }
  if (previous === sha256) return sha256;

  const older = previous && await store.read(lookupPath(previous));
  const kept = older ? await unlessDamaged(() => partsOf(decodeLookup(older)), []) : [];
  for (const hash of [...parts.keys(), ...kept]) stored.delete(partPath(hash));
  await store.delete([...stored]);
  return sha256;
}
