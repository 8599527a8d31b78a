import assert from "node:assert/strict";
import { edition, rows, Series } from "../../tools/testing/archive.ts";
import { filesOf } from "../../tools/testing/catalogs.ts";
import { PROJECT } from "../../tools/testing/cli.ts";
import { FaultyStore, stalling, writes } from "../../tools/testing/faults.ts";
import { assertSame, mirrored, mirrorOf } from "../../tools/testing/mirror.ts";
import { staticHost } from "../../tools/testing/proxy.ts";
import { DAY, hashOf, HOUR, isRoot, Rig, rootAt } from "../../tools/testing/rig.ts";
import * as lib from "../mod.ts";
import { openStore } from "../store/open.ts";

function sample(name = "statcat") {
  return Object.assign(new Rig(filesOf(`${PROJECT}testdata/${name}`)), { nowUs: Date.UTC(2027, 0) * 1000 });
}

/** The sample as it was at an earlier version. */
function sampleBefore(count) {
  const rig = sample();
  for (const path of rig.paths(isRoot).slice(-count)) rig.objects.delete(path);
  const last = rig.paths(isRoot).at(-1);
  const { seq, restore_epoch } = rig.json(last);
  rig.write("CURRENT", JSON.stringify({ seq, restore_epoch, root_sha256: hashOf(rig.objects.get(last)) }));
  return rig;
}

const migrate = (rig, more = {}) => lib.migrate(rig.store, { ...rig.options, ...more });
const refusal = (pattern) => (error) => {
  assert.match(error.message, pattern);
  return error.failure === "refused";
};

/**
 * Each gives a source and an earlier mirror of it. With `isFullCopy`, the mirror may fail closed while its history is being
 * written. `differs` is what only the source has, or spells its own way.
 */
