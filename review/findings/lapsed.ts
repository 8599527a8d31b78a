/** What people decided about things that have since changed. It is shown, and never applied. */

import type { Framework } from "../framework/framework.ts";
import {
  decisionsAt,
  findingRulings,
  hasOwnValue,
  type Matter,
  pathsNamed,
  type StandingRuling,
} from "../gates/decisions.ts";
import { findingIdOf } from "./subject.ts";
import type { Unit } from "./units.ts";

/** A ruling or a note on a finding that no longer exists. */
export interface Lapsed {
  ruling: StandingRuling;
  why: string;
  /** The findings that took its place. */
  successors: string[];
  /** The documents that stand at the paths of those that it was about, with other bytes. */
  replacements: string[];
}

/** Whether a lapsed ruling said something else than the model now does, so that a person must look again. */
export function contradicts(
  { ruling }: Lapsed,
  now: { status: string; band: string | null; value: { text: string } | null },
): boolean {
  if (ruling.ruling !== null && (ruling.ruling !== now.status || ruling.band !== now.band)) return true;
  const hasValue = hasOwnValue(ruling) && (ruling.ruling ?? "present") === "present";
  return hasValue && (now.status !== "present" || ruling.value?.text !== now.value?.text);
}

/** The lapsed rulings, by the id of each finding that took the place of theirs. */
export function bySuccessor(lapsed: Lapsed[]): Map<string, Lapsed[]> {
  const found = new Map<string, Lapsed[]>();
  for (const one of lapsed) for (const id of one.successors) found.set(id, [...found.get(id) ?? [], one]);
  return found;
}

/** The rulings that fit no unit of the map under any issue of the framework. One outside the tier has not lapsed. */
export function lapsedRulings(matter: Matter, { units, framework }: { units: Unit[]; framework: Framework }): Lapsed[] {
  const unitOf = new Map(units.flatMap((unit) => unit.members.map((id) => [id, unit] as const)));
  const issues = new Map(framework.lenses.flatMap(({ issues }) => issues.map((issue) => [issue.id, issue] as const)));
  const paths = pathsNamed(matter.decisions);
  const idAt = new Map(matter.inventory.manifest.documents.map(({ id, path }) => [path, id]));
  return [...findingRulings(matter).values()].flatMap((ruling): Lapsed[] => {
    if (!ruling.about) {
      return [{ ruling, why: "it was made under an earlier plan, by annals 0.1.0", successors: [], replacements: [] }];
    }
    const { members, issue_id } = ruling.about;
    const gone = members.filter((id) => !matter.documents.has(id));
    const replacements = gone.flatMap((id) => idAt.get(paths.get(id) ?? "") ?? []);
    const now = [...new Set([...members, ...replacements].flatMap((id) => unitOf.get(id) ?? []))];
    const issue = issues.get(issue_id);
    const successors = issue ? now.map((unit) => findingIdOf(unit, issue)) : [];
    if (successors.includes(ruling.finding_id)) return [];
    const why = !issue
      ? "the issue has left the framework"
      : members.some((id) => !unitOf.has(id))
      ? "a document of the unit was changed or has left the room"
      : now[0]!.members.join() === members.join()
      ? "the issue was edited"
      : "the unit has other documents now";
    return [{ ruling, why, successors, replacements }];
  });
}

/** The documents that have left the room since a person corrected them, confirmed their scan or linked them. */
export function lapsedDocuments({ decisions, documents }: Matter): { id: string; by: string }[] {
  const named = decisionsAt(decisions, 1).flatMap(({ paths = {}, privilege = [], by }) =>
    Object.keys(paths).filter((id) => !documents.has(id) && !privilege.some((one) => one.document_id === id))
      .map((id) => ({ id, by }))
  );
  return [...new Map(named.map((one) => [one.id, one])).values()];
}
