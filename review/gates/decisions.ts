/** What people decided: a chain of files that only `confirm` adds to. */

import { damaged } from "../../lib/base/errors.ts";
import { contentId, type RunFiles } from "../base/files.ts";
import { type JournalEntry, writeJournal } from "../base/journal.ts";
import type { Identity } from "../evidence/metadata.ts";
import type { Link } from "../families/link.ts";
import type { Screen } from "../scan/screen.ts";
import type { Band } from "../framework/framework.ts";
import type { Value } from "../framework/values.ts";
import type { Corpus } from "../metadata/corpus.ts";
import type { ScanRuling } from "../metadata/merge.ts";
import type { StandingRulings } from "./standing.ts";

/** Who decided, and the id of what they were shown. */
export interface Signed {
  by: string;
  plan_id: string;
  /** Which page saved the form, and when. A form filled in by hand has none. */
  saved?: { page: string; at: string };
  /** A key for each thing, or each field of a thing, that it changed, by which a later form that did not know of it is refused. */
  changed?: string[];
  /** The path of each document that it is about, which names one that later leaves the room. */
  paths?: Record<string, string>;
}

/** A person's word on privilege. `released` also frees a document from the hold on a file that it lies inside. */
export interface PrivilegeRuling {
  document_id: string;
  ruling: "privileged" | "not-privileged" | "released";
}

/** Gate 1: the families, the documents' details and the deferred lane. */
export interface MapDecision extends Signed {
  gate: 1;
  /** The id of the reads that the map was made from. */
  basis_id: string;
  /** The documents that were shown. Absent if annals 0.2.0 or before recorded it. */
  documents?: string[];
  /** The links that were proposed. */
  seen: Link[];
  /** The links that the person wants. */
  edges: Link[];
  scans: ScanRuling[];
  approve_deferred: boolean;
  /** Absent if annals 0.2.0 or before recorded it, which showed no standing. */
  standing?: StandingRulings;
  details?: (Identity & { id: string })[];
  privilege?: PrivilegeRuling[];
}

/** Gate 2: the framework, after a sample. */
export interface FrameworkDecision extends Signed {
  gate: 2;
  framework_id: string;
  ruling: "approve" | "revise";
  note: string;
}

/** What a finding is about. */
export interface Subject {
  members: string[];
  issue_id: string;
  issue_name: string;
}

/** A person's word on a finding. `unresolved` leaves it open, knowingly. With null, only the note stands. */
export interface FindingRuling {
  finding_id: string;
  ruling: "present" | "deleted" | "absent" | "unresolved" | null;
  band: Band | null;
  /** Null leaves the model's value, unless `no_value` is set. A value counts only while the finding is present. */
  value?: Value | null;
  no_value?: true;
  note: string;
  about?: Subject;
}

/** The ruling that stands on a finding, with who made it, who gave its value and who wrote its note. */
export interface StandingRuling extends FindingRuling {
  by: string;
  valued_by: string;
  noted_by: string;
}

/** Gate 3: privilege and findings. */
export interface RulingsDecision extends Signed {
  gate: 3;
  privilege: PrivilegeRuling[];
  findings: FindingRuling[];
}

/** One use of `review confirm`. */
export type Decision = MapDecision | FrameworkDecision | RulingsDecision;

/** A corpus, with what people decided about it and what awaits their word on privilege. */
export interface Matter extends Corpus {
  decisions: Decision[];
  /** The ids of the privilege candidates. */
  holds: Set<string>;
  screen: Screen;
  /** The findings that annals 0.1.0 named after their plan, by those ids. */
  formerFindings: Record<string, { finding_id: string; about: Subject }>;
}

const decisionPath = (number: number): string => `decisions/${String(number).padStart(4, "0")}.json`;

const sealOf = (decisions: Decision[]): string => decisions.reduce((seal, next) => contentId([seal, next]), "");

/** A run's decisions, oldest first. Throws if one was edited, reordered or removed. */
export async function loadDecisions(run: RunFiles, journal: JournalEntry[]): Promise<Decision[]> {
  const stored = (await run.list("decisions")).filter((name) => name.endsWith(".json")).length;
  const count = Math.max(stored, journal.filter(({ event }) => event === "decided").length);
  const decisions: Decision[] = [];
  for (let number = 1; number <= count; number++) {
    const file = await run.readJson<{ decision: Decision; seal: string }>(decisionPath(number));
    if (file === null) throw damaged(`Cannot use the decisions: ${decisionPath(number)} was removed`);
    decisions.push(file.decision);
    if (file.seal !== sealOf(decisions)) throw damaged(`Cannot use ${decisionPath(number)}: it was changed`);
  }
  return decisions;
}

