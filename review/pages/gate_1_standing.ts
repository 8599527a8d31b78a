/** The parts of Gate 1 on which a person confirms or corrects signatures, terms and gaps. */

import { counted } from "../../lib/base/counted.ts";
import { oneLine } from "../evidence/vocabulary.ts";
import type { Gap } from "../families/amendments.ts";
import type { UnitStanding } from "../findings/standings.ts";
import type { FormOf } from "../gates/forms.ts";
import { surfaceToQuote } from "../metadata/corpus.ts";
import { normalise } from "../text/normalise.ts";
import { choice, entry, template } from "./form.ts";
import { type Content, html, section, table } from "./html.ts";
import { gapCard, gapName, SIGNING_NAMES, signingTag, termInWords, termQuotes } from "./standing.ts";
import { inTurn, tag, type View } from "./view.ts";

const MAX_DIFFERENCES = 60;

const TERM_OPTIONS = {
  "fixed": "It ends on the date below",
  "extendable": "It ends on that date, unless it is renewed",
  "terminated": "It was terminated, with effect from that date",
  "continuing": "It runs until a party ends it",
  "unknown": "The documents do not settle it",
  "": "As it was read",
};

/** The controls for the entries on standing. */
export const STANDING_TEMPLATES: Content = [
  template("signature", choice("ruling", { legend: "It is", options: { ...SIGNING_NAMES, "": "As it was read" } })),
  template("term", [
    choice("ruling", { legend: "How the contract ends", options: TERM_OPTIONS }),
    html`<label>Date<input type="date" name="dated" min="1800-01-01" max="2999-12-31"></label>`,
  ]),
  template(
    "gap",
    choice("ruling", {
      legend: "This instrument",
      options: { "not-needed": "Does not exist, or is not needed", "": "Is still needed" },
    }),
  ),
];

function shownUnits(view: View): UnitStanding[] {
  return [...view.standings.units.values()].filter(({ head }) => !view.isHeld(head));
}

function shownGaps(view: View): Map<string, Gap[]> {
  // A held file that fits no family is its own gap, which has none of its words.
  const gaps = [...view.standings.units.values()].flatMap(({ head, gaps }) =>
    gaps.filter(({ why, src, file }) => !view.isHeld(head) || (why === "unreadable" && src === file))
  );
  return Map.groupBy(gaps, ({ gap_id }) => gap_id);
}

const whyNoSigning = (view: View, id: string): string =>
  view.standings.records.has(id) ? "No signature was seen" : "Signing was not read";

/** The rows of Gate 1's form on standing. Handed in as they are, they accept what was read. */
export function standingRows(view: View): Pick<FormOf<1>, "signatures" | "terms" | "gaps"> {
  const units = shownUnits(view);
  return {
    signatures: units.flatMap(({ members }) => members).map(({ id, signing }) => (
      { about: `${view.path(id)}: ${signing ?? whyNoSigning(view, id).toLowerCase()}`, id, ruling: null }
    )),
    terms: units.map(({ head, term }) => (
      { about: `${view.path(head)}: ${termInWords(term)}`, id: head, ruling: null, ends: null }
    )),
    gaps: [...shownGaps(view)].flatMap(([gap_id, [gap]]) =>
      gap ? [{ about: `${gapName(view, gap)}, for ${view.path(gap.src)}`, gap_id, ruling: null }] : []
    ),
  };
}

/** A text's sentences, by the form in which they are compared. */
function sentencesOf(text: string): Map<string, string> {
  const sentences = text.split(/\n\s*\n|\n(?=\s*(?:\d+\.\d*|\(\w{1,3}\))\s)|(?<=[\p{Ll})]{2}[.;])\s+/u).map(oneLine);
  return new Map(sentences.filter(Boolean).map((sentence) => [normalise(sentence), sentence]));
}

