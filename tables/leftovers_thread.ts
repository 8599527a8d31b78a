/** Sets the rest of a table aside on another thread, which later hands it back a bin at a time. */

import { present } from "../lib/base/assert.ts";
import { CHUNK_BYTES } from "../lib/base/local.ts";
import { inTemporaryFolder } from "../lib/base/spool.ts";
import { Thread } from "../lib/base/threads.ts";
import type { Page } from "./bins.ts";
import type { Cursor } from "./cursor.ts";
import { Ring } from "./ring.ts";
import type { Syntax } from "./scanner.ts";

/** What the thread is told. Text comes to it through one ring, and bins go back through the other. */
export interface Order {
  name: string;
  syntax: Syntax;
  key: Int32Array;
  /** The number and the line of the first row. */
  row: number;
  line: number;
  text: SharedArrayBuffer;
  bins: SharedArrayBuffer;
}

/** How many rows the table has in all, and how many cells the widest of those that the thread read. */
export interface Extent {
  rows: number;
  width: number;
}

/** {@link feed} it now and then, {@link finish} it, ask for each bin in turn, and close it. */
export class LeftoversThread {
  #text = new Ring();
  #bins = new Ring();
  #unsent: AsyncIterator<Uint8Array> | null;
  #thread: Thread<Extent | "started">;

  /** It takes over what `cursor` has not passed. That starts with the row numbered `row`. */
  constructor(cursor: Cursor, { key, row }: Pick<Order, "key" | "row">) {
    const { name, syntax, nextLine: line } = cursor;
    const order: Order = { name, syntax, key, row, line, text: this.#text.memory, bins: this.#bins.memory };
    this.#unsent = inSlots(cursor.rest());
    this.#thread = new Thread(new URL("./leftovers_worker.ts", import.meta.url), order);
  }

  /** Sends text for as long as there is room for it. It never waits for the thread, which may not have started. */
  async feed(): Promise<void> {
    while (this.#unsent && this.#text.hasRoom) await this.#send(this.#unsent);
  }

  async #send(unsent: AsyncIterator<Uint8Array>): Promise<void> {
    const { done, value } = await unsent.next();
    if (!done) return this.#text.put(value);
    this.#text.end();
    this.#unsent = null;
  }

  /** Sends all the rest, and waits until it has been set aside. It throws if that is no table. */
  async finish(): Promise<Extent> {
    const replies = this.#thread.results();
    // Only a thread that has started can be waited for without end.
    await replies.next();
    while (this.#unsent) await this.#send(this.#unsent);
    return present((await replies.next()).value, "the table's extent");
  }

  /** Adds the entries of the next bin to `page`. */
  addNextBin(page: Page): void {
    inTemporaryFolder(() => {
      for (const chunk of this.#bins.chunks()) page.addEntries(chunk);
    });
  }

  close(): void {
    this.#thread.stop();
  }
}

/** The same bytes, in chunks that each take one of a ring's slots. */
async function* inSlots(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += CHUNK_BYTES) yield chunk.subarray(at, at + CHUNK_BYTES);
  }
}
