/** The coverage receipt: the counts, and the labels that the checks have earned. */

import { frameworkRuling } from "../gates/decisions.ts";
import type { Merged } from "../metadata/merge.ts";
import type { Session } from "./session.ts";
import type { Reviewed } from "./state.ts";
import { passagesOf } from "../findings/maker.ts";
import { issuesOf } from "../findings/plan.ts";
import type { Status } from "../findings/review.ts";
import { unitsOf } from "../findings/units.ts";
import { checkOf } from "../text/receipt.ts";

/** A statement that some check ran and passed. */
export type Label = "deterministic-visible-text" | "script-verified" | "coverage-certified";

/** The content of `coverage.json`. */
export interface Coverage {
  corpus_id: string;
  review_plan_id: string;
  files: number;
  documents: Merged["counts"];
  units: { total: number; planned: number; parked: number; outside_tier: number; with_gaps: number };
  /** `expected` is the plan's units times its issues. The others add up to it. */
  results: Record<Status | "expected", number>;
  /** `recognised` counts those in text that was recognised in a scan, and is left out if there are none. */
  quotes: { in_text: number; from_images: number; recognised?: number };
  high_band: { findings: number; confirmed: number };
  /** The conditions for certifying coverage. */
  checks: { check: string; passed: boolean }[];
  labels: Label[];
}

function countResults({ plan, review }: Reviewed): Coverage["results"] {
  const expected = (plan.units.length + plan.parked.length) * issuesOf(plan).size;
  const counts = { expected, present: 0, deleted: 0, absent: 0, unresolved: 0, held: 0, withheld: 0, parked: 0 };
  for (const { status } of review.results) counts[status]++;
  return counts;
}

/** The receipt for a review. The session has checked every stored text by hash and every quote against it. */
export function coverageOf(session: Session, state: Reviewed): Coverage {
  const { plan, review, merged: { counts } } = state;
  const { manifest } = session.inventory;
  const total = unitsOf(state.gate.confirmed).length;
  const [planned, parked] = [plan.units.length, plan.parked.length];
  const results = countResults(state);
  const passages = review.results.flatMap(({ finding }) => passagesOf(finding?.assessment));
  const count = (check: ReturnType<typeof checkOf>): number => passages.filter((one) => checkOf(one) === check).length;
  const [in_text, recognised] = [count("script-verified"), count("recognised")];
  const high = review.results.filter(({ finding }) => finding?.assessment?.band === "high");
  const lacking = plan.units.filter(({ family }) => family?.missing.length).length;
  const checks = Object.entries({
    "Every source file has the hash that it had at the scan": session.room !== null,
    "Planned documents equal accepted, banked, deferred and parked":
      session.documents.size === counts.accepted + counts.banked + counts.deferred + counts.parked,
    "The plan covers every unit under every lens": planned + parked === total &&
      plan.lens_ids.length === plan.framework.lenses.length,
    "Every planned unit and issue has a result or a reason": review.results.length === results.expected,
    "No job is waiting for an answer": state.pending.length === 0,
    "A person approved the framework at Gate 2":
      frameworkRuling(session.decisions, plan.framework_id)?.ruling === "approve",
    "A person ruled on every hold and unresolved finding at Gate 3":
      review.unruled.privilege + review.unruled.findings === 0,
    ...plan.as_of && { "No unit lacks an instrument, unless a person ruled it not needed": lacking === 0 },
  }).map(([check, passed]) => ({ check, passed }));
  const earned: [Label, boolean][] = [
    ["deterministic-visible-text", session.inventory.evidence.size > 0],
    ["script-verified", in_text > 0],
    ["coverage-certified", checks.every(({ passed }) => passed)],
  ];
  return {
    corpus_id: manifest.corpus_id,
    review_plan_id: plan.review_plan_id,
    files: manifest.documents.length,
    documents: counts,
    units: { total, planned, parked, outside_tier: total - planned - parked, with_gaps: lacking },
    results,
    quotes: { in_text, from_images: count("image-read"), ...recognised > 0 && { recognised } },
    high_band: {
      findings: high.length,
      confirmed: high.filter(({ check }) => check?.verdict === "confirmed" && !check.band).length,
    },
    checks,
    labels: earned.filter(([, isEarned]) => isEarned).map(([label]) => label),
  };
}
