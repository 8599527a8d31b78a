/** What must be undone before the process ends at Ctrl-C. The library never listens for a signal unless it is told to. */

import { sleep } from "./concurrent.ts";
import { tryOrNull } from "./errors.ts";
import { readLocalText } from "./local.ts";

const MAX_CLEANUP_MS = 3000;

const cleanUps = new Set<() => Promise<void>>();
let isHandling = false;
let ending: Promise<never> | null = null;

/** Whether `nohup` started this process. Only Linux tells, but `nohup` also takes the output off the terminal. */
function ignoresHangUp(): boolean {
  const ignored = /^SigIgn:.*(\w)$/m.exec(tryOrNull(() => readLocalText("/proc/self/status")) ?? "")?.[1];
  return ignored ? parseInt(ignored, 16) % 2 === 1 : !Deno.stdout.isTerminal() && !Deno.stderr.isTerminal();
}

/** The signals that end annals, each with the exit code that a shell gives. To listen for SIGHUP would undo `nohup`. */
export function stopSignals(): [Deno.Signal, number][] {
  if (Deno.build.os === "windows") return [["SIGINT", 130]];
  return ignoresHangUp() ? [["SIGINT", 130], ["SIGTERM", 143]] : [["SIGINT", 130], ["SIGTERM", 143], ["SIGHUP", 129]];
}

/** Lets {@link onInterrupt} listen for signals, and end the process. Only a program's entry point may call it. */
export function handleInterrupts(): void {
  isHandling = true;
}

/** Never resolves once a signal has come, so that a failure that the clean-up causes is not reported. */
export function unlessInterrupted(): Promise<void> {
  return ending ?? Promise.resolve();
}

/** Runs `cleanUp` if the process is interrupted before the result is called. At other times a signal ends it at once. */
export function onInterrupt(cleanUp: () => Promise<void>): () => void {
  const listeners = (isHandling ? stopSignals() : []).map(([signal, code]) => {
    const listener = (): void => {
      if (ending) return;
      const timeUp = sleep(MAX_CLEANUP_MS);
      const cleaning = Promise.allSettled([...cleanUps].map((each) => each()));
      ending = Promise.race([cleaning, timeUp]).then(() => Deno.exit(code));
    };
    Deno.addSignalListener(signal, listener);
    return () => Deno.removeSignalListener(signal, listener);
  });
  cleanUps.add(cleanUp);
  return () => {
    cleanUps.delete(cleanUp);
    listeners.splice(0).forEach((remove) => remove());
  };
}
