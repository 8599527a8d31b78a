import type { Part } from "./formats/office.ts";
import { garbledFlags } from "./garbled.ts";
import { type Attachment, MAX_INNER_BYTES } from "./inner.ts";
import type { Recognised } from "./printed.ts";
import { type Extraction, type Format, type Surface, surfaceOf } from "./surface.ts";
import { Unreadable } from "./unreadable.ts";

/** An {@link Extraction}, with the documents found inside. */
export interface Extracted extends Extraction {
  attachments: Attachment[];
  /** The pages, counted from 1, that are pictures in which to recognise text. */
  pictured?: number[];
}

/** What a format's reader returns. */
export interface Reading {
  surface: Surface;
  attachments?: Attachment[];
  /** Set if the document is pictures of pages. */
  scanned?: boolean;
  pictured?: number[];
  /** Set if the file is only a wrapping for its attachments. */
  isContainer?: boolean;
}

interface Reader {
  format: Format;
  read(recognised?: Recognised): Promise<Reading>;
}

const MAX_TEXT_CHARS = 32_000_000;
const MAX_GARBLED_SHARE = 0.1;

const startOf = (bytes: Uint8Array): string => String.fromCharCode(...bytes.subarray(0, 1024));
const isPdf = (start: string): boolean => /^[^]{0,8}%PDF-|^%PDF|[\r\n]%PDF-\d\.\d\s{1,4}%[\x80-\xff]/.test(start);
const isZip = (start: string): boolean => start.startsWith("PK\x03\x04") || start.startsWith("PK\x05\x06");
const isImage = (start: string): boolean => start.startsWith("\x89PNG\r\n") || start.startsWith("\xff\xd8\xff");
const isTiff = (start: string): boolean => start.startsWith("II*\0") || start.startsWith("MM\0*");
const isCompound = (start: string): boolean => start.startsWith("\xd0\xcf\x11\xe0");
const isRtf = (start: string): boolean => /^(?:\xef\xbb\xbf)?\s*\{\\rtf/.test(start);
const isTnef = (start: string): boolean => start.startsWith("\x78\x9f\x3e\x22");
const isSigned = (start: string): boolean =>
  start[0] === "0" && start.slice(0, 20).includes("\x2a\x86\x48\x86\xf7\r\x01\x07");
/** 7-Zip, RAR, gzip, tar, and Outlook's folders. */
// deno-lint-ignore no-control-regex
const OTHER_ARCHIVE = /^(?:7z\xbc\xaf|Rar!\x1a|\x1f\x8b|[^]{257}ustar[\0 ][\0 0]|!BDN)/;
/** GIF, WebP, HEIC, AVIF, BMP, BigTIFF and JPEG 2000. */
const OTHER_PICTURE =
  /^(?:GIF8[79]a|RIFF[^]{4}WEBP|[^]{4}ftyp(?:hei|mif1|avif)|BM[^]{4}\0{4}|II\+\0|MM\0\+|\0{3}\fjP )/;

/** Whether `bytes` are a PNG, a JPEG or a TIFF. */
export const isPicture = (bytes: Uint8Array): boolean => isImage(startOf(bytes)) || isTiff(startOf(bytes));

/** Whether `bytes` are compressed inside, so that their size does not bound the work of reading them. */
export function isCompressed(bytes: Uint8Array): boolean {
  const start = startOf(bytes);
  return isPdf(start) || isZip(start) || isCompound(start) || isPicture(bytes);
}

/** How much reading `bytes` would unpack, by their own account. 0 if they are no archive, or one that is refused. */
export async function declaredBytes(bytes: Uint8Array): Promise<number> {
  const file = isZip(startOf(bytes)) && new (await import("./formats/office.ts")).Package(bytes);
  const total = file && !file.isOffice ? [...file.sizes.values()].reduce((sum, sizeBytes) => sum + sizeBytes, 0) : 0;
  return total > MAX_INNER_BYTES ? 0 : total;
}

async function compoundReader(bytes: Uint8Array): Promise<Reader> {
  const streams = (await import("./formats/compound.ts")).openCompound(bytes);
  const has = (start: string): boolean => [...streams.keys()].some((path) => path.startsWith(start));
  if (has("EncryptedPackage")) throw new Unreadable("encrypted", "it needs a password");
  if (has("WordDocument")) {
    return {
      format: "doc",
      read: async () => (await import("./formats/word/doc.ts")).readDoc(streams),
    };
  }
  if (has("__substg1.0_")) {
    return {
      format: "msg",
      read: async () => (await import("./formats/mail/msg.ts")).readMsg(bytes, streams),
    };
  }
  throw new Unreadable("unsupported", "it is an old Office file, but not DOC; save it as XLSX or PDF");
}

/** The name of the outermost element of an Office file's main part. Only one in an unusual place is parsed for it. */
function kindOf(main: Part): string | null {
  if (/\.bin$/i.test(main.path)) return null;
  return /^word\//i.test(main.path) ? "document" : /^xl\//i.test(main.path) ? "workbook" : main.xml().name;
}

async function zipReader(bytes: Uint8Array): Promise<Reader> {
  const { Package, Part } = await import("./formats/office.ts");
  const file = new Package(bytes);
  if (!file.isOffice) return { format: "zip", read: async () => (await import("./formats/zip.ts")).readZip(bytes) };
  if (file.isOpenDocument) {
    return {
      format: "odt",
      read: async () => (await import("./formats/word/odt.ts")).readOdt(file),
    };
  }
  const [main] = new Part(file).all("officeDocument");
  const kind = main && kindOf(main);
  if (main && kind === "document") {
    return {
      format: "docx",
      read: async () => (await import("./formats/word/docx.ts")).readDocx(main),
    };
  }
  if (main && kind === "workbook") {
    return {
      format: "xlsx",
      read: async () => (await import("./formats/xlsx.ts")).readXlsx(main),
    };
  }
  throw new Unreadable("unsupported", "it is an Office file, but not DOCX or XLSX; save it as PDF");
}

/** The decoder for the first code page that markup names. Its word on Unicode is passed over, as its bytes are not. */
function namedDecoder(markup: string): TextDecoder | null {
  const label = /charset=["']?(?!utf|unicode|us-ascii)([\w-]+)/i.exec(markup)?.[1];
  try {
    return label ? new TextDecoder(label) : null;
  } catch {
    return null;
  }
}

async function textReader(bytes: Uint8Array): Promise<Reader> {
  const [{ decode }, { formatOfText, readPlain }] = await Promise.all([
    import("./decode.ts"),
    import("./formats/plain.ts"),
  ]);
  const decodeStart = (sizeBytes: number): { text: string; isGuess: boolean } => {
    const decoded = decode(bytes.subarray(0, sizeBytes));
    if (decoded === null) throw new Unreadable("unsupported", "it is neither text nor a kind of document that is read");
    return decoded;
  };
  // Markup can be much larger than its text. Plain text cannot, so its start is enough to refuse it.
  if (bytes.length > 2 * MAX_TEXT_CHARS && formatOfText(decodeStart(65_536).text) === "text") {
    throw new Unreadable(
      "suspect",
      `it has ${bytes.length} bytes of text, and the limit is ${MAX_TEXT_CHARS} characters`,
    );
  }
  const decoded = decodeStart(bytes.length);
  const format = formatOfText(decoded.text);
  // A message or a web page may name its code page, and is then read in it. A message's parser does that itself.
  const named = decoded.isGuess && (format === "html" || format === "email") ? namedDecoder(decoded.text) : null;
  const text = named && format === "html" ? named.decode(bytes) : decoded.text;
  const readers = {
    text: () => Promise.resolve(readPlain(text)),
    html: async () => (await import("./formats/html.ts")).readHtml(text),
    sgml: async () => (await import("./formats/sgml.ts")).readSgml(text),
    email: async () => (await import("./formats/mail/email.ts")).readEmail(bytes, text),
    odt: async () => (await import("./formats/word/odt.ts")).readOdt(text),
  };
  const read = async (): Promise<Reading> => {
    const reading = await readers[format]();
    if (decoded.isGuess && !named) reading.surface.flags.push("guessed-encoding");
    return reading;
  };
  return { format, read };
}

/** Chooses a reader by content. Each is loaded when it is first needed. */
function readerFor(bytes: Uint8Array): Reader | Promise<Reader> {
  const start = startOf(bytes);
  if (bytes.length === 0) throw new Unreadable("suspect", "it is empty");
  if (isPdf(start)) {
    return {
      format: "pdf",
      read: async (recognised) => (await import("./formats/pdf.ts")).readPdf(bytes, recognised),
    };
  }
  if (isZip(start)) return zipReader(bytes);
  if (isPicture(bytes)) {
    return {
      format: isTiff(start) ? "tiff" : "image",
      read: async (recognised) => (await import("./formats/picture.ts")).readPicture(bytes, recognised),
    };
  }
  if (OTHER_PICTURE.test(start)) throw new Unreadable("unsupported", "it is a picture; save it as PNG, JPEG or PDF");
  if (isCompound(start)) return compoundReader(bytes);
  if (isRtf(start)) return { format: "rtf", read: async () => (await import("./formats/word/rtf.ts")).readRtf(bytes) };
  if (isTnef(start)) {
    return {
      format: "email",
      read: async () => (await import("./formats/mail/tnef.ts")).readTnef(bytes),
    };
  }
  if (isSigned(start)) {
    return {
      format: "signed",
      read: async () => (await import("./formats/mail/signed.ts")).readSigned(bytes),
    };
  }
  if (OTHER_ARCHIVE.test(start)) {
    throw new Unreadable("unsupported", "it is an archive, but not ZIP; unpack it in the room");
  }
  return textReader(bytes);
}

function checkText({ text, flags }: Surface): void {
  if (text.length > MAX_TEXT_CHARS) {
    throw new Unreadable("suspect", `it has ${text.length} characters of text, and the limit is ${MAX_TEXT_CHARS}`);
  }
  if (!/[\p{L}\p{N}]/u.test(text)) {
    throw new Unreadable(
      "suspect",
      flags.includes("image-pages") ? "it has only pictures; save it as PDF" : "it has no visible text",
    );
  }
  const garbledChars = text.length - text.replace(/[\ue000-\uf8ff\ufffd]+/g, "").length;
  if (garbledChars > text.length * MAX_GARBLED_SHARE) throw new Unreadable("suspect", "its text is garbled");
}

/** The result for a file that is parked with no text. */
export function parked({ readability, message }: Unreadable, format: Format = "unknown"): Extracted {
  return { format, readability, reason: message, surface: surfaceOf(""), attachments: [] };
}

/** Reads one file, with any text `recognised` in it. A file that cannot be read gives a reason, and is no error. */
export async function extract(bytes: Uint8Array, recognised?: Recognised): Promise<Extracted> {
  let format: Format = "unknown";
  let attachments: Attachment[] = [];
  try {
    const reader = await readerFor(bytes);
    format = reader.format;
    const { surface, scanned, isContainer, pictured, ...found } = await reader.read(recognised);
    attachments = found.attachments ?? [];
    // A PDF has no code page, and flags the letters that it cannot name by itself.
    if (format !== "pdf") surface.flags.push(...garbledFlags({ surface, attachments }));
    if (isContainer) return { format, readability: "container", reason: null, surface, attachments };
    if (scanned) {
      return { format, readability: "scanned", reason: "its pages are pictures", surface, attachments, pictured };
    }
    // A page that is still to be recognised may be all that the document says.
    if (recognised || !pictured?.length) checkText(surface);
    return { format, readability: "native", reason: null, surface, attachments, pictured };
  } catch (error) {
    if (error instanceof Unreadable) return { ...parked(error, format), attachments };
    throw error;
  }
}
