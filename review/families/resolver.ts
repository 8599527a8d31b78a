import { z } from "zod";
import { type AnyMetadata, sameParties } from "../evidence/metadata.ts";
import { type Contract, GROUND_RULES, jobIdOf, shortId, type Task } from "../jobs/job.ts";
import { type Corpus, surfaceToQuote } from "../metadata/corpus.ts";
import { type Citation, locateQuote } from "../text/receipt.ts";
import { surfaceOf } from "../text/surface.ts";
import { type Edge, RELATIONS } from "./edge.ts";

const ResolverAnswer = z.strictObject({
  job_id: z.string(),
  src: z.string(),
  dst: z.string(),
  relation: z.enum([...RELATIONS, "none"]),
  quote: z.string().nullable(),
});

type ResolverAnswer = z.infer<typeof ResolverAnswer>;

/** The resolver says how one document stands to another, from their records alone. */
export const RESOLVER: Contract<ResolverAnswer> = {
  kind: "resolver",
  schema: ResolverAnswer,
  prompt: `You have the catalogue records of two documents from one data room, src_record and dst_record. Rules could \
not tell whether they belong together. Say how src stands to dst:

- amends: src changes or supplements dst.
- sow-under: src is a statement of work or an order under dst.
- schedule-of: src is a schedule or an exhibit of dst.
- guarantees: src guarantees obligations under dst.
- supersedes: src replaces dst.
- terminates: src brings dst to an end.
- side-letter-to: src is a side letter that varies, waives or adds to dst. One that names no contract belongs to the \
contract between the same parties that was running at its date, unless its words point to another.
- duplicate-of: they are the same instrument, between the same parties, or one is a draft of the other.
- none: the records do not show any of these.

Drafters shorten titles, parties change names or trade under another, and a reference may give the signing date where \
the contract gives its effective date. So weigh title, date and parties together. But one company signs many contracts \
with the same title: if the other side differs, or src names an instrument of a clearly different date, answer none.

Unless the relation is none, quote is the words that best show it, copied from one of the quotes in src_record. For \
none it is null.

${GROUND_RULES}`,
};

/** A record as a resolver sees it: its claims and their quotes. */
function viewOf({ id, doc_type, title, dated, parties, references, evidence }: AnyMetadata) {
  const citations = [evidence.title, evidence.dated, ...evidence.parties, ...references.map(({ receipt }) => receipt)];
  const quotes = citations.filter((citation): citation is Citation => citation !== null).map(({ quote }) => quote);
  return {
    id,
    doc_type,
    title,
    dated,
    parties,
    references: references.map(({ relation, title, dated }) => ({ relation, title, dated })),
    quotes: [...new Set(quotes.length > 0 ? quotes : [title ?? ""])],
  };
}

/** The job of resolving one candidate pair. It comes to an edge, or to null if they are unrelated. */
export function resolverTask(
  corpus: Corpus,
  [src, dst]: [AnyMetadata, AnyMetadata],
): Task<Edge | null, ResolverAnswer> {
  const input = { src_record: viewOf(src), dst_record: viewOf(dst) };
  return {
    id: jobIdOf(["resolver", shortId(src.id), shortId(dst.id)], input),
    contract: RESOLVER,
    identity: { src: src.id, dst: dst.id },
    drawsOn: [src.id, dst.id],
    input: () => Promise.resolve(input),
    async check({ relation, quote }, problems): Promise<Edge | null> {
      if (relation === "none") return null;
      if (relation === "duplicate-of" && !sameParties(src.parties, dst.parties)) {
        problems.add("quote-unsupported", "relation: documents with different parties are not duplicates");
      }
      if (!quote || !input.src_record.quotes.some((shown) => locateQuote(surfaceOf(shown), quote))) {
        problems.add("quote-not-found", "quote: it must be copied from one of the quotes in src_record");
        return null;
      }
      const citation = problems.cite("quote", { surface: await surfaceToQuote(corpus, src.id), quote });
      const origin = { provenance: "model", evidence_source: "model-edge", proposed: true } as const;
      return citation && { src: src.id, dst: dst.id, relation, ...origin, ...citation };
    },
  };
}
