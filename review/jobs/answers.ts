import { tryOrNull, unlessDamaged } from "../../lib/base/errors.ts";
import { contentId, type RunFiles } from "../base/files.ts";
import { type JournalEntry, readJournal, writeJournal } from "../base/journal.ts";
import { Memory } from "../base/memory.ts";
import type { Task } from "./job.ts";
import { describeIssue, type Problem, Problems } from "./problems.ts";
import { parseReply } from "./reply.ts";

/** The first try and two retries. */
export const MAX_ATTEMPTS = 3;

const MAX_PROBLEMS = 20;

/** One failed attempt. `reply_id` is the hash of what the worker said, if it said anything. */
export interface Rejection {
  problems: Problem[];
  reply_id: string | null;
}

/** Where a job stands. */
export type Outcome<Value = unknown> =
  | { state: "accepted"; value: Value; answer_id: string }
  | { state: "pending" | "parked"; rejections: Rejection[] };

/** The path of a job's valid answer in a run. The folder keeps the name that stored runs have. */
export const answerPath = (jobId: string): string => `checkpoints/${jobId}.json`;

const attemptsPath = (jobId: string): string => `attempts/${jobId}.json`;

const finalProblem = (rejections: Rejection[]): Problem | undefined =>
  rejections.at(-1)?.problems.find(({ code }) => code === "unanswerable");

/** A problem's message is for the model that must mend it. This is what a person is told. */
const IN_PLAIN_WORDS: Partial<Record<Problem["code"], string>> = {
  "not-json": "the last could not be read",
  "schema": "the last was not in the form asked for",
  "identity": "the last named another job or document",
  "coverage": "the last did not answer each issue once",
  "quote-not-found": "the last quoted words that are not in the document",
  "quote-unsupported": "a quote in the last did not bear out its claim",
};

/** Why a job was parked, in words for a person. */
export function parkedReason({ rejections }: { rejections: Rejection[] }): string {
  const problem = rejections.at(-1)?.problems[0];
  const why = problem && (IN_PLAIN_WORDS[problem.code] ?? problem.message);
  return finalProblem(rejections)?.message ?? `no valid answer in ${rejections.length} attempts (${why})`;
}

/** The one validation, for an answer that has just arrived and for one that was stored. */
async function validate<Value>(task: Task<Value>, answer: unknown): Promise<{ value: Value } | Problem[]> {
  const problems = new Problems();
  const parsed = task.contract.schema.safeParse(answer);
  for (const issue of parsed.error?.issues ?? []) {
    const isExtra = issue.code === "unrecognized_keys";
    problems.add("schema", describeIssue(isExtra ? { ...issue, message: "has a field not in the schema" } : issue));
  }
  if (!parsed.success) return problems.found.slice(0, MAX_PROBLEMS);
  for (const [field, wanted] of Object.entries({ job_id: task.id, ...task.identity })) {
    const given = (answer as Record<string, unknown>)[field];
    if (given !== wanted) problems.add("identity", `${field}: it must be ${wanted}`);
  }
  if (problems.found.length > 0) return problems.found;
  const value = await task.check(parsed.data, problems);
  // A quote is a slice that would keep its whole document in memory, and a clone is not.
  return problems.found.length > 0 ? problems.found.slice(0, MAX_PROBLEMS) : { value: structuredClone(value) };
}

/** An answer that annals 0.1.0 stored, with the ids that its job has now. */
function renamed(stored: Record<string, unknown>, { id, identity }: Task): Record<string, unknown> {
  const { review_plan_id: _plan, checker_plan_id: _checks, ...answer } = stored;
  return { ...answer, job_id: id, ..."finding_id" in answer && { finding_id: identity.finding_id } };
}

function unsettled(rejections: Rejection[]): Outcome<never> {
  return { state: rejections.length < MAX_ATTEMPTS && !finalProblem(rejections) ? "pending" : "parked", rejections };
}

/** The stored answers and failed attempts of a run's jobs. Nothing stored is trusted until it is validated again. */
export class Answers {
  /** The files that were edited or no longer validate. They count as absent. */
  readonly invalid = new Set<string>();
  /** The id under which annals 0.1.0 stored a job, by its present one. */
  formerIds: Record<string, string> = {};
  /** The answers that were found valid, by job, each with the text of its file at the time. */
  #validated: Map<string, { text: string; outcome: Outcome }>;
  #run: RunFiles;
  #outcomes = new Map<string, Outcome>();
  #journal: JournalEntry[] | undefined;

  constructor(run: RunFiles, memory = new Memory()) {
    this.#run = run;
    this.#validated = memory.shelf("answers");
  }

