/** Follows the source's expiries. A plan is only a reason to look: the mirror deletes what it proves that it can rebuild. */

import { mapConcurrent } from "../base/concurrent.ts";
import { damaged, unlessDamaged } from "../base/errors.ts";
import { stopAtErrors } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { type Expiry, readDeletionLog, rootKey } from "../chain/deletion_log.ts";
import { exists } from "../chain/objects.ts";
import { holdsExactly, readSegment } from "../chain/segment.ts";
import { intervalsOf } from "../chain/timeline.ts";
import { expunctionsOf, withExpunged } from "../format/expunged.ts";
import { decodeManifest, type EditionId } from "../format/manifest.ts";
import {
  ARCHIVE_FOLDER,
  donePath,
  editionFolder,
  leafPath,
  LEAVES_FOLDER,
  manifestPath,
  recordPath,
  type RootId,
  rootPath,
  segmentPath,
} from "../format/paths.ts";
import { decodeDone } from "../format/plan.ts";
import { RETIRED, type Root, tombstoneKey } from "../format/root.ts";
import { byProduct, unpackedBytes } from "../maintain/by_product.ts";
import { ProductPacks } from "../maintain/product_packs.ts";
import { filesIn, isOwn } from "../read/needs.ts";
import { scanChain } from "../sources/source.ts";
import { filesBelow } from "../store/store.ts";
import { proveExpendable } from "../verify/expendable.ts";
import { excuses } from "../verify/versions.ts";
import { createAll } from "../write/writer.ts";
import type { Run } from "./history.ts";
import { mendFirst } from "./position.ts";

/** The expiries that the source has finished, and the mirror has not. */
const dueIn = ({ log, position: { lastPlan, openPlans } }: Run): Expiry[] =>
  log.expiries.filter(({ plan, done }) => done && (plan.plan > lastPlan || openPlans.includes(plan.plan)));

/** What those deleted, as far as the mirror has it and the source has not brought it back. */
export async function doomedOf(run: Run): Promise<{ roots: RootId[]; paths: string[] }> {
  const { source, dest } = run;
  const dones = dueIn(run).map(({ done }) => done!);
  const listings = new Map<string, Promise<Set<string>>>();
  const isHeld = async (path: string): Promise<boolean> => {
    const folder = path.slice(0, Math.max(0, path.lastIndexOf("/")));
    const list = async (): Promise<Set<string>> =>
      new Set((await unlessDamaged(() => dest.list(folder)) ?? []).map(({ name }) => `${folder}/${name}`));
    return (await (listings.get(folder) ?? listings.set(folder, list()).get(folder)!)).has(path);
  };
  const among = async <T>(items: T[], pathOf: (item: T) => string): Promise<T[]> => {
    const goes = await mapConcurrent(
      items,
      Math.max(source.concurrency, dest.concurrency),
      async (item) => await isHeld(pathOf(item)) && !await exists(source, pathOf(item)),
    );
    return items.filter((_, i) => goes[i]);
  };
  return {
    roots: await among(dones.flatMap(({ roots }) => roots), ({ seq }) => rootPath(seq)),
    paths: await among([...new Set(dones.flatMap(({ swept }) => swept))], (path) => path),
  };
}

/** Deletes what the source's expiries did, then closes their plans. Returns how many objects went. `root` is the newest. */
export async function followExpiries(run: Run, root: Root): Promise<number> {
  const { source, dest } = run;
  const doomed = await doomedOf(run);
  const count = await sweepHistory(run, doomed) + await sweepSpares(run, { paths: doomed.paths, root });
  for (const { plan, done } of dueIn(run)) {
    const [path, content] = [donePath(plan.plan), await source.read(donePath(plan.plan))];
    if (!content || JSON.stringify(decodeDone(content, plan.plan)) !== JSON.stringify(done)) {
      throw damaged(`Cannot read ${path}: it changed while it was being read`);
    }
    await createAll(dest, [{ path, content }]);
  }
  return count;
}

