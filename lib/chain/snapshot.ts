/** One version's root and leaves: as stored where they still are, and otherwise rebuilt from the history. */

import { present } from "../base/assert.ts";
import { damaged, isDamage, unlessDamaged } from "../base/errors.ts";
import { damageFrom, type Finding, finding, isFinding, SEE_REPAIR } from "../base/findings.ts";
import type { Leaf } from "../format/leaf.ts";
import { type RootId, rootIdOf, rootPath, versionName } from "../format/paths.ts";
import { type ProductRef, PRODUCTS, type Root } from "../format/root.ts";
import type { Store } from "../store/store.ts";
import type { LeafSource } from "./record_maker.ts";
import { type Edition, editionsIn, type EntryQuery, storedEditions } from "./entries.ts";
import type { Lineage, Link } from "./link.ts";
import { exists, readLeafBytes, readLeaves, readRoot, storedRootId } from "./objects.ts";
import { readRecords } from "./records.ts";
import { BaseUnreadable, Replay } from "./replay.ts";

/** Records of more than this size are read again for their leaves, rather than held in memory. */
const MAX_POSTPONED_BYTES = 8 * 1024 * 1024;

/** One version of the catalog. Every byte that it gives has been checked against the version's hash. */
export class Snapshot {
  readonly id: RootId;
  readonly root: Root;
  /** Stored copies that were found damaged, and rebuilt instead. */
  readonly damage: Finding[] = [];
  #lineage: Lineage;
  /** The replay that rebuilt the root, if it can rebuild leaves too without reading the records again. */
  #replay: Replay | null = null;

  /** A snapshot of a root that is already in hand. */
  constructor(readonly store: Store, { id, root, lineage }: { id: RootId; root: Root; lineage: Lineage }) {
    this.id = rootIdOf(id);
    this.root = root;
    this.#lineage = lineage;
  }

  /** Reads or rebuilds a version. A `similar` root makes reading faster. */
  static async open(
    store: Store,
    { id, lineage, similar }: { id: RootId; lineage: Lineage; similar?: Root },
  ): Promise<Snapshot> {
    const stored = await readRoot(store, id, similar);
    if (stored) return new Snapshot(store, { id, root: stored, lineage });
    const replay = await rebuild(store, {
      lineage,
      products: new Set(),
      accept: ({ root }) => root?.sha256() === id.root_sha256,
    });
    if (!replay) {
      throw damaged(`Cannot rebuild version ${versionName(id)}: its records do not give its root. ${SEE_REPAIR}`);
    }
    const snapshot = new Snapshot(store, { id, root: present(replay.root, "the rebuilt root"), lineage });
    // After a restore, a version of another epoch may rightly have this number.
    const other = await storedRootId(store, id.seq);
    if (other ? other.restore_epoch === id.restore_epoch : await exists(store, rootPath(id.seq))) {
      const message = "it does not have the hash that its record gives";
      snapshot.damage.push(finding("root-damaged", { path: rootPath(id.seq), message }));
    }
    snapshot.#replay = replay.postponed && replay;
    return snapshot;
  }

  /** The exact bytes of the root. */
  rootBytes(): Uint8Array {
    return this.root.bytes();
  }

  /** The exact bytes of a product's leaf, or null if this version has no such product. */
  async leafBytes(productId: string): Promise<Uint8Array | null> {
    return (await this.leaf(productId))?.bytes() ?? null;
  }

  /** A product's leaf, or null if this version has no such product. */
  async leaf(productId: string): Promise<Leaf | null> {
    const ref = this.root.block(PRODUCTS).get(productId)?.value;
    return ref ? (await this.leaves([ref]))[0]! : null;
  }

  /** A product's editions, or null if this version has no such product. */
  async editionsOf(productId: string): Promise<Edition[] | null> {
    const ref = this.root.block(PRODUCTS).get(productId)?.value;
    return ref ? await this.editions({ refs: [ref] }) : null;
  }

