import { findDates } from "../text/dates.ts";
import { mainPart } from "../text/excerpt.ts";
import { type Receipt, receiptAt, supportsDate, supportsName } from "../text/receipt.ts";
import { pageAt, type Surface } from "../text/surface.ts";
import { findDate } from "./dated.ts";
import type { DocType, Metadata } from "./metadata.ts";
import { findParties } from "./parties.ts";
import { findPreamble, type Preamble } from "./preamble.ts";
import { type Cited, findReference } from "./references.ts";
import { findRecitals } from "./recitals.ts";
import { findSigning } from "./signing.ts";
import { sketchOf } from "./sketch.ts";
import type { StandingEvidence } from "./standing.ts";
import { findTerm, findTermMention } from "./term.ts";
import { findTitle } from "./title.ts";
import { areWhole } from "./whole/claims.ts";
import { type Found, type Span, typeOfTitle } from "./vocabulary.ts";

/** A cover and a table of contents fit in this. No rule looks further, which also bounds the time that they take. */
const OPENING_CHARS = 30_000;

/** What such a document does to another, no pattern tells. */
const NEEDS_READER = /\b(?:terminat|cancel|rescission|non-?renewal|release|letter|notice)/i;

/** What the rules made of a document's opening. Offsets count from its start. */
interface Claims {
  type: DocType;
  title: Found | null;
  dated: Found | null;
  parties: Found[];
  reference: Cited | null;
  preamble: Preamble | null;
}

/** A message or a memo takes its title from its subject. */
function messageClaims(text: string): Claims | null {
  const header = text.slice(0, 4_000).split("\n\n")[0]!;
  if (!/^From: /.test(header)) return null;
  const subject = /^Subject: (.+)/md.exec(header);
  const title = subject && { value: subject[1]!, start: subject.indices![1]![0], end: subject.indices![1]![1] };
  const line = /^Date: .+/m.exec(header);
  const date = line && findDates(line[0]).find(({ readings }) => readings.length === 1);
  const dated = date ? { value: date.readings[0]!, start: line.index + date.start, end: line.index + date.end } : null;
  return { type: "other", title, dated, parties: [], reference: null, preamble: null };
}

function contractClaims(text: string): Claims {
  const preamble = findPreamble(text);
  const title = findTitle(text, preamble);
  const dated = findDate(text, preamble);
  const parties = findParties(text, preamble);
  const type = title ? typeOfTitle(title.value) : "other";
  const reference = title && findReference(text, { title, from: preamble?.name.end ?? title.end });
  return { type, title, dated, parties, reference, preamble };
}

/** Whether the text up to `end` is all that a reader sees there, letter for letter. */
function isReadExactly(surface: Surface, end: number): boolean {
  const comeLater = (pages: number[] = []): boolean => (pages[0] ?? 0) > (pageAt(surface, end) ?? Infinity);
  return surface.flags.every((flag) =>
    flag === "binary-blocks" || flag === "comments" || (flag === "recognised" && comeLater(surface.recognisedPages)) ||
    (flag === "image-pages" && comeLater(surface.unreadPages))
  );
}

function standingIn(surface: Surface, { type, title, dated }: Claims): StandingEvidence {
  const main = mainPart(surface);
  const text = surface.text.slice(main.start, main.end);
  const receiptOf = ({ start, end }: Span): Receipt =>
    receiptAt(surface, { start: main.start + start, end: main.start + end });
  const own = { title: title?.value ?? null, dated: dated?.value ?? null };
  const mayHideInk = surface.flags.some((flag) => ["recognised", "image-pages", "unread-parts"].includes(flag));
  const signing = findSigning(text, { mayHideInk });
  const term = type === "other" ? null : (type === "agreement" && findTerm(text, own.dated)) || findTermMention(text);
  // A restated contract recites the amendments that it makes needless.
  const recitals = type === "agreement" ? [] : findRecitals(text, own);
  return {
    signing: signing && { value: signing.value, receipt: receiptOf(signing) },
    term: term && { kind: term.kind, ends: term.ends, receipts: [receiptOf(term)] },
    recitals: recitals.map((one) => ({ title: one.title, dated: one.dated, receipt: receiptOf(one) })),
  };
}

/**
 * What drafting conventions alone say about a document. A claim is made only with a receipt that contains it. The
 * record is bankable only if the title, date, parties and any parent instrument are all shown to be whole.
 */
export function regexEvidence(id: string, surface: Surface): Metadata {
  const main = mainPart(surface);
  const text = surface.text.slice(main.start, Math.min(main.end, main.start + OPENING_CHARS));
  const claims = messageClaims(text) ?? contractClaims(text);
  const receiptOf = ({ start, end }: Span): Receipt =>
    receiptAt(surface, { start: main.start + start, end: main.start + end });
  const isNamed = (found: Found): boolean => supportsName(receiptOf(found).quote, found.value);

  const title = claims.title && isNamed(claims.title) ? claims.title : null;
  const dated = claims.dated && supportsDate(receiptOf(claims.dated).quote, claims.dated.value) ? claims.dated : null;
  const parties = claims.parties.filter(isNamed);
  const cited = claims.reference ? [claims.reference] : [];
  const references = cited.map((item) => ({
    relation: item.relation,
    title: item.title,
    dated: item.dated,
    receipt: receiptOf(item),
  }))
    .filter(({ title, dated, receipt }) =>
      supportsName(receipt.quote, title) && (!dated || supportsDate(receipt.quote, dated))
    );
  const isReceipted = title && dated && parties.length === claims.parties.length && references.length === cited.length;
  const { preamble, reference } = claims;
  const pageStarts = surface.pageStarts.map((start) => start - main.start);
  const isBankable = isReceipted && preamble && main.alone && !NEEDS_READER.test(title.value) &&
    isReadExactly(surface, main.start + Math.max(preamble.end, reference?.end ?? 0)) &&
    areWhole(surface.text.slice(main.start, main.end), { preamble, title, dated, parties, reference, pageStarts });
  return {
    id,
    doc_type: claims.type,
    title: title?.value ?? null,
    dated: dated?.value ?? null,
    parties: parties.map(({ value }) => value),
    references,
    evidence: { title: title && receiptOf(title), dated: dated && receiptOf(dated), parties: parties.map(receiptOf) },
    standing: standingIn(surface, claims),
    sketch: sketchOf(surface.text),
    status: isBankable ? "regex-bankable" : "regex-unbankable",
  };
}
