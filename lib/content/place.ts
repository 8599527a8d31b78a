/** The one way to put editions' files into a store: find what it holds already, make a plan, and carry that out. */

import { present } from "../base/assert.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import { type AnnalsError, damaged } from "../base/errors.ts";
import type { Observer } from "../base/progress.ts";
import { exists } from "../chain/objects.ts";
import { totalBytes } from "../read/files.ts";
import type { LatestFolder } from "../read/latest.ts";
import type { PinnedFile } from "../read/needs.ts";
import type { Store } from "../store/store.ts";
import { mayHaveOtherNames } from "../store/traits.ts";
import { type Attempt, Fetcher, type FetchOptions } from "./fetch.ts";
import { type AtPath, ByContent, type Fetch, type Origin, planPlacing, type WantedFile } from "./plan.ts";
import { type ChunkWatcher, hasContent, type StoredFile } from "./read.ts";
import { findHeld } from "./search.ts";

/** How to place files. */
export interface PlaceOptions extends FetchOptions, Pick<Observer, "onProgress"> {
  /** What the report of progress calls the fetching. */
  task?: string;
  /** The caller has searched the product's editions itself, and has put what it found in `heldAt`. */
  hasSearched?: boolean;
  /** Whether a file's content is worth seeking past the product's newest edition. By default it is. */
  mayBeOlder?(file: WantedFile): boolean;
  /** Sees the bytes of each held file that is hashed. */
  watchHashing?: ChunkWatcher;
}

/** What was done, or would be. Files that were kept are in none of these. */
export interface Placed {
  fetched: WantedFile[];
  linked: WantedFile[];
  /** Why each path that could not be given its content was not. */
  failed: Map<string, AnnalsError>;
  /** The origins that were tried and found damaged, whether or not another then served. */
  damage: Map<Origin, AnnalsError>;
}

/** Asks for a file of an edition, to be read from where it is stored. By default it goes to the same path, now empty. */
export function wantedFrom(origin: StoredFile, changes: Partial<WantedFile> = {}): WantedFile & PinnedFile {
  const { edition, file: { path, sizeBytes, sha256 } } = origin;
  return { productId: edition.product_id, path, sizeBytes, sha256, found: "nothing", origins: [origin], ...changes };
}

/** False if no other edition shares the file at its origin, so that a copy of that catalog has it in none either. */
export function isSharedAtOrigin({ origins }: WantedFile): boolean {
  return origins.some((origin) =>
    typeof origin === "function" || origin.file.isPacked || mayHaveOtherNames(origin.store, origin.file.path)
  );
}

/** Asks for a product's files in `latest/`, each as one more name of the live edition's file, over whatever is there. */
export function namesInLatest(
  store: Store,
  { edition, files }: LatestFolder,
): (WantedFile & PinnedFile & { heldAt: string })[] {
  if (!edition) return [];
  return Array.from(
    files,
    ([path, file]) => ({ ...wantedFrom({ store, edition, file }, { path, found: "other" }), heldAt: file.path }),
  );
}

/** What a store has at a file's path. */
export async function lookAtPath(store: Store, file: PinnedFile): Promise<AtPath> {
  if (!await exists(store, file.path)) return "nothing";
  return await hasContent(store, file) ? "same" : "other";
}

/** Places files in one store. It remembers where it has put or checked each content, so that none is hashed twice. */
export class Placer {
  /** A path that is known to have each content. */
  readonly held = new ByContent<string>();
  #progress = { done: 0, total: 0, unit: "bytes" as const };

  constructor(readonly store: Store, readonly options: PlaceOptions = {}) {}

  /** Places what it can, and reports the rest. A path never keeps bytes that failed their check. */
  async place(wanted: WantedFile[]): Promise<Placed> {
    await this.#findHeld(wanted);
    const plan = planPlacing(wanted, this.held);
    const placed: Placed = { fetched: [], linked: [], failed: new Map(), damage: new Map() };
    await this.#fetch(plan.fetch, placed);
    const linked = await this.#link(plan.link.filter(({ file, from }) => this.held.get(file) === from));
    placed.linked = [...linked];
    // A store may refuse a link, and the file to link to may never have come.
    const unlinked = plan.link.filter(({ file }) => !linked.has(file));
    await this.#fetch(unlinked.map(({ file }) => ({ file, origins: this.#originsLeft(file, placed) })), placed);
    return placed;
  }

  /** Like {@link place}, and throws the first failure. */
  async placeAll(wanted: WantedFile[]): Promise<Placed> {
    const placed = await this.place(wanted);
    for (const error of placed.failed.values()) throw error;
    return placed;
  }

  /** Forgets what it knows of other products than `except`: to spare memory, or since files have been deleted. */
  forget({ except }: { except?: string } = {}): void {
    for (const productId of this.held.products.keys()) if (productId !== except) this.held.products.delete(productId);
  }

