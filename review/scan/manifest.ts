import { sha256 } from "../../lib/base/hash.ts";
import { VERSION } from "../../lib/base/version.ts";
import type { Metadata } from "../evidence/metadata.ts";
import type { Format, Readability, SurfaceFlag } from "../text/surface.ts";

/** Names the rules by which documents are read. Raise its last number whenever the same bytes would give other text or evidence. */
export const READ_BY = `${VERSION}+9`;

/** One file of the room, or one file inside another. Byte copies have a row each, and share an id. */
export interface ManifestDocument {
  /** `sha256:` and the 64 digits of the hash of its bytes. */
  id: string;
  /** Relative to the room, with `/` between its parts. An inner file's starts with its container's path. */
  path: string;
  bytes: number;
  /** Null in a format without pages. */
  pages: number | null;
  readability: Readability;
  /** Why it is not `native`. */
  reason: string | null;
  /** The number of characters of visible text. */
  text_yield: number;
  /** The SHA-256 of the stored text file, which binds that file to the manifest. Null if there is no text. */
  text_sha256: string | null;
  /** The same for its regex record. Null unless it is `native`. */
  evidence_sha256: string | null;
  format: Format;
  flags: SurfaceFlag[];
  /** The id of the file that this lies directly in. See `containersOf` for all that hold it. */
  attached_to: string | null;
}

/** The content of `manifest.json`. */
export interface Manifest {
  /** `sha256:` and the hash of every row, so that it binds the sources and what was read from them. */
  corpus_id: string;
  /** The {@link READ_BY} of the annals that read the documents. Another version reads them again. */
  read_by: string;
  /** The SHA-256 of each model that scans were recognised with, by language, if there was any but the English one. */
  ocr_models?: Record<string, string>;
  /** `documents` counts rows, `distinct` counts ids, and each readability counts rows. */
  counts: Record<"documents" | "distinct" | Readability, number>;
  /** Sorted by path. */
  documents: ManifestDocument[];
}

/** What a scan found. */
export interface Inventory {
  manifest: Manifest;
  /** The regex record of each `native` document, by id. */
  evidence: Map<string, Metadata>;
}

/** The rows that are to be read or parked. An archive is neither: its members stand for it. */
export function documentRows({ documents }: Manifest): ManifestDocument[] {
  return documents.filter(({ readability }) => readability !== "container");
}

/** The corpus id that `documents` give. */
export function corpusIdOf(documents: ManifestDocument[]): string {
  const fields = Object.keys(documents[0] ?? {}).sort();
  return `sha256:${sha256(JSON.stringify(documents, fields))}`;
}
