import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import * as annals from "../../mod.ts";
import { revisionsOf } from "../../tables/mod.ts";
import { tempFolder, writeFiles } from "../../tools/testing/cli.ts";

const { abortable, History, openStore, verify } = annals;
const actor = "publisher";
const REASON = new Error("The user pressed Stop");

/** A catalog with three editions of `p`, a site that has the first, and files that are yet to be sealed or imported. */
async function prepare(top) {
  const folder = (n) => writeFiles(`${top}/past/2024-0${n}`, { "t.csv": `id,value\na,${n}\n`, "notes.txt": `${n}` });
  const store = await openStore(`${top}/catalog`);
  await annals.init(store, { actor });
  for (const n of [1, 2, 3]) {
    await annals.seal(store, { sources: [{ productId: "p", folder: folder(n) }], actor });
    if (n === 1) await annals.publish(store, await openStore(`${top}/site`));
  }
}

const WORK = {
  seal: (store, top) =>
    annals.sealChanged(store, { sources: [{ productId: "q", folder: `${top}/past` }], actor, lockTimeoutMs: 0 }),
  import: (store, top) => {
    const editions = annals.pastFromNames([`${top}/past`], { productId: "q" });
    return annals.importPast(store, { productId: "q", editions, actor, lockTimeoutMs: 0 });
  },
  publish: async (store, top) => annals.publish(store, await openStore(`${top}/site`), { lockTimeoutMs: 0 }),
  mirror: async (store, top) => annals.mirror(store, await openStore(`${top}/mirror`), { actor, lockTimeoutMs: 0 }),
  prune: (store) => annals.prune(store, { retireAfter: "0s", keepVersions: 2, actor, lockTimeoutMs: 0 }),
  verify: (store) => verify(store),
  get: async (store, top) => {
    const edition = await annals.findEdition(await History.open(store), { productId: "p" });
    return annals.getFiles(store, { edition, folder: `${top}/got` });
  },
  revisions: async (store) => (await revisionsOf(await History.open(store), { productId: "p" })).revisions.close(),
};

/** A signal that is aborted when it is asked for the `nth` time. */
function abortedAt(nth) {
  const seen = { count: 0 };
  const signal = {
    reason: REASON,
    throwIfAborted() {},
    get aborted() {
      return ++seen.count >= nth;
    },
  };
  return { signal, seen };
}

for (const [name, work] of Object.entries(WORK)) {
  Deno.test(`${name} stops early, midway and late, leaves all sound, and can be run again`, async () => {
    using temp = tempFolder();
    await prepare(`${temp.path}/start`);
    const attempt = async (top, signal) => {
      cpSync(`${temp.path}/start`, top, { recursive: true });
      const store = await openStore(`${top}/catalog`);
      await abortable(signal, () => work(store, top));
    };
    const { signal, seen } = abortedAt(Infinity);
    await attempt(`${temp.path}/whole`, signal);
    assert.ok(seen.count >= 2, "it asks whether to stop");

    for (const nth of new Set([0.01, 0.3, 0.6, 0.8, 1].map((share) => Math.ceil(share * seen.count)))) {
      const top = `${temp.path}/${nth}`;
      const errorsIn = async (place) =>
        (await verify(await openStore(`${top}/${place}`))).findings.filter(({ severity }) => severity === "error");
      await assert.rejects(attempt(top, abortedAt(nth).signal), (error) => error === REASON, `check ${nth}`);
      assert.deepEqual([await errorsIn("catalog"), await errorsIn("site")], [[], []], `check ${nth}`);
      await work(await openStore(`${top}/catalog`), top);
      for (const place of ["catalog", name === "mirror" ? "mirror" : "site"]) {
        assert.deepEqual(await errorsIn(place), [], `${place}, check ${nth}`);
      }
    }
  });
}

Deno.test("a timer aborts work that never waits, and other work goes on", async () => {
  const store = new annals.MemoryStore();
  await annals.init(store, { actor });
  const controller = new AbortController();
  setTimeout(() => controller.abort(REASON), 1);
  const endless = abortable(controller.signal, async () => {
    while (true) await verify(store);
  });
  await assert.rejects(endless, (error) => error === REASON);
  assert.ok((await verify(store)).ok);
  await assert.rejects(abortable(controller.signal, () => assert.fail("it began")), (error) => error === REASON);
});

Deno.test("a signal reaches only its own work, and leaves other failures as they are", async () => {
  const store = new annals.MemoryStore();
  await annals.init(store, { actor });
  const [stopped, finished, refused] = await Promise.allSettled([
    abortable(abortedAt(1).signal, () => verify(store)),
    abortable(new AbortController().signal, () => verify(store)),
    abortable(new AbortController().signal, () => annals.init(store, { actor })),
  ]);
  assert.deepEqual([stopped.reason, finished.value.ok, refused.reason.failure], [REASON, true, "refused"]);
});
