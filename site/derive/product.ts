/** Derives one product's files. What an earlier run worked out is used again while its inputs are the same. */

import { present } from "../../lib/base/assert.ts";
import { toBytes } from "../../lib/base/bytes.ts";
import { type DerivedList, productFolder } from "../../lib/format/derived.ts";
import { referenceTo } from "../../lib/format/edition_id.ts";
import { LATEST_FOLDER } from "../../lib/format/published.ts";
import { instantUs } from "../../lib/format/time.ts";
import type { History } from "../../lib/read/history.ts";
import { bySchema } from "../../lib/read/latest.ts";
import type { EditionSummary } from "../../lib/read/summaries.ts";
import { filesBelow } from "../../lib/store/store.ts";
import type { Changes, Edition, EditionLine, News, Portal, Product, ProductLine } from "../portal/model.ts";
import { editionPage, productLine, productPage } from "../portal/pages.ts";
import { editionPagePath, editionsCsvPath, packagePath, productFeedPath, productPagePath } from "../portal/paths.ts";
import { titleOf } from "../portal/words.ts";
import { Charts } from "./charts.ts";
import { datasetTurtle } from "./dcat.ts";
import { dataPackage, editionsCsv } from "./downloads.ts";
import {
  changesOf,
  contentOf,
  inOrderOfLife,
  isLive,
  lineOf,
  type PublicEdition,
  readEditions,
  type Reading,
  shownEdition,
} from "./editions.ts";
import { fingerprintOf, Listing, type Output } from "./output.ts";
import { deriveTables, type TableMemo } from "./tables.ts";
import { atomFeed, FEED_ENTRIES } from "./xml.ts";

/** What is the same for every product of a run. */
export interface Deriving extends Reading {
  history: History;
  portal: Portal;
  output: Output;
}

/** What the site's own files need of a product. */
export interface ProductSummary {
  line: ProductLine;
  /** The size of its part of `catalog.ttl`. The next run takes that part from the file. */
  turtleBytes: number;
  /** When it last had news, so that the site's feed reads only the lists of the products that are in it. */
  newsUs: number;
}

/** What a product's list keeps for the next run. */
export interface ProductMemo {
  editions: EditionMemo[];
  tables: TableMemo[];
  /** Newest first. */
  news: News[];
}

interface EditionMemo {
  id: string;
  /** The fingerprints of its page, and of the two editions that `changes` compares. That is null after a failure. */
  page: string;
  compared: string | null;
  changes: Changes | null;
}

/** A product's files, as they have been made. */
export interface DerivedProduct {
  /** The hash of its list. */
  sha256: string;
  summary: ProductSummary;
  turtle: Uint8Array;
  news: News[];
}

/** `old` is its last list. That has no memo if all must be worked out again. */
export async function deriveProduct(
  run: Deriving,
  summaries: EditionSummary[],
  old: DerivedList<ProductMemo | null> | null,
): Promise<DerivedProduct> {
  const { history, portal, output } = run;
  const listing = new Listing(output, old);
  const editions = await readEditions(run, summaries);
  const current = currentOf(editions);
  const id = current.summary.product_id;
  for (const path of [productPagePath, editionsCsvPath, packagePath, productFeedPath]) listing.claim(path(id));

  const tables = await deriveTables({ ...run, editions, current, listing, memos: old?.memo?.tables ?? [] });
  const known = new Map(old?.memo?.editions.map((memo) => [memo.id, memo]));
  const memos = new Map<PublicEdition, EditionMemo>();
  const charts = new Charts(tables);
  for (const edition of editions) {
    const old = known.get(edition.summary.edition_id);
    memos.set(edition, await deriveEdition(run, edition, { listing, charts, old }));
  }
  const changesIn = (edition: PublicEdition): Changes | null => memos.get(edition)?.changes ?? null;
  const shown = shownEdition(current, charts.linked(changesIn(current)));
  const product: Product = {
    id,
    current: isLive(current) ? inLatest(shown) : shown,
    editions: editions.map((edition) => lineOf(edition, changesIn(edition))),
    tables: tables.views,
  };

  const [title, firstLive] = [titleOf(shown), inOrderOfLife(editions)[0]?.summary.live[0]?.from];
  const news = newestOf(product.editions.flatMap((line) => newsOf(line, { productId: id, productTitle: title })));
  const [path, page] = [productFeedPath(id), productPagePath(id)];
  const since = history.head.root().header.created_at;
  await listing.putText(
    path,
    atomFeed(portal, { catalogId: history.catalog.catalog_id, path, page, title, news, since }),
  );
  await listing.putText(editionsCsvPath(id), editionsCsv(portal, editions));
  const { url } = portal;
  if (url !== null) await listing.putText(packagePath(id), dataPackage({ ...portal, url }, current, shown));
  await listing.putText(page, productPage(portal, product));

  if (output.isDoubted) {
    // A run that was cut short may have left files that no list names.
    const stored = await filesBelow(output.store, `${productFolder(id)}/revisions`);
    output.gone.push(
      ...[...stored.filter((path) => /\.(parquet|json)$/.test(path)), packagePath(id)].filter((path) =>
        !listing.has(path)
      ),
    );
  }
  const memo: ProductMemo = { editions: [...memos.values()], tables: tables.memos, news };
  const newsUs = news[0] ? instantUs(news[0].at) : 0;
  const turtle = toBytes(datasetTurtle(portal, shown, firstLive));
  const summary = { line: productLine(product), turtleBytes: turtle.length, newsUs };
  return { sha256: (await listing.close({ products: [], memo })).hash, summary, turtle, news };
}

