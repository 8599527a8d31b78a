/** Sends a large object in parts, several at once, through a fixed amount of memory. */

import { present } from "../../base/assert.ts";
import { concat } from "../../base/bytes.ts";
import { mapConcurrent } from "../../base/concurrent.ts";
import { chunksOf } from "../../base/content.ts";
import { refused } from "../../base/errors.ts";
import { Slots } from "../http/request.ts";
import type { NewObject } from "../store.ts";

/** Content up to this size needs no turn at the shared memory. */
const SMALL_BYTES = 1024 * 1024;
/** How many parts of the usual size all of a store's uploads may hold. Of larger parts they may hold fewer, and at least two. */
const PARTS_AT_ONCE = 8;
/** No part is larger than this many of the usual size. */
const MAX_PART_FACTOR = 64;
/** Parts of one object that the service is asked to copy at once. Many objects may be copied side by side. */
const COPIES_AT_ONCE = 4;

/** How a cloud takes parts. Those of one upload have one size, as R2 demands: `partBytes`, or a multiple of it. */
export interface PartLimits {
  maxParts: number;
  partBytes: number;
}

/** The requests that write one object. Bytes are valid only until the request that is given them has ended. */
export interface Upload<R> {
  /** Writes content that fits in one part. */
  whole(bytes: Uint8Array): Promise<R>;
  /** Sends a part, and gives the name by which `finish` will know it. */
  part(index: number, bytes: Uint8Array): Promise<string>;
  /** Makes the parts one visible object. */
  finish(names: string[]): Promise<R>;
}

interface Room {
  bytes: Uint8Array;
  free(): void;
}

/** Makes all the uploads of one store. */
export class Uploader {
  #slots = new Slots(PARTS_AT_ONCE);
  #spare: Uint8Array[] = [];

  constructor(readonly limits: PartLimits) {}

  /** No request is still under way when it ends. */
  async send<R>({ path, content }: NewObject, upload: Upload<R>): Promise<R> {
    const { maxParts, partBytes } = this.limits;
    if (content instanceof Uint8Array && content.length <= partBytes) return await upload.whole(content);
    const sizeBytes = content instanceof Uint8Array ? content.length : content.sizeBytes;
    const factor = Math.ceil((sizeBytes || 1) / (maxParts * partBytes));
    const tooLarge = (): Error => refused(`Cannot write ${path}: it is too large to upload`);
    if (factor > MAX_PART_FACTOR) throw tooLarge();
    const start: Uint8Array[] = [];
    const sending: Promise<string>[] = [];
    const failures: unknown[] = [];
    let room: Room | undefined;
    let filled = 0;
    const sendPart = (): void => {
      const { bytes, free } = present(room, "the part to send");
      const sent = upload.part(sending.length, bytes.subarray(0, filled));
      sent.catch((error) => failures.push(error)).finally(free);
      sending.push(sent);
      [room, filled] = [undefined, 0];
    };
    try {
      for await (let chunk of chunksOf(content)) {
        if (!room && filled + chunk.length <= SMALL_BYTES) {
          start.push(new Uint8Array(chunk));
          filled += chunk.length;
          continue;
        }
        while (chunk.length > 0) {
          if (room && filled === room.bytes.length) sendPart();
          if (sending.length === maxParts) throw tooLarge();
          room ??= await this.#room(factor);
          if (failures.length > 0) throw failures[0];
          if (start.length > 0) room.bytes.set(concat(start.splice(0)));
          const piece = chunk.subarray(0, room.bytes.length - filled);
          room.bytes.set(piece, filled);
          filled += piece.length;
          chunk = chunk.subarray(piece.length);
        }
      }
      if (sending.length === 0) return await upload.whole(room?.bytes.subarray(0, filled) ?? concat(start));
      sendPart();
      return await upload.finish(await Promise.all(sending));
    } finally {
      room?.free();
      await Promise.allSettled(sending);
    }
  }

  /** Memory for a part. An upload that waits here is filling none, so uploads cannot block each other for good. */
  async #room(factor: number): Promise<Room> {
    const isUsual = factor === 1;
    const leave = await this.#slots.take(Math.min(factor, PARTS_AT_ONCE / 2));
    const bytes = (isUsual && this.#spare.pop()) || new Uint8Array(factor * this.limits.partBytes);
    const free = (): void => {
      if (isUsual) this.#spare.push(bytes);
      leave();
    };
    return { bytes, free };
  }
}

/** Has the service copy an object in parts of `partBytes`, and gives their names. `range` is as in a `Range` header. */
export function copyInParts(
  { sizeBytes, partBytes }: { sizeBytes: number; partBytes: number },
  copyPart: (index: number, range: string) => Promise<string>,
): Promise<string[]> {
  const starts = Array.from({ length: Math.ceil(sizeBytes / partBytes) }, (_, i) => i * partBytes);
  return mapConcurrent(
    starts,
    COPIES_AT_ONCE,
    (start, i) => copyPart(i, `bytes=${start}-${Math.min(sizeBytes, start + partBytes) - 1}`),
  );
}
