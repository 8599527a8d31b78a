/** Spreads work on a catalog over the cores. Small jobs, and most on a remote store, use one thread. */

import { sleep } from "../base/concurrent.ts";
import { BYTES_PER_THREAD, MAX_THREADS } from "../base/limits.ts";
import { serveThread, Thread } from "../base/threads.ts";
import type { Store, StorePlace } from "./store.ts";

/** Part of a job. Its input and what it yields cross threads, so they must be plain data. */
export type Task<I, O> = (store: Store, input: I) => AsyncGenerator<O>;

/**
 * How many threads are worth using for work that costs as much as hashing `costBytes`. In a bucket only work that writes
 * nothing there may be shared, and only the bytes that it downloads count: the rest is waiting.
 */
export function threadsFor(store: Store, costBytes: number, { downloadBytes = 0 } = {}): number {
  const place = store.place?.();
  if (!place) return 1;
  const sharedBytes = place.bucket ? downloadBytes : costBytes;
  return Math.max(1, Math.min(navigator.hardwareConcurrency, MAX_THREADS, Math.floor(sharedBytes / BYTES_PER_THREAD)));
}

/**
 * Deals `items` into at most `count` shares of about the same cost. Cheap ones stay with their neighbours, so that two
 * threads seldom wait for one folder or unpack one frame.
 */
export function shareOut<T>(items: T[], { count, costOf }: { count: number; costOf(item: T): number }): T[][] {
  if (Math.min(count, items.length) <= 1) return [items];
  const shares = Array.from({ length: count }, () => ({ items: [] as T[], cost: 0 }));
  const fairCost = items.reduce((sum, item) => sum + costOf(item), 0) / count;
  const isDear = (item: T): boolean => costOf(item) > fairCost / 16;
  const lightest = (): typeof shares[number] => shares.reduce((a, b) => b.cost < a.cost ? b : a);
  const dearestFirst = items.filter(isDear).sort((a, b) => costOf(b) - costOf(a));
  const cheap = items.filter((item) => !isDear(item));
  let share = lightest();
  for (const item of dearestFirst.concat(cheap)) {
    share.items.push(item);
    share.cost += costOf(item);
    if (isDear(item) || share.cost >= fairCost) share = lightest();
  }
  return shares.map((share) => share.items).filter(({ length }) => length > 0);
}

/**
 * Runs `task` on the first input in this thread and on each other in its own, and yields the results in order.
 * `worker` is a module that passes the same task to {@link serveTask}.
 */
export async function* runTasks<I, O>(
  store: Store,
  { task, worker, inputs }: { task: Task<I, O>; worker: URL; inputs: I[] },
): AsyncGenerator<O> {
  const place = store.place?.();
  const threads = place === undefined ? [] : inputs.slice(1).map((input) => new Thread<O>(worker, { place, input }));
  try {
    // A thread starts, and is sent its input, only when the event loop turns.
    if (threads.length > 0) await sleep(0);
    for (const input of inputs.slice(0, inputs.length - threads.length)) yield* task(store, input);
    for (const thread of threads) yield* thread.results();
  } finally {
    for (const thread of threads) thread.stop();
  }
}

/** Makes this thread a worker for {@link runTasks}. */
export function serveTask<I, O>(task: Task<I, O>): void {
  serveThread(async function* ({ place, input }: { place: StorePlace; input: I }) {
    // Loaded only here, so that code which merely shares out work depends on no back end.
    if (place.bucket) yield* task(new (await import("./s3/s3.ts")).S3Store(place.bucket), input);
    else yield* task(new (await import("./disk.ts")).DiskStore(place.folder), input);
  });
}
