import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { cpSync } from "node:fs";
import { copySample, filesOf } from "../../tools/testing/catalogs.ts";
import { annals, ok, type Ran, tempFolder, writeFiles } from "../../tools/testing/cli.ts";

const codesOf = (ran: Ran) =>
  ran.json().findings.filter((found: { severity: string }) => found.severity === "error")
    .map((found: { code: string }) => found.code);

/** The sample catalog, a key, and an anchor of all 24 versions. */
async function anchored({ migrate = true } = {}) {
  const temp = tempFolder();
  const at = (name: string) => `${temp.path}/${name}`;
  const [catalog, key, anchor] = [at("catalog"), at("key"), at("anchor")];
  const versions = copySample(catalog);
  if (migrate) await ok(["migrate", catalog]);
  const save = async (name: string, argv: string[]) => {
    Deno.writeFileSync(at(name), (await ok(argv)).bytes);
    return at(name);
  };
  const verifier = await save("verifier", ["keygen", "example.org", key]);
  await save("anchor", ["anchor", catalog, "--key", key]);
  const verify = (where = catalog, file = anchor) =>
    annals(["verify", where, "--anchor", file, "--verifier", verifier, "--json"]);
  const copy = (name: string) => {
    cpSync(catalog, at(name), { recursive: true });
    return at(name);
  };
  return { ...temp, at, catalog, key, anchor, verifier, versions, save, verify, copy };
}

Deno.test("a key's file is for its owner only, and is never overwritten", async () => {
  using temp = tempFolder();
  const key = `${temp.path}/key`;
  assert.match((await ok(["keygen", "example.org", key])).stdout, /^example\.org\+[0-9a-f]{8}\+[\w+/]{44}\n$/);
  if (Deno.build.os !== "windows") assert.equal(Deno.statSync(key).mode! & 0o777, 0o600);
  const before = filesOf(temp.path);
  const again = await annals(["keygen", "example.org", key]);
  assert.deepEqual([again.code, again.stdout], [3, ""]);
  for (const name of ["two words", "a+b", "a\nb"]) assert.equal((await annals(["keygen", name, `${key}2`])).code, 2);
  assert.deepEqual(filesOf(temp.path), before);
});

Deno.test("an anchor of a 1.x catalog holds before and after migration, and anchoring writes nothing", async () => {
  using t = await anchored({ migrate: false });
  const before = filesOf(t.catalog);
  const proof = (await ok(["prove", t.catalog, "7", "--anchor", t.anchor])).stdout;
  assert.equal((await ok(["prove", t.catalog, "7", "--key", t.key])).stdout, proof);
  assert.equal((await t.verify()).json().anchor.seq, 24);
  assert.deepEqual(filesOf(t.catalog), before);
  for (const flags of [["--follow"], []]) {
    await ok(["migrate", t.catalog, ...flags]);
    assert.equal((await t.verify()).code, 0);
    assert.equal((await ok(["anchor", t.catalog, "--key", t.key])).stdout, Deno.readTextFileSync(t.anchor));
    assert.equal((await ok(["prove", t.catalog, "7", "--anchor", t.anchor])).stdout, proof);
  }
});

Deno.test("an anchor and its proofs outlast commits, a restore, compaction and expiry", async () => {
  using t = await anchored();
  const proof = (await ok(["prove", t.catalog, "3", "--anchor", t.anchor])).stdout;
  const expire = ["expire", "--keep-versions", "2"];
  for (const [day, step] of [["describe", t.at("about")], ["restore"], ["compact"], expire, expire].entries()) {
    writeFiles(t.path, { about: '{"title":"Prices"}' });
    const env = { ANNALS_NOW: `2026-06-0${day + 1}T00:00:00Z` };
    await ok([step[0]!, t.catalog, ...step.slice(1)], { env });
    const report = await t.verify();
    assert.deepEqual([report.code, report.json().anchor?.size], [0, 24], `after ${step[0]}`);
    assert.equal((await ok(["prove", t.catalog, "3", "--anchor", t.anchor])).stdout, proof);
  }
  assert.ok(![...filesOf(t.catalog).keys()].some((name) => name.includes("000000000003.")), "version 3 has expired");
  assert.equal((await ok(["anchor", t.catalog, "--key", t.key, "--json"])).json().size, 26);
  const late = await annals(["prove", t.catalog, "25", "--anchor", t.anchor]);
  assert.equal(late.code, 3);
  assert.match(late.stderr, /covers only up to 1:24/);
});

