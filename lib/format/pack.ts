/** A pack's name, index and trailer, and the list of a product's packs. */

import { concat, sameBytes, toBytes } from "../base/bytes.ts";
import { damaged } from "../base/errors.ts";
import { padded } from "./paths.ts";
import { encodeStored, is, isObject, knownFields, parseStored, type Shape, type Test } from "./shape.ts";

/** The most that a frame may unpack to. */
export const MAX_FRAME_BYTES = 64 * 1024 * 1024;
/** The most that an index may unpack to. */
export const MAX_INDEX_BYTES = 256 * 1024 * 1024;
/** The least size of any slice but a file's last. With tiny ones, a forged index could keep readers unpacking. */
const MIN_SLICE_BYTES = 256 * 1024;
/** The size of the trailer. */
export const TRAILER_BYTES = 46;

/** A skippable frame's magic number, and the size of the rest of the trailer. */
const TRAILER_START = Uint8Array.of(0x50, 0x2a, 0x4d, 0x18, TRAILER_BYTES - 8, 0, 0, 0);

/** Where a frame is in its pack, and what it unpacks to. */
export type PackFrame = [offset: number, storedBytes: number, sizeBytes: number];

/** Part of a content, as a range of an unpacked frame. `likeness` and `group` only help the next packer to place its own. */
export type Slice = [frame: number, offset: number, sizeBytes: number, likeness?: number, group?: number];

/** An edition in a pack. */
export interface PackedEdition {
  edition_id: string;
  manifest_sha256: string;
  /** The size of its manifest and its own files together. */
  size: number;
}

/** What a pack says of itself. */
export interface PackIndex {
  product_id: string;
  editions: PackedEdition[];
  frames: PackFrame[];
  /** The slices of each manifest and file, by its hash. */
  contents: Record<string, Slice[]>;
}

/** What `packs.json` says of one pack. */
export interface ListedPack {
  name: string;
  size: number;
  /** Two products share a folder if their ids differ only in case, and the disk ignores that. */
  product_id: string;
  editions: string[];
}

/** Whether a name in a product's folder is a pack's. */
export const isPackName = (name: unknown): boolean =>
  typeof name === "string" && /^\d{12}\.[0-9a-f]{64}\.pack$/.test(name);

/** The name of a pack that comes after every one of `others`. */
export function nextPackName(others: string[], sha256: string): string {
  return `${padded(others.reduce((highest, name) => Math.max(highest, parseInt(name, 10)), 0) + 1)}.${sha256}.pack`;
}

/** The hash that a pack's name promises. */
export const packSha256 = (name: string): string => name.slice(13, 77);

/** Writes the frame that ends a pack. */
export function encodeTrailer(index: { storedBytes: number; sizeBytes: number }): Uint8Array {
  return concat([TRAILER_START, toBytes(`annals-pack ${padded(index.storedBytes)} ${padded(index.sizeBytes)}\n`)]);
}

/** Whether sizes are those of a frame that may be unpacked. Zstandard adds far less than this to any data. */
const fits = (storedBytes: number, sizeBytes: number, maxBytes: number): boolean =>
  storedBytes > 0 && sizeBytes > 0 && sizeBytes <= maxBytes && storedBytes <= 1024 + sizeBytes * 1.01;

/** Where the index is, in a pack of `packBytes` that ends with `trailer`. */
export function decodeTrailer(trailer: Uint8Array, packBytes: number): PackFrame {
  const match = /^annals-pack (\d{12}) (\d{12})\n$/.exec(String.fromCharCode(...trailer.subarray(8)));
  if (!match || !sameBytes(trailer.subarray(0, 8), TRAILER_START)) throw damaged("it does not end as a pack does");
  const [storedBytes, sizeBytes] = [Number(match[1]), Number(match[2])];
  const offset = packBytes - TRAILER_BYTES - storedBytes;
  if (offset < 0 || !fits(storedBytes, sizeBytes, MAX_INDEX_BYTES)) throw damaged("its index's size is past the limit");
  return [offset, storedBytes, sizeBytes];
}

const areCounts: Test = (value) => Array.isArray(value) && value.length >= 3 && value.every(is.count);

const INDEX_SHAPE: Shape<PackIndex> = {
  product_id: is.text,
  editions: is.listOf(is.object<PackedEdition>({ edition_id: is.text, manifest_sha256: is.sha256, size: is.count })),
  frames: is.listOf(areCounts),
  contents: isObject,
};

/** Reads the index that follows `framesBytes` of frames. They must fill that space, and slices must fill them. */
export function decodePackIndex(bytes: Uint8Array, framesBytes: number): PackIndex {
  const index = knownFields(parseStored(bytes, 1), INDEX_SHAPE);
  let end = 0;
  for (const [offset, storedBytes, sizeBytes] of index.frames) {
    if (!fits(storedBytes, sizeBytes, MAX_FRAME_BYTES)) throw damaged("a frame's size is past the limit");
    end = offset === end ? end + storedBytes : NaN;
  }
  if (end !== framesBytes) throw damaged("its frames do not fill it");

  const [byFrame, areSlices] = [index.frames.map((): Slice[] => []), is.listOf(areCounts)];
  for (const hash in index.contents) {
    const slices = index.contents[hash]!;
    const isValid = is.sha256(hash) && areSlices(slices) &&
      slices.every((slice, i) =>
        slice[2] >= (i < slices.length - 1 ? MIN_SLICE_BYTES : 1) && byFrame[slice[0]]?.push(slice)
      );
    if (!isValid) throw damaged('its "contents" is not valid');
  }
  byFrame.forEach((slices, n) => {
    const end = slices.sort((a, b) => a[1] - b[1]).reduce((at, slice) => slice[1] === at ? at + slice[2] : NaN, 0);
    if (end !== index.frames[n]![2]) throw damaged("its slices do not fill their frames");
  });
  if (!index.editions.every(({ manifest_sha256 }) => index.contents[manifest_sha256])) {
    throw damaged("it lacks the manifest of one of its editions");
  }
  return index;
}

const LISTED_SHAPE: Shape<ListedPack> = {
  name: isPackName,
  size: is.count,
  product_id: is.text,
  editions: is.listOf(is.text),
};

/** Reads `packs.json`. */
export function decodePackList(bytes: Uint8Array): ListedPack[] {
  return knownFields<{ packs: unknown[] }>(parseStored(bytes, 1), { packs: Array.isArray }).packs
    .map((pack) => knownFields(pack, LISTED_SHAPE));
}

/** Writes `packs.json`. */
export function encodePackList(packs: ListedPack[]): Uint8Array {
  return encodeStored({ packs });
}
