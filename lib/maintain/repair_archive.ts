/** Mends what the packs can: each product's `packs.json`, and the plain files of editions that are not retired. */

import { unlessDamaged } from "../base/errors.ts";
import { hasZstd } from "../base/zstd.ts";
import type { Edition } from "../chain/entries.ts";
import type { Snapshot } from "../chain/snapshot.ts";
import { type Expunction, withExpunged } from "../format/expunged.ts";
import { packListPath } from "../format/paths.ts";
import { Archive, archivedProducts } from "../read/archive.ts";
import type { Store } from "../store/store.ts";
import { putBack } from "../write/unpack.ts";
import type { DryRunOptions } from "../write/writer.ts";
import { byProduct, unpackedBytes } from "./by_product.ts";
import { ProductPacks } from "./product_packs.ts";
import type { Mended } from "./repair_writer.ts";

/** `head` is the newest version, or what is about to be. It never touches a pack. */
export async function mendArchive(
  store: Store,
  { head, ...options }: DryRunOptions & { head: Snapshot; expunctions: Expunction[] },
): Promise<Mended[]> {
  const ids = await archivedProducts(store);
  if (ids.length === 0 || !await hasZstd()) return [];
  const mended: Mended[] = [];
  Archive.forget(store);
  const products = await byProduct(ids, {
    sizeOf: (id) => unpackedBytes(store, id),
    async work(id): Promise<{ id: string; action: Mended["action"] | null; packed: Edition[] }> {
      const packs = await ProductPacks.open(store, id, { ...options, doubtsList: true });
      const held = new Set([...packs.current, ...packs.superseded].flatMap(({ editions }) => editions));
      const editions = await unlessDamaged(() => head.editionsOf(id)) ?? [];
      return { id, action: await packs.publish(), packed: editions.filter((one) => held.has(one.edition_id)) };
    },
  });
  // Readers share a few open packs, so files come back one product at a time.
  for (const { id, action, packed } of products) {
    if (action) mended.push({ path: packListPath(id), action, quarantine: null });
    for (const edition of packed) {
      const paths = await unlessDamaged(() => putBack(store, withExpunged(edition, options.expunctions), options));
      for (const path of paths ?? []) mended.push({ path, action: "created", quarantine: null });
    }
  }
  return mended;
}
