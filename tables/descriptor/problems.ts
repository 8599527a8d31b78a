/** What a check finds. */

import { counted } from "../../lib/base/counted.ts";

/** The kinds of problem. They are stable, and docs/publisher/descriptors.md explains each. */
export type ProblemCode =
  | "descriptor"
  | "missing-file"
  | "size"
  | "hash"
  | "unreadable"
  | "missing-column"
  | "extra-column"
  | "column-order"
  | "missing-cell"
  | "extra-cell"
  | "type"
  | "constraint"
  | "duplicate-key"
  | "foreign-key";

/** One way in which an edition breaks its descriptor, with the first place where it does. */
export interface Problem {
  code: ProblemCode;
  file: string;
  line: number | null;
  column: string | null;
  message: string;
  /** How many rows have this problem. It is 1 for a problem that is not a row's. */
  count: number;
}

/** What was found in an edition that has a descriptor. */
export interface DescriptorCheck {
  /** How many tables and rows were read. */
  tables: number;
  rows: number;
  problems: Problem[];
  /** A sentence for each thing that is declared and could not be checked. */
  unchecked: string[];
}

const MAX_QUOTED = 60;

/** Adds a problem to `check`, and gives it back. */
export function report(
  check: DescriptorCheck,
  { code, file, line = null, column = null, message, count = 1 }:
    & Pick<Problem, "code" | "file" | "message">
    & Partial<Problem>,
): Problem {
  const problem = { code, file, line, column, message, count };
  check.problems.push(problem);
  return problem;
}

/** A cell or a name, for a message. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}…` : text);
}

/** A problem on one line. */
export function problemText({ file, line, column, message, count }: Problem): string {
  const place = [file, line !== null && `line ${line}`, column !== null && `column ${quoted(column)}`];
  const others = count > 1 ? ` (and ${counted(count - 1, "more row")})` : "";
  return `${place.filter(Boolean).join(", ")}: ${message}${others}`;
}
