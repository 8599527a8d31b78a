import { z } from "zod";
import { type Band, BANDS, type Issue, type Lens, type ValueSpec } from "../framework/framework.ts";
import { isPartOfMore, parseValue, statesValue, type Value, VALUE_FORMS } from "../framework/values.ts";
import type { Matter } from "../gates/decisions.ts";
import { type Contract, GROUND_RULES, jobIdOf, type Task } from "../jobs/job.ts";
import type { Problems } from "../jobs/problems.ts";
import { ABOUT_DOCUMENTS, Material, orNull, type Passage } from "./material.ts";
import { briefOf, type ReviewPlan } from "./plan.ts";
import { addHolds } from "./privilege.ts";
import type { PlannedUnit } from "./units.ts";

const IssueAnswer = z.strictObject({
  issue_id: z.string(),
  status: z.enum(["present", "absent", "unresolved"]),
  document_id: z.string().nullable(),
  quote: z.string().nullable(),
  characterization: z.string(),
  band: z.enum(BANDS).nullable(),
  position_after_amendments: z.string().nullable(),
  value: orNull(z.string()),
});

const MakerAnswer = z.strictObject({
  job_id: z.string(),
  unit_id: z.string(),
  results: z.array(IssueAnswer),
  privilege_candidates: z.array(z.strictObject({ document_id: z.string(), quote: z.string() })),
});

type MakerAnswer = z.infer<typeof MakerAnswer>;

/** A maker's answer on one issue. If it is `present`, only its value can be null. */
export interface Assessment {
  status: "present" | "absent" | "unresolved";
  characterization: string;
  passage: Passage | null;
  band: Band | null;
  position_after_amendments: string | null;
  /** What the issue asks for, which the passage states. */
  value: Value | null;
}

/** What a maker's valid answer comes to. */
export interface Made {
  /** By the issue's id. */
  assessments: Map<string, Assessment>;
  privilege: Passage[];
}

/** The maker answers every issue of one lens for one unit. */
export const MAKER: Contract<MakerAnswer> = {
  kind: "maker",
  schema: MakerAnswer,
  prompt: `You are reviewing documents for a lawyer, under one lens of the lawyer's checklist. ${ABOUT_DOCUMENTS}

Give exactly one result for each issue in the lens. Read all of the text for each one, with its general provisions and \
attachments: a term often stands under another heading, in other words, or in half a sentence. A missed term costs the \
lawyer more than a doubtful one, but the issue's own rules decide what counts, and what does not.

- present: some words meet the issue's rules, for either party, even if they are narrow, conditional or partly \
redacted. Give the document_id; a quote of the operative words (a sentence or two, with any exception that qualifies \
them); a characterization that says in plain words who may or must do what; the band; and position_after_amendments: \
where the matter stands once every amendment is applied, or that none touches it. If several clauses count, quote the \
one in the highest band and mention the others. If an amendment changed the term, quote and band the term now in \
force. Doubt about the band is no reason to leave an issue unresolved: choose the nearest, and say so.
- absent: you read all that you were given and nothing counts, or an amendment removed it. Say so in \
characterization, and name any clause that came close. The other fields are null.
- unresolved: the documents do not let you tell whether it is there at all, for example because the whole clause is \
redacted, or is in an instrument that is missing. Say why in characterization. You may give a document_id and a quote. \
The band is null.

value is null unless the issue is present and has a "value". Then give the value described, which your quote must \
contain. Do not convert or work it out; if the quote does not state it, give null. By its type:
- date: YYYY-MM-DD.
- sum: the currency and the amount, such as $1,500,000 or EUR 250,000.
- period: the number and the unit, such as 30 days, 5 business days or 2 years.
- choice: the name of one of the choices.
- text: a few words in a row, copied from the quote, and at most 80 characters.

In privilege_candidates list each document that may be privileged, such as a lawyer's advice, a request for it, or \
work done for a dispute, with a quote that shows why. A confidentiality clause does not make a contract privileged, nor \
does a routine footer make a message so. Only the lawyer rules on privilege: answer the issues all the same.

${GROUND_RULES}`,
};

