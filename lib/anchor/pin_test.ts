import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { copySample } from "../../tools/testing/catalogs.ts";
import { annals, ok, PROJECT, tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { FaultyStore } from "../../tools/testing/faults.ts";
import { staticHost } from "../../tools/testing/proxy.ts";
import { Random } from "../../tools/testing/random.ts";
import { DAY, HOUR, Rig, rootAt } from "../../tools/testing/rig.ts";
import * as lib from "../mod.ts";
import { entryHash, extended, frontierHash, treeHash } from "./tree.ts";

const verified = (rig, pin, store = rig.store) => lib.verifyChain(store, { nowUs: rig.nowUs, pin, holdsRecords: true });
const pinned = async (rig, pin?) => lib.pinOf(await verified(rig, pin));
const errorsOf = ({ findings }) => findings.filter(({ severity }) => severity === "error").map(({ code }) => code);

Deno.test("a frontier gives the root of the whole tree, however its entries arrive", () => {
  const hashes = Array.from({ length: 70 }, (_, i) => entryHash(Uint8Array.of(i)));
  for (let size = 1; size <= hashes.length; size++) {
    const first = extended({ size: 0, subtrees: [] }, hashes.slice(0, size >> 1));
    assert.deepEqual(frontierHash(extended(first, hashes.slice(size >> 1, size))), treeHash(hashes.slice(0, size)));
  }
});

Deno.test("a pin that is moved on through seals, expiries and restores is the one that a whole check gives", async () => {
  for (let seed = 0; seed < 4; seed++) {
    const [random, rig] = [new Random(seed), await Rig.grown(3)];
    let [pin, shortcuts] = [await pinned(rig), 0];
    for (let step = 0; step < 14; step++) {
      await rig.grow(random.below(6));
      if (random.below(3) === 0) await rig.expireAndSweep();
      if (random.below(7) === 0) await lib.restore(rig.store, { ...rig.options, nowUs: rig.nowUs += HOUR });
      const result = await verified(rig, pin);
      assert.deepEqual(errorsOf(result), [], `seed ${seed}, step ${step}`);
      if (result.scan.since) shortcuts++;
      assert.deepEqual(pin = await lib.pinOf(result), await pinned(rig), `seed ${seed}, step ${step}`);
    }
    assert.ok(shortcuts >= 10, `seed ${seed} took only ${shortcuts} shortcuts`);
  }
});

Deno.test("a check from a pin costs what is new, and not what is old", async () => {
  const counts = [];
  for (const versions of [12, 120]) {
    const rig = await Rig.grown(versions, DAY / 8);
    const pin = await pinned(rig);
    await rig.grow(3, HOUR);
    const store = new FaultyStore(rig.store);
    const { ok, checked, skipped } = await verified(rig, pin, store);
    assert.deepEqual([ok, checked.versions, checked.rebuilt], [true, 3, 3]);
    assert.match(skipped[0], new RegExp(`^versions up to ${versions},`));
    counts.push(store.operations.length);
  }
  assert.equal(counts[0], counts[1]);
});

Deno.test("a change to anything that is new since a pin is found", async () => {
  const rig = await Rig.grown(5);
  const [pin, old] = [await pinned(rig), new Set(rig.objects.keys())];
  await rig.grow(4);
  const fresh = rig.paths((path) => !old.has(path));
  assert.ok(fresh.length >= 16);
  for (const path of fresh) {
    for (
      const harm of [
        (copy) => copy.objects.delete(path),
        (copy) => copy.write(path, `${copy.text(path)} `.replace("2", "3")),
      ]
    ) {
      const copy = rig.copy();
      harm(copy);
      assert.equal((await verified(copy, pin)).ok, false, path);
    }
  }
});

Deno.test("verify --pin catches a cut tail, a rewrite and another catalog, and then leaves its file alone", {
  sanitizeOps: false,
  sanitizeResources: false,
}, async () => {
  using temp = tempFolder();
  const file = `${temp.path}/pin`;
  let rig = await Rig.grown(4);
  const cut = rig.copy();
  await rig.grow(2);
  const genuine = rig;
  await using host = await staticHost({ get: (path) => rig.objects.get(path) });
  await ok(["verify", host.origin, "--pin", file]);
  const saved = Deno.readTextFileSync(file);

  const [rewritten, damaged] = [cut.copy(), genuine.copy()];
  await rewritten.grow(5, DAY);
  await damaged.grow(2);
  damaged.write(rootAt(7), "{}");
  for (
    const [served, why] of [[cut, /tail was cut/], [rewritten, /rewritten/], [await Rig.grown(9), /for the catalog/], [
      damaged,
      /root-damaged/,
    ]]
  ) {
    rig = served;
    const { code, stdout } = await annals(["verify", host.origin, "--pin", file]);
    assert.equal(code, 1);
    assert.match(stdout, why);
    assert.equal(Deno.readTextFileSync(file), saved);
  }
  rig = genuine;
  await rig.grow(1);
  assert.match((await ok(["verify", host.origin, "--pin", file])).stdout, /Not checked +versions up to 6,/);
  assert.equal(JSON.parse(Deno.readTextFileSync(file)).seq, 7);
});

Deno.test("a pin goes with anchors and with migration, and replaces no other kind of file", async () => {
  using temp = tempFolder();
  const [catalog, pin, key] = ["catalog", "pin", "key"].map((name) => `${temp.path}/${name}`);
  copySample(catalog);
  const verifier = (await ok(["keygen", "example.org", key])).stdout.trim();
  writeFiles(temp.path, { old: (await ok(["anchor", catalog, "--key", key, "--pin", pin])).bytes });
  await ok(["migrate", catalog]);
  for (const note of ["one", "two"]) {
    await ok(["seal", catalog, "new", writeFiles(`${temp.path}/data`, { note })]);
    assert.equal(
      (await ok(["anchor", catalog, "--key", key, "--pin", pin])).stdout,
      (await ok(["anchor", catalog, "--key", key])).stdout,
    );
  }
  const report = (await ok([
    "verify",
    catalog,
    "--skip-files",
    "--pin",
    pin,
    "--anchor",
    `${temp.path}/old`,
    "--verifier",
    verifier,
    "--json",
  ]))
    .json();
  assert.deepEqual([report.anchor.seq, report.checked.versions], [24, 0]);

  const before = Deno.readTextFileSync(key);
  for (const flags of [["--pin", key], ["--pin", pin, "--quick"]]) {
    assert.equal((await annals(["verify", catalog, ...flags])).code, 2);
  }
  assert.equal(Deno.readTextFileSync(key), before);
  assert.equal((await annals(["verify", `${PROJECT}testdata/statcat-history`, "--pin", `${pin}2`])).code, 3);
  assert.ok(!existsSync(`${pin}2`));
});

Deno.test("a pin that a shallower run has moved does not stand for the files that it left unchecked", async () => {
  using temp = tempFolder();
  const key = `${temp.path}/key`;
  await ok(["keygen", "example.org", key]);
  const runs = [["anchor", "--key", key], ["verify", "--skip-files"], ["verify", "--product", "other"]];
  for (const [i, [command, ...flags]] of [...runs, ...runs].entries()) {
    const [catalog, pin] = [`${temp.path}/catalog${i}`, `${temp.path}/pin${i}`];
    const seal = async (product, note) =>
      (await ok(["seal", catalog, product, writeFiles(`${temp.path}/data`, { note }), "--json"])).json().changes.at(-1);
    const verify = () => annals(["verify", catalog, "--pin", pin, "--json"]);
    await ok(["init", catalog]);
    await seal("other", "one");
    if (i < runs.length) await verify();
    const folder = `${catalog}/products/p/${(await seal("p", "two")).edition_id}`;
    writeFiles(folder, { note: "bad" });
    for (const note of ["three", "four"]) {
      await seal("other", note);
      await ok([command, catalog, ...flags, "--pin", pin]);
    }
    assert.deepEqual(errorsOf((await verify()).json()), ["file-damaged"], `${command} ${flags}`);
    writeFiles(folder, { note: "two" });
    assert.equal((await verify()).json().checked.manifests, 4);
    await ok([command, catalog, ...flags, "--pin", pin]);
    assert.equal((await verify()).json().checked.manifests, 0);
  }
});

Deno.test("a tail that only a shallower run has pinned cannot be cut", async () => {
  const rig = await Rig.grown(3);
  const [first, cut] = [await pinned(rig), rig.copy()];
  await rig.grow(2);
  const options = { nowUs: rig.nowUs, pin: first, holdsRecords: true, depth: "versions" };
  const pin = await lib.pinOf(await lib.verifyChain(rig.store, options));
  assert.deepEqual(errorsOf(await verified(cut, pin)), ["pin-mismatch"]);
});
