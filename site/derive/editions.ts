/** Reads a product's public editions into the values that pages show. A file that was expunged is never opened. */

import { AnnalsError } from "../../lib/base/errors.ts";
import { compareFiles } from "../../lib/content/differences.ts";
import { type Expunction, withExpunged } from "../../lib/format/expunged.ts";
import { byCodePoint } from "../../lib/format/json.ts";
import { instantUs } from "../../lib/format/time.ts";
import { totalBytes } from "../../lib/read/files.ts";
import type { EditionFile, PinnedEdition } from "../../lib/read/needs.ts";
import { type EditionSummary, withFiles } from "../../lib/read/summaries.ts";
import type { Store } from "../../lib/store/store.ts";
import type { TableDiff } from "../../tables/compare.ts";
import { DESCRIPTOR_NAME } from "../../tables/descriptor/name.ts";
import { type Descriptor, readDescriptor } from "../../tables/descriptor/read.ts";
import type { PackageWords } from "../../tables/descriptor/words.ts";
import { diffTables, isUnreadable } from "../../tables/editions.ts";
import { storedSources } from "../../tables/stored.ts";
import type { ListedEdition } from "../../tables/vintages.ts";
import {
  type Changes,
  type DataFile,
  type Edition,
  type EditionLine,
  type EditionName,
  FILES_SHOWN,
  type TableChanges,
} from "../portal/model.ts";
import { fingerprintOf } from "./output.ts";

/** An edition, as far as the published copy has it. */
export interface PublicEdition {
  summary: EditionSummary & { expunged?: Expunction[] };
  /** By name, with those that were expunged. None, if its manifest cannot be had. */
  files: EditionFile[];
  descriptor: Descriptor | null;
  /** Its descriptor's, or else those that it borrows. */
  words: PackageWords | null;
  /** What the table code takes. */
  listed: ListedEdition;
  /** The editions that were live before it first was, and after it last was. */
  previous: PublicEdition | null;
  next: PublicEdition | null;
}

/** What the making of a product's files reads from, and whom it tells of what it had to leave out. */
export interface Reading {
  store: Store;
  expunctions: Expunction[];
  onNotice?: (message: string) => void;
}

/** The files that can still be read. */
export const keptFiles = ({ files }: Pick<PublicEdition, "files">): EditionFile[] =>
  files.filter(({ expunged }) => !expunged);

/** An edition's files as the table code reads them. Release them. */
export function sourcesOf(store: Store, edition: Pick<PublicEdition, "summary" | "files">): Sources {
  return storedSources(store, edition.summary as PinnedEdition, keptFiles(edition));
}
type Sources = ReturnType<typeof storedSources>;

/** Reads the manifests and descriptors of one product's editions, which come oldest first. */
export async function readEditions(reading: Reading, summaries: EditionSummary[]): Promise<PublicEdition[]> {
  const editions: PublicEdition[] = [];
  const pinned = summaries.map((summary) => withExpunged(summary, reading.expunctions));
  for await (const [summary, found] of withFiles(reading.store, pinned)) {
    const files = Array.isArray(found) ? found.toSorted((a, b) => byCodePoint(a.name, b.name)) : [];
    const sources = sourcesOf(reading.store, { summary, files });
    const descriptor = await readDescriptor(sources.find).catch((error) => {
      if (!(error instanceof AnnalsError) || error.failure === "unfinished") throw error;
      if (summary.state === "live") reading.onNotice?.(`${summary.product_id}: ${error.message}`);
      return null;
    }).finally(sources.release);
    const listed = { summary, files: found, specs: descriptor?.specs ?? new Map() };
    editions.push({ summary, files, descriptor, words: descriptor?.words ?? null, listed, previous: null, next: null });
  }
  lendWords(editions);
  const inTurn = inOrderOfLife(editions);
  const seen = new Set<PublicEdition>();
  for (const [at, edition] of inTurn.entries()) {
    if (!seen.has(edition)) edition.previous = inTurn[at - 1] ?? null;
    seen.add(edition);
    edition.next = isLive(edition) ? null : inTurn[at + 1] ?? null;
  }
  return editions;
}

/**
 * An edition with no descriptor takes the title of the next that has one, or else of the last, and never of a withdrawn
 * one. If it was imported it takes the licence too, since it did not come out under the catalog's.
 */
