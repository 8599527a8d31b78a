/** A graph as PROV-JSON, which keeps each kind of statement in a section of its own. */

import { SHARED_NAMESPACES } from "./iris.ts";
import type { Graph, Node, Value } from "./mapping.ts";
import { jsonMembers, quoted } from "./rdf.ts";
import { PREFIXES, type Term } from "./vocabulary.ts";

/** The sections of elements, and the PROV class of each. */
const ELEMENTS = { agent: "prov:Agent", activity: "prov:Activity", entity: "prov:Entity" };

/** The fields of a relation, without their `prov:` prefix. `object` is a whole node only if the relation is qualified. */
type Fields = (subject: Node, object: Node) => Record<string, Value>;

/** The sections of relations: the PROV-O property that states each, and its fields. */
const RELATIONS: Record<string, [Term, Fields]> = {
  wasAssociatedWith: [
    "prov:qualifiedAssociation",
    (activity, how) => ({ activity, agent: valueOf(how, "prov:agent"), role: valueOf(how, "prov:hadRole") }),
  ],
  actedOnBehalfOf: ["prov:qualifiedDelegation", (delegate, how) => (
    { delegate, responsible: valueOf(how, "prov:agent"), activity: valueOf(how, "prov:hadActivity") }
  )],
  wasGeneratedBy: [
    "prov:wasGeneratedBy",
    (entity, activity) => ({ entity, activity, time: valueOf(entity, "prov:generatedAtTime") }),
  ],
  wasInvalidatedBy: [
    "prov:wasInvalidatedBy",
    (entity, activity) => ({ entity, activity, time: valueOf(entity, "prov:invalidatedAtTime") }),
  ],
  wasDerivedFrom: [
    "prov:wasRevisionOf",
    (generatedEntity, usedEntity) => ({ generatedEntity, usedEntity, type: { term: "prov:Revision" } }),
  ],
  specializationOf: ["prov:specializationOf", (specificEntity, generalEntity) => ({ specificEntity, generalEntity })],
  hadMember: ["prov:hadMember", (collection, entity) => ({ collection, entity })],
};

const valueOf = ({ facts }: Node, property: Term): Value => facts.find(([predicate]) => predicate === property)![1];

/** A graph as PROV-JSON. The graph is gone through once for each section, so that nothing is held back in memory. */
export function* provJson(graph: Graph): Generator<string> {
  const namespaces = { catalog: graph.iris.base, ...SHARED_NAMESPACES };
  const starts = Object.entries(namespaces);
  let unnamed = 0;

  function nameOf({ iri }: { iri: string }): string {
    const [prefix, start] = starts.find(([, start]) => iri.startsWith(start))!;
    return `"${prefix}:${iri.slice(start.length)}"`;
  }

  function attribute(value: Value): string {
    // Readers take a bare number for an xsd:int, which is not the type that the graph gives it.
    if (typeof value === "number") return `{"$":"${value}","type":"xsd:integer"}`;
    if (typeof value !== "object") return typeof value === "string" ? quoted(value) : String(value);
    if ("time" in value) return `{"$":"${value.time}","type":"xsd:dateTime"}`;
    return `{"$":${"term" in value ? `"${value.term}"` : nameOf(value)},"type":"prov:QUALIFIED_NAME"}`;
  }

  /** What PROV-O says of a node with its own properties is left for the relations. */
  function* elements(type: string): Generator<string> {
    for (const node of type === "prov:Entity" ? graph.entities() : graph.activities()) {
      if (node.types[0] !== type) continue;
      const pairs = node.types.slice(1).map((term): [string, string] => ["prov:type", attribute({ term })]);
      for (const [predicate, value] of node.facts) {
        if (predicate.startsWith("prov:")) continue;
        pairs.push([predicate === "rdfs:label" ? "prov:label" : predicate, attribute(value)]);
      }
      yield `${nameOf(node)}:{${jsonMembers(pairs)}}`;
    }
  }

  /** Only activities and agents have qualified relations, and only those have names. */
  function* relations([property, fieldsOf]: [Term, Fields]): Generator<string> {
    const isQualified = property.startsWith("prov:qualified");
    for (const node of isQualified ? graph.activities() : graph.entities()) {
      for (const [predicate, object] of node.facts as [Term, Node][]) {
        if (predicate !== property) continue;
        const fields = fieldsOf(node, object);
        let text = "";
        for (const key in fields) text += `${text && ","}"prov:${key}":${field(fields[key]!)}`;
        yield `${isQualified ? nameOf(object) : `"_:r${++unnamed}"`}:{${text}}`;
      }
    }
  }

  /** In a relation, a node or a time needs no type. */
  function field(value: Value): string {
    if (typeof value !== "object" || "term" in value) return attribute(value);
    return "time" in value ? `"${value.time}"` : nameOf(value);
  }

  const { stc, dcat, dcterms } = PREFIXES;
  yield `{"prefix":${JSON.stringify({ stc, dcat, dcterms, ...namespaces })}`;
  for (const [name, type] of Object.entries(ELEMENTS)) yield* section(name, elements(type));
  for (const [name, relation] of Object.entries(RELATIONS)) yield* section(name, relations(relation));
  yield "}\n";
}

function* section(name: string, members: Iterable<string>): Generator<string> {
  yield `,\n"${name}":{`;
  let count = 0;
  for (const member of members) yield `${count++ > 0 ? "," : ""}\n${member}`;
  yield "\n}";
}
