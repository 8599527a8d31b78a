/** The one way to read an edition's files: plain or packed, and always checked against the manifest. */

import { stopIfAborted } from "../base/abort.ts";
import { present } from "../base/assert.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import type { Chunks } from "../base/content.ts";
import { type AnnalsError, isDamage, isUnfinished, refused, unlessDamaged } from "../base/errors.ts";
import { damageFrom, finding } from "../base/findings.ts";
import { digestStream, hasher } from "../base/hash.ts";
import type { Observer } from "../base/progress.ts";
import { Spool } from "../base/spool.ts";
import { referenceTo } from "../format/edition_id.ts";
import { expungedText } from "../format/expunged.ts";
import { byCodePoint } from "../format/json.ts";
import { Archive } from "../read/archive.ts";
import { adviceFor, type FileSet, findFile, totalBytes } from "../read/files.ts";
import type { EditionFile, PinnedEdition } from "../read/needs.ts";
import type { Store } from "../store/store.ts";

/**
 * Streams a file, and throws damage at the end unless it was what the manifest says: until then, hand nothing on. Given
 * the `start` of the file, it checks that too, and streams only the rest. A chunk is valid until the next is asked for.
 */
export type CheckedStream = (start?: AsyncIterable<Uint8Array>) => AsyncIterable<Uint8Array>;

/** A file of an edition in some store. */
export interface StoredFile {
  store: Store;
  edition: PinnedEdition;
  file: EditionFile;
}

/** Passes chunks on unchanged, and may count them or pause between them. */
export type ChunkWatcher = (chunks: AsyncIterable<Uint8Array>) => AsyncIterable<Uint8Array>;

/** Calls `take` for each file, in the order, and as many at once, as suits the storage. */
export async function readFiles(
  store: Store,
  { edition, files }: FileSet,
  take: (file: EditionFile, stream: CheckedStream) => Promise<void>,
): Promise<void> {
  const all = files.map((file) => ({ store, edition, file }));
  const one = (stored: StoredFile): Promise<void> => take(stored.file, (start) => checkedChunks(stored, start));
  await mapConcurrent(all.filter(({ file }) => !file.isPacked), store.concurrency, one);
  await readPacked(all.filter(({ file }) => file.isPacked), one);
}

/**
 * Calls `take` for each packed file, in the order of their frames. A frame holds many files, of many editions, and only
 * the last few frames are kept unpacked: any other order would unpack each of them again and again.
 */
export async function readPacked<S extends StoredFile>(files: S[], take: (file: S) => Promise<void>): Promise<void> {
  for (const [store, ofStore] of Map.groupBy(files, ({ store }) => store)) {
    const archive = Archive.of(store);
    const byProduct = Map.groupBy(ofStore, ({ edition }) => edition.product_id);
    await mapConcurrent([...byProduct], archive.productsAtOnce, async ([productId, ofProduct]) => {
      try {
        for (const file of await inFrameOrder(archive, ofProduct)) await take(file);
      } finally {
        archive.release(productId);
      }
    });
  }
}

/** A file whose pack is absent or damaged comes first. Reading it will say what is wrong. */
async function inFrameOrder<S extends StoredFile>(archive: Archive, files: S[]): Promise<S[]> {
  const places: { stored: S; packName: string; frame: number }[] = [];
  for (const [edition, ofEdition] of Map.groupBy(files, ({ edition }) => edition)) {
    const pack = await unlessDamaged(() => archive.with(edition, (pack) => pack));
    for (const stored of ofEdition) {
      places.push({ stored, packName: pack?.place.name ?? "", frame: pack?.firstFrameOf(stored.file.sha256) ?? 0 });
    }
  }
  return places.sort((a, b) => byCodePoint(a.packName, b.packName) || a.frame - b.frame).map(({ stored }) => stored);
}

/** The error for a file that has been expunged. */
export function expungedError(edition: PinnedEdition, { name, expunged }: EditionFile): AnnalsError {
  const how = expungedText(present(expunged, "the expunction of a file"));
  return refused(`Cannot read ${JSON.stringify(name)} of ${referenceTo(edition)}: it was ${how}`);
}

