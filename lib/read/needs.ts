/** The objects that an edition needs, each with its hash. This is the one place that checks an edition's manifest. */

import { mapConcurrent } from "../base/concurrent.ts";
import { damaged } from "../base/errors.ts";
import { type Finding, finding, isFinding, orFinding } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { MAX_HELD_FILES } from "../base/limits.ts";
import { readObject } from "../chain/objects.ts";
import { coverOf, type Expunction, ofEdition } from "../format/expunged.ts";
import { decodeManifest, type EditionId, fileNames, filePath, type Manifest } from "../format/manifest.ts";
import { editionFolder, manifestPath } from "../format/paths.ts";
import type { Store } from "../store/store.ts";
import { Archive } from "./archive.ts";
import type { Pack } from "./pack.ts";

/** An edition, and the hash that its manifest must have. */
export interface PinnedEdition extends EditionId {
  manifest_sha256: string;
  /** What has been expunged from it, where that is known and there is any. */
  expunged?: Expunction[];
}

/** A file, and what it must be. */
export interface PinnedFile {
  path: string;
  sizeBytes: number;
  sha256: string;
}

/** A file of an edition. Its `path` is where the catalog has it, and its `name` is what readers call it. */
export interface EditionFile extends PinnedFile {
  name: string;
  /** Its plain copy has been swept, so the archive is the first place to look. */
  isPacked?: boolean;
  expunged?: Expunction;
}

/** An edition, and its files, or why they are not known. */
export interface EditionFiles {
  edition: PinnedEdition;
  files: EditionFile[] | Finding;
  /** Whether only a pack has its manifest. */
  isPacked: boolean;
  /** The size of its manifest, if that was found. */
  manifestBytes?: number;
}

/** An edition's manifest, checked against its hash: the plain copy, or else the one in a pack. */
export async function loadManifest(
  store: Store,
  edition: PinnedEdition,
): Promise<{ manifest: Manifest | Finding; isPacked: boolean; bytes?: Uint8Array }> {
  const { product_id, edition_id, manifest_sha256 } = edition;
  const [path, code] = [manifestPath(product_id, edition_id), "manifest-damaged" as const];
  let bytes: Uint8Array | undefined;
  const decode = (read: Uint8Array): Manifest => {
    bytes = read;
    if (sha256(bytes) === manifest_sha256) return decodeManifest(bytes, edition);
    throw damaged("it does not have the hash that the edition was sealed with");
  };
  const plain = await readObject(store, { path, code, decode });
  if (plain) return { manifest: plain, isPacked: false, bytes };
  const unpack = async (pack: Pack): Promise<Manifest> => decode(await pack.read(manifest_sha256));
  const packed = await orFinding(code, path, () => Archive.of(store).with(edition, unpack));
  const manifest = packed ??
    finding("manifest-missing", { path, message: "the edition's manifest is missing, and no pack in archive/ has it" });
  return { manifest, isPacked: packed !== null, bytes };
}

/** An edition's manifest, checked against its hash. */
export async function readManifest(store: Store, edition: PinnedEdition): Promise<Manifest | Finding> {
  return (await loadManifest(store, edition)).manifest;
}

/** The files that a manifest lists. */
export function filesIn(manifest: Manifest, { expunged = [] }: Pick<PinnedEdition, "expunged">): EditionFile[] {
  const [names, cover] = [fileNames(manifest), coverOf(expunged)];
  return manifest.files.map((listed, i) => {
    const [name, path] = [names[i]!, filePath(manifest, listed)];
    const file: EditionFile = { name, path, sizeBytes: listed.size, sha256: listed.digests.sha256 };
    if (cover(name)) file.expunged = cover(name);
    return file;
  });
}

/** An edition's files, and the manifest that lists them. */
export async function openManifest(
  store: Store,
  edition: PinnedEdition,
): Promise<EditionFiles & { manifest: Manifest | Finding }> {
  const { manifest, isPacked, bytes } = await loadManifest(store, edition);
  if (isFinding(manifest)) return { edition, manifest, files: manifest, isPacked };
  const files = filesIn(manifest, edition);
  if (isPacked) { for (const file of files) file.isPacked = isOwn(edition, file); }
  return { edition, manifest, files, isPacked, manifestBytes: bytes!.length };
}

/** The files of each edition. */
export function filesOf(store: Store, editions: PinnedEdition[]): Promise<EditionFiles[]> {
  return mapConcurrent(editions, store.concurrency, async (edition) => {
    const { manifest: _, ...listed } = await openManifest(store, edition);
    return listed;
  });
}

/** Like {@link filesOf}, for any number of editions. It reads ahead only as far as their sizes so far suggest is safe. */
export async function* eachWithFiles<E extends PinnedEdition>(
  store: Store,
  editions: E[],
): AsyncGenerator<EditionFiles & { edition: E }> {
  for (let start = 0, count = 1; start < editions.length;) {
    const read = await filesOf(store, editions.slice(start, start += count));
    const most = Math.max(1, ...read.map(({ files }) => isFinding(files) ? 0 : files.length));
    count = Math.min(4 * count, store.concurrency, Math.ceil(MAX_HELD_FILES / most));
    yield* read as (EditionFiles & { edition: E })[];
  }
}

/** Whether a file is in its edition's own folder. Those that StatCat's editions share are not, and are never packed. */
export function isOwn({ product_id, edition_id }: EditionId, { path }: PinnedFile): boolean {
  return path.startsWith(`${editionFolder(product_id, edition_id)}/`);
}

/** An edition's manifest, as one more of its files. No other has an empty name. */
export function manifestFile(edition: PinnedEdition, sizeBytes: number): EditionFile {
  const path = manifestPath(edition.product_id, edition.edition_id);
  return { name: "", path, sizeBytes, sha256: edition.manifest_sha256 };
}

/** The hashes of a pack's contents that were expunged, and that no other file of its editions needs. */
export async function doomedIn(pack: Pack, expunctions: Expunction[]): Promise<Set<string>> {
  const { product_id, contents } = pack.index;
  const editions = pack.index.editions.map((packed) => (
    { ...packed, product_id, expunged: ofEdition(expunctions, { ...packed, product_id }) }
  ));
  const hashesOf = async (edition: typeof editions[number], areExpunged: boolean): Promise<string[]> => {
    const bytes = await pack.read(edition.manifest_sha256);
    if (sha256(bytes) !== edition.manifest_sha256) throw damaged("a manifest in it does not have its hash");
    return filesIn(decodeManifest(bytes, edition), edition)
      .filter((file) => isOwn(edition, file) && !!file.expunged === areExpunged).map((file) => file.sha256);
  };
  const doomed = new Set<string>();
  for (const edition of editions.filter(({ expunged }) => expunged.length > 0)) {
    for (const hash of await hashesOf(edition, true)) if (contents[hash]) doomed.add(hash);
  }
  for (const edition of editions) {
    if (doomed.size === 0) break;
    for (const hash of [edition.manifest_sha256, ...await hashesOf(edition, false)]) doomed.delete(hash);
  }
  return doomed;
}
