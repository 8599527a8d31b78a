/** The keys, anchors, proofs and pins that flags name, as files that people keep. */

import { asWritten, readAnchorText } from "../../lib/anchor/anchor.ts";
import {
  formatSigner,
  looksLikeVerifier,
  parseSigner,
  parseVerifier,
  PRIVATE_PREFIX,
  type Signer,
  type Verifier,
} from "../../lib/anchor/keys.ts";
import { damaged, isDamage, unfinished, usage } from "../../lib/base/errors.ts";
import { isFinding, orFinding } from "../../lib/base/findings.ts";
import { readLocalText, realPath, writeLocal } from "../../lib/base/local.ts";
import { isUrl } from "../../lib/base/location.ts";
import { decodePin, type Pin } from "../../lib/format/pin.ts";
import { type OpenOptions, openStore } from "../../lib/store/open.ts";

/** Reads a file, and undoes what saving does to it: CRLF, a byte order mark, and space lost or added at either end. */
export function readSaved(path: string): string {
  if (path.trimStart().startsWith(PRIVATE_PREFIX)) {
    throw usage("Cannot use a signing key on the command line, where others can see it: give the name of its file");
  }
  return asWritten(readLocalText(path));
}

/** Reads an anchor from a file or a URL. `path` names it without the URL's secrets. */
export async function readAnchorAt(location: string, options: OpenOptions): Promise<{ text: string; path: string }> {
  if (!isUrl(location)) return { text: readSaved(location), path: location };
  const [, folder, name, query] = /^([^/]+\/\/[^?#]+)\/([^/?#]+)(\?[^#]*)?(#.*)?$/.exec(location.trim()) ?? [];
  if (!name) throw usage("Cannot use the anchor's URL: it must end with the name of a file");
  const store = await openStore(folder + (query ?? ""), options);
  const path = `${store.location}/${name}`;
  const text = await readAnchorText(
    store.throughCaches?.() ?? store,
    (await import("../../lib/store/address.ts")).unescaped(name),
  );
  if (text === null) throw unfinished(`Cannot read ${path}: there is no such file`);
  return { text, path };
}

/** Creates a key's file, which only its owner can read. It refuses to replace a file. */
export function writeSigner(path: string, signer: Signer): Promise<void> {
  return writeLocal(path, `${formatSigner(signer)}\n`, { exclusive: true, mode: 0o600 });
}

/** Reads a signing key's file. */
export async function readSigner(path: string): Promise<Signer> {
  const signer = await orFinding("anchor-invalid", path, () => parseSigner(readSaved(path).trim()));
  if (isFinding(signer)) throw usage(`Cannot use the signing key in ${path}: ${signer.message}`);
  return signer;
}

/** Reads a verifier key, given as itself or as the name of its file. */
export function readVerifier(keyOrPath: string): Verifier {
  const given = keyOrPath.trim();
  const isKey = looksLikeVerifier(given) || given.startsWith(PRIVATE_PREFIX);
  try {
    const text = isKey ? given : readSaved(keyOrPath).trim();
    // `keygen NAME FILE > KEY`, run a second time, is refused only after the shell has emptied KEY.
    if (text === "") {
      throw damaged('it is empty. With the signing key, "annals anchor CATALOG --key FILE --json" prints it again.');
    }
    return parseVerifier(text);
  } catch (error) {
    if (!isDamage(error)) throw error;
    throw usage(`Cannot use the verifier key${isKey ? "" : ` in ${keyOrPath}`}: ${error.message}`);
  }
}

/** The pin in a file, or undefined if there is no such file yet. */
export async function readPin(path: string): Promise<Pin | undefined> {
  if (realPath(path) === null) return undefined;
  const pin = await orFinding("pin-mismatch", path, () => decodePin(readSaved(path)));
  if (isFinding(pin)) throw usage(`Cannot use ${path} as a pin: ${pin.message}`);
  return pin;
}
