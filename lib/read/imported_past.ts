/** What later imports say of a time in the past, which the version of that time could not know. */

import { refused } from "../base/errors.ts";
import { type Edition, editionIn } from "../chain/entries.ts";
import { type TimedVersion, withEffectiveTimes } from "../chain/timeline.ts";
import { claimOf } from "../format/imported.ts";
import { byCodePoint } from "../format/json.ts";
import { RETIRED_STATE } from "../format/record.ts";
import { formatInstant, instantUs } from "../format/time.ts";
import { type Chain, changesIn } from "./chain.ts";
import { type ChangesAt, type ChangingVersion, editionKey } from "./changes.ts";
import { knownEditions } from "./editions.ts";
import { liveSpans } from "./live_spans.ts";
import type { When } from "./when.ts";

/** The kinds of version that can bring imported editions in: an import, and those that go back to an older version. */
const BRINGING_IN = ["import", "correct", "restore"];
const mayBringIn = ({ event, previous }: ChangingVersion): boolean => BRINGING_IN.includes(event.kind) || !previous;

/** The imported editions of a time, as live or superseded. Each entry's times are claimed ones. */
export class ImportedPast {
  private constructor(readonly editions: Edition[], readonly isBeforeHistory: boolean) {}

  /**
   * The imported past at `when`, of one product or of all. It is empty unless `when` is a time. Finding a version by
   * its time passes every later version anyway, so it costs nothing where none of those is an import.
   */
  static async at(chain: Chain, { when, productId }: { when?: When; productId?: string }): Promise<ImportedPast> {
    if (!when || "seq" in when) return new ImportedPast([], false);
    const { later, isRecorded } = await changesAfter(chain, when.endUs, productId);
    // A tombstone does not say whether its edition was imported.
    const products = new Set(
      later.filter(({ version }) => mayBringIn(version)).flatMap(({ changes }) => changes)
        .filter(({ from, to, entry }) => from === null && (claimOf(entry) || to === RETIRED_STATE))
        .map(({ product_id }) => product_id),
    );
    if (products.size === 0) return new ImportedPast([], false);

    const known = (await knownEditions(chain, productId)).filter(({ product_id }) => products.has(product_id));
    const editions: Edition[] = [];
    const starts: number[] = [];
    for (const ofProduct of Map.groupBy(known, ({ product_id }) => product_id).values()) {
      for (const [{ product_id, entry, transits }, spans] of liveSpans(ofProduct)) {
        const span = spans.find(({ imported }) => imported);
        const claim = claimOf(entry);
        if (!entry || !claim || !span) continue;
        starts.push(instantUs(span.from));
        if (instantUs(span.from) > when.endUs) continue;
        const isLive = span.until === null || instantUs(span.until) > when.endUs;
        // Once its claimed time is over, the records of the time know best what became of it.
        if (!isLive && transits.some(({ version }) => version.effectiveUs <= when.endUs)) continue;
        const state_changed_at = isLive ? claim.at : span.until ?? claim.at;
        editions.push(editionIn(product_id, { ...entry, state: isLive ? "live" : "superseded", state_changed_at }));
      }
    }
    if (!isRecorded && editions.length === 0 && starts.length > 0) {
      const first = formatInstant(starts.reduce((a, b) => Math.min(a, b)));
      throw refused(`Cannot find an edition at ${when.text}: the first one that was imported has the date ${first}`);
    }
    return new ImportedPast(editions, !isRecorded && editions.length > 0);
  }

  /** The editions that the version of that time had, amended by this past. */
  over(recorded: Edition[]): Edition[] {
    if (this.editions.length === 0) return recorded;
    const claimed = new Set(this.editions.map(editionKey));
    const taken = new Set(this.editions.filter(({ state }) => state === "live").map(({ product_id }) => product_id));
    const others = recorded.filter((edition) => !claimed.has(editionKey(edition))).map((edition) =>
      edition.state === "live" && taken.has(edition.product_id) ? { ...edition, state: "superseded" } : edition
    );
    return [...others, ...this.editions].sort((a, b) => byCodePoint(editionKey(a), editionKey(b)));
  }
}

/** What versions after a time did, of those at least that may bring imports in, and whether the history had begun. */
async function changesAfter(
  chain: Chain,
  endUs: number,
  productId?: string,
): Promise<{ later: ChangesAt[]; isRecorded: boolean }> {
  const [listed, first] = [await chain.lookup?.changes(productId), chain.lookup?.lookup.versions[0]];
  if (listed && first) {
    const isRecorded = instantUs(first.effective_at) <= endUs;
    return { later: listed.filter(({ version }) => version.effectiveUs > endUs), isRecorded };
  }
  const versions: TimedVersion[] = [];
  let isRecorded = false;
  for await (const version of withEffectiveTimes(chain.newestFirst())) {
    isRecorded = version.effectiveUs <= endUs;
    if (isRecorded) break;
    if (mayBringIn(version)) versions.push(version);
  }
  return { later: await Array.fromAsync(changesIn(chain.store, versions.reverse(), productId)), isRecorded };
}
