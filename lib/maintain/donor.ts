/** The copy that a repair takes from. It may be older, newer, damaged or another catalog: only hashes count. */

import { isDamage, unlessDamaged } from "../base/errors.ts";
import { isFinding } from "../base/findings.ts";
import { isLink } from "../chain/link.ts";
import { exists, notACatalog, NoVersions } from "../chain/objects.ts";
import { readRecords } from "../chain/records.ts";
import { checkedChunks } from "../content/read.ts";
import { type Expunction, expunctionsOf } from "../format/expunged.ts";
import { CATALOG_PATH } from "../format/paths.ts";
import { type EditionFile, filesOf, type PinnedEdition } from "../read/needs.ts";
import { readHead } from "../sources/head.ts";
import { scanChain } from "../sources/source.ts";
import type { ChainScan } from "../sources/scan.ts";
import type { Store } from "../store/store.ts";
import { NamedEditions } from "../verify/named_editions.ts";

const EDITIONS_AT_ONCE = 256;

/** A place that may have some content. */
export interface Offer {
  store: Store;
  edition: PinnedEdition;
  file: EditionFile;
}

/** The bytes at a place. It throws at their end unless they have the file's hash. */
export const chunksAt = ({ store, ...rest }: Offer): AsyncGenerator<Uint8Array> => checkedChunks(store, rest);

/** Whether `action` gets through without meeting damage. */
export async function isUndamaged(action: () => Promise<unknown>): Promise<boolean> {
  return await unlessDamaged(() => action().then(() => true), false);
}

/** Scans a catalog, and gathers the editions that its records name. */
export async function scanEditions(store: Store): Promise<{ scan: ChainScan; namedEditions: NamedEditions }> {
  const namedEditions = new NamedEditions();
  const scan = await scanChain(store, { onDerived: namedEditions.add, maxHeldBytes: Infinity });
  for await (const [, record] of readRecords(store, scan.recorded.filter(isLink))) namedEditions.add(record, record);
  return { scan, namedEditions };
}

/** A copy of a catalog, read only as far as a repair needs it. */
export class Donor {
  #scan: Promise<ChainScan | null> | undefined;

  private constructor(readonly store: Store) {}

  /** Throws unless `store` has a catalog, or the folders of one. */
  static async open(store: Store): Promise<Donor> {
    const names = store.canList ? (await store.list("")).map(({ name }) => name) : [];
    if (names.some((name) => ["products", "archive", "history"].includes(name)) || await exists(store, CATALOG_PATH)) {
      return new Donor(store);
    }
    throw notACatalog(store);
  }

  /** Its chain, if it has one. */
  scan(): Promise<ChainScan | null> {
    return this.#scan ??= this.#ifCatalog(() => scanChain(this.store));
  }

  /** What its own history has expunged, which may be more than a catalog that came back from a backup knows of. */
  async expunctions(): Promise<Expunction[]> {
    return await this.#ifCatalog(async () => expunctionsOf((await readHead(this.store)).root())) ?? [];
  }

  /** Every place in its editions that has one of these hashes. */
  async search(hashes: Set<string>): Promise<Map<string, Offer[]>> {
    const { store } = this;
    const places = new Map<string, Offer[]>();
    const found = hashes.size > 0 && await this.#ifCatalog(() => scanEditions(store));
    const editions = found ? [...found.namedEditions.editions({ slots: [], isWhole: true })] : [];
    for (let start = 0; start < editions.length; start += EDITIONS_AT_ONCE) {
      for (const { edition, files } of await filesOf(store, editions.slice(start, start + EDITIONS_AT_ONCE))) {
        for (const file of isFinding(files) ? [] : files.filter(({ sha256 }) => hashes.has(sha256))) {
          if (!places.get(file.sha256)?.push({ store, edition, file })) {
            places.set(file.sha256, [{ store, edition, file }]);
          }
        }
      }
    }
    return places;
  }

  /** A copy of `products/` alone is a good donor too. */
  async #ifCatalog<T>(action: () => Promise<T>): Promise<T | null> {
    try {
      return await action();
    } catch (error) {
      if (isDamage(error) || error instanceof NoVersions || !await exists(this.store, CATALOG_PATH)) return null;
      throw error;
    }
  }
}
