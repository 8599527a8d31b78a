/**
 * Tells a provider's trouble from a job's. Providers word their errors in many ways, and give one status to an empty
 * account and to a document that is too long. So the test is an experiment: does a trivial job get an answer?
 */

import { setTimeout as sleep } from "node:timers/promises";
import { unfinished } from "../../lib/base/errors.ts";
import { DETAIL_CHARS, type FailureKind, type Job, type Worker, WorkerFailure } from "./job.ts";

/** The pauses before a job is sent again at no cost. Those for a rate limit outlast a minute's window. */
const PAUSES_MS: Partial<Record<FailureKind, number[]>> = {
  unreachable: [250, 1_000],
  busy: [250, 1_000, 4_000, 16_000],
  limited: [250, 1_000, 4_000, 16_000, 45_000],
};
/** After this many pauses a job waits its turn, and no other starts, so that none can starve it of its rate. */
const PAUSES_IN_COMPANY = 2;
const MAX_PAUSE_MS = 60_000;
const CONTROL_PAUSES_MS = [0, 250, 1_000];

const CONTROL_TEXT = "SUPPLY AGREEMENT\n\nThis Supply Agreement is made as of March 1, 2021 between Example Buyer " +
  'LLC and Example Seller LLC (the "Parties").';

/** A job that holds nothing of the room, and that any working model answers in a moment. */
export const CONTROL: Job = {
  job_id: "reader-control",
  kind: "reader",
  prompt: "This job only tests the connection. Reply with one JSON object that has the input's job_id.",
  schema: {
    type: "object",
    properties: { job_id: { type: "string" } },
    required: ["job_id"],
    additionalProperties: false,
  },
  input: { job_id: "reader-control", document_id: `sha256:${"0".repeat(64)}`, read_mode: "text", text: CONTROL_TEXT },
  images: [],
  failed_checks: [],
};

/** How to reach a model. */
export interface ProviderOptions {
  worker: Worker;
  /** The time allowed for one request. */
  timeoutMs: number;
  /** Ends every request and pause at once. Its reason is thrown, and costs no job an attempt. */
  signal?: AbortSignal;
  /** Told before each pause that a person would notice. */
  onPause?(failure: WorkerFailure, pauseMs: number): void;
  /** Waits. Tests give their own. */
  sleep?(ms: number): Promise<unknown>;
}

type Reply = string | WorkerFailure;

const sizeOf = (job: Job): number => JSON.stringify(job.input).length + job.images.length * 4_000;

/** `reply`, unless it names none of the fields that were asked for, and so is not even an attempt at an answer. */
function asAnswer(reply: string, { schema }: Job): Reply {
  if (Object.keys(schema.properties ?? {}).some((field) => reply.includes(`"${field}"`))) return reply;
  const detail = reply.replace(/\s+/g, " ").trim().slice(0, DETAIL_CHARS);
  return new WorkerFailure("the reply is not the JSON object that was asked for", { kind: "no-answer", detail });
}

/** A failure with the worker's own words. */
export const describeFailure = ({ message, detail }: Pick<WorkerFailure, "message" | "detail">): string =>
  detail ? `${message} (${detail})` : message;

/** Why a job waits, and for how long. */
export const describePause = (failure: WorkerFailure, pauseMs: number): string =>
  `${describeFailure(failure)}; waiting ${Math.ceil(pauseMs / 1000)} s`;

/** A worker, with patience. What it returns is a reply, or a failure that is the job's own. */
export class Provider {
  #options: ProviderOptions;
  #turn: Promise<unknown> = Promise.resolve();
  #trouble: Error | null = null;
  #largestAnswered = 0;
  #smallestOverLimit = Infinity;

  constructor(options: ProviderOptions) {
    this.#options = options;
  }

