import { z } from "zod";
import { type Band, BANDS, type Issue, type Lens, type ValueSpec } from "../framework/framework.ts";
import { isPartOfMore, parseValue, statesValue, type Value, VALUE_FORMS } from "../framework/values.ts";
import type { Matter } from "../gates/decisions.ts";
import { type Contract, GROUND_RULES, jobIdOf, orNull, type Task } from "../jobs/job.ts";
import type { Problems } from "../jobs/problems.ts";
import { ABOUT_DOCUMENTS, Material, type Passage } from "./material.ts";
import { briefOf, type ReviewPlan } from "./plan.ts";
import { addHolds } from "./privilege.ts";
import { asReworded } from "./reworded.ts";
import type { PlannedUnit } from "./units.ts";

/** What a further quote adds to a finding. */
const ROLES = ["definition", "clause", "amendment", "exception"] as const;

const MAX_SUPPORTING = 8;

const IssueAnswer = z.strictObject({
  issue_id: z.string(),
  status: z.enum(["present", "deleted", "absent", "unresolved"]),
  document_id: z.string().nullable(),
  quote: z.string().nullable(),
  supporting: orNull(z.array(z.strictObject({ role: z.enum(ROLES), document_id: z.string(), quote: z.string() }))),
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
  /** The other words that it rests on, if there are any. */
  supporting?: (Passage & { role: typeof ROLES[number] })[];
  /** Set if what is present is the deletion of the clause. The passage is then the words that delete it. */
  deleted?: true;
  band: Band | null;
  position_after_amendments: string | null;
  /** What the issue asks for, which its passages state. */
  value: Value | null;
}

/** Every passage that an assessment rests on, the main one first. */
export function passagesOf(assessment: Assessment | null | undefined): Passage[] {
  return assessment?.passage ? [assessment.passage, ...assessment.supporting ?? []] : [];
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
attachments: a term often stands under another heading, in other words, or in half a sentence. Then test what you \
found against the issue's own rules, which alone decide. Words that only resemble the issue, or that its \
does_not_count list describes, are no finding: the lawyer needs to trust a present as much as an absent.

- present: some words meet the issue's rules, for either party, even if they are narrow, conditional or partly \
redacted. Give the document_id; a quote of the operative words (a sentence or two, with any exception that qualifies \
them); a characterization that says in plain words who may or must do what; the band; and position_after_amendments: \
where the matter stands once every amendment is applied, or that none touches it. If several clauses count, quote the \
one in the highest band and mention the others. Before you answer, look in every later document for the number, the \
heading and the defined terms of the clause. If one changed the term, quote the words that changed it, and give the \
band and the value now in force. Doubt about the band is no reason to leave an issue unresolved: choose the nearest, and say so.
- deleted: the contract had such a term, a later document deleted it or waived it wholly, and nothing that counts is \
left. Answer as for present, but quote the words that delete it, and give the clause that was deleted in supporting. \
The band is the one that the issue's rules give to the position that is left; if they give none, it is medium if a \
party lost a protection, and otherwise low. The value is null.
- absent: you read all that you were given, and nothing counts or ever did. Say so in \
characterization, and name any clause that came close. The other fields are null.
- unresolved: the documents do not let you tell whether it is there at all, for example because the whole clause is \
redacted, or is in an instrument that is missing. Say why in characterization. You may give a document_id and a quote. \
The band is null.

supporting lists the other words that the finding rests on, each with its role: the definition that gives a word of \
the quote its reach, the clause as it first stood or another that counts, an amendment, or an exception. Give those \
that a lawyer would need to check you, at most ${MAX_SUPPORTING}; often there is none.

value is null unless the issue is present and has a "value". Then give the value described, which one of your quotes \
must contain. If an amendment swaps a few words, quote it and the clause, and give the value that they state \
together. Do not convert or work it out; if the quotes do not state it, give null. By its type:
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
  const { characterization, band, position_after_amendments } = result;
  const isDeleted = result.status === "deleted";
  const status = result.status === "deleted" ? "present" : result.status;
  const { field, problems } = where;
  const isPresent = status === "present";
  if (characterization.trim() === "") problems.add("schema", `${field}: characterization is empty`);
  if (isPresent !== (band !== null)) {
    problems.add("schema", `${field}: give a band if present or deleted, and otherwise null`);
  }
  if (isPresent && !position_after_amendments?.trim()) {
    problems.add("schema", `${field}: position_after_amendments is empty`);
  }
  const passage = isPresent || result.quote ? await material.passage(result, where) : null;
  const supporting = passage ? await supportOf(result, { material, ...where }) : [];
  const quotes = [...passage ? [passage] : [], ...supporting].map(({ quote }) => quote);
  const value = result.status === "present" && passage
    ? valueOf(result.value, { spec: issue?.value, quotes, ...where })
    : null;
  const more = { ...supporting.length > 0 && { supporting }, ...isDeleted && { deleted: true as const } };
  return { status, characterization, passage, band, position_after_amendments, value, ...more };
}

async function supportOf(
  { supporting: given }: z.infer<typeof IssueAnswer>,
  { material, field, problems }: { material: Material; field: string; problems: Problems },
): Promise<NonNullable<Assessment["supporting"]>> {
  const supporting: Assessment["supporting"] = [];
  if (given && given.length > MAX_SUPPORTING) {
    problems.add("schema", `${field}: give at most ${MAX_SUPPORTING} supporting quotes`);
  }
  for (const [i, cited] of (given ?? []).slice(0, MAX_SUPPORTING).entries()) {
    const passage = await material.passage(cited, { field: `${field}.supporting[${i}]`, problems });
    if (passage) supporting.push({ ...passage, role: cited.role });
  }
  return supporting;
}

function valueOf(
  written: string | null,
  { spec, quotes, field, problems }: { spec?: ValueSpec; quotes: string[]; field: string; problems: Problems },
): Value | null {
  if (!spec || !written?.trim()) return null;
  const value = parseValue(spec, written);
  if (value === null) problems.add("schema", `${field}: value must be null, or ${VALUE_FORMS[spec.type]}`);
  else if (!asReworded(quotes).some((quote) => statesValue(quote, { spec, value }))) {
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
    drawsOn: material.drawsOn,
    input: async () => ({ ...question, ...await material.input() }),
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
