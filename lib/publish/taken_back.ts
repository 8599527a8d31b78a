/** Which editions stay off a published copy, because they were taken back before any run carried them. */

import { readRecords } from "../chain/records.ts";
import type { Version } from "../chain/timeline.ts";
import { claimOf } from "../format/imported.ts";
import type { EditionId } from "../format/manifest.ts";
import { sourceRecordIn } from "../format/published.ts";
import { instantUs } from "../format/time.ts";
import { editionKey, type StateChange, stateChanges } from "../read/changes.ts";
import { knownEditions, showsLive } from "../read/editions.ts";
import type { History } from "../read/history.ts";
import type { SourceStep } from "./steps.ts";

/** An edition that has been live, and that a run leaves off the copy. */
export interface HeldBack extends EditionId {
  label: string | null;
  /** How it was taken back. `removed` is by a correction or a restore. */
  why: "withdrawn" | "embargoed" | "removed";
}

/** What the source's records say of one edition. */
interface Fate extends EditionId {
  label: string | null;
  /** Whether a version that the run works out could bring it to the copy. */
  isDue: boolean;
  isRemoved: boolean;
  /** How it was taken back since it was last live. Being retired and reinstated does not undo that. */
  mark?: "withdrawn" | "embargoed";
  /** The versions that made it live since it was last taken back. */
  liveSince: Set<string>;
  wasTakenBack: boolean;
  /** When it last went live, or is said to have. */
  live?: { fromUs: number; isClaimed: boolean };
}

/** What a run has found on both sides. */
interface Sides {
  source: History;
  stored: History | null;
  /** The copy's versions that have to be worked out again, since they are not signed. */
  unproved: Version[];
  /** The source's versions that the run works out, and the last of those, which the copy has not got to. */
  tail: Version[];
  fresh: Version[];
  withWithdrawn?: boolean;
}

/** Says when an edition joins the public chain. */
export class TakenBack {
  #fates = new Map<string, Fate>();
  /** For each source record that an unproved version was made from, the editions that arrived with it. */
  #arrived = new Map<string | null, Set<string>>();
  #fresh: Set<string>;

  private constructor(readonly sides: Sides) {
    this.#fresh = new Set(sides.fresh.map(({ record_sha256 }) => record_sha256));
  }

  static async read(sides: Sides): Promise<TakenBack> {
    const [takenBack, { source, stored, unproved, tail }] = [new TakenBack(sides), sides];
    // A correction or a restore can bring back an edition of any age.
    const looksBack = tail.some(({ event }) => ["correct", "restore"].includes(event.kind));
    const due = new Set(tail.map(({ record_sha256 }) => record_sha256));
    for await (const [version, record] of readRecords(source.store, looksBack ? await source.versions() : tail)) {
      for (const change of stateChanges(record)) takenBack.#note(change, version, due.has(version.record_sha256));
    }
    for await (const [, record] of stored ? readRecords(stored.store, unproved) : []) {
      const arrivals = stateChanges(record).filter(({ from }) => from === null);
      takenBack.#arrived.set(sourceRecordIn(record), new Set(arrivals.map(editionKey)));
    }
    return takenBack;
  }

  /** Whether an edition that the public chain has never had joins it with this change. */
  admits(change: StateChange, { record, record_sha256 }: SourceStep): boolean {
    const fate = this.#fates.get(editionKey(change));
    if (!fate || !canJoin(change, record)) return false;
    if (this.#fresh.has(record_sha256)) return this.#whyHeld(fate) === null;
    // An earlier run has decided this, and the copy only grows. It can have left out only what the source took back.
    const hadNoChoice = !fate.wasTakenBack || fate.liveSince.has(record_sha256);
    return hadNoChoice || !!this.#arrived.get(record_sha256)?.has(editionKey(change));
  }

  /** The editions that this run leaves off. */
  async held(): Promise<HeldBack[]> {
    const held = [...this.#fates.values()].flatMap((fate) => {
      const [{ product_id, edition_id, label }, why] = [fate, this.#whyHeld(fate)];
      return fate.isDue && why ? [{ product_id, edition_id, label, why }] : [];
    });
    const { stored } = this.sides;
    const carried = new Set((stored && held.length > 0 ? await knownEditions(stored) : []).map(editionKey));
    return held.filter((edition) => !carried.has(editionKey(edition)));
  }

  #whyHeld({ isRemoved, mark }: Fate): HeldBack["why"] | null {
    if (isRemoved) return "removed";
    return mark === "withdrawn" && this.sides.withWithdrawn ? null : mark ?? null;
  }

  #note(change: StateChange, version: Version, isInTail: boolean): void {
    const { product_id, edition_id, to } = change;
    const fate: Fate = this.#fates.get(editionKey(change)) ??
      {
        product_id,
        edition_id,
        label: null,
        isDue: false,
        isRemoved: false,
        liveSince: new Set(),
        wasTakenBack: false,
      };
    this.#fates.set(editionKey(change), fate);
    fate.label = change.label ?? fate.label;
    fate.isDue ||= isInTail && canJoin(change, version);
    fate.isRemoved = to === null;
    const claim = claimOf(change.entry);
    if (claim) fate.live ??= { fromUs: instantUs(claim.live_from), isClaimed: true };
    if (to === "live" && version.event.kind === "rollback") this.#noteSkipped(fate);
    if (to === "live" && !(claim && change.from === null)) {
      fate.live = { fromUs: instantUs(version.created_at), isClaimed: false };
    }
    if (to === "live") {
      fate.mark = undefined;
      fate.liveSince.add(version.record_sha256);
    }
    // What went back under embargo is still secret when it is withdrawn from there.
    if (to === "embargoed" || (to === "withdrawn" && !fate.mark)) fate.mark = to;
    if (to === null || to === fate.mark) {
      fate.wasTakenBack = true;
      fate.liveSince.clear();
    }
  }

  /** A rollback to `target` takes back every edition that was live after it, although it withdraws only the last. */
  #noteSkipped(target: Fate): void {
    for (const fate of this.#fates.values()) {
      if (fate.product_id !== target.product_id || !fate.live) continue;
      // A target that went live before these records is later than any imported date, and earlier than the rest.
      if (target.live ? fate.live.fromUs <= target.live.fromUs : fate.live.isClaimed) continue;
      fate.mark ??= "withdrawn";
      fate.wasTakenBack = true;
      fate.liveSince.clear();
    }
  }
}

/** An edition can join the public chain when it goes live, or when it comes into the source as one that has been. */
function canJoin(change: StateChange, version: Pick<Version, "previous">): boolean {
  return showsLive(change, version) && (change.to === "live" || change.from === null);
}
