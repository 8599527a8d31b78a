/** The ledger with checkers' verdicts, privilege holds and people's rulings laid over it. */

import type { Artifacts } from "../base/artifacts.ts";
import { contentId, stableJson } from "../base/files.ts";
import type { Band } from "../framework/framework.ts";
import type { Value } from "../framework/values.ts";
import { findingRulings, type Matter, privilegeRulings, type StandingRuling, valueUnder } from "../gates/decisions.ts";
import { type Outcome, parkedReason } from "../jobs/answers.ts";
import type { Task } from "../jobs/job.ts";
import { doubtAboutAbsence } from "./absent.ts";
import { type Check, checkerTask } from "./checker.ts";
import { bySuccessor, contradicts, type Lapsed, lapsedRulings } from "./lapsed.ts";
import { type SecondLook, secondLookAt } from "./later.ts";
import type { Finding, Ledger } from "./ledger.ts";
import { passagesOf } from "./maker.ts";
import { issuesOf, type ReviewPlan } from "./plan.ts";
import { type Hold, Holds } from "./privilege.ts";
import { findingIdOf } from "./subject.ts";
import type { PlannedUnit } from "./units.ts";

/** What can be said of one unit and issue. */
export type Status = Finding["status"] | "deleted" | Hold | "parked";

/** The outcome for one unit and issue. Every output is made from these, and one that is held has no finding. */
export interface Result {
  finding_id: string;
  unit_id: string;
  issue_id: string;
  status: Status;
  /** The status before any person's ruling on the finding. */
  machine_status: Status;
  /** Null unless it is present or deleted. */
  band: Band | null;
  /** Null unless it is present. It is a person's if their ruling has one, and otherwise its quote contains it. */
  value: Value | null;
  /** Why `machine_status` is neither present nor absent. */
  reason: string | null;
  finding: Finding | null;
  check: Check | null;
  /** Why a checker was asked whatever the band, or a person about an `absent`, if that is so. */
  second_look?: SecondLook;
  ruling: StandingRuling | null;
}

/** A plan's review, once its makers are done. */
export interface Review {
  ledger: Ledger;
  /** The checker job of each finding that needs one. */
  checks: { job_id: string; finding_id: string }[];
  /** The checker jobs, without those of held units, which wait for a ruling. */
  tasks: Task[];
  /** Names the results that a person saw at Gate 3. */
  results_id: string;
  results: Result[];
  /** The plan's documents, and the files around them, that were flagged as privileged or that a person ruled on. */
  candidates: string[];
  /** How many candidates and unresolved findings no person has ruled on. */
  unruled: { privilege: number; findings: number };
}

const HOLD_REASONS: Record<Hold, string> = {
  held: "a document of the unit, or a file that it came in, may be privileged, and no person has ruled",
  withheld: "a person ruled a document of the unit, or a file that it came in, privileged",
};

function doubtOf(outcome: Outcome<Check> | undefined): string | null {
  if (outcome === undefined) return null;
  if (outcome.state !== "accepted") {
    return outcome.state === "parked" ? `the checker gave ${parkedReason(outcome)}` : "no checker has answered";
  }
  return { confirmed: null, refuted: "the checker refuted it", unresolved: "the checker could not tell" }[
    outcome.value.verdict
  ];
}

type Machine = Pick<Result, "machine_status" | "reason" | "finding" | "check" | "second_look">;

function machineOf(finding: Finding, outcome: Outcome<Check> | undefined): Machine {
  const reason = [finding.reason, doubtOf(outcome)].filter(Boolean).join("; ") || null;
  const check = outcome?.state === "accepted" ? outcome.value : null;
  const status = finding.assessment?.deleted ? "deleted" : finding.status;
  return { machine_status: reason ? "unresolved" : status, reason, finding, check };
}

const unread = (machine_status: Status, reason: string): Machine => ({
  machine_status,
  reason,
  finding: null,
  check: null,
});

/** A person's ruling prevails over whatever the models say, then or later. */
function ruledOver(
  machine: Machine,
  ruling: StandingRuling | null,
): Omit<Result, "finding_id" | "unit_id" | "issue_id"> {
  const status = ruling?.ruling ?? machine.machine_status;
  const assessment = machine.finding?.assessment;
  if (status !== "present" && status !== "deleted") return { ...machine, status, band: null, value: null, ruling };
  const band = ruling?.band ?? machine.check?.band ?? assessment!.band;
  return {
    ...machine,
    status,
    band,
    value: status === "present" ? valueUnder(ruling, assessment?.value) : null,
    ruling,
  };
}

/** The model's answer does not come back unseen where a person had corrected it, and the correction has lapsed. */
function afterLapse(machine: Machine, lapsed: Lapsed[] = []): Machine {
  if (machine.reason || !lapsed.some((one) => contradicts(one, ruledOver(machine, null)))) return machine;
  return {
    ...machine,
    machine_status: "unresolved",
    reason: "an earlier ruling said otherwise, and no longer applies",
  };
}

