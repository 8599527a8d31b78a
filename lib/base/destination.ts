/** A local folder that files are delivered to. Each appears whole or not at all, and none outside it. */

import { join, sep } from "node:path";
import { present } from "./assert.ts";
import { foldersAbove, isSafePath, parentOf } from "./content.ts";
import { type AnnalsError, refused, tryOrNull, unfinished } from "./errors.ts";
import { digestStream } from "./hash.ts";
import {
  awaitIo,
  discard,
  doIo,
  ioFailure,
  ioUnlessAbsent,
  isAbsent,
  LOCK_NOTICE_MS,
  makeFolder,
  realPath,
  removeTemporaryFolder,
  renameOver,
  streamLocal,
  writeAll,
} from "./local.ts";
import { foldedName, isTooLong, whyUnportable } from "./names.ts";

const STAGING = ".annals-get";
const LOCK = "lock";
const MAX_LOCK_TRIES = 100;
/** How the key of a {@link NewFolder} starts. */
const FOLDER_KEY = "folder-";
/** A delivery that stops loses its unfinished folders, so larger ones go file by file. */
const MAX_NEW_FOLDER_FILES = 1000;

/** Where a {@link Destination} is. It is plain data, so that other threads can deliver too. */
export interface Place {
  /** The real path of the folder. */
  folder: string;
  /** The folder in it that holds files until they are complete. */
  staging: string;
}

/** A folder that is filled in the staging folder and then named in one step, which saves a rename for each file. */
export interface NewFolder {
  key: string;
  /** How many of its files are still to come. */
  left: number;
}

/** The folders above each of `names`, parents first. */
function foldersOf(names: string[]): Set<string> {
  const folders = new Set<string>();
  for (const name of names) {
    if (folders.has(parentOf(name))) continue;
    for (const folder of foldersAbove(name)) folders.add(folder);
  }
  return folders;
}

/** Why `names` cannot all be files of one folder on any system, or null if they can. */
export function faultInNames(names: string[]): string | null {
  const unsafe = names.find((name) => !isSafePath(name) || /\p{Surrogate}/u.test(name));
  if (unsafe !== undefined) return `${JSON.stringify(unsafe)} is not a name inside a folder`;
  const taken = foldersOf(names);
  const twin = names.find((name) => taken.has(name) || !taken.add(name));
  return twin === undefined ? null : `two things have the name ${JSON.stringify(twin)}`;
}

const infoOf = (path: string): Deno.FileInfo | null => ioUnlessAbsent(`read ${path}`, () => Deno.lstatSync(path));
const entriesOf = (folder: string): Deno.DirEntry[] => Array.from(Deno.readDirSync(folder));

/** A folder, locked against other deliveries. */
export class Destination implements Place {
  private constructor(readonly folder: string, readonly staging: string, private lock: Deno.FsFile) {}

  /** Makes `path` if it is absent, and locks it, for files with these `names`. */
  static async open(path: string, { names, onWait }: { names: string[]; onWait(): void }): Promise<Destination> {
    makeFolder(path);
    const folder = present(realPath(path), "the folder just made");
    let name = STAGING;
    while (names.some((other) => other.startsWith(name))) name += "_";
    const staging = join(folder, name);
    const notice = setTimeout(onWait, LOCK_NOTICE_MS);
    try {
      for (let tries = 0; tries < MAX_LOCK_TRIES; tries++) {
        const lock = await lockIn(staging);
        if (lock) return new Destination(folder, staging, lock);
      }
      throw unfinished(`Cannot write to ${path}: other commands keep taking its lock`);
    } catch (error) {
      throw ioFailure(`write to ${path}`, error);
    } finally {
      clearTimeout(notice);
    }
  }

