import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { filesOf } from "../../tools/testing/catalogs.ts";
import { ok, PROJECT, tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { FaultyStore, writes } from "../../tools/testing/faults.ts";
import { hashOf, HOUR, Rig } from "../../tools/testing/rig.ts";
import { holders, siteOnDisk } from "../../tools/testing/site.ts";
import { generateSigner } from "../anchor/keys.ts";
import * as lib from "../../mod.ts";

const BLUNDER = { "blunder-name.csv": "blunder content" };
const named = ({ held_back }) => held_back.map(({ label, why }) => `${label} ${why}`);

const WAYS_BACK = {
  "rolled back": ["withdrawn", [["rollback", "p", "-m", "blunder reason"]]],
  "corrected out": ["removed", [["correct", "--from", "2", "-m", "blunder reason"]]],
  "rolled back, retired and reinstated": [
    "withdrawn",
    [["rollback", "p"], ["retire", "p", "blunder"], ["reinstate", "p", "blunder"]],
  ],
};

for (const [way, [why, commands]] of Object.entries(WAYS_BACK)) {
  Deno.test(`an edition that was ${way} before any publish stays off the site`, async () => {
    using temp = tempFolder();
    const { catalog, site, key, seal, publish, codes } = await siteOnDisk(temp.path);
    await seal("good", { "a.csv": "good" });
    await publish("--key", key);
    const before = filesOf(site);
    const id = await seal("blunder", BLUNDER, "-m", "blunder reason");
    for (const [name, ...args] of commands) await ok([name, catalog, ...args]);
    assert.match((await ok(["publish", catalog, site, "--key", key])).stdout, /Left off p@blunder, which was/);
    assert.deepEqual(filesOf(site), before);

    await seal("next", { "a.csv": "next" });
    assert.deepEqual(named(await publish("--key", key)), [`blunder ${why}`]);
    assert.deepEqual(holders(site, ["blunder", id, hashOf("blunder content")]), []);
    assert.deepEqual([await codes(), named(await publish("--key", key))], [[], []]);
    const { editions } = (await ok(["ls", site, "p", "--json"])).json();
    assert.deepEqual(editions.map(({ live }) => live.length), [1, 1]);
  });
}

Deno.test("an edition that is back under embargo stays off the site until it is released again", async () => {
  using temp = tempFolder();
  const { catalog, site, seal, publish, codes } = await siteOnDisk(temp.path);
  await ok(["embargo", catalog, "on"]);
  const id = await seal("blunder", BLUNDER, "-m", "blunder reason");
  await ok(["release", catalog, "p"]);
  await ok(["correct", catalog, "--from", "3"]);
  assert.deepEqual(named(await publish("--with-withdrawn")), ["blunder embargoed"]);
  assert.deepEqual(holders(site, ["blunder", id]), []);
  await ok(["describe", catalog, writeFiles(temp.path, { "about.json": '{"title":"Prices"}' }) + "/about.json"]);
  await publish();
  await ok(["release", catalog, "p"]);
  assert.deepEqual(named(await publish()), []);
  assert.deepEqual([Deno.readTextFileSync(`${site}/latest/p/blunder-name.csv`), await codes()], [
    "blunder content",
    [],
  ]);
});

Deno.test("--with-withdrawn carries a withdrawn edition, and one that the site has had stays", async () => {
  using temp = tempFolder();
  const { catalog, site, seal, publish } = await siteOnDisk(temp.path);
  await seal("good", { "a.csv": "good" });
  await seal("old", { "a.csv": "old" });
  await ok(["rollback", catalog, "p"]);
  assert.deepEqual(named(await publish("--with-withdrawn")), []);
  await seal("seen", { "a.csv": "seen" });
  await publish();
  await ok(["rollback", catalog, "p"]);
  assert.deepEqual(named(await publish()), []);
  for (const label of ["old", "seen"]) assert.equal((await ok(["cat", site, `p@${label}`, "a.csv"])).stdout, label);
});

Deno.test("the edition that stayed live in place of a held one gives way to the next, or to an expunge", async () => {
  for (const isExpunged of [false, true]) {
    using temp = tempFolder();
    const { catalog, site, seal, publish, codes } = await siteOnDisk(temp.path);
    await seal("first", { "a.csv": "first" });
    await publish();
    await seal("blunder", BLUNDER);
    if (isExpunged) await ok(["expunge", catalog, "p@first", "-m", "Order", "--yes"]);
    await seal("third", { "a.csv": "third" });
    await ok(["rollback", catalog, "p"]);
    await ok(["retire", catalog, "p", "third"]);
    await ok(["reinstate", catalog, "p", "third"]);
    await ok(["rollback", catalog, "p", "--to", "third"]);
    assert.deepEqual([named(await publish()), await codes(), holders(site, ["blunder"])], [
      ["blunder withdrawn"],
      [],
      [],
    ]);
    const liveAt = async (seq) => (await ok(["show", site, "--at", seq, "--json"])).json().live.map((one) => one.label);
    assert.deepEqual(await liveAt("3"), isExpunged ? [] : ["third"]);
  }
});

Deno.test("after a kill at any write and a rollback, the site only grows, and has all of the edition or nothing", async () => {
  using temp = tempFolder();
  const [rig, copy, signer] = [await Rig.grown(2), new Rig(), await generateSigner("example.org")];
  await lib.publish(rig.store, copy.store, { ...rig.options, signer });
  const sources = [{ productId: "a", folder: writeFiles(temp.path, BLUNDER) }];
  rig.nowUs += HOUR;
  await lib.seal(rig.store, { ...rig.options, sources, label: "blunder" });
  const moments = [];
  const watched = new FaultyStore(copy.store, { intercept: (one) => void (writes(one) && moments.push(copy.copy())) });
  await lib.publish(rig.store, watched, { ...rig.options, signer });
  rig.nowUs += HOUR;
  await lib.rollback(rig.store, { ...rig.options, productId: "a" });

  const outcomes = new Set();
  for (const moment of moments) {
    const [wasCarried, had] = [await moment.headSeq() === 3, holders(moment.objects, ["blunder"]).length > 0];
    const [anchor, isSigned] = [moment.text("anchor.txt"), moment.text("anchor.txt") === copy.text("anchor.txt")];
    const { head, damage } = await lib.publish(rig.store, moment.store, { ...rig.options, signer });
    assert.deepEqual([head.seq, damage], [wasCarried ? 4 : 2, []]);
    assert.equal(holders(moment.objects, ["blunder"]).length > 0, wasCarried);
    assert.deepEqual((await moment.verify(rig.options)).findings, []);
    await lib.openAnchored(moment.store, { text: anchor, path: "", verifier: signer });
    outcomes.add(isSigned ? "signed" : wasCarried ? "unsigned" : had ? "begun" : "untouched");
  }
  assert.deepEqual([...outcomes], ["untouched", "begun", "unsigned", "signed"]);
});

Deno.test("a site that 0.2.0 published, with editions since taken back, goes on under its anchor and pin", async () => {
  using temp = tempFolder();
  cpSync(`${PROJECT}testdata/site-0.2.0`, temp.path, { recursive: true });
  const at = (name) => `${temp.path}/${name}`;
  const publish = async () =>
    (await ok(["publish", at("source"), at("site"), "--key", at("test.key"), "--json"])).json();
  const { verifier, versions } = await publish();
  // The anchor's last line covers the audit report, which says when it was made.
  const signedHistory = () => Deno.readTextFileSync(at("site/anchor.txt")).split("derived ")[0];
  const before = signedHistory();
  cpSync(at("site/anchor.txt"), at("old.txt"));
  Deno.removeSync(at("site/anchor.txt"));
  assert.deepEqual([versions, (await publish()).versions], [0, 0]);
  assert.equal(signedHistory(), before);

  await ok(["release", at("source"), "p"]);
  assert.deepEqual([named(await publish()), Deno.readTextFileSync(at("site/latest/p/a.csv"))], [[], "early\n"]);
  await ok(["verify", at("site"), "--anchor", at("old.txt"), "--verifier", verifier]);
  await ok(["verify", at("site"), "--pin", at("site.pin")]);
  assert.equal((await ok(["cat", at("site"), "p@wrong", "a.csv"])).stdout, "wrong\n");
});

Deno.test("an imported edition that was taken back stays off too, and comes as a correction if it is made live", async () => {
  using temp = tempFolder();
  const { catalog, site, publish, codes } = await siteOnDisk(temp.path);
  const past = writeFiles(`${temp.path}/past`, { "2020-01-01/a.csv": "good", "2021-01-01/a.csv": "blunder" });
  await ok(["import", catalog, "p", past]);
  await ok(["import", catalog, "blunder", past]);
  await ok(["correct", catalog, "--from", "2"]);
  for (const name of ["rollback", "retire", "reinstate"]) {
    await ok([name, catalog, name === "rollback" ? "p" : "p@2021-01-01"]);
  }
  assert.deepEqual(named(await publish()).sort(), ["2020-01-01 removed", "2021-01-01 removed", "2021-01-01 withdrawn"]);
  assert.deepEqual([holders(site, ["blunder", "2021-01-01"]), await codes()], [[], []]);

  await ok(["rollback", catalog, "p", "--to", "2021-01-01"]);
  await publish();
  assert.deepEqual([(await ok(["show", site, "--json"])).json().event.kind, await codes()], ["correct", []]);
  assert.equal((await ok(["cat", site, "p", "a.csv", "--at", "2021-06-01"])).stdout, "blunder");
});
