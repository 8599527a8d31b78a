/** Moves many files on several threads, which keep one count of their progress, and all stop if one fails. */

import { AnnalsError, type Failure, unfinished } from "../base/errors.ts";
import type { Store } from "../store/store.ts";
import { runTasks, type Task } from "../store/tasks.ts";

const PROGRESS_EVERY_MS = 100;
/** What the threads share: the bytes that are done, and whether one has failed. */
const [DONE, FAILED] = [0, 1];

/** Adds to the bytes that are done. It throws if another thread has failed. */
export type Count = (sizeBytes: number) => void;

/** What one thread does. Its share and its result must be plain data. */
export type Work<I, O> = (store: Store, share: I, count: Count) => Promise<O>;

type Input<I> = { share: I; shared: BigInt64Array };

/** Null from a thread that stopped because another had failed. */
type Outcome<O> = { result: O } | { failure: Failure; message: string } | null;

/** `work` as its worker must serve it. The first thread can also `report`, since its timer may get no turn. */
export function asTask<I, O>(work: Work<I, O>, report?: () => void): Task<Input<I>, Outcome<O>> {
  return async function* (store, { share, shared }) {
    const count: Count = (sizeBytes) => {
      if (Atomics.load(shared, FAILED) !== 0n) throw unfinished("Cannot go on: another thread has failed");
      Atomics.add(shared, DONE, BigInt(sizeBytes));
      report?.();
    };
    try {
      yield { result: await work(store, share, count) };
    } catch (error) {
      const isFirst = Atomics.exchange(shared, FAILED, 1n) === 0n;
      if (!(error instanceof AnnalsError)) throw error;
      yield isFirst ? { failure: error.failure, message: error.message } : null;
    }
  };
}

/** Does `work` on each share, and returns the results in order. Nothing is still being written when it throws. */
export async function onThreads<I, O>(
  store: Store,
  { work, worker, shares, onDone }: { work: Work<I, O>; worker: URL; shares: I[]; onDone(sizeBytes: number): void },
): Promise<O[]> {
  const shared = new BigInt64Array(new SharedArrayBuffer(16));
  const report = (): void => onDone(Number(Atomics.load(shared, DONE)));
  const inputs = shares.map((share) => ({ share, shared }));
  const outcomes: Outcome<O>[] = [];
  const timer = setInterval(report, PROGRESS_EVERY_MS);
  try {
    for await (const outcome of runTasks(store, { task: asTask(work, report), worker, inputs })) outcomes.push(outcome);
  } finally {
    clearInterval(timer);
  }
  report();
  return outcomes.flatMap((outcome) => {
    if (outcome && "failure" in outcome) throw new AnnalsError(outcome.failure, outcome.message);
    return outcome ? [outcome.result] : [];
  });
}
