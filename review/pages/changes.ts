/** What is different from the last report. */

import { counted } from "../../lib/base/counted.ts";
import { openGaps } from "../findings/standings.ts";
import {
  type Edition,
  editionOf,
  type Outcome,
  type Report,
  saysTheSame,
  type StatedStanding,
  withEdition,
} from "../state/issued.ts";
import type { Reviewed } from "../state/state.ts";
import { capitalised, type Content, html, section, table } from "./html.ts";
import { unitLink } from "./matrix.ts";
import type { ReportModel, UnitRow } from "./model.ts";
import { outcomeName } from "./results.ts";
import { gapName, SIGNING_NAMES, STATUS_NAMES, termInWords } from "./standing.ts";
import { longDate, type View } from "./view.ts";

type FormerUnit = Edition["units"][number];

const inWords = ({ status, band, value }: Outcome): string =>
  outcomeName({ status, band }) + (value ? ` (${value})` : "");

/** A report by its number and date. */
function nameOf({ number, dated }: Report): string {
  return number && dated ? `report ${number}, of ${longDate(dated)}` : "a report that had no date";
}

/** Which report this is. One that has changed since it was asked for says so. Null if none was ever asked for. */
export function datelineOf(view: View, state: Reviewed): string | null {
  const latest = view.session.issued?.latest;
  if (!latest?.dated) return null;
  return capitalised(
    saysTheSame(latest, editionOf(view.session, state)) ? nameOf(latest) : `revised since ${nameOf(latest)}`,
  );
}

function issueChanges(before: Edition, now: Edition): string[] {
  return Object.entries({ ...before.issues, ...now.issues }).flatMap(([id, { name, meaning }]) => {
    if (!Object.hasOwn(now.issues, id)) return `${name} is no longer covered.`;
    if (!Object.hasOwn(before.issues, id)) return `${name} is new.`;
    return before.issues[id]!.meaning === meaning ? [] : `${name} was edited.`;
  });
}

function dateChange({ as_of: from }: Edition, { as_of: to }: Edition): string | null {
  if (!to || from === to) return null;
  return `It is now stated as of ${longDate(to)}, and was ${from ? `as of ${longDate(from)}` : "not stated"}.`;
}

function standingChanges(view: View, { unit, was }: { unit: UnitRow; was: StatedStanding | undefined }): string[] {
  const now = unit.standing;
  if (!was || !now) return [];
  const signed = ({ signing }: Pick<StatedStanding, "signing">): string =>
    signing ? SIGNING_NAMES[signing] : "Not known";
  const formerTerm = termInWords({ ...was.term, reason: "it was not known", receipts: [], ruled_by: null });
  const isSameTerm = was.term.kind === now.term.kind && was.term.ends === now.term.ends;
  const gaps = openGaps(view.standings.get(unit));
  const closed = was.gaps.filter((id) => !gaps.some(({ gap_id }) => gap_id === id)).length;
  return [
    ...was.status === now.status ? [] : [`Standing: ${STATUS_NAMES[was.status]} → ${now.name}.`],
    ...isSameTerm ? [] : [`Term: ${formerTerm.slice(0, -1)} → ${termInWords(now.term)}`],
    ...was.signing === now.signing ? [] : [`Signing: ${signed(was)} → ${signed(now)}.`],
    ...gaps.filter(({ gap_id }) => !was.gaps.includes(gap_id)).map((gap) => `Now lacks: ${gapName(view, gap)}.`),
    ...closed > 0 ? [`${counted(closed, "gap")} closed.`] : [],
  ];
}

