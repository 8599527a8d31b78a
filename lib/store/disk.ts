import { dirname, join, resolve } from "node:path";
import { inGroups, mapConcurrent } from "../base/concurrent.ts";
import { checkSize, chunksOf, type Content, parentOf } from "../base/content.ts";
import { damaged, refused, tryOrNull, unfinished } from "../base/errors.ts";
import { WRITES_AT_ONCE } from "../base/limits.ts";
import {
  awaitIo,
  discard,
  doIo,
  flush,
  ioFailure,
  ioUnlessAbsent,
  isAbsent,
  isWithin,
  lacksHardLinks,
  linkIfAbsent,
  linkOver,
  LOCK_NOTICE_MS,
  readInto,
  renameOver,
  streamLocal,
  type TemporaryOptions,
  viaTemporary,
  writeAll,
} from "../base/local.ts";
import { whyUnportable } from "../base/names.ts";
import { applyPermissions, makeReadOnly, type Permissions, permissionsOf, readOnly } from "../base/permissions.ts";
import type { Observer } from "../base/progress.ts";
import { CATALOG_PATH, FIRST_MIRROR_PATH } from "../format/paths.ts";
import {
  byName,
  checkPath,
  compareStored,
  type Copy,
  type Created,
  type CreateOptions,
  type Listed,
  type Lock,
  type LockOptions,
  lockTimedOut,
  type NewObject,
  type ReadOptions,
  type Store,
  type StorePlace,
  type StreamOptions,
  TEMPORARY_FOLDERS,
} from "./store.ts";
import type { WholeFlush } from "./whole_flush.ts";

/** Flushing slows the creation of files beside it several times over, so this many are written and then all flushed. */
const OPEN_AT_ONCE = 192;
/** So many files are flushed with their whole file system. That waits for other programs' writes too, so fewer are not. */
const MIN_FLUSHED_WHOLE = 1000;
/** The disk starts on a large file after this much, while the rest is still being read. Windows cannot be asked to. */
const FLUSH_AHEAD_BYTES = Deno.build.os === "windows" ? Infinity : 32 * 1024 * 1024;
const MAX_TIMER_MS = 2 ** 31 - 1;

/**
 * A catalog in a local folder. Reads are synchronous underneath, which is several times faster for small files.
 *
 * Once there is a `catalog.json`, a new file takes its permissions and a new folder those of its parent, so that one
 * writer's umask cannot shut the others out. The files of editions are read-only, since editions may share them.
 */
export class DiskStore implements Store {
  readonly folder: string;
  readonly canList = true;
  readonly canWrite = true;
  readonly concurrency = 1;
  /** Folders known to exist, and to be inside the catalog. */
  #checkedFolders = new Set<string>([""]);
  #hasHardLinks = false;
  #permissions: Permissions | null = null;
  #onNotice: Observer["onNotice"];

  constructor(readonly location: string, { onNotice }: Observer = {}) {
    this.#onNotice = onNotice;
    this.folder = resolve(location);
  }

  place(): StorePlace {
    return { folder: this.folder };
  }

