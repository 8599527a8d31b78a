import {
  configure,
  ERR_UNSUPPORTED_COMPRESSION,
  type FileEntry,
  Uint8ArrayReader,
  ZipReader,
} from "@zip.js/zip.js/lib/zip-core-native.js";
import { toBytes } from "../../../lib/base/bytes.ts";
import type { Reading } from "../extract.ts";
import { type Attachment, Contents, MAX_NESTING, tooDeep } from "../inner.ts";
import { isDesktopLitter } from "../litter.ts";
import { surfaceOf } from "../surface.ts";
import { Unreadable } from "../unreadable.ts";
import { Package } from "./office.ts";

// A member's name is never used as a path on disk, so none needs to be refused.
const OPTIONS = { useWebWorkers: false, checkCrc32: true, filenameValidation: "tolerant" } as const;
// Each piece is unpacked at once, and can grow a thousandfold.
configure({ chunkSize: 16 * 1024 });
const SMALL_BYTES = 64 * 1024;
/** What the Finder adds to an archive: each file's icon and tags. */
const FINDER_DATA = /^__MACOSX\/(?:.*\/)?\._[^/]*$/;

/** The members of an archive, each counted in `contents` by the size that it declares. */
async function membersOf(bytes: Uint8Array, contents: Contents): Promise<FileEntry[]> {
  const members: FileEntry[] = [];
  try {
    for await (const entry of new ZipReader(new Uint8ArrayReader(bytes), OPTIONS).getEntriesGenerator()) {
      if (entry.directory || FINDER_DATA.test(entry.filename)) continue;
      if (isDesktopLitter(entry.filename, entry.uncompressedSize)) continue;
      contents.add({ files: 1, sizeBytes: Math.max(entry.uncompressedSize, entry.compressedSize) });
      members.push(entry);
    }
  } catch (error) {
    throw error instanceof Unreadable ? error : new Unreadable("corrupt", "it is a truncated or damaged zip file");
  }
  return members;
}

/** A member gets no more memory than it declares: writing past that throws. */
async function unpack(member: FileEntry, { asStored = false } = {}): Promise<Uint8Array> {
  const bytes = new Uint8Array(asStored ? member.compressedSize : member.uncompressedSize);
  let at = 0;
  const write = (chunk: Uint8Array): void => {
    bytes.set(chunk, at);
    at += chunk.length;
  };
  await member.getData(new WritableStream({ write }), { passThrough: asStored });
  return bytes;
}

/** Members that have been unpacked while archives were looked for. */
const unpacked = new WeakMap<FileEntry, Uint8Array>();

/** A member's bytes if it is a zip file. Of a large one that is not, only the start is unpacked. */
async function zipIn(member: FileEntry): Promise<Uint8Array | null> {
  const isZip = ([first, second]: Uint8Array): boolean => first === 0x50 && second === 0x4b;
  let isWanted = member.uncompressedSize < SMALL_BYTES;
  const write = (start: Uint8Array): void => {
    isWanted = isZip(start);
    throw new Error("That is enough");
  };
  if (!isWanted) await member.getData(new WritableStream({ write })).catch(() => {});
  const bytes = isWanted ? await unpack(member).catch(() => null) : null;
  if (bytes) unpacked.set(member, bytes);
  return bytes && isZip(bytes) ? bytes : null;
}

/** Counts what the archives among `members` hold, level by level, so that a nest is refused before its bulk is unpacked. */
async function countNested(members: FileEntry[], contents: Contents): Promise<void> {
  for (let depth = 1; members.length > 0; depth++) {
    if (depth > MAX_NESTING) throw tooDeep();
    const next: FileEntry[] = [];
    for (const member of members) {
      // A damaged member is parked on its own, later. An Office file has limits of its own.
      const bytes = await zipIn(member);
      if (!bytes || new Package(bytes).isOffice) continue;
      next.push(
        ...await membersOf(bytes, contents).catch((error) =>
          error.readability === "corrupt" ? [] : Promise.reject(error)
        ),
      );
    }
    members = next;
  }
}

function whyParked(member: FileEntry, error: Error): Attachment["parked"] {
  if (member.encrypted) return { readability: "encrypted", reason: "it needs a password" };
  return error.message === ERR_UNSUPPORTED_COMPRESSION
    ? { readability: "unsupported", reason: "it is packed by an unusual method; unpack the zip file in the room" }
    : { readability: "corrupt", reason: "it is damaged inside its zip file" };
}

/** Whether a member's name is in a code page, which a ZIP never names. */
const hasLegacyName = ({ filenameUTF8, rawFilename }: FileEntry): boolean =>
  !filenameUTF8 && rawFilename.some((byte) => byte > 0x7f);

/** The folders and the name of a member. `encoding` is that of the archive's legacy names, if it was found. */
function pathOf(member: FileEntry, encoding: string | undefined): string[] {
  if (!hasLegacyName(member)) return member.filename.split(/[/\\]/);
  if (encoding) return new TextDecoder(encoding).decode(member.rawFilename).split(/[/\\]/);
  // In a code page that was not found, a backslash may be the second half of a letter.
  return member.filename.split(/\/|(?<=[ -~])\\/);
}

async function attachmentOf(member: FileEntry, encoding: string | undefined): Promise<Attachment> {
  const folders = pathOf(member, encoding).filter((part) => part !== "" && part !== ".");
  const place = { name: folders.pop() ?? "", folders };
  try {
    return { ...place, bytes: unpacked.get(member) ?? await unpack(member) };
  } catch (error) {
    const bytes = await unpack(member, { asStored: true }).catch(() => toBytes(member.filename));
    return { ...place, bytes, parked: whyParked(member, error as Error) };
  }
}

/** Reads an archive. It has no text, and each of its members is a document. */
export async function readZip(bytes: Uint8Array): Promise<Reading> {
  const attachments: Attachment[] = [];
  const contents = new Contents();
  const members = await membersOf(bytes, contents);
  if (members.some(({ filename }) => filename === "[Content_Types].xml")) {
    throw new Unreadable("corrupt", "it is a damaged Office file");
  }
  await countNested(members, contents);
  const legacy = members.filter(hasLegacyName).map(({ rawFilename }) => rawFilename);
  const encoding = legacy.length > 0 ? (await import("../decode.ts")).encodingOfNames(legacy) : undefined;
  for (const member of members) attachments.push(await attachmentOf(member, encoding));
  if (attachments.length === 0) throw new Unreadable("suspect", "it is an empty zip file");
  return {
    surface: surfaceOf("", { flags: legacy.length > 0 ? ["guessed-encoding"] : [] }),
    attachments,
    isContainer: true,
  };
}
