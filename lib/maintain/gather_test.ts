import assert from "node:assert/strict";
import { zstdDecompressSync } from "node:zlib";
import { filesOf, generate, PYTHON } from "../../tools/testing/catalogs.ts";
import { ok, tempFolder } from "../../tools/testing/cli.ts";
import { hashOf, Rig, rootAt } from "../../tools/testing/rig.ts";
import { unfinished } from "../base/errors.ts";
import { encodeGathered } from "../chain/gathered.ts";
import * as lib from "../mod.ts";

const { ignore } = PYTHON;
const FLAGS = ["--products", "120", "--versions", "24", "--days", "75", "--batch", "6", "--awkward"];
const GATHERED = /^history\/leaves\//;
const STATES = ["live", "embargoed"];

async function migrated(flags: string[] = []): Promise<Rig> {
  using temp = tempFolder();
  generate(`${temp.path}/catalog`, [...FLAGS, ...flags]);
  const rig = new Rig(filesOf(`${temp.path}/catalog`));
  rig.nowUs = Date.UTC(2025, 5, 1) * 1000;
  await lib.migrate(rig.store, rig.options);
  return rig;
}

/** What every product had in each version, and then at the head. */
async function answers(store: lib.Store): Promise<unknown[]> {
  const history = await lib.History.open(store);
  const whens = (await history.versions()).map(({ seq, restore_epoch }) => ({ text: "", seq, epoch: restore_epoch }));
  const found: unknown[] = [];
  for (const when of [...whens, undefined]) {
    const { id, header, about, productIds, editions } = await history.products(STATES, when);
    found.push({ id, header, about: await about(), productIds: productIds(), editions });
  }
  return found;
}

function leavesIn(bytes: Uint8Array): string[] {
  const content = zstdDecompressSync(bytes.subarray(12));
  assert.deepEqual([...bytes.subarray(0, 8)], [0x50, 0x2a, 0x4d, 0x18, 4, 0, 0, 0]);
  assert.equal(new DataView(bytes.buffer, bytes.byteOffset).getUint32(8, true), content.length);
  return content.toString().split("\x1e").slice(1);
}

Deno.test("compact gathers each checkpoint's leaves as specified, once", { ignore }, async () => {
  const rig = await migrated();
  const told: string[] = [];
  const options = { ...rig.options, onGathered: (path: string) => told.push(path) };
  await lib.compact(rig.store, { ...options, dryRun: true });
  assert.deepEqual(rig.paths(GATHERED), []);
  await lib.compact(rig.store, options);
  await lib.compact(rig.store, options);

  const checkpoints = (await (await lib.History.open(rig.store)).versions()).filter(({ checkpoint }) => checkpoint);
  const paths = checkpoints.map(({ seq }) => `history/leaves/0.${String(seq).padStart(12, "0")}.zst`);
  assert.equal(paths.length, 3);
  assert.deepEqual([rig.paths(GATHERED), told], [paths, [...paths, ...paths]]);
  for (const [i, { seq }] of checkpoints.entries()) {
    const named = Object.values<{ leaf_sha256: string }>(rig.json(rootAt(seq)).products);
    assert.deepEqual(
      leavesIn(rig.objects.get(paths[i])).map(hashOf).sort(),
      named.map(({ leaf_sha256 }) => leaf_sha256).sort(),
    );
  }
  assert.deepEqual((await rig.verify({ depth: "versions" })).findings.filter(({ path }) => GATHERED.test(path)), []);
});

Deno.test("a catalog of a few products gets no gathered leaves", async () => {
  const rig = await Rig.grown(12);
  await lib.compact(rig.store, rig.options);
  assert.deepEqual(rig.paths(GATHERED), []);
});

Deno.test("after expiry every version has the same editions, from few reads of leaves", { ignore }, async () => {
  for (const flags of [[], ["--format", "1.2", "--restore-at", "14"]]) {
    const rig = await migrated(flags);
    const expected = await answers(rig.store);
    await rig.expireAndSweep();
    assert.deepEqual(await answers(rig.store), expected);

    const read = rig.store.read.bind(rig.store);
    let leaves = 0;
    rig.store.read = (path, options) => {
      if (path.startsWith("inventory/leaves/")) leaves++;
      return read(path, options);
    };
    for (const when of [undefined, { text: "", seq: 13, epoch: null }]) {
      leaves = 0;
      await (await lib.History.open(rig.store)).products(STATES, when);
      assert.ok(leaves < 40, `${leaves} of 130 leaves were read`);
    }
  }
});

