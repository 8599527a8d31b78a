import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { FINDING_CODES } from "../lib/base/findings.ts";
import { walkFolder } from "../lib/base/folder_walk.ts";
import { PROJECT } from "../tools/testing/cli.ts";
import { COMMANDS, flagsOf } from "./table.ts";

const read = (name) => Deno.readTextFileSync(PROJECT + name);

const PAGES = ["README.md", ...walkFolder(`${PROJECT}docs`).map(({ name }) => `docs/${name}`)]
  .filter((name) => name.endsWith(".md"));

Deno.test("each flag that the docs give a command is one that it has", () => {
  const wrong = PAGES.flatMap((page) =>
    Array.from(read(page).matchAll(/\bannals ((?:review )?[a-z-]+)( [^`|&#;)\n]*)/g)).flatMap(([, name, rest]) => {
      const spec = COMMANDS.find((spec) => spec.name === name);
      const flags = rest.replace(/"[^"]*"|'[^']*'/g, "").match(/(?<= --)[a-z0-9-]+/g) ?? [];
      return flags.filter((flag) => spec && !(flag in flagsOf(spec))).map((flag) => `${page}: ${name} --${flag}`);
    })
  );
  assert.deepEqual(wrong, []);
});

Deno.test("the docs name every finding code", () => {
  for (const code in FINDING_CODES) assert.ok(read("docs/operator/findings.md").includes(`\`${code}\``), code);
});

Deno.test("each test that the table of requirements names exists", () => {
  const tests = ["lib", "site", "commands"].flatMap((folder) => walkFolder(PROJECT + folder)).filter(({ name }) =>
    name.endsWith("_test.ts")
  );
  const source = tests.map(({ path }) => Deno.readTextFileSync(path)).join();
  const rows = read("docs/implementer/requirements.md").split("\n").filter((line) => line.startsWith("|"));
  const named = rows.flatMap((row) => row.split("|")[2].match(/(?<=\s`)[^`]+/g) ?? []);
  assert.ok(named.length > 30);
  assert.deepEqual(named.filter((words) => !source.includes(words)), []);
});

Deno.test("each link between the docs leads to a page and heading that exist", () => {
  for (const page of PAGES) {
    for (const [link, file, heading] of read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
      const target = file ? `${dirname(page)}/${file}` : page;
      assert.ok(existsSync(PROJECT + target), `${page}: ${link}`);
      const headings = heading &&
        read(target).match(/^#+ .*/gm).map((line) =>
          line.toLowerCase().replace(/[^\w -]/g, "").trim().replaceAll(" ", "-")
        );
      assert.ok(!heading || headings.includes(heading), `${page}: ${link}`);
    }
  }
});
