/**
 * Turns a decision to delete into a plan, and carries that out. A stored plan covers each deletion before it happens.
 * There, a manifest's path stands for its edition's files.
 */

import { toBase64, toText } from "../base/bytes.ts";
import { filterConcurrent, inGroups, mapConcurrent } from "../base/concurrent.ts";
import { unlessDamaged } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { BATCH_FILES } from "../base/limits.ts";
import { type DeletionLog, type Expiry, rootKey } from "../chain/deletion_log.ts";
import { storedRootSha256 } from "../chain/objects.ts";
import type { Catalog } from "../format/catalog.ts";
import { donePath, leafPath, planPath, type RootId, rootPath } from "../format/paths.ts";
import type { Done, Plan, Salvage } from "../format/plan.ts";
import { PRODUCTS } from "../format/root.ts";
import { encodeStored } from "../format/shape.ts";
import { formatInstant } from "../format/time.ts";
import { readHead } from "../sources/head.ts";
import { nowUs } from "../store/clock.ts";
import { createAll, type Store } from "../store/store.ts";
import { checkLimit, writeCatalog, type WriteOptions } from "../write/writer.ts";
import type { Decision, Deletions } from "./plan.ts";
import { reclaim } from "./reclaim.ts";

/** A decision, and the state of the catalog that it was made in. */
export interface PlanContext extends WriteOptions {
  decision: Decision;
  catalog: Catalog;
  log: DeletionLog;
  head: RootId;
  /** When the run began. The grace period of its marks starts then. */
  startedUs: number;
}

/** All that {@link execute} needs. A dry run stops when it has this. */
export interface PlannedDeletion extends PlanContext {
  /** The new entry of the deletion log, and its bytes. Null if the decision leaves nothing for a new plan to do. */
  entry: Expiry & { bytes: Uint8Array } | null;
}

/** Works out the plan for a decision. It writes nothing. */
export async function planDeletion(store: Store, context: PlanContext): Promise<PlannedDeletion> {
  const { decision, catalog, log } = context;
  const { roots, marks, sweep } = decision;
  if (roots.length + marks.length + sweep.length === 0) return { ...context, entry: null };
  const irreplaceable = sweep.filter((path) => decision.irreplaceable.has(path));
  const plan: Plan = {
    catalog_id: catalog.catalog_id,
    plan: log.last + 1,
    previous_plan_sha256: log.expiries.at(-1)?.plan_sha256 ?? null,
    expired_at: formatInstant(context.startedUs),
    actor: context.actor,
    reason: context.reason ?? "",
    head: context.head,
    expired_through: roots.reduce((highest, { seq }) => Math.max(highest, seq), catalog.expired_through),
    roots,
    marks,
    sweep,
    salvage: await mapConcurrent(irreplaceable, store.concurrency, (path) => salvage(store, path)),
  };
  const bytes = encodeStored(plan);
  checkLimit(planPath(plan.plan), bytes.length);
  return { ...context, entry: { plan, plan_sha256: sha256(bytes), done: null, bytes } };
}

/** The content of an object that nothing can rebuild, for the plan that sweeps it to keep. */
async function salvage(store: Store, path: string): Promise<Salvage> {
  const bytes = await store.read(path) ?? new Uint8Array();
  const text = await unlessDamaged(() => toText(bytes));
  return text === null ? { path, base64: toBase64(bytes) } : { path, text };
}

/** Finishes the plans that were cut short, and then stores the new plan and carries it out. Returns what it spared. */
export async function execute(
  store: Store,
  { decision, catalog, entry, ...options }: PlannedDeletion,
): Promise<string[]> {
  const spared: string[][] = [];
  // `catalog` already accounts for every stored plan, and a run that was cut short may not have written that down.
  if (decision.unfinished.length > 0) await writeCatalog(store, catalog);
  for (const rest of decision.unfinished) spared.push(await carryOut(store, rest, options));
  if (entry) {
    const { plan, bytes } = entry;
    await createAll(store, [{ path: planPath(plan.plan), content: bytes }]);
    await writeCatalog(store, { ...catalog, expired_through: plan.expired_through, last_plan: plan.plan });
    spared.push(await carryOut(store, { ...decision, expiry: entry }, options));
  }
  return spared.flat();
}

/** Deletes what a stored plan names, and creates its done entry. Returns the paths that were to go, and are still there. */
async function carryOut(
  store: Store,
  deletions: Deletions & { expiry: Expiry },
  options: WriteOptions,
): Promise<string[]> {
  const deleteAll = async (task: string, paths: string[]): Promise<void> => {
    let done = 0;
    for (const batch of inGroups(paths, BATCH_FILES)) {
      await store.delete(batch);
      done += batch.length;
      options.onProgress?.(task, { done, total: paths.length });
    }
  };
  await deleteAll("Deleting roots", deletions.roots.map(({ seq }) => rootPath(seq)));
  await deleteAll("Sweeping plain copies", deletions.editionFiles ?? []);
  await deleteAll("Sweeping", await withoutHeadLeaves(store, await reclaim(store, deletions.sweep)));

  // The done entry lists what is gone. That includes what an earlier run of this plan deleted before it was cut short.
  const { plan, plan_sha256 } = deletions.expiry;
  const deleted = new Set(deletions.roots.map(rootKey));
  const isGone = async (id: RootId): Promise<boolean> =>
    deleted.has(rootKey(id)) || await storedRootSha256(store, id.seq) !== id.root_sha256;
  const roots = await filterConcurrent(plan.roots, store.concurrency, isGone);
  // A store may decline to delete an object that has been written again meanwhile.
  const swept = await filterConcurrent(plan.sweep, store.concurrency, async (path) => await store.size(path) === null);
  const done_at = formatInstant(await nowUs(store, options));
  const done: Done = { catalog_id: plan.catalog_id, plan: plan.plan, plan_sha256, done_at, roots, swept };
  await createAll(store, [{ path: donePath(plan.plan), content: encodeStored(done) }]);
  const gone = new Set(swept);
  return deletions.sweep.filter((path) => !gone.has(path));
}

/** Leaves out the head's leaves. A writer whose lock had lapsed may have committed since the plan was made. */
async function withoutHeadLeaves(store: Store, sweep: string[]): Promise<string[]> {
  if (sweep.length === 0) return sweep;
  const products = (await readHead(store)).root().block(PRODUCTS).values();
  const named = new Set(products.map(({ leaf_sha256 }) => leafPath(leaf_sha256)));
  return sweep.filter((path) => !named.has(path));
}
