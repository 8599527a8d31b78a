/** A catalog with StatCat's own history, which annals reads as its own records, made in memory, and never writes to. */

import { assert } from "../../base/assert.ts";
import { damaged, refused } from "../../base/errors.ts";
import { BACKUP, type Finding, isError, isFinding, SEE_VERIFY, stopAtErrors, summarise } from "../../base/findings.ts";
import type { Observer } from "../../base/progress.ts";
import { type Gap, gapAt, type Link, Linker } from "../../chain/link.ts";
import { listRoots, readRoot } from "../../chain/objects.ts";
import { probeForward } from "../../chain/probe.ts";
import { Snapshot } from "../../chain/snapshot.ts";
import { lossTracker } from "../../chain/timeline.ts";
import { type Catalog, newCatalog } from "../../format/catalog.ts";
import { byChainOrder, type RootId, rootIdOf, rootPath, sameRoot, versionName } from "../../format/paths.ts";
import type { Store } from "../../store/store.ts";
import type { Head } from "../head.ts";
import type { FirstLook, Opened, Source } from "../source.ts";
import type { ChainScan, ScanOptions } from "../scan.ts";
import { ExpiredSnapshot } from "./expired.ts";
import { sinceSeqOf } from "./format.ts";
import { bodyOf, recordFrom } from "./ledger.ts";
import { mergeVersions } from "./merge.ts";
import { LedgerReplay } from "./replay.ts";
import { checkPointers, readPointer, readSegments, type Segments } from "./segments.ts";

/** A reader overtaken by an expiry starts again, at most this often. */
const MAX_TRIES = 5;

const NOT_OURS = "it has StatCat's own history, which only StatCat's writers keep up";

/** These take the place of annals' own commands. */
const FIXES: Partial<Record<Finding["code"], string>> = {
  "current-behind": "StatCat's next commit moves it",
  "catalog-stale": "finish StatCat's restore, or copy it back from a backup",
  "plan-unfinished": "run StatCat's expiry again",
  "root-stray": "move it out of inventory/",
  "time-ahead": "set the clock",
};

/** The source of such a catalog. */
export const STATCAT: Source = {
  recordsFirst: false,
  needsCurrent: true,
  refusals: {
    commit: NOT_OURS,
    maintain: NOT_OURS,
    write: NOT_OURS,
    pin: "this catalog has StatCat's own history, so its records are made in memory, and their hashes change when " +
      "StatCat expires more. Keep the head's root_sha256 instead, which the later roots link to.",
  },
  advice: SEE_VERIFY,
  // Without this, a stale `CURRENT` could pass a checkpoint for the head.
  async withExpiry(store, catalog): Promise<Catalog> {
    const pointer = await readPointer(store);
    if (isFinding(pointer)) throw damaged(`${pointer.message}. ${SEE_VERIFY}`);
    return { ...catalog, expired_through: pointer?.expired_through ?? 0 };
  },
  open(store, head, observer): Opened {
    let whole: Promise<Whole> | undefined;
    const read = (): Promise<Whole> => whole ??= readUpTo(store, head, observer);
    return {
      walk: async function* (): AsyncGenerator<Link | Gap> {
        yield* (await read()).places.toReversed();
      },
      snapshot: async (id) => snapshotOf(store, await read(), id),
    };
  },
  async scan(store, start, options): Promise<ChainScan> {
    const { places, segments, replay, rootIds, findings } = await readWhole(store, start, options);
    await replay?.checkOtherLeaves(segments.deletedLeaves);
    const stored = isFinding(start.stored) ? null : start.stored;
    const catalog = { ...stored ?? newCatalog(""), expired_through: segments.pointer?.expired_through ?? 0 };
    const isLost = lossTracker();
    return {
      ...start,
      store,
      catalog,
      catalogId: catalog.catalog_id,
      startsAt: 1,
      recorded: [],
      derived: places.toReversed().map((place) => ({ ...place, lost: isLost(place.seq) })).reverse(),
      segments: new Map(),
      checked: { roots: rootIds.length, leaves: replay?.leaves.size ?? 0, segments: segments.paths.length },
      skipped: [
        segments.lines.length > 0 &&
        "the bytes of the roots and leaves that StatCat has removed, which its history cannot rebuild",
        options.newestOnly && "change lists, and the leaves of versions before the newest",
        !store.canList && "stray roots and segments, and unlisted files, which need a listing",
      ].filter((what) => typeof what === "string"),
      findings: [...checkPointers(segments, { catalog: stored, head: rootIds.at(-1) }), ...findings],
    };
  },
  adapt(found): Finding {
    const fix = FIXES[found.code];
    return fix || found.command ? { ...found, ...BACKUP, ...fix && { fix } } : found;
  },
};

