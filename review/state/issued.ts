/** What the reports that a person asked for said, so that the next can say what changed. */

import { damaged } from "../../lib/base/errors.ts";
import { contentId, type RunFiles, stableJson } from "../base/files.ts";
import { issuesOf, type ReviewPlan } from "../findings/plan.ts";
import type { Result, Review } from "../findings/review.ts";
import { meaningOf } from "../findings/subject.ts";
import type { Unit } from "../findings/units.ts";
import type { Matter } from "../gates/decisions.ts";

const ISSUED_PATH = "issued.json";

/** What a cell of the matrix says. */
export type Outcome = Pick<Result, "status" | "band"> & { value: string | null };

/** What one report said. */
export interface Edition {
  issues: Record<string, { name: string; meaning: string }>;
  units: (Unit & { paths: string[]; outcomes: Record<string, Outcome> })[];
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

/** What a report of this review says. */
export function editionOf({ documents }: Matter, { plan, review }: { plan: ReviewPlan; review: Review }): Edition {
  const results = Map.groupBy(review.results, ({ unit_id }) => unit_id);
  const issues = [...issuesOf(plan)].map(([id, issue]) => [id, { name: issue.name, meaning: meaningOf(issue) }]);
  const units = [...plan.units, ...plan.parked].map(({ unit_id, members }) => {
    const outcomes = results.get(unit_id)!.map((
      { issue_id, status, band, value },
    ) => [issue_id, { status, band, value: value?.text ?? null }]);
    return {
      unit_id,
      members,
      paths: members.map((id) => documents.get(id)!.path),
      outcomes: Object.fromEntries(outcomes),
    };
  });
  return { issues: Object.fromEntries(issues), units };
}

/** Whether two reports say the same. */
export const saysTheSame = (a: Edition, b: Edition): boolean =>
  stableJson([a.issues, a.units]) === stableJson([b.issues, b.units]);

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
