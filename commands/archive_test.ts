// The archive and `expunge` on a real disk, over HTTP, and without annals.

import assert from "node:assert/strict";
import { cpSync, existsSync, symlinkSync } from "node:fs";
import { edition, indexOf, rows, unpacked } from "../tools/testing/archive.ts";
import { copySample, filesOf } from "../tools/testing/catalogs.ts";
import { annals, killAfter, ok, PROJECT, tempFolder, writeFiles } from "../tools/testing/cli.ts";
import { staticHost } from "../tools/testing/proxy.ts";
import { needs } from "../tools/testing/tools.ts";

const [ZSTD, JQ] = [needs("zstd"), needs("jq")];
const isWindows = Deno.build.os === "windows";
const MARKER = "planted marker,1970";
const LARGE = rows(200_000);
const packsOf = (catalog) => [...filesOf(catalog)].filter(([path]) => path.endsWith(".pack"));
const holding = (catalog) =>
  [...filesOf(catalog)].filter(([path, bytes]) =>
    new TextDecoder().decode(path.endsWith(".pack") ? unpacked(bytes) : bytes).includes(MARKER)
  ).map(([path]) => path);
const prune = (catalog) => ok(["prune", catalog, "--retire-after", "0s"]);

/** A catalog with no grace period, whose edition `e<n>` is the folder `<top>/<n>`. */
async function sealed(top, editions) {
  const catalog = `${top}/catalog`;
  await ok(["init", catalog]);
  await ok(["config", catalog, "grace", "0s"]);
  for (const [n, files] of editions.entries()) await seal(top, n, files);
  return catalog;
}
const seal = (top, n, files) =>
  ok(["seal", `${top}/catalog`, "p", writeFiles(`${top}/${n}`, files), "--label", `e${n}`]);

async function assertGets(location, top, n) {
  using out = tempFolder();
  await ok(["get", location, `p@e${n}`, "-o", out.path]);
  assert.deepEqual(filesOf(out.path), filesOf(`${top}/${n}`));
}

Deno.test("archived editions come back exact, also over HTTP, where a small file costs only its frame", async () => {
  using temp = tempFolder();
  const noise = Object.fromEntries(
    Array.from({ length: 8 }, (_, i) => [`z/${i}.csv`, `${i}\n`.repeat(2.5e6) + rows(9000, i)]),
  );
  const catalog = await sealed(temp.path, [
    { ...edition(0), ...noise },
    { ...edition(1), "é 100%.csv": LARGE },
    edition(2),
  ]);
  assert.match((await prune(catalog)).stdout, /Archived 2 retired editions.*\nMarked the plain files of 2 editions/);
  assert.match((await prune(catalog)).stdout, /Swept the plain files of 2 editions/);
  assert.equal([...Deno.readDirSync(`${catalog}/products/p`)].length, 1);

  await using host = await staticHost(filesOf(catalog));
  for (const location of [catalog, host.origin]) {
    for (const n of [0, 1]) await assertGets(location, temp.path, n);
    assert.equal((await ok(["verify", location, "--json"])).json().checked.files, 21);
    assert.match((await ok(["diff", location, "p@e0", "p@e2", "--json"])).stdout, /notes\/0.txt/);
    assert.match((await ok(["identify", location, `${temp.path}/1/notes/1.txt`])).stdout, /e1/);
  }

  host.requests.length = 0;
  assert.equal((await ok(["cat", host.origin, "p@e0", "README.md"])).stdout, "A series\n");
  const { frames } = indexOf(packsOf(catalog)[0][1]).index;
  const ranges = host.requests.filter(({ url }) => url.pathname.endsWith(".pack")).map(({ headers }) => headers.range);
  assert.ok(frames.length > 2);
  // The index, the manifest's frame, and the file's.
  assert.deepEqual(ranges.slice(1), frames.slice(0, 2).map(([at, size]) => `bytes=${at}-${at + size - 1}`));
});

Deno.test(
  "the format page's recipe recovers a file with zstd",
  { ignore: ZSTD.ignore || JQ.ignore || isWindows },
  async () => {
    using temp = tempFolder();
    const catalog = await sealed(temp.path, [
      { "big one.csv": LARGE },
      { "big one.csv": `x${LARGE}`, empty: "" },
      edition(2),
    ]);
    await prune(catalog);
    const recipe =
      /without annals\n[^]*?```sh\n([^]*?)```/.exec(Deno.readTextFileSync(`${PROJECT}docs/implementer/format.md`))[1];
    const [[path, bytes]] = packsOf(catalog);
    for (const [FILE, text] of [["big one.csv", `x${LARGE}`], ["empty", ""]]) {
      const env = { PACK: `${catalog}/${path}`, EDITION: indexOf(bytes).index.editions[1].edition_id, FILE };
      assert.ok(new Deno.Command("sh", { args: ["-ec", recipe], env, cwd: temp.path }).outputSync().success);
      assert.ok(Deno.readTextFileSync(`${temp.path}/recovered`) === text);
    }
    assert.ok(new Deno.Command(ZSTD.path, { args: ["-t", `${catalog}/${path}`] }).outputSync().success);
  },
);

