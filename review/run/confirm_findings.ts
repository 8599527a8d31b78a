/** What a form for Gate 3 decides about findings. A row changes only what it states. */

import type { Result } from "../findings/review.ts";
import { aboutOf, findingIdOf } from "../findings/subject.ts";
import { type Unit, unitsOf } from "../findings/units.ts";
import { enteredValue } from "../framework/entered.ts";
import type { Issue } from "../framework/framework.ts";
import { VALUE_FORMS } from "../framework/values.ts";
import { type FindingRuling, findingRulings, hasOwnValue, sameRuling, sameValue } from "../gates/decisions.ts";
import type { FormOf } from "../gates/forms.ts";
import { View } from "../pages/view.ts";
import type { Session } from "../state/session.ts";
import type { State } from "../state/state.ts";
import type { Changes } from "./changes.ts";

type Row = FormOf<3>["findings"][number];

interface Context {
  session: Session;
  state: State;
  changes: Changes;
}

/** One finding as it stands. `result` is missing while the makers are not done. */
interface Standing {
  issue: Issue;
  what: string;
  before?: FindingRuling;
  result?: Result;
}

/** Every finding that the last plan's framework makes of the plan's units or of the map's, by its id. */
function subjectsOf({ session: { reviewPlan: plan }, state: { gate } }: Context): Map<string, [Unit, Issue]> {
  const units = [...plan?.units ?? [], ...plan?.parked ?? [], ...gate ? unitsOf(gate.map) : []];
  const issues = plan?.framework.lenses.flatMap(({ issues }) => issues) ?? [];
  const distinct = new Map(units.map((unit) => [unit.members.join(), unit]));
  return new Map(
    [...distinct.values()].flatMap((unit) => issues.map((issue) => [findingIdOf(unit, issue), [unit, issue]])),
  );
}

/** What a row makes of the value. One that is the model's own is not a person's, and follows the model's answer. */
function valueOf(row: Row, standing: Standing, changes: Changes): Pick<FindingRuling, "value" | "no_value"> {
  const { issue, what, before, result } = standing;
  if (!row.value && !row.no_value) {
    const isKept = row.value === undefined && row.ruling !== "none";
    return isKept ? { value: before?.value ?? null, no_value: before?.no_value } : { value: null };
  }
  if (!issue.value) throw changes.invalid(`${what} takes no value`);
  if (row.value && row.no_value) throw changes.invalid(`${what} cannot have both a value and no_value`);
  const claimed = result?.finding?.assessment?.value;
  if (!row.value) return claimed || !result || before?.no_value ? { value: null, no_value: true } : { value: null };
  // A page states the value that it shows, which annals wrote itself.
  const value = [before?.value, claimed].find((one) => one?.text === row.value) ?? enteredValue(issue.value, row.value);
  if (!value) {
    throw changes.invalid(
      `the value for ${what} must be ${VALUE_FORMS[issue.value.type]}, and nothing more; put the rest in a note`,
    );
  }
  return { value: value.text === claimed?.text && value.text !== before?.value?.text ? null : value };
}

/** Each field that `ruled` changes, with the change in words. */
function changedFields(before: FindingRuling | undefined, ruled: FindingRuling): Map<string, string> {
  const { ruling, band, note, value } = ruled;
  const changed = new Map<string, string>();
  if (!sameRuling(before, ruled)) {
    const stated = ruling === "unresolved" ? "left open" : `ruled ${ruling}${band ? `, ${band}` : ""}`;
    changed.set("ruling", ruling === null ? "ruling withdrawn" : stated);
  }
  if (!sameValue(before, ruled)) {
    changed.set(
      "value",
      value ? "value recorded" : hasOwnValue(ruled) ? "value cleared" : "the model's value restored",
    );
  }
  if (note !== (before?.note ?? "")) changed.set("note", note ? "note recorded" : "note removed");
  return changed;
}

/** The rulings that `rows` change, each as it then stands in full. */
export function findingsOf(rows: Row[], context: Context): FindingRuling[] {
  const { session, changes, state: { merged, related, gate, review } } = context;
  const [earlier, subjects] = [findingRulings(session), subjectsOf(context)];
  const results = new Map(review?.results.map((result) => [result.finding_id, result]));
  const view = gate && related && new View(session, { merged, related, gate });
  return rows.flatMap((row) => {
    const finding_id = session.formerFindings[row.finding_id]?.finding_id ?? row.finding_id;
    const [before, result] = [earlier.get(finding_id), results.get(finding_id)];
    const note = row.note ?? before?.note ?? "";
    if (!row.ruling && !row.band && !row.value && !row.no_value && note === (before?.note ?? "")) return [];
    const [unit, issue] = subjects.get(finding_id) ?? [];
    if (!unit || !issue) throw changes.stale(`${finding_id} is no finding of the run's present units and issues`);
    const what = `${issue.name} in ${changes.holds.path((view?.members(unit) ?? unit.members)[0]!)}`;
    const stated = row.ruling ? row : { ruling: before?.ruling ?? null, band: row.band ?? before?.band ?? null };
    const ruling = stated.ruling === "none" ? null : stated.ruling;
    if ((ruling === "present" || ruling === "deleted") !== (stated.band !== null)) {
      throw changes.invalid(`${what} must have a band if it is ruled present or deleted, and otherwise none`);
    }
    const valued = valueOf(row, { issue, what, before, result }, changes);
    const ruled = { finding_id, ruling, band: stated.band, ...valued, note, about: aboutOf(unit, issue) };
    const changed = changedFields(before, ruled);
    if (changed.size === 0) return [];
    const how = [...changed.values()].join("; ");
    changes.add(`finding ${finding_id}`, { what, how, ids: unit.members, fields: [...changed.keys()] });
    if (changed.has("value") && hasOwnValue(ruled) && (ruling ?? result?.machine_status) !== "present") {
      throw changes.invalid(`${what} has a value, so it must be ruled present`);
    }
    return [ruled];
  });
}