  read(path: string, { range, into }: ReadOptions = {}): Promise<Uint8Array | null> {
    return this.#reading(path, () => {
      const offset = range?.offset ?? 0;
      const sizeBytes = Math.max(0, Math.min(this.#sizeOfFile(path) - offset, range?.sizeBytes ?? Infinity));
      checkSize(path, sizeBytes);
      if (!range && !into) return Deno.readFileSync(this.#full(path));
      using file = Deno.openSync(this.#full(path));
      if (offset > 0) file.seekSync(offset, Deno.SeekMode.Start);
      return readInto(file, into && into.length >= sizeBytes ? into.subarray(0, sizeBytes) : new Uint8Array(sizeBytes));
    });
  }

  async stream(path: string, { offset }: StreamOptions = {}): Promise<AsyncIterable<Uint8Array> | null> {
    return await this.size(path) === null ? null : streamLocal(this.#full(path), offset);
  }

  size(path: string): Promise<number | null> {
    return this.#reading(path, () => this.#sizeOfFile(path));
  }

  identify(path: string): string | null {
    return tryOrNull(() => {
      checkPath(path);
      this.#checkFolder(parentOf(path));
      const { isFile, nlink, dev, ino, size, mtime } = Deno.lstatSync(this.#full(path));
      if (!isFile || (nlink ?? 1) <= 1) return null;
      // A number past 2^53 has been rounded, and may be another file's too.
      return ino && Number.isSafeInteger(ino) ? `${dev} ${ino} ${size} ${mtime?.getTime()}` : path;
    });
  }

  async list(folder: string, { from = "" } = {}): Promise<Listed[]> {
    const listed = await this.#reading(folder || this.location, () => {
      if (folder !== "") checkPath(folder);
      this.#checkFolder(folder);
      return Array.from(Deno.readDirSync(this.#full(folder))).filter(({ name }) => name >= from);
    });
    return listed?.map(({ name, isDirectory }) => ({ name, isFolder: isDirectory })).sort(byName) ?? [];
  }

  async create(objects: NewObject[], { inOrder, unseen }: CreateOptions = {}): Promise<Created[]> {
    const changedFolders = this.#prepare();
    if (unseen) {
      await awaitIo(`write to ${this.location}`, () => this.#createUnseen(objects, changedFolders));
      return objects.map(() => "created");
    }
    let latest: Promise<Created> | undefined;
    const results = await mapConcurrent(objects, WRITES_AT_ONCE, ({ path, content }) => {
      const ahead = inOrder ? latest : undefined;
      const isReadOnly = path.startsWith("products/");
      const permissions = isReadOnly ? readOnly(this.#permissions) : this.#permissions;
      const publish = async (temporary: string): Promise<Created> => {
        await ahead;
        if (isReadOnly && !permissions) makeReadOnly(temporary);
        if (linkIfAbsent(temporary, this.#full(path))) return "created";
        const stored = await this.stream(path);
        return stored ? await compareStored(stored, () => streamLocal(temporary)) : "different";
      };
      return latest = this.#write(path, { content, changedFolders, permissions, publish });
    });
    await this.#flushFolders(changedFolders);
    return results;
  }

  /** Makes hard links. A system may refuse one: to another user's file, or to a file that has too many. */
  async copy(copies: Copy[], { replace = false } = {}): Promise<boolean[]> {
    const changedFolders = this.#prepare();
    const results = await mapConcurrent(copies, 1, async ({ from, to }) => {
      [from, to].forEach(checkPath);
      try {
        this.#checkFolder(parentOf(from));
        const { isFile, mode } = Deno.lstatSync(this.#full(from));
        this.#makeFolderFor(to, changedFolders);
        if (!isFile) return false;
        // A link has its file's time, and tools that deploy a folder skip a file of the same size that is not newer.
        if (replace) Deno.utimeSync(this.#full(from), new Date(), new Date());
        if (!linkIfAbsent(this.#full(from), this.#full(to))) {
          if (!replace) return false;
          await linkOver(this.#full(from), { to: this.#full(to), via: this.folder });
        }
        if (mode! & 0o222) makeReadOnly(this.#full(to));
        return true;
      } catch {
        return false;
      }
    });
    await this.#flushFolders(changedFolders);
    return results;
  }

  async replace(path: string, content: Content): Promise<void> {
    const changedFolders = this.#prepare();
    await this.#write(path, {
      content,
      permissions: permissionsOf(this.#full(path), 0o777) ?? this.#permissions,
      changedFolders,
      publish: (temporary) => renameOver(temporary, this.#full(path)),
    });
    await this.#flushFolders(changedFolders);
  }

  async delete(paths: string[]): Promise<void> {
    await mapConcurrent(paths, WRITES_AT_ONCE, async (path) => {
      try {
        checkPath(path);
        this.#checkFolder(parentOf(path));
        await Deno.remove(this.#full(path));
      } catch (error) {
        if (!isAbsent(error)) throw ioFailure(`delete ${path}`, error);
      }
    });
    const folders = [...new Set(paths.map(parentOf))].filter((folder) => this.#checkedFolders.has(folder));
    await this.#flushFolders(folders.map((folder) => this.#full(folder)));
  }

  async dropEmptyFolders(folder: string): Promise<void> {
    for (const { name, isFolder } of await this.list(folder)) {
      if (isFolder) await this.dropEmptyFolders(`${folder}/${name}`);
    }
    this.#checkedFolders.delete(folder);
    if (!isLink(this.#full(folder))) discard(this.#full(folder));
  }

  lock({ timeoutMs, onWait }: LockOptions): Promise<Lock> {
    return awaitIo(`lock ${this.location}`, async () => {
      this.#prepare();
      const file = this.#openLock();
      const locking = file.lock(true);
      const lock = { release: (): Promise<void> => Promise.resolve(file.close()) };
      if (await endsWithin(locking, LOCK_NOTICE_MS)) return lock;
      onWait?.();
      if (await endsWithin(locking, timeoutMs - LOCK_NOTICE_MS)) return lock;
      // The request cannot be withdrawn, so let go as soon as it is granted.
      locking.then(lock.release, () => {});
      throw lockTimedOut(this.location, timeoutMs);
    });
  }

  nowMs(): Promise<number> {
    return Promise.resolve(Date.now());
  }

  /**
   * Comes before any write: makes sure that the folder can hold a catalog, and reads the catalog's permissions. It starts
   * the set of the folders that the write has changed, and must flush.
   */
  #prepare(): Set<string> {
    const changedFolders = new Set<string>();
    this.#permissions = permissionsOf(this.#full(CATALOG_PATH), 0o666) ??
      permissionsOf(this.#full(FIRST_MIRROR_PATH), 0o666);
    if (this.#hasHardLinks) return changedFolders;
    doIo(`write to ${this.location}`, () => this.#makeFolder("", changedFolders));
    if (lacksHardLinks(this.folder)) {
      throw unfinished(
        `Cannot write to ${this.location}: its file system has no hard links (FAT, exFAT and some shares have none), ` +
          "and annals needs them to create a file safely. Write on another disk; a copy here can be read and verified.",
      );
    }
    this.#hasHardLinks = true;
    return changedFolders;
  }

  #openLock(): Deno.FsFile {
    const path = this.#full("LOCK");
    if (isLink(path)) this.#checkInside("LOCK");
    const isNew = !permissionsOf(path, 0);
    const file = Deno.openSync(path, { read: true, write: true, create: true });
    // Whoever may write in the folder must be able to lock it.
    const permissions = isNew && this.#permissions && permissionsOf(this.folder, 0o666);
    if (permissions) applyPermissions(path, permissions);
    return file;
  }

  #onUnflushed = (): void => {
    this.#onNotice?.(
      `The file system of ${this.location} cannot be asked to flush, so a power cut may lose the newest version.`,
    );
    this.#onNotice = undefined;
  };

  #full(path: string): string {
    return Deno.build.os === "windows" ? join(this.folder, path) : `${this.folder}/${path}`;
  }

  // deno-lint-ignore require-await -- `async` turns what it throws into a rejection.
  async #reading<T>(path: string, work: () => T): Promise<T | null> {
    return ioUnlessAbsent(`read ${path}`, work);
  }

  /** Also makes sure that opening `path` neither leaves the catalog nor blocks on a pipe. */
  #sizeOfFile(path: string): number {
    checkPath(path);
    this.#checkFolder(parentOf(path));
    let info = Deno.lstatSync(this.#full(path));
    if (info.isSymlink) {
      this.#checkInside(path);
      info = Deno.statSync(this.#full(path));
    }
    if (!info.isFile) throw damaged(`Cannot read ${path}: it is not an ordinary file`);
    return info.size;
  }

  #checkFolder(folder: string): void {
    if (this.#checkedFolders.has(folder)) return;
    this.#checkFolder(parentOf(folder));
    if (Deno.lstatSync(this.#full(folder)).isSymlink) this.#checkInside(folder);
    this.#checkedFolders.add(folder);
  }

  #checkInside(link: string): void {
    if (!isWithin(Deno.realPathSync(this.#full(link)), Deno.realPathSync(this.folder))) {
      throw damaged(`Cannot use ${link}: it is a link that leads outside the catalog`);
    }
  }

  #makeFolder(folder: string, changedFolders: Set<string>): void {
    try {
      this.#checkFolder(folder);
      Deno.statSync(this.#full(folder));
    } catch (error) {
      if (!isAbsent(error)) throw error;
      if (folder !== "") this.#makeFolder(parentOf(folder), changedFolders);
      Deno.mkdirSync(this.#full(folder), { recursive: true });
      const permissions = this.#permissions && permissionsOf(this.#full(parentOf(folder)), 0o2777);
      if (permissions) applyPermissions(this.#full(folder), permissions);
      changedFolders.add(dirname(this.#full(folder)));
    }
  }

  #makeFolderFor(path: string, changedFolders: Set<string>): void {
    checkPath(path);
    // Windows would take such a name for a device, for a stream of another file, or for another name, with no error.
    const unfit = Deno.build.os === "windows" && path.split("/").map(whyUnportable).find(Boolean);
    if (unfit) throw refused(`Cannot write ${path}: a name in it ${unfit}`);
    const folder = parentOf(path);
    if (!changedFolders.has(this.#full(folder))) this.#makeFolder(folder, changedFolders);
    changedFolders.add(this.#full(folder));
  }

  async #createUnseen(objects: NewObject[], changedFolders: Set<string>): Promise<void> {
    const first = objects.length >= MIN_FLUSHED_WHOLE ? objects[0] : undefined;
    if (first) this.#makeFolderFor(first.path, changedFolders);
    using whole = first ? (await import("./whole_flush.ts")).WholeFlush.open(this.#full(parentOf(first.path))) : null;
    for (const some of inGroups(objects, OPEN_AT_ONCE)) await this.#writeInPlace(some, { changedFolders, whole });
    await whole?.flush();
    await this.#flushFolders([...changedFolders].filter((folder) => !whole?.covers(folder)));
  }

  /**
   * Writes read-only files under their own names, which saves a link and a deletion for each. It flushes those that
   * `whole` does not cover.
   */
  async #writeInPlace(
    objects: NewObject[],
    { changedFolders, whole }: { changedFolders: Set<string>; whole: WholeFlush | null },
  ): Promise<void> {
    const permissions = readOnly(this.#permissions);
    const opened: [path: string, file: Deno.FsFile][] = [];
    const flushes: Promise<unknown>[] = [];
    // If one new file in this folder had the right permissions from the start, the next ones need no check.
    let settled: string | undefined;
    const startFlush = (path: string, file: Deno.FsFile): Promise<unknown> =>
      flush(file, this.#onUnflushed).then(() => null, (error) => ioFailure(`write ${path}`, error));
    try {
      for (const { path, content } of objects) {
        await awaitIo(`write ${path}`, async () => {
          this.#makeFolderFor(path, changedFolders);
          const full = this.#full(path);
          const file = Deno.openSync(full, { write: true, createNew: true, mode: permissions?.mode });
          opened.push([path, file]);
          if (!permissions) makeReadOnly(full);
          else if (parentOf(path) !== settled && applyPermissions(full, permissions)) settled = parentOf(path);
          let unflushedBytes = 0;
          for await (const chunk of chunksOf(content)) {
            writeAll(file, chunk);
            if ((unflushedBytes += chunk.length) < FLUSH_AHEAD_BYTES) continue;
            unflushedBytes = 0;
            // A handle does one thing at a time, so the flush has its own.
            const second = Deno.openSync(full);
            flushes.push(startFlush(path, second).finally(() => second.close()));
          }
        });
      }
      for (const [path, file] of opened) {
        if (!whole?.covers(this.#full(parentOf(path)))) flushes.push(startFlush(path, file));
      }
      const failure = (await Promise.all(flushes)).find(Boolean);
      if (failure) throw failure;
    } finally {
      await Promise.all(flushes);
      for (const [, file] of opened) file.close();
    }
  }

  #write<T>(path: string, options: TemporaryOptions<T> & { changedFolders: Set<string> }): Promise<T> {
    // Each top folder has its own temporary files, since it may be a file system of its own.
    const top = TEMPORARY_FOLDERS.find((folder) => path.startsWith(`${folder}/`)) ?? "";
    return awaitIo(`write ${path}`, async () => {
      this.#makeFolderFor(path, options.changedFolders);
      return await viaTemporary(this.#full(top), { ...options, onUnflushed: this.#onUnflushed });
    });
  }

  /** Makes new names durable. Windows has no such call, and NTFS journals names by itself. */
  async #flushFolders(folders: Iterable<string>): Promise<void> {
    if (Deno.build.os === "windows") return;
    await mapConcurrent([...folders], WRITES_AT_ONCE, (folder) =>
      awaitIo(`flush ${folder}`, async () => {
        using file = Deno.openSync(folder);
        await flush(file, this.#onUnflushed);
      }));
  }
}

const isLink = (path: string): boolean => tryOrNull(() => Deno.lstatSync(path).isSymlink) ?? false;

function endsWithin(work: Promise<void>, ms: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, Math.min(ms, MAX_TIMER_MS), false);
    work.then(() => resolve(true), reject).finally(() => clearTimeout(timer));
  });
}
