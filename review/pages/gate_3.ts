import type { Issue } from "../framework/framework.ts";
import { choiceNames, VALUE_FORMS } from "../framework/values.ts";
import { valueUnder } from "../gates/decisions.ts";
import type { FormOf } from "../gates/forms.ts";
import { loadImages } from "../metadata/pages.ts";
import type { Reviewed } from "../state/state.ts";
import { filters } from "./filters.ts";
import {
  choice,
  entry,
  field,
  gateData,
  lines,
  PRIVILEGE_TEMPLATES,
  privilegeEntry,
  saveBar,
  select,
  SET_ASIDE,
  template,
} from "./form.ts";
import { type Content, figures, html, list, type Markup, page, section } from "./html.ts";
import { type Cell, type ReportModel, type UnitRow } from "./model.ts";
import { lapsedSection } from "./people.ts";
import { cellDetail, unitCard, unreadNote } from "./results.ts";
import { inTurn, type View } from "./view.ts";

const FINDING_OPTIONS = {
  "present-high": "Present, high",
  "present-medium": "Present, medium",
  "present-low": "Present, low",
  "deleted-high": "Deleted, high",
  "deleted-medium": "Deleted, medium",
  "deleted-low": "Deleted, low",
  "absent": "Absent",
  "unresolved": "Leave it open",
  "": "No ruling",
};

function findingTemplate({ id, value }: Issue): Markup {
  const label = value && `Value: ${value.description}`;
  const choices = value?.type === "choice" &&
    Object.fromEntries(["", ...choiceNames(value)].map((name) => [name, name || "No value"]));
  return template(`issue-${id}`, [
    choice("ruling", { legend: "Your ruling", options: FINDING_OPTIONS }),
    value &&
    (choices
      ? select("value", { label: label!, options: choices })
      : html`<div data-type="${value.type}">${
        field("value", `${label} (${VALUE_FORMS[value.type]}; or empty for none)`)
      }</div>`),
    lines("note", "Note, for the report"),
  ]);
}

function privilegeCards(view: View, { review }: Reviewed): Content[] {
  const inside = Map.groupBy(
    [...view.session.documents.keys()].flatMap((id) => view.holds.heldAround(id).map((outer) => ({ id, outer }))),
    ({ outer }) => outer,
  );
  return review.candidates.map((id) => {
    const pages = review.ledger.privilege.flatMap(({ document_id, page }) => document_id === id && page || []);
    const why = [view.holds.why(id), pages.length > 0 && ` See page ${[...new Set(pages)].join(", ")}.`];
    const inner = inside.get(id)?.filter((one) => !review.candidates.includes(one.id)).map(({ id }) =>
      html`<div class="member">${view.files(id)}${privilegeEntry(view, { id, button: "Release…" })}</div>`
    );
    const held = inner?.length ? [html`<p>Held with it:</p>`, inner] : null;
    return html`<div class="card"><h3 class="path">${view.path(id)}</h3><p>${why}</p>${
      privilegeEntry(view, { id })
    }${held}</div>`;
  });
}

const isReferred = ({ machine_status }: Cell): boolean => machine_status === "unresolved";

/** Cards for the cells that `pick` chooses, each with the controls to rule on it. */
function findingCards(view: View, { model, referred }: { model: ReportModel; referred: boolean }): Promise<Content[]> {
  const detail = (unit: UnitRow, cell: Cell): Promise<Content> => {
    const { ruling, band, note = "" } = cell.ruling ?? {};
    const value = valueUnder(cell.ruling, cell.finding?.assessment?.value)?.text ?? "";
    const controls = entry({
      kind: "finding",
      key: cell.finding_id,
      about: `${cell.issue.name} in ${unit.path}`,
      fields: { ruling: [ruling, band].filter(Boolean).join("-"), ...cell.issue.value && { value }, note },
      unruled: cell.machine_status,
      controls: `issue-${cell.issue_id}`,
      button: referred ? undefined : "Correct or annotate…",
    });
    return cellDetail(view, { cell, after: controls });
  };
  const cellsOf = (unit: UnitRow): Cell[] =>
    view.isHeld(unit.members[0]!) ? [] : unit.cells.filter((cell) => isReferred(cell) === referred);
  return inTurn(model.units.filter((unit) => cellsOf(unit).length > 0), async (unit) => {
    const scans = await inTurn(unit.members.filter((id) => referred && view.session.pages.has(id)), async (id) => {
      const images = view.images(await loadImages(view.session.run, id));
      return html`<details><summary>See the pages of ${view.path(id)}</summary>${images}</details>`;
    });
    const body = [unreadNote(unit), scans, await inTurn(cellsOf(unit), (cell) => detail(unit, cell))];
    return unitCard(view, { unit, body, id: referred ? `open-${unit.unit_id}` : unit.unit_id });
  });
}

/** Every file that is not among the candidates, archives too, with the means to hold it. */
function otherFiles(view: View, { review }: Reviewed): Content[] {
  const shown = new Set(review.candidates);
  const ids = new Set(view.session.inventory.manifest.documents.map(({ id }) => id));
  return [...ids].filter((id) => !shown.has(id) && !view.holds.heldAround(id).some((outer) => shown.has(outer))).map((
    id,
  ) =>
    html`<div class="member">${view.files(id)}${
      privilegeEntry(view, { id, button: view.holds.on(id) ? "Release…" : "Hold…" })
    }</div>`
  );
}

/** Gate 3's page, on which a person rules on what is open, corrects any finding, and holds any file. */
export async function rulingsPage(
  view: View,
  { state, model, form }: { state: Reviewed; model: ReportModel; form: FormOf<3> },
): Promise<string> {
  const { privilege, findings } = state.review.unruled;
  const privilegeLead = "Open each file to rule on it: its words are not shown here. Until you do, its whole unit " +
    "and the files inside it stay out of the report.";
  return page({
    kicker: "Document review · Gate 3",
    title: "Rule on what is open",
    intro: "Only a person can decide these. Your rulings appear in the report under your name, beside what the " +
      "models said. You can rule on some now and the rest later.",
    body: [
      figures([[privilege, "to rule on for privilege"], [findings, "unresolved, to rule on"]]),
      SET_ASIDE,
      filters({ issues: model.issues, gate: 3 }),
      section("Privilege", { lead: privilegeLead, items: list(privilegeCards(view, state)) }),
      section("Unresolved findings", { items: list(await findingCards(view, { model, referred: true })) }),
      lapsedSection(view, model),
      section("Other findings", {
        lead: "These need no ruling, but you can correct any of them.",
        items: list(await findingCards(view, { model, referred: false })),
      }),
      section("Hold any file", { items: list(otherFiles(view, state)) }),
      PRIVILEGE_TEMPLATES,
      model.issues.map(findingTemplate),
      saveBar(3),
    ],
    script: { name: "gate.js", data: gateData(form, view.session) },
  });
}
