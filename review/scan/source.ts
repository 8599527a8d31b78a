import { posix } from "node:path";
import { damaged } from "../../lib/base/errors.ts";
import { compareText, stableJson } from "../base/files.ts";
import { extract } from "../text/extract.ts";
import { MAX_NESTING } from "../text/inner.ts";
import { isDesktopLitter } from "../text/litter.ts";
import { innerPaths } from "./containers.ts";
import type { Manifest, ManifestDocument } from "./manifest.ts";
import { type ReadOptions, readRoom } from "./reader.ts";
import { fileEntry, idOf, listRoom, openRoom, readEntry } from "./room.ts";

/** The bytes with this id that lie anywhere inside `outer`. Another version of annals may have named them otherwise. */
async function findInside(
  outer: Uint8Array,
  { id, depth = 0 }: { id: string; depth?: number },
): Promise<Uint8Array | null> {
  for (const { bytes } of depth < MAX_NESTING ? (await extract(outer)).attachments : []) {
    const found = idOf(bytes) === id ? bytes : await findInside(bytes, { id, depth: depth + 1 });
    if (found) return found;
  }
  return null;
}

/** The bytes of the file at `path` inside the file `outer`, at any depth. */
async function bytesInside(outer: Uint8Array, path: string): Promise<Uint8Array | null> {
  const { attachments } = await extract(outer);
  const paths = innerPaths(attachments);
  const index = paths.findIndex((inner) => `${path}/`.startsWith(`${inner}/`));
  const bytes = attachments[index]?.bytes ?? null;
  return bytes === null || paths[index] === path ? bytes : bytesInside(bytes, path.slice(paths[index]!.length + 1));
}

/** The bytes at a manifest path: a file's, or else those of a file inside the one with which the path starts. */
async function bytesAt(top: string, { path, id }: ManifestDocument): Promise<Uint8Array | null> {
  for (let outer = path; outer !== posix.dirname(outer); outer = posix.dirname(outer)) {
    const { content } = await readEntry(fileEntry(top, outer));
    if (content instanceof Uint8Array) {
      if (outer === path) return content;
      return await bytesInside(content, path.slice(outer.length + 1)) ?? findInside(content, { id });
    }
  }
  return null;
}

/** A document's bytes, from the room. Throws `damaged` if they are gone, or are not those that were scanned. */
export async function readSource(room: string, document: ManifestDocument): Promise<Uint8Array> {
  const bytes = document.path.split("/").includes("..") ? null : await bytesAt(openRoom(room), document);
  if (bytes === null || idOf(bytes) !== document.id) {
    throw damaged(`Cannot use ${document.path}: it was changed or removed after the scan`);
  }
  return bytes;
}

function differingKeys(a: Map<string, string>, b: Map<string, string>): string[] {
  return [...new Set([...a.keys(), ...b.keys()])].filter((key) => a.get(key) !== b.get(key)).sort(compareText);
}

/** A run of 0.1.0 has rows for litter, which may come and go like any other. */
const withoutLitter = (rows: ManifestDocument[]): ManifestDocument[] =>
  rows.filter(({ path, bytes }) => !isDesktopLitter(path, bytes));

/**
 * The paths of the files that were edited, added or removed since the scan. Every file is hashed again, but at a
 * `glance` only those whose size is not the one that was scanned.
 */
export async function changedSources(room: string, manifest: Manifest, { glance = false } = {}): Promise<string[]> {
  const files = withoutLitter(manifest.documents).filter((document) => document.attached_to === null);
  const trusted = new Map(glance ? files.map((file) => [file.path, file]) : []);
  const found = new Map<string, string>();
  for (const entry of listRoom(room)) {
    const file = trusted.get(entry.path);
    found.set(entry.path, file?.bytes === entry.sizeBytes ? file.id : (await readEntry(entry)).id);
  }
  return differingKeys(new Map(files.map(({ path, id }) => [path, id])), found);
}

/**
 * Reads the whole room afresh, storing nothing, and returns the paths whose manifest rows come out differently. A row
 * holds the hashes of the text and the regex record, so this finds a run whose text was forged along with its hash.
 */
export async function misreadSources(room: string, manifest: Manifest, options: ReadOptions = {}): Promise<string[]> {
  const { documents } = await readRoom(room, { ...options, cache: null });
  const byPath = (rows: ManifestDocument[]): Map<string, string> =>
    new Map(withoutLitter(rows).map((row) => [row.path, stableJson(row)]));
  return differingKeys(byPath(manifest.documents), byPath(documents));
}
