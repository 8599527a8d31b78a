/** Turns a file's bytes into UTF-8 text: unzipped, decoded, and with no byte order mark. */

import { concat, toBytes } from "../lib/base/bytes.ts";
import { AnnalsError, tryOrNull } from "../lib/base/errors.ts";
import { CHUNK_BYTES } from "../lib/base/local.ts";
import { TableError } from "./scanner.ts";

type Chunks = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/** The same bytes, with a first chunk that is long enough to tell their kind by, and is always there. */
async function* withStart(chunks: Chunks): AsyncGenerator<Uint8Array> {
  let start: Uint8Array | null = new Uint8Array(0);
  for await (const chunk of chunks) {
    if (start === null) yield chunk;
    else if (start.length + chunk.length < 4) start = concat([start, chunk]);
    else {
      yield start.length > 0 ? concat([start, chunk]) : chunk;
      start = null;
    }
  }
  if (start) yield start;
}

/** The same bytes, unless they are gzip. */
export async function* unzipped(name: string, chunks: Chunks): AsyncGenerator<Uint8Array> {
  const stream = withStart(chunks);
  try {
    const first: Uint8Array = (await stream.next()).value;
    if (first[0] !== 0x1f || first[1] !== 0x8b) {
      yield first;
      return yield* stream;
    }
    const [{ createGunzip }, { Readable }] = await Promise.all([import("node:zlib"), import("node:stream")]);
    const gunzip = createGunzip({ chunkSize: CHUNK_BYTES });
    let isRead = false;
    const copies = Readable.from(
      (async function* (): AsyncGenerator<Uint8Array> {
        yield new Uint8Array(first);
        for await (const chunk of stream) yield new Uint8Array(chunk);
        isRead = true;
      })(),
      { highWaterMark: 1 },
    );
    copies.on("error", (error) => gunzip.destroy(error)).pipe(gunzip);
    try {
      yield* gunzip;
      if (!isRead) throw new Error("other bytes follow its end");
    } catch (error) {
      if (error instanceof AnnalsError) throw error;
      throw new TableError(name, null, `it cannot be unzipped: ${(error as Error).message}`);
    } finally {
      copies.destroy();
    }
  } finally {
    await stream.return(undefined);
  }
}

/** Whether text is UTF-8 and more than ASCII, which text in another encoding is next to never. */
export async function showsUtf8(chunks: Chunks): Promise<boolean> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let isAscii = true;
  for await (const chunk of chunks) {
    const text = tryOrNull(() => decoder.decode(chunk, { stream: true }));
    if (text === null) return false;
    isAscii &&= text.length === chunk.length;
  }
  return !isAscii && tryOrNull(() => decoder.decode()) !== null;
}

/** Text as UTF-8, with no byte order mark. A mark outranks the declared encoding. */
export async function* asUtf8(name: string, chunks: Chunks, declared = "utf-8"): AsyncGenerator<Uint8Array> {
  let decoder: TextDecoder | undefined;
  for await (let chunk of withStart(chunks)) {
    if (!decoder) {
      const mark = chunk.subarray(0, 2).join();
      const isMarked = mark === "239,187" && chunk[2] === 191;
      if (isMarked) chunk = chunk.subarray(3);
      const label = isMarked ? "utf-8" : mark === "255,254" ? "utf-16le" : mark === "254,255" ? "utf-16be" : declared;
      decoder = tryOrNull(() => new TextDecoder(label.replace(/-sig$/i, ""))) ?? undefined;
      if (!decoder) throw new TableError(name, null, `the encoding ${JSON.stringify(declared)} is not known`);
    }
    yield decoder.encoding === "utf-8" ? chunk : toBytes(decoder.decode(chunk, { stream: true }));
  }
  if (decoder && decoder.encoding !== "utf-8") yield toBytes(decoder.decode());
}
