/** The second half of `prune`: packs retired editions with no lock, and then marks or sweeps what is redundant. */

import { present } from "../base/assert.ts";
import { filterConcurrent, mapConcurrent } from "../base/concurrent.ts";
import { isDamage, unlessDamaged } from "../base/errors.ts";
import { isFinding, stopAtErrors } from "../base/findings.ts";
import { PLAN_FILES } from "../base/limits.ts";
import { hasZstd, NO_ZSTD } from "../base/zstd.ts";
import { readDeletionLog } from "../chain/deletion_log.ts";
import { exists, readCatalog } from "../chain/objects.ts";
import { isArchiving } from "../format/catalog.ts";
import { expunctionsOf, ofEdition } from "../format/expunged.ts";
import type { EditionId } from "../format/manifest.ts";
import type { ListedPack } from "../format/pack.ts";
import { editionFolder, manifestPath, type VersionId } from "../format/paths.ts";
import { RETIRED } from "../format/root.ts";
import { Archive, archivedProducts } from "../read/archive.ts";
import { selectRecords } from "../read/chain.ts";
import { editionKey, stateChanges } from "../read/changes.ts";
import { totalBytes } from "../read/files.ts";
import { History } from "../read/history.ts";
import { eachWithFiles, type EditionFile, type EditionFiles, filesOf, type PinnedEdition } from "../read/needs.ts";
import { type Clock, nowUs } from "../store/clock.ts";
import type { Store } from "../store/store.ts";
import { writableHistory } from "../write/commit.ts";
import { type DryRunOptions, withLock } from "../write/writer.ts";
import { byProduct, SMALL_BYTES, unpackedBytes } from "./by_product.ts";
import { execute, planDeletion } from "./execute.ts";
import { Packer } from "./packer.ts";
import { markOrSweep } from "./plan.ts";
import { ProductPacks } from "./product_packs.ts";
import {
  filesToPack,
  listedFiles,
  type PlainEdition,
  type RedundantCopy,
  redundantEdition,
  redundantPacks,
} from "./redundant.ts";

/** What archiving did, or would do. */
export interface Archived {
  /** The editions that went into packs. */
  packed: EditionId[];
  /** The packs that were written. None in a dry run. */
  packs: { path: string; size: number }[];
  /** What is damaged, and so was left as it is. */
  damaged: { path: string; message: string }[];
  /** The numbers of the new plans. */
  plans: number[];
  marked: string[];
  swept: string[];
  bytes_freed: number;
}

/** A retired edition that still has a plain manifest. */
interface RetiredEdition extends PinnedEdition {
  /** The version that last retired it. */
  since: VersionId;
}

/** How to archive. `retiring` is what this prune retires, which a dry run has not put into the catalog. */
type ArchiveOptions = DryRunOptions & { retiring?: EditionId[] };

/** The work on one product, and what has come of it so far. */
interface Run extends Pick<Archived, "packed" | "packs" | "damaged"> {
  stored: ProductPacks;
  copies: RedundantCopy[];
}

/** Archives every retired edition. Whatever is damaged is left alone, and the rest is done. */
export async function archive(store: Store, options: ArchiveOptions): Promise<Archived> {
  const result: Archived = { packed: [], packs: [], damaged: [], plans: [], marked: [], swept: [], bytes_freed: 0 };
  const history = await History.open(store);
  const retired = Map.groupBy(
    isArchiving(history.catalog) ? await findRetired(history, options) : [],
    ({ product_id }) => product_id,
  );
  const products = new Set([...retired.keys(), ...await archivedProducts(store)]);
  if (products.size === 0) return result;
  if (!await hasZstd()) {
    options.onNotice?.(`Nothing is archived: ${NO_ZSTD}.`);
    return result;
  }

  Archive.forget(store);
  const expunctions = expunctionsOf(history.head.root());
  const runs = await byProduct([...products], {
    sizeOf: async (id) => await unpackedBytes(store, id) + await plainBytes(store, retired.get(id) ?? []),
    work: async (id) =>
      await archiveProduct(await ProductPacks.open(store, id, { ...options, expunctions }), retired.get(id) ?? []),
  });
  result.packed = runs.flatMap((run) => run.packed);
  result.packs = runs.flatMap((run) => run.packs);
  result.damaged = runs.flatMap((run) => run.damaged);
  // An expunge that ran meanwhile may have missed the packs that were being written.
  const latest = result.packs.length > 0 ? expunctionsOf((await History.open(store)).head.root()) : [];
  for (const productId of new Set(latest.slice(expunctions.length).map(({ product_id }) => product_id))) {
    await (await ProductPacks.open(store, productId, { ...options, expunctions: latest })).purge();
  }
  await sweepCopies(store, runs.flatMap((run) => run.copies), { ...options, result });
  return result;
}

