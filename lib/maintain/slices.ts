/**
 * Cuts a content into slices, at places that its own bytes choose. Two versions of a file are then cut alike wherever
 * they agree, however much was inserted or removed before.
 */

import { sha256Bytes } from "../base/hash.ts";

const MIN_BYTES = 512 * 1024;
const MAX_BYTES = 2560 * 1024;
/** One place in 2^19 may be a cut, so that slices have 1 MiB on average. */
const CUT_SHIFT = 13;
/** A slice is known by this much of its start. */
const LIKENESS_BYTES = 128;

/** One slice. Slices of different versions that have the same `likeness` are probably alike. */
export interface Cut {
  sizeBytes: number;
  likeness: number;
}

/** A number that stands for a name, or for the start of a slice. A clash costs only some compression. */
export function likenessOf(...parts: (Uint8Array | string)[]): number {
  const [a, b, c, d] = sha256Bytes(...parts);
  return (a! << 22) | (b! << 14) | (c! << 6) | (d! >> 2);
}

let gear: Int32Array | undefined;

/** The length of the slice that `bytes` starts with. The rolling hash covers the last 32 bytes. */
function firstCut(bytes: Uint8Array): number {
  const table = gear ??= Int32Array.from({ length: 256 }, (_, i) => likenessOf(`${i}`) ^ (likenessOf(`-${i}`) << 16));
  const end = Math.min(bytes.length, MAX_BYTES);
  for (let at = MIN_BYTES - 32, hash = 0; at < end; at++) {
    hash = ((hash << 1) + table[bytes[at]!]!) | 0;
    if (hash >>> CUT_SHIFT === 0 && at >= MIN_BYTES) return at + 1;
  }
  return end;
}

/** The slices of a file of `sizeBytes`. The first is known by the file's name. */
export async function cutSlices(
  chunks: AsyncIterable<Uint8Array>,
  { name, sizeBytes }: { name: string; sizeBytes: number },
): Promise<Cut[]> {
  if (sizeBytes <= MIN_BYTES) {
    for await (const _ of chunks);
    return sizeBytes > 0 ? [{ sizeBytes, likeness: likenessOf(name) }] : [];
  }
  const cuts: Cut[] = [];
  const repeats = new Map<number, number>();
  const buffer = new Uint8Array(Math.min(sizeBytes + 1, 4 * MAX_BYTES));
  let filled = 0;
  const cutDownTo = (leftBytes: number): void => {
    let start = 0;
    while (filled - start > leftBytes) {
      const rest = buffer.subarray(start, filled);
      const likeness = likenessOf(cuts.length === 0 ? name : rest.subarray(0, LIKENESS_BYTES));
      const count = repeats.get(likeness) ?? 0;
      repeats.set(likeness, count + 1);
      cuts.push({ sizeBytes: firstCut(rest), likeness: count === 0 ? likeness : likenessOf(`${likeness} ${count}`) });
      start += cuts.at(-1)!.sizeBytes;
    }
    buffer.copyWithin(0, start, filled);
    filled -= start;
  };
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length;) {
      const part = chunk.subarray(at, at + buffer.length - filled);
      buffer.set(part, filled);
      [at, filled] = [at + part.length, filled + part.length];
      if (filled === buffer.length) cutDownTo(MAX_BYTES);
    }
  }
  cutDownTo(0);
  return cuts;
}
