/** The other end of a `LeftoversThread`. */

import { serveThread } from "../lib/base/threads.ts";
import { TextWindow } from "./cursor.ts";
import { hash, hashKey } from "./hashes.ts";
import { BINS, Leftovers } from "./leftovers.ts";
import type { Order, Place, RunEnd } from "./leftovers_thread.ts";
import { Ring } from "./ring.ts";

const MAX_ROW = 2 ** 31 - 1;

function setRunAside({ name, syntax, key, text, progress }: Order, start: Place, leftovers: Leftovers): RunEnd {
  const [window, chunks] = [new TextWindow(name, syntax), new Ring(text).chunks()];
  let [row, columns] = [start.row, 0];
  window.nextLine = start.line;
  const setAsideLoaded = (): void => {
    while (window.advance()) {
      if (window.count > columns) columns = Math.max(columns, window.extent());
      hashKey(window, key);
      leftovers.add(window, row++, hash[0] as number, hash[1] as number);
    }
  };
  try {
    for (let next = chunks.next(); !next.done; next = chunks.next()) {
      window.append(next.value);
      setAsideLoaded();
      Atomics.store(progress, 0, row);
    }
  } catch (error) {
    // The other thread hears of a failure only once it has stopped sending.
    Atomics.store(progress, 0, MAX_ROW);
    for (const _ of chunks);
    throw error;
  }
  return {
    row,
    line: window.nextLine,
    columns,
    cutRow: new Uint8Array(window.bytes.subarray(window.next, window.end)),
  };
}

function handBack(leftovers: Leftovers, ring: Ring): void {
  try {
    for (let bin = 0; bin < BINS; bin++) {
      const { bytes, usedWords } = leftovers.load(bin);
      ring.put(bytes.subarray(0, 4 * usedWords));
      ring.end();
    }
  } catch (error) {
    ring.fail((error as Error).message);
  }
}

serveThread(async function* (order: Order): AsyncGenerator<RunEnd | null> {
  const [leftovers, text] = [new Leftovers(), new Ring(order.text)];
  leftovers.useBins();
  // This says that the thread has started.
  yield null;
  for (let start: Place | null; (start = JSON.parse(text.takeText()));) yield setRunAside(order, start, leftovers);
  handBack(leftovers, new Ring(order.bins));
  leftovers.close();
});
