/**
 * Why an operation stopped.
 *
 * - `damaged`: what is stored is not what was written.
 * - `usage`: the request makes no sense.
 * - `refused`: a rule forbids the request, and nothing was written.
 * - `unfinished`: the work could not be done, for example after an I/O error.
 */
export type Failure = "damaged" | "usage" | "refused" | "unfinished";

/** An expected failure, with a message written for the user. Any other error is a bug. */
export class AnnalsError extends Error {
  override name = "AnnalsError";

  constructor(readonly failure: Failure, message: string) {
    super(message);
  }
}

/** What is stored is not what was written. */
export const damaged = (message: string): AnnalsError => new AnnalsError("damaged", message);

/** The request makes no sense. */
export const usage = (message: string): AnnalsError => new AnnalsError("usage", message);

/** A rule forbids the request, and nothing was written. */
export const refused = (message: string): AnnalsError => new AnnalsError("refused", message);

/** The work could not be done. */
export const unfinished = (message: string): AnnalsError => new AnnalsError("unfinished", message);

/** Whether `error` reports damage, as opposed to an I/O failure or a bug. */
export function isDamage(error: unknown): error is AnnalsError {
  return error instanceof AnnalsError && error.failure === "damaged";
}

/** Whether `error` reports an I/O failure, as opposed to damage or a bug. */
export function isUnfinished(error: unknown): error is AnnalsError {
  return error instanceof AnnalsError && error.failure === "unfinished";
}

/** Whether `error` reports that a rule forbids the request. */
export function isRefusal(error: unknown): error is AnnalsError {
  return error instanceof AnnalsError && error.failure === "refused";
}

/** For `.catch`: null for an expected failure that is somebody else's to report or clear up. A bug is thrown again. */
export function nullIfExpected(error: unknown): null {
  if (error instanceof AnnalsError) return null;
  throw error;
}

/** What `action` gives, or `fallback` if it meets damage that is somebody else's to report. */
export async function unlessDamaged<T, F = null>(action: () => T | Promise<T>, fallback = null as F): Promise<T | F> {
  try {
    return await action();
  } catch (error) {
    if (isDamage(error)) return fallback;
    throw error;
  }
}

/** Like {@link unlessDamaged}, for a decoder, which has nothing to wait for. */
export function decodedOrNull<T>(decode: () => T): T | null {
  try {
    return decode();
  } catch (error) {
    if (isDamage(error)) return null;
    throw error;
  }
}

/** What `action` gives, or null if it fails in any way. It is for work whose failure needs no report. */
export function tryOrNull<T>(action: () => T): T | null {
  try {
    return action();
  } catch {
    return null;
  }
}
