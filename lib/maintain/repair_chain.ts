/** The first half of a repair: works out the right bytes of damaged and missing records. It writes nothing. */

import { type Gap, gapAt, isLink, type Link } from "../chain/link.ts";
import { hintOf } from "../chain/objects.ts";
import { readOwn } from "../chain/records.ts";
import { rootIdOf, sameRoot } from "../format/paths.ts";
import { predecessorSha256 } from "../format/record.ts";
import { deriveRecords } from "../sources/derive.ts";
import type { ChainScan } from "../sources/scan.ts";
import type { Store } from "../store/store.ts";

type Remade = Link & { bytes: Uint8Array };

/**
 * Derives each record that cannot be used from the roots on either side of it. A run of them is accepted only if its
 * last has the hash that the next record gives. Nothing gives the hash of the head's record, so that is accepted only
 * if its root is named by `CURRENT` or by the damaged record's own name. `isHeadWrong` says that the head's record can
 * be read, and is known not to describe its root. With `trustRoots`, any run that ends at the head is accepted.
 */
export async function remakeRecords(
  scan: ChainScan,
  { isHeadWrong, trustRoots }: { isHeadWrong: boolean; trustRoots?: boolean },
): Promise<Remade[]> {
  const { store, catalogId, recorded, derived } = scan;
  const places: (Link | Gap)[] = [...recorded];
  if (isHeadWrong) places.push(gapAt(rootIdOf(places.pop() as Link)));
  const hint = hintOf(scan.current);
  if (trustRoots && scan.source.recordsFirst) {
    places.push(...derived.map((slot) => gapAt({ ...slot, record_sha256: null })));
  } else if (scan.source.recordsFirst && derived.some(({ seq }) => seq === hint?.seq)) {
    for (const slot of derived.filter(({ seq }) => seq < hint!.seq)) {
      places.push(gapAt({ ...slot, record_sha256: null }));
    }
    places.push(gapAt(hint!));
  }

  const accepted: Remade[] = [];
  let before: Link[] = [];
  let run: Remade[] | null = [];
  for (const [i, place] of places.entries()) {
    if (isLink(place)) {
      if (run === null || run.length > 0) before = [];
      before.push(place);
      run = [];
      continue;
    }
    const options = { catalogId, lineage: () => before.toReversed(), first: place.seq, last: place.seq };
    const link: Remade | null = run && (await deriveRecords(store, options).next()).value![0].link;
    // A root that follows a missing one is no change from the record before it.
    const skips = link?.previous?.restore_epoch === place.restore_epoch && link.previous.seq !== place.seq - 1;
    if (!link || skips || (place.root_sha256 !== null && link.root_sha256 !== place.root_sha256)) {
      run = null;
      continue;
    }
    before.push(link);
    run!.push(link);
    const isHead = i === places.length - 1;
    if (
      isHead
        ? trustRoots || await mayReplaceHead(store, { link, run: run! })
        : link.record_sha256 === place.record_sha256
    ) {
      accepted.push(...run!);
      run = [];
    }
  }
  return accepted;
}

/**
 * Whether a derived record may become the head's. Only that one record may be unpinned: the roots of any before it
 * could have been changed unseen. And if what is left of the old one links elsewhere, the chain may have been rewritten.
 */
async function mayReplaceHead(store: Store, { link, run }: { link: Remade; run: Remade[] }): Promise<boolean> {
  const old = await readOwn(store, link);
  return run.length === 1 && (!old || !sameRoot(old, link) || predecessorSha256(old) === predecessorSha256(link));
}
