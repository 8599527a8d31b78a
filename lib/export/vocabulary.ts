/** The namespaces and kinds of event that a graph uses. `commands/vocabulary/` defines every `stc:` term. */

/** The namespaces of the terms that a graph uses. */
export const PREFIXES = {
  stc: "https://statcat-suite.github.io/ns/inventory#",
  prov: "http://www.w3.org/ns/prov#",
  dcat: "http://www.w3.org/ns/dcat#",
  dcterms: "http://purl.org/dc/terms/",
  rdfs: "http://www.w3.org/2000/01/rdf-schema#",
  xsd: "http://www.w3.org/2001/XMLSchema#",
};

/** A class, property or role by its short name. */
export type Term = `${keyof typeof PREFIXES}:${string}`;

/** The prefixes, as Turtle declares them. */
export const TURTLE_PREFIXES = Object.entries(PREFIXES).map(([name, iri]) => `@prefix ${name}: <${iri}> .\n`).join("");

/** The class of each kind of event, and what it means. */
export const KINDS = new Map<string, { term: Term; meaning: string }>([
  ["seal", { term: "stc:Seal", meaning: "Adds new editions." }],
  ["import", { term: "stc:Import", meaning: "Adds editions that were live before the catalog had them." }],
  ["release", { term: "stc:Release", meaning: "Makes sealed editions live." }],
  ["rollback", { term: "stc:Rollback", meaning: "Withdraws a live edition, and makes an earlier one live again." }],
  ["withdraw", { term: "stc:Withdraw", meaning: "Withdraws an edition before its release." }],
  ["retire", { term: "stc:Retire", meaning: "Replaces the entries of old editions with tombstones." }],
  ["reinstate", { term: "stc:Reinstate", meaning: "Brings a retired edition back as superseded." }],
  ["embargo-change", { term: "stc:EmbargoChange", meaning: "Turns the embargo on or off." }],
  ["describe", { term: "stc:Describe", meaning: "Changes the description of the catalog." }],
  ["correct", { term: "stc:Correct", meaning: "Goes back to the content of an earlier version." }],
  ["expunge", { term: "stc:Expunge", meaning: "Destroys files of an edition. Their hashes stay." }],
  ["restore", { term: "stc:Restore", meaning: "Opens a new epoch after the catalog came back from a backup." }],
]);
