/** Statements of what must hold. A failed one is a bug in annals, and never the fault of a user or of stored data. */

/** Throws unless `condition` holds. `claim` says what should have been true. */
export function assert(condition: unknown, claim: string): asserts condition {
  if (!condition) throw new Error(`Internal error: expected that ${claim}`);
}

/** `value`, which must be there. `what` names it, as in `present(versions.at(-1), "the last version")`. */
export function present<T>(value: T | null | undefined, what: string): T {
  if (value === null || value === undefined) throw new Error(`Internal error: ${what} is missing`);
  return value;
}

/** The last item of a list that cannot be empty. */
export const lastOf = <T>(items: readonly T[]): T => present(items.at(-1), "the last item of a list");