/** Adds `decision` to the run and to `decisions`. */
export async function appendDecision(
  run: RunFiles,
  { decisions, decision }: { decisions: Decision[]; decision: Decision },
): Promise<void> {
  decisions.push(decision);
  await run.writeJson(decisionPath(decisions.length), { decision, seal: sealOf(decisions) });
  writeJournal(run, { event: "decided", gate: decision.gate, by: decision.by, plan_id: decision.plan_id });
}

/** The decisions made at one gate, oldest first. */
export function decisionsAt<G extends Decision["gate"]>(decisions: Decision[], gate: G): (Decision & { gate: G })[] {
  return decisions.filter((decision): decision is Decision & { gate: G } => decision.gate === gate);
}

/** The latest ruling on each scan, by its id. */
export function scanRulings(decisions: Decision[]): Map<string, ScanRuling> {
  return new Map(decisionsAt(decisions, 1).flatMap(({ scans }) => scans.map((scan) => [scan.id, scan])));
}

/** The latest ruling on the framework with this id, with who made it and who wrote its note. */
export function frameworkRuling(
  decisions: Decision[],
  frameworkId: string,
): FrameworkDecision & { noted_by: string } | undefined {
  let standing: FrameworkDecision & { noted_by: string } | undefined;
  for (const next of decisionsAt(decisions, 2).filter(({ framework_id }) => framework_id === frameworkId)) {
    const by = standing?.ruling === next.ruling ? standing.by : next.by;
    standing = { ...next, by, noted_by: standing?.note === next.note ? standing.noted_by : next.by };
  }
  return standing;
}

/** The ruling that stands on a plan's framework. A request to revise it is met by a plan that was made afterwards. */
export function rulingOnPlan(
  decisions: Decision[],
  { framework_id, revises = 0 }: { framework_id: string; revises?: number },
): ReturnType<typeof frameworkRuling> {
  return frameworkRuling(decisions.slice(revises), framework_id);
}

/** The latest privilege ruling on each document, by its id. It holds for every later plan. */
export function privilegeRulings(decisions: Decision[]): Map<string, PrivilegeRuling & { by: string }> {
  const rulings = decisions.flatMap((decision) =>
    decision.gate === 2 ? [] : (decision.privilege ?? []).map((one) => ({ ...one, by: decision.by }))
  );
  return new Map(rulings.map((ruling) => [ruling.document_id, ruling]));
}

/** The path that each document had when a person last decided something about it. */
export function pathsNamed(decisions: Decision[]): Map<string, string> {
  return new Map(decisions.flatMap(({ paths = {} }) => Object.entries(paths)));
}

/** Whether two rulings give the same status and band. */
export function sameRuling(a: FindingRuling | undefined, b: FindingRuling): boolean {
  return (a?.ruling ?? null) === b.ruling && (a?.band ?? null) === b.band;
}

/** Whether two rulings say the same of the value. */
export function sameValue(a: FindingRuling | undefined, b: FindingRuling): boolean {
  return a?.value?.text === b.value?.text && a?.no_value === b.no_value;
}

/** Whether a person has given a value, or cleared the model's. */
export const hasOwnValue = ({ value, no_value }: FindingRuling): boolean => !!(value || no_value);

/** The value that a finding has if it is present: a person's, or else the one that the model `claimed`. */
export function valueUnder(ruling: FindingRuling | null, claimed: Value | null | undefined): Value | null {
  return (ruling && hasOwnValue(ruling) ? ruling.value : claimed) ?? null;
}

/** The ruling or the note that stands on each finding, by its id. */
export function findingRulings({ decisions, formerFindings }: Matter): Map<string, StandingRuling> {
  const standing = new Map<string, StandingRuling>();
  for (const { findings, by } of decisionsAt(decisions, 3)) {
    for (const stored of findings) {
      const ruling = { ...stored, ...formerFindings[stored.finding_id] };
      const before = standing.get(ruling.finding_id);
      standing.set(ruling.finding_id, {
        ...ruling,
        by: before && sameRuling(before, ruling) ? before.by : by,
        valued_by: before && sameValue(before, ruling) ? before.valued_by : by,
        noted_by: before?.note === ruling.note ? before.noted_by : by,
      });
      if (ruling.ruling === null && ruling.note === "" && !hasOwnValue(ruling)) standing.delete(ruling.finding_id);
    }
  }
  return standing;
}
