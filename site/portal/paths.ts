/** Where the portal's files are, and how they link to each other. */

export const FRONT_PATH = "index.html";
export const NOT_FOUND_PATH = "404.html";
export const HISTORY_PATH = "history.html";
export const FEED_PATH = "feed.xml";
export const DCAT_PATH = "catalog.ttl";
export const SITEMAP_PATH = "sitemap.xml";

/** The style sheet and the scripts. */
export const assetPath = (name: string): string => `assets/${name}`;

export const productFolder = (productId: string): string => `data/${productId}`;
export const productPagePath = (productId: string): string => `${productFolder(productId)}/index.html`;
export const editionPagePath = (productId: string, editionId: string): string =>
  `${productFolder(productId)}/${editionId}/index.html`;
export const editionsCsvPath = (productId: string): string => `${productFolder(productId)}/editions.csv`;
export const packagePath = (productId: string): string => `${productFolder(productId)}/datapackage.json`;
export const productFeedPath = (productId: string): string => `${productFolder(productId)}/feed.xml`;

/** Every value that a table's rows have had. `file` is its whole name in the edition, such as `data/co2.csv`. */
export const revisionsPath = (productId: string, file: string): string =>
  `${productFolder(productId)}/revisions/${file}.parquet`;

/** The index by which the chart finds one series in that file. */
export const chartPath = (productId: string, file: string): string =>
  `${productFolder(productId)}/revisions/${file}.json`;

/** A path as it stands in a URL. Brackets and quotes are encoded too, so that it is safe in code and in Turtle. */
export function encodePath(path: string): string {
  if (/^[\w./-]*$/.test(path)) return path;
  return path.toWellFormed().split("/").map(encodeURIComponent).join("/")
    .replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** A link from one of the site's files to another. It names `index.html`, since not every host supplies that. */
export function linkFrom(from: string, to: string): string {
  const [folders, parts] = [from.split("/").slice(0, -1), to.split("/")];
  let shared = 0;
  while (shared < folders.length && shared < parts.length - 1 && folders[shared] === parts[shared]) shared++;
  return "../".repeat(folders.length - shared) + encodePath(parts.slice(shared).join("/"));
}

/** The full address of a file, if the site has one. */
export const urlOf = ({ url }: { url: string | null }, path: string): string | null => url && url + encodePath(path);
