/** Reads one pack. Nothing that it says is trusted: callers check what it gives against a hash from the chain. */

import { present } from "../base/assert.ts";
import { allocate } from "../base/bytes.ts";
import { takeTurn } from "../base/concurrent.ts";
import { bytesOf, checkSize } from "../base/content.ts";
import { AnnalsError, damaged, isDamage } from "../base/errors.ts";
import { type Hasher, hasher } from "../base/hash.ts";
import { FRAMES_AHEAD } from "../base/limits.ts";
import type { Observer } from "../base/progress.ts";
import { decompressFrame, unpacker } from "../base/zstd.ts";
import {
  decodePackIndex,
  decodeTrailer,
  type ListedPack,
  MAX_FRAME_BYTES,
  type PackedEdition,
  type PackIndex,
  packSha256,
  TRAILER_BYTES,
} from "../format/pack.ts";
import { packPath } from "../format/paths.ts";
import type { Store } from "../store/store.ts";
import { readsAhead } from "../store/traits.ts";

/** One read of this much usually has the index as well as the trailer. */
const TAIL_BYTES = 64 * 1024;
const FRAMES_KEPT = 2;

/** Sets an entry as the newest of a cache, and drops the oldest entries past `most`. */
export function keepRecent<K, V>(cache: Map<K, V>, { key, value, most }: { key: K; value: V; most: number }): V {
  cache.delete(key);
  cache.set(key, value);
  for (const old of [...cache.keys()].slice(0, -most)) cache.delete(old);
  return value;
}

/** A pack is not there, or no longer. A later one may have its contents. */
export class PackGone extends AnnalsError {
  constructor(path: string) {
    super("unfinished", `Cannot read ${path}: it has gone`);
  }
}

/** What `action` gives, or null if its pack has gone. */
export async function unlessGone<T>(action: () => Promise<T>): Promise<T | null> {
  try {
    return await action();
  } catch (error) {
    if (error instanceof PackGone) return null;
    throw error;
  }
}

/** What came of unpacking a whole pack. */
export interface PackProof {
  /** The hashes of the contents that did not come out right. */
  bad: Set<string>;
  /** What is wrong with the pack, if anything is. */
  fault: string | null;
}

async function readRange(
  store: Store,
  path: string,
  [offset, sizeBytes]: [number, number, ...number[]],
): Promise<Uint8Array> {
  const bytes = await store.read(path, { range: { offset, sizeBytes } });
  if (!bytes) throw new PackGone(path);
  if (bytes.length !== sizeBytes) throw damaged("it has been cut short");
  return bytes;
}

/** A frame in memory, or why it does not unpack. */
interface Unpacked {
  bytes: Uint8Array;
  damage?: AnnalsError;
}

/** An open pack. Damage that it throws does not name it. */
export class Pack {
  /** The frames that were read last, oldest first. A new one takes over the memory of the one that it displaces. */
  #frames = new Map<number, Unpacked>();
  #reading = new Map<number, Promise<Uint8Array>>();
  #ahead = new Map<number, Promise<Uint8Array | null>>();

  private constructor(
    readonly store: Store,
    readonly place: { path: string; name: string; size: number },
    readonly index: PackIndex,
  ) {}

  /** Reads the index of the pack `name` in a product's folder. Giving its `size` saves a request. */
  static async open(store: Store, productId: string, listed: { name: string; size?: number }): Promise<Pack> {
    const path = packPath(productId, listed.name);
    const size = listed.size ?? await store.size(path);
    if (size === null) throw new PackGone(path);
    const tailAt = Math.max(0, size - TAIL_BYTES);
    const tail = size > TRAILER_BYTES ? await readRange(store, path, [tailAt, size - tailAt]) : new Uint8Array();
    const [offset, storedBytes, sizeBytes] = decodeTrailer(tail.subarray(-TRAILER_BYTES), size);
    const stored = offset >= tailAt
      ? tail.subarray(offset - tailAt, -TRAILER_BYTES)
      : await readRange(store, path, [offset, storedBytes]);
    const index = decodePackIndex(await decompressFrame(stored, sizeBytes), offset);
    return new Pack(store, { path, name: listed.name, size }, index);
  }

