/** Bytes that are appended and then read from any offset, when their size is not known beforehand. */

import { CHUNK_BYTES, readInto, writeAll } from "../lib/base/local.ts";
import { inTemporaryFolder, openNameless } from "../lib/base/spool.ts";

const MAX_HELD_BYTES = 16 * 1024 * 1024;

/** It holds its bytes in memory while they are few, and then in a temporary file that has no name. Close it. */
export class Tape {
  sizeBytes = 0;
  #held: Uint8Array = new Uint8Array(0);
  #file: Deno.FsFile | null = null;
  #isAtEnd = true;

  constructor(readonly maxHeldBytes = MAX_HELD_BYTES) {}

  write(chunk: Uint8Array): void {
    const sizeBytes = this.sizeBytes + chunk.length;
    if (!this.#file && sizeBytes > this.maxHeldBytes) {
      const file = this.#file = openNameless();
      inTemporaryFolder(() => writeAll(file, this.#held.subarray(0, this.sizeBytes)));
      this.#held = new Uint8Array(0);
    }
    const file = this.#file;
    if (file) {
      if (!this.#isAtEnd) file.seekSync(this.sizeBytes, Deno.SeekMode.Start);
      this.#isAtEnd = true;
      inTemporaryFolder(() => writeAll(file, chunk));
    } else {
      if (sizeBytes > this.#held.length) {
        const larger = new Uint8Array(Math.min(this.maxHeldBytes, 4 * sizeBytes));
        larger.set(this.#held.subarray(0, this.sizeBytes));
        this.#held = larger;
      }
      this.#held.set(chunk, this.sizeBytes);
    }
    this.sizeBytes = sizeBytes;
  }

  /** Fills `into` with the bytes from `offset` on, and gives it back. */
  read(offset: number, into: Uint8Array): Uint8Array {
    const file = this.#file;
    if (offset < 0 || offset + into.length > this.sizeBytes) throw new RangeError("a part of it lies past its end");
    if (!file) into.set(this.#held.subarray(offset, offset + into.length));
    else {
      this.#isAtEnd = false;
      file.seekSync(offset, Deno.SeekMode.Start);
      inTemporaryFolder(() => readInto(file, into));
    }
    return into;
  }

  /** What was written, or part of it. A chunk is valid only until the next is asked for. */
  *chunks(start = 0, end = this.sizeBytes): Generator<Uint8Array> {
    const room = this.#file && new Uint8Array(CHUNK_BYTES);
    for (let at = start; at < end; at += CHUNK_BYTES) {
      const length = Math.min(CHUNK_BYTES, end - at);
      yield room ? this.read(at, room.subarray(0, length)) : this.#held.subarray(at, at + length);
    }
  }

  close(): void {
    this.#file?.close();
    this.#file = null;
  }
}
