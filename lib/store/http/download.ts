/** Reads objects with GET, from hosts that may ignore `Range`, compress unasked, or break off. */

import { concat } from "../../base/bytes.ts";
import { checkSize } from "../../base/content.ts";
import { tryOrNull } from "../../base/errors.ts";
import { PACKS_AT_ONCE, REQUESTS_AT_ONCE } from "../../base/limits.ts";
import { Spool } from "../../base/spool.ts";
import type { ReadOptions, StreamOptions } from "../store.ts";
import { type Client, collect, type Reply, RequestFailure } from "./request.ts";
import type { Screen } from "./screen.ts";

type Chunks = AsyncIterable<Uint8Array>;

/** An object's bytes from `offset` on, as far as they were asked for or further. */
interface Part {
  chunks: Chunks;
  offset: number;
  /** The size of the object, if the host says it and sent only a range. Null if `chunks` is the whole object. */
  totalBytes: number | null;
  headers: Headers;
}

/** Some hosts label these as gzip-encoded, though the compressed bytes are the file. Others compress them again. */
const GZIP_NAME = /\.(gz|tgz|svgz)$/i;
/** Enough of a gzip stream to give the first bytes of what it holds. */
const PEEKED_BYTES = 4096;
/** The most that is kept of a pack whose host does not say how long it is. */
const MAX_UNSIZED_PACK_BYTES = 16 * 1024 ** 3;

/** The reading half of every remote store. A subclass says how to ask its host for an object. */
export abstract class RemoteReader {
  readonly location: string;
  readonly concurrency = REQUESTS_AT_ONCE;
  /** The last few packs that came whole when a range was asked for. A pack never changes. */
  #wholePacks = new Map<string, Spool>();

  /** Whole objects pass through `screen`, for a host that may send something else in their place. */
  constructor(protected readonly client: Client, private readonly screen?: Screen) {
    this.location = client.address.location;
  }

  /** One attempt to read. It gives a reply of 200, 206 or 416, or null if the object is absent. */
  protected abstract get(path: string, headers: Record<string, string>): Promise<Reply | null>;

