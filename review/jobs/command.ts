/** The worker that is a command: a new process in an empty folder for each job. */

import { type ChildProcess, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import process from "node:process";
import { unfinished } from "../../lib/base/errors.ts";
import { concat } from "../../lib/base/bytes.ts";
import { makeTemporaryFolder, removeTemporaryFolder } from "../../lib/base/local.ts";
import { stopSignals } from "../../lib/base/interrupt.ts";
import { DETAIL_CHARS, type Worker, WorkerFailure } from "./job.ts";

const MAX_REPLY_BYTES = 4 * 1024 * 1024;
const IS_WINDOWS = Deno.build.os === "windows";

/** The exit codes with which a POSIX shell says that it could not start the command. `cmd.exe` has none of its own. */
const NOT_STARTED = IS_WINDOWS ? [] : [126, 127];

/** Each worker that is running, with its folder. */
const running = new Map<ChildProcess, string>();
const stopListeners = (IS_WINDOWS ? [] : stopSignals()).map(([signal, code]) => ({
  signal,
  listener(): void {
    for (const [child, folder] of running) {
      kill(child);
      removeTemporaryFolder(folder);
    }
    Deno.exit(code);
  },
}));

/** `command` with each word that names a file from here made absolute, since the worker starts somewhere else. */
export function anchorPaths(command: string, folder: string): string {
  return command.replace(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g, (word) => {
    const name = word.replace(/^(["'])(.*)\1$/s, "$2");
    // A lone dot is jq's filter more often than it is a folder.
    if (!/[./\\]/.test(name) || !/\w/.test(name) || !existsSync(resolve(folder, name))) return word;
    const path = resolve(folder, name);
    return IS_WINDOWS ? `"${path}"` : `'${path.replaceAll("'", `'\\''`)}'`;
  });
}

/** Ends a worker and, since it leads its own process group, whatever it started. */
function kill(child: ChildProcess): void {
  try {
    if (IS_WINDOWS) spawn("taskkill", ["/pid", String(child.pid), "/t", "/f"], { stdio: "ignore" });
    else process.kill(-child.pid!, "SIGKILL");
  } catch {
    child.kill("SIGKILL");
  }
}

/** A worker in its own process group does not hear Ctrl-C, so annals passes it on while any is running. */
function track(child: ChildProcess, folder: string): () => void {
  if (running.size === 0) stopListeners.forEach(({ signal, listener }) => Deno.addSignalListener(signal, listener));
  running.set(child, folder);
  return () => {
    running.delete(child);
    if (running.size > 0) return;
    stopListeners.forEach(({ signal, listener }) => Deno.removeSignalListener(signal, listener));
  };
}

function replyOf(child: ChildProcess, signal: AbortSignal): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Uint8Array[] = [];
    let sizeBytes = 0;
    let detail = "";
    child.stdout!.on("data", (chunk: Uint8Array) => {
      sizeBytes += chunk.length;
      if (sizeBytes > MAX_REPLY_BYTES) reject(new WorkerFailure("the worker printed more than 4 MiB"));
      else chunks.push(chunk);
    });
    child.stderr!.setEncoding("utf8").on("data", (text: string) => detail = (detail + text).slice(-DETAIL_CHARS));
    signal.addEventListener("abort", () => reject(signal.reason));
    child.on("error", (error: Error) => reject(unfinished(`Cannot start the worker: ${error.message}`)));
    child.on("close", (code: number | null) => {
      const printed = new TextDecoder().decode(concat(chunks));
      detail = detail.trim() || printed.trim().slice(-DETAIL_CHARS);
      if (code === 0 && printed.trim()) resolve(printed);
      else if (code === 0) reject(new WorkerFailure("the worker printed nothing", { detail }));
      else if (NOT_STARTED.includes(code!)) reject(unfinished(`Cannot start the worker: ${detail}`));
      else reject(new WorkerFailure(`the worker ${code === null ? "was killed" : `exited with ${code}`}`, { detail }));
    });
  });
}

/** A worker that gives the shell `command` one job on stdin, and takes its stdout as the reply. */
export function commandWorker(command: string): Worker {
  const anchored = anchorPaths(command, Deno.cwd());
  return async (job, signal) => {
    const folder = makeTemporaryFolder("annals-job-");
    const env = { ...Deno.env.toObject(), PWD: folder, OLDPWD: folder, INIT_CWD: folder };
    const child = spawn(anchored, { shell: true, cwd: folder, env, detached: !IS_WINDOWS });
    const untrack = track(child, folder);
    const exited = new Promise((resolve) => child.on("exit", resolve).on("error", resolve));
    try {
      // A worker may exit without reading its job; its exit code tells the rest.
      child.stdin.on("error", () => {}).end(JSON.stringify(job) + "\n");
      return await replyOf(child, signal);
    } catch (error) {
      kill(child);
      await exited;
      for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
      throw error;
    } finally {
      untrack();
      removeTemporaryFolder(folder);
    }
  };
}
