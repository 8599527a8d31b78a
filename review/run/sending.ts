/** Sends a run's jobs for `review open`: in the background, until they are done, fail, or a person stops them. */

import { counted } from "../../lib/base/counted.ts";
import { refused } from "../../lib/base/errors.ts";
import { realPath } from "../../lib/base/local.ts";
import { contentId } from "../base/files.ts";
import { type DispatchOptions, JobsFailed } from "../jobs/dispatch.ts";
import type { Job } from "../jobs/job.ts";
import { describePause } from "../jobs/provider.ts";
import type { Activity } from "../pages/page_data.ts";
import type { Session } from "../state/session.ts";
import { resume, work } from "./advance.ts";

/** A request that has taken this long is worth a word. */
const SLOW_MS = 3_000;

/** Ends a turn of the jobs, so that a person can have one. It costs no job an attempt. */
class GivingWay extends Error {}

/** Names a run with its plans, and so the jobs that a person agrees to pay for. */
export const scopeOf = ({ run, readPlan, reviewPlan }: Session): string =>
  contentId([realPath(run.folder), readPlan.plan_id, reviewPlan?.review_plan_id ?? null]);

/** What a person asked to have sent. */
export interface Order {
  /** The {@link scopeOf} the run as it was shown. */
  scope?: string;
  retryParked?: boolean;
  parkFailed?: boolean;
}

/** Runs an action as the run's only writer, after those that were asked for before it. */
export type InTurn = (action: (session: Session) => Promise<void>) => Promise<void>;

interface Request {
  reply: Promise<string>;
  controller: AbortController;
  startMs: number;
}

/** The jobs of one open run. */
export class Sending {
  #isWorking = false;
  #hasFailed = false;
  #canGoOn = false;
  #message = "";
  #pause = { words: "", endMs: 0 };
  #isStopped = false;
  #turn = new AbortController();
  /** The requests under way, by job. They outlast a turn, so that a person's save neither waits for one nor wastes it. */
  #requests = new Map<string, Request>();
  #ended: Promise<void> = Promise.resolve();

  constructor(readonly dispatch: DispatchOptions | null, readonly inTurn: InTurn) {}

  /** What the jobs are doing, or how they ended. */
  get activity(): Activity {
    const message = this.#isWorking ? `${this.#message} ${this.#waitingFor()}`.trim() : this.#message;
    return { isWorking: this.#isWorking, hasFailed: this.#hasFailed, canGoOn: this.#canGoOn, message };
  }

  /** Starts to send, and returns at once. */
  start(order: Order): string {
    const { dispatch } = this;
    if (!dispatch) throw refused("Cannot send the jobs: start annals review open with --endpoint or --worker");
    if (this.#isWorking) return "";
    this.#isWorking = true;
    this.#isStopped = this.#hasFailed = false;
    this.#message = "Starting…";
    this.#ended = this.#work(dispatch, order).catch((error) => {
      this.#hasFailed = true;
      this.#canGoOn = error instanceof JobsFailed;
      return error.message;
    }).then((message) => {
      for (const { controller } of this.#requests.values()) controller.abort();
      this.#requests.clear();
      this.#message = message;
      this.#isWorking = false;
    });
    return "";
  }

  /** Gives up the requests under way, and sends no more. Their jobs stay pending. */
  async stop(): Promise<string> {
    this.#isStopped = true;
    this.#turn.abort(new GivingWay());
    await this.#ended;
    return "";
  }

  /** Ends the jobs' turn at once. They go on after whatever has been asked for by then. */
  giveWay(): void {
    this.#turn.abort(new GivingWay());
    // A worker's words may quote a document that is about to be held.
    if (!this.#isWorking) [this.#message, this.#hasFailed] = ["", false];
  }

  #waitingFor(): string {
    if (performance.now() < this.#pause.endMs) return this.#pause.words;
    const starts = [...this.#requests.values()].map(({ startMs }) => startMs);
    const longestMs = performance.now() - Math.min(...starts);
    if (longestMs < SLOW_MS) return "";
    return `Waiting for the model's answer to ${counted(starts.length, "job")}, for ${
      Math.round(longestMs / 1000)
    } s so far.`;
  }

  /** The model's reply, from a request that an earlier turn left under way or else from a new one. */
  #ask(dispatch: DispatchOptions, { job, signal }: { job: Job; signal: AbortSignal }): Promise<string> {
    const controller = new AbortController();
    const request = this.#requests.get(job.job_id) ??
      { reply: dispatch.worker(job, controller.signal), controller, startMs: performance.now() };
    this.#requests.set(job.job_id, request);
    return new Promise<string>((resolve, reject) => {
      request.reply.then(resolve, reject);
      signal.addEventListener("abort", () => reject(signal.reason));
    }).finally(() => {
      if (signal.reason instanceof GivingWay) return;
      if (signal.aborted) request.controller.abort();
      this.#requests.delete(job.job_id);
    });
  }

  /** Returns what to tell the person at the end. */
  async #work(dispatch: DispatchOptions, { scope, retryParked, parkFailed }: Order): Promise<string> {
    let lastWord = "";
    const options: DispatchOptions = {
      ...dispatch,
      parkFailed,
      worker: (job, signal) => this.#ask(dispatch, { job, signal }),
      onProgress: (task, progress) => {
        const { done, parked, total } = progress;
        const failed = parked > 0 ? `, and ${parked} failed` : "";
        this.#message = `${done - parked} of ${total} ${task.contract.kind} jobs are done${failed}.`;
        dispatch.onProgress?.(task, progress);
      },
      onPause: (failure, pauseMs) => {
        this.#pause = { words: `Paused: ${describePause(failure, pauseMs)}.`, endMs: performance.now() + pauseMs };
        dispatch.onPause?.(failure, pauseMs);
      },
      onRejected: (task, attempt) => {
        const { isLast, problems, detail } = attempt;
        if (isLast && detail) lastWord = `A ${task.contract.kind} job failed: ${problems[0]?.message} (${detail}).`;
        dispatch.onRejected?.(task, attempt);
      },
    };
    while (!this.#isStopped) {
      const { signal } = this.#turn = new AbortController();
      this.#pause.endMs = 0;
      try {
        await this.inTurn(async (session) => {
          signal.throwIfAborted();
          // Another tab, or a person's turn, may have made a new plan. Nobody has agreed to pay for that.
          if (scopeOf(session) !== (scope ??= scopeOf(session))) {
            lastWord = "The plan has changed since it was shown, and none of its new jobs was sent.";
            return;
          }
          const state = await resume(session, { retryParked });
          retryParked = false;
          await work(session, { ...options, signal, state });
        });
        return lastWord;
      } catch (error) {
        if (!(error instanceof GivingWay)) throw error;
      }
    }
    return "Stopped. The answers so far are kept, and the other jobs wait.";
  }
}
