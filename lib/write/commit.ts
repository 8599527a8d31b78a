/** Makes a new version: leaves, then the record, then the root, then `CURRENT`. */

import { present } from "../base/assert.ts";
import { sameAsParts, sameBytes } from "../base/bytes.ts";
import { AnnalsError, damaged, refused, unfinished } from "../base/errors.ts";
import { type Finding, isFinding, SEE_REPAIR, SEE_VERIFY, summarise } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { unlessInterrupted } from "../base/interrupt.ts";
import { type Link, Linker } from "../chain/link.ts";
import { listHistory } from "../chain/listing.ts";
import { exists, hintOf, readCatalog, readCurrent, readLatest, storedRootSha256 } from "../chain/objects.ts";
import { withNewerPlans } from "../chain/probe.ts";
import { RecordMaker } from "../chain/record_maker.ts";
import { recordBytes } from "../chain/records.ts";
import { BaseUnreadable, Replay } from "../chain/replay.ts";
import { leafSource, Snapshot } from "../chain/snapshot.ts";
import { findTip } from "../chain/tip.ts";
import { type Catalog, encodeCurrent } from "../format/catalog.ts";
import { EDITIONS } from "../format/leaf.ts";
import { byChainOrder, LATEST_PATH, leafPath, recordPath, rootPath, sameRoot, versionName } from "../format/paths.ts";
import { decodeRecord, type HistoryRecord } from "../format/record.ts";
import { type CatalogEvent, decodeRoot, PRODUCTS } from "../format/root.ts";
import { formatInstant, instantUs } from "../format/time.ts";
import { type StateChange, stateChanges } from "../read/changes.ts";
import { History } from "../read/history.ts";
import { Labeller } from "../read/labeller.ts";
import { readHead } from "../sources/head.ts";
import type { Source } from "../sources/source.ts";
import { clockAdvice, MAX_CLOCK_SKEW_US, nowUs } from "../store/clock.ts";
import { createAll, type NewObject, type Store } from "../store/store.ts";
import { checkPlace, proveStep } from "../verify/step.ts";
import { Draft } from "./draft.ts";
import { checkStructures } from "./structures.ts";
import { overtaken } from "./transitions.ts";
import {
  advanceCurrent,
  checkCatalogAllows,
  checkLimit,
  checkWritable,
  withOwnedCatalog,
  type WriteOptions,
} from "./writer.ts";

/** Only a writer that ignores the lock can make the next version first, so a few tries are plenty. */
const MAX_TRIES = 20;

/** A version that has been made. */
export interface Committed {
  record: HistoryRecord;
  record_sha256: string;
  /** What it did to editions, each with its label. */
  changes: StateChange[];
}

/** Changes a draft, and returns the event's kind, or null if there is nothing to do. It may be run again. */
export type Transition = (draft: Draft, history: History) => Promise<string | null> | string | null;

/** A version that has been made or planned, with its place on the chain. */
export type LinkedVersion = Committed & { link: Link };

/** A version's objects, ready to be created. */
export interface Prepared extends LinkedVersion {
  root: NewObject & { content: Uint8Array };
  /** What must exist before the root does: manifests and leaves, then the record. */
  stages: NewObject[][];
}

/** A commit that has passed every check, and of which nothing is written yet. A dry run stops when it has this. */
interface PlannedCommit extends Pick<Prepared, "root" | "stages"> {
  version: LinkedVersion;
  draft: Draft;
  /** The head and `catalog.json`, as they were when it was planned. */
  base: Snapshot;
  catalog: Catalog;
  /** What to tell the user once it is made. */
  warnings: string[];
}

/** How to commit. A history that the caller `began` with saves decoding the head's root again. */
type CommitOptions = WriteOptions & { began?: History };

/** Takes the lock, and commits a transition. Null if it had nothing to do. */
export function commit(store: Store, options: WriteOptions, transition: Transition): Promise<Committed | null> {
  return withOwnedCatalog(store, options, () => commitLocked(store, options, transition));
}

