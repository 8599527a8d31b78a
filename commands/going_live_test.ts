// Nothing goes live that should not. Each test runs the real commands.

import assert from "node:assert/strict";
import CATALOGS from "../testdata/conformance/catalogs.json" with { type: "json" };
import { filesOf } from "../tools/testing/catalogs.ts";
import { annals, tempFolder, writeFiles } from "../tools/testing/cli.ts";
import { hashOf } from "../tools/testing/rig.ts";
import { MemoryStore, releaseDue, rollback } from "../lib/mod.ts";

const [FEB, MAR, APR] = ["02", "03", "04"].map((month) => `2025-${month}-01T08:30:00Z`);

/** A catalog with a clock that goes on a minute with each command. `from` is one that annals 0.1.0 made. */
async function setUp({ from = "", embargo = true } = {}) {
  const temp = tempFolder();
  const catalog = `${temp.path}/catalog`;
  let [nowMs, count] = [Date.parse("2025-01-10T00:00:00Z"), 0];
  const run = (command, ...rest) => {
    const env = { ANNALS_NOW: new Date(nowMs += 60_000).toISOString() };
    return annals([command, catalog, ...rest], { env });
  };
  const ok = async (...argv) => {
    const ran = await run(...argv, "--json");
    assert.equal(ran.code, 0, `${argv.join(" ")}: ${ran.stderr}`);
    return ran.json();
  };
  const world = {
    ...temp,
    catalog,
    run,
    ok,
    goTo: (instant) => nowMs = Date.parse(instant),
    folder: () => writeFiles(`${temp.path}/in${++count}`, { "a.csv": `n\n${count}\n` }),
    async seal(product, at?) {
      const { changes } = await ok("seal", product, world.folder(), ...at ? ["--release-at", at] : []);
      return changes.find(({ from }) => from === null).edition_id;
    },
    /** Writes a StatCat edition into the catalog, and returns the arguments that seal it there. */
    statcat(product, id, { kind = "data", previous = null, artefacts = [] }) {
      const files = [{ path: "t.csv", size: id.length, root: "edition", digests: { sha256: hashOf(id) } }];
      const manifest = { format_version: "3.0", product_id: product, edition_id: id, previous, schema_version: "9" };
      const json = JSON.stringify({ ...manifest, files, artefacts, extensions: { statcat: { kind } } });
      return [product, writeFiles(`${catalog}/products/${product}/${id}`, { "manifest.json": json, "t.csv": id })];
    },
    live: async () => (await ok("show")).live.map(({ edition_id }) => edition_id),
    async refuses(message, ...argv) {
      const before = filesOf(`${catalog}/inventory`);
      const ran = await run(...argv);
      assert.equal(ran.code, 3, `${argv.join(" ")}: ${ran.stdout}${ran.stderr}`);
      assert.match(ran.stderr, message);
      assert.deepEqual(filesOf(`${catalog}/inventory`), before);
    },
    /** Changes an edition's file, and returns what puts it right. */
    spoil(product, id) {
      const folder = `${catalog}/products/${product}/${id}`;
      const [file] = JSON.parse(Deno.readTextFileSync(`${folder}/manifest.json`)).files;
      const path = `${folder}/${file.root === "data" ? "../data/" : ""}${file.path}`;
      const bytes = Deno.readFileSync(path);
      Deno.removeSync(path);
      return () => Deno.writeFileSync(path, bytes);
    },
  };
  if (from) writeFiles(temp.path, CATALOGS[from].edits);
  else await ok("init", ...embargo ? ["--embargo"] : []);
  return world;
}

/** A catalog under embargo, in which `p` has one live edition. */
async function withJanuary() {
  const t = await setUp();
  const jan = await t.seal("p");
  await t.ok("release", "p");
  return { ...t, jan };
}

const moves = ({ changes }) => Object.fromEntries(changes.map(({ edition_id, to }) => [edition_id, to]));

