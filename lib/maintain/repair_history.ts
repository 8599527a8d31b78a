/** The first steps of a repair. They mend `history/` from a copy or from the roots, where its own hashes vouch for that. */

import { chunksOf } from "../base/content.ts";
import { unlessDamaged } from "../base/errors.ts";
import { type Finding, type FindingCode, isFinding } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { readKeptBranch } from "../chain/branches.ts";
import { readDeletionLog, rootKey } from "../chain/deletion_log.ts";
import { type Gap, gapAt, isLink, type Link } from "../chain/link.ts";
import { hintOf, readOrNull } from "../chain/objects.ts";
import { readOwn, recordBytes } from "../chain/records.ts";
import { intervalsOf, type Slot } from "../chain/timeline.ts";
import {
  BRANCHES_FOLDER,
  byChainOrder,
  donePath,
  LEAVES_FOLDER,
  planPath,
  recordPath,
  type RootId,
  rootIdOf,
  rootPath,
  sameRoot,
  segmentPath,
} from "../format/paths.ts";
import { decodeDone, decodePlan } from "../format/plan.ts";
import { predecessorSha256 } from "../format/record.ts";
import { decodeRoot } from "../format/root.ts";
import { deriveRecords } from "../sources/derive.ts";
import type { ChainScan } from "../sources/scan.ts";
import type { Store } from "../store/store.ts";
import type { Verified } from "../verify/inspect.ts";
import type { Backup } from "./backup.ts";
import { closedIntervals, segmentContent } from "./compact.ts";
import type { RepairWriter } from "./repair_writer.ts";

/** The findings that have one of these codes. */
export const withCode = ({ findings }: Verified, ...codes: FindingCode[]): Finding[] =>
  findings.filter(({ code }) => codes.includes(code));

/** The paths of the records that are known to be wrong. */
export const badRecords = (looked: Verified): Set<string> =>
  new Set(withCode(looked, "record-damaged", "record-mismatch", "chain-broken").map(({ path }) => path));

/** Takes each record whose hash the next record gives. The newest must be that of a stored root, or of `CURRENT`. */
export async function takeRecords(writer: RepairWriter, { scan, findings }: Verified, backup: Backup): Promise<void> {
  const codes = ["record-missing", "record-damaged", "record-mismatch", "chain-broken", "segment-damaged", "tail-lost"];
  const bad = new Set(findings.filter(({ code }) => codes.includes(code)).map(({ path }) => path));
  if (bad.size === 0 && !isFinding(scan.stored)) return;
  const theirs = (await backup.scan())?.recorded.filter(isLink)
    .filter(({ catalog_id }) => catalog_id === (scan.catalogId || catalog_id));
  const taken = new Set<Link>(theirs);
  const chain = joined(scan, { theirs: theirs ?? [], bad });
  const intervals = intervalsOf(chain);
  for (const [n, interval] of intervals.entries()) {
    const lacking = interval.filter((link) => taken.has(link));
    const next = intervals[n + 1]?.[0];
    const isClosed = interval[0]!.checkpoint && !!next &&
      [...interval.slice(1), next].every((link, i) => predecessorSha256(link) === interval[i]!.record_sha256);
    if (isClosed && lacking.some(({ offset }) => offset !== null)) {
      await writer.put(segmentPath(interval[0]!), async function* (): AsyncGenerator<Uint8Array> {
        for (let start = 0, end = 0; start < interval.length; start = end) {
          const isTheirs = taken.has(interval[start]!);
          while (end < interval.length && taken.has(interval[end]!) === isTheirs) end++;
          yield* chunksOf(segmentContent(isTheirs ? backup.store : writer.store, interval.slice(start, end)));
        }
      });
    } else {
      for await (const [link, bytes] of recordBytes(backup.store, lacking)) {
        await writer.ensure(recordPath(link), bytes);
      }
    }
  }
  for (const path of [...bad].filter((path) => path.startsWith(BRANCHES_FOLDER))) {
    const links = await readKeptBranch(backup.store, path.slice(BRANCHES_FOLDER.length + 1, -".jsonl".length));
    if (Array.isArray(links)) await writer.put(path, segmentContent(backup.store, links));
  }
}

