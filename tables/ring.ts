/**
 * Chunks that pass from one thread to another through shared memory. A message for each chunk would cost more than
 * hashing it does.
 */

import { CHUNK_BYTES } from "../lib/base/local.ts";

const SLOTS = 16;
/** The counters: how many chunks were put, and how many were used. Each slot's length follows. */
const [PUT, USED, LENGTHS] = [0, 1, 2];
const HEAD_BYTES = (LENGTHS + SLOTS) * Int32Array.BYTES_PER_ELEMENT;
/** In place of a length, it marks the end. */
const END = -1;

/** One thread calls {@link put}, and the other {@link chunks}. Each waits for the other if it must. */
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

  /** Null marks the end of a file. */
  put(chunk: Uint8Array | null): void {
    const counters = this.#counters;
    const count = Atomics.load(counters, PUT);
    while (Atomics.load(counters, USED) === count - SLOTS) Atomics.wait(counters, USED, count - SLOTS, 1000);
    if (chunk) this.#slot(count, chunk.length).set(chunk);
    counters[LENGTHS + count % SLOTS] = chunk?.length ?? END;
    this.#count(PUT);
  }

  /** The chunks of one file. Each is valid until the next is asked for. */
  *chunks(): Generator<Uint8Array> {
    const counters = this.#counters;
    for (let length = 0; length !== END; this.#count(USED)) {
      const count = Atomics.load(counters, USED);
      while (Atomics.load(counters, PUT) === count) Atomics.wait(counters, PUT, count);
      length = counters[LENGTHS + count % SLOTS] as number;
      if (length !== END) yield this.#slot(count, length);
    }
  }
}
