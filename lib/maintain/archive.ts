/** Packs retired editions, with no lock, and then has their plain copies and the old packs marked and swept. */

import { mapConcurrent } from "../base/concurrent.ts";
import { isDamage, unlessDamaged } from "../base/errors.ts";
import { isFinding } from "../base/findings.ts";
import { hasZstd, NO_ZSTD } from "../base/zstd.ts";
import { expunctionsOf, ofEdition } from "../format/expunged.ts";
import type { EditionId } from "../format/manifest.ts";
import { editionFolder, manifestPath, type VersionId } from "../format/paths.ts";
import { RETIRED } from "../format/root.ts";
import { Archive, archivedProducts } from "../read/archive.ts";
import { editionKey, stateChanges } from "../read/changes.ts";
import { totalBytes } from "../read/files.ts";
import { History } from "../read/history.ts";
import { selectRecords } from "../read/log.ts";
import {
  eachWithFiles,
  type EditionFile,
  type EditionFiles,
  filesOf,
  isOwn,
  manifestFile,
  type PinnedEdition,
} from "../read/needs.ts";
import type { Pack } from "../read/pack.ts";
import type { Store } from "../store/store.ts";
import type { DryRunOptions } from "../write/writer.ts";
import { byProduct, SMALL_BYTES, unpackedBytes } from "./by_product.ts";
import { Packer } from "./packer.ts";
import { ProductPacks } from "./product_packs.ts";
import { type Spare, sweepSpares, type Swept } from "./spares.ts";

/** What archiving did, or would do. */
export interface Archived extends Swept {
  /** The editions that went into packs. */
  packed: EditionId[];
  /** The packs that were written. None in a dry run. */
  packs: { path: string; size: number }[];
  /** What is damaged, and so was left as it is. */
  damaged: { path: string; message: string }[];
}

/** A retired edition that still has a plain manifest. */
interface Retiree extends PinnedEdition {
  /** The version that last retired it. */
  since: VersionId;
}

/** How to archive. A dry run is told of the retirements that it has only rehearsed. */
type ArchiveOptions = DryRunOptions & { rehearsed?: EditionId[] };

/** Archives every retired edition. Whatever is damaged is left alone, and the rest is done. */
export async function archive(store: Store, options: ArchiveOptions): Promise<Archived> {
  const nothing: Archived = { packed: [], packs: [], damaged: [], plans: [], marked: [], swept: [], bytes_freed: 0 };
  const history = await History.open(store);
  const isOn = history.catalog.retention.archive !== false;
  const retirees = isOn ? await findRetirees(history, options) : new Map<string, Retiree[]>();
  const products = new Set([...retirees.keys(), ...await archivedProducts(store)]);
  if (products.size === 0) return nothing;
  if (!await hasZstd()) return options.onNotice?.(`Nothing is archived: ${NO_ZSTD}.`), nothing;

  Archive.forget(store);
  const expunctions = expunctionsOf(history.head.root());
  const outcomes = await byProduct([...products], {
    sizeOf: async (id) => await unpackedBytes(store, id) + await plainBytes(store, retirees.get(id) ?? []),
    async work(id): Promise<Run["result"] & { spares: Spare[] }> {
      const packs = await ProductPacks.open(store, id, { ...options, expunctions });
      const run: Run = { packs, options, result: { packed: [], packs: [], damaged: [] } };
      if (!options.dryRun && expunctions.length > 0) await packs.purge();
      const holders = await packAll(run, retirees.get(id) ?? []);
      if (!options.dryRun) await packs.publish();
      const spares = [...holders, ...await sparePacks(run)];
      for (const [path, message] of packs.faults) run.result.damaged.push({ path, message });
      return { ...run.result, spares };
    },
  });
  const [packed, packs] = [outcomes.flatMap((one) => one.packed), outcomes.flatMap((one) => one.packs)];
  const [damaged, spares] = [outcomes.flatMap((one) => one.damaged), outcomes.flatMap((one) => one.spares)];
  // An expunge that ran meanwhile may have missed the packs that were being written.
  const latest = packs.length > 0 ? expunctionsOf((await History.open(store)).head.root()) : [];
  for (const productId of new Set(latest.slice(expunctions.length).map(({ product_id }) => product_id))) {
    await (await ProductPacks.open(store, productId, { ...options, expunctions: latest })).purge();
  }
  return { packed, packs, damaged, ...await sweepSpares(store, { ...options, spares }) };
}

