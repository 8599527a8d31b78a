/** Finds the stamp by which a document claims privilege. A run keeps the result, so raise `READ_BY` with a change. */

const LEGEND_WITHIN_CHARS = 2_000;

/** The usual legends of legal advice, of work product and of common interest. */
const CLAIMS = [
  /privileged\s*(?:and|&|[/,|–—-])\s*confidential/,
  /confidential\s*(?:and|&|[/,|–—-])\s*privileged/,
  /(?:attorney|solicitor|lawyer)(?:.{1,3}| and )client (?:privileged?|communications?)/,
  /a[/-]c privileged?|legally privileged|privileged (?:legal advice|communication|draft)/,
  /(?:legal(?: professional| advice)?|litigation|common.interest|joint.defen[cs]e) privileged?/,
  // In a contract, "Work Product" alone is what a supplier delivers.
  /(?:attorney|lawyer|counsel)(?:['’]s|s['’]?)?.work.product/,
  /work.product (?:doctrine|privileged?|protect(?:ed|ion)|immunity)/,
  /(?:privileged|protected(?: as)?|opinion|litigation)\W{1,3}work.product/,
  /prepared (?:in (?:anticipation|contemplation) of|for(?: the purposes? of)?) (?:litigation|trial|legal proceedings)/,
  /prepared (?:at|under|on) the (?:direction|request|instructions?) of (?:legal |outside )?counsel/,
];

// A stamp on a line of its own. A confidentiality clause that mentions privilege is part of a longer line.
const LEGEND = new RegExp(String.raw`^.{0,40}\b(?:${CLAIMS.map(({ source }) => source).join("|")})\b.{0,80}$`, "gim");

// "Privileged" alone is a legend only as a whole line, or as the label of a subject.
const LONE_WORD =
  /^(?:[^\p{L}\d\n]*privileged[^\p{L}\d\n]*$|subject:.{0,20}?(?:\[privileged\]|\bprivileged ?[:–—-]))/imu;

// What a mail server adds to every message: it guesses at privilege, or speaks to a reader who got it by mistake.
const ROUTINE =
  /\b(?:may|might|could)\s+(?:also\s+)?(?:be|contain|include|constitute)\b[^.]{0,120}\b(?:privilege|confidential)|\b(?:intended|named)\s+(?:recipient|addressee)|\bintended\s+(?:only|solely)\b|\b(?:in\s+error|by\s+mistake|not\s+(?:meant\s+)?for\s+you)\b/i;
const NOTICE_CHARS = 300;

// A header or a footer comes later in the text, among the clauses, so there the line must be nothing but a legend.
const BARE_LEGEND = new RegExp(
  String
    .raw`^(?=.*privileged|.*work.product|.*prepared)(?=.*(?:confidential|client|attorney|legally|litigation|counsel))(?:[^\p{L}\d\n]|` +
    String
      .raw`\b(?:privileged?|confidential|attorney|solicitor|client|communication|work|product|legally|legal|advice|` +
    String.raw`prepared (?:in anticipation of litigation|at the (?:direction|request) of counsel)|protected|` +
    String.raw`strictly|highly|and|draft|page \d+(?: of \d+)?)\b)+\d{0,3}$`,
  "iu",
);
const CAPITALISED_LINE = /^[^\p{L}\n]{0,20}\p{Lu}.{10,160}$/gmu;

/** Whether the line at `offset` is prose in a routine notice. A subject or a heading is not, whatever follows it. */
function isRoutine(text: string, { offset, line }: { offset: number; line: string }): boolean {
  if (
    /^(?:subject|re):/i.test(line) ||
    !/\b(?:is|are|be|contains?|that|which|if|by|you)\b|^\p{Ll}/u.test(
      line.replace(/^\W+/, "").replace(/(?<=.)\p{Lu}/gu, (c) => c.toLowerCase()),
    )
  ) return false;
  const before = text.slice(Math.max(0, offset - NOTICE_CHARS), offset).split(/\n\s*\n/).at(-1)!;
  return ROUTINE.test(before + text.slice(offset, offset + NOTICE_CHARS).split(/\n\s*\n/)[0]);
}

/** Whether a document's text bears a privilege legend. */
export function hasLegend(text: string): boolean {
  const opening = text.slice(0, LEGEND_WITHIN_CHARS);
  if (LONE_WORD.test(opening)) return true;
  for (const { 0: line, index } of opening.matchAll(LEGEND)) {
    if (!isRoutine(text, { offset: index!, line })) return true;
  }
  return (text.match(CAPITALISED_LINE) ?? []).some((line) => BARE_LEGEND.test(line));
}
