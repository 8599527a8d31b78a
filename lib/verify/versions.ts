/** Proves every recorded version, sharing the chain out between threads. */

import { stopIfAborted } from "../base/abort.ts";
import { lastOf } from "../base/assert.ts";
import { isDamage, isUnfinished } from "../base/errors.ts";
import { type Finding, finding } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import { type DeletionLog, plannedRoots, rootKey } from "../chain/deletion_log.ts";
import { isLink } from "../chain/link.ts";
import { newestOf, type Slot, type Version } from "../chain/timeline.ts";
import { byChainOrder, rootPath } from "../format/paths.ts";
import type { Pin } from "../format/pin.ts";
import type { Store } from "../store/store.ts";
import { runTasks, threadsFor } from "../store/tasks.ts";
import { checkSpan, type Mender, type SpanInput, type SpanResult, type VersionsChecked } from "./span.ts";

/** Replaying a byte of a record costs about as much as hashing this many. */
const RECORD_COST = 50;

/** Starting from a stored root means reading its leaves, which costs about as much as hashing it this many times. */
const START_COST = 300;

const SIZE_SAMPLES = 32;

interface VersionsOptions extends Observer {
  slots: Slot[];
  log: DeletionLog;
  /** The slots up to this pin were proved before, and the first is only what proving starts from. */
  since?: Pin;
  /** Prove only the last version. */
  headOnly?: boolean;
  /** Prove the records, and do not look at what is stored. */
  recordsOnly?: boolean;
  /** Prove only the slots from `first` to before `end`. The one before them must be stored. */
  range?: { first: number; end: number };
  /** Make a finding of a stored root or leaf that cannot be read, and go on. */
  goesOn?: boolean;
  mend?: Mender;
}

/** Rebuilds and hashes every version, and compares whatever is stored of it. */
export async function checkVersions(store: Store, options: VersionsOptions): Promise<VersionsChecked> {
  const { slots, since, log, mend, recordsOnly = false, goesOn = false } = options;
  const { first, end } = options.range ?? { first: 0, end: slots.length };
  const isExcused = excuses(slots, log);
  const isRequired = (slot: Slot): boolean => !isExcused(slot) && !(since && byChainOrder(slot, since) < 0);
  const expectations = slots.map((slot, index) => ({ slot, index, isRequired: isRequired(slot) }));
  const proveFrom = (starts: number[]): Promise<VersionsChecked> => {
    const inputs = starts.map((start, i): SpanInput => {
      const base = start > 0 ? slots[start - 1] as Version : null;
      return { base, expectations: expectations.slice(start, starts[i + 1] ?? end), recordsOnly, goesOn, mend };
    });
    return proveSpans(store, inputs, options);
  };

  const canFollow = (slot: Slot): boolean => isLink(slot) && isRequired(slot) && (!recordsOnly || slot.checkpoint);
  let starts = [first];
  if (options.headOnly) starts = [slots.slice(0, -1).findLastIndex(canFollow) + 1];
  else if (!mend && slots.every(isLink)) {
    starts = (await threadStarts(store, slots.slice(first, end), canFollow)).map((start) => first + start);
  }
  if (since) starts = [1, ...starts.filter((start) => start > 1)];
  try {
    return await proveFrom(starts);
  } catch (error) {
    // A span that starts from a stored version needs to read it. One from the start of the history does not.
    if (lastOf(starts) > 0 && (isDamage(error) || (goesOn && isUnfinished(error)))) return await proveFrom([0]);
    throw error;
  }
}

