/** A graph as Turtle, N-Triples or JSON-LD. */

import { unicodeEscape } from "../base/escape.ts";
import type { Graph, Node, Value } from "./mapping.ts";
import { PREFIXES, type Term, TURTLE_PREFIXES } from "./vocabulary.ts";

const RDF_TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>";
const PLAIN_TEXT = /^[ !#-[\]-~]*$/;

/**
 * `text` as a quoted string, which JSON, Turtle and N-Triples all read alike. A lone surrogate, which RDF cannot hold,
 * becomes U+FFFD, and whatever some reader takes for the end of a line is escaped.
 */
export function quoted(text: string): string {
  if (PLAIN_TEXT.test(text)) return `"${text}"`;
  return JSON.stringify(text.toWellFormed()).replace(/[\x7f-\x9f\u2028\u2029]/g, unicodeEscape);
}

/** The members of a JSON object that give each name its value, or the list of them. The values are JSON already. */
export function jsonMembers(pairs: [name: string, json: string][]): string {
  const grouped = new Map<string, string[]>();
  for (const [name, json] of pairs) if (!grouped.get(name)?.push(json)) grouped.set(name, [json]);
  let text = "";
  for (const [name, all] of grouped) text += `${text && ","}"${name}":${all.length > 1 ? `[${all}]` : all[0]}`;
  return text;
}

/** Spells every node of a graph, each followed by those that it holds. */
function* spelled(graph: Graph, spell: (node: Node) => string): Generator<string> {
  for (const node of graph.activities()) {
    yield spell(node);
    for (const [, value] of node.facts) if (typeof value === "object" && "facts" in value) yield spell(value);
  }
  for (const node of graph.entities()) yield spell(node);
}

/** A value in Turtle or N-Triples, which differ in how they `name` a term. */
function objectText(value: Value, name: (term: Term) => string): string {
  if (typeof value === "string") return quoted(value);
  if (typeof value !== "object") {
    return `"${value}"^^${name(typeof value === "number" ? "xsd:integer" : "xsd:boolean")}`;
  }
  if ("iri" in value) return `<${value.iri}>`;
  return "time" in value ? `"${value.time}"^^${name("xsd:dateTime")}` : name(value.term);
}

const shortName = (term: Term): string => term;

/** A graph as Turtle. */
export function* turtle(graph: Graph): Generator<string> {
  yield TURTLE_PREFIXES;
  yield* spelled(graph, ({ iri, types, facts }) => {
    let text = types.length > 0 ? `a ${types.join(", ")}` : "";
    for (const [predicate, value] of facts) {
      const isBare = typeof value === "number" || typeof value === "boolean";
      text += `${text && " ;\n  "}${predicate} ${isBare ? value : objectText(value, shortName)}`;
    }
    return `\n<${iri}> ${text} .\n`;
  });
}

function fullName(term: Term): string {
  const colon = term.indexOf(":");
  return `<${PREFIXES[term.slice(0, colon) as keyof typeof PREFIXES]}${term.slice(colon + 1)}>`;
}

/** A graph as N-Triples. */
export function ntriples(graph: Graph): Generator<string> {
  return spelled(graph, ({ iri, types, facts }) => {
    let text = "";
    for (const type of types) text += `<${iri}> ${RDF_TYPE} ${fullName(type)} .\n`;
    for (const [predicate, value] of facts) {
      text += `<${iri}> ${fullName(predicate)} ${objectText(value, fullName)} .\n`;
    }
    return text;
  });
}

function jsonldValue(value: Value): string {
  if (typeof value !== "object") return typeof value === "string" ? quoted(value) : String(value);
  if ("time" in value) return `{"@value":"${value.time}","@type":"xsd:dateTime"}`;
  return `{"@id":"${"iri" in value ? value.iri : value.term}"}`;
}

/** A graph as JSON-LD, with its context inside it and a node on each line. */
export function* jsonld(graph: Graph): Generator<string> {
  yield `{"@context":${JSON.stringify(PREFIXES)},"@graph":[`;
  let count = 0;
  yield* spelled(graph, ({ iri, types, facts }) => {
    const pairs: [string, string][] = [["@id", `"${iri}"`]];
    for (const type of types) pairs.push(["@type", `"${type}"`]);
    for (const [predicate, value] of facts) pairs.push([predicate, jsonldValue(value)]);
    return `${count++ > 0 ? "," : ""}\n{${jsonMembers(pairs)}}`;
  });
  yield "\n]}\n";
}
