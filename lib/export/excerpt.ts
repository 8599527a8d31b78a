/** The part of a history that one export tells. */

import { refused } from "../base/errors.ts";
import { readDeletionLog } from "../chain/deletion_log.ts";
import type { ImportedClaim } from "../format/imported.ts";
import { byChainOrder, type VersionId, versionName } from "../format/paths.ts";
import { instantUs } from "../format/time.ts";
import type { Chain, Range } from "../read/chain.ts";
import { editionKey } from "../read/changes.ts";
import type { LiveSpan } from "../read/live_spans.ts";
import { listEditions } from "../read/summaries.ts";
import type { Verified } from "../verify/inspect.ts";
import { chainOf } from "../verify/verify.ts";
import { Censor, type ShownEdition, type ShownVersion } from "./disclosure.ts";
import { readRecorded } from "./recorded.ts";

/** What to export. */
export interface Selection extends Range {
  productId?: string;
  includeEmbargoed?: boolean;
}

/** One run of `expire`. */
export interface ShownExpiry {
  /** Its number in the deletion log. */
  plan: number;
  atUs: number;
  actor: string | null;
  reason: string | null;
  isReasonWithheld: boolean;
  /** How many roots it set out to delete. */
  roots: number;
}

/** A stretch of time in which an imported edition is said to have been live. No version recorded it at the time. */
export interface ClaimedStay extends LiveSpan {
  claim: ImportedClaim;
}

/** What an export tells. Links in it can lead to versions outside the selection, and never to a hidden one. */
export interface Excerpt {
  catalogId: string;
  selection: Selection;
  /** The selected versions, oldest first. */
  steps: ShownVersion[];
  /** The versions before the range, which say what state it starts in. */
  earlier: ShownVersion[];
  expiries: ShownExpiry[];
  claims: Map<ShownEdition, ClaimedStay>;
  /** The first version of the history. */
  start: VersionId & { effectiveUs: number };
  /** The range, as times. An open end is infinite. */
  startUs: number;
  endUs: number;
}

/** Reads a history, hides what is under embargo, and selects from the rest. */
export async function readExcerpt(verified: Verified, selection: Selection): Promise<Excerpt> {
  const { productId, includeEmbargoed = false } = selection;
  const [history, { depth, scan: { catalogId, since, store } }] = [chainOf(verified), verified];
  const log = since || depth === "links" || depth === "head" ? await readDeletionLog(store, catalogId) : verified.log;
  const censor = new Censor(includeEmbargoed);
  const shown = (await readRecorded(history)).flatMap((version) => censor.pass(version) ?? []);
  const all = productId === undefined ? shown : narrowTo(productId, shown);

  const inRange = new Set<string>();
  let first: VersionId | undefined;
  for await (first of history.within(selection)) inRange.add(versionName(first));
  const steps = all.filter((step) => inRange.has(versionName(step)));
  const startUs = selection.since ? await history.timeOf(selection.since, "startUs") : -Infinity;
  const endUs = selection.until ? await history.timeOf(selection.until, "endUs") : Infinity;
  const earlier = all.filter((step) => first ? byChainOrder(step, first) < 0 : step.atUs < startUs);

  const expiries = log.expiries.map(({ plan }) => ({
    plan: plan.plan,
    atUs: instantUs(plan.expired_at),
    actor: plan.actor || null,
    // `prune` gives one reason to its version and to its expiry.
    reason: censor.withheldReasons.has(plan.reason) ? null : plan.reason || null,
    isReasonWithheld: censor.withheldReasons.has(plan.reason),
    roots: plan.roots.length,
  })).filter(({ atUs }) => productId === undefined && atUs >= startUs && atUs <= endUs);
  const start = (await history.versions())[0]!;
  const claims = await claimsIn(all, history);
  return { catalogId, selection, steps, earlier, expiries, claims, start, startUs, endUs };
}

/** The claims that stand, of the editions that `steps` show. */
async function claimsIn(steps: ShownVersion[], history: Chain): Promise<Excerpt["claims"]> {
  const imported = steps.flatMap(({ moves }) => moves.flatMap(({ edition }) => edition.isImported ? edition : []));
  const shown = new Map(imported.map((one) => [editionKey({ product_id: one.productId, edition_id: one.id }), one]));
  const claims: Excerpt["claims"] = new Map();
  for (const summary of shown.size > 0 ? await listEditions(history) : []) {
    const [edition, span] = [shown.get(editionKey(summary)), summary.live.find(({ imported }) => imported)];
    if (edition && span && summary.imported) claims.set(edition, { ...span, claim: summary.imported });
  }
  return claims;
}

/** Drops all other products from `steps`, and returns those that have something left. */
function narrowTo(productId: string, steps: ShownVersion[]): ShownVersion[] {
  for (const step of steps) {
    step.moves = step.moves.filter(({ edition }) => edition.productId === productId);
    step.leaves = step.leaves.filter((leaf) => leaf.productId === productId);
  }
  const left = steps.filter(({ moves, leaves }) => moves.length + leaves.length > 0);
  if (left.length === 0) throw refused(`Cannot find the product ${JSON.stringify(productId)} in the history`);
  return left;
}
