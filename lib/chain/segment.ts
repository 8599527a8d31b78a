/** A segment: the records of one closed interval, one on each line. */

import { concat } from "../base/bytes.ts";
import { checkSize } from "../base/content.ts";
import { decodedOrNull, isDamage } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { decodeRecordHeader } from "../format/record.ts";
import type { Store } from "../store/store.ts";
import type { Link } from "./link.ts";

const LINE_FEED = 0x0a;

/** What a segment holds, without the records' bodies. */
export interface Segment {
  path: string;
  /** Null for a line that is not a record. */
  lines: (Link | null)[];
  /** Whether the last line has its line feed. */
  isWhole: boolean;
}

/** The lines of a stream, without their line feeds. A line is valid only until the next one is asked for. */
export async function* linesOf(
  chunks: AsyncIterable<Uint8Array>,
  path: string,
): AsyncGenerator<{ bytes: Uint8Array; isWhole: boolean }> {
  // A line that spans chunks is gathered here. One can have many megabytes, so the memory is used again.
  let room: Uint8Array = new Uint8Array(0);
  let held = 0;
  const gather = (part: Uint8Array): Uint8Array => {
    checkSize(`a line of ${path}`, held + part.length);
    if (held + part.length > room.length) room = concat([room.subarray(0, held)], 2 * (held + part.length));
    room.set(part, held);
    return room.subarray(0, held += part.length);
  };
  for await (const chunk of chunks) {
    let start = 0;
    for (let end; (end = chunk.indexOf(LINE_FEED, start)) >= 0; start = end + 1) {
      const rest = chunk.subarray(start, end);
      yield { bytes: held > 0 ? gather(rest) : rest, isWhole: true };
      held = 0;
    }
    gather(chunk.subarray(start));
  }
  if (held > 0) yield { bytes: room.subarray(0, held), isWhole: false };
}

/** The link for a record's stored bytes, or null if they do not start as a record does. */
export function linkFrom(bytes: Uint8Array, place: Pick<Link, "path" | "offset">): Link | null {
  const header = decodedOrNull(() => decodeRecordHeader(bytes));
  return header && { ...header, record_sha256: sha256(bytes), ...place, sizeBytes: bytes.length };
}

/** Streams a segment, and hashes each of its lines. Null if it is absent. */
export async function readSegment(store: Store, path: string): Promise<Segment | null> {
  const segment: Segment = { path, lines: [], isWhole: true };
  try {
    const chunks = await store.stream(path);
    if (!chunks) return null;
    let offset = 0;
    for await (const { bytes, isWhole } of linesOf(chunks, path)) {
      segment.lines.push(linkFrom(bytes, { path, offset }));
      segment.isWhole = isWhole;
      offset += bytes.length + 1;
    }
  } catch (error) {
    if (!isDamage(error)) throw error;
    segment.isWhole = false;
  }
  return segment;
}

/** Whether a segment holds exactly the records of `interval`. */
export function holdsExactly(segment: Segment, interval: { record_sha256: string | null }[]): boolean {
  const { lines, isWhole } = segment;
  return isWhole && lines.length === interval.length &&
    lines.every((line, i) => line?.record_sha256 === interval[i]!.record_sha256);
}
