/** A history that ends where an anchor does, for a reader who trusts a key and not the host. */

import { damaged } from "../base/errors.ts";
import { damageFrom, isFinding } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import { shortName } from "../format/paths.ts";
import { History } from "../read/history.ts";
import { headOfLinks } from "../sources/branch.ts";
import { ServedSite } from "../sources/served.ts";
import { checkAllowed } from "../sources/source.ts";
import type { Store } from "../store/store.ts";
import type { Anchor } from "./anchor.ts";
import { type CheckOptions, signedAnchor, storeAt } from "./check.ts";
import { type Entries, entriesOf, mismatchOf } from "./entries.ts";

/**
 * Opens a catalog at the last version that an anchor covers. Whatever it gives follows by hashes from the signature.
 * Read the anchor first: a history only grows, so it then covers no more than is found.
 *
 * @example
 * ```ts
 * const [text, key] = [Deno.readTextFileSync("site/anchor.txt"), Deno.readTextFileSync("site.pub").trim()];
 * const signed = await openAnchored(await openStore("site"), { text, path: "anchor.txt", verifier: parseVerifier(key) });
 * ```
 */
export async function openAnchored(store: Store, options: CheckOptions): Promise<History> {
  const anchor = await signedAnchor(options);
  if (isFinding(anchor)) throw damageFrom(anchor, "Check the anchor and the verifier key.");
  const whole = await History.open(await storeAt(store, options), options);
  if (whole.store instanceof ServedSite) {
    // The signature covers the lookup, which has the hash of the head's record. An anchor that the reader has brought
    // is held against the records all the same.
    if (options.isOwn && anchor.names.lookup === whole.store.named.sha256) return whole;
    await whole.store.checkReaches(anchor.size);
  }
  const { history } = await anchoredPart(whole, anchor, options);
  history.whole = whole;
  const [covered, newest] = [history.head.id, whole.head.id].map(shortName);
  if (covered !== newest) {
    options.onNotice?.(
      `This is version ${covered}, the last that the anchor covers. The catalog goes on to ${newest}.`,
    );
  }
  return history;
}

/** The part of a history that a signed anchor covers, and its tree. It throws damage unless the history extends it. */
export async function anchoredPart(
  whole: History,
  anchor: Anchor,
  progress: Observer,
): Promise<{ history: History; entries: Entries }> {
  const { store, catalog, observer } = whole;
  checkAllowed(whole.head.source, "pin", "check the anchor");
  const links = (await whole.versions()).slice(0, anchor.size);
  const entries = await entriesOf({ store, catalogId: links[0]!.catalog_id }, links, progress);
  const mismatch = mismatchOf(anchor, entries);
  if (mismatch) throw damaged(`Cannot trust ${store.location}: ${mismatch.message}`);

  // No anchor covers `catalog.json`, or the roots that it says come before the history.
  const trusted = { ...catalog, catalog_id: entries.catalogId, history_starts_at: 1 };
  return { history: new History(store, await headOfLinks(store, links, trusted), observer), entries };
}
