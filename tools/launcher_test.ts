// The npm command, laid out as npm installs it.

import assert from "node:assert/strict";
import { chmodSync, cpSync, mkdirSync, symlinkSync } from "node:fs";
import { DiskStore } from "../lib/store/disk.ts";
import { ok, PROJECT, tempFolder, writeFiles } from "./testing/cli.ts";

const ignore = Deno.build.os === "windows";
const text = (bytes) => new TextDecoder().decode(bytes);
const run = (command, args, env = {}) => new Deno.Command(command, { args, env }).outputSync();

/** Outside `node_modules` the launcher leaves itself alone, as it does in a read-only prefix. */
function install(prefix, place) {
  const top = `${prefix}/${place}`;
  writeFiles(`${prefix}/node_modules/deno`, { "package.json": "{}" });
  symlinkSync(Deno.execPath(), `${prefix}/node_modules/deno/deno`);
  assert.ok(run(Deno.execPath(), ["run", "-A", `${PROJECT}tools/package.ts`, `${top}/dist/npm`]).success);
  for (const name of ["package.json", "tools/launcher.cjs"]) cpSync(PROJECT + name, `${top}/${name}`);
  chmodSync(`${top}/tools/launcher.cjs`, 0o755);
  mkdirSync(`${prefix}/bin`);
  symlinkSync(`${top}/tools/launcher.cjs`, `${prefix}/bin/annals`);
  return `${prefix}/bin/annals`;
}

/** Starts a command, and returns once it says that it waits for the lock. */
async function waiting([command, ...args]) {
  const child = new Deno.Command(command, { args, stdin: "null", stdout: "null", stderr: "piped" }).spawn();
  const reader = child.stderr.getReader();
  assert.match(text((await reader.read()).value), /Waiting for another writer/);
  /** The pipe closes only when the last process that has it is gone. */
  const allGone = async () => {
    while (!(await reader.read()).done);
    return await child.status;
  };
  return { child, allGone };
}

for (const [way, place] of [["straight to Deno", "node_modules/annals"], ["through Node", "annals"]]) {
  Deno.test(
    `going ${way}, the work dies with the command, and survives a hang-up under nohup`,
    { ignore },
    async () => {
      using temp = tempFolder();
      const annals = install(`${temp.path}/it's a $prefix`, place);
      const catalog = `${temp.path}/c`;
      assert.ok(run(annals, ["init", catalog]).success);
      assert.equal(run(annals, ["no-such-command"]).code, 2);
      assert.equal(run(annals, ["--version"], { PATH: "/nowhere" }).success, place !== "annals");
      // Some package managers give the file to Node, whatever its first line says.
      assert.match(text(run("node", [annals, "--version"]).stdout), /^annals \d/);

      const lock = await new DiskStore(catalog).lock({ timeoutMs: 9000 });
      const sealing = (
        product,
      ) => [annals, "seal", catalog, product, writeFiles(`${temp.path}/${product}`, { a: "1" })];
      const [killed, hungUp] = await Promise.all([waiting(sealing("killed")), waiting(["nohup", ...sealing("kept")])]);
      hungUp.child.kill("SIGHUP");
      killed.child.kill("SIGKILL");
      await killed.allGone();
      await lock.release();
      assert.equal((await hungUp.allGone()).code, 0);
      const { stdout } = await ok(["ls", catalog]);
      assert.match(stdout, /kept/);
      assert.doesNotMatch(stdout, /killed/);
    },
  );
}

Deno.test("a copy of an installed prefix runs its own program", { ignore }, () => {
  using temp = tempFolder();
  assert.ok(run(install(`${temp.path}/old`, "node_modules/annals"), ["--version"]).success);
  cpSync(`${temp.path}/old`, `${temp.path}/new`, { recursive: true });
  const top = `${temp.path}/new/node_modules/annals`;
  writeFiles(top, { "dist/npm/main.js": 'console.log("the copy")' });
  for (const _ of ["first", "second"]) assert.equal(text(run(`${top}/tools/launcher.cjs`, []).stdout), "the copy\n");
});
