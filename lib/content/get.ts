/** Copies an edition's files to a local folder. */

import { join, resolve } from "node:path";
import { foldersAbove, parentOf } from "../base/content.ts";
import { counted, someNames } from "../base/counted.ts";
import { Destination, faultInNames, type NewFolder, Part, type Place } from "../base/destination.ts";
import { damaged, isDamage, refused } from "../base/errors.ts";
import { isFinding } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { isWithin, realPathToBe } from "../base/local.ts";
import type { Observer } from "../base/progress.ts";
import { referenceTo } from "../format/edition_id.ts";
import type { Chain } from "../read/chain.ts";
import { type FileSet, listFiles, plainPath, totalBytes } from "../read/files.ts";
import type { EditionFile, PinnedEdition } from "../read/needs.ts";
import { listEditions, withFiles } from "../read/summaries.ts";
import { realFolderOf } from "../store/overlap.ts";
import type { Store } from "../store/store.ts";
import { shareOut, threadsFor } from "../store/tasks.ts";
import { expungedError, readFiles } from "./read.ts";
import { type Count, onThreads } from "./threads.ts";

/** Making a file costs about as much as hashing this much. */
const FILE_COST_BYTES = 64 * 1024;
/** A smaller file is fetched again whole. */
const MIN_RESUMED_BYTES = 1024 * 1024;

/** What to get, and where to put it. */
export interface GetOptions extends Observer {
  edition: PinnedEdition;
  /** Files or folders of the edition. The default is all. */
  paths?: string[];
  /** It is made if it is absent. */
  folder: string;
  /** Replace files that differ. */
  force?: boolean;
  /** With this and `force`, files that are byte for byte another edition's, and not in this one, are removed. */
  history?: Chain;
}

/** What {@link getFiles} did. */
export interface Got {
  written: EditionFile[];
  /** Those that were there already. */
  kept: EditionFile[];
  /** The names of other editions' files that were removed. */
  removed: string[];
  /** What else the folder has, at or below `paths`. A folder's name ends with a slash. */
  left: string[];
}

/** One thread's files. */
type Share = FileSet & { place: Place; newFolders: Map<string, NewFolder> };

const isResumed = (file: EditionFile): boolean => file.sizeBytes >= MIN_RESUMED_BYTES;
const namesOf = (files: EditionFile[]): string[] => files.map(({ name }) => name);
const keyOf = (file: EditionFile): string => sha256(file.sha256 + file.name);

/**
 * Each file gets its name only once it has been checked. Damaged and expunged ones are left out, and thrown when the rest are done.
 * After any failure, the same call goes on from where it stopped.
 *
 * @example
 * ```ts
 * await getFiles(store, { edition, folder: "retail" });
 * ```
 */
export async function getFiles(store: Store, options: GetOptions): Promise<Got> {
  const { edition, folder, force, history } = options;
  const listed = await listFiles(store, edition, options.paths);
  const [files, gone] = [listed.filter(({ expunged }) => !expunged), listed.filter(({ expunged }) => expunged)];
  if (files.length === 0 && gone.length > 0) throw expungedError(edition, gone[0]!);
  const names = namesOf(files);
  const fault = faultInNames(names);
  if (fault) throw damaged(`Cannot get ${referenceTo(edition)}: in its manifest, ${fault}`);
  checkOutsideCatalog(store, { folder, names });

  const onWait = (): void => options.onNotice?.(`Waiting for another "get" to ${folder}`);
  const destination = await Destination.open(folder, { names, onWait });
  try {
    const strays = (): string[] => straysIn(destination, { ...options, files: listed });
    // They go first, since a dropped file may be where a folder is now, or differ from a new one only by case.
    const removed = force && history ? await removeDropped(destination, { ...options, history }, strays()) : [];
    const got = { ...await sortOut(destination, { ...options, files }), removed, left: strays() };
    const resumed = got.written.filter(isResumed);
    // What has come over a network is worth more than a rename, so each such file gets its name at once.
    const alone = namesOf(realFolderOf(store) === null ? got.written : resumed);
    const newFolders = destination.prepare({ names: namesOf(got.written), keys: new Set(resumed.map(keyOf)), alone });
    const failures = await deliver(store, { ...options, files: got.written, destination, newFolders });
    if (failures.length === 0 && gone.length === 0) return got;
    if (failures.length === 0) {
      options.onNotice?.(`Left out ${counted(gone.length, "expunged file")}. The rest is in ${folder}.`);
      throw expungedError(edition, gone[0]!);
    }
    for (const message of failures) options.onNotice?.(message);
    throw damaged(`Cannot get all of ${referenceTo(edition)}: left out ${counted(failures.length, "damaged file")}`);
  } finally {
    destination.close();
  }
}

function checkOutsideCatalog(store: Store, { folder, names }: { folder: string; names: string[] }): void {
  const catalog = realFolderOf(store);
  if (catalog === null) return;
  const top = realPathToBe(resolve(folder));
  if (isWithin(top, catalog) || (isWithin(catalog, top) && names.some((name) => isWithin(join(top, name), catalog)))) {
    throw refused(`Cannot write to ${folder}: the files would go into the catalog itself`);
  }
}

