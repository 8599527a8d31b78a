/** The merge: the only source of canonical metadata. */

import type { Artifacts } from "../base/artifacts.ts";
import { hexOf, stableJson } from "../base/files.ts";
import { type AnyMetadata, disagreements } from "../evidence/metadata.ts";
import { parkedReason } from "../jobs/answers.ts";
import type { Task } from "../jobs/job.ts";
import { checkOf } from "../text/receipt.ts";
import type { Corpus } from "./corpus.ts";
import { auditOf, type ReadRow, recognisedToConfirm } from "./read_plan.ts";
import { readerTask } from "./reader.ts";
import { withTermRead } from "./term_reader.ts";

/** The path of the account of the reads in a run. */
export const READ_RESULTS_PATH = "read-results.json";

/** Where a planned document stands. Every one is in exactly one state. */
export type ReadState = "accepted" | "banked" | "deferred" | "parked" | "pending";

/** What became of one row of the read plan. */
export interface ReadResult {
  id: string;
  state: ReadState;
  /** Why it is parked. */
  reason: string | null;
}

/** A scan, with what a model read from it. That is not canonical, and no script has checked it. */
export interface ImageRead {
  id: string;
  proposal: Omit<AnyMetadata, "status"> | null;
}

/** A person's word on a scan. The record is null if they rejected its reading. */
export interface ScanRuling {
  id: string;
  record: AnyMetadata | null;
}

/** What the reads have come to so far. */
export interface Merged {
  tasks: Task[];
  results: ReadResult[];
  counts: Record<ReadState | "planned", number>;
  /** The canonical records, by id. */
  records: Map<string, AnyMetadata>;
  imageReads: ImageRead[];
  /** The audited documents whose read differs from their regex record, or failed. Any one invalidates the bank. */
  auditFailures: { id: string; differs: string[] }[];
}

type Verdict = Omit<ReadResult, "id"> & { record?: AnyMetadata };

const parked = (reason: string | null): Verdict => ({ state: "parked", reason });
const accepted = (record: AnyMetadata): Verdict => ({ state: "accepted", reason: null, record });
const PENDING: Verdict = { state: "pending", reason: null };

const UNSENT = {
  held: "it may be privileged, so it is not sent to be read until a person releases it",
  withheld: "it was ruled privileged, so it is not sent to be read",
};

/** A read that fails is parked. It never falls back to the regex record. */
async function read(corpus: Corpus, { id, merged }: { id: string; merged: Merged }): Promise<Verdict> {
  const task = readerTask(corpus.run, corpus.documents.get(id)!);
  merged.tasks.push(task);
  const outcome = await corpus.answers.outcomeOf(task);
  if (outcome.state === "accepted") return accepted(outcome.value);
  return outcome.state === "parked" ? parked(parkedReason(outcome)) : PENDING;
}

async function readScan(corpus: Corpus, { id, merged }: { id: string; merged: Merged }): Promise<Verdict> {
  const unrendered = corpus.pages.get(id)?.reason;
  const verdict = unrendered ? parked(unrendered) : await read(corpus, { id, merged });
  if (verdict.state === "pending") return verdict;
  const { status: _, ...proposal } = verdict.record ?? {} as AnyMetadata;
  merged.imageReads.push({ id, proposal: verdict.record ? proposal : null });
  return parked(verdict.reason ?? "it was read from page images, and no person has confirmed that reading");
}

/** Whether a record rests on recognised text: it is of a scan, or it quotes a scanned page of another document. */
function restsOnRecognition({ documents }: Corpus, { id, evidence, references }: AnyMetadata): boolean {
  const citations = [evidence.title, evidence.dated, ...evidence.parties, ...references.map(({ receipt }) => receipt)];
  return documents.get(id)!.readability === "scanned" ||
    citations.some((citation) => citation !== null && checkOf(citation) === "recognised");
}

/** Takes the record of a recognised scan out of `verdict`, and puts it before a person. */
function referRecognised(
  corpus: Corpus,
  { id, verdict, merged }: { id: string; verdict: Verdict; merged: Merged },
): Verdict {
  if (!verdict.record || !restsOnRecognition(corpus, verdict.record)) return verdict;
  const { status: _, ...proposal } = verdict.record;
  merged.imageReads.push({ id, proposal });
  return parked("its text was recognised in a scan, and no person has confirmed what was read from it");
}

/** The banked documents that stand in for held ones in the audit, so that a hold never leaves the bank unaudited. */
function standInsOf({ readPlan: { rows } }: Corpus, unsent: Set<string>): Set<string> {
  if (!rows.some(({ id, disposition }) => disposition === "regex-audit" && unsent.has(id))) return new Set();
  const bank = rows.filter(({ disposition }) => disposition === "regex-audit" || disposition === "regex-banked");
  return new Set(auditOf(bank.map(({ id }) => id).filter((id) => !unsent.has(id))));
}

