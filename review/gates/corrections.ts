/** A person's corrections of what a document is. They are laid over the reads, and never change those. */

import type { AnyMetadata, Identity } from "../evidence/metadata.ts";
import type { Merged } from "../metadata/merge.ts";
import { type Decision, decisionsAt } from "./decisions.ts";

/** What a document is taken to be when nothing is known of it. */
const UNKNOWN: Identity = { doc_type: "other", title: null, dated: null, parties: [] };

/** Only the details that a person can correct. */
export function detailsOf(record: Identity | null | undefined): Identity {
  const { doc_type, title, dated, parties } = record ?? UNKNOWN;
  return { doc_type, title, dated, parties };
}

/** Whether two records give exactly the same details. */
export function sameDetails(a: Identity | null | undefined, b: Identity | null | undefined): boolean {
  return JSON.stringify(detailsOf(a)) === JSON.stringify(detailsOf(b));
}

/** The names of the details in which two records differ. */
export function differingDetails(a: Identity | null | undefined, b: Identity): string[] {
  const before: Record<string, unknown> = { ...detailsOf(a) };
  const after = Object.entries(detailsOf(b));
  return after.filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name])).map(([name]) => name);
}

/** The record that a person's `details` make of `read`. A value that they changed loses its citation. */
export function withDetails(
  read: Omit<AnyMetadata, "status"> | null | undefined,
  details: Identity & { id: string },
): Omit<AnyMetadata, "status"> {
  const evidence = {
    title: read?.title === details.title ? read.evidence.title : null,
    dated: read?.dated === details.dated ? read.evidence.dated : null,
    parties: details.parties.map((party) => read?.evidence.parties[read.parties.indexOf(party)] ?? null),
  };
  return {
    id: details.id,
    ...detailsOf(details),
    evidence,
    references: read?.references ?? [],
    ...read?.standing && { standing: read.standing },
  };
}

/** `merged`, with the latest correction of each document that is still in the room. */
export function corrected(merged: Merged, decisions: Decision[]): Merged {
  const records = new Map(merged.records);
  const present = new Set(merged.results.map(({ id }) => id));
  const images = new Set(merged.imageReads.map(({ id }) => id));
  const correctors = new Map<string, Map<string, string>>();
  for (const { details = [], scans, by } of decisionsAt(decisions, 1)) {
    // What a person confirmed of a scan still stands when a later scan recognises its text.
    const confirmed = scans.flatMap(({ id, record }) => record && !images.has(id) ? [record] : []);
    for (const one of [...confirmed, ...details].filter(({ id }) => present.has(id) && !images.has(id))) {
      const read = merged.records.get(one.id);
      const byDetail = correctors.get(one.id) ?? new Map<string, string>();
      for (const name of differingDetails(records.get(one.id), one)) byDetail.set(name, by);
      correctors.set(one.id, byDetail);
      const corrected_by = [...new Set(byDetail.values())].join(" and ") || by;
      const record = { ...withDetails(read, one), status: read?.status ?? "person-entered", corrected_by };
      records.set(one.id, read && sameDetails(read, one) ? read : record);
    }
  }
  const results = merged.results.map((result) => {
    const by = result.state === "parked" && records.get(result.id)?.corrected_by;
    return by ? { ...result, reason: `${result.reason}; its details were given by ${by}` } : result;
  });
  return { ...merged, records, results };
}