/** Tells which versions' roots may be absent. No plan excuses a checkpoint or the newest two. */
export function excuses(slots: Slot[], log: DeletionLog): (slot: Slot) => boolean {
  const planned = plannedRoots(log);
  const newestTwo = newestOf(slots, 2);
  // After two restores, the roots may be from a backup in which another version had this `seq`, and had expired.
  const expiredWhenLost = new Set(
    slots.filter((slot) => slot.lost && planned.has(rootKey(slot))).map(({ seq }) => seq),
  );
  return (slot) =>
    slot.lost || slot.root_sha256 === null ||
    (planned.has(rootKey(slot)) && !slot.checkpoint && !newestTwo.has(slot)) ||
    (expiredWhenLost.has(slot.seq) && slot.restore_epoch < lastOf(slots).restore_epoch);
}

/** Where each thread starts: just after a stored version, and so that each has about the same to do. */
async function threadStarts(store: Store, versions: Version[], canFollow: (slot: Slot) => boolean): Promise<number[]> {
  if (threadsFor(store, Infinity) === 1) return [0];
  const possible = versions.slice(0, -1).flatMap((version, index) => canFollow(version) ? index : []);
  const rootBytes = await estimateRootSizes(store, versions, possible);
  let total = 0;
  const costSoFar = versions.map(({ sizeBytes }, index) => total += rootBytes[index]! + RECORD_COST * sizeBytes);
  const count = threadsFor(store, total);
  // Every thread but the first must read its base's leaves before it begins, so it gets a little less to prove.
  const startCost = Math.min(START_COST * (rootBytes.at(-1) ?? 0), total / count / 4);
  const share = (total + startCost * (count - 1)) / count;
  const starts = new Set([0]);
  for (let i = 1; i < count && possible.length > 0; i++) {
    const miss = (index: number): number => Math.abs(costSoFar[index]! - (share * i - startCost * (i - 1)));
    starts.add(possible.reduce((best, index) => miss(index) < miss(best) ? index : best) + 1);
  }
  return [...starts];
}

/** Roots grow with their catalog. Each is taken to be as large as the next of a few that are measured. */
async function estimateRootSizes(store: Store, versions: Version[], stored: number[]): Promise<number[]> {
  const every = Math.ceil(stored.length / SIZE_SAMPLES);
  const measured = new Set([...stored.filter((_, i) => i % every === 0), versions.length - 1]);
  const sizes = new Array<number>(versions.length);
  for (let index = versions.length - 1, sizeBytes = 0; index >= 0; index--) {
    // Whatever is wrong with a root is met when it is read.
    const found = measured.has(index) ? await store.size(rootPath(versions[index]!.seq)).catch(() => null) : null;
    sizes[index] = sizeBytes = found ?? sizeBytes;
  }
  return sizes;
}

async function proveSpans(store: Store, inputs: SpanInput[], { onProgress }: Observer): Promise<VersionsChecked> {
  const total = inputs.reduce((sum, { expectations }) => sum + expectations.length, 0);
  const results: SpanResult[] = [];
  let done = 0;
  const worker = new URL("./span_worker.ts", import.meta.url);
  for await (const item of runTasks(store, { task: checkSpan, worker, inputs })) {
    await stopIfAborted();
    if (typeof item !== "number") results.push(item);
    // The other threads are heard from only after this one, and go at about its pace.
    else if (results.length === 0) {
      onProgress?.("Proving versions", { done: Math.min(total, done += item * inputs.length), total });
    }
  }
  return merge(results);
}

function merge(results: SpanResult[]): VersionsChecked {
  const sum = (key: "rebuilt" | "roots" | "leaves"): number => results.reduce((sum, span) => sum + span[key], 0);
  // Every other span ends with a stored root, since the next starts from it.
  const last = lastOf(results);
  const tail = last.findings.splice(last.beforeTail).map(asTailLost);
  const findings = [...results.flatMap(({ findings }) => findings), ...tail];
  return { rebuilt: sum("rebuilt"), roots: sum("roots"), leaves: sum("leaves"), findings };
}

function asTailLost(found: Finding): Finding {
  const message = "the history goes on to this version, and its root is missing";
  return found.code === "root-missing" ? finding("tail-lost", { path: found.path, message }) : found;
}
