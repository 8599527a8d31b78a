import assert from "node:assert/strict";
import { filesOf } from "../../tools/testing/catalogs.ts";
import { PROJECT } from "../../tools/testing/cli.ts";
import { FaultyStore } from "../../tools/testing/faults.ts";
import { DAY, hashOf, isRecord, isRoot, Rig, rootAt } from "../../tools/testing/rig.ts";
import * as lib from "../mod.ts";

const TAMPERINGS = {
  changed: (rig, path) =>
    rig.objects.set(path, rig.objects.get(path).map((byte, i, all) => i === all.length >> 1 ? byte ^ 1 : byte)),
  removed: (rig, path) => rig.objects.delete(path),
  truncated: (rig, path) => rig.objects.set(path, rig.objects.get(path).slice(0, -2)),
  emptied: (rig, path) => rig.write(path, ""),
  swapped(rig, path) {
    const kind = (name) => name.replace(/[0-9a-f-]{12,}|\/[abc]\//g, "");
    const other = rig.paths((name) => kind(name) === kind(path) && rig.text(name) !== rig.text(path)).at(-1) ??
      "catalog.json";
    rig.objects.set(path, rig.objects.get(other));
  },
};

async function expired() {
  const rig = await Rig.grown(14, 6 * DAY);
  await rig.expireAndSweep();
  return rig;
}

const withoutQuarantine = (rig) => new Map([...rig.objects].filter(([path]) => !path.startsWith("quarantine/")));

for (const [name, make] of Object.entries({ fresh: () => Rig.grown(9, 8 * DAY), expired })) {
  Deno.test(`any object of a ${name} catalog that is changed, removed, swapped or truncated is named in an error`, async () => {
    const sound = await make();
    assert.deepEqual((await sound.verify()).findings, []);
    for (const path of sound.paths(/^(inventory|history(?!\/LATEST)|products)\//)) {
      for (const [how, tamper] of Object.entries(TAMPERINGS)) {
        if (how === "removed" && path.endsWith(".done.json")) continue;
        const rig = sound.copy();
        tamper(rig, path);
        const { ok, findings } = await rig.verify();
        const isNamed = findings.some((found) =>
          found.severity === "error" && (found.path === path || found.message.includes(path))
        );
        assert.ok(!ok && isNamed, `${path} ${how}: ${JSON.stringify(findings)}`);
      }
    }
  });
}

Deno.test("repair brings back the exact bytes of any one root, leaf, record or segment, and keeps what it replaces", async () => {
  const sound = await Rig.grown(9, 8 * DAY);
  const compacted = sound.copy();
  await lib.compact(compacted.store, sound.options);
  for (const start of [sound, compacted]) {
    for (const path of start.paths(/^(inventory|history|CURRENT|catalog)/)) {
      for (const [how, tamper] of Object.entries(TAMPERINGS)) {
        const rig = start.copy();
        tamper(rig, path);
        if ((await rig.errors()).length === 0) continue;
        const [old, before] = [rig.objects.get(path), new Map(rig.objects)];
        const rehearsal = await lib.repair(rig.store, { ...rig.options, dryRun: true });
        assert.deepEqual(rig.objects, before);
        const repaired = await lib.repair(rig.store, rig.options);
        assert.deepEqual(
          repaired,
          { remaining: [], mended: rehearsal.mended },
          `${path} ${how}: ${JSON.stringify(repaired)}`,
        );
        assert.deepEqual(rehearsal.remaining, [], `${path} ${how}: ${JSON.stringify(rehearsal)}`);
        assert.deepEqual(withoutQuarantine(rig), start.objects, `${path} ${how}`);
        assert.deepEqual(rig.paths(/^quarantine/).map((name) => rig.objects.get(name)), old ? [old] : []);
      }
    }
  }
});

Deno.test("no byte of the head's record can change unnoticed, though nothing links to it", async () => {
  const sound = await Rig.grown(5);
  const editionId = sound.json(sound.json(rootAt(2)).products.a.leaf).editions[0].edition_id;
  await lib.retire(sound.store, { ...sound.options, productId: "a", editionId });
  await lib.reinstate(sound.store, { ...sound.options, productId: "a", editionId });
  const path = sound.recordOf(7);
  const bytes = sound.objects.get(path);
  const minorAt = sound.text(path).indexOf("1.0") + 2;
  for (let at = 0; at < bytes.length; at++) {
    if (at === minorAt) continue;
    const rig = sound.copy();
    rig.objects.set(path, bytes.with(at, bytes[at] ^ 1));
    assert.ok(
      (await rig.errors()).some((error) => error.endsWith(path)),
      `byte ${at}: ${rig.text(path).slice(at - 20, at + 20)}`,
    );
    if (at % 16 === 0) await assert.rejects(rig.seal("a"), { failure: "damaged" });
  }
});

Deno.test("a record with fields that annals does not know is valid, and one of another major is not", async () => {
  const rig = await Rig.grown(3);
  rig.edit(rig.recordOf(3), [/"1\.0",(.*)"entries":/, '"1.4","future":{"changes":[]},$1"note":1.0,"entries":']);
  await rig.grow(1);
  await rig.assertSound(4);
  rig.edit(rig.recordOf(4), ['"1.0"', '"2.0"']);
  assert.ok((await rig.errors()).includes(`record-damaged ${rig.recordOf(4)}`));
});

Deno.test("a patch cannot make a record's known fields lie", async () => {
  const sound = await Rig.grown(3);
  const path = sound.recordOf(3);
  const eventText = JSON.stringify(sound.json(rootAt(3)).event, null, 2).replaceAll("\n", "\n  ");
  const leafText = sound.text(sound.json(rootAt(3)).products.b.leaf);
  const lies = [
    (record) =>
      Object.assign(record, {
        event: { ...record.event, actor: "other" },
        rebuild: { root: { fields: [["event", eventText]] } },
      }),
    (record) => Object.assign(record, { embargo: true, rebuild: { root: { text: sound.text(rootAt(3)) } } }),
    (record) => {
      record.changes[0].entries[0].entry.schema_version = "other";
      record.rebuild = {
        leaves: [{
          product_id: "b",
          members: { editions: [leafText.slice(leafText.indexOf("{", 1), leafText.lastIndexOf("\n  ]"))] },
        }],
      };
    },
  ];
  for (const lie of lies) {
    const rig = sound.copy();
    const record = rig.json(path);
    lie(record);
    rig.write(path, JSON.stringify(record));
    assert.deepEqual(await rig.errors(), [`record-mismatch ${path}`]);
  }
});

Deno.test("every finding is reported, not only the first", async () => {
  const rig = await Rig.grown(12);
  const paths = [
    rootAt(2),
    rig.recordOf(4),
    rig.recordOf(5),
    rig.recordOf(9),
    rig.json(rootAt(7)).products.c.leaf,
    rig.paths(/table\.csv/)[0],
  ];
  for (const path of paths) TAMPERINGS.truncated(rig, path);
  assert.deepEqual((await rig.errors()).map((error) => error.split(" ")[1]).sort(), paths.sort());
});

Deno.test("a cut tail passes by itself, and is caught by an outside hash", async () => {
  const rig = await Rig.grown(4);
  const cut = rig.copy();
  const { record_sha256 } = await rig.seal("a");
  await rig.grow(1);
  assert.ok((await rig.verify({ expectRecordSha256: record_sha256 })).ok);
  assert.ok((await cut.verify()).ok);
  assert.deepEqual((await cut.verify({ expectRecordSha256: record_sha256 })).findings.map(({ code }) => code), [
    "expected-record-absent",
  ]);
});

Deno.test("a tail cut from under CURRENT is an error that repair does not hide", async () => {
  const rig = await Rig.grown(5);
  for (const path of [rig.recordOf(5), rootAt(5)]) rig.objects.delete(path);
  const { mended, remaining } = await lib.repair(rig.store, rig.options);
  assert.deepEqual([mended, remaining.map(({ code }) => code)], [[], ["tail-lost"]]);
  await lib.restore(rig.store, rig.options);
  assert.deepEqual(await rig.errors(), []);
});

Deno.test("a record just past the head is a note, and the same record further back is a warning that expiry salvages", async () => {
  const rig = await Rig.grown(3);
  await assert.rejects(
    rig.seal(
      "x",
      new FaultyStore(rig.store, {
        intercept: ({ name, path }) => name === "create" && isRoot(path) ? "crash" : undefined,
      }),
    ),
  );
  const path = rig.recordOf(4);
  const text = rig.text(path);
  const found = async () =>
    (await rig.verify()).findings.filter(({ code }) => code !== "seal-unfinished").map((
      { code, severity, path },
    ) => [code, severity, path]);
  assert.deepEqual(await found(), [["record-orphan", "note", path]]);
  await rig.grow(1);
  assert.deepEqual(await found(), [["record-orphan", "warning", path]]);
  await rig.expireAndSweep();
  assert.deepEqual(await found(), []);
  assert.deepEqual(rig.json("history/expiry/000000000002.plan.json").salvage.find((kept) => kept.path === path), {
    path,
    text,
  });
});

Deno.test("no plan excuses a checkpoint or the newest two roots", async () => {
  const sound = await expired();
  for (const seq of [1, 13]) {
    const rig = sound.copy();
    const [plan, done] = ["plan", "done"].map((kind) => `history/expiry/000000000002.${kind}.json`);
    rig.write(
      plan,
      JSON.stringify({
        ...rig.json(plan),
        roots: [{ restore_epoch: 0, seq, root_sha256: hashOf(rig.objects.get(rootAt(seq))) }],
      }),
    );
    rig.write(done, JSON.stringify({ ...rig.json(done), plan_sha256: hashOf(rig.objects.get(plan)) }));
    rig.objects.delete(rootAt(seq));
    assert.deepEqual(await rig.errors(), [`root-missing ${rootAt(seq)}`]);
  }
});

Deno.test("overlapping segments are an error, and repair sets the extra one aside", async () => {
  const rig = await expired();
  const extra = "history/0/segments/000000000002.jsonl";
  rig.write(extra, rig.text("history/0/segments/000000000001.jsonl").replace(/.*\n/, ""));
  assert.deepEqual(await rig.errors(), [`segment-overlap ${extra}`]);
  await lib.repair(rig.store, rig.options);
  await rig.assertSound(14);
});

Deno.test("with inventory/ and CURRENT deleted, repair brings back exactly the kept versions", async () => {
  const sound = await expired();
  const rig = sound.copy();
  rig.bringBack(new Rig(), /^(inventory\/|CURRENT)/);
  assert.deepEqual((await lib.repair(rig.store, rig.options)).remaining, []);
  assert.deepEqual(rig.objects, sound.objects);
});

Deno.test("repair never turns a tampered root into an accepted one", async () => {
  const sound = await Rig.grown(6);
  const forge = (rig, seq) => rig.edit(rootAt(seq), ['"reason": ""', '"reason": "forged"']);
  const attacks = [
    (rig) => {
      forge(rig, 6);
      rig.objects.delete(rig.recordOf(6));
    },
    (rig) => {
      forge(rig, 6);
      rig.objects.delete(rig.recordOf(6));
      rig.objects.delete("CURRENT");
    },
    (rig) => {
      forge(rig, 6);
      rig.write(rig.recordOf(6), "");
    },
    (rig) => {
      forge(rig, 4);
      rig.objects.delete(rig.recordOf(4));
    },
    (rig) => {
      forge(rig, 5);
      rig.objects.delete(rig.recordOf(5));
      rig.objects.delete(rig.recordOf(6));
    },
    (rig) => {
      const [path, hash] = [rig.recordOf(5), hashOf(rig.objects.get(rootAt(5)))];
      forge(rig, 5);
      const forged = hashOf(rig.objects.get(rootAt(5)));
      rig.write(
        path.replace(hash, forged),
        rig.text(path).replace(hash, forged).replace('"reason":""', '"reason":"forged"'),
      );
      rig.objects.delete(path);
    },
  ];
  for (const attack of attacks) {
    const rig = sound.copy();
    attack(rig);
    const records = rig.paths(isRecord).filter((path) => rig.text(path).includes("forged"));
    assert.notDeepEqual((await lib.repair(rig.store, rig.options)).remaining, [], String(attack));
    assert.deepEqual(rig.paths(isRecord).filter((path) => rig.text(path).includes("forged")), records);
    assert.notDeepEqual(await rig.errors(), []);
  }
  const rig = sound.copy();
  forge(rig, 6);
  rig.objects.delete("CURRENT");
  await lib.repair(rig.store, rig.options);
  assert.deepEqual(withoutQuarantine(rig), sound.objects);
});

Deno.test("where CURRENT and the last record name different roots, repair changes nothing", async () => {
  const sound = await Rig.grown(5);
  const forged = sound.copy();
  await sound.seal("true");
  await forged.seal("forged");
  for (const swapped of [/^history/, /^(history|inventory|products)/, /^(CURRENT|inventory|products)/]) {
    const rig = sound.copy();
    rig.bringBack(forged, swapped);
    const before = new Map(rig.paths(/^(?!inventory.leaves)/).map((path) => [path, rig.objects.get(path)]));
    const { mended, remaining } = await lib.repair(rig.store, rig.options);
    assert.deepEqual(
      [mended, new Map(rig.paths(/^(?!inventory.leaves)/).map((path) => [path, rig.objects.get(path)]))],
      [[], before],
    );
    assert.match(remaining.find(({ path }) => path === "CURRENT").fix, /if CURRENT is the wrong one, delete it/);
  }
});

Deno.test("restore and migrate never make damage part of the chain, and no reader serves a changed head record", async () => {
  const sound = await Rig.grown(5);
  const reworded = sound.copy();
  reworded.edit(reworded.recordOf(5), ['"reason":""', '"reason":"forged"']);
  await assert.rejects(lib.History.open(reworded.store), { failure: "damaged" });
  const renamed = sound.copy();
  renamed.edit("catalog.json", ['"catalog_id": "0', '"catalog_id": "1']);
  for (const rig of [reworded, renamed]) {
    await assert.rejects(lib.restore(rig.store, rig.options), { failure: "damaged" });
  }

  for (const gone of [[4, 5], [1, 2, 3, 4, 5]]) {
    const rig = sound.copy();
    for (const seq of gone) rig.objects.delete(rig.recordOf(seq));
    rig.edit(rootAt(4), ['"reason": ""', '"reason": "forged"']);
    await assert.rejects(lib.migrate(rig.store, rig.options), { failure: "damaged", message: /once had a record/ });
    rig.edit("catalog.json", ['"2.0"', '"1.0"']);
    assert.equal((await lib.migrate(rig.store, rig.options)).recorded, gone.length);
  }
});

Deno.test("repair keeps the retention settings that it can make out, and says that others are lost", async () => {
  const sound = await Rig.grown(2);
  for (const [key, value] of [["expire_after", "3650d"], ["keep_versions", "100"], ["gc_window", "3000d"]]) {
    await lib.setRetention(sound.store, { ...sound.options, key, value });
  }
  for (const damage of [['"1h"', '"1 hour"'], ["{", ""]]) {
    const rig = sound.copy();
    rig.edit("catalog.json", damage);
    const notices = [];
    await lib.repair(rig.store, { ...rig.options, onNotice: (message) => notices.push(message) });
    assert.deepEqual(rig.json("catalog.json"), sound.json("catalog.json"));
    assert.match(notices.join(), /annals config/);
  }
});

Deno.test("a damaged done entry is set aside, and the next expiry closes its plan again", async () => {
  const rig = await expired();
  const path = "history/expiry/000000000001.done.json";
  const { roots } = rig.json(path);
  rig.write(path, "");
  assert.deepEqual((await lib.repair(rig.store, rig.options)).remaining, []);
  await rig.expire();
  assert.deepEqual([rig.json(path).roots, (await rig.verify()).findings], [roots, []]);
});

Deno.test("one lost version is known to have been committed if it closed a segment", async () => {
  const rig = await Rig.grown(3);
  const backup = rig.copy();
  await rig.grow(1, 40 * DAY);
  await lib.compact(rig.store, rig.options);
  rig.bringBack(backup);
  await lib.repair(rig.store, rig.options);
  await rig.assertSound(4);
});

Deno.test("roots that come back from before a restore are not served as the newest", async () => {
  const rig = await Rig.grown(3);
  const backup = rig.copy();
  await lib.restore(rig.store, rig.options);
  rig.bringBack(backup, /^(inventory|CURRENT)/);
  await assert.rejects(rig.headSeq(), { failure: "damaged", message: /opened epoch 1/ });
  await lib.repair(rig.store, rig.options);
  await rig.assertSound(4);
});

Deno.test("a quick check sees the chain and the head, and says what it left out", async () => {
  const sound = await Rig.grown(6);
  const quickly = async (path) => {
    const rig = sound.copy();
    TAMPERINGS.changed(rig, path);
    return (await rig.verify({ depth: "head" })).ok;
  };
  const paths = [
    sound.recordOf(2),
    sound.recordOf(6),
    rootAt(6),
    sound.json(rootAt(6)).products.c.leaf,
    rootAt(2),
    sound.paths(/table/)[0],
  ];
  assert.deepEqual(await Promise.all(paths.map(quickly)), [false, false, false, false, true, true]);
  assert.equal((await sound.verify({ depth: "head" })).skipped.length, 2);
});

Deno.test("a 1.2 catalog with no history is checked by its roots' own chain and change lists", async () => {
  const sample = () => Object.assign(new Rig(filesOf(`${PROJECT}testdata/statcat`)), { nowUs: Date.now() * 1000 });
  const rig = sample();
  rig.edit(rootAt(4), ["statcatlib", "statcatlob"]);
  assert.deepEqual(await rig.errors(), [`root-chain-broken ${rootAt(4)}`]);
  const other = sample();
  other.edit(rootAt(2), ['"to": "live"', '"to": "withdrawn"']);
  assert.ok((await other.errors()).includes(`root-changes-wrong ${rootAt(2)}`));
  const last = sample();
  last.edit(rootAt(24), ["statcatlib", "statcatlob"]);
  assert.ok((await last.errors()).includes(`root-damaged ${rootAt(24)}`));
});
