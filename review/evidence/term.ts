/** The term of a contract, where a plain sentence states it. Anything less plain is left to a reader or a person. */

import { findDates } from "../text/dates.ts";
import { dateAfterPeriod, type TermKind } from "./standing.ts";
import { type Span, withoutAsides } from "./vocabulary.ts";

/** What renews a term follows it within this. */
const RENEWAL_CHARS = 700;
const MAX_SENTENCE_CHARS = 500;

/** A reader is shown at most this much of what a document says about its term. */
const MAX_SHOWN_CHARS = 8_000;

const CONTRACT = String.raw`(?:[A-Z]\w+\s+){0,3}(?:Agreement|Contract|Lease|License|Licence)`;
const OPENING = new RegExp(
  String
    .raw`(?<!\b(?:[Dd]uring|[Tt]hroughout|[Ff]or)\s{1,9})\b(?:[Tt]he\s+(?:[Ii]nitial\s+)?[Tt]erm\s+of\s+(?:this|the)\s+${CONTRACT}|` +
    String.raw`This\s+${CONTRACT}\s+(?:runs|continues|expires|ends|(?:shall|will)\s+` +
    String.raw`(?:commence|begin|continue|remain|run|expire|(?:be|become)\s+effective)))\b`,
  "g",
);

const LENGTH =
  /\b(?:for|be|is)\s+(?:an?\s+(?:initial\s+)?(?:period|term)\s+of\s+)?([\w-]+(?:\s+\(\d+\))?\s+(?:year|month)s?)\b/;
const END_CUE = /\b(?:until|through|(?:expir|end|terminat)\w*\s+on)\s+(?:and\s+including\s+)?$/i;
const OWN_DATE =
  /\b(?:from|after|on|as\s+of)\s+the\s+date\s+(?:hereof|above|of\s+this\s+\w+|first\s+(?:above\s+written|written\s+above))/gi;
const OTHER_START = /\b(?:from|after|following|commenc\w+|begin\w*|start\w*|effective|upon|earlier|later)\b/i;
const RENEWAL = /\brenew|\bexten(?:d|sion)|\bthereafter\b|\byear\s+to\s+year\b/i;

/** Words about how long a contract runs. "During the term of this Agreement" says nothing of that. */
const TERM_WORDS = new RegExp(
  [
    String
      .raw`(?<!\b(?:during|throughout|for)\s{1,9}the\s{1,9})term\s+(?:of\s+th(?:is|e)|hereof|thereof|shall|will|means)`,
    String
      .raw`(?:initial|renewal|original)\s+term|(?<=["“])term(?=["”])|term\s+(?:is|of)\s+(?:hereby|extended|\S+\s+\(\d+\))`,
    String
      .raw`(?:shall|will)\s+(?:expire|(?:continue|remain|be)\s+(?:[a-z]+\s+){0,6}(?:until|through|for\s+(?:an?|\S+\s+\(\d+\))))`,
    String.raw`runs\s+for|automatically\s+(?:be\s+)?(?:renew|extend)\w*|renew\w*\s+automatically|year\s+to\s+year`,
    String.raw`(?:expiration|expiry|maturity|termination)\s+date["”]?\s*(?:means|shall|is)|hereby\s+terminat\w+`,
    String
      .raw`(?:agreement|contract|lease)\s+(?:is|shall|will)\s+(?:hereby\s+|be\s+)?(?:extended|renewed|commence|terminate\s+on)`,
  ].map((words) => String.raw`\b(?:${words})\b`).join("|"),
  "gi",
);

/** A term, and the sentence that states it. */
export interface FoundTerm extends Span {
  kind: TermKind;
  ends: string | null;
}

function sentenceFrom(text: string, start: number): Span {
  const rest = text.slice(start, start + MAX_SENTENCE_CHARS);
  const end = /(?<!\b(?:Inc|No|Co|Ltd|Corp))\.(?=\s|$)|\n\n/.exec(rest);
  return { start, end: start + (end ? end.index + end[0].trim().length : rest.replace(/\s+\S*$/, "").length) };
}

/** The day on which `sentence` ends a term: one that it states, or a length that runs from the document's own date. */
function endOf(sentence: string, dated: string | null): string | null {
  if (/\b(?:later|earlier|last|first)\s+(?:of|to\s+occur)\b|\bwhichever\b/i.test(sentence)) return null;
  const dates = findDates(sentence);
  const stated = dates.filter(({ start }) => END_CUE.test(sentence.slice(0, start)));
  if (stated.length > 0) {
    return stated.length === 1 && stated[0]!.readings.length === 1 ? stated[0]!.readings[0]! : null;
  }
  const length = LENGTH.exec(sentence)?.[1];
  const rest = withoutAsides(sentence).replace(OWN_DATE, "").replace(/\b(?:commenc|begin)\w*\s+(?=,|and\b)/i, "");
  return length && dated && dates.length === 0 && !OTHER_START.test(rest) ? dateAfterPeriod(dated, length) : null;
}

/** The term that a contract dated `dated` gives itself. If it speaks of renewal anywhere, the end is not taken as fixed. */
export function findTerm(text: string, dated: string | null): FoundTerm | null {
  for (const { index } of text.matchAll(OPENING)) {
    const span = sentenceFrom(text, index!);
    const ends = endOf(text.slice(span.start, span.end), dated);
    if (ends === null) continue;
    const mayRenew = RENEWAL.test(text.slice(span.start, span.end + RENEWAL_CHARS)) ||
      /\brenew|\bexten\w+\s+(?:of\s+)?(?:the\s+)?(?:term|this)\b/i.test(text);
    return { kind: mayRenew ? "extendable" : "fixed", ends, ...span };
  }
  return null;
}

/** The first words about a term, as one whose end is not known. Null if `text` has none. */
export function findTermMention(text: string): FoundTerm | null {
  const start = [text.search(TERM_WORDS), text.search(OPENING)].find((at) => at >= 0);
  return start === undefined ? null : { kind: "extendable", ends: null, ...sentenceFrom(text, start) };
}

/** The ranges of `text` that seem to be about its term, in order, for a reader who is not shown the whole. */
export function termPassages(text: string): Span[] {
  const passages: Span[] = [];
  let shown = 0;
  const mentions = [...text.matchAll(TERM_WORDS), ...text.matchAll(OPENING)].map(({ index }) => index!);
  for (const index of mentions.sort((a, b) => a - b)) {
    const last = passages.at(-1);
    const start = Math.max(last?.end ?? 0, text.lastIndexOf(" ", Math.max(0, index - 200)) + 1);
    const end = (text.indexOf(" ", index + RENEWAL_CHARS) + 1 || text.length + 1) - 1;
    if (end <= start || (shown += end - start) > MAX_SHOWN_CHARS) continue;
    if (last && start <= last.end + 1) last.end = end;
    else passages.push({ start, end });
  }
  return passages;
}
