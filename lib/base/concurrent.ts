/**
 * Maps `items` with at most `limit` calls under way at once, and keeps their order. After a failure no new call
 * starts, and the first failure is thrown once those under way have ended.
 */
export async function mapConcurrent<T, R>(
  items: readonly T[],
  limit: number,
  map: (item: T, index: number) => Promise<R>,
): Promise<R[]> {
  const results = new Array<R>(items.length);
  const failures: unknown[] = [];
  let next = 0;
  async function work(): Promise<void> {
    while (next < items.length && failures.length === 0) {
      const index = next++;
      try {
        results[index] = await map(items[index]!, index);
      } catch (error) {
        failures.push(error);
      }
    }
  }
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, work));
  if (failures.length > 0) throw failures[0];
  return results;
}

/** The `items` that pass `test`, in order, with at most `limit` tests under way at once. */
export async function filterConcurrent<T>(
  items: T[],
  limit: number,
  test: (item: T) => Promise<boolean>,
): Promise<T[]> {
  const passes = await mapConcurrent(items, limit, test);
  return items.filter((_, i) => passes[i]);
}

/** `items` in order, at most `count` at a time. */
export function* inGroups<T>(items: Iterable<T>, count: number): Generator<T[]> {
  let group: T[] = [];
  for (const item of items) {
    if (group.push(item) < count) continue;
    yield group;
    group = [];
  }
  if (group.length > 0) yield group;
}

/** Resolves after a time. Even with 0, it lets timers, threads and the garbage collector take a turn. */
export const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

const TURN_MS = 100;
let turnedAtMs = performance.now();

/** Work on a disk never waits for the event loop. To await this often lets timers and signals take a turn. */
export function takeTurn(): Promise<void> | undefined {
  if (performance.now() < turnedAtMs + TURN_MS) return;
  turnedAtMs = performance.now();
  return sleep(0);
}