/** The result of a transition that either changes something or refuses. */
export const made = (committed: Committed | null): Committed => present(committed, "the new version");

/** Commits a transition for a caller that holds the lock. If another writer makes that version first, it plans again. */
export async function commitLocked(
  store: Store,
  options: CommitOptions,
  transition: Transition,
): Promise<LinkedVersion | null> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const planned = await planCommit(store, options, transition);
    if (!planned) return null;
    if (!await createVersion(store, planned, options)) continue;
    for (const warning of planned.warnings) options.onNotice?.(warning);
    return planned.version;
  }
  throw unfinished(`Cannot commit to ${store.location}: other writers won the next version ${MAX_TRIES} times running`);
}

/** Works out the version that a transition makes of the head. Null if it has nothing to do. */
export async function planCommit(
  store: Store,
  { began, ...options }: CommitOptions,
  transition: Transition,
): Promise<PlannedCommit | null> {
  const history = await writableHistory(store);
  const { head, catalog } = history;
  checkWritable(store, head.source, "commit");
  const draft = await startDraft(began && sameRoot(began.head.id, head.id) ? began : history, options);
  const base = draft.content;
  await checkHeadRecord(history, base);

  const kind = await transition(draft, history);
  if (kind === null) return null;
  draft.checkNoneExpunged();
  await checkStructures(store, draft);

  const linker = await Linker.after(catalog.catalog_id, history.lineageOf(base.id), draft.createdAt);
  const event = eventOf(kind, options);
  const { root, stages, ...version } = await prepare(draft, { store, before: base, linker, event });
  const warnings = ["seal", "release"].includes(kind) ? await overtakenBy(draft, base) : [];
  return { version, root, stages, draft, base, catalog, warnings };
}

/** A warning for each queued edition that the draft makes impossible to release, so that it is known before it is due. */
async function overtakenBy(draft: Draft, base: Snapshot): Promise<string[]> {
  const warnings: string[] = [];
  for (const { product_id, ...live } of draft.incoming().filter(({ state }) => state === "live")) {
    const product = await draft.product(product_id);
    if (!product.entries.some(({ release_at }) => release_at)) continue;
    const waited = (await base.leaf(product_id))?.block(EDITIONS).get(live.edition_id)?.value;
    warnings.push(...overtaken(product, waited ?? live));
  }
  return warnings;
}

/** A draft to try a commit on with no lock, so that a refusal comes before any write. */
export async function rehearse(store: Store, options: WriteOptions): Promise<{ history: History; draft: Draft }> {
  await checkCatalogAllows(store, "commit");
  const history = await writableHistory(store);
  return { history, draft: await startDraft(history, options) };
}

/** The version after the head, with nothing changed yet. */
async function startDraft(history: History, options: WriteOptions): Promise<Draft> {
  const { restore_epoch, seq } = history.head.id;
  const createdAtUs = await nextTimeUs(history, options);
  return new Draft(await history.snapshot(), { restore_epoch, seq: seq + 1, createdAtUs });
}

/** The event of a version that the caller makes. */
export function eventOf(kind: string, { actor, reason = "" }: WriteOptions): CatalogEvent {
  return { actor, reason, kind };
}

/** The history of a catalog whose head is beyond doubt, and is the end of its chain. */
export function writableHistory(store: Store): Promise<History> {
  return settledHistory(store, `write to ${store.location}`, (source) => checkWritable(store, source, "maintain"));
}

