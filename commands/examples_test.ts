// Runs the examples in the README, the tutorial and the analyst's pages, as they are written.

import assert from "node:assert/strict";
import { ANNALS, ok, PROJECT, tempFolder, writeFiles } from "../tools/testing/cli.ts";
import { needs } from "../tools/testing/tools.ts";
import { hosted } from "../tools/testing/visitor.ts";
import { VERSION } from "../lib/base/version.ts";

const ignore = Deno.build.os === "windows";
const read = (path) => Deno.readTextFileSync(path).replaceAll("\r\n", "\n");
const blocks = (page, language) =>
  read(PROJECT + page).match(new RegExp(`(?<=\`\`\`${language}\n)[^]*?(?=\`\`\`)`, "g"));

async function run(program, args, cwd) {
  const { code, stdout, stderr } = await new Deno.Command(program, { args, cwd, env: { NO_COLOR: "1" } }).output();
  return { code, stdout: new TextDecoder().decode(stdout), stderr: new TextDecoder().decode(stderr) };
}

/** Runs `script` until a command fails. */
const shell = (script, cwd) =>
  run("sh", ["-ec", `annals() { ${ANNALS.map((word) => `'${word}'`).join(" ")} "$@"; }\n${script}`], cwd);

/** Asserts that `stdout` has each line of the page's blocks of output, but for ids and the width of gaps. */
function assertShown(page, stdout, firstBlock = 0) {
  const plain = (text) => text.replace(/\([0-9a-f]{8}\)/g, "(ID)").replace(/[ \t]+/g, " ");
  const shown = read(PROJECT + page).match(/(?<=\n\n```\n)[^]*?(?=\n```)/g).slice(firstBlock).flatMap((block) =>
    block.split("\n")
  );
  for (const line of shown.filter((line) => line.trim() !== "…")) assert.ok(plain(stdout).includes(plain(line)), line);
}

Deno.test("the README's commands go from the demo's dated files to a portal", { ignore }, async () => {
  using temp = tempFolder();
  const [first, ...steps] = blocks("README.md", "sh");
  const { tasks } = JSON.parse(read(`${PROJECT}deno.json`));
  const { optionalDependencies: { deno } } = JSON.parse(read(`${PROJECT}package.json`));
  for (const task of ["demo", "test"]) assert.ok(tasks[task] && first.includes(`npx -y deno@${deno} task ${task} `));
  assert.ok(first.includes(`./annals-${VERSION}.tgz`));

  await ok(["demo", `${temp.path}/demo`]);
  const script = `mv demo/releases demo/draft demo/final .\n${steps[0]}${steps[1]}`;
  const { code, stdout, stderr } = await shell(script, temp.path);
  assert.equal(code, 0, stderr);
  assertShown("README.md", stdout);
  assert.equal(read(`${temp.path}/march/sales.csv`), read(`${temp.path}/releases/sales_2025-03-20.csv`));
  assert.equal(read(`${temp.path}/site/latest/retail/sales.csv`), read(`${temp.path}/final/sales.csv`));
  assert.match(read(`${temp.path}/site/data/retail/index.html`), /id="chart"/);
});

Deno.test("the tutorial's commands do what it says", { ignore }, async () => {
  using temp = tempFolder();
  const page = "docs/publisher/tutorial.md";
  await using host = hosted(`${temp.path}/site`);
  const script = blocks(page, "sh").join("").replaceAll("http://localhost:8000/", host.url);
  const { code, stdout, stderr } = await shell(`${script}annals verify catalog\nannals verify backup`, temp.path);
  assert.equal(code, 0, stderr);
  assertShown(page, stdout);

  const revised = stdout.match(/(?<=^North,2024-10,.*,)[\d-]+$/gm);
  assert.deepEqual(revised, ["2024-11-21", "2024-12-19", "2025-01-16", "2025-06-19"]);
  assert.match(read(`${temp.path}/changes.csv`), /^changed,North,2025-10,index,101\.1,101\.6$/m);
  assert.match(read(`${temp.path}/site/latest/retail/sales.csv`), /^West,2025-11,103\.4$/m);
  const { editions } = (await ok(["ls", `${temp.path}/site`, "retail", "--json"])).json();
  assert.deepEqual(editions.slice(-3).map(({ label, state }) => `${label} ${state}`), [
    "2025-11-20 superseded",
    "2025-11 withdrawn",
    "2025-11-corrected live",
  ]);
  const withdrawn = read(`${temp.path}/site/data/retail/${editions.at(-2).edition_id}/index.html`);
  assert.match(withdrawn, /A return from the West was left out/);
});