  read(path: string, { range }: ReadOptions = {}): Promise<Uint8Array | null> {
    return this.client.retrying(`read ${path}`, async () => {
      const kept = range && this.#wholePacks.get(path);
      if (kept) return kept.read(range);
      const part = await this.#open(path, range && { ...range, sizeBytes: Math.max(1, range.sizeBytes) });
      if (!part) return null;
      if (range && isWholePack(path, part)) return (await this.#keep(path, part)).read(range);
      const chunks = this.#screened(path, part);
      return await collect(range ? slice(chunks, { ...range, offset: range.offset - part.offset }) : chunks, path);
    });
  }

  async stream(path: string, { offset = 0 }: StreamOptions = {}): Promise<Chunks | null> {
    const range = offset > 0 ? { offset, sizeBytes: Infinity } : undefined;
    const part = await this.client.retrying(`read ${path}`, () => this.#open(path, range));
    const chunks = part && this.#screened(path, { ...part, chunks: this.#resuming(path, part) });
    return chunks && range ? slice(chunks, { ...range, offset: offset - part.offset }) : chunks;
  }

  /** Asks for the first byte. Not every host answers HEAD, and with no body an error page or code would go unseen. */
  size(path: string): Promise<number | null> {
    return this.client.retrying(`read ${path}`, async () => {
      const kept = this.#wholePacks.get(path);
      if (kept) return kept.sizeBytes;
      const part = await this.#open(path, { offset: 0, sizeBytes: 1 });
      if (!part) return null;
      if (isWholePack(path, part)) return (await this.#keep(path, part)).sizeBytes;
      let sizeBytes = 0;
      for await (const chunk of this.#screened(path, part)) checkSize(path, sizeBytes += chunk.length);
      return part.totalBytes ?? sizeBytes;
    });
  }

  async #keep(path: string, part: Part): Promise<Spool> {
    const given = part.headers.has("content-encoding") ? null : part.headers.get("content-length");
    const maxBytes = Number(given ?? MAX_UNSIZED_PACK_BYTES);
    const spool = new Spool(maxBytes);
    try {
      for await (const chunk of this.#screened(path, part)) {
        if (spool.sizeBytes + chunk.length > maxBytes) throw new RequestFailure("the answer goes on and on");
        spool.write(chunk);
      }
    } catch (error) {
      spool.close();
      throw error;
    }
    for (const [other, kept] of this.#wholePacks) {
      if (other !== path && this.#wholePacks.size < PACKS_AT_ONCE) continue;
      kept.close();
      this.#wholePacks.delete(other);
    }
    this.#wholePacks.set(path, spool);
    return spool;
  }

  #screened(path: string, { chunks, headers, totalBytes }: Part): Chunks {
    return totalBytes === null && this.screen ? this.screen.pass(chunks, { path, headers }) : chunks;
  }

  async #open(path: string, range?: ReadOptions["range"]): Promise<Part | null> {
    const last = range && range.offset + range.sizeBytes - 1;
    const asked = range && `bytes=${range.offset}-${last === Infinity ? "" : last}`;
    const reply = await this.get(path, asked ? { range: asked } : {});
    if (!reply) return null;
    const { headers, status } = reply;
    const encoding = headers.get("content-encoding")?.toLowerCase() || "identity";
    if (status === 200 && (encoding === "identity" || encoding === "gzip")) {
      const chunks = encoding === "gzip" ? decompressed(reply.chunks, path) : reply.chunks;
      return { chunks, offset: 0, totalBytes: null, headers };
    }

    const given = /^bytes (\d+)-(\d+)\/(\d+)$/.exec(headers.get("content-range") ?? "")?.slice(1).map(Number);
    // A range of a web page or of compressed bytes is of no use.
    if (range && given && status === 206 && encoding === "identity" && !isWebPage(headers)) {
      const [offset, end, totalBytes] = given as [number, number, number];
      if (offset === range.offset && end === Math.min(last!, totalBytes - 1)) {
        return { chunks: exactly(reply.chunks, end + 1 - offset), offset, totalBytes, headers };
      }
    }
    await reply.discard();
    if (range) return await this.#open(path);
    throw new RequestFailure(
      status === 200 ? "the host compresses it with something other than gzip" : `the host answered ${status}`,
    );
  }

  /** The chunks of `first`, taken up again where they break off. Any progress earns a new set of attempts. */
  async *#resuming(path: string, first: Part): AsyncGenerator<Uint8Array> {
    const action = `read ${path}`;
    let part: Part | null = first;
    let [offset, furthest] = [first.offset, first.offset];
    for (let attempts = 1;; attempts++) {
      try {
        part ??= await this.#open(path, { offset, sizeBytes: Infinity });
        if (!part || validatorOf(part) !== validatorOf(first)) {
          for await (const _ of part?.chunks ?? []) break;
          throw new RequestFailure("it changed while it was being read");
        }
        for await (const chunk of slice(part.chunks, { offset: offset - part.offset, sizeBytes: Infinity })) {
          offset += chunk.length;
          yield chunk;
        }
        return;
      } catch (error) {
        if (offset > furthest) [attempts, furthest] = [1, offset];
        await this.client.pauseAfter(error, { action, attempts });
        part = null;
      }
    }
  }
}

const isWholePack = (path: string, { totalBytes }: Part): boolean =>
  totalBytes === null && /^archive\/.*\.pack$/.test(path);

/** Whether the host says that it has sent HTML. */
export function isWebPage(headers: Headers): boolean {
  return /html/i.test(headers.get("content-type") ?? "");
}

/** What changes when an object is written again. */
function validatorOf({ headers }: Part): string | null {
  return headers.get("etag") ?? headers.get("last-modified");
}

/** Some of the bytes. The rest are read too, so that a failure at the end is not missed. */
async function* slice(chunks: Chunks, { offset, sizeBytes }: NonNullable<ReadOptions["range"]>): Chunks {
  let at = 0;
  for await (const chunk of chunks) {
    const wanted = chunk.subarray(Math.max(0, offset - at), Math.max(0, offset + sizeBytes - at));
    at += chunk.length;
    if (wanted.length > 0) yield wanted;
  }
}

async function* exactly(chunks: Chunks, sizeBytes: number): Chunks {
  for await (const chunk of chunks) {
    sizeBytes -= chunk.length;
    yield chunk;
  }
  if (sizeBytes !== 0) throw new RequestFailure("the answer is not as long as it says", 0);
}

/** At least the first `sizeBytes` of a stream that has so many, and the whole stream still to be read. */
export async function peek(chunks: Chunks, sizeBytes: number): Promise<{ start: Uint8Array; whole: Chunks }> {
  const rest = chunks[Symbol.asyncIterator]();
  let start: Uint8Array = new Uint8Array();
  for (let next; start.length < sizeBytes && !(next = await rest.next()).done;) start = concat([start, next.value]);
  async function* whole(): Chunks {
    try {
      yield start;
      yield* { [Symbol.asyncIterator]: () => rest };
    } finally {
      await rest.return?.();
    }
  }
  return { start, whole: whole() };
}

/** The object at `path`, from a body that is labelled as gzip. A gzip file is that body, unless it holds gzip in turn. */
async function* decompressed(chunks: Chunks, path: string): Chunks {
  const { constants, createGunzip, gunzipSync } = await import("node:zlib");
  const { pipeline, Readable } = await import("node:stream");
  if (GZIP_NAME.test(path)) {
    const { start, whole } = await peek(chunks, PEEKED_BYTES);
    const inner = tryOrNull(() => gunzipSync(start.subarray(0, PEEKED_BYTES), { finishFlush: constants.Z_SYNC_FLUSH }));
    // A start that does not unpack is passed on as it is, and its hash will tell that it is not the file.
    if (inner?.[0] !== 0x1f || inner[1] !== 0x8b) return yield* whole;
    chunks = whole;
  }
  try {
    // A failure on either side ends the iteration too, so the callback has nothing to add.
    yield* pipeline(Readable.from(chunks), createGunzip(), () => {});
  } catch (error) {
    throw error instanceof RequestFailure ? error : new RequestFailure("the compressed answer is broken", 0);
  }
}
