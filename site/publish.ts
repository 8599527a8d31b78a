/** Publishes a catalog with its pages. */

import { isDamage, unlessDamaged } from "../lib/base/errors.ts";
import { readCatalog } from "../lib/chain/objects.ts";
import { encodeSite, PAGE_PATH, publicCatalogId, SITE_PATH } from "../lib/format/published.ts";
import { publishCopy, type Published, type PublishOptions } from "../lib/publish/publish.ts";
import type { PageWriter } from "../lib/publish/site.ts";
import type { History } from "../lib/read/history.ts";
import { readSite } from "../lib/read/latest.ts";
import type { Store } from "../lib/store/store.ts";
import { withLock } from "../lib/write/writer.ts";
import { exportHistory } from "./export.ts";
import { addHostFiles } from "./hosts.ts";
import type { Hosting } from "./report/contents.ts";

/** Brings `dest` up to date with what `source` has released. With nothing to add, it does not even take the lock. */
export async function publish(source: Store, dest: Store, options: PublishOptions = {}): Promise<Published> {
  try {
    const published = await publishCopy(source, dest, { ...options, writePages });
    if (published.head && !options.dryRun) await addHostFiles(dest);
    return published;
  } catch (error) {
    if (isDamage(error) && !options.dryRun) {
      await showDamage(source, dest, options).catch(({ message }) =>
        options.onNotice?.(`${PAGE_PATH} may still say that the copy is sound. ${message}`)
      );
    }
    throw error;
  }
}

/** After damage has stopped a run: if the copy fails verification, its page must not go on saying that it passed. */
async function showDamage(source: Store, dest: Store, options: PublishOptions): Promise<void> {
  const { onNotice, onProgress, nowUs } = options;
  if (await dest.size(PAGE_PATH) === null) return;
  const [ours, theirs] = await Promise.all([source, dest].map((store) => unlessDamaged(() => readCatalog(store))));
  if (!ours || theirs?.catalog_id !== publicCatalogId(ours.catalog_id)) return;
  await withLock(dest, { ...options, actor: "" }, async () => {
    // With no links to `latest/`, which the run may have left half-way.
    const { chunks, ok } = await exportHistory(dest, { onNotice, onProgress, nowUs, format: "html", site: {} });
    if (ok) return;
    // The next run then checks the whole copy, and not only what is new.
    await dest.replace(SITE_PATH, encodeSite({ ...await readSite(dest), page: null }));
    await dest.replace(PAGE_PATH, chunks);
  });
}

const writePages: PageWriter = async (history, options) => {
  const site = await hostingOf(history);
  const { chunks, ok } = await exportHistory(history.store, { ...options, format: "html", site });
  await history.store.replace(PAGE_PATH, chunks);
  return ok;
};

/** Where a product is live at several schemas, a file's name does not say whether `latest/` has it. */
async function hostingOf(history: History): Promise<Hosting> {
  const live = await (await history.snapshot()).editions({ state: "live" });
  const several = new Set(live.map(({ product_id }) => product_id).filter((id, i) => id === live[i + 1]?.product_id));
  return { hasLatest: (productId) => !several.has(productId) };
}
