/** Files on this machine, by their ordinary paths. The disk store is built on these. */

import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { toBytes } from "./bytes.ts";
import { sleep } from "./concurrent.ts";
import { checkSize, chunksOf, type Content, isSafePath } from "./content.ts";
import { AnnalsError, refused, tryOrNull, unfinished, usage } from "./errors.ts";
import { applyPermissions, makeReadOnly, type Permissions, permissionsOf } from "./permissions.ts";

/** Small enough to stay in the processor's cache between being read and being hashed. */
export const CHUNK_BYTES = 256 * 1024;
const spareChunks: Uint8Array[] = [];

/** A lock that takes longer than this to get is taken to be held by somebody else. */
export const LOCK_NOTICE_MS = 250;

/** On Windows a file that a reader or a virus scanner has open cannot be replaced, so annals tries for 2 s. */
const RENAME_TRIES = Deno.build.os === "windows" ? 40 : 1;
const RENAME_PAUSE_MS = 50;

/** How a file system says that it has no such operation. The numbers are ENOTTY, ENOSYS and macOS's EOPNOTSUPP. */
const UNSUPPORTED = ["EINVAL", "ENOTSUP", "25", ...Deno.build.os === "darwin" ? ["78", "102"] : ["38"]];
/** Linux answers EPERM to a hard link on FAT, and Windows "incorrect function", which arrives as EISDIR. */
const NO_HARD_LINKS = [...UNSUPPORTED, "EPERM", "EISDIR"];

/** The name of an operating system's error, or else its number. */
function codeOf(error: unknown): string {
  return (error as { code?: string }).code ?? /\(os error (\d+)\)/.exec(String(error))?.[1] ?? "";
}

/** Whether `error` says that a path names nothing. */
export function isAbsent(error: unknown): boolean {
  return error instanceof Deno.errors.NotFound || codeOf(error) === "ENOTDIR";
}

/** An operating system's error as an `unfinished` one: "Cannot `action`: No space left on device". */
export function ioFailure(action: string, error: unknown): AnnalsError {
  if (error instanceof AnnalsError) return error;
  const { message } = error as Error;
  return unfinished(`Cannot ${action}: ${message.replace(/ \(os error \d+\).*/s, "")}`);
}

/** What `work` gives. `action` completes "Cannot …" if it fails. */
export function doIo<T>(action: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw ioFailure(action, error);
  }
}

/** Like {@link doIo}, for work that waits. */
export function awaitIo<T>(action: string, work: () => Promise<T>): Promise<T> {
  return doIo(action, work).catch((error) => Promise.reject(ioFailure(action, error)));
}

/** Like {@link doIo}, but null if a path names nothing. */
export function ioUnlessAbsent<T>(action: string, work: () => T): T | null {
  try {
    return work();
  } catch (error) {
    if (isAbsent(error)) return null;
    throw ioFailure(action, error);
  }
}

/** Whether `path` is `folder` or inside it. Both must be real, absolute paths. */
export function isWithin(path: string, folder: string): boolean {
  const rest = relative(folder, path);
  return rest !== ".." && !rest.startsWith(`..${sep}`) && !isAbsolute(rest);
}

/** The absolute path of `path` with its links followed, or null if it names nothing. */
export function realPath(path: string): string | null {
  return ioUnlessAbsent(`read ${path}`, () => Deno.realPathSync(path));
}

/** An absolute path that need not exist yet, with the links followed in as much of it as does. */
export function realPathToBe(path: string): string {
  return realPath(path) ?? (dirname(path) === path ? path : join(realPathToBe(dirname(path)), basename(path)));
}

/** Reads a file that the user named. */
export function readLocal(path: string): Uint8Array {
  try {
    checkSize(path, Deno.statSync(path).size);
    return Deno.readFileSync(path);
  } catch (error) {
    if (isAbsent(error)) throw usage(`Cannot read ${path}: there is no such file`);
    throw error instanceof AnnalsError ? refused(error.message) : ioFailure(`read ${path}`, error);
  }
}

/** Reads on in `file` until `room` is full or the file ends, and gives the part that it filled. */
export function readInto(file: Deno.FsFile, room: Uint8Array): Uint8Array {
  for (let at = 0; at < room.length;) {
    const count = file.readSync(at === 0 ? room : room.subarray(at));
    if (count === null) return room.subarray(0, at);
    at += count;
  }
  return room;
}

/** Like {@link readInto}, for the start of the file at `path`. For many files it is twice as fast as reading each whole. */
export function readLocalInto(path: string, room: Uint8Array): Uint8Array {
  return doIo(`read ${path}`, () => {
    using file = Deno.openSync(path);
    return readInto(file, room);
  });
}