function unitChanges(
  view: View,
  { unit, ids, formers }: { unit: UnitRow; ids: string[]; formers: FormerUnit[] },
): string[] {
  const shared = ({ members }: FormerUnit): number => members.filter((id) => ids.includes(id)).length;
  const former = formers.find(({ members }) => members.includes(ids[0]!)) ??
    formers.toSorted((a, b) => shared(b) - shared(a))[0];
  if (!former) return ["New in this report."];
  const wasHeld = former.members.some((id) => view.isHeld(id));
  const outcomes = unit.cells.flatMap(({ issue, status, band, value, lapsed }) => {
    if (!Object.hasOwn(former.outcomes, issue.id)) return [];
    const was = { ...former.outcomes[issue.id]!, ...wasHeld && { value: null } };
    const [from, to] = [inWords(was), inWords({ status, band, value: value?.text ?? null })];
    return from === to ? [] : [`${issue.name}: ${from} → ${to}.`, ...lapsed].join(" ");
  });
  const { status } = unit.cells[0]!;
  return [
    ...unit.members.flatMap((id, i) => {
      if (former.members.includes(id)) return [];
      if (former.members.includes(ids[i]!)) return `${view.path(id)} was replaced.`;
      const isSetAside = unit.standing && view.standings.member(id)?.is_set_aside;
      return isSetAside ? `Now has ${view.path(id)}, which is not reviewed.` : `Now read with ${view.path(id)}.`;
    }),
    ...former.members.flatMap((id, i) =>
      ids.includes(id) ? [] : `No longer read with ${view.holds.shownPath(former.paths[i])}.`
    ),
    ...wasHeld ? [] : standingChanges(view, { unit, was: former.standing }),
    // What an earlier report found in a unit is no more to be shown than what this one would.
    ...status === "held" || status === "withheld" ? outcomes.slice(0, 1).map(() => `Now ${status}.`) : outcomes,
  ];
}

function changesSince(
  view: View,
  { before, now, model }: { before: Report; now: Edition; model: ReportModel },
): Content {
  const { documents } = view.session;
  const formerOf = new Map(before.units.flatMap((unit) => unit.members.map((id) => [id, unit] as const)));
  const leftFrom = new Map(
    before.units.flatMap(({ members, paths }) =>
      members.flatMap((id, i) => documents.has(id) ? [] : [[paths[i], id] as const])
    ),
  );
  // A file that was overwritten is known to that report by the id that it had then.
  const formerId = (id: string): string => formerOf.has(id) ? id : leftFrom.get(documents.get(id)?.path) ?? id;
  const present = new Set(model.units.flatMap(({ members }) => members.map(formerId)));
  const lines = (texts: string[]): Content => texts.map((text) => html`<p>${text}</p>`);
  const changed = model.units.flatMap((unit) => {
    const ids = unit.members.map(formerId);
    const changes = unitChanges(view, { unit, ids, formers: ids.flatMap((id) => formerOf.get(id) ?? []) });
    return changes.length > 0 ? [[unitLink(unit), lines(changes)]] : [];
  });
  const gone = before.units.filter(({ members }) => !members.some((id) => present.has(id)))
    .map(({ paths }) => [html`<p class="file">${view.holds.shownPath(paths[0])}</p>`, "No longer in the report."]);
  const issues = issueChanges(before, now);
  const date = dateChange(before, now);
  const rows = [
    ...issues.length > 0 ? [["The framework", lines(issues)]] : [],
    ...date ? [["Standing", date]] : [],
    ...changed,
    ...gone,
  ];
  const list = rows.length > 0 ? table(["What", "Change"], rows) : html`<p>No result has changed.</p>`;
  return [html`<h3>Compared with ${nameOf(before)}</h3>`, list];
}

/**
 * The differences from the last report that said something else, and from the last one before the documents or the
 * issues changed, if that is another. Nothing, if this is the first.
 */
export function changesSection(view: View, { state, model }: { state: Reviewed; model: ReportModel }): Content {
  const now = editionOf(view.session, state);
  const { previous, base } = withEdition(view.session.issued, now);
  if (!previous) return null;
  const earlier = base && !saysTheSame(base, previous) ? [previous, base] : [previous];
  return section("Since the last report", {
    items: earlier.map((before) => changesSince(view, { before, now, model })),
  });
}
