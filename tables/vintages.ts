/** Finds the editions of one of a product's tables in a catalog, with the times at which each was live. */

import { refused, usage } from "../lib/base/errors.ts";
import { damageFrom, type Finding, isFinding } from "../lib/base/findings.ts";
import { referenceTo } from "../lib/format/edition_id.ts";
import { expunctionsOf, withExpunged } from "../lib/format/expunged.ts";
import { instantUs } from "../lib/format/time.ts";
import { expungedError } from "../lib/content/read.ts";
import { adviceFor, plainPath } from "../lib/read/files.ts";
import type { History } from "../lib/read/history.ts";
import type { LiveSpan } from "../lib/read/live_spans.ts";
import type { EditionFile, PinnedEdition } from "../lib/read/needs.ts";
import { type EditionSummary, isLoss, listEditions, withFiles } from "../lib/read/summaries.ts";
import { DESCRIPTOR_NAME } from "./descriptor/name.ts";
import { isUnreadable, specsIn } from "./editions.ts";
import { followTable, type RevisionOptions, type Revisions, type Vintage, type VintageFile } from "./revisions.ts";
import { isTableName, listOf, specWith, type TableSpec, tableStem } from "./spec.ts";
import { storedSources } from "./stored.ts";
import type { TableSource } from "./table.ts";

/** Which table's revisions are wanted. */
export interface RevisionsWanted extends Omit<RevisionOptions, "declaredKey"> {
  productId: string;
  /** The table's name. It may be left out if the newest edition has only one. */
  path?: string;
  /** The encoding of editions that declare none and are not UTF-8. */
  encoding?: string;
}

/** An edition that has been live, with those of its files that may be the table. */
export interface ListedEdition {
  summary: EditionSummary;
  files: EditionFile[] | Finding | null;
  specs: Map<string, TableSpec>;
}

/**
 * The revisions of a product's table, and the name that it was found by. Close them.
 *
 * @example
 * ```ts
 * const { revisions } = await revisionsOf(history, { productId: "retail", where: [["region", "North"]] });
 * console.log(revisions.columns, revisions.gaps);
 * revisions.close();
 * ```
 */
export async function revisionsOf(
  history: History,
  wanted: RevisionsWanted,
): Promise<{ path: string; revisions: Revisions }> {
  const listed = await listLive(history, wanted);
  if (wanted.path !== undefined && listed.every(({ files }) => !Array.isArray(files) || files.length === 0)) {
    const names = newestTables(await listLive(history, { productId: wanted.productId }));
    const hint = names.length > 0 ? `. The newest has ${listOf(names)}` : "";
    const why = `no edition that has been live has ${JSON.stringify(wanted.path)}${hint}`;
    throw refused(`Cannot list the revisions of ${wanted.productId}: ${why}`);
  }
  const path = wanted.path ?? onlyTable(newestTables(listed), wanted.productId);
  const { vintages, declaredKey } = vintagesOf(history, listed, { ...wanted, path });
  return { path, revisions: await followTable(vintages, { ...wanted, declaredKey }) };
}

/** Each stretch of time in which one of the editions was live, oldest first. */
function spansOf(listed: ListedEdition[]): (LiveSpan & { edition: ListedEdition; fromUs: number })[] {
  return listed.flatMap((edition) =>
    edition.summary.live.map((span) => ({ ...span, edition, fromUs: instantUs(span.from) }))
  ).filter(({ fromUs, until }) => until === null || instantUs(until) > fromUs).sort((a, b) => a.fromUs - b.fromUs);
}

