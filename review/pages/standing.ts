/** A unit's standing and gaps in words, as the gates, the report and the tables all give them. None is of a held unit. */

import type { Signing } from "../evidence/standing.ts";
import type { Gap } from "../families/amendments.ts";
import type { FamilyTerm, Standing } from "../families/standing.ts";
import { openGaps } from "../findings/standings.ts";
import type { Unit } from "../findings/units.ts";
import { isParked } from "../text/surface.ts";
import { capitalised, type Content, html, section } from "./html.ts";
import { inTurn, longDate, tag, type View } from "./view.ts";

/** Each signing, in words. */
export const SIGNING_NAMES: Record<Signing, string> = { signed: "Signed", unsigned: "Unsigned", draft: "Draft" };

/** Each standing, in words. */
export const STATUS_NAMES: Record<Standing["status"], string> = {
  "in-force": "In force",
  "expired": "Expired",
  "terminated": "Terminated",
  "unknown": "Standing unknown",
};

const STATUS_COLOURS: Record<Standing["status"], string> = {
  "in-force": "passed",
  "expired": "held",
  "terminated": "held",
  "unknown": "unresolved",
};

/** A unit's standing on the date of a plan. */
export interface StandingRow extends Standing {
  as_of: string;
  /** The status in words, such as "In force". */
  name: string;
  /** The term in words, with why the status is unknown. */
  basis: string;
  term: FamilyTerm;
  /** Of the main contract. */
  signing: Signing | null;
  /** What it lacks, each in a few words. */
  gaps: string[];
  /** What a person ruled not needed. */
  waived: string[];
  /** The paths of the drafts and unsigned copies that were not reviewed. */
  set_aside: string[];
}

/** How and when a contract ends, as a sentence. */
export function termInWords({ kind, ends, reason, ruled_by }: FamilyTerm): string {
  const day = ends && longDate(ends);
  const words = {
    fixed: `Its term runs to ${day}`,
    extendable: `Its term runs to ${day}, and may be renewed`,
    continuing: "It runs until a party ends it",
    terminated: `Terminated with effect from ${day}`,
    unknown: capitalised(reason ?? ""),
  }[kind];
  return `${words}${ruled_by ? `, as ruled by ${ruled_by}` : ""}.`;
}

const isUnreadable = (view: View, id: string): boolean =>
  isParked(view.session.documents.get(id)?.readability ?? "native");

function whyUnread(view: View, id: string): string {
  if (view.holds.on(id)) return "It is held, so no contract is reviewed with it.";
  if (isUnreadable(view, id)) return `It cannot be read: ${view.session.documents.get(id)?.reason}.`;
  return "It is not catalogued, so it has joined no family. Confirm or give its details, or link it.";
}

/** The name by which a missing instrument is asked for. */
export function gapName(view: View, { why, title, dated, file }: Gap): string {
  if (why === "unreadable" && file) {
    const path = view.path(file);
    if (view.holds.on(file)) return `A review of the held file ${path}`;
    return isUnreadable(view, file) ? `A readable copy of ${path}` : `A confirmed reading of ${path}`;
  }
  return (title ?? "The contract that it belongs to") + (dated ? `, dated ${longDate(dated)}` : "");
}

/** How a gap is known, as a sentence. */
export function gapCause(view: View, { why, src, file }: Gap): string {
  if (why === "unreadable") {
    const cause = whyUnread(view, file ?? src);
    return src === file ? cause : `${cause} It may belong to ${view.name(src)}.`;
  }
  const cause = {
    named: `${view.name(src)} belongs to it.`,
    recited: `${view.name(src)} recites it.`,
    skipped: `The number of ${view.name(src)} implies it.`,
  }[why];
  const other = file && !view.isHeld(file) && view.session.documents.get(file);
  if (!other) return cause;
  return `${cause} It may be ${view.path(other.id)}, which ${
    isParked(other.readability) ? "cannot be read" : "is not linked"
  }.`;
}

