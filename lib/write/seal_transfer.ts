/** Reads the files of a seal, on several threads: hashes them, and stores or shares those that are given a place. */

import { stopIfAborted } from "../base/abort.ts";
import { sameBytes } from "../base/bytes.ts";
import { inGroups, takeTurn } from "../base/concurrent.ts";
import { sized } from "../base/content.ts";
import { nullIfExpected, unfinished } from "../base/errors.ts";
import { hasher } from "../base/hash.ts";
import { BATCH_FILES, PLAN_FILES } from "../base/limits.ts";
import { isUnchanged, type LocalFile, streamLocal } from "../base/local.ts";
import type { Observer } from "../base/progress.ts";
import type { WantedFile } from "../content/plan.ts";
import { type Count, onThreads } from "../content/threads.ts";
import { createAll, type NewObject, type Store } from "../store/store.ts";
import { shareOut, threadsFor } from "../store/tasks.ts";

/** Opening a file costs about as much as hashing this much. */
const FILE_COST_BYTES = 32 * 1024;

/** A file of a seal. */
export interface SealFile extends LocalFile {
  /** Known once it has been read. */
  sha256?: string;
  /** A stored file that probably has its bytes. */
  likelyAt?: string;
  /** A stored file that has been read, and does have them. */
  heldAt?: string;
  /** Its place in the catalog. Without one it is only hashed, and compared with the file at `likelyAt`. */
  to?: Pick<WantedFile, "productId" | "path">;
}

/** Gives each file its hash, and stores each that has a place. Nothing is still being written when it throws. */
export async function transfer(
  store: Store,
  { files, task, onProgress }: { files: SealFile[]; task: string } & Observer,
): Promise<void> {
  const bytesIn = (some: SealFile[]): number => some.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
  const total = bytesIn(files);
  let doneBefore = 0;
  // Threads are given copies of their files' details, so rounds of equal size bound the memory.
  for (const round of inGroups(files, files.length / Math.ceil(files.length / PLAN_FILES))) {
    const count = threadsFor(store, bytesIn(round) + round.length * FILE_COST_BYTES);
    const shares = shareOut(round, { count, costOf: ({ sizeBytes }) => sizeBytes + FILE_COST_BYTES });
    const results = await onThreads(store, {
      work: transferShare,
      worker: new URL("./seal_worker.ts", import.meta.url),
      shares,
      onDone: (done) => onProgress?.(task, { done: Math.min(total, doneBefore + done), total, unit: "bytes" }),
    });
    const learnt = results.flat();
    shares.flat().forEach((file, i) => Object.assign(file, learnt[i]));
    doneBefore += bytesIn(round);
  }
}

/** The part of {@link transfer} that one thread does. */
export async function transferShare(store: Store, files: SealFile[], count: Count): Promise<Partial<SealFile>[]> {
  const fresh: NewObject[] = [];
  const shared: WantedFile[] = [];
  for (const file of files) {
    const { to, likelyAt, sizeBytes, sha256 } = file;
    const origin = (): AsyncIterable<Uint8Array> => counting(readToSeal(file), count);
    if (to && likelyAt) {
      const wanted = { ...to, sizeBytes, sha256, heldAt: likelyAt, isHeld: !!file.heldAt };
      shared.push({ ...wanted, found: "nothing", isUnseen: true, origins: [origin] });
    } else if (to) {
      fresh.push({ path: to.path, content: sized(sizeBytes, origin) });
    } else if (await isStoredAt(store, likelyAt, origin())) {
      file.heldAt = likelyAt;
    }
  }
  // A file with nothing to link to needs no plan, and a plan for each of many small ones would add a tenth.
  await createAll(store, fresh, { unseen: true });
  for (const batch of inGroups(shared, BATCH_FILES)) {
    const { Placer } = await import("../content/place.ts");
    const placer = new Placer(store, { hasSearched: true, watchHashing: (held) => counting(held, count) });
    await placer.placeAll(batch);
    for (const { isHeld, sizeBytes } of batch) if (isHeld) count(sizeBytes);
  }
  return files.map(({ sha256, heldAt }) => ({ sha256, heldAt }));
}

/** Passes chunks on, counts them, and lets timers run, since the seal's claim depends on them. */
async function* counting(chunks: AsyncIterable<Uint8Array>, count: Count): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) {
    yield chunk;
    count(chunk.length);
    await takeTurn();
  }
}

/** Reads all of `chunks`, and says whether the file at `path` has just those bytes. To hash it would take far longer. */
async function isStoredAt(store: Store, path: string | undefined, chunks: AsyncIterable<Uint8Array>): Promise<boolean> {
  // Why a stored file cannot be read is for whoever needs that file to say.
  const stored = (path ? await store.stream(path).catch(nullIfExpected) : null)?.[Symbol.asyncIterator]();
  let isSame = stored !== undefined;
  try {
    // A disk gives both in the same pieces. Where they differ, the answer is a needless no.
    for await (const chunk of chunks) {
      const next = isSame && await stored?.next().catch(nullIfExpected);
      isSame = !!next && !next.done && sameBytes(chunk, next.value);
    }
    return isSame && (await stored?.next().catch(nullIfExpected))?.done === true;
  } finally {
    await stored?.return?.();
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
