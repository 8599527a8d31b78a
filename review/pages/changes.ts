/** What is different from the last report. */

import { type Edition, editionOf, type Outcome, type Report, saysTheSame, withEdition } from "../state/issued.ts";
import type { Reviewed } from "../state/state.ts";
import { capitalised, type Content, html, section, table } from "./html.ts";
import { unitLink } from "./matrix.ts";
import type { ReportModel, UnitRow } from "./model.ts";
import { outcomeName } from "./results.ts";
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
      return former.members.includes(ids[i]!) ? `${view.path(id)} was replaced.` : `Now read with ${view.path(id)}.`;
    }),
    ...former.members.flatMap((id, i) =>
      ids.includes(id) ? [] : `No longer read with ${view.holds.shownPath(former.paths[i])}.`
    ),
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
  const rows = [...issues.length > 0 ? [["The framework", lines(issues)]] : [], ...changed, ...gone];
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
