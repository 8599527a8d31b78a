/** Where a run stands. It follows from the scan, the answers, the plan and the decisions, and from nothing else. */

import { refused } from "../../lib/base/errors.ts";
import { relate, type Related } from "../families/relate.ts";
import { hintsOf } from "../families/unread.ts";
import { mergeFindings } from "../findings/ledger.ts";
import { isCurrent, type ReviewPlan } from "../findings/plan.ts";
import { followHolds, Holds } from "../findings/privilege.ts";
import { type Review, reviewOf } from "../findings/review.ts";
import { Standings } from "../findings/standings.ts";
import { corrected } from "../gates/corrections.ts";
import { decisionsAt, rulingOnPlan, scanRulings } from "../gates/decisions.ts";
import { type ConfirmedMap, type MapGate, mapGateOf } from "../gates/map.ts";
import type { Task } from "../jobs/job.ts";
import { type Merged, mergeReads } from "../metadata/merge.ts";
import type { Session } from "./session.ts";

/** What a run needs next. */
export type Step = "jobs" | "expand-bank" | "gate-1" | "plan" | "gate-2" | "plan-full" | "gate-3" | "report";

/** Each stage is there only if the one before it is done. */
interface Stages {
  merged: Merged;
  related?: Related;
  gate?: MapGate;
  plan?: ReviewPlan;
  review?: Review;
}

/** A run's stages, and its jobs. */
export interface State extends Stages {
  step: Step;
  /** Every job of the stages so far, by its id. */
  tasks: Map<string, Task>;
  /** The only list from which jobs are written or sent. */
  pending: Task[];
  parked: Task[];
}

/** A run whose makers are done. */
export type Reviewed = Required<State> & { gate: { confirmed: ConfirmedMap } };

/** Whether the makers are done. */
export const isReviewed = (state: State): state is Reviewed => state.review !== undefined;

/** Whether the makers and the checkers are done, so that Gate 2 can be answered. */
export const isSettled = (state: State): boolean => isReviewed(state) && state.pending.length === 0;

async function stagesOf(session: Session, tasks: Task[][]): Promise<Stages> {
  const holds = await followHolds(session);
  const held = new Map(holds.all().filter((id) => session.documents.has(id)).map((id) => [id, holds.on(id)!]));
  const details = decisionsAt(session.decisions, 1).flatMap((decision) => decision.details ?? []);
  const people = { rulings: scanRulings(session.decisions), corrected: new Set(details.map(({ id }) => id)), held };
  const reads = await mergeReads(session, people);
  const merged = corrected(reads, session.decisions);
  tasks.push(merged.tasks);
  if (merged.counts.pending > 0) return { merged };

  const related = await relate(session, { records: merged.records, withheld: new Set(held.keys()) });
  tasks.push(related.tasks);
  if (related.isPending) return { merged, related };

  const unread = await hintsOf(session, { merged, unasked: related.unasked });
  const gate = mapGateOf(session, { merged: reads, related, unread });
  const plan = session.reviewPlan;
  const { confirmed } = gate;
  if (!plan || !confirmed) return { merged, related, gate };
  const standings = Standings.of(session, { related, gate });
  if (!isCurrent(plan, { confirmed, records: merged.records, standings })) return { merged, related, gate };

  const flagged = session.holds.size;
  const { tasks: makers, ledger } = await mergeFindings(session, plan);
  if (session.holds.size > flagged) {
    // A stored answer flags a file whose hold was deleted, so the jobs so far may have its words.
    tasks.length = 0;
    return stagesOf(session, tasks);
  }
  tasks.push(makers);
  if (!ledger) return { merged, related, gate, plan };

  const review = await reviewOf(session, { plan, ledger });
  tasks.push(review.tasks);
  return { merged, related, gate, plan, review };
}

function stepAfterJobs(session: Session, { gate, plan, review }: Stages): Step {
  if (!gate) return "expand-bank";
  if (!gate.confirmed) return "gate-1";
  if (!plan || !review) return "plan";
  if (plan.tier === "sample") {
    const ruling = rulingOnPlan(session.decisions, plan)?.ruling;
    return ruling === undefined ? "gate-2" : ruling === "approve" ? "plan-full" : "plan";
  }
  return review.unruled.privilege + review.unruled.findings > 0 ? "gate-3" : "report";
}

/**
 * `tasks`, of which any that draws on a held document refuses to become a job. Each stage should have left those out.
 * The refusal waits until the job is asked for, so that a person can still see the run and rule on the document.
 */
function guarded(session: Session, tasks: Task[]): Task[] {
  if (tasks.length === 0) return tasks;
  const holds = new Holds(session);
  return tasks.map((task) => {
    const held = task.drawsOn.find((id) => holds.on(id));
    if (held === undefined) return task;
    const why = `it draws on ${holds.path(held)}, which is held. This is a fault in annals; please report it`;
    const refuse = (): Promise<never> => Promise.reject(refused(`Cannot give out the job ${task.id}: ${why}`));
    return { ...task, input: refuse, images: refuse };
  });
}

/** Works out where a run stands. It writes nothing. */
export async function stateOf(session: Session): Promise<State> {
  const batches: Task[][] = [];
  const stages = await stagesOf(session, batches);
  const jobs: Record<"accepted" | "pending" | "parked", Task[]> = { accepted: [], pending: [], parked: [] };
  for (const task of batches.flat()) jobs[(await session.answers.outcomeOf(task)).state].push(task);
  const step = jobs.pending.length > 0 ? "jobs" : stepAfterJobs(session, stages);
  const tasks = new Map(batches.flat().map((task) => [task.id, task]));
  return { ...stages, step, tasks, pending: guarded(session, jobs.pending), parked: jobs.parked };
}
