/**
 * `deno task embed` gathers what each `browser/` folder holds into the `assets.json` beside it: every style sheet as it
 * is, and every `NAME_main.ts` bundled as `NAME.js`. JSON is the only data that every supported Deno compiles in.
 * The portal also gets its fonts, in Base64, and the licences of the packages that it hands to browsers.
 */

import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { toText } from "../lib/base/bytes.ts";
import { walkFolder } from "../lib/base/folder_walk.ts";
import { readLocalText, writeLocal } from "../lib/base/local.ts";

const PROJECT = fileURLToPath(new URL("..", import.meta.url));

const PORTAL = join(PROJECT, "site", "portal");
const [SANS, SERIF] = ["@fontsource-variable/source-sans-3", "@fontsource/source-serif-4"];
const FONTS = {
  "sans.woff2": `${SANS}/files/source-sans-3-latin-wght-normal.woff2`,
  "sans-extended.woff2": `${SANS}/files/source-sans-3-latin-ext-wght-normal.woff2`,
  "serif.woff2": `${SERIF}/files/source-serif-4-latin-600-normal.woff2`,
  "serif-extended.woff2": `${SERIF}/files/source-serif-4-latin-ext-600-normal.woff2`,
};

const packaged = (specifier: string): string => fileURLToPath(import.meta.resolve(specifier));

function portalExtras(): Record<string, string> {
  const fonts = Object.entries(FONTS).map(([name, file]) => [name, readFileSync(packaged(file), "base64")]);
  const licences = [SANS, SERIF, "uplot", "hyparquet"].map((name) => {
    let folder = dirname(packaged(name));
    while (!existsSync(join(folder, "package.json"))) folder = dirname(folder);
    return `${name}\n\n${readLocalText(join(folder, "LICENSE")).trim()}\n`;
  });
  return { ...Object.fromEntries(fonts), "licences.txt": licences.join("\n\n") };
}

async function bundle(path: string): Promise<string> {
  const flags = path.startsWith(PORTAL) ? ["--minify"] : [];
  const args = ["bundle", "--quiet", "--platform=browser", "--format=iife", ...flags, basename(path)];
  const { success, stdout } = await new Deno.Command(Deno.execPath(), { args, cwd: dirname(path), stderr: "inherit" })
    .output();
  if (!success) throw new Error(`Cannot bundle ${path}`);
  // The bundler names each source file in a comment, by a path that depends on where it ran.
  return toText(stdout).replace(/^ *\/\/ \S+\.ts\n/gm, "");
}

/** The text that each `assets.json` should have, by its path. */
export async function embeddedAssets(): Promise<Map<string, string>> {
  const sources = ["site", "review"].flatMap((top) => walkFolder(join(PROJECT, top)))
    .filter(({ name }) => /(^|\/)browser\/[^/]+(\.css|_main\.ts)$/.test(name)).map(({ path }) => path).sort();
  const assets = new Map<string, Record<string, string>>([[join(PORTAL, "assets.json"), portalExtras()]]);
  for (const path of sources) {
    const target = join(dirname(dirname(path)), "assets.json");
    const text = path.endsWith(".css") ? readLocalText(path) : await bundle(path);
    assets.set(target, { ...assets.get(target), [basename(path).replace("_main.ts", ".js")]: text });
  }
  return new Map(Array.from(assets, ([target, texts]) => [target, JSON.stringify(texts, null, 2) + "\n"]));
}

if (import.meta.main) {
  for (const [path, text] of await embeddedAssets()) await writeLocal(path, text);
}
