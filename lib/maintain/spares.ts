/** Marks, and after the grace period sweeps, the plain copies and old packs whose content a proved pack has. */

import { mapConcurrent } from "../base/concurrent.ts";
import { isFinding, stopAtErrors } from "../base/findings.ts";
import { readDeletionLog } from "../chain/deletion_log.ts";
import { readCatalog } from "../chain/objects.ts";
import { editionFolder, type VersionId } from "../format/paths.ts";
import { RETIRED, tombstoneKey } from "../format/root.ts";
import { totalBytes } from "../read/files.ts";
import { eachWithFiles, type EditionFiles, type PinnedEdition } from "../read/needs.ts";
import { nowUs } from "../store/clock.ts";
import { filesBelow, type Store } from "../store/store.ts";
import { writableHistory } from "../write/commit.ts";
import { type DryRunOptions, withLock } from "../write/writer.ts";
import { draftPlan, execute } from "./execute.ts";
import { markOrSweep } from "./plan.ts";

/** One plan deletes about this many files at most, so that the lock is never held for long. */
const FILES_PER_PLAN = 20_000;

/** A second copy. In the deletion log, an edition's manifest stands for its files too, and is deleted after them. */
export interface Spare {
  /** A pack, or an edition's manifest. */
  path: string;
  /** The pack that this run proved to hold the same. */
  holder: string;
  edition?: PinnedEdition;
  /** A mark from before this version does not count. */
  since?: VersionId;
}

/** What came of the spares. */
export interface Swept {
  /** The numbers of the new plans. */
  plans: number[];
  marked: string[];
  swept: string[];
  bytes_freed: number;
}

/** A spare that is due, with the files that go before it. */
type Due = Spare & { files: { path: string; sizeBytes: number }[] };

/** Marks the spares that are not marked, and sweeps those whose grace period is over. */
export async function sweepSpares(
  store: Store,
  { spares, ...options }: DryRunOptions & { spares: Spare[] },
): Promise<Swept> {
  const result: Swept = { plans: [], marked: [], swept: [], bytes_freed: 0 };
  if (spares.length === 0) return result;
  const { sweep } = await sortSpares(store, { ...options, spares });
  let batch: Due[] = spares.filter(({ path }) => !sweep.has(path)).map((spare) => ({ ...spare, files: [] }));
  let count = 0;
  const flush = async (): Promise<void> => {
    const stored = await mapConcurrent(batch, store.concurrency, (one) => withStoredFiles(store, one));
    await withLock(store, options, () => settle(store, { ...options, batch: stored, due: sweep, result }));
    [batch, count] = [[], 0];
  };
  const due = spares.filter(({ path }) => sweep.has(path));
  const manifests = eachWithFiles(store, due.flatMap(({ edition }) => edition ?? []));
  for (const spare of due) {
    const { files }: Pick<EditionFiles, "files"> = spare.edition ? (await manifests.next()).value : { files: [] };
    if (isFinding(files)) continue;
    batch.push({ ...spare, files });
    if ((count += files.length + 1) >= FILES_PER_PLAN) await flush();
  }
  if (batch.length > 0) await flush();
  return result;
}

async function sortSpares(store: Store, { spares, ...options }: DryRunOptions & { spares: Spare[] }) {
  const { catalog_id, retention } = await readCatalog(store);
  const [log, startedUs] = [await readDeletionLog(store, catalog_id), await nowUs(store, options)];
  const unwanted = new Map(spares.map(({ path, since }) => [path, since ?? null]));
  return { log, startedUs, ...markOrSweep(unwanted, { expiries: log.expiries, retention, nowUs: startedUs }) };
}

/** A spare with only those files that its edition's folder has. A listing follows no link, so neither does a sweep. */
async function withStoredFiles(store: Store, spare: Due): Promise<Due> {
  const { edition, files } = spare;
  if (!edition || files.length === 0) return spare;
  // macOS may list a name in another form than it was written in.
  const stored = new Set(
    (await filesBelow(store, editionFolder(edition.product_id, edition.edition_id))).map((path) => path.normalize()),
  );
  return { ...spare, files: files.filter(({ path }) => stored.has(path.normalize())) };
}

/** Under the lock, makes and carries out one plan. Editions may have come back since they were packed. */
async function settle(
  store: Store,
  { batch, due, result, ...options }: DryRunOptions & { batch: Due[]; due: Set<string>; result: Swept },
): Promise<void> {
  const { head, catalog } = await writableHistory(store);
  const tombstones = head.root().block(RETIRED);
  const spares = batch.filter(({ edition }) =>
    !edition || tombstones.get(tombstoneKey(edition.product_id, edition.edition_id))
  );
  const { log, startedUs, marks, sweep } = await sortSpares(store, { ...options, spares });
  stopAtErrors(log.findings, `sweep ${store.location}`);
  const ripe = spares.filter(({ path }) => sweep.has(path) && due.has(path));
  const sizes = await mapConcurrent(
    ripe,
    store.concurrency,
    async ({ path, holder }) => await store.size(holder) === null ? null : await store.size(path),
  );
  const going = ripe.filter((_, i) => sizes[i] !== null);
  const decision = {
    roots: [],
    marks,
    sweep: going.map(({ path }) => path),
    listed: going.flatMap(({ files }) => files.map(({ path }) => path)),
    irreplaceable: new Set<string>(),
    unfinished: [],
  };
  const context = { ...options, catalog, log, head: head.id, startedUs, decision };
  const plan = await draftPlan(store, context);
  if (!plan) return;
  if (!options.dryRun) {
    await execute(store, { ...context, plan });
    for (const { edition } of going) {
      if (edition) await store.dropEmptyFolders?.(editionFolder(edition.product_id, edition.edition_id));
    }
  }
  result.plans.push(plan.plan.plan);
  result.marked = result.marked.concat(marks);
  result.swept = result.swept.concat(decision.sweep);
  ripe.forEach(({ files }, i) => result.bytes_freed += sizes[i] === null ? 0 : sizes[i]! + totalBytes(files));
}