/** Reads a text file that the user named. A byte order mark is dropped. */
export function readLocalText(path: string): string {
  const bytes = readLocal(path);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw refused(
      `Cannot read ${path}: its encoding must be UTF-8, and is something else, such as UTF-16 or Windows-1252`,
    );
  }
}

/** Streams a file from `offset` on. A chunk is valid only until the next one is asked for. */
export async function* streamLocal(path: string, offset = 0): AsyncGenerator<Uint8Array> {
  const chunk = spareChunks.pop() ?? new Uint8Array(CHUNK_BYTES);
  try {
    using file = Deno.openSync(path);
    if (offset > 0) file.seekSync(offset, Deno.SeekMode.Start);
    for (let count; (count = file.readSync(chunk)) !== null;) yield chunk.subarray(0, count);
  } catch (error) {
    throw ioFailure(`read ${path}`, error);
  } finally {
    spareChunks.push(chunk);
  }
}

/** Like {@link streamLocal}, into the memory that `nextRoom` gives for each chunk. A failure is thrown as it is. */
export function* streamLocalInto(path: string, nextRoom: () => Uint8Array): Generator<Uint8Array> {
  using file = Deno.openSync(path);
  for (let chunk; (chunk = readInto(file, nextRoom())).length > 0;) yield chunk;
}

/** Writes all of `bytes` to a file or to a standard stream. */
export function writeAll(writer: { writeSync(bytes: Uint8Array): number }, bytes: Uint8Array): void {
  for (let at = 0; at < bytes.length;) at += writer.writeSync(bytes.subarray(at));
}

/** Makes a file or folder durable. Some shares cannot be asked to: then it calls `onUnflushed`, and goes on. */
export async function flush(file: Deno.FsFile, onUnflushed?: () => void): Promise<void> {
  try {
    await file.sync();
  } catch (error) {
    if (!UNSUPPORTED.includes(codeOf(error))) throw error;
    onUnflushed?.();
  }
}

const temporaryIn = (folder: string): string => join(folder, `.annals-${crypto.randomUUID()}.tmp`);
const createEmpty = (path: string, mode?: number): void =>
  Deno.openSync(path, { write: true, createNew: true, mode }).close();

/** Removes a file or an empty folder, if it can. What is left behind is harmless, and a later run sweeps it. */
export function discard(path: string): void {
  tryOrNull(() => Deno.removeSync(path));
}

/** Whether the file system of `folder` refuses hard links. Any other failure is left for a real write to meet. */
export function lacksHardLinks(folder: string): boolean {
  const [first, second] = [temporaryIn(folder), temporaryIn(folder)];
  try {
    if (tryOrNull(() => createEmpty(first)) !== null) Deno.linkSync(first, second);
    return false;
  } catch (error) {
    return NO_HARD_LINKS.includes(codeOf(error));
  } finally {
    [first, second].forEach(discard);
  }
}

/** What {@link viaTemporary} writes, and how. */
export interface TemporaryOptions<T> {
  content: Content;
  /** The mode that the umask is taken from. */
  mode?: number;
  /** Exact permissions, in place of `mode` and the umask. */
  permissions?: Permissions | null;
  onUnflushed?(): void;
  publish(temporary: string): Promise<T>;
}

/** Writes `content` to a durable temporary file in `folder`, lets `publish` give it its name, and cleans up. */
export async function viaTemporary<T>(
  folder: string,
  { content, mode, permissions, onUnflushed, publish }: TemporaryOptions<T>,
): Promise<T> {
  const temporary = temporaryIn(folder);
  const file = await Deno.open(temporary, { write: true, createNew: true, mode: permissions?.mode ?? mode });
  try {
    try {
      if (permissions) applyPermissions(temporary, permissions);
      for await (const chunk of chunksOf(content)) writeAll(file, chunk);
      await flush(file, onUnflushed);
    } finally {
      file.close();
    }
    return await publish(temporary);
  } finally {
    discard(temporary);
  }
}

/**
 * Renames a file over another. Windows refuses if that is read-only. All the names of a file share the mark, so once it
 * has been taken off, it is put back through a temporary name.
 */
export async function renameOver(from: string, to: string): Promise<void> {
  let spare: string | undefined;
  try {
    for (let tries = 1;; tries++) {
      try {
        return Deno.renameSync(from, to);
      } catch (error) {
        if (tries >= RENAME_TRIES || isAbsent(error)) throw error;
      }
      const info = tryOrNull(() => Deno.lstatSync(to));
      if (!spare && info?.isFile && ((info.mode ?? 0o200) & 0o200) === 0) {
        const name = spare = temporaryIn(dirname(from));
        tryOrNull(() => Deno.linkSync(to, name));
        Deno.chmodSync(to, 0o666);
      } else await sleep(RENAME_PAUSE_MS);
    }
  } finally {
    if (spare) {
      makeReadOnly(spare);
      discard(spare);
    }
  }
}

