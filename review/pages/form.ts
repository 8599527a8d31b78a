/** The controls of a gate's page. An entry is one thing to decide; the page's script gives it its kind's controls. */

import type { Form } from "../gates/forms.ts";
import type { Session } from "../state/session.ts";
import { type Content, html, type Markup } from "./html.ts";
import { PRIVILEGE_NAMES } from "./model.ts";
import type { Fields, GateData, Kind, LastChange } from "./page_data.ts";
import { tag, type View } from "./view.ts";

/** Radio buttons. `options` maps each value to its wording. */
export function choice(
  name: string,
  { legend, options, required }: { legend: string; options: Record<string, string>; required?: boolean },
): Markup {
  const buttons = Object.entries(options).map(([value, text]) =>
    html`<label class="choice"><input type="radio" name="${name}" value="${value}" ${
      required && "required"
    }> ${text}</label>`
  );
  return html`<fieldset><legend>${legend}</legend>${buttons}</fieldset>`;
}

/** A line of text. */
export const field = (name: string, label: string): Markup =>
  html`<label>${label}<input type="text" name="${name}"></label>`;

/** Several lines of text. */
export const lines = (name: string, label: string): Markup =>
  html`<label>${label}<textarea name="${name}" rows="2"></textarea></label>`;

/** A list to choose from. `options` maps each value to its wording. */
export function select(name: string, list: { label: string; options: Record<string, string> }): Markup {
  const options = Object.entries(list.options).map(([value, text]) => html`<option value="${value}">${text}</option>`);
  return html`<label>${list.label}<select name="${name}">${options}</select></label>`;
}

/** The controls for the entries that name this template. */
export const template = (name: string, controls: Content): Markup =>
  html`<template id="for-${name}">${controls}</template>`;

/** One thing to decide. */
export interface Entry {
  kind: Kind;
  key: string;
  /** What it is about, for the list of changes. */
  about: string;
  /** What is recorded now, in every field that it has. */
  fields: Fields;
  /** For a finding, its status where nobody has ruled. */
  unruled?: string;
  /** The template of its controls, if that is not its kind's. */
  controls?: string;
  /** The button that shows the controls. With none, they are always shown. */
  button?: string;
}

/** The place of an entry's controls. */
export function entry({ kind, key, about, fields, unruled, controls = kind, button }: Entry): Markup {
  const data = { kind, key, about, controls, unruled, fields: JSON.stringify(fields) };
  const marks = Object.entries(data).map(([name, text]) =>
    text && html`
      data-${name}="${text}"
    `
  );
  return html`
    <div class="entry" ${marks}>${button && html`<button class="opener">${button}</button>`}</div>
  `;
}

const PRIVILEGE_OPTIONS = { "privileged": "Privileged: withhold its unit", "not-privileged": "Not privileged" };

/** The controls for privilege, in a file by itself and in one inside a held file. */
export const PRIVILEGE_TEMPLATES: Content = [
  template("privilege", choice("ruling", { legend: "Privilege", options: PRIVILEGE_OPTIONS })),
  template(
    "inside",
    choice("ruling", {
      legend: "It lies inside a held file",
      options: {
        "privileged": "Privileged itself",
        "not-privileged": "Hold it as long as that file",
        "released": "Release it",
      },
    }),
  ),
];

/** As much of a view as a run has from the scan on. */
export type PrivilegeView = Pick<View, "holds" | "privilege" | "path">;

/** The entry by which a person holds or releases any file. */
export function privilegeEntry(view: PrivilegeView, { id, button }: { id: string; button?: string }): Markup {
  const ruled = view.privilege.get(id);
  const ruling = ruled?.ruling ?? "";
  const controls = ruling === "released" || view.holds.heldAround(id).length > 0 ? "inside" : "privilege";
  const about = `Privilege in ${view.path(id)}`;
  const recorded = ruled && tag(`${PRIVILEGE_NAMES[ruled.ruling]}: ruled by ${ruled.by}`);
  const isOpen = !ruled && view.holds.on(id) === "held";
  return html`${recorded}${isOpen && html`<span data-open hidden></span>`}${
    entry({ kind: "privilege", key: id, about, fields: { ruling }, controls, button })
  }`;
}

/** Where a gate's script shows the entries that it cannot save. */
export const SET_ASIDE: Markup = html`<div id="set-aside"></div>`;

/** The list of what a save will change. Nothing is saved but through it. */
const REVIEW = html`
  <dialog id="review" aria-labelledby="review-title">
    <form>
      <h3 id="review-title">What this save will change</h3>
      <p id="extent"></p>
      <ul id="changes" tabindex="0"></ul>
      <label id="signer" hidden>Your name<input type="text" id="by" autocomplete="name"></label>
      <button class="primary" id="record">Save the file</button>
      <button type="button" id="back">Go back</button>
    </form>
  </dialog>
`;

/** The button that saves the form, and what to do with the file. */
export function saveBar(gate: number): Markup {
  const command = html`<code>annals review confirm RUN gate-${gate}-decisions.json --by NAME</code>`;
  return html`
    <div class="save">
      <noscript><p class="notice">This page needs JavaScript.</p></noscript>
      <button class="primary" id="save">Save my decisions</button>
      <p class="small" id="hint" role="status">Nothing is recorded until you run ${command}</p>
      <a class="small error" id="to-set-aside" href="#set-aside" hidden></a>
      <a class="primary" id="next" href="./" hidden>Next step →</a>
    </div>
    ${REVIEW}
  `;
}

/** What a gate's script is given. */
export function gateData<F extends Form>(form: F, session: Session): GateData<F & { seen: number }> {
  const { decisions, journal, readPlan } = session;
  const firstScan = journal.find(({ event }) => event === "scanned");
  const changes = decisions.flatMap(({ changed = [], by, saved }, index) =>
    changed.map((
      key,
    ): [string, LastChange] => [key, { number: index + 1, by, saved: saved && { page: saved.page, at: saved.at } }])
  );
  return {
    origin: String(firstScan?.plan_id ?? readPlan.plan_id),
    form: { ...form, seen: form.seen ?? 0 },
    recorded: Object.fromEntries(decisions.flatMap(({ saved }) => saved ? [[saved.page, saved.at]] : [])),
    changed: Object.fromEntries(changes),
  };
}
