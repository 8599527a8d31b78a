/** What the reports that a person asked for said, so that the next can say what changed. */

import { damaged } from "../../lib/base/errors.ts";
import { contentId, type RunFiles, stableJson } from "../base/files.ts";
import type { Signing } from "../evidence/standing.ts";
import type { FamilyTerm, Standing } from "../families/standing.ts";
import { issuesOf } from "../findings/plan.ts";
import type { Result } from "../findings/review.ts";
import { openGaps, Standings } from "../findings/standings.ts";
import { meaningOf } from "../findings/subject.ts";
import type { Unit } from "../findings/units.ts";
import type { Matter } from "../gates/decisions.ts";
import type { Reviewed } from "./state.ts";

const ISSUED_PATH = "issued.json";

/** What a cell of the matrix says. */
export type Outcome = Pick<Result, "status" | "band"> & { value: string | null };

/** What a report says of a unit's standing. It has no word of a document, since it outlasts a hold. */
export interface StatedStanding {
  status: Standing["status"];
  term: Pick<FamilyTerm, "kind" | "ends">;
  /** Of the main contract. */
  signing: Signing | null;
  /** The ids of the gaps that nobody has waived. */
  gaps: string[];
}

/** What one report said. */
export interface Edition {
  issues: Record<string, { name: string; meaning: string }>;
  /** The day on which standing is stated. A plan of annals 0.2.0 or before has none. */
  as_of?: string;
  units: (Unit & { paths: string[]; outcomes: Record<string, Outcome>; standing?: StatedStanding })[];
}

/** A report that was asked for. Before 0.3.0 it had no number and no date. */
export interface Report extends Edition {
  number?: number;
  /** The day on which it was last asked for, as YYYY-MM-DD. */
  dated?: string;
}

/** The last report that was asked for, and the earlier ones with which it is compared. */
export interface Issued {
  latest: Report;
  /** The last that said something else. */
  previous: Report | null;
  /** The last that was about other documents or issues, or else the first. */
  base?: Report;
}

function statedStanding(standings: Standings, { unit_id, as_of }: { unit_id: string; as_of: string }): StatedStanding {
  const standing = standings.get({ unit_id });
  return {
    status: standings.on(as_of, { unit_id }).status,
    term: { kind: standing.term.kind, ends: standing.term.ends },
    signing: standings.member(standing.head)?.signing ?? null,
    gaps: openGaps(standing).map(({ gap_id }) => gap_id),
  };
}

/** What a report of this review says. */
export function editionOf(matter: Matter, state: Reviewed): Edition {
  const { plan, plan: { as_of }, review } = state;
  const standings = Standings.of(matter, state);
  const results = Map.groupBy(review.results, ({ unit_id }) => unit_id);
  const issues = [...issuesOf(plan)].map(([id, issue]) => [id, { name: issue.name, meaning: meaningOf(issue) }]);
  const units = [...plan.units, ...plan.parked].map(({ unit_id, members }) => {
    const outcomes = results.get(unit_id)!.map((
      { issue_id, status, band, value },
    ) => [issue_id, { status, band, value: value?.text ?? null }]);
    const isHeld = results.get(unit_id)!.some(({ status }) => status === "held" || status === "withheld");
    return {
      unit_id,
      members,
      paths: members.map((id) => matter.documents.get(id)!.path),
      outcomes: Object.fromEntries(outcomes),
      ...as_of && !isHeld && { standing: statedStanding(standings, { unit_id, as_of }) },
    };
  });
  return { issues: Object.fromEntries(issues), ...as_of && { as_of }, units };
}

/** Whether two reports say the same. */
export const saysTheSame = (a: Edition, b: Edition): boolean =>
  stableJson([a.issues, a.as_of, a.units]) === stableJson([b.issues, b.as_of, b.units]);

const subjectOf = ({ issues, units }: Edition): string => stableJson([issues, units.map(({ members }) => members)]);

/** What a run has issued once a report says `edition`. A ruling leaves the base where it is, and so erases no change. */
export function withEdition(issued: Issued | null, edition: Edition & { dated?: string }): Issued {
  if (!issued) return { latest: { ...edition, number: 1 }, previous: null };
  const { latest, previous, base } = issued;
  const number = latest.number ?? (previous ? 2 : 1);
  if (saysTheSame(latest, edition)) return { ...issued, latest: { ...edition, number } };
  const isSameSubject = subjectOf(latest) === subjectOf(edition);
  return {
    latest: { ...edition, number: number + 1 },
    previous: latest,
    base: isSameSubject ? base ?? previous ?? latest : latest,
  };
}

/** What a run has issued, or null if no report was ever asked for. */
export async function loadIssued(run: RunFiles): Promise<Issued | null> {
  const stored = await run.readJson<{ issued: Issued; seal: string }>(ISSUED_PATH);
  if (stored === null || stored.seal === contentId(stored.issued ?? null)) return stored?.issued ?? null;
  throw damaged(`Cannot use ${ISSUED_PATH}: it was changed; delete it, and the next report lists no changes`);
}

/** Stores what a run has issued. */
export function keepIssued(run: RunFiles, issued: Issued): Promise<void> {
  return run.writeJson(ISSUED_PATH, { issued, seal: contentId(issued) });
}
