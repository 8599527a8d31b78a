/** What `seal` keeps out of a catalog, and what `seal`, `get` and `restore` must tell. */

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { generateKeyPairSync } from "node:crypto";
import { chmodSync, cpSync, existsSync, rmSync, symlinkSync } from "node:fs";
import { filesOf } from "../tools/testing/catalogs.ts";
import { annals, ok, tempFolder, writeFiles } from "../tools/testing/cli.ts";
import { textsOf } from "../tools/testing/releases.ts";

const ignore = Deno.build.os === "windows";

async function start(...flags) {
  const temp = tempFolder();
  const c = {
    ...temp,
    catalog: `${temp.path}/c`,
    data: `${temp.path}/d`,
    now: "2026-01-10T00:00:00Z",
    run: (command, ...args) => annals([command, c.catalog, ...args], { env: { ANNALS_NOW: c.now } }),
    ok: (command, ...args) => ok([command, c.catalog, ...args], { env: { ANNALS_NOW: c.now } }),
    folder(files) {
      rmSync(c.data, { recursive: true, force: true });
      return writeFiles(c.data, files);
    },
    seal: (files, ...flags) => c.ok("seal", "p", c.folder(files), ...flags),
    async refuses(message, command, ...args) {
      const before = filesOf(c.catalog);
      const { code, stderr } = await c.run(command, ...args);
      assert.equal(code, 3, stderr);
      assert.match(stderr, message);
      assert.deepEqual(filesOf(c.catalog), before);
    },
    async live() {
      const out = Deno.makeTempDirSync({ dir: temp.path });
      await c.ok("get", "p", "-o", out);
      return [...filesOf(out).keys()].sort();
    },
  };
  await c.ok("init", ...flags);
  return c;
}

const leftOut = (ran) => Object.fromEntries(ran.json().products[0].left_out.map(({ path, why }) => [path, why]));

Deno.test("seal leaves out and names private keys, whatever they are called, and takes what only looks like one", async () => {
  using c = await start();
  const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const pem = privateKey.export({ type: "pkcs8", format: "pem" });
  const rsa = generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey;
  const keys = {
    "a/server.pem": pem,
    "account.json": JSON.stringify({ type: "service_account", private_key: pem }),
    "id_ecdsa": pem.replaceAll("PRIVATE", "OPENSSH PRIVATE"),
    "backup.asc": pem.replaceAll("PRIVATE KEY", "PGP PRIVATE KEY BLOCK").replace("\n", "\r\nComment: mine\r\n\r\n"),
    "powershell.txt": Buffer.from(`\ufeff${pem}`, "utf16le"),
    "jwk.json": JSON.stringify(privateKey.export({ format: "jwk" })),
    "pkcs8.der": privateKey.export({ type: "pkcs8", format: "der" }),
    "sec1.der": privateKey.export({ type: "sec1", format: "der" }),
    "pkcs1.der": rsa.export({ type: "pkcs1", format: "der" }),
    "age.txt": `AGE-SECRET-KEY-1${"Q".repeat(58)}\n`,
  };
  const data = {
    "0.csv": "0,1\n",
    "README":
      "A key starts with -----BEGIN PRIVATE KEY----- or PRIVATE+KEY+, as https://example.org/docs/security/keys/formats/private/pem says.",
    "public.der": publicKey.export({ type: "spki", format: "der" }),
    "public.json": JSON.stringify(publicKey.export({ format: "jwk" })),
    "public.pem": publicKey.export({ type: "spki", format: "pem" }),
  };
  c.folder({ ...keys, ...data });
  await ok(["keygen", "example.org/data", `${c.data}/site.key`]);
  const names = [...Object.keys(keys), "site.key"];
  const ran = await c.ok("seal", "p", c.data, "--include", "*", "--include", "*.pem", "--include", "a", "--json");
  assert.deepEqual(leftOut(ran), Object.fromEntries(names.map((name) => [name, "private-key"])));
  assert.deepEqual((await c.live()).filter((name) => name !== "site.key.pub"), Object.keys(data));
  assert.match((await c.ok("seal", "p", c.data, "--dry-run")).stdout, /left out +site.key \(a private key\)/);
  await c.refuses(/site.key \(a private key\)/, "seal", "q", `${c.data}/site.key`);
  await c.ok("seal", "p", c.data, "--include", "a/server.pem");
  assert.deepEqual((await c.live()).filter((name) => names.includes(name)), ["a/server.pem"]);
});

