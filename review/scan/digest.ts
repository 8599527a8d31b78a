import { join } from "node:path";
import { toBytes } from "../../lib/base/bytes.ts";
import { sha256 } from "../../lib/base/hash.ts";
import { ioFailure } from "../../lib/base/local.ts";
import { stableJson } from "../base/files.ts";
import type { Metadata } from "../evidence/metadata.ts";
import { extract, type Extracted, parked } from "../text/extract.ts";
import type { Attachment } from "../text/inner.ts";
import type { Recognised } from "../text/printed.ts";
import type { Unreadable } from "../text/unreadable.ts";
import type { ManifestDocument } from "./manifest.ts";
import { evidencePath, textPath } from "./stored.ts";

/** The part of a manifest row that follows from a document's bytes alone. */
export type Facts = Omit<ManifestDocument, "id" | "path" | "bytes" | "attached_to">;

/** One document to read. It crosses threads, so it is plain data. */
export interface DigestTask {
  id: string;
  bytes: Uint8Array;
  /** The run in which to store the text and the regex record. Null to store nothing. */
  runFolder: string | null;
  recognised?: Recognised;
  /** The languages besides English for which there was a model to recognise it with. */
  languages?: string[];
}

/** What reading one document gave, apart from its text. */
export interface Digest {
  facts: Facts;
  evidence: Metadata | null;
  attachments: Attachment[];
  /** The pages that are pictures in which to recognise text. */
  pictured?: number[];
}

function factsOf({ format, readability, reason, surface }: Extracted): Facts {
  const { text, pageStarts, flags } = surface;
  const stored = { text_sha256: null, evidence_sha256: null };
  return { format, readability, reason, flags, pages: pageStarts.length || null, text_yield: text.length, ...stored };
}

/** The digest of a document that is parked unread. */
export function parkedDigest(why: Unreadable): Digest {
  return { facts: factsOf(parked(why)), evidence: null, attachments: [] };
}

/** A file that is there already is removed first, so that a link in its place is never followed. */
function writeAfresh(path: string, bytes: Uint8Array): void {
  try {
    Deno.writeFileSync(path, bytes, { createNew: true });
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
    Deno.removeSync(path);
    Deno.writeFileSync(path, bytes, { createNew: true });
  }
}

/** Nothing is flushed: the manifest holds the hash returned, and a scan makes a file again if it does not match. */
function store(runFolder: string | null, { path, value }: { path: string; value: unknown }): string {
  const bytes = toBytes(stableJson(value));
  try {
    if (runFolder !== null) writeAfresh(join(runFolder, path), bytes);
  } catch (error) {
    throw ioFailure(`write ${path}`, error);
  }
  return sha256(bytes);
}

/** Extracts a document's text and regex evidence, and stores both. */
export async function digest({ id, bytes, runFolder, recognised, languages }: DigestTask): Promise<Digest> {
  const extracted = await extract(bytes, recognised);
  const { surface, readability, attachments, pictured } = extracted;
  if (recognised && surface.recognisedPages) {
    const { hasOtherLanguage } = await import("../text/language.ts");
    if (Object.values(recognised).some((text) => hasOtherLanguage(text, languages))) {
      surface.flags.push("other-language");
    }
  }
  const { regexEvidence } = await import("../evidence/regex.ts");
  const evidence = readability === "native" ? regexEvidence(id, surface) : null;
  const facts = factsOf(extracted);
  if (surface.text !== "") facts.text_sha256 = store(runFolder, { path: textPath(id), value: surface });
  if (evidence) facts.evidence_sha256 = store(runFolder, { path: evidencePath(id), value: evidence });
  return { facts, evidence, attachments, pictured };
}
