/** The controls that narrow a page's lists. They appear only if its script runs. */

import type { Issue } from "../framework/framework.ts";
import { html, type Markup } from "./html.ts";

const OUTCOMES = {
  "": "Any result",
  "high medium low": "Present",
  "high": "High",
  "high medium": "High or medium",
  "medium": "Medium",
  "low": "Low",
  "absent": "Absent",
  "unresolved": "Unresolved",
  "held withheld parked": "Held or parked",
};

/** Each is named by the selector of what marks it on the page. */
const STATES = { "": "Everything", "[data-open]": "Still to rule on", ".draft:not([hidden])": "Entered, not recorded" };

function choose(name: string, label: string, options: string[][]): Markup {
  const offered = options.map(([value, text]) => html`<option value="${value}">${text}</option>`);
  return html`<label>${label}<select id="filter-${name}" autocomplete="off">${offered}</select></label>`;
}

/** A search by words, and by issue and result if the page has findings. A gate's lists are also cut into pages. */
export function filters({ issues, gate }: { issues?: Issue[]; gate?: number }): Markup {
  const byFinding = issues && [
    choose("issue", "Issue", [["", "Every issue"], ...issues.map(({ id, name }) => [id, name])]),
    choose("outcome", "Band or result", Object.entries(OUTCOMES)),
  ];
  return html`
    <div class="filters ${gate && "paged"}" role="search" hidden>
      <label>Find a title, party, file or word<input type="search" id="filter-words" autocomplete="off"></label>
      ${byFinding}${(gate === 1 || gate === 3) && choose("state", "Show", Object.entries(STATES))}
      <p class="small" id="filter-count" role="status"></p>
    </div>
  `;
}
