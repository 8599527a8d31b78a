/** What a published copy has besides its catalog. `latest/` is made from the mirror's own editions; the rest is copied. */

import { lookupIn, parseAnchor } from "../anchor/anchor.ts";
import { entriesOf, mismatchOf } from "../anchor/entries.ts";
import { sameBytes, toText } from "../base/bytes.ts";
import { damaged, unlessDamaged } from "../base/errors.ts";
import { type Finding, finding, isFinding, orFinding } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import { exists } from "../chain/objects.ts";
import { Placer } from "../content/place.ts";
import { listPath, UNFINISHED_PATH } from "../format/derived.ts";
import { ANCHOR_PATH } from "../format/paths.ts";
import { encodeSite, PAGE_PATH, type Site, SITE_PATH } from "../format/published.ts";
import { deleteQuarantine } from "../maintain/repair_writer.ts";
import { storeLookup, updateLatest } from "../publish/site.ts";
import { History } from "../read/history.ts";
import { readSite } from "../read/latest.ts";
import { ServedSite, unsettled } from "../sources/served.ts";
import type { Store } from "../store/store.ts";

/** The objects of a published copy that no hash pins. */
export interface Extras {
  site: Site;
  anchor: Uint8Array | null;
  /** The one page of a copy that has no list of derived files. */
  page: Uint8Array | null;
}

/** Read these before the chain, so that they tell of no version that the mirror will lack. */
export async function readExtras(store: Store): Promise<Extras> {
  const read = (path: string): Promise<Uint8Array | null> => unlessDamaged(() => store.read(path));
  const [site, anchor] = [await readSite(store), await read(ANCHOR_PATH)];
  const signed = anchor && lookupIn(new TextDecoder().decode(anchor));
  if (store instanceof ServedSite && signed && signed !== site.lookup) throw unsettled(store, ANCHOR_PATH);
  return { site, anchor, page: site.derived ? null : await read(PAGE_PATH) };
}

/**
 * Empties `quarantine/`, which a host would serve, and brings `latest/` to the mirror's newest version. With `extras`,
 * it copies those. An anchor that does not fit the history is a finding. `keepsExpunged` says that the mirror may hold
 * content which the source has destroyed, and `hasDerived` that it has been given all of the source's derived files.
 */
export async function followSite(
  dest: Store,
  { extras, keepsExpunged, hasDerived, ...observer }: {
    extras: Extras | null;
    keepsExpunged: boolean;
    hasDerived: boolean;
  } & Observer,
): Promise<Finding[]> {
  const [history, ours] = [await History.open(dest), await readExtras(dest)];
  await deleteQuarantine(dest);
  const site = { ...ours.site, latest: history.head.id.seq };
  const links = await history.versions();
  if (ours.site.latest !== site.latest || !site.lookup) {
    site.lookup = await storeLookup(dest, { links, previous: site.lookup });
  }
  if (ours.site.latest !== site.latest) {
    await updateLatest(history, { ...observer, site: ours.site, placer: new Placer(dest) });
  }
  const isNew = (key: "anchor" | "page"): boolean =>
    !!extras?.[key] && !sameBytes(extras[key], ours[key] ?? new Uint8Array());
  const fault = isNew("anchor") && await orFinding("anchor-mismatch", ANCHOR_PATH, async () => {
    const anchor = parseAnchor(toText(extras!.anchor!));
    const entries = await entriesOf({ store: dest, catalogId: history.head.catalog.catalog_id }, links, observer);
    const mismatch = mismatchOf(anchor, entries);
    if (mismatch) throw damaged(mismatch.message);
    if (anchor.names.lookup && anchor.size < links.length) {
      await storeLookup(dest, { links: links.slice(0, anchor.size), previous: site.lookup });
    }
    await dest.replace(ANCHOR_PATH, extras!.anchor!);
  });
  if (isNew("page")) await dest.replace(PAGE_PATH, extras!.page!);
  if (extras && hasDerived) Object.assign(site, { page: extras.site.page, derived: extras.site.derived });
  if (extras && !keepsExpunged) site.expunged = extras.site.expunged;
  if (!sameBytes(encodeSite(site), encodeSite(ours.site))) await dest.replace(SITE_PATH, encodeSite(site));
  if (extras && hasDerived && site.derived) {
    const old = ours.site.derived && ours.site.derived !== site.derived ? [listPath(ours.site.derived)] : [];
    if (await exists(dest, UNFINISHED_PATH)) await dest.delete([...old, UNFINISHED_PATH]);
  }
  return isFinding(fault) ? [{ ...fault, fix: "delete it, and publish again with --key" }] : [];
}

/** What to say of the derived files that could not be copied. It is no damage while a run is changing them. */
export async function explainUncopied(
  source: Store,
  paths: string[],
  { site, onNotice }: Extras & Observer,
): Promise<Finding[]> {
  if (paths[0] === undefined) return [];
  if (source instanceof ServedSite) throw unsettled(source, paths[0]);
  if (!await exists(source, UNFINISHED_PATH) && (await readSite(source)).derived === site.derived) {
    return paths.map((path) =>
      finding("derived-wrong", { path, message: "it is missing, or is not what was published" })
    );
  }
  onNotice?.("Some pages were not copied: a publish is at work on the source, or was cut short.");
  return [];
}
