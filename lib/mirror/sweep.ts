/**
 * Deletes from a mirror what the source's expiries have deleted. The source's plans only say where to look: the mirror
 * makes the same proofs as `prune`, on its own records and packs, and keeps whatever it cannot prove redundant.
 */

import { filterConcurrent } from "../base/concurrent.ts";
import { parentOf } from "../base/content.ts";
import { damaged, unlessDamaged } from "../base/errors.ts";
import { stopAtErrors } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { type Expiry, readDeletionLog, rootKey } from "../chain/deletion_log.ts";
import { exists } from "../chain/objects.ts";
import { holdsExactly, readSegment } from "../chain/segment.ts";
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
} from "../format/paths.ts";
import { decodeDone } from "../format/plan.ts";
import { RETIRED, type Root } from "../format/root.ts";
import { byProduct, unpackedBytes } from "../maintain/by_product.ts";
import { closedIntervals } from "../maintain/compact.ts";
import { ProductPacks } from "../maintain/product_packs.ts";
import { listedFiles, redundantEdition, redundantPacks } from "../maintain/redundant.ts";
import { editionKey } from "../read/changes.ts";
import { filesIn } from "../read/needs.ts";
import { scanChain } from "../sources/source.ts";
import { childrenOf, createAll, type Store } from "../store/store.ts";
import { proveExpendable } from "../verify/expendable.ts";
import { excuses } from "../verify/versions.ts";
import type { Run } from "./mirror.ts";
import { mendFirst } from "./position.ts";

/** The expiries that the source has finished, and the mirror has not. */
const dueIn = ({ log, position: { lastPlan, openPlans } }: Run): Expiry[] =>
  log.expiries.filter(({ plan, done }) => done && (plan.plan > lastPlan || openPlans.includes(plan.plan)));

/** Roots, and the paths of other objects. */
type Candidates = { roots: RootId[]; paths: string[] };

/** What those expiries deleted, as far as the mirror still has it and the source has not brought it back. */
export async function doomedOf(run: Run): Promise<Candidates> {
  const { source, dest } = run;
  const dones = dueIn(run).flatMap(({ done }) => done ?? []);
  const listings = new Map<string, Promise<Set<string>>>();
  const mayGo = async (path: string): Promise<boolean> => {
    const folder = parentOf(path);
    if (!listings.has(folder)) listings.set(folder, pathsIn(dest, folder));
    return !!(await listings.get(folder))?.has(path) && !await exists(source, path);
  };
  const atOnce = Math.max(source.concurrency, dest.concurrency);
  return {
    roots: await filterConcurrent(dones.flatMap(({ roots }) => roots), atOnce, ({ seq }) => mayGo(rootPath(seq))),
    paths: await filterConcurrent([...new Set(dones.flatMap(({ swept }) => swept))], atOnce, mayGo),
  };
}

async function pathsIn(store: Store, folder: string): Promise<Set<string>> {
  return new Set((await childrenOf(store, folder)).map(({ name }) => `${folder}/${name}`));
}

/** Deletes what the source's expiries did, then closes their plans. Returns how many objects went. `root` is the newest. */
export async function followExpiries(run: Run, root: Root): Promise<number> {
  const { source, dest } = run;
  const doomed = await doomedOf(run);
  const count = await sweepHistory(run, doomed) + await sweepCopies(run, doomed.paths, root);
  for (const { plan, done } of dueIn(run)) {
    const [path, content] = [donePath(plan.plan), await source.read(donePath(plan.plan))];
    if (!content || JSON.stringify(decodeDone(content, plan.plan)) !== JSON.stringify(done)) {
      throw damaged(`Cannot read ${path}: it changed while it was being read`);
    }
    await createAll(dest, [{ path, content }]);
  }
  return count;
}

/** Deletes the roots and leaves that the mirror's records rebuild, and the records that its segments hold. */
async function sweepHistory(run: Run, doomed: Candidates): Promise<number> {
  const { dest } = run;
  const paths = new Set(doomed.paths.filter((path) => path.startsWith("history/") || path.startsWith(LEAVES_FOLDER)));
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
  const { findings, leafUse } = await proveExpendable(scan, { ...run, kept, leaves });
  stopAtErrors(findings, `delete from ${dest.location}, and nothing was deleted`, mendFirst(dest));

  const sweep = Array.from(leafUse.lastNamed.keys(), leafPath).filter((path) => paths.has(path));
  for (const [segmentPath, interval] of closedIntervals(scan.recorded)) {
    const records = interval.map((slot) => recordPath(slot as RootId)).filter((path) => paths.has(path));
    const segment = records.length > 0 && await readSegment(dest, segmentPath);
    if (segment && holdsExactly(segment, interval)) { for (const path of records) sweep.push(path); }
  }
  await dest.delete(Array.from(going, ({ seq }) => rootPath(seq)));
  await dest.delete(sweep);
  return going.size + sweep.length;
}

/** Deletes those of the plain copies and packs at `paths` that a pack of the mirror's own is proved to hold. */
async function sweepCopies(run: Run, paths: string[], root: Root): Promise<number> {
  const { dest } = run;
  const copies = paths.filter((path) => path.startsWith("products/") || path.startsWith(`${ARCHIVE_FOLDER}/`));
  const products = Map.groupBy(copies, (path) => path.split("/")[1] ?? "");
  const expunctions = expunctionsOf(root);
  let count = 0;
  const work = async (product_id: string): Promise<void> => {
    const packs = await ProductPacks.open(dest, product_id, { ...run, expunctions });
    const own = new Set(products.get(product_id));
    for (const path of own) {
      const edition_id = path.split("/")[2] ?? "";
      if (path !== manifestPath(product_id, edition_id)) continue;
      const deleted = await sweepEdition(packs, { product_id, edition_id }, root);
      count += deleted;
    }
    const old = await redundantPacks(packs, packs.superseded.filter(({ name }) => own.has(packs.pathOf(name))));
    await dest.delete(old.map(({ path }) => path));
    count += old.length;
  };
  await byProduct([...products.keys()], { sizeOf: (id) => unpackedBytes(dest, id), work });
  return count;
}

/** Deletes a retired edition's plain copy, if it is redundant, and counts the objects. Expunged files wait for `--expunge`. */
async function sweepEdition(packs: ProductPacks, id: EditionId, root: Root): Promise<number> {
  const { store } = packs;
  const bytes = root.block(RETIRED).get(editionKey(id)) && await store.read(manifestPath(id.product_id, id.edition_id));
  const manifest = bytes && await unlessDamaged(() => decodeManifest(bytes, id));
  if (!manifest) return 0;
  const edition = withExpunged({ ...id, manifest_sha256: sha256(bytes) }, packs.options.expunctions);
  const files = filesIn(manifest, edition).filter(({ expunged }) => !expunged);
  const copy = await redundantEdition(packs, { edition, files, manifestBytes: bytes.length });
  if (!copy) return 0;
  const going = await listedFiles(store, edition, files);
  await store.delete(going.map(({ path }) => path));
  // The manifest goes last, so that the next run finds what a kill has left.
  await store.delete([copy.path]);
  await store.dropEmptyFolders?.(editionFolder(id.product_id, id.edition_id));
  return going.length + 1;
}
