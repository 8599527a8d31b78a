/** A proof that an anchor covers one record (c2sp.org/tlog-proof). Its `extra` line holds the record. */

import { damaged } from "../base/errors.ts";
import { sameBytes, toBase64 } from "../base/bytes.ts";
import { type Anchor, parseAnchor } from "./anchor.ts";
import { parseBase64, parseDecimal, parseHash } from "./fields.ts";
import type { Verifier } from "./keys.ts";
import { checkSigned, formatNote } from "./note.ts";
import { entryHash, type Inclusion, provenRoot } from "./tree.ts";

const HEADER = "c2sp.org/tlog-proof@v1";
const EXTRA = "extra ";
const INDEX = "index ";
const MAX_PATH_HASHES = 64;

/** The largest record that a proof can hold, so that its base64 stays within the limit on a file. */
export const MAX_PROVEN_BYTES = 256 * 1024 * 1024;

/** A record, and all that is needed to check it but the verifier key. */
export interface Proof extends Inclusion {
  /** The record's stored bytes. */
  entry: Uint8Array;
  anchor: Anchor;
}

/** Writes a proof. */
export function formatProof({ entry, index, path, anchor }: Proof): string {
  const lines = [HEADER, EXTRA + toBase64(entry), INDEX + index, ...path.map(toBase64)];
  return `${lines.join("\n")}\n\n${formatNote(anchor.note)}`;
}

/** Reads a proof, without checking it. */
export function parseProof(text: string): Proof {
  if (!text.startsWith(`${HEADER}\n`)) throw damaged(`it is not a proof, whose first line is "${HEADER}"`);
  const split = text.indexOf("\n\n");
  if (split < 0) throw damaged("it ends before its anchor");
  const [, extra = "", index = "", ...path] = text.slice(0, split).split("\n", 3 + MAX_PATH_HASHES + 1);
  if (!extra.startsWith(EXTRA)) throw damaged(`its second line must start with "${EXTRA}", and hold the record`);
  if (!index.startsWith(INDEX)) throw damaged(`its third line must start with "${INDEX}"; was a long line wrapped?`);
  if (path.length > MAX_PATH_HASHES) throw damaged(`it has more than ${MAX_PATH_HASHES} hashes`);
  return {
    entry: parseBase64(extra.slice(EXTRA.length), "its record"),
    index: parseDecimal(index.slice(INDEX.length), "its index"),
    path: path.map((line, i) => parseHash(line, `the hash on line ${i + 4}`)),
    anchor: parseAnchor(text.slice(split + 2)),
  };
}

/** Throws unless `verifier` signed the proof's anchor, and that anchor covers the proof's record. */
export async function checkProof({ entry, index, path, anchor }: Proof, verifier: Verifier): Promise<void> {
  await checkSigned(anchor.note, verifier);
  const root = provenRoot(entryHash(entry), { index, path, size: anchor.size });
  if (!root || !sameBytes(root, anchor.root)) {
    throw damaged("its record, index and hashes do not lead to the signed root, so one of them was changed");
  }
}
