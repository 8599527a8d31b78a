/** What a version's place among the later ones says about it. */

import { lastOf } from "../base/assert.ts";
import { type Finding, finding } from "../base/findings.ts";
import { type VersionId, versionName } from "../format/paths.ts";
import { instantUs } from "../format/time.ts";
import { type Gap, isLink, type Link } from "./link.ts";

/** A record on the chain. */
export interface Version extends Link {
  /** Whether a restore left it behind: its `seq` has been used again, or is past the head. */
  lost: boolean;
}

/** A place on the chain: a version, or a gap. */
export type Slot = Version | (Gap & { lost: boolean });

/** The records after the last gap, newest first. */
export function unbrokenTail(slots: Slot[]): Version[] {
  return slots.slice(slots.findLastIndex((slot) => !isLink(slot)) + 1).filter(isLink).reverse();
}

/** A finding if a version was made before the one that it follows in its epoch. `path` is where it is stored. */
export function timeBackwards(
  version: VersionId & { created_at: string; path: string },
  previous: VersionId & { created_at?: string } | null | undefined,
): Finding[] {
  const { path, created_at, restore_epoch } = version;
  if (previous?.restore_epoch !== restore_epoch || !previous.created_at) return [];
  if (instantUs(created_at) >= instantUs(previous.created_at)) return [];
  const message = `version ${versionName(version)} was made at ${created_at}, before the one that it follows`;
  return [finding("time-backwards", { path, message })];
}

/** A version, and when it counts as having been made. */
export interface TimedVersion extends Version {
  /** The latest `created_at` of its epoch so far, and no later than the start of any later epoch. */
  effectiveUs: number;
}

/**
 * Returns a function to call with each version's `seq`, newest first. It says whether a restore has left that version
 * behind: its `seq` is above `top`, or a newer version has it too. The default `top` is the first `seq` given.
 */
export function lossTracker(top?: number): (seq: number) => boolean {
  const used = new Set<number>();
  return (seq) => {
    top ??= seq;
    const lost = seq > top || used.has(seq);
    used.add(seq);
    return lost;
  };
}

/** The `count` versions with the highest `seq` that are not lost. */
export function newestOf<V extends { seq: number; lost: boolean }>(versions: V[], count: number): Set<V> {
  return new Set(versions.filter(({ lost }) => !lost).sort((a, b) => a.seq - b.seq).slice(-count));
}

/**
 * Adds effective times to versions that come newest first. A checkpoint is later than all before it in its epoch, so
 * it looks back no further than the next one.
 */
export async function* withEffectiveTimes(
  newestFirst: AsyncIterable<Version> | Iterable<Version>,
): AsyncGenerator<TimedVersion> {
  let capUs = Infinity;
  let interval: Version[] = [];
  for await (const version of newestFirst) {
    interval.push(version);
    if (!version.checkpoint && version.previous) continue;
    let latestUs = -Infinity;
    const timed = interval.reverse().map((member) => {
      latestUs = Math.max(latestUs, instantUs(member.created_at));
      return { ...member, effectiveUs: Math.min(latestUs, capUs) };
    });
    if (version.previous?.restore_epoch !== version.restore_epoch) capUs = timed[0]!.effectiveUs;
    yield* timed.reverse();
    interval = [];
  }
}

/** All of {@link withEffectiveTimes}, oldest first. */
export async function timeline(newestFirst: AsyncIterable<Version> | Iterable<Version>): Promise<TimedVersion[]> {
  return (await Array.fromAsync(withEffectiveTimes(newestFirst))).reverse();
}

/** The chain cut into its intervals: each checkpoint, and the versions up to the next. Only the last is open. */
export function intervalsOf<V extends { checkpoint?: boolean }>(oldestFirst: V[]): V[][] {
  const intervals: V[][] = [];
  for (const version of oldestFirst) {
    if (version.checkpoint || intervals.length === 0) intervals.push([]);
    lastOf(intervals).push(version);
  }
  return intervals;
}
