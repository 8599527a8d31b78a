/** The other end of a `LeftoversThread`. */

import { serveThread } from "../lib/base/threads.ts";
import { Cursor } from "./cursor.ts";
import { hash, hashKey } from "./hashes.ts";
import { BINS, Leftovers } from "./leftovers.ts";
import type { Extent, Order } from "./leftovers_thread.ts";
import { Ring } from "./ring.ts";

async function setAside({ name, syntax, key, row, line, text }: Order, leftovers: Leftovers): Promise<Extent> {
  const chunks = new Ring(text).chunks();
  const stream = async function* (): AsyncGenerator<Uint8Array> {
    yield* chunks;
  };
  const cursor = new Cursor(name, syntax, stream(), line);
  const extent = { rows: row, width: 0 };
  const setAsideLoaded = (): void => {
    while (cursor.advance()) {
      if (cursor.count > extent.width) extent.width = Math.max(extent.width, cursor.extent());
      hashKey(cursor, key);
      leftovers.add(cursor, extent.rows++, hash[0] as number, hash[1] as number);
    }
  };
  try {
    while (!cursor.isDone) {
      await cursor.fill();
      setAsideLoaded();
    }
    return extent;
  } finally {
    // The other thread hears of a failure only once it has sent all of the text.
    for (const _ of chunks);
  }
}

serveThread(async function* (order: Order): AsyncGenerator<Extent | "started"> {
  const [leftovers, ring] = [new Leftovers(), new Ring(order.bins)];
  leftovers.useBins();
  yield "started";
  yield await setAside(order, leftovers);
  try {
    for (let bin = 0; bin < BINS; bin++) {
      const { bytes, usedWords } = leftovers.load(bin);
      ring.put(bytes.subarray(0, 4 * usedWords));
      ring.end();
    }
  } catch {
    ring.break();
  }
  leftovers.close();
});