/** Gives a file a second name, unless that name is taken. */
export function linkIfAbsent(from: string, to: string): boolean {
  try {
    Deno.linkSync(from, to);
    return true;
  } catch (error) {
    if (error instanceof Deno.errors.AlreadyExists) return false;
    throw error;
  }
}

/** Gives a file a second name that is taken, in one step. A temporary name is made in the folder `via`. */
export async function linkOver(from: string, { to, via }: { to: string; via: string }): Promise<void> {
  const temporary = temporaryIn(via);
  try {
    Deno.linkSync(from, temporary);
    await renameOver(temporary, to);
  } finally {
    discard(temporary);
  }
}

/**
 * Writes a file that the user named, in one step: a failure leaves what was there before. One that is replaced keeps
 * its permissions. With `exclusive`, it refuses to replace one.
 */
export async function writeLocal(
  path: string,
  content: Content | string,
  { exclusive, mode }: { exclusive?: boolean; mode?: number } = {},
): Promise<void> {
  if (typeof content === "string") content = toBytes(content);
  try {
    const target = realPath(path) ?? path;
    if (!exclusive && isDevice(path)) {
      using device = Deno.openSync(path, { write: true });
      for await (const chunk of chunksOf(content)) writeAll(device, chunk);
      return;
    }
    await viaTemporary(dirname(target), {
      content,
      mode,
      permissions: exclusive ? null : permissionsOf(target, 0o777),
      async publish(temporary: string): Promise<void> {
        // Taking the name first needs no hard link, so a key can be made on a USB stick.
        if (exclusive) createEmpty(target, mode);
        await renameOver(temporary, target);
      },
    });
  } catch (error) {
    if (error instanceof Deno.errors.AlreadyExists) throw refused(`Cannot write ${path}: it exists already`);
    throw ioFailure(`write ${path}`, error);
  }
}

/** Whether `path` is a device or a pipe, such as `/dev/null`, which must be written to and never replaced. */
function isDevice(path: string): boolean {
  const info = tryOrNull(() => Deno.statSync(path));
  return info !== null && !info.isFile && !info.isDirectory;
}

/** Creates a folder and its parents, unless it exists. */
export function makeFolder(path: string): void {
  doIo(`create the folder ${path}`, () => Deno.mkdirSync(path, { recursive: true }));
}

/** Creates an empty folder among the system's temporary files. */
export function makeTemporaryFolder(prefix: string): string {
  return doIo("create a temporary folder", () => Deno.makeTempDirSync({ prefix }));
}

/** Removes a folder made by {@link makeTemporaryFolder}, with all that it holds. */
export function removeTemporaryFolder(path: string): void {
  ioUnlessAbsent(`remove ${path}`, () => Deno.removeSync(path, { recursive: true }));
}

/** When a file was last written, if the system says. It may be a pipe. */
export function modifiedMsAt(path: string): number | undefined {
  return tryOrNull(() => Deno.statSync(path))?.mtime?.getTime();
}

/** A file as it was found, alone or in a folder. */
export interface LocalFile {
  /** Relative to the folder, with `/` between its parts. */
  name: string;
  /** Its real path. */
  path: string;
  sizeBytes: number;
  modifiedMs?: number;
  isExecutable?: boolean;
}

/** The file at the real `path`, of which the system has said this. */
export function localFile(name: string, path: string, { size, mtime, mode }: Deno.FileInfo): LocalFile {
  return { name, path, sizeBytes: size, modifiedMs: mtime?.getTime(), isExecutable: ((mode ?? 0) & 0o100) !== 0 };
}

/** Whether a file still has the size and the time that it was found with. */
export function isUnchanged({ path, sizeBytes, modifiedMs }: LocalFile): boolean {
  const info = tryOrNull(() => Deno.statSync(path));
  return info?.size === sizeBytes && info.mtime?.getTime() === modifiedMs;
}

/** The file that `path` names, under its last name. Null if it is a folder or there is nothing. */
export function fileAt(path: string): LocalFile | null {
  const real = realPath(path);
  if (real === null) return null;
  const name = basename(path);
  const info = doIo(`read ${path}`, () => Deno.statSync(real));
  if (info.isDirectory) return null;
  if (!info.isFile) throw refused(`Cannot read ${path}: it is neither a file nor a folder`);
  if (!isSafePath(name)) throw refused(`Cannot read ${path}: it has a backslash or a drive letter in its name`);
  return localFile(name, real, info);
}
