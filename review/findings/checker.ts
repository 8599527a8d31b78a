import { z } from "zod";
import { type Band, BANDS, type Issue } from "../framework/framework.ts";
import type { Matter } from "../gates/decisions.ts";
import { type Contract, GROUND_RULES, jobIdOf, orNull, type Task } from "../jobs/job.ts";
import type { Finding } from "./ledger.ts";
import type { SecondLook } from "./later.ts";
import { ABOUT_DOCUMENTS, Material, type Passage } from "./material.ts";
import { briefOf, type ReviewPlan } from "./plan.ts";
import { findingIdOf } from "./subject.ts";
import type { PlannedUnit } from "./units.ts";

const CheckerAnswer = z.strictObject({
  job_id: z.string(),
  finding_id: z.string(),
  verdict: z.enum(["confirmed", "refuted", "unresolved"]),
  band: orNull(z.enum(BANDS)),
  reason: z.string(),
  document_id: z.string().nullable(),
  quote: z.string().nullable(),
});

type CheckerAnswer = z.infer<typeof CheckerAnswer>;

/** What a checker's valid answer comes to. */
export interface Check {
  verdict: CheckerAnswer["verdict"];
  /** The band in which a checker that confirms the issue would put it, if that is another one. */
  band: Band | null;
  reason: string;
  passage: Passage | null;
}

/** The checker tries to refute one finding that is in the high band, or that a later document may have changed. */
export const CHECKER: Contract<CheckerAnswer> = {
  kind: "checker",
  schema: CheckerAnswer,
  prompt: `Another reviewer made the claim in the input, under the checklist issue in the input. Your task is to \
refute it. ${ABOUT_DOCUMENTS}

Look for what would make the claim wrong: the quote does not mean that in its context; an exception, a definition or \
an amendment changes it; it binds another party; the value is not the one that the issue asks for; or the issue's rules \
say that it does not count. Judge the substance: a difference of wording, or a detail left out, refutes nothing.

The claim rests on its quote, with any that are in supporting. If it has "deleted", it says that a later document \
removed the term and left nothing that counts: it stands if that is so. If second_look is given, a script found that a \
later document may have changed what is quoted. Read each of its mentions in place. A claim that gives a term or a \
value as it stood before it was replaced, changed or deleted is refuted, even though its quote is accurate. A mention \
of some other clause, or a change that the claim has taken into account, refutes nothing.

- refuted: you found such a thing. Give the document_id and a quote of the words that show it, if there are any.
- confirmed: you tried, the issue is there, and what the claim says of it stands. Then give the band that the issue's \
rules set, which may differ from the claim's. With any other verdict the band is null.
- unresolved: the documents do not let you tell.

Give your reason in a sentence or two. document_id and quote are null if you cite nothing. Do not rule on privilege, \
on enforceability or on what the client should do: those are for the lawyer.

${GROUND_RULES}`,
};

/** The job of checking one finding. It is given the claim, its issue and the unit, and its id follows from those. */
export function checkerTask(
  matter: Matter,
  { plan, unit, issue, finding, look }: {
    plan: ReviewPlan;
    unit: PlannedUnit;
    issue: Issue;
    finding: Finding;
    look?: SecondLook | null;
  },
): Task<Check, CheckerAnswer> {
  const { characterization, band, position_after_amendments, passage, value, deleted, ...made } = finding.assessment!;
  const { document_id, quote } = passage!;
  const supporting = made.supporting?.map(({ role, document_id, quote }) => ({ role, document_id, quote }));
  const claim = {
    characterization,
    band,
    position_after_amendments,
    document_id,
    quote,
    supporting,
    deleted,
    value: value?.text,
  };
  // It follows from the claim and the material, and so is no part of the id.
  const second_look = look &&
    { reason: look.reason, mentions: look.mentions.map(({ document_id, quote }) => ({ document_id, quote })) };
  const question = { ...briefOf(plan), issue, claim };
  const material = new Material(matter, { unit, part: finding.part });
  return {
    id: jobIdOf(["checker", unit.unit_id, issue.id], [question, material.binding]),
    contract: CHECKER,
    identity: { finding_id: findingIdOf(unit, issue) },
    drawsOn: material.drawsOn,
    input: async () => ({ ...question, ...second_look && { second_look }, ...await material.input() }),
    images: () => material.images(),
    async check(answer, problems): Promise<Check> {
      if (answer.reason.trim() === "") problems.add("schema", "reason: it is empty");
      const passage = answer.quote ? await material.passage(answer, { field: "quote", problems }) : null;
      const other = answer.verdict === "confirmed" && answer.band !== band ? answer.band : null;
      return { verdict: answer.verdict, band: other, reason: answer.reason, passage };
    },
  };
}
