/** Checks that a published copy's `latest/` has the files of the live editions and no others, and checks its pages. */

import { present } from "../base/assert.ts";
import { inGroups, mapConcurrent } from "../base/concurrent.ts";
import { unlessDamaged } from "../base/errors.ts";
import { type Finding, finding, isFinding, showsDamage } from "../base/findings.ts";
import { digestStream } from "../base/hash.ts";
import { BATCH_OBJECTS } from "../base/limits.ts";
import { isLitter } from "../base/litter.ts";
import { Snapshot } from "../chain/snapshot.ts";
import { unbrokenTail } from "../chain/timeline.ts";
import { LATEST_FOLDER, type Site } from "../format/published.ts";
import { PRODUCTS } from "../format/root.ts";
import { Chain } from "../read/chain.ts";
import { knownEditions } from "../read/editions.ts";
import { History } from "../read/history.ts";
import { areLinked, latestFolders, readSite, relivedSince, strangersInLatest } from "../read/latest.ts";
import { filesOf } from "../read/needs.ts";
import { checkDerived } from "./derived.ts";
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

async function checkLatest(
  snapshot: Snapshot,
  { ids, isWhole }: { ids: Set<string>; isWhole: boolean },
): Promise<Finding[]> {
  const { store } = snapshot;
  const found: Finding[] = [];
  const addExtra = (paths: string[]): void => {
    for (const path of paths.filter((path) => !path.split("/").some(isLitter))) {
      found.push(finding("latest-wrong", { path, message: "no live edition has such a file" }));
    }
  };
  if (isWhole) addExtra(await strangersInLatest(snapshot));
  for (const some of inGroups(ids, BATCH_OBJECTS)) {
    const folders = await unlessDamaged(() => latestFolders(snapshot, some), []);
    addExtra(folders.flatMap(({ extra }) => extra));
    const files = folders.flatMap(({ files }) => [...files]).filter(([path, file]) =>
      !areLinked(store, path, file.path)
    )
      .map(([path, { sizeBytes, sha256 }]) => ({ path, sizeBytes, sha256 }));
    for await (const { findings } of hashFiles(store, { files, goesOn: true })) {
      found.push(...findings.map(aboutLatest));
    }
  }
  return found;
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
