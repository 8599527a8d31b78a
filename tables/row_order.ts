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
    const [page, outbox, entryOfRow] = [new Page(), new Outbox(), new Int32Array(this.#rowsPerBin)];
    for (let bin = 0; bin < BINS; bin++) {
      if (this.#bins.load(bin, page).usedWords === 0) continue;
      const { words, view } = page;
      entryOfRow.fill(-1);
      for (const entry of page.entries()) entryOfRow[(words[entry + ROW] as number) % this.#rowsPerBin] = entry;
      for (let at = 0; at < entryOfRow.length; at++) {
        const entry = entryOfRow[at] as number;
        if (entry < 0) continue;
        outbox.append(view, 4 * (entry + HEAD_WORDS), words[entry + LENGTH] as number);
        if (outbox.isFull) take(outbox.take());
      }
    }
    take(outbox.take());
  }

  close(): void {
    this.#bins.close();
  }
}
