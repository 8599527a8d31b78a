/** Where a later member of a family names the clause that a finding quotes. A checker must then look at the finding. */

import type { Matter } from "../gates/decisions.ts";
import { surfaceToQuote } from "../metadata/corpus.ts";
import { receiptAt } from "../text/receipt.ts";
import type { Surface } from "../text/surface.ts";
import { clauseAt } from "./clause.ts";
import type { Passage } from "./material.ts";
import type { PlannedUnit } from "./units.ts";

/** The most passages that are given for a second look. */
export const MAX_MENTIONS = 6;
const MENTION_CHARS = 300;

const NUMBER = String.raw`(?:\d{1,2}(?:\.\d{1,2}){0,3}(?!\d)|[IVXL]{1,6}\b)`;
const ITEMS = String.raw`(?:\s?\(\w{1,4}\))*(?:\s*\([^()]{5,60}\))?`;
const BETWEEN = String.raw`\s*(?:,\s*(?:and|or)?|and|or|&|through|to|[-–])\s*`;
/** A reference to clauses by their `numbers`. */
export const REFERENCE = new RegExp(
  String.raw`(?:\b(?:(?:sub-?)?(?:sections?|clauses?|paragraphs?)|articles?|sec\.|art\.)|§§?)\s*` +
    `(?<numbers>${NUMBER}${ITEMS}(?:${BETWEEN}${NUMBER}${ITEMS}){0,20})`,
  "gi",
);

/** The heading of a clause, or the term that it defines. */
const HEADING = /^[\d.()\s]*(?:["“]([^"”]{2,60})["”]|(\p{Lu}[\p{L} ,&-]{4,50}?)[.:]\s)/u;

const ROMAN: Record<string, number> = { I: 1, V: 5, X: 10, L: 50 };

/** A clause's number as its levels: `3.02(b)` is 3 and 2, and `IV` is 4. */
function levelsOf(number: string): number[] {
  const bare = number.replace(/\s*\(.*/s, "").toUpperCase();
  if (/^\d/.test(bare)) return bare.split(".").map(Number);
  const digits = [...bare].map((letter) => ROMAN[letter] ?? 0);
  return [digits.reduce((sum, digit, i) => sum + (digit < (digits[i + 1] ?? 0) ? -digit : digit), 0)];
}

/** Orders two numbers. A clause is level with its own parts. */
function compareLevels(a: number[], b: number[]): number {
  const at = a.findIndex((level, i) => i < b.length && level !== b[i]);
  return at < 0 ? 0 : a[at]! - b[at]!;
}

/** Whether a list such as "3.1, 4 and 5.2 through 5.6" takes in any of the clauses from `first` to `last`. */
export function listNames(numbers: string, [first, last]: [string, string]): boolean {
  const bare = numbers.replace(/\([^()]*\)/g, "");
  const ranges = bare.matchAll(new RegExp(String.raw`\b(${NUMBER})(?:\s*(?:through|to|[-–])\s*(${NUMBER}))?`, "gi"));
  return [...ranges].some(([, from, to = from]) =>
    compareLevels(levelsOf(from!), levelsOf(last)) <= 0 && compareLevels(levelsOf(to!), levelsOf(first)) >= 0
  );
}

/** What a later document could call a quoted clause by. */
interface Names {
  /** The numbers of the clauses in which the quote begins and ends. Null if the text does not make them plain. */
  range: [string, string] | null;
  heading: string | null;
}

function namesOf({ clause, start, end }: Passage, surface: Surface | null): Names {
  if (!surface || start === null || end === null) return { range: null, heading: null };
  const line = surface.text.slice(surface.text.lastIndexOf("\n", start) + 1, end + 2);
  const [, defined, heading] = HEADING.exec(line) ?? [];
  return {
    range: clause ? [clause, clauseAt(surface.text, end - 1) ?? clause] : null,
    heading: defined ?? heading ?? null,
  };
}

/** The offsets at which `text` names the clause. If its number is not known, any numbered clause may be it. */
function mentionsIn(text: string, { range, heading }: Names): number[] {
  const byNumber = [...text.matchAll(REFERENCE)].filter(({ groups }) => !range || listNames(groups!.numbers!, range));
  const words = heading?.replace(/[^\p{L}\d]+/gu, String.raw`\W+`);
  const named = String.raw`(?:definition\s+of|entitled|titled|headed|captioned)\W+${words}\b|` +
    String.raw`\b${words}\W+(?:clause|section|provision|paragraph)`;
  const byName = words ? [...text.matchAll(new RegExp(named, "giu"))] : [];
  return [...byNumber, ...byName].map(({ index }) => index!);
}

/** The sentence that begins at `start`. */
export function passageAt(document_id: string, { surface, start }: { surface: Surface; start: number }): Passage {
  const rest = surface.text.slice(start, start + MENTION_CHARS);
  const length = /[a-z)]{2}\.(?=\s|$)|\.["”]/.exec(rest);
  const end = start + (length ? length.index + length[0].length : rest.replace(/\s+\S*$/, "").length);
  return { document_id, ...receiptAt(surface, { start, end }), clause: null };
}

/** Why a finding needs a second look, with the later words that show it. */
export interface SecondLook {
  reason: string;
  mentions: Passage[];
}

/** Why a finding that quotes `passages` may not be the position in force. Null if no later member touches them. */
export async function secondLookAt(
  matter: Matter,
  { unit, passages }: { unit: PlannedUnit; passages: Passage[] },
): Promise<SecondLook | null> {
  const order = unit.family?.documents ?? [];
  const mentions = new Map<string, Passage>();
  let reason: string | null = null;
  for (const passage of passages) {
    const quoted = order.findIndex(({ document_id }) => document_id === passage.document_id);
    const own = order[quoted];
    if (!own || order.length === 1) continue;
    const ids = [own.document_id, ...own.links.flatMap(({ relation, to }) => relation === "duplicate-of" ? [to] : [])];
    if (own.signing === "draft" || own.after_review_date) reason ??= "it quotes a document that does not bind";
    const names = namesOf(passage, await surfaceToQuote(matter, passage.document_id));
    for (const [place, { document_id, signing, links, kind }] of order.entries()) {
      const relations = links.filter(({ to }) => ids.includes(to)).map(({ relation }) => relation);
      // A link says which is the later, even where the dates do not.
      const isLater = place > quoted || relations.length > 0;
      const isCopy = links.some(({ relation }) => relation === "duplicate-of");
      if (!isLater || isCopy || ids.includes(document_id) || signing === "draft") continue;
      if (!unit.readable.includes(document_id)) continue;
      if (relations.includes("supersedes") || relations.includes("terminates") && own.kind !== "agreement") {
        reason ??= "a later document replaces or ends the one that it quotes";
        continue;
      }
      // An order or a guaranty has numbered clauses of its own, which say nothing of a sibling's.
      if (relations.length === 0 && kind !== "amendment" && kind !== "side-letter") continue;
      if (kind === "side-letter") reason ??= "a later side letter may override a clause without naming it";
      const surface = await surfaceToQuote(matter, document_id);
      if (!surface && kind === "amendment") reason ??= "a later amendment is a scan, which no script can search";
      for (const start of surface ? mentionsIn(surface.text, names) : []) {
        mentions.set(`${document_id} ${start}`, passageAt(document_id, { surface: surface!, start }));
      }
    }
  }
  if (mentions.size > 0) reason = "a later document seems to name a clause that it quotes";
  return reason === null ? null : { reason, mentions: [...mentions.values()].slice(-MAX_MENTIONS) };
}
