// What a reader on the web gets from the lookup is what the records say, and takes few requests.

import assert from "node:assert/strict";
import { filesOf } from "../../tools/testing/catalogs.ts";
import { annals, ok, PROJECT, tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { staticHost } from "../../tools/testing/proxy.ts";
import { DAY, HOUR, Rig } from "../../tools/testing/rig.ts";
import * as lib from "../../mod.ts";
import { parseAnchor, signAnchor } from "../anchor/anchor.ts";
import { formatVerifier, generateSigner } from "../anchor/keys.ts";
import { formatNote } from "../anchor/note.ts";
import { toBytes } from "../base/bytes.ts";
import { sha256 } from "../base/hash.ts";
import { lookupPath, VERSIONS_PER_PART } from "../format/lookup.ts";

const SERVED = { sanitizeOps: false, sanitizeResources: false };

/** A site that has a version from a clock that was ahead, and then the restore that set the time back. */
async function redated(top) {
  const [catalog, on] = [`${top}/catalog`, (day) => ({ env: { ANNALS_NOW: `${day}T09:00:00Z` } })];
  const seal = (day) => ok(["seal", catalog, "p", writeFiles(`${top}/in`, { "a.csv": day })], on(day));
  await ok(["init", catalog], on("2025-01-01"));
  for (const day of ["2025-01-02", "2025-02-01", "2026-02-02"]) await seal(day);
  await ok(["restore", catalog, "--redate-from", "4", "--yes"], on("2025-02-03"));
  await seal("2025-02-04");
  return catalog;
}

for (const [name, product] of [["published", "cpi"], ["imported", "prices"], ["redated", "p"]]) {
  Deno.test(`the lookup answers as the records do, at every version and date: ${name}`, SERVED, async () => {
    using temp = tempFolder();
    const site = `${temp.path}/site`;
    const source = name === "redated" ? await redated(temp.path) : `${PROJECT}testdata/golden/${name}/source`;
    await ok(["publish", source, site]);
    assert.equal(JSON.parse(Deno.readTextFileSync(`${site}/CURRENT`)).restore_epoch, name === "redated" ? 1 : 0);
    const files = filesOf(site);
    await using host = await staticHost(files);
    await using partless = await staticHost({ get: (path) => path.includes("/parts/") ? undefined : files.get(path) });

    const { editions } = (await ok(["ls", site, product, "--json"])).json();
    const instants = editions.flatMap(({ live }) => live.flatMap(({ from, until }) => [from, until ?? from]));
    const times = [...new Set(instants)].flatMap((at) => [at, new Date(Date.parse(at) - 1000).toISOString()]);
    const reads = [["ls"], ["ls", product], ["ls", `${product}@live`], ["ls", "none"], ["show", "--product", product]];
    reads.push(...editions.map(({ edition_id }) => ["ls", `${product}@${edition_id.slice(-6)}`]));
    for (const at of [...times, "1999-01-01", "2099-01-01", "1", "2", "4", "0:5", "1:5", "99"]) {
      for (const [command, ...args] of reads) {
        const run = async (place) => {
          const { code, stdout, stderr } = await annals([command, place, ...args, "--at", at, "--json"]);
          return [code, stdout, stderr];
        };
        const expected = await run(site);
        assert.deepEqual(await run(host.origin), expected, `${command} ${args} at ${at}`);
        if (at === times[1]) assert.deepEqual(await run(partless.origin), expected);
      }
    }
  });
}

Deno.test("a checked read takes a few requests, however many versions and products there are", SERVED, async () => {
  using temp = tempFolder();
  const [rig, copy, signer] = [await Rig.grown(1), new Rig(), await generateSigner("example.org")];
  const seal = (productIds, label) => {
    const folder = writeFiles(temp.path, { "a.csv": label });
    return lib.seal(rig.store, {
      ...rig.options,
      label,
      sources: productIds.map((productId) => ({ productId, folder })),
    });
  };
  await seal(Array.from({ length: 60 }, (_, i) => `p${i}`), "first");
  const startMs = rig.nowUs / 1000;
  for (let i = 1; i <= VERSIONS_PER_PART + 10; i++) {
    rig.nowUs += 6 * HOUR;
    await seal([`p${i % 20}`], `v${i}`);
    if (i === 60) await lib.retire(rig.store, { ...rig.options, productId: "p0", editionId: await idOf(rig, "v20") });
  }
  await lib.publish(rig.store, copy.store, { ...rig.options, signer });
  await using host = await staticHost(copy.objects);
  const counted = async (most, command, ...args) => {
    host.requests.length = 0;
    const { stdout } = await ok([command, host.origin, ...args, "--verifier", formatVerifier(signer)]);
    assert.ok(host.requests.length <= most, `${args}: ${host.requests.map(({ url }) => url.pathname)}`);
    return stdout;
  };
  const after = (i) => new Date(startMs + i * 6 * HOUR / 1000).toISOString();
  for (let round = 0; round < 2; round++) {
    assert.equal(await counted(8, "cat", "p0", "a.csv"), "v260");
    assert.equal(await counted(8, "cat", "p0@v40", "a.csv"), "v40");
    assert.equal(await counted(15, "cat", "p0@v20", "a.csv"), "v20");
    for (const i of [41, 259, 260]) {
      assert.equal(await counted(15, "cat", "p0", "a.csv", "--at", after(i)), `v${i - i % 20}`);
    }
    assert.equal((await counted(17, "ls")).trim().split("\n").length, 60);
    copy.nowUs = rig.nowUs + DAY;
    if (round === 0) await copy.expireAndSweep();
  }
});

async function idOf({ store }, ref) {
  return (await lib.findEdition(await lib.History.open(store), { productId: "p0", ref })).edition_id;
}

Deno.test("verify refuses a signed lookup that the records do not bear out", async () => {
  const [rig, copy, signer] = [await Rig.grown(3), new Rig(), await generateSigner("example.org")];
  await lib.publish(rig.store, copy.store, { ...rig.options, signer });
  const anchor = parseAnchor(copy.text("anchor.txt"));
  const lie = toBytes(copy.text(lookupPath(anchor.names.lookup)).replace("2025-01-05", "2024-01-05"));
  copy.objects.set(lookupPath(sha256(lie)), lie);
  const text = formatNote((await signAnchor(anchor, signer, { lookup: sha256(lie), derived: null })).note);
  const { findings } = await lib.checkAnchor(copy.store, { text, path: "anchor.txt", verifier: signer });
  assert.deepEqual(findings.map(({ code }) => code), ["lookup-wrong"]);
});
