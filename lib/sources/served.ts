/**
 * A published copy on a web host, held at one version. Caches and deployments can make any file there older or newer
 * than any other. So the version comes from one file, and nothing that would tell of a later one is asked for.
 */

import { type AnnalsError, damaged, unfinished, unlessDamaged } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { type Catalog, decodeCatalog, encodeCatalog, encodeCurrent, requiring } from "../format/catalog.ts";
import { expunctionsOf, ofEdition } from "../format/expunged.ts";
import { decodeLookup, type Lookup, lookupPath } from "../format/lookup.ts";
import { decodePackList } from "../format/pack.ts";
import { CATALOG_PATH, CURRENT_PATH, LATEST_PATH, packListPath, recordPath, rootPath } from "../format/paths.ts";
import { decodeSite, SITE_PATH } from "../format/published.ts";
import { decodeRoot } from "../format/root.ts";
import type { MemoryStore } from "../store/memory.ts";
import type { ReadOptions, Store, StreamOptions } from "../store/store.ts";

/** Ends a message about files of a site that do not belong together. */
export const TRY_AGAIN = "The site may be in mid-deployment, or a cache may be behind: try again in a few minutes";

/** The error for a file of a site that is absent, or is from another version. `why` says which. */
export function unsettled({ location }: Store, path: string, why = "it is not from the same version"): AnnalsError {
  return unfinished(`Cannot read ${path} at ${location}: ${why}. ${TRY_AGAIN}. If that lasts, tell its publisher.`);
}

/** A catalog's objects as they were at one version of a site. One that should be there and is not, throws. */
export class ServedSite implements Store {
  readonly location: string;
  readonly concurrency: number;
  readonly canList = false;
  readonly canWrite = false;
  readonly list: Store["list"] = (folder) => this.host.list(folder);
  readonly create: Store["create"] = (objects) => this.host.create(objects);
  readonly copy: Store["copy"] = (copies) => this.host.copy(copies);
  readonly replace: Store["replace"] = (path, content) => this.host.replace(path, content);
  readonly delete: Store["delete"] = (paths) => this.host.delete(paths);
  readonly lock: Store["lock"] = (options) => this.host.lock(options);
  readonly nowMs: Store["nowMs"] = () => this.host.nowMs();
  #answers = new Map<string, Promise<unknown>>();

  private constructor(
    readonly host: Store,
    readonly named: { sha256: string; lookup: Lookup },
    readonly catalog: Catalog,
    /** The objects that are replaced as the site moves on, as they are for this version. */
    private held: MemoryStore,
  ) {
    this.location = host.location;
    this.concurrency = host.concurrency;
  }

  /**
   * The site at the version whose lookup has this hash, by default the one that `SITE` names. Anything but a published
   * copy on a web host, with a lookup, is returned as it is.
   */
  static async open(store: Store, hash?: string | null): Promise<Store> {
    const host = store.throughCaches?.();
    if (!host) return store;
    const site = hash ? null : await unlessDamaged(() => host.read(SITE_PATH));
    hash ??= (site && await unlessDamaged(() => decodeSite(site)))?.lookup;
    // Every publish ends with a `SITE`, so a published copy that has none is still arriving.
    const isArriving = !hash && !site && (await unlessDamaged(() => readCatalogIn(host)))?.published;
    if (isArriving) throw unsettled(host, SITE_PATH, "it is missing");
    if (!hash) return store;

    const path = lookupPath(hash);
    const [bytes, stored] = await Promise.all([host.read(path), readCatalogIn(host)]);
    // A mirror that 0.2.0 keeps has its source's anchor, and no lookup.
    if (!bytes && !site && await ServedSite.open(store) === store) return store;
    if (!bytes || !stored) throw unsettled(host, bytes ? CATALOG_PATH : path, "it is missing");
    if (sha256(bytes) !== hash) throw damaged(`Cannot use ${path}: it does not have the hash in its name`);
    const lookup = decodeLookup(bytes);
    const { head, requires } = lookup;
    if (stored.expired_through >= head.seq) throw unsettled(host, CATALOG_PATH);
    // No hash covers `catalog.json`, so it has no say in which versions there are.
    const catalog = { ...requires.reduce(requiring, stored), restore_epoch: head.restore_epoch, history_starts_at: 1 };

    const held = new Map([[CATALOG_PATH, encodeCatalog(catalog)]]);
    for (const pointer of [CURRENT_PATH, LATEST_PATH]) held.set(pointer, encodeCurrent(head));
    if (site) held.set(SITE_PATH, site);
    const { MemoryStore } = await import("../store/memory.ts");
    return new ServedSite(host, { sha256: hash, lookup }, catalog, new MemoryStore(held));
  }

