/** Checks that today's history extends an anchor. */

import { lastOf } from "../base/assert.ts";
import { unlessDamaged } from "../base/errors.ts";
import { type Finding, finding, isFinding, orFinding } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import { lookupPath } from "../format/lookup.ts";
import { ANCHOR_PATH, shortName, type VersionId } from "../format/paths.ts";
import { makeLookup } from "../read/lookup.ts";
import { ServedSite } from "../sources/served.ts";
import { checkAllowed } from "../sources/source.ts";
import type { Store } from "../store/store.ts";
import type { Verified } from "../verify/inspect.ts";
import { verifyChain } from "../verify/verify.ts";
import { type Anchor, lookupIn, parseAnchor, readAnchorText } from "./anchor.ts";
import { entriesOf, mismatchOf } from "./entries.ts";
import type { Verifier } from "./keys.ts";
import { checkSigned } from "./note.ts";

/** An anchor to check. */
export interface CheckOptions extends Observer {
  text: string;
  /** What findings call the anchor's file. */
  path: string;
  verifier: Verifier;
  /** Whether it is the catalog's own, which should cover every version. */
  isOwn?: boolean;
}

/** What came of checking an anchor. */
export interface AnchorCheck {
  findings: Finding[];
  /** The anchor, and the last version that it covers, if the history extends it. */
  covered?: VersionId & { origin: string; size: number };
}

/** The anchor, or a finding unless `verifier` signed it. */
export function signedAnchor({ text, path, verifier }: CheckOptions): Promise<Anchor | Finding> {
  return orFinding("anchor-invalid", path, async () => {
    const anchor = parseAnchor(text);
    await checkSigned(anchor.note, verifier);
    return anchor;
  });
}

/** The text of a catalog's own anchor, or null if it has none. */
export async function readOwnAnchor(store: Store): Promise<string | null> {
  // An anchor that names a lookup is all that a reader needs, however old. Any other must be as new as the catalog.
  const cached = store.throughCaches && await readAnchorText(store.throughCaches());
  return cached && lookupIn(cached) ? cached : await readAnchorText(await ServedSite.open(store));
}

/** The store to check an anchor against. A site on a web host is held at the version that its own anchor names. */
export async function storeAt(store: Store, options: CheckOptions): Promise<Store> {
  const anchor = options.isOwn ? await signedAnchor(options) : null;
  return await ServedSite.open(store, anchor && !isFinding(anchor) ? anchor.names.lookup : null);
}

/**
 * Reports an anchor that `verifier` did not sign, or whose records are not the first ones of a history. Pass the result
 * of `verifyChain` with `holdsRecords` if you have one. Given a store, it reads the chain again, and a dishonest host
 * could show it another.
 */
export async function checkAnchor(subject: Verified | Store, options: CheckOptions): Promise<AnchorCheck> {
  const anchor = await signedAnchor(options);
  if (isFinding(anchor)) return { findings: [anchor] };
  const verified = "scan" in subject
    ? subject
    : await verifyChain(await storeAt(subject, options), { depth: "links", holdsRecords: true });
  const { store } = verified.scan;
  if (store instanceof ServedSite) await store.checkReaches(anchor.size);
  checkAllowed(verified.scan.source, "pin", "check the anchor");

  const { origin, size } = anchor;
  // Damage after the records that it covers does not matter.
  const entries = await unlessDamaged(() => entriesOf(verified.scan, verified.slots.slice(0, size), options));
  if (!entries) {
    const message = `the anchor covers ${size} records, and damage keeps some of them from being read`;
    const fix = "mend the other errors, and verify again";
    return { findings: [finding("anchor-mismatch", { path: "history", message, fix })] };
  }
  const mismatch = mismatchOf(anchor, entries);
  if (mismatch) return { findings: [mismatch] };
  const { lookup } = anchor.names;
  if (lookup && lookup !== (await makeLookup(store, entries.links)).sha256) {
    const message = "the anchor names it, and it does not say what the records say";
    return { findings: [finding("lookup-wrong", { path: lookupPath(lookup), message })] };
  }
  const { restore_epoch, seq } = lastOf(entries.links);
  const covered = { origin, size, restore_epoch, seq };
  if (!options.isOwn || verified.slots.length <= size) return { findings: [], covered };
  const message = `it covers the history up to version ${shortName(covered)}, and nobody has signed the rest`;
  return { findings: [finding("anchor-behind", { path: ANCHOR_PATH, message })], covered };
}
