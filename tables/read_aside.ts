/** Reads a large stored file on another thread, which hashes it while this one compares it. */

import { join } from "node:path";
import { stopIfAborted } from "../lib/base/abort.ts";
import { unfinished } from "../lib/base/errors.ts";
import { fileAt } from "../lib/base/local.ts";
import { checkedChunks, type StoredFile } from "../lib/content/read.ts";
import { Ring } from "./ring.ts";

/** A thread takes as long to start as 40 MB take to hash, so one that has finished waits this long for another file. */
const IDLE_MS = 100;
const idle = new Map<Reader, ReturnType<typeof setTimeout>>();

/** A thread that reads one file at a time. */
class Reader {
  readonly ring = new Ring();
  readonly worker = new Worker(new URL("./read_worker.ts", import.meta.url), { type: "module" });

  /** Its next message, which is null if it has failed. */
  reply(): Promise<string | null> {
    return new Promise((resolve) => {
      this.worker.onmessage = ({ data }) => resolve(data);
      this.worker.onerror = (event) => {
        event.preventDefault();
        resolve(null);
      };
    });
  }

  static take(): Reader {
    const [reader = new Reader()] = idle.keys();
    clearTimeout(idle.get(reader));
    idle.delete(reader);
    return reader;
  }

  rest(): void {
    idle.set(this, setTimeout(() => this.stop(), IDLE_MS));
  }

  stop(): void {
    idle.delete(this);
    this.worker.terminate();
  }
}

/** Like `checkedChunks`, for a file whose store is the local `folder`. */
export async function* checkedAside(stored: StoredFile, folder: string): AsyncGenerator<Uint8Array> {
  const path = join(folder, stored.file.path);
  if (fileAt(path)?.sizeBytes !== stored.file.sizeBytes) return yield* checkedChunks(stored);
  const reader = Reader.take();
  let isSound = false;
  try {
    reader.worker.postMessage({ path, memory: reader.ring.memory });
    if (await reader.reply() === null) return yield* checkedChunks(stored);
    const sha256 = reader.reply();
    for await (const chunk of reader.ring.chunks()) {
      await stopIfAborted();
      yield chunk;
    }
    isSound = await sha256 === stored.file.sha256;
  } finally {
    if (isSound) reader.rest();
    else reader.stop();
  }
  if (isSound) return;
  // The usual reader says what is wrong with the file.
  for await (const _ of checkedChunks(stored));
  throw unfinished(`Cannot read ${path}: it changed while it was being read`);
}
