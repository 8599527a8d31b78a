import assert from "node:assert/strict";
import { cpSync, existsSync } from "node:fs";
import { copySample, filesOf } from "../tools/testing/catalogs.ts";
import { annals, ok, tempFolder, writeFiles } from "../tools/testing/cli.ts";
import { EDITION, hashOf, rootAt } from "../tools/testing/rig.ts";

const isWindows = Deno.build.os === "windows";

/** A catalog with the product `p` sealed once a month, from February, as versions 2 to 4. */
async function setUp() {
  const temp = tempFolder();
  const catalog = `${temp.path}/catalog`;
  const at = (now, ...argv) => ok(argv, { env: { ANNALS_NOW: now } });
  await at("2025-01-10T12:00:00Z", "init", catalog);
  const editions = [];
  for (const month of [2, 3, 4]) {
    editions.push(
      (await at(`2025-0${month}-10T12:00:00Z`, "seal", catalog, "p", EDITION, "--force", "--json")).json().changes.at(
        -1,
      )
        .edition_id,
    );
  }
  return { ...temp, catalog, editions, at };
}

const live = async (catalog, ...flags) =>
  (await ok(["show", catalog, "--json", ...flags])).json().live.map(({ edition_id }) => edition_id);
const logged = async (catalog, ...flags) =>
  (await ok(["log", catalog, "--json", ...flags])).stdout.split("\n").slice(0, -1).map((line) => JSON.parse(line));

async function assertFails(argv, { code, message, catalog }) {
  const before = catalog && filesOf(catalog);
  const ran = await annals(argv);
  assert.deepEqual([ran.code, ran.stdout], [code, ""], `${argv.join(" ")}: ${ran.stderr}`);
  assert.match(ran.stderr, /^annals: Cannot [^\n]*\n$/);
  assert.match(ran.stderr, message);
  if (catalog) assert.deepEqual(filesOf(catalog), before);
}

