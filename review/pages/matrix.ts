/** The results at a glance: by contract, by issue, and what is still open. */

import { counted } from "../../lib/base/counted.ts";
import { listCounts } from "../base/counts.ts";
import { BANDS } from "../framework/framework.ts";
import { checkOf } from "../text/receipt.ts";
import { capitalised, type Content, html, type Markup, section, table } from "./html.ts";
import { type Cell, isOverruled, placeOf, type ReportModel, touchOf, type UnitRow } from "./model.ts";
import { filterMarks, rulingOf, statusTag, valueText } from "./results.ts";
import { standingTags } from "./standing.ts";
import { longDate, particularsOf } from "./view.ts";

/** So many columns fit on a printed page, beside the contract's name. More go into a further table. */
const MAX_COLUMNS = 6;

const STATUSES = ["present", "deleted", "absent", "unresolved", "held", "withheld", "parked"];

/** A unit's name, as a link to its findings, above its date and parties. */
export function unitLink(unit: UnitRow): Markup {
  const others = unit.members.length > 1 && `with ${counted(unit.members.length - 1, "other document")}`;
  const particulars = [particularsOf(unit), others].filter(Boolean).join(" · ");
  return html`<a href="#${unit.unit_id}">${unit.name}</a><p class="small">${particulars}</p>${
    standingTags(unit.standing)
  }`;
}

/** What a search finds a unit's row by, besides its text. */
const searchMarks = ({ path }: UnitRow): Markup => html`data-words="${path}"`;

const anchorOf = ({ finding, ruling, finding_id, unit_id }: Cell): string => finding || ruling ? finding_id : unit_id;

function summaryOf(cell: Cell): Markup {
  const value = cell.value && html`<span class="value">${valueText(cell.value)}</span>`;
  const passage = cell.band ? cell.finding?.assessment?.passage : null;
  const doubt = passage && checkOf(passage) !== "script-verified" && "from a scan";
  const notes = [
    placeOf(cell),
    doubt,
    touchOf(cell),
    cell.gap && "family has a gap",
    cell.lapsed.length > 0 && "ruling lapsed",
  ].filter(Boolean).join(
    " · ",
  );
  const small = notes && html`<span class="small">${notes}</span>`;
  return html`<a class="cell" href="#${anchorOf(cell)}">${value}${statusTag(cell)}${small}</a>`;
}

/** The unit-by-issue matrix. Each cell leads to its finding. */
export function matrixSection(model: ReportModel): Content {
  const { issues, units } = model;
  const width = Math.ceil(issues.length / Math.ceil(issues.length / MAX_COLUMNS));
  const tables: Content[] = [];
  for (let from = 0; from < issues.length; from += width) {
    const head = issues.slice(from, from + width).map(({ id, name }) =>
      html`<th scope="col" data-column="${id}">${name}</th>`
    );
    const rows = units.map((unit) => {
      const cells = unit.cells.slice(from, from + width).map((cell) =>
        html`<td data-column="${cell.issue_id}" data-name="${cell.issue.name}" ${filterMarks(cell)}>${
          summaryOf(cell)
        }</td>`
      );
      return html`<tr ${searchMarks(unit)}><td>${unitLink(unit)}</td>${cells}</tr>`;
    });
    const heading = html`
      <thead>
        <tr><th scope="col">Contract</th>${head}</tr>
      </thead>
    `;
    tables.push(html`
      <div class="scroll" data-group>
        <table class="matrix">${heading}<tbody class="list">${rows}</tbody></table>
      </div>
    `);
  }
  const lead = "Each row is a unit: a contract with the documents that belong to it. High, Medium and Low mean that " +
    "the issue is present. Choose a cell to see its finding." +
    (model.as_of ? ` Standing is stated on ${longDate(model.as_of)}, from the documents in the room.` : "");
  return section("At a glance", { lead, items: tables });
}

/** For each issue, the contracts in which it is present, the most serious first. */
export function issuesSection({ issues, units }: ReportModel): Content {
  const items = issues.map(({ id, name, question }, index) => {
    const all = units.map((unit) => ({ unit, cell: unit.cells[index]! }));
    const present = BANDS.flatMap((band) => all.filter(({ cell }) => cell.band === band));
    const counts = Object.fromEntries(
      STATUSES.map((status) => [status, all.filter(({ cell }) => cell.status === status).length]),
    );
    const rows = present.map(({ unit, cell }) => {
      const { ruling } = cell;
      const words = [!isOverruled(cell) && html`<p>${cell.characterization}</p>`, ruling && rulingOf(ruling)];
      return html`
        <tr ${filterMarks(cell)} ${searchMarks(unit)}>
          <td>${unitLink(unit)}</td>
          <td>${summaryOf(cell)}</td>
          <td>${words}</td>
        </tr>
      `;
    });
    const list = rows.length > 0 && html`
      <div class="scroll">
        <table class="by-issue">
          <tbody class="list">${rows}</tbody>
        </table>
      </div>
    `;
    return html`
      <div class="issue"
        data-column="${id}"><h3>${name}</h3><p class="small">${question} ${listCounts(counts)}.</p>${list}</div>
    `;
  });
  return section("By issue", { items });
}

/** Everything that has no answer, each with the reason. */
export function openSection({ units }: ReportModel): Content {
  const rows = units.flatMap((unit) => {
    const open = unit.cells.filter(({ status, band }) => !band && status !== "absent");
    const isWhole = unit.cells.every(({ finding, ruling }) => !finding && !ruling);
    return (isWhole ? open.slice(0, 1) : open).map((cell) => [
      unitLink(unit),
      isWhole ? "Every issue" : html`<a href="#${anchorOf(cell)}">${cell.issue.name}</a>`,
      statusTag(cell),
      capitalised([cell.reason, cell.ruling?.ruling && `left open by ${cell.ruling.by}`].filter(Boolean).join("; ")),
    ]);
  });
  return section("Unresolved, held or parked", { items: table(["Contract", "Issue", "State", "Why"], rows) });
}
