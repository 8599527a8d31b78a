/** What local files and stores have in common: content, its limit, and safe names. */

import { concat } from "./bytes.ts";
import { damaged } from "./errors.ts";

/** The largest object that is read whole. Anything larger must be streamed. */
export const MAX_OBJECT_BYTES = 480 * 1024 * 1024;

/** The objects that hold a few short fields. Every writer makes them in under a kilobyte. */
const SMALL_OBJECTS = ["CURRENT", "catalog.json", "inventory/HISTORY", "anchor.txt", "SITE"];
const MAX_SMALL_OBJECT_BYTES = 1024 * 1024;

/** The one name pattern of annals' temporary files. */
export const TEMPORARY_NAME = /^\.annals-[0-9a-f-]{36}\.tmp$/;

/**
 * What to write: bytes, or a function that streams them. The function may be called more than once, and a chunk is
 * valid only until the next one is asked for.
 */
export type Content = Uint8Array | (() => AsyncIterable<Uint8Array>) & { sizeBytes?: number };

/** A stream that says how long it is. One that may have many gigabytes must, so that a cloud can size its parts. */
export const sized = (sizeBytes: number, stream: () => AsyncIterable<Uint8Array>): Content =>
  Object.assign(stream, { sizeBytes });

/** Bytes in pieces. */
export type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

// An empty, "." or ".." part; a drive letter; a backslash, which Windows takes for a separator; NUL.
const UNSAFE_PATH = /(^|\/)\.{0,2}(\/|$)|^[a-z]:|[\\\0]/i;

/** Whether `path` stays inside the folder that it is relative to, on every system. */
export function isSafePath(path: string): boolean {
  return !UNSAFE_PATH.test(path);
}

/** The folder that holds `path`, or "" at the top. */
export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));

/** Every folder above `path`, outermost first. */
export function foldersAbove(path: string): string[] {
  const folders: string[] = [];
  for (let at = path.indexOf("/"); at >= 0; at = path.indexOf("/", at + 1)) folders.push(path.slice(0, at));
  return folders;
}

/** The limit of the object at `path`, in words, if `sizeBytes` is past it. It holds for reading and writing alike. */
export function limitPassed(path: string, sizeBytes: number): string | null {
  const limitBytes = SMALL_OBJECTS.includes(path) ? MAX_SMALL_OBJECT_BYTES : MAX_OBJECT_BYTES;
  return sizeBytes > limitBytes ? `the limit is ${limitBytes / 2 ** 20} MiB` : null;
}

/** Throws if an object is too large to read whole. */
export function checkSize(path: string, sizeBytes: number): void {
  const limit = limitPassed(path, sizeBytes);
  if (limit) throw damaged(`Cannot read ${path}: ${limit}, and it has ${sizeBytes} bytes`);
}

/** The chunks of `content`. */
export function chunksOf(content: Content): Chunks {
  return typeof content === "function" ? content() : [content];
}

/** A copy of all of `chunks`, in one piece. */
export async function bytesOf(chunks: Chunks): Promise<Uint8Array> {
  const copies: Uint8Array[] = [];
  for await (const chunk of chunks) copies.push(new Uint8Array(chunk));
  return copies.length === 1 && copies[0] ? copies[0] : concat(copies);
}
