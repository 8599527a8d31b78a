// The order of the folders is the one in the Layout tables of docs/implementer/design.md.

import assert from "node:assert/strict";
import { posix } from "node:path";
import { walkFolder } from "../lib/base/folder_walk.ts";
import { PROJECT } from "./testing/cli.ts";

const LAYERS = Array.from(
  Deno.readTextFileSync(`${PROJECT}docs/implementer/design.md`).matchAll(
    /^\| `((?:lib|review)\/\w+|tables|importers|site)\/` /gm,
  ),
  ([, folder]) => folder,
);

const sources = ["lib", "tables", "importers", "site", "review", "commands"].flatMap((top) =>
  walkFolder(PROJECT + top).filter(({ name }) => name.endsWith(".ts") && !name.endsWith("_test.ts"))
    .map(({ name, path }) => ({ name: `${top}/${name}`, text: Deno.readTextFileSync(path) }))
);
const importsOf = ({ text }) =>
  Array.from(text.matchAll(/(?:^(?:import|export|\}) [^"\n]*from |\bimport\(|^import )"([^"]+)"/gm), ([, to]) => to);
const layerOf = (name) => LAYERS.findIndex((folder) => name.startsWith(`${folder}/`));

Deno.test("a folder imports only those that the design puts before it", () => {
  const wrong = sources.filter(({ name }) => !name.startsWith("commands/") && name !== "lib/mod.ts").flatMap((file) => {
    assert.ok(layerOf(file.name) >= 0, `docs/implementer/design.md does not place ${file.name}`);
    return importsOf(file).filter((to) => to.startsWith(".")).map((to) => posix.join(posix.dirname(file.name), to))
      .filter((to) => layerOf(to) < 0 || layerOf(to) > layerOf(file.name)).map((to) => `${file.name} imports ${to}`);
  });
  assert.deepEqual(wrong, []);
});

Deno.test("the library and the catalog commands import no package", () => {
  const catalog = sources.filter(({ name }) => !/^((commands\/)?review|tables|site)\//.test(name));
  assert.deepEqual(catalog.flatMap(importsOf).filter((to) => !/^(\.|node:)/.test(to)), []);
});

Deno.test("each name that the library exports has one meaning", () => {
  const names = sources.filter(({ name }) => name.startsWith("lib/") && !name.includes("/browser/"))
    .flatMap(({ text }) =>
      text.match(/(?<=^export (?:async )?(?:function\*?|const|class|interface|type) )\w+/gm) ?? []
    );
  assert.deepEqual(names.filter((name, i) => names.indexOf(name) < i), []);
});

Deno.test("only the choice of a source asks who owns a catalog", () => {
  const asking = sources.filter(({ name, text }) => !name.includes("review/") && /\bowner [!=]==/.test(text));
  assert.deepEqual(asking.map(({ name }) => name), ["lib/sources/source.ts"]);
});

/** The modules that are loaded with `name`, itself included. An import of types, or one on demand, loads nothing. */
function loadedWith(name) {
  const loaded = new Set([name]);
  for (const from of loaded) {
    const { text } = sources.find((file) => file.name === from);
    for (const [, to] of text.matchAll(/^(?:import|export) (?!type )(?:[^";]* from )?"(\.[^"]+\.ts)";/gm)) {
      loaded.add(posix.join(posix.dirname(from), to));
    }
  }
  return [...loaded];
}

Deno.test("proof code loads no store's back end", () => {
  const isBackEnd = (name) => /^lib\/store\/(disk\.ts|memory\.ts|open\.ts|\w+\/)/.test(name);
  assert.ok(loadedWith("lib/mod.ts").includes("lib/store/disk.ts"));
  for (const name of ["lib/verify/verify.ts", "lib/verify/step.ts", "lib/anchor/proof.ts"]) {
    assert.deepEqual(loadedWith(name).filter(isBackEnd), [], name);
  }
});

Deno.test("no caller works out which kind of store it has", () => {
  const guess = /\.concurrency (?:[!=]==|[<>]=?) \d|\.place\?\.\(|\.place!|\binstanceof \w+Store\b/;
  const guessing = sources.filter(({ text }) => guess.test(text)).map(({ name }) => name);
  assert.ok(guessing.includes("lib/store/traits.ts"));
  assert.deepEqual(guessing.filter((name) => !name.startsWith("lib/store/")), []);
});
