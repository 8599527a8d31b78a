/** Anchors a catalog's history. */

import { stopAtErrors } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import type { Pin } from "../format/pin.ts";
import { checkAllowed } from "../sources/source.ts";
import type { Clock } from "../store/clock.ts";
import type { Store } from "../store/store.ts";
import { verifyChain } from "../verify/verify.ts";
import { type Anchor, checkOrigin, signAnchor } from "./anchor.ts";
import { defaultOrigin, type Entries, entriesOf } from "./entries.ts";
import type { Signer } from "./keys.ts";
import { frontierOf, pinOf } from "./pin.ts";
import { frontierHash, treeHash } from "./tree.ts";

/** How to anchor. */
export interface AnchorOptions extends Observer, Clock {
  signer: Signer;
  /** The default is the key's name, a slash, and the catalog's id. */
  origin?: string;
}

/** A new anchor, and the records that it covers. */
export interface Anchored {
  anchor: Anchor;
  entries: Entries;
}

/**
 * Signs the whole history so far, if it passes a quick verification. It takes no lock and writes nothing.
 *
 * @example
 * ```ts
 * const signer = await parseSigner(Deno.readTextFileSync("site.key").trim());
 * const { anchor } = await anchorHistory(store, { signer });
 * ```
 */
export async function anchorHistory(store: Store, { signer, origin, ...options }: AnchorOptions): Promise<Anchored> {
  if (origin !== undefined) checkOrigin(origin);
  const verified = await verifyChain(store, { ...options, depth: "head", holdsRecords: true });
  checkAllowed(verified.scan.source, "pin", `anchor ${store.location}`);
  stopAtErrors(verified.findings, "anchor a damaged history", 'Run "annals verify" to see the fixes.');
  const entries = await entriesOf(verified.scan, verified.slots, options);
  origin ??= defaultOrigin(signer.name, entries.catalogId);
  const anchor = await signAnchor({ origin, size: entries.hashes.length, root: treeHash(entries.hashes) }, signer);
  return { anchor, entries };
}

/** Like {@link anchorHistory}, and reads only what came after a pin, which it proves in full. It gives the next pin too. */
export async function anchorSince(
  store: Store,
  { signer, origin, ...options }: AnchorOptions & { pin: Pin | undefined },
): Promise<{ anchor: Anchor; pin: Pin }> {
  if (origin !== undefined) checkOrigin(origin);
  const verified = await verifyChain(store, { ...options, depth: "versions", holdsRecords: true });
  stopAtErrors(verified.findings, "anchor a damaged history", 'Run "annals verify" to see the fixes.');
  const pin = await pinOf(verified, options);
  origin ??= defaultOrigin(signer.name, pin.catalog_id);
  return { anchor: await signAnchor({ origin, size: pin.records, root: frontierHash(frontierOf(pin)) }, signer), pin };
}
