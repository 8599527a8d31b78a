import { compareText } from "../base/files.ts";
import type { AnyMetadata, DocType } from "../evidence/metadata.ts";
import type { Citation } from "../text/receipt.ts";
import { Blocks, type Name, nameOf, type Profile, profileOf } from "./blocking.ts";
import { versionsOf } from "./copies.ts";
import { type Edge, NO_CITATION, type Relation, sortedLinks } from "./edge.ts";
import { groupsOf, type Link } from "./link.ts";

/** The most resolver jobs that one unmatched reference can cost. */
const MAX_CANDIDATES = 3;

/** The kinds of document that cannot stand alone. */
export const DEPENDENT_TYPES: DocType[] = [
  "amendment",
  "sow",
  "schedule",
  "exhibit",
  "guaranty",
  "side-letter",
  "notice",
];

/** An instrument that a document needs and that no rule found. */
export interface OpenReference {
  src: string;
  /** Null if the document cannot stand alone, but does not name what it belongs to. */
  reference: AnyMetadata["references"][number] | null;
  /** The ids of the documents that it might be, the likeliest first. */
  candidates: string[];
}

/** What the rules settled, and what they left. */
export interface Matched {
  edges: Edge[];
  open: OpenReference[];
  /** The references that a rule found, each with its link. */
  settled: { link: Link; reference: OpenReference["reference"] }[];
}

const sharedCount = (a: Iterable<string>, b: string[]): number => [...a].filter((item) => b.includes(item)).length;

function sourceOf({ status, corrected_by }: AnyMetadata): Edge["evidence_source"] {
  if (corrected_by) return "person";
  return status === "model-read" || status === "image-read-human-confirmed" ? status : "regex";
}

function ruleEdge([src, dst]: [Profile, Profile], why: { relation: Relation; citation: Citation | null }): Edge {
  return {
    src: src.record.id,
    dst: dst.record.id,
    relation: why.relation,
    provenance: "rule",
    evidence_source: sourceOf(src.record),
    proposed: sourceOf(src.record) !== "regex" || sourceOf(dst.record) !== "regex",
    ...why.citation ?? NO_CITATION,
  };
}

/**
 * The one document that is certainly the instrument that `src` names. One party in common is not enough, even with
 * the title and the date, when each side has another: a company signs the same form with two suppliers on one day.
 */
function certainMatch(src: Profile, { name, near }: { name: Name; near: Profile[] }): Profile | undefined {
  const titled = near.filter((dst) => dst.title === name.title);
  const sameDay = titled.filter((dst) => {
    const needed = src.record.doc_type === "guaranty" ? 1 : Math.min(2, src.parties.length, dst.parties.length);
    return name.dated !== null && dst.dated === name.dated &&
      sharedCount(src.parties, dst.parties) >= Math.max(1, needed);
  });
  const undated = titled.filter((dst) =>
    (name.dated === null || dst.dated === null) && !isLater(dst, src) && sharedCount(src.parties, dst.parties) >= 2
  );
  const matches = sameDay.length > 0 ? sameDay : undated;
  return matches.length === 1 ? matches[0] : undefined;
}

const isLater = (a: Profile, b: Profile): boolean => a.dated !== null && b.dated !== null && a.dated > b.dated;

/** How much `dst` looks like the instrument that `src` names. Zero if it is not worth a resolver's time. */
function likeness([src, dst]: [Profile, Profile], name: Name): number {
  const parties = Math.min(2, sharedCount(src.stems, dst.stems));
  const sameDay = name.dated !== null && name.dated === dst.dated ? 1 : 0;
  const title = sharedCount(name.words, [...dst.words]) / Math.max(1, name.words.size, dst.words.size);
  // A guarantor is often no party to what it guarantees.
  const needsParty = src.stems.length > 0 && dst.stems.length > 0 && src.record.doc_type !== "guaranty";
  if (parties === 0 && (dst.core !== name.core || (needsParty && !sameDay))) return 0;
  // One party in common, and nothing else, is true of most pairs in one company's room.
  if (name.core !== "" && parties < 2 && !sameDay && title === 0 && dst.core !== name.core) return 0;
  const isDependent = DEPENDENT_TYPES.includes(src.record.doc_type);
  if (!isDependent && !sameDay && title < 0.5) return 0;
  return parties + 2 * sameDay + 2 * title + (isLater(dst, src) ? 0 : 0.5);
}

function candidatesFor(src: Profile, { name, near }: { name: Name; near: Profile[] }): string[] {
  const scored = near.map((dst) => ({ id: dst.record.id, score: likeness([src, dst], name) }));
  scored.sort((a, b) => b.score - a.score || compareText(a.id, b.id));
  // A document that is far behind the best is not a rival to it.
  const rivals = scored.filter(({ score }) => score > 0 && score > scored[0]!.score - 2);
  return rivals.slice(0, MAX_CANDIDATES).map(({ id }) => id);
}

/** Links records by rule, and names the references that need a resolver or are gaps. The order does not matter. */
export function matchRecords(records: AnyMetadata[]): Matched {
  const copies = versionsOf(records.map(profileOf)).sort(([a], [b]) => compareText(a!.record.id, b!.record.id));
  const blocks = new Blocks(copies.map((group) => group[0]!));
  const edges: Edge[] = [];
  const open: OpenReference[] = [];
  const settled: Matched["settled"] = [];

  for (const group of copies) {
    const original = group[0]!;
    const seen = new Set<string>();
    for (const src of group) {
      const { id, references, evidence } = src.record;
      if (src !== original) {
        edges.push(ruleEdge([src, original], { relation: "duplicate-of", citation: evidence.title }));
      }
      for (const reference of references) {
        const name = nameOf(reference);
        const key = `${name.title} ${name.dated}`;
        if (seen.has(key)) continue;
        seen.add(key);
        const near = blocks.near(src, name).filter((dst) => dst !== original);
        const dst = certainMatch(src, { name, near });
        if (dst) {
          edges.push(ruleEdge([src, dst], { relation: reference.relation, citation: reference.receipt }));
          settled.push({ link: edges.at(-1)!, reference });
        } else open.push({ src: id, reference, candidates: candidatesFor(src, { name, near }) });
      }
    }
    if (seen.size === 0 && DEPENDENT_TYPES.includes(original.record.doc_type)) {
      const name = { ...original, core: "" };
      const candidates = candidatesFor(original, { name, near: blocks.near(original, name) });
      open.push({ src: original.record.id, reference: null, candidates });
    }
  }

  // A resolver could add nothing about a document that the rules have already put in the same family.
  const rootOf = groupsOf(edges);
  for (const item of open) item.candidates = item.candidates.filter((id) => rootOf(id) !== rootOf(item.src));
  return { edges: sortedLinks(edges), open, settled };
}
