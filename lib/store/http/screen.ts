/** Tells an object from what a web host may send in its place with a 200: an error page, or only the start of it. */

import { concat } from "../../base/bytes.ts";
import { checkSize } from "../../base/content.ts";
import { tryOrNull, unfinished } from "../../base/errors.ts";
import { hasher } from "../../base/hash.ts";
import { parseJson } from "../../format/json.ts";
import { isWebPage, peek } from "./download.ts";
import type { Reply } from "./request.ts";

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

/** Follows a body, and at its end says whether it can be the object. */
interface BodyCheck {
  add(chunk: Uint8Array): void;
  passes(): boolean;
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
    let isPage = isWebPage(headers);
    let check: BodyCheck | null | undefined;
    const choose = (): BodyCheck | null => isPage || hasNoEnd || MANIFEST.test(path) ? this.#checkFor(path) : null;
    for await (const chunk of chunks) {
      if (check === undefined) {
        isPage ||= /^\s*</.test(lenient.decode(chunk.subarray(0, SNIFFED_BYTES)));
        check = choose();
      }
      check?.add(chunk);
      yield chunk;
    }
    if ((check ?? choose())?.passes() !== false || !(isPage || hasNoEnd)) return;
    const what = isPage ? "is a web page, perhaps an error page" : "has no length, so it may be cut short";
    throw unfinished(`Cannot read ${path} at ${this.location}: the answer is not the bytes expected, and ${what}`);
  }

  #checkFor(path: string): BodyCheck {
    if (MANIFEST.test(path)) {
      return jsonCheck(
        path,
        (text) => text.match(/\b[0-9a-f]{64}\b/g)?.forEach((hash) => this.#pinned.add(startOf(hash))),
      );
    }
    if (DOCUMENT.test(path)) return path.endsWith(".jsonl") ? linesCheck() : jsonCheck(path);
    const hash = hasher();
    return {
      add: (chunk) => hash.update(chunk),
      passes: () => {
        const digest = hash.digest("hex");
        if (path.startsWith("archive/")) return path.includes(digest);
        // What is neither a document nor an edition's file is checked by whoever reads it.
        return !EDITION_FILE.test(path) || this.#pinned.size === 0 || this.#pinned.has(startOf(digest));
      },
    };
  }
}

function jsonCheck(path: string, onText?: (text: string) => void): BodyCheck {
  const parts: Uint8Array[] = [];
  let sizeBytes = 0;
  return {
    add(chunk: Uint8Array): void {
      checkSize(path, sizeBytes += chunk.length);
      parts.push(chunk);
    },
    passes(): boolean {
      const text = lenient.decode(concat(parts));
      onText?.(text);
      return tryOrNull(() => parseJson(text)) instanceof Object;
    },
  };
}

function linesCheck(): BodyCheck {
  let first: number | undefined;
  let last: number | undefined;
  return {
    add(chunk: Uint8Array): void {
      first ??= chunk[0];
      last = chunk.at(-1) ?? last;
    },
    passes: () => first === "{".charCodeAt(0) && last === LINE_FEED,
  };
}
