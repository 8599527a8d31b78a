/** Checks what a published copy has besides its catalog: `latest/`, its pages and its lookup. */

import { present } from "../base/assert.ts";
import { sameBytes } from "../base/bytes.ts";
import { filterConcurrent, inGroups, mapConcurrent } from "../base/concurrent.ts";
import { unlessDamaged } from "../base/errors.ts";
import { type Finding, finding, isFinding, showsDamage } from "../base/findings.ts";
import { digestStream } from "../base/hash.ts";
import { BATCH_OBJECTS } from "../base/limits.ts";
import { isLitter } from "../base/litter.ts";
import { isLink } from "../chain/link.ts";
import { exists } from "../chain/objects.ts";
import { Snapshot } from "../chain/snapshot.ts";
import { unbrokenTail } from "../chain/timeline.ts";
import { DERIVED_FOLDER, type DerivedList, listPath, UNFINISHED_PATH } from "../format/derived.ts";
import { decodeLookup, lookupPath, partPath } from "../format/lookup.ts";
import { LATEST_FOLDER, type Site } from "../format/published.ts";
import { PRODUCTS } from "../format/root.ts";
import { Chain } from "../read/chain.ts";
import { isAsListed, readList } from "../read/derived.ts";
import { knownEditions } from "../read/editions.ts";
import { History } from "../read/history.ts";
import { areLinked, latestFolders, readSite, relivedSince, strangersInLatest } from "../read/latest.ts";
import { makeLookup } from "../read/lookup.ts";
import { filesOf } from "../read/needs.ts";
import { ServedSite } from "../sources/served.ts";
import type { Store } from "../store/store.ts";
import { hashFiles } from "./files.ts";
import type { Verified } from "./inspect.ts";

/** Checks every product's files, or one's. After a pin, only those that have changed. Other damage is left to its own check. */
export async function checkSite(
  verified: Verified,
  { productId, derived }: { productId?: string; derived?: string | null },
): Promise<{ findings: Finding[]; skipped: string[] }> {
  const { store, since } = verified.scan;
  const [site, links] = [await readSite(store), unbrokenTail(verified.slots)];
  const [chain, head] = [new Chain(store, links), links[0]];
  const hash = derived === undefined ? site.derived : derived;
  const skipped = hash ? [] : ["the pages, and the other files that are derived from the editions"];
  const snapshot = head && await unlessDamaged(() => Snapshot.open(store, { id: head, lineage: () => links }));
  if (!snapshot) return { findings: [], skipped };
  const changed = since
    ? [...await relivedSince(chain, since.seq)]
    : snapshot.root.block(PRODUCTS).values().map((ref) => ref.product_id);
  const ids = new Set(changed.filter((id) => (productId ?? id) === id));
  const isWhole = !since && productId === undefined;
  const findings = await allowForPublish(verified, { found: await checkLatest(snapshot, { ids, isWhole }), site });
  const wanted = { isSigned: !!derived, seq: head.seq, isChecked: (id: string) => isWhole || ids.has(id) };
  const pages = hash ? await checkDerived(store, { ...wanted, hash }) : [];
  const isBehind = findings.some(({ code }) => code === "latest-behind");
  return { findings: [...findings, ...pages.filter(({ code }) => !isBehind || code !== "latest-behind")], skipped };
}

/** Checks that `latest/` has the files of the live editions, and no others. */
async function checkLatest(
  snapshot: Snapshot,
  { ids, isWhole }: { ids: Set<string>; isWhole: boolean },
): Promise<Finding[]> {
  const { store } = snapshot;
  const found = isWhole ? extraFiles(await strangersInLatest(snapshot)) : [];
  for (const some of inGroups(ids, BATCH_OBJECTS)) {
    const folders = await unlessDamaged(() => latestFolders(snapshot, some), []);
    for (const one of extraFiles(folders.flatMap(({ extra }) => extra))) found.push(one);
    const files = folders.flatMap(({ files }) => [...files])
      .filter(([path, file]) => !areLinked(store, path, file.path))
      .map(([path, { sizeBytes, sha256 }]) => ({ path, sizeBytes, sha256 }));
    for await (const { findings } of hashFiles(store, { files, goesOn: true })) {
      found.push(...findings.map(aboutLatest));
    }
  }
  return found;
}

function extraFiles(paths: string[]): Finding[] {
  const message = "no live edition has such a file";
  return paths.filter((path) => !isLitter(path)).map((path) => finding("latest-wrong", { path, message }));
}

function aboutLatest(found: Finding): Finding {
  const message = found.code === "file-missing" ? "it is missing" : "it is not the live edition's file";
  return showsDamage(found) ? finding("latest-wrong", { path: found.path, message }) : found;
}

