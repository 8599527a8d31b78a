/**
 * One product's packs. A pack gives way only to one with a later name that is proved to hold all that it does. The
 * order is in the names, so two runs can never each delete the pack that the other relies on, with or without a lock.
 */

import { sameBytes } from "../base/bytes.ts";
import { damaged, isDamage, unlessDamaged } from "../base/errors.ts";
import { hasher } from "../base/hash.ts";
import type { Observer } from "../base/progress.ts";
import type { Expunction } from "../format/expunged.ts";
import { encodePackList, type ListedPack, packSha256 } from "../format/pack.ts";
import { packListPath, packPath } from "../format/paths.ts";
import { onlyIn, readPackList, storedPackNames } from "../read/archive.ts";
import { doomedIn } from "../read/needs.ts";
import { Pack, unlessGone } from "../read/pack.ts";
import type { Store } from "../store/store.ts";
import { Packer } from "./packer.ts";

interface ProductPacksOptions extends Observer {
  expunctions: Expunction[];
  /** Read each pack's own index to learn its editions, and do not rely on `packs.json`. */
  doubtsList?: boolean;
  dryRun?: boolean;
}

const newestFirst = (a: ListedPack, b: ListedPack): number => a.name < b.name ? 1 : -1;

/** The first of `packs` that comes after `pack`, and lists all its editions. */
function successorIn(packs: ListedPack[], pack: ListedPack): ListedPack | undefined {
  return packs.find(({ name, product_id, editions }) =>
    name > pack.name && product_id === pack.product_id && pack.editions.every((id) => editions.includes(id))
  );
}

/** A product's packs, as one run finds and changes them. */
export class ProductPacks {
  /** The packs that readers are to use, newest first. */
  current: ListedPack[] = [];
  /** Those whose editions a later one lists, and unlisted ones that failed their proof. That alone deletes none. */
  superseded: ListedPack[] = [];
  /** What is wrong with a pack, by its path. */
  readonly faults = new Map<string, string>();
  #proved = new Set<string>();
  #opened: Pack | null = null;

  private constructor(readonly store: Store, readonly productId: string, readonly options: ProductPacksOptions) {}

  /** Looks at a product's folder. A pack that `packs.json` does not list becomes current only if it proves. */
  static async open(store: Store, productId: string, options: ProductPacksOptions): Promise<ProductPacks> {
    const packs = new ProductPacks(store, productId, options);
    const hinted = new Map((await readPackList(store, productId)).map((pack) => [pack.name, pack]));
    for (const name of await storedPackNames(store, productId)) {
      const hint = hinted.get(name);
      const pack = hint && !options.doubtsList ? hint : (await packs.pack(name))?.listed ?? hint;
      if (pack?.product_id !== productId) continue;
      if (successorIn(packs.current, pack)) packs.superseded.push(pack);
      else if (hinted.has(name) || await packs.proved(name)) packs.current.push(pack);
      // An unlisted pack that fails its proof is kept from readers. It is swept once a sound pack has all its content.
      else packs.superseded.push(pack);
    }
    return packs;
  }

  /** A pack's path. */
  pathOf(name: string): string {
    return packPath(this.productId, name);
  }

  /** The current packs that list an edition. That alone does not prove that they have it. */
  listing({ edition_id }: { edition_id: string }): ListedPack[] {
    return this.current.filter(({ editions }) => editions.includes(edition_id));
  }

