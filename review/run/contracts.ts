/** What a host needs to follow the method without annals. */

import { z } from "zod";
import { RESOLVER } from "../families/resolver.ts";
import { CHECKER } from "../findings/checker.ts";
import commercialDiligence from "../framework/commercial_diligence.json" with { type: "json" };
import { Framework } from "../framework/framework.ts";
import { MAKER } from "../findings/maker.ts";
import { Form } from "../gates/forms.ts";
import { READER } from "../metadata/reader.ts";
import { TERM } from "../metadata/term_reader.ts";

const PROCEDURE = `# Reviewing documents without annals

This is the method of \`annals review\`, for a host that can ask a model but cannot run the program. If it can run the
program, use \`annals review jobs\` and \`annals review submit\` instead, which keep every check.

## Jobs

A job is one prompt from \`prompts/\`, the schema of the same name from \`schemas/\`, and an input. Give each job to a
fresh context. Jobs may run side by side or one after another. A job never sees a file name, a folder, another job's
documents or another job's answer.

| Job | One for each | Input, besides \`job_id\` |
| --- | --- | --- |
| reader | document | \`document_id\`, \`read_mode\`, and the opening and signature block as \`text\`, with any \`term_passages\`, or page images |
| resolver | pair that might be related | \`src\`, \`dst\`, \`src_record\`, \`dst_record\`, each with its \`quotes\` |
| maker | unit and lens | \`unit_id\`, \`purpose\`, any \`client\`, \`lens\`, \`family\`, \`documents\` |
| checker | finding that step 6 names | \`finding_id\`, \`purpose\`, any \`client\`, \`issue\`, \`claim\`, any \`second_look\`, \`family\`, \`documents\` |

Keep an answer only if it fits the schema, repeats the ids that it was given, and quotes the document exactly. A reader's
or a maker's quote must contain the value that it supports. A maker must answer each issue once. Try a job three times at most, then
park it with the reason, and go on.

## Steps

1. List every file, and give each an id that does not reveal its name. Park those that cannot be opened.
2. Run a reader on every other document. Bank nothing, and so run no term job: there is no audited pattern
   evidence here. What is read from page
   images counts only once a person has confirmed it.
3. Link a document to the one that it names, if title, date and parties agree. Run a resolver on doubtful pairs.
4. **Gate 1.** Show a person the families, with every link marked as proposed, each document's signing, each contract's
   term, the amendments that are recited or skipped but missing, and the parked files. Use only
   the map that they confirm. Reads may be deferred only if they expressly approve that, and never in diligence.
5. Write down the framework's version, the units, the jobs and the parked units. Run makers on a sample. \`family\`
   gives the confirmed documents in order, with their kinds, signing and links, the unit's standing, and what is
   missing. Leave out a draft of a document whose signed copy is there.
6. Run a checker on each finding that is high or deleted, or whose clause a later document names.
   Unless it confirms, the finding is unresolved. A unit with an unreadable
   member is never \`absent\`. One privilege candidate holds its whole unit, every file inside it and every file that
   has its words, out of every further job and every report. A file with a privilege legend is one from the start.
7. **Gate 2.** A person approves the framework. Repeat steps 5 and 6 for the whole room.
8. **Gate 3.** A person rules on privilege and on what is unresolved. Record rulings beside the findings, not over them.
9. Report a result or a reason for every unit and issue, and show that planned documents equal accepted, deferred and
   parked. Say beside each result if its family lacks an instrument.

## What such a run must disclose

Put this list in the report. Strike an item only if a program, and not a model, did it.

These checks were not done:

- Hashing each file, and detecting byte copies and later changes.
- Extracting visible text by program, without hidden or struck-out text.
- Finding each quote in its document, and the value in its quote.
- Validating each answer against its schema and its ids.
- Auditing a fixed sample of pattern evidence.
- Assembling families by fixed rules.
- Detecting changes to plans, answers, the ledger and decisions.
- Reconciling the counts of documents, units and issues.

The report must not use the words \`script-verified\`, \`deterministic-visible-text\` or \`coverage-certified\`. Following
the same schema does not earn them. Its findings are model-labelled.
`;

const jsonText = (value: unknown): string => JSON.stringify(value, null, 2) + "\n";

/** The files that `review contracts` writes, by their relative paths. */
export function contractFiles(): Map<string, string> {
  const files = new Map([["PROCEDURE.md", PROCEDURE]]);
  for (const { kind, prompt, schema } of [READER, TERM, RESOLVER, MAKER, CHECKER]) {
    files.set(`prompts/${kind}.md`, prompt + "\n");
    files.set(`schemas/${kind}.schema.json`, jsonText(z.toJSONSchema(schema)));
  }
  files.set("schemas/decisions.schema.json", jsonText(z.toJSONSchema(Form)));
  files.set("schemas/framework.schema.json", jsonText(z.toJSONSchema(Framework)));
  files.set(
    "commercial-diligence.json",
    jsonText({ $schema: "schemas/framework.schema.json", ...commercialDiligence }),
  );
  return files;
}
