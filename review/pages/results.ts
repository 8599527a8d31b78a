/** Results in full, as the report and Gates 2 and 3 all show them. */

import type { Passage } from "../findings/material.ts";
import type { Result } from "../findings/review.ts";
import { issuesOf, type ReviewPlan } from "../findings/plan.ts";
import { choiceNames, type Value } from "../framework/values.ts";
import type { StandingRuling } from "../gates/decisions.ts";
import { capitalised, type Content, html, list, type Markup, section, table } from "./html.ts";
import { type Cell, isOverruled, type ReportModel, type UnitRow, valueCredit } from "./model.ts";
import { signingTag, standingDetail } from "./standing.ts";
import { inTurn, longDate, particularsOf, tag, type View } from "./view.ts";

/** The band of what is present, and otherwise the status. A deletion has both. */
export function outcomeName({ status, band }: Pick<Result, "status" | "band">): string {
  return status === "deleted" ? `Deleted, ${band}` : capitalised(band ?? status);
}

/** {@link outcomeName}, as a label in its colour. */
export const statusTag = (result: Pick<Result, "status" | "band">): Markup =>
  tag(outcomeName(result), result.band ?? result.status);

/** The attributes by which a page's filters know an element for a result. */
export const filterMarks = ({ issue_id, status, band }: Result): Markup =>
  html`data-issue="${issue_id}" data-outcome="${band ?? status}"`;

/** A value as a page shows it. */
export const valueText = ({ type, text }: Value): string => type === "date" ? longDate(text) : text;

function passages(view: View, cited: (Passage | null)[]): Promise<Content[]> {
  return inTurn(cited.filter((one): one is Passage => one !== null), (one) => view.quote(one.document_id, one));
}

/** What the maker said. Unless it stands, it is set out as a claim and not as a fact. */
async function assessmentOf(view: View, cell: Cell): Promise<Content> {
  const { finding, characterization, position_after_amendments: position } = cell;
  if (!finding?.assessment) return null;
  const { status, band, passage, value, deleted } = finding.assessment;
  const stands = cell.machine_status !== "unresolved" && !isOverruled(cell) && !cell.check?.band;
  const claim = [deleted && "deleted", band ?? status, value && valueText(value)].filter(Boolean).join(", ");
  return [
    html`<p>${!stands && html`<em>The model's reading (${claim}):</em>`} ${characterization}</p>`,
    await passages(view, [passage, ...finding.other_passages]),
    await inTurn(
      cell.supporting,
      async (one) => [html`<p class="small">With the ${one.role}:</p>`, await view.quote(one.document_id, one)],
    ),
    position && html`<p><em>After amendments:</em> ${position}</p>`,
  ];
}

/** A person's ruling, value and note, each under the name of whoever made it. */
export function rulingOf(standing: StandingRuling, detail = ""): Markup {
  const { ruling, by, note, noted_by } = standing;
  const ruled = ruling && `${ruling === "unresolved" ? "Left open" : `Ruled ${ruling}${detail}`} by ${by}.`;
  const valued = valueCredit(standing);
  const noted = note && (!ruling || valued || noted_by !== by) && `Note by ${noted_by}:`;
  return html`<p class="ruling"><strong>${[ruled, valued, noted].filter(Boolean).join(" ")}</strong> ${note}</p>`;
}

/** One result in full: the finding, its quote in context, the checker's verdict, and any person's ruling. */
export async function cellDetail(view: View, { cell, after }: { cell: Cell; after?: Content }): Promise<Markup> {
  const { issue, reason, finding, check, ruling, value } = cell;
  const verdict = check?.band ? `present, but ${check.band}` : check?.verdict;
  const parts = [
    ruling && rulingOf(ruling),
    cell.gap && html`<p class="notice">${cell.gap}</p>`,
    cell.lapsed.map((words) => html`<p class="notice">${words}</p>`),
    reason && finding && html`<p class="small">Referred to a person because ${reason}.</p>`,
    await assessmentOf(view, cell),
    cell.second_look &&
    html`<details><summary>${
      finding?.assessment?.band ? `Sent to a checker because ${cell.second_look.reason}` : "See the later words"
    }</summary>${await passages(
      view,
      cell.second_look.mentions,
    )}</details>`,
    check && html`<p><em>Checker (${verdict}):</em> ${cell.checker_reason}</p>`,
    check && (check.verdict !== "confirmed" || check.band) && await passages(view, [check.passage]),
  ];
  const heading = html`<h4>${issue.name}${value && `: ${valueText(value)}`} ${statusTag(cell)}</h4>`;
  const marks = [filterMarks(cell), cell.status === "unresolved" && !ruling?.ruling && " data-open"];
  return html`<div class="finding" id="${cell.finding_id}" ${marks}>${heading}${parts}${after}</div>`;
}

/** A unit's name and documents, above `body`. */
export async function unitCard(
  view: View,
  { unit, body, id }: { unit: UnitRow; body: Content; id?: string },
): Promise<Markup> {
  const heading = html`
    <h3>${unit.name}</h3>
    <p>${particularsOf(unit)}</p>
  `;
  const files = unit.members.map((id) => view.files(id, unit.standing && signingTag(view, id)));
  const standing = await standingDetail(view, unit.standing);
  const split = unit.parts > 1 && tag(`Read in ${unit.parts} parts; the highest band found is shown`, "unresolved");
  return html`<article class="card" id="${id ?? unit.unit_id}">${heading}${files}${standing}${split}${body}</article>`;
}

/** Why no model's findings are shown for a unit, if that is so. */
export function unreadNote({ cells }: UnitRow): Content {
  const { finding, machine_status: status, reason } = cells[0]!;
  const marks = html`data-issue="" data-outcome="${status}"`;
  return !finding && html`<p ${marks}>${statusTag({ status, band: null })} ${capitalised(reason!)}.</p>`;
}

/** Every unit's results in full. */
export async function findingsSection(view: View, { units }: ReportModel): Promise<Content> {
  const items = await inTurn(units, async (unit) => {
    const shown = unit.cells.filter(({ finding, ruling }) => finding || ruling);
    return unitCard(view, {
      unit,
      body: [unreadNote(unit), await inTurn(shown, (cell) => cellDetail(view, { cell }))],
    });
  });
  return section("Findings", { items: list(items) });
}

/** The checklist, as the models were given it. */
export function frameworkSection(plan: ReviewPlan): Content {
  const lines = (label: string, texts: string[]): Content =>
    texts.map((text) => html`<p><em>${label}:</em> ${text}</p>`);
  const rows = [...issuesOf(plan).values()].map(({ name, question, counts, does_not_count, bands, value }) => [
    [
      html`<strong>${name}</strong><p>${question}</p>`,
      value && lines("Value", [[value.description, choiceNames(value).join(", ")].filter(Boolean).join(": ")]),
    ],
    [lines("Counts", counts), lines("Does not", does_not_count)],
    [lines("High", [bands.high]), lines("Medium", [bands.medium]), lines("Low", [bands.low])],
  ]);
  const { name, version } = plan.framework;
  const lead = `${name}, version ${version}.`;
  return section("The framework", { lead, items: table(["Issue", "Scope", "Bands"], rows) });
}