/** Like {@link writableHistory}, for anything that builds on the head for good. `action` completes "Cannot …". */
export async function settledHistory(store: Store, action: string, check?: (source: Source) => void): Promise<History> {
  for (let tries = 1;; tries++) {
    const head = await readHead(store);
    check?.(head.source);
    if (head.doubt) throw damaged(`Cannot ${action}: ${head.doubt}. ${SEE_REPAIR}`);
    const tip = await findTip(store, {
      listing: await listHistory(store, head.id),
      current: hintOf(await readCurrent(store)),
      top: head.id.seq,
      recordsFirst: true,
    });
    if (tip && sameRoot(tip.id, head.id) && tip.segment === null) {
      return await unforked(new History(store, head), action);
    }
    if (tries < MAX_TRIES && !sameRoot((await readHead(store)).id, head.id)) continue;
    throw damaged(
      `Cannot ${action}: its history goes on past version ${versionName(head.id)}, the newest that it serves. ` +
        'Run "annals repair" to bring the later versions back, or "annals restore" to go on without them.',
    );
  }
}

/** Refuses a fork. `history/LATEST` may be the only sign of the other branch, and the next commit would overwrite it. */
async function unforked(history: History, action: string): Promise<History> {
  const { store, head } = history;
  const latest = await readLatest(store);
  if (!latest || sameRoot(latest, head.id) || !await exists(store, recordPath(latest))) return history;
  // A writer that ignores the lock may have gone on since the head was read.
  const isLater = byChainOrder(latest, head.id) > 0;
  if (isLater && await storedRootSha256(store, latest.seq) === latest.root_sha256) return history;
  for await (const link of history.lineageOf(latest)()) {
    if (sameRoot(link, latest)) return history;
    break;
  }
  throw damaged(`Cannot ${action}: its history has a fork. ${SEE_VERIFY}`);
}

/** Proves the head's record. No later record has its hash yet, and once one has, a wrong record can never be mended. */
async function checkHeadRecord(history: History, head: Snapshot): Promise<void> {
  const { store, catalog } = history;
  const link = present(history.head.link, "the head's record");
  const lineage = link.previous ? history.lineageOf(link.previous) : (): Link[] => [];
  const linker = await Linker.after(catalog.catalog_id, lineage, link.created_at);
  const before = link.previous && await Snapshot.open(store, { id: link.previous, lineage, similar: head.root });
  const replay = new Replay(store, before?.root);
  const [, bytes] = present((await recordBytes(store, [link]).next()).value, "the head's record");
  const changed = before?.root.block(PRODUCTS).diff(head.root.block(PRODUCTS)) ?? [];
  replay.know(await before?.leaves(changed.flatMap(({ before }) => before?.value ?? [])) ?? []);
  const step = checkPlace(linker, link) ?? await proveStep(replay, { link, bytes }).catch((error) => {
    if (!(error instanceof BaseUnreadable)) throw error;
  });
  if (!step || isFinding(step)) {
    throw damaged(
      `Cannot write to ${store.location}: ${link.path} does not describe the newest version. ${SEE_REPAIR}`,
    );
  }
}

async function nextTimeUs(history: History, options: WriteOptions): Promise<number> {
  const now = await nowUs(history.store, options);
  const headAt = present(history.head.link, "the head's record").created_at;
  if (instantUs(headAt) > now + MAX_CLOCK_SKEW_US) {
    throw refused(
      `Cannot commit: the newest version was made at ${headAt}, and the clock says ${formatInstant(now)}. ` +
        await clockAdvice(history.store, {
          atUs: instantUs(headAt),
          clock: options,
          redate: 'run "annals restore --redate-from SEQ"',
        }),
    );
  }
  return Math.max(now, instantUs(headAt) + 1000);
}

/** Where a draft goes on the chain, and why. */
interface Placing {
  store: Store;
  /** The version before it on the chain. */
  before: Snapshot | null;
  linker: Linker;
  event: CatalogEvent;
}