/** The edition that `latest/` has, or else the one that was live last. */
function currentOf(editions: PublicEdition[]): PublicEdition {
  const live = editions.filter(isLive).sort((a, b) => bySchema(a.summary, b.summary));
  return live.at(-1) ?? inOrderOfLife(editions).at(-1) ?? present(editions.at(-1), "an edition");
}

function inLatest(edition: Edition): Edition {
  const folder = `${LATEST_FOLDER}/${edition.productId}`;
  return { ...edition, files: edition.files.map((file) => ({ ...file, latestPath: `${folder}/${file.name}` })) };
}

/** Compares an edition with the one before it, and writes its page. */
async function deriveEdition(
  { store, portal, onNotice }: Deriving,
  edition: PublicEdition,
  { listing, charts, old }: { listing: Listing; charts: Charts; old: EditionMemo | undefined },
): Promise<EditionMemo> {
  const { previous, summary: { product_id, edition_id } } = edition;
  let compared: string | null = fingerprintOf(previous && contentOf(previous), contentOf(edition));
  let changes = old?.compared === compared ? old.changes : null;
  if (previous && old?.compared !== compared) {
    try {
      changes = await changesOf(store, previous, edition);
    } catch (error) {
      onNotice?.(`The site does not say what ${referenceTo(edition.summary)} changed. ${(error as Error).message}`);
      compared = null;
    }
  }
  const shown = shownEdition(edition, charts.linked(changes));
  const [path, page] = [editionPagePath(product_id, edition_id), fingerprintOf(portal, shown)];
  if (listing.claim(path) && !(old?.page === page && await listing.keep(path))) {
    await listing.putText(path, editionPage(portal, shown));
  }
  return { id: edition_id, page, compared, changes };
}

/** Each time that an edition went live, and its withdrawal. Its notes and changes are told only the first time. */
function newsOf(line: EditionLine, product: Pick<News, "productId" | "productTitle">): News[] {
  const { id, label, live, notes, withdrawn, changes } = line;
  const about = { ...product, edition: { id, label } };
  const news = live.map(({ from, imported }, turn): News => ({
    ...about,
    kind: "released",
    at: from,
    isImported: !!imported,
    isWithdrawn: !!withdrawn,
    ...turn === 0 ? { notes, changes } : { isBack: true, notes: null, changes: null },
  }));
  if (!withdrawn) return news;
  return [...news, {
    ...about,
    kind: "withdrawn",
    at: withdrawn.at,
    isImported: false,
    notes: withdrawn.reason,
    changes: null,
  }];
}

/** As much of some news as a feed holds, newest first. Of two at one instant, the later in `news` comes first. */
export function newestOf(news: News[]): News[] {
  return news.map((one) => ({ one, atUs: instantUs(one.at) })).reverse().sort((a, b) => b.atUs - a.atUs)
    .slice(0, FEED_ENTRIES).map(({ one }) => one);
}