  /** Where `task` stands. */
  async outcomeOf<Value>(task: Task<Value>): Promise<Outcome<Value>> {
    if (!this.#outcomes.has(task.id)) this.#outcomes.set(task.id, await this.#load(task));
    return this.#outcomes.get(task.id) as Outcome<Value>;
  }

  /** Whether `answer` is the stored one of the job `id`, which need not be a current job. */
  async isStored(id: string, answer: unknown): Promise<boolean> {
    if (!/^[\w-]{1,200}$/.test(id)) return false;
    const path = answerPath(id);
    const stored = await unlessDamaged(() => this.#run.readJson<{ seal?: string }>(path), null);
    return stored?.seal === contentId([path, answer]);
  }

  /** Whether an answer's file that was written at `savedMs` is another than each that was rejected for `task`. */
  async isSavedAfresh(task: Task, savedMs: number | undefined): Promise<boolean> {
    this.#journal ??= await readJournal(this.#run);
    return savedMs !== undefined &&
      !this.#journal.some(({ job_id, saved_ms }) => job_id === task.id && saved_ms === savedMs);
  }

  /** Validates a reply to a pending job, and stores it or counts the attempt. `source` names who sent it. */
  async receive(task: Task, { reply, ...sent }: { reply: string; source: string; savedMs?: number }): Promise<Outcome> {
    const answer = parseReply(reply);
    if (answer) await task.onReceipt?.(answer);
    const notJson: Problem = { code: "not-json", message: "the reply does not hold exactly one whole JSON object" };
    const checked = answer ? await validate(task, answer) : [notJson];
    if (Array.isArray(checked)) return this.reject(task, { problems: checked, reply_id: contentId(reply), ...sent });

    await this.#writeSealed(answerPath(task.id), answer);
    const before = await this.outcomeOf(task);
    if (before.state !== "accepted" && before.rejections.length > 0) await this.#run.delete([attemptsPath(task.id)]);
    writeJournal(this.#run, { event: "accepted", job_id: task.id, kind: task.contract.kind, source: sent.source });
    const outcome: Outcome = { state: "accepted", value: checked.value, answer_id: contentId(answer) };
    this.#outcomes.set(task.id, outcome);
    return outcome;
  }

  /** Counts a failed attempt at a pending job, and parks the job if that was the last. */
  async reject(
    task: Task,
    attempt: Rejection & { source: string; detail?: string; savedMs?: number },
  ): Promise<Outcome> {
    const before = await this.outcomeOf(task);
    const { problems, reply_id, source, detail, savedMs: saved_ms } = attempt;
    const rejections = [...before.state === "accepted" ? [] : before.rejections, { problems, reply_id }];
    await this.#writeSealed(attemptsPath(task.id), rejections);
    const outcome = unsettled(rejections);
    const job = { job_id: task.id, kind: task.contract.kind };
    writeJournal(this.#run, {
      event: "rejected",
      ...job,
      source,
      attempt: rejections.length,
      problems,
      detail,
      saved_ms,
    });
    if (outcome.state === "parked") writeJournal(this.#run, { event: "parked", ...job });
    this.#outcomes.set(task.id, outcome);
    return outcome;
  }

  /** Gives parked jobs their attempts back. */
  async unpark(tasks: Task[]): Promise<void> {
    await this.#run.delete(tasks.flatMap(({ id }) => this.#idsOf(id)).map(attemptsPath));
    for (const { id } of tasks) {
      this.#outcomes.set(id, unsettled([]));
      writeJournal(this.#run, { event: "unparked", job_id: id });
    }
  }

  /** Moves the invalid files to `discarded/`, and returns their former paths. */
  async discardInvalid(): Promise<string[]> {
    const paths = [...this.invalid];
    for (const path of paths) {
      await this.#run.write(`discarded/${path}`, await this.#run.readBytes(path) ?? "");
      await this.#run.delete([path]);
      writeJournal(this.#run, { event: "discarded", path });
    }
    this.invalid.clear();
    return paths;
  }

  #idsOf(id: string): string[] {
    return this.formerIds[id] ? [id, this.formerIds[id]] : [id];
  }

  async #load(task: Task): Promise<Outcome> {
    let rejections: Rejection[] | null = null;
    for (const id of this.#idsOf(task.id)) {
      const text = await this.#run.readText(answerPath(id));
      const known = this.#validated.get(task.id);
      if (known && known.text === text) return known.outcome;
      const stored = this.#unsealed<Record<string, unknown>>(answerPath(id), text);
      if (text !== null && stored !== null) {
        const answer = id === task.id ? stored : renamed(stored, task);
        const checked = await validate(task, answer);
        if (!Array.isArray(checked)) {
          const outcome: Outcome = { state: "accepted", value: checked.value, answer_id: contentId(answer) };
          this.#validated.set(task.id, { text, outcome });
          return outcome;
        }
        this.invalid.add(answerPath(id));
      }
      rejections ??= this.#unsealed<Rejection[]>(attemptsPath(id), await this.#run.readText(attemptsPath(id)));
    }
    return unsettled(rejections ?? []);
  }

  #writeSealed(path: string, content: unknown): Promise<void> {
    return this.#run.writeJson(path, { content, seal: contentId([path, content]) });
  }

  /** The content of the file at `path`, which has this `text`. Null if there is none, or it was changed. */
  #unsealed<T>(path: string, text: string | null): T | null {
    if (text === null) return null;
    const stored = tryOrNull((): { content?: T; seal?: string } => JSON.parse(text));
    if (stored && stored.seal === contentId([path, stored.content])) return stored.content ?? null;
    this.invalid.add(path);
    return null;
  }
}
