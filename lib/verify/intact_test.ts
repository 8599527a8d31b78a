/** "OK" means that the data is intact: the editions' side of `verify`, through the command. */

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { copySample, filesOf } from "../../tools/testing/catalogs.ts";
import { annals, ok, tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { staticHost } from "../../tools/testing/proxy.ts";
import { sha256 } from "../base/hash.ts";
import { DiskStore } from "../store/disk.ts";
import { verify } from "./verify.ts";

const posix = { ignore: Deno.build.os === "windows" };

/** An empty catalog, whose clock moves on a day with each command. */
async function start({ sample = false } = {}) {
  const temp = tempFolder();
  const path = `${temp.path}/catalog`;
  let day = 0;
  const env = () => ({ env: { ANNALS_NOW: new Date(Date.UTC(2026, 5, ++day)).toISOString() } });
  const run = (command: string, ...args: string[]) => ok([command, path, ...args], env());
  if (sample) copySample(path);
  else await run("init");
  return {
    ...temp,
    top: temp.path,
    path,
    run,
    attempt: (command: string, ...args: string[]) => annals([command, path, ...args], env()),
    /** Returns the edition's folder, within the catalog. */
    async seal(product: string, files: Record<string, string | Uint8Array>) {
      const { changes } = (await run("seal", product, writeFiles(`${temp.path}/in${day}`, files), "--json")).json();
      return `products/${product}/${changes.find(({ from }) => from === null).edition_id}`;
    },
    /** Sealed files may be read-only, or links, so they are replaced. */
    put(name: string, content: string | Uint8Array) {
      try {
        Deno.removeSync(`${path}/${name}`);
      } catch { /* It is new. */ }
      writeFiles(path, { [name]: content });
    },
    remove: (name: string) => Deno.removeSync(`${path}/${name}`, { recursive: true }),
    async verify(...flags: string[]) {
      const ran = await annals(["verify", path, "--json", ...flags], env());
      const { findings, skipped } = ran.json();
      return {
        ...ran.json(),
        code: ran.code,
        skipped: skipped?.join("\n"),
        found: findings?.map((f) => `${f.severity} ${f.code} ${f.path}`),
      };
    },
  };
}

const LEAVINGS = {
  retired: (c) => c.run("prune", "--retire-after", "1s"),
  "corrected away": (c) => c.run("correct", "--from", "2"),
};

for (const [how, leave] of Object.entries(LEAVINGS)) {
  Deno.test(`an edition that was ${how} is still checked, and may not be absent`, async () => {
    using c = await start();
    const both = [await c.seal("p", { "a.csv": "1\n" }), await c.seal("p", { "a.csv": "2\n" })];
    const gone = both[how === "retired" ? 0 : 1];
    await c.run("config", "archive", "off");
    await leave(c);
    assert.deepEqual([(await c.verify()).found, (await c.verify()).checked.files], [[], 2]);
    c.put(`${gone}/a.csv`, "9\n");
    assert.deepEqual((await c.verify()).found, [`error file-damaged ${gone}/a.csv`]);
    c.remove(`${gone}/a.csv`);
    assert.deepEqual((await c.verify()).found, [`error file-missing ${gone}/a.csv`]);
    c.remove(gone);
    const { code, found } = await c.verify();
    assert.deepEqual([code, found], [1, [`error manifest-missing ${gone}/manifest.json`]]);
  });
}

Deno.test("an edition lost in a restore may be wholly absent, and not changed or partly there", async () => {
  using c = await start();
  await c.seal("p", { "a.csv": "1\n" });
  cpSync(c.path, `${c.top}/backup`, { recursive: true });
  const lost = await c.seal("p", { "a.csv": "2\n" });
  await c.run("rollback", "p");
  for (const name of ["inventory", "CURRENT"]) {
    c.remove(name);
    cpSync(`${c.top}/backup/${name}`, `${c.path}/${name}`, { recursive: true });
  }
  await c.run("restore");
  await c.seal("p", { "a.csv": "3\n" });
  assert.deepEqual((await c.verify()).found, []);
  c.put(`${lost}/a.csv`, "9\n");
  assert.deepEqual((await c.verify()).found, [`error file-damaged ${lost}/a.csv`]);
  c.remove(`${lost}/manifest.json`);
  assert.deepEqual((await c.verify()).found, [`error manifest-missing ${lost}/manifest.json`]);
  c.remove(`${lost}/a.csv`);
  const { code, skipped } = await c.verify();
  assert.deepEqual([code, skipped], [0, "1 edition lost in a restore or on another branch, files and all"]);
});

Deno.test("StatCat's collector accounts for what StatCat retired, and not for what annals did", async () => {
  using c = await start({ sample: true });
  const tombstones = async () =>
    (await c.run("show", "--root")).json().retired.map((t) => `products/${t.product_id}/${t.edition_id}`);
  const theirs = await tombstones();
  assert.ok(theirs.length > 0);
  theirs.forEach(c.remove);
  for (const step of [() => {}, () => c.run("migrate"), () => c.run("prune", "--retire-after", "1s")]) {
    await step();
    const { code, skipped } = await c.verify();
    assert.equal(code, 0);
    assert.match(skipped, new RegExp(`^${theirs.length} editions? that StatCat retired`, "m"));
  }
  const ours = (await tombstones()).find((folder) => !theirs.includes(folder));
  c.remove(ours);
  c.remove("archive");
  assert.deepEqual((await c.verify()).found, [`error manifest-missing ${ours}/manifest.json`]);
});

Deno.test("an added file is an error, litter a warning, and a manifest's signature allowed", async () => {
  using c = await start();
  const edition = await c.seal("p", { "a.csv": "1\n" });
  for (const name of ["manifest.json.sig", ".DS_Store", "sub/Thumbs.db"]) c.put(`${edition}/${name}`, "x");
  const litter = [".DS_Store", "sub/Thumbs.db"].map((name) => `warning file-unlisted ${edition}/${name}`);
  assert.deepEqual([(await c.verify()).code, (await c.verify()).found], [0, litter]);
  c.put(`${edition}/sub/extra.csv`, "2\n");
  const { code, found } = await c.verify();
  assert.deepEqual([code, found], [1, [...litter, `error file-unlisted ${edition}/sub/extra.csv`]]);
});

Deno.test("what nothing names is a warning, wherever it is", async () => {
  using c = await start();
  const edition = await c.seal("p", { "a.csv": "1\n" });
  cpSync(`${c.path}/${edition}`, `${c.path}/products/p/copy`, { recursive: true });
  const strays = ["products/p/a.csv", "products/readme", "history/notes", "history/0/x.json", "inventory/leaves/x"];
  for (const name of [...strays, "products/q/e/a.csv", "history/.DS_Store", "index.html"]) c.put(name, "x");
  const { code, found } = await c.verify();
  const unrecorded = ["p/copy", "q/e"].map((name) => `warning edition-unrecorded products/${name}`);
  assert.deepEqual([code, new Set(found)], [
    0,
    new Set([...unrecorded, ...strays.map((path) => `warning object-stray ${path}`)]),
  ]);
});

Deno.test("what cannot be read hides no damage, and alone is exit 4", posix, async () => {
  using c = await start();
  const edition = await c.seal("p", { "a.csv": "1\n", "b.csv": "2\n" });
  const other = await c.seal("q", { "a.csv": "3\n" });
  const leaf = (await c.run("show", "--root")).json().products.p.leaf_sha256;
  const unreadable = [
    `${edition}/a.csv`,
    `${other}/manifest.json`,
    "inventory/000000000002.json",
    `inventory/leaves/${leaf}.json`,
  ];
  for (const name of unreadable) {
    // A link to itself stops root too, which a mode of 000 does not.
    c.remove(name);
    Deno.symlinkSync(name.split("/").at(-1), `${c.path}/${name}`);
  }
  const expected = unreadable.map((path) => `error object-unreadable ${path}`);
  const before = await c.verify();
  assert.deepEqual([before.code, before.ok, new Set(before.found)], [4, false, new Set(expected)]);
  assert.match((await c.attempt("verify")).stdout, /^UNFINISHED: 4 errors/m);
  c.put(`${edition}/b.csv`, "9\n");
  const { code, found } = await c.verify();
  assert.deepEqual([code, new Set(found)], [1, new Set([...expected, `error file-damaged ${edition}/b.csv`])]);
});

Deno.test("an archived blob hides no damage either", async () => {
  using c = await start();
  const edition = await c.seal("p", { "a.csv": "1\n", "b.csv": "2\n" });
  c.put(`${edition}/b.csv`, "9\n");
  await using host = await staticHost(filesOf(c.path));
  host.fault = ({ url }, pass) => url.pathname.endsWith("a.csv") ? { status: 409 } : pass();
  const { code, json } = await annals(["verify", host.origin, "--json"]);
  assert.deepEqual([code, json().findings.map(({ code }) => code)], [1, ["object-unreadable", "file-damaged"]]);
});

Deno.test("damage that a copying tool explains names its cause, and how to undo it", async () => {
  using c = await start();
  const table = "a,b\n".repeat(100);
  const changes: [string, string | Uint8Array, string, RegExp][] = [
    ["unix.csv", "a\nb\n", "a\r\nb\r\n", /to CR LF.*gitattributes/],
    ["dos.csv", "a\r\nc\r\n", "a\nc\n", /to LF.*renormalize/],
    ["marked.csv", "d\n", "\ufeffd\n", /added a byte order mark/],
    ["big.bin", "e", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n", /LFS.*git lfs pull/],
    ["t.csv.gz", gzipSync(table), table, /no longer compressed/],
    ["forged.csv", "1\n2\n", "1\r\n3\r\n", /sealed with 4 annals repair \S+ --from BACKUP$/],
  ];
  const edition = await c.seal("p", { ...Object.fromEntries(changes), "caf\u00e9.csv": "f", ".zarray": "g" });
  for (const [name, , after] of changes) c.put(`${edition}/${name}`, after);
  c.remove(`${edition}/.zarray`);
  const said = async (path: string) =>
    (await c.verify()).findings.filter((f) => f.path === path).map((f) => `${f.severity} ${f.message} ${f.fix}`).join();
  for (const [name, , , cause] of changes) assert.match(await said(`${edition}/${name}`), cause);
  assert.match(await said(`${edition}/.zarray`), /^error.*begin with a dot/);

  Deno.renameSync(`${c.path}/${edition}/caf\u00e9.csv`, `${c.path}/${edition}/cafe\u0301.csv`);
  assert.equal(await said(`${edition}/cafe\u0301.csv`), "");
  if (Deno.build.os === "linux") assert.match(await said(`${edition}/caf\u00e9.csv`), /Unicode form.*rename it back/);

  for (const [name, bytes] of filesOf(c.path)) c.put(name, new TextDecoder().decode(bytes).replaceAll("\n", "\r\n"));
  const { code, findings } = await c.verify();
  assert.deepEqual([code, new Set(findings.map((f) => f.code))], [
    1,
    new Set(["root-damaged", "leaf-damaged", "manifest-damaged"]),
  ]);
  for (const { message } of findings) assert.match(message, /autocrlf/);
});

Deno.test("an edition is not sealed in place if its manifest lists a path twice, or leaves a file out", async () => {
  using c = await start();
  const file = { path: "a.csv", size: 2, root: "edition", tier: "required", digests: { sha256: sha256("1\n") } };
  const seal = (files: object[]) => {
    const manifest = { format_version: "3.0", product_id: "p", edition_id: "e", schema_version: "2.52", files };
    writeFiles(`${c.path}/products/p/e`, { "a.csv": "1\n", "manifest.json": JSON.stringify(manifest) });
    return c.attempt("seal", "p", `${c.path}/products/p/e`);
  };
  for (const [files, why] of [[[file, file], /lists a\.csv twice/], [[], /does not list it/]] as const) {
    const { code, stderr } = await seal([...files]);
    assert.equal(code, 3);
    assert.match(stderr, why);
  }
  assert.equal((await seal([file])).code, 0);
});

Deno.test("catalog.json alone is an empty, sound catalog, which no outside hash is on", async () => {
  using temp = tempFolder();
  const catalog = { format_version: "1.0", catalog_id: "01942c24-d940-73ce-a2d4-a6d297b75092", restore_epoch: 0 };
  const path = writeFiles(temp.path, { "catalog.json": JSON.stringify(catalog) });
  await using host = await staticHost(filesOf(path));
  for (const argv of [[path], [path, "--quick"], [host.origin]]) {
    const report = (await ok(["verify", ...argv, "--json"])).json();
    assert.deepEqual([report.head, report.findings, report.checked.versions], [null, [], 0]);
  }
  assert.equal((await annals(["verify", path, "--expect-record-sha256", "0".repeat(64)])).code, 1);
  assert.equal((await ok(["log", path, "--json"])).stdout, "");
  for (const command of ["show", "export", "migrate", "repair"]) {
    const { code, stderr } = await annals([command, path]);
    assert.deepEqual([command, code, /is empty/.test(stderr)], [command, 3, true]);
  }
});

Deno.test("--product proves the chain, and checks the files of that product alone", async () => {
  using c = await start();
  const [old] = [await c.seal("p", { "a.csv": "1\n" }), await c.seal("p", { "a.csv": "2\n" })];
  c.put(`${await c.seal("q", { "a.csv": "3\n" })}/a.csv`, "9\n");
  await c.run("prune", "--retire-after", "1s");
  const { code, checked, skipped } = await c.verify("--product", "p");
  assert.deepEqual([code, checked.files, checked.rebuilt], [0, 2, 5]);
  assert.match(skipped, /products other than "p"/);
  assert.equal((await c.verify("--product", "q")).code, 1);
  assert.equal((await c.verify("--product", "typo")).code, 3);
  assert.equal((await c.verify("--product", "p", "--quick")).code, 2);
  c.put(`${old}/a.csv`, "9\n");
  c.put("inventory/000000000004.json", "{}");
  assert.deepEqual((await c.verify("--product", "p")).findings.map((f) => f.code), ["root-damaged", "file-damaged"]);
});

Deno.test("a file with several names is hashed once, and a changed copy of it is still found", posix, async () => {
  using c = await start();
  const paths = [];
  for (const n of ["1", "2", "3"]) paths.push(`${await c.seal("p", { "same.csv": "same\n", n })}/same.csv`);
  c.remove(paths[1]);
  Deno.linkSync(`${c.path}/${paths[0]}`, `${c.path}/${paths[1]}`);
  c.put(paths[2], "some\n");
  const streamed = [];
  const store = new class extends DiskStore {
    override stream = (path: string) => {
      streamed.push(path);
      return DiskStore.prototype.stream.call(this, path);
    };
  }(c.path);
  const { findings, checked } = await verify(store);
  assert.equal(checked.files, 6);
  assert.deepEqual(findings.map(({ path }) => path), [paths[2]]);
  assert.deepEqual(streamed.filter((path) => path.endsWith(".csv")), [paths[0], paths[2]]);
});