/** Packs the editions that no sound pack holds, and finds the plain copies and old packs that are then redundant. */
async function archiveProduct(stored: ProductPacks, editions: RetiredEdition[]): Promise<Omit<Run, "stored">> {
  const run: Run = { stored, packed: [], packs: [], damaged: [], copies: [] };
  const isListed = (edition: RetiredEdition): boolean => stored.listing(edition).length > 0;
  const fresh = editions.filter((edition) => !isListed(edition));
  if (stored.options.dryRun) {
    run.packed = [...fresh, ...await proveEditions(run, editions.filter(isListed))].map(idOf);
  } else {
    if (stored.options.expunctions.length > 0) await stored.purge();
    const failed = await fillPacks(run, fresh, stored.current[0]);
    const unheld = await proveEditions(run, editions.filter((edition) => !failed.has(edition)));
    // The packs that list these have turned out to be damaged, so they go into one that builds on no other.
    const failedAgain = await fillPacks(run, unheld);
    await proveEditions(run, unheld.filter((edition) => !failedAgain.has(edition)));
    await stored.publish();
  }
  const copies = run.copies.concat(await redundantPacks(stored, stored.superseded));
  const damaged = run.damaged.concat(Array.from(stored.faults, ([path, message]) => ({ path, message })));
  return { packed: run.packed, packs: run.packs, damaged, copies };
}

/** The size of some editions' manifests and files, or infinity once that is not small. */
async function plainBytes(store: Store, editions: RetiredEdition[]): Promise<number> {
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

/**
 * The retired editions that still have a plain manifest, in the order of their last entries. A tombstone lacks the
 * manifest's hash, so the records are read back until each edition's last entry has been seen.
 */
async function findRetired(history: History, options: ArchiveOptions): Promise<RetiredEdition[]> {
  const { store } = history;
  const root = history.head.root();
  const tombstones = [...root.block(RETIRED).values(), ...options.retiring ?? []];
  // Each edition that is still sought, with the newest version that has been seen to change it.
  const sought = new Map<string, VersionId | null>();
  const products = [...Map.groupBy(tombstones, ({ product_id }) => product_id)];
  await mapConcurrent(products, store.concurrency, async ([product_id, editions]) => {
    const ids = new Set(editions.map(({ edition_id }) => edition_id));
    for (const { name: edition_id, isFolder } of await store.list(`products/${product_id}`)) {
      if (!isFolder || !ids.has(edition_id)) continue;
      const listed = await store.list(editionFolder(product_id, edition_id));
      if (listed.some(({ name }) => name === "manifest.json")) sought.set(editionKey({ product_id, edition_id }), null);
      else if (!options.dryRun) await store.dropEmptyFolders?.(editionFolder(product_id, edition_id));
    }
  });
  const found: RetiredEdition[] = [];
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
      found.push({ product_id, edition_id, manifest_sha256: entry.manifest_sha256, since, expunged });
    }
    if (sought.size === 0) break;
  }
  return found.reverse();
}

const idOf = ({ product_id, edition_id }: EditionId): EditionId => ({ product_id, edition_id });

/** An edition as its plain manifest lists it. Null if that has been swept meanwhile, or is damaged, which is noted. */
function plainOf(run: Run, { edition, files, isPacked, manifestBytes }: EditionFiles): PlainEdition | null {
  if (isFinding(files)) run.damaged.push({ path: files.path, message: files.message });
  if (isFinding(files) || isPacked) return null;
  return { edition, files, manifestBytes: present(manifestBytes, "the size of a manifest that was read") };
}

/** Notes the plain copy of each edition that a proved pack holds, and returns the editions that none holds. */
async function proveEditions(run: Run, editions: RetiredEdition[]): Promise<RetiredEdition[]> {
  const unheld: RetiredEdition[] = [];
  for await (const listed of eachWithFiles(run.stored.store, editions)) {
    const plain = plainOf(run, listed);
    const copy = plain && await redundantEdition(run.stored, plain);
    if (copy) run.copies.push({ ...copy, since: listed.edition.since });
    else if (plain) unheld.push(listed.edition);
  }
  return unheld;
}

