/** Explains damage that a copying tool usually does, and says how to undo it. The damage stays an error. */

import { Buffer } from "node:buffer";
import { AnnalsError } from "../base/errors.ts";
import { type Finding, finding, type FindingCode } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { foldedName } from "../base/names.ts";
import type { PinnedFile } from "../read/needs.ts";
import type { Store } from "../store/store.ts";

/** A file is read whole to find the cause, so a larger one is judged by its start and its size. */
const MAX_TRIED_BYTES = 16 * 1024 * 1024;
const START_BYTES = 4096;
const MAX_DOCUMENTS_EXPLAINED = 1000;
const DOCUMENT_CODES: FindingCode[] = [
  "root-damaged",
  "leaf-damaged",
  "segment-damaged",
  "plan-damaged",
  "manifest-damaged",
];

interface Cause {
  why: string;
  fix: string;
}

const AS_BINARY = 'copy it again as binary; with Git, commit a .gitattributes of "* -text" in the catalog';
const CRLF: Cause = {
  why: "its line ends were changed to CR LF, as by Git's autocrlf or a transfer in text mode",
  fix: `${AS_BINARY}, and clone again`,
};
const LF: Cause = {
  why: "its line ends were changed to LF, as by Git's autocrlf or a transfer in text mode",
  fix: `${AS_BINARY}, run "git add --renormalize ." in the original, commit, and clone again`,
};
const LFS: Cause = { why: "it is a Git LFS pointer, and not the file", fix: "git lfs pull" };
const EMPTIED: Cause = { why: "it is empty, as after a copy that was cut short", fix: "copy it again" };
const UNPACKED: Cause = {
  why: "it is no longer compressed, as when a download undoes gzip",
  fix: "copy it again, with decompression turned off",
};
const BOM = "\xef\xbb\xbf";

/** Each cause, with what takes it back. Bytes are held as Latin-1 text. */
const REVERSIBLE: [Cause, (text: string) => string][] = [
  [CRLF, (text) => text.replaceAll("\r\n", "\n")],
  [LF, (text) => text.replaceAll("\n", "\r\n")],
  [{ why: "an editor added a byte order mark", fix: "remove its first three bytes" }, (text) => text.slice(BOM.length)],
  [
    { why: "an editor removed its byte order mark", fix: "put the bytes EF BB BF back at its start" },
    (text) => BOM + text,
  ],
  [{ why: "an editor added a final line feed", fix: "remove its last byte" }, (text) => text.slice(0, -1)],
];

function explained(found: Finding, cause: Cause | undefined): Finding {
  if (!cause) return found;
  const { code, path, severity, message } = found;
  return finding(code, { path, severity, message: `${message}: ${cause.why}`, fix: cause.fix });
}

/** The start of an object as Latin-1 text, or null if it cannot be had. */
async function startOf(store: Store, path: string, sizeBytes: number): Promise<string | null> {
  try {
    const bytes = await store.read(path, { range: { offset: 0, sizeBytes } });
    return bytes && Buffer.from(bytes).toString("latin1");
  } catch (error) {
    if (error instanceof AnnalsError) return null;
    throw error;
  }
}

const isLfsPointer = (text: string): boolean => text.startsWith("version https://git-lfs.github.com/spec/");

/** The finding about a damaged file of `sizeBytes`, with its cause if one is found. */
export async function explainFile(
  store: Store,
  { found, file, sizeBytes }: { found: Finding; file: PinnedFile; sizeBytes: number },
): Promise<Finding> {
  if (sizeBytes === file.sizeBytes) return found;
  if (sizeBytes === 0) return explained(found, EMPTIED);
  const isWhole = sizeBytes <= MAX_TRIED_BYTES;
  const text = await startOf(store, file.path, isWhole ? sizeBytes : START_BYTES);
  if (text === null) return found;
  if (isLfsPointer(text)) return explained(found, LFS);
  const hasGrown = sizeBytes > file.sizeBytes;
  if (/\.t?gz$/i.test(file.path) && hasGrown && !text.startsWith("\x1f\x8b")) return explained(found, UNPACKED);
  if (!isWhole) {
    const likely = hasGrown && text.includes("\r\n") && { ...CRLF, why: `perhaps ${CRLF.why}` };
    return explained(found, likely || undefined);
  }
  const undoes = (undo: (text: string) => string): boolean => sha256(Buffer.from(undo(text), "latin1")) === file.sha256;
  return explained(found, REVERSIBLE.find(([, undo]) => undoes(undo))?.[0]);
}

/** `findings`, with the cause of each damaged document that shows one. Writers end a document's lines with LF alone. */
export async function explainDocuments(store: Store, findings: Finding[]): Promise<Finding[]> {
  const result: Finding[] = [];
  let tried = 0;
  for (const found of findings) {
    const isTried = DOCUMENT_CODES.includes(found.code) && tried++ < MAX_DOCUMENTS_EXPLAINED;
    const text = isTried && await startOf(store, found.path, START_BYTES) || "";
    result.push(explained(found, isLfsPointer(text) ? LFS : /[{}]\r\n/.test(text) ? CRLF : undefined));
  }
  return result;
}

/** A name without what copying changes: its Unicode form, its case, and rclone's stand-ins for what Windows forbids. */
export const looseName = (name: string): string => foldedName(name.normalize("NFKC"));

/** The finding about something missing, if `twin` is there in its place, or if its name is one that tools skip. */
export function explainMissing(found: Finding, twin: string | undefined): Finding {
  if (twin !== undefined) {
    const why = `a copy changed the case or the Unicode form of its name, to ${JSON.stringify(twin)}`;
    return explained(found, { why, fix: "rename it back, or copy it again with a tool that keeps names as they are" });
  }
  const skipped = { why: "some tools skip names that begin with a dot", fix: "copy it again, with hidden files" };
  return explained(found, found.path.includes("/.") ? skipped : undefined);
}