Deno.test("bad input gets one message and the right exit code, and nothing is written", async () => {
  using world = await setUp();
  const { catalog, path, editions } = world;
  writeFiles(`${path}/empty`, {});
  writeFiles(`${path}/in`, {
    "list.json": "[1]",
    "half.json": '{"a":["\\ud800"]}',
    "huge.json": '{"a":1e999}',
    "bad.json": "{\n  a",
    "deep.json": '{"a":'.repeat(100) + "1" + "}".repeat(100),
    "utf16.json": new Uint8Array([255, 254, 123, 0, 125, 0]),
  });
  const cases = [
    [["seal", catalog, "p", EDITION, "--resaon", "x"], 2, /Did you mean "--reason"/],
    [["expire", catalog, "-m", "--dry-run"], 2, /--reason needs a value/],
    [["seal", catalog, "p"], 2, /PATH is missing/],
    [["seal", catalog, "p", EDITION, "q"], 2, /no PATH/],
    [["seal", catalog, "p", EDITION, "p", EDITION, "--force"], 2, /twice/],
    ...["../x", "a/b", "a\\b", "..", "C:x", "nul", "a?", "x.", "a\nb"].map((
      id,
    ) => [["seal", catalog, id, EDITION, "--force"], 2, /a product id/]),
    [["seal", catalog, "P", EDITION, "--force"], 3, /share a folder with "p"/],
    [["seal", catalog, "q", EDITION, "p", `${path}/empty`], 3, /no files/],
    [["seal", catalog, "p", `${path}/absent`], 2, /does not exist/],
    [["seal", catalog, "p", path], 3, /holds the catalog/],
    [["seal", catalog, "p", `${catalog}/inventory`], 3, /inside the catalog/],
    [["seal", catalog, "p", `${catalog}/products/p/${editions[0]}`], 3, /recorded already/],
    [["seal", catalog, "p", EDITION, "--force", "--release-at", "2030-01-01T00:00:00Z"], 3, /embargo is off/],
    [["seal", catalog, "p", EDITION, "--release-at", "tomorrow"], 2, /must be an instant/],
    [
      ["show", catalog, "http://me:secret@127.0.0.1:1/c?sig=secret"],
      2,
      /"http:\/\/127\.0\.0\.1:1\/c" is one argument too many/,
    ],
    [["init", catalog], 3, /is one already/],
    [["init", `${path}/in`], 3, /must be empty/],
    [["release", catalog], 2, /PRODUCT or --due/],
    [["release", catalog, "p"], 3, /no embargoed edition/],
    [["rollback", catalog, "q"], 3, /Cannot find the product/],
    [["rollback", catalog, "p", "--if-live", editions[0]], 3, /was expected to be live/],
    [["retire", catalog, "p", editions[2]], 3, /is live, and must be superseded or withdrawn/],
    [["embargo", catalog, "yes"], 2, /on or off/],
    [["describe", catalog, `${path}/in/list.json`], 3, /JSON object/],
    [["describe", catalog, `${path}/in/bad.json`], 3, /not valid JSON: Expected property name.*line 2/],
    [["describe", catalog, `${path}/in/deep.json`], 3, /100 deep/],
    [["describe", catalog, `${path}/in/utf16.json`], 3, /must be UTF-8/],
    ...["half", "huge"].map((name) => [["describe", catalog, `${path}/in/${name}.json`], 3, /other readers refuse/]),
    [["seal", catalog, "p", EDITION, "--release-at", "9999-12-31T23:59:59.999999Z"], 2, /whole seconds/],
    [["correct", catalog], 2, /--from/],
    [["show", catalog, "--at", "2025-02-30"], 2, /as a version/],
    [["show", catalog, "--at", "99"], 3, /history runs from/],
    [["show", catalog, "--at", "2024-01-01"], 3, /history runs from/],
    [["show", catalog, "--at", "2024"], 3, /end of that year, give 2024-12-31/],
    [["seal", catalog, EDITION], 2, /It needs CATALOG PRODUCT PATH\./],
    ...["http://127.0.0.1:1/a.git", "git@127.0.0.1:a.git"].map((url) => [
      ["import", catalog, "p", "--git", url],
      2,
      /run "git clone" first/,
    ]),
    [["log", catalog, "--product", "q"], 3, /Cannot find the product/],
    [["verify", catalog, "--expect-record-sha256", "abc"], 2, /64 hex digits/],
    [["expire", catalog, "--keep-versions", "1"], 3, /at least 2, received 1/],
    [["expire", catalog, "--expire-after", "60s"], 3, /at least "reader_lag"/],
    [["prune", catalog, "--retire-after", "1d", "--keep-versions", "0"], 3, /at least 2/],
    [["expire", catalog, "--expire-after", "30"], 2, /a unit/],
    [["config", catalog, "keep_versions", "1"], 3, /at least 2/],
    [["config", catalog, "expire_after", "1s"], 3, /at least "reader_lag"/],
    [["config", catalog, "colour", "red"], 2, /the settings are/],
    [["restore", catalog, "--epoch", "0"], 3, /higher than 0/],
  ];
  for (const [argv, code, message] of cases) await assertFails(argv, { code, message, catalog });
});

Deno.test("a folder that is not a catalog gives exit 4, and is left as it was", async () => {
  using temp = tempFolder();
  for (const folder of [temp.path, `${temp.path}/absent`, `${EDITION}/table.csv`]) {
    for (
      const [command, ...rest] of [["verify"], ["log"], ["show"], ["migrate"], ["expire"], ["repair"], ["restore"], [
        "config",
      ], ["seal", "p", EDITION, "--force"]]
    ) {
      await assertFails([command, folder, ...rest], { code: 4, message: /not a catalog.*"annals init"/ });
    }
  }
  assert.deepEqual([...Deno.readDirSync(temp.path)], []);
});

