/** A script that plays the model in tests. It understands only the documents of `room.ts`. Run, it is a worker. */

// deno-lint-ignore-file no-explicit-any
import type { Job } from "../../../review/jobs/job.ts";

const DATE = String.raw`[A-Z][a-z]+ \d+, \d{4}`;
const TYPES = { AMENDMENT: "amendment", WORK: "sow", AGREEMENT: "agreement" };

/** What a scan in a test room is taken to say. */
export const SCAN_TEXT = "AMENDMENT NO. 9\nThis Amendment is made as of May 9, 2024 between Alder Mills, Inc. and " +
  "Birch Foods LLC (the parties). It amends the Supply Agreement dated March 1, 2021.";

const iso = (date: string): string => new Date(`${date} UTC`).toISOString().slice(0, 10);

function reader({ text = SCAN_TEXT }: any): object {
  const title = text.split("\n")[0];
  const dated = text.match(`made as of (${DATE})`);
  const parties = text.match(/between (.+?) and (.+?) \(/)?.slice(1) ?? [];
  const reference = text.match(`It (amends|is under) the ([A-Za-z ]+?)(?: dated (${DATE}))?\\.`);
  return {
    doc_type: Object.entries(TYPES).find(([word]) => title.includes(word))?.[1] ?? "other",
    title: { value: title, quote: title },
    dated: dated && { value: iso(dated[1]), quote: dated[0] },
    parties: parties.map((value: string) => ({ value, quote: value })),
    references: !reference ? [] : [{
      relation: reference[1] === "amends" ? "amends" : "sow-under",
      title: reference[2],
      dated: reference[3] ? iso(reference[3]) : null,
      quote: reference[0],
    }],
  };
}

function resolver({ src_record: src, dst_record: dst }: any): object {
  const isUnder = src.doc_type === "sow" && dst.doc_type === "agreement" && src.parties.join() === dst.parties.join();
  return isUnder ? { relation: "sow-under", quote: src.quotes.at(-1) } : { relation: "none", quote: null };
}

function maker({ lens, documents }: any): object {
  const find = (pattern: RegExp): any[] =>
    documents.flatMap(({ document_id, text }: any) => {
      const quote = text?.match(pattern)?.[0];
      return quote ? [{ document_id, quote }] : [];
    });
  const results = lens.issues.map(({ id, name, value }: any) => {
    const [found] = find(new RegExp(`(?<=^${name}\\. ).*`, "m"));
    const band = found?.quote.includes("consent") ? "high" : "low";
    const stated = value && found?.quote.match(/\w+(?= law governs)|\d+ days/)?.[0] || null;
    const details = found
      ? { status: "present", ...found, band, position_after_amendments: "Unchanged.", value: stated }
      : { status: "absent", document_id: null, quote: null, band: null, position_after_amendments: null };
    return { issue_id: id, characterization: found ? `It says: ${found.quote}` : "Not there.", ...details };
  });
  return { results, privilege_candidates: find(/My legal advice.*/) };
}

const term = (): object => ({ term: null });

const checker = (): object => ({ verdict: "confirmed", reason: "It stands.", document_id: null, quote: null });

/** A valid answer to `job`. */
export function standIn({ kind, input, schema }: Job): any {
  const ids = Object.entries(input).filter(([field]) => field in (schema.properties as object));
  return { ...Object.fromEntries(ids), ...{ reader, term, resolver, maker, checker }[kind](input) };
}

if (import.meta.main) console.log(JSON.stringify(standIn(await new Response(Deno.stdin.readable).json())));