/** A file from `offset` on, unchecked: its plain copy for as long as there is one, or else what a pack has. */
async function* storedChunks({ store, edition, file }: StoredFile, offset: number): AsyncGenerator<Uint8Array> {
  const { path, sha256 } = file;
  let packed = file.isPacked ? await Archive.of(store).stream(edition, sha256, offset) : null;
  try {
    const plain = packed ? null : await store.stream(path, { offset });
    for await (const chunk of plain ?? []) {
      offset += chunk.length;
      yield chunk;
    }
    if (plain) return;
  } catch (error) {
    // The plain copy may have been swept while it was being read. Then a pack has the rest.
    if (!isUnfinished(error) || await store.size(path).catch(() => 0) !== null) throw error;
  }
  packed ??= await Archive.of(store).stream(edition, sha256, offset);
  if (!packed) throw damageFrom(finding("file-missing", { path, message: "it is missing" }), adviceFor(store));
  try {
    yield* packed;
  } catch (error) {
    throw isDamage(error)
      ? damageFrom(finding("file-damaged", { path, message: error.message }), adviceFor(store))
      : error;
  }
}

/** A file, after the bytes in `start`. It throws at the end unless they all have its hash. */
export async function* checkedChunks(stored: StoredFile, start?: Chunks): AsyncGenerator<Uint8Array> {
  const { store, edition, file } = stored;
  if (file.expunged) throw expungedError(edition, file);
  const { path } = file;
  const hash = hasher();
  let sizeBytes = 0;
  for await (const chunk of start ?? []) {
    hash.update(chunk);
    sizeBytes += chunk.length;
  }
  const chunks = start && sizeBytes >= file.sizeBytes ? [] : storedChunks(stored, sizeBytes);
  for await (const chunk of chunks) {
    await stopIfAborted();
    if ((sizeBytes += chunk.length) > file.sizeBytes) break;
    hash.update(chunk);
    yield chunk;
  }
  if (sizeBytes === file.sizeBytes && hash.digest("hex") === file.sha256) return;
  const message = `it does not have the ${sizeBytes === file.sizeBytes ? "hash" : "size"} that it was sealed with`;
  throw damageFrom(finding("file-damaged", { path, message }), adviceFor(store));
}

/** Private copies of files that have been checked whole, which no later change in the store can reach. Close each. */
export async function checkedCopies(store: Store, set: FileSet & Observer): Promise<Map<EditionFile, Spool>> {
  const copies = new Map<EditionFile, Spool>();
  const progress = { done: 0, total: totalBytes(set.files), unit: "bytes" as const };
  try {
    await readFiles(store, set, async (file, stream) => {
      const copy = new Spool(file.sizeBytes);
      copies.set(file, copy);
      for await (const chunk of stream()) {
        copy.write(chunk);
        progress.done += chunk.length;
        set.onProgress?.("Checking", progress);
      }
    });
    return copies;
  } catch (error) {
    for (const copy of copies.values()) copy.close();
    throw error;
  }
}

/**
 * One file of an edition. The first chunk comes only when all of it has been checked, and each is valid until the next.
 *
 * @example
 * ```ts
 * for await (const chunk of catFile(store, { edition, path: "sales.csv" })) console.log(chunk.length);
 * ```
 */
export async function* catFile(
  store: Store,
  { edition, path, onProgress }: { edition: PinnedEdition; path: string } & Observer,
): AsyncGenerator<Uint8Array> {
  const file = await findFile(store, edition, path);
  const copy = present((await checkedCopies(store, { edition, files: [file], onProgress })).get(file), "its copy");
  try {
    yield* copy.chunks();
  } finally {
    copy.close();
  }
}

/** Whether the plain file at `path` has this hash. */
export async function hasContent(
  store: Store,
  { path, sha256 }: { path: string; sha256: string },
  watch: ChunkWatcher = (chunks) => chunks,
): Promise<boolean> {
  const chunks = await unlessDamaged(() => store.stream(path));
  return chunks !== null && (await digestStream(watch(chunks))).sha256 === sha256;
}
