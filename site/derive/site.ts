/** Derives the portal from a published copy: the products that have changed, and then the files of the whole site. */

import { concat, toBytes } from "../../lib/base/bytes.ts";
import { mapConcurrent } from "../../lib/base/concurrent.ts";
import { present } from "../../lib/base/assert.ts";
import { chunksOf, type Content } from "../../lib/base/content.ts";
import { unlessDamaged } from "../../lib/base/errors.ts";
import { sha256 } from "../../lib/base/hash.ts";
import type { Observer } from "../../lib/base/progress.ts";
import { readRecords } from "../../lib/chain/records.ts";
import {
  DERIVED_FOLDER,
  type DerivedList,
  listPath,
  productFolder,
  UNFINISHED_PATH,
} from "../../lib/format/derived.ts";
import { expunctionsOf } from "../../lib/format/expunged.ts";
import { byCodePoint } from "../../lib/format/json.ts";
import { readList } from "../../lib/read/derived.ts";
import type { History } from "../../lib/read/history.ts";
import { type EditionSummary, listEditions } from "../../lib/read/summaries.ts";
import { filesBelow, type Store } from "../../lib/store/store.ts";
import type { News, Portal } from "../portal/model.ts";
import { frontPage, notFoundPage, portalAssets } from "../portal/pages.ts";
import { DCAT_PATH, FEED_PATH, FRONT_PATH, HISTORY_PATH, NOT_FOUND_PATH } from "../portal/paths.ts";
import { siteTitle } from "../portal/words.ts";
import { catalogTurtle } from "./dcat.ts";
import { Listing, Output } from "./output.ts";
import { type DerivedProduct, deriveProduct, type Deriving, newestOf, type ProductMemo } from "./product.ts";
import { isSameSettings, type LastRun, type Settings, type SiteMemo } from "./settings.ts";
import { atomFeed, FEED_ENTRIES, sitemaps } from "./xml.ts";

/** With more products than this, reading every record whole is quicker than searching them for each. */
const PRODUCTS_SOUGHT = 3;

const OURS = "<!-- annals keeps this page up to date. To make it your own, delete this line. -->\n";

/** How to derive the portal. */
export interface DeriveOptions extends Observer {
  settings: Settings;
  last: LastRun;
  /** Works everything out again, and checks every stored file. */
  refresh?: boolean;
  /** The audit report. With none, the stored one stays. */
  report?: Content;
  /** Makes the site name the list that has this hash. */
  commit(hash: string): Promise<void>;
}

type Entry = Omit<DerivedProduct, "news"> & { news?: News[] };

