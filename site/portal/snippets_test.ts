// The lines to copy are taken from a published page, and run against a host.

import assert from "node:assert/strict";
import { DomUtils, parseDocument } from "htmlparser2";
import { shellWord } from "../../lib/base/escape.ts";
import { ANNALS, tempFolder } from "../../tools/testing/cli.ts";
import { hosted, portalIn } from "../../tools/testing/visitor.ts";
import { needs } from "../../tools/testing/tools.ts";
import { NO_ADDRESS } from "./snippets.ts";

const [python, r, duckdb, sh] = [
  needs("python3", ["-c", "import pandas"]),
  needs("Rscript"),
  needs("duckdb"),
  needs("sh"),
];

/** In each, the first row's code is 01, and its figure goes from 1.5 to 2.5. */
const TABLES = {
  plain: ["t.csv", (n) => `area,year,value\n01,2020,${n}.5\n02,2020,NA\n`],
  awkward: ["it's a $(t).csv", (n) => `Preise\n\narea;year;value\n01;2020;${n},5\n02;2020;..\n03;2020;7,25\n`],
  ragged: ["t.csv", (n) => `area,year,value\n01,2020,${n}.5,9\n02,2020,3.5,9\n`],
};

async function output(program, args, cwd) {
  const { success, stdout, stderr } = await new Deno.Command(program, { args, cwd }).output();
  assert.ok(success, `${args.join(" ")}\n${new TextDecoder().decode(stderr)}`);
  return new TextDecoder().decode(stdout).trim();
}

async function runLines(t, { hasAddress }) {
  using top = tempFolder();
  const { site, imported, publish } = await portalIn(top.path);
  for (const [id, [name, text]] of Object.entries(TABLES)) {
    await imported(id, { "2024-01-10": { [name]: text(1) }, "2024-02-10": { [name]: text(2) } });
  }
  await using host = hosted(site);
  await publish(...hasAddress ? ["--url", host.url] : []);
  const step = (name, { ignore }, check) =>
    t.step({
      name,
      ignore,
      async fn() {
        for (const [id, [file]] of Object.entries(TABLES)) {
          const page = parseDocument(Deno.readTextFileSync(`${site}/data/${id}/index.html`));
          const heading = DomUtils.findOne(
            (node) => node.name === "h3" && DomUtils.textContent(node) === name,
            page.children,
          );
          await check(
            DomUtils.textContent(DomUtils.nextElementSibling(heading)).replaceAll(NO_ADDRESS, host.url),
            file,
          );
        }
      },
    });

  await step("pandas", python, async (lines) => {
    const show = "print(data.area[0], data.value[0] * 2, then.area[0], then.value[0] * 2)";
    assert.equal(await output(python.path, ["-c", `${lines}\n${show}`]), "01 5.0 01 3.0");
  });
  await step("R", r, async (lines) => {
    const show = "cat(data$area[1], data$value[1] * 2, then$area[1], then$value[1] * 2)";
    Deno.writeTextFileSync(`${top.path}/lines.R`, `${lines}\n${show}\n`);
    assert.equal(await output(r.path, [`${top.path}/lines.R`]), "01 5 01 3");
  });
  await step("DuckDB", duckdb, async (lines) => {
    // DuckDB downloads an extension to read a URL, so here it gets the same files by their paths.
    const local = lines.replace(
      /'http:[^']*'/g,
      (url) => `'${site}${decodeURIComponent(new URL(url.slice(1, -1)).pathname).replaceAll("'", "''")}'`,
    );
    const rows = (await output(duckdb.path, ["-list", "-c", local])).split("\n");
    assert.deepEqual(rows.filter((row) => row.startsWith("01|")).map((row) => row.split("|")[2].replace(",", ".")), [
      "2.5",
      "1.5",
    ]);
  });
  await step("annals", sh, async (lines, file) => {
    using work = tempFolder();
    await output(sh.path, ["-ec", `annals() { ${ANNALS.map(shellWord).join(" ")} "$@"; }\n${lines}`], work.path);
    const read = (path) => Deno.readTextFileSync(`${work.path}/${path}`);
    assert.match(read(`data/${file}`), /2020.2.5/);
    assert.match(read(`then/${file}`), /2020.1.5/);
    assert.match(read("all.csv"), /1.5[^]*2.5/);
  });
}

Deno.test("the lines to copy give the current table, and an earlier one", (t) => runLines(t, { hasAddress: true }));
Deno.test("so they do on a site with no address, once that is put in", (t) => runLines(t, { hasAddress: false }));