const STORIES = {
  async "a first run"() {
    const series = await Series.archived(3);
    await series.rig.grow(9);
    await series.rig.expireAndSweep();
    return { source: series.rig, dest: new Rig(), isFullCopy: true };
  },
  async "versions that expired before the mirror saw them"() {
    const source = await Rig.grown(4);
    const dest = await mirrorOf(source);
    await source.grow(7);
    await source.expireAndSweep();
    return { source, dest };
  },
  async "editions that were sealed, packed and swept since"() {
    const series = await Series.archived(2);
    const dest = await mirrorOf(series.rig);
    for (let i = 0; i < 2; i++) await series.seal();
    for (let i = 0; i < 3; i++) await series.prune();
    return { source: series.rig, dest };
  },
  async "an archived edition that was reinstated"() {
    const series = await Series.archived(3);
    const [{ rig }, dest] = [series, await mirrorOf(series.rig)];
    await lib.reinstate(rig.store, { ...rig.options, productId: "p", editionId: (await series.find("e0")).edition_id });
    return { source: rig, dest };
  },
  async "a new epoch that uses no seq again"() {
    const source = await Rig.grown(3);
    const dest = await mirrorOf(source);
    await lib.restore(source.store, source.options);
    await source.grow(2);
    return { source, dest };
  },
  async "a restore that uses a seq again, from a backup of what the mirror has expired"() {
    const source = await Rig.grown(4);
    const backup = source.copy();
    await source.grow(4);
    await source.expireAndSweep();
    const dest = await mirrorOf(source);
    source.bringBack(backup);
    await lib.restore(source.store, source.options);
    await source.grow(1);
    return { source, dest, isFullCopy: true, differs: /^(quarantine|inventory\/leaves)\// };
  },
  async "a 1.x catalog that grows"() {
    return { source: sample(), dest: await mirrorOf(sampleBefore(3)) };
  },
  async "a 1.x catalog whose history is followed"() {
    const [source, early] = [sample(), sampleBefore(3)];
    await migrate(source, { follow: true });
    return { source, dest: await mirrorOf(early) };
  },
  async "a take-over"() {
    const source = sample();
    await migrate(source);
    await source.grow(2);
    await source.expire();
    return { source, dest: await mirrorOf(sampleBefore(2)) };
  },
  async "a hand-back"() {
    const source = await Rig.grown(6);
    await source.expireAndSweep();
    const dest = await mirrorOf(source);
    await source.grow(1);
    await lib.handBack(source.store, source.options);
    return { source, dest };
  },
};

for (const [name, story] of Object.entries(STORIES)) {
  Deno.test(`a mirror is exact, and verifies after each of its writes: ${name}`, async () => {
    const { source, dest, isFullCopy, differs } = await story();
    dest.nowUs = source.nowUs;
    const before = dest.copy();
    const rehearsal = await mirrored(source, dest, { dryRun: true });
    assertSame(dest, before);

    const states = [];
    const watched = new FaultyStore(dest.store, { intercept: (op) => void (writes(op) && states.push(dest.copy())) });
    const result = await lib.mirror(source.store, watched, dest.options);
    assert.deepEqual([rehearsal.head, rehearsal.versions, rehearsal.bytes], [
      result.head,
      result.versions,
      result.bytes,
    ]);
    assertSame(dest, source, differs);
    assert.deepEqual(await dest.errors(), []);

    const history = (rig) => String(rig.paths((path) => isRoot(path) || path.startsWith("history/")));
    for (const state of states) {
      if (!state.objects.has("catalog.json")) await assert.rejects(state.verify(), { failure: "unfinished" });
      else if (!isFullCopy || history(state) === history(before) || state.text("CURRENT") === dest.text("CURRENT")) {
        assert.deepEqual(await state.errors(), []);
      }
      await mirrored(source, state);
      assertSame(state, dest);
    }
  });

  Deno.test(`a mirror from a plain URL is the same: ${name}`, async () => {
    const { source, dest, differs } = await story();
    await using host = await staticHost(source.objects);
    dest.nowUs = source.nowUs;
    await mirrored(await openStore(host.origin), dest);
    assert.deepEqual(await dest.errors(), []);
    assertSame(dest, source, differs);
    host.requests.length = 0;
    await mirrored(await openStore(host.origin), dest);
    assert.ok(host.requests.length <= 8, `${host.requests.length} requests`);
  });
}

Deno.test("a failure at any operation of either store leaves a mirror that verifies, and the next run finishes", async () => {
  const series = await Series.of(2);
  const [source, start] = [series.rig, await mirrorOf(series.rig)];
  await series.seal();
  for (let i = 0; i < 2; i++) await series.prune();
  start.nowUs = source.nowUs;
  for (const [side, fault] of [["source", "crash"], ["dest", "lost-reply"]]) {
    for (let at = 0, isReached = true; isReached; at++) {
      const dest = start.copy();
      const stores = { source: new lib.MemoryStore(source.objects), dest: dest.store };
      const faulty = stores[side] = new FaultyStore(stores[side], {
        intercept: (_, i) => i === at ? fault : undefined,
      });
      await lib.mirror(stores.source, stores.dest, dest.options).catch((error) => {
        assert.equal(error.failure, "unfinished", error.stack);
      });
      isReached = faulty.operations.length > at;
      assert.deepEqual(await dest.errors(), [], `${side} ${at}`);
      await mirrored(source, dest);
      assertSame(dest, source);
    }
  }
});

Deno.test("a seal, a prune or an expunge between any two reads of the source does no harm", async () => {
  const start = await Series.of(2);
  await start.prune();
  const early = await mirrorOf(start.rig);
  await start.seal();
  for (let at = 0, isReached = true; isReached; at += 2) {
    const [series, dest] = [start.copy(), at % 4 === 0 ? early.copy() : new Rig()];
    let count = 0;
    isReached = false;
    const store = stalling(series.rig.store, {
      at: () => count++ === at,
      async meanwhile() {
        isReached = true;
        await series.seal();
        for (let i = 0; i < 2; i++) await series.prune();
        await series.expunge("e1", ["notes"]);
        await series.rig.expireAndSweep();
      },
    });
    dest.nowUs = series.rig.nowUs + DAY;
    await mirrored(store, dest);
    assert.deepEqual(await dest.errors(), [], `at ${at}`);
    await mirrored(series.rig, dest, { expunge: true });
    await new Series(dest, series.sealed).assertWhole();
    if (isReached) assert.deepEqual(new Series(dest).holding("note 1"), [], `at ${at}`);
  }
});

Deno.test("a run with nothing new reads a few objects, and one with little new reads no more of a longer history", async () => {
  const counts = [];
  for (const length of [6, 60]) {
    const source = await Rig.grown(length, HOUR);
    const dest = await mirrorOf(source);
    const run = async () => {
      const [from, to] = [new FaultyStore(source.store), new FaultyStore(dest.store)];
      await lib.mirror(from, to, source.options);
      return [from.operations, to.operations];
    };
    const idle = (await run()).flat();
    assert.deepEqual(idle.filter(writes), []);
    assert.ok(idle.filter(({ name }) => name === "read" || name === "stream").length <= 10);
    await source.seal("a");
    counts.push((await run()).map((operations) => operations.length));
    assertSame(dest, source);
  }
  assert.deepEqual(counts[1], counts[0]);
});

Deno.test("a damaged file is reported and never copied, and the mirror stops before its version", async () => {
  const series = await Series.of(1);
  const [source, dest] = [series.rig, await mirrorOf(series.rig)];
  for (let i = 0; i < 3; i++) await series.seal();
  const sound = source.copy();
  const [old, fresh] = [source.paths(/notes\/0/)[0], source.paths(/notes\/2/)[0]];
  source.write(old, "nose 0\n");
  for (const spoil of [() => source.write(fresh, "nose 2\n"), () => source.objects.delete(fresh)]) {
    spoil();
    const { findings, head } = await lib.mirror(source.store, dest.store, source.options);
    assert.deepEqual(findings.map(({ path }) => path), [fresh]);
    assert.equal(head.seq, 3);
    assert.deepEqual(new Series(dest).holding("nose"), []);
    assert.deepEqual(await Object.assign(dest, { nowUs: source.nowUs }).errors(), []);
  }
  const first = new Rig();
  assert.equal((await lib.mirror(source.store, first.store, source.options)).head, null);
  for (const copy of [dest, first]) {
    await mirrored(sound, copy);
    assertSame(copy, sound);
  }
});

Deno.test("a damaged file is taken from another edition that has its content", async () => {
  const { rig: source } = await Series.of(2);
  const [sound, dest, notices] = [source.copy(), new Rig(), []];
  source.write(source.paths(/README/)[0], "spoilt");
  await lib.mirror(source.store, dest.store, { ...source.options, onNotice: (notice) => notices.push(notice) });
  assertSame(dest, sound);
  assert.match(notices.join(), /README.md is damaged/);
});

Deno.test("damage in the source's new history, or in a new pack, changes nothing that the mirror serves", async () => {
  const series = await Series.of(2);
  const start = await mirrorOf(series.rig);
  await series.seal();
  for (let i = 0; i < 2; i++) await series.prune();
  start.nowUs = series.rig.nowUs;
  for (
    const path of [series.rig.recordOf(4), rootAt(5), "CURRENT", series.rig.paths(/plan\.json/)[0], series.packs[0]]
  ) {
    const [source, dest] = [series.rig.copy(), start.copy()];
    const bytes = source.objects.get(path).slice();
    bytes[0] ^= 1;
    source.objects.set(path, bytes);
    const result = await lib.mirror(source.store, dest.store, source.options).catch((error) => error);
    assert.ok(result.failure === "damaged" || result.findings.length > 0, path);
    assert.deepEqual(await dest.errors(), []);
    assert.ok(dest.paths(/^products\/.*notes\/0/).length > 0);
  }
});

Deno.test("a source that does not extend the mirror is refused, and nothing changes", async () => {
  const source = await Rig.grown(3);
  const early = source.copy();
  await source.grow(3);
  const dest = await mirrorOf(source);
  const [forked, pruned] = [early.copy(), dest.copy()];
  await forked.grow(5, DAY);
  await pruned.expire();
  const cases = [
    [early, dest, /ends at version 3, and the mirror has 6.*mirror the other way/],
    [forked, dest, /does not extend.*mirror to an empty place/],
    [source, pruned, /must run none of its own/],
    [await Rig.grown(2), dest, /it holds the catalog/],
    [source, new Rig(new Map([["notes.txt", new Uint8Array(1)]])), /must be empty.*notes.txt/],
    [sample("statcat-history"), new Rig(), /StatCat's own history/],
    [sampleBefore(2), await mirrorOf(sample()), /does not extend/],
    [source, source, /neither may be the other/],
  ];
  for (const [from, to, message] of cases) {
    const before = to.copy();
    await assert.rejects(lib.mirror(from.store, to.store, from.options), refusal(message));
    assertSame(to, before);
  }
  await mirrored(dest, early);
  assertSame(early, source);
});

Deno.test("a plan does not make a mirror delete what it cannot rebuild", async () => {
  const source = await Rig.grown(6, HOUR);
  const dest = await mirrorOf(source);
  await source.expireAndSweep();
  dest.write(dest.recordOf(2), "spoilt");
  const roots = dest.paths(isRoot);
  await assert.rejects(mirrored(source, dest), /nothing was deleted.*repair .* --from/);
  assert.deepEqual(dest.paths(isRoot), roots);
  await lib.repair(dest.store, { ...dest.options, from: source.store });
  await mirrored(source, dest);
  assertSame(dest, source);

  const series = await Series.of(2);
  await series.prune();
  const copy = await mirrorOf(series.rig);
  await series.prune();
  copy.write(series.packs[0], "spoilt");
  await mirrored(series.rig, copy);
  assert.equal(copy.paths(/notes\/0/).length, 1);
});

Deno.test("an expunge destroys the mirror's content only with --expunge", async () => {
  for (const make of [Series.of, Series.archived]) {
    const series = await make(3);
    const copy = new Series(await mirrorOf(series.rig), series.sealed);
    await series.expunge("e1", ["notes"]);
    assert.equal((await mirrored(series.rig, copy.rig)).kept_expunged, 1);
    for (let i = 0; i < 3; i++) await series.prune();
    await mirrored(series.rig, copy.rig);
    assert.equal(copy.holding("note 1").length, 1);
    const { ok, findings } = await copy.rig.verify();
    assert.deepEqual([ok, findings.map(({ code }) => code)], [true, ["expunged-present"]]);

    assert.equal((await mirrored(series.rig, copy.rig, { expunge: true, dryRun: true })).expunged, 1);
    assert.equal(copy.holding("note 1").length, 1);
    assert.equal((await mirrored(series.rig, copy.rig, { expunge: true })).expunged, 1);
    assert.deepEqual(copy.holding("note 1"), []);
    await copy.assertWhole();
    assertSame(copy.rig, series.rig);
  }
});

Deno.test("a file that was sealed and expunged between two runs never reaches the mirror", async () => {
  const series = await Series.of(1);
  const dest = await mirrorOf(series.rig);
  await series.seal({ ...edition(1), "people.csv": rows(9, 7) });
  await series.seal();
  await series.expunge("e1", ["people.csv"]);
  await mirrored(series.rig, dest);
  assertSame(dest, series.rig);
});

Deno.test("a branch that was set aside, and a history that starts late, are copied too", async () => {
  const source = await Rig.grown(3);
  const [other, early] = [source.copy(), await mirrorOf(source)];
  await source.grow(2);
  await other.grow(2, DAY);
  for (const path of other.paths(/^(history\/0|products)\//)) source.objects.set(path, other.objects.get(path));
  const [branch] = (await source.verify()).findings.flatMap(({ fix }) => /--branch (\w+)/.exec(fix)?.[1] ?? []);
  await lib.restore(source.store, { ...source.options, branch });
  const late = sample();
  await migrate(late, { startAt: 9 });
  for (const [from, dest] of [[source, early], [source, new Rig()], [late, new Rig()]]) {
    await mirrored(from, dest);
    assertSame(dest, from);
  }
});
