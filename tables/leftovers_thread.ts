/** Sets runs of a table's rows aside on another thread, which later hands them back a bin at a time. */

import { assert } from "../lib/base/assert.ts";
import { Thread } from "../lib/base/threads.ts";
import type { Page } from "./bins.ts";
import type { Cursor } from "./cursor.ts";
import { Ring } from "./ring.ts";
import type { Syntax } from "./scanner.ts";

/** What the thread is told when it starts. */
export interface Order {
  name: string;
  syntax: Syntax;
  key: Int32Array;
  /** A ring that brings each run's {@link Place} as JSON, and then its text. A place of null asks for the bins. */
  text: SharedArrayBuffer;
  /** A ring that takes the bins back. */
  bins: SharedArrayBuffer;
  /** One number: the row that the thread has reached. */
  progress: Int32Array;
}

/** Where a row is: its number from 0, and its line. */
export interface Place {
  row: number;
  line: number;
}

/** Where a run ended. */
export interface RunEnd extends Place {
  /** What the thread was sent of the next row. */
  cutRow: Uint8Array;
  /** The most cells that a row had, up to its last that is not empty. */
  columns: number;
}

/** For each run, {@link begin}, {@link feed} now and then, and {@link finish}. Then take the bins, and close it. */
export class LeftoversThread {
  #text = new Ring();
  #bins = new Ring();
  #progress = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  #thread: Thread<RunEnd | null>;
  #replies: AsyncIterator<RunEnd | null>;
  #hasStarted = false;
  /** The row that the run must reach, or null once all of its text has been sent. */
  #lastRow: number | null = null;
  #nextBin = 0;

  constructor(readonly cursor: Cursor, key: Int32Array) {
    const { name, syntax } = cursor;
    const [text, bins, progress] = [this.#text.memory, this.#bins.memory, this.#progress];
    const order: Order = { name, syntax, key, text, bins, progress };
    this.#thread = new Thread(new URL("./leftovers_worker.ts", import.meta.url), order);
    this.#replies = this.#thread.results();
  }

  /** Starts a run of at least `count` rows at the cursor's next, which has the number `row`. */
  begin(row: number, count: number): void {
    const place: Place = { row, line: this.cursor.nextLine };
    this.#text.putText(JSON.stringify(place));
    this.#lastRow = row + count;
  }

  /** Sends text for as long as there is room for it. It never waits for the thread, which may not have started. */
  async feed(): Promise<void> {
    while (this.#lastRow !== null && this.#text.hasRoom) await this.#send(this.#lastRow);
  }

  async #send(lastRow: number): Promise<void> {
    const piece = Atomics.load(this.#progress, 0) < lastRow ? await this.cursor.skipText() : null;
    if (piece) return this.#text.put(piece);
    this.#text.end();
    this.#lastRow = null;
  }

  /** Waits for the end of the run, and puts the cursor there. It throws if the text was no table. */
  async finish(): Promise<RunEnd> {
    // Waiting on the ring would never end if the thread could not start, so its first reply is awaited.
    if (!this.#hasStarted) await this.#replies.next();
    this.#hasStarted = true;
    while (this.#lastRow !== null) await this.#send(this.#lastRow);
    const end: RunEnd = (await this.#replies.next()).value;
    this.cursor.nextLine = end.line;
    this.cursor.giveBack(end.cutRow);
    return end;
  }

  /** Adds the entries of a bin to `page`. */
  addBin(bin: number, page: Page): void {
    assert(bin === this.#nextBin++, "each bin is asked for once, in order");
    if (bin === 0) this.#text.putText("null");
    for (const chunk of this.#bins.chunks()) page.addEntries(chunk);
  }

  close(): void {
    this.#thread.stop();
  }
}
