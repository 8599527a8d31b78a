/** An anchor: a signed note of a tree's origin, size and root. docs/implementer/anchors.md names the standard. */

import { toBase64 } from "../base/bytes.ts";
import { damaged, decodedOrNull, usage } from "../base/errors.ts";
import { ANCHOR_PATH } from "../format/paths.ts";
import type { Named } from "../format/published.ts";
import type { Store } from "../store/store.ts";
import { parseDecimal, parseHash } from "./fields.ts";
import type { Signer } from "./keys.ts";
import { type Note, parseNote, signNote } from "./note.ts";

const MAX_ORIGIN_CHARS = 1000;

/** What an anchor says. */
export interface TreeHead {
  /** The name of the history. */
  origin: string;
  /** How many records it covers, from the first on. */
  size: number;
  root: Uint8Array;
}

/** What an anchor says, and the note that says it. */
export interface Anchor extends TreeHead {
  note: Note;
  /** What the extension lines of a published copy's anchor name. */
  names: Named;
}

/** Throws unless an anchor can be made with this origin. */
export function checkOrigin(origin: string): void {
  if (origin === "" || origin !== origin.trim() || origin.length > MAX_ORIGIN_CHARS || /\p{Cc}/u.test(origin)) {
    throw usage(
      `Cannot use the origin "${origin}": it must be one line of 1 to ${MAX_ORIGIN_CHARS} characters, ` +
        "with no space at either end",
    );
  }
}

/** Signs a tree's head, and the hashes that a published copy `names`. */
export async function signAnchor(head: TreeHead, signer: Signer, names?: Named): Promise<Anchor> {
  checkOrigin(head.origin);
  const extensions = (["lookup", "derived"] as const).flatMap((key) => names?.[key] ? `${key} ${names[key]}` : []);
  const lines = [head.origin, String(head.size), toBase64(head.root), ...extensions];
  return { ...head, names: namedIn(lines), note: await signNote(`${lines.join("\n")}\n`, signer) };
}

function namedIn(lines: string[]): Named {
  const hashOf = (key: keyof Named): string | null =>
    lines.slice(3).find((line) => new RegExp(`^${key} [0-9a-f]{64}$`).test(line))?.slice(key.length + 1) ?? null;
  return { lookup: hashOf("lookup"), derived: hashOf("derived") };
}

/** Reads an anchor, without checking any signature. Extension lines that it does not know stay in the note. */
export function parseAnchor(text: string): Anchor {
  const note = parseNote(text);
  const lines = note.text.slice(0, -1).split("\n");
  if (lines.includes("")) throw damaged("it has a second empty line, as a proof has, or several anchors in one file");
  const [origin = "", size = "", root] = lines;
  if (root === undefined) throw damaged("it must start with three lines: an origin, a size and a root hash");
  if (size === "0") throw damaged("it covers no record, so any history would pass");
  const head = { origin, size: parseDecimal(size, "its size"), root: parseHash(root, "its root hash") };
  return { ...head, names: namedIn(lines), note };
}

/** The hash of the lookup that an anchor's text names, if it is an anchor and names one. No signature is checked. */
export const lookupIn = (text: string): string | undefined =>
  decodedOrNull(() => parseAnchor(text))?.names.lookup ?? undefined;

/** The text as annals wrote it, before an editor or a shell saved it. */
export const asWritten = (text: string): string => `${text.replaceAll("\r\n", "\n").replace(/^\n+/, "").trimEnd()}\n`;

/** The text of a stored anchor, by default the catalog's own. Null if there is none. */
export async function readAnchorText(store: Store, path = ANCHOR_PATH): Promise<string | null> {
  const bytes = await store.read(path);
  return bytes && asWritten(new TextDecoder().decode(bytes));
}
