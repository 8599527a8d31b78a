import { Buffer } from "node:buffer";
import { createHash, createHmac } from "node:crypto";
import { stopIfAborted } from "./abort.ts";
import type { Chunks } from "./content.ts";

/** An incremental hash. */
export interface Hasher {
  update(data: Uint8Array | string): unknown;
  digest(encoding: "hex"): string;
}

/** Starts an incremental SHA-256, or another hash that a user's file declares. */
export function hasher(algorithm = "sha256"): Hasher {
  return createHash(algorithm);
}

/** The lowercase hex SHA-256 of `parts` laid end to end. Text is hashed as UTF-8. */
export function sha256(...parts: (Uint8Array | string)[]): string {
  const hash = hasher();
  for (const part of parts) hash.update(part);
  return hash.digest("hex");
}

/** Like {@link sha256}, as the 32 bytes themselves. */
export function sha256Bytes(...parts: (Uint8Array | string)[]): Uint8Array {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(part);
  return hash.digest();
}

/** Like {@link sha256}, on another thread, so that this one can go on. It pays only for large input. */
export async function sha256Aside(bytes: Uint8Array): Promise<string> {
  return Buffer.from(await crypto.subtle.digest("SHA-256", bytes as BufferSource)).toString("hex");
}

/** The HMAC-SHA256 of `text`. */
export function hmacSha256(key: Uint8Array | string, text: string): Buffer {
  return createHmac("sha256", key).update(text).digest();
}

/** A body's `Content-MD5`, by which a service notices damage on the way. It proves nothing else. */
export function md5Base64(bytes: Uint8Array): string {
  return createHash("md5").update(bytes).digest("base64");
}

/** The SHA-256 and size of a stream. */
export async function digestStream(chunks: Chunks): Promise<{ sha256: string; sizeBytes: number }> {
  const hash = hasher();
  let sizeBytes = 0;
  for await (const chunk of chunks) {
    await stopIfAborted();
    hash.update(chunk);
    sizeBytes += chunk.length;
  }
  return { sha256: hash.digest("hex"), sizeBytes };
}

/** Whether `value` is a SHA-256 in lowercase hex. */
export function isSha256(value: unknown): value is string {
  return typeof value === "string" && /^[0-9a-f]{64}$/.test(value);
}
