/** Zstandard frames. Older Denos lack them, so the module is loaded, and looked at, only when one is needed. */

import type { ZstdOptions } from "node:zlib";
import { damaged, isDamage, unfinished } from "./errors.ts";

const LEVEL = 9;

/** Why this build cannot use Zstandard. */
export const NO_ZSTD = `this annals runs on Deno ${Deno.version.deno}, which has no Zstandard`;

/** Whether frames can be made and read here. */
export async function hasZstd(): Promise<boolean> {
  return "zstdCompressSync" in (await import("node:zlib")).default;
}

async function zstd(): Promise<typeof import("node:zlib")> {
  if (!await hasZstd()) throw unfinished(`Cannot use the archive: ${NO_ZSTD}`);
  return await import("node:zlib");
}

/** One frame, with a checksum, in which any part of `bytes` can refer to any earlier one. */
export async function compressFrame(bytes: Uint8Array): Promise<Uint8Array> {
  const { zstdCompressSync, constants } = await zstd();
  const params = {
    [constants.ZSTD_c_compressionLevel]: LEVEL,
    [constants.ZSTD_c_windowLog]: Math.min(27, Math.max(10, Math.ceil(Math.log2(bytes.length)))),
    [constants.ZSTD_c_enableLongDistanceMatching]: 1,
    [constants.ZSTD_c_checksumFlag]: 1,
  };
  return zstdCompressSync(bytes, { params, pledgedSrcSize: bytes.length, chunkSize: 1024 * 1024 } as ZstdOptions);
}

/** What a frame holds, which must be exactly `sizeBytes`. Unpacking stops there. */
export async function decompressFrame(frame: Uint8Array, sizeBytes: number): Promise<Uint8Array> {
  return (await unpacker())(frame, new Uint8Array(sizeBytes));
}

/**
 * The layer below `node:zlib`'s streams, which npm packages such as pngjs call too. Only it can write to memory that is
 * used again, and fresh memory takes twice as long to get as to fill.
 */
interface Decoder {
  _handle: { writeSync(flush: number, ...spans: [Uint8Array, number, number, Uint8Array, number, number]): void };
  /** How much room, and how much input, the last write left. */
  _writeState: [number, number];
  errored: Error | null;
  on(event: "error", listener: () => void): void;
  close(): void;
}

/** A function that unpacks a frame `into` memory, which it must fill exactly. */
export async function unpacker(): Promise<(frame: Uint8Array, into: Uint8Array) => Uint8Array> {
  const { createZstdDecompress, constants } = await zstd();
  return (frame, into) => {
    const decoder = createZstdDecompress() as unknown as Decoder;
    decoder.on("error", () => {});
    let unread = frame;
    const fill = (room: Uint8Array): number => {
      decoder._handle.writeSync(constants.ZSTD_e_end, unread, 0, unread.length, room, 0, room.length);
      if (decoder.errored) throw decoder.errored;
      const [roomLeft, inputLeft] = decoder._writeState;
      unread = unread.subarray(unread.length - inputLeft);
      return room.length - roomLeft;
    };
    try {
      const stated = `than the ${into.length} bytes stated`;
      if (fill(into) < into.length) throw damaged(`a frame unpacks to less ${stated}`);
      if (fill(new Uint8Array(1)) > 0) throw damaged(`a frame unpacks to more ${stated}`);
      return into;
    } catch (error) {
      // A TypeError would mean that the decoder has changed, and says nothing of the frame.
      throw isDamage(error) || error instanceof TypeError ? error : damaged("a frame does not unpack");
    } finally {
      decoder.close();
    }
  };
}
