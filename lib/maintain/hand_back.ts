/** Returns a catalog to StatCat's programs. */

import { stopAtErrors } from "../base/findings.ts";
import { NO_DELETIONS } from "../chain/deletion_log.ts";
import { encodeHandBack, encodeStatcatCatalog } from "../format/catalog.ts";
import { expunctionsOf, isWhollyExpunged, withExpunged } from "../format/expunged.ts";
import { CATALOG_PATH, HANDED_BACK_PATH, LEAVES_FOLDER, type RootId, rootIdOf } from "../format/paths.ts";
import { Archive, archivedProducts } from "../read/archive.ts";
import { knownEditions } from "../read/editions.ts";
import { History } from "../read/history.ts";
import type { Store } from "../store/store.ts";
import { inspectCatalog } from "../verify/inspect.ts";
import type { Mender } from "../verify/span.ts";
import { checkVersions } from "../verify/versions.ts";
import { putBack } from "../write/unpack.ts";
import { advanceCurrent, type DryRunOptions, withOwnedCatalog } from "../write/writer.ts";
import { RepairWriter } from "./repair_writer.ts";

/** What a hand-back did, or would do. */
export interface HandedBack {
  /** How many expired roots and leaves came back. */
  roots: number;
  leaves: number;
  /** How many archived editions got their plain files back. */
  unpacked: number;
  head: RootId;
}

/**
 * Brings back every expired root and leaf and every archived edition's plain files, and makes `catalog.json` 1.0 again.
 * The history and the packs stay, for a later `migrate`.
 */
export function handBack(store: Store, options: DryRunOptions): Promise<HandedBack> {
  return withOwnedCatalog(store, options, async () => {
    const { scan, head, log, findings } = await inspectCatalog(store, { ...options, depth: "versions" });
    stopAtErrors(findings, `hand ${store.location} back`);
    const unpacked = await unpackAll(store, options);
    const writer = new RepairWriter(store, options);
    const mend: Mender = ({ path, bytes }) => writer.put(path, bytes);
    await checkVersions(store, { onProgress: options.onProgress, slots: scan.recorded, log: NO_DELETIONS, mend });
    await writer.flush();

    const id = rootIdOf(head as RootId);
    if (!options.dryRun) {
      await advanceCurrent(store, id);
      const { retention } = scan.catalog;
      await store.replace(HANDED_BACK_PATH, encodeHandBack({ ...id, last_plan: log.last, retention }));
      await store.replace(CATALOG_PATH, encodeStatcatCatalog(scan.catalog));
    }
    const leaves = [...writer.mended.keys()].filter((path) => path.startsWith(LEAVES_FOLDER)).length;
    return { roots: writer.mended.size - leaves, leaves, unpacked, head: id };
  });
}

/** StatCat cannot read a pack, and the roots that come back name every edition that the history does. */
async function unpackAll(store: Store, options: DryRunOptions): Promise<number> {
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
