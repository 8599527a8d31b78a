import { sameBytes } from "../../lib/base/bytes.ts";
import { counted } from "../../lib/base/counted.ts";
import { LAST_REPORT } from "../base/artifacts.ts";
import { listCounts } from "../base/counts.ts";
import { readJournal } from "../base/journal.ts";
import { missingInstruments } from "../families/missing.ts";
import { lapsedRulings } from "../findings/lapsed.ts";
import { Holds } from "../findings/privilege.ts";
import type { Status } from "../findings/review.ts";
import { Standings } from "../findings/standings.ts";
import { unitsOf } from "../findings/units.ts";
import { rulingOnPlan } from "../gates/decisions.ts";
import { parkedReason } from "../jobs/answers.ts";
import type { JobKind } from "../jobs/job.ts";
import type { Problem } from "../jobs/problems.ts";
import type { Merged } from "../metadata/merge.ts";
import { READ_BY } from "../scan/manifest.ts";
import { glanceAtRoom, type Session } from "./session.ts";
import type { State, Step } from "./state.ts";

/** Where a run stands, in numbers and reasons. It holds nothing that a document says. */
export interface Summary {
  next: Step;
  documents: Merged["counts"];
  parked_documents: { path: string; reason: string | null }[];
  audit_failures: { path: string; differs: string[] }[];
  jobs: Partial<Record<JobKind, { total: number; accepted: number; parked: number; pending: number }>>;
  /** `made_good` marks a read for which a person has given the details. */
  parked_jobs: { job_id: string; reason: string; made_good?: true }[];
  /** From the journal: the attempts that were rejected, and their problems by code. */
  rejected: { attempts: number; problems: Partial<Record<Problem["code"], number>> };
  families: { families: number; lone_documents: number; absent: number; confirmed: boolean } | null;
  tier: string | null;
  results: Partial<Record<Status, number>> | null;
  unruled: { privilege: number; findings: number } | null;
  /** The files that may be privileged, and on which nobody has ruled. */
  held_files: string[];
  /** Why each of those is held. */
  held_because: string[];
  /** How the room differs from the scan, in words. Until it is scanned again, nothing is sent and nothing is finished. */
  room_changes: string | null;
  /** The tier of the last plan, if the room or its families have changed since. */
  outdated_plan: string | null;
  /** Who asked for the last plan's framework to be revised, and why. */
  revise: { by: string; note: string } | null;
  /** How many rulings are about documents or issues that have changed since. */
  lapsed_rulings: number;
  /** Where the report is. The last one that was asked for is kept while the run has none that is current. */
  report: { path: string; current: boolean } | null;
  /** Whether every gate is passed, and the last report that was asked for is still the current one. */
  finished: boolean;
  /** Whether this annals would read the documents by other rules than the one that scanned them. */
  outdated_scan: boolean;
}

/** A ruling's note, with its author's name if that is somebody else. */
const noteOf = ({ by, note, noted_by }: { by: string; note: string; noted_by: string }): string =>
  note && noted_by !== by ? `Note by ${noted_by}: ${note}` : note;

function tally<T>(items: T[], keyOf: (item: T) => string): Record<string, number> {
  return Object.fromEntries([...Map.groupBy(items, keyOf)].map(([key, same]) => [key, same.length]));
}

async function reportOf({ run }: Session): Promise<Summary["report"]> {
  for (const folder of ["report", LAST_REPORT]) {
    if ((await run.list(folder)).includes("report.html")) {
      return { path: `${folder}/report.html`, current: folder === "report" };
    }
  }
  return null;
}

async function isReportIssued({ run }: Session): Promise<boolean> {
  const [current, last] = await Promise.all(
    ["report", LAST_REPORT].map((folder) => run.readBytes(`${folder}/report.html`)),
  );
  return !!current && !!last && sameBytes(current, last);
}

