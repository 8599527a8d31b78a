/** The first page of `review open`: where the run stands, and the one thing that it needs next. */

import { counted } from "../../lib/base/counted.ts";
import type { ReviewPlan } from "../findings/plan.ts";
import { auditWords, undoneBefore } from "../state/parked.ts";
import type { Step } from "../state/state.ts";
import { type Summary, summaryRows } from "../state/summary.ts";
import { type Content, html, type Markup, page, section, table } from "./html.ts";
import type { Activity } from "./page_data.ts";
import { longDate } from "./view.ts";

const MAX_LISTED = 50;
const GATE_NAMES = ["", "the families and the documents", "the framework", "privilege and findings"];

/** What a gate says comes next, once it is saved. */
export const NEXT_STEPS: Record<Step, string> = {
  "jobs": "Next, send the jobs.",
  "expand-bank": "Next, have every document read.",
  "gate-1": "Next, check the families.",
  "plan": "Next, make a plan.",
  "gate-2": "Next, judge the framework.",
  "plan-full": "Next, plan the whole room.",
  "gate-3": "There is more to rule on at Gate 3.",
  "report": "Next comes the report.",
};

/** What the page shows. It holds nothing that a document says. */
export interface Overview {
  summary: Summary;
  /** The last plan, current or not. */
  plan: ReviewPlan | null;
  /** What the plan still costs. */
  workload: string[][];
  pending: number;
  hasModel: boolean;
  /** The gates that have a page now. */
  gates: number[];
  /** The names of the report's files. */
  reportFiles: string[];
  activity: Activity;
  /** Names the run and its plans, so that only the jobs that were shown are sent. */
  scope: string;
}

function action(
  name: string,
  { text, body = {}, isPrimary }: { text: string; body?: object; isPrimary?: boolean },
): Markup {
  return html`<button class="${isPrimary && "primary"}" data-action="${name}" data-body="${
    JSON.stringify(body)
  }">${text}</button>`;
}

const step = (words: Content, control: Content): Content =>
  html`
    <p>${words}</p>
    <p class="actions">${control}</p>
  `;

function jobsStep({ summary, pending, hasModel, workload, activity, scope }: Overview): Content {
  const hasUndone = undoneBefore({ ...summary, next: workload.length > 0 ? "gate-2" : "gate-1" }) !== null;
  const waiting = `${counted(pending, "job")} for the model. Their answers may raise more.`;
  const size = table(["This plan", ""], workload);
  const { hasFailed, canGoOn } = activity;
  const buttons = [
    action("start", {
      text: hasFailed ? "Try again" : "Send the jobs",
      body: { scope, retryParked: hasFailed && hasUndone },
      isPrimary: true,
    }),
    hasFailed && canGoOn &&
    action("start", { text: "Go on without the jobs that fail", body: { scope, parkFailed: true } }),
  ];
  if (hasModel) return [size, step(waiting, buttons)];
  const how = html`Use <code>annals review run</code> or <code>annals review jobs</code>, and reload. Or start
    <code>annals review open</code> again with <code>--endpoint</code> or <code>--worker</code>.`;
  return [size, step([waiting, " ", how], null)];
}

function planForm({ plan, scope, summary: { revise } }: Overview): Markup {
  const last = plan &&
    html`<option value="last">${plan.framework.name}, version ${plan.framework.version}, as last planned</option>`;
  return html`
    <form id="plan" data-scope="${scope}" autocomplete="off">
      <label>Framework<select name="framework">${last}<option value="built-in">Commercial diligence, built in</option>
        <option value="file" ${revise && "selected"}>From a file…</option></select></label>
      <label hidden>Framework file<input type="file" name="file" accept=".json"></label>
      <p
        class="small"><a href="framework.html">Add or change an issue</a>, or <a href="framework.json">download the framework</a> to use in another review.</p>
      <label>Client: the party that you act for, if any<input type="text" name="client" value="${plan?.client}"></label>
      <label>State what is in force as of this day, or as of today if it is empty<input type="date" name="asOf"
        min="1800-01-01" max="2999-12-31" value="${plan?.as_of}"></label>
      <label>Extent<select name="tier"><option value="sample">A sample</option>
        <option value="full" ${plan?.tier === "full" && !revise &&
          "selected"}>The whole room, once the framework is approved</option></select></label>
      <button class="primary">Make the plan</button>
    </form>
  `;
}

const needsForm = ({ next, revise, outdated_plan }: Summary): boolean =>
  next === "plan" && (!!revise || !outdated_plan);

/** A document that is dated after the last plan's day changes nothing, so that day is never kept without a word. */
function keptDate({ plan }: Overview): Content {
  const how = "To move that day, plan under “Other things to do”.";
  return plan?.as_of && ` Standing is still stated as of ${longDate(plan.as_of)}. ${how}`;
}

