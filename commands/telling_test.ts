/** What commands tell of editions and versions, after sequences that make that hard. */

import assert from "node:assert/strict";
import { cpSync, rmSync } from "node:fs";
import { annals, tempFolder, writeFiles } from "../tools/testing/cli.ts";

async function start() {
  const temp = tempFolder();
  const c = {
    ...temp,
    now: "2026-01-10T00:00:00Z",
    on: (name, command, ...args) => annals([command, `${temp.path}/${name}`, ...args], { env: { ANNALS_NOW: c.now } }),
    async ok(command, ...args) {
      const ran = await c.on("catalog", command, ...args);
      assert.equal(ran.code, 0, ran.stdout + ran.stderr);
      return ran;
    },
    data: (note) => writeFiles(`${temp.path}/data`, { note }),
    seal: (label, ...flags) => c.ok("seal", "p", c.data(label), "--label", label, ...flags),
    copy: (from, to, force = true) => cpSync(`${temp.path}/${from}`, `${temp.path}/${to}`, { recursive: true, force }),
  };
  await c.ok("init");
  await c.seal("one");
  return c;
}

Deno.test("an edition that leaves its leaf keeps its label in every output, also once that leaf has expired", async () => {
  using c = await start();
  for (const label of ["two", "three", "four"]) await c.seal(label);
  assert.match((await c.ok("retire", "p@one")).stdout, /one \(\w{8}\) +superseded -> retired/);
  assert.equal((await c.ok("retire", "p@two", "--json")).json().changes[0].label, "two");
  assert.match((await c.ok("correct", "--from", "4")).stdout, /four \(\w{8}\) +live -> removed/);
  c.now = "2026-03-10T00:00:00Z";
  assert.match((await c.ok("prune", "--retire-after", "1d")).stdout, /two \(\w{8}\) +superseded -> retired/);
  const before = (await c.ok("log")).stdout;
  assert.doesNotMatch(before, /^ {2}p +[0-9a-f]{8} /m);
  for (c.now of ["2026-06-10T00:00:00Z", "2026-06-11T00:00:00Z"]) await c.ok("expire", "--keep-versions", "2");
  assert.equal((await c.ok("log")).stdout, before);
});

Deno.test("show --product gives the title and licence of that version, expired or not", async () => {
  using c = await start();
  for (const title of ["Old", "New"]) {
    await c.ok("describe", `${c.data(JSON.stringify({ title, licence: "CC0" }))}/note`);
  }
  await c.seal("two");
  c.now = "2026-06-10T00:00:00Z";
  await c.ok("expire", "--keep-versions", "2");
  assert.match((await c.ok("show", "--product", "p")).stdout, /^New\nLicence: CC0\n/);
  const { title, licence } = (await c.ok("show", "--product", "p", "--at", "3", "--json")).json();
  assert.deepEqual([title, licence], ["Old", "CC0"]);
});

Deno.test("no commit hides a fork whose shorter branch the pointers name", async () => {
  using c = await start();
  c.copy("catalog", "other");
  await c.seal("ours");
  for (const note of ["a", "b"]) await c.on("other", "seal", "p", c.data(note));
  c.copy("other", "catalog", false);
  const { code, stderr } = await c.on("catalog", "seal", "p", c.data("next"));
  assert.deepEqual([code, /has a fork/.test(stderr)], [1, true]);
  assert.equal((await c.on("catalog", "verify")).stdout.match(/chain-forked/g).length, 2);
});

Deno.test("a single version that another copy overwrote can be read as verify says", async () => {
  using c = await start();
  c.copy("catalog", "other");
  await c.seal("ours");
  await c.on("other", "seal", "p", c.data("theirs"));
  c.copy("other", "catalog");
  const [, branch] = /--branch (\w+)/.exec((await c.ok("verify")).stdout);
  assert.equal((await c.ok("cat", "p", "note", "--branch", branch)).stdout, "ours");
});

Deno.test("readers say when a backup is behind its history, and call what a restore lost no damage", async () => {
  using c = await start();
  c.copy("catalog", "backup");
  await c.seal("two");
  c.copy("catalog/history", "backup/history");
  rmSync(`${c.path}/catalog`, { recursive: true });
  c.copy("backup", "catalog");
  const behind = await c.ok("cat", "p", "note");
  assert.equal(behind.stdout, "one");
  assert.match(behind.stderr, /goes on to version 3.*this is version 2/);
  await c.ok("restore");
  const listed = await c.ok("ls", "p");
  assert.deepEqual([/two \(\w{8}\) +lost/.test(listed.stdout), listed.stderr], [true, ""]);
  await c.ok("identify", `${c.data("one")}/note`);
  const { code, stderr } = await c.on("catalog", "cat", "p@two", "note");
  assert.deepEqual([code, /lost in a restore/.test(stderr)], [3, true]);
});

Deno.test("a withdrawn edition is known as such through retiring, reinstating and correcting", async () => {
  using c = await start();
  await c.ok("embargo", "on");
  await c.seal("two", "--release-at", "2026-02-01T00:00:00Z");
  await c.ok("withdraw", "p@two", "-m", "Wrong weights");
  assert.match(
    (await c.on("catalog", "rollback", "p", "--to", "two")).stderr,
    /two \(\w{8}\) is withdrawn.*seal it again/,
  );
  await c.ok("retire", "p@two");
  assert.match((await c.ok("cat", "p@two", "note")).stderr, /is retired, and was withdrawn/);
  await c.ok("reinstate", "p@two");
  assert.match((await c.ok("ls", "p")).stdout, /Wrong weights/);
  assert.match((await c.ok("correct", "--from", "4")).stderr, /two .* with no release time/);
  await c.ok("correct", "--from", "3");
  assert.match((await c.ok("cat", "p@two", "note")).stderr, /is removed, and was embargoed/);
});

