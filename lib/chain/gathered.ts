/** A checkpoint's leaves, gathered into one object. It is a hint: a reader knows a leaf in it only by its hash. */

import { Buffer } from "node:buffer";
import { concat } from "../base/bytes.ts";
import { AnnalsError } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { compressFrame, decompressFrame } from "../base/zstd.ts";
import { gatheredPath, type VersionId } from "../format/paths.ts";
import type { Store } from "../store/store.ts";

/** Fewer leaves than this are as quick to read one by one. */
export const MIN_GATHERED_LEAVES = 100;
/** The most that the object may unpack to. The leaves that do not fit are left out. */
export const MAX_GATHERED_BYTES = 96 * 1024 * 1024;

/** The names of a leaf's fields alone take this much. */
const MIN_LEAF_BYTES = 64;
/** It comes before each leaf, and no JSON text can hold it. */
const SEPARATOR = 0x1e;
/** The start of a skippable frame of four bytes, which are the unpacked size. */
const SIZE_FRAME = [0x50, 0x2a, 0x4d, 0x18, 4, 0, 0, 0];
const FRAME_AT = SIZE_FRAME.length + 4;

/** The object that holds these leaves. */
export async function encodeGathered(leaves: Uint8Array[]): Promise<Uint8Array> {
  const separator = new Uint8Array([SEPARATOR]);
  const content = concat(leaves.flatMap((leaf) => [separator, leaf]));
  const bytes = concat([new Uint8Array([...SIZE_FRAME, 0, 0, 0, 0]), await compressFrame(content)]);
  new DataView(bytes.buffer).setUint32(SIZE_FRAME.length, content.length, true);
  return bytes;
}

/** What is gathered for a checkpoint, by the hash that each leaf really has. Nothing, if the object cannot be read. */
export async function readGathered(store: Store, checkpoint: VersionId): Promise<Map<string, Uint8Array>> {
  const leaves = new Map<string, Uint8Array>();
  const content = await unpack(store, gatheredPath(checkpoint)).catch((error) => {
    if (!(error instanceof AnnalsError)) throw error;
  });
  if (!content) return leaves;
  // A Buffer's search is native, and several times faster than an array's.
  const searched = Buffer.from(content.buffer, content.byteOffset, content.length);
  for (let start = 1, end; start < content.length; start = end + 1) {
    end = searched.indexOf(SEPARATOR, start);
    if (end < 0) end = content.length;
    // Otherwise a small object of separators alone would take minutes.
    if (end - start < MIN_LEAF_BYTES) break;
    const leaf = content.subarray(start, end);
    leaves.set(sha256(leaf), leaf);
  }
  return leaves;
}

async function unpack(store: Store, path: string): Promise<Uint8Array | null> {
  const bytes = await store.read(path);
  if (!bytes || bytes.length < FRAME_AT) return null;
  const sizeBytes = new DataView(bytes.buffer, bytes.byteOffset).getUint32(SIZE_FRAME.length, true);
  return sizeBytes > 0 && sizeBytes <= MAX_GATHERED_BYTES
    ? await decompressFrame(bytes.subarray(FRAME_AT), sizeBytes)
    : null;
}
