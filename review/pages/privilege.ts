/** The page on which a person holds or releases any file. It needs only the scan, so it is there at every stage. */

import type { Holds } from "../findings/privilege.ts";
import { type Matter, privilegeRulings } from "../gates/decisions.ts";
import type { FormOf } from "../gates/forms.ts";
import type { Session } from "../state/session.ts";
import { filters } from "./filters.ts";
import { gateData, PRIVILEGE_TEMPLATES, privilegeEntry, type PrivilegeView, saveBar, SET_ASIDE } from "./form.ts";
import { type Content, figures, html, list, page, section } from "./html.ts";

/** The files of the room, each once: first those that await a ruling, and then the others, by path. */
function filesOf({ inventory }: Matter, holds: Holds): string[] {
  return [...new Set([...holds.unruled(), ...inventory.manifest.documents.map(({ id }) => id)])];
}

/** The page's form. It is one for Gate 3, with a row for every file and no finding. */
export function privilegeForm(matter: Matter, holds: Holds): FormOf<3> {
  return {
    gate: 3,
    plan_id: matter.inventory.manifest.corpus_id,
    seen: matter.decisions.findLastIndex(({ gate }) => gate !== 2) + 1,
    privilege: filesOf(matter, holds).map((id) => ({ about: holds.path(id), document_id: id, ruling: null })),
    findings: [],
  };
}

/** The page. It shows paths and causes, and nothing that a document says. */
export function privilegePage(matter: Session, holds: Holds): string {
  const view: PrivilegeView = { holds, privilege: privilegeRulings(matter.decisions), path: (id) => holds.path(id) };
  const unruled = new Set(holds.unruled());
  const others = filesOf(matter, holds).filter((id) => !unruled.has(id));
  const [held, free] = [others.filter((id) => holds.on(id)), others.filter((id) => !holds.on(id))];
  const card = (id: string, button?: string): Content => {
    const why = holds.on(id) && html`<p>${holds.why(id)}</p>`;
    const controls = privilegeEntry(view, { id, button });
    return html`<div class="${button ? "member" : "card"}"><p class="file">${
      holds.paths(id).join(" = ")
    }</p>${why}${controls}</div>`;
  };
  return page({
    kicker: "Document review · Privilege",
    title: "Hold or release a file",
    intro: "A held file goes to no model and into no report until a person releases it. Nor does a file inside it, " +
      "or one that has its words. Open a file to rule on it: its words are not shown here.",
    body: [
      figures([[unruled.size, "to rule on"], [held.length, "otherwise held"], [free.length, "not held"]]),
      SET_ASIDE,
      filters({ gate: 3 }),
      section("To rule on", { items: list([...unruled].map((id) => card(id))) }),
      section("Otherwise held", { items: list(held.map((id) => card(id, "Rule on privilege…"))) }),
      section("Not held", { items: list(free.map((id) => card(id, "Hold…"))) }),
      PRIVILEGE_TEMPLATES,
      saveBar(3),
    ],
    script: {
      name: "gate.js",
      data: { ...gateData(privilegeForm(matter, holds), matter), name: "privilege" },
    },
  });
}
