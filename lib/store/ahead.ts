import type { ReadOptions, Store } from "./store.ts";
import { readsAhead } from "./traits.ts";

/** Bounds the memory that unread answers take. */
const MAX_PENDING = 2048;

/** Starts reads early, so that work which goes one version at a time does not wait for a remote store at each. */
export class ReadAhead {
  #pending = new Map<string, Promise<Uint8Array | null>>();

  constructor(readonly store: Store) {}

  /** Says that `path` will be read soon. On a local store it does nothing. */
  expect(path: string): void {
    if (this.#pending.has(path) || this.#pending.size >= readsAhead(this.store, MAX_PENDING)) return;
    const reading = this.store.read(path);
    // A failure is thrown to whoever reads the path.
    reading.catch(() => {});
    this.#pending.set(path, reading);
  }

  /** Reads a whole object. An early answer is used once. */
  read(path: string, options?: Pick<ReadOptions, "into">): Promise<Uint8Array | null> {
    const early = this.#pending.get(path);
    this.#pending.delete(path);
    return early ?? this.store.read(path, options);
  }
}
