/** The page of `review open` on which a lawyer adds, changes or removes a framework's issues. */

import { contentId } from "../base/files.ts";
import type { Framework } from "../framework/framework.ts";
import { field, select, template } from "./form.ts";
import { html, type Markup, page } from "./html.ts";
import type { FrameworkData } from "./page_data.ts";

const VALUE_TYPES = {
  "": "None",
  date: "A date",
  sum: "A sum of money",
  period: "A period, such as 30 days",
  choice: "One of a list",
  text: "A few words of the clause",
};

const line = (name: string, label: string): Markup =>
  html`<label>${label}<input type="text" name="${name}" required></label>`;

const lines = (name: string, label: string, { required = true, rows = 2 } = {}): Markup =>
  html`<label>${label}<textarea name="${name}" rows="${rows}" ${required && "required"}></textarea></label>`;

const ISSUE = html`
  <details class="card">
    <summary></summary>
    ${line("name", "Name of the issue")} ${lines("question", "Question")}
    ${lines("counts", "What counts, one on each line", { rows: 4 })}
    ${lines("does_not_count", "What looks like it and does not count, one on each line", { required: false, rows: 4 })}
    ${lines("high", "A finding is high if")} ${lines("medium", "It is medium if")} ${lines("low", "It is low if")}
    ${select("type", { label: "Value to give with a finding", options: VALUE_TYPES })}
    ${line("description", "Which value is wanted")}
    ${lines("choices", "The choices, one on each line. Words that show one may follow, as in “Mutual: each, either”")}
    <button type="button">Remove this issue</button>
  </details>
`;

const LENS = html`
  <section>
    <h2></h2>
    ${line("name", "Name of the lens")}
    <div></div>
    <button type="button">Add an issue</button>
  </section>
`;

/** The form. It starts from `framework`, and plans a sample with what a person makes of it. */
export function frameworkFormPage(framework: Framework, { client = "" }: { client?: string }): string {
  const data: FrameworkData = { framework, basis: contentId(framework), client };
  return page({
    kicker: "Document review · Framework",
    title: "Add or change an issue",
    intro: "A lens is a group of issues that are asked together, and only a lens that you change is asked again. " +
      "The changed framework is tried on a sample. Nothing is sent until you have seen the size of the work.",
    body: [
      html`
        <p class="notice" id="message" role="status" hidden></p>
        <form id="framework" autocomplete="off">
          <div id="about">
            ${line("name", "Name of the framework")}
            ${lines("description", "Whose side the review takes, and why it is done. A change asks every lens again")}
            ${field("client", "Client: the party that you act for, if any")}
          </div>
          <div id="lenses"></div>
          <p class="actions"><button type="button" id="add-lens">Add a lens</button></p>
          <div class="save">
            <button class="primary">Plan a sample with it</button>
            <button type="button" id="discard">Discard my changes</button>
          </div>
        </form>
      `,
      template("lens", LENS),
      template("issue", ISSUE),
    ],
    script: { name: "framework.js", data },
  });
}
