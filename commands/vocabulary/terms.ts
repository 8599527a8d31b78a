/** The definition of each `stc:` term that an export uses. */

import { KINDS, PREFIXES, type Term, TURTLE_PREFIXES } from "../../lib/export/vocabulary.ts";

const CLASSES: [Term, parent: Term, meaning: string][] = [
  ...Array.from(KINDS.values(), ({ term, meaning }): [Term, Term, string] => [term, "prov:Activity", meaning]),
  ["stc:Expiry", "prov:Activity", "Deletes stored copies that the history can rebuild. It invalidates nothing."],
  ["stc:Version", "prov:Collection", "One version of the catalog. Its stated members are the leaves that it changed."],
  ["stc:LeafOccurrence", "prov:Entity", "The list of a product's editions, as one version wrote it."],
  ["stc:Edition", "prov:Entity", "One unchanging set of a product's files."],
  ["stc:StateInterval", "prov:Entity", "One stay of an edition in one state."],
  [
    "stc:ClaimedInterval",
    "prov:Entity",
    "When an imported edition is said to have been live. Nobody recorded it then.",
  ],
];

const PROPERTIES: [Term, domain: Term, range: Term, meaning: string][] = [
  ["stc:kind", "prov:Activity", "xsd:string", "The kind of event, as it is recorded."],
  ["stc:reason", "prov:Activity", "xsd:string", "Why the actor did it."],
  ["stc:reasonWithheld", "prov:Activity", "xsd:boolean", "True if a reason was given, and may not be shown."],
  ["stc:restoreEpoch", "stc:Version", "xsd:integer", "A number that each restore raises."],
  ["stc:seq", "stc:Version", "xsd:integer", "The number of a version. A later epoch can use it again."],
  ["stc:checkpoint", "stc:Version", "xsd:boolean", "True for a version whose stored root never expires."],
  ["stc:lost", "stc:Version", "xsd:boolean", "True if a restore went back to before this version."],
  ["stc:embargo", "stc:Version", "xsd:boolean", "Whether new editions are sealed under embargo."],
  ["stc:schemaVersion", "stc:Edition", "xsd:string", "The schema of the edition's files."],
  ["stc:manifest", "stc:Edition", "prov:Entity", "The bytes of the manifest that lists the edition's files."],
  ["stc:state", "stc:StateInterval", "xsd:string", "One of embargoed, live, superseded, withdrawn and retired."],
  ["stc:releaseAt", "stc:StateInterval", "xsd:dateTime", "When an embargoed edition is due to be released."],
  ["stc:claimedFrom", "stc:ClaimedInterval", "xsd:dateTime", "From when the publisher says that it was live."],
  ["stc:claimedUntil", "stc:ClaimedInterval", "xsd:dateTime", "When the next claim or recorded change ended it."],
  ["stc:claimSource", "stc:ClaimedInterval", "xsd:string", "What gave the date: git, name or list."],
  ["stc:commit", "stc:ClaimedInterval", "xsd:string", "The id of the Git commit that the edition came from."],
  ["stc:expiredAt", "stc:Expiry", "xsd:dateTime", "When the expiry was planned."],
  ["stc:expiredRoots", "stc:Expiry", "xsd:integer", "How many stored roots the plan lists."],
];

const ROLES: [Term, meaning: string][] = [
  ["stc:actor", "Whoever asked for the change, by the name that the writer gave."],
  ["stc:writer", "The program that wrote the version."],
];

const ONTOLOGY = PREFIXES.stc.slice(0, -1);

function definition(term: Term, { facts, meaning }: { facts: string[]; meaning: string }): string {
  const label = term.slice("stc:".length).replace(/\B[A-Z]/g, " $&").toLowerCase();
  const described = [`rdfs:label "${label}"@en`, `rdfs:comment "${meaning}"@en`, `rdfs:isDefinedBy <${ONTOLOGY}>`];
  return `${term} ${[...facts, ...described].join(" ;\n  ")} .\n`;
}

/** The vocabulary as a Turtle document. */
export function vocabularyTurtle(): string {
  return [
    `${TURTLE_PREFIXES}@prefix owl: <http://www.w3.org/2002/07/owl#> .\n`,
    `<${ONTOLOGY}> a owl:Ontology ;\n  owl:versionIRI <${ONTOLOGY}/1.0> ;\n  owl:versionInfo "1.0" ;\n` +
    `  dcterms:title "Terms for the history of a versioned data catalog"@en .\n`,
    ...CLASSES.map(([term, parent, meaning]) =>
      definition(term, { facts: ["a owl:Class", `rdfs:subClassOf ${parent}`], meaning })
    ),
    ...PROPERTIES.map(([term, domain, range, meaning]) => {
      const type = range.startsWith("xsd:") ? "a owl:DatatypeProperty" : "a owl:ObjectProperty";
      const types = term === "stc:reason" ? ["a owl:AnnotationProperty", "rdfs:subPropertyOf rdfs:comment"] : [type];
      return definition(term, { facts: [...types, `rdfs:domain ${domain}`, `rdfs:range ${range}`], meaning });
    }),
    ...ROLES.map(([term, meaning]) => definition(term, { facts: ["a prov:Role"], meaning })),
  ].join("\n");
}
