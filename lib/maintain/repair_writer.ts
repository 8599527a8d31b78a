/** Makes a repair's changes. Whatever it replaces or removes is first copied to `quarantine/`. */

import { sameBytes } from "../base/bytes.ts";
import type { Content } from "../base/content.ts";
import { unlessDamaged } from "../base/errors.ts";
import { digestStream } from "../base/hash.ts";
import { BATCH_BYTES } from "../base/limits.ts";
import type { NewObject, Store } from "../store/store.ts";
import { createAll, type DryRunOptions } from "../write/writer.ts";

/** One object that a repair changed, or would. */
export interface Mended {
  path: string;
  /** `removed` is for an object that should not be there at all. */
  action: "created" | "replaced" | "removed";
  /** Where the old bytes are kept, if there were any. */
  quarantine: string | null;
}

/** Makes a repair's changes, and lists them. */
export class RepairWriter {
  readonly mended: Mended[] = [];
  #waiting: NewObject[] = [];
  #waitingBytes = 0;
  #done = new Set<string>();

  constructor(readonly store: Store, readonly options: DryRunOptions & { trustRoots?: boolean }) {}

  /** Gives `path` this content, or with null removes it. What was there is first copied to `quarantine/`. */
  async put(path: string, content: Content | null): Promise<void> {
    const { store } = this;
    const chunks = await unlessDamaged(() => store.stream(path), false as const);
    // A link that leads outside, or a folder, is not annals' to move.
    if (chunks === false || this.#done.has(path) || (!chunks && !content)) return;
    this.#done.add(path);
    const quarantine = chunks && `quarantine/${path}.${(await digestStream(chunks)).sha256}`;
    this.mended.push({ path, action: !content ? "removed" : chunks ? "replaced" : "created", quarantine });
    // A dry run reads back only what it writes to the history, and roots could fill its memory.
    if (this.options.dryRun && !path.startsWith("history/")) return;

    if (!quarantine) {
      this.#waiting.push({ path, content: content! });
      this.#waitingBytes += content instanceof Uint8Array ? content.length : BATCH_BYTES;
      if (this.#waitingBytes >= BATCH_BYTES) await this.flush();
      return;
    }
    await this.flush();
    const old = async function* (): AsyncGenerator<Uint8Array> {
      yield* (await store.stream(path))!;
    };
    // The names of one damaged file then share their old bytes too.
    const isLinked = store.identify?.(path) && (await store.copy([{ from: path, to: quarantine, sizeBytes: 0 }]))[0];
    if (!isLinked) await createAll(store, [{ path: quarantine, content: old }]);
    await (content ? store.replace(path, content) : store.delete([path]));
  }

  /** Like {@link put}, unless `path` has these bytes already. */
  async ensure(path: string, bytes: Uint8Array): Promise<void> {
    const stored = await unlessDamaged(() => this.store.read(path));
    if (!stored || !sameBytes(stored, bytes)) await this.put(path, bytes);
  }

  /** Moves what is at `path` to `quarantine/`, for the caller to write there. False if it is not annals' to move. */
  readonly setAside = async (path: string): Promise<boolean> => {
    await this.put(path, null);
    const entry = this.mended.findLast((one) => one.path === path);
    if (entry?.action === "removed") entry.action = "replaced";
    return entry !== undefined;
  };

  /** Creates what is waiting, in order, so that a root never appears before its leaves. */
  async flush(): Promise<void> {
    await createAll(this.store, this.#waiting.splice(0), { inOrder: true });
    this.#waitingBytes = 0;
  }
}
