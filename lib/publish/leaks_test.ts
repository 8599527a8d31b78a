// Ways by which something secret, or destroyed, could still reach a reader.

import assert from "node:assert/strict";
import { chmodSync, cpSync, existsSync, readdirSync, statSync } from "node:fs";
import { annals, ok, tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { hashOf } from "../../tools/testing/rig.ts";
import { holders, siteOnDisk } from "../../tools/testing/site.ts";

Deno.test("publish never copies the key that it signs with, under any name or line ending", async () => {
  using temp = tempFolder();
  const { catalog, site, key, seal, publish } = await siteOnDisk(temp.path);
  const secret = Deno.readTextFileSync(key).trim().slice(-44);
  await seal("one", { "a.csv": "a" });
  await seal("two", { "a.csv": "b", "deploy.bat": `set SEED=${secret}\r\n` });
  for (const flags of [["--dry-run"], []]) {
    const { code, stderr } = await annals(["publish", catalog, site, "--key", key, ...flags]);
    assert.equal(code, 3);
    assert.match(stderr, /"deploy.bat" holds the signing key/);
  }
  await seal("three", { "a.csv": "b" });
  await ok(["expunge", catalog, "p@two", "deploy.bat", "-m", "A key", "--yes"]);
  await publish("--key", key);
  assert.deepEqual([holders(site, [secret]), Deno.readTextFileSync(`${site}/latest/p/a.csv`)], [[], "b"]);
});

Deno.test("a default export tells only when an edition that is back under embargo was live", async () => {
  using temp = tempFolder();
  const { catalog, seal } = await siteOnDisk(temp.path);
  await ok(["embargo", catalog, "on"]);
  const id = await seal("blunder-label", { "blunder-name.csv": "early" }, "-m", "blunder sealed");
  const { manifest_sha256 } = (await ok(["ls", catalog, "p@blunder-label", "--json"])).json();
  await ok(["release", catalog, "p", "-m", "blunder released"]);
  const leaf = hashOf((await ok(["show", catalog, "--leaf", "p"])).bytes);
  await ok(["correct", catalog, "--from", "3", "-m", "blunder corrected"]);
  const secrets = ["blunder", hashOf("early"), manifest_sha256, leaf];
  const told = async (...flags) => {
    const { stdout } = await ok(["export", catalog, ...flags]);
    return [id, ...secrets].filter((secret) => stdout.includes(secret));
  };
  const formats = ["turtle", "ntriples", "jsonld", "prov-json", "csv", "html"];
  for (const format of formats) assert.deepEqual(await told("--format", format), [id], format);
  assert.ok((await told("--include-embargoed")).includes("blunder"));

  const again = `${temp.path}/again`;
  cpSync(catalog, again, { recursive: true });
  await ok(["release", again, "p"]);
  assert.match((await ok(["export", again, "--format", "html"])).stdout, /blunder-name/);
  await ok(["withdraw", catalog, "p", id, "-m", "blunder withdrawn"]);
  await ok(["expunge", catalog, `p@${id}`, "blunder-name.csv", "-m", "blunder expunged", "--yes"]);
  for (const format of formats) assert.deepEqual(await told("--format", format), [id], format);
});

Deno.test("a new mirror is no more open than its source", { ignore: Deno.build.os === "windows" }, async () => {
  using temp = tempFolder();
  const { catalog, site, seal, publish } = await siteOnDisk(temp.path);
  await seal("one", { "sub/a.csv": "a" });
  await publish();
  let count = 0;
  /** What the group and others may do with anything in a new mirror. */
  const openness = async (source) => {
    const mirror = `${temp.path}/mirror${count++}`;
    await ok(["mirror", source, mirror]);
    const names = ["", ...readdirSync(mirror, { recursive: true })];
    return names.reduce((bits, name) => bits | statSync(`${mirror}/${name}`).mode & 0o055, 0);
  };
  const usual = statSync(catalog).mode & 0o055;
  assert.deepEqual([await openness(catalog), await openness(site)], [0, usual], "in a folder that only we can enter");
  chmodSync(temp.path, 0o755);
  const widest = await openness(catalog);
  chmodSync(catalog, 0o750);
  assert.equal(await openness(catalog), widest & 0o050);
  chmodSync(`${catalog}/catalog.json`, 0o600);
  assert.equal(await openness(catalog), 0);
});

Deno.test("a published copy and its mirror have no quarantine, so what is expunged is nowhere", async () => {
  using temp = tempFolder();
  const { catalog, site, seal, publish, codes } = await siteOnDisk(temp.path);
  const mirror = `${temp.path}/mirror`;
  await seal("one", { "n": "personal details" });
  await publish();
  await ok(["mirror", site, mirror]);
  for (const copy of [site, mirror]) {
    writeFiles(copy, { "latest/p/n": "personal detailz" });
    await ok(["repair", copy, "--from", catalog]);
    assert.deepEqual([holders(copy, ["detailz"]), existsSync(`${copy}/quarantine`)], [[], false]);
    // This is what a repair by 0.2.0 left.
    writeFiles(copy, { [`quarantine/latest/p/n.${hashOf("personal detailz")}`]: "personal detailz" });
  }
  await publish();
  assert.equal(existsSync(`${site}/quarantine`), false);
  await seal("two", { "a.csv": "a" });
  await ok(["expunge", catalog, "p@one", "n", "-m", "Order", "--yes"]);
  await publish();
  await ok(["mirror", site, mirror, "--expunge"]);
  assert.deepEqual([holders(site, ["personal det"]), holders(mirror, ["personal det"]), await codes()], [[], [], []]);
});

Deno.test("a reader with an older anchor, or an older date, is told of a withdrawal and refused what is expunged", async () => {
  using temp = tempFolder();
  const { catalog, site, key, verifier, seal, publish } = await siteOnDisk(temp.path);
  const [mirror, old] = [`${temp.path}/mirror`, `${temp.path}/old.txt`];
  await seal("one", { "n": "fine" });
  await seal("two", { "n": "personal" });
  await publish("--key", key);
  await ok(["mirror", site, mirror]);
  cpSync(`${site}/anchor.txt`, old);
  await ok(["rollback", catalog, "p", "-m", "Wrong weights"]);
  await publish("--key", key);
  const anchored = ["--anchor", old, "--verifier", verifier];
  for (const [i, flags] of [anchored, ["--at", "3"]].entries()) {
    const { stderr } = await ok(["get", site, "p", "-o", `${temp.path}/out${i}`, ...flags]);
    assert.match(stderr, /p@two has since been withdrawn.*: Wrong weights/);
  }
  assert.doesNotMatch((await ok(["cat", site, "p@one", "n", ...anchored])).stderr, /withdrawn/);

  await ok(["expunge", catalog, "p@two", "n", "-m", "Court order", "--yes"]);
  await publish("--key", key);
  await ok(["mirror", site, mirror]);
  assert.notDeepEqual(holders(`${mirror}/products`, ["personal"]), []);
  for (const copy of [site, mirror]) {
    const { code, stdout, stderr } = await annals(["cat", copy, "p", "n", ...anchored]);
    assert.deepEqual([code, stdout], [3, ""]);
    assert.match(stderr, /expunged.*Court order/);
  }
});
