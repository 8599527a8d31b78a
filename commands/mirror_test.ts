import assert from "node:assert/strict";
import { chmodSync, existsSync, readdirSync, rmSync } from "node:fs";
import { rows } from "../tools/testing/archive.ts";
import { filesOf } from "../tools/testing/catalogs.ts";
import { annals, ok, spawn, tempFolder, writeFiles } from "../tools/testing/cli.ts";
import { assertSame } from "../tools/testing/mirror.ts";
import { staticHost } from "../tools/testing/proxy.ts";
import { Random } from "../tools/testing/random.ts";

const objectsOf = (folder) => ({ objects: filesOf(folder) });
const pathsOf = (folder, pattern) =>
  readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name.replaceAll("\\", "/")}`).sort()
    .filter((path) => pattern.test(path));
const inodesOf = (folder, pattern) => new Set(pathsOf(folder, pattern).map((path) => Deno.statSync(path).ino));
const isWindows = Deno.build.os === "windows";

async function grown(top, count) {
  const source = `${top}/source`;
  await ok(["init", source]);
  const seal = (n) => ok(["seal", source, "p", writeFiles(`${top}/data`, { "same.csv": rows(500), "n.txt": `${n}` })]);
  for (let n = 0; n < count; n++) await seal(n);
  return { source, dest: `${top}/dest`, seal };
}

Deno.test("mirror says what it did, rehearses, and keeps hard links, across runs too", async () => {
  using temp = tempFolder();
  const { source, dest, seal } = await grown(temp.path, 2);
  assert.match((await ok(["mirror", source, dest, "--dry-run"])).stdout, /^Would copy 3 versions, 2 editions, 4 files/);
  assert.ok(!existsSync(dest));
  assert.match(
    (await ok(["mirror", source, dest])).stdout,
    /^Copied 3 versions.*\n.* is at version 3, as the source is/,
  );
  await seal(2);
  const { versions, files, bytes, head } = (await ok(["mirror", source, dest, "--json"])).json();
  assert.deepEqual([versions, files, bytes, head.seq], [1, 2, 1, 4]);
  assert.equal((await ok(["mirror", source, dest])).stdout, `${dest} is at version 4, as the source is.\n`);
  assertSame(objectsOf(dest), objectsOf(source));
  if (!isWindows) assert.equal(inodesOf(dest, /same\.csv$/).size, 1);

  for (
    const [from, to, code] of [[source, `${source}/copy`, 3], [source, `${temp.path}/data`, 3], [
      temp.path + "/x",
      dest,
      4,
    ]]
  ) {
    assert.equal((await annals(["mirror", from, to])).code, code, to);
  }
  assert.ok(!existsSync(`${source}/copy`) && !existsSync(`${temp.path}/data/LOCK`));
});

Deno.test("repair --from mends every name of a damaged file, and they share their bytes again", async () => {
  using temp = tempFolder();
  const { source, dest } = await grown(temp.path, 3);
  await ok(["mirror", source, dest]);
  const [path] = pathsOf(source, /same\.csv$/);
  chmodSync(path, 0o644);
  Deno.writeTextFileSync(path, "spoilt");
  const { mended } = (await ok(["repair", source, "--from", dest, "--json"])).json();
  assert.deepEqual(mended.map(({ action }) => action), ["replaced", "replaced", "replaced"]);
  for (const { quarantine } of mended) assert.equal(Deno.readTextFileSync(`${source}/${quarantine}`), "spoilt");
  assertSame(objectsOf(source), objectsOf(dest));
  if (isWindows) return;
  assert.equal(inodesOf(`${source}/products`, /same\.csv$/).size, 1);
  assert.equal(Deno.statSync(path).mode & 0o222, 0);
});

Deno.test("a mirror beside real writers, prune and kills always verifies, and brings everything back", async () => {
  using temp = tempFolder();
  const { source, dest } = await grown(temp.path, 2);
  const [random, clock] = [new Random(1), { ms: Date.now() }];
  const env = () => ({ ANNALS_NOW: new Date(clock.ms).toISOString() });
  const real = async (argv, killAfterMs?) => {
    const { child, done } = spawn(argv, { env: env() });
    const timer = killAfterMs && setTimeout(() => {
      try {
        child.kill("SIGKILL");
      } catch { /* It has ended. */ }
    }, killAfterMs);
    return await done.finally(() => clearTimeout(timer));
  };
  const seal = (id, n) => {
    const files = Object.fromEntries(Array.from({ length: 40 }, (_, i) => [`${i}.csv`, rows(50, i % 4 ? i : n + 99)]));
    return real(["seal", source, id, writeFiles(`${temp.path}/${id}`, files)]);
  };
  const prune = () => real(["prune", source, "--retire-after", "1s", "--keep-versions", "2", "--expire-after", "5m"]);
  const timed = performance.now();
  await real(["mirror", source, `${temp.path}/timed`]);
  const runMs = performance.now() - timed;

  for (let round = 0; round < Number(Deno.env.get("MIRROR_ROUNDS") ?? 6); round++) {
    clock.ms += 9 * 86400e3;
    const writing = Promise.all([seal("p", round), seal("q", round), prune()]);
    let isWriting = true;
    writing.finally(() => isWriting = false);
    for (let tries = 0; isWriting || tries < 2; tries++) {
      const { code, stderr } = await real(["mirror", source, dest], runMs * (0.6 + random.below(200) / 100));
      assert.ok(code === 0 || stderr === "", stderr);
      const verified = await annals(["verify", dest], { env: env() });
      assert.equal(verified.code, existsSync(`${dest}/catalog.json`) ? 0 : 4, verified.stdout + verified.stderr);
    }
    for (const { code, stderr } of await writing) assert.equal(code, 0, stderr);
  }
  await ok(["mirror", source, dest], { env: env() });
  const before = objectsOf(source);
  assert.ok(pathsOf(dest, /\.pack$/).length > 0);
  for (const folder of ["products", "archive"]) rmSync(`${source}/${folder}`, { recursive: true });
  await ok(["repair", source, "--from", dest], { env: env() });
  assert.deepEqual((await ok(["verify", source, "--json"], { env: env() })).json().findings, []);
  // An edition that was about to be swept comes back in its pack alone, and so does a pack that a later one holds.
  assertSame(objectsOf(source), before, /^(products|archive)\//);
  const held = async (folder) => (await ok(["ls", folder, "p", "--json"], { env: env() })).json();
  assert.deepEqual(await held(source), await held(dest));
});

Deno.test("a mirror of a published copy, from a plain URL, can be served and mended", async () => {
  using temp = tempFolder();
  const { source, dest, seal } = await grown(temp.path, 2);
  const [site, key] = [`${temp.path}/site`, `${temp.path}/key`];
  const verifier = (await ok(["keygen", "example.org", key])).stdout.trim();
  await using host = await staticHost({ get: (path) => filesOf(site).get(path) });
  const follow = async (...flags) => {
    await ok(["publish", source, site, "--key", key]);
    await ok(["mirror", host.origin, dest, ...flags]);
    return (await ok(["verify", dest, "--verifier", verifier, "--json"])).json().findings.map(({ code }) => code);
  };
  // No hash pins the page for absent files, so a mirror is given a plain one of its own.
  const unpinned = /^(quarantine\/|404\.html$)/;
  for (let n = 2; n < 4; n++) {
    assert.deepEqual(await follow(), []);
    assertSame(objectsOf(dest), objectsOf(site), unpinned);
    await seal(n);
  }
  const [first] = readdirSync(`${source}/products/p`).sort();
  await ok(["expunge", source, `p@${first}`, "n.txt", "-m", "personal", "--yes"]);
  assert.deepEqual(await follow(), ["expunged-present"]);
  assert.deepEqual(await follow("--expunge"), []);
  assertSame(objectsOf(dest), objectsOf(site), unpinned);

  chmodSync(`${site}/latest/p/same.csv`, 0o644);
  Deno.writeTextFileSync(`${site}/latest/p/same.csv`, "spoilt");
  await ok(["repair", site, "--from", dest]);
  assertSame(objectsOf(site), objectsOf(dest), unpinned);
  assert.match(Deno.readTextFileSync(`${dest}/404.html`), /Not found/);

  const anchor = Deno.readTextFileSync(`${site}/anchor.txt`);
  Deno.writeTextFileSync(`${site}/anchor.txt`, anchor.replace(/\n\d+\n/, "\n1\n"));
  assert.equal((await annals(["mirror", site, dest])).code, 1);
  assert.equal(Deno.readTextFileSync(`${dest}/anchor.txt`), anchor);
});
