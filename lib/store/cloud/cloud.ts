/** What a catalog in a cloud's object storage does, whichever cloud it is. */

import { mapConcurrent } from "../../base/concurrent.ts";
import type { Content } from "../../base/content.ts";
import { AnnalsError, unfinished } from "../../base/errors.ts";
import { REQUESTS_AT_ONCE } from "../../base/limits.ts";
import { cacheControlOf } from "../../format/published.ts";
import { RemoteReader } from "../http/download.ts";
import { RequestFailure } from "../http/request.ts";
import {
  byName,
  checkPath,
  compareStored,
  type Copy,
  type Created,
  type CreateOptions,
  type Listed,
  type Lock,
  type LockOptions,
  type NewObject,
  type Store,
} from "../store.ts";
import { Lease, type LeaseTerms } from "./lease.ts";
import { allPages, type Page, type Properties } from "./listing.ts";

/** Half of the requests that may be under way, so that reads go on beside them. */
const UPLOADS_AT_ONCE = REQUESTS_AT_ONCE / 2;
const MAX_WRITE_ROUNDS = 5;
/** What a browser is told of the objects that annals makes itself. */
const CONTENT_TYPES: [RegExp, string][] = [
  [/\.json$/, "application/json"],
  [/^index\.html$/, "text/html; charset=utf-8"],
  [/^anchor\.txt$/, "text/plain; charset=utf-8"],
];

/** What the holder of the lock knows. */
export interface HeldLock {
  lease: Lease;
  /** Each object as it was first listed, or last written, under the lock. */
  objects: Map<string, Partial<Properties>>;
  listedFolders: Set<string>;
}

/** How to write one object. */
export interface PutOptions {
  ifAbsent: boolean;
  /** Nobody else uses its path. */
  unseen?: boolean;
}

/** The headers to store an object with, which the service gives to browsers and caches. Each name gets `prefix`. */
export function servingHeaders(path: string, prefix = ""): Record<string, string> {
  const type = CONTENT_TYPES.find(([pattern]) => pattern.test(path))?.[1] ?? "application/octet-stream";
  return { [`${prefix}content-type`]: type, [`${prefix}cache-control`]: cacheControlOf(path) };
}

/** A store whose subclass speaks one cloud's protocol: how a request is signed, and what makes a deletion safe. */
export abstract class CloudStore extends RemoteReader implements Store {
  abstract readonly canList: boolean;
  readonly canWrite = true;
  protected heldLock: HeldLock | null = null;

  /** One attempt to read a page of a folder's listing. The first has an empty `marker`. */
  protected abstract page(folder: string, at: { marker: string; from?: string }): Promise<Page>;
  /** Writes an object, and gives its ETag. Null if the service declined, so that what is there must be looked at. */
  protected abstract put(object: NewObject, options: PutOptions): Promise<string | null>;
  /** Copies an object on the server. False if the service declined. */
  protected abstract duplicate(copy: Copy, options: PutOptions): Promise<boolean>;
  /** Deletes objects in such a way that a request which arrives after the lock is gone removes nothing needed. */
  protected abstract remove(paths: string[]): Promise<void>;
  /** The requests that take, keep and free the lock, for one holder. */
  protected abstract leaseTerms(): Promise<LeaseTerms>;
  abstract nowMs(): Promise<number>;

  /** Whether to write an object again though it exists, so that a delayed deletion of the old one fails. */
  protected needsRewriting?(path: string): boolean;
  /** Asks for an object's size, where the service has a better way than to read a byte. */
  protected measure?(path: string): Promise<number | null>;

  override async size(path: string): Promise<number | null> {
    return this.heldLock?.objects.get(path)?.sizeBytes ?? await (this.measure?.(path) ?? super.size(path));
  }