/** What the folder has at or below `paths`, besides `files`. */
function straysIn(destination: Destination, { files, paths = [] }: GetOptions & FileSet): string[] {
  const tops = paths.map(plainPath);
  return destination.strays(namesOf(files)).filter((name) =>
    tops.length === 0 || tops.some((top) => top === "" || name.normalize().startsWith(`${top}/`))
  );
}

/** Removes each file at or below `strays` that has the name and the bytes of a file of some edition of the product. */
async function removeDropped(
  destination: Destination,
  { history, edition: { product_id: productId }, onProgress }: GetOptions & { history: Chain },
  strays: string[],
): Promise<string[]> {
  const removed: string[] = [];
  const left = new Set(strays);
  // The folder most likely holds a recent edition.
  const editions = left.size > 0 ? (await listEditions(history, { productId })).reverse() : [];
  let done = 0;
  for await (const [, files] of withFiles(history.store, editions)) {
    for (const file of files && !isFinding(files) ? files : []) {
      const stray = [file.name, ...foldersAbove(file.name).map((folder) => `${folder}/`)].find((one) => left.has(one));
      if (stray === undefined || !await destination.holds(file)) continue;
      removed.push(file.name);
      if (destination.remove(file.name).includes(stray)) left.delete(stray);
    }
    onProgress?.("Looking for dropped files", { done: ++done, total: editions.length });
    if (left.size === 0) break;
  }
  return removed.sort();
}

/** Tells the files to write from those that are there already. */
async function sortOut(
  destination: Destination,
  options: GetOptions & FileSet,
): Promise<Pick<Got, "written" | "kept">> {
  const { files, folder, force, onProgress } = options;
  const present = destination.existing(namesOf(files));
  const alike = files.filter(({ name, sizeBytes }) => present.get(name) === sizeBytes);
  const [kept, total] = [new Set<EditionFile>(), totalBytes(alike)];
  let done = 0;
  for (const file of alike) {
    if (await destination.holds(file)) kept.add(file);
    onProgress?.(`Checking ${folder}`, { done: done += file.sizeBytes, total, unit: "bytes" });
  }
  const written = files.filter((file) => !kept.has(file));
  const differing = written.filter(({ name }) => present.has(name)).map(({ name }) => name);
  if (force || differing.length === 0) return { written, kept: [...kept] };
  throw refused(
    `Cannot write to ${folder}: it has other content as ${someNames(differing)}. Use --force to replace it.`,
  );
}

/** Writes the files, and returns why it left any out. */
async function deliver(
  store: Store,
  options: GetOptions & FileSet & Pick<Share, "newFolders"> & { destination: Destination },
): Promise<string[]> {
  const { edition, files, destination, newFolders, onProgress } = options;
  const total = totalBytes(files);
  const place = { folder: destination.folder, staging: destination.staging };
  const count = threadsFor(store, total + files.length * FILE_COST_BYTES, { downloadBytes: total });
  // One thread fills all of a new folder.
  const groups = [...Map.groupBy(files, (file) => newFolders.get(parentOf(file.name)) ?? file).values()];
  const shares = shareOut(groups, { count, costOf: (group) => totalBytes(group) + group.length * FILE_COST_BYTES })
    .map((groups): Share => ({ edition, files: groups.flat(), place, newFolders }));
  const worker = new URL("./get_worker.ts", import.meta.url);
  const onDone = (done: number): void => onProgress?.("Getting files", { done, total, unit: "bytes" });
  return (await onThreads(store, { work: getShare, worker, shares, onDone })).flat().sort();
}

/** The part of {@link getFiles} that one thread does. It returns why it left files out. */
export async function getShare(store: Store, share: Share, count: Count): Promise<string[]> {
  const failures: string[] = [];
  await readFiles(store, share, async (file, stream) => {
    const parent = parentOf(file.name);
    const folder = share.newFolders.get(parent);
    const key = folder ? folder.key + file.name.slice(parent.length) : keyOf(file);
    const part = new Part(share.place, { key, name: file.name });
    // What a killed run left may be at fault itself, so only a fetch from the start shows damage.
    for (let held = isResumed(file) ? part.held() : undefined;; held = undefined) {
      let fetched = 0;
      const onWritten = (sizeBytes: number): void => {
        fetched += sizeBytes;
        count(sizeBytes);
      };
      try {
        await part.write(stream(held), { isHeld: !!held, onWritten });
        if (!folder) await part.finish();
        if (held) count(file.sizeBytes - fetched);
        break;
      } catch (error) {
        if (isDamage(error) || !isResumed(file)) part.discard();
        if (!isDamage(error)) throw error;
        count(-fetched);
        if (held) continue;
        failures.push(error.message);
        break;
      }
    }
    if (folder && --folder.left === 0) await new Part(share.place, { key: folder.key, name: parent }).finish();
  });
  return failures;
}
