/** The time, as all who use one catalog see it. */

import type { Store } from "./store.ts";

/** How far ahead of the clock the head may be before writers refuse it. */
export const MAX_CLOCK_SKEW_US = 5 * 60e6;

/** Lets a caller set the time. */
export interface Clock {
  /** The time now, in microseconds since 1970. The default is the store's clock. */
  nowUs?: number;
}

/** The time now, in microseconds. */
export async function nowUs(store: Store, clock: Clock): Promise<number> {
  return clock.nowUs ?? await store.nowMs() * 1000;
}

/** What to do about a version that is ahead of the clock. A caller who has set the time back most likely has old data. */
export async function clockAdvice(
  store: Store,
  { atUs, clock, redate }: { atUs: number; clock: Clock; redate: string },
): Promise<string> {
  return clock.nowUs !== undefined && atUs <= await nowUs(store, {}) + MAX_CLOCK_SKEW_US
    ? 'Unset ANNALS_NOW: no version can be dated before the last. To add earlier releases, use "annals import".'
    : `Set the clock, or if the times from that version on are the wrong ones, ${redate}.`;
}
