/** A manifest: the list of an edition's files. */

import { posix } from "node:path";
import { present } from "../base/assert.ts";
import { inGroups } from "../base/concurrent.ts";
import { damaged } from "../base/errors.ts";
import { concat, toBytes } from "../base/bytes.ts";
import { BATCH_OBJECTS } from "../base/limits.ts";
import { PRODUCER } from "../base/version.ts";
import { prettyValue } from "./json.ts";
import { editionFolder, manifestPath } from "./paths.ts";
import { checkShape, is, parseStored, reading, type Shape } from "./shape.ts";

/** The `schema_version` of an edition that is just a folder of files. */
export const FILES_SCHEMA = "files-1";

/** One file of an edition. */
export interface ManifestFile {
  path: string;
  size: number;
  /** What `path` is relative to: the edition's folder, or the product's shared data. */
  root: "edition" | "data";
  tier: string;
  digests: { sha256: string };
}

/** The fields of a manifest that annals uses. */
export interface Manifest extends EditionId {
  previous: string | null;
  schema_version: string;
  data_path: string;
  files: ManifestFile[];
  /** In StatCat's editions: the structures that it holds. */
  artefacts?: unknown;
  /** In StatCat's editions: what it says of its product, under `statcat`. */
  extensions?: { statcat?: { kind?: unknown; lifecycle?: unknown } | null } | null;
}

/** Names an edition. */
export interface EditionId {
  product_id: string;
  edition_id: string;
}

/** Where a product's shared files are, from an edition's folder, unless its manifest says otherwise. */
export const DATA_PATH = "../data/";

const SHAPE: Shape<Manifest> = {
  product_id: is.text,
  edition_id: is.text,
  previous: is.optional(is.text),
  schema_version: is.text,
  data_path: is.optional(is.text),
  files: is.listOf(is.object<ManifestFile>({
    path: is.text,
    size: is.count,
    root: (root) => root === "edition" || root === "data",
    digests: is.object({ sha256: is.sha256 }),
  })),
};

/** Reads the manifest of an edition. */
export function decodeManifest(bytes: Uint8Array, id: EditionId): Manifest {
  return reading(manifestPath(id.product_id, id.edition_id), () => {
    const manifest = checkShape(parseStored(bytes, 3), SHAPE);
    if (manifest.product_id !== id.product_id || manifest.edition_id !== id.edition_id) {
      throw damaged(`it is for the edition ${manifest.edition_id} of ${JSON.stringify(manifest.product_id)}`);
    }
    // No other field is kept, so that none can make it look like a finding.
    const { product_id, edition_id, schema_version, files, artefacts, extensions } = manifest;
    const [previous, data_path] = [manifest.previous ?? null, manifest.data_path ?? DATA_PATH];
    return { product_id, edition_id, previous, schema_version, data_path, files, artefacts, extensions };
  });
}

/** A file of a sealed folder. It must have been hashed by the time that its manifest is written. */
type SealedFile = { name: string; sizeBytes: number; sha256?: string };

function toManifestFile({ name, sizeBytes, sha256 }: SealedFile): ManifestFile {
  const digests = { sha256: present(sha256, `the hash of ${name}`) };
  return { path: name, size: sizeBytes, root: "edition", tier: "required", digests };
}

/** Writes the manifest of a folder of files. */
export function encodeManifest(
  edition: EditionId & { previous: string | null; created_at: string; files: SealedFile[] },
): Uint8Array {
  const { product_id, edition_id, previous, created_at, files } = edition;
  const own = { product_id, edition_id, previous, created_at, producer: PRODUCER };
  const layout = { schema_version: FILES_SCHEMA, data_path: DATA_PATH, files: [] };
  const empty = prettyValue({ format_version: "3.0", ...own, ...layout }) + "\n";
  if (files.length === 0) return toBytes(empty);
  // One text for 100,000 files would take several times the memory of its bytes.
  const parts = Array.from(inGroups(files, BATCH_OBJECTS), (group, i) => {
    // Inside another list, the entries get the indent that they have in a manifest.
    const list = JSON.stringify([group.map(toManifestFile)], null, 2);
    return toBytes((i > 0 ? "," : "") + list.slice("[\n  [".length, -"\n  ]\n]".length));
  });
  return concat([toBytes(empty.slice(0, empty.lastIndexOf("]"))), ...parts, toBytes("\n  ]\n}\n")]);
}

/** Where a manifest's file is in the catalog. The store refuses the result if it leads outside. */
export function filePath(manifest: Manifest, file: ManifestFile): string {
  const folder = editionFolder(manifest.product_id, manifest.edition_id);
  return `${file.root === "edition" ? folder : posix.join(folder, manifest.data_path, ".")}/${file.path}`;
}

/** Where a sealed folder's files go when one of them would take the manifest's own name. */
export const NESTED_FOLDER = "files/";

/** Whether files with these names are stored in {@link NESTED_FOLDER}. So are names that would look as if they were. */
export function needsNesting(names: string[]): boolean {
  return names.some((name) => /^manifest\.json(\/|$)/i.test(name)) || isNested(names);
}

function isNested(paths: string[]): boolean {
  return paths.length > 0 && paths.every((path) => path.startsWith(NESTED_FOLDER)) &&
    needsNesting(paths.map((path) => path.slice(NESTED_FOLDER.length)));
}

/** The names that a sealed folder's files had, given their paths in its edition. */
export function unnested(paths: string[]): string[] {
  return isNested(paths) ? paths.map((path) => path.slice(NESTED_FOLDER.length)) : paths;
}

/**
 * What readers call each of a manifest's files: its name in the folder that was sealed. Shared files go under `data/`
 * if one has the path of one of the edition's own.
 */
export function fileNames({ schema_version, files }: Manifest): string[] {
  const paths = files.map(({ path }) => path);
  if (schema_version === FILES_SCHEMA) return unnested(paths);
  const shared = new Set(files.filter(({ root }) => root === "data").map(({ path }) => path));
  if (!files.some(({ root, path }) => root === "edition" && shared.has(path))) return paths;
  return files.map(({ root, path }) => root === "data" ? `data/${path}` : path);
}
