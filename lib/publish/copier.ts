/** Brings editions' files to a published copy: checked on the way, and each content stored once in its product. */

import { sameBytes } from "../base/bytes.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import { isFinding } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import { hasContent, readFiles } from "../content/read.ts";
import { DATA_PATH, type EditionId, filePath } from "../format/manifest.ts";
import { editionFolder, manifestPath } from "../format/paths.ts";
import { totalBytes } from "../read/files.ts";
import { type EditionFile, filesOf, type PinnedEdition } from "../read/needs.ts";
import { type Copy, filesBelow, type NewObject, type Store } from "../store/store.ts";
import { FileBatch } from "../write/file_batch.ts";
import { createAll } from "../write/writer.ts";
import type { Original } from "./originals.ts";

/** An edition that comes into a public leaf. */
export interface Arrival extends EditionId {
  /** Its public manifest. */
  manifest: Uint8Array;
  /** Null if the source has lost it. */
  original: Original | null;
  /** The public edition that it replaces, which may have some of its content. */
  like: PinnedEdition | undefined;
  /** Whether it has been in one before. */
  isBack: boolean;
}

/** A file of the source, and where it goes. */
interface Placed {
  original: Original;
  file: EditionFile;
  to: string;
}

/** Copies editions. It never links to the source, whose files' times tell when they were sealed. */
export class Copier {
  /** The size of what has been read from the source. */
  copiedBytes = 0;
  /** The paths that this has written, or hashed. */
  readonly sound = new Set<string>();
  /** A path that has, or is about to have, each content of each product. */
  #held = new Map<string, string>();

  constructor(readonly store: Store, readonly observer: Observer) {}

  /** Stores the files of `arrivals`, and then their manifests. So an edition that has its manifest is whole. */
  async bring(arrivals: Arrival[]): Promise<void> {
    const { store } = this;
    const newest = [...new Map(arrivals.map((one) => [manifestPath(one.product_id, one.edition_id), one]))];
    const isDue = await mapConcurrent(newest, store.concurrency, ([path, arrival]) => this.#clearFor(path, arrival));
    const due = newest.filter((_, i) => isDue[i]);
    await mapConcurrent(due, store.concurrency, ([, arrival]) => this.#learn(arrival));

    const [fresh, shared]: [Placed[], (Placed & Copy)[]] = [[], []];
    const taken = new Set<string>();
    for (const [, { original, product_id }] of due) {
      for (const [i, file] of original?.files.entries() ?? []) {
        const to = filePath({ ...original!.manifest, data_path: DATA_PATH }, original!.manifest.files[i]!);
        if (file.expunged || this.sound.has(to) || taken.has(to)) continue;
        taken.add(to);
        const from = this.#held.get(file.sha256 + product_id);
        if (from === undefined) {
          this.#held.set(file.sha256 + product_id, to);
          fresh.push({ original: original!, file, to });
        } else shared.push({ original: original!, file, to, from, sizeBytes: file.sizeBytes });
      }
    }
    await this.#fetch(fresh);
    const isCopied = shared.length > 0 ? await store.copy(shared) : [];
    await this.#fetch(shared.filter((_, i) => !isCopied[i]));
    for (const path of taken) this.sound.add(path);
    await createAll(store, due.map(([path, { manifest }]): NewObject => ({ path, content: manifest })));
  }

  /** Whether an edition has to be copied. Another that had its id, as StatCat allows, makes way. */
  async #clearFor(path: string, { product_id, edition_id, manifest, isBack }: Arrival): Promise<boolean> {
    const stored = await this.store.read(path);
    if (!stored || sameBytes(stored, manifest)) return !stored || isBack;
    const paths = await filesBelow(this.store, editionFolder(product_id, edition_id));
    await this.store.delete(paths.filter((other) => other !== path));
    await this.store.delete([path]);
    this.sound.clear();
    this.#held.clear();
    return true;
  }

  /** Finds, and hashes, what the edition that is replaced has of a new one's content. */
  async #learn({ product_id, original, like }: Arrival): Promise<void> {
    const wanted = new Set(original?.files.map(({ sha256 }) => sha256).filter((h) => !this.#held.has(h + product_id)));
    const files = like && wanted.size > 0 ? (await filesOf(this.store, [like]))[0]!.files : [];
    const candidates = isFinding(files) ? [] : files.filter(({ sha256 }) => wanted.delete(sha256));
    await mapConcurrent(candidates, this.store.concurrency, async ({ path, sha256 }) => {
      if (!await hasContent(this.store, { path, sha256 })) return;
      this.#held.set(sha256 + product_id, path);
      this.sound.add(path);
    });
  }

  async #fetch(placed: Placed[]): Promise<void> {
    const byEdition = new Map<Original, Map<EditionFile, string>>();
    for (const { original, file, to } of placed) {
      byEdition.set(original, (byEdition.get(original) ?? new Map()).set(file, to));
    }
    const progress = { done: 0, total: totalBytes(placed.map(({ file }) => file)), unit: "bytes" as const };
    const batch = new FileBatch(this.store);
    const atOnce = Math.ceil((placed[0]?.original.store.concurrency ?? 1) / 8);
    await mapConcurrent(
      [...byEdition],
      atOnce,
      ([{ store, edition }, places]) =>
        readFiles(store, { edition, files: [...places.keys()] }, async (file, stream) => {
          await batch.add({ path: places.get(file)!, sizeBytes: file.sizeBytes, stream });
          progress.done += file.sizeBytes;
          this.observer.onProgress?.("Copying", progress);
        }),
    );
    await batch.flush();
    this.copiedBytes += progress.total;
  }
}