/** Brings every derived file up to the copy's newest version, and deletes those that it no longer gives. */
export async function deriveSite(history: History, options: DeriveOptions): Promise<LastRun> {
  const { store, head } = history;
  const { settings, last, refresh, report, onNotice, onProgress } = options;
  const { portal } = settings;
  const output = new Output(store, !!refresh || last.isUnfinished || !last.list);
  await store.replace(UNFINISHED_PATH, new Uint8Array());

  const expunctions = expunctionsOf(head.root());
  const run: Deriving = { store, history, portal, output, expunctions, onNotice };
  const oldHashes = new Map(last.list?.products.map(({ product_id, sha256 }) => [product_id, sha256]));
  const memo = !refresh && last.memo?.settings.program === settings.program ? last.memo : null;
  const isAlike = memo && !output.isDoubted && isSameSettings(memo.settings, settings);
  const earlier = isAlike ? await entriesOf(store, last, oldHashes) : null;
  const entries = earlier ?? new Map<string, Entry>();
  const listOf = async (id: string): Promise<DerivedList<ProductMemo | null> | null> => {
    const hash = oldHashes.get(id);
    const list = hash === undefined ? null : await readList(store, hash, id);
    return list && { ...list, memo: memo ? list.memo as ProductMemo : null };
  };

  const changed = await editionsOf(history, earlier && memo && await changedSince(history, last.list?.seq ?? 0, memo));
  for (const [done, [id, summaries]] of [...changed].entries()) {
    entries.set(id, await deriveProduct(run, summaries, await listOf(id)));
    onProgress?.("Writing pages", { done: done + 1, total: changed.size });
  }
  const products = [...entries].sort(([a], [b]) => byCodePoint(a, b));
  const newsworthy = products.toReversed().sort(([, a], [, b]) => b.summary.newsUs - a.summary.newsUs).slice(
    0,
    FEED_ENTRIES,
  );
  const told = await mapConcurrent(
    newsworthy,
    store.concurrency,
    async ([id, { news }]) => news ?? (await listOf(id))?.memo?.news ?? [],
  );
  const news = newestOf(told.flat().reverse());

  const listing = new Listing(output, last.list);
  const summaries = products.map(([, { summary }]) => summary);
  const lines = summaries.map(({ line }) => line);
  const feed = {
    catalogId: history.catalog.catalog_id,
    path: FEED_PATH,
    page: FRONT_PATH,
    title: siteTitle(portal),
    news,
    since: head.root().header.created_at,
  };
  const texts = new Map([
    ...portal.url === null ? [] : sitemaps(portal.url, lines),
    [FEED_PATH, atomFeed(portal, feed)],
    [FRONT_PATH, frontPage(portal, { products: lines, news })],
  ]);
  if (report) await listing.putStream(HISTORY_PATH, chunksOf(report));
  else await listing.keep(HISTORY_PATH);
  for (const [path, bytes] of portalAssets()) await listing.put(path, bytes);
  for (const [path, text] of texts) await listing.putText(path, text);
  const dcat = toBytes(catalogTurtle(portal, products.map(([id]) => id), news[0]?.at));
  await listing.put(DCAT_PATH, concat([dcat, ...products.map(([, { turtle }]) => turtle)]));
  const lists = products.map(([product_id, { sha256 }]) => ({ product_id, sha256 }));
  const kept: SiteMemo = { settings, expunged: expunctions.length, products: summaries };
  const { hash, list } = await listing.close({ seq: head.id.seq, products: lists, memo: kept });
  await output.flush();
  if (!earlier) await updateNotFound(store, portal);
  await store.delete(output.gone);
  for (const id of changed.keys()) {
    const folder = `${productFolder(id)}/revisions`;
    if (output.gone.some((path) => path.startsWith(`${folder}/`))) await store.dropEmptyFolders?.(folder);
  }

  await options.commit(hash);
  // The old lists go too, since their memos hold figures.
  const wanted = new Set([UNFINISHED_PATH, ...[hash, ...lists.map(({ sha256 }) => sha256)].map(listPath)]);
  const stored = output.isDoubted
    ? await filesBelow(store, DERIVED_FOLDER)
    : [present(last.hash, "the last list"), ...oldHashes.values()].map(listPath);
  await store.delete(stored.filter((path) => !wanted.has(path)));
  await store.delete([UNFINISHED_PATH]);
  return { hash, list, memo: kept, isUnfinished: false };
}

/** Each product as the last run left it. Null if `catalog.ttl`, which ends with their parts, is not as it was left. */
async function entriesOf(
  store: Store,
  { list, memo }: LastRun,
  hashes: Map<string, string>,
): Promise<Map<string, Entry> | null> {
  const dcat = await unlessDamaged(() => store.read(DCAT_PATH));
  if (!dcat || !memo || sha256(dcat) !== list?.files.find(({ path }) => path === DCAT_PATH)?.sha256) return null;
  let at = dcat.length - memo.products.reduce((sum, { turtleBytes }) => sum + turtleBytes, 0);
  return new Map(memo.products.map((summary) => {
    const [{ id }, turtle] = [summary.line, dcat.subarray(at, at += summary.turtleBytes)];
    return [id, { summary, turtle, sha256: present(hashes.get(id), "a product's list") }];
  }));
}

/** The page for an absent file may be the publisher's own, so no list names it. It tells of no edition. */
async function updateNotFound(store: Store, portal: Portal): Promise<void> {
  const stored = await store.read(NOT_FOUND_PATH);
  if (stored && !new TextDecoder().decode(stored).includes(OURS.trim())) return;
  await store.replace(NOT_FOUND_PATH, toBytes(notFoundPage(portal) + OURS));
}

/** The products that a version after `seq` has changed, or expunged a file of. */
async function changedSince(history: History, seq: number, { expunged }: SiteMemo): Promise<Set<string>> {
  const ids = new Set(expunctionsOf(history.head.root()).slice(expunged).map(({ product_id }) => product_id));
  const later = (await history.versions()).filter((version) => version.seq > seq);
  for await (const [, { changes }] of readRecords(history.store, later)) {
    for (const { product_id } of changes) ids.add(product_id);
  }
  return ids;
}

/** The editions of some products, or of all. */
async function editionsOf(history: History, ids: Set<string> | null): Promise<Map<string, EditionSummary[]>> {
  const editions = ids && ids.size <= PRODUCTS_SOUGHT
    ? (await mapConcurrent([...ids], 1, (productId) => listEditions(history, { productId }))).flat()
    : (await listEditions(history)).filter(({ product_id }) => !ids || ids.has(product_id));
  return Map.groupBy(editions, ({ product_id }) => product_id);
}
