/**
 * `deno task embed` gathers what each `browser/` folder holds into the `assets.json` beside it: every style sheet as it
 * is, and every `NAME_main.ts` bundled as `NAME.js`. JSON is the only data that every supported Deno compiles in.
 */

import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { toText } from "../lib/base/bytes.ts";
import { readLocalText, walkFolder, writeLocal } from "../lib/base/local.ts";

const PROJECT = fileURLToPath(new URL("..", import.meta.url));

async function bundle(path: string): Promise<string> {
  const args = ["bundle", "--quiet", "--platform=browser", "--format=iife", basename(path)];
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
  const assets = new Map<string, Record<string, string>>();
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
