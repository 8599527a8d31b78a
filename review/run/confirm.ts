/** Turns a person's form into a decision. `review confirm` and `review open` both record through this. */

import { refused } from "../../lib/base/errors.ts";
import { Holds, withdrawHeld } from "../findings/privilege.ts";
import {
  appendDecision,
  type FrameworkDecision,
  type PrivilegeRuling,
  privilegeRulings,
  rulingOnPlan,
  type Signed,
} from "../gates/decisions.ts";
import type { Form, FormOf } from "../gates/forms.ts";
import type { Session } from "../state/session.ts";
import { isSettled, type State, stateOf } from "../state/state.ts";
import { publish } from "./advance.ts";
import { Changes } from "./changes.ts";
import { findingsOf } from "./confirm_findings.ts";
import { mapDecision } from "./confirm_map.ts";

interface Context {
  session: Session;
  state: State;
  changes: Changes;
}

function frameworkDecision(
  form: FormOf<2>,
  { session, state, changes }: Context,
): Omit<FrameworkDecision, keyof Signed> {
  const { plan } = state;
  const before = plan && rulingOnPlan(session.decisions, plan);
  if (!plan || !(before || (isSettled(state) && plan.tier === "sample"))) {
    throw refused('Cannot confirm Gate 2: the run is not at that gate; see "annals review status"');
  }
  if (form.plan_id !== plan.framework_id) throw changes.stale("the file is about another framework than the run's");
  const ruling = form.ruling ?? before?.ruling;
  if (!ruling) throw changes.invalid('the file has no ruling; it must be "approve" or "revise"');
  const note = form.note ?? before?.note ?? "";
  const fields = [ruling !== before?.ruling && "ruling", note !== (before?.note ?? "") && "note"].filter((one) =>
    one !== false
  );
  if (fields.length > 0) {
    const how = ruling === before?.ruling ? "note changed" : ruling === "approve" ? "approved" : "to be revised";
    changes.add(`framework ${plan.framework_id}`, { what: "the framework", how, fields });
  }
  return { gate: 2, framework_id: plan.framework_id, ruling, note };
}

function privilegeOf(rows: FormOf<3>["privilege"], { session, changes }: Context): PrivilegeRuling[] {
  const earlier = privilegeRulings(session.decisions);
  return rows.flatMap(({ document_id, ruling }) => {
    if (!ruling || ruling === earlier.get(document_id)?.ruling) return [];
    const what = `privilege in ${changes.file(document_id)}`;
    const stays = ruling === "not-privileged" && changes.holds.heldAround(document_id).length > 0;
    const how = ruling.replace("-", " ") + (stays ? ', but held with the file that it came in, unless "released"' : "");
    changes.add(`privilege ${document_id}`, { what, how, ids: [document_id] });
    return [{ document_id, ruling }];
  });
}

function checkOrder({ gate, saved }: Form, { by, context }: { by: string; context: Context }): void {
  const newer = saved &&
    context.session.decisions.some((one) =>
      one.gate === gate && one.saved && one.saved.at > saved.at && (one.saved.page === saved.page || one.by === by)
    );
  if (newer) throw context.changes.stale("a file that was saved later has been recorded already");
}

/** Records what `by` decided in `form`, and brings the run up to date. `changes` says what is different, if anything. */
export async function confirm(
  session: Session,
  { state, form, by }: { state: State; form: Form; by: string },
): Promise<{ state: State; changes: string[] }> {
  const changes = new Changes(session, new Holds(session), form);
  const context = { session, state, changes };
  checkOrder(form, { by, context });
  const privilege = form.gate === 2 ? [] : privilegeOf(form.privilege ?? [], context);
  const unsigned = form.gate === 1
    ? { ...mapDecision(form, context), privilege }
    : form.gate === 2
    ? frameworkDecision(form, context)
    : { gate: form.gate, privilege, findings: findingsOf(form.findings, context) };
  const isConfirming = form.gate === 1 && !state.gate?.confirmed;
  if (isConfirming || changes.list.length > 0) {
    const signed = { by, plan_id: form.plan_id, saved: form.saved, paths: changes.paths };
    const decision = { ...unsigned, ...signed, changed: changes.changed };
    await withdrawHeld({ ...session, decisions: [...session.decisions, decision] });
    await appendDecision(session.run, { decisions: session.decisions, decision });
    state = await stateOf(session);
  } else if (form.gate === 3 && ![...form.privilege, ...form.findings].some(({ ruling }) => ruling) && !form.saved) {
    throw changes.invalid("the file holds no ruling, and no new note");
  }
  await publish(session, { state, recorded: form });
  return {
    state,
    changes: [...isConfirming ? ["The families: confirmed"] : [], ...changes.list.map(({ text }) => text)],
  };
}
