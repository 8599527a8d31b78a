/** What people decided, each under a name. */

import { type Lapsed, lapsedDocuments } from "../findings/lapsed.ts";
import { decisionsAt, scanRulings } from "../gates/decisions.ts";
import type { Reviewed } from "../state/state.ts";
import { capitalised, type Content, html, type Markup, section, table } from "./html.ts";
import { PRIVILEGE_NAMES, type ReportModel, touchesHeld } from "./model.ts";
import { rulingOf } from "./results.ts";
import type { View } from "./view.ts";

const file = (path: string): Markup => html`<p class="file">${path}</p>`;

/** Every ruling on privilege. */
export function privilegeSection({ privilege }: ReportModel): Content {
  const rows = privilege.map(({ path, ruling, by }) => [file(path), PRIVILEGE_NAMES[ruling], by]);
  const lead = "A privileged file is withheld with its unit, and with every file inside it.";
  return section("Rulings on privilege", { lead, items: table(["File", "Ruling", "By"], rows) });
}

/** A ruling that has lapsed. What it says is left out if it may be about a document that is held. */
function lapsedRuling(view: View, lapsed: Lapsed): Markup {
  const { ruling } = lapsed;
  if (touchesHeld(view, lapsed)) {
    return html`<p>By ${ruling.by}. It may touch a held document, so it is only in the run's decisions.</p>`;
  }
  return rulingOf(ruling, ruling.band ? ` (${ruling.band})` : "");
}

/** What people decided about documents and issues that have changed since. */
export function lapsedSection(view: View, { lapsed }: ReportModel): Content {
  const findings = lapsed.map((one) => {
    const { about } = one.ruling;
    const subject = about ? [about.issue_name, about.members.map((id) => file(view.path(id)))] : "A finding";
    return [subject, lapsedRuling(view, one), capitalised(one.why)];
  });
  const documents = lapsedDocuments(view.session).map(({ id, by }) => [
    file(view.path(id)),
    `Its links or details, as ${by} left them at Gate 1`,
    "The file was changed or has left the room",
  ]);
  const lead = "These count for nothing in the results. Each applies again if what it was about comes back.";
  return section("Rulings that no longer apply", {
    lead,
    items: table(["About", "Ruling", "Why"], [...findings, ...documents]),
  });
}

/** The decisions at Gate 2, newest first. */
export function frameworkRulings(view: View, { plan }: Reviewed): Content[][] {
  const decisions = decisionsAt(view.session.decisions, 2);
  return decisions.map(({ framework_id, ruling, by, note }, index) => {
    const before = decisions.slice(0, index).findLast((one) => one.framework_id === framework_id);
    const ruled = ruling === "approve" ? "Approved" : "Revision asked for";
    // A note that was left as it stood is its author's, and is in the author's row.
    const what = [
      ruling === before?.ruling ? note ? "Note changed" : "Note removed" : ruled,
      note !== before?.note && note,
    ];
    const about = framework_id === plan.framework_id ? "This framework" : "Another version of the framework";
    return [about, what.filter(Boolean).join(": "), by];
  }).reverse();
}

/** What was decided at Gates 1 and 2. */
export function decisionsSection(view: View, state: Reviewed): Content {
  const scans = scanRulings(view.session.decisions);
  const scannedBy = new Map(
    decisionsAt(view.session.decisions, 1).flatMap(({ scans, by }) => scans.map(({ id }) => [id, by])),
  );
  const details = [...view.merged.records.values()].flatMap(({ id, corrected_by }) => {
    if (corrected_by) return [[file(view.path(id)), "Details corrected", corrected_by]];
    return scans.get(id)?.record ? [[file(view.path(id)), "Details of the scan confirmed", scannedBy.get(id)]] : [];
  });
  const rows = [
    ["The families", "Confirmed", state.gate.confirmed.confirmed_by],
    ...details,
    ...frameworkRulings(view, state),
  ];
  return section("Other decisions", { items: table(["About", "Decision", "By"], rows) });
}