/** As much of the chain as the two copies have between them, oldest first. */
function joined(scan: ChainScan, { theirs, bad }: { theirs: Link[]; bad: Set<string> }): Link[] {
  const tip = scan.recorded.at(-1);
  // No later record has the last one's hash, so if that one is reported as wrong, the copy's is preferred.
  const doubted = tip && isLink(tip) && tip.offset === null && bad.has(tip.path) ? tip : null;
  const byKey = (links: Link[]): Map<string, Link> => new Map(links.map((link) => [rootKey(link), link]));
  const [own, other] = [byKey(scan.recorded.filter(isLink)), byKey(theirs)];
  const find = (id: RootId | Slot, hash?: string | null): Link | undefined => {
    const both = [own.get(rootKey(id)), other.get(rootKey(id))];
    return (both[0] === doubted ? both.reverse() : both).find((link) =>
      link && (hash ?? link.record_sha256) === link.record_sha256
    );
  };
  const starts: [RootId | Slot, string | null][] = scan.recorded.map((slot) => [
    slot,
    slot === doubted ? null : slot.record_sha256,
  ]);
  if (scan.source.recordsFirst) {
    for (const id of [...scan.derived, ...[hintOf(scan.current) ?? []].flat()]) starts.push([id, null]);
  }
  const chain: Link[] = [];
  for (const [id, hash] of starts.sort(([a], [b]) => byChainOrder(b, a))) {
    if (chain.length > 0 && byChainOrder(id, chain.at(-1)!) >= 0) continue;
    for (let link = find(id, hash); link;) {
      chain.push(link);
      const { previous }: Link = link;
      link = previous && byChainOrder(previous, link) < 0 ? find(previous, predecessorSha256(link) ?? "") : undefined;
    }
  }
  return chain.reverse();
}

/**
 * Takes each plan that its done entry or the next plan names. With neither left, it takes one that `catalog.json`
 * counts and that was made at a version of this chain: a plan can excuse only what the records rebuild.
 */
export async function takePlans(writer: RepairWriter, looked: Verified, backup: Backup): Promise<void> {
  const { scan, log } = looked;
  const bad = new Set(withCode(looked, "plan-damaged").map(({ path }) => path));
  if (bad.size === 0) return;
  const versions = new Set(scan.recorded.map(rootKey));
  const { store } = writer;
  const theirs = (await readDeletionLog(backup.store, scan.catalogId)).expiries;
  for (const { plan, plan_sha256, done } of theirs.reverse()) {
    const n = plan.plan;
    if (n > Math.max(log.last, scan.catalog.last_plan) || plan.catalog_id !== scan.catalogId) continue;
    const own = await readOrNull(store, planPath(n), (bytes) => decodePlan(bytes, n) && sha256(bytes));
    const byDone = await readOrNull(store, donePath(n), (bytes) => decodeDone(bytes, n).plan_sha256);
    const byNext = await readOrNull(store, planPath(n + 1), (bytes) => decodePlan(bytes, n + 1).previous_plan_sha256);
    const hashes = [own, byDone, byNext].filter((hash) => hash !== null);
    if (hashes.length > 0 ? !hashes.includes(plan_sha256) : !versions.has(rootKey(plan.head))) continue;
    const planBytes = own !== plan_sha256 && await backup.store.read(planPath(n));
    if (planBytes && sha256(planBytes) === plan_sha256) await writer.ensure(planPath(n), planBytes);
    const needsDone = done?.plan_sha256 === plan_sha256 && (byDone !== plan_sha256 || bad.has(donePath(n)));
    const doneBytes = needsDone && await backup.store.read(donePath(n));
    if (doneBytes) await writer.ensure(donePath(n), doneBytes);
    await writer.flush();
  }
}

/** Takes the roots and leaves that no record can rebuild. A leaf's name is its hash, and a root's is in `CURRENT` or the next. */
export async function takeUnrecorded(writer: RepairWriter, { scan }: Verified, backup: Backup): Promise<void> {
  const lost = scan.findings.filter(({ code }) => /^(root|leaf)-(missing|damaged|chain-broken)$/.test(code));
  const current = hintOf(scan.current);
  const paths = new Set(lost.map(({ path }) => path));
  if (current && scan.derived.length > 0) paths.add(rootPath(current.seq));
  for (const path of [...paths].sort().reverse()) {
    const seq = parseInt(path.slice("inventory/".length), 10);
    const hash = path.startsWith(LEAVES_FOLDER)
      ? path.slice(LEAVES_FOLDER.length + 1, -".json".length)
      : seq === current?.seq
      ? current.root_sha256
      : await previousRootSha256(writer.store, seq + 1);
    const bytes = hash && await unlessDamaged(() => backup.store.read(path));
    if (bytes && sha256(bytes) === hash) await writer.ensure(path, bytes);
    await writer.flush();
  }
}

/** The hash that an Inventory 1.2 root gives for the one before it. */
function previousRootSha256(store: Store, seq: number): Promise<string | null> {
  const fieldIn = (bytes: Uint8Array): string | null =>
    JSON.parse(decodeRoot(bytes, { seq }).document.frame.fields.get("previous_root_sha256") ?? "null");
  return readOrNull(store, rootPath(seq), fieldIn);
}

