/** Proves that an anchor covers one version's record. */

import { lastOf, present } from "../base/assert.ts";
import { damaged, refused } from "../base/errors.ts";
import type { Observer } from "../base/progress.ts";
import type { Link } from "../chain/link.ts";
import { recordBytes } from "../chain/records.ts";
import { sameRoot, versionName } from "../format/paths.ts";
import { Chain } from "../read/chain.ts";
import type { When } from "../read/when.ts";
import { checkAllowed } from "../sources/source.ts";
import type { Store } from "../store/store.ts";
import { chainOf, verifyChain } from "../verify/verify.ts";
import type { Anchor } from "./anchor.ts";
import { type Entries, entriesOf, mismatchOf } from "./entries.ts";
import { MAX_PROVEN_BYTES, type Proof } from "./proof.ts";
import { proveInclusion } from "./tree.ts";

/** What to prove. */
export interface ProveOptions extends Observer {
  when: When;
  /** Its signatures are passed on as they are, for whoever checks the proof. */
  anchor: Anchor;
  /** The records that the anchor has just been made from, which then need not be read again. */
  entries?: Entries;
}

/**
 * The proof, and the version that it is for.
 *
 * @example
 * ```ts
 * const signer = await parseSigner(Deno.readTextFileSync("site.key").trim());
 * const { proof } = await prove(store, { ...await anchorHistory(store, { signer }), when: parseWhen("4") });
 * await checkProof(parseProof(formatProof(proof)), signer);
 * ```
 */
export async function prove(store: Store, options: ProveOptions): Promise<{ proof: Proof; version: Link }> {
  const { when, anchor } = options;
  const { entries, chain } = options.entries
    ? { entries: options.entries, chain: new Chain(store, options.entries.links.toReversed()) }
    : await covered(store, options);
  const version = await chain.resolve(when);
  const failed = `Cannot prove version ${versionName(version)}`;
  const index = entries.links.findIndex((link) => sameRoot(link, version));
  if (index < 0) throw refused(`${failed}: the anchor covers only up to ${versionName(lastOf(entries.links))}`);
  if (version.sizeBytes > MAX_PROVEN_BYTES) {
    throw refused(`${failed}: its record has ${version.sizeBytes} bytes, and a proof holds ${MAX_PROVEN_BYTES}`);
  }
  const [, entry] = present((await recordBytes(store, [entries.links[index]!]).next()).value, "the record");
  return { proof: { ...proveInclusion(entries.hashes, index), entry, anchor }, version };
}

async function covered(
  store: Store,
  { anchor, onProgress }: ProveOptions,
): Promise<{ entries: Entries; chain: Chain }> {
  const verified = await verifyChain(store, { depth: "links", holdsRecords: true, onProgress });
  checkAllowed(verified.scan.source, "pin", "prove a version");
  const entries = await entriesOf(verified.scan, verified.slots.slice(0, anchor.size), { onProgress });
  const mismatch = mismatchOf(anchor, entries);
  if (mismatch) throw damaged(`Cannot prove a version: ${mismatch.message}`);
  return { entries, chain: chainOf(verified) };
}