Deno.test("verify names the first version that a wrong clock dated", async () => {
  using c = await start();
  c.now = "2036-01-10T00:00:00Z";
  for (const label of ["two", "three"]) await c.seal(label);
  c.now = "2026-01-11T00:00:00Z";
  const [, first] = /--redate-from (\S+)/.exec((await c.ok("verify")).stdout);
  assert.equal(first, "3");
  await c.ok("restore", "--redate-from", first, "--yes");
});

Deno.test("seal compares files by their own names, and says once which products got no label", async () => {
  using c = await start();
  const folder = writeFiles(c.data("one"), { "manifest.json": "{}" });
  assert.match(
    (await c.ok("seal", "p", folder, "--dry-run")).stdout,
    /1 added, 0 changed, 0 removed.*\n +added +manifest/,
  );
  await c.ok("seal", "p", folder, "q", folder);
  assert.match((await c.ok("seal", "p", folder, "q", folder, "--label", "x")).stderr, /^annals: 2 products [^\n]*\n$/);
});

Deno.test("diff says how to name an edition when it is given a bare label", async () => {
  using c = await start();
  await c.seal("two");
  const { code, stderr } = await c.on("catalog", "diff", "p@one", "two");
  assert.deepEqual([code, /write p@two/.test(stderr)], [2, true]);
});

Deno.test("show --product and log say the same of every version once it has expired", async () => {
  using c = await start();
  for (let month = 2; month <= 4; month++) {
    c.now = `2026-0${month}-10T00:00:00Z`;
    await c.ok("seal", "other", c.data(`other ${month}`));
    if (month !== 3) await c.ok("describe", `${c.data(JSON.stringify({ title: `Title ${month}` }))}/note`);
    for (const label of ["a", "b"]) await c.ok("seal", "p", c.data(label + month), "--label", label + month);
  }
  await c.ok("prune", "--retire-after", "20d", "--keep-versions", "99");
  const told = async () => {
    const [log, shown] = [(await c.ok("log")).stdout, []];
    for (let seq = 2; seq <= parseInt(log); seq++) {
      shown.push((await c.ok("show", "--product", "p", "--at", `${seq}`, "--json")).json());
    }
    return { log, shown };
  };
  for (const note of ["x", "y"]) await c.ok("seal", "other", c.data(note));
  const before = await told();
  assert.deepEqual([...new Set(before.shown.map(({ title }) => title))], [null, "Title 2", "Title 4"]);
  assert.match(before.log, /^ {2}p +a2 \(\w+\) +superseded -> retired\n {2}p +b2 \(\w+\) +superseded -> retired$/m);
  for (const day of [10, 20]) {
    c.now = `2026-09-${day}T00:00:00Z`;
    await c.ok("expire", "--keep-versions", "2");
  }
  assert.deepEqual(await told(), before);
});

Deno.test("a name that finds nothing says where to look", async () => {
  using c = await start();
  const said = async (...args) => (await c.on("catalog", ...args)).stderr;
  assert.match(await said("cat", "q", "note"), /"annals ls CATALOG" lists them/);
  assert.match(await said("cat", "p@nope", "note"), /"annals ls CATALOG p" lists them/);
  assert.match(await said("cat", "p", "nope"), /"annals ls CATALOG p@\w+" lists its files/);
  assert.match(await said("show", "--at", "9"), /runs from 1, made at \S+, to 2$/m);
  assert.match((await annals(["ls", "localhost:8000"])).stderr, /A URL starts with http/);
});

Deno.test("an edition that was expunged whole is no damage once its manifest is lost, and a copy gives that back", async () => {
  using c = await start();
  await c.ok("seal", "q", c.data("secret"), "--label", "a");
  await c.ok("seal", "q", c.data("public"));
  await c.ok("expunge", "q@a", "-m", "mistake", "--yes");
  await c.ok("mirror", `${c.path}/backup`);
  const [{ edition_id }] = (await c.ok("ls", "q", "--json")).json().editions;
  rmSync(`${c.path}/catalog/products/q/${edition_id}`, { recursive: true });
  assert.match((await c.ok("ls", "q")).stdout, /^a .* no manifest/);
  await c.ok("identify", `${c.data("public")}/note`);
  await c.ok("repair", "--from", `${c.path}/backup`);
  assert.match((await c.ok("ls", "q@a")).stdout, /note {2}\(expunged\)/);
  await c.ok("verify");
});

Deno.test("show and ls say when the history has made up for a damaged leaf", async () => {
  using c = await start();
  const { leaf } = JSON.parse((await c.ok("show", "--root")).stdout).products.p;
  Deno.writeTextFileSync(`${c.path}/catalog/${leaf}`, "{}");
  for (const args of [["show"], ["show", "--product", "p"], ["ls"]]) {
    const { stdout, stderr } = await c.ok(...args);
    assert.match(stdout, /p .*live since/);
    assert.match(stderr, /does not have the hash in its name.*annals repair/);
  }
});
