/** The Merkle tree of RFC 9162, over SHA-256. No I/O. */

import { present } from "../base/assert.ts";
import { sha256Bytes } from "../base/hash.ts";

/** The length of every hash in a tree. */
export const HASH_BYTES = 32;

const LEAF_PREFIX = Uint8Array.of(0);
const NODE_PREFIX = Uint8Array.of(1);

/** Where an entry is in a tree, and the hashes that join it to the root. */
export interface Inclusion {
  /** From 0. */
  index: number;
  /** From the entry's sibling up to a child of the root. */
  path: Uint8Array[];
}

/** The hash that stands for an entry in a tree. */
export function entryHash(entry: Uint8Array): Uint8Array {
  return sha256Bytes(LEAF_PREFIX, entry);
}

function nodeHash(left: Uint8Array, right: Uint8Array): Uint8Array {
  return sha256Bytes(NODE_PREFIX, left, right);
}

/** The largest power of two below `size`, which is at least 2. */
function leftSize(size: number): number {
  let left = 1;
  while (left * 2 < size) left *= 2;
  return left;
}

/** The root of the tree whose entries have these hashes. */
export function treeHash(entryHashes: Uint8Array[]): Uint8Array {
  if (entryHashes.length <= 1) return entryHashes[0] ?? sha256Bytes();
  const split = leftSize(entryHashes.length);
  return nodeHash(treeHash(entryHashes.slice(0, split)), treeHash(entryHashes.slice(split)));
}

/** All that must be kept of a tree to go on adding to it: the roots of its largest whole subtrees, in order. */
export interface Frontier {
  size: number;
  subtrees: Uint8Array[];
}

/** The frontier after more entries, by their hashes. */
export function extended(frontier: Frontier, entryHashes: Uint8Array[]): Frontier {
  let { size } = frontier;
  const subtrees = [...frontier.subtrees];
  for (let hash of entryHashes) {
    // As in adding 1 in binary: each 1 at the end of the size is a subtree that joins the new one.
    for (let rest = size; rest % 2 === 1; rest = (rest - 1) / 2) {
      hash = nodeHash(present(subtrees.pop(), "a subtree"), hash);
    }
    subtrees.push(hash);
    size++;
  }
  return { size, subtrees };
}

/** The root of a tree that is not empty, from its frontier. */
export const frontierHash = ({ subtrees }: Frontier): Uint8Array =>
  subtrees.reduceRight((right, left) => nodeHash(left, right));

/** The ranges of entries under each sibling on the way from an entry up to the root. */
function siblingsOf(index: number, size: number): { start: number; end: number }[] {
  const siblings = [];
  for (let start = 0, end = size; end - start > 1;) {
    const split = start + leftSize(end - start);
    if (index < split) {
      siblings.push({ start: split, end });
      end = split;
    } else {
      siblings.push({ start, end: split });
      start = split;
    }
  }
  return siblings.reverse();
}

/** The proof that the entry at `index` is in the tree. */
export function proveInclusion(entryHashes: Uint8Array[], index: number): Inclusion {
  const siblings = siblingsOf(index, entryHashes.length);
  return { index, path: siblings.map(({ start, end }) => treeHash(entryHashes.slice(start, end))) };
}

/** The root that a proof leads to from an entry's hash, or null if it cannot belong to a tree of `size` entries. */
export function provenRoot(hash: Uint8Array, { index, path, size }: Inclusion & { size: number }): Uint8Array | null {
  const siblings = siblingsOf(index, size);
  if (index < 0 || index >= size || path.length !== siblings.length) return null;
  for (const [i, { start }] of siblings.entries()) {
    hash = start > index ? nodeHash(hash, path[i]!) : nodeHash(path[i]!, hash);
  }
  return hash;
}