Deno.test("expunge shows what would go, and then leaves the marker nowhere, while older anchors hold", async () => {
  using temp = tempFolder();
  const secret = { "raw/people.csv": MARKER };
  const catalog = await sealed(temp.path, [{ ...edition(0), ...secret }, { ...edition(1), ...secret }]);
  await prune(catalog);
  await seal(temp.path, 2, edition(2));
  const verifier = (await ok(["keygen", "example.org", `${temp.path}/key`, "--json"])).json().verifier;
  writeFiles(temp.path, { anchor: (await ok(["anchor", catalog, "--key", `${temp.path}/key`])).stdout });

  const before = filesOf(catalog);
  const shown = await ok(["expunge", catalog, "p@e0", "raw"]);
  assert.match(shown.stdout, /Would expunge 1 file[^]*STAYS[^]*p@e1 +superseded +raw\/people.csv[^]*backups/);
  assert.equal((await annals(["expunge", catalog, "p@e0", "raw", "--yes"])).code, 2);
  assert.equal((await annals(["expunge", catalog, "p", "-m", "no", "--yes"])).code, 3);
  assert.deepEqual(filesOf(catalog), before);

  // The two plain files are hard links to one.
  await ok(["expunge", catalog, "p@e0", "raw", "-m", "Court order", "--yes", "--actor", "clerk"]);
  await assertGets(catalog, temp.path, 1);
  await ok(["expunge", catalog, "p@e1", "raw/people.csv", "-m", "Court order", "--yes"]);
  assert.deepEqual(holding(catalog), []);
  const report = await ok(["verify", catalog, "--anchor", `${temp.path}/anchor`, "--verifier", verifier, "--json"]);
  assert.deepEqual(report.json().findings.filter(({ severity }) => severity !== "note"), []);

  const got = await annals(["get", catalog, "p@e0", "-o", `${temp.path}/out`]);
  assert.deepEqual([got.code, [...filesOf(`${temp.path}/out`).keys()].sort()], [3, Object.keys(edition(0)).sort()]);
  assert.match(got.stderr, /expunged by clerk at .*: Court order/);
  assert.equal((await annals(["cat", catalog, "p", "raw/people.csv", "--at", "2"])).code, 3);
  assert.match((await ok(["ls", catalog, "p@e0"])).stdout, /raw\/people.csv.*expunged/);
  assert.match((await ok(["identify", catalog, `${temp.path}/0/raw/people.csv`])).stdout, /e0/);
});

Deno.test("SIGKILL during packing, merging, sweeping and expunging loses nothing", { ignore: isWindows }, async () => {
  using temp = tempFolder();
  const start = await sealed(temp.path, [{ ...edition(0), secret: MARKER }, edition(1), edition(2)]);
  await prune(start);
  await seal(temp.path, 3, edition(3));
  await ok(["retire", start, "p", "e2"]);
  const expunging = ["p@e0", "secret", "-m", "Mistake", "--yes"];
  for (const [command, rest, counts] of [["prune", [], [2, 6, 11, 18, 27]], ["expunge", expunging, [4, 14, 22, 28]]]) {
    for (const count of counts) {
      const catalog = `${temp.path}/${command}-${count}`;
      cpSync(start, catalog, { recursive: true });
      await killAfter([command, catalog, ...rest], { catalog, count });
      await ok(["verify", catalog]);
      for (let run = 0; run < 2; run++) await ok([command, catalog, ...rest]);
      for (const n of command === "prune" ? [0, 1, 2, 3] : [1, 2, 3]) await assertGets(catalog, temp.path, n);
      assert.equal(packsOf(catalog).length, 1);
      if (command === "expunge") assert.deepEqual(holding(catalog), []);
      else assert.equal([...Deno.readDirSync(`${catalog}/products/p`)].length, 1);
    }
  }
});

Deno.test("StatCat's shared files stay where they are, and an expunge takes one only from its last user", async () => {
  using temp = tempFolder();
  const catalog = `${temp.path}/catalog`;
  copySample(catalog);
  const shared = () => [...filesOf(catalog).keys()].filter((path) => path.split("/")[2] === "data");
  const before = shared();
  await ok(["migrate", catalog]);
  await ok(["config", catalog, "grace", "0s"]);
  const { packed } = (await ok(["prune", catalog, "--retire-after", "0s", "--json"])).json().archive;
  await prune(catalog);
  assert.ok(before.length > 0 && packed.length > 0);
  assert.deepEqual(shared(), before);
  for (const { product_id, edition_id } of packed) {
    await ok(["get", catalog, `${product_id}@${edition_id}`, "-o", `${temp.path}/${edition_id}`]);
    await ok(["expunge", catalog, `${product_id}@${edition_id}`, "-m", "Test", "--yes"]);
    await ok(["verify", catalog]);
  }
  assert.ok(shared().length < before.length);
});

