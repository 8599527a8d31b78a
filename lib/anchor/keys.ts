/** Ed25519 keys, in the text forms of Go's `sumdb/note`. No error here quotes a key, since it may be a private one. */

import { Buffer } from "node:buffer";
import { present } from "../base/assert.ts";
import { damaged, usage } from "../base/errors.ts";
import { concat, toBase64 } from "../base/bytes.ts";
import { sha256 } from "../base/hash.ts";
import { parseBase64 } from "./fields.ts";

const ALGORITHM = "Ed25519";
const ALGORITHM_ID = Uint8Array.of(1);
const KEY_BYTES = 32;

/** The length of a key's id. */
export const KEY_ID_BYTES = 4;

/** What the text of a signing key starts with. */
export const PRIVATE_PREFIX = "PRIVATE+KEY+";

/** Web Crypto takes no bare seed. This is the PKCS #8 wrapping that RFC 8410 puts before one. */
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");

/** The public half of a key. */
export interface Verifier {
  name: string;
  /** In hex. */
  id: string;
  publicKey: Uint8Array;
}

/** Both halves of a key. */
export interface Signer extends Verifier {
  seed: Uint8Array;
}

/** Whether a key may have this name. */
export function isKeyName(name: string): boolean {
  return /^[^\s+\p{Cc}]+$/u.test(name);
}

/** A key as messages name it. */
export function keyLabel({ name, id }: Pick<Verifier, "name" | "id">): string {
  return `${name}+${id}`;
}

function verifierOf(name: string, publicKey: Uint8Array): Verifier {
  return { name, id: sha256(name, "\n", ALGORITHM_ID, publicKey).slice(0, 2 * KEY_ID_BYTES), publicKey };
}

function importSeed(seed: Uint8Array): Promise<CryptoKey> {
  return crypto.subtle.importKey("pkcs8", new Uint8Array(concat([PKCS8_PREFIX, seed])), ALGORITHM, true, ["sign"]);
}

async function signerOf(name: string, seed: Uint8Array): Promise<Signer> {
  const { x } = await crypto.subtle.exportKey("jwk", await importSeed(seed));
  return { ...verifierOf(name, Buffer.from(present(x, "the public key"), "base64url")), seed };
}

/**
 * Makes a new key.
 *
 * @example
 * ```ts
 * console.log(formatVerifier(await generateSigner("data.example.org")));
 * ```
 */
export async function generateSigner(name: string): Promise<Signer> {
  if (!isKeyName(name)) {
    throw usage(`Cannot make a key: its name must have no space, "+" or control character, received "${name}"`);
  }
  return await signerOf(name, crypto.getRandomValues(new Uint8Array(KEY_BYTES)));
}

/** Signs `message`. */
export async function sign({ seed }: Signer, message: Uint8Array): Promise<Uint8Array> {
  return new Uint8Array(await crypto.subtle.sign(ALGORITHM, await importSeed(seed), new Uint8Array(message)));
}

/** Whether `signature` is this key's, for `message`. */
export async function isSignedBy(
  { publicKey }: Verifier,
  { message, signature }: { message: Uint8Array; signature: Uint8Array },
): Promise<boolean> {
  const key = await crypto.subtle.importKey("raw", new Uint8Array(publicKey), ALGORITHM, false, ["verify"]);
  return await crypto.subtle.verify(ALGORITHM, key, new Uint8Array(signature), new Uint8Array(message));
}

function formatKey(verifier: Verifier, key: Uint8Array): string {
  return `${keyLabel(verifier)}+${toBase64(concat([ALGORITHM_ID, key]))}`;
}

/** `NAME+ID+KEY`, which anyone may have. */
export function formatVerifier(verifier: Verifier): string {
  return formatKey(verifier, verifier.publicKey);
}

/** `PRIVATE+KEY+NAME+ID+SEED`, which is a secret. */
export function formatSigner(signer: Signer): string {
  return PRIVATE_PREFIX + formatKey(signer, signer.seed);
}

const KEY_TEXT = /^([^+]+)\+([0-9a-f]{8})\+(.*)$/i;

/** Whether `text` is laid out as a verifier key is, whether or not it is a sound one. */
export function looksLikeVerifier(text: string): boolean {
  return KEY_TEXT.test(text);
}

function parseKey(text: string): { name: string; id: string; key: Uint8Array } {
  const [, name = "", id = "", encoded = ""] = KEY_TEXT.exec(text) ?? [];
  if (!isKeyName(name)) throw damaged('it must be one line of UTF-8, as "annals keygen" writes it');
  const bytes = parseBase64(encoded, "its last part");
  if (bytes[0] !== ALGORITHM_ID[0] || bytes.length !== 1 + KEY_BYTES) throw damaged("it is not a whole Ed25519 key");
  return { name, id: id.toLowerCase(), key: bytes.subarray(1) };
}

function checkId<K extends Verifier>(key: K, id: string): K {
  if (key.id !== id) throw damaged("its id does not match its name and key, so one of them was changed");
  return key;
}

/** Reads what {@link formatVerifier} writes. */
export function parseVerifier(text: string): Verifier {
  if (text.startsWith(PRIVATE_PREFIX)) {
    throw damaged('it is a signing key, which is a secret; give the verifier key that "annals keygen" printed');
  }
  const { name, id, key } = parseKey(text);
  return checkId(verifierOf(name, key), id);
}

/** Reads what {@link formatSigner} writes. */
export async function parseSigner(text: string): Promise<Signer> {
  if (looksLikeVerifier(text)) throw damaged('it is a verifier key; give the file that "annals keygen" wrote');
  if (!text.startsWith(PRIVATE_PREFIX)) throw damaged(`it must be UTF-8 text that starts with "${PRIVATE_PREFIX}"`);
  const { name, id, key } = parseKey(text.slice(PRIVATE_PREFIX.length));
  return checkId(await signerOf(name, key), id);
}
