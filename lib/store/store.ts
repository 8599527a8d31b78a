import { mapConcurrent } from "../base/concurrent.ts";
import { chunksOf, type Content, isSafePath } from "../base/content.ts";
import { type AnnalsError, damaged, unfinished, unlessDamaged } from "../base/errors.ts";
import { SEE_REPAIR } from "../base/findings.ts";
import { digestStream } from "../base/hash.ts";
import type { BucketSettings } from "./s3/settings.ts";

/** Where an interrupted write can leave a temporary file. */
export const TEMPORARY_FOLDERS = ["", "archive", "history", "inventory", "products", "quarantine"];

/** An object to create. */
export interface NewObject {
  path: string;
  content: Content;
}

/** How to create objects. */
export interface CreateOptions {
  /** None is visible before those ahead of it are. */
  inOrder?: boolean;
  /** Nobody else uses or looks at these paths yet, so an object may be visible, or be left, before it is complete. */
  unseen?: boolean;
}

/** A stored object, and a second path for it that nobody else uses. */
export interface Copy {
  from: string;
  to: string;
  sizeBytes: number;
}

/** What {@link Store.create} found: nothing, the same bytes, or other bytes, which it left alone. */
export type Created = "created" | "same" | "different";

/** One name in a folder. */
export interface Listed {
  name: string;
  isFolder: boolean;
}

/** How to read an object. */
export interface ReadOptions {
  /** Read only these bytes. Fewer come back if the object ends first. */
  range?: { offset: number; sizeBytes: number };
  /** Memory that the store may return the result in, if it is large enough. */
  into?: Uint8Array;
}

/** How to stream an object. */
export interface StreamOptions {
  /** Leave out this many bytes at its start. */
  offset?: number;
}

/** How to wait for the catalog lock. */
export interface LockOptions {
  timeoutMs: number;
  /** Called once, if somebody else holds the lock. */
  onWait?: () => void;
}

/** The held catalog lock. */
export interface Lock {
  release(): Promise<void>;
}

/** Where a store is, as plain data from which another thread can open it. A bucket's settings are secret. */
export type StorePlace = { folder: string; bucket?: undefined } | { folder?: undefined; bucket: BucketSettings };

/** What only some stores have. Every command is right without them. */
export interface StoreExtras {
  /** Only the helpers in this folder call it: see `traits.ts`. */
  place?(): StorePlace;
  /** A key that only hard links to one file share. Null if the file has only this path. */
  identify?(path: string): string | null;
  /** Removes `folder` and those below it, as far as they hold no object. A bucket has no folders to remove. */
  dropEmptyFolders?(folder: string): Promise<void>;
  /** Discards the parts of uploads that were killed long ago. No listing shows them, and a cloud bills for them. */
  abortAbandoned?(nowMs: number): Promise<void>;
  /** The same web host, for a reader who can do with old answers, and for whom a 403 or an error page means absent. */
  throughCaches?(): Store;
}

/**
 * Where a catalog's objects live. Paths are relative, with `/` between their parts.
 *
 * Only a definite "no such object" is reported as absent (null). Any other failure throws an `unfinished` error. An
 * unsafe path or an oversized object throws a `damaged` one.
 */
export interface Store extends StoreExtras {
  /** Names the catalog in messages. It never holds a secret. */
  readonly location: string;
  readonly canList: boolean;
  readonly canWrite: boolean;
  /** How many requests are worth having under way at once. */
  readonly concurrency: number;

  read(path: string, options?: ReadOptions): Promise<Uint8Array | null>;
  /**
   * An object of any size, from `offset` on. A chunk is valid only until the next one is asked for. The caller must
   * iterate it.
   */
  stream(path: string, options?: StreamOptions): Promise<AsyncIterable<Uint8Array> | null>;
  size(path: string): Promise<number | null>;
  /**
   * All of a folder's direct children, sorted by name, or an error: never a part. An absent folder is empty. Names that
   * sort before `from` may be left out.
   */
  list(folder: string, options?: { from?: string }): Promise<Listed[]>;

  /** Creates each object that is absent. Each is complete before it is visible, and all are durable on return. */
  create(objects: NewObject[], options?: CreateOptions): Promise<Created[]>;
  /**
   * Copies objects without their bytes passing through this process, durably. False for each that it could not, for
   * whatever reason: the caller then creates it. With `replace`, a copy takes the place of what is there, in one step.
   */
  copy(copies: Copy[], options?: { replace?: boolean }): Promise<boolean[]>;
  /** Writes an object in one step, whether or not it exists. */
  replace(path: string, content: Content): Promise<void>;
  /** Deletes objects. An absent one is no error. */
  delete(paths: string[]): Promise<void>;

  /** Takes the catalog lock, or throws an `unfinished` error when the time is up. */
  lock(options: LockOptions): Promise<Lock>;
  /** The clock that this store's writers share, in milliseconds since 1970. */
  nowMs(): Promise<number>;
}

/** Throws unless `path` stays inside the catalog. Every store calls this before it uses a path. */
export function checkPath(path: string): void {
  if (!isSafePath(path)) throw damaged(`Cannot use the path ${JSON.stringify(path)}: it leads outside the catalog`);
}

/** Creates objects whose names fix their bytes, so that finding other bytes there is damage. */
export async function createAll(store: Store, objects: NewObject[], options?: CreateOptions): Promise<void> {
  if (objects.length === 0) return;
  const clash = objects[(await store.create(objects, options)).indexOf("different")];
  if (clash) throw clashAt(clash.path);
}

/** The damage of finding other bytes where an object belongs. */
export function clashAt(path: string): AnnalsError {
  return damaged(`Cannot write ${path}: it exists already, with other bytes. ${SEE_REPAIR}`);
}

/** What a folder holds. Nothing, if the store cannot list or the folder is no part of it, as a link outside is not. */
export async function childrenOf(store: Store, folder: string): Promise<Listed[]> {
  return store.canList ? await unlessDamaged(() => store.list(folder), []) : [];
}

/** The path of every object in a folder and those below it. */
export async function filesBelow(store: Store, top: string): Promise<string[]> {
  const paths: string[] = [];
  for (let folders = [top]; folders.length > 0;) {
    const below: string[] = [];
    await mapConcurrent(folders, store.concurrency, async (folder) => {
      for (const { name, isFolder } of await store.list(folder)) (isFolder ? below : paths).push(`${folder}/${name}`);
    });
    folders = below;
  }
  return paths.sort();
}

/** What {@link Store.lock} throws when the time is up. */
export function lockTimedOut(location: string, timeoutMs: number): AnnalsError {
  return unfinished(`Cannot lock ${location}: another writer still holds the lock after ${timeoutMs / 1000}s`);
}

/** What {@link Store.create} found, when the path was taken by an object with the `stored` bytes. */
export async function compareStored(stored: AsyncIterable<Uint8Array>, content: Content): Promise<Created> {
  const [theirs, ours] = [await digestStream(stored), await digestStream(chunksOf(content))];
  return theirs.sha256 === ours.sha256 ? "same" : "different";
}

/** The order of {@link Store.list}. */
export function byName(a: Listed, b: Listed): number {
  return a.name < b.name ? -1 : a.name > b.name ? 1 : 0;
}
