/** Turns a person's form into a decision. `review confirm` and `review open` both record through this. */

import { refused } from "../../lib/base/errors.ts";
import { withdrawOutputs } from "../base/artifacts.ts";
import { Holds, withContents } from "../findings/privilege.ts";
import { aboutOf, findingIdOf } from "../findings/subject.ts";
import { type Unit, unitsOf } from "../findings/units.ts";
import type { Issue } from "../framework/framework.ts";
import { parseValue, type Value, VALUE_FORMS } from "../framework/values.ts";
import {
  appendDecision,
  type FindingRuling,
  findingRulings,
  type FrameworkDecision,
  type PrivilegeRuling,
  privilegeRulings,
  rulingOnPlan,
  sameRuling,
  type Signed,
} from "../gates/decisions.ts";
import type { Form, FormOf } from "../gates/forms.ts";
import { View } from "../pages/view.ts";
import type { Session } from "../state/session.ts";
import { isSettled, type State, stateOf } from "../state/state.ts";
import { publish } from "./advance.ts";
import { Changes } from "./changes.ts";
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
  if (ruling !== before?.ruling || form.note !== before.note) {
    const how = ruling === before?.ruling ? "note changed" : ruling === "approve" ? "approved" : "to be revised";
    changes.add(`framework ${plan.framework_id}`, { what: "the framework", how });
  }
  return { gate: 2, framework_id: plan.framework_id, ruling, note: form.note };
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

/** Every finding that the last plan's framework makes of the plan's units or of the map's, by its id. */
function subjectsOf({ session: { reviewPlan: plan }, state: { gate } }: Context): Map<string, [Unit, Issue]> {
  const units = [...plan?.units ?? [], ...plan?.parked ?? [], ...gate ? unitsOf(gate.map) : []];
  const issues = plan?.framework.lenses.flatMap(({ issues }) => issues) ?? [];
  return new Map(units.flatMap((unit) => issues.map((issue) => [findingIdOf(unit, issue), [unit, issue]])));
}

function valueIn(written: string, { issue, what, changes }: { issue: Issue; what: string; changes: Changes }): Value {
  if (!issue.value) throw changes.invalid(`${what} takes no value`);
  const value = parseValue(issue.value, written);
  if (!value) throw changes.invalid(`the value for ${what} must be ${VALUE_FORMS[issue.value.type]}`);
  return value;
}

function inWords({ ruling, band, value }: FindingRuling): string {
  if (ruling === null) return "ruling withdrawn";
  return ruling === "unresolved"
    ? "left open"
    : [`ruled ${ruling}`, band, value && "with a value"].filter(Boolean).join(", ");
}

/** A row changes only what it states: with no ruling it keeps the last one, and with no note the last note. */
function findingsOf(rows: FormOf<3>["findings"], context: Context): FindingRuling[] {
  const { session, changes } = context;
  const [earlier, subjects] = [findingRulings(session), subjectsOf(context)];
  const { merged, related, gate } = context.state;
  const view = gate && new View(session, { merged, related: related!, gate });
  return rows.flatMap((row) => {
    const finding_id = session.formerFindings[row.finding_id]?.finding_id ?? row.finding_id;
    const before = earlier.get(finding_id);
    const note = row.note ?? before?.note ?? "";
    if (!row.ruling && !row.band && !row.value && note === (before?.note ?? "")) return [];
    const [unit, issue] = subjects.get(finding_id) ?? [];
    if (!unit || !issue) throw changes.stale(`${finding_id} is no finding of the run's present units and issues`);
    const what = `${issue.name} in ${changes.holds.path((view?.members(unit) ?? unit.members)[0]!)}`;
    const stated = row.ruling ? row : { ruling: before?.ruling ?? null, band: row.band ?? before?.band ?? null };
    const ruling = stated.ruling === "none" ? null : stated.ruling;
    if ((ruling === "present") !== (stated.band !== null)) {
      throw changes.invalid(`${what} must have a band if it is ruled present, and otherwise none`);
    }
    if (row.value && ruling !== "present") throw changes.invalid(`${what} has a value, so it must be ruled present`);
    const kept = ruling === "present" && row.value === undefined ? before?.value ?? null : null;
    const value = row.value ? valueIn(row.value, { issue, what, changes }) : kept;
    const ruled = { finding_id, ruling, band: stated.band, value, note, about: aboutOf(unit, issue) };
    const noted = note !== (before?.note ?? "") && (note ? "note recorded" : "note removed");
    const how = [!sameRuling(before, ruled) && inWords(ruled), noted].filter(Boolean).join("; ");
    if (how) changes.add(`finding ${finding_id}`, { what, how, ids: unit.members });
    return how ? [ruled] : [];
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
    const decision = { ...unsigned, ...signed, changed: changes.list.map(({ key }) => key) };
    const holding = privilege.filter(({ document_id, ruling }) =>
      ruling === "privileged" || (ruling === "not-privileged" && changes.holds.heldAround(document_id).length > 0)
    );
    await withdrawOutputs(session.run, { held: withContents(session, holding.map(({ document_id }) => document_id)) });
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
