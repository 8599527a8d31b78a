/** Each gate's form as annals hands it out. Handed in unchanged, it changes no ruling. */

import { bareLink } from "../families/link.ts";
import { issuesOf } from "../findings/plan.ts";
import { detailsOf } from "../gates/corrections.ts";
import { type Decision, rulingOnPlan } from "../gates/decisions.ts";
import type { FormOf } from "../gates/forms.ts";
import type { MapGate } from "../gates/map.ts";
import { standingRows } from "../pages/gate_1_standing.ts";
import type { View } from "../pages/view.ts";
import type { Reviewed } from "../state/state.ts";

/** How many decisions a form knows of. Those that cannot touch it are not counted, so that they do not replace it. */
function seenBy(gate: Decision["gate"], decisions: Decision[]): number {
  return decisions.findLastIndex((decision) => (decision.gate === 2) === (gate === 2)) + 1;
}

function privilegeRows(view: View, ids: string[]): FormOf<3>["privilege"] {
  return ids.map((document_id) => ({ about: view.path(document_id), document_id, ruling: null }));
}

/** Gate 1's form. Handing it in unchanged confirms the map and the standing, but no scan and no deferred lane. */
export function blankMapForm(view: View, { plan_id, edges, confirmed }: MapGate): FormOf<1> {
  const { imageReads, records, counts } = view.merged;
  const scans = imageReads.filter(({ id }) => !view.isHeld(id)).map(({ id, proposal }) => (
    { id, ruling: null, ...detailsOf(records.get(id) ?? proposal) }
  ));
  const approve_deferred = confirmed !== null && counts.deferred > 0;
  const seen = seenBy(1, view.session.decisions);
  const privilege = privilegeRows(view, view.holds.unruled());
  return {
    gate: 1,
    plan_id,
    seen,
    edges: edges.map(bareLink),
    scans,
    details: [],
    privilege,
    ...standingRows(view),
    approve_deferred,
  };
}

/** Gate 2's form. */
export function blankFrameworkForm({ session: { decisions } }: View, { plan }: Reviewed): FormOf<2> {
  const note = rulingOnPlan(decisions, plan)?.note ?? "";
  return { gate: 2, plan_id: plan.framework_id, seen: seenBy(2, decisions), ruling: null, note };
}

/** Gate 3's form, with a row for all that was referred to a person or has a ruling. A row can be added for any other. */
export function blankRulingsForm(
  view: View,
  { plan, review: { results_id, results, candidates } }: Reviewed,
): FormOf<3> {
  const [issues, units] = [issuesOf(plan), new Map(view.units.map((unit) => [unit.unit_id, unit]))];
  const open = results.filter(({ machine_status, ruling }) => machine_status === "unresolved" || ruling);
  return {
    gate: 3,
    plan_id: results_id,
    seen: seenBy(3, view.session.decisions),
    privilege: privilegeRows(view, candidates),
    findings: open.map(({ finding_id, unit_id, issue_id, ruling }) => ({
      about: `${issues.get(issue_id)!.name} in ${view.path(view.members(units.get(unit_id)!)[0]!)}`,
      finding_id,
      ruling: null,
      band: null,
      note: ruling?.note ?? "",
    })),
  };
}
