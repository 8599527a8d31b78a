/** What a report says, as plain data. The page, the tables and the gates are all made from it, so it has no held word. */

import { compareText } from "../base/files.ts";
import type { DocType } from "../evidence/metadata.ts";
import { bySuccessor, type Lapsed, lapsedRulings } from "../findings/lapsed.ts";
import { issuesOf } from "../findings/plan.ts";
import type { Result } from "../findings/review.ts";
import type { Issue } from "../framework/framework.ts";
import { hasOwnValue, type PrivilegeRuling, privilegeRulings, type StandingRuling } from "../gates/decisions.ts";
import type { Reviewed } from "../state/state.ts";
import { checkOf } from "../text/receipt.ts";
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
  other: "another document",
};

/** Where a present issue stands in its unit, such as "§ 2 of an amendment". */
export function placeOf({ status, clause, quoted_from }: Cell): string | null {
  if (status !== "present" || !(clause || quoted_from)) return null;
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
  { result, issue, first, lapsed = [] }: { result: Result; issue: Issue; first: string; lapsed?: Lapsed[] },
): Cell {
  const { passage, characterization, position_after_amendments } = result.finding?.assessment ?? {};
  return {
    ...result,
    issue,
    clause: result.status === "present" && passage?.clause || null,
    quoted_from: passage && passage.document_id !== first
      ? KINDS[view.record(passage.document_id)?.doc_type ?? "other"]
      : null,
    quote_file: passage ? view.path(passage.document_id) : null,
    characterization: view.prose(characterization),
    position_after_amendments: view.prose(position_after_amendments),
    checker_reason: view.prose(result.check?.reason),
    lapsed: result.ruling?.ruling || view.isHeld(first) ? [] : lapsed.map((one) => lapseInWords(view, one)),
  };
}

function missingRows(view: View): MissingRow[] {
  return view.missing.map((referrals) => ({
    title: referrals[0]!.reference?.title ?? null,
    dated: referrals[0]!.reference?.dated ?? null,
    parties: view.record(referrals[0]!.src)?.parties ?? [],
    needed_by: referrals.map(({ src, reference }) => {
      const { quote = null, page = null } = reference?.receipt ?? {};
      return {
        name: view.name(src),
        path: view.path(src),
        quote,
        check: reference?.receipt ? checkOf(reference.receipt) : null,
        page,
      };
    }),
  }));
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
    const cells = results.map((result) =>
      cellOf(view, { result, issue: issues.get(result.issue_id)!, first, lapsed: replaced.get(result.finding_id) })
    );
    const named = { name: view.name(first), path: view.path(first), dated, parties };
    return { unit_id, members, ...named, parts: parts.get(unit_id) ?? 0, privilege, cells };
  });
  const weight = ({ cells }: UnitRow): number =>
    cells[0]!.finding ? cells.filter(({ band }) => band === "high").length : -1;
  return {
    title: plan.framework.name,
    client: plan.client ?? null,
    issues: [...issues.values()],
    units: units.sort((a, b) => weight(b) - weight(a) || compareText(a.path, b.path)),
    missing: missingRows(view),
    privilege: [...ruled.values()].sort((a, b) => compareText(a.path, b.path)),
    lapsed,
  };
}
