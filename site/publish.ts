/** Publishes a catalog with its pages. */

import { isDamage, unlessDamaged } from "../lib/base/errors.ts";
import { readCatalog } from "../lib/chain/objects.ts";
import { encodeSite, PAGE_PATH, publicCatalogId, REPORT_PATH, SITE_PATH } from "../lib/format/published.ts";
import { publishCopy, type Published, type PublishOptions } from "../lib/publish/publish.ts";
import type { FoundCopy } from "../lib/publish/destination.ts";
import type { Pages } from "../lib/publish/site.ts";
import type { History } from "../lib/read/history.ts";
import { readSite } from "../lib/read/latest.ts";
import type { Store } from "../lib/store/store.ts";
import { withLock } from "../lib/write/writer.ts";
import { checkedUrl, isSameSettings, readLastRun, type Settings, settingsOf } from "./derive/settings.ts";
import { exportHistory } from "./export.ts";
import { addHostFiles } from "./hosts.ts";

/** How to publish a catalog and its portal. */
export interface SiteOptions extends PublishOptions {
  /** The site's address. It stands for later runs too, unless the description has one. An empty one takes it back. */
  url?: string;
}

const NO_ADDRESS = "The site has no address, so it has no sitemap.xml or datapackage.json, and its citations and " +
  "lines to copy have no URL. Give one with --url.";

/**
 * Brings `dest` up to date with what `source` has released. With nothing to add, it does not even take the lock.
 *
 * @example
 * ```ts
 * const signer = await parseSigner(Deno.readTextFileSync("site.key").trim());
 * await publish(store, await openStore("site"), { signer, url: "https://data.example.org/" });
 * ```
 */
export async function publish(source: Store, dest: Store, options: SiteOptions = {}): Promise<Published> {
  if (options.url !== undefined) checkedUrl(options.url);
  try {
    const published = await publishCopy(source, dest, {
      ...options,
      openPages: (found) => openPages(dest, found, options),
    });
    if (published.head && !options.dryRun) await addHostFiles(dest);
    return published;
  } catch (error) {
    if (isDamage(error) && !options.dryRun) {
      await showDamage(source, dest, options).catch(({ message }) =>
        options.onNotice?.(`The report may still say that the copy is sound. ${message}`)
      );
    }
    throw error;
  }
}

/** After damage has stopped a run: if the copy fails verification, its report must not go on saying that it passed. */
async function showDamage(source: Store, dest: Store, options: PublishOptions): Promise<void> {
  const { onNotice, onProgress, nowUs } = options;
  const path = await dest.size(REPORT_PATH) === null ? PAGE_PATH : REPORT_PATH;
  if (await dest.size(path) === null) return;
  const [ours, theirs] = await Promise.all([source, dest].map((store) => unlessDamaged(() => readCatalog(store))));
  if (!ours || theirs?.catalog_id !== publicCatalogId(ours.catalog_id)) return;
  await withLock(dest, { ...options, actor: "" }, async () => {
    // With no links to `latest/`, which the run may have left half-way.
    const { chunks, ok } = await exportHistory(dest, { onNotice, onProgress, nowUs, format: "html", site: {} });
    if (ok) return;
    // The next run then checks the whole copy, and not only what is new.
    await dest.replace(SITE_PATH, encodeSite({ ...await readSite(dest), page: null }));
    await dest.replace(path, chunks);
  });
}

/** What a run makes of the pages that it finds. Their code is loaded only if there is work for it. */
async function openPages(dest: Store, found: FoundCopy & { described?: string }, options: SiteOptions): Promise<Pages> {
  const { stored, described } = found;
  const { onNotice, onProgress, nowUs } = options;
  let last = await readLastRun(dest, found.site.derived);
  let { refresh } = options;
  const settingsAt = ({ head }: History): Settings => settingsOf({ root: head.root(), described, last }, options);
  const isSame = !!stored && !!last.memo && isSameSettings(last.memo.settings, settingsAt(stored));
  return {
    areCurrent: isSame && !last.isUnfinished && last.list?.seq === stored.head.id.seq,
    async write(history, { verified, anchor, commit }): Promise<boolean> {
      const { deriveSite } = await import("./derive/site.ts");
      const settings = settingsAt(history);
      const site = { hasLatest: () => true, hasPortal: true };
      const report = verified &&
        await exportHistory(dest, { onNotice, onProgress, nowUs, verified, anchor, format: "html", site });
      // After an expunge a run writes twice, and the second time starts from what the first left.
      const from = { settings, last, refresh };
      refresh = false;
      last = await deriveSite(history, { ...from, report: report?.chunks, onNotice, onProgress, commit });
      if (verified && settings.portal.url === null) onNotice?.(NO_ADDRESS);
      return report?.ok ?? true;
    },
  };
}