Deno.test("neither a sweep nor an expunge deletes through a link", { ignore: isWindows }, async () => {
  for (
    const act of [
      (catalog) => prune(catalog).then(() => prune(catalog)),
      (catalog) => annals(["expunge", catalog, "p@e0", "sub", "-m", "Test", "--yes"]),
    ]
  ) {
    using temp = tempFolder();
    const catalog = await sealed(temp.path, [{ "sub/a": "same", b: "0" }, { "sub/a": "same", b: "1" }]);
    const [old, live] = (await ok(["ls", catalog, "p", "--json"])).json().editions.map(({ edition_id }) =>
      `${catalog}/products/p/${edition_id}`
    );
    Deno.removeSync(`${old}/sub`, { recursive: true });
    symlinkSync(`${live}/sub`, `${old}/sub`);
    await act(catalog);
    assert.ok(existsSync(`${live}/sub/a`));
    await ok(["verify", catalog]);
  }
});

Deno.test("a hand-back unpacks every archived edition but for what was expunged, and stops at a damaged pack", async () => {
  using temp = tempFolder();
  const catalog = await sealed(temp.path, [{ ...edition(0), "people.csv": MARKER }, edition(1), edition(2)]);
  const plain = () => new Map([...filesOf(`${catalog}/products`)].filter(([path]) => !path.endsWith("people.csv")));
  const before = plain();
  await prune(catalog);
  await prune(catalog);
  await ok(["expunge", catalog, "p@e0", "people.csv", "-m", "Court order", "--yes"]);
  const packed = filesOf(catalog);
  assert.equal((await ok(["migrate", catalog, "--hand-back", "--dry-run", "--json"])).json().unpacked, 2);
  assert.deepEqual(filesOf(catalog), packed);

  const [[path, bytes]] = packsOf(catalog);
  const replace = (
    content,
  ) => {
    Deno.removeSync(`${catalog}/${path}`);
    return Deno.writeFileSync(`${catalog}/${path}`, content);
  };
  replace(bytes.map((byte, i) => i === 60 ? ~byte : byte));
  assert.equal((await annals(["migrate", catalog, "--hand-back"])).code, 1);
  assert.deepEqual(filesOf(catalog).get("catalog.json"), packed.get("catalog.json"));
  replace(bytes);

  assert.match((await ok(["migrate", catalog, "--hand-back"])).stdout, /Unpacked 2 archived editions/);
  assert.deepEqual([plain(), holding(catalog)], [before, []]);
  await ok(["verify", catalog]);
  await ok(["migrate", catalog]);
  await prune(catalog);
  await prune(catalog);
  assert.equal([...Deno.readDirSync(`${catalog}/products/p`)].length, 1);
  await assertGets(catalog, temp.path, 1);
});

Deno.test("the steps that expunge names clear every copy, and seal tells when the file comes back", async () => {
  using temp = tempFolder();
  const secret = { "raw/people.csv": MARKER };
  const catalog = await sealed(temp.path, [{ ...edition(0), ...secret }, edition(1)]);
  const [site, second] = [`${temp.path}/site`, `${temp.path}/second`];
  await ok(["publish", catalog, site]);
  await ok(["mirror", site, second]);
  const { stdout } = await ok(["expunge", catalog, "p@e0", "raw", "-m", "Court order", "--yes"]);
  assert.match(stdout, /annals publish[^]*annals mirror.*--expunge/);
  assert.match((await ok(["publish", catalog, site, "--dry-run"])).stdout, /Would carry over 1 expunge/);
  assert.match((await ok(["publish", catalog, site])).stdout, /Carried over 1 expunge/);
  await ok(["mirror", site, second]);
  assert.match((await ok(["verify", second])).stdout, /fix: .*annals mirror --expunge/);
  await ok(["mirror", site, second, "--expunge"]);
  assert.deepEqual([catalog, site, second].flatMap(holding), []);

  assert.equal((await seal(temp.path, 2, edition(2))).stderr, "");
  assert.equal((await ok(["publish", catalog, site, "--json"])).json().expunged, 0);
  const again = await seal(temp.path, 3, { ...edition(3), "raw/people.csv": "others" });
  assert.match(again.stderr, /"raw\/people.csv" is back in p.*Court order/);
});

Deno.test("export takes a file's extension as the name of its format", async () => {
  using temp = tempFolder();
  const catalog = await sealed(temp.path, [edition(0)]);
  for (const extension of ["ttl", "nt", "json", "provjson"]) {
    await ok(["export", catalog, "-o", `${temp.path}/x.${extension}`]);
    const { stdout } = await ok(["export", catalog, "--format", extension]);
    assert.equal(stdout, Deno.readTextFileSync(`${temp.path}/x.${extension}`));
  }
  assert.equal((await annals(["export", catalog, "--format", "constructor"])).code, 2);
});