Deno.test("an edition that was never released comes back withdrawn, out of rollback's reach", async () => {
  using t = await withJanuary();
  const secret = await t.seal("p");
  for (const command of ["withdraw", "retire"]) await t.ok(command, "p", secret);
  assert.deepEqual(moves(await t.ok("reinstate", "p", secret)), { [secret]: "withdrawn" });
  await t.refuses(/no earlier edition/, "rollback", "p");
  await t.refuses(/is withdrawn/, "rollback", "p", "--to", secret);
});

Deno.test("a plain rollback goes back in order, past what was reinstated and what was taken back", async () => {
  using t = await setUp({ embargo: false });
  const ids = [];
  for (let i = 0; i < 5; i++) ids.push(await t.seal("p"));
  await t.ok("rollback", "p");
  for (const id of [ids[0], ids[4]]) for (const command of ["retire", "reinstate"]) await t.ok(command, "p", id);
  const { seq } = await t.ok("show");
  for (const from of ["3", String(seq)]) await t.ok("correct", "--from", from);
  for (const expected of [ids[2], ids[1], ids[0]]) {
    await t.ok("rollback", "p");
    assert.deepEqual(await t.live(), [expected]);
  }
  await t.refuses(/no earlier edition/, "rollback", "p");
  await t.ok("rollback", "p", "--to", ids[4]);
});

Deno.test("what a correction takes back stays back, and stays in the export", async () => {
  using t = await withJanuary();
  const feb = await t.seal("p", FEB);
  const mar = await t.seal("p", MAR);
  t.goTo(FEB);
  const before = String((await t.ok("release", "--due")).seq - 1);

  const files = filesOf(t.catalog);
  const rehearsal = await t.ok("correct", "--from", before, "--dry-run");
  assert.match((await t.run("correct", "--from", before, "--dry-run")).stdout, /^Would make version 7/);
  assert.deepEqual([rehearsal.committed, rehearsal.dry_run, filesOf(t.catalog)], [false, true, files]);
  assert.deepEqual((await t.ok("correct", "--from", before)).changes, rehearsal.changes);
  assert.equal((await t.ok("correct", "--from", before)).committed, false);

  assert.equal((await t.ok("release", "--due")).committed, false);
  assert.deepEqual(await t.live(), [t.jan]);
  const csv = (await t.run("export", "--format", "csv")).stdout;
  assert.deepEqual([csv.includes(feb), csv.includes(mar)], [true, false]);
  t.goTo(MAR);
  await t.ok("release", "--due");
  assert.deepEqual(await t.live(), [mar]);
  await t.refuses(/follows/, "release", "p", feb);
});

Deno.test("a correction that undoes a withdrawal brings back no release time", async () => {
  using t = await setUp();
  const ids = [await t.seal("p", FEB), await t.seal("q", MAR)];
  await t.ok("withdraw", "p", ids[0]);
  await t.ok("withdraw", "q", ids[1]);
  t.goTo(FEB);
  await t.ok("correct", "--from", "3");
  t.goTo(MAR);
  await t.ok("release", "--due");
  assert.deepEqual(await t.live(), []);
  await t.ok("release", "q");
  assert.deepEqual(await t.live(), [ids[1]]);
});

Deno.test("a restore brings back neither what was taken back, nor what has lost its files, nor an embargo that is off", async () => {
  using t = await setUp({ embargo: false });
  const [good, , lost] = [await t.seal("p"), await t.seal("p"), await t.seal("q")];
  const backup = filesOf(t.catalog);
  await t.ok("rollback", "p");
  await t.seal("q");
  await t.ok("embargo", "on");
  const mend = t.spoil("q", lost);
  Deno.removeSync(`${t.catalog}/inventory`, { recursive: true });
  writeFiles(t.catalog, Object.fromEntries([...backup].filter(([name]) => /^(inventory|CURRENT)/.test(name))));
  assert.match((await t.run("restore")).stderr, /stays on[^]*taken back[^]*does not verify/);
  assert.deepEqual([await t.live(), (await t.ok("show")).embargo], [[good], true]);
  mend();
  await t.ok("verify");
});