function usualStep(overview: Overview, { isPrimary }: { isPrimary: boolean }): Content {
  const { next, unruled, revise, outdated_plan, finished } = overview.summary;
  if (needsForm(overview.summary)) {
    const words = revise
      ? `${revise.by} asked for the framework to be revised. ${revise.note}`
      : "Try a framework on a sample. Nothing is sent until you have seen the size of the work.";
    return [html`<p>${words}</p>`, planForm(overview)];
  }
  const primary = (name: string, text: string, body?: object): Markup => action(name, { text, body, isPrimary });
  const gateLink = (gate: number, text: string): Markup =>
    html`<a class="${isPrimary && "primary"}" href="gate-${gate}.html">${text}</a>`;
  switch (next) {
    case "jobs":
      return jobsStep(overview);
    case "expand-bank":
      return step(
        `${auditWords(overview.summary)}, so no record that patterns found can be used.`,
        primary("scan", "Have every document read", { expandBank: true }),
      );
    case "gate-1":
      return step("The documents are grouped into families.", gateLink(1, "Check the families"));
    case "plan":
      return step(
        ["The units have changed. Only what changed is asked again.", keptDate(overview)],
        primary("plan", `Make the ${outdated_plan} plan again`),
      );
    case "gate-2":
      return step(isPrimary ? "The sample is reviewed." : "The rest of the sample is reviewed.", [
        gateLink(2, "Judge the framework"),
        !!unruled?.privilege && gateLink(3, "Rule on privilege"),
      ]);
    case "plan-full":
      return step(
        ["The framework is approved.", keptDate(overview)],
        primary("plan", "Plan the whole room", { tier: "full" }),
      );
    case "gate-3":
      return step("Some things only a person can decide.", gateLink(3, "Rule on what is open"));
    case "report":
      if (finished) return step("Every gate is passed, and the report is written.", null);
      return step("Every gate is passed.", primary("report", "Write the report"));
  }
}

/** Failed jobs come first. The usual step is then only a way to go on without them. */
function nextStep(overview: Overview): Content {
  const { summary, activity, hasModel, scope } = overview;
  if (activity.isWorking) return step("The model is at work.", action("stop", { text: "Stop" }));
  if (summary.room_changes) {
    const scan = action("scan", { text: "Scan the changed room", isPrimary: true });
    return step(`The room has changed: ${summary.room_changes}.`, scan);
  }
  const undone = undoneBefore(summary);
  if (undone === null) return usualStep(overview, { isPrimary: true });
  const retry = hasModel
    ? action("start", { text: "Try again", body: { scope, retryParked: true }, isPrimary: true })
    : html`To try again, use <code>annals review run</code> with <code>--retry-parked</code>.`;
  return [
    step(undone, retry),
    html`<p>You can also go on without what failed.</p>`,
    usualStep(overview, { isPrimary: false }),
  ];
}

function pageLinks({ gates, summary: { report, families }, reportFiles }: Overview): Content[] {
  const downloads = reportFiles.map((name) =>
    html`
      · <a href="${name}?download">${name}</a>
    `
  );
  return [
    html`<p><a href="privilege.html">Hold or release a file</a></p>`,
    families?.confirmed && html`<p><a href="framework.html">The framework's issues</a></p>`,
    ...gates.map((gate) => html`<p><a href="gate-${gate}.html">Gate ${gate}: ${GATE_NAMES[gate]}</a></p>`),
    report?.current &&
    html`<p><a href="report.html">Read the report</a> <span class="small">· Download${downloads}</span></p>`,
    report?.current === false && html`<p><a href="last-report.html">Read the last report</a>, which is out of date</p>`,
  ].filter(Boolean);
}

function otherActions(overview: Overview): Content[] {
  const { summary, gates, hasModel, scope } = overview;
  const buttons = [
    action("scan", { text: "Scan the room again" }),
    gates.includes(3) && summary.next !== "report" && action("report", { text: "Write the report as it stands" }),
    hasModel && summary.parked_jobs.length > 0 &&
    action("start", { text: "Try the parked jobs again", body: { scope, retryParked: true } }),
  ];
  const canPlan = summary.families?.confirmed && !needsForm(summary);
  return [
    html`<p class="actions">${buttons}</p>`,
    canPlan &&
    html`<details><summary>Plan with another framework, client or date</summary>${planForm(overview)}</details>`,
  ];
}

/** The overview. */
export function homePage(overview: Overview): string {
  const { summary, activity } = overview;
  const parked = summary.parked_documents.slice(0, MAX_LISTED).map((
    { path, reason },
  ) => [html`<p class="file">${path}</p>`, reason]);
  const held = summary.held_files.slice(0, MAX_LISTED)
    .map((path, i) => [html`<p class="file">${path}</p>`, summary.held_because[i]]);
  return page({
    kicker: "Document review",
    title: overview.plan?.framework.name ?? "A new review",
    intro:
      "Each decision is recorded in the run when you save it. You can close this page, or stop annals, at any time.",
    body: [
      html`<p class="notice" id="message" role="status" ${!activity.message && "hidden"}>${activity.message}</p>`,
      section("Next", { items: [html`<div class="card">${nextStep(overview)}</div>`] }),
      section("May be privileged", {
        lead: html`These go to no model and into no report until you <a href="privilege.html">rule on them</a>.`,
        items: table(["File", "Why"], held),
      }),
      section("Pages", { items: pageLinks(overview) }),
      section("Where it stands", { items: table(["Counted", "So far"], summaryRows(summary)) }),
      section("Parked files", { items: table(["File", "Why"], parked) }),
      section("Other things to do", { items: otherActions(overview) }),
    ],
    script: { name: "home.js", data: activity },
  });
}
