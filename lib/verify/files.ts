/** Hashes editions' files, on as many threads as it is worth. */

import { mapConcurrent } from "../base/concurrent.ts";
import { type Finding, finding, isFinding, orFinding } from "../base/findings.ts";
import { digestStream } from "../base/hash.ts";
import type { PinnedFile } from "../read/needs.ts";
import type { Store } from "../store/store.ts";
import { runTasks, shareOut, threadsFor } from "../store/tasks.ts";
import { explainFile } from "./causes.ts";
import { orUnreadable } from "./unreadable.ts";

/** Opening a file costs about as much as hashing this much. */
const FILE_COST_BYTES = 32 * 1024;
/** Progress is reported after about this much. */
const PROGRESS_BYTES = 64 * 1024 * 1024;

/** Files that must have the same bytes, and so may be hard links to one. */
type Alike = PinnedFile[];

/** One thread's files. With `goesOn`, one that cannot be read is a finding and not a failure. */
interface Share {
  groups: Alike[];
  goesOn: boolean;
}

/** How many files were checked, and what was found. */
interface Hashed {
  count: number;
  findings: Finding[];
}

const costOf = (group: Alike): number => group[0]!.sizeBytes + group.length * FILE_COST_BYTES;

/** Checks `files`, and yields the results in batches. */
export function hashFiles(
  store: Store,
  { files, goesOn }: { files: PinnedFile[]; goesOn: boolean },
): AsyncGenerator<Hashed> {
  const contentOf = ({ sha256, sizeBytes }: PinnedFile): string => sha256 + sizeBytes;
  const groups = store.identify ? [...Map.groupBy(files, contentOf).values()] : files.map((file) => [file]);
  const totalCost = groups.reduce((sum, group) => sum + costOf(group), 0);
  const shares = shareOut(groups, { count: threadsFor(store, totalCost), costOf });
  const worker = new URL("./files_worker.ts", import.meta.url);
  return runTasks(store, { task: checkFiles, worker, inputs: shares.map((groups) => ({ groups, goesOn })) });
}

/** The part of {@link hashFiles} that one thread does. */
export async function* checkFiles(store: Store, { groups, goesOn }: Share): AsyncGenerator<Hashed> {
  const checkGroup = async (group: Alike): Promise<Finding[]> => {
    const findings: Finding[] = [];
    const sound = new Set<string>();
    for (const file of group) {
      const identity = group.length > 1 ? (store.identify?.(file.path) ?? null) : null;
      if (identity !== null && sound.has(identity)) continue;
      const check = (): Promise<Finding | null> => checkFile(store, file);
      const found = await (goesOn ? orUnreadable(store, file.path, check) : check());
      if (found) findings.push(found);
      else if (identity !== null) sound.add(identity);
    }
    return findings;
  };
  for (let start = 0, end = 0; start < groups.length; start = end) {
    for (let cost = 0; end < groups.length && (cost < PROGRESS_BYTES || end - start < store.concurrency); end++) {
      cost += costOf(groups[end]!);
    }
    const batch = groups.slice(start, end);
    const findings = (await mapConcurrent(batch, store.concurrency, checkGroup)).flat();
    yield { count: batch.reduce((sum, group) => sum + group.length, 0), findings };
  }
}

async function checkFile(store: Store, file: PinnedFile): Promise<Finding | null> {
  const { path } = file;
  const chunks = await orFinding("file-damaged", path, () => store.stream(path));
  if (isFinding(chunks)) return chunks;
  if (!chunks) return finding("file-missing", { path, message: "the edition's manifest lists it, and it is missing" });
  const { sha256, sizeBytes } = await digestStream(chunks);
  if (sha256 === file.sha256 && sizeBytes === file.sizeBytes) return null;
  const message = sizeBytes === file.sizeBytes
    ? "it does not have the hash that it was sealed with"
    : `it has ${sizeBytes} bytes, and was sealed with ${file.sizeBytes}`;
  return await explainFile(store, { found: finding("file-damaged", { path, message }), file, sizeBytes });
}
