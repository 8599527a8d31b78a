/** A catalog's history, for reading. It takes no lock and writes nothing. */

import { damaged, unlessDamaged } from "../base/errors.ts";
import type { Finding } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import { exists, readLatest, storedRootId } from "../chain/objects.ts";
import { editionsByRecords, extensionsByRecords, leafByRecords } from "../chain/product.ts";
import { type Edition, editionIn } from "../chain/entries.ts";
import { Snapshot } from "../chain/snapshot.ts";
import type { Version } from "../chain/timeline.ts";
import type { Catalog } from "../format/catalog.ts";
import { type About, aboutIn, aboutOf } from "../format/description.ts";
import { EDITIONS } from "../format/leaf.ts";
import { type RootId, rootIdOf, rootPath, shortName } from "../format/paths.ts";
import { extensionsSha256, PRODUCTS, type Root, type RootHeader, rootHeaderOf } from "../format/root.ts";
import { type Head, lostTail, readHead } from "../sources/head.ts";
import { ServedSite } from "../sources/served.ts";
import type { Opened } from "../sources/source.ts";
import type { Store } from "../store/store.ts";
import { Chain } from "./chain.ts";
import type { When } from "./when.ts";

/** What is known of a version besides its editions. */
interface VersionAt {
  id: RootId;
  header: RootHeader;
  /** What the version's description says. */
  about(): Promise<About>;
  /** Its root or leaves, if they are damaged and were rebuilt instead. */
  damage: Finding[];
}

/** One product at one version. */
export interface ProductAt extends VersionAt {
  /** In any state but retired. Null if the version has no such product. */
  editions: Edition[] | null;
}

/** Every product at one version. */
export interface ProductsAt extends VersionAt {
  productIds(): string[];
  /** Those in the states that were asked for. */
  editions: Edition[];
}

/** The chain that ends at the head as it was when this was opened, and the content of each of its versions. */
export class History extends Chain {
  #opened: Opened;
  /** The whole history, if this one ends at an anchor. No key vouches for the rest, so use it only to warn or refuse. */
  whole?: History;

  /** Use {@link History.open}, unless the head has been read already. */
  constructor(store: Store, readonly head: Head, readonly observer: Observer = {}) {
    const opened = head.source.open(store, head, observer);
    super(store, opened.walk());
    this.#opened = opened;
  }

  /** Opens a catalog at its newest version, or at the last of one `branch` of a fork. */
  static async open(store: Store, { branch, ...observer }: Observer & { branch?: string } = {}): Promise<History> {
    if (branch !== undefined) {
      return new History(store, await (await import("../sources/branch.ts")).branchHead(store, branch), observer);
    }
    store = await ServedSite.open(store);
    // `LATEST` is only evidence, so a host that withholds it is read all the same.
    const [head, latest] = await Promise.all([
      readHead(store),
      observer.onNotice && readLatest(store).catch(() => null),
    ]);
    const doubt = head.doubt ?? (latest && await lostTail(store, { head, latest }));
    if (doubt) observer.onNotice?.(`${doubt}. ${head.source.advice}`);
    const history = new History(store, head, observer);
    if (!(store instanceof ServedSite)) return history;
    const { lookup } = store.named;
    if (head.link?.record_sha256 !== lookup.head.record_sha256) {
      throw damaged(`Cannot trust ${store.location}: its version ${shortName(lookup.head)} is not the one published`);
    }
    history.lookup = new (await import("./lookup.ts")).LookupReader(store, lookup);
    return history;
  }

  get catalog(): Catalog {
    return this.head.catalog;
  }

  /** The root and leaves of the version that `when` names, or of the head. */
  async snapshot(when?: When): Promise<Snapshot> {
    const { id, root } = this.head;
    if (!when) return new Snapshot(this.store, { id, root: root(), lineage: this.lineageOf(id) });
    return await this.#unrecordedSnapshot(when) ?? await this.snapshotOf(await this.resolve(when));
  }