Deno.test("the analyst's guide reads the demo's site over HTTP", { ignore }, async (t) => {
  using temp = tempFolder();
  const [page, demo] = ["docs/analyst/reading.md", `${temp.path}/demo`];
  await ok(["demo", demo]);
  await using host = hosted(`${demo}/site`);
  await ok(["publish", `${demo}/catalog`, `${demo}/site`, "--key", `${demo}/site.key`, "--url", host.url]);
  const lines = (language, site = host.url.slice(0, -1)) =>
    blocks(page, language).join("").replaceAll("http://localhost:8000", site);
  const step = (name, { path, ignore }, args, check) =>
    t.step({
      name,
      ignore,
      async fn() {
        const { code, stdout, stderr } = await run(path, args, temp.path);
        assert.equal(code, 0, stderr);
        await check(stdout.trim());
      },
    });

  // Four regions have 47 months now, and had 38 then.
  const hasRows = (stdout) => assert.equal(stdout, "188 152");
  await step("pandas", needs("python3", ["-c", "import pandas"]), ["-c", lines("python")], hasRows);
  writeFiles(temp.path, { "lines.R": lines("r") });
  await step("R", needs("Rscript"), ["lines.R"], hasRows);
  // DuckDB downloads an extension to read a URL, so here it gets the same file by its path.
  const query = ["-list", "-noheader", "-separator", "  ", "-c", lines("sql", `${demo}/site`)];
  await step(
    "DuckDB",
    needs("duckdb"),
    query,
    (stdout) => assert.ok(read(PROJECT + page).includes("```\n" + stdout + "\n```")),
  );

  await t.step({
    name: "annals",
    ignore: needs("curl").ignore,
    async fn() {
      const { code, stdout, stderr } = await shell(lines("sh"), temp.path);
      assert.equal(code, 0, stderr);
      const got = (...names) => names.map((name) => read(`${temp.path}/${name}`));
      const [live, march] = got("demo/final/sales.csv", "demo/releases/sales_2025-03-20.csv");
      assert.deepEqual(got("retail/sales.csv", "sales.csv", "paper/sales.csv", "march/sales.csv"), [
        live,
        live,
        live,
        march,
      ]);
      assert.match(stdout, /^march\/sales\.csv: in 1 edition\n +retail +2025-03-20 /m);
      assert.equal(JSON.parse(got("stats.pin")[0]).seq, 4);
      assertShown(page, stdout, -1);
    },
  });
});

Deno.test("the library's examples have the right types, and print what their comments say", async () => {
  using temp = tempFolder();
  const examples = blocks("docs/analyst/library.md", "ts");
  assert.ok(examples.length >= 3);
  writeFiles(temp.path, {
    ...Object.fromEntries(examples.map((text, i) => [`${i}.ts`, text])),
    "main.ts": examples.map((_, i) => `await import("./${i}.ts");`).join("\n"),
  });
  const flags = /`deno run (.*) FILE`/.exec(read(`${PROJECT}docs/analyst/library.md`))[1].split(" ");
  const { code, stdout, stderr } = await run(Deno.execPath(), [
    "run",
    "--check",
    "--config",
    `${PROJECT}deno.json`,
    ...flags,
    "main.ts",
  ], temp.path);
  assert.equal(code, 0, stderr);
  assert.deepEqual(stdout.trimEnd().split("\n"), examples.join("").match(/(?<=console\.log\(.*; \/\/ ).*/g));
});