/** Gives each wrong record the bytes that a segment has, or else those that the roots lead to. */
export async function mendRecords(writer: RepairWriter, looked: Verified): Promise<void> {
  const { scan } = looked;
  const bad = badRecords(looked);
  const copied = scan.recorded.filter(isLink).filter((link) => link.offset !== null && bad.has(recordPath(link)));
  for await (const [link, bytes] of recordBytes(writer.store, copied)) await writer.put(recordPath(link), bytes);

  const [before, tip] = [scan.recorded.at(-2), scan.recorded.at(-1)];
  const isHeadWrong = !!tip && isLink(tip) && bad.has(tip.path) && tip.offset === null && (!before || isLink(before));
  for (const { path, bytes } of await remakeRecords(scan, { ...writer.options, isHeadWrong })) {
    await writer.ensure(path, bytes);
  }
}

type Remade = Link & { bytes: Uint8Array };

/**
 * Derives each record that cannot be used from the roots on either side of it. A run of them is accepted only if its
 * last has the hash that the next record gives. Nothing gives the hash of the head's record, so that is accepted only
 * if its root is named by `CURRENT` or by the damaged record's own name. `isHeadWrong` says that the head's record can
 * be read, and is known not to describe its root. With `trustRoots`, any run that ends at the head is accepted.
 */
async function remakeRecords(
  scan: ChainScan,
  { isHeadWrong, trustRoots }: { isHeadWrong: boolean; trustRoots?: boolean },
): Promise<Remade[]> {
  const { store, catalogId, recorded, derived } = scan;
  const places: (Link | Gap)[] = [...recorded];
  if (isHeadWrong) places.push(gapAt(rootIdOf(places.pop() as Link)));
  const hint = hintOf(scan.current);
  const unrecorded = scan.source.recordsFirst ? derived.map((slot) => gapAt({ ...slot, record_sha256: null })) : [];
  if (trustRoots) places.push(...unrecorded);
  else if (hint && unrecorded.some(({ seq }) => seq === hint.seq)) {
    places.push(...unrecorded.filter(({ seq }) => seq < hint.seq), gapAt(hint));
  }

  const accepted: Remade[] = [];
  let before: Link[] = [];
  let run: Remade[] | null = [];
  for (const [i, place] of places.entries()) {
    if (isLink(place)) {
      if (run === null || run.length > 0) before = [];
      before.push(place);
      run = [];
      continue;
    }
    const options = { catalogId, lineage: () => before.toReversed(), first: place.seq, last: place.seq };
    const link: Remade | null = run && (await deriveRecords(store, options).next()).value![0].link;
    // A root that follows a missing one is no change from the record before it.
    const skips = link?.previous?.restore_epoch === place.restore_epoch && link.previous.seq !== place.seq - 1;
    if (!link || skips || (place.root_sha256 !== null && link.root_sha256 !== place.root_sha256)) {
      run = null;
      continue;
    }
    before.push(link);
    run!.push(link);
    // Only the head's record may be unpinned: the roots of any before it could have been changed unseen.
    const isAccepted = i < places.length - 1
      ? link.record_sha256 === place.record_sha256
      : trustRoots || run!.length === 1 && await mayReplaceHead(store, link);
    if (isAccepted) accepted.push(...run!.splice(0));
  }
  return accepted;
}

/** False if what is left of the head's old record links elsewhere, since the chain may then have been rewritten. */
async function mayReplaceHead(store: Store, link: Link): Promise<boolean> {
  const old = await readOwn(store, link);
  return !old || !sameRoot(old, link) || predecessorSha256(old) === predecessorSha256(link);
}

/** Rewrites or removes bad segments, but only if the chain has no gap: otherwise one may hold the only copy of a record. */
export async function mendSegments(writer: RepairWriter, looked: Verified): Promise<void> {
  const slots = looked.scan.recorded;
  if (!slots.every(isLink)) return;
  const closed = closedIntervals(slots);
  for (const { path } of withCode(looked, "segment-damaged", "segment-overlap")) {
    const interval = closed.get(path);
    if (interval) await writer.put(path, segmentContent(writer.store, interval));
    else if (slots.every((version) => version.path !== path)) await writer.put(path, null);
  }
}

/** Removes damaged done entries. Their plans then count as cut short, and the next expiry writes new ones. */
export async function mendDeletionLog(writer: RepairWriter, looked: Verified): Promise<void> {
  for (const { path } of withCode(looked, "plan-damaged")) {
    if (path.endsWith(".done.json")) await writer.put(path, null);
  }
}
