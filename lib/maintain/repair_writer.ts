/**
 * Makes a repair's changes. Whatever it replaces or removes is first copied to `quarantine/`, except in a published copy:
 * all of that is served, and its source has the originals.
 */

import { sameBytes, toBytes } from "../base/bytes.ts";
import { type Content, parentOf, sized } from "../base/content.ts";
import { unlessDamaged } from "../base/errors.ts";
import { digestStream, sha256 } from "../base/hash.ts";
import { BATCH_BYTES } from "../base/limits.ts";
import { exists, readCatalog } from "../chain/objects.ts";
import { SITE_PATH } from "../format/published.ts";
import { createAll, filesBelow, type NewObject, type Store } from "../store/store.ts";
import type { DryRunOptions } from "../write/writer.ts";

/** One object that a repair changed, or would. */
export interface Mended {
  path: string;
  /** `removed` is for an object that should not be there at all. */
  action: "created" | "replaced" | "removed";
  /** Where the old bytes are kept, if there were any and they are kept. */
  quarantine: string | null;
}

/** A dot and a hash are added in `quarantine/`. A name may have 255 bytes, and a key or a path on macOS 1,024. */
const MAX_KEPT_BYTES = { name: 190, path: 512 };

/** What stands for `path` in `quarantine/`: itself, or if that is too long, its hash in its edition's folder. */
export function quarantinedAs(path: string): string {
  const name = path.slice(path.lastIndexOf("/") + 1);
  if (toBytes(name).length <= MAX_KEPT_BYTES.name && toBytes(path).length <= MAX_KEPT_BYTES.path) return path;
  return [...parentOf(path).split("/").filter(Boolean).slice(0, 3), sha256(path)].join("/");
}

/** Makes a repair's changes, and lists them. */
export class RepairWriter {
  /** Each change by its path, in the order in which they were made. */
  readonly mended = new Map<string, Mended>();
  #waiting: NewObject[] = [];
  #waitingBytes = 0;
  #isServed: Promise<boolean> | undefined;

  constructor(readonly store: Store, readonly options: DryRunOptions & { trustRoots?: boolean }) {}

  /** Gives `path` this content, or with null removes it. */
  async put(path: string, content: Content | null): Promise<void> {
    const { store } = this;
    const chunks = await unlessDamaged(() => store.stream(path), false as const);
    // A link that leads outside, or a folder, is not annals' to move.
    if (chunks === false || this.mended.has(path) || (!chunks && !content)) return;
    const kept = chunks && `quarantine/${quarantinedAs(path)}.${(await digestStream(chunks)).sha256}`;
    const quarantine = kept && !await (this.#isServed ??= isServed(store)) ? kept : null;
    this.mended.set(path, { path, action: !content ? "removed" : chunks ? "replaced" : "created", quarantine });
    // A dry run reads back only what it writes to the history, and roots could fill its memory.
    if (this.options.dryRun && !path.startsWith("history/")) return;

    if (!chunks) {
      this.#waiting.push({ path, content: content! });
      this.#waitingBytes += content instanceof Uint8Array ? content.length : BATCH_BYTES;
      if (this.#waitingBytes >= BATCH_BYTES) await this.flush();
      return;
    }
    await this.flush();
    if (quarantine) await keep(store, { from: path, to: quarantine });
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
    const entry = this.mended.get(path);
    if (entry?.action === "removed") entry.action = "replaced";
    return entry !== undefined;
  };

  /** Creates what is waiting, in order, so that a root never appears before its leaves. */
  async flush(): Promise<void> {
    await createAll(this.store, this.#waiting.splice(0), { inOrder: true });
    this.#waitingBytes = 0;
  }
}

async function keep(store: Store, { from, to }: { from: string; to: string }): Promise<void> {
  const old = async function* (): AsyncGenerator<Uint8Array> {
    yield* (await store.stream(from))!;
  };
  // The names of one damaged file then share their old bytes too.
  const isLinked = store.identify?.(from) && (await store.copy([{ from, to, sizeBytes: 0 }]))[0];
  if (!isLinked) await createAll(store, [{ path: to, content: sized(await store.size(from) ?? 0, old) }]);
}

/** Whether a store is a published copy. Its `catalog.json` may be the very thing that is damaged. */
async function isServed(store: Store): Promise<boolean> {
  return await readCatalog(store).then(({ published }) => published, () => exists(store, SITE_PATH));
}

/** Deletes what an older annals has set aside in a published copy. */
export async function deleteQuarantine(store: Store): Promise<void> {
  await store.delete(await filesBelow(store, "quarantine"));
  await store.dropEmptyFolders?.("quarantine");
}