Deno.test("seal judges a link by its target too", { ignore }, async () => {
  using c = await start();
  c.folder({ "t.csv": "1", ".env": "A=1", ".git/config": "x", ".git/annex/objects/x": "2", "drafts/d.csv": "3" });
  const links = {
    cfg: ".env",
    "twice.csv": "cfg",
    conf: ".git/config",
    repo: ".git",
    "draft.csv": "drafts/d.csv",
    "same.csv": "t.csv",
    "annexed.csv": ".git/annex/objects/x",
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, `${c.data}/${name}`);
  const left = leftOut(await c.ok("seal", "p", c.data, "--exclude", "drafts/", "--json"));
  assert.deepEqual([left.cfg, left["twice.csv"], left.conf, left["repo/config"], left["draft.csv"]], [
    "env",
    "env",
    "version-control",
    "version-control",
    "excluded",
  ]);
  assert.deepEqual(await c.live(), ["annexed.csv", "repo/annex/objects/x", "same.csv", "t.csv"]);
  await c.refuses(/cfg \(may hold secrets\)/, "seal", "q", `${c.data}/cfg`);
  await c.ok("seal", "p", c.data, "--exclude", "*", "--include", "*.csv", "--include", "conf");
  assert.deepEqual(await c.live(), ["annexed.csv", "conf", "draft.csv", "drafts/d.csv", "same.csv", "t.csv"]);
});

Deno.test("seal refuses expunged content by its hash, under any name and in any product, until it is forced", async () => {
  using c = await start();
  const common = { README: "About", empty: "" };
  await c.seal({ ...common, "people.csv": "Ann" }, "--label", "one");
  await c.seal({ ...common, "t.csv": "2" });
  await c.ok("expunge", "p@one", "-m", "Court order", "--yes", "--actor", "clerk");
  const message = /"x\/renamed.csv" was in p@.*expunged by clerk.*Court order.*--force/;
  c.folder({ "x/renamed.csv": "Ann", "t.csv": "3" });
  for (const more of [["p", c.data], ["q", c.data], ["p", c.data, "--dry-run"]]) {
    await c.refuses(message, "seal", ...more);
  }
  await c.seal({ ...common, "t.csv": "Bob" });
  await c.seal({ "people.csv": "Ann" }, "--force");
  await c.seal({ "people.csv": "Ann", "t.csv": "4" });
});

Deno.test("a file that was expunged by name is refused, also where the live edition has it, and from an archive", async () => {
  using c = await start();
  await c.seal({ "people.csv": "Ann", "t.csv": "1" }, "--label", "one");
  await c.seal({ "people.csv": "Ann", "t.csv": "2" });
  await c.ok("expunge", "p@one", "people.csv", "-m", "Court order", "--yes");
  await c.refuses(/Court order/, "seal", "p", c.folder({ "people.csv": "Ann", "t.csv": "3" }));
  for (c.now of ["2026-06-01T00:00:00Z", "2026-07-01T00:00:00Z", "2026-08-01T00:00:00Z"]) {
    await c.ok("prune", "--retire-after", "1d", "--keep-versions", "2");
    await c.seal({ "t.csv": c.now });
  }
  await c.refuses(/Court order/, "seal", "p", c.folder({ "people.csv": "Ann" }));
  await c.seal({ "people.csv": "Ann" }, "--force");
  await c.seal({ "people.csv": "Ann", "t.csv": "4" });
});

Deno.test("seal refuses data that was rolled back, and names the withdrawal", async () => {
  using c = await start();
  const wrong = { "a.csv": "wrong", "b.csv": "2", README: "About", "run.log": "2", "made.json": "{}" };
  await c.seal({ "a.csv": "1", "b.csv": "1", README: "About" });
  await c.seal(wrong, "--label", "two");
  await c.ok("rollback", "p", "-m", "Wrong weights", "--actor", "clerk");
  const message = /edition two .*withdrawn by clerk at 2026-01-10.*: Wrong weights.*--force/;
  await c.refuses(message, "seal", "p", c.data);
  await c.refuses(message, "seal", "p", c.folder({ "a2.csv": "wrong", "b.csv": "2", "run.log": "later" }));
  await c.ok("embargo", "on");
  await c.refuses(message, "seal", "p", c.folder(wrong));
  await c.ok("embargo", "off");
  await c.ok("retire", "p@two");
  await c.refuses(message, "seal", "p", c.data);
  await c.seal({ ...wrong, "a.csv": "right" });
  await c.seal(wrong, "--force");
});

