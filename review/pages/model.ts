/** What a report says, as plain data. The page, the tables and the gates are all made from it, so it has no held word. */

import { compareText } from "../base/files.ts";
import type { DocType } from "../evidence/metadata.ts";
import { oneLine } from "../evidence/vocabulary.ts";
import { bySuccessor, type Lapsed, lapsedRulings } from "../findings/lapsed.ts";
import type { Assessment } from "../findings/maker.ts";
import { issuesOf } from "../findings/plan.ts";
import type { Result } from "../findings/review.ts";
import type { Issue } from "../framework/framework.ts";
import { hasOwnValue, type PrivilegeRuling, privilegeRulings, type StandingRuling } from "../gates/decisions.ts";
import type { Reviewed } from "../state/state.ts";
import { checkOf, type Citation } from "../text/receipt.ts";
import { gapCause, gapName, gapNote, type StandingRow, standingRow } from "./standing.ts";
import type { View } from "./view.ts";

/** One unit under one issue. */
export interface Cell extends Result {
  issue: Issue;
  /** The number of the clause that is quoted, if the issue is present. */
  clause: string | null;
  /** The kind of the document that is quoted, unless it is the one that names the unit. */
  quoted_from: string | null;
  /** The path of the document that is quoted. */
  quote_file: string | null;
  /** The other words that it rests on. */
  supporting: (NonNullable<Assessment["supporting"]>[number] & { file: string })[];
  /** What its unit lacks, as a sentence. Null if nothing. */
  gap: string | null;
  /** The maker's words, with any document's id replaced by its name. */
  characterization: string | null;
  position_after_amendments: string | null;
  checker_reason: string | null;
  /** What people had said of the findings that this one replaced, until somebody rules again. */
  lapsed: string[];
}

/** A unit, named after the contract that is in force. */
export interface UnitRow {
  unit_id: string;
  /** That contract comes first. */
  members: string[];
  name: string;
  path: string;
  dated: string | null;
  parties: string[];
  /** Null if the unit is held, or the plan has no date. */
  standing: StandingRow | null;
  /** In how many parts it was read. */
  parts: number;
  /** The rulings on privilege in its members, and in the files around them. */
  privilege: PrivilegeRow[];
  /** In the order of the issues. */
  cells: Cell[];
}

/** A person's ruling on privilege in one file. */
export interface PrivilegeRow extends PrivilegeRuling {
  path: string;
  by: string;
}

/** An instrument to ask for. */
export interface MissingRow {
  /** Null if no document names it. */
  title: string | null;
  dated: string | null;
  /** The parties of the document that needs it. */
  parties: string[];
  /** How the gap is known, for an amendment. */
  cause?: string;
  needed_by: {
    name: string;
    path: string;
    quote: string | null;
    check: ReturnType<typeof checkOf> | null;
    page: number | null;
  }[];
}

/** A report's content. */
export interface ReportModel {
  title: string;
  client: string | null;
  /** The date on which standing is stated. */
  as_of: string | null;
  issues: Issue[];
  /** Those with the most high-band findings first, then by path, and last those that no model read. */
  units: UnitRow[];
  missing: MissingRow[];
  privilege: PrivilegeRow[];
  lapsed: Lapsed[];
}

/** Each ruling on privilege, in words. */
export const PRIVILEGE_NAMES: Record<PrivilegeRuling["ruling"], string> = {
  "privileged": "Privileged",
  "not-privileged": "Not privileged",
  "released": "Not privileged, whatever it came in",
};

const KINDS: Record<DocType, string> = {
  agreement: "another agreement",
  amendment: "an amendment",
  sow: "an order",
  schedule: "a schedule",
  exhibit: "an exhibit",
  guaranty: "a guaranty",
  "side-letter": "a side letter",
  notice: "a notice",
  other: "another document",
};

/** Where a present issue stands in its unit, such as "§ 2 of an amendment". */
export function placeOf({ band, clause, quoted_from }: Cell): string | null {
  if (!band || !(clause || quoted_from)) return null;
  return clause ? `§\u00a0${clause}${quoted_from ? ` of ${quoted_from}` : ""}` : `in ${quoted_from}`;
}

/** Whether a person has put their own status, band or value in place of the model's. */
export function isOverruled({ ruling, status }: Cell): boolean {
  return !!ruling && (ruling.ruling !== null || (status === "present" && hasOwnValue(ruling)));
}

/** What a person did to a result, in a word or two. */
export function touchOf(cell: Cell): string | null {
  if (!isOverruled(cell)) return null;
  return !cell.ruling?.ruling ? "value corrected" : cell.status === "unresolved" ? "left open" : "ruled";
}

/** Who gave or cleared a ruling's value, as a sentence. Null if it leaves the model's. */
export function valueCredit(ruling: StandingRuling): string | null {
  if (!hasOwnValue(ruling) || (ruling.ruling ?? "present") !== "present") return null;
  return `Value ${ruling.value ? `given as ${ruling.value.text}` : "cleared"} by ${ruling.valued_by}.`;
}

/** The further quotes of a result, one on each line, with its role and its place. */
export function supportInWords({ supporting }: Cell): string {
  return supporting.map((one) => {
    const where = [one.file, one.clause && `§ ${one.clause}`, one.page && `page ${one.page}`, checkOf(one)];
    return `${one.role}: “${oneLine(one.quote)}” (${where.filter(Boolean).join(", ")})`;
  }).join("\n");
}