async function sweepHistory(run: Run, doomed: { roots: RootId[]; paths: string[] }): Promise<number> {
  const { dest, onProgress } = run;
  const paths = new Set(doomed.paths.filter((path) => /^history\//.test(path) || path.startsWith(LEAVES_FOLDER)));
  if (doomed.roots.length + paths.size === 0) return 0;
  const scan = await scanChain(dest);
  const [planned, stored] = [new Set(doomed.roots.map(rootKey)), new Set(scan.roots)];
  const isExcused = excuses(scan.recorded, await readDeletionLog(dest, scan.catalogId));
  const held = scan.recorded.filter(({ lost, seq }) => !lost && stored.has(seq));
  const going = new Set(held.filter((slot) => planned.has(rootKey(slot)) && isExcused(slot)));
  const kept = new Set(held.filter((slot) => !going.has(slot)));
  // The roots that StatCat has added since a hand-back may name any leaf.
  if (!scan.source.recordsFirst) return 0;
  const leaves = [...paths].filter((path) => path.startsWith(LEAVES_FOLDER)).map((path) => path.slice(-69, -5));
  const { findings, leafUse } = await proveExpendable(scan, { ...run, kept, leaves, onProgress });
  stopAtErrors(findings, `delete from ${dest.location}, and nothing was deleted`, mendFirst(dest));

  const sweep = Array.from(leafUse.lastNamed.keys(), leafPath).filter((path) => paths.has(path));
  for (const interval of intervalsOf(scan.recorded).slice(0, -1)) {
    const records = interval.map((slot) => recordPath(slot as RootId)).filter((path) => paths.has(path));
    const segment = records.length > 0 && await readSegment(dest, segmentPath(interval[0]!));
    if (segment && holdsExactly(segment, interval)) { for (const path of records) sweep.push(path); }
  }
  await dest.delete(Array.from(going, ({ seq }) => rootPath(seq)));
  await dest.delete(sweep);
  return going.size + sweep.length;
}

/** Deletes the plain copies and the packs that a pack of the mirror's own is proved to hold. */
async function sweepSpares(run: Run, { paths, root }: { paths: string[]; root: Root }): Promise<number> {
  const { dest } = run;
  const expunctions = expunctionsOf(root);
  const spares = new Map<string, string[]>();
  for (const path of paths.filter((path) => path.startsWith("products/") || path.startsWith(`${ARCHIVE_FOLDER}/`))) {
    const id = path.split("/")[1]!;
    spares.get(id)?.push(path) ?? spares.set(id, [path]);
  }
  const work = async (product_id: string): Promise<number> => {
    const packs = await ProductPacks.open(dest, product_id, { ...run, expunctions });
    let count = 0;
    for (const path of spares.get(product_id)!) {
      const name = path.split("/")[2]!;
      if (path === manifestPath(product_id, name)) {
        count += await sweepEdition(packs, { id: { product_id, edition_id: name }, root });
        continue;
      }
      const old = packs.superseded.find((pack) => packs.pathOf(pack.name) === path);
      if (!old || !await packs.replacementOf(old)) continue;
      await dest.delete([path]);
      count++;
    }
    return count;
  };
  const counts = await byProduct([...spares.keys()], { sizeOf: (id) => unpackedBytes(dest, id), work });
  return counts.reduce((sum, count) => sum + count, 0);
}

/** The manifest goes last, so that what a kill leaves is found again. Files that were expunged stay. */
async function sweepEdition(packs: ProductPacks, { id, root }: { id: EditionId; root: Root }): Promise<number> {
  const { store } = packs;
  const [path, folder] = [manifestPath(id.product_id, id.edition_id), editionFolder(id.product_id, id.edition_id)];
  const bytes = root.block(RETIRED).get(tombstoneKey(id.product_id, id.edition_id)) && await store.read(path);
  const manifest = bytes && await unlessDamaged(() => decodeManifest(bytes, id));
  if (!manifest) return 0;
  const edition = withExpunged({ ...id, manifest_sha256: sha256(bytes) }, expunctionsOf(root));
  const files = filesIn(manifest, edition).filter((file) => isOwn(id, file) && !file.expunged);
  for (const { name } of packs.current.filter(({ editions }) => editions.includes(id.edition_id))) {
    const pack = await packs.proved(name);
    if (!pack?.holds(edition) || files.some(({ sha256, sizeBytes }) => pack.sizeOf(sha256) !== sizeBytes)) continue;
    // A listing follows no link, so neither does a sweep.
    const stored = new Set((await filesBelow(store, folder)).map((path) => path.normalize()));
    const going = files.map(({ path }) => path).filter((path) => stored.has(path.normalize()));
    await store.delete(going);
    await store.delete([path]);
    await store.dropEmptyFolders?.(folder);
    return going.length + 1;
  }
  return 0;
}