Deno.test("versions that a restore lost stay covered while their records remain", async () => {
  using t = await anchored();
  const backup = t.copy("backup");
  await ok(["describe", t.catalog, `${writeFiles(t.path, { about: '{"a":1}' })}/about`]);
  await ok(["describe", t.catalog, `${writeFiles(t.path, { about: '{"a":2}' })}/about`]);
  const later = await t.save("later", ["anchor", t.catalog, "--key", t.key]);
  cpSync(`${t.catalog}/history`, `${backup}/history`, { recursive: true });
  assert.equal((await annals(["anchor", backup, "--key", t.key])).code, 1);
  await ok(["restore", backup]);
  assert.equal((await t.verify(backup, later)).code, 0);
  for (const [when, index] of [["1:25", 24], ["2:25", 26]]) {
    assert.equal((await ok(["prove", backup, `${when}`, "--key", t.key, "--json"])).json().index, index);
  }
});

Deno.test("a cut tail and a rewritten chain, which verify alone accepts, fail against an anchor", async () => {
  using t = await anchored();
  const forged = t.copy("forged");
  const about = `${writeFiles(t.path, { about: '{"title":"Prices"}' })}/about`;
  await ok(["describe", t.catalog, about, "-m", "the truth"]);
  const later = await t.save("later", ["anchor", t.catalog, "--key", t.key]);
  const expectMismatch = async (cause: RegExp) => {
    await ok(["verify", forged]);
    const report = await t.verify(forged, later);
    assert.deepEqual([report.code, report.json().ok, codesOf(report)], [1, false, ["anchor-mismatch"]]);
    assert.match(report.stdout, cause);
    const proved = await annals(["prove", forged, "3", "--anchor", later]);
    assert.deepEqual([proved.code, proved.stdout], [1, ""]);
  };
  await expectMismatch(/its tail was cut/);
  await ok(["describe", forged, about, "-m", "a lie"]);
  await expectMismatch(/was rewritten/);
  await ok(["restore", forged]);
  await expectMismatch(/was rewritten/);
});

Deno.test("a chain rewritten from its first record fails against an anchor", async () => {
  using t = await anchored({ migrate: false });
  await ok(["migrate", t.catalog, "--start-at", "2"]);
  await ok(["restore", t.catalog]);
  const report = await t.verify();
  assert.deepEqual(codesOf(report), ["anchor-mismatch"]);
  assert.match(report.stdout, /was rewritten/);
});

Deno.test("an anchor for another catalog, or by another key, fails and says so", async () => {
  using t = await anchored();
  await ok(["init", t.at("other")]);
  for (
    const [flags, cause] of [[[], /is for another catalog/], [["--origin", "mine"], /is another catalog/]] as const
  ) {
    const report = await t.verify(t.catalog, await t.save("a", ["anchor", t.at("other"), "--key", t.key, ...flags]));
    assert.deepEqual(codesOf(report), ["anchor-mismatch"]);
    assert.match(report.stdout, cause);
  }
  await ok(["keygen", "example.org", t.at("key2")]);
  const report = await t.verify(t.catalog, await t.save("a", ["anchor", t.catalog, "--key", t.at("key2")]));
  assert.deepEqual([report.code, codesOf(report), report.json().anchor], [1, ["anchor-invalid"], undefined]);
});

Deno.test("a damaged history is not signed, and its damage is not taken for a rewrite", async () => {
  using t = await anchored();
  const names = [...filesOf(t.catalog).keys()];
  const [record, root] = [/^history.*000000000005\./, /^inventory.*24\.json/].map((re) =>
    names.find((n) => re.test(n))
  );
  for (const [i, name] of [record!, root!].entries()) {
    const copy = t.copy(`copy${i}`);
    Deno.writeTextFileSync(`${copy}/${name}`, " ", { append: true });
    for (const argv of [["anchor", copy], ["prove", copy, "3"]]) {
      const { code, stdout } = await annals([...argv, "--key", t.key]);
      assert.deepEqual([code, stdout], [1, ""]);
    }
    const report = await t.verify(copy);
    assert.equal(codesOf(report).includes("anchor-mismatch"), name === record);
    assert.doesNotMatch(report.stdout, /rewritten|tail was cut/);
  }
});

