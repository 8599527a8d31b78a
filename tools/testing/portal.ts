/** Looks at a published site as a visitor's tools would. */

import { parquetReadObjects } from "hyparquet";
import { sha256 } from "../../lib/base/hash.ts";
import { filesOf } from "./catalogs.ts";

type Objects = Map<string, Uint8Array>;

/** The text of every file of a folder, or of every object. A Parquet file's is its rows, as JSON. */
export async function unpacked(place: string | Objects): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  for (const [path, bytes] of typeof place === "string" ? filesOf(place) : place) {
    const text = new TextDecoder().decode(bytes);
    const isParquet = bytes.length > 12 && text.startsWith("PAR1") && text.endsWith("PAR1");
    const rows = isParquet ? await parquetReadObjects({ file: new Uint8Array(bytes).buffer }) : null;
    texts.set(path, rows ? JSON.stringify(rows) + text : text);
  }
  return texts;
}

/** The files that have `marker` in their name or their text. */
export async function marked(place: string | Objects, marker: string): Promise<string[]> {
  return [...await unpacked(place)].flatMap(([path, text]) => (path + text).includes(marker) ? path : []).sort();
}

/** The paths on the site at `url` that its derived files link to, each with a file that does. */
export function linksIn(texts: Map<string, string>, url: string): Map<string, string> {
  const links = new Map<string, string>();
  for (const [path, text] of texts) {
    if (!/^(data\/.*|[^/]*)\.(html|xml|ttl|csv|json)$/.test(path) || path === "history.html") continue;
    const markup = /\.(html|xml)$/.test(path)
      ? Array.from(text.matchAll(/ (?:href|src)="([^"]+)"/g), ([, to]) => to)
      : [];
    const absolute = text.split(url).slice(1).map((rest) => url + /^[\w%./~-]*/.exec(rest)?.[0].replace(/\.$/, ""));
    const base = url + path.split("/").map(encodeURIComponent).join("/");
    for (const link of [...markup, ...absolute]) {
      const { origin, pathname } = new URL(link ?? "", base);
      const to = origin + pathname;
      if (to.startsWith(url)) {
        links.set(decodeURIComponent(to.slice(url.length)).replace(/(^|\/)$/, "$1index.html"), path);
      }
    }
  }
  return links;
}

/** A table of a few series over a few months. `revise` may change any figure. */
export function monthlyTable(
  months: number,
  revise: (area: string, month: number) => unknown = () => undefined,
): string {
  const rows = ["north", "south"].flatMap((area, at) =>
    Array.from({ length: months }, (_, month) => {
      const period = `${2020 + Math.floor(month / 12)}-${String(month % 12 + 1).padStart(2, "0")}`;
      return `${area},${period},${revise(area, month) ?? 100.5 + 10 * at + month}\n`;
    })
  );
  return `area,month,index\n${rows.join("")}`;
}

/** A descriptor for {@link monthlyTable} as `prices.csv`. */
export function monthlyDescriptor(words: Record<string, unknown> = {}): string {
  const fields = [["area", "string"], ["month", "yearmonth"], ["index", "number"]].map(([name, type]) => ({
    name,
    type,
  }));
  return JSON.stringify({
    name: "prices",
    title: "Consumer prices",
    description: "The **index** of prices, by area and month.",
    keywords: ["prices"],
    licenses: [{ name: "CC-BY-4.0", path: "https://creativecommons.org/licenses/by/4.0/" }],
    resources: [{ name: "prices", path: "prices.csv", schema: { fields, primaryKey: ["area", "month"] } }],
    ...words,
  });
}

/** Whether a path is that of a derived file, or of their lists. */
export const isDerived = (path: string): boolean => /^(data\/|derived\/|assets\/|[^/]*\.(html|xml|ttl)$)/.test(path);

/**
 * The text of each of a copy's objects that its versions alone decide. That leaves out the hosts' files, the derived
 * ones, their hash, and the signature that covers it.
 */
export function withoutPages(objects: Objects): Record<string, string> {
  const kept = [...objects].filter(([path]) => !isDerived(path) && !/^[._]/.test(path));
  return Object.fromEntries(kept.map(([path, bytes]) => {
    const text = new TextDecoder().decode(bytes);
    return [path, path === "SITE" || path === "anchor.txt" ? text.replace(/^( *"derived"|derived|—).*\n/gm, "") : text];
  }));
}

/** Each derived file's path and hash, but for the audit report, which says when it was made, and so the lists. */
export function pageHashes(objects: Objects): string[] {
  return [...objects].filter(([path]) => isDerived(path) && !/^(history\.html|404\.html|derived\/)/.test(path))
    .map(([path, bytes]) => `${path} ${sha256(bytes)}`).sort();
}
