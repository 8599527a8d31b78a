/**
 * What `review open` does for its pages. It takes the run's lock for one action at a time, so that other commands can
 * be used beside it, and it keeps nothing that is not in the run, so that it can be stopped at any moment.
 */

import { z } from "zod";
import { refused, usage } from "../../lib/base/errors.ts";
import { sha256 } from "../../lib/base/hash.ts";
import { realPath } from "../../lib/base/local.ts";
import { contentId, RunFiles } from "../base/files.ts";
import { JOURNAL_PATH } from "../base/journal.ts";
import { Memory } from "../base/memory.ts";
import { loadReviewPlan } from "../findings/plan.ts";
import { Holds } from "../findings/privilege.ts";
import commercialDiligence from "../framework/commercial_diligence.json" with { type: "json" };
import { Framework, nextVersion } from "../framework/framework.ts";
import { Form } from "../gates/forms.ts";
import type { DispatchOptions } from "../jobs/dispatch.ts";
import { describeIssue } from "../jobs/problems.ts";
import { frameworkFormPage } from "../pages/framework.ts";
import { homePage, NEXT_STEPS } from "../pages/home.ts";
import type { Activity } from "../pages/page_data.ts";
import { privilegePage } from "../pages/privilege.ts";
import { findRoom, loadSession, type Session, withSession } from "../state/session.ts";
import { isReviewed, isSettled, type State, stateOf } from "../state/state.ts";
import { summarise } from "../state/summary.ts";
import { issueReport, publish, resume } from "./advance.ts";
import { REPORT_PATHS } from "./derive.ts";
import { confirmOrHold, rulesOnPrivilege } from "./hold.ts";
import { scanRoom } from "./plan_reads.ts";
import { planReview, today, workloadOf, workloadRows } from "./plan_review.ts";
import { scopeOf, Sending } from "./sending.ts";
import { showSource } from "./source.ts";

const Signing = z.strictObject({ form: Form, by: z.string().trim().min(1) });
const Planning = z.strictObject({
  framework: Framework.optional(),
  builtIn: z.boolean().optional(),
  tier: z.enum(["sample", "full"]).optional(),
  client: z.string().optional(),
  /** Empty for today. */
  asOf: z.string().optional(),
});
const Revising = z.strictObject({ framework: Framework, basis: z.string(), client: z.string() });
const Switches = z.strictObject({ expandBank: z.boolean().optional() });
const Order = z.strictObject({ scope: z.string(), retryParked: z.boolean(), parkFailed: z.boolean() }).partial();

function parsed<T>(schema: z.ZodType<T>, body: unknown): T {
  const { data, error } = schema.safeParse(body);
  if (error) throw usage(`Cannot use what the page sent: ${error.issues.slice(0, 3).map(describeIssue).join("; ")}`);
  return data;
}

/** The run to serve, and the model to which its jobs go, if one was named. */
export interface DeskOptions {
  folder: string;
  room?: string;
  dispatch: DispatchOptions | null;
}

/** One run, open for its pages. */
export class Desk {
  readonly run: RunFiles;
  /** Going through the texts would be most of a save's work, so one memory serves every action. */
  #options: DeskOptions & { memory: Memory };
  #queue: Promise<unknown> = Promise.resolve();
  #sending: Sending;

