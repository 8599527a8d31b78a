/** The sources whose records are annals' own: stored with each commit, or derived from the roots afterwards. */

import { damaged } from "../base/errors.ts";
import { SEE_REPAIR, SEE_VERIFY, stopAtErrors } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import type { Gap, Lineage, Link } from "../chain/link.ts";
import { listHistory } from "../chain/listing.ts";
import { withNewerPlans } from "../chain/probe.ts";
import { findTip } from "../chain/tip.ts";
import { unbroken, walk } from "../chain/walk.ts";
import { byChainOrder, rootPath, sameRoot } from "../format/paths.ts";
import type { Store } from "../store/store.ts";
import type { Head } from "./head.ts";
import type { Source } from "./source.ts";

/** A reader usually goes on to read the newest records that it has walked past. */
const READER_HELD_BYTES = 8 * 1024 * 1024;

/** A catalog that annals commits to. */
export const RECORDED: Source = {
  recordsFirst: true,
  needsCurrent: true,
  refusals: {},
  advice: SEE_REPAIR,
  withExpiry: withNewerPlans,
  open: (store, head) => ({ walk: () => walk(store, head.link, { maxHeldBytes: READER_HELD_BYTES }) }),
  scan: async (...args) => (await import("./scan.ts")).scanRecords(...args),
};

/** A published copy. */
export const PUBLISHED: Source = {
  ...RECORDED,
  refusals: { commit: 'it is a published copy. Make the change in its source, and run "annals publish".' },
};

const NOT_TAKEN_OVER = `StatCat's writers still own this 1.x catalog. Run "annals migrate" to take it over.`;

/** A 1.x catalog. `migrate --follow` may have stored the records of its older roots. */
export const DERIVED: Source = {
  ...RECORDED,
  recordsFirst: false,
  needsCurrent: false,
  refusals: { commit: NOT_TAKEN_OVER, maintain: NOT_TAKEN_OVER },
  open: (store, head, observer) => ({ walk: () => walkDerived(store, head, observer) }),
};

async function* walkDerived(store: Store, head: Head, { onProgress }: Observer): AsyncGenerator<Link | Gap> {
  const { deriveRecords, firstUnrecorded } = await import("./derive.ts");
  const top = head.id.seq;
  const listing = store.canList ? await listHistory(store) : null;
  const tip = await findTip(store, { listing, current: head.id, top, recordsFirst: false });
  const lineage: Lineage = () => unbroken(walk(store, tip));
  const first = await firstUnrecorded(store, { tip: tip?.id, top });

  const derived: Link[] = [];
  const catalogId = head.catalog.catalog_id;
  for await (const batch of deriveRecords(store, { catalogId, lineage, first, last: top, onProgress })) {
    stopAtErrors(batch.flatMap(({ findings }) => findings), "read the history", SEE_VERIFY);
    for (const { link } of batch) {
      if (!link) throw damaged(`Cannot read the history: the last recorded version is damaged. ${SEE_REPAIR}`);
      derived.push(link);
    }
  }
  yield* derived.toReversed();
  // A migration beside this reader may have recorded versions newer than the head that it read.
  let isReached = derived.length > 0;
  for await (const link of lineage()) {
    if (!isReached && byChainOrder(link, head.id) > 0) continue;
    if (!isReached && !sameRoot(link, head.id)) {
      throw damaged(`Cannot use ${rootPath(top)}: it is not the recorded root. ${SEE_REPAIR}`);
    }
    isReached = true;
    yield link;
  }
}