  /** Its entry in `packs.json`. */
  get listed(): ListedPack {
    const [{ name, size }, { product_id, editions }] = [this.place, this.index];
    return { name, size, product_id, editions: editions.map(({ edition_id }) => edition_id) };
  }

  /** Whether its index names an edition and its manifest. No bytes are checked. */
  lists({ edition_id, manifest_sha256 }: Omit<PackedEdition, "size">): boolean {
    return !!this.index.contents[manifest_sha256] &&
      this.index.editions.some((own) => own.manifest_sha256 === manifest_sha256 && own.edition_id === edition_id);
  }

  /** The size that its index gives for a content, or null if it has none with this hash. */
  sizeOf(sha256: string): number | null {
    return this.index.contents[sha256]?.reduce((sum, slice) => sum + slice[2], 0) ?? null;
  }

  /** The number of the frame in which a content starts, if it has that content and it is not empty. */
  firstFrameOf(sha256: string): number | undefined {
    return this.index.contents[sha256]?.[0]?.[0];
  }

  /** A frame as it is stored. */
  async stored(n: number): Promise<Uint8Array> {
    const ahead = this.#ahead.get(n);
    this.#ahead.delete(n);
    return await ahead ?? await readRange(this.store, this.place.path, this.#frameEntry(n));
  }

  /** Fills `into` from `offset` of a frame. The last few are kept, with their damage. */
  async copy(n: number, { offset, into }: { offset: number; into: Uint8Array }): Promise<void> {
    let frame = this.#frames.get(n);
    if (!frame) {
      const [stored, unpack] = await Promise.all([this.#storedOnce(n), unpacker(), takeTurn()]);
      // Nothing is awaited from here on, so no other reader can take the frame's memory.
      frame = this.#frames.get(n) ?? { bytes: this.#roomFor(n) };
      try {
        if (!this.#frames.has(n)) unpack(stored, frame.bytes);
      } catch (error) {
        if (!isDamage(error)) throw error;
        frame.damage = error;
      }
    }
    keepRecent(this.#frames, { key: n, value: frame, most: FRAMES_KEPT });
    if (frame.damage) throw frame.damage;
    into.set(frame.bytes.subarray(offset, offset + into.length));
  }

  /** Lets go of the frames that it has kept. */
  forget(): void {
    this.#frames.clear();
    this.#ahead.clear();
  }

  /** A content that it has, from `offset` on. A chunk is valid only until the next is asked for. */
  async *chunks(sha256: string, offset = 0): AsyncGenerator<Uint8Array> {
    const slices = present(this.index.contents[sha256], "a content of a pack");
    const room = allocate(slices.reduce((most, slice) => Math.max(most, slice[2]), 0));
    for (const [i, [n, at, sizeBytes]] of slices.entries()) {
      if (offset < sizeBytes) {
        this.#fetchAhead(slices.slice(i, i + FRAMES_AHEAD).map(([n]) => n));
        const into = room.subarray(offset, sizeBytes);
        await this.copy(n, { offset: at + offset, into });
        yield into;
      }
      offset = Math.max(0, offset - sizeBytes);
    }
  }

  /** A content that it has, which is small enough to be read whole. */
  async read(sha256: string): Promise<Uint8Array> {
    checkSize("a manifest in it", present(this.sizeOf(sha256), "a content of a pack"));
    return await bytesOf(this.chunks(sha256));
  }

  /** Reads it all again from the store, hashes it, unpacks it, and hashes each content. */
  async prove({ onProgress }: Observer = {}): Promise<PackProof> {
    const { frames, contents } = this.index;
    const proof: PackProof = { bad: new Set(), fault: null };
    // Each content waits at the frame of its next slice.
    const waiting = frames.map((): { sha256: string; next: number; hash?: Hasher }[] => []);
    for (const sha256 in contents) {
      const first = contents[sha256]![0];
      if (first) waiting[first[0]]!.push({ sha256, next: 0 });
      else if (hasher().digest("hex") !== sha256) proof.bad.add(sha256);
    }
    const [whole, unpack, room] = [hasher(), await unpacker(), this.#newRoom()];
    const visit = async (n: number, isFirst: boolean): Promise<void> => {
      const here = waiting[n]!;
      try {
        if (isFirst) this.#fetchAhead(Array.from({ length: FRAMES_AHEAD }, (_, i) => n + i));
        const stored = await this.stored(n);
        if (isFirst) whole.update(stored);
        await takeTurn();
        const bytes = here.length > 0 ? unpack(stored, room.subarray(0, this.#frameEntry(n)[2])) : stored;
        // The list grows while it is walked, when a content's next slice is in this frame too.
        for (const content of here) {
          const slices = contents[content.sha256]!;
          const [, at, sizeBytes] = slices[content.next++]!;
          (content.hash ??= hasher()).update(bytes.subarray(at, at + sizeBytes));
          if (content.next < slices.length) waiting[slices[content.next]![0]]!.push(content);
          else if (content.hash.digest("hex") !== content.sha256) proof.bad.add(content.sha256);
        }
      } catch (error) {
        if (!isDamage(error)) throw error;
        proof.fault ??= error.message;
        for (const { sha256 } of here) proof.bad.add(sha256);
      }
      waiting[n] = [];
      if (isFirst) onProgress?.(`Checking a pack of ${this.index.product_id}`, { done: n + 1, total: frames.length });
    };
    this.forget();
    for (let pass = 0; pass === 0 || waiting.some((here) => here.length > 0); pass++) {
      for (const n of frames.keys()) if (pass === 0 || waiting[n]!.length > 0) await visit(n, pass === 0);
    }
    const { path, name, size } = this.place;
    const end = frames.reduce((sum, frame) => sum + frame[1], 0);
    // One byte more is asked for, in case the pack is longer than it was said to be.
    const rest = await this.store.read(path, { range: { offset: end, sizeBytes: size - end + 1 } });
    if (!rest) throw new PackGone(path);
    whole.update(rest);
    if (proof.bad.size > 0) proof.fault ??= "what it holds does not have the hashes that its index gives";
    if (whole.digest("hex") !== packSha256(name)) proof.fault ??= "it does not have the hash in its name";
    return proof;
  }

  /** Readers that want one frame at the same time share a request. */
  #storedOnce(n: number): Promise<Uint8Array> {
    const reading = this.#reading.get(n) ?? this.stored(n).finally(() => this.#reading.delete(n));
    this.#reading.set(n, reading);
    return reading;
  }

  /** Memory for any of its frames. The system provides only as much of it as is used. */
  #newRoom(): Uint8Array {
    return new Uint8Array(this.index.frames.reduce((most, frame) => Math.max(most, frame[2]), 0));
  }

  #roomFor(n: number): Uint8Array {
    const [oldest] = this.#frames.size < FRAMES_KEPT ? [] : this.#frames;
    if (oldest) this.#frames.delete(oldest[0]);
    return new Uint8Array((oldest?.[1].bytes ?? this.#newRoom()).buffer, 0, this.#frameEntry(n)[2]);
  }

  /** Decoding the index has checked that every slice is in a frame that exists. */
  #frameEntry(n: number): PackIndex["frames"][number] {
    return present(this.index.frames[n], "a frame of a pack");
  }

  #fetchAhead(wanted: number[]): void {
    if (readsAhead(this.store, FRAMES_AHEAD) === 0) return;
    for (const n of this.#ahead.keys()) if (!wanted.includes(n)) this.#ahead.delete(n);
    let budgetBytes = MAX_FRAME_BYTES;
    for (const n of wanted) {
      const frame = this.index.frames[n];
      if (!frame || (budgetBytes -= frame[1]) < 0) return;
      if (this.#ahead.has(n) || this.#reading.has(n) || this.#frames.has(n)) continue;
      // A failure is met again, and reported, when the frame's turn comes.
      this.#ahead.set(n, readRange(this.store, this.place.path, frame).catch(() => null));
    }
  }
}
