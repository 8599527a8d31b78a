/** SPARQL checks that a graph is valid PROV. The numbers are those of the W3C's PROV-CONSTRAINTS. */

import { PREFIXES } from "../../lib/export/vocabulary.ts";

/** A rule, and the pattern that binds `?subject` to whatever breaks it. */
export interface Check {
  name: string;
  rule: string;
  pattern: string[];
}

function atMostOne(event: string, { by, at }: { by: string; at: string }): Check {
  return {
    name: `one-${event}`,
    rule: `An entity has at most one ${event}. This is stricter than constraints 24 and 25.`,
    pattern: [
      `{ ?subject ${by} ?one, ?other } UNION { ?subject ${at} ?one, ?other }`,
      "FILTER (!sameTerm(?one, ?other))",
    ],
  };
}

/** Every check. */
export const CHECKS: Check[] = [
  {
    name: "generation-precedes-invalidation",
    rule: "Constraint 36: an entity is not invalidated before it is generated.",
    pattern: ["?subject prov:generatedAtTime ?start ; prov:invalidatedAtTime ?end .", "FILTER (?end < ?start)"],
  },
  {
    name: "no-derivation-cycle",
    rule: "Constraint 42: nothing is derived from itself, at any distance.",
    pattern: ["?subject (prov:wasRevisionOf|prov:wasDerivedFrom)+ ?subject ."],
  },
  {
    name: "specialization-generation-ordering",
    rule: "Constraint 45: a specialization is not generated before the entity that it specializes.",
    pattern: [
      "?general prov:generatedAtTime ?generalStart .",
      "?subject prov:specializationOf+ ?general ; prov:generatedAtTime ?start .",
      "FILTER (?start < ?generalStart)",
    ],
  },
  {
    name: "specialization-invalidation-ordering",
    rule: "Constraint 46: a specialization is not invalidated after the entity that it specializes.",
    pattern: [
      "?general prov:invalidatedAtTime ?generalEnd .",
      "?subject prov:specializationOf+ ?general ; prov:invalidatedAtTime ?end .",
      "FILTER (?end > ?generalEnd)",
    ],
  },
  {
    name: "no-self-specialization",
    rule: "Constraint 52: nothing is a specialization of itself, at any distance.",
    pattern: ["?subject prov:specializationOf+ ?subject ."],
  },
  {
    name: "entity-activity-disjoint",
    rule: "Constraint 55: nothing is both an entity and an activity.",
    pattern: ["?subject a prov:Entity, prov:Activity ."],
  },
  atMostOne("generation", { by: "prov:wasGeneratedBy", at: "prov:generatedAtTime" }),
  atMostOne("invalidation", { by: "prov:wasInvalidatedBy", at: "prov:invalidatedAtTime" }),
];

/** One query that gives a row for each check and subject that fails it. A valid graph gives none. */
export function checksQuery(checks: Check[] = CHECKS): string {
  const groups = checks.map(({ name, rule, pattern }) =>
    [`# ${rule}`, ...pattern, `BIND ("${name}" AS ?check)`].map((line) => `    ${line}\n`).join("")
  );
  return "# Each row is a violation. A valid graph gives none.\n" +
    `PREFIX prov: <${PREFIXES.prov}>\n\n` +
    `SELECT DISTINCT ?check ?subject WHERE {\n  {\n${groups.join("  } UNION {\n")}  }\n}\n`;
}
