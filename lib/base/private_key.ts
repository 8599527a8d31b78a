/** Knows a private key by its content, since its file can have any name. */

import { Buffer } from "node:buffer";

/** A larger file is data. A key with a long chain of certificates is far smaller. */
export const MAX_KEY_BYTES = 64 * 1024;

/** Each needs some of the key itself, so that a text that only speaks of keys is not taken for one. */
const TEXT_FORMS = [
  // annals' own.
  /PRIVATE\+KEY\+[^\s+]+\+[0-9a-f]{8}\+[A-Za-z0-9+/]{44}/,
  // PEM, OpenSSH and OpenPGP, also inside JSON or YAML, as a cloud's service account has it. Headers may come first.
  /BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)? ?----(\W|\\[rn]|[A-Z][\w-]*: [^\n\\]*(?=[\n\\])){1,200}?[A-Za-z0-9+/]{40}/,
  /^PuTTY-User-Key-File-\d: /,
  /AGE-SECRET-KEY-1[A-Z0-9]{58}/,
  // minisign and signify.
  /^untrusted comment: .*secret key\r?\n[A-Za-z0-9+/]{40}/,
  // A JSON Web Key with its private part.
  /"kty"\s*:[^{}]*"d"\s*:\s*"[\w-]{40}|"d"\s*:\s*"[\w-]{40}[^{}]*"kty"\s*:/,
];

/** Each of those has one of these words. Most small files have none, and one search then settles it. */
const TELLING_WORDS = /PRIVATE|PuTTY-|-SECRET-|secret key|"kty"/;

/** How DER starts PKCS #8, PKCS #1, SEC 1 and PKCS #12: a sequence, its length, a version, and the next tag. */
const DER_START = /^30([0-7].|81..|82....)0201(0[01]30..06|00028[12]|0104(20|30|42)|033082....0609)/;

/** Whether the whole of a file is a private key, or has one in it. */
export function holdsPrivateKey(bytes: Uint8Array): boolean {
  if (bytes.length > MAX_KEY_BYTES) return false;
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (bytes[0] === 0x30 && DER_START.test(buffer.toString("hex", 0, 16))) return true;
  // Windows PowerShell saves a command's output as UTF-16.
  const text = buffer.toString(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "latin1");
  return TELLING_WORDS.test(text) && TEXT_FORMS.some((form) => form.test(text));
}
