import { ORDINALS } from "../text/dates.ts";
import { wordsOf } from "../text/normalise.ts";
import type { Citation, Receipt } from "../text/receipt.ts";
import type { StandingEvidence } from "./standing.ts";

/** The kinds of document. */
export const DOC_TYPES = [
  "agreement",
  "amendment",
  "sow",
  "schedule",
  "exhibit",
  "guaranty",
  "side-letter",
  "notice",
  "other",
] as const;

/** One of {@link DOC_TYPES}. */
export type DocType = typeof DOC_TYPES[number];

/** How a document can stand to an instrument that it names. */
export const REFERENCE_RELATIONS = [
  "amends",
  "sow-under",
  "schedule-of",
  "guarantees",
  "supersedes",
  "terminates",
  "side-letter-to",
] as const;

/** One of {@link REFERENCE_RELATIONS}. */
export type ReferenceRelation = typeof REFERENCE_RELATIONS[number];

/** Another instrument, as this document names it. `R` is the kind of receipt. */
export interface Reference<R = Receipt> {
  relation: ReferenceRelation;
  title: string;
  /** An ISO date, or null if the document gives none. */
  dated: string | null;
  /** It contains the title, and the date if there is one. */
  receipt: R;
}

/** A receipt for each claim, which contains the value claimed. The title's receipt also stands for the type. */
export interface Evidence<R = Receipt> {
  title: R | null;
  dated: R | null;
  /** One for each party, in the same order. */
  parties: R[];
}

/**
 * Where a record came from. In `regex-metadata/` it is `regex-bankable` or `regex-unbankable`, and is not canonical.
 * The others are the states of `metadata/`.
 */
export type MetadataStatus =
  | "regex-bankable"
  | "regex-unbankable"
  | "regex-banked"
  | "model-read"
  | "image-read-human-confirmed"
  | "person-entered";

/** What one document says that it is. `R` is the kind of receipt. */
export interface Metadata<R = Receipt> {
  /** `sha256:` and 64 digits. */
  id: string;
  doc_type: DocType;
  title: string | null;
  /** An ISO date, or null. */
  dated: string | null;
  parties: string[];
  references: Reference<R>[];
  evidence: Evidence<R>;
  /** Absent from a record of annals 0.2.0 or before, and from a read that left it to the patterns. */
  standing?: StandingEvidence<R>;
  /** In a regex record, the sketch of the text by which near copies are known. */
  sketch?: string;
  status: MetadataStatus;
  /** Who corrected its details at Gate 1. */
  corrected_by?: string;
}

/** A metadata record from text or from an image. A value that a person typed has no citation. */
export type AnyMetadata = Metadata<Citation | null>;

const TITLE_FILLERS = new Set(["the", "this", "a", "an", "no", "number"]);

/** A title in the form in which titles are compared: "First Amendment to the MSA" is "Amendment No. 1 to MSA". */
export function titleKey(title: string): string {
  const words = wordsOf(title).filter((word) => !TITLE_FILLERS.has(word));
  const ordinal = ORDINALS.indexOf(words[0] ?? "") + 1;
  if (ordinal > 0 && words.length > 1) words.splice(0, 2, words[1]!, String(ordinal));
  return words.map((word) => word === "guarantee" ? "guaranty" : word).join("");
}

const SHORT_FORMS: [RegExp, string][] = [
  [/^the /, ""],
  [/ incorporated$/, " inc"],
  [/ corporation$/, " corp"],
  [/ limited liability company$/, " llc"],
  [/ limited$/, " ltd"],
  [/ company\b/, " co"],
  [/ national association$/, " na"],
];

/** A party's name in the form in which names are compared. "Acme Inc." and "Acme LLC" stay different. */
export function partyKey(name: string): string {
  const words = wordsOf(name).join(" ");
  return SHORT_FORMS.reduce((key, [long, short]) => key.replace(long, short), words).replaceAll(" ", "");
}

/** Whether two lists name the same parties, in any order. */
export function sameParties(a: string[], b: string[]): boolean {
  const keyOf = (names: string[]): string => [...new Set(names.map(partyKey))].sort().join(" ");
  return keyOf(a) === keyOf(b);
}

/** The claims that say which document this is. */
export type Identity = Pick<Metadata, "doc_type" | "title" | "dated" | "parties">;

/** The claims on which two records of one document differ, after normalisation. Receipts are not compared. */
export function disagreements(a: Identity, b: Identity): (keyof Identity)[] {
  const differing: (keyof Identity)[] = [];
  if (a.doc_type !== b.doc_type) differing.push("doc_type");
  if (titleKey(a.title ?? "") !== titleKey(b.title ?? "")) differing.push("title");
  if (a.dated !== b.dated) differing.push("dated");
  if (!sameParties(a.parties, b.parties)) differing.push("parties");
  return differing;
}

/** Whether a regex record may stand without a reader, subject to the audit. */
export function isBankable(record: Metadata): boolean {
  return record.status === "regex-bankable";
}