Deno.test("a release time that is taken or has passed is refused", async () => {
  using t = await withJanuary();
  const feb = await t.seal("p", FEB);
  await t.refuses(/is due at that time/, "seal", "p", t.folder(), "--release-at", "2025-02-01T09:30:00+01:00");
  await t.refuses(/has passed/, "seal", "p", t.folder(), "--release-at", "2024-02-01T08:30:00Z");
  await t.refuses(/has passed/, "seal", ...t.statcat("s", "s1", {}), "--release-at", "2024-02-01T08:30:00Z");
  await t.ok("withdraw", "p", feb);
  await t.seal("p", FEB);
});

Deno.test("queued editions go live in the order of their times, each in a version of its own", async () => {
  using t = await withJanuary();
  const [feb, apr, mar] = [await t.seal("p", FEB), await t.seal("p", APR), await t.seal("p", MAR)];
  await t.refuses(/is due before it/, "release", "p", mar);
  t.goTo(APR);
  const last = await t.ok("release", "--due");
  assert.deepEqual([...last.earlier, last].map(moves), [
    { [t.jan]: "superseded", [feb]: "live" },
    { [feb]: "superseded", [mar]: "live" },
    { [mar]: "superseded", [apr]: "live" },
  ]);
  await t.ok("rollback", "p");
  assert.deepEqual(await t.live(), [mar]);
});

Deno.test("withdrawing, retiring or rolling back February does not strand March", async () => {
  for (const steps of [["withdraw"], ["withdraw", "retire"], ["release", "rollback"]]) {
    using t = await withJanuary();
    const [feb, mar] = [await t.seal("p", FEB), await t.seal("p", MAR)];
    for (const step of steps) await t.ok(step, "p", ...step === "rollback" ? [] : [feb]);
    t.goTo(MAR);
    await t.ok("release", "--due");
    assert.deepEqual(await t.live(), [mar]);
  }
});

Deno.test("a StatCat edition passes over one that was dropped unreleased, and not one that was rolled back", async () => {
  using t = await setUp();
  const line = ["a", "b", "c", "d"];
  for (const [i, id] of line.entries()) await t.ok("seal", ...t.statcat("s", id, { previous: line[i - 1] }));
  await t.ok("release", "s", "a");
  await t.refuses(/follows b/, "release", "s", "c");
  await t.ok("withdraw", "s", "b");
  await t.ok("release", "s", "c");
  await t.ok("rollback", "s");
  await t.refuses(/follows c/, "release", "s", "d");
});

Deno.test("turning the embargo off releases nothing, and a queued edition never replaces a later one", async () => {
  using t = await withJanuary();
  const [feb, other] = [await t.seal("p", FEB), await t.seal("q", FEB)];
  await t.ok("embargo", "off");
  assert.deepEqual(await t.live(), [t.jan]);
  const sealed = await t.run("seal", "p", t.folder());
  assert.match(sealed.stderr, new RegExp(`${feb.slice(-8)} .* cannot be released`));
  const [fix] = await t.live();
  t.goTo(FEB);
  const ran = await t.run("release", "--due", "--json");
  assert.deepEqual([ran.code, ran.json().committed], [3, true]);
  assert.deepEqual(ran.json().refused.map(({ product_id, edition_id }) => [product_id, edition_id]), [["p", feb]]);
  assert.deepEqual(await t.live(), [fix, other]);
  const again = await t.run("release", "--due", "--json");
  assert.deepEqual([again.code, again.json().committed, again.json().refused.length], [3, false, 1]);
});

