/** A banked document has no reader. If no pattern can settle its term, a small job reads only that. */

import { z } from "zod";
import type { AnyMetadata } from "../evidence/metadata.ts";
import type { Term } from "../evidence/standing.ts";
import { type Contract, GROUND_RULES, jobIdOf, shortId, type Task } from "../jobs/job.ts";
import { loadSurface } from "../scan/stored.ts";
import { mainPart } from "../text/excerpt.ts";
import type { Citation } from "../text/receipt.ts";
import type { Corpus } from "./corpus.ts";
import { citer, TERM_PROMPT, TermAnswer, termInput, termRead } from "./read_standing.ts";

/** The title, the date and the parties lie within this. */
const OPENING_CHARS = 2_500;

const Answer = z.strictObject({ job_id: z.string(), document_id: z.string(), term: TermAnswer.nullable() });

/** The term job says when one contract ends. */
export const TERM: Contract<z.infer<typeof Answer>> = {
  kind: "term",
  schema: Answer,
  prompt: `You are reading one document for a lawyer, who needs to know how long it binds. You have its opening, and \
the passages that seem to be about its term.

${TERM_PROMPT}

${GROUND_RULES}`,
};

function termTask({ run, documents }: Corpus, id: string): Task<Term<Citation | null> | null, z.infer<typeof Answer>> {
  const document = documents.get(id)!;
  return {
    id: jobIdOf(["term", shortId(id)], [id, document.text_sha256]),
    contract: TERM,
    identity: { document_id: id },
    drawsOn: [id],
    async input() {
      const surface = await loadSurface(run, document);
      const { start, end } = mainPart(surface);
      const opening = surface.text.slice(start, Math.min(end, start + OPENING_CHARS));
      const text = start + OPENING_CHARS < end ? opening.replace(/\s\S{0,200}$/, "").toWellFormed() : opening;
      return { text, ...termInput(surface, text) };
    },
    check: async ({ term }, problems) =>
      term && termRead(term, { cite: citer(await loadSurface(run, document), problems), problems }),
  };
}

/**
 * A banked record with its term settled, or null while the job for that is pending. Any such job is added to `tasks`.
 * If it is parked, or the document is held before it is answered, the end stays unknown.
 */
export async function withTermRead(
  corpus: Corpus,
  { record, tasks, isHeld }: { record: AnyMetadata; tasks: Task[]; isHeld: boolean },
): Promise<AnyMetadata | null> {
  const { standing } = record;
  if (!standing?.term || standing.term.kind === "fixed") return record;
  const task = termTask(corpus, record.id);
  const outcome = await corpus.answers.outcomeOf(task);
  if (isHeld && outcome.state === "pending") return record;
  tasks.push(task);
  if (outcome.state === "accepted") return { ...record, standing: { ...standing, term: outcome.value } };
  return outcome.state === "parked" ? record : null;
}