function absentCount(
  session: Session,
  { related, gate, held }: Required<Pick<State, "related" | "gate">> & { held: Set<string> },
): number {
  return missingInstruments(related.referrals, { links: gate.edges, held }).length +
    Standings.of(session, { related, gate }).requests((id) => held.has(id)).length;
}

/** Sums up a run. */
export async function summarise(session: Session, state: State): Promise<Summary> {
  const { merged, related, gate, plan, review } = state;
  const holds = new Holds(session);
  const pathOf = (id: string): string => holds.path(id);
  const jobs: Summary["jobs"] = {};
  const parked_jobs: Summary["parked_jobs"] = [];
  for (const task of state.tasks.values()) {
    const outcome = await session.answers.outcomeOf(task);
    const counts = jobs[task.contract.kind] ??= { total: 0, accepted: 0, parked: 0, pending: 0 };
    counts.total++;
    counts[outcome.state]++;
    if (outcome.state !== "parked") continue;
    const isMadeGood = task.contract.kind === "reader" && merged.records.has(task.identity.document_id!);
    parked_jobs.push({ job_id: task.id, reason: parkedReason(outcome), ...isMadeGood && { made_good: true } });
  }
  const rejections = (await readJournal(session.run)).filter(({ event }) => event === "rejected");
  const problems = rejections.flatMap((entry) => entry.problems as Problem[]);
  const parked = merged.results.filter(({ state }) => state === "parked");
  const map = gate?.map;
  const room_changes = await glanceAtRoom(session);
  const last = session.reviewPlan;
  const ruling = last && rulingOnPlan(session.decisions, last);
  return {
    next: state.step,
    documents: merged.counts,
    parked_documents: parked.map(({ id, reason }) => ({ path: pathOf(id), reason })),
    audit_failures: merged.auditFailures.map(({ id, differs }) => ({ path: pathOf(id), differs })),
    jobs,
    parked_jobs,
    rejected: { attempts: rejections.length, problems: tally(problems, ({ code }) => code) },
    families: !map ? null : {
      families: map.families.length,
      lone_documents: map.orphans.length,
      absent: absentCount(session, { related: related!, gate, held: holds.membersOf(unitsOf(map)) }),
      confirmed: gate.confirmed !== null,
    },
    tier: plan?.tier ?? null,
    results: review ? tally(review.results, ({ status }) => status) : null,
    unruled: review?.unruled ?? null,
    held_files: holds.unruled().map(pathOf),
    held_because: holds.unruled().map((id) => holds.why(id)),
    room_changes,
    outdated_plan: last && !plan ? last.tier : null,
    revise: ruling?.ruling === "revise" ? { by: ruling.by, note: noteOf(ruling) } : null,
    lapsed_rulings: map && last ? lapsedRulings(session, { units: unitsOf(map), framework: last.framework }).length : 0,
    report: await reportOf(session),
    finished: state.step === "report" && !room_changes && await isReportIssued(session),
    outdated_scan: session.inventory.manifest.read_by !== READ_BY,
  };
}

/** A summary's counts, as the rows of a table. */
export function summaryRows({ documents, jobs, rejected, families, tier, results }: Summary): string[][] {
  const { planned, ...states } = documents;
  const rows = [["Documents", `${planned} = ${listCounts(states, " + ")}`]];
  for (const [kind, { total, accepted, parked }] of Object.entries(jobs)) {
    rows.push([
      `${kind[0]!.toUpperCase()}${kind.slice(1)} jobs`,
      `${accepted}/${total} done, ${parked} parked`,
    ]);
  }
  if (rejected.attempts > 0) {
    rows.push([
      "Rejected",
      `${counted(rejected.attempts, "attempt")} so far (problems: ${listCounts(rejected.problems)})`,
    ]);
  }
  if (families) {
    const rest = `${families.lone_documents} alone, ${families.absent} referred to but not found`;
    rows.push(["Families", `${families.families} ${families.confirmed ? "confirmed" : "proposed"}; ${rest}`]);
  }
  if (results) rows.push(["Results", `${listCounts(results)} (${tier} tier)`]);
  return rows;
}
