/**
 * Chunks that pass from one thread to another through shared memory. A message for each chunk would cost more than
 * hashing it does.
 */

import { concat, toBytes, toText } from "../lib/base/bytes.ts";
import { unfinished } from "../lib/base/errors.ts";
import { CHUNK_BYTES } from "../lib/base/local.ts";

const SLOTS = 16;
/** The counters: how many chunks were put, and how many were used. Each slot's length follows. */
const [PUT, USED, LENGTHS] = [0, 1, 2];
const HEAD_BYTES = (LENGTHS + SLOTS) * Int32Array.BYTES_PER_ELEMENT;
/** In place of a length, they mark the end of a file, and a failure. */
const [END, FAILED] = [-1, -2];
/** A thread that waits looks up this often, so that it can be stopped. */
const WAIT_MS = 1000;

/** One thread puts files, and the other takes their {@link chunks}. Each waits for the other if it must. */
export class Ring {
  #counters: Int32Array;

  constructor(readonly memory = new SharedArrayBuffer(HEAD_BYTES + SLOTS * CHUNK_BYTES)) {
    this.#counters = new Int32Array(memory, 0, LENGTHS + SLOTS);
  }

  #slot(count: number, length: number): Uint8Array {
    return new Uint8Array(this.memory, HEAD_BYTES + count % SLOTS * CHUNK_BYTES, length);
  }

  #count(counter: number): void {
    const count = Atomics.add(this.#counters, counter, 1) + 1;
    // Waking a thread is costly, so one that waits for room is woken only when half of the ring is free.
    if (counter === PUT || count % (SLOTS / 2) === 0) Atomics.notify(this.#counters, counter);
  }

  /** Whether a chunk of the usual size can be put without waiting. */
  get hasRoom(): boolean {
    return Atomics.load(this.#counters, PUT) - Atomics.load(this.#counters, USED) < SLOTS;
  }

  /** Waits for a free slot, and gives its memory. Fill it, and then call {@link send}. */
  room(): Uint8Array {
    const count = Atomics.load(this.#counters, PUT);
    while (!this.hasRoom) Atomics.wait(this.#counters, USED, count - SLOTS, WAIT_MS);
    return this.#slot(count, CHUNK_BYTES);
  }

  /** Hands over the slot that {@link room} gave, with so many bytes in it. */
  send(length: number): void {
    this.#counters[LENGTHS + Atomics.load(this.#counters, PUT) % SLOTS] = length;
    this.#count(PUT);
  }

  put(chunk: Uint8Array): void {
    for (let at = 0; at < chunk.length; at += CHUNK_BYTES) {
      const piece = chunk.subarray(at, at + CHUNK_BYTES);
      this.room().set(piece);
      this.send(piece.length);
    }
  }

  /** Marks the end of a file. Another may follow. */
  end(): void {
    this.#mark(END);
  }

  /** Puts a whole file, for {@link takeText}. */
  putText(text: string): void {
    this.put(toBytes(text));
    this.end();
  }

  /** Makes {@link chunks} throw this, so that the other thread does not wait for ever. */
  fail(message: string): void {
    this.#mark(FAILED);
    this.putText(message);
  }

  #mark(marker: number): void {
    this.room();
    this.send(marker);
  }

  /** The chunks of one file. Each is valid until the next is asked for. */
  *chunks(): Generator<Uint8Array> {
    const counters = this.#counters;
    let length = 0;
    for (; length >= 0; this.#count(USED)) {
      const count = Atomics.load(counters, USED);
      while (Atomics.load(counters, PUT) === count) Atomics.wait(counters, PUT, count, WAIT_MS);
      length = counters[LENGTHS + count % SLOTS] as number;
      if (length >= 0) yield this.#slot(count, length);
    }
    if (length === FAILED) throw unfinished(this.takeText());
  }

  takeText(): string {
    return toText(concat(Array.from(this.chunks(), (chunk) => chunk.slice())));
  }
}
