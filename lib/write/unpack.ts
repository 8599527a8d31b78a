/** Puts archived editions' plain files back, since an edition that is in a leaf must have them. It stays in its pack. */

import { mapConcurrent } from "../base/concurrent.ts";
import { damageFrom, isFinding, SEE_VERIFY } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import { readFiles } from "../content/read.ts";
import { Archive } from "../read/archive.ts";
import { totalBytes } from "../read/files.ts";
import { type EditionFile, filesOf, isOwn, manifestFile, type PinnedEdition } from "../read/needs.ts";
import type { Store } from "../store/store.ts";
import { FileBatch } from "./file_batch.ts";

/** Creates the plain files that an edition lacks, if a pack has it, and returns their paths. A dry run only checks them. */
export async function putBack(
  store: Store,
  edition: PinnedEdition,
  { dryRun, onProgress }: Observer & { dryRun?: boolean },
): Promise<string[]> {
  const { manifest_sha256 } = edition;
  const manifestBytes = await Archive.of(store).with(edition, (pack) => pack.sizeOf(manifest_sha256));
  const listed = manifestBytes === null ? null : (await filesOf(store, [edition]))[0]!.files;
  if (!listed) return [];
  if (isFinding(listed)) throw damageFrom(listed, SEE_VERIFY);
  const lacking = async (files: EditionFile[]): Promise<EditionFile[]> => {
    const sizes = await mapConcurrent(files, store.concurrency, ({ path }) => store.size(path));
    return files.filter((_, i) => sizes[i] === null).map((file) => ({ ...file, isPacked: true }));
  };
  // The manifest comes first, so that whatever a kill leaves is known to be an edition's, and is swept again.
  const stages = [
    await lacking([manifestFile(edition, manifestBytes!)]),
    await lacking(listed.filter((file) => isOwn(edition, file) && !file.expunged)),
  ];
  const progress = { done: 0, total: totalBytes(stages.flat()), unit: "bytes" as const };
  for (const files of stages) {
    const batch = new FileBatch(store);
    await readFiles(store, { edition, files }, async ({ path, sizeBytes }, stream) => {
      if (dryRun) { for await (const _ of stream()); }
      else await batch.add({ path, sizeBytes, stream });
      progress.done += sizeBytes;
      onProgress?.("Unpacking", progress);
    });
    await batch.flush();
  }
  return stages.flat().map(({ path }) => path);
}
