/** The part of a reader's job that is about standing: the signatures, the term, and the amendments that came before. */

import { z } from "zod";
import { anniversariesIn } from "../evidence/anniversary.ts";
import { dateAfterPeriod, SIGNINGS, type StandingEvidence, TERM_KINDS, TERM_PERIOD } from "../evidence/standing.ts";
import { termPassages } from "../evidence/term.ts";
import { parseValue, statesValue } from "../framework/values.ts";
import type { Problems } from "../jobs/problems.ts";
import { mainPart, OMISSION } from "../text/excerpt.ts";
import { type Citation, supportsDate, supportsName } from "../text/receipt.ts";
import type { Surface } from "../text/surface.ts";

/** A real calendar date, as `YYYY-MM-DD`. Its JSON Schema is kept simple, for servers that compile it to a grammar. */
export const isoDate: z.ZodString = z.string().describe("YYYY-MM-DD").refine(
  (text) => z.iso.date().safeParse(text).success,
  "expected a date as YYYY-MM-DD",
);

/** What a model says of a contract's term. */
export const TermAnswer = z.strictObject({
  kind: z.enum(TERM_KINDS),
  quote: z.string(),
  ends: isoDate.nullable(),
  period: z.string().nullable(),
  starts: z.strictObject({ value: isoDate, quote: z.string() }).nullable(),
});

/** What a reader says of a document's standing. */
export const StandingAnswer = z.strictObject({
  signing: z.strictObject({ value: z.enum(SIGNINGS), quote: z.string() }).nullable(),
  term: TermAnswer.nullable(),
  earlier_amendments: z.array(z.strictObject({ title: z.string(), dated: isoDate.nullable(), quote: z.string() })),
});

/** What a model is told about the term. */
export const TERM_PROMPT =
  `term: when the contract ends. For an amendment, a side letter or a notice, give it only if this document sets \
or changes that. Null if it says nothing of it, as in a sale that is performed once. term_passages, if given, has what the \
rest of the document says of it. kind:
- fixed: it ends on a day, with no renewal. A right to terminate early does not matter.
- extendable: it ends on a day, but a party may renew it, or it renews a limited number of times.
- continuing: it has no end, or renews by itself again and again until somebody gives notice.
- terminated: this document ends another contract, or gives notice that it will not be renewed. A warning of breach \
does not, nor does ending only an order or a part of the contract.
If the quote states the last day, give it as ends. If it states a length instead, give that as period, such as 3 years \
or 90 days, and give the day from which it runs as starts, with a quote of its own. Do no arithmetic: leave null \
whatever is not stated, is redacted, or depends on an event.`;

/** What a reader is told about standing. */
export const STANDING_PROMPT = `standing.signing, with a quote of the legend or the signature line:
- signed: it bears the signature of each side that must sign, in ink, as "/s/ Name" or electronically.
- draft: it is marked as a draft, a form or a proposal, and nobody has signed it.
- unsigned: a side's place to sign is blank. Ignore witnesses, and the blank forms among its exhibits.
Null if you cannot see, as when the text leaves out the signatures or could not show one made in ink.

standing.${TERM_PROMPT}

standing.earlier_amendments: each amendment or side letter that this document recites as already made to the contract \
that it belongs to. The one quote must contain its title as you give it, and its date if stated. Leave out those of a \
contract that this one restates or replaces.`;

/** The passages about the term that `excerpt` lacks, as a field of a reader's input. */
export function termInput(surface: Surface, excerpt: string): { term_passages?: { text: string } } {
  const { start, end } = mainPart(surface);
  const text = surface.text.slice(start, end);
  const passages = termPassages(text).map((span) => text.slice(span.start, span.end).toWellFormed())
    .filter((passage) => !excerpt.includes(passage));
  return passages.length > 0 ? { term_passages: { text: passages.join(OMISSION) } } : {};
}

/** Finds a quote, and checks that it holds the name and the date that are claimed. */
type Cite = (field: string, claimed: { quote: string; name?: string; dated?: string | null }) => Citation | null;

/** The {@link Cite} for one document. With no surface, it was read from images. */
export function citer(surface: Surface | null, problems: Problems): Cite {
  return (field, claimed) => {
    const { quote, name, dated } = claimed;
    const citation = problems.cite(field, { surface, quote });
    if (citation && name !== undefined && !supportsName(citation.quote, name)) {
      problems.add("quote-unsupported", `${field}: the quote does not contain the name or title as you give it`);
    }
    if (citation && dated && !supportsDate(citation.quote, dated)) {
      problems.add("quote-unsupported", `${field}: the quote does not state the day, month and year that you give`);
    }
    return citation;
  };
}

/** The term in an answer. An end that is given by a length is worked out here. */
export function termRead(
  { kind, quote, ends, period, starts }: z.infer<typeof TermAnswer>,
  { cite, problems }: { cite: Cite; problems: Problems },
): StandingEvidence<Citation | null>["term"] {
  const receipt = cite("term", { quote, dated: ends });
  if (kind === "continuing") return { kind, ends: null, receipts: [receipt] };
  if (ends || !period || !starts) return { kind, ends, receipts: [receipt] };
  const value = parseValue(TERM_PERIOD, period);
  const isStatedIn = (words: string): boolean =>
    value !== null && (statesValue(words, { spec: TERM_PERIOD, value }) ||
      (value.unit === "year" && anniversariesIn(words).some((years) => years === value.amount)));
  if (receipt && !isStatedIn(receipt.quote)) {
    problems.add("quote-unsupported", "term: the quote does not state the period as a number and a unit");
  }
  const from = cite("term.starts", { quote: starts.quote, dated: starts.value });
  return { kind, ends: dateAfterPeriod(starts.value, period), receipts: [receipt, from] };
}

/** The evidence in a reader's answer. */
export function standingRead(
  { signing, term, earlier_amendments }: z.infer<typeof StandingAnswer>,
  { cite, problems }: { cite: Cite; problems: Problems },
): StandingEvidence<Citation | null> {
  return {
    signing: signing && { value: signing.value, receipt: cite("standing.signing", signing) },
    term: term && termRead(term, { cite, problems }),
    recitals: earlier_amendments.map(({ title, dated, quote }, i) => (
      { title, dated, receipt: cite(`standing.earlier_amendments[${i}]`, { quote, name: title, dated }) }
    )),
  };
}