Deno.test("a proof is checked with no catalog, and gives the record as it was stored", async () => {
  using t = await anchored();
  const records = [...filesOf(`${t.catalog}/history`).values()].map((bytes) =>
    JSON.parse(Buffer.from(bytes).toString())
  );
  for (const { seq } of t.versions) await t.save(`${seq}`, ["prove", t.catalog, `${seq}`, "--anchor", t.anchor]);
  Deno.removeSync(t.catalog, { recursive: true });
  const check = (name: string, ...flags: string[]) =>
    annals(["check-proof", t.at(name), "--verifier", Deno.readTextFileSync(t.verifier), ...flags]);
  for (const { seq } of t.versions) {
    assert.deepEqual((await check(`${seq}`, "--json")).json().record, records[seq - 1]);
    const { stdout } = await check(`${seq}`);
    assert.match(stdout, new RegExp(`^OK: version (1:)?${seq} `));
    assert.ok(!stdout.includes("\x1b"));
  }
  const extra = /extra .*/.exec(Deno.readTextFileSync(t.at("4")))![0];
  writeFiles(t.path, { swapped: Deno.readTextFileSync(t.at("3")).replace(/extra .*/, extra) });
  const [plain, json] = [await check("swapped"), await check("swapped", "--json")];
  assert.deepEqual([plain.code, plain.stdout, json.code, json.json().ok], [1, "", 1, false]);
});

Deno.test("keys, anchors and proofs as people save them give the same result, or name the cause", async () => {
  using t = await anchored();
  const proof = await t.save("proof", ["prove", t.catalog, "3", "--anchor", t.anchor]);
  const uses: [string, (path: string) => string[]][] = [
    [t.key, (path) => ["anchor", t.catalog, "--key", path]],
    [t.verifier, (path) => ["check-proof", proof, "--verifier", path]],
    [t.anchor, (path) => ["verify", t.catalog, "--quick", "--anchor", path, "--verifier", t.verifier]],
    [t.anchor, (path) => ["prove", t.catalog, "3", "--anchor", path]],
    [proof, (path) => ["check-proof", path, "--verifier", t.verifier]],
  ];
  for (const [path, argvFor] of uses) {
    const text = Deno.readTextFileSync(path);
    const crlf = text.replaceAll("\n", "\r\n");
    const run = (saved: string | Uint8Array) => annals(argvFor(`${writeFiles(t.path, { saved })}/saved`));
    const { stdout } = await ok(argvFor(path));
    for (const saved of [crlf, `\ufeff${text}`, `\ufeff${crlf}\r\n`, text.trimEnd(), `\n${text.trimEnd()} \n\n`]) {
      const ran = await run(saved);
      assert.deepEqual([ran.code, ran.stdout], [0, stdout]);
    }
    const unreadable: [string | Uint8Array, RegExp][] = [[Buffer.from(`\ufeff${crlf}`, "utf16le"), /UTF-16/]];
    for (const dash of text.includes("—") ? ["ΓÇö", "â€”", "???", "-"] : []) {
      unreadable.push([text.replace("—", dash), /em dash.*encoding/]);
    }
    for (const [saved, cause] of unreadable) {
      const ran = await run(saved);
      assert.notEqual(ran.code, 0);
      assert.match(ran.stdout + ran.stderr, cause);
    }
  }
});

Deno.test("a slip on the command line is wrong usage, and never prints the secret", async () => {
  using t = await anchored();
  const secret = Deno.readTextFileSync(t.key).trim();
  const slips = [
    ["anchor", t.catalog],
    ["anchor", t.catalog, "--key", t.verifier],
    ["anchor", t.catalog, "--key", secret],
    ["anchor", t.catalog, "--key", t.key, "--origin", "two\nlines"],
    ["anchor", t.catalog, "--key", t.key, "--origin", ""],
    ["verify", t.catalog, "--anchor", t.anchor],
    ["verify", t.catalog, "--anchor", "", "--verifier", ""],
    ["verify", t.catalog, "--anchor", t.at("absent"), "--verifier", t.verifier],
    ["verify", t.catalog, "--anchor", t.anchor, "--verifier", t.key],
    ["verify", t.catalog, "--anchor", t.anchor, "--verifier", secret],
    ["prove", t.catalog, "3"],
    ["prove", t.catalog, "3", "--key", t.key, "--anchor", t.anchor],
    ["check-proof", t.anchor],
  ];
  for (const argv of slips) {
    const { code, stdout, stderr } = await annals(argv);
    assert.deepEqual([code, stdout], [2, ""], argv.join(" "));
    assert.ok(!stderr.includes(secret.slice(-40)));
  }
});

Deno.test("an emptied verifier key's file is named as such, with the way to get the key back", async () => {
  using c = await anchored();
  const verifier = Deno.readTextFileSync(c.verifier).trim();
  Deno.writeTextFileSync(c.verifier, "");
  const { code, stderr } = await c.verify();
  assert.equal(code, 2);
  assert.match(stderr, /it is empty.*annals anchor CATALOG --key FILE --json/);
  assert.equal((await ok(["anchor", c.catalog, "--key", c.key, "--json"])).json().verifier, verifier);
});
