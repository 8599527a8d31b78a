/** The ledger: the makers' answers, merged. Checkers and people add to it from outside, and never change it. */

import { contentId } from "../base/files.ts";
import { BANDS, type Lens } from "../framework/framework.ts";
import type { Matter } from "../gates/decisions.ts";
import { type Outcome, parkedReason } from "../jobs/answers.ts";
import type { Task } from "../jobs/job.ts";
import { type Assessment, type Made, makerTask } from "./maker.ts";
import type { Passage } from "./material.ts";
import { lensesOf, type ReviewPlan } from "./plan.ts";
import { Holds } from "./privilege.ts";
import { findingIdOf } from "./subject.ts";
import type { PlannedUnit } from "./units.ts";

/** The ledger's one entry for one unit and issue. */
export interface Finding {
  /** A hash of the unit's documents and of the issue. */
  finding_id: string;
  unit_id: string;
  lens_id: string;
  issue_id: string;
  status: Assessment["status"];
  /** Why it is unresolved. */
  reason: string | null;
  /** What the maker said. Null if it gave no valid answer. */
  assessment: Assessment | null;
  /** The part of the unit that the assessment is from. */
  part: number;
  /** Where other parts of a split unit found the issue too. */
  other_passages: Passage[];
}

/** The makers' work on a plan. */
export interface Ledger {
  ledger_id: string;
  findings: Finding[];
  /** The passages that makers gave for privilege. */
  privilege: Passage[];
}

type Judgement = Omit<Finding, "finding_id" | "unit_id" | "lens_id" | "issue_id">;

/** Present outranks unresolved, which outranks absent; among the present, the higher band wins. */
function rankOf({ status, band, deleted }: Assessment): number {
  // One part's clause may be deleted while another part still has one.
  if (deleted) return BANDS.length - 0.5;
  return status === "present" ? BANDS.indexOf(band!) : BANDS.length + (status === "absent" ? 1 : 0);
}

function doubtAbout({ status, passage }: Assessment, unit: PlannedUnit): string | null {
  if (status === "unresolved") return "the model could not tell";
  if (status === "absent" && unit.incomplete.length > 0) {
    return "the model did not find it, but part of the unit is a scan or cannot be read";
  }
  if (status === "absent" && unit.lacks_contract) return "the model did not find it, but the main contract is missing";
  return status === "present" && passage!.start === null ? "the quote was read from a page image" : null;
}

/** One judgement from the outcomes of a unit's parts. */
function judge(outcomes: Outcome<Made>[], { unit, issueId }: { unit: PlannedUnit; issueId: string }): Judgement {
  // Every part has the amendments, so one that quotes the cut document all the same has seen more than one that does not.
  const quotesCut = ({ assessment, part }: { assessment: Assessment; part: number }): boolean =>
    !!unit.family && !!assessment.passage && assessment.passage.document_id === unit.parts[part]?.document_id;
  const answers = outcomes.flatMap((outcome, part) =>
    outcome.state === "accepted" ? [{ part, assessment: outcome.value.assessments.get(issueId)! }] : []
  ).sort((a, b) => rankOf(a.assessment) - rankOf(b.assessment) || Number(quotesCut(b)) - Number(quotesCut(a)));
  const { assessment = null, part = 0 } = answers[0] ?? {};
  const [failure] = outcomes.flatMap((outcome) => outcome.state === "accepted" ? [] : [parkedReason(outcome)]);
  const reason = failure ? `the model gave ${failure}` : doubtAbout(assessment!, unit);
  const passages = answers.flatMap(({ assessment }) => assessment.status === "present" ? [assessment.passage!] : []);
  const distinct = [...Map.groupBy(passages, ({ document_id, start }) => `${document_id} ${start}`).values()];
  const other_passages = distinct.slice(1).map((same) => same[0]!);
  return { status: reason ? "unresolved" : assessment!.status, reason, assessment, part, other_passages };
}

/** The maker jobs of one unit under one lens: one for each part. */
export function makerTasks(matter: Matter, job: { plan: ReviewPlan; unit: PlannedUnit; lens: Lens }): Task<Made>[] {
  return job.unit.parts.map((_, part) => makerTask(matter, { ...job, part }));
}

/** The units of a plan that go to makers. One that is held is not sent. */
export function unitsToSend(matter: Matter, plan: ReviewPlan): PlannedUnit[] {
  const holds = new Holds(matter);
  return plan.units.filter((unit) => !holds.onUnit(unit));
}

/** A plan's maker jobs, and the ledger if none of them is pending. */
export async function mergeFindings(
  matter: Matter,
  plan: ReviewPlan,
): Promise<{ tasks: Task[]; ledger: Ledger | null }> {
  const tasks: Task[] = [];
  const findings: Finding[] = [];
  const privilege: Passage[] = [];
  let isPending = false;
  const holds = new Holds(matter);
  for (const unit of plan.units.filter((one) => holds.onUnit(one) !== "withheld")) {
    const isHeld = holds.onUnit(unit) !== undefined;
    for (const lens of lensesOf(plan)) {
      const outcomes: Outcome<Made>[] = [];
      for (const task of makerTasks(matter, { plan, unit, lens })) {
        outcomes.push(await matter.answers.outcomeOf(task));
        // A held unit keeps the answers that it has, and is asked nothing more.
        if (!isHeld || outcomes.at(-1)!.state === "accepted") tasks.push(task);
      }
      for (const outcome of outcomes) if (outcome.state === "accepted") privilege.push(...outcome.value.privilege);
      const isUnanswered = outcomes.some(({ state }) => state === "pending");
      isPending ||= isUnanswered && !isHeld;
      if (isPending || isUnanswered) continue;
      for (const issue of lens.issues) {
        const ids = {
          finding_id: findingIdOf(unit, issue),
          unit_id: unit.unit_id,
          lens_id: lens.id,
          issue_id: issue.id,
        };
        findings.push({ ...ids, ...judge(outcomes, { unit, issueId: issue.id }) });
      }
    }
  }
  // A hold whose file was deleted is still a hold.
  for (const { document_id } of privilege) matter.holds.add(document_id);
  return { tasks, ledger: isPending ? null : { ledger_id: contentId([findings, privilege]), findings, privilege } };
}