  async list(folder: string, { from }: { from?: string } = {}): Promise<Listed[]> {
    if (folder !== "") checkPath(folder);
    const { heldLock } = this;
    const children = new Map<string, Listed>();
    const entries = await allPages(this.client, `list ${folder}/`, (marker) => this.page(folder, { marker, from }));
    for (const [name, properties] of entries) {
      // Some tools mark a folder with an empty object that has the folder's own name and a slash.
      if (name === "") continue;
      children.set(name, { name, isFolder: !properties || !!children.get(name)?.isFolder });
      const path = folder === "" ? name : `${folder}/${name}`;
      if (properties && heldLock && !heldLock.objects.has(path)) heldLock.objects.set(path, properties);
    }
    heldLock?.listedFolders.add(folder);
    return [...children.values()].sort(byName);
  }

  create(objects: NewObject[], { inOrder, unseen }: CreateOptions = {}): Promise<Created[]> {
    const atOnce = inOrder ? 1 : UPLOADS_AT_ONCE;
    return mapConcurrent(objects, atOnce, (object) => this.#write(object, { ifAbsent: true, unseen }));
  }

  copy(copies: Copy[], { replace = false } = {}): Promise<boolean[]> {
    return mapConcurrent(copies, UPLOADS_AT_ONCE, (copy) => {
      [copy.from, copy.to].forEach(checkPath);
      this.heldLock?.objects.delete(copy.to);
      return this.duplicate(copy, { ifAbsent: !replace }).catch((error) => {
        if (error instanceof AnnalsError || error instanceof RequestFailure) return false;
        throw error;
      });
    });
  }

  async replace(path: string, content: Content): Promise<void> {
    await this.heldLock?.lease.renew();
    await this.#write({ path, content }, { ifAbsent: false });
  }

  async delete(paths: string[]): Promise<void> {
    if (paths.length === 0) return;
    paths.forEach(checkPath);
    const { heldLock } = this;
    await heldLock?.lease.renew();
    await this.remove(paths);
    for (const path of paths) heldLock?.objects.delete(path);
  }

  async lock(options: LockOptions): Promise<Lock> {
    const lease = new Lease(this.client, await this.leaseTerms());
    await lease.acquire(options);
    const heldLock: HeldLock = this.heldLock = { lease, objects: new Map(), listedFolders: new Set() };
    return {
      release: (): Promise<void> => {
        if (this.heldLock === heldLock) this.heldLock = null;
        return lease.release();
      },
    };
  }

  /** Makes a request that changes something. Each attempt first makes sure of the lock. */
  protected change<T>(action: string, attempt: () => Promise<T>): Promise<T> {
    const lease = this.heldLock?.lease;
    return this.client.retrying(action, async () => {
      await lease?.check();
      return await attempt();
    });
  }

  async #put(object: NewObject, options: PutOptions): Promise<boolean> {
    const etag = await this.put(object, options);
    if (etag !== null) this.heldLock?.objects.set(object.path, { etag });
    return etag !== null;
  }

  async #write(object: NewObject, options: PutOptions): Promise<Created> {
    const { path } = object;
    checkPath(path);
    const needsRewriting = this.needsRewriting?.(path);
    for (let round = 0; round < MAX_WRITE_ROUNDS; round++) {
      try {
        if (await this.#put(object, options)) return "created";
      } catch (error) {
        // The write may have been applied all the same.
        if (!(error instanceof AnnalsError) || needsRewriting || !options.ifAbsent) throw error;
        if (await this.#compare(object).catch(() => null) === "same") return "same";
        throw error;
      }
      const found = options.ifAbsent ? await this.#compare(object) : null;
      if (found === "same" && needsRewriting) await this.#put(object, { ifAbsent: false });
      if (found) return found;
    }
    throw unfinished(`Cannot write ${path} at ${this.location}: the service declines it, and it cannot be read back`);
  }

  /** How the stored object compares with `content`. Null if there is none. */
  async #compare({ path, content }: NewObject): Promise<Created | null> {
    const stored = await this.stream(path);
    return stored && await compareStored(stored, content);
  }
}
