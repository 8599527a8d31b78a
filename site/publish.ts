/** Publishes a catalog with its pages. */

import { PAGE_PATH } from "../lib/format/published.ts";
import { publishCopy, type Published, type PublishOptions } from "../lib/publish/publish.ts";
import type { PageWriter } from "../lib/publish/site.ts";
import type { History } from "../lib/read/history.ts";
import type { Store } from "../lib/store/store.ts";
import { exportHistory } from "./export.ts";
import type { Hosting } from "./report/contents.ts";

/** Brings `dest` up to date with what `source` has released. With nothing to add, it does not even take the lock. */
export function publish(source: Store, dest: Store, options: PublishOptions = {}): Promise<Published> {
  return publishCopy(source, dest, { ...options, writePages });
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