async function assess(
  result: z.infer<typeof IssueAnswer>,
  { material, issue, ...where }: { material: Material; issue?: Issue; field: string; problems: Problems },
): Promise<Assessment> {
  const { status, characterization, band, position_after_amendments } = result;
  const { field, problems } = where;
  const isPresent = status === "present";
  if (characterization.trim() === "") problems.add("schema", `${field}: characterization is empty`);
  if (isPresent !== (band !== null)) problems.add("schema", `${field}: give a band if present, and otherwise null`);
  if (isPresent && !position_after_amendments?.trim()) {
    problems.add("schema", `${field}: position_after_amendments is empty`);
  }
  const passage = isPresent || result.quote ? await material.passage(result, where) : null;
  const value = isPresent && passage ? valueOf(result.value, { spec: issue?.value, passage, ...where }) : null;
  return { status, characterization, passage, band, position_after_amendments, value };
}

function valueOf(
  written: string | null,
  { spec, passage, field, problems }: { spec?: ValueSpec; passage: Passage; field: string; problems: Problems },
): Value | null {
  if (!spec || !written?.trim()) return null;
  const value = parseValue(spec, written);
  if (value === null) problems.add("schema", `${field}: value must be null, or ${VALUE_FORMS[spec.type]}`);
  else if (!statesValue(passage.quote, { spec, value })) {
    const remedy = "give it as the quote does, extend the quote to the words that state it, or give null";
    problems.add("quote-unsupported", `${field}: the quote does not contain the value; ${remedy}`);
  }
  // One end of a range would be a wrong value. The finding stands without any.
  return isPartOfMore(spec, written) ? null : value;
}

function checkCoverage({ results }: MakerAnswer, { lens, problems }: { lens: Lens; problems: Problems }): void {
  for (const { id } of lens.issues) {
    const count = results.filter(({ issue_id }) => issue_id === id).length;
    if (count !== 1) problems.add("coverage", `results: the issue ${id} needs one result, and has ${count}`);
  }
  for (const [i, { issue_id }] of results.entries()) {
    if (!lens.issues.some(({ id }) => id === issue_id)) problems.add("coverage", `results[${i}]: no such issue`);
  }
}

/** The members that an answer flags. If it flags something but does not say what, that is all of them. */
function flaggedBy({ privilege_candidates: flags }: Record<string, unknown>, members: string[]): string[] {
  if (!Array.isArray(flags) || flags.length === 0) return [];
  const named = members.filter((id) => flags.some((flag) => flag?.document_id === id));
  return named.length > 0 ? named : members;
}

/** The job of reviewing one part of a unit under one lens. Its id follows from what it is sent, and from no plan. */
export function makerTask(
  matter: Matter,
  { plan, unit, lens, part }: { plan: ReviewPlan; unit: PlannedUnit; lens: Lens; part: number },
): Task<Made, MakerAnswer> {
  const material = new Material(matter, { unit, part });
  const question = { ...briefOf(plan), lens };
  const subject = ["maker", unit.unit_id, lens.id, ...unit.parts.length > 1 ? [`part${part + 1}`] : []];
  return {
    id: jobIdOf(subject, [question, material.binding]),
    contract: MAKER,
    identity: { unit_id: unit.unit_id },
    input: async () => ({ ...question, documents: await material.documents() }),
    images: () => material.images(),
    // A warning of privilege stands even if the answer is rejected and the retry leaves it out.
    onReceipt: (answer) => addHolds(matter, flaggedBy(answer, unit.members)),
    async check(answer, problems): Promise<Made> {
      checkCoverage(answer, { lens, problems });
      const made: Made = { assessments: new Map(), privilege: [] };
      for (const [i, result] of answer.results.entries()) {
        const issue = lens.issues.find(({ id }) => id === result.issue_id);
        const assessment = await assess(result, { material, issue, field: `results[${i}]`, problems });
        made.assessments.set(result.issue_id, assessment);
      }
      for (const [i, candidate] of answer.privilege_candidates.entries()) {
        const passage = await material.passage(candidate, { field: `privilege_candidates[${i}]`, problems });
        if (passage) made.privilege.push(passage);
      }
      return made;
    },
  };
}
