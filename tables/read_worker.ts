/** Reads local files into a ring. It answers each order twice: as it starts, and with the hash, or null if it failed. */

import { hasher } from "../lib/base/hash.ts";
import { streamLocalInto } from "../lib/base/local.ts";
import { Ring } from "./ring.ts";

const scope = self as unknown as {
  onmessage(event: MessageEvent<{ path: string; memory: SharedArrayBuffer }>): void;
  postMessage(reply: string | null): void;
};

scope.onmessage = ({ data: { path, memory } }) => {
  const [hash, ring] = [hasher(), new Ring(memory)];
  let sha256: string | null = null;
  scope.postMessage("started");
  try {
    for (const chunk of streamLocalInto(path, () => ring.room())) {
      ring.send(chunk.length);
      hash.update(chunk);
    }
    sha256 = hash.digest("hex");
  } catch {
    // The other thread reads the file again by itself, and so learns why.
  }
  ring.end();
  scope.postMessage(sha256);
};
