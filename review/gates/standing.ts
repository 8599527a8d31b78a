/** What a person can decide about standing at Gate 1. The rulings are laid over the reads, and never change those. */

import { z } from "zod";
import { type Signing, SIGNINGS, TERM_KINDS, type TermKind } from "../evidence/standing.ts";
import { isoDate } from "../metadata/read_standing.ts";

const about = z.string().optional().describe("What was read, for whoever fills it in. It is not read back.");

/** The rows of Gate 1's form that are about standing. The ruling `none` withdraws the last one. */
export const STANDING_ROWS = {
  signatures: z.array(z.strictObject({ about, id: z.string(), ruling: z.enum([...SIGNINGS, "none"]).nullable() }))
    .optional(),
  terms: z.array(z.strictObject({
    about,
    id: z.string().describe("Any document of the unit"),
    ruling: z.enum([...TERM_KINDS, "unknown", "none"]).nullable(),
    ends: isoDate.nullable(),
  })).optional(),
  gaps: z.array(z.strictObject({ about, gap_id: z.string(), ruling: z.enum(["not-needed", "none"]).nullable() }))
    .optional(),
};

/** The rulings on standing in one decision. Null withdraws an earlier one. */
export interface StandingRulings {
  signatures: { id: string; ruling: Signing | null }[];
  /** Each holds only while the unit has these documents, so that it cannot hide a notice that arrives later. */
  terms: { members: string[]; ruling: TermKind | "unknown" | null; ends: string | null }[];
  gaps: { gap_id: string; ruling: "not-needed" | null }[];
}

/** The rulings that stand: by a document's id, by a unit's members joined with commas, and by a gap's id. */
export type RulingsInForce = { [K in keyof StandingRulings]: Map<string, StandingRulings[K][number] & { by: string }> };

/** The rulings that stand after Gate 1's `decisions`. */
export function standingRulings(decisions: { by: string; standing?: StandingRulings }[]): RulingsInForce {
  const latest = <Row extends { ruling: unknown }>(
    rowsOf: (all: StandingRulings) => Row[],
    keyOf: (row: Row) => string,
  ) => {
    const rows = decisions.flatMap(({ standing, by }) =>
      standing ? rowsOf(standing).map((row) => ({ ...row, by })) : []
    );
    return new Map([...new Map(rows.map((row) => [keyOf(row), row]))].filter(([, { ruling }]) => ruling !== null));
  };
  return {
    signatures: latest(({ signatures }) => signatures, ({ id }) => id),
    terms: latest(({ terms }) => terms, ({ members }) => members.join()),
    gaps: latest(({ gaps }) => gaps, ({ gap_id }) => gap_id),
  };
}
