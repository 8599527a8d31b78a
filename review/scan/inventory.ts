import { TEMPORARY_NAME } from "../../lib/base/content.ts";
import { refused } from "../../lib/base/errors.ts";
import { isLitter } from "../../lib/base/litter.ts";
import type { RunFiles } from "../base/files.ts";
import { RunCache, STORED_FOLDERS } from "./cache.ts";
import { rememberLeaving } from "./former.ts";
import { corpusIdOf, type Inventory, type Manifest, type ManifestDocument, READ_BY } from "./manifest.ts";
import { keepOcrModels, loadOcrModels, ocrModelHashes } from "./ocr_models.ts";
import { type ReadOptions, readRoom } from "./reader.ts";
import { checkApart } from "./room.ts";
import { MANIFEST_PATH } from "./stored.ts";

/** Throws unless a scan of `room` may write to `run`: a folder apart from it that is new, empty or a run already. */
export async function checkScanTarget(room: string, run: RunFiles): Promise<void> {
  checkApart(room, run.folder);
  const names = await run.list("");
  if (STORED_FOLDERS.every((folder) => names.includes(folder)) || names.includes("read-plan.json")) return;
  const foreign = names.find((name) => name !== "LOCK" && !isLitter(name) && !TEMPORARY_NAME.test(name));
  if (foreign) {
    throw refused(`Cannot scan into ${run.folder}: it holds ${foreign}, and is not a run; name a new folder`);
  }
}

function manifestOf(documents: ManifestDocument[]): Manifest {
  const distinct = new Set(documents.map(({ id }) => id)).size;
  const readable = { native: 0, scanned: 0, container: 0, suspect: 0, encrypted: 0, corrupt: 0, unsupported: 0 };
  const counts = { documents: documents.length, distinct, ...readable };
  for (const { readability } of documents) counts[readability]++;
  return { corpus_id: corpusIdOf(documents), read_by: READ_BY, counts, documents };
}

/**
 * Hashes every file of `room`, and reads each content that the run has not read yet. Writes `text/`,
 * `regex-metadata/` and then `manifest.json`. The caller holds the run's lock.
 */
export async function inventoryRoom(room: string, run: RunFiles, options: ReadOptions = {}): Promise<Inventory> {
  await checkScanTarget(room, run);
  const cache = await RunCache.open(run);
  await keepOcrModels(run, options.models ?? []);
  const models = await loadOcrModels(run);
  const ocr_models = ocrModelHashes(models);
  cache.useModels(ocr_models);
  const { documents, evidence } = await readRoom(room, { ...options, models, cache });
  const manifest = { ...manifestOf(documents), ...ocr_models && { ocr_models } };
  if (!cache.holds(manifest)) {
    await rememberLeaving(run, documents);
    await run.writeJson(MANIFEST_PATH, manifest);
  }
  await cache.keepOnly(documents);
  return { manifest, evidence };
}
