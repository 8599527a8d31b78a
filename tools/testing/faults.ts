/** A store that fails, or stalls, at any chosen operation. */

import type { Content } from "../../lib/base/content.ts";
import { unfinished } from "../../lib/base/errors.ts";
import type {
  Copy,
  Created,
  Listed,
  Lock,
  LockOptions,
  NewObject,
  ReadOptions,
  Store,
  StreamOptions,
} from "../../lib/store/store.ts";

/** One operation on one object. */
export interface Operation {
  name: "read" | "stream" | "size" | "list" | "create" | "replace" | "delete" | "lock";
  path: string;
}

/**
 * - `refused`: this operation does nothing, and fails.
 * - `lost-reply`: it takes effect, and fails.
 * - `crash`: it and every later one do nothing, and fail.
 */
export type Fault = "refused" | "lost-reply" | "crash";

/** Passes operations on one object at a time, and tells `intercept` about each first. */
export class FaultyStore implements Store {
  readonly location = "faulty";
  readonly canList = true;
  readonly canWrite = true;
  readonly concurrency = 1;
  readonly operations: Operation[] = [];
  #hasCrashed = false;

  /** With `ignoresLock`, its user is a writer whose lock has lapsed unnoticed. */
  constructor(
    readonly base: Store,
    readonly options: {
      intercept?(operation: Operation, index: number): Fault | void | Promise<Fault | void>;
      ignoresLock?: boolean;
    } = {},
  ) {}

  read(path: string, options?: ReadOptions): Promise<Uint8Array | null> {
    return this.#pass({ name: "read", path }, () => this.base.read(path, options));
  }

  stream(path: string, options?: StreamOptions): Promise<AsyncIterable<Uint8Array> | null> {
    return this.#pass({ name: "stream", path }, () => this.base.stream(path, options));
  }

  size(path: string): Promise<number | null> {
    return this.#pass({ name: "size", path }, () => this.base.size(path));
  }

  list(path: string): Promise<Listed[]> {
    return this.#pass({ name: "list", path }, () => this.base.list(path));
  }

  async create(objects: NewObject[]): Promise<Created[]> {
    const results: Created[] = [];
    for (const object of objects) {
      results.push(...await this.#pass({ name: "create", path: object.path }, () => this.base.create([object])));
    }
    return results;
  }

  async copy(copies: Copy[], options?: { replace?: boolean }): Promise<boolean[]> {
    const results: boolean[] = [];
    for (const copy of copies) {
      results.push(...await this.#pass({ name: "create", path: copy.to }, () => this.base.copy([copy], options)));
    }
    return results;
  }

  replace(path: string, content: Content): Promise<void> {
    return this.#pass({ name: "replace", path }, () => this.base.replace(path, content));
  }

  async delete(paths: string[]): Promise<void> {
    for (const path of paths) await this.#pass({ name: "delete", path }, () => this.base.delete([path]));
  }

  async lock(options: LockOptions): Promise<Lock> {
    await this.#pass({ name: "lock", path: "LOCK" }, () => Promise.resolve());
    return this.options.ignoresLock ? { release: () => Promise.resolve() } : await this.base.lock(options);
  }

  nowMs(): Promise<number> {
    return this.base.nowMs();
  }

  async #pass<T>(operation: Operation, action: () => Promise<T>): Promise<T> {
    const index = this.operations.push(operation) - 1;
    const fault = this.#hasCrashed ? "crash" : await this.options.intercept?.(operation, index);
    this.#hasCrashed ||= fault === "crash";
    if (!fault) return await action();
    if (fault === "lost-reply") await action();
    throw unfinished(`Cannot ${operation.name} ${operation.path}: injected fault`);
  }
}

/** Whether an operation changes the store. */
export const writes = ({ name }: Operation): boolean => name === "create" || name === "replace" || name === "delete";

/** A store that runs `meanwhile` once, just before the first operation that `at` picks, as if its user had stalled. */
export function stalling(
  base: Store,
  { at, meanwhile }: { at(operation: Operation): boolean; meanwhile(): Promise<unknown> },
): FaultyStore {
  let hasStalled = false;
  return new FaultyStore(base, {
    ignoresLock: true,
    async intercept(operation: Operation): Promise<void> {
      if (hasStalled || !at(operation)) return;
      hasStalled = true;
      await meanwhile();
    },
  });
}