Deno.test("links are followed inside a sealed folder, and refused where they lead out, loop or dangle", {
  ignore: isWindows,
}, async () => {
  using world = await setUp();
  const { catalog, path } = world;
  const folder = writeFiles(`${path}/in`, { "a.csv": "1" });
  for (const [target, message] of [[EDITION, /leads outside/], [".", /holds it/], ["nowhere", /leads nowhere/]]) {
    Deno.symlinkSync(target, `${folder}/link`);
    await assertFails(["seal", catalog, "q", folder], { code: 3, message, catalog });
    Deno.removeSync(`${folder}/link`);
  }
  Deno.symlinkSync("a.csv", `${folder}/link`);
  const [{ edition_id }] = (await ok(["seal", catalog, "q", folder, "--json"])).json().changes;
  assert.ok(Deno.lstatSync(`${catalog}/products/q/${edition_id}/link`).isFile);
});

Deno.test(
  "a file whose name is not UTF-8 is refused, never skipped",
  { ignore: Deno.build.os !== "linux" },
  async () => {
    using world = await setUp();
    const folder = writeFiles(`${world.path}/in`, { "a.csv": "1" });
    new Deno.Command("sh", { args: ["-c", "echo 2 > \"$(printf 'caf\\351.csv')\""], cwd: folder }).outputSync();
    await assertFails(["seal", world.catalog, "q", folder], { code: 3, message: /not UTF-8/, catalog: world.catalog });
  },
);

Deno.test("no link in a catalog is followed out of it", { ignore: isWindows }, async () => {
  using world = await setUp();
  const file = `products/p/${world.editions[0]}/table.csv`;
  Deno.removeSync(`${world.catalog}/${file}`);
  Deno.symlinkSync(`${EDITION}/table.csv`, `${world.catalog}/${file}`);
  const [found] = (await annals(["verify", world.catalog, "--json"])).json().findings;
  assert.deepEqual([found.code, found.path], ["file-damaged", file]);
  assert.match(found.message, /leads outside the catalog/);
});

Deno.test("any folder seals: nested, hidden, empty and accented files, and one called manifest.json", async () => {
  using world = await setUp();
  const files = { "manifest.json": "mine", ".hidden": "", "a b/é%.csv": "1" };
  const [{ edition_id }] =
    (await ok(["seal", world.catalog, "人口", writeFiles(`${world.path}/in`, files), "--json"])).json().changes;
  for (const [name, text] of Object.entries(files)) {
    assert.equal(Deno.readTextFileSync(`${world.catalog}/products/人口/${edition_id}/files/${name}`), text);
  }
  assert.deepEqual((await ok(["verify", world.catalog, "--json"])).json().findings, []);
});

Deno.test("a StatCat edition in place is verified and recorded, and a damaged or escaping one is refused", async () => {
  using world = await setUp();
  const sample = `${world.path}/sample`;
  copySample(sample);
  const product = "14100000";
  const [edition] = [...Deno.readDirSync(`${sample}/products/${product}`)].map(({ name }) => name).sort();
  cpSync(`${sample}/products/${product}`, `${world.catalog}/products/${product}`, { recursive: true });
  const folder = `${world.catalog}/products/${product}/${edition}`;
  const manifest = Deno.readTextFileSync(`${folder}/manifest.json`);
  for (
    const [from, to, message] of [['"size": ', '"size": 1', /was sealed with/], [
      '"table.csv"',
      '"../../../../x"',
      /outside/,
    ], ["../data/", "../../../..", /outside/]]
  ) {
    Deno.writeTextFileSync(`${folder}/manifest.json`, manifest.replace(from, to));
    await assertFails(["seal", world.catalog, product, folder], { code: 3, message, catalog: world.catalog });
  }
  Deno.writeTextFileSync(`${folder}/manifest.json`, manifest);
  await ok(["seal", world.catalog, product, folder]);
  const [entry] = (await ok(["show", world.catalog, "--leaf", product])).json().editions;
  assert.deepEqual([entry.edition_id, entry.schema_version, entry.manifest_sha256], [
    edition,
    "2.52",
    hashOf(manifest),
  ]);
});

