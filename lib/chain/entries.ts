/** Reads the entries of many stored leaves, on as many threads as that is worth. */

import { mapConcurrent } from "../base/concurrent.ts";
import { isFinding } from "../base/findings.ts";
import { claimField } from "../format/imported.ts";
import { decodeEntries, type Entry, entryOf, labelField, sealReasonIn } from "../format/leaf.ts";
import type { EditionId } from "../format/manifest.ts";
import type { VersionId } from "../format/paths.ts";
import type { ProductRef } from "../format/root.ts";
import { instantUs } from "../format/time.ts";
import type { Store } from "../store/store.ts";
import { runTasks, threadsFor } from "../store/tasks.ts";
import { sharedBuffer } from "../store/traits.ts";
import { MIN_GATHERED_LEAVES, readGathered } from "./gathered.ts";
import { readLeafBytes } from "./objects.ts";

/** Reading a leaf costs about as much as hashing this much. */
const LEAF_COST_BYTES = 64 * 1024;
/** Threads take this many leaves at a time, so that one that starts late does less. */
const LEAVES_A_TURN = 256;
const LEAF_BUFFER_BYTES = 64 * 1024;

/** An edition, as one version has it. */
export type Edition = Entry & { product_id: string };

/** The known fields of one of a product's entries. */
export function editionIn(product_id: string, entry: Entry): Edition {
  const description = sealReasonIn(entry);
  return {
    product_id,
    ...entryOf(entry),
    ...labelField(entry),
    ...description && { description },
    ...claimField(entry),
  };
}

/** The id of each product that has one of `editions`. */
export const productsOf = (
  editions: EditionId[],
): string[] => [...new Set(editions.map(({ product_id }) => product_id))];

/** Which editions are wanted. The default is all. */
interface EntryFilter {
  state?: string | string[];
  /** Only those that entered their state before this. */
  changedBeforeUs?: number;
}

/** Which leaves to read, and what is wanted of them. */
export interface EntryQuery extends EntryFilter {
  refs: ProductRef[];
  /** A checkpoint whose gathered leaves may have many of them. Their own objects are then not looked at. */
  checkpoint?: VersionId;
}

/** The wanted editions in a leaf's bytes. */
export function editionsIn(bytes: Uint8Array, ref: ProductRef, { state, changedBeforeUs }: EntryFilter): Edition[] {
  return decodeEntries(bytes, { ref, state })
    .filter(({ state_changed_at }) => changedBeforeUs === undefined || instantUs(state_changed_at) < changedBeforeUs)
    .map((entry) => editionIn(ref.product_id, entry));
}

type Turn = [start: number, editions: (Edition[] | null)[]];

/** The wanted editions of each leaf, or null for one that is absent or damaged. */
export async function storedEditions(
  store: Store,
  { checkpoint, ...query }: EntryQuery,
): Promise<(Edition[] | null)[]> {
  const { refs } = query;
  if (!checkpoint || refs.length < MIN_GATHERED_LEAVES) return await editionsOneByOne(store, query);
  const gathered = await readGathered(store, checkpoint);
  const others = refs.filter(({ leaf_sha256 }) => !gathered.has(leaf_sha256));
  const ofOthers = (await editionsOneByOne(store, { ...query, refs: others })).values();
  return refs.map((ref) => {
    const bytes = gathered.get(ref.leaf_sha256);
    return bytes ? editionsIn(bytes, ref, query) : ofOthers.next().value ?? null;
  });
}

async function editionsOneByOne(store: Store, query: EntryQuery): Promise<(Edition[] | null)[]> {
  const taken = new Int32Array(new SharedArrayBuffer(4));
  const threads = threadsFor(store, query.refs.length * LEAF_COST_BYTES);
  const inputs = Array(threads).fill({ ...query, taken, count: threads > 1 ? LEAVES_A_TURN : query.refs.length });
  const worker = new URL("./entries_worker.ts", import.meta.url);
  const turns = await Array.fromAsync(runTasks(store, { task: readTurns, worker, inputs }));
  return turns.flat().sort(([a], [b]) => a - b).flatMap(([, editions]) => editions);
}

/** The part of {@link storedEditions} that one thread does. It takes `count` leaves at a time, and adds them to `taken`, which all threads share. */
export async function* readTurns(
  store: Store,
  { refs, taken, count, ...filter }: EntryQuery & { taken: Int32Array; count: number },
): AsyncGenerator<Turn[]> {
  const into = sharedBuffer(store, new Uint8Array(LEAF_BUFFER_BYTES));
  const read = async (ref: ProductRef): Promise<Edition[] | null> => {
    const bytes = await readLeafBytes(store, ref, into);
    return isFinding(bytes) ? null : editionsIn(bytes, ref, filter);
  };
  const turns: Turn[] = [];
  for (let start; (start = Atomics.add(taken, 0, count)) < refs.length;) {
    turns.push([start, await mapConcurrent(refs.slice(start, start + count), store.concurrency, read)]);
  }
  yield turns;
}
