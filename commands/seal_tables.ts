/** What `seal` and `release --dry-run` print of an edition's tables. It is loaded only when there is something to say. */

import { counted } from "../lib/base/counted.ts";
import type { Inspection } from "../tables/descriptor/inspect.ts";
import { DESCRIPTOR_NAME } from "../tables/descriptor/name.ts";
import { type Problem, problemText } from "../tables/descriptor/problems.ts";
import type { RevisedTable } from "../tables/descriptor/revised.ts";
import type { DescriptorError } from "../tables/descriptor/seal.ts";
import { summaryLines } from "../tables/summary.ts";
import type { Call } from "./cli/command.ts";

const NAMED_AT_MOST = 20;

function firstOf(lines: string[]): string[] {
  const more = lines.length - NAMED_AT_MOST;
  return more > 0 ? [...lines.slice(0, NAMED_AT_MOST), `and ${more} more, which --json lists`] : lines;
}

const warnOf = ({ out }: Call, problems: (Problem & { product_id: string })[]): void =>
  firstOf(problems.map((problem) => `${problem.product_id}: ${problemText(problem)}`)).forEach((line) =>
    out.warn(line)
  );

/** Prints the problems for which a seal is refused. */
export function printRefusal(call: Call, { failure, message, problems }: DescriptorError): void {
  if (call.has("json")) call.out.json({ error: { code: failure, exit_code: 3, message, problems } });
  else warnOf(call, problems);
}

/** Prints what the check of one edition found, and what the edition revises. */
export function printInspection(call: Call, product_id: string, { descriptor, tables }: Inspection): void {
  const { problems, unchecked } = descriptor;
  const verdict = problems.length > 0 ? `${counted(problems.length, "problem")}, accepted by --force` : "no problems";
  const read = `${counted(descriptor.tables, "table")}, ${counted(descriptor.rows, "row")}`;
  call.out.line(`  checked   against ${DESCRIPTOR_NAME}: ${read}, ${verdict}`);
  warnOf(call, problems.map((problem) => ({ ...problem, product_id })));
  for (const text of firstOf(unchecked)) call.out.line(`  not checked: ${text}`);
  printRevised(call, tables);
}

/** Prints a few lines on each changed table. */
export function printRevised({ out }: Call, tables: RevisedTable[]): void {
  for (const table of tables) {
    out.line(`  ${table.path}, against the live edition:`);
    for (const line of summaryLines(table)) out.line(`    ${line}`);
  }
}