/** The size of some editions' manifests and files, or infinity once that is not small. */
async function plainBytes(store: Store, editions: Retiree[]): Promise<number> {
  const sizes = await mapConcurrent(
    editions,
    store.concurrency,
    ({ product_id, edition_id }) => unlessDamaged(() => store.size(manifestPath(product_id, edition_id))),
  );
  const manifestBytes = sizes.reduce((sum: number, size) => sum + (size ?? Infinity), 0);
  if (manifestBytes > SMALL_BYTES) return Infinity;
  const listed = await filesOf(store, editions);
  return listed.reduce((sum, { files }) => sum + (isFinding(files) ? Infinity : totalBytes(files)), manifestBytes);
}

/** By product, in the order in which they were sealed. Only the records since the oldest of them was are read. */
async function findRetirees(history: History, options: ArchiveOptions): Promise<Map<string, Retiree[]>> {
  const { store } = history;
  const root = history.head.root();
  const tombstones = new Map<string, Set<string>>();
  for (const { product_id, edition_id } of [...root.block(RETIRED).values(), ...options.rehearsed ?? []]) {
    tombstones.set(product_id, (tombstones.get(product_id) ?? new Set()).add(edition_id));
  }
  const sought = new Map<string, VersionId | null>();
  await mapConcurrent([...tombstones], store.concurrency, async ([product_id, ids]) => {
    for (const { name: edition_id, isFolder } of await store.list(`products/${product_id}`)) {
      if (!isFolder || !ids.has(edition_id)) continue;
      const listed = await store.list(editionFolder(product_id, edition_id));
      if (listed.some(({ name }) => name === "manifest.json")) sought.set(editionKey({ product_id, edition_id }), null);
      else if (!options.dryRun) await store.dropEmptyFolders?.(editionFolder(product_id, edition_id));
    }
  });
  const found = new Map<string, Retiree[]>();
  if (sought.size === 0) return found;
  const expunctions = expunctionsOf(root);
  for await (const [version, record] of selectRecords(history, {})) {
    for (const { product_id, edition_id, entry } of stateChanges(record)) {
      const key = editionKey({ product_id, edition_id });
      if (!sought.has(key)) continue;
      const since = sought.get(key) ?? version;
      sought.set(key, since);
      if (!entry) continue;
      sought.delete(key);
      const expunged = ofEdition(expunctions, { product_id, edition_id });
      const retiree = { product_id, edition_id, manifest_sha256: entry.manifest_sha256, since, expunged };
      found.get(product_id)?.unshift(retiree) ?? found.set(product_id, [retiree]);
    }
    if (sought.size === 0) break;
  }
  return found;
}

/** The work on one product. */
interface Run {
  packs: ProductPacks;
  options: ArchiveOptions;
  result: Pick<Archived, "packed" | "packs" | "damaged">;
}

