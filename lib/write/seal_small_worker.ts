/** Hashes small stored files for `seal_small.ts`. Why one cannot be read is for whoever needs that file to find out. */

import { sha256 } from "../base/hash.ts";
import { MAX_KEY_BYTES } from "../base/private_key.ts";
import { serveThread } from "../base/threads.ts";
import { DiskStore } from "../store/disk.ts";

serveThread(async function* ({ folder, paths }: { folder: string; paths: string[] }) {
  const [store, into] = [new DiskStore(folder), new Uint8Array(MAX_KEY_BYTES + 1)];
  const hashes: (string | null)[] = [];
  for (const path of paths) {
    const bytes = await store.read(path, { range: { offset: 0, sizeBytes: into.length }, into }).catch(() => null);
    hashes.push(bytes && sha256(bytes));
  }
  yield hashes;
});
