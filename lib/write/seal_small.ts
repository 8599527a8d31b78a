/**
 * Many small files that have not changed are read once on this thread, while another hashes their stored copies. For
 * 20,000 files, to compare them after they have been selected would take half as long again.
 */

import { sleep } from "../base/concurrent.ts";
import { sha256 } from "../base/hash.ts";
import { MAX_KEY_BYTES } from "../base/private_key.ts";
import { Thread } from "../base/threads.ts";
import type { Manifest } from "../format/manifest.ts";
import { filesIn } from "../read/needs.ts";
import { type Filters, type SelectedFiles, selectFiles } from "../read/selection.ts";
import { realFolderOf } from "../store/overlap.ts";
import type { Store } from "../store/store.ts";
import type { SealFile } from "./seal_transfer.ts";

/** Fewer small files are read sooner than a thread starts. */
const MIN_FILES = 2000;

/** Selects a folder's files. Small ones that the edition `before` has too may come back hashed, and with `heldAt`. */
export async function selectBeside(
  store: Store,
  path: string,
  { before, ...filters }: Filters & { before: Manifest | null },
): Promise<SelectedFiles> {
  const folder = realFolderOf(store);
  const stored = (before ? filesIn(before, {}) : []).filter(({ sizeBytes }) => sizeBytes <= MAX_KEY_BYTES);
  if (folder === null || stored.length < MIN_FILES) return selectFiles(path, filters);
  const worker = new URL("./seal_small_worker.ts", import.meta.url);
  const thread = new Thread<(string | null)[]>(worker, { folder, paths: stored.map(({ path }) => path) });
  try {
    // A thread starts only when the event loop turns.
    await sleep(0);
    const indexOf = new Map(stored.map(({ name }, i) => [name, i]));
    const unchanged = new Map<number, SealFile>();
    const selected = selectFiles(path, filters, (file: SealFile, bytes) => {
      const i = indexOf.get(file.name) ?? -1;
      if (stored[i]?.sizeBytes !== file.sizeBytes || bytes.length !== file.sizeBytes) return;
      file.sha256 = sha256(bytes);
      if (file.sha256 === stored[i].sha256) unchanged.set(i, file);
    });
    // If most have changed, the thread is not worth waiting for.
    for await (const hashes of unchanged.size > stored.length / 2 ? thread.results() : []) {
      for (const [i, file] of unchanged) if (hashes[i] === file.sha256) file.heldAt = stored[i]?.path;
    }
    return selected;
  } finally {
    thread.stop();
  }
}
