import { damaged } from "../../lib/base/errors.ts";
import { sha256 } from "../../lib/base/hash.ts";
import { isBankable } from "../evidence/metadata.ts";
import { documentRows, type Inventory, type Manifest, type ManifestDocument } from "../scan/manifest.ts";
import { textPath } from "../scan/stored.ts";
import { compareText, contentId, type RunFiles, stableJson } from "../base/files.ts";
import { isReadAsImages } from "../text/surface.ts";

/** The path of the read plan in a run. */
export const READ_PLAN_PATH = "read-plan.json";

/** What is to happen to a document before families are assembled. */
export type Disposition =
  | "reader-required"
  | "regex-audit"
  | "regex-banked"
  | "deferred-to-review"
  | "parked-unreadable";

/** `bank` trusts regex records subject to the audit, `expand-bank` reads everything, and the last reads nothing. */
export type ReadPolicy = "bank" | "expand-bank" | "defer-non-unit-metadata";

/** The plan for one distinct document. */
export interface ReadRow {
  id: string;
  disposition: Disposition;
  /** Null where no reader is planned. */
  read_mode: "text" | "image" | null;
  /** The file in the run from which the reader's excerpt or page images are taken. */
  reader_input: string | null;
}

/** The content of `read-plan.json`. */
export interface ReadPlan {
  plan_id: string;
  corpus_id: string;
  policy: ReadPolicy;
  /** How the audit is drawn. A plan made by 0.1.0 lacks it: that drew a tenth, seeded by the corpus id. */
  audit?: "by-id";
  /** Set if the room has recognised text, whose reading a person must confirm. A plan made by 0.2.0 lacks it. */
  recognised?: "confirm";
  counts: Record<Disposition, number>;
  /** Sorted by id. */
  rows: ReadRow[];
}

/** The path of the list of a scan's page images in a run. */
export const pagesPath = (id: string): string => textPath(id).replace(/^text/, "pages");

/** One manifest row for each id, in the order of the ids: the first that lies in no other file, or else the first. */
export function distinctDocuments(manifest: Manifest): Map<string, ManifestDocument> {
  const looseFirst = documentRows(manifest).sort((a, b) => Number(!!a.attached_to) - Number(!!b.attached_to));
  const rows = new Map(looseFirst.reverse().map((document) => [document.id, document]));
  return new Map([...rows].sort(([a], [b]) => compareText(a, b)));
}

/** The first `count` of `ids` in an order that `seed` fixes and that nobody chose. */
export function sampleOf(ids: string[], { seed, count }: { seed: string; count: number }): string[] {
  const ranked = ids.map((id) => ({ id, rank: sha256(seed, id) })).sort((a, b) => compareText(a.rank, b.rank));
  return ranked.slice(0, count).map(({ id }) => id);
}

/** Ranks below this are a tenth of all ranks. */
const AUDITED_BELOW = "1999999999999999";
const MIN_AUDITED = 2;

/**
 * The bankable documents that are read anyway: those whose own rank is in the lowest tenth, and at least the lowest
 * two. So adding files to a room never draws a document that was there before.
 */
export function auditOf(ids: string[]): string[] {
  const seed = "audit";
  const count = ids.filter((id) => sha256(seed, id) < AUDITED_BELOW).length;
  return sampleOf(ids, { seed, count: Math.max(count, MIN_AUDITED) });
}

/** The documents that have recognised text, and whose details are therefore for a person to compare with the pages. */
export function recognisedToConfirm(
  { readPlan, documents }: { readPlan: ReadPlan; documents: Map<string, ManifestDocument> },
): string[] {
  if (!readPlan.recognised || readPlan.policy === "defer-non-unit-metadata") return [];
  return [...documents.values()].filter(({ flags }) => flags.includes("recognised")).map(({ id }) => id);
}

/** The read plan that an inventory and a policy give. `stored` is a plan that is being checked, whose rules it keeps. */
export function buildReadPlan(
  { manifest, evidence }: Inventory,
  policy: ReadPolicy,
  stored?: Pick<ReadPlan, "audit" | "recognised"> | null,
): ReadPlan {
  const hasRecognised = manifest.documents.some(({ flags }) => flags.includes("recognised"));
  const rules: Pick<ReadPlan, "audit" | "recognised"> = {
    ...(!stored || stored.audit) && { audit: "by-id" },
    ...(!stored || stored.recognised) && hasRecognised && { recognised: "confirm" },
  };
  const bankable = policy === "bank" ? [...evidence.values()].filter(isBankable).map(({ id }) => id) : [];
  const banked = new Set(bankable);
  const audited = new Set(
    rules.audit
      ? auditOf(bankable)
      : sampleOf(bankable, { seed: manifest.corpus_id, count: Math.ceil(bankable.length / 10) }),
  );

  const rowOf = ({ id, readability, flags }: ManifestDocument): ReadRow => {
    const unread = { id, read_mode: null, reader_input: null };
    if (readability !== "native" && readability !== "scanned") return { ...unread, disposition: "parked-unreadable" };
    if (policy === "defer-non-unit-metadata") return { ...unread, disposition: "deferred-to-review" };
    if (isReadAsImages({ readability, flags })) {
      return { id, disposition: "reader-required", read_mode: "image", reader_input: pagesPath(id) };
    }
    if (banked.has(id) && !audited.has(id)) return { ...unread, disposition: "regex-banked" };
    const disposition = audited.has(id) ? "regex-audit" : "reader-required";
    return { id, disposition, read_mode: "text", reader_input: textPath(id) };
  };

  const rows = [...distinctDocuments(manifest).values()].map(rowOf);
  const counts: ReadPlan["counts"] = {
    "reader-required": 0,
    "regex-audit": 0,
    "regex-banked": 0,
    "deferred-to-review": 0,
    "parked-unreadable": 0,
  };
  for (const row of rows) counts[row.disposition]++;
  const body = { corpus_id: manifest.corpus_id, policy, ...rules, counts, rows };
  return { plan_id: contentId(body), ...body };
}

/** Reads a run's read plan. Throws unless it is exactly the plan that the inventory gives. */
export async function loadReadPlan(run: RunFiles, inventory: Inventory): Promise<ReadPlan> {
  const stored = await run.readJson<ReadPlan>(READ_PLAN_PATH);
  const plan = buildReadPlan(inventory, stored?.policy ?? "bank", stored);
  if (stableJson(stored) !== stableJson(plan)) {
    throw damaged(`Cannot use ${READ_PLAN_PATH}: it is not the plan that the scan made; scan again to restore it`);
  }
  return plan;
}