/** Encodes a draft and its record, and decodes that record again, so that one which cannot be read is never stored. */
export async function prepare(draft: Draft, { store, before, linker, event }: Placing): Promise<Prepared> {
  const { root, leaves } = draft.build(event);
  const stored = leafSource(store, before, before && draft.content);
  const after = decodeRoot(root, { seq: draft.place.seq, previous: before?.root });
  const incoming = new Set(after.in(PRODUCTS).map(({ after }) => after?.value.leaf_sha256));
  const maker = new RecordMaker({
    concurrency: store.concurrency,
    async read(ref): Promise<Uint8Array | Finding> {
      const bytes = leaves.get(ref.leaf_sha256) ?? await stored.read(ref);
      if (!isFinding(bytes) && incoming.has(ref.leaf_sha256)) leaves.set(ref.leaf_sha256, bytes);
      return bytes;
    },
  });
  const { unlinked, changes, findings } = await maker.make({ before, after, root_sha256: sha256(root) });
  if (!unlinked) throw damaged(`Cannot commit: ${summarise(findings)}. ${SEE_REPAIR}`);

  const link = linker.append(unlinked);
  // A leaf that comes back is created again like a new one, in case it has been swept.
  const leafObjects = changes.flatMap(({ leaf_sha256: { to } }) =>
    to ? { path: leafPath(to), content: present(leaves.get(to), "a new leaf") } : []
  );
  const stages = [[...draft.manifests, ...leafObjects], [{ path: link.path, content: link.bytes }]];
  const rootObject = { path: rootPath(link.seq), content: root };
  for (const { path, content } of [...stages.flat(), rootObject]) {
    if (content instanceof Uint8Array) checkLimit(path, content.length);
  }
  const record = decodeRecord(link.bytes);
  const labelled = await new Labeller(store).label(record, stateChanges(record));
  return { record, record_sha256: link.record_sha256, changes: labelled, link, root: rootObject, stages };
}

/** Creates a root, and says whether it is this writer's. A write whose reply was lost is found by reading back. */
export async function createRoot(store: Store, root: Prepared["root"]): Promise<boolean> {
  try {
    return (await store.create([root]))[0] !== "different";
  } catch (error) {
    const stored = await store.read(root.path);
    if (!stored) throw error;
    return sameBytes(stored, root.content);
  }
}

/** Creates a planned version. False if another writer made that version first. */
async function createVersion(store: Store, planned: PlannedCommit, options: WriteOptions): Promise<boolean> {
  const { version: { record }, root, stages, draft, base, catalog } = planned;
  let lastPlan = catalog.last_plan;

  // A writer can stall for so long that it loses the lock. So it looks, before its root exists and after, at whether
  // its base is still the catalog's, and whether an expiry may have swept what it wrote.
  const baseStands = async (): Promise<boolean> => {
    const now = await withNewerPlans(store, await readCatalog(store));
    if (base.id.seq <= now.expired_through || now.restore_epoch !== catalog.restore_epoch) return false;
    const stored = await store.read(rootPath(base.id.seq));
    if (!stored || !sameAsParts(stored, base.root.parts())) return false;
    if (now.last_plan !== lastPlan) {
      await draft.guard?.(now);
      await createAll(store, stages.flat().filter(({ path }) => !path.startsWith("products/")));
    }
    lastPlan = now.last_plan;
    return true;
  };
  const why = `version ${versionName(base.id)}, which it was built on, has been expired or replaced meanwhile`;

  for (const stage of stages) await createAll(store, stage);
  if (!await baseStands()) throw refused(`Cannot commit: ${why}. Run the command again.`);
  if (!await createRoot(store, root)) return false;

  const name = `version ${versionName(record)}`;
  const stands = await baseStands().catch(baseStands).catch((error: Error) => {
    throw unfinished(
      `Cannot confirm ${name}, whose root is written: ${error.message}. See "annals log" before trying again.`,
    );
  });
  if (!stands) throw unfinished(`Cannot confirm ${name}: ${why}. ${SEE_REPAIR}`);
  try {
    await Promise.all([advanceCurrent(store, record), store.replace(LATEST_PATH, encodeCurrent(record))]);
  } catch (error) {
    if (!(error instanceof AnnalsError)) throw error;
    await unlessInterrupted();
    options.onNotice?.(`${error.message}. Readers find ${name} all the same.`);
  }
  return true;
}
