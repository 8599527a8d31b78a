/** Turns a field's type and constraints into tests of a cell. */

import { tryOrNull } from "../../lib/base/errors.ts";
import { quoted } from "./problems.ts";
import { BOUNDS, type DeclaredField, type Schema } from "./schema.ts";
import { anyText, type Value, type ValueReader, valueReader } from "./types.ts";

const ORDERED = ["number", "integer", "date", "time", "datetime", "year", "yearmonth"];
const SIZED = ["string", "array", "object"];
const CHOICES_NAMED = 8;

const BOUND_RULES: Record<typeof BOUNDS[number], [words: string, holds: (value: Value, bound: Value) => boolean]> = {
  minimum: ["is below the minimum of", (value, bound) => value >= bound],
  maximum: ["is above the maximum of", (value, bound) => value <= bound],
  exclusiveMinimum: ["is not above", (value, bound) => value > bound],
  exclusiveMaximum: ["is not below", (value, bound) => value < bound],
};

/** A constraint on the cells that are not missing. */
export interface Rule {
  holds(value: Value, text: string): boolean;
  /** It follows the cell in a sentence. */
  broken: string;
}

/** All that is asked of one column's cells. */
export interface FieldRules {
  field: DeclaredField;
  missingValues: string[];
  read: ValueReader;
  rules: Rule[];
  /** What is wrong with the declaration, and what in it cannot be checked. Each follows the field's name. */
  faults: string[];
  unchecked: string[];
}

/** The rules of one of a schema's fields. */
export function rulesOf(field: DeclaredField, schema: Schema): FieldRules {
  const read = valueReader(field);
  const made: FieldRules = {
    field,
    missingValues: field.missingValues ?? schema.missingValues ?? [""],
    read: read ?? anyText,
    rules: [],
    faults: [],
    unchecked: read ? [] : [`is a ${field.type} in the format ${quoted(field.format ?? "")}`],
  };
  // Without a reader there are no values to compare.
  if (read) {
    addBounds(made);
    addChoices(made);
  }
  addLengths(made);
  addPattern(made);
  return made;
}

/** A bound or a choice as a value. A JSON number is not written with the field's separators. */
function valueOf(given: unknown, { field, read }: FieldRules): Value | undefined {
  if (typeof given === "number" && ["number", "integer", "year"].includes(field.type)) return given;
  if (typeof given === "boolean" && field.type === "boolean") return given;
  return read(typeof given === "string" ? given : JSON.stringify(given));
}

function addBounds(made: FieldRules): void {
  const { type, constraints } = made.field;
  for (const name of BOUNDS) {
    const given = constraints[name];
    if (given === undefined) continue;
    const bound = valueOf(given, made);
    const [words, holds] = BOUND_RULES[name];
    if (type === "duration") made.unchecked.push(`has a ${name}`);
    else if (!ORDERED.includes(type)) made.faults.push(`has the type ${type}, which cannot have a ${name}`);
    else if (bound === undefined) made.faults.push(`has a ${name} that is not of the type ${type}`);
    else made.rules.push({ holds: (value) => holds(value, bound), broken: `${words} ${given}` });
  }
}

function addChoices(made: FieldRules): void {
  const choices = made.field.constraints.enum;
  if (!choices) return;
  const allowed = new Set(choices.flatMap((choice) => valueOf(choice, made) ?? []).map(String));
  const named = choices.length > CHOICES_NAMED
    ? `the ${choices.length} values allowed`
    : choices.map((choice) => JSON.stringify(choice)).join(", ");
  made.rules.push({ holds: (value) => allowed.has(String(value)), broken: `is not one of ${named}` });
}

function addLengths({ field: { type, constraints }, rules, faults }: FieldRules): void {
  const { minLength = 0, maxLength = Infinity } = constraints;
  if (minLength === 0 && maxLength === Infinity) return;
  const lengthOf = (text: string): number => (type === "string" ? [...text] : Object.keys(JSON.parse(text))).length;
  if (!SIZED.includes(type)) faults.push(`has the type ${type}, which cannot have a minLength or a maxLength`);
  else {
    rules.push(
      { holds: (_, text) => lengthOf(text) >= minLength, broken: `is shorter than the minLength of ${minLength}` },
      { holds: (_, text) => lengthOf(text) <= maxLength, broken: `is longer than the maxLength of ${maxLength}` },
    );
  }
}

function addPattern({ field: { type, constraints: { pattern } }, rules, faults }: FieldRules): void {
  if (pattern === undefined) return;
  const expression = tryOrNull(() => new RegExp(`^(?:${unicodePattern(pattern)})$`, "u"));
  if (type !== "string") faults.push(`has the type ${type}, which cannot have a pattern`);
  else if (!expression) faults.push(`has the pattern ${quoted(pattern)}, which is not a regular expression`);
  else rules.push({ holds: (_, text) => expression.test(text), broken: `does not match ${quoted(pattern)}` });
}

/** In a schema's pattern, `\w` is a letter or digit of any script, and any punctuation may be escaped. */
function unicodePattern(pattern: string): string {
  let isInSet = false;
  return pattern.replace(/\\[^]|[[\]]/g, (token) => {
    if (token.length === 1) isInSet = token === "[";
    if (token === "\\w") return isInSet ? "\\p{L}\\p{N}_" : "[\\p{L}\\p{N}_]";
    if (token === "\\W" && !isInSet) return "[^\\p{L}\\p{N}_]";
    return /^\\[^a-z\d]/i.test(token) ? `\\u{${token.charCodeAt(1).toString(16)}}` : token;
  });
}