/** Whether a document's reader job has come to an end, so that nothing more would be sent for it. */
async function wasAnswered({ run, documents, answers }: Corpus, id: string): Promise<boolean> {
  return (await answers.outcomeOf(readerTask(run, documents.get(id)!))).state !== "pending";
}

/** A read that an earlier plan paid for still audits the bank, so no change to the room can bury a disagreement. */
async function wasRead({ run, documents, answers, readPlan }: Corpus, id: string): Promise<boolean> {
  return readPlan.audit !== undefined &&
    (await answers.outcomeOf(readerTask(run, documents.get(id)!))).state === "accepted";
}

async function settleRow(
  corpus: Corpus,
  { row, merged, isHeld }: { row: ReadRow; merged: Merged; isHeld: boolean },
): Promise<Verdict> {
  const { id, disposition } = row;
  if (disposition === "parked-unreadable") return parked(corpus.documents.get(id)!.reason);
  if (disposition === "deferred-to-review") return { state: "deferred", reason: null };
  if (row.read_mode === "image") return readScan(corpus, { id, merged });
  const regex = corpus.inventory.evidence.get(id)!;
  if (disposition === "regex-banked" && !await wasRead(corpus, id)) {
    const record = await withTermRead(corpus, {
      record: { ...regex, status: "regex-banked" },
      tasks: merged.tasks,
      isHeld,
    });
    return record ? { state: "banked", reason: null, record } : PENDING;
  }
  const verdict = await read(corpus, { id, merged });
  if (disposition !== "reader-required" && verdict.state !== "pending") {
    const differs = verdict.record ? disagreements(regex, verdict.record) : ["no valid read"];
    if (differs.length > 0) merged.auditFailures.push({ id, differs });
  }
  return verdict;
}

/** What people have had to do with the reads. */
interface People {
  rulings: Map<string, ScanRuling>;
  /** The documents whose details a person corrected. In a run of 0.2.0, that is the only word on a recognised scan. */
  corrected: Set<string>;
  held: Map<string, keyof typeof UNSENT>;
}

/** Validates every read again, applies the audit and the people's rulings on scans, and accounts for every id. */
export async function mergeReads(
  corpus: Corpus,
  { rulings, corrected, held }: People,
): Promise<Merged> {
  const { rows } = corpus.readPlan;
  const counts = { planned: rows.length, accepted: 0, banked: 0, deferred: 0, parked: 0, pending: 0 };
  const merged: Merged = { tasks: [], results: [], counts, records: new Map(), imageReads: [], auditFailures: [] };
  const verdicts: Verdict[] = [];
  const unsent = new Set<string>();
  for (const id of held.keys()) if (!await wasAnswered(corpus, id)) unsent.add(id);
  const standIns = standInsOf(corpus, unsent);
  for (const planned of rows) {
    const row: ReadRow = standIns.has(planned.id) ? { ...planned, disposition: "regex-audit" } : planned;
    const isKeptBack = row.read_mode !== null && unsent.has(row.id);
    verdicts.push(
      isKeptBack
        ? parked(UNSENT[held.get(row.id)!])
        : await settleRow(corpus, { row, merged, isHeld: held.has(row.id) }),
    );
  }

  const recognised = new Set(recognisedToConfirm(corpus).filter((id) => !corrected.has(id)));
  for (const [i, { id, read_mode }] of rows.entries()) {
    let verdict = verdicts[i]!;
    if (verdict.state === "banked" && merged.auditFailures.length > 0) verdict = PENDING;
    if (recognised.has(id)) verdict = referRecognised(corpus, { id, verdict, merged });
    const ruling = read_mode === "image" || merged.imageReads.at(-1)?.id === id ? rulings.get(id) : undefined;
    if (ruling) verdict = ruling.record ? accepted(ruling.record) : parked("a person rejected the reading of the scan");
    const { record, ...result } = verdict;
    merged.results.push({ id, ...result });
    counts[result.state]++;
    if (record) merged.records.set(id, record);
  }
  return merged;
}

/** The account of the reads, and once none is pending, the canonical records of all but the documents `held`. */
export function mergeArtifacts(
  { results, counts, records, imageReads, auditFailures }: Merged,
  held: Set<string>,
): Artifacts {
  const artifacts: Artifacts = new Map();
  artifacts.set(READ_RESULTS_PATH, stableJson({ counts, audit_failures: auditFailures, results }));
  if (counts.pending > 0) return artifacts;
  const scans = imageReads.filter(({ id }) => !held.has(id));
  if (scans.length > 0) artifacts.set("image-review.json", stableJson({ canonical: false, scans }));
  for (const [id, record] of records) {
    if (!held.has(id)) artifacts.set(`metadata/${hexOf(id)}.json`, stableJson(record));
  }
  return artifacts;
}