/** Lays verdicts, holds and rulings over a ledger. A finding that needs a checker is unresolved until one confirms it. */
export async function reviewOf(
  matter: Matter,
  { plan, ledger }: { plan: ReviewPlan; ledger: Ledger },
): Promise<Review> {
  const findings = new Map(ledger.findings.map((finding) => [finding.finding_id, finding]));
  const units = [...plan.units, ...plan.parked];
  const issues = [...issuesOf(plan).values()];
  const holds = new Holds(matter);
  const rulings = findingRulings(matter);
  const lapsed = bySuccessor(lapsedRulings(matter, { units, framework: plan.framework }));
  type Look = Promise<SecondLook | null>;
  const recall = (key: [string, PlannedUnit, unknown], work: () => Look): Look =>
    key[1].members.length > 1 ? matter.memory.recall("second looks", JSON.stringify(key), work) : Promise.resolve(null);
  const tasks: Task[] = [];
  const results: Result[] = [];
  for (const unit of units) {
    const hold = holds.onUnit(unit);
    for (const issue of issues) {
      const finding_id = findingIdOf(unit, issue);
      let machine: Machine;
      if (hold) machine = unread(hold, HOLD_REASONS[hold]);
      else if ("reason" in unit) machine = unread("parked", unit.reason);
      else {
        const finding = findings.get(finding_id)!;
        const { assessment } = finding;
        const passages = assessment?.band ? passagesOf(assessment) : [];
        const look = await recall(["look", unit, passages], () => secondLookAt(matter, { unit, passages }));
        const task = assessment?.band === "high" || assessment?.deleted || look
          ? checkerTask(matter, { plan, unit, issue, finding, look })
          : undefined;
        if (task) tasks.push(task);
        machine = {
          ...machineOf(finding, task && await matter.answers.outcomeOf(task)),
          ...look && { second_look: look },
        };
        const doubt = machine.machine_status === "absent" &&
          await recall(["absent", unit, issue.name], () => doubtAboutAbsence(matter, { unit, issue }));
        if (doubt) {
          const reason = `the model did not find it, but ${doubt.reason}`;
          machine = { ...machine, machine_status: "unresolved", reason, second_look: doubt };
        }
        machine = afterLapse(machine, lapsed.get(finding_id));
      }
      const ruling = hold ? null : rulings.get(finding_id) ?? null;
      results.push({ finding_id, unit_id: unit.unit_id, issue_id: issue.id, ...ruledOver(machine, ruling) });
    }
  }
  const ruled = privilegeRulings(matter.decisions);
  const involved = new Set(units.flatMap(({ members }) => members.flatMap((id) => [...holds.containersOf(id), id])));
  // One that is withheld with the file around it needs no ruling of its own.
  const candidates = [...new Set([...involved].flatMap((id) => holds.toRuleOn(id) ?? (ruled.has(id) ? id : [])))];
  const unruled = {
    privilege: candidates.filter((id) => holds.toRuleOn(id) === id).length,
    findings: results.filter(({ status, ruling }) => status === "unresolved" && !ruling?.ruling).length,
  };
  const checks = tasks.map(({ id, identity }) => ({ job_id: id, finding_id: identity.finding_id! }));
  const results_id = contentId([ledger.ledger_id, results.map(({ machine_status, check }) => [machine_status, check])]);
  return { ledger, checks, tasks, results_id, results, candidates, unruled };
}

/** The ledger and the checkers' files. Whatever is held, or was ever flagged as privileged, is kept apart in `held/`. */
export function reviewArtifacts(plan: ReviewPlan, { ledger, checks, results, candidates }: Review): Artifacts {
  const flagged = new Set(candidates);
  const apart = new Set([
    ...plan.units.filter(({ members }) => members.some((id) => flagged.has(id))),
    ...results.filter(({ status }) => status === "held" || status === "withheld"),
  ].map(({ unit_id }) => unit_id));
  const ids = { review_plan_id: plan.review_plan_id, ledger_id: ledger.ledger_id };
  const findings = ledger.findings.filter(({ unit_id }) => !apart.has(unit_id));
  const verdicts = results.flatMap(({ finding_id, check }) => check ? [{ finding_id, ...check }] : []);
  const checker_plan_id = contentId({ ...ids, jobs: checks });
  const artifacts: Artifacts = new Map([
    ["findings.json", stableJson({ ...ids, findings, held_units: [...apart].sort() })],
    ["checker-plan.json", stableJson({ checker_plan_id, ...ids, jobs: checks })],
    ["checker-results.json", stableJson({ checker_plan_id, verdicts })],
  ]);
  if (apart.size === 0) return artifacts;
  const held = ledger.findings.filter(({ unit_id }) => apart.has(unit_id));
  return artifacts.set("held/findings.json", stableJson({ ...ids, findings: held, privilege: ledger.privilege }));
}
