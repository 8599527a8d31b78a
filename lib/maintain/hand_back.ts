/** Returns a catalog to StatCat's programs. */

import { stopAtErrors } from "../base/findings.ts";
import { NO_DELETIONS } from "../chain/deletion_log.ts";
import { encodeHandBack, encodeStatcatCatalog } from "../format/catalog.ts";
import { CATALOG_PATH, HANDED_BACK_PATH, LEAVES_FOLDER, type RootId, rootIdOf } from "../format/paths.ts";
import type { Store } from "../store/store.ts";
import { inspectCatalog } from "../verify/inspect.ts";
import type { Mender } from "../verify/span.ts";
import { checkVersions } from "../verify/versions.ts";
import { unpackAll } from "../write/unpack.ts";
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
    // StatCat cannot read a pack, and the roots that come back name every edition that the history does.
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
