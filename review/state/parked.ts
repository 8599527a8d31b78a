/** The parked jobs that a person should hear of before they go on. */

import { counted } from "../../lib/base/counted.ts";
import type { Summary } from "./summary.ts";

/** The jobs on which each step rests. Once a step is passed, its parked jobs have been accepted as they are. */
const JOBS_BEFORE: Partial<Record<Summary["next"], RegExp>> = {
  "expand-bank": /^reader-/,
  "gate-1": /^(?:reader|term|resolver)-/,
  "gate-2": /^(?:maker|checker)-/,
  "gate-3": /^(?:maker|checker)-/,
};

/** What the next step would leave undone, and why. Null if all its jobs were answered. */
export function undoneBefore({ next, parked_jobs }: Summary): string | null {
  const undone = parked_jobs.filter(({ job_id, made_good }) => !made_good && JOBS_BEFORE[next]?.test(job_id));
  const reasons = [...new Set(undone.map(({ reason }) => reason))].slice(0, 3);
  return undone.length > 0
    ? `The work is not done, since ${counted(undone.length, "job")} failed: ${reasons.join("; ")}.`
    : null;
}

/** Why no banked record can be used. An audit that got no answer has shown nothing against them. */
export function auditWords({ audit_failures }: Summary): string {
  const isUnread = audit_failures.every(({ differs }) => differs.includes("no valid read"));
  return isUnread ? "The audit could not be finished" : "The audit failed";
}