  /** Throws if the trouble is the provider's, which stops the run and costs no job an attempt. */
  async ask(job: Job): Promise<Reply> {
    await this.#turn;
    const reply = await this.#persist(job, { reply: await this.#send(job), from: 0, to: PAUSES_IN_COMPANY });
    if (typeof reply === "string" || reply.kind === "final") return reply;
    const judged = this.#turn.then(async () => {
      const last = await this.#persist(job, { reply, from: PAUSES_IN_COMPANY, to: Infinity });
      return typeof last === "string" || last.kind === "final" ? last : this.#judge(job, last);
    });
    this.#turn = judged.catch((error) => this.#trouble ??= error);
    return judged;
  }

  async #send(job: Job): Promise<Reply> {
    if (this.#trouble) throw this.#trouble;
    const { worker, timeoutMs, signal } = this.#options;
    signal?.throwIfAborted();
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(), timeoutMs);
    const stop = (): void => controller.abort(signal?.reason);
    signal?.addEventListener("abort", stop);
    try {
      const reply = asAnswer(await worker(job, controller.signal), job);
      if (typeof reply === "string") this.#largestAnswered = Math.max(this.#largestAnswered, sizeOf(job));
      return reply;
    } catch (error) {
      signal?.throwIfAborted();
      if (controller.signal.aborted) return new WorkerFailure("the worker did not answer in time", { kind: "late" });
      if (error instanceof WorkerFailure) return error;
      throw error;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", stop);
    }
  }

  async #pause(failure: WorkerFailure, ms: number): Promise<void> {
    if (this.#trouble) throw this.#trouble;
    const { onPause, signal } = this.#options;
    if (ms >= 1_000) onPause?.(failure, ms);
    // A pause that is cut short ends quietly, since the request that follows it throws the reason.
    await (this.#options.sleep?.(ms) ?? sleep(ms, undefined, { signal }).catch(() => {}));
  }

  /** Sends `job` again after each of a range of pauses, for as long as its failure may pass. */
  async #persist(job: Job, { reply, from, to }: { reply: Reply; from: number; to: number }): Promise<Reply> {
    for (let step = from; step < to && typeof reply !== "string"; step++) {
      const usualMs = PAUSES_MS[reply.kind]?.[step];
      const isHopeless = reply.kind === "limited" && sizeOf(job) >= this.#smallestOverLimit;
      if (usualMs === undefined || isHopeless || (reply.retryAfterMs ?? 0) > MAX_PAUSE_MS) break;
      await this.#pause(reply, reply.retryAfterMs ?? usualMs);
      reply = await this.#send(job);
    }
    return reply;
  }

  /** The failure, if it is the job's own. */
  async #judge(job: Job, failure: WorkerFailure): Promise<WorkerFailure> {
    const isLimited = failure.kind === "limited";
    if (isLimited && sizeOf(job) <= this.#largestAnswered) throw troubleOf(failure);
    let trouble: WorkerFailure | null = failure;
    for (const pauseMs of CONTROL_PAUSES_MS) {
      await this.#pause(failure, pauseMs);
      const control = await this.#send(CONTROL);
      // Any reply shows that the worker can be reached, but only an answer shows that it can give one.
      const isPassed = typeof control === "string" || control.kind === "final" ||
        (control.kind === "no-answer" && failure.kind !== "no-answer");
      trouble = isPassed ? null : control;
      if (trouble === null || trouble.kind === "late") break;
    }
    if (trouble) throw troubleOf(trouble);
    if (!isLimited) return failure;
    this.#smallestOverLimit = Math.min(this.#smallestOverLimit, sizeOf(job));
    return new WorkerFailure(OVER_LIMIT, { kind: "final", detail: failure.detail });
  }
}

/** Why a job that a rate limit never lets through is parked. */
export const OVER_LIMIT = "the job is larger than the account's rate limit allows";

/** How a message about a stopped run ends. */
export const KEPT = "The answers so far are kept, and the next try goes on from here";

function troubleOf(failure: WorkerFailure): Error {
  return unfinished(`Cannot get any job answered: ${describeFailure(failure)}. ${KEPT}.`);
}