/**
 * A publish commits before it touches `latest/`, so the chain as it is by now names every folder that one may be
 * changing. There a file may be absent, or be that of another edition.
 */
async function allowForPublish(
  { scan: { store }, head }: Verified,
  { found, site }: { found: Finding[]; site: Site },
): Promise<Finding[]> {
  const history = found.length > 0 && await unlessDamaged(() => History.open(store));
  const changing = history &&
    await unlessDamaged(() => relivedSince(history, Math.min(site.latest, present(head, "the head").seq)));
  if (!history || !changing) return found;
  const genuine = new Set<string>();
  const productOf = ({ path }: Finding): string => path.split("/")[1]!;
  const [suspects, paths] = [new Set(found.map(productOf)), new Set(found.map(({ path }) => path))];
  const editions = (await knownEditions(history)).filter(({ product_id, entry }) =>
    entry && changing.has(product_id) && suspects.has(product_id)
  );
  const pinned = editions.map(({ product_id, entry }) => ({ ...present(entry, "an entry"), product_id }));
  for (const some of inGroups(pinned, store.concurrency)) {
    for (const { edition, files } of await filesOf(store, some)) {
      for (const { name, sha256 } of isFinding(files) ? [] : files) {
        const path = `${LATEST_FOLDER}/${edition.product_id}/${name}`;
        if (paths.has(path)) genuine.add(sha256 + path);
      }
    }
  }
  const isExcused = await mapConcurrent(found, store.concurrency, async (one) => {
    if (!changing.has(productOf(one))) return false;
    const chunks = await unlessDamaged(() => store.stream(one.path));
    return !chunks || genuine.has((await digestStream(chunks)).sha256 + one.path);
  });
  const rest = found.filter((_, i) => !isExcused[i]);
  if (rest.length === found.length) return rest;
  const message =
    `it does not match the live editions yet, and the pages may not: a publish is at work, or was cut short`;
  return [...rest, finding("latest-behind", { path: LATEST_FOLDER, message })];
}

/** Which list to start from, and which products to check. */
interface PagesWanted {
  hash: string;
  /** Whether an anchor gave the hash. What anybody could have written then excuses nothing. */
  isSigned: boolean;
  /** The newest version. */
  seq: number;
  isChecked(productId: string): boolean;
}

/** Checks that the site's own derived files, and those of some products, are those that their lists name. */
async function checkDerived(store: Store, { hash, isSigned, seq, isChecked }: PagesWanted): Promise<Finding[]> {
  const site = await readList(store, hash);
  const products = site?.products.filter(({ product_id }) => isChecked(product_id)) ?? [];
  const wrongIn = async (list: DerivedList | null, hash: string, limit: number): Promise<string[]> => {
    const files = list && await filterConcurrent(list.files, limit, async (file) => !await isAsListed(store, file));
    return files?.map(({ path }) => path) ?? [listPath(hash)];
  };
  const ofProducts = await mapConcurrent(products, store.concurrency, async ({ product_id, sha256 }) => {
    return wrongIn(await readList(store, sha256, product_id), sha256, Math.ceil(store.concurrency / products.length));
  });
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

/** Makes the lookup again, and compares. Damage to the records is left to its own check. */
export async function checkLookup({ scan: { store }, slots }: Verified): Promise<Finding[]> {
  const hash = store instanceof ServedSite ? store.named.sha256 : (await readSite(store)).lookup;
  if (!hash || !slots.every(isLink)) return [];
  const wrong = (message: string): Finding[] => [finding("lookup-wrong", { path: lookupPath(hash), message })];
  const bytes = await unlessDamaged(() => store.read(lookupPath(hash)));
  const lookup = bytes && await unlessDamaged(() => decodeLookup(bytes));
  if (!lookup) return wrong(bytes ? "it cannot be read" : "it is missing");
  // A publish may have gone on since the chain was read.
  const made = lookup.head.seq <= slots.length &&
    await unlessDamaged(() => makeLookup(store, slots.slice(0, lookup.head.seq)));
  if (!made) return [];
  if (made.sha256 !== hash || !sameBytes(made.bytes, bytes)) return wrong("it does not say what the records say");

  const findings: Finding[] = [];
  for (const [part, expected] of made.parts) {
    const stored = await unlessDamaged(() => store.read(partPath(part)));
    if (stored && sameBytes(stored, expected)) continue;
    const message = `it is ${stored ? "damaged" : "missing"}, so readers on the web must read every record`;
    findings.push(finding("lookup-wrong", { path: partPath(part), message, severity: "warning" }));
  }
  return findings;
}
