/** A seal of so many files that their file system is flushed whole, with the C library's calls replaced. */

import assert from "node:assert/strict";
import { tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { DiskStore, init, seal, verify } from "../mod.ts";

const FILES = 1000;
const [EXT4, NFS] = [0xef53, 0x6969];
const onLinux = { ignore: Deno.build.os !== "linux" };

interface System {
  type?: number;
  release?: string;
  failing?: "syncfs" | "fsync";
}

/** Seals on such a system. Each call is noted with how many files were there, and whether the version was. */
async function sealOn({ type = EXT4, release = "5.17.0", failing }: System) {
  using temp = tempFolder();
  const store = new DiskStore(`${temp.path}/c`);
  await init(store, { actor: "test" });
  const names = Array.from({ length: FILES }, (_, i) => [`${i}.csv`, `${i}`]);
  const folder = writeFiles(`${temp.path}/d`, Object.fromEntries(names));
  const head = () => Deno.readTextFileSync(`${store.folder}/CURRENT`);
  const [before, calls] = [head(), [] as string[]];
  let [opened, fileFlushes] = ["", 0];
  const note = (name: string) => {
    calls.push(`${name} ${[...Deno.readDirSync(opened)].length}${head() === before ? "" : " too late"}`);
    return name === failing ? -1 : 0;
  };
  const symbols = {
    open(path: Uint8Array) {
      opened = new TextDecoder().decode(path.subarray(0, -1));
      return note("open");
    },
    fstatfs(_: number, info: Uint32Array) {
      info[0] = type;
      return 0;
    },
    syncfs: () => note("syncfs"),
    fsync: () => note("fsync"),
    close() {},
  };
  const [{ dlopen, osRelease }, { sync }] = [Deno, Deno.FsFile.prototype];
  Object.assign(Deno, { dlopen: () => ({ symbols, close() {} }), osRelease: () => release });
  Deno.FsFile.prototype.sync = () => Promise.resolve(void fileFlushes++);
  try {
    const error = await seal(store, { actor: "test", sources: [{ productId: "p", folder }] }).then(
      () => null,
      (e) => e,
    );
    assert.deepEqual((await verify(store)).findings.filter(({ severity }) => severity === "error"), []);
    return { error, calls, flushedEach: fileFlushes >= FILES, isCommitted: head() !== before };
  } finally {
    Object.assign(Deno, { dlopen, osRelease });
    Deno.FsFile.prototype.sync = sync;
  }
}

Deno.test("a file system is watched before the first file, and flushed before the commit", onLinux, async () => {
  const calls = ["open 0", `syncfs ${FILES}`, `fsync ${FILES}`];
  assert.deepEqual(await sealOn({}), { error: null, calls, flushedEach: false, isCommitted: true });
});

Deno.test("a failed flush of the file system fails the seal", onLinux, async () => {
  for (const failing of ["syncfs", "fsync"] as const) {
    const { error, isCommitted } = await sealOn({ failing });
    assert.match(error.message, /^Cannot flush .*: a write to its file system failed/);
    assert.deepEqual([error.failure, isCommitted], ["unfinished", false]);
  }
});

Deno.test("each file is flushed on a share, and where the kernel would not report a failure", onLinux, async () => {
  for (const system of [{ type: NFS }, { release: "5.16.20-generic" }]) {
    const { calls, ...rest } = await sealOn(system);
    assert.deepEqual(rest, { error: null, flushedEach: true, isCommitted: true });
    assert.deepEqual(calls.filter((call) => call.includes("sync")), []);
  }
});
