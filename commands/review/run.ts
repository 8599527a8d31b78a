import { usage } from "../../lib/base/errors.ts";
import { commandWorker } from "../../review/jobs/command.ts";
import type { DispatchOptions, Progress } from "../../review/jobs/dispatch.ts";
import { endpointWorker } from "../../review/jobs/endpoint.ts";
import { describePause } from "../../review/jobs/provider.ts";
import { publish, work } from "../../review/run/advance.ts";
import type { Call } from "../cli/command.ts";
import { printState, warnOfDiscards, withRun } from "./shared.ts";

const DEFAULT_JOBS = 4;
const DEFAULT_TIMEOUT_SECONDS = 600;
const MAX_TIMEOUT_SECONDS = 86_400;

/** How often progress is printed when stderr is a file. */
const LOG_EVERY_MS = 10_000;

function workerOf(call: Call): Pick<DispatchOptions, "worker" | "source"> | null {
  const [command, url, model] = ["worker", "endpoint", "model"].map((flag) => call.text(flag));
  if (command === undefined && url === undefined && model === undefined) return null;
  if (command?.trim() && !url && !model) return { worker: commandWorker(command), source: "command" };
  if (!command && url && model) {
    return { worker: endpointWorker({ url, model, key: call.host.env("ANNALS_API_KEY") }), source: `model ${model}` };
  }
  throw usage("Cannot choose a worker: give either --worker CMD, or both --endpoint URL and --model NAME");
}

function limitsOf(call: Call): Pick<DispatchOptions, "concurrency" | "timeoutMs"> {
  const concurrency = call.count("jobs") ?? DEFAULT_JOBS;
  const seconds = call.count("timeout") ?? DEFAULT_TIMEOUT_SECONDS;
  if (concurrency === 0) throw usage("Cannot use --jobs: it must be at least 1, received 0");
  if (seconds === 0 || seconds > MAX_TIMEOUT_SECONDS) {
    throw usage(`Cannot use --timeout: it must be from 1 to ${MAX_TIMEOUT_SECONDS}, received ${seconds}`);
  }
  return { concurrency, timeoutMs: seconds * 1000 };
}

function describe({ done, total, parked, etaMs }: Progress): string {
  const seconds = Math.ceil((etaMs ?? 0) / 1000);
  const eta = etaMs === null ? "unknown" : seconds < 120 ? `${seconds}s` : `${Math.round(seconds / 60)} min`;
  return `${done - parked}/${total} done, ${parked} parked, ETA ${eta}`;
}

function listeners({ out, host }: Call): Pick<DispatchOptions, "onProgress" | "onRejected" | "onPause"> {
  let loggedAtMs = -Infinity;
  return {
    onProgress(task, progress): void {
      const line = `${task.contract.kind} jobs: ${describe(progress)}`;
      const isEdge = progress.done === 0 || progress.done === progress.total;
      if (!isEdge && (host.stderr.isTerminal || performance.now() - loggedAtMs < LOG_EVERY_MS)) {
        return out.progress(line);
      }
      loggedAtMs = performance.now();
      out.warn(line);
    },
    onPause: (failure, pauseMs) => out.warn(describePause(failure, pauseMs)),
    onRejected(task, { problems, detail, isLast }): void {
      const reasons = problems.map(({ message }) => message).join("; ");
      out.warn(`${task.id}: ${reasons}${detail && ` (${detail})`}; ${isLast ? "parked" : "trying again"}`);
    },
  };
}

/** How the command line says to get jobs answered. Null if it names no worker. */
export function dispatchOptionsOf(call: Call): DispatchOptions | null {
  const [worker, limits] = [workerOf(call), limitsOf(call)];
  return worker && { ...worker, ...limits, ...listeners(call) };
}

/** `annals review run`. */
export async function run(call: Call): Promise<void> {
  const options = dispatchOptionsOf(call);
  await withRun(call, async (session, state) => {
    const parkFailed = call.has("park-failed");
    if (options) state = await work(session, { ...options, parkFailed, state, onDiscard: warnOfDiscards(call) });
    else await publish(session, { state });
    await printState(call, { session, state });
  });
}
