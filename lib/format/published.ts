/** What only a published copy has. Its chain must come out the same from every release of annals, so none of this changes. */

import { toBytes, toText } from "../base/bytes.ts";
import { sha256 } from "../base/hash.ts";
import type { About } from "./description.ts";
import { parseJson, prettyValue } from "./json.ts";
import type { Entry } from "./leaf.ts";
import { DATA_PATH, type Manifest } from "./manifest.ts";
import { decodePin, encodePin, type Pin } from "./pin.ts";
import type { RecordBody } from "./record.ts";
import type { Producer, Root } from "./root.ts";
import { checkShape, is, reading } from "./shape.ts";

/** The folder of each product's live files. */
export const LATEST_FOLDER = "latest";
/** The front page. In a copy with no list of derived files, it is the audit report. */
export const PAGE_PATH = "index.html";
/** The audit report. */
export const REPORT_PATH = "history.html";
/** Holds a {@link Site}. */
export const SITE_PATH = "SITE";

/** The `producer` of every public version. It names the rules, and not the release that applied them. */
export const PUBLISHER: Producer = { name: "annals", version: "publish-1" };

/** The field of a public root that has the hash of the source record it was made from. */
export const SOURCE_FIELD = "source_record_sha256";

/** Whether `publish` made a version. */
export const isPublished = ({ producer }: { producer: Producer }): boolean =>
  producer.name === PUBLISHER.name && producer.version.startsWith("publish-");

/** The hash of the source record of a public version. */
export function sourceRecordOf(root: Root): string | null {
  const value = JSON.parse(root.frame.fields.get(SOURCE_FIELD) ?? "null");
  return is.sha256(value) ? value : null;
}

/** The same, from the version's record. */
export function sourceRecordIn({ rebuild }: RecordBody): string | null {
  return JSON.parse(new Map(rebuild.root?.fields).get(SOURCE_FIELD) ?? "null");
}

/**
 * A version 8 UUID made from the source's id. A public root shows the hash of a source record. That record holds the
 * source's id, so while the id is secret, nobody can confirm a guess at the record's text.
 */
export function publicCatalogId(sourceId: string): string {
  return sha256(`annals publish-1 ${sourceId}`).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");
}

/** A manifest with only its files. The rest could tell when the edition was sealed, or name one that is not public. */
export function encodePublicManifest(
  { product_id, edition_id, schema_version, files }: Omit<Manifest, "previous" | "data_path">,
): Uint8Array {
  const listed = files.map(({ path, size, root, tier, digests }) => (
    { path, size, root, tier: is.text(tier) ? tier : "required", digests: { sha256: digests.sha256 } }
  ));
  const fields = { product_id, edition_id, schema_version, data_path: DATA_PATH, files: listed };
  return toBytes(prettyValue({ format_version: "3.0", ...fields }) + "\n");
}

/** The text of a public root's `extensions`. */
export function publicExtensions({ title, licence }: About): string {
  const about = { title: title ?? undefined, licence: licence ?? undefined };
  return prettyValue(title === null && licence === null ? {} : { annals: about }, 1);
}

/** Whether the source had lost an edition's manifest by the time it was published, so that it lists no file. */
export const hasLostFiles = (entry: Entry): boolean => (entry as { files_lost?: unknown }).files_lost === true;

/** How long a cache may keep an object of a site: for good, for a day if an expunge can take it away, or not at all. */
export function cacheControlOf(path: string): string {
  if (/^(lookup|inventory\/leaves|history\/\d+)\//.test(path)) return "max-age=31536000, immutable";
  return /^(products\/|inventory\/\d|archive\/.*\.pack$)/.test(path) ? "max-age=86400" : "no-cache";
}

/** The hashes of the objects that a reader starts from. `SITE` has them, and so has `anchor.txt`, under its signature. */
export interface Named {
  /** The lookup, which names the version. */
  lookup: string | null;
  /** The list of the files that are derived from that version. */
  derived: string | null;
}

/** How far the work that follows a commit has been done. */
export interface Site extends Named {
  /** The `seq` of the version that `latest/` was last brought to in full. */
  latest: number;
  /** How many of the expunctions have been carried out. */
  expunged: number;
  /** The version that the report shows, which passed verification. The next report checks what has come since. */
  page: Pin | null;
}

/** The site of a copy where all of that is still to do. */
export const NO_SITE: Site = { latest: 0, expunged: 0, page: null, lookup: null, derived: null };

/** Reads `SITE`. */
export function decodeSite(bytes: Uint8Array): Site {
  return reading(SITE_PATH, () => {
    const { latest, expunged, page, lookup = null, derived = null } = checkShape<Site>(parseJson(toText(bytes)), {
      latest: is.count,
      expunged: is.count,
      lookup: is.optional(is.sha256),
      derived: is.optional(is.sha256),
    });
    return { latest, expunged, page: page ? decodePin(JSON.stringify(page)) : null, lookup, derived };
  });
}

/** Writes `SITE`. */
export function encodeSite({ latest, expunged, page, lookup, derived }: Site): Uint8Array {
  return toBytes(prettyValue({ latest, expunged, page: page && JSON.parse(encodePin(page)), lookup, derived }) + "\n");
}
