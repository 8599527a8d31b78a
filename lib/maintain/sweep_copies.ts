/** The last step of `prune`: marks redundant copies in the deletion log, and sweeps those marked a grace period ago. */

import { filterConcurrent, mapConcurrent } from "../base/concurrent.ts";
import { isFinding, stopAtErrors } from "../base/findings.ts";
import { PLAN_FILES } from "../base/limits.ts";
import { readDeletionLog } from "../chain/deletion_log.ts";
import { exists, readCatalog } from "../chain/objects.ts";
import { editionFolder } from "../format/paths.ts";
import { RETIRED } from "../format/root.ts";
import { editionKey } from "../read/changes.ts";
import { totalBytes } from "../read/files.ts";
import { eachWithFiles, type EditionFile, type EditionFiles } from "../read/needs.ts";
import { type Clock, nowUs } from "../store/clock.ts";
import type { Store } from "../store/store.ts";
import { writableHistory } from "../write/commit.ts";
import { type DryRunOptions, withLock } from "../write/writer.ts";
import { execute, planDeletion } from "./execute.ts";
import { markOrSweep } from "./plan.ts";
import { listedFiles, type RedundantCopy } from "./redundant.ts";

/** What came of the redundant copies. */
export interface Swept {
  /** The numbers of the new plans. */
  plans: number[];
  marked: string[];
  swept: string[];
  bytes_freed: number;
}

/** A copy in a batch. One whose grace period was over when the batch was made has the `files` that go before it. */
type Batched = RedundantCopy & { files?: EditionFile[] };

/** Marks or sweeps each copy. It takes the lock once for every {@link PLAN_FILES} files, so never for long. */
export async function sweepCopies(store: Store, copies: RedundantCopy[], options: DryRunOptions): Promise<Swept> {
  const result: Swept = { plans: [], marked: [], swept: [], bytes_freed: 0 };
  if (copies.length === 0) return result;
  const { sweep } = await readMarks(store, copies, options);
  let batch: Batched[] = copies.filter(({ path }) => !sweep.has(path));
  let count = 0;
  const flush = async (): Promise<void> => {
    await mapConcurrent(batch, store.concurrency, async (copy) => {
      if (copy.edition && copy.files?.length) copy.files = await listedFiles(store, copy.edition, copy.files);
    });
    await withLock(store, options, () => sweepBatch(store, { ...options, batch, result }));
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
  return result;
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
async function sweepBatch(
  store: Store,
  { batch, result, ...options }: DryRunOptions & { batch: Batched[]; result: Swept },
): Promise<void> {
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
