/** The portal's plain text: what things are called, and the sentences that pages and feeds share. */

import { counted } from "../../lib/base/counted.ts";
import type { License } from "../../tables/descriptor/words.ts";
import { plainText } from "./markdown.ts";
import type { Changes, Edition, EditionName, Portal, Product, ProductLine, TableView } from "./model.ts";

export { plainText };

export const siteTitle = ({ title, publisher }: Portal): string => title || publisher || "Data catalog";

/** Who is named as the publisher. */
export const publisherOf = ({ title, publisher }: Portal): string | null => publisher || title || null;

/** The product's title, as this edition gives it. */
export const titleOf = ({ words, productId }: Pick<Edition, "words" | "productId">): string =>
  words?.title?.trim() || productId;

/** An edition's label, or else the end of its id, since ids of one time start alike. */
export const editionTitle = ({ id, label }: EditionName): string => label ?? id.slice(-8);

/** "a", "a and b", "a, b and c". */
export const listed = (items: string[]): string =>
  items.length > 1 ? `${items.slice(0, -1).join(", ")} and ${items.at(-1)}` : items[0] ?? "";

/** `text`, cut at a word if it is longer than `most`. */
export function shortened(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).replace(/\s+\S{0,20}$|[\ud800-\udbff]$/, "")}…`;
}

/** What an edition is, in plain text. One with no description gets a sentence from what is known. */
export function descriptionOf(portal: Portal, edition: Edition): string {
  const own = plainText(edition.words?.description ?? "");
  if (own.length >= 50) return shortened(own, 5000);
  const by = publisherOf(portal);
  const known = `The data set “${titleOf(edition)}”${by ? ` from ${by}` : ""}, with every edition that was published.`;
  return own ? `${own.replace(/([^.!?])$/, "$1.")} ${known}` : known;
}

/** "53 rows added and 78 revised." */
export function changesText({ files, tables }: Changes): string {
  const total = (of: (table: Changes["tables"][number]) => number): number =>
    tables.reduce((sum, table) => sum + of(table), 0);
  const tally = (noun: string, counts: Record<string, number>): string =>
    listed(
      Object.entries(counts).filter(([, count]) => count > 0)
        .map(([verb, count], at) => `${at === 0 ? counted(count, noun) : count.toLocaleString("en")} ${verb}`),
    );
  const parts = [
    tally("row", { added: total((t) => t.added), revised: total((t) => t.revised), removed: total((t) => t.removed) }),
    tally("column", { added: total((t) => t.columnsAdded.length), removed: total((t) => t.columnsRemoved.length) }),
    tally(tables.length > 0 && files.added + files.removed === 0 ? "other file" : "file", {
      added: files.added,
      changed: files.changed - tables.length,
      removed: files.removed,
    }),
  ].filter(Boolean);
  if (parts.length > 0) return `${parts.join("; ")}.`;
  return tables.length > 0 ? "No figure changed." : "No file changed.";
}

const LICENCE_URLS: [RegExp, (match: RegExpExecArray) => string][] = [
  [/^CC0(?:[- ]1\.0)?$/i, () => "https://creativecommons.org/publicdomain/zero/1.0/"],
  [
    /^CC[- ](BY(?:-NC)?(?:-SA|-ND)?)[- ]([34]\.0)$/i,
    ([, terms, version]) => `https://creativecommons.org/licenses/${terms?.toLowerCase()}/${version}/`,
  ],
  [
    /^(?:ODC-)?(PDDL|ODbL|(?<=-)By)(?:-1\.0)?$/i,
    ([, name]) => `https://opendatacommons.org/licenses/${name?.toLowerCase()}/1-0/`,
  ],
  [/^OGL-UK-([123])\.0$/i, ([, n]) => `https://www.nationalarchives.gov.uk/doc/open-government-licence/version/${n}/`],
  [/^(MIT|Apache-2\.0)$/, ([name]) => `https://spdx.org/licenses/${name}.html`],
  [/^https?:\/\/\S+$/i, ([url]) => url],
];

/** An edition's own licences, or else the catalog's. A well-known one gets its URL. */
export function licencesOf(
  { licence }: Portal,
  { words, isDescriptorLost }: Pick<Edition, "words" | "isDescriptorLost">,
): License[] {
  if (isDescriptorLost) return [];
  const licences: License[] = words?.licenses.length ? words.licenses : licence ? [{ name: licence }] : [];
  return licences.map((one) => {
    const [known] = LICENCE_URLS.flatMap(([form, urlOf]) => {
      const match = form.exec(one.name?.trim() ?? "");
      return match ? [urlOf(match)] : [];
    });
    return { ...one, url: one.url ?? known };
  });
}

export const licenceName = ({ name, title, url }: License): string => name || title || url || "See the data's files";

const MEDIA_TYPES = new Map(Object.entries({
  csv: "text/csv",
  tsv: "text/tab-separated-values",
  txt: "text/plain",
  md: "text/markdown",
  html: "text/html",
  json: "application/json",
  geojson: "application/geo+json",
  xml: "application/xml",
  parquet: "application/vnd.apache.parquet",
  pdf: "application/pdf",
  zip: "application/zip",
  gz: "application/gzip",
  xls: "application/vnd.ms-excel",
  xlsx: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
  ods: "application/vnd.oasis.opendocument.spreadsheet",
  png: "image/png",
}));

/** "CSV", "XLSX", or "" for a name with no such ending. */
export const formatOf = (name: string): string => /\.([a-z][a-z\d]{0,7})$/i.exec(name)?.[1]?.toUpperCase() ?? "";

export const mediaTypeOf = (name: string): string =>
  MEDIA_TYPES.get(formatOf(name).toLowerCase()) ?? "application/octet-stream";

/** What can be said of a product that has no description. */
function contentsText({ files, fileCount }: Edition, [table, second]: TableView[]): string {
  if (table && !second) {
    const figures = table.chart?.values.map(({ column }) => column) ?? [];
    const columns = figures.length > 0
      ? `${listed(figures)}, by ${listed(table.key)}`
      : listed(table.columns.map(({ name }) => name));
    return `The table ${table.file} gives ${columns}.`;
  }
  const names = files.filter(({ expunged }) => !expunged).slice(0, 3).map(({ name }) => name);
  const more = fileCount > names.length ? [`${(fileCount - names.length).toLocaleString("en")} more`] : [];
  return names.length > 0 ? `${counted(fileCount, "file")}: ${listed([...names, ...more])}.` : "";
}

/** What the front page needs of a product. */
export function productLine({ id, current, editions, tables }: Product): ProductLine {
  const description = plainText(current.words?.description ?? "");
  return {
    id,
    title: titleOf(current),
    line: shortened(description || contentsText(current, tables), 200),
    keywords: current.words?.keywords ?? [],
    updated: current.state === "live" ? current.live.at(-1)?.from ?? null : null,
    editions: editions.length,
  };
}
