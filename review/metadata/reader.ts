import { z } from "zod";
import type { RunFiles } from "../base/files.ts";
import { type AnyMetadata, DOC_TYPES, REFERENCE_RELATIONS } from "../evidence/metadata.ts";
import { type Contract, GROUND_RULES, jobIdOf, orNull, shortId, type Task } from "../jobs/job.ts";
import type { Problems } from "../jobs/problems.ts";
import type { ManifestDocument } from "../scan/manifest.ts";
import { loadSurface } from "../scan/stored.ts";
import { excerptOf } from "../text/excerpt.ts";
import { isReadAsImages, type Surface } from "../text/surface.ts";
import { loadExcerptImages } from "./pages.ts";
import { citer, isoDate, STANDING_PROMPT, StandingAnswer, standingRead, termInput } from "./read_standing.ts";

const claim = (value: z.ZodString) => z.strictObject({ value, quote: z.string() });

const ReaderAnswer = z.strictObject({
  job_id: z.string(),
  document_id: z.string(),
  doc_type: z.enum(DOC_TYPES),
  title: claim(z.string()).nullable(),
  dated: claim(isoDate).nullable(),
  parties: z.array(claim(z.string())),
  references: z.array(z.strictObject({
    relation: z.enum(REFERENCE_RELATIONS),
    title: z.string(),
    dated: isoDate.nullable(),
    quote: z.string(),
  })),
  standing: orNull(StandingAnswer),
});

type ReaderAnswer = z.infer<typeof ReaderAnswer>;

/** The reader says which document this is. */
export const READER: Contract<ReaderAnswer> = {
  kind: "reader",
  schema: ReaderAnswer,
  prompt: `You are cataloguing one document for a lawyer. You have its opening and its signature block, as text or as \
page images. Say what the document is. Every value needs a short quote that contains that value.

doc_type:
- agreement: a contract that stands alone, including an amended and restated one, and a blank form of one.
- amendment: changes or supplements an earlier contract without restating it.
- sow: a statement of work or an order under a master contract.
- schedule, exhibit: an attachment to a contract, filed by itself. A filing label such as "Exhibit 10.1" does not count.
- guaranty: a promise to answer for another's obligations.
- side-letter: a letter or a short note in which parties agree to vary, waive or add to a contract between them, \
whether or not it names that contract.
- notice: a party's notice under a contract, such as of termination, renewal or assignment.
- other: anything else, such as a covering letter, a memo or a court paper.
If the text is a filing that wraps a contract, describe the contract.

title: the document's own heading, in full, without a filing label or a date. For a message, its subject. Null if it \
has none.

dated: the date that the document gives itself ("dated", "made", "entered into" or "as of"), or failing that its \
effective date, or failing that the date of its last signature. Never the date of another instrument. Null if the day, \
month or year is blank or missing.

parties: the legal name of each party, once, spelled as in the quote, without its description or short name. Leave out \
people who only sign for a party, and classes such as "the Lenders". For a side letter or a notice, the sender \
and the addressee. Empty for any other document that is not a contract.

references: the instrument that this one amends, is an order under (sow-under), is attached to (schedule-of), \
guarantees, replaces (supersedes), brings to an end (terminates), or is a side letter to (side-letter-to). A notice \
that renews or assigns a contract amends it. Give its title as written, and its date if stated; the one quote must contain \
both. For an amendment give the contract amended, not the earlier amendments. Leave out instruments that are only \
mentioned.

${STANDING_PROMPT}

${GROUND_RULES}`,
};

function recordOf(answer: ReaderAnswer, context: { surface: Surface | null; problems: Problems }): AnyMetadata {
  const { surface, problems } = context;
  const cite = citer(surface, problems);
  const { title, dated, parties, references } = answer;
  return {
    id: answer.document_id,
    doc_type: answer.doc_type,
    title: title?.value ?? null,
    dated: dated?.value ?? null,
    parties: parties.map(({ value }) => value),
    evidence: {
      title: title && cite("title", { quote: title.quote, name: title.value }),
      dated: dated && cite("dated", { quote: dated.quote, dated: dated.value }),
      parties: parties.map(({ quote, value }, i) => cite(`parties[${i}]`, { quote, name: value })),
    },
    references: references.map(({ quote, ...reference }, i) => ({
      ...reference,
      receipt: cite(`references[${i}]`, { quote, name: reference.title, dated: reference.dated }),
    })),
    ...answer.standing && { standing: standingRead(answer.standing, { cite, problems }) },
    status: "model-read",
  };
}

/** The job of reading one document: its excerpt if it has text, and its page images if it is a scan. */
export function readerTask(run: RunFiles, document: ManifestDocument): Task<AnyMetadata, ReaderAnswer> {
  const isScan = isReadAsImages(document);
  return {
    id: jobIdOf(["reader", shortId(document.id)], [document.id, document.text_sha256]),
    contract: READER,
    identity: { document_id: document.id },
    drawsOn: [document.id],
    async input() {
      if (isScan) return { read_mode: "image" };
      const surface = await loadSurface(run, document);
      const text = excerptOf(surface);
      return { read_mode: "text", text, ...termInput(surface, text) };
    },
    images: () => isScan ? loadExcerptImages(run, document.id) : Promise.resolve([]),
    check: async (answer, problems) =>
      recordOf(answer, { surface: isScan ? null : await loadSurface(run, document), problems }),
  };
}
