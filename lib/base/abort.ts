/** Stops long work when a caller's signal says so. The loops that all such work shares ask here. */

import { sleep } from "./concurrent.ts";
import { unfinished } from "./errors.ts";

/** Work on a disk never waits for the event loop, so a timer could not abort it unless it paused this often. */
const TURN_MS = 50;

/** One call of {@link abortable}. */
interface Scope {
  signal: AbortSignal;
  turnedAtMs: number;
  hasStopped: boolean;
}

/** Node's `AsyncLocalStorage`, which is loaded only for a program that uses a signal. */
let scopes: { getStore(): Scope | undefined; run<T>(scope: Scope, work: () => T): T } | undefined;

/**
 * Runs `work`, and stops the annals calls in it once `signal` is aborted. It then rejects with the signal's reason. A
 * catalog is left as after an I/O error: it is sound, its lock is free, and the same call can be made again.
 *
 * @example
 * ```ts
 * const report = await abortable(AbortSignal.timeout(60_000), () => verify(store));
 * ```
 */
export async function abortable<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  const { AsyncLocalStorage } = await import("node:async_hooks");
  scopes ??= new AsyncLocalStorage<Scope>();
  const outer = scopes.getStore();
  const scope = { signal: outer ? AbortSignal.any([outer.signal, signal]) : signal, turnedAtMs: 0, hasStopped: false };
  scope.signal.throwIfAborted();
  try {
    const result = await scopes.run(scope, work);
    // Work that goes on past an I/O error, as `verify` does, has no true result once it has been stopped.
    if (!scope.hasStopped) return result;
  } catch (error) {
    if (!scope.hasStopped) throw error;
  }
  throw scope.signal.reason;
}

/** Fails as an I/O error would, if the work has been aborted. Await it wherever such an error is safe. */
export function stopIfAborted(): Promise<void> | undefined {
  const scope = scopes?.getStore();
  return scope && check(scope);
}

async function check(scope: Scope): Promise<void> {
  if (performance.now() - scope.turnedAtMs > TURN_MS) {
    await sleep(0);
    scope.turnedAtMs = performance.now();
  }
  if (!scope.signal.aborted) return;
  scope.hasStopped = true;
  throw unfinished("Cannot go on: the work was aborted");
}
