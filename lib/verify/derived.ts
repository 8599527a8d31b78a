/** Checks that a published copy's derived files are those that its lists name. */

import { filterConcurrent, mapConcurrent } from "../base/concurrent.ts";
import { type Finding, finding } from "../base/findings.ts";
import { exists } from "../chain/objects.ts";
import { DERIVED_FOLDER, type DerivedList, listPath, UNFINISHED_PATH } from "../format/derived.ts";
import { isAsListed, readList } from "../read/derived.ts";
import { readSite } from "../read/latest.ts";
import type { Store } from "../store/store.ts";

/** Which list to start from, and which products to check. */
interface Wanted {
  hash: string;
  /** Whether an anchor gave the hash. What anybody could have written then excuses nothing. */
  isSigned: boolean;
  /** The newest version. */
  seq: number;
  isChecked(productId: string): boolean;
}

/** Checks the site's own files, and those of some products. */
export async function checkDerived(store: Store, { hash, isSigned, seq, isChecked }: Wanted): Promise<Finding[]> {
  const site = await readList(store, hash);
  const products = site?.products.filter(({ product_id }) => isChecked(product_id)) ?? [];
  const wrongIn = async (list: DerivedList | null, hash: string, limit: number): Promise<string[]> =>
    list
      ? (await filterConcurrent(list.files, limit, async (file) => !await isAsListed(store, file))).map(({ path }) =>
        path
      )
      : [listPath(hash)];
  const ofProducts = await mapConcurrent(
    products,
    store.concurrency,
    async ({ product_id, sha256 }) =>
      await wrongIn(await readList(store, sha256, product_id), sha256, Math.ceil(store.concurrency / products.length)),
  );
  const wrong = [...await wrongIn(site, hash, store.concurrency), ...ofProducts.flat()];
  if (wrong.length === 0) return [];

  const isChanging = async (): Promise<boolean> =>
    await exists(store, UNFINISHED_PATH) || (await readSite(store)).derived !== hash;
  if ((site?.seq ?? seq) < seq || (!isSigned && await isChanging())) {
    const message =
      "the pages do not match their lists, so nothing vouches for them: a run is at work, or was cut short";
    return [finding("latest-behind", { path: DERIVED_FOLDER, message })];
  }
  return wrong.map((path) =>
    finding("derived-wrong", { path, message: "it is missing, or is not what was published" })
  );
}
