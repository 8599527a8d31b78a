/**
 * Where a maker finds an issue absent, although a later document deletes or adds a clause on it. An absence has no quote
 * for a checker to refute, so a person must look.
 */

import type { Issue } from "../framework/framework.ts";
import type { Matter } from "../gates/decisions.ts";
import { surfaceToQuote } from "../metadata/corpus.ts";
import { wordsOf } from "../text/normalise.ts";
import { clauseAt } from "./clause.ts";
import { listNames, MAX_MENTIONS, passageAt, REFERENCE, type SecondLook } from "./later.ts";
import type { Passage } from "./material.ts";
import type { PlannedUnit } from "./units.ts";

/** How far before its verb a change names its clause, and how far after it the new words run. */
const [BEFORE_CHARS, AFTER_CHARS] = [200, 600];
const STEM_CHARS = 6;

const CHANGE = new RegExp(
  String.raw`\b(?:(?<removes>delet(?:e|ed|es|ing)|struck|stricken|strik(?:e|ing)|remov(?:ed|ing)|replac(?:ed|ing)|` +
    String
      .raw`omitted|restated|no\s+longer\s+appl\w+|no\s+further\s+force)|add(?:s|ed|ing)?|insert(?:s|ed|ing)?|to\s+read)\b`,
  "gi",
);

/** Finds the subject of an issue: the start of the longest word of its name, such as "liabil" or "contro". */
function subjectOf({ name }: Issue): RegExp | null {
  const [longest] = wordsOf(name).sort((a, b) => b.length - a.length);
  const stem = longest?.slice(0, STEM_CHARS).replace(/[^\p{L}\p{N}]/gu, ".");
  return stem ? new RegExp(stem, "giu") : null;
}

/** The numbers of the clauses of `ids` that speak of the subject. */
async function clausesOn(matter: Matter, { ids, subject }: { ids: string[]; subject: RegExp }): Promise<string[]> {
  const clauses = new Set<string>();
  for (const id of ids) {
    const text = (await surfaceToQuote(matter, id))?.text ?? "";
    for (const { index } of text.matchAll(subject)) clauses.add(clauseAt(text, index) ?? "");
  }
  return [...clauses].filter(Boolean);
}

/** The later words that put an `absent` in doubt. Null if there are none. */
export async function doubtAboutAbsence(
  matter: Matter,
  { unit, issue }: { unit: PlannedUnit; issue: Issue },
): Promise<SecondLook | null> {
  const order = (unit.family?.documents ?? []).filter((one) =>
    one.signing !== "draft" && !one.after_review_date && unit.readable.includes(one.document_id)
  );
  const subject = order.length > 1 && subjectOf(issue);
  if (!subject) return null;
  const mentions = new Map<string, Passage>();
  for (const { document_id, kind, links } of order) {
    const isChange = kind === "amendment" || kind === "side-letter" ||
      links.some(({ relation }) => relation === "amends" || relation === "side-letter-to");
    const surface = isChange && await surfaceToQuote(matter, document_id);
    if (!surface) continue;
    const ids = order.map((one) => one.document_id).filter((id) => id !== document_id);
    let clauses: string[] | undefined;
    for (const { index, groups } of surface.text.matchAll(CHANGE)) {
      const from = Math.max(0, index - BEFORE_CHARS);
      const start = from + surface.text.slice(from, index).search(/(?<=^|\n\s*\n)(?![^]*\n\s*\n)/);
      const words = surface.text.slice(start, index + AFTER_CHARS);
      const named = groups?.removes ? [...words.slice(0, index - start + BEFORE_CHARS).matchAll(REFERENCE)] : [];
      if (named.length > 0) clauses ??= await clausesOn(matter, { ids, subject });
      const removesOne = named.some(({ groups }) =>
        clauses?.some((clause) => listNames(groups?.numbers ?? "", [clause, clause]))
      );
      if (!removesOne && words.search(subject) < 0) continue;
      mentions.set(`${document_id} ${start}`, passageAt(document_id, { surface, start }));
    }
  }
  const reason = "a later document seems to delete or add a clause on the subject";
  return mentions.size > 0 ? { reason, mentions: [...mentions.values()].slice(-MAX_MENTIONS) } : null;
}