  /** What one product had at the version that `when` names, or at the head. It reads no other product's leaf. */
  async product(productId: string, when?: When): Promise<ProductAt> {
    const version = await this.#recorded(when);
    const needsNoRoot = version && (this.lookup || !await exists(this.store, rootPath(version.seq)));
    const editions = needsNoRoot && await this.#editionsByRecords(productId, version);
    if (editions) return { ...this.#fromRecord(version), editions };
    const snapshot = await this.snapshot(when);
    return { ...fromRoot(snapshot), editions: await snapshot.editionsOf(productId) };
  }

  /** What every product had in some states, at the version that `when` names, or at the head. */
  async products(states: string[], when?: When): Promise<ProductsAt> {
    const { store, head, lookup } = this;
    const version = lookup ? null : await this.#recorded(when);
    const hasExpired = version && !version.lost && version.seq <= head.catalog.expired_through &&
      !await exists(store, rootPath(version.seq));
    const found = hasExpired &&
      await unlessDamaged(() => editionsByRecords(store, { lineage: this.lineageOf(version), states }));
    if (found) {
      const editions = [...found.products.values()].flat();
      return { ...this.#fromRecord(version, found.base), productIds: () => [...found.products.keys()], editions };
    }
    const snapshot = await this.snapshot(when);
    const link = when ? version : head.link;
    const checkpoint = link && !lookup ? { restore_epoch: link.restore_epoch, seq: link.segment } : undefined;
    const editions = await lookup?.editions(snapshot.id) ?? await snapshot.editions({ state: states, checkpoint });
    return {
      ...fromRoot(snapshot),
      productIds: () => snapshot.root.block(PRODUCTS).values().map(({ product_id }) => product_id),
      editions: editions.filter(({ state }) => states.includes(state)),
    };
  }

  /** A version without its root. An earlier root that is at hand, `base`, may have the same description. */
  #fromRecord(version: Version, base?: Root): VersionAt {
    const about = async (): Promise<About> => {
      if (base && extensionsSha256(base) === version.extensions_sha256) return aboutOf(base);
      const lineage = this.lineageOf(version);
      const text = this.lookup ? null : await unlessDamaged(() => extensionsByRecords(this.store, lineage));
      return text === null ? aboutOf((await this.snapshotOf(version)).root) : aboutIn(text);
    };
    return { id: rootIdOf(version), header: rootHeaderOf(version), about, damage: [] };
  }

  async #editionsByRecords(productId: string, version: Version): Promise<Edition[] | undefined> {
    const listed = await this.lookup?.editions(version, productId);
    if (listed) return listed.length > 0 ? listed : undefined;
    const leaf = await leafByRecords(this.store, { productId, lineage: this.lineageOf(version) });
    return leaf?.block(EDITIONS).values().map((entry) => editionIn(productId, entry));
  }

  /** The version that `when` names, if records came before roots there. Null for a root from before the history. */
  async #recorded(when?: When): Promise<Version | null> {
    if (!when || !this.head.source.recordsFirst) return null;
    return "seq" in when && when.seq < this.catalog.history_starts_at ? null : await this.resolve(when);
  }

  /** The root and leaves of a version of this history. */
  snapshotOf(id: RootId): Promise<Snapshot> {
    return this.#opened.snapshot?.(id) ?? Snapshot.open(this.store, { id, lineage: this.lineageOf(id) });
  }

  /** Roots from before the history, and all roots of a catalog that has none, are simply read. */
  async #unrecordedSnapshot(when: When): Promise<Snapshot | null> {
    const { store, head } = this;
    if (!("seq" in when) || when.seq > head.id.seq) return null;
    const hasNoHistory = !head.source.needsCurrent && store.canList && (await store.list("history")).length === 0;
    const id = hasNoHistory || when.seq < head.catalog.history_starts_at ? await storedRootId(store, when.seq) : null;
    if (!id || (when.epoch !== null && when.epoch !== id.restore_epoch)) return null;
    return await Snapshot.open(store, { id, lineage: () => [] });
  }
}

function fromRoot({ id, root, damage }: Snapshot): VersionAt {
  return { id, header: root.header, about: () => Promise.resolve(aboutOf(root)), damage };
}
