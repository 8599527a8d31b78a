import { compareText } from "../base/files.ts";
import type { AnyMetadata } from "../evidence/metadata.ts";
import type { FamilyMap } from "../families/assemble.ts";
import type { Matter } from "../gates/decisions.ts";
import { shortId } from "../jobs/job.ts";
import { MAX_PAGES } from "../metadata/pages.ts";
import { isIncomplete, isParked, isReadAsImages } from "../text/surface.ts";
import type { FamilyBrief } from "./standings.ts";

/** Neighbouring parts of a long document share this much, so that a clause on the boundary is whole in one. */
const OVERLAP_CHARS = 4_000;

/** The kinds of document that hold only some of a contract's terms. */
const FRAGMENT_TYPES = ["amendment", "sow", "schedule", "exhibit", "side-letter", "notice"];

/** The smallest limit at which parts still move forward. */
export const MIN_JOB_CHARS = 20_000;

/** A confirmed family, or a lone document. */
export interface Unit {
  unit_id: string;
  members: string[];
}

/** A range of one document's text. */
export interface Slice {
  document_id: string;
  start: number;
  end: number;
}

/** A unit, with how it is to be read. */
export interface PlannedUnit extends Unit {
  /** The members that are sent, as text or as page images. */
  readable: string[];
  /** The members that are not sent, or whose text is not all of the document. With any, nothing is `absent`. */
  incomplete: string[];
  /** Whether it is amendments, orders or attachments whose contract is not there. If so, nothing is `absent`. */
  lacks_contract: boolean;
  /** One job for each. A slice cuts one document, and the others are sent whole; null sends everything whole. */
  parts: (Slice | null)[];
  /** What its jobs are told of it. A plan of annals 0.2.0 or before has none. */
  family?: FamilyBrief;
  /** Set if the answers from before there was a `family` still serve, which is then no part of a job's id. */
  as_before?: true;
}

/** The units of a map, in a fixed order. */
export function unitsOf({ families, orphans }: FamilyMap): Unit[] {
  return [
    ...families.map(({ family_id, members }) => ({ unit_id: family_id, members })),
    ...orphans.map((id) => ({ unit_id: `document-${shortId(id)}`, members: [id] })),
  ].sort((a, b) => compareText(a.unit_id, b.unit_id));
}

/** Whether a unit is only amendments, orders or attachments. */
export function lacksContract({ members }: Unit, records: Map<string, AnyMetadata>): boolean {
  return members.every((id) => FRAGMENT_TYPES.includes(records.get(id)?.doc_type ?? "other"));
}

function slicesOf(document_id: string, { chars, sliceChars }: { chars: number; sliceChars: number }): Slice[] {
  const slices: Slice[] = [];
  for (let start = 0; start + OVERLAP_CHARS < chars; start += sliceChars - OVERLAP_CHARS) {
    slices.push({ document_id, start, end: Math.min(chars, start + sliceChars) });
  }
  return slices;
}

/**
 * How to read a unit in jobs of at most `maxChars`, or why it must be parked. Only its longest document is ever cut:
 * every part needs the amendments whole, or it could not give the position after them.
 */
export function planUnit(
  matter: Matter,
  { unit, records, maxChars }: {
    unit: Unit & { family: FamilyBrief };
    records: Map<string, AnyMetadata>;
    maxChars: number;
  },
): PlannedUnit | string {
  const documents = unit.family.documents.map(({ document_id }) => document_id).sort().map((id) =>
    matter.documents.get(id)!
  );
  const texts = documents.filter((one) => !isParked(one.readability) && !isReadAsImages(one));
  const scans = documents.filter(({ id }) => matter.pages.get(id)?.complete);
  const readable = documents.filter((one) => texts.includes(one) || scans.includes(one)).map(({ id }) => id);
  if (readable.length === 0) {
    const { id, readability, reason } = documents[0]!;
    const why = readability === "scanned"
      ? matter.pages.get(id)?.reason ?? `a scan of over ${MAX_PAGES} pages, most of which could not be recognised`
      : reason;
    return `no document of the unit can be read (${why})`;
  }
  if (scans.reduce((sum, { pages }) => sum + (pages ?? 1), 0) > MAX_PAGES) {
    return `it has more than ${MAX_PAGES} scanned pages, which is too many for one job`;
  }
  const incomplete = documents.filter((one) => !texts.includes(one) || isIncomplete(one.flags));
  const lacks_contract = lacksContract(unit, records);
  const planned = { ...unit, readable, incomplete: incomplete.map(({ id }) => id), lacks_contract };
  const chars = texts.reduce((sum, { text_yield }) => sum + text_yield, 0);
  if (chars <= maxChars) return { ...planned, parts: [null] };

  const longest = texts.reduce((a, b) => b.text_yield > a.text_yield ? b : a);
  const otherChars = chars - longest.text_yield;
  if (otherChars > maxChars / 2) {
    const needed = Math.min(chars, 2 * otherChars);
    return `its ${chars} characters cannot be split into jobs of ${maxChars}; it needs --max-chars ${needed}`;
  }
  return { ...planned, parts: slicesOf(longest.id, { chars: longest.text_yield, sliceChars: maxChars - otherChars }) };
}