  /**
   * What is at each of `names` now: the size of a file, or -1 for a link or the like. It refuses names that this file
   * system cannot hold, and a folder that is a link, which could lead anywhere.
   */
  existing(names: string[]): Map<string, number> {
    const refuse = (why: string): AnnalsError => refused(`Cannot write to ${this.folder}: ${why}`);
    const isUnfit = Deno.build.os === "windows" ? whyUnportable : Deno.build.os === "linux" ? isTooLong : () => false;
    const unfit = names.find((name) => name.split("/").some(isUnfit));
    if (unfit) throw refuse(`this system does not allow the name ${JSON.stringify(unfit)}`);
    const folds = Deno.build.os === "darwin" || infoOf(join(this.staging, LOCK.toUpperCase()));
    const clash = folds && faultInNames(names.map(foldedName));
    if (clash) throw refuse(`it does not tell names apart by case or Unicode form, so ${clash}. Get them one by one.`);

    const madeFolders = new Set([""]);
    const infoAt = (name: string): Deno.FileInfo | null =>
      madeFolders.has(parentOf(name)) ? infoOf(join(this.folder, name)) : null;
    for (const name of foldersOf(names)) {
      const info = infoAt(name);
      if (info?.isDirectory) madeFolders.add(name);
      else if (info) throw refuse(`${JSON.stringify(name)} is a ${info.isSymlink ? "link" : "file"}, not a folder`);
    }
    // One listing is quicker than asking in vain for many files.
    if (this.#isEmpty()) return new Map();
    const found = new Map<string, number>();
    for (const name of names) {
      const info = infoAt(name);
      if (info?.isDirectory) throw refuse(`${JSON.stringify(name)} is a folder, not a file`);
      if (info) found.set(name, info.isFile ? info.size : -1);
    }
    return found;
  }

  /** What the folder has besides `names`. A folder that has none of them is given whole, with a slash at its end. */
  strays(names: string[]): string[] {
    const [files, folders] = [new Set(names), foldersOf(names)];
    const straysIn = (prefix: string): string[] =>
      (tryOrNull(() => entriesOf(join(this.folder, prefix))) ?? []).flatMap((child) => {
        const name = prefix + child.name;
        if (!child.isDirectory) return files.has(name) ? [] : name;
        if (folders.has(name)) return straysIn(`${name}/`);
        return join(this.folder, name) === this.staging ? [] : `${name}/`;
      });
    return straysIn("").sort();
  }

  /** Whether the folder has this very file, with no link on the way to it. */
  async holds({ name, sizeBytes, sha256 }: { name: string; sizeBytes: number; sha256: string }): Promise<boolean> {
    const path = join(this.folder, name);
    const info = isSafePath(name) ? infoOf(path) : null;
    if (!info?.isFile || info.size !== sizeBytes) return false;
    if (foldersAbove(name).some((one) => infoOf(join(this.folder, one))?.isSymlink)) return false;
    return (await digestStream(streamLocal(path))).sha256 === sha256;
  }

  /** Removes a file, and the folders that this leaves empty. Returns what has gone, named as {@link strays} does. */
  remove(name: string): string[] {
    doIo(`remove ${join(this.folder, name)}`, () => Deno.removeSync(join(this.folder, name)));
    const folders = foldersAbove(name).map((folder) => `${folder}/`);
    for (const folder of folders.toReversed()) discard(join(this.folder, folder));
    return [name, ...folders.filter((folder) => !infoOf(join(this.folder, folder)))];
  }

  /**
   * Makes the folders of `names`, and clears what earlier deliveries left, except the parts with these `keys`. In an empty
   * destination, a folder with no subfolder and none of the files that go `alone` is only staged. It returns those.
   */
  prepare({ names, keys, alone }: { names: string[]; keys: Set<string>; alone: string[] }): Map<string, NewFolder> {
    this.#clearNewFolders();
    for (const { name } of entriesOf(this.staging)) {
      const info = infoOf(join(this.staging, name));
      const isKept = name === LOCK || (keys.has(name) && info?.isFile && (info.nlink ?? 1) <= 1);
      if (!isKept) discard(join(this.staging, name));
    }
    const folders = foldersOf(names);
    const unfit = new Set(["", ...[...folders, ...alone].map(parentOf)]);
    const staged = new Map<string, NewFolder>();
    for (const [folder, { length }] of Map.groupBy(this.#isEmpty() ? names : [], parentOf)) {
      if (unfit.has(folder) || length < 2 || length > MAX_NEW_FOLDER_FILES) continue;
      staged.set(folder, { key: FOLDER_KEY + staged.size, left: length });
    }
    for (const name of folders) {
      const key = staged.get(name)?.key;
      makeFolder(key ? join(this.staging, key) : join(this.folder, name));
    }
    return staged;
  }

  /** Unlocks the folder. Parts that can be resumed stay. */
  close(): void {
    tryOrNull(() => this.#clearNewFolders());
    discard(join(this.staging, LOCK));
    this.lock.close();
    discard(this.staging);
  }

  #isEmpty(): boolean {
    return entriesOf(this.folder).length === 1;
  }

  #clearNewFolders(): void {
    for (const { name } of entriesOf(this.staging)) {
      if (name.startsWith(FOLDER_KEY)) removeTemporaryFolder(join(this.staging, name));
    }
  }
}

/** Waits for the lock. Null if its last holder deleted the file meanwhile: a lock on a deleted file keeps nobody out. */
async function lockIn(staging: string): Promise<Deno.FsFile | null> {
  const path = join(staging, LOCK);
  if (infoOf(staging)?.isDirectory === false || infoOf(path)?.isFile === false) {
    throw refused(`Cannot use ${staging}: annals did not make it`);
  }
  let file: Deno.FsFile | undefined;
  try {
    Deno.mkdirSync(staging, { recursive: true });
    file = Deno.openSync(path, { write: true, create: true });
    // Some shares have no locks. One delivery at a time works there all the same.
    await file.lock(true).catch(() => {});
    if (file.statSync().ino === Deno.statSync(path).ino) return file;
  } catch (error) {
    if (!isAbsent(error)) {
      file?.close();
      throw error;
    }
  }
  file?.close();
  return null;
}

/** A file or a {@link NewFolder} on its way to a {@link Destination}. */
export class Part {
  #path: string;
  #target: string;

  /** It is `key` in the staging folder, and will be `name` in the destination. */
  constructor({ folder, staging }: Place, { key, name }: { key: string; name: string }) {
    this.#path = staging + sep + key;
    this.#target = folder + sep + name;
  }

  /** What an earlier delivery wrote, if one did. */
  held(): AsyncIterable<Uint8Array> | undefined {
    return infoOf(this.#path) ? streamLocal(this.#path) : undefined;
  }

  /** Writes `chunks`, after what it holds if `isHeld`. */
  write(
    chunks: AsyncIterable<Uint8Array>,
    { isHeld, onWritten }: { isHeld: boolean; onWritten(sizeBytes: number): void },
  ): Promise<void> {
    return awaitIo(`write ${this.#target}`, async () => {
      using file = Deno.openSync(this.#path, { append: true, createNew: !isHeld });
      for await (const chunk of chunks) {
        writeAll(file, chunk);
        onWritten(chunk.length);
      }
    });
  }

  /** Gives it its name. */
  finish(): Promise<void> {
    return awaitIo(`write ${this.#target}`, () => renameOver(this.#path, this.#target));
  }

  /** It must not fail unnoticed, since a damaged file would then get its name with its folder. */
  discard(): void {
    ioUnlessAbsent(`remove ${this.#path}`, () => Deno.removeSync(this.#path));
  }
}
