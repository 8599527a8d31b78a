/** Zstandard frames. Older Denos lack them, so the module is loaded, and looked at, only when one is needed. */

import type { ZstdOptions } from "node:zlib";
import { sleep } from "./concurrent.ts";
import { damaged, unfinished } from "./errors.ts";

const LEVEL = 9;
const LARGE_BYTES = 4 * 1024 * 1024;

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
  const { zstdDecompressSync } = await zstd();
  // Earlier frames are freed only by tasks of the collector, which a loop of settled promises never lets run.
  if (sizeBytes > LARGE_BYTES) await sleep(0);
  let bytes: Uint8Array;
  try {
    bytes = zstdDecompressSync(frame, { maxOutputLength: sizeBytes, chunkSize: sizeBytes + 64 });
  } catch (error) {
    const isLarger = (error as { code?: string }).code === "ERR_BUFFER_TOO_LARGE";
    throw damaged(isLarger ? `a frame unpacks to more than the ${sizeBytes} bytes stated` : "a frame does not unpack");
  }
  if (bytes.length !== sizeBytes) throw damaged(`a frame unpacks to less than the ${sizeBytes} bytes stated`);
  return bytes;
}
