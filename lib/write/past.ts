/** What the rules need to know of an edition's past. The records are read once, and no further back than is asked. */

import type { Edition } from "../chain/entries.ts";
import type { Link } from "../chain/link.ts";
import { claimOf } from "../format/imported.ts";
import type { Entry } from "../format/leaf.ts";
import { type EditionId, FILES_SCHEMA } from "../format/manifest.ts";
import { byChainOrder } from "../format/paths.ts";
import { instantUs } from "../format/time.ts";
import { type Chain, selectRecords } from "../read/chain.ts";
import { editionKey, stateChanges } from "../read/changes.ts";
import { showsLive, type Transit, transitsOf } from "../read/editions.ts";
import { listEditions } from "../read/summaries.ts";

/** Whether a version takes its entries from an older one, so that it says nothing of how they came to be. */
const isCopy = ({ event, previous }: Link): boolean => previous !== null && ["correct", "restore"].includes(event.kind);

const isSeal = ({ from, version }: Transit): boolean => from === null && !isCopy(version);

/** Answers questions about the editions of one chain. Ask one at a time. */
export class Past {
  #records: ReturnType<typeof selectRecords>;
  #transits = new Map<string, Transit[]>();

  constructor(readonly chain: Chain) {
    this.#records = selectRecords(chain, {});
  }

  /** Whether an edition has ever been live, in any epoch. */
  async wasLive(id: EditionId): Promise<boolean> {
    return await this.#latest(id, (transit) => transit.from === "live" || showsLive(transit, transit.version)) !== null;
  }

  /**
   * Which of a product's superseded editions was the last to give way to another. One that was reinstated counts as it
   * was before it was retired. The chain gives the order, since clocks can be wrong.
   */
  async lastReplaced(productId: string, superseded: Entry[]): Promise<Entry | undefined> {
    if (superseded.some(claimOf)) return await this.#lastLive(productId, superseded);
    // When each became superseded, or null while it is traced back through its retirement.
    const open = new Map<string, string | null>(superseded.map((entry) => [entry.edition_id, entry.state_changed_at]));
    // Those that were superseded before the history starts, where only their times give an order.
    const inherited = new Map<string, number>();
    for await (const { edition_id, from, to, entry, version } of open.size ? transitsOf(this.chain, productId) : []) {
      if (!entry || !open.has(edition_id)) continue;
      if (to !== "superseded") {
        if (open.get(edition_id) === null && open.delete(edition_id) && open.size === 0) break;
        continue;
      }
      const since = open.get(edition_id) ?? entry.state_changed_at;
      open.set(edition_id, since);
      if (from === to || isCopy(version) || entry.state_changed_at !== since) continue;
      if (from === "live") return superseded.find((entry) => entry.edition_id === edition_id);
      if (version.previous === null) inherited.set(edition_id, instantUs(since));
      open.set(edition_id, null);
    }
    const sinceUs = ({ edition_id }: Entry): number => inherited.get(edition_id) ?? 0;
    const oldest = superseded.filter(({ edition_id }) => inherited.has(edition_id));
    return oldest.sort((a, b) => sinceUs(a) - sinceUs(b)).at(-1);
  }

  /** Imported editions were superseded in the order of their dates, which is not the order of the chain. */
  async #lastLive(productId: string, superseded: Entry[]): Promise<Entry | undefined> {
    const entries = new Map(superseded.map((entry) => [entry.edition_id, entry]));
    const ends = (await listEditions(this.chain, { productId })).flatMap(({ edition_id, live }) => {
      const until = entries.has(edition_id) && live.at(-1)?.until;
      return until ? { entry: entries.get(edition_id), untilUs: instantUs(until) } : [];
    });
    return ends.sort((a, b) => a.untilUs - b.untilUs).at(-1)?.entry;
  }

  /** Whether an embargoed edition was taken back, and is in the queue again only by a correction or a restore. */
  async isRequeued(edition: Edition): Promise<boolean> {
    return await this.#hasCopySince(edition.state_changed_at) && await this.wasTakenBack(edition);
  }

  /** Whether the last thing that an operator did with an edition, retiring aside, was to take it back. */
  async wasTakenBack(edition: Edition): Promise<boolean> {
    const last = await this.#latest(
      edition,
      ({ from, to, version }) => from !== to && version.event.kind !== "restore" && to !== "retired",
    );
    if (last?.version.event.kind !== "correct") return last?.to === "withdrawn";
    if (last.to !== "embargoed") return last.to === null || last.to === "withdrawn";
    return await this.wasLive(edition) || instantUs(edition.release_at!) <= instantUs(last.version.created_at);
  }

  /**
   * Whether an embargoed edition may take the place of `live`, although it names another as its `previous`. A folder of
   * files stands alone, so it need only be the later of the two. StatCat builds an edition from its `previous`, so only
   * editions that were dropped unreleased may lie between.
   */
  async comesAfter(edition: Edition, live: Edition | undefined): Promise<boolean> {
    if (edition.schema_version === FILES_SCHEMA) return !live || await this.#isLater(edition, live);
    const passed = new Set<string>();
    for (let id = edition.previous ?? null; id !== (live?.edition_id ?? null);) {
      if (id === null || passed.has(id)) return false;
      passed.add(id);
      const between = { ...edition, edition_id: id };
      const last = await this.#latest(between, ({ entry }) => entry !== null);
      if (!last || last.to === "embargoed" || await this.wasLive(between)) return false;
      id = last.entry?.previous ?? null;
    }
    return true;
  }

  /** Release times give the order where both have one, and otherwise the order of sealing does, or an imported date. */
  async #isLater(edition: Edition, live: Edition): Promise<boolean> {
    const [sealed, liveSealed] = [await this.#latest(edition, isSeal), await this.#latest(live, isSeal)];
    if (!sealed || !liveSealed) return false;
    const claim = claimOf(live);
    if (claim) return instantUs(edition.release_at ?? sealed.version.created_at) > instantUs(claim.live_from);
    const [at, liveAt] = [edition.release_at, liveSealed.entry?.release_at];
    const byTime = at && liveAt ? instantUs(at) - instantUs(liveAt) : 0;
    return (byTime || byChainOrder(sealed.version, liveSealed.version)) > 0;
  }

  /**
   * Whether there has been a correction or a restore since the version made at `instant`. A restore can turn the clock
   * back, so an earlier time ends the search only in epoch 0.
   */
  async #hasCopySince(instant: string): Promise<boolean> {
    for await (const version of this.chain.newestFirst()) {
      if (isCopy(version)) return true;
      const afterUs = instantUs(version.created_at) - instantUs(instant);
      if (afterUs === 0 || (afterUs < 0 && version.restore_epoch === 0)) break;
    }
    return false;
  }

  async #latest(id: EditionId, test: (transit: Transit) => boolean): Promise<Transit | null> {
    for await (const transit of this.#life(id)) if (test(transit)) return transit;
    return null;
  }

  /** An edition's changes, newest first, back to its seal. */
  async *#life(id: EditionId): AsyncGenerator<Transit> {
    const known = this.#known(id);
    for (let i = 0;; i++) {
      while (i === known.length) {
        const next = await this.#records.next();
        if (next.done) return;
        const [version, record] = next.value;
        for (const change of stateChanges(record)) this.#known(change).push({ ...change, version });
      }
      yield known[i]!;
      if (isSeal(known[i]!)) return;
    }
  }

  #known(id: EditionId): Transit[] {
    const key = editionKey(id);
    return this.#transits.get(key) ?? this.#transits.set(key, []).get(key)!;
  }
}