Deno.test("whatever goes live is checked first", async () => {
  using t = await withJanuary();
  const [feb, ...others] = [await t.seal("p", FEB), await t.seal("q", FEB), await t.seal("r", FEB)];
  let mend = t.spoil("p", feb);
  await t.refuses(/does not verify/, "release", "p");
  t.goTo(FEB);
  assert.equal((await t.run("release", "--due")).code, 3);
  assert.deepEqual(await t.live(), [t.jan, ...others]);
  mend();
  await t.ok("release", "--due");
  mend = t.spoil("p", t.jan);
  await t.refuses(/does not verify/, "rollback", "p");
  await t.refuses(/does not verify/, "correct", "--from", "3");
  mend();
  t.spoil("p", feb);
  await t.ok("rollback", "p");
});

Deno.test("files are hashed before the lock is taken, and a plain rollback or release reads no old record", async () => {
  using t = await setUp({ embargo: false });
  for (const month of ["02", "03", "04", "05"]) {
    t.goTo(`2025-${month}-01T00:00:00Z`);
    await t.seal(month < "04" ? "p" : "q");
  }
  await t.ok("embargo", "on");
  await t.seal("q", "2025-06-01T00:00:00Z");
  const options = { actor: "test", nowUs: Date.parse("2025-06-01") * 1000 };
  for (
    const act of [(store) => releaseDue(store, options), (store) => rollback(store, { ...options, productId: "p" })]
  ) {
    const calls = [];
    const store = new MemoryStore(filesOf(t.catalog));
    for (const name of ["read", "stream", "lock"]) {
      const inner = store[name].bind(store);
      store[name] = (first, ...rest) => {
        calls.push(name === "lock" ? name : first);
        return inner(first, ...rest);
      };
    }
    await act(store);
    const isFile = (path) => path.startsWith("products/") && !path.endsWith("manifest.json");
    assert.ok(calls.some(isFile) && calls.findLastIndex(isFile) < calls.indexOf("lock"));
    assert.deepEqual(calls.filter((path) => /^history\/0\/0+[123]\./.test(path)), []);
  }
});

Deno.test("withdraw takes down a live edition that has none to go back to", async () => {
  using t = await withJanuary();
  const [fix, feb] = [await t.seal("p"), await t.seal("p", FEB)];
  await t.refuses(/annals withdraw/, "rollback", "p");
  await t.ok("withdraw", "p", t.jan);
  assert.deepEqual(await t.live(), []);
  await t.ok("release", "p", fix);
  await t.ok("release", "p", feb);
  await t.refuses(/annals rollback/, "withdraw", "p", feb);
});

const whole = (fingerprint) => [{ urn: "urn:geo", fingerprint, partial: false }];
const cut = (partial_of) => [{ urn: "urn:geo", fingerprint: "part", partial: true, partial_of }];

Deno.test("a data edition goes live only with or after its structure, which prune then keeps", async () => {
  using t = await setUp();
  const structure = (id, previous) => t.statcat("s", id, { kind: "structure", previous, artefacts: whole(id) });
  const data = t.statcat("d", "d1", { artefacts: cut("s1") });
  await t.refuses(/full-artefacts/, "seal", ...data);
  await t.ok("seal", ...structure("s1"), "--release-at", MAR);
  await t.ok("seal", ...data, "--release-at", FEB);
  await t.refuses(/publish-order/, "release", "d");
  t.goTo(FEB);
  await t.refuses(/publish-order/, "release", "--due");
  t.goTo(MAR);
  const mend = t.spoil("s", "s1");
  await t.refuses(/does not verify[^]*publish-order/, "release", "--due");
  mend();
  assert.deepEqual(moves(await t.ok("release", "--due")), { d1: "live", s1: "live" });

  await t.ok("embargo", "off");
  await t.ok("seal", ...structure("s2", "s1"));
  await t.ok("seal", ...structure("s3", "s2"));
  assert.deepEqual(moves((await t.ok("prune", "--retire-after", "1s")).retired), { s2: "retired" });
  await t.refuses(/was cut from it/, "retire", "s", "s1");
  await t.refuses(/full-artefacts/, "seal", ...t.statcat("d", "d2", { previous: "d1", artefacts: whole("s1") }));
  await t.ok("seal", ...t.statcat("d", "d3", { previous: "d1", artefacts: cut("s3") }));
  await t.refuses(/full-artefacts/, "rollback", "d");
  await t.ok("retire", "s", "s1");
});

