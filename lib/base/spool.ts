/** Bytes that are set aside to be read again. */

import { CHUNK_BYTES, doIo, readInto, writeAll } from "./local.ts";

const MAX_HELD_BYTES = 32 * 1024 * 1024;

/** Holds bytes in memory or, if they are many, in a temporary file that has no name, so that no kill can leave it. */
export class Spool {
  /** How much has been written. */
  sizeBytes = 0;
  #held: Uint8Array | Deno.FsFile;

  /** At most `maxBytes` may be written. */
  constructor(maxBytes: number) {
    this.#held = maxBytes <= MAX_HELD_BYTES ? new Uint8Array(maxBytes) : openNameless();
  }

  write(chunk: Uint8Array): void {
    const held = this.#held;
    if (held instanceof Uint8Array) held.set(chunk, this.sizeBytes);
    else inTemporaryFolder(() => writeAll(held, chunk));
    this.sizeBytes += chunk.length;
  }

  /** All that was written. A chunk is valid only until the next one is asked for. */
  *chunks(): Generator<Uint8Array> {
    const held = this.#held;
    if (held instanceof Uint8Array) {
      for (let at = 0; at < this.sizeBytes; at += CHUNK_BYTES) {
        yield held.subarray(at, Math.min(at + CHUNK_BYTES, this.sizeBytes));
      }
      return;
    }
    const chunk = new Uint8Array(CHUNK_BYTES);
    held.seekSync(0, Deno.SeekMode.Start);
    for (let count; (count = inTemporaryFolder(() => held.readSync(chunk))) !== null;) yield chunk.subarray(0, count);
  }

  /** Some of what was written. Fewer bytes come back if that ends first. */
  read({ offset, sizeBytes }: { offset: number; sizeBytes: number }): Uint8Array {
    const [held, end] = [this.#held, Math.min(offset + sizeBytes, this.sizeBytes)];
    if (held instanceof Uint8Array) return held.slice(offset, end);
    held.seekSync(offset, Deno.SeekMode.Start);
    return inTemporaryFolder(() => readInto(held, new Uint8Array(Math.max(0, end - offset))));
  }

  close(): void {
    if (!(this.#held instanceof Uint8Array)) this.#held.close();
  }
}

/** A new temporary file that has no name. */
export function openNameless(): Deno.FsFile {
  return inTemporaryFolder(() => {
    const path = Deno.makeTempFileSync({ prefix: "annals-" });
    try {
      return Deno.openSync(path, { read: true, write: true });
    } finally {
      Deno.removeSync(path);
    }
  });
}

/** Does I/O on a temporary file. A failure says where that is. */
export function inTemporaryFolder<T>(action: () => T): T {
  return doIo("keep a copy in the temporary folder, which TMPDIR sets", action);
}
