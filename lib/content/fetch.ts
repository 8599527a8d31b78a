/** Moves bytes from their origins into a store, in the order and the batches that suit both. */

import { mapConcurrent } from "../base/concurrent.ts";
import { bytesOf, type Content, sized } from "../base/content.ts";
import { type AnnalsError, isDamage } from "../base/errors.ts";
import { BATCH_BYTES, BATCH_FILES } from "../base/limits.ts";
import { clashAt, type Store } from "../store/store.ts";
import type { Origin, WantedFile } from "./plan.ts";
import { checkedChunks, readPacked } from "./read.ts";

/** How files are written. */
export interface FetchOptions {
  /** Write nothing. Nothing is fetched either, unless `readsInDryRun` asks to check that it could be. */
  dryRun?: boolean;
  readsInDryRun?: boolean;
  /**
   * Moves other bytes out of a wanted path, and says whether it could. It is called only once the right bytes are known
   * to be at hand. Without it, other bytes are overwritten in one step.
   */
  setAside?(path: string): Promise<boolean>;
}

/** One try at one file. It has worked if it ends with neither `damage` nor `clash`. */
export interface Attempt {
  file: WantedFile;
  origin: Origin;
  /** The origin did not give the right bytes. Nothing of them is left in the store. */
  damage?: AnnalsError;
  /** Something else has the file's path. */
  clash?: AnnalsError;
}

type Write = { attempt: Attempt; content: Content };

/** Makes attempts, and notes in each what came of it. */
export class Fetcher {
  /** Files that have been read and checked. They are created together, since each call waits for the disk. */
  #waiting: Write[] = [];
  #waitingBytes = 0;
  #flushing = Promise.resolve();

  constructor(readonly store: Store, readonly options: FetchOptions & { onRead(sizeBytes: number): void }) {}

  async run(attempts: Attempt[]): Promise<void> {
    const { store, options: { dryRun, readsInDryRun } } = this;
    if (dryRun && !readsInDryRun) return;
    const direct: Attempt[] = [];
    const plain: Attempt[] = [];
    const packed = [];
    let atOnce = store.concurrency;
    for (const attempt of attempts) {
      const { file, origin } = attempt;
      const stored = typeof origin === "function" ? null : origin;
      const readsAtOnce = stored?.store.concurrency ?? 1;
      atOnce = Math.max(atOnce, readsAtOnce);
      if (stored?.file.isPacked) packed.push({ ...stored, attempt });
      else if (file.isUnseen && !dryRun && readsAtOnce <= store.concurrency) direct.push(attempt);
      else plain.push(attempt);
    }
    await this.#writeDirectly(direct);
    await mapConcurrent(plain, atOnce, (attempt) => this.#fetch(attempt, BATCH_BYTES / atOnce));
    await readPacked(packed, ({ attempt }) => this.#fetch(attempt, BATCH_BYTES));
    await this.#flush();
  }

  /**
   * Lets the store pull unseen files straight from their origins, at its own pace, which saves a copy in memory.
   * Origins that need more reads at once than the store makes are not read so. A damaged origin only ends its stream, so
   * that the others go on, and what it gave is deleted afterwards.
   */
  async #writeDirectly(attempts: Attempt[]): Promise<void> {
    const writes = attempts.map((attempt) => ({
      attempt,
      content: sized(attempt.file.sizeBytes, () => this.#chunks(attempt, { throws: false })),
    }));
    await this.#create(writes, { unseen: true });
    const spoilt = attempts.filter(({ damage }) => damage).map(({ file }) => file.path);
    if (spoilt.length > 0) await this.store.delete(spoilt);
  }

  /** Reads a file into the batch, or streams it by itself if it has `streamedBytes` or more. */
  async #fetch(attempt: Attempt, streamedBytes: number): Promise<void> {
    const { path, sizeBytes, found } = attempt.file;
    const { dryRun, setAside } = this.options;
    const stream = (): AsyncIterable<Uint8Array> => this.#chunks(attempt, { throws: true });
    const isInTheWay = found === "other" && setAside;
    // Reading waits while a batch is written, which bounds memory.
    await this.#flushing;
    try {
      const content = sizeBytes < streamedBytes ? await bytesOf(stream()) : sized(sizeBytes, stream);
      if (content === stream && (dryRun || isInTheWay)) { for await (const _ of stream()); }
      if (isInTheWay && !await setAside(path)) attempt.clash = clashAt(path);
      if (dryRun || attempt.clash) return;
      if (found === "other" && !setAside) return await this.store.replace(path, content);
      if (content === stream) return await this.#create([{ attempt, content }], { unseen: false });
      this.#waiting.push({ attempt, content });
      this.#waitingBytes += sizeBytes;
    } catch (error) {
      if (!attempt.damage) throw error;
    }
    if (this.#waitingBytes >= BATCH_BYTES || this.#waiting.length >= BATCH_FILES) await this.#flush();
  }

  #flush(): Promise<void> {
    const writes = this.#waiting.splice(0);
    const unseen = writes.every(({ attempt }) => attempt.file.isUnseen);
    this.#waitingBytes = 0;
    this.#flushing = this.#flushing.then(() => this.#create(writes, { unseen }));
    return this.#flushing;
  }

  async #create(writes: Write[], options: { unseen: boolean }): Promise<void> {
    if (writes.length === 0) return;
    const objects = writes.map(({ attempt, content }) => ({ path: attempt.file.path, content }));
    const results = await this.store.create(objects, options);
    for (const [i, { attempt }] of writes.entries()) {
      if (results[i] === "different") attempt.clash = clashAt(attempt.file.path);
    }
  }

  async *#chunks(attempt: Attempt, { throws }: { throws: boolean }): AsyncGenerator<Uint8Array> {
    const { origin } = attempt;
    try {
      for await (const chunk of typeof origin === "function" ? origin() : checkedChunks(origin)) {
        yield chunk;
        this.options.onRead(chunk.length);
      }
    } catch (error) {
      if (!isDamage(error)) throw error;
      attempt.damage = error;
      if (throws) throw error;
    }
  }
}
