#!/usr/bin/env node
// The `annals` command of the npm package. It runs the program in the Deno that the package depends on.
//
// Node takes longer to start than most commands take to finish. So the first run puts a line of shell script at the top
// of this file, and later runs go straight to Deno. That is no install script, since npm cannot install a git URL
// globally if it has one. Windows, and a package that is read-only, go through Node each time.

const { spawn, spawnSync } = require("node:child_process");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const { homedir } = require("node:os");
const { dirname, join, sep } = require("node:path");
const process = require("node:process");
const { isatty } = require("node:tty");

const isWindows = process.platform === "win32";
const top = dirname(__dirname);
const packed = join(top, "dist", "npm");
const denoFolder = dirname(require.resolve("deno/package.json"));
const installed = join(denoFolder, isWindows ? "deno.exe" : "deno");
// Where npm runs no install scripts, Deno's package has yet to put its program in place.
const deno = fs.existsSync(installed) ? installed : require("deno/install_api.cjs").runInstall();

/** Whether this is an installed copy that the user may write to. A clone that `npm link` points at is left alone. */
function mayChangePackage() {
  try {
    fs.accessSync(__dirname, fs.constants.W_OK);
    return top.split(sep).includes("node_modules");
  } catch {
    return false;
  }
}

function cacheFolder() {
  const installedAt = fs.statSync(join(top, "package.json")).ctimeMs;
  const install = createHash("sha256").update(`${top} ${installedAt}`).digest("hex").slice(0, 16);
  return join(process.env.XDG_CACHE_HOME ?? process.env.LOCALAPPDATA ?? join(homedir(), ".cache"), "annals", install);
}

/** The folder of the program as JavaScript. An install from git has none, so its first run makes it. */
function programFolder() {
  if (fs.existsSync(join(packed, "main.js"))) return packed;
  const folder = mayChangePackage() ? packed : cacheFolder();
  if (fs.existsSync(folder)) return folder;

  const draft = `${folder}.${process.pid}`;
  const flags = ["-A", "--quiet", "--no-config", "--no-lock", "--node-modules-dir=none"];
  const options = { stdio: ["ignore", "ignore", "inherit"], env: { ...process.env, DENO_NO_PACKAGE_JSON: "1" } };
  if (spawnSync(deno, ["run", ...flags, join(__dirname, "package.ts"), draft], options).status !== 0) process.exit(4);
  if (folder !== packed) fs.symlinkSync(dirname(denoFolder), join(draft, "node_modules"), "junction");
  try {
    fs.renameSync(draft, folder);
  } catch {
    // Another first run was quicker.
    fs.rmSync(draft, { recursive: true });
  }
  return folder;
}

/**
 * Makes this file a shell script that becomes `command`. To Node the new line is a string and a comment, so the file
 * still works where a package manager gives it to Node. It hands itself to Node if it has been moved or copied.
 */
function bypassNode(command) {
  if (command.some((word) => /[\n\r\u2028\u2029]/.test(word))) return;
  const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;
  const isInPlace = `[ "$0" -ef ${quoted(__filename)} ] && [ -x ${quoted(deno)} ] && [ -r ${quoted(command.at(-1))} ]`;
  const direct = `export DENO_NO_UPDATE_CHECK=1 && exec ${command.map(quoted).join(" ")} "$@"`;
  const head = `#!/bin/sh\n":" //; ${isInPlace} && ${direct}; exec node "$0" "$@"\n`;
  const draft = `${__filename}.${process.pid}`;
  try {
    const text = fs.readFileSync(__filename, "utf8");
    if (text.startsWith(head)) return;
    fs.writeFileSync(draft, head + text.replace(/^#!.*\n(":".*\n)?/, ""));
    fs.chmodSync(draft, fs.statSync(__filename).mode);
    fs.renameSync(draft, __filename);
  } catch {
    // The command works without it.
    fs.rmSync(draft, { force: true });
  }
}

/**
 * Starts `command` so that it cannot outlive this process. Windows ends Node's children with Node. Elsewhere a shell
 * waits on a pipe from here, and kills the program if the pipe closes with no line sent.
 */
function startTied(command, { ignoresHangUp }) {
  const env = { ...process.env, DENO_NO_UPDATE_CHECK: "1" };
  if (isWindows) return spawn(command[0], command.slice(1), { stdio: "inherit", env });
  const watch = `(trap "" HUP TERM; read -r line <&3 || kill -KILL $$) >/dev/null 2>&1 &`;
  const script = `${ignoresHangUp ? 'trap "" HUP; ' : ""}${watch} exec "$@" 3<&-`;
  const stdio = ["inherit", "inherit", "inherit", "pipe"];
  const child = spawn("/bin/sh", ["-c", script, "annals", ...command], { stdio, env });
  child.stdio[3].on("error", () => {});
  child.on("exit", () => child.stdio[3].write("\n"));
  return child;
}

const folder = programFolder();
const command = [deno, "run", ...require(join(folder, "flags.json")), join(folder, "main.js")];
if (!isWindows && folder === packed && mayChangePackage()) bypassNode(command);

// Node forgets that `nohup` had it ignore SIGHUP. But `nohup` also takes the output off the terminal, and that shows.
const ignoresHangUp = !isWindows && !isatty(1) && !isatty(2);
const child = startTied([...command, ...process.argv.slice(2)], { ignoresHangUp });
const passed = ["SIGINT", "SIGTERM", "SIGHUP"];
// A terminal sends Ctrl-C to both processes, and a second one would cut the program's clean-up short.
for (const name of passed) process.on(name, () => (name === "SIGINT" && isatty(0)) || child.kill(name));
child.on("error", (error) => {
  console.error(`annals: Cannot start ${deno}: ${error.message}`);
  process.exit(4);
});
child.on("exit", (code, signal) => {
  if (signal === null) process.exit(code);
  for (const name of passed) process.removeAllListeners(name);
  process.kill(process.pid, signal);
});