Deno.test("under embargo an edition waits until it is due", async () => {
  using world = await setUp();
  const { catalog, at, editions } = world;
  await at("2025-05-01T00:00:00Z", "embargo", catalog, "on");
  await at(
    "2025-05-02T00:00:00Z",
    "seal",
    catalog,
    "p",
    EDITION,
    "q",
    EDITION,
    "--force",
    "--release-at",
    "2025-05-03T08:30:00Z",
  );
  assert.deepEqual(await live(catalog), [editions[2]]);
  assert.equal((await at("2025-05-03T08:29:59Z", "release", catalog, "--due", "--json")).json().committed, false);
  const released = await at("2025-05-03T08:30:00Z", "release", catalog, "--due", "--json");
  assert.deepEqual(released.json().changes.map(({ product_id, to }) => product_id + to), [
    "psuperseded",
    "plive",
    "qlive",
  ]);
});

Deno.test("an edition comes back only if its files still verify", async () => {
  using world = await setUp();
  const { catalog, editions: [first] } = world;
  await ok(["retire", catalog, "p", first]);
  const file = `${catalog}/products/p/${first}/table.csv`;
  Deno.removeSync(file);
  Deno.writeTextFileSync(file, "changed");
  for (const argv of [["reinstate", catalog, "p", first], ["correct", catalog, "--from", "2"]]) {
    await assertFails(argv, { code: 3, message: /table\.csv/, catalog });
  }
  Deno.copyFileSync(`${EDITION}/table.csv`, file);
  await ok(["correct", catalog, "--from", "2"]);
  assert.deepEqual([await live(catalog), (await logged(catalog))[0].previous_inventory], [[first], 2]);
});

Deno.test("log selects by product, number and day, and says since when each state was held", async () => {
  using world = await setUp();
  const { catalog, editions } = world;
  await ok(["seal", catalog, "q", EDITION, "--force"]);
  await ok(["rollback", catalog, "p", "--to", editions[0]]);
  const seqs = async (...flags) => (await logged(catalog, ...flags)).map(({ seq }) => seq);
  assert.deepEqual(await seqs(), [6, 5, 4, 3, 2, 1]);
  assert.deepEqual(await seqs("--product", "p", "-n", "2"), [6, 4]);
  assert.deepEqual(await seqs("--since", "2025-02-10", "--until", "2025-03-10"), [3, 2]);
  assert.deepEqual(await seqs("--since", "3", "--until", "0:4"), [4, 3]);
  const [head] = await logged(catalog);
  assert.deepEqual(head.changes[0].entries.map(({ from, to, from_seq }) => [from, to, from_seq]), [[
    "superseded",
    "live",
    3,
  ], ["live", "withdrawn", 4]]);
  assert.equal(head.record_sha256, (await ok(["verify", catalog, "--json"])).json().head.record_sha256);
  assert.deepEqual([
    await live(catalog, "--at", "2025-03-10"),
    await live(catalog, "--at", "2025-03-10T11:59:59.999999Z"),
  ], [[editions[1]], [editions[0]]]);
});