/** Adds editions to the pack `newest` until it is full, and then to new ones. Returns those that could not be read. */
async function fillPacks(run: Run, editions: RetiredEdition[], newest?: ListedPack): Promise<Set<RetiredEdition>> {
  const { stored } = run;
  const { store, productId, options } = stored;
  const failed = new Set(editions);
  let base = newest && editions.length > 0 && await stored.pack(newest.name) || undefined;
  const manifests = eachWithFiles(store, editions);
  for (let left = editions.length; left > 0;) {
    let packer = new Packer(store, { ...options, productId, base });
    if (packer.isFull) packer = new Packer(store, { ...options, productId });
    const added: EditionId[] = [];
    for (; left > 0 && !packer.isFull; left--) {
      const listed: EditionFiles & { edition: RetiredEdition } = (await manifests.next()).value;
      const [{ edition }, plain] = [listed, plainOf(run, listed)];
      if (!plain) continue;
      try {
        await packer.add(edition, filesToPack(plain));
        added.push(idOf(edition));
        failed.delete(edition);
      } catch (error) {
        if (!isDamage(error)) throw error;
        run.damaged.push({ path: editionFolder(productId, edition.edition_id), message: error.message });
      }
    }
    if (added.length === 0) break;
    // Damage that is met while the old pack's frames are copied is that pack's.
    const old = packer.options.base?.place.name;
    base = await (old ? stored.trying(old, () => stored.add(packer)) : stored.add(packer)) ?? undefined;
    if (!base) continue;
    run.packs.push({ path: base.place.path, size: base.place.size });
    run.packed.push(...added);
  }
  return failed;
}

type SweepOptions = DryRunOptions & { result: Archived };

/** A copy in a batch. One whose grace period was over when the batch was made has the `files` that go before it. */
type Batched = RedundantCopy & { files?: EditionFile[] };

/** Marks or sweeps each copy, and adds that to `result`. It takes the lock for {@link PLAN_FILES} files at a time. */
async function sweepCopies(store: Store, copies: RedundantCopy[], options: SweepOptions): Promise<void> {
  if (copies.length === 0) return;
  const { sweep } = await readMarks(store, copies, options);
  let batch: Batched[] = copies.filter(({ path }) => !sweep.has(path));
  let count = 0;
  const flush = async (): Promise<void> => {
    await mapConcurrent(batch, store.concurrency, async (copy) => {
      if (copy.edition && copy.files?.length) copy.files = await listedFiles(store, copy.edition, copy.files);
    });
    await withLock(store, options, () => sweepBatch(store, batch, options));
    [batch, count] = [[], 0];
  };
  const due = copies.filter(({ path }) => sweep.has(path));
  const manifests = eachWithFiles(store, due.flatMap(({ edition }) => edition ?? []));
  for (const copy of due) {
    const files: EditionFiles["files"] = copy.edition ? (await manifests.next()).value.files : [];
    if (isFinding(files)) continue;
    batch.push({ ...copy, files });
    count += files.length + 1;
    if (count >= PLAN_FILES) await flush();
  }
  if (batch.length > 0) await flush();
}

/** Reads the deletion log, to tell the copies that need a mark from those whose grace period is over. */
async function readMarks(store: Store, copies: RedundantCopy[], clock: Clock) {
  const { catalog_id, retention } = await readCatalog(store);
  const [log, startedUs] = [await readDeletionLog(store, catalog_id), await nowUs(store, clock)];
  const unwanted = new Map(copies.map(({ path, since }) => [path, since ?? null]));
  return { log, startedUs, ...markOrSweep(unwanted, { expiries: log.expiries, retention, nowUs: startedUs }) };
}

/**
 * Under the lock, makes one plan and carries it out. The proof was made with no lock, so this checks again that each
 * edition is retired, and that the pack which holds each copy is there.
 */
async function sweepBatch(store: Store, batch: Batched[], { result, ...options }: SweepOptions): Promise<void> {
  const { head, catalog } = await writableHistory(store);
  const tombstones = head.root().block(RETIRED);
  const copies = batch.filter(({ edition }) => !edition || tombstones.get(editionKey(edition)));
  const { log, startedUs, marks, sweep } = await readMarks(store, copies, options);
  stopAtErrors(log.findings, `sweep ${store.location}`);
  const going = await filterConcurrent(copies, store.concurrency, async ({ path, holder, files }) => {
    const size = files && sweep.has(path) && await exists(store, holder) ? await store.size(path) : null;
    if (size !== null) result.bytes_freed += size + totalBytes(files ?? []);
    return size !== null;
  });
  const swept = going.map(({ path }) => path);
  const editionFiles = going.flatMap(({ files = [] }) => files.map(({ path }) => path));
  const decision = { roots: [], marks, sweep: swept, editionFiles, irreplaceable: new Set<string>(), unfinished: [] };
  const deletion = await planDeletion(store, { ...options, catalog, log, head: head.id, startedUs, decision });
  if (!deletion.entry) return;
  result.plans.push(deletion.entry.plan.plan);
  result.marked = result.marked.concat(marks);
  result.swept = result.swept.concat(swept);
  if (options.dryRun) return;
  await execute(store, deletion);
  for (const { edition } of going) {
    if (edition) await store.dropEmptyFolders?.(editionFolder(edition.product_id, edition.edition_id));
  }
}
