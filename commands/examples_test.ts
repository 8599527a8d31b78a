// Runs the examples in the README, the tutorial and the analyst's pages, as they are written.

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { ANNALS, PROJECT, tempFolder, writeFiles } from "../tools/testing/cli.ts";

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

const serve = (folder) =>
  Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    (request) =>
      Deno.readFile(folder + new URL(request.url).pathname)
        .then((bytes) => new Response(bytes), () => new Response(null, { status: 404 })),
  );

Deno.test("the README's first commands seal, get, verify and publish", { ignore }, async () => {
  using temp = tempFolder();
  const { code, stderr } = await shell(blocks("README.md", "sh")[1], temp.path);
  assert.equal(code, 0, stderr);
  assert.equal(read(`${temp.path}/march/index.csv`), "2026-03,100.9\n");
  assert.equal(read(`${temp.path}/site/latest/prices/index.csv`), "2026-03,100.9\n2026-04,101.2\n");
});

Deno.test("the tutorial's commands do what it says, on stand-in data", { ignore }, async () => {
  using temp = tempFolder();
  const weather = "weather,temp_max\nrain,12.8\n";
  for (const [release, flights] of [["2.7.0", 1], ["2.8.1", 1], ["2.11.0", 2], ["3.2.1", 3]]) {
    writeFiles(`${temp.path}/registry/vega-datasets@${release}/package/data`, {
      "cars.json": "[]".padEnd(2000),
      "flights-2k.json": `[${flights}]`,
      "monarchs.json": `["${release}"]\n`,
      "seattle-weather.csv": weather,
    });
  }
  await using server = serve(`${temp.path}/site`);
  const standIn = `npm() { tar -czf "$3.tgz" -C "registry/$3" package && echo "$3.tgz"; }\n`;
  const steps = blocks("docs/publisher/tutorial.md", "sh")
    .map((step) => step.replaceAll("localhost:8000", `127.0.0.1:${server.addr.port}`));
  const { code, stdout, stderr } = await shell(standIn + steps.slice(0, -1).join(""), temp.path);

  assert.match(stdout, /^6 .* rollback {2}publisher {2}Our charts need the earlier sample$/m, stderr);
  assert.match(stdout, /flights-2k +2\.11\.0 \(\w+\) +superseded -> live/);
  assert.equal(read(`${temp.path}/flights/flights-2k.json`), "[3]", stderr);
  assert.equal(read(`${temp.path}/weather/seattle-weather.csv`), weather);
  assert.match(
    stdout,
    /^OK\n +Checked +6 versions[^]*^error file-damaged +products\/cars\/[^]*^DAMAGED: 1 error/m,
    stderr,
  );
  assert.equal(code, 1);
  const mended = await shell(steps.at(-1), temp.path);
  assert.match(mended.stdout, /^Mended 1 object[^]*^OK$/m, mended.stderr);
});

Deno.test("the analyst's guide reads the demo's site over HTTP, and shows what is printed", { ignore }, async () => {
  using temp = tempFolder();
  const page = "docs/analyst/reading.md";
  const [key] = /stats\.example\.org\+\S+/.exec((await shell("annals demo demo", temp.path)).stdout);
  await using server = serve(`${temp.path}/demo/site`);
  const standIns = `
    duckdb() { cat > duckdb.csv; }
    python3() { cat > pandas.csv; }
    curl() { cp "demo/site\${2#$site}" "$4"; }
  `;
  const script = blocks(page, "sh").join("")
    .replace(/^site=\S+/m, `site=http://127.0.0.1:${server.addr.port}`)
    .replace(/^key=\S+/m, `key=${key}`);
  const { code, stdout, stderr } = await shell(standIns + script, temp.path);
  assert.equal(code, 0, stderr);

  const got = (...names) => names.map((name) => read(`${temp.path}/${name}`));
  const [live, feb] = got("demo/data/prices-apr/index.csv", "demo/data/prices-feb/index.csv");
  assert.deepEqual(got("prices/index.csv", "duckdb.csv", "paper/index.csv"), [live, live, live]);
  assert.deepEqual(got("mid-march/index.csv", "pandas.csv"), [feb, feb]);
  assert.match(stdout, /^mid-march\/index\.csv: in 1 edition\n +prices +feb /m);
  assert.equal(JSON.parse(got("stats.pin")[0]).seq, 7);
  const withoutIds = (text) => text.replace(/\b[0-9a-f]{8}\b/g, "ID");
  const shown = read(PROJECT + page).match(/(?<=\n\n```\n)[^]*?(?=\n```)/g).flatMap((block) => block.split("\n"));
  for (const line of shown) assert.ok(withoutIds(stdout).includes(withoutIds(line).replace("…", "")), line);
});

Deno.test("the library's examples have the right types, and print what their comments say", async () => {
  using temp = tempFolder();
  const examples = blocks("docs/analyst/library.md", "ts");
  assert.ok(examples.length >= 3);
  writeFiles(temp.path, {
    ...Object.fromEntries(examples.map((text, i) => [`${i}.ts`, text])),
    "main.ts": examples.map((_, i) => `await import("./${i}.ts");`).join("\n"),
    "deno.json": JSON.stringify({ imports: { annals: pathToFileURL(`${PROJECT}mod.ts`).href } }),
  });
  const flags = /`deno run (.*) FILE`/.exec(read(`${PROJECT}docs/analyst/library.md`))[1].split(" ");
  const { code, stdout, stderr } = await run(Deno.execPath(), ["run", "--check", ...flags, "main.ts"], temp.path);
  assert.equal(code, 0, stderr);
  assert.deepEqual(stdout.trimEnd().split("\n"), examples.join("").match(/(?<=console\.log\(.*; \/\/ ).*/g));
});