/** The sentences that only one of two versions has. */
async function differences(view: View, [copy, original]: [string, string]): Promise<Content> {
  const [own, other] = [await surfaceToQuote(view.session, copy), await surfaceToQuote(view.session, original)];
  if (!own?.text || !other?.text) return null;
  const [ours, theirs] = [sentencesOf(own.text), sentencesOf(other.text)];
  const only = (these: Map<string, string>, those: Map<string, string>): string[] =>
    [...these].filter(([key]) => !those.has(key)).map(([, sentence]) => sentence);
  const sides = [only(ours, theirs), only(theirs, ours)];
  if (sides.flat().length === 0) return html`<p class="small">It has the same words as ${view.path(original)}.</p>`;
  const columns = sides.map((sentences) => [
    sentences.slice(0, MAX_DIFFERENCES).map((sentence) => html`<p>${sentence}</p>`),
    sentences.length > MAX_DIFFERENCES && html`<p class="small">And ${sentences.length - MAX_DIFFERENCES} more.</p>`,
  ]);
  const summary = `${counted(sides.flat().length, "passage")} in only one of the two versions`;
  const compared = table(["Only in this version", `Only in ${view.path(original)}`], [columns]);
  return html`<details class="versions"><summary>${summary}</summary>${compared}</details>`;
}

async function termPart(view: View, { term, gaps }: UnitStanding): Promise<Content> {
  const lacking = gaps.filter(({ waived_by }) => !waived_by).map((gap) => gapName(view, gap));
  const quotes = await termQuotes(view, term);
  return [
    html`<p>${tag(term.kind === "unknown" ? "Term unknown" : "Term", term.kind === "unknown" ? "unresolved" : "")} ${
      termInWords(term)
    }</p>`,
    quotes.length > 0 && html`<details><summary>The term: see the words</summary>${quotes}</details>`,
    lacking.length > 0 && html`<p>${tag("Has a gap", "unresolved")} ${lacking.join("; ")}</p>`,
  ];
}

/** What a document's card says of its signing and, if it heads its unit, of the unit's term and gaps. */
export async function standingPart(view: View, id: string): Promise<Content> {
  const member = view.standings.member(id);
  if (!member || view.isHeld(id)) return null;
  const unit = view.standings.headedBy(id);
  const quote = await view.quote(id, view.standings.records.get(id)?.standing?.signing?.receipt ?? null);
  const label = html`<span class="signing">${signingTag(view, id) ?? tag(whyNoSigning(view, id))}</span>`;
  return [
    quote ? html`<details><summary>${label} See the words</summary>${quote}</details>` : html`<p>${label}</p>`,
    member.copy_of && await differences(view, [id, member.copy_of]),
    unit && await termPart(view, unit),
  ];
}

/** The entries by which a person corrects what {@link standingPart} shows. */
export function standingEntries(view: View, key: string): Content {
  if (view.isHeld(key)) return null;
  const { signatures, terms } = view.standings.rulings;
  const unit = view.standings.headedBy(key);
  const ruled = unit && terms.get(unit.members.map(({ id }) => id).sort().join());
  return [
    entry({
      kind: "signature",
      key,
      about: `The signing of ${view.path(key)}`,
      fields: { ruling: signatures.get(key)?.ruling ?? "" },
      button: "Correct the signing…",
    }),
    unit && entry({
      kind: "term",
      key,
      about: `The term of ${view.path(key)}`,
      fields: { ruling: ruled?.ruling ?? "", dated: ruled?.ends ?? "" },
      button: "Correct the term…",
    }),
  ];
}

/** Every gap, with the means to rule that the instrument is not needed. */
export async function gapsSection(view: View): Promise<Content> {
  const items = await inTurn([...shownGaps(view)], ([key, gaps]) => {
    const by = view.standings.rulings.gaps.get(key)?.by;
    const about = `The missing ${gaps[0] && gapName(view, gaps[0])}`;
    const ruling = entry({
      kind: "gap",
      key,
      about,
      fields: { ruling: by ? "not-needed" : "" },
      button: "Rule on it…",
    });
    return gapCard(view, { gaps, after: [by && tag(`Not needed: ruled by ${by}`), ruling] });
  });
  const lead = "A family that lacks one of these is reviewed, but is not called complete. Ask for the instrument, " +
    "link it if it is here, or rule that it is not needed. The list follows your links once you have saved them.";
  return section("Gaps in families", { lead, items });
}
