// The recovery guide of docs/operator/operating.md, case by case, through the real commands.

import assert from "node:assert/strict";
import { cpSync, existsSync, rmSync } from "node:fs";
import { copySample, filesOf } from "../../tools/testing/catalogs.ts";
import { annals, PROJECT, spawn, tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { FaultyStore, writes } from "../../tools/testing/faults.ts";
import { Rig, rootAt } from "../../tools/testing/rig.ts";
import * as lib from "../mod.ts";

/** A catalog on disk, and a clock that moves a day with each command. */
class Site {
  constructor(readonly top: string, readonly path = `${top}/catalog`, readonly clock = { ms: Date.UTC(2025, 0, 20) }) {}

  static async grown(top, versions) {
    const site = new Site(top);
    await site.ok("init");
    await site.grow(versions - 1);
    return site;
  }

  run(command, ...rest) {
    return annals([command, this.path, ...rest], {
      env: { ANNALS_NOW: new Date(this.clock.ms += 86400e3).toISOString() },
    });
  }

  async ok(...argv) {
    const ran = await this.run(...argv);
    assert.equal(ran.code, 0, `${argv.join(" ")}: ${ran.stdout}${ran.stderr}`);
    return ran;
  }

  async grow(versions) {
    for (let i = 0; i < versions; i++) {
      await this.ok("seal", "p", writeFiles(`${this.top}/data`, { "a.csv": `${this.path} ${this.clock.ms}` }));
    }
  }

  async expire(runs = 2) {
    for (let i = 0; i < runs; i++) await this.ok("expire", "--keep-versions", "2", "--expire-after", "5m");
  }

  copy(name) {
    cpSync(this.path, `${this.top}/${name}`, { recursive: true });
    return new Site(this.top, `${this.top}/${name}`, this.clock);
  }

  take(from, ...names) {
    for (const name of names) {
      for (const [path, bytes] of filesOf(from.path)) {
        if (path !== name && !path.startsWith(`${name}/`)) continue;
        this.remove(path);
        writeFiles(this.path, { [path]: bytes });
      }
    }
  }

  paths = (pattern) => [...filesOf(this.path).keys()].filter((path) => pattern.test(path));
  remove = (...paths) => paths.forEach((path) => rmSync(`${this.path}/${path}`, { recursive: true, force: true }));
  spoil = (path) => {
    this.remove(path);
    return writeFiles(this.path, { [path]: "spoilt" });
  };
  records = (seq = "\\d+") => this.paths(new RegExp(`^history/\\d+/0+${seq}\\.`));
  live = async (...flags) => (await this.ok("show", "--json", ...flags)).json().live.map((entry) => entry.edition_id);
  head = async () => (await this.ok("show", "--json")).json().seq;
  findings = async (code) =>
    (await this.run("verify", "--json")).json().findings.filter((found) => found.code === code);
  branches = async () => (await this.findings("chain-forked")).map(({ fix }) => /--branch (\w+)/.exec(fix)[1]);

  async fails(...argv) {
    const before = filesOf(this.path);
    const ran = await this.run(...argv);
    assert.notEqual(ran.code, 0, argv.join(" "));
    assert.deepEqual(filesOf(this.path), before, `${argv.join(" ")} changed the catalog`);
    return ran;
  }
}

/** A backup at version 2 that has got versions 3 and 4, and then the history of the original, which goes to 5. */
async function forked(site, { own = 2, original = 3 } = {}) {
  const backup = site.copy("backup");
  await site.grow(original);
  await backup.grow(own);
  const lives = { original: await site.live(), own: await backup.live() };
  backup.take(site, "history");
  return { backup, lives };
}

const CASES = {
  async "A command was killed"(site) {
    const { child, done } = spawn(["seal", site.path, "q", `${PROJECT}testdata/edition`]);
    while (!existsSync(`${site.path}/products/q`)) await new Promise((go) => setTimeout(go, 2));
    try {
      child.kill("SIGKILL");
    } catch { /* It has finished. */ }
    await done;
    site.clock.ms = Date.now();
    await site.ok("seal", "q", `${PROJECT}testdata/edition`);
    assert.equal((await site.live()).length, 2);
  },
  async "A root, leaf, record, `CURRENT` or `catalog.json` is missing or damaged"(site) {
    await site.grow(2);
    for (
      const path of [
        rootAt(2),
        rootAt(4),
        site.paths(/leaves/)[0],
        ...site.records(3),
        ...site.records(4),
        "CURRENT",
        "catalog.json",
      ]
    ) {
      for (const harm of [site.remove, site.spoil]) {
        harm(path);
        await site.fails("verify");
        await site.ok("repair");
        await site.ok("verify");
      }
    }
  },
  async "A segment is missing or damaged"(site) {
    await site.grow(14);
    await site.ok("compact");
    const [segment] = site.paths(/segments/);
    site.spoil(segment);
    await site.ok("repair");
    await site.expire();
    await site.ok("mirror", `${site.top}/mirror`);
    site.remove(segment);
    await site.fails("repair");
    await site.ok("repair", "--from", `${site.top}/mirror`);
  },
  async "`inventory/` is gone"(site) {
    await site.grow(3);
    await site.expire();
    site.remove("inventory");
    await site.ok("repair");
  },
  async "An edition's file, a pack or a plan is missing or damaged"(site) {
    await site.grow(3);
    await site.ok("prune", "--retire-after", "1s");
    await site.expire();
    await site.ok("mirror", `${site.top}/mirror`);
    for (const path of [site.paths(/a\.csv/).at(-1), site.paths(/\.pack$/)[0], site.paths(/plan\.json/)[0]]) {
      site.spoil(path);
      await site.fails("verify");
      await site.ok("repair", "--from", `${site.top}/mirror`);
      await site.ok("verify");
    }
  },
  async "A wrong edition was published"(site) {
    const right = await site.live();
    for (const remedy of [["rollback", "p"], ["correct", "--from", "2"]]) {
      await site.grow(1);
      await site.ok(...remedy);
      assert.deepEqual(await site.live(), right);
    }
  },
  async "A backup came back, and the later editions' files survive"(site) {
    // Even one later version is told from a commit that was cut short.
    for (const later of [1, 3]) {
      const backup = site.copy(`backup-${later}`);
      await site.grow(later);
      const live = await site.live();
      site.remove("inventory");
      site.take(backup, "inventory", "CURRENT", "catalog.json");
      await site.fails("embargo", "on");
      await site.ok("repair");
      assert.deepEqual(await site.live(), live);
    }
  },
  async "A backup came back, and they do not"(site) {
    const [backup, live] = [site.copy("backup"), await site.live()];
    await site.grow(2);
    const later = await site.live();
    site.remove("inventory", "products");
    site.take(backup, "inventory", "products", "CURRENT", "catalog.json");
    assert.match((await site.fails("repair")).stdout, /annals restore/);
    await site.ok("restore");
    assert.deepEqual([await site.live(), await site.live("--at", "0:4")], [live, later]);
  },
  async "Two copies were written to, and their histories came together"(site) {
    const { backup, lives } = await forked(site);
    const [original, own] = await backup.branches();
    for (const command of ["repair", "restore"]) {
      const { stdout, stderr } = await backup.fails(command);
      for (const name of [original, own]) assert.ok((stdout + stderr).includes(name), `${command} names ${name}`);
    }
    for (
      const argv of [["expire"], ["embargo", "on"], ["restore", "--branch", original], ["restore", "--branch", "none"]]
    ) {
      await backup.fails(...argv);
    }
    const other = backup.copy("other");
    other.take(site, "products");
    for (
      const [copy, chosen, aside, live, left] of [[backup, own, original, lives.own, lives.original], [
        other,
        original,
        own,
        lives.original,
        lives.own,
      ]]
    ) {
      assert.deepEqual(await copy.live("--branch", aside), left);
      const exported = async (format) => (await copy.ok("export", "--branch", aside, "--format", format)).stdout;
      const graph = await exported("nt");
      assert.ok(graph.includes(`branch/${aside}/inventory/0/4>`));
      assert.equal(graph.includes("inventory/0/5>"), aside !== own);
      const before = filesOf(copy.path);
      await copy.ok("restore", "--branch", chosen, "--dry-run");
      assert.deepEqual(filesOf(copy.path), before);
      assert.deepEqual((await copy.ok("restore", "--branch", chosen, "--json")).json().set_aside, [aside]);
      assert.deepEqual(await copy.live(), live);
      await copy.grow(3);
      await copy.expire();
      await copy.ok("verify");
      assert.deepEqual(await copy.live("--branch", aside), left);
      assert.equal(
        (await copy.ok("log", "--branch", aside, "--json")).stdout.trim().split("\n").length,
        aside === own ? 4 : 5,
      );
      assert.equal(await exported("nt"), graph);
      assert.match(await exported("html"), RegExp(`History verified; data not checked[^]*only its branch ${aside}`));
      assert.match(await exported("html"), RegExp(`annals get .*--branch ${aside}`));
      assert.ok((await copy.ok("export")).stderr.includes(`--branch ${aside}`));
    }
    other.spoil(`history/branches/${own}.jsonl`);
    await other.fails("verify");
    await other.fails("export", "--branch", own);
  },
  async "A commit was made with the clock far ahead"(site) {
    const [ms, live] = [site.clock.ms, await site.live("--at", "2025-01-22")];
    site.clock.ms = Date.UTC(2099, 0);
    await site.grow(2);
    site.clock.ms = ms + 5 * 86400e3;
    await site.fails("embargo", "on");
    assert.match((await site.fails("restore")).stderr, /--redate-from 3\./);
    await site.fails("restore", "--redate-from", "4", "--yes");
    await site.ok("restore", "--redate-from", "3", "--yes");
    assert.deepEqual(await site.live("--at", "2025-01-22"), live);
    await site.grow(1);
  },
  async "`CURRENT` and the last record name different roots"(site) {
    const other = site.copy("other");
    await site.grow(1);
    await other.grow(1);
    site.take(other, "CURRENT");
    await site.fails("repair");
    site.remove("CURRENT");
    await site.ok("repair");
  },
  async "Several of the newest records are lost"(site) {
    await site.grow(4);
    await site.ok("config", "keep_versions", "77");
    const before = filesOf(site.path);
    for (const harm of [site.remove, site.spoil]) {
      for (const seq of [4, 5, 6]) harm(site.records(seq)[0]);
      await site.fails("repair");
      await site.ok("repair", "--trust-roots");
      site.remove("quarantine");
      assert.deepEqual(filesOf(site.path), before);
    }
  },
  async "A plan is damaged"(site) {
    await site.grow(4);
    await site.expire();
    site.spoil(site.paths(/plan\.json/)[0]);
    Deno.renameSync(`${site.path}/history/expiry`, `${site.top}/expiry`);
    await site.ok("repair");
    assert.equal(site.paths(/^inventory\/\d+\.json/).length, 6);
  },
};

/** The cases that each heading of the guide covers. */
const HEADINGS = {
  "A command was killed": ["A command was killed"],
  "A file is missing or damaged": [
    "A root, leaf, record, `CURRENT` or `catalog.json` is missing or damaged",
    "A segment is missing or damaged",
    "`inventory/` is gone",
    "An edition's file, a pack or a plan is missing or damaged",
  ],
  "A wrong edition was published": ["A wrong edition was published"],
  "An older backup came back": [
    "A backup came back, and the later editions' files survive",
    "A backup came back, and they do not",
  ],
  "Two copies were both written to": ["Two copies were written to, and their histories came together"],
  "The clock ran far ahead": ["A commit was made with the clock far ahead"],
  "There is no backup": [
    "`CURRENT` and the last record name different roots",
    "Several of the newest records are lost",
    "A plan is damaged",
  ],
};

Deno.test("every heading of the recovery guide has a test, and none asks for an edit to catalog.json", () => {
  const section = Deno.readTextFileSync(`${PROJECT}docs/operator/operating.md`).split(/^## /m).find((text) =>
    text.startsWith("Recovery")
  );
  assert.deepEqual(section.match(/(?<=^### ).*/gm), Object.keys(HEADINGS));
  assert.deepEqual(Object.values(HEADINGS).flat(), Object.keys(CASES));
  assert.doesNotMatch(section, /format_version/);
});

for (const [what, recover] of Object.entries(CASES)) {
  Deno.test(`recovery: ${what}`, async () => {
    using temp = tempFolder();
    const site = await Site.grown(temp.path, 2);
    await recover(site);
    await site.ok("verify");
  });
}

Deno.test("a fork of any shape is found, and either branch can be chosen", async () => {
  for (const [own, original] of [[1, 1], [3, 1], [1, 3], [14, 13]]) {
    using temp = tempFolder();
    const site = await Site.grown(temp.path, 2);
    const backup = site.copy("backup");
    await site.grow(original);
    await backup.grow(own);
    for (const copy of [site, backup]) await copy.ok("compact");
    const lives = [await site.live(), await backup.live()];
    backup.take(site, "history", "products");
    await backup.fails("repair");
    await backup.fails("embargo", "on");
    const chosen = [];
    for (const name of await backup.branches()) {
      const copy = backup.copy(name);
      await copy.ok("restore", "--branch", name);
      await copy.ok("verify");
      chosen.push(await copy.live());
    }
    assert.deepEqual(chosen.sort(), lives.sort(), `${own} against ${original}`);
  }
});

Deno.test("choosing a branch can be run again after a crash at any write", async () => {
  const original = await Rig.grown(2);
  const backup = original.copy();
  await original.grow(9);
  backup.nowUs += 1000;
  await backup.grow(8);
  for (const path of original.paths(/^(history|products)\//)) backup.objects.set(path, original.objects.get(path));
  const options = { actor: "test", nowUs: original.nowUs + 60e6 };
  const names = (await backup.verify(options)).findings.filter(({ code }) => code === "chain-forked").map(({ fix }) =>
    /--branch (\w+)/.exec(fix)[1]
  );
  assert.equal(names.length, 2);
  for (const [branch, aside] of [names, names.toReversed()]) {
    for (let crashAt = 0, isDone = false; !isDone; crashAt++) {
      const rig = backup.copy();
      let count = 0;
      const store = new FaultyStore(rig.store, {
        intercept: (operation) => writes(operation) && count++ === crashAt ? "crash" : undefined,
      });
      isDone = await lib.restore(store, { ...options, branch }).then(() => true, () => false);
      if (!isDone) await lib.restore(rig.store, { ...options, branch });
      assert.deepEqual(
        (await rig.verify(options)).findings.filter(({ severity }) => severity === "error"),
        [],
        `at ${crashAt}`,
      );
      const hashes = (await (await lib.History.open(rig.store)).versions()).map((version) =>
        version.record_sha256.slice(0, 12)
      );
      assert.deepEqual([hashes.includes(branch), hashes.includes(aside)], [true, false]);
      assert.ok((await lib.History.open(rig.store, { branch: aside })).head.link.record_sha256.startsWith(aside));
    }
  }
});

Deno.test("trusting roots makes no record across a root that has expired", async () => {
  using temp = tempFolder();
  const site = await Site.grown(temp.path, 7);
  await site.expire(1);
  site.remove(...[3, 4, 5, 6, 7].flatMap((seq) => site.records(seq)));
  await site.run("repair", "--trust-roots");
  assert.deepEqual([site.records().length, await site.findings("chain-broken")], [2, []]);
});

Deno.test("restore changes no version's time, whatever the clock says", async () => {
  using temp = tempFolder();
  const site = await Site.grown(temp.path, 4);
  const [ms, live] = [site.clock.ms, await site.live("--at", "2025-01-23")];
  site.clock.ms = Date.UTC(2000, 0);
  assert.equal((await site.fails("restore")).code, 3);
  // A clock that is a little behind is allowed for.
  site.clock.ms = ms - 86400e3 - 60e3;
  await site.ok("restore");
  assert.equal((await site.ok("show", "--at", new Date(ms - 1000).toISOString(), "--json")).json().seq, 3);
  assert.deepEqual(await site.live("--at", "2025-01-23"), live);
});

Deno.test("prune checks before it retires, and says what it committed if it fails afterwards", async () => {
  using temp = tempFolder();
  const site = await Site.grown(temp.path, 6);
  site.spoil(rootAt(2));
  assert.equal((await site.fails("prune", "--retire-after", "1d")).code, 1);

  const rig = await Rig.grown(9);
  const store = new FaultyStore(rig.store, {
    intercept: ({ name, path }) => name === "create" && path.includes("plan") ? "refused" : undefined,
  });
  await assert.rejects(
    lib.prune(store, { ...rig.options, retireAfter: "1d", keepVersions: 2, expireAfter: "5m" }),
    /version 10, which retires \d+ editions, was committed/,
  );
});

Deno.test("migrate says what will stop, and a hand-back returns every byte that StatCat had", async () => {
  using temp = tempFolder();
  const site = new Site(temp.path, undefined, { ms: Date.UTC(2026, 0) });
  copySample(site.path);
  const statcats = () => new Map([...filesOf(site.path)].filter(([path]) => !path.startsWith("history/")));
  const before = statcats();
  assert.match((await site.ok("migrate")).stdout, /Catalog\.open[^]*--hand-back/);
  await site.ok("config", "grace", "3h");
  await site.expire();
  const expired = filesOf(site.path);
  assert.ok((await site.ok("migrate", "--hand-back", "--dry-run", "--json")).json().roots > 0);
  assert.deepEqual(filesOf(site.path), expired);
  await site.ok("migrate", "--hand-back");
  assert.deepEqual(statcats(), before);
  for (const command of ["verify", "repair"]) await site.ok(command);
  assert.deepEqual(statcats(), before);
  await site.fails("embargo", "on");

  await site.ok("migrate");
  assert.equal((await site.ok("config", "--json")).json().grace, "3h");
  await site.grow(1);
  await site.expire();
  await site.ok("verify");
  writeFiles(site.path, { "catalog.json": before.get("catalog.json") });
  assert.equal((await site.findings("catalog-downgraded")).length, 1);
});

Deno.test("StatCat's collector may delete what annals retired before a hand-back, and nothing that it retires after", async () => {
  using temp = tempFolder();
  const site = await Site.grown(temp.path, 3);
  const retireAndDelete = async (meanwhile) => {
    const { retired } = (await site.ok("prune", "--retire-after", "1s", "--json")).json();
    await meanwhile();
    site.remove(`products/p/${retired.changes[0].edition_id}`, "archive");
  };
  await retireAndDelete(() => site.ok("migrate", "--hand-back"));
  assert.match((await site.ok("verify")).stdout, /Not checked +1 edition that StatCat/);
  await site.ok("migrate");
  await site.grow(1);
  await retireAndDelete(() => site.ok("verify"));
  await site.fails("verify");
});

Deno.test("restore goes on from a backup that is longer than the epoch of an earlier restore", async () => {
  using temp = tempFolder();
  const site = await Site.grown(temp.path, 2);
  const early = site.copy("early");
  await site.grow(4);
  const [late, live] = [site.copy("late"), await site.live()];
  for (const backup of [early, late]) {
    site.remove("inventory");
    site.take(backup, "inventory", "CURRENT", "catalog.json");
    await site.ok("restore");
    await site.ok("verify");
  }
  assert.deepEqual([await site.live(), await site.head()], [live, 7]);
});

Deno.test("a backup in the documented order is sound, beside a real writer and prune", async () => {
  using temp = tempFolder();
  const site = await Site.grown(temp.path, 4);
  const order = /^for part in (.*); do$/m.exec(Deno.readTextFileSync(`${PROJECT}docs/operator/operating.md`))[1].split(
    " ",
  );
  const real = async (command, ...rest) => {
    const env = { ANNALS_NOW: new Date(site.clock.ms += 4 * 86400e3).toISOString() };
    const { code, stderr } = await spawn([command, site.path, ...rest], { env }).done;
    assert.equal(code, 0, stderr);
  };
  const work = async () => {
    await real("seal", "p", writeFiles(`${temp.path}/data`, { "a.csv": `${site.clock.ms}` }));
    await real("prune", "--retire-after", "1s", "--keep-versions", "2", "--expire-after", "5m");
  };
  // Each part is copied while a version is committed, or an expiry runs, or both have just been.
  for (let round = 0; round < 3; round++) {
    const backup = new Site(temp.path, `${temp.path}/backup-${round}`, site.clock);
    const acknowledged = await site.head();
    for (const [i, part] of order.entries()) {
      const working = (i + round) % 3 === 0 ? null : work();
      if ((i + round) % 3 === 1) await working;
      const copy = async (path) => {
        try {
          if (Deno.statSync(`${site.path}/${path}`).isFile) {
            return writeFiles(backup.path, { [path]: await Deno.readFile(`${site.path}/${path}`) });
          }
          for (const name of Array.from(Deno.readDirSync(`${site.path}/${path}`), ({ name }) => name).sort()) {
            await copy(`${path}/${name}`);
          }
        } catch (error) {
          if (!(error instanceof Deno.errors.NotFound)) throw error;
        }
      };
      await copy(part);
      await working;
    }
    await backup.ok("repair");
    await backup.ok("verify");
    assert.ok(await backup.head() >= acknowledged);
    assert.ok(backup.paths(/\.pack$/).length > 0);
  }
});