/** How many units are held, withheld or parked. */
export const unreadUnits = ({ units }: ReportModel): number => units.filter(({ cells }) => !cells[0]?.finding).length;

/** Whether a lapsed ruling may be about a document that is held. What it says is then left out. */
export function touchesHeld(view: View, { ruling, replacements }: Lapsed): boolean {
  return ruling.about ? [...ruling.about.members, ...replacements].some((id) => view.isHeld(id)) : view.hasHolds;
}

function lapseInWords(view: View, lapsed: Lapsed): string {
  const { ruling: { ruling, band, by, note, noted_by }, why } = lapsed;
  const said = [
    ruling && `ruled ${[ruling, band].filter(Boolean).join(", ")} by ${by}`,
    valueCredit(lapsed.ruling)?.replace(/^V/, "v").slice(0, -1),
    note && `noted by ${noted_by}: ${note}`,
  ].filter(Boolean);
  return `No longer applies, because ${why}: ${touchesHeld(view, lapsed) ? `a ruling by ${by}` : said.join("; ")}`;
}

function cellOf(
  view: View,
  { result, issue, first, gap, lapsed = [] }: {
    result: Result;
    issue: Issue;
    first: string;
    gap: string | null;
    lapsed?: Lapsed[];
  },
): Cell {
  const { passage, supporting = [], characterization, position_after_amendments } = result.finding?.assessment ?? {};
  return {
    ...result,
    issue,
    clause: result.band && passage?.clause || null,
    quoted_from: passage && passage.document_id !== first
      ? KINDS[view.record(passage.document_id)?.doc_type ?? "other"]
      : null,
    quote_file: passage ? view.path(passage.document_id) : null,
    supporting: supporting.map((one) => ({ ...one, file: view.path(one.document_id) })),
    gap,
    characterization: view.prose(characterization),
    position_after_amendments: view.prose(position_after_amendments),
    checker_reason: view.prose(result.check?.reason),
    lapsed: result.ruling?.ruling || view.isHeld(first) ? [] : lapsed.map((one) => lapseInWords(view, one)),
  };
}

function neededBy(
  view: View,
  { src, receipt }: { src: string; receipt?: Citation | null },
): MissingRow["needed_by"][number] {
  const { quote = null, page = null } = receipt ?? {};
  return { name: view.name(src), path: view.path(src), quote, check: receipt ? checkOf(receipt) : null, page };
}

function missingRows(view: View): MissingRow[] {
  const named = view.missing.map((referrals) => ({
    title: referrals[0]!.reference?.title ?? null,
    dated: referrals[0]!.reference?.dated ?? null,
    parties: view.record(referrals[0]!.src)?.parties ?? [],
    needed_by: referrals.map(({ src, reference }) => neededBy(view, { src, receipt: reference?.receipt })),
  }));
  const amendments = view.requests.flatMap((gaps) =>
    gaps.slice(0, 1).map((gap) => ({
      title: gapName(view, { ...gap, dated: null }),
      dated: gap.dated,
      parties: view.record(gap.src)?.parties ?? [],
      cause: gapCause(view, gap),
      needed_by: gaps.map((one) => neededBy(view, one)),
    }))
  );
  return [...named, ...amendments];
}

/** The content of a run's report. */
export function modelOf(view: View, { plan, review }: Reviewed): ReportModel {
  const issues = issuesOf(plan);
  const planned = new Map(view.units.map((unit) => [unit.unit_id, unit]));
  const parts = new Map(plan.units.map((unit) => [unit.unit_id, unit.parts.length]));
  const ruled = new Map(
    [...privilegeRulings(view.session.decisions)].map(([id, ruling]) => [id, { ...ruling, path: view.path(id) }]),
  );
  const lapsed = lapsedRulings(view.session, { units: view.units, framework: plan.framework });
  const replaced = bySuccessor(lapsed);
  const units = [...Map.groupBy(review.results, ({ unit_id }) => unit_id)].map(([unit_id, results]): UnitRow => {
    const members = view.members(planned.get(unit_id)!);
    const first = members[0]!;
    const { dated = null, parties = [] } = view.record(first) ?? {};
    const files = new Set(members.flatMap((id) => [id, ...view.holds.containersOf(id)]));
    const privilege = [...files].flatMap((id) => ruled.get(id) ?? []);
    const standing = standingRow(view, { unit: { unit_id, members }, as_of: plan.as_of });
    const cells = results.map((result) =>
      cellOf(view, {
        result,
        issue: issues.get(result.issue_id)!,
        first,
        gap: gapNote(standing),
        lapsed: replaced.get(result.finding_id),
      })
    );
    const named = { name: view.name(first), path: view.path(first), dated, parties };
    return { unit_id, members, ...named, standing, parts: parts.get(unit_id) ?? 0, privilege, cells };
  });
  const weight = ({ cells }: UnitRow): number =>
    cells[0]!.finding ? cells.filter(({ band }) => band === "high").length : -1;
  return {
    title: plan.framework.name,
    client: plan.client ?? null,
    as_of: plan.as_of ?? null,
    issues: [...issues.values()],
    units: units.sort((a, b) => weight(b) - weight(a) || compareText(a.path, b.path)),
    missing: missingRows(view),
    privilege: [...ruled.values()].sort((a, b) => compareText(a.path, b.path)),
    lapsed,
  };
}
