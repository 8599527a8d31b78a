/** Looks for numbered objects with no listing. The numbers come from the catalog or its host, so every search is bounded. */

import { unfinished } from "../base/errors.ts";
import type { Catalog } from "../format/catalog.ts";
import { planPath, type RootId } from "../format/paths.ts";
import { decodePlan } from "../format/plan.ts";
import type { Store } from "../store/store.ts";
import { exists, storedRootId } from "./objects.ts";

/** A search that goes a number at a time gives up after this many in a row lead to nothing. */
export const MAX_MISSES = 100;
/** Of a longer run of missing roots, only this many are named one by one. */
export const MAX_MISSING_NAMED = 20;

/** The first number that does not fit in a name. */
const END = 1e12;

/** Returns a function that is told whether each try found something, and says whether to give up. */
export function missCounter(): (isFound: boolean) => boolean {
  let misses = 0;
  return (isFound) => (misses = isFound ? 0 : misses + 1) >= MAX_MISSES;
}

/** The last `n` from `known` on for which an object exists, given that there are no gaps. It makes at most 80 requests. */
export async function probeForward(
  store: Store,
  { known, pathOf }: { known: number; pathOf(n: number): string },
): Promise<number> {
  let step = 1;
  for (; known + step < END && await exists(store, pathOf(known + step)); step *= 2) known += step;
  if (known + step >= END && step > 1024) {
    throw unfinished(
      `Cannot read ${store.location}: its host answers for files that do not exist, such as ${pathOf(known)}. ` +
        "It must answer 404.",
    );
  }
  for (step /= 2; step >= 1; step /= 2) {
    if (known + step < END && await exists(store, pathOf(known + step))) known += step;
  }
  return known;
}

/** The roots that can be read from `top` down to just above `floor`. */
export async function* rootsDownFrom(store: Store, top: number, floor = 0): AsyncGenerator<RootId> {
  const givesUp = missCounter();
  for (let seq = top; seq > floor; seq--) {
    const id = await storedRootId(store, seq);
    if (id) yield id;
    if (givesUp(id !== null)) return;
  }
}

/** `catalog.json` is rewritten after each plan, so it can be behind: after a crash, or when it is from a backup. */
export async function withNewerPlans(store: Store, catalog: Catalog): Promise<Catalog> {
  const last_plan = await probeForward(store, { known: catalog.last_plan, pathOf: planPath });
  const bytes = last_plan > catalog.last_plan && await store.read(planPath(last_plan));
  return bytes ? { ...catalog, last_plan, expired_through: decodePlan(bytes, last_plan).expired_through } : catalog;
}