/** One table's vintages among editions that have been listed, and the key of the newest descriptor that has one. */
export function vintagesOf(
  history: History,
  listed: ListedEdition[],
  wanted: RevisionsWanted & { path: string },
): { vintages: Vintage[]; declaredKey?: string[] } {
  const spans = spansOf(listed);
  const specs = spans.map(({ edition }) => edition.specs.get(tableIn(edition, wanted.path)?.name ?? ""));
  const newest = specs.findLast(Boolean);
  const vintages = spans.map(({ edition, from, until, imported }, at): Vintage => {
    const next = spans[at + 1];
    const isCut = next && (until === null || instantUs(until) >= next.fromUs);
    const { edition_id, label } = edition.summary;
    const file = (): Promise<VintageFile | null> => Promise.resolve(fileOf(history, edition, { ...wanted, newest }));
    return { edition: edition_id, label, from, until: isCut ? next.from : until, imported, file };
  });
  return { vintages, declaredKey: specs.findLast((spec) => spec?.primaryKey?.length)?.primaryKey };
}

async function listLive(history: History, { productId, path, onNotice }: RevisionsWanted): Promise<ListedEdition[]> {
  const expunctions = expunctionsOf(history.head.root());
  const editions = (await listEditions(history, { productId })).filter(({ live }) => live.length > 0)
    .map((edition) => withExpunged(edition, expunctions));
  if (editions.length === 0) throw refused(`Cannot list the revisions of ${productId}: no edition has been live`);
  const listed: ListedEdition[] = [];
  for await (const [summary, files] of withFiles(history.store, editions)) {
    let specs = new Map<string, TableSpec>();
    if (Array.isArray(files) && files.some(({ name }) => name === DESCRIPTOR_NAME)) {
      const sources = storedSources(history.store, summary as PinnedEdition, files);
      try {
        specs = await specsIn(sources);
      } catch (error) {
        if (!isUnreadable(error)) throw error;
        onNotice?.(`${error.message}. That edition is read without it.`);
      } finally {
        sources.release();
      }
    }
    const isWanted = ({ name }: EditionFile): boolean =>
      path === undefined ? isTableName(name) || specs.has(name) : stemOf(name) === stemOf(path);
    listed.push({ summary, specs, files: Array.isArray(files) ? files.filter(isWanted) : files });
  }
  return listed;
}

/** Files whose names have the same stem may be one table. */
export const stemOf = (name: string): string => tableStem(plainPath(name));

/** The names of the files that were listed, in the newest edition that has any. */
function newestTables(listed: ListedEdition[]): string[] {
  return spansOf(listed).map(({ edition: { files } }) => Array.isArray(files) ? files.map(({ name }) => name) : [])
    .findLast(({ length }) => length > 0) ?? [];
}

function onlyTable(names: string[], productId: string): string {
  if (names.length > 1) throw usage(`Cannot tell which table of ${productId} is meant. Name one: ${listOf(names)}`);
  if (names[0] !== undefined) return names[0];
  const why = "no edition that has been live has a table (CSV, TSV or Parquet)";
  throw refused(`Cannot list the revisions of ${productId}: ${why}`);
}

/** The file of that name, or else the only one that has it in another format. */
function tableIn({ files }: ListedEdition, path: string): EditionFile | undefined {
  const alike = Array.isArray(files) ? files.filter(({ name }) => stemOf(name) === stemOf(path)) : [];
  return alike.find(({ name }) => plainPath(name) === plainPath(path)) ??
    (alike.length === 1 ? alike.find(({ name }) => isTableName(name)) : undefined);
}

function fileOf(
  history: History,
  listed: ListedEdition,
  wanted: RevisionsWanted & { path: string; newest?: TableSpec },
): VintageFile | null {
  const { summary, files, specs } = listed;
  if (files !== null && isFinding(files) && isLoss(history, summary, files)) {
    throw damageFrom(files, adviceFor(history.store));
  }
  if (!Array.isArray(files)) throw refused(`Cannot read ${referenceTo(summary)}: its files are gone`);
  const [file, edition] = [tableIn(listed, wanted.path), summary as PinnedEdition];
  if (!file) return null;
  if (file.expunged) throw expungedError(edition, file);
  const { find, release } = storedSources(history.store, edition, [file]);
  const spec = specWith(specs.get(file.name), wanted.newest, wanted.encoding);
  const source = find(file.name) as TableSource;
  return { source, spec, sha256: file.sha256, release };
}
