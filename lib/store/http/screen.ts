/** Tells an object from what a web host may send in its place with a 200: an error page, or only the start of it. */

import { tryOrNull, unfinished } from "../../base/errors.ts";
import { hasher } from "../../base/hash.ts";
import { parseJson } from "../../format/json.ts";
import { isWebPage, peek } from "./download.ts";
import { collect, type Reply } from "./request.ts";

const MANIFEST = /^products\/[^/]+\/[^/]+\/manifest\.json$/;
const DOCUMENT = /^(CURRENT|SITE|catalog\.json|(inventory|history|lookup)\/.*|archive\/[^/]+\/packs\.json)$/;
const EDITION_FILE = /^(products|latest)\//;
const PAGE_NAME = /\.\w*htm\w*$/i;
const SNIFFED_BYTES = 256;
const LINE_FEED = 0x0a;
const lenient = new TextDecoder();
const startOf = (hash: string): number => parseInt(hash.slice(0, 13), 16);

/** A reply, or null if it is the web page that a host gives, with 200, for whatever it does not have. */
export async function unlessErrorPage(path: string, reply: Reply): Promise<Reply | null> {
  if (reply.status !== 200 || !isWebPage(reply.headers) || PAGE_NAME.test(path)) return reply;
  const { start, whole } = await peek(reply.chunks, SNIFFED_BYTES);
  // Some hosts call every file a page if they do not know its kind.
  if (!/^\s*<(!doctype html|html)/i.test(lenient.decode(start))) return { ...reply, chunks: whole };
  await reply.discard();
  return null;
}

/**
 * An answer is in doubt if it looks like a web page, or if only the closing of the connection marks its end. It must
 * then prove itself: a document by being whole JSON, and an edition's file, which may well be a web page, by having a
 * hash that a manifest gives. Any other answer is passed on, so that damage is reported as damage.
 */
export class Screen {
  /** The start of every hash in the manifests that have passed through. Whoever reads a file checks all of its hash. */
  #pinned = new Set<number>();

  constructor(readonly location: string) {}

  /** Passes a whole object on, and throws at its end if it was in doubt and has not proved itself. */
  async *pass(
    chunks: AsyncIterable<Uint8Array>,
    { path, headers }: { path: string; headers: Headers },
  ): AsyncGenerator<Uint8Array> {
    const hasNoEnd = !["content-length", "transfer-encoding", "content-encoding"].some((name) => headers.has(name));
    const { start, whole } = await peek(chunks, 1);
    const isPage = isWebPage(headers) || /^\s*</.test(lenient.decode(start.subarray(0, SNIFFED_BYTES)));
    const isInDoubt = isPage || hasNoEnd;
    if (!isInDoubt && !MANIFEST.test(path)) return yield* whole;
    const isJson = MANIFEST.test(path) || (DOCUMENT.test(path) && !path.endsWith(".jsonl"));
    const isProved = yield* isJson ? this.#provingJson(whole, path) : this.#provingOther(whole, path);
    if (isProved || !isInDoubt) return;
    const what = isPage ? "is a web page, perhaps an error page" : "has no length, so it may be cut short";
    throw unfinished(`Cannot read ${path} at ${this.location}: the answer is not the bytes expected, and ${what}`);
  }

  /** Passes a document on, and says whether it was whole. */
  async *#provingJson(chunks: AsyncIterable<Uint8Array>, path: string): AsyncGenerator<Uint8Array, boolean> {
    const bytes = await collect(chunks, path);
    yield bytes;
    const text = lenient.decode(bytes);
    if (MANIFEST.test(path)) text.match(/\b[0-9a-f]{64}\b/g)?.forEach((hash) => this.#pinned.add(startOf(hash)));
    return tryOrNull(() => parseJson(text)) instanceof Object;
  }

  /** Passes on an object of any size, and says whether it can be the one at `path`. */
  async *#provingOther(chunks: AsyncIterable<Uint8Array>, path: string): AsyncGenerator<Uint8Array, boolean> {
    const hash = hasher();
    let first: number | undefined;
    let last: number | undefined;
    for await (const chunk of chunks) {
      hash.update(chunk);
      first ??= chunk[0];
      last = chunk.at(-1) ?? last;
      yield chunk;
    }
    const digest = hash.digest("hex");
    // The only documents here are JSON lines.
    if (DOCUMENT.test(path)) return first === "{".charCodeAt(0) && last === LINE_FEED;
    if (path.startsWith("archive/")) return path.includes(digest);
    // What is neither a document nor an edition's file is checked by whoever reads it.
    return !EDITION_FILE.test(path) || this.#pinned.size === 0 || this.#pinned.has(startOf(digest));
  }
}