  /** Adds to `held` what the store has of the wanted content: at its own path, at `heldAt`, or in another edition. */
  async #findHeld(wanted: WantedFile[]): Promise<void> {
    const { store, held, options: { hasSearched, mayBeOlder, watchHashing } } = this;
    // A path that is about to get other bytes is nothing to link to.
    const changing = new Set(wanted.filter(({ found }) => found === "other").map(({ path }) => path));
    const isSound = async (file: WantedFile, path: string): Promise<boolean> =>
      !changing.has(path) && await hasContent(store, { path, sha256: present(file.sha256, "a hash") }, watchHashing);
    const byProduct = Map.groupBy(wanted.filter(({ sha256 }) => sha256), ({ productId }) => productId);
    await mapConcurrent([...byProduct], store.concurrency, async ([productId, files]) => {
      const paths = changing.size > 0 && held.products.get(productId);
      if (paths) { for (const [sha256, { value }] of paths) if (changing.has(value)) paths.delete(sha256); }
      for (const file of files) if (file.found === "same" && !held.get(file)) held.set(file, file.path);
      const lacking = (some: WantedFile[]): WantedFile[] => {
        const byHash = new Map<string | undefined, WantedFile>();
        for (const file of some) if (!held.get(file)) byHash.set(file.sha256, file);
        return [...byHash.values()];
      };
      await mapConcurrent(lacking(files.filter(({ heldAt }) => heldAt)), store.concurrency, async (file) => {
        if (file.heldAt && (file.isHeld || await isSound(file, file.heldAt))) held.set(file, file.heldAt);
      });
      if (hasSearched) return;
      const accepts = ({ file, path }: { file: WantedFile; path: string }): Promise<boolean> => isSound(file, path);
      const found = await findHeld(store, { productId, files: lacking(files), mayBeOlder, accepts });
      for (const [file, path] of found) held.set(file, path);
    });
  }

  /** Tries the first origin of every file, then the second origin of those that are still lacking, and so on. */
  async #fetch(fetches: Fetch[], placed: Placed): Promise<void> {
    const { task = "Copying", onProgress } = this.options;
    const progress = this.#progress;
    const onRead = (sizeBytes: number): void => {
      progress.done = Math.min(progress.total, progress.done + sizeBytes);
      onProgress?.(task, progress);
    };
    progress.total += totalBytes(fetches.map(({ file }) => file));
    for (let turn = 0; fetches.length > 0; turn++) {
      const attempts: (Attempt & Fetch)[] = [];
      for (const { file, origins } of fetches) {
        const origin = origins[turn];
        if (origin) attempts.push({ file, origins, origin });
        else placed.failed.set(file.path, whyLacking(file, placed));
      }
      await new Fetcher(this.store, { ...this.options, onRead }).run(attempts);
      for (const { file, origin, damage, clash } of attempts) {
        if (damage) placed.damage.set(origin, damage);
        else if (clash) placed.failed.set(file.path, clash);
        else {
          placed.fetched.push(file);
          this.held.set(file, file.path);
        }
      }
      fetches = attempts.filter(({ damage }) => damage);
    }
  }

  /** Returns the files that it could link. */
  async #link(links: { file: WantedFile; from: string }[]): Promise<Set<WantedFile>> {
    const { dryRun, setAside } = this.options;
    const free: typeof links = [];
    const overwriting: typeof links = [];
    for (const link of links) {
      if (link.file.found !== "other" || await setAside?.(link.file.path)) free.push(link);
      else if (!setAside) overwriting.push(link);
    }
    const copy = async (some: typeof links, replace: boolean): Promise<WantedFile[]> => {
      const copies = some.map(({ file, from }) => ({ from, to: file.path, sizeBytes: file.sizeBytes }));
      const isCopied = dryRun || copies.length === 0 ? null : await this.store.copy(copies, { replace });
      return some.filter((_, i) => isCopied?.[i] ?? true).map(({ file }) => file);
    };
    return new Set([...await copy(free, false), ...await copy(overwriting, true)]);
  }

  /** A file's origins that are not known to be damaged, and last the store's own copy of its content. */
  #originsLeft(file: WantedFile, { damage }: Placed): Origin[] {
    const origins = file.origins.filter((origin) => !damage.has(origin));
    const path = this.held.get(file);
    const stored = file.origins.find((origin) => typeof origin !== "function");
    if (!path || !stored) return origins;
    return [...origins, { ...stored, store: this.store, file: { ...stored.file, path, isPacked: false } }];
  }
}

/** The damage of a file's first origin, which is the one that its owner knows it by. */
function whyLacking({ path, origins: [first] }: WantedFile, { damage }: Placed): AnnalsError {
  return (first && damage.get(first)) ?? damaged(`Cannot write ${path}: no copy of its content was found`);
}