/** A unit's standing on `as_of`. Null if the unit is held, or the plan has no date. */
export function standingRow(
  view: View,
  { unit, as_of }: { unit: Unit; as_of: string | undefined },
): StandingRow | null {
  if (!as_of || unit.members.some((id) => view.isHeld(id))) return null;
  const standing = view.standings.get(unit);
  const { term, members, head, gaps } = standing;
  const { status, reason } = view.standings.on(as_of, unit);
  const doubt = reason && term.kind !== "unknown" && `On ${longDate(as_of)}, ${reason}.`;
  return {
    status,
    reason,
    as_of,
    name: STATUS_NAMES[status],
    basis: [termInWords(term), doubt].filter(Boolean).join(" "),
    term,
    signing: view.standings.member(head)?.signing ?? null,
    gaps: openGaps(standing).map((gap) => gapName(view, gap)),
    waived: gaps.flatMap((gap) => gap.waived_by ? [`${gapName(view, gap)}: ruled not needed by ${gap.waived_by}`] : []),
    set_aside: members.filter(({ is_set_aside }) => is_set_aside).map(({ id }) => view.path(id)),
  };
}

/** What stands beside each result of a unit that has a gap. Null if it has none. */
export function gapNote(standing: StandingRow | null): string | null {
  return standing?.gaps.length ? `Not complete. The room lacks: ${standing.gaps.join("; ")}.` : null;
}

/** A unit's status, and whether it has a gap, as labels. */
export function standingTags(standing: StandingRow | null): Content {
  if (!standing) return null;
  const gap = standing.gaps.length > 0 && tag("Has a gap", "unresolved");
  return html`${tag(standing.name, STATUS_COLOURS[standing.status])} ${gap}`;
}

/** A document's signing as a label, with who ruled on it. Nothing if it is not known. */
export function signingTag(view: View, id: string): Content {
  const { signing, is_set_aside } = view.standings.member(id) ?? {};
  if (!signing || view.isHeld(id)) return null;
  const by = view.standings.rulings.signatures.get(id)?.by;
  const words = [SIGNING_NAMES[signing], by && `ruled by ${by}`, is_set_aside && "not reviewed"].filter(Boolean);
  return tag(words.join(", "), signing === "signed" ? "" : "unresolved");
}

/** The words that a term rests on. */
export function termQuotes(view: View, { receipts }: FamilyTerm): Promise<Content[]> {
  return inTurn(receipts, (receipt) => view.quote(receipt.document_id, receipt));
}

/** A unit's standing, with its receipts, for the head of the unit's findings. */
export async function standingDetail(view: View, standing: StandingRow | null): Promise<Content> {
  if (!standing) return null;
  const { as_of, basis, term, waived } = standing;
  return [
    html`<p><span class="small">As of ${longDate(as_of)}:</span> ${standingTags(standing)} ${basis}</p>`,
    await termQuotes(view, term),
    waived.map((words) => html`<p class="ruling">${words}.</p>`),
  ];
}

/** One missing instrument, with each document that shows the gap. */
export async function gapCard(view: View, { gaps, after }: { gaps: Gap[]; after?: Content }): Promise<Content> {
  const causes = await inTurn(gaps, async (gap) => {
    const quote = await view.quote(gap.src, gap.receipt);
    return html`<p class="small">${gapCause(view, gap)} ${view.particulars(gap.src)}</p>${quote}`;
  });
  return html`<div class="card"><h4>${gaps[0] && gapName(view, gaps[0])}</h4>${causes}${after}</div>`;
}

/** The amendments that the room lacks or cannot show. */
export async function requestsSection(view: View): Promise<Content> {
  const lead = "Until these are read, the results for their families may not be the terms in force.";
  const items = await inTurn(view.requests, (gaps) => gapCard(view, { gaps }));
  return section("Amendments to request", { lead, items });
}