Deno.test("log, diff and show print the same bytes after expiry, across a correction and a restore", async () => {
  using world = await setUp();
  const { catalog, path, at, editions } = world;
  await at("2025-04-11T00:00:00Z", "retire", catalog, "p", editions[0]);
  await at("2025-04-12T00:00:00Z", "correct", catalog, "--from", "3");
  cpSync(catalog, `${path}/backup`, { recursive: true });
  for (const day of [13, 14]) await at(`2025-04-${day}T00:00:00Z`, "seal", catalog, "q", EDITION, "--force");
  for (const seq of [7, 8]) Deno.removeSync(`${catalog}/${rootAt(seq)}`);
  Deno.copyFileSync(`${path}/backup/CURRENT`, `${catalog}/CURRENT`);
  await at("2025-04-15T00:00:00Z", "restore", catalog);
  for (const day of [16, 17, 18, 19]) await at(`2025-04-${day}T00:00:00Z`, "seal", catalog, "p", EDITION, "--force");

  const names = (await logged(catalog)).map(({ restore_epoch, seq }) => `${restore_epoch}:${seq}`);
  const queries = [
    ["log"],
    ["log", "--json"],
    ...names.flatMap((
      name,
    ) => [
      ["diff", "0:5", name],
      ...[[], ["--json"], ["--root"], ["--leaf", "p"]].map((flags) => ["show", "--at", name, ...flags]),
    ]),
  ];
  const answers = async () =>
    await Promise.all(queries.map(async ([command, ...rest]) => (await annals([command, catalog, ...rest])).stdout));
  const before = await answers();
  const sizeOf = () =>
    [...filesOf(catalog)].filter(([name]) => !/expiry|segments|catalog.json/.test(name)).reduce(
      (sum, [, bytes]) => sum + bytes.length,
      0,
    );
  for (const now of ["2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z"]) {
    const [files, size] = [filesOf(catalog), sizeOf()];
    const rehearsal = (await at(now, "expire", catalog, "--keep-versions", "2", "--dry-run", "--json")).json();
    assert.deepEqual(filesOf(catalog), files);
    assert.deepEqual((await at(now, "expire", catalog, "--keep-versions", "2", "--json")).json(), {
      ...rehearsal,
      dry_run: false,
    });
    assert.equal(rehearsal.bytes_freed, size - sizeOf());
    assert.deepEqual(await answers(), before);
  }
  assert.ok(!existsSync(`${catalog}/${rootAt(6)}`));
  const files = filesOf(catalog);
  assert.match(
    (await at("2026-01-03T00:00:00Z", "expire", catalog, "--keep-versions", "2")).stdout,
    /Nothing to expire/,
  );
  assert.deepEqual(filesOf(catalog), files);
  assert.match(
    (await at("2026-01-03T00:00:00Z", "expire", catalog, "--keep-versions", "2", "--dry-run")).stdout,
    /1 to 4 +checkpoint\n.*1:7 +checkpoint\n.*1:10 +among the newest/,
  );
});

Deno.test("config sets retention, and a longer backup window stops expiry until retention is raised", async () => {
  using world = await setUp();
  const { catalog } = world;
  assert.match((await ok(["config", catalog, "backup_retention", "90d"])).stderr, /Expiry will refuse/);
  await assertFails(["expire", catalog], { code: 3, message: /at least "backup_retention"/, catalog });
  await ok(["config", catalog, "expire_after", "90d"]);
  await ok(["expire", catalog]);
  assert.deepEqual((await ok(["config", catalog, "--json"])).json(), {
    keep_versions: 10,
    expire_after: "90d",
    grace: "1h",
    reader_lag: "5m",
    backup_retention: "90d",
  });
});

Deno.test("a description gives the same root however it was saved", async () => {
  using world = await setUp();
  const clean = '{"title": "Été", "2": 1.0, "1": []}';
  const saved = {
    clean,
    bom: `\ufeff${clean}\r\n`,
    escaped: '{\r\n\t"title":"\\u00c9t\\u00e9",\r\n\t"2":1.0,"1":[ ]}',
  };
  writeFiles(`${world.path}/in`, saved);
  const committed = [];
  for (const name in saved) {
    committed.push((await ok(["describe", world.catalog, `${world.path}/in/${name}`, "--json"])).json().committed);
  }
  assert.deepEqual(committed, [true, false, false]);
  assert.match(
    (await ok(["show", world.catalog, "--root"])).stdout,
    /"extensions": \{\n {4}"annals": \{\n {6}"title": "Été",\n {6}"2": 1\.0,\n {6}"1": \[\]\n {4}\}\n {2}\}\n\}\n$/,
  );
});

Deno.test("stored text never reaches a terminal with its control characters", async () => {
  using world = await setUp();
  const reason = "a\x1b[31m\n\x9b\u202eb";
  await ok(["seal", world.catalog, "p", EDITION, "--force", "-m", reason]);
  for (const [command, ...flags] of [["log"], ["log", "--json"], ["show", "--json"], ["show", "--root"]]) {
    const { stdout } = await annals([command, world.catalog, ...flags], { isTerminal: true });
    assert.ok(stdout.includes("a\\u001b[31m\\n\\u009b\\u202eb"), stdout);
  }
  assert.equal((await logged(world.catalog))[0].event.reason, reason);
});

Deno.test("repair with no copy says how editions' files are mended", async () => {
  using temp = tempFolder();
  await ok(["init", temp.path]);
  assert.match((await ok(["repair", temp.path])).stdout, /^Nothing to repair\..*--from BACKUP mends them/);
});
