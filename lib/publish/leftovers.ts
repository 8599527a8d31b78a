/** What a run that was cut short has left of editions that were then taken back. No version names any of it. */

import { toText } from "../base/bytes.ts";
import { filterConcurrent } from "../base/concurrent.ts";
import { listHistory } from "../chain/listing.ts";
import type { EditionId } from "../format/manifest.ts";
import { editionFolder, LEAVES_FOLDER, recordPath, rootPath } from "../format/paths.ts";
import { deleteTemporaries } from "../maintain/reclaim.ts";
import type { History } from "../read/history.ts";
import { filesBelow, type Store } from "../store/store.ts";

/** Those of `held` that have a folder in the copy. A run makes that before anything else that names the edition. */
export async function findLeftovers(store: Store, held: EditionId[]): Promise<EditionId[]> {
  const found: EditionId[] = [];
  for (const [productId, editions] of Map.groupBy(held, ({ product_id }) => product_id)) {
    const names = new Set((await store.list(`products/${productId}`)).map(({ name }) => name));
    found.push(...editions.filter(({ edition_id }) => names.has(edition_id)));
  }
  return found;
}

/** Deletes them, with the records and leaves that were never committed. The folders go last, so that a kill loses no clue. */
export async function deleteLeftovers(store: Store, editions: EditionId[], stored: History | null): Promise<void> {
  if (editions.length === 0) return;
  const namesOne = async (path: string): Promise<boolean> => {
    const text = toText(await store.read(path) ?? new Uint8Array());
    return editions.some(({ edition_id }) => text.includes(JSON.stringify(edition_id)));
  };
  const committed = new Set((await stored?.versions() ?? []).map(recordPath));
  const orphans = (await listHistory(store)).records.map(recordPath).filter((path) => !committed.has(path));
  const leaves = await filterConcurrent(await filesBelow(store, LEAVES_FOLDER), store.concurrency, namesOne);
  await deleteTemporaries(store);
  await store.delete([...stored ? [] : [rootPath(1)], ...orphans, ...leaves]);
  for (const { product_id, edition_id } of editions) {
    await store.delete(await filesBelow(store, editionFolder(product_id, edition_id)));
    await store.dropEmptyFolders?.(`products/${product_id}`);
  }
}