  /** The editions of some of this version's products, or of all. */
  async editions(
    { refs = this.root.block(PRODUCTS).values(), ...filter }: Partial<EntryQuery> = {},
  ): Promise<Edition[]> {
    const stored = await storedEditions(this.store, { refs, ...filter });
    const rebuilt = (await this.leaves(refs.filter((_, i) => !stored[i]))).values();
    return refs.flatMap((ref, i) =>
      stored[i] ?? editionsIn(present(rebuilt.next().value, "a leaf").bytes(), ref, filter)
    );
  }

  /** The leaves of some of this version's products, or of all. */
  async leaves(refs: ProductRef[] = this.root.block(PRODUCTS).values()): Promise<Leaf[]> {
    const stored = await readLeaves(this.store, refs);
    const missing = refs.filter((_, i) => isFinding(stored[i]!));
    if (missing.length === 0) return stored as Leaf[];

    for (const leaf of stored) if (isFinding(leaf) && leaf.code === "leaf-damaged") this.damage.push(leaf);

    const products = new Set(missing.map(({ product_id }) => product_id));
    const accept = (replay: Replay): boolean =>
      missing.every((ref) => replay.leaf(ref.product_id)?.sha256() === ref.leaf_sha256);
    const known = this.#replay;
    const isCaughtUp = known && await succeeds(() => known.catchUp(products)) && accept(known);
    const replay = isCaughtUp ? known : await rebuild(this.store, { lineage: this.#lineage, products, accept });
    if (!replay) throw damageFrom(present(stored.find(isFinding), "a finding"));
    return stored.map((leaf, i) =>
      isFinding(leaf) ? present(replay.leaf(refs[i]!.product_id), "a rebuilt leaf") : leaf
    );
  }
}

/** Leaves from the store, or rebuilt from one of `versions` where they have gone with it. */
export function leafSource(store: Store, ...versions: (Snapshot | null)[]): LeafSource {
  return {
    concurrency: store.concurrency,
    async read(ref): Promise<Uint8Array | Finding> {
      const bytes = await readLeafBytes(store, ref);
      if (!isFinding(bytes)) return bytes;
      const holder = versions.find((version) =>
        version?.root.block(PRODUCTS).get(ref.product_id)?.value.leaf_sha256 === ref.leaf_sha256
      );
      return await unlessDamaged(() => holder?.leafBytes(ref.product_id)) ?? bytes;
    },
  };
}

/** Whether a replay gets through some records. */
async function succeeds(replaying: () => Promise<void>): Promise<boolean> {
  try {
    await replaying();
    return true;
  } catch (error) {
    if (error instanceof BaseUnreadable || isDamage(error)) return false;
    throw error;
  }
}

/** Replays from the version's checkpoint and, unless that is accepted, from the start of the history. */
async function rebuild(
  store: Store,
  { lineage, products, accept }: { lineage: Lineage; products: Set<string>; accept(replay: Replay): boolean },
): Promise<Replay | null> {
  const replayFrom = async (base: Root | null, newestFirst: Link[]): Promise<Replay | null> => {
    const replay = new Replay(store, base);
    if (newestFirst.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0) <= MAX_POSTPONED_BYTES) replay.postponed = [];
    const isThrough = await succeeds(async () => {
      for await (const [, record] of readRecords(store, newestFirst.toReversed())) await replay.apply(record, products);
    });
    return isThrough && accept(replay) ? replay : null;
  };

  const links: Link[] = [];
  let triedCheckpoint = false;
  for await (const link of lineage()) {
    const base: Root | null = link.checkpoint && !triedCheckpoint && links.length > 0
      ? await readRoot(store, link)
      : null;
    const replay = base && await replayFrom(base, links);
    if (replay) return replay;
    triedCheckpoint ||= base !== null;
    links.push(link);
  }
  return await replayFrom(null, links);
}
