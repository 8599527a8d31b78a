/** What programs read in order to fetch a product: `editions.csv` and `datapackage.json`. */

import { csvRow } from "../../lib/base/escape.ts";
import type { EditionFile } from "../../lib/read/needs.ts";
import { instantUs } from "../../lib/format/time.ts";
import { DESCRIPTOR_NAME } from "../../tables/descriptor/name.ts";
import type { Edition, Portal } from "../portal/model.ts";
import { editionsCsvPath, encodePath, linkFrom, urlOf } from "../portal/paths.ts";
import { licencesOf, mediaTypeOf, titleOf } from "../portal/words.ts";
import { isLive, keptFiles, type PublicEdition, stateOf } from "./editions.ts";

const COLUMNS = ["edition", "label", "state", "live_from", "live_to", "imported", "path", "url", "size", "sha256"];

/** A row for each file and each stretch of time in which it was live, oldest first. A packed file has no URL. */
export function editionsCsv(portal: Portal, editions: PublicEdition[]): string {
  const spans = editions.flatMap((edition) => edition.summary.live.map((span) => ({ ...span, edition })));
  const rows = spans.sort((a, b) => instantUs(a.from) - instantUs(b.from)).map(({ edition, from, until, imported }) => {
    const { product_id, edition_id, label } = edition.summary;
    return keptFiles(edition).map(({ name, path, sizeBytes, sha256, isPacked }) => {
      const url = isPacked ? null : urlOf(portal, path) ?? linkFrom(editionsCsvPath(product_id), path);
      return csvRow([edition_id, label, stateOf(edition), from, until, !!imported, name, url, sizeBytes, sha256]);
    }).join("");
  });
  return csvRow(COLUMNS) + rows.join("");
}

/** Frictionless does not count the bytes of these, and so would say that a size is wrong. */
const UNCOUNTED = /\.(gz|bz2|xz|zip|parquet|xlsx?|ods)$/i;

type Fields = Record<string, unknown>;

/**
 * The live edition's own descriptor, with each file's address and hash, and a resource for each file that it leaves out.
 * With no live edition it has no resource.
 */
export function dataPackage(portal: Portal & { url: string }, edition: PublicEdition, shown: Edition): string {
  const { descriptor, summary } = edition;
  const written = descriptor?.written ?? {};
  const files = new Map((isLive(edition) ? keptFiles(edition) : []).map((file) => [file.name, file]));
  const unlisted = new Set(files.keys());
  const address = (file: EditionFile): string => portal.url + encodePath(file.path);
  const located = (file: EditionFile): Fields => (
    {
      path: address(file),
      bytes: UNCOUNTED.test(file.name) ? undefined : file.sizeBytes,
      hash: `sha256:${file.sha256}`,
    }
  );

  const listed = isLive(edition) && Array.isArray(written.resources) ? written.resources as Fields[] : [];
  const resources = (descriptor?.resources ?? []).flatMap(({ files: names, urls }, at): Fields[] => {
    const parts = names.flatMap((name) => files.get(name) ?? []);
    const resource = listed[at] && { ...listed[at] };
    const hasData = names.length > 0 ? parts.length === names.length : urls.length > 0 || resource?.data !== undefined;
    if (!resource || !hasData) return [];
    for (const key of ["schema", "dialect"]) {
      const value = resource[key];
      if (typeof value !== "string" || urls.includes(value)) continue;
      const file = files.get(value.replace(/^(\.\/)+/, ""));
      resource[key] = file && address(file);
    }
    for (const name of names) unlisted.delete(name);
    // Frictionless writes the scheme `file` for a local path, which would make it look for a URL on the disk.
    if (parts.length > 0) delete resource.scheme;
    const where = parts.length > 1 ? { path: parts.map(address) } : parts[0] && located(parts[0]);
    return [{ ...resource, ...where }];
  });

  const taken = new Set(resources.map(({ name }) => name));
  for (const file of files.values()) {
    if (!unlisted.has(file.name) || file.name === DESCRIPTOR_NAME) continue;
    let name = plainName(file.name);
    for (let copy = 2; taken.has(name); copy++) name = `${plainName(file.name)}-${copy}`;
    taken.add(name);
    resources.push({ name, title: file.name, mediatype: mediaTypeOf(file.name), ...located(file) });
  }

  const licenses = licencesOf(portal, shown).flatMap(({ name, title, url }) => {
    const isId = name !== undefined && /^[-\w.]+$/.test(name);
    return isId || url ? { name: isId ? name : undefined, title: title ?? name, path: url } : [];
  });
  const own = { name: plainName(summary.product_id), title: titleOf(shown), ...licenses.length > 0 && { licenses } };
  const annals = isLive(edition) ? { product: summary.product_id, edition: shown.id, label: shown.label } : undefined;
  return `${JSON.stringify({ ...own, ...written, resources, annals }, null, 2)}\n`;
}

/** A name of the few characters that Frictionless allows. */
function plainName(text: string): string {
  return text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").replace(/[^a-z\d._-]+/g, "-");
}
