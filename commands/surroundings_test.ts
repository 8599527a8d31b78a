/** The commands where catalogs are really kept: shared folders, odd file systems, busy hosts, and scripts. */

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { startAzurite } from "../tools/testing/azurite.ts";
import { copySample } from "../tools/testing/catalogs.ts";
import { ANNALS, annals, ok, spawn, tempFolder, writeFiles } from "../tools/testing/cli.ts";
import { proxyTo } from "../tools/testing/proxy.ts";
import { Output } from "./cli/output.ts";
import { COMMANDS } from "./table.ts";

const posix = { ignore: Deno.build.os === "windows" };
const modeOf = (path: string) => (Deno.statSync(path).mode! & 0o7777).toString(8);
const below = (
  folder: string,
) => [folder, ...readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`)];

async function withUmask(umask: string, argv: string[]) {
  const args = ["-c", `umask ${umask}; exec "$@"`, "sh", ...ANNALS, ...argv];
  const { code, stderr } = await new Deno.Command("/bin/sh", { args }).output();
  assert.equal(code, 0, new TextDecoder().decode(stderr));
}

/** Makes a system call fail with this code, to the end of the block. */
function failing(owner: object, name: string, code: string) {
  const real = owner[name];
  owner[name] = () => {
    throw Object.assign(new Error(code), { code });
  };
  return { [Symbol.dispose]: () => void (owner[name] = real) };
}

for (const [umask, folderMode, fileMode] of [["077", "2770", "660"], ["000", "700", "600"]]) {
  Deno.test(`with a umask of ${umask}, new objects follow a catalog of ${folderMode}`, posix, async () => {
    using temp = tempFolder();
    const catalog = `${temp.path}/catalog`;
    await ok(["init", catalog]);
    Deno.removeSync(`${catalog}/LOCK`);
    const wanted = (path: string) => Deno.statSync(path).isFile ? fileMode : folderMode;
    const gid = Deno.uid() === 0 ? 4321 : Deno.gid();
    for (const path of below(catalog)) {
      Deno.chownSync(path, null, gid);
      Deno.chmodSync(path, parseInt(wanted(path), 8));
    }
    await withUmask(umask, ["seal", catalog, "p", writeFiles(`${temp.path}/in`, { "sub/a.csv": "1\n" })]);
    await withUmask(umask, ["config", catalog, "grace", "2h"]);
    for (const path of below(catalog)) {
      // An edition's files may be read-only.
      const mode = /\/products\/.*\.(csv|json)$/.test(path) ? modeOf(path).replaceAll("4", "6") : modeOf(path);
      assert.deepEqual([path, mode, Deno.statSync(path).gid], [path, wanted(path), gid]);
    }
  });
}

Deno.test("a replaced file keeps its mode", posix, async () => {
  using temp = tempFolder();
  const [catalog, file] = [`${temp.path}/catalog`, `${writeFiles(temp.path, { "out.ttl": "old" })}/out.ttl`];
  await ok(["init", catalog]);
  for (const mode of ["600", "664"]) {
    for (const path of [file, `${catalog}/CURRENT`]) Deno.chmodSync(path, parseInt(mode, 8));
    await ok(["export", catalog, "--include-embargoed", "-o", file]);
    await ok(["embargo", catalog, mode === "600" ? "on" : "off"]);
    assert.deepEqual([modeOf(file), modeOf(`${catalog}/CURRENT`)], [mode, mode]);
  }
  assert.notEqual(Deno.readTextFileSync(file), "old");
});

Deno.test("a share that cannot flush works, with one notice, and a failed flush does not", async () => {
  using temp = tempFolder();
  const catalog = `${temp.path}/catalog`;
  await ok(["init", catalog]);
  for (const code of ["EINVAL", "ENOTSUP", "EIO"]) {
    using _ = failing(Deno.FsFile.prototype, "sync", code);
    const ran = await annals(["seal", catalog, "p", writeFiles(`${temp.path}/${code}`, { a: code, b: "2" })]);
    assert.deepEqual(
      [ran.code, ran.stderr.match(/cannot be asked to flush/g)?.length],
      code === "EIO" ? [4, undefined] : [0, 1],
    );
  }
  await ok(["verify", catalog]);
});

Deno.test("a disk with no hard links is named as the cause before anything is written", async () => {
  using temp = tempFolder();
  const catalog = `${temp.path}/catalog`;
  await ok(["init", catalog]);
  const input = writeFiles(`${temp.path}/in`, { a: "1" });
  const empty = writeFiles(`${temp.path}/empty`, {});
  const before = below(temp.path);
  using _ = failing(Deno, "linkSync", "EPERM");
  for (const argv of [["init", empty], ["seal", catalog, "p", input]]) {
    const { code, stderr } = await annals(argv);
    assert.deepEqual([code, /has no hard links/.test(stderr), below(temp.path)], [4, true, before]);
  }
  await ok(["verify", catalog]);
  await ok(["keygen", "example.org/key", `${temp.path}/key`]);
});

Deno.test("Azure is waited for through 503s, and Ctrl-C frees the lease", posix, async () => {
  await using azurite = await startAzurite();
  await using proxy = await proxyTo(azurite.origin);
  const url = `${proxy.origin}${await azurite.container(new Map())}?${azurite.sas()}`;
  await ok(["init", url]);
  let busy = 6;
  proxy.fault = (_, pass) => busy-- > 0 ? { status: 503, headers: { "x-ms-error-code": "ServerBusy" } } : pass();
  await ok(["embargo", url, "on"]);

  const { child, done } = spawn(["embargo", url, "off"]);
  proxy.fault = ({ method, url }, pass) => {
    if (method !== "PUT" || !url.pathname.includes("/history/")) return pass();
    child.kill("SIGINT");
    return done.then(() => null);
  };
  const { code, stderr } = await done;
  assert.deepEqual([code, stderr], [130, ""]);
  proxy.fault = null;
  await ok(["embargo", url, "off", "--lock-timeout", "0s"]);
});

Deno.test("an object or a description past its limit is refused", async () => {
  using temp = tempFolder();
  const catalog = `${temp.path}/catalog`;
  await ok(["init", catalog]);
  const describe = (text: string) => annals(["describe", catalog, `${writeFiles(temp.path, { d: text })}/d`]);
  const dense = `[${"{},".repeat(2e6)}{}]`;
  for (const value of [`${"[".repeat(96)}${"0,".repeat(3e6)}0${"]".repeat(96)}`, dense]) {
    const { code, stderr } = await describe(`{"a":{"b":${value}}}`);
    assert.deepEqual([code, /than the limit for its size/.test(stderr)], [3, true]);
  }
  assert.equal(
    (await describe(JSON.stringify({ a: { notes: "x".repeat(6e6), codes: Array(1e4).fill({ id: 1 }) } }))).code,
    0,
  );
  await ok(["verify", catalog]);

  writeFiles(catalog, { CURRENT: dense });
  const { code, json } = await annals(["verify", catalog, "--json"]);
  assert.equal(code, 1);
  assert.match(json().findings[0].message, /CURRENT: the limit is 1 MiB/);
});

Deno.test("with --json, every command's failure is a JSON error with a stable code", async () => {
  using temp = tempFolder();
  const failure = async (argv: string[]) => {
    const { code, stderr, json } = await annals([...argv, "--json"]);
    assert.deepEqual([json().error.exit_code, `annals: ${json().error.message}\n`], [code, stderr]);
    return json().error.code;
  };
  for (const { name } of COMMANDS) assert.equal(await failure([...name.split(" "), "--no-such-flag"]), "usage");
  assert.equal(await failure(["no-such-command"]), "usage");
  assert.equal(await failure(["log", temp.path]), "unfinished");
  assert.ok(await failure(["review", "status", temp.path]));
  await ok(["init", temp.path]);
  assert.equal(await failure(["init", temp.path]), "refused");
  assert.equal((await annals(["log", "--", temp.path, "--json"])).stdout, "");
  Deno.removeSync(`${temp.path}/CURRENT`);
  assert.equal(await failure(["show", temp.path]), "damaged");
  assert.equal((await annals(["verify", temp.path, "--json"])).json().ok, false);
});

Deno.test("a JSON error follows JSON lines, and never a document or a file's bytes", () => {
  const after = (print: (out: Output) => void) => {
    let text = "";
    const stdout = { isTerminal: false, write: (bytes: Uint8Array) => void (text += new TextDecoder().decode(bytes)) };
    const out = new Output({ stdout, stderr: stdout, env: () => undefined });
    print(out);
    out.jsonError({ code: "damaged", exit_code: 1, message: "" });
    return text;
  };
  assert.equal(after((out) => out.line("{}")), '{}\n{"error":{"code":"damaged","exit_code":1,"message":""}}\n');
  assert.deepEqual([after((out) => out.json({})), after((out) => out.bytes("a,b"))], ["{}\n", "a,b"]);
});

Deno.test("--since after --until is wrong usage, and 6m is shown as minutes", async () => {
  using temp = tempFolder();
  copySample(temp.path);
  await ok(["migrate", temp.path]);
  for (const command of ["log", "export"]) {
    for (const [early, late] of [["2", "5"], ["2025-02-01", "2025-03-01"], ["2", "2030-01-01"], ["2000-01-01", "5"]]) {
      assert.equal((await annals([command, temp.path, "--since", late, "--until", early])).code, 2);
      await ok([command, temp.path, "--since", early, "--until", late]);
    }
  }
  assert.match((await ok(["config", temp.path, "expire_after", "6m"])).stdout, /6m +\(6 minutes\)/);
  assert.match((await ok(["prune", temp.path, "--retire-after", "6m", "--dry-run"])).stderr, /6m is 6 minutes/);
});

Deno.test("a file that grows once a seal has listed it is not taken for unchanged, among few files or many", async () => {
  for (const count of [2, 2000]) {
    using temp = tempFolder();
    const files = Object.fromEntries(Array.from({ length: count }, (_, i) => [`${i}.txt`, `${i}`]));
    const [catalog, source] = [`${temp.path}/catalog`, writeFiles(`${temp.path}/source`, files)];
    await ok(["init", catalog]);
    await ok(["seal", catalog, "p", source]);
    const { openSync } = Deno;
    Deno.openSync = (path, options) => {
      if (/source.1\.txt$/.test(path)) Deno.writeTextFileSync(path, "1 and more");
      return openSync(path, options);
    };
    const { code, stderr } = await annals(["seal", catalog, "p", source]).finally(() => Deno.openSync = openSync);
    assert.match(stderr, /1\.txt: it changed while it was being read/, `${count} files`);
    assert.equal(code, 4);
  }
});