  read(path: string, options?: ReadOptions): Promise<Uint8Array | null> {
    return this.#ask(path, (store) => store.read(path, options));
  }

  stream(path: string, options?: StreamOptions): Promise<AsyncIterable<Uint8Array> | null> {
    return this.#ask(path, (store) => store.stream(path, options));
  }

  size(path: string): Promise<number | null> {
    return this.#ask(path, (store) => store.size(path));
  }

  /** For a reader who knows of version `seq`: throws if this version is older only because a cache is. */
  async checkReaches(seq: number): Promise<void> {
    if (seq <= this.named.lookup.head.seq || await this.host.size(rootPath(seq)) === null) return;
    throw unsettled(this, SITE_PATH, `it names an older version than ${seq}, which the host has too`);
  }

  async #ask<T>(path: string, ask: (store: Store) => Promise<T | null>): Promise<T | null> {
    if (this.held.objects.has(path)) return await ask(this.held);
    if (this.#cannotHave(path)) return null;
    const answer = await ask(this.host);
    if (answer === null && !await this.#mayLack(path)) throw unsettled(this, path, "it is missing");
    return answer;
  }

  /** Whether an object is known to be no part of this version. */
  #cannotHave(path: string): boolean {
    const [{ head }, { last_plan }, n] = [this.named.lookup, this.catalog, numberIn(path)];
    if (/^inventory\/\d/.test(path)) return n > head.seq;
    if (/^history\/\d+\/segments\//.test(path)) return n >= head.segment;
    if (/^history\/\d+\/\d/.test(path)) return n >= head.seq && path !== recordPath(head);
    if (path.startsWith("history/expiry/")) return n > last_plan;
    // A plain copy goes only by a plan, so until the first, nobody needs a pack.
    if (path.startsWith("archive/")) return last_plan === 0;
    return /^(history\/HANDED_BACK|inventory\/HISTORY|MIRRORING)$/.test(path);
  }

  /** Whether `prune` or `expunge` explains an object's absence, or no version needs it. */
  async #mayLack(path: string): Promise<boolean> {
    const [{ head }, { last_plan, expired_through }, n] = [this.named.lookup, this.catalog, numberIn(path)];
    if (/^inventory\/\d/.test(path)) return n <= expired_through;
    if (path.startsWith("inventory/leaves/")) return last_plan > 0;
    if (/^history\/\d+\/\d/.test(path)) return last_plan > 0 && n < head.segment;
    if (/^(history|archive)\/.*\.(jsonl|plan\.json|pack)$/.test(path)) return false;
    const [top, product_id = "", edition_id = ""] = path.split("/");
    if (top !== "products") return true;

    const root = await this.#once(rootPath(head.seq), (bytes) => decodeRoot(bytes, head).document);
    if (root && ofEdition(expunctionsOf(root), { product_id, edition_id }).length > 0) return true;
    const packs = await this.#once(packListPath(product_id), decodePackList);
    return !!packs?.some(({ editions }) => editions.includes(edition_id));
  }

  /** Reads and decodes an object, the first time that it is needed. */
  #once<T>(path: string, decode: (bytes: Uint8Array) => T): Promise<T | null> {
    if (!this.#answers.has(path)) this.#answers.set(path, this.read(path).then((bytes) => bytes && decode(bytes)));
    return this.#answers.get(path) as Promise<T | null>;
  }
}

const readCatalogIn = (host: Store): Promise<Catalog | null> =>
  host.read(CATALOG_PATH).then((bytes) => bytes && decodeCatalog(bytes));

/** The number that starts the name of a root, a record, a segment or a plan. */
const numberIn = (path: string): number => parseInt(path.slice(path.lastIndexOf("/") + 1), 10);