function lendWords(editions: PublicEdition[]): void {
  const lends = (edition: PublicEdition): boolean => !!edition.descriptor && stateOf(edition) !== "withdrawn";
  const startUs = ({ summary: { live: [first] } }: PublicEdition): number => first ? instantUs(first.from) : 0;
  const newestFirst = editions.toSorted((a, b) => startUs(a) - startUs(b)).reverse();
  let lent = newestFirst.find(lends)?.words;
  for (const edition of newestFirst) {
    if (lends(edition)) lent = edition.words;
    if (edition.descriptor || !lent) continue;
    const licenses = edition.summary.imported ? lent.licenses : [];
    edition.words = { title: lent.title, licenses, keywords: [], contributors: [], sources: [] };
  }
}

/** An edition for each time that one went live. */
export function inOrderOfLife(editions: PublicEdition[]): PublicEdition[] {
  return editions.flatMap((edition) => edition.summary.live.map(({ from }) => ({ edition, fromUs: instantUs(from) })))
    .sort((a, b) => a.fromUs - b.fromUs).map(({ edition }) => edition);
}

export const isLive = ({ summary }: PublicEdition): boolean => summary.state === "live";

export const nameOf = ({ summary }: PublicEdition): EditionName => ({ id: summary.edition_id, label: summary.label });

/** Its state as visitors are told it. */
export function stateOf({ summary: { state, withdrawn } }: PublicEdition): EditionLine["state"] {
  return state === "live" ? "live" : withdrawn || state === null ? "withdrawn" : "superseded";
}

export function lineOf(edition: PublicEdition, changes: Changes | null): EditionLine {
  const { live, description, withdrawn } = edition.summary;
  const state = stateOf(edition);
  const at = withdrawn?.at ?? live.at(-1)?.until;
  return {
    ...nameOf(edition),
    state,
    live,
    notes: description ?? null,
    withdrawn: state === "withdrawn" && at ? { at, reason: withdrawn?.reason || null } : null,
    changes,
  };
}

/** The edition as its own page shows it. */
export function shownEdition(edition: PublicEdition, changes: Changes | null): Edition {
  const { summary, files, descriptor, words, previous, next } = edition;
  const titles = new Map(descriptor?.resources.flatMap(({ files, title }) => files.map((name) => [name, title])));
  const shownFile = ({ name, sizeBytes, sha256, path, isPacked, expunged }: EditionFile): DataFile => (
    {
      name,
      sizeBytes,
      sha256,
      path: isPacked || expunged ? null : path,
      expunged: expunged && { at: expunged.at, reason: expunged.reason },
      title: titles.get(name),
    }
  );
  return {
    ...lineOf(edition, changes),
    productId: summary.product_id,
    words,
    isDescriptorLost: !descriptor && files.some(({ name }) => name === DESCRIPTOR_NAME),
    files: files.slice(0, FILES_SHOWN).map(shownFile),
    fileCount: files.length,
    sizeBytes: totalBytes(files),
    manifestSha256: summary.manifest_sha256,
    previous: previous && nameOf(previous),
    next: next && nameOf(next),
    commit: summary.imported?.commit ?? null,
  };
}

/** Stands for what an edition holds. An expunge changes it. */
export const contentOf = ({ summary, files }: PublicEdition): string =>
  fingerprintOf(summary.manifest_sha256, summary.expunged, files.length);

/** What an edition changed. It throws if a file could not be read for a reason that may pass. */
export async function changesOf(store: Store, before: PublicEdition, after: PublicEdition): Promise<Changes | null> {
  if (!Array.isArray(before.listed.files) || !Array.isArray(after.listed.files)) return null;
  const changes = compareFiles(before.files, after.files);
  const count = (...kinds: string[]): number => changes.filter(({ change }) => kinds.includes(change)).length;
  const files = { added: count("added", "renamed"), removed: count("removed", "renamed"), changed: count("changed") };
  const readable = changes.filter((change) => !change.before?.expunged && !change.after?.expunged);
  const compared = { before: sourcesOf(store, before), after: sourcesOf(store, after) };
  const results = await diffTables(readable.slice(0, FILES_SHOWN), compared).catch((error) => {
    if (!isUnreadable(error)) throw error;
    return [];
  });
  const tables = [...results].flatMap(([{ after }, diff]) =>
    after && "key" in diff ? tableChanges(after.name, diff) : []
  );
  return { files, tables };
}

function tableChanges(file: string, diff: TableDiff): TableChanges {
  return {
    file,
    key: diff.key,
    added: diff.added,
    removed: diff.removed,
    revised: diff.changed,
    columnsAdded: diff.columns_added,
    columnsRemoved: diff.columns_removed,
    figures: diff.columns_changed.filter(({ largest }) => largest.length > 0).map(({ column, changed, largest }) => (
      {
        column,
        count: changed,
        largest: largest.map(({ key, old, new: now, difference }) => ({ key, old, new: now, difference })),
      }
    )),
  };
}
