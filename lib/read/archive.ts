/** Finds the pack that holds an edition. The packs are the truth, and `packs.json` is a hint that saves a listing. */

import { damaged, isDamage, unlessDamaged } from "../base/errors.ts";
import { PACKS_AT_ONCE } from "../base/limits.ts";
import { readOrNull } from "../chain/objects.ts";
import { type Expunction, isWhollyExpunged, ofEdition } from "../format/expunged.ts";
import type { EditionId } from "../format/manifest.ts";
import { decodePackList, isPackName, type ListedPack } from "../format/pack.ts";
import { ARCHIVE_FOLDER, manifestPath, packListPath, packPath } from "../format/paths.ts";
import { childrenOf, type Store } from "../store/store.ts";
import { readsAhead } from "../store/traits.ts";
import { keepRecent, Pack, PackGone, unlessGone } from "./pack.ts";

const PACKS_KEPT = 2;
/** How often a reader follows its content to a later pack. */
export const MAX_PACK_MOVES = 8;

/** The packs that a product's `packs.json` lists, newest first. None if it is absent or damaged. */
export async function readPackList(store: Store, productId: string): Promise<ListedPack[]> {
  return await readOrNull(store, packListPath(productId), decodePackList) ?? [];
}

/** The names of the packs in a product's folder, newest first. None if the store cannot list. */
export async function storedPackNames(store: Store, productId: string): Promise<string[]> {
  const listed = await childrenOf(store, `${ARCHIVE_FOLDER}/${productId}`);
  return listed.map(({ name }) => name).filter(isPackName).reverse();
}

/** Whether there is any sign that a product has packs. */
export async function hasPacks(store: Store, productId: string): Promise<boolean> {
  return (await (store.canList ? storedPackNames : readPackList)(store, productId)).length > 0;
}

/** The products that have a folder in the archive of a store that can list. */
export async function archivedProducts(store: Store): Promise<string[]> {
  return (await childrenOf(store, ARCHIVE_FOLDER)).filter(({ isFolder }) => isFolder).map(({ name }) => name);
}

/** The editions of a pack that are in none of `others`, have no plain copy, and have not been expunged whole. */
export async function onlyIn(
  store: Store,
  { product_id, editions }: ListedPack,
  { others, expunctions }: { others: ListedPack[]; expunctions: Expunction[] },
): Promise<string[]> {
  const held = new Set(others.flatMap((other) => other.product_id === product_id ? other.editions : []));
  const ids: string[] = [];
  for (const edition_id of editions) {
    if (held.has(edition_id) || isWhollyExpunged(ofEdition(expunctions, { product_id, edition_id }))) continue;
    if (await unlessDamaged(() => store.size(manifestPath(product_id, edition_id))) === null) ids.push(edition_id);
  }
  return ids;
}

const archives = new WeakMap<Store, Archive>();

/** A store's packs. It keeps the last few that it opened, which never change. */
export class Archive {
  #packs = new Map<string, Promise<Pack>>();
  /** The hashes of the manifests in each pack that was opened in vain, so that it is not opened for another. */
  #manifests = new Map<string, Set<string>>();
  /** For the products that were read last: the pack that was found, and the editions that it was found for. */
  #found = new Map<string, { pack: Pack; editionIds: Set<string> }>();
  /** How many products' packed files are worth reading at the same time. */
  readonly productsAtOnce: number;

  private constructor(readonly store: Store) {
    this.productsAtOnce = readsAhead(store, PACKS_AT_ONCE) || 1;
  }

  /** The one that the readers of a store share. */
  static of(store: Store): Archive {
    const archive = archives.get(store) ?? new Archive(store);
    archives.set(store, archive);
    return archive;
  }

  /** Makes readers forget what they have seen, for a caller that must know what is stored now. */
  static forget(store: Store): void {
    archives.delete(store);
  }

  /** Lets go of the frames of the pack that was last read for a product, and of any damage in them. */
  release(productId: string): void {
    this.#found.get(productId)?.pack.forget();
  }

