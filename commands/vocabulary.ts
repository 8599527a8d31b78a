import { PREFIXES } from "../lib/export/vocabulary.ts";
import type { Call } from "./cli/command.ts";
import { CHECKS, checksQuery } from "./vocabulary/checks.ts";
import { vocabularyTurtle } from "./vocabulary/terms.ts";

/** Prints the vocabulary, or the SPARQL checks. */
export function run(call: Call): Promise<void> {
  const { out } = call;
  if (!call.has("json")) out.bytes(call.has("checks") ? checksQuery() : vocabularyTurtle());
  else if (!call.has("checks")) out.json({ namespace: PREFIXES.stc, turtle: vocabularyTurtle() });
  else {
    out.json({
      checks: CHECKS.map((check) => ({ name: check.name, rule: check.rule, query: checksQuery([check]) })),
    });
  }
  return Promise.resolve();
}
