import { mapConcurrent } from "../../lib/base/concurrent.ts";
import { counted } from "../../lib/base/counted.ts";
import { AnnalsError } from "../../lib/base/errors.ts";
import type { Answers, Outcome } from "./answers.ts";
import { type FailureKind, type Job, jobOf, type Task } from "./job.ts";
import type { Problem } from "./problems.ts";
import { describeFailure, KEPT, Provider, type ProviderOptions } from "./provider.ts";

/** If this many jobs in a row are parked without an answer, the model does not suit the work. */
const MAX_UNANSWERED = 5;

const CODES: Partial<Record<FailureKind, Problem["code"]>> = { "final": "unanswerable", "no-answer": "not-json" };

/** Stops a run whose worker answers, but not certain jobs. Only then can the run go on without those. */
export class JobsFailed extends AnnalsError {}

/** How far a batch of jobs has got. `done` includes `parked`. */
export interface Progress {
  done: number;
  total: number;
  parked: number;
  /** Null until a job has ended. */
  etaMs: number | null;
}

/** How to get jobs answered. */
export interface DispatchOptions extends ProviderOptions {
  /** Names the worker in the journal. It never holds a secret. */
  source: string;
  /** How many jobs may be under way at once. */
  concurrency: number;
  /** Whether to park the jobs at which the worker fails, however many there are. */
  parkFailed?: boolean;
  onProgress?(task: Task, progress: Progress): void;
  onRejected?(task: Task, attempt: { problems: Problem[]; detail: string; isLast: boolean }): void;
}

/** The job to send for a pending task, with the checks that its last answer failed. */
export async function pendingJob(task: Task, answers: Answers): Promise<Job> {
  const outcome = await answers.outcomeOf(task);
  return jobOf(task, outcome.state === "accepted" ? [] : outcome.rejections.at(-1)?.problems ?? []);
}

/** Whether a job's last attempt got no answer at all, for a reason that may pass. */
function hasFailed(outcome: Outcome): boolean {
  const last = outcome.state === "accepted" ? undefined : outcome.rejections.at(-1);
  return last?.reply_id === null && last.problems[0]?.code !== "unanswerable";
}

/** Tries a job until it is accepted or parked. `failure` is set if the last attempt got no answer. */
async function settle(
  task: Task,
  options: DispatchOptions & { answers: Answers; provider: Provider },
): Promise<{ outcome: Outcome; failure: string | null }> {
  const { answers, provider, source } = options;
  let outcome = await answers.outcomeOf(task);
  let failure: string | null = null;
  while (outcome.state === "pending") {
    const reply = await provider.ask(await pendingJob(task, answers));
    const detail = typeof reply === "string" ? "" : reply.detail;
    failure = typeof reply === "string" ? null : describeFailure(reply);
    if (typeof reply === "string") outcome = await answers.receive(task, { reply, source });
    else {
      const problems: Problem[] = [{ code: CODES[reply.kind] ?? "worker-failed", message: reply.message }];
      outcome = await answers.reject(task, { problems, reply_id: null, source, detail });
    }
    if (outcome.state === "accepted") break;
    const { problems } = outcome.rejections.at(-1)!;
    options.onRejected?.(task, { problems, detail, isLast: outcome.state === "parked" });
  }
  return { outcome, failure };
}

async function settleAll(tasks: Task[], options: DispatchOptions & { answers: Answers }): Promise<void> {
  const startMs = performance.now();
  const progress: Progress = { done: 0, total: tasks.length, parked: 0, etaMs: null };
  if (tasks[0]) options.onProgress?.(tasks[0], { ...progress });
  const provider = new Provider(options);
  let unanswered = 0;
  await mapConcurrent(tasks, options.concurrency, async (task) => {
    const { outcome, failure } = await settle(task, { ...options, provider });
    progress.done++;
    if (outcome.state === "parked") progress.parked++;
    progress.etaMs = (performance.now() - startMs) / progress.done * (progress.total - progress.done);
    options.onProgress?.(task, { ...progress });
    const isFailed = hasFailed(outcome);
    unanswered = failure === null || (isFailed && options.parkFailed) ? 0 : unanswered + 1;
    if (unanswered < Math.min(MAX_UNANSWERED, Math.max(isFailed ? 1 : 2, tasks.length))) return;
    throw new JobsFailed(
      "unfinished",
      isFailed
        ? `Cannot get the jobs answered: the worker passed a test, but failed at ${
          counted(unanswered, "real job")
        } in a row: ${failure}. ${KEPT}. If their documents are the cause, go on without them (--park-failed).`
        : `Cannot get the jobs answered: ${unanswered} in a row were parked, the last because ${failure}. ` +
          "Mend that and try them again (--retry-parked), or go on without them.",
    );
  });
}

/**
 * The one dispatcher, for every kind of job. On return each task is accepted or parked. If the worker's trouble stops
 * the run, the jobs at which it failed are pending, with all their attempts.
 */
export async function dispatch(tasks: Task[], options: DispatchOptions & { answers: Answers }): Promise<void> {
  const { answers, parkFailed } = options;
  try {
    await settleAll(tasks, options);
  } catch (error) {
    if (!(error instanceof AnnalsError) || parkFailed) throw error;
    const failed: Task[] = [];
    for (const task of tasks) if (hasFailed(await answers.outcomeOf(task))) failed.push(task);
    await answers.unpark(failed);
    throw error;
  }
}
