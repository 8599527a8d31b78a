import { MemoryStore } from "./memory.ts";
import {
  byName,
  type Created,
  type Listed,
  type NewObject,
  type ReadOptions,
  type Store,
  type StreamOptions,
} from "./store.ts";

/**
 * A view of a store in which writes go to memory, so that a dry run can run the real code and change nothing. Only what
 * is in memory can be copied.
 */
export class OverlayStore extends MemoryStore {
  override readonly location: string;
  override readonly canList: boolean;
  override readonly concurrency: number;
  #deleted = new Set<string>();

  constructor(readonly base: Store) {
    super();
    this.location = base.location;
    this.canList = base.canList;
    this.concurrency = base.concurrency;
  }

  override read(path: string, options?: ReadOptions): Promise<Uint8Array | null> {
    return this.#isChanged(path) ? super.read(path, options) : this.base.read(path, options);
  }

  override stream(path: string, options?: StreamOptions): Promise<AsyncIterable<Uint8Array> | null> {
    return this.#isChanged(path) ? super.stream(path, options) : this.base.stream(path, options);
  }

  override size(path: string): Promise<number | null> {
    return this.#isChanged(path) ? super.size(path) : this.base.size(path);
  }

  override async list(folder: string): Promise<Listed[]> {
    const prefix = folder && `${folder}/`;
    const kept = (await this.base.list(folder)).filter(({ name }) => !this.#deleted.has(prefix + name));
    const children = new Map([...kept, ...await super.list(folder)].map((child) => [child.name, child]));
    return [...children.values()].sort(byName);
  }

  override async create(objects: NewObject[]): Promise<Created[]> {
    for (const { path } of objects) {
      const stored = await this.read(path);
      if (stored) this.objects.set(path, stored);
    }
    return await super.create(objects);
  }

  override delete(paths: string[]): Promise<void> {
    for (const path of paths) this.#deleted.add(path);
    return super.delete(paths);
  }

  override nowMs(): Promise<number> {
    return this.base.nowMs();
  }

  #isChanged(path: string): boolean {
    return this.objects.has(path) || this.#deleted.has(path);
  }
}