  /** What `read` makes of the pack that has an edition's manifest. Null if none has it. */
  async with<T>(
    edition: EditionId & { manifest_sha256: string },
    read: (pack: Pack) => T | Promise<T>,
  ): Promise<T | null> {
    for (let moves = 0;; moves++) {
      const pack = await this.#find(edition, edition.manifest_sha256, { isManifest: true });
      if (!pack) return null;
      try {
        return await read(pack);
      } catch (error) {
        pack.forget();
        this.#failed(error, { pack, moves });
      }
    }
  }

  /** One of an edition's contents from `offset` on, unchecked. Null if no pack has it. */
  async stream(edition: EditionId, sha256: string, offset: number): Promise<AsyncIterable<Uint8Array> | null> {
    const pack = await this.#find(edition, sha256);
    return pack && this.#follow(pack, { edition, sha256, offset });
  }

  async *#follow(
    pack: Pack | null,
    { edition, sha256, offset }: { edition: EditionId; sha256: string; offset: number },
  ): AsyncGenerator<Uint8Array> {
    for (let moves = 0; pack; pack = await this.#find(edition, sha256), moves++) {
      try {
        for await (const chunk of pack.chunks(sha256, offset)) {
          offset += chunk.length;
          yield chunk;
        }
        return;
      } catch (error) {
        this.#failed(error, { pack, moves });
      }
    }
  }

  /** Throws, unless the pack has gone and it is worth looking for another. */
  #failed(error: unknown, { pack, moves }: { pack: Pack; moves: number }): void {
    if (isDamage(error)) throw damaged(`${pack.place.path} is damaged: ${error.message}`);
    if (!(error instanceof PackGone) || moves === MAX_PACK_MOVES) throw error;
    this.#packs.delete(pack.place.path);
    this.#found.clear();
  }

  async #find(
    { product_id, edition_id }: EditionId,
    sha256: string,
    { isManifest = false } = {},
  ): Promise<Pack | null> {
    const last = this.#found.get(product_id);
    const remember = (pack: Pack): Pack => {
      const value = { pack, editionIds: (last?.pack === pack ? last.editionIds : new Set<string>()).add(edition_id) };
      return keepRecent(this.#found, { key: product_id, value, most: this.productsAtOnce }).pack;
    };
    if (last?.editionIds.has(edition_id) && last.pack.index.contents[sha256]) return remember(last.pack);
    let damage: Error | undefined;
    const gone = new Set<string>();
    const look = async (candidates: (ListedPack | { name: string })[]): Promise<Pack | null> => {
      for (const candidate of candidates) {
        const path = packPath(product_id, candidate.name);
        if (isManifest && this.#manifests.get(path)?.has(sha256) === false) continue;
        try {
          const pack = await unlessGone(() => this.#open(product_id, candidate));
          if (!pack) gone.add(candidate.name);
          else if (pack.index.contents[sha256]) return remember(pack);
          else this.#manifests.set(path, new Set(pack.index.editions.map((one) => one.manifest_sha256)));
        } catch (error) {
          if (!isDamage(error)) throw error;
          if (!("editions" in candidate)) continue;
          damage ??= damaged(`${path} is damaged: ${error.message}`);
        }
      }
      return null;
    };
    // A pack goes only after the list has named a later one, so look again for as long as packs turn out to have gone.
    for (let moves = 0, known = -1; gone.size > known && moves <= MAX_PACK_MOVES; moves++) {
      known = gone.size;
      const listed = await readPackList(this.store, product_id);
      const pack = await look(listed.filter(({ editions }) => editions.includes(edition_id))) ??
        await look((await storedPackNames(this.store, product_id)).map((name) => ({ name })));
      if (pack) return pack;
    }
    if (damage) throw damage;
    return null;
  }

  #open(productId: string, listed: { name: string; size?: number }): Promise<Pack> {
    const path = packPath(productId, listed.name);
    const pack = this.#packs.get(path) ?? Pack.open(this.store, productId, listed).catch((error) => {
      this.#packs.delete(path);
      throw error;
    });
    return keepRecent(this.#packs, { key: path, value: pack, most: Math.max(PACKS_KEPT, this.productsAtOnce) });
  }
}
