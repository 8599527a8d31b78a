/** Makes the pin of a chain that has been verified. */

import { Buffer } from "node:buffer";
import { refused } from "../base/errors.ts";
import type { Observer } from "../base/progress.ts";
import { isLink } from "../chain/link.ts";
import { byChainOrder, rootIdOf } from "../format/paths.ts";
import type { Pin } from "../format/pin.ts";
import { checkAllowed } from "../sources/source.ts";
import type { Verified } from "../verify/inspect.ts";
import { entriesOf } from "./entries.ts";
import { extended, type Frontier } from "./tree.ts";

/** The Merkle tree of the records up to a pin, or of none. */
export function frontierOf(pin: Pin | undefined): Frontier {
  return { size: pin?.records ?? 0, subtrees: pin?.subtrees.map((hex) => Buffer.from(hex, "hex")) ?? [] };
}

/** The pin of a chain that has verified at the depth `versions` or `files`, with `holdsRecords`. */
export async function pinOf(verified: Verified, observer: Observer = {}): Promise<Pin> {
  const { scan, log, slots, filesChecked } = verified;
  checkAllowed(scan.source, "pin", "make a pin");
  const head = slots.at(-1);
  if (!head || !isLink(head) || !verified.ok) throw refused("Cannot make a pin: there is no verified version");
  const fresh = slots.filter((slot) => !scan.since || byChainOrder(slot, scan.since) > 0);
  const { hashes } = await entriesOf(scan, fresh, observer);
  const { size, subtrees } = extended(frontierOf(scan.since), hashes);
  return {
    catalog_id: scan.catalogId,
    ...rootIdOf(head),
    record_sha256: head.record_sha256,
    // A plan that is still being carried out is looked at again.
    last_plan: (log.expiries.find(({ done }) => !done)?.plan.plan ?? log.last + 1) - 1,
    records: size,
    subtrees: subtrees.map((hash) => Buffer.from(hash).toString("hex")),
    // If this run left files unchecked, the pin of the last run that did check them is kept, to go on from.
    ...filesChecked !== undefined && filesChecked?.record_sha256 !== head.record_sha256 &&
      { files_checked: filesChecked },
  };
}
