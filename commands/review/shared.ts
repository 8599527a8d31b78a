/** What the review commands have in common: opening a run, and saying where the run stands. */

import { join } from "node:path";
import { refused } from "../../lib/base/errors.ts";
import { walkFolder } from "../../lib/base/folder_walk.ts";
import { realPath } from "../../lib/base/local.ts";
import { auditWords, undoneBefore } from "../../review/state/parked.ts";
import { type OnDiscard, resume } from "../../review/run/advance.ts";
import { type Session, withSession } from "../../review/state/session.ts";
import type { State } from "../../review/state/state.ts";
import { summarise, type Summary, summaryRows } from "../../review/state/summary.ts";
import type { Call } from "../cli/command.ts";

const MAX_LISTED = 10;

/** Warns of each stored answer that is set aside. */
export function warnOfDiscards({ out }: Call): OnDiscard {
  return (path) =>
    out.warn(`annals: ${path} was changed or no longer validates; it is set aside, and counts as absent`);
}

/** Opens the run that the first argument names, as its only writer. */
export function withRun<T>(
  call: Call,
  action: (session: Session, state: State) => Promise<T>,
  { despiteRoom = false } = {},
): Promise<T> {
  return withSession({ folder: call.arg(0), room: call.text("room"), despiteRoom }, async (session) => {
    const state = await resume(session, { retryParked: call.has("retry-parked"), onDiscard: warnOfDiscards(call) });
    try {
      return await action(session, state);
    } finally {
      for (const notice of session.notices) call.out.warn(`annals: ${notice}`);
    }
  });
}

/** `path` as one word of a shell command. */
export const shellWord = (path: string): string =>
  /^[\w./:\\-]+$/.test(path) ? path : `'${path.replaceAll("'", `'\\''`)}'`;

function nextLines(summary: Summary, { folder, room }: { folder: string; room: string }): string[] {
  const { next, unruled, revise, outdated_plan, finished, room_changes } = summary;
  const run = shellWord(folder);
  const form = (number: number): string => join(folder, "gates", `gate-${number}.json`);
  const gate = (number: number, task: string): string[] => [
    `Gate ${number}: open ${join(folder, "gates", `gate-${number}.html`)}, ${task}, and save. Then:`,
    `  annals review confirm ${run} FILE --by NAME`,
    `FILE is the gate-${number}-decisions.json that your browser downloaded, or ${form(number)} filled in.`,
  ];
  if (room_changes) {
    return [`The room has changed: ${room_changes}.`, `  annals review scan ${shellWord(room)} ${run}`];
  }
  switch (next) {
    case "jobs":
      return [
        "Jobs are waiting for a model. Use one of:",
        `  annals review run ${run} --endpoint URL --model NAME`,
        `  annals review run ${run} --worker CMD`,
        `  annals review jobs ${run} --out DIR`,
      ];
    case "expand-bank":
      return [
        `${auditWords(summary)}, so no banked record can be used. To have them read (the answers so far are kept):`,
        `  annals review scan ${shellWord(room)} ${run} --expand-bank`,
      ];
    case "gate-1":
      return gate(1, "check the families");
    case "plan":
      if (revise) {
        return [
          `${revise.by} asked for the framework to be revised${revise.note ? `: ${revise.note}` : "."}`,
          "Edit it, and try it on a sample. Only the lenses that you change are asked again:",
          `  annals review plan ${run} FRAMEWORK --tier sample`,
        ];
      }
      if (outdated_plan) {
        return [
          `The units have changed. Make the ${outdated_plan} plan again; only what changed is asked:`,
          `  annals review plan ${run}`,
        ];
      }
      return ["Try a framework on a sample:", `  annals review plan ${run} commercial-diligence --tier sample`];
    case "gate-2":
      return [...unruled?.privilege ? gate(3, "rule on privilege") : [], ...gate(2, "judge the framework")];
    case "plan-full":
      return [
        "The framework is approved. Review the room with it:",
        `  annals review plan ${run} --tier full`,
      ];
    case "gate-3":
      return gate(3, "rule on what is open");
    case "report":
      if (finished) {
        return [
          `Every gate is passed, and the report is in ${join(folder, "report")}. To check it against the room:`,
          `  annals review verify ${run}`,
        ];
      }
      return ["Every gate is passed. Write the report:", `  annals review report ${run}`];
  }
}

const howToRule = (folder: string): string =>
  `A held file goes to no model until a person releases it, in ${join(folder, "gates", "privilege.html")}.`;

function notesOf(summary: Summary, folder: string): string[] {
  const { parked_documents, parked_jobs, audit_failures, lapsed_rulings, report } = summary;
  const otherJobs = parked_jobs.filter(({ job_id }) => !job_id.startsWith("reader-"));
  const notes = [
    ...summary.held_files.map((path, i) => `May be privileged: ${path}. ${summary.held_because[i]}`),
    ...audit_failures.filter(({ differs }) => !differs.includes("no valid read")).map(({ path, differs }) =>
      `Audit failed: ${path}: ${differs.join(", ")}`
    ),
    ...otherJobs.map(({ job_id, reason }) => `Parked: ${job_id}: ${reason}`),
    ...parked_documents.map(({ path, reason }) => `Parked: ${path}: ${reason}`),
  ];
  return [
    ...notes.slice(0, MAX_LISTED),
    ...notes.length > MAX_LISTED ? [`… and ${notes.length - MAX_LISTED} more, which --json lists`] : [],
    ...[undoneBefore(summary) ?? []].flat(),
    ...summary.held_files.length > 0 ? [howToRule(folder)] : [],
    ...parked_jobs.length > 0 ? ["To try the parked jobs again, add --retry-parked to review run or review jobs."] : [],
    ...lapsed_rulings > 0 ? [`Rulings that no longer apply: ${lapsed_rulings}. The report lists them.`] : [],
    ...report?.current === false
      ? [`The report is out of date until the review catches up. The last one is ${join(folder, report.path)}.`]
      : [],
    ...summary.outdated_scan
      ? ["Another version of annals read these documents. Scan again to read them with this one."]
      : [],
  ];
}

/** Prints where a run stands and what it needs. With --json, `extra` is printed in the same object. */
export async function printState(
  call: Call,
  { session, state, extra }: { session: Session; state: State; extra?: object },
): Promise<void> {
  const summary = await summarise(session, state);
  if (call.has("json")) return call.out.json({ ...extra, ...summary });
  call.out.table(summaryRows(summary));
  const next = nextLines(summary, { folder: session.run.folder, room: session.room ?? "ROOM" });
  for (const lines of [notesOf(summary, session.run.folder), next]) {
    if (lines.length > 0) ["", ...lines].forEach((line) => call.out.line(line));
  }
}

/** Throws unless `folder` is empty or does not exist yet. */
export function requireEmptyFolder(folder: string): void {
  if (realPath(folder) !== null && walkFolder(folder).length > 0) {
    throw refused(`Cannot write to ${folder}: it must be a new or empty folder, and it has files in it`);
  }
}
