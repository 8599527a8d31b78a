/** Fetches records, from their own objects or from segments, with no listing. */

import { toText } from "../base/bytes.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import { damaged, unlessDamaged } from "../base/errors.ts";
import { damageFrom, type Finding, finding, isFinding } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { mayHave } from "../format/json.ts";
import { recordPath, type RootId, sameRoot, segmentPath, versionName } from "../format/paths.ts";
import { decodeRecord, type HistoryRecord } from "../format/record.ts";
import { reading } from "../format/shape.ts";
import type { Store } from "../store/store.ts";
import type { Link } from "./link.ts";
import { readOrNull } from "./objects.ts";
import { linkFrom, readSegment, type Segment } from "./segment.ts";

/** Records are fetched this much at a time. It is small, since a reader may stop at any of them. */
const FETCH_BYTES = 2 * 1024 * 1024;

/** A record to look for. */
export interface Wanted {
  id: RootId;
  /** The `seq` that opens its interval, if that is known. */
  segment: number | null;
  /** The hash that the next record gives for it, if there is one. */
  sha256: string | null;
}

/** The record of a root, whatever its hash. */
export const recordOf = (id: RootId, segment: number | null = null): Wanted => ({ id, segment, sha256: null });

/** A record's header from its own object, or null if that is absent or cannot be read. */
export function readOwn(store: Store, id: RootId): Promise<Link | null> {
  const path = recordPath(id);
  return readOrNull(store, path, (bytes) => linkFrom(bytes, { path, offset: null }));
}

/** What a {@link RecordFinder} keeps of what it reads. */
export interface FinderOptions {
  /** Gets each segment that is read, by its path. */
  segments?: Map<string, Segment>;
  /** Records from their own objects keep their bytes until they come to this much, so that each is fetched once. */
  maxHeldBytes?: number;
}

/** Looks records up, and remembers the last segment that it read. */
export class RecordFinder {
  #segmentPath = "";
  #segment: Segment | null = null;
  #heldBytes = 0;

  constructor(readonly store: Store, readonly options: FinderOptions = {}) {}

  /** The record from wherever a good copy is, or a finding. In a closed interval the segment is tried first. */
  async find(wanted: Wanted, { isClosed = false } = {}): Promise<Link | Finding> {
    const { id } = wanted;
    const fits = (link: Link | null | undefined): link is Link =>
      !!link && sameRoot(link, id) && (wanted.sha256 === null || link.record_sha256 === wanted.sha256);
    const lineIn = (segment: Segment | null): Link | null | undefined => {
      const expected = segment?.lines[id.seq - wanted.segment!];
      return fits(expected) ? expected : segment?.lines.find(fits);
    };

    const early = isClosed ? lineIn(await this.#segmentOf(wanted, { lookAgain: false })) : null;
    if (early) return early;
    const path = recordPath(id);
    const bytes = await unlessDamaged(() => this.store.read(path), false as const);
    const own = bytes ? linkFrom(bytes, { path, offset: null }) : null;
    if (fits(own)) {
      if ((this.#heldBytes += own.sizeBytes) <= (this.options.maxHeldBytes ?? 0)) own.bytes = bytes as Uint8Array;
      return own;
    }
    // A segment is created before its records go, so a record that has just gone is there by now.
    const segment = await this.#segmentOf(wanted, { lookAgain: true });
    const line = lineIn(segment);
    if (line) return line;

    const name = `the record of version ${versionName(id)}`;
    if (bytes === null) {
      if (segment) {
        return finding("segment-damaged", { path: segment.path, message: `${name} is missing from it, or damaged` });
      }
      const where = isClosed && wanted.segment !== null
        ? `, and so is ${segmentPath({ ...id, seq: wanted.segment })}`
        : "";
      return finding("record-missing", { path, message: `${name} is missing${where}` });
    }
    const why = !own
      ? "cannot be read"
      : sameRoot(own, id)
      ? "does not have the hash that the next record gives"
      : "is for another version";
    return finding("record-damaged", { path, message: `${name} ${why}` });
  }

  async #segmentOf({ id, segment }: Wanted, { lookAgain }: { lookAgain: boolean }): Promise<Segment | null> {
    if (segment === null) return null;
    const path = segmentPath({ ...id, seq: segment });
    if (path !== this.#segmentPath || (lookAgain && !this.#segment)) {
      this.#segment = await readSegment(this.store, path);
      this.#segmentPath = path;
      if (this.#segment) this.options.segments?.set(path, this.#segment);
    }
    return this.#segment;
  }
}

/** The stored bytes of each record, in the order given. */
export async function* recordBytes<L extends Link>(store: Store, links: L[]): AsyncGenerator<[L, Uint8Array]> {
  for (let start = 0, end = 0; start < links.length; start = end) {
    let sizeBytes = 0;
    while (end < links.length && sizeBytes < FETCH_BYTES && inSameObject(links[start]!, links[end]!)) {
      sizeBytes += links[end++]!.sizeBytes;
    }
    const batch = links.slice(start, end);
    const fetched = batch[0]!.offset === null
      ? await mapConcurrent(batch, store.concurrency, async (link) => link.bytes ?? await store.read(link.path))
      : await readLines(store, batch);
    for (const [i, link] of batch.entries()) {
      const bytes = fetched[i];
      // Bytes that a link keeps were hashed when it was made.
      const isRight = bytes && (link.bytes || sha256(bytes) === link.record_sha256);
      yield [link, isRight ? bytes : await fetchAgain(store, link)];
    }
  }
}

/** Whether two records can be fetched together: both from their own objects, or from nearby in one segment. */
function inSameObject(a: Link, b: Link): boolean {
  if (a.offset === null || b.offset === null) return a.offset === b.offset;
  return a.path === b.path && Math.abs(a.offset - b.offset) < FETCH_BYTES;
}

async function readLines(store: Store, links: Link[]): Promise<(Uint8Array | undefined)[]> {
  const offset = Math.min(...links.map((link) => link.offset!));
  const sizeBytes = Math.max(...links.map((link) => link.offset! + link.sizeBytes)) - offset;
  const bytes = await store.read(links[0]!.path, { range: { offset, sizeBytes } });
  return links.map((link) => bytes?.subarray(link.offset! - offset, link.offset! - offset + link.sizeBytes));
}

/** Fetches a record that has moved since it was found, as when an expiry has swept its own object. */
async function fetchAgain(store: Store, link: Link): Promise<Uint8Array> {
  const found = await new RecordFinder(store).find({ id: link, segment: link.segment, sha256: link.record_sha256 });
  if (isFinding(found)) throw damageFrom(found);
  const [bytes] = found.offset === null ? [await store.read(found.path)] : await readLines(store, [found]);
  if (bytes && sha256(bytes) === link.record_sha256) return bytes;
  throw damaged(`Cannot read ${found.path}: it changed while it was being read`);
}

/** Each whole record, in the order given. Given a `word`, it may skip records that do not hold it, to save parsing. */
export async function* readRecords<L extends Link>(
  store: Store,
  links: L[],
  word?: string,
): AsyncGenerator<[L, HistoryRecord]> {
  for await (const [link, bytes] of recordBytes(store, links)) {
    if (word !== undefined && !mayHave(reading(link.path, () => toText(bytes)), word)) continue;
    yield [link, reading(link.path, () => decodeRecord(bytes))];
  }
}
