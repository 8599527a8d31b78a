/** The copy that a repair takes from. It may be older, newer, damaged or another catalog: only hashes count. */

import { isDamage } from "../base/errors.ts";
import { isFinding } from "../base/findings.ts";
import { isLink } from "../chain/link.ts";
import { exists, notACatalog, NoVersions } from "../chain/objects.ts";
import { readRecords } from "../chain/records.ts";
import type { StoredFile } from "../content/read.ts";
import { type Expunction, expunctionsOf } from "../format/expunged.ts";
import { CATALOG_PATH } from "../format/paths.ts";
import { eachWithFiles } from "../read/needs.ts";
import { readHead } from "../sources/head.ts";
import type { ChainScan } from "../sources/scan.ts";
import { scanChain } from "../sources/source.ts";
import type { Store } from "../store/store.ts";
import { NamedEditions } from "../verify/named_editions.ts";

/** Scans a catalog, and gathers the editions that its records name. */
export async function scanEditions(store: Store): Promise<{ scan: ChainScan; namedEditions: NamedEditions }> {
  const namedEditions = new NamedEditions();
  const scan = await scanChain(store, { onDerived: namedEditions.add, maxHeldBytes: Infinity });
  for await (const [, record] of readRecords(store, scan.recorded.filter(isLink))) namedEditions.add(record, record);
  return { scan, namedEditions };
}

/** A copy of a catalog, read only as far as a repair needs it. */
export class Backup {
  #scan: Promise<ChainScan | null> | undefined;

  private constructor(readonly store: Store) {}

  /** Throws unless `store` has a catalog, or the folders of one. */
  static async open(store: Store): Promise<Backup> {
    const names = store.canList ? (await store.list("")).map(({ name }) => name) : [];
    if (names.some((name) => ["products", "archive", "history"].includes(name)) || await exists(store, CATALOG_PATH)) {
      return new Backup(store);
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

  /** Every file of its editions that has one of these hashes. */
  async search(hashes: Set<string>): Promise<Map<string, StoredFile[]>> {
    const { store } = this;
    const found = hashes.size > 0 && await this.#ifCatalog(() => scanEditions(store));
    const editions = found ? [...found.namedEditions.editions({ slots: [], isWhole: true })] : [];
    const matches: StoredFile[] = [];
    for await (const { edition, files } of eachWithFiles(store, editions)) {
      for (const file of isFinding(files) ? [] : files) {
        if (hashes.has(file.sha256)) matches.push({ store, edition, file });
      }
    }
    return Map.groupBy(matches, ({ file }) => file.sha256);
  }

  /** A copy of `products/` alone is a good backup too. */
  async #ifCatalog<T>(action: () => Promise<T>): Promise<T | null> {
    try {
      return await action();
    } catch (error) {
      if (isDamage(error) || error instanceof NoVersions || !await exists(this.store, CATALOG_PATH)) return null;
      throw error;
    }
  }
}
