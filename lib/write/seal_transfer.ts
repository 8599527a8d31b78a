/** Reads the files of a seal, on several threads: hashes them, and stores or shares those that are given a place. */

import { stopIfAborted } from "../base/abort.ts";
import { present } from "../base/assert.ts";
import { inGroups } from "../base/concurrent.ts";
import { sized } from "../base/content.ts";
import { AnnalsError, type Failure, unfinished } from "../base/errors.ts";
import { hasher } from "../base/hash.ts";
import { BATCH_FILES, PLAN_FILES } from "../base/limits.ts";
import { isUnchanged, type LocalFile, streamLocal } from "../base/local.ts";
import type { Observer } from "../base/progress.ts";
import type { WantedFile } from "../content/plan.ts";
import { createAll, type NewObject, type Store } from "../store/store.ts";
import { runTasks, shareOut, threadsFor } from "../store/tasks.ts";

/** Opening a file costs about as much as hashing this much. */
const FILE_COST_BYTES = 32 * 1024;
/** After this much work a thread lets its timers run, since progress and the seal's claim depend on them. */
const TURN_BYTES = 32 * 1024 * 1024;
const PROGRESS_EVERY_MS = 100;
/** What the threads share: the bytes that are done, and whether one has failed. */
const [DONE, FAILED] = [0, 1];

/** A file of a seal. */
export interface SealFile extends LocalFile {
  /** Known once it has been read. */
  sha256?: string;
  /** Its place in the catalog. Without one it is only hashed. */
  to?: Pick<WantedFile, "productId" | "path" | "heldAt">;
}

interface Share {
  files: SealFile[];
  shared: BigInt64Array;
}

type Outcome = { hashes: string[] } | { failure: Failure; message: string } | null;

/** Gives each file its hash, and stores each that has a place. Nothing is still being written when it throws. */
export async function transfer(
  store: Store,
  { files, task, onProgress }: { files: SealFile[]; task: string } & Observer,
): Promise<void> {
  if (files.length === 0) return;
  const total = files.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  const shared = new BigInt64Array(new SharedArrayBuffer(16));
  const report = (): void =>
    onProgress?.(task, { done: Math.min(total, Number(Atomics.load(shared, DONE))), total, unit: "bytes" });
  const timer = setInterval(report, PROGRESS_EVERY_MS);
  try {
    // Threads are given copies of their files' details, so rounds of equal size bound the memory.
    const perRound = Math.ceil(files.length / Math.ceil(files.length / PLAN_FILES));
    for (let start = 0; start < files.length; start += perRound) {
      await transferRound(store, { files: files.slice(start, start + perRound), shared });
    }
  } finally {
    clearInterval(timer);
  }
  report();
}

async function transferRound(store: Store, { files, shared }: Share): Promise<void> {
  const costOf = ({ sizeBytes }: SealFile): number => sizeBytes + FILE_COST_BYTES;
  const count = threadsFor(store, files.reduce((sum, file) => sum + costOf(file), 0));
  const shares = shareOut(files, { count, costOf });
  const inputs = shares.map((files) => ({ files, shared }));
  const worker = new URL("./seal_worker.ts", import.meta.url);
  const outcomes: Outcome[] = [];
  for await (const outcome of runTasks(store, { task: transferShare, worker, inputs })) outcomes.push(outcome);
  for (const [i, outcome] of outcomes.entries()) {
    if (outcome && "failure" in outcome) throw new AnnalsError(outcome.failure, outcome.message);
    outcome?.hashes.forEach((sha256, at) => shares[i]![at]!.sha256 = sha256);
  }
}

/** The part of {@link transfer} that one thread does. It yields null if it stopped because another thread failed. */
export async function* transferShare(store: Store, { files, shared }: Share): AsyncGenerator<Outcome> {
  const reader = new Reader(shared);
  try {
    const fresh: NewObject[] = [];
    const wanted: WantedFile[] = [];
    for (const file of files) {
      const { to, sizeBytes, sha256 } = file;
      const origin = (): AsyncIterable<Uint8Array> => reader.counting(readToSeal(file));
      if (!to) { for await (const _ of origin()); }
      else if (to.heldAt) {
        wanted.push({ ...to, sizeBytes, sha256, found: "nothing", isUnseen: true, origins: [origin] });
      } else fresh.push({ path: to.path, content: sized(sizeBytes, origin) });
    }
    // A file with nothing to link to needs no plan, and a plan for each of many small ones would add a tenth.
    await createAll(store, fresh, { unseen: true });
    for (const batch of inGroups(wanted, BATCH_FILES)) {
      const { Placer } = await import("../content/place.ts");
      await new Placer(store, { hasSearched: true, watchHashing: (held) => reader.counting(held) }).placeAll(batch);
    }
    yield { hashes: files.map(({ sha256 }) => present(sha256, "the hash of a sealed file")) };
  } catch (error) {
    const isFirst = Atomics.exchange(shared, FAILED, 1n) === 0n;
    if (!(error instanceof AnnalsError)) throw error;
    yield isFirst ? { failure: error.failure, message: error.message } : null;
  }
}

/** Streams a file and notes its hash. It throws at the end if the file has changed since it was found or last read. */
export async function* readToSeal(file: SealFile): AsyncGenerator<Uint8Array> {
  const hash = hasher();
  let sizeBytes = 0;
  for await (const chunk of streamLocal(file.path)) {
    await stopIfAborted();
    hash.update(chunk);
    sizeBytes += chunk.length;
    yield chunk;
  }
  const sha256 = hash.digest("hex");
  if (sizeBytes !== file.sizeBytes || sha256 !== (file.sha256 ??= sha256) || !isUnchanged(file)) {
    throw unfinished(`Cannot seal ${file.path}: it changed while it was being read`);
  }
}

/** Reads on behalf of one thread, and keeps the others told. */
class Reader {
  #sinceTurnBytes = 0;

  constructor(readonly shared: BigInt64Array) {}

  async *counting(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunks) {
      yield chunk;
      if (this.#advance(chunk.length)) await this.#turn();
    }
  }

  #advance(sizeBytes: number): boolean {
    Atomics.add(this.shared, DONE, BigInt(sizeBytes));
    return (this.#sinceTurnBytes += Math.max(sizeBytes, FILE_COST_BYTES)) >= TURN_BYTES;
  }

  async #turn(): Promise<void> {
    this.#sinceTurnBytes = 0;
    await new Promise((resolve) => setTimeout(resolve, 0));
    if (Atomics.load(this.shared, FAILED) !== 0n) throw unfinished("Cannot seal: another thread has failed");
  }
}
