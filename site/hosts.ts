/** What common static hosts, and the tools that deploy to them, need of a published copy. */

import { toBytes } from "../lib/base/bytes.ts";
import { DERIVED_FOLDER } from "../lib/format/derived.ts";
import { expunctionsOf } from "../lib/format/expunged.ts";
import { editionFolder } from "../lib/format/paths.ts";
import { cacheControlOf, LATEST_FOLDER } from "../lib/format/published.ts";
import { readHead } from "../lib/sources/head.ts";
import type { Store } from "../lib/store/store.ts";
import { DCAT_PATH, FEED_PATH, FRONT_PATH, HISTORY_PATH } from "./portal/paths.ts";

/** The folders whose files a cache may keep. Hosts that read `_headers` have all else checked on each request. */
const CACHED_FOLDERS = ["lookup", "inventory/leaves", "products"];

const HOST_FILES: Record<string, string> = {
  // With none, Cloudflare Pages answers for an absent file with the home page, and 200.
  "404.html": '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n' +
    '<meta name="viewport" content="width=device-width, initial-scale=1">\n<title>Not found</title>\n' +
    "<main>\n<h1>Not found</h1>\n<p>This site has no such file.</p>\n</main>\n</html>\n",
  // With none, GitHub Pages leaves out every name that starts with "_", ".", "#" or "~".
  ".nojekyll": "",
  ".gitattributes":
    "# Files here are hashed, so Git must not change a byte of them.\n* -text -ident -working-tree-encoding\n",
  "_headers": "/*\n  Access-Control-Allow-Origin: *\n" +
    CACHED_FOLDERS.map((folder) => `/${folder}/*\n  Cache-Control: ${cacheControlOf(`${folder}/`)}\n`).join(""),
};

/** Adds each of the hosts' files that a site lacks. One that is there may be the publisher's own, and is kept. */
export async function addHostFiles(site: Store): Promise<void> {
  const names = new Set((await site.list("")).map(({ name }) => name));
  const absent = Object.entries(HOST_FILES).filter(([path]) => !names.has(path));
  if (absent.length > 0) await site.create(absent.map(([path, text]) => ({ path, content: toBytes(text) })));
}

/** The URL paths under which a cache may still hold what the last `count` expunctions destroyed. `*` is any ending. */
export async function pathsToPurge(site: Store, count: number): Promise<string[]> {
  const expunctions = count > 0 ? expunctionsOf((await readHead(site)).root()).slice(-count) : [];
  const paths = expunctions.flatMap(({ product_id, edition_id }) => [
    `${editionFolder(product_id, edition_id)}/`,
    ...[LATEST_FOLDER, "archive", "data"].map((top) => `${top}/${product_id}/`),
  ]).map((folder) => `/${folder.split("/").map(encodeURIComponent).join("/")}*`);
  const shared = ["", FRONT_PATH, HISTORY_PATH, FEED_PATH, DCAT_PATH, `${DERIVED_FOLDER}/*`].map((path) => `/${path}`);
  return paths.length === 0 ? [] : [...new Set(paths), ...shared];
}