Deno.test("seal refuses what a correction took back, and an edition that only dropped a file", async () => {
  using c = await start();
  await c.seal({ a: "1", b: "1" });
  await c.seal({ a: "2", b: "1" });
  await c.ok("correct", "--from", "2");
  await c.refuses(/a correction took back/, "seal", "p", c.data);
  await c.seal({ a: "1" });
  await c.ok("rollback", "p");
  await c.refuses(/was withdrawn/, "seal", "p", c.data);
  await c.seal({ a: "1", b: "3" });
});

Deno.test("data that was only superseded, or withdrawn before it was live, may be sealed again", async () => {
  using c = await start();
  for (const a of ["1", "2", "1"]) assert.ok((await c.seal({ a }, "--json")).json().committed);
  await c.ok("embargo", "on");
  await c.seal({ a: "3" }, "--label", "early");
  await c.ok("withdraw", "p@early");
  assert.ok((await c.seal({ a: "3" }, "--json")).json().committed);
});

Deno.test("what a killed seal left behind was not taken back", async () => {
  using c = await start();
  using other = await start();
  for (const a of ["first", "second"]) {
    await other.seal({ a });
    cpSync(`${other.catalog}/products`, `${c.catalog}/products`, { recursive: true, force: false });
    assert.ok((await c.seal({ a }, "--json")).json().committed);
  }
});

Deno.test("seal of good files over a damaged or missing copy says so, and its advice mends it", async () => {
  using c = await start();
  const files = { "a.csv": "good", "b.csv": "fine" };
  const [{ edition_id }] = (await c.seal(files, "--json")).json().changes;
  writeFiles(`${c.catalog}/products/p/${edition_id}`, { "a.csv": "evil" });
  rmSync(`${c.catalog}/products/p/${edition_id}/b.csv`);
  const { code, stdout, stderr } = await c.run("seal", "p", c.data, "q", c.data);
  assert.equal(code, 1);
  assert.match(stdout, /q: 2 files/);
  assert.match(stderr, /copy of p is damaged.*a\.csv[^]*--force.*repair CATALOG --from CATALOG/);
  assert.doesNotMatch((await c.run("seal", "p", c.data)).stdout, /Nothing to do/);
  assert.equal((await c.run("seal", "p", c.data, "--json")).json().products[0].damage.length, 2);
  await c.seal(files, "--force");
  await c.ok("repair", "--from", c.catalog);
  await c.ok("verify");
});

Deno.test("seal says that permissions are not kept", { ignore }, async () => {
  using c = await start();
  assert.equal((await c.seal({ "run.sh": "#!/bin/sh", "t.csv": "1" })).stderr, "");
  chmodSync(`${c.data}/run.sh`, 0o755);
  assert.match((await c.ok("seal", "q", c.data)).stderr, /Permissions are not kept.* "run.sh" as not executable/);
});

Deno.test("a time set in the past points to import, and redating says what changes and needs --yes", async () => {
  using c = await start();
  await c.seal({ a: "today" });
  c.now = "2014-03-01T00:00:00Z";
  for (const args of [["seal", "p", c.folder({ a: "2014" })], ["restore"]]) {
    await c.refuses(/^(?!.*redate).*"annals import"/s, ...args);
  }
  await c.refuses(/needs --yes/, "restore", "--redate-from", "1");
  const { stdout } = await c.ok("restore", "--redate-from", "1", "--dry-run");
  assert.match(stdout, /2 versions would count as made at 2014-03-01.*every date from then to 2026-01-10/);
  await c.ok("restore", "--redate-from", "1", "--yes");
  assert.equal((await c.ok("cat", "p", "a", "--at", "2015-01-01")).stdout, "today");
});

