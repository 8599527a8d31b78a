import type { AnyMetadata } from "../evidence/metadata.ts";
import { distinctDocuments } from "../metadata/read_plan.ts";
import type { Manifest } from "../scan/manifest.ts";
import { isParked } from "../text/surface.ts";
import { amendmentGaps, type Gap, requestsIn } from "./amendments.ts";
import type { FamilyMap } from "./assemble.ts";
import type { Link } from "./link.ts";
import type { OpenReference } from "./rules.ts";

/** The content of `gap-report.json`: what the room lacks, cannot show, or has twice. */
export interface GapReport {
  /** `regex` until the merge has run: such a report is a first look, and is not canonical. */
  basis: "regex" | "metadata";
  /** Instruments that a document refers to and that were not found, with any documents that resemble them. */
  absent: { why: Gap["why"]; referred_by: string; reference: OpenReference["reference"]; candidates: string[] }[];
  unreadable: { id: string; path: string; readability: string; reason: string | null }[];
  byte_copies: { id: string; paths: string[] }[];
}

/** The references that are still open, when each of `links` closes one that has its target as a candidate. */
function stillOpen(open: OpenReference[], links: Link[]): OpenReference[] {
  const bySource = Map.groupBy(open, ({ src }) => src);
  const closed = new Set<OpenReference>();
  for (const { src, dst } of links) {
    const fitting = bySource.get(src)?.filter((item) => !closed.has(item) && item.candidates.includes(dst)) ?? [];
    const [best] = fitting.sort((a, b) => a.candidates.indexOf(dst) - b.candidates.indexOf(dst));
    if (best) closed.add(best);
  }
  return open.filter((item) => !closed.has(item));
}

/** The amendments that the families of `map` lack, each once. */
function absentAmendments(manifest: Manifest, { map, records }: Pick<Found, "map" | "records">): GapReport["absent"] {
  const documents = distinctDocuments(manifest);
  const families = [...map.families.map(({ members }) => members), ...map.orphans.map((id) => [id])];
  const gaps = [...amendmentGaps(families, { documents, records }).values()].flat();
  return requestsIn(gaps, documents).flatMap((same) => same.slice(0, 1)).map((
    { why, src, title, dated, receipt, file },
  ) => ({
    why,
    referred_by: src,
    reference: title === null ? null : { relation: "amends", title, dated, receipt },
    candidates: file ? [file] : [],
  }));
}

/** What mapping a room has come to. */
interface Found {
  basis: GapReport["basis"];
  open: OpenReference[];
  resolved: Link[];
  map: FamilyMap;
  records: Map<string, AnyMetadata>;
}

/** The gaps of a room, given the references that rules left `open` and the links that resolvers then found. */
export function gapReportOf(
  manifest: Manifest,
  { basis, open, resolved, ...mapped }: Found,
): GapReport {
  const { documents } = manifest;
  const named = stillOpen(open, resolved).map(({ src, ...rest }) => ({
    why: "named" as const,
    referred_by: src,
    ...rest,
  }));
  const unreadable = documents.filter(({ readability }) => isParked(readability));
  const copies = [...Map.groupBy(documents, ({ id }) => id)].filter(([, rows]) => rows.length > 1);
  return {
    basis,
    absent: [...named, ...absentAmendments(manifest, mapped)],
    unreadable: unreadable.map(({ id, path, readability, reason }) => ({ id, path, readability, reason })),
    byte_copies: copies.map(([id, rows]) => ({ id, paths: rows.map(({ path }) => path) })),
  };
}