/** Packs the editions that no sound pack holds, and returns the plain copies that are then spare. */
async function packAll(run: Run, retirees: Retiree[]): Promise<Spare[]> {
  const { packs, options, result } = run;
  const isListed = ({ edition_id }: Retiree): boolean => packs.current.some((p) => p.editions.includes(edition_id));
  const spares: Spare[] = [];
  const failed = new Set<Retiree>();
  let wanting = retirees.filter((retiree) => !isListed(retiree));
  // The second round is for editions whose pack turns out to be damaged. It builds on no pack.
  for (const isSecond of [false, true]) {
    if (options.dryRun) { for (const retiree of wanting) failed.add(retiree), result.packed.push(idOf(retiree)); }
    else await fillPacks(run, { retirees: wanting, merges: !isSecond, failed });
    const unchecked = (isSecond ? wanting : retirees).filter((retiree) => !failed.has(retiree));
    wanting = [];
    for await (const listed of eachWithFiles(packs.store, unchecked)) {
      const [retiree, files] = [listed.edition, ownFiles(run, listed)];
      const holder = files && await holderOf(packs, { retiree, files });
      if (holder) {
        const { product_id, edition_id, manifest_sha256, since } = retiree;
        const edition = { product_id, edition_id, manifest_sha256 };
        spares.push({ path: manifestPath(product_id, edition_id), holder: holder.place.path, edition, since });
      } else if (files) wanting.push(retiree);
    }
  }
  return spares;
}

const idOf = ({ product_id, edition_id }: EditionId): EditionId => ({ product_id, edition_id });

/** An edition's manifest, and then the files that a pack must have. Null if the manifest is damaged, or swept meanwhile. */
function ownFiles({ result }: Run, { edition, files, isPacked, manifestBytes }: EditionFiles): EditionFile[] | null {
  if (isFinding(files)) return result.damaged.push({ path: files.path, message: files.message }), null;
  if (isPacked) return null;
  return [manifestFile(edition, manifestBytes!), ...files.filter((file) => isOwn(edition, file) && !file.expunged)];
}

/** The proved pack that has all of an edition. */
async function holderOf(
  packs: ProductPacks,
  { retiree, files }: { retiree: Retiree; files: EditionFile[] },
): Promise<Pack | null> {
  for (const { name } of packs.current.filter(({ editions }) => editions.includes(retiree.edition_id))) {
    const pack = await packs.proved(name);
    if (pack?.holds(retiree) && files.every(({ sha256, sizeBytes }) => pack.sizeOf(sha256) === sizeBytes)) return pack;
  }
  return null;
}

/** Adds editions to the newest pack until it is full, and then to new ones. Damaged editions go into `failed`. */
async function fillPacks(
  run: Run,
  { retirees, merges, failed }: { retirees: Retiree[]; merges: boolean; failed: Set<Retiree> },
): Promise<void> {
  const { packs, options, result } = run;
  const { store, productId } = packs;
  const newest = merges && retirees.length > 0 ? packs.current[0] : undefined;
  let base = newest && await packs.pack(newest.name) || undefined;
  const manifests = eachWithFiles(store, retirees);
  for (let next = 0; next < retirees.length;) {
    let packer = new Packer(store, { ...options, productId, base });
    if (packer.isFull) packer = new Packer(store, { ...options, productId });
    const added: Retiree[] = [];
    while (next < retirees.length && !packer.isFull) {
      const retiree = retirees[next++]!;
      const files = ownFiles(run, (await manifests.next()).value);
      try {
        if (files) await packer.add(retiree, files);
        if (files) added.push(retiree);
      } catch (error) {
        if (!isDamage(error)) throw error;
        result.damaged.push({ path: editionFolder(productId, retiree.edition_id), message: error.message });
      }
      if (added.at(-1) !== retiree) failed.add(retiree);
    }
    if (added.length === 0) return;
    const pack = await (packer.options.base
      ? packs.trying(base!.place.name, () => packs.add(packer))
      : packs.add(packer));
    base = pack ?? undefined;
    if (!pack) continue;
    result.packs.push({ path: pack.place.path, size: pack.place.size });
    for (const retiree of added) result.packed.push(idOf(retiree));
  }
}

/** The superseded packs that a proved one has made needless. */
async function sparePacks({ packs }: Run): Promise<Spare[]> {
  const spares: Spare[] = [];
  for (const old of packs.superseded) {
    const holder = await packs.replacementOf(old);
    if (holder) spares.push({ path: packs.pathOf(old.name), holder: holder.place.path });
  }
  return spares;
}