  /** What a page can ask for. Each returns a message for the person. */
  readonly actions = new Map<string, (body: unknown) => Promise<string> | string>([
    ["confirm", (body) => this.#confirm(parsed(Signing, body))],
    ["plan", (body) => this.#plan(parsed(Planning, body))],
    ["framework", (body) => this.#revise(parsed(Revising, body))],
    ["scan", (body) => this.#scan(parsed(Switches, body))],
    ["start", (body) => this.#sending.start(parsed(Order, body))],
    ["stop", () => this.#sending.stop()],
    ["report", () => this.#act((session, state) => issueReport(session, state).then(() => "The report is written."))],
  ]);

  constructor(options: DeskOptions) {
    this.#options = { ...options, memory: new Memory() };
    this.run = new RunFiles(options.folder);
    this.#sending = new Sending(options.dispatch, (action) => this.#inTurn(() => withSession(this.#options, action)));
  }

  /** What the jobs are doing. */
  get activity(): Activity {
    return this.#sending.activity;
  }

  /** The overview: where the run stands, and what can be done next. */
  async home(): Promise<string> {
    const session = await this.#look();
    const state = await stateOf(session);
    const { plan, gate } = state;
    return homePage({
      summary: await summarise(session, state),
      plan: session.reviewPlan,
      workload: plan && state.step === "jobs" ? workloadRows(plan, await workloadOf(session, state)) : [],
      pending: state.pending.length,
      hasModel: this.#options.dispatch !== null,
      gates: [gate && 1, isSettled(state) && plan!.tier === "sample" && 2, isReviewed(state) && 3]
        .filter((number): number is number => !!number),
      reportFiles: Object.values(REPORT_PATHS).map((path) => path.replace("report/", "")),
      activity: this.activity,
      scope: scopeOf(session),
    });
  }

  /** Tells this run from every other, also from one that was made in the same folder before. */
  async runKey(): Promise<string> {
    const [firstScan] = (await this.run.readText(JOURNAL_PATH) ?? "").split("\n", 1);
    return sha256(`${realPath(this.run.folder)} ${firstScan}`).slice(0, 16);
  }

  /** The page for holds. It is made on request, so that it is there while jobs run or the room has changed. */
  async privilege(): Promise<string> {
    const session = await this.#look();
    return privilegePage(session, new Holds(session));
  }

  /** The page of a quote's source. */
  async source(query: URLSearchParams): Promise<string> {
    return showSource(await this.#look(), { query, room: this.#options.room });
  }

  /** The page on which the framework's issues are changed. */
  async frameworkForm(): Promise<string> {
    return frameworkFormPage(await this.framework(), { client: (await loadReviewPlan(this.run))?.client });
  }

  /** The last plan's framework, or else the built-in one. */
  async framework(): Promise<Framework> {
    const framework = (await loadReviewPlan(this.run))?.framework ?? commercialDiligence;
    // Parsing puts the fields back in the order in which a person reads them.
    return Framework.parse(framework);
  }

  /** Writes the pages that a scan, or a command that was cut short, has left unwritten. */
  async refresh(): Promise<void> {
    if (!this.activity.isWorking) await this.#act((session, state) => publish(session, { state }).then(() => ""));
  }

  /** Reads the texts ahead, a file at a time, so that the first hold that a person places need not wait for that. */
  async prepare(): Promise<void> {
    await (await this.#look()).screen.readAhead();
  }

  #look(): Promise<Session> {
    return loadSession(this.#options.folder, { memory: this.#options.memory });
  }

  #inTurn<T>(action: () => Promise<T>): Promise<T> {
    const done = this.#queue.then(action);
    this.#queue = done.catch(() => {});
    return done;
  }

  /** A person's turn, for which the jobs give way. */
  #first<T>(action: () => Promise<T>): Promise<T> {
    this.#sending.giveWay();
    return this.#inTurn(action);
  }

  #act(action: (session: Session, state: State) => Promise<string>, despiteRoom = false): Promise<string> {
    return this.#first(() =>
      withSession(
        { ...this.#options, despiteRoom },
        async (session) => [await action(session, await resume(session)), ...session.notices].join(" "),
      )
    );
  }

  #confirm({ form, by }: z.infer<typeof Signing>): Promise<string> {
    return this.#act(async (session, before) => {
      const { state, changes } = await confirmOrHold(session, { state: before, form, by });
      if (changes.length === 0) return `Nothing has changed. ${NEXT_STEPS[state.step]}`;
      const listed = changes.length > 4 ? [...changes.slice(0, 3), `${changes.length - 3} more`] : changes;
      const reopened = form.gate === 1 && !state.gate?.confirmed
        ? " The new details raise new links; check those too."
        : "";
      return `Recorded. ${listed.join(". ")}.${reopened || ` ${NEXT_STEPS[state.step]}`}`;
    }, rulesOnPrivilege(form));
  }

  #plan({ builtIn, ...wish }: z.infer<typeof Planning>): Promise<string> {
    if (builtIn) wish.framework = Framework.parse(commercialDiligence);
    if (wish.asOf === "") wish.asOf = today();
    return this.#act((session, state) => planReview(session, { state, wish }).then(() => "The plan is made."));
  }

  #revise({ framework, basis, client }: z.infer<typeof Revising>): Promise<string> {
    return this.#act(async (session, state) => {
      const last = await this.framework();
      if (contentId(last) !== basis) {
        throw refused(
          "Cannot use the form: another framework has been planned since it was opened; load the page again",
        );
      }
      if (contentId(framework) !== basis) framework.version = nextVersion(last.version);
      await planReview(session, { state, wish: { framework, client, tier: "sample" } });
      return "The plan is made.";
    });
  }

  #scan({ expandBank }: z.infer<typeof Switches>): Promise<string> {
    return this.#first(async () => {
      const session = await this.#look();
      const policy = expandBank ? "expand-bank" : session.readPlan.policy;
      const { manifest } = await scanRoom(this.run, { room: findRoom(session, this.#options.room), policy });
      const known = new Set(session.inventory.manifest.documents.map(({ id }) => id));
      return `The room is scanned. New or changed files: ${
        manifest.documents.filter(({ id }) => !known.has(id)).length
      }.`;
    });
  }
}
