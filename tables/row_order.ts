/** Puts the lines that were written for each row of a table back in the order of the rows. */

import { Bins, HEAD_WORDS, LENGTH, Page } from "./bins.ts";
import { Outbox } from "./output.ts";

const BINS = 256;
/** Where an entry's head has its row's number. */
const ROW = 0;

/** Each bin takes a range of rows. Close it. */
export class RowOrder {
  #bins = new Bins(BINS);
  #rowsPerBin: number;

  constructor(rows: number) {
    this.#rowsPerBin = Math.ceil((rows + 1) / BINS);
  }

  /** Empties `lines`, which are all that there is for this row. */
  add(row: number, lines: Outbox): void {
    const page = this.#bins.pageFor(Math.floor(row / this.#rowsPerBin), lines.sizeBytes);
    const entry = page.add(lines.view, 0, lines.sizeBytes);
    page.words[entry + ROW] = row;
    lines.clear();
  }

  /** A chunk is valid only during the call. */
  writeTo(take: (chunk: Uint8Array) => void): void {
    const [page, outbox, room] = [new Page(), new Outbox(), new Int32Array(this.#rowsPerBin)];
    for (let bin = 0; bin < BINS; bin++) {
      if (this.#bins.load(bin, page).usedWords === 0) continue;
      writeEntries(page, entriesByRow(page, room), { outbox, take });
    }
    take(outbox.take());
  }

  close(): void {
    this.#bins.close();
  }
}

/** A bin's entries in the order of their rows, in `room`, which has a place for each row that the bin could hold. */
function entriesByRow(page: Page, room: Int32Array): Int32Array {
  room.fill(-1);
  for (const entry of page.entries()) room[(page.words[entry + ROW] as number) % room.length] = entry;
  return withoutGaps(room);
}

function withoutGaps(entries: Int32Array): Int32Array {
  let count = 0;
  for (let at = 0; at < entries.length; at++) if (entries[at] !== -1) entries[count++] = entries[at] as number;
  return entries.subarray(0, count);
}

function writeEntries(
  { words, view }: Page,
  entries: Int32Array,
  { outbox, take }: { outbox: Outbox; take(chunk: Uint8Array): void },
): void {
  for (let at = 0; at < entries.length; at++) {
    const entry = entries[at] as number;
    outbox.append(view, 4 * (entry + HEAD_WORDS), words[entry + LENGTH] as number);
    if (outbox.isFull) take(outbox.take());
  }
}
