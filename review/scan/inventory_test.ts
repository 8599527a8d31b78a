import assert from "node:assert/strict";
import { deflateSync } from "node:zlib";
import { makeScanRoom } from "../../tools/bench/scan_room.ts";
import { sha256 } from "../../lib/base/hash.ts";
import { walkFolder } from "../../lib/base/folder_walk.ts";
import { emailOf, pdfOf, showText, zipOf } from "../../testdata/review-formats/build.ts";
import { annals, ok, tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { RunFiles } from "../base/files.ts";
import { inventoryRoom } from "./inventory.ts";
import { changedSources, misreadSources, readSource } from "./source.ts";
import { loadSurface, textPath } from "./stored.ts";

function roomOf(files: Record<string, string | Uint8Array>) {
  const temp = tempFolder();
  const [room, run] = [writeFiles(`${temp.path}/room`, files), new RunFiles(`${temp.path}/run`)];
  return { ...temp, room, run, scan: async (options = {}) => (await inventoryRoom(room, run, options)).manifest };
}

const contentsOf = (folder: string) =>
  walkFolder(folder).filter(({ name }) => name !== "journal.jsonl").map((
    { name, path },
  ) => [name, sha256(Deno.readFileSync(path))]).sort();

Deno.test("every file has a row, whatever its name, and copies share an id", async () => {
  using t = roomOf({
    ".hidden": "Note",
    "Société/BAIL.PDF": pdfOf([showText("Lease")]),
    "a.docx": "Note",
    "empty.txt": "",
  });
  const { documents, counts } = await t.scan();
  assert.deepEqual(documents.map(({ path, format, readability }) => [path.normalize(), format, readability]), [
    [".hidden", "text", "native"],
    ["Société/BAIL.PDF", "pdf", "native"],
    ["a.docx", "text", "native"],
    ["empty.txt", "unknown", "suspect"],
  ]);
  assert.deepEqual([documents[0]!.id, counts.documents, counts.distinct], [`sha256:${sha256("Note")}`, 4, 3]);
  assert.equal((await loadSurface(t.run, documents[1]!)).text, "Lease");
});

Deno.test("an e-mail's attachments are documents with their own ids, at any depth and under safe names", async () => {
  const inner = emailOf("Inner", [["lease.txt", "LEASE"]]);
  using t = roomOf({ "m.eml": emailOf("Outer", [["../x", "One"], ["../x", "Two"], ["fwd.eml", inner]]) });
  const manifest = await t.scan();
  const { documents } = manifest;
  assert.deepEqual(documents.map(({ path }) => path), [
    "m.eml",
    "m.eml/.._x",
    "m.eml/2-.._x",
    "m.eml/fwd.eml",
    "m.eml/fwd.eml/lease.txt",
  ]);
  assert.deepEqual([documents[4]!.id, documents[4]!.attached_to], [
    `sha256:${sha256("LEASE")}`,
    `sha256:${sha256(inner)}`,
  ]);
  for (const document of documents) assert.equal(`sha256:${sha256(await readSource(t.room, document))}`, document.id);
  assert.deepEqual(await t.scan(), manifest);
});

Deno.test("text is extracted once, and an edit is seen even with the same size and time", async () => {
  using t = roomOf({ "a.txt": "shall pay", "b.txt": "stays" });
  const before = await t.scan();
  const kept = `${t.run.folder}/${textPath(before.documents[1]!.id)}`;
  Deno.utimeSync(kept, 1_000, 1_000);
  const { mtime } = Deno.statSync(`${t.room}/a.txt`);
  writeFiles(t.room, { "a.txt": "shant pay", "c.txt": "new" });
  Deno.utimeSync(`${t.room}/a.txt`, mtime!, mtime!);
  assert.deepEqual(await changedSources(t.room, before), ["a.txt", "c.txt"]);
  await assert.rejects(readSource(t.room, before.documents[0]!), /changed or removed/);

  const after = await t.scan();
  assert.equal((await loadSurface(t.run, after.documents[0]!)).text, "shant pay");
  assert.equal(Deno.statSync(kept).mtime!.getTime(), 1_000_000);
  assert.equal((await t.run.list("text")).length, 3);
});

Deno.test("edited text is refused, a scan restores it, and a forged row is found by reading again", async () => {
  using t = roomOf({ "a.txt": "shall not pay" });
  const manifest = await t.scan();
  const document = manifest.documents[0]!;
  await t.run.write(textPath(document.id), (await t.run.readText(textPath(document.id)))!.replace(" not", ""));
  await assert.rejects(loadSurface(t.run, document), /changed after the scan/);
  assert.deepEqual(await t.scan(), manifest);
  assert.equal((await loadSurface(t.run, document)).text, "shall not pay");
  assert.deepEqual(await misreadSources(t.room, manifest), []);
  assert.deepEqual(await misreadSources(t.room, { ...manifest, documents: [{ ...document, text_sha256: "0" }] }), [
    "a.txt",
  ]);
});

Deno.test(
  "a link is read only if it leads to a file in the room",
  { ignore: Deno.build.os === "windows" },
  async () => {
    using t = roomOf({ "a.txt": "Inside" });
    writeFiles(t.path, { "outside.txt": "Outside" });
    const links = { in: "a.txt", loop: ".", nowhere: "gone", out: "../outside.txt", self: "self" };
    for (const [name, target] of Object.entries(links)) Deno.symlinkSync(target, `${t.room}/${name}`);
    const manifest = await t.scan();
    assert.deepEqual(manifest.documents.map(({ text_yield }) => text_yield), [6, 6, 0, 0, 0, 0]);
    assert.ok(manifest.documents.slice(2).every(({ reason }) => reason));
    assert.deepEqual(await changedSources(t.room, manifest), []);
  },
);

Deno.test("a scan never writes into the room, or into a folder that is not a run", async () => {
  using t = roomOf({ "a.txt": "Text" });
  writeFiles(`${t.path}/other`, { "manifest.json": "mine" });
  const before = contentsOf(t.path);
  for (const run of [t.room, `${t.room}/new/run`, t.path, `${t.path}/other`]) {
    assert.equal((await annals(["review", "scan", t.room, run])).code, 3, run);
  }
  assert.equal((await annals(["review", "scan", `${t.path}/absent`, t.run.folder])).code, 2);
  assert.deepEqual(contentsOf(t.path), before);
});

Deno.test("an oversized file is hashed and parked", async () => {
  using t = roomOf({ "big.txt": "" });
  Deno.truncateSync(`${t.room}/big.txt`, 256 * 1024 * 1024 + 1);
  assert.match((await t.scan()).documents[0]!.reason!, /limit is 256 MiB/);
});

Deno.test("a parser that hangs or swells parks its own document, and no other", async () => {
  const endless = pdfOf([deflateSync(new Uint8Array(100_000_000).fill(32), { level: 1 })]);
  using t = roomOf({ "a.pdf": endless, "b.txt": "Fine" });
  const [slow] = (await t.scan({ timeoutMs: 1, jobs: 1 })).documents;
  assert.deepEqual([slow!.readability, slow!.reason], ["suspect", "reading it took over 0.001 s"]);
  const { documents } = await t.scan({ memoryBytes: 128 * 1024 * 1024, jobs: 2 });
  assert.deepEqual(documents.map(({ reason }) => reason), ["reading it took over 128 MiB of memory", null]);
});

Deno.test("a run has the same bytes at any number of jobs, and after a second scan", async () => {
  using t = roomOf({});
  makeScanRoom(t.room, { count: 40 });
  const scan = async (run: string, jobs: string) =>
    (await ok(["review", "scan", t.room, `${t.path}/${run}`, "--jobs", jobs, "--json"])).json();
  const { counts, absent } = await scan("one", "1");
  assert.deepEqual([counts.native, absent], [40, 0]);
  await scan("three", "3");
  await scan("three", "2");
  assert.deepEqual(contentsOf(`${t.path}/three`), contentsOf(`${t.path}/one`));
});

Deno.test("looking at a room does not change it: lock files and folder notes are no documents", async () => {
  using t = roomOf({ "a.txt": "Lease", "~$large.txt": "Lease ".repeat(1000), ".Trashes/b.txt": "Order" });
  const before = await t.scan();
  assert.equal(before.documents.length, 3);
  const litter = ["~$a.txt", ".~lock.a.txt#", "._a.txt", "sub/.DS_Store", "Thumbs.db", "desktop.ini"];
  const files = Object.fromEntries(litter.map((name) => [name, "x"]));
  writeFiles(t.room, files);
  assert.deepEqual(await t.scan(), before);
  // As 0.1.0 listed it, before the document was closed.
  const old = { ...before, documents: [...before.documents, { ...before.documents[0]!, path: "~$gone.txt" }] };
  for (const manifest of [before, old]) {
    assert.deepEqual([await changedSources(t.room, manifest), await misreadSources(t.room, manifest)], [[], []]);
  }
  writeFiles(t.room, { "z.zip": zipOf({ ...files, "c.txt": "Order" }) });
  assert.deepEqual((await t.scan()).documents.map(({ path }) => path).filter((path) => path.startsWith("z")), [
    "z.zip",
    "z.zip/c.txt",
  ]);
});

Deno.test("status says that a document has arrived since the scan", async () => {
  using t = roomOf({ "a.txt": "Lease" });
  await ok(["review", "scan", t.room, t.run.folder]);
  assert.equal((await ok(["review", "status", t.run.folder])).stderr, "");
  writeFiles(t.room, { "late.txt": "Order" });
  assert.match((await ok(["review", "status", t.run.folder])).stderr, /late.txt was changed, added or removed/);
});