  /** A pack, or null if it has gone or its index is damaged. */
  async pack(name: string): Promise<Pack | null> {
    if (this.#opened?.place.name === name) return this.#opened;
    return this.#opened = await this.trying(name, () => Pack.open(this.store, this.productId, { name }));
  }

  /** A pack, if this run has unpacked all of it and found it right. */
  async proved(name: string): Promise<Pack | null> {
    const pack = this.faults.has(this.pathOf(name)) ? null : await this.pack(name);
    if (!pack || this.#proved.has(name)) return pack;
    return await this.trying(name, async () => {
      const { fault } = await pack.prove(this.options);
      if (fault) throw damaged(fault);
      this.#proved.add(name);
      return pack;
    });
  }

  /** Stores a packer's pack, and makes it current if it proves. */
  async add(packer: Packer): Promise<Pack | null> {
    const pack = await this.proved(await packer.write());
    if (!pack) return null;
    const listed = pack.listed;
    this.superseded.push(...this.current.filter((old) => successorIn([listed], old)));
    this.current = [listed, ...this.current.filter((old) => !successorIn([listed], old))];
    return pack;
  }

  /** The proved pack that has everything in a superseded one, except what is in `doomed`. */
  async replacementOf(old: ListedPack, doomed?: ReadonlySet<string>): Promise<Pack | null> {
    const successor = successorIn(this.current, old);
    const index = successor && (await this.pack(old.name))?.index;
    const holder = index && await this.proved(successor.name);
    const hasAll = holder && index.editions.every((edition) => holder.lists(edition)) &&
      Object.keys(index.contents).every((hash) => holder.index.contents[hash] || doomed?.has(hash));
    return hasAll ? holder : null;
  }

  /**
   * Writes again each pack that has expunged content, without it, and deletes the old ones at once. Returns the paths
   * that it deleted, and those that may still have some.
   */
  async purge(): Promise<{ deleted: string[]; left: string[] }> {
    const { store, productId, options } = this;
    const { expunctions } = options;
    const ids = new Set(expunctions.filter((one) => one.product_id === this.productId).map((one) => one.edition_id));
    const doomedOf = async ({ name, editions }: ListedPack): Promise<Set<string> | null> => {
      if (!editions.some((id) => ids.has(id))) return new Set();
      const pack = await this.pack(name);
      return pack && await this.trying(name, () => doomedIn(pack, expunctions));
    };
    const unsure: string[] = [];
    for (const listed of this.current) {
      const dropped = await doomedOf(listed);
      if (dropped?.size === 0) continue;
      const base = dropped && await this.pack(listed.name);
      const rewrite = base && (() => this.add(new Packer(store, { ...options, productId, base, dropped })));
      if (!rewrite || !await this.trying(listed.name, rewrite)) unsure.push(listed.name);
    }
    await this.publish();
    const deleted: string[] = [];
    for (const old of this.superseded) {
      const doomed = await doomedOf(old);
      if (doomed?.size === 0) continue;
      if (!doomed || !await this.replacementOf(old, doomed)) unsure.push(old.name);
      else deleted.push(this.pathOf(old.name));
    }
    await this.store.delete(deleted);
    this.superseded = this.superseded.filter(({ name }) => !deleted.includes(this.pathOf(name)));
    const known = new Set([...this.current, ...this.superseded].map(({ name }) => this.pathOf(name)));
    const unread = [...this.faults.keys()].filter((path) => !known.has(path) && !deleted.includes(path));
    return { deleted, left: [...unsure.map((name) => this.pathOf(name)), ...unread] };
  }

  /**
   * Brings `packs.json` up to date, keeping what another run has added, and says whether it had to. A missing pack
   * stays in it while it is the only copy of an edition, so that `verify` can say what was lost.
   */
  async publish(): Promise<"created" | "replaced" | null> {
    const { store, productId } = this;
    const hinted = await readPackList(store, productId);
    const all = [...new Map([...hinted, ...this.current].map((pack) => [pack.name, pack])).values()].sort(newestFirst);
    const stored = new Set(await storedPackNames(store, productId));
    const present = all.filter(({ name }) => stored.has(name));
    const packs: ListedPack[] = [];
    for (const pack of all) {
      const isNeeded = stored.has(pack.name)
        ? !successorIn(present, pack)
        : (await onlyIn(store, pack, { others: present, expunctions: this.options.expunctions })).length > 0;
      if (isNeeded) packs.push(pack);
    }
    const [path, bytes] = [packListPath(productId), encodePackList(packs)];
    const before = await unlessDamaged(() => store.read(path), new Uint8Array());
    if (before ? sameBytes(before, bytes) : packs.length === 0) return null;
    if (!this.options.dryRun) await store.replace(path, bytes);
    return before ? "replaced" : "created";
  }

  /** What `action` gives, or null if the pack `name` has gone or proves to be damaged, which is noted. */
  async trying<T>(name: string, action: () => Promise<T>): Promise<T | null> {
    try {
      return await unlessGone(action);
    } catch (error) {
      if (!isDamage(error)) throw error;
      this.faults.set(this.pathOf(name), error.message);
      return null;
    }
  }
}

/** A pack's bytes, for a copy in another catalog. It throws at their end unless they have the hash in its name. */
export async function* packChunks(
  store: Store,
  { productId, name, onProgress }: { productId: string; name: string } & Observer,
): AsyncGenerator<Uint8Array> {
  const [path, hash] = [packPath(productId, name), hasher()];
  const progress = { done: 0, total: onProgress && await store.size(path) || 0, unit: "bytes" as const };
  for await (const chunk of await store.stream(path) ?? []) {
    hash.update(chunk);
    progress.done += chunk.length;
    yield chunk;
    onProgress?.(`Copying a pack of ${productId}`, progress);
  }
  if (hash.digest("hex") !== packSha256(name)) throw damaged("it does not have the hash in its name");
}