Deno.test("an artefact has one home, and data products that hold one with no home agree on it", async () => {
  using t = await setUp({ embargo: false });
  await t.ok(
    "seal",
    ...t.statcat("a", "a1", { artefacts: whole("x") }),
    ...t.statcat("b", "b1", { artefacts: whole("x") }),
  );
  const a2 = t.statcat("a", "a2", { previous: "a1", artefacts: whole("y") });
  await t.refuses(/full-artefacts/, "seal", ...a2);
  await t.ok("seal", ...a2, ...t.statcat("b", "b2", { previous: "b1", artefacts: whole("y") }));
  await t.ok("seal", ...t.statcat("s", "s1", { kind: "structure", artefacts: whole("y") }));
  await t.refuses(/structure-home/, "seal", ...t.statcat("t", "t1", { kind: "structure", artefacts: whole("y") }));
});

const extensionsOf = async (t) => JSON.parse((await t.run("show", "--root")).stdout).extensions;

Deno.test("a description is stored in sections, and show and the report give its title and licence", async () => {
  using t = await setUp();
  const statcat = {
    description: { title: { fr: "Prix", en: "Costs" }, licence: { id: "ogl", label: { en: "Open" } } },
  };
  const own = { title: "Prices <b>", license: "CC-BY-4.0" };
  writeFiles(t.path, { own: JSON.stringify({ ...own, statcat }), theirs: JSON.stringify({ statcat }) });
  await t.ok("describe", `${t.path}/own`);
  assert.deepEqual(await extensionsOf(t), { statcat, annals: own });
  assert.equal((await t.ok("describe", `${t.path}/own`)).committed, false);
  assert.match((await t.run("show")).stdout, /^Prices <b>\nLicence: CC-BY-4.0\n/);
  assert.match(
    (await t.run("export", "--format", "html")).stdout,
    /<h1>Prices &\S+;b&\S+;<\/h1>[^]*Licence: CC-BY-4.0/,
  );
  await t.ok("describe", `${t.path}/theirs`);
  const { title, licence } = await t.ok("show");
  assert.deepEqual([title, licence], ["Costs", "Open"]);
});

Deno.test("the states that annals 0.1.0 left behind do no more harm", async () => {
  using t = await setUp({ from: "unsafe" });
  const ids = async (product) =>
    JSON.parse((await t.run("show", "--leaf", product)).stdout).editions.map(({ edition_id }) => edition_id);
  const [back, queue, secret, tie] = await Promise.all(["back", "queue", "secret", "tie"].map(ids));
  t.goTo(MAR);
  assert.equal((await t.ok("show")).title, "Prices");
  assert.ok((await t.run("export", "--format", "csv")).stdout.includes(back[0]));
  await t.refuses(/no earlier edition/, "rollback", "secret");
  await t.refuses(/never been live/, "rollback", "secret", "--to", secret[1]);

  const ran = await t.run("release", "--due", "--json");
  assert.deepEqual([ran.code, ran.json().refused.map(({ edition_id }) => edition_id)], [3, [back[0], ...tie]]);
  assert.deepEqual(await t.live(), [queue[1], secret[0]]);
  assert.deepEqual(await extensionsOf(t), { annals: { title: "Prices" } });
  await t.ok("withdraw", "tie", tie[0]);
  await t.ok("release", "back");
  await t.ok("release", "--due");
  assert.deepEqual(await t.live(), [back[0], queue[1], secret[0], tie[1]]);
  await t.ok("verify");
});