/** All of a history that can be read. */
interface Whole {
  /** Oldest first. Records are made only if they will be kept; otherwise these are gaps. */
  places: (Link | Gap)[];
  /** Those of them whose roots are stored. */
  rootIds: RootId[];
  segments: Segments;
  replay: LedgerReplay | null;
  findings: Finding[];
}

async function readWhole(
  store: Store,
  { stored, roots, top }: Pick<FirstLook, "stored" | "roots" | "top">,
  { newestOnly, maxHeldBytes, onProgress, onDerived, last }: ScanOptions & { last?: RootId },
): Promise<Whole> {
  const catalogId = isFinding(stored) ? null : stored.catalog_id;
  const since = isFinding(stored) ? stored : await sinceSeqOf(stored);
  const segments = await readSegments(store, catalogId);
  const findings = [...isFinding(since) ? [since] : [], ...segments.findings];
  const report = (found: Finding): void => void findings.push(found);
  const replay = newestOnly ? null : new LedgerReplay(store, report);
  const linker = replay && maxHeldBytes ? new Linker(catalogId ?? "") : null;
  const whole: Whole = { places: [], rootIds: [], segments, replay, findings };
  if (!roots) {
    top = await probeForward(store, { known: Math.max(top, segments.pointer?.expired_through ?? 0), pathOf: rootPath });
  }

  const sinceSeq = isFinding(since) ? 1 : since;
  for await (const version of mergeVersions(store, { segments, sinceSeq, roots, top, report })) {
    const { outline } = version;
    if (last && byChainOrder(outline, last) > 0) break;
    await replay?.apply(version);
    if (replay) onDerived?.(outline, bodyOf(replay));
    whole.places.push(linker && replay ? linker.append(recordFrom(outline, replay)) : gapAt(outline));
    if (version.stored) whole.rootIds.push(rootIdOf(outline));
    onProgress?.("Reading versions", { done: Math.min(outline.seq, top), total: top });
  }
  return whole;
}

/** The whole history up to a head, for a reader. It throws if any of it is damaged. */
async function readUpTo(store: Store, { catalog, id }: Head, observer: Observer): Promise<Whole> {
  for (let tries = 1;; tries++) {
    const roots = store.canList ? (await listRoots(store)).filter((seq) => seq <= id.seq) : null;
    const options = { ...observer, maxHeldBytes: Infinity, last: id };
    const whole = await readWhole(store, { stored: catalog, roots, top: id.seq }, options);
    const { findings, places, segments } = whole;
    if (!findings.some(isError) && places.length > 0 && sameRoot(places.at(-1) as Link, id)) {
      const gaps = findings.filter(({ code }) => code === "record-missing");
      if (gaps.length > 0) observer.onNotice?.(`The history has gaps. ${summarise(gaps)}`);
      return whole;
    }
    if (tries < MAX_TRIES && JSON.stringify(await readPointer(store)) !== JSON.stringify(segments.pointer)) continue;
    stopAtErrors(findings, "read the history", SEE_VERIFY);
    throw damaged(`Cannot read the history: it does not lead to ${rootPath(id.seq)}. ${SEE_VERIFY}`);
  }
}

async function snapshotOf(store: Store, { places, segments, replay }: Whole, id: RootId): Promise<Snapshot> {
  const index = places.findIndex((link) => sameRoot(link as Link, id));
  const outline = segments.lines.find(({ outline }) => byChainOrder(outline, id) === 0)?.outline;
  const root = await readRoot(store, id);
  if (root && !outline) return new Snapshot(store, { id, root, lineage: () => [] });
  if (!outline) throw damaged(`Cannot read ${rootPath(id.seq)}: it changed while it was being read`);
  assert(replay, "a reader has replayed the history");
  if (!replay.isKnown[index]) {
    throw refused(`Cannot tell what version ${versionName(id)} held: StatCat's history lacks changes that led to it`);
  }
  return new ExpiredSnapshot(store, { outline, index, ledger: replay, root });
}
