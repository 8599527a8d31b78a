// deno-lint-ignore-file require-await -- `async` turns what these methods throw into rejections.
import { sameBytes } from "../base/bytes.ts";
import { sleep } from "../base/concurrent.ts";
import { bytesOf, checkSize, chunksOf, type Content } from "../base/content.ts";
import {
  byName,
  checkPath,
  type Copy,
  type Created,
  type Listed,
  type Lock,
  type LockOptions,
  lockTimedOut,
  type NewObject,
  type ReadOptions,
  type Store,
  type StreamOptions,
} from "./store.ts";

const LOCK_POLL_MS = 1;

/** A catalog held in memory. */
export class MemoryStore implements Store {
  readonly location: string = "memory";
  readonly canList: boolean = true;
  readonly canWrite = true;
  readonly concurrency: number = 1;
  #locked = false;

  /** `objects` is the store's contents by path. Its byte arrays are never changed. */
  constructor(readonly objects: Map<string, Uint8Array> = new Map()) {}

  async read(path: string, { range }: ReadOptions = {}): Promise<Uint8Array | null> {
    checkPath(path);
    const whole = this.objects.get(path);
    const bytes = range ? whole?.subarray(range.offset, range.offset + range.sizeBytes) : whole;
    checkSize(path, bytes?.length ?? 0);
    return bytes?.slice() ?? null;
  }

  async stream(path: string, { offset = 0 }: StreamOptions = {}): Promise<AsyncIterable<Uint8Array> | null> {
    checkPath(path);
    const bytes = this.objects.get(path);
    if (!bytes) return null;
    return (async function* (): AsyncGenerator<Uint8Array> {
      yield bytes.subarray(offset);
    })();
  }

  async size(path: string): Promise<number | null> {
    checkPath(path);
    return this.objects.get(path)?.length ?? null;
  }

  async list(folder: string): Promise<Listed[]> {
    if (folder !== "") checkPath(folder);
    const prefix = folder === "" ? "" : `${folder}/`;
    const children = new Map<string, Listed>();
    for (const path of this.objects.keys()) {
      if (!path.startsWith(prefix)) continue;
      const [name = "", ...rest] = path.slice(prefix.length).split("/");
      children.set(name, { name, isFolder: rest.length > 0 });
    }
    return [...children.values()].sort(byName);
  }

  async create(objects: NewObject[]): Promise<Created[]> {
    const results: Created[] = [];
    for (const { path, content } of objects) {
      checkPath(path);
      const bytes = await bytesOf(chunksOf(content));
      const stored = this.objects.get(path);
      if (!stored) this.objects.set(path, bytes);
      results.push(!stored ? "created" : sameBytes(stored, bytes) ? "same" : "different");
    }
    return results;
  }

  async copy(copies: Copy[], { replace = false } = {}): Promise<boolean[]> {
    return copies.map(({ from, to }) => {
      [from, to].forEach(checkPath);
      const bytes = this.objects.has(to) && !replace ? undefined : this.objects.get(from);
      if (bytes) this.objects.set(to, bytes);
      return bytes !== undefined;
    });
  }

  async replace(path: string, content: Content): Promise<void> {
    checkPath(path);
    this.objects.set(path, await bytesOf(chunksOf(content)));
  }

  async delete(paths: string[]): Promise<void> {
    for (const path of paths) {
      checkPath(path);
      this.objects.delete(path);
    }
  }

  async lock({ timeoutMs, onWait }: LockOptions): Promise<Lock> {
    const deadlineMs = performance.now() + timeoutMs;
    if (this.#locked) onWait?.();
    while (this.#locked) {
      if (performance.now() >= deadlineMs) throw lockTimedOut(this.location, timeoutMs);
      await sleep(LOCK_POLL_MS);
    }
    this.#locked = true;
    return {
      release: async (): Promise<void> => {
        this.#locked = false;
      },
    };
  }

  async nowMs(): Promise<number> {
    return Date.now();
  }
}
