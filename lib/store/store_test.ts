/** One suite for every store. */

import assert from "node:assert/strict";
import { startAzurite } from "../../tools/testing/azurite.ts";
import { tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { storeAt } from "../../tools/testing/clouds.ts";
import { minioTest } from "../../tools/testing/minio.ts";
import { staticHost } from "../../tools/testing/proxy.ts";
import { concat, sameBytes, toBytes } from "../base/bytes.ts";
import { MemoryStore } from "./memory.ts";
import { openStore } from "./open.ts";
import type { Store } from "./store.ts";

type Suite = Record<string, (store: Store) => Promise<void>>;

const AWKWARD = ["a b", "50%", "%2e%2e", "a+b", "x#y", "a&b=c;d", "(!~,@$)", "it's", "é", "日本語", "😀", "__proto__"];
if (Deno.build.os !== "windows") AWKWARD.push("why?", '<"q">');
const LARGE = new Uint8Array(9 * 1024 * 1024 + 7).map((_, i) => i % 251);
const FILES = new Map<string, Uint8Array>([
  ["digits", toBytes("0123456789")],
  ["empty", new Uint8Array()],
  ["a/b/deep", toBytes("deep")],
  ["a/b.txt", toBytes("b")],
  ["a/B2", toBytes("B2")],
  ["ab", toBytes("ab")],
  ["large", LARGE],
  ...AWKWARD.map((name): [string, Uint8Array] => [`odd/${name}/${name}`, toBytes(name)]),
]);

const text = (bytes: Uint8Array | null) => bytes && new TextDecoder().decode(bytes);
const object = (path: string, content: string) => ({ path, content: toBytes(content) });

async function streamed(store: Store, path: string) {
  const chunks = [];
  for await (const chunk of (await store.stream(path))!) chunks.push(new Uint8Array(chunk));
  return concat(chunks);
}

/** Streams through one buffer that is used again, as a file on disk does. */
const inChunks = (bytes: Uint8Array) =>
  async function* () {
    const buffer = new Uint8Array(1_000_003);
    for (let at = 0; at < bytes.length; at += buffer.length) {
      const chunk = bytes.subarray(at, at + buffer.length);
      buffer.set(chunk);
      yield buffer.subarray(0, chunk.length);
    }
  };

async function* failing() {
  yield LARGE;
  throw new Error("the source failed");
}

const READING: Suite = {
  async "every object is read, streamed and measured as it is stored"(store) {
    for (const [path, bytes] of FILES) {
      assert.ok(sameBytes((await store.read(path))!, bytes), path);
      assert.ok(sameBytes(await streamed(store, path), bytes), path);
      assert.equal(await store.size(path), bytes.length, path);
    }
  },
  async "an absent object is null"(store) {
    for (const path of ["absent", "a/absent", "no/such/folder"]) {
      assert.deepEqual([await store.read(path), await store.stream(path), await store.size(path)], [null, null, null]);
      assert.equal(await store.read(path, { range: { offset: 1, sizeBytes: 1 } }), null);
    }
  },
  async "a range gives the bytes that the object has there"(store) {
    for (const offset of [0, 3, 9, 10, 50]) {
      for (const sizeBytes of [0, 1, 7, 100]) {
        const range = { offset, sizeBytes };
        assert.equal(text(await store.read("digits", { range })), "0123456789".slice(offset, offset + sizeBytes));
      }
    }
    assert.equal(text(await store.read("empty", { range: { offset: 0, sizeBytes: 4 } })), "");
  },
  async "memory that is offered never changes the result"(store) {
    for (const size of [2, 64]) {
      assert.equal(text(await store.read("digits", { into: new Uint8Array(size) })), "0123456789");
    }
  },
  async "a stream can be left early"(store) {
    for await (const chunk of (await store.stream("large"))!) if (chunk.length > 0) break;
    assert.equal(text(await store.read("ab")), "ab");
  },
  async "a path that leads outside is damage"(store) {
    for (const path of ["../x", "a/../../x", "/x", "a//b", "a\\b", "c:x", ""]) {
      for (const use of ["read", "stream", "size"] as const) {
        await assert.rejects(store[use](path), { failure: "damaged" });
      }
    }
  },
  async "the clock is near this machine's"(store) {
    assert.ok(Math.abs(await store.nowMs() - Date.now()) < 60_000);
  },
};

const WRITING: Suite = {
  async "a listing has the direct children, sorted"(store) {
    assert.deepEqual(await store.list("a"), [
      { name: "B2", isFolder: false },
      { name: "b", isFolder: true },
      { name: "b.txt", isFolder: false },
    ]);
    assert.deepEqual((await store.list("")).map(({ name }) => name), ["a", "ab", "digits", "empty", "large", "odd"]);
    assert.deepEqual((await store.list("odd")).map(({ name }) => name), AWKWARD.toSorted());
    for (const name of AWKWARD) assert.deepEqual(await store.list(`odd/${name}`), [{ name, isFolder: false }]);
    assert.deepEqual(await store.list("absent"), []);
  },
  async "create says what it found, and never changes an object"(store) {
    for (const path of ["new/x", "inventory/leaves/x.json", ...AWKWARD.map((name) => `new/${name}`)]) {
      const results = [];
      for (const content of ["one", "one", "two"]) results.push(...await store.create([object(path, content)]));
      assert.deepEqual(results, ["created", "same", "different"]);
      assert.equal(text(await store.read(path)), "one");
    }
    assert.deepEqual(await store.create([object("new/empty", ""), object("ab", "")]), ["created", "different"]);
  },
  async "a large stream is created, compared and replaced whole"(store) {
    const other = LARGE.with(LARGE.length - 1, 255);
    const results = [];
    for (const bytes of [LARGE, LARGE, other]) {
      results.push(...await store.create([{ path: "new/large", content: inChunks(bytes) }]));
    }
    assert.deepEqual(results, ["created", "same", "different"]);
    assert.ok(sameBytes(await streamed(store, "new/large"), LARGE));
    await store.replace("new/large", other);
    assert.ok(sameBytes(await streamed(store, "new/large"), other));
  },
  async "a copy has its source's bytes, and an absent source is not copied"(store) {
    const copies = [...FILES].map(([from, { length }]) => ({ from, to: `new/copy/${from}`, sizeBytes: length }))
      .filter(({ sizeBytes }) => sizeBytes > 0);
    assert.deepEqual(await store.copy(copies), copies.map(() => true));
    for (const { from, to } of copies) assert.ok(sameBytes((await store.read(to))!, FILES.get(from)!), to);
    assert.deepEqual(await store.copy([{ from: "absent", to: "new/none", sizeBytes: 1 }]), [false]);
    assert.equal(await store.size("new/none"), null);
    assert.deepEqual(await store.copy([{ from: "ab", to: "new/copy/digits", sizeBytes: 2 }], { replace: true }), [
      true,
    ]);
    assert.equal(text(await store.read("new/copy/digits")), "ab");
  },
  async "a listing from a name has every name from there on"(store) {
    const names = (await store.list("a", { from: "b.txt" })).map(({ name }) => name);
    assert.deepEqual(names.filter((name) => name >= "b.txt"), ["b.txt"]);
  },
  async "of several writers that race for a name, one wins"(store) {
    const results = await Promise.all([0, 1, 2, 3, 4].map((i) => store.create([object("race", `${i}`)])));
    assert.deepEqual(results.flat().sort(), ["created", "different", "different", "different", "different"]);
    assert.equal(text(await store.read("race")), `${results.flat().indexOf("created")}`);
  },
  async "content that fails leaves nothing to see, and nothing after it in order"(store) {
    const objects = [object("order/1", "1"), { path: "order/2", content: failing }, object("order/3", "3")];
    await assert.rejects(store.create(objects, { inOrder: true }));
    assert.deepEqual(await store.list("order"), [{ name: "1", isFolder: false }]);
    await assert.rejects(store.replace("order/1", failing));
    assert.equal(text(await store.read("order/1")), "1");
  },
  async "replace and delete work whether or not the object exists, with the lock or without"(store) {
    for (const isLocked of [false, true]) {
      const lock = isLocked ? await store.lock({ timeoutMs: 1000 }) : null;
      for (const path of ["pointer", "inventory/leaves/y.json"]) {
        for (const content of ["first", "second!"]) {
          await store.replace(path, toBytes(content));
          for (const folder of ["", "inventory/leaves"]) await store.list(folder);
          assert.deepEqual([text(await store.read(path)), await store.size(path)], [content, content.length]);
        }
        await store.delete([path, "absent"]);
        assert.equal(await store.size(path), null);
      }
      await lock?.release();
    }
  },
  async "nothing is written outside"(store) {
    await assert.rejects(store.create([object("../x", "")]), { failure: "damaged" });
    await assert.rejects(store.replace("../x", toBytes("")), { failure: "damaged" });
    await assert.rejects(store.delete(["../x"]), { failure: "damaged" });
    await assert.rejects(store.list(".."), { failure: "damaged" });
  },
  async "the lock has one holder, and a waiter says so once and then gets it or gives up"(store) {
    const first = await store.lock({ timeoutMs: 1000 });
    let waits = 0;
    await assert.rejects(store.lock({ timeoutMs: 300, onWait: () => waits++ }), { failure: "unfinished" });
    assert.equal(waits, 1);
    let isReleased = false;
    const onWait = () => {
      isReleased = true;
      first.release();
    };
    const second = await store.lock({ timeoutMs: 20_000, onWait });
    assert.ok(isReleased);
    await second.release();
  },
};

async function run(t: Deno.TestContext, store: Store) {
  for (const [name, check] of Object.entries({ ...READING, ...store.canWrite ? WRITING : {} })) {
    await t.step(name, () => check(store));
  }
}

Deno.test("a store in memory keeps the contract", (t) => run(t, new MemoryStore(new Map(FILES))));

Deno.test("a store on disk keeps the contract", async (t) => {
  using temp = tempFolder();
  await run(t, await openStore(writeFiles(temp.path, Object.fromEntries(FILES))));
});

Deno.test("a store on Azurite keeps the contract, under an awkward prefix", async (t) => {
  await using azurite = await startAzurite();
  const files = new Map([...FILES].map(([path, bytes]) => [`p é+/q/${path}`, bytes]));
  const container = await azurite.container(files.set("p é+/q2/neighbour", toBytes("")));
  await run(t, await openStore(`${azurite.origin}${container}/p é+/q/?${azurite.containerSas(container)}`));
});

minioTest("a store on MinIO keeps the contract, under an awkward prefix", async (t, minio) => {
  const files = new Map([...FILES].map(([path, bytes]) => [`p é+%41=/q/${path}`, bytes]));
  const bucket = await minio.bucket(files.set("p é+%41=/q2/neighbour", toBytes("")));
  await run(t, await storeAt({ url: `${bucket}/p é+%41=/q/`, env: minio.env }));
});

for (const honoursRange of [true, false]) {
  Deno.test(`a web host that ${honoursRange ? "honours" : "ignores"} Range keeps the reading half`, async (t) => {
    await using host = await staticHost(FILES);
    if (!honoursRange) {
      host.fault = ({ headers }, pass) => {
        delete headers.range;
        return pass();
      };
    }
    const store = await openStore(host.origin);
    await run(t, store);
    await assert.rejects(store.create([object("x", "")]), { failure: "refused" });
    await assert.rejects(store.list(""), { failure: "unfinished" });
    assert.ok(host.requests.every(({ method }) => method === "GET"));
  });
}
