import { z } from "zod";

/** How much a finding matters, the most first. */
export const BANDS = ["high", "medium", "low"] as const;

/** One of {@link BANDS}. */
export type Band = typeof BANDS[number];

const id = z.string().regex(/^[a-z0-9][a-z0-9-]{0,39}$/, "expected at most 40 small letters, digits and hyphens");
const text = z.string().trim().min(1);

const Choice = z.union([text, z.strictObject({ name: text, words: z.array(text).min(1) })]);

const ValueSpec = z.strictObject({
  type: z.enum(["date", "sum", "period", "choice", "text"]),
  description: text.describe("Which value is wanted"),
  choices: z.array(Choice).min(1).optional().describe("A quote must hold the choice's name, or one of its words"),
}).refine(
  ({ type, choices }) => (type === "choice") === (choices !== undefined),
  "give choices for a choice, and for no other type",
);

const Issue = z.strictObject({
  id,
  name: text,
  question: text,
  counts: z.array(text).min(1).describe("What makes the issue present"),
  does_not_count: z.array(text).describe("What looks like the issue and is not"),
  bands: z.strictObject({ high: text, medium: text, low: text }).describe("When a finding is in each band"),
  value: ValueSpec.optional().describe("A value to give with a finding, which its quote must contain"),
});

const Lens = z.strictObject({ id, name: text, issues: z.array(Issue).min(1) });

const areDistinct = (items: { id: string }[]): boolean => new Set(items.map(({ id }) => id)).size === items.length;

/** A lawyer's checklist. */
export const Framework = z.strictObject({
  $schema: z.string().optional(),
  name: text,
  version: text,
  description: text.describe("Whose side the review takes, and why it is done. Makers and checkers see this."),
  needs_families: z.boolean().describe("Whether a contract must be read with its amendments, as in diligence"),
  lenses: z.array(Lens).min(1),
}).refine(({ lenses }) => areDistinct(lenses), "two lenses have the same id")
  .refine(({ lenses }) => areDistinct(lenses.flatMap(({ issues }) => issues)), "two issues have the same id");

/** A lawyer's checklist. */
export type Framework = z.infer<typeof Framework>;

/** A group of issues that one maker answers together. */
export type Lens = z.infer<typeof Lens>;

/** The value that an issue asks for. */
export type ValueSpec = z.infer<typeof ValueSpec>;

/** One question, with the rules for answering it. */
export type Issue = z.infer<typeof Issue>;

/** The version of a framework that was changed in the form: `3` becomes `3, edit 1`, and that becomes `3, edit 2`. */
export function nextVersion(version: string): string {
  const [, base = version, edits = 0] = /^(.*), edit (\d+)$/s.exec(version) ?? [];
  return `${base}, edit ${Number(edits) + 1}`;
}