Deno.test("get --force removes what other editions left, and names the rest", async () => {
  using c = await start();
  const out = `${c.path}/out`;
  await c.seal({ "jan.csv": "1", "edited.csv": "2", "old/deep/x": "3", "mixed/x": "4", turns: "5", "t/x": "6" });
  await c.ok("get", "p", "-o", out);
  await c.seal({ "feb.csv": "7" });
  const latest = { "mar.csv": "8", "turns/x": "9", "t/y": "10" };
  await c.seal(latest);
  const own = { "edited.csv": "3", "copy.csv": "1", "mixed/mine": "4" };
  writeFiles(out, own);

  assert.match((await c.ok("get", "p", "t", "-o", out)).stderr, /also has "t\/x", which.*--force removes/);
  assert.deepEqual((await c.ok("get", "p", "t", "-o", out, "--force", "--json")).json().removed, ["t/x"]);
  const ran = await c.ok("get", "p", "-o", out, "--force");
  assert.match(ran.stdout, /Removed.*"jan.csv", "mixed\/x", "old\/deep\/x", "turns"/);
  assert.match(ran.stderr, /also has "copy.csv", "edited.csv", "mixed\/"/);
  assert.deepEqual(textsOf(out), { ...latest, ...own });
  assert.ok(!existsSync(`${out}/old`));
});

Deno.test("get --force removes nothing through a link", { ignore }, async () => {
  using c = await start();
  await c.seal({ "a/b/x": "1", y: "1" });
  await c.seal({ z: "2" });
  const [out, elsewhere] = [writeFiles(`${c.path}/out`, { "a/mine": "" }), writeFiles(`${c.path}/else`, { x: "1" })];
  symlinkSync(elsewhere, `${out}/a/b`);
  symlinkSync(`${elsewhere}/x`, `${out}/y`);
  const { removed, left } = (await c.ok("get", "p", "-o", out, "--force", "--json")).json();
  assert.deepEqual([removed, left, textsOf(elsewhere)], [[], ["a/", "y"], { x: "1" }]);
});

Deno.test("import takes no private key silently, from a dated folder or from a commit", { ignore }, async () => {
  using c = await start();
  const [first, second] = ["2020-01", "2020-02"].map((month) => writeFiles(`${c.data}/${month}`, { "t.sh": month }));
  await ok(["keygen", "example.org/data", `${first}/site.key`]);
  writeFiles(second, { ".env": "A=1" });
  symlinkSync(".env", `${second}/cfg`);
  chmodSync(`${first}/t.sh`, 0o755);
  const { stderr } = await c.ok("import", "p", first, second);
  for (const said of [/private key\): site.key/, /secrets\): .*cfg/, /Permissions are not kept.*t.sh/]) {
    assert.match(stderr, said);
  }
  assert.deepEqual(await c.live(), ["t.sh"]);
  assert.equal((await c.run("cat", "p@2020-01", "site.key")).code, 3);

  const env = { GIT_COMMITTER_DATE: "2020-01-01T00:00:00Z" };
  for (const step of [["init"], ["add", "."], ["commit", "-m", "January"]]) {
    const args = ["-C", first, "-c", "user.name=clerk", "-c", "user.email=clerk@example.org", ...step];
    assert.ok(new Deno.Command("git", { args, env }).outputSync().success);
  }
  await c.refuses(/site.key is a private key/, "import", "q", "--git", first);
  const left = await c.ok("import", "q", "--git", first, "--exclude", "site.key");
  assert.match(left.stderr, /Permissions are not kept.*t.sh/);
  await c.ok("import", "r", "--git", first, "--include", "site.key");
});

Deno.test("import refuses expunged content, and data that was rolled back and would go live", async () => {
  using c = await start();
  const month = (name, t) => writeFiles(`${c.data}/${name}`, { "t.csv": t });
  await c.ok("import", "p", month("2020-01", "secret"), month("2020-02", "right"), month("2020-03", "wrong"));
  await c.ok("expunge", "p@2020-01", "-m", "Court order", "--yes");
  await c.refuses(/edition 2019-12.*Court order/, "import", "p", month("2019-12", "secret"));
  await c.ok("import", "q", month("2019-12", "secret"), "--force");

  await c.ok("correct", "--from", "1");
  await c.refuses(/a correction took back/, "import", "p", month("2020-04", "wrong"));
  await c.ok("import", "p", month("2020-04", "wrong"), month("2020-05", "later"));
});