Deno.test("wrong or missing gathered leaves change no answer, and compact replaces them", { ignore }, async (t) => {
  const sound = await migrated();
  await sound.expireAndSweep();
  const expected = await answers(sound.store);
  const paths = sound.paths(GATHERED);
  const encoded = (leaves: string[]) => encodeGathered(leaves.map((leaf) => new TextEncoder().encode(leaf)));
  const faults: Record<string, (bytes: Uint8Array, i: number) => Uint8Array | null | Promise<Uint8Array>> = {
    "missing": () => null,
    "empty": () => new Uint8Array(),
    "cut short": (bytes) => bytes.slice(0, -100),
    "a web page": () => new TextEncoder().encode("<!doctype html><title>Not found</title>"),
    "a size of 4 GB": (bytes) => bytes.slice().fill(0xff, 8, 12),
    "another checkpoint's": (_, i) => sound.objects.get(paths[(i + 1) % paths.length]),
    "altered leaves": (bytes) => encoded(leavesIn(bytes).map((leaf) => leaf.replace('"live"', '"withdrawn"'))),
    "separators alone": () => encoded(Array(100_000).fill("")),
  };
  for (const [name, fault] of Object.entries(faults)) {
    await t.step(name, async () => {
      const rig = sound.copy();
      for (const [i, path] of paths.entries()) {
        const bytes = await fault(sound.objects.get(path), i);
        if (bytes) rig.objects.set(path, bytes);
        else rig.objects.delete(path);
      }
      assert.deepEqual(await answers(rig.store), expected);
      await lib.compact(rig.store, rig.options);
      for (const path of paths) assert.deepEqual(leavesIn(rig.objects.get(path)), leavesIn(sound.objects.get(path)));
    });
  }
});

Deno.test("gathered leaves do not hide a damaged leaf from verify", { ignore }, async () => {
  const rig = await migrated();
  await lib.compact(rig.store, rig.options);
  const { leaf } = rig.json(rootAt(1)).products["14100000"];
  rig.write(leaf, "{}");
  const { findings } = await rig.verify({ depth: "versions" });
  assert.ok(findings.some(({ code, path }) => code === "leaf-damaged" && path === leaf));
});

Deno.test("gathered leaves reach no mirror and no published copy", { ignore }, async () => {
  using temp = tempFolder();
  const [catalog, mirror, site] = ["catalog", "mirror", "site"].map((name) => `${temp.path}/${name}`);
  const gatheredIn = (folder: string) => [...filesOf(folder).keys()].filter((path) => GATHERED.test(path));
  generate(catalog, ["--products", "100", "--versions", "4", "--days", "5", "--files"]);
  await ok(["migrate", catalog]);
  assert.deepEqual((await ok(["compact", catalog, "--json"])).json().gathered, ["history/leaves/0.000000000001.zst"]);
  await ok(["mirror", catalog, mirror]);
  await ok(["publish", catalog, site]);
  await ok(["compact", site]);
  assert.deepEqual([gatheredIn(catalog).length, gatheredIn(mirror), gatheredIn(site)], [1, [], []]);
});

Deno.test("a failure to gather fails compact, and is only a notice after an expiry", { ignore }, async () => {
  const rig = await migrated();
  const create = rig.store.create.bind(rig.store);
  rig.store.create = (objects, ...rest) =>
    objects.some(({ path }) => GATHERED.test(path)) ? Promise.reject(unfinished("No room")) : create(objects, ...rest);
  await assert.rejects(lib.compact(rig.store, rig.options), /No room/);
  const notices: string[] = [];
  await lib.expire(rig.store, { ...rig.options, onNotice: (message) => notices.push(message) });
  assert.deepEqual(notices, ["No room. Readers do without it, and are only slower."]);
  assert.ok(!rig.objects.has(rootAt(2)));
});
