import type { Content } from "../base/content.ts";
import { MemoryStore } from "./memory.ts";
import {
  byName,
  type Copy,
  type Created,
  type Listed,
  type Lock,
  type LockOptions,
  type NewObject,
  type ReadOptions,
  type Store,
  type StreamOptions,
} from "./store.ts";

/** A view of a store in which writes go to memory, so that a dry run can run the real code and change nothing. */
export class OverlayStore implements Store {
  readonly canWrite = true;
  readonly location: string;
  readonly canList: boolean;
  readonly concurrency: number;
  #written = new MemoryStore();
  #deleted = new Set<string>();

  constructor(readonly base: Store) {
    this.location = base.location;
    this.canList = base.canList;
    this.concurrency = base.concurrency;
  }

  read(path: string, options?: ReadOptions): Promise<Uint8Array | null> {
    return this.#holderOf(path).read(path, options);
  }

  stream(path: string, options?: StreamOptions): Promise<AsyncIterable<Uint8Array> | null> {
    return this.#holderOf(path).stream(path, options);
  }

  size(path: string): Promise<number | null> {
    return this.#holderOf(path).size(path);
  }

  async list(folder: string): Promise<Listed[]> {
    const kept = (await this.base.list(folder)).filter(({ name }) =>
      !this.#deleted.has(folder ? `${folder}/${name}` : name)
    );
    const children = new Map([...kept, ...await this.#written.list(folder)].map((child) => [child.name, child]));
    return [...children.values()].sort(byName);
  }

  async create(objects: NewObject[]): Promise<Created[]> {
    for (const { path } of objects) {
      const stored = await this.read(path);
      if (stored) await this.#written.replace(path, stored);
    }
    return await this.#written.create(objects);
  }

  /** Only what is in memory can be shared. */
  copy(copies: Copy[]): Promise<boolean[]> {
    return this.#written.copy(copies);
  }

  replace(path: string, content: Content): Promise<void> {
    return this.#written.replace(path, content);
  }

  delete(paths: string[]): Promise<void> {
    for (const path of paths) this.#deleted.add(path);
    return this.#written.delete(paths);
  }

  lock(options: LockOptions): Promise<Lock> {
    return this.#written.lock(options);
  }

  nowMs(): Promise<number> {
    return this.base.nowMs();
  }

  #holderOf(path: string): Store {
    return this.#written.objects.has(path) || this.#deleted.has(path) ? this.#written : this.base;
  }
}
