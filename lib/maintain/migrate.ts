/** Gives a StatCat catalog a history. */

import { damaged, refused, unfinished } from "../base/errors.ts";
import { type Finding, type FindingCode, isError, stopAtErrors } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import { isLink, type Lineage, type Link } from "../chain/link.ts";
import { listRoots } from "../chain/objects.ts";
import { intervalsOf, unbrokenTail } from "../chain/timeline.ts";
import { type RootId, rootIdOf, rootPath, segmentPath } from "../format/paths.ts";
import { deriveRecords } from "../sources/derive.ts";
import { scanChain } from "../sources/source.ts";
import { type ChainScan, hasLostRecord } from "../sources/scan.ts";
import type { Store } from "../store/store.ts";
import { inspect } from "../verify/inspect.ts";
import { derivedCatalog } from "../verify/pointers.ts";
import {
  advanceCurrent,
  checkCatalogAllows,
  checkLimit,
  createAll,
  type DryRunOptions,
  withLock,
  writeCatalog,
} from "../write/writer.ts";

/** Records wait in memory until every root has been checked. Those beyond this much are made twice. */
const MAX_HELD_BYTES = 64 * 1024 * 1024;
const WRITE_BATCH = 256;
/** A writer that ignores the lock can add roots meanwhile. They are caught up with, but not for ever. */
const MAX_ROUNDS = 5;

/** What a migration mends by itself. */
const MENDED: FindingCode[] = ["root-unrecorded", "catalog-downgraded", "current-missing"];

/** How to migrate. */
export interface MigrateOptions extends DryRunOptions {
  /** Write the records, and leave the catalog to StatCat's writers. */
  follow?: boolean;
  /** Start the history at this `seq`, not at 1. */
  startAt?: number;
}

/** What a migration did, or would do. */
export interface Migrated {
  /** How many records were written. */
  recorded: number;
  history_starts_at: number;
  head: RootId & { record_sha256: string };
  /** Whether `catalog.json` became 2.0. */
  took_over: boolean;
}

/** Records every root that has no record, oldest first, and then locks StatCat's writers out. It can be run again. */
export async function migrate(store: Store, options: MigrateOptions): Promise<Migrated> {
  await checkCatalogAllows(store, "write");
  return await withLock(store, options, async () => {
    const migrated = await migrateOnce(store, options);
    for (
      let round = 1;
      round < MAX_ROUNDS && !options.dryRun && (await listRoots(store)).at(-1)! > migrated.head.seq;
      round++
    ) {
      const { recorded, head } = await migrateOnce(store, options);
      migrated.recorded += recorded;
      migrated.head = head;
    }
    return migrated;
  });
}

async function migrateOnce(store: Store, options: MigrateOptions): Promise<Migrated> {
  const scan = await scanChain(store, { ...options, maxHeldBytes: MAX_HELD_BYTES });
  checkStart(scan, options.startAt);
  const links = scan.derived.filter(isLink);
  checkNotLost(scan, links);
  for (const { path, sizeBytes } of links) checkLimit(path, sizeBytes);

  const { head, log, findings } = await inspect(scan, { ...options, depth: "versions" });
  const derivedPaths = new Set(links.map(({ path }) => path));
  // A segment that closes the last interval shows that records follow it, and those are the ones just derived.
  const lastSegment = links.length > 0 && intervalsOf(scan.recorded).at(-1)?.[0];
  const isMended = ({ code, path }: Finding): boolean =>
    MENDED.includes(code) || derivedPaths.has(path) ||
    (code === "tail-lost" && !!lastSegment && path === segmentPath(lastSegment));
  const errors = findings.filter((found) => isError(found) && !isMended(found));
  stopAtErrors(errors, `migrate ${store.location}`, wayOut(scan, errors));

  const id = rootIdOf(head as RootId);
  const took_over = !options.follow && !scan.source.recordsFirst;
  if (!options.dryRun) {
    await writeRecords(scan, links, options);
    // On a 2.0 catalog readers need `CURRENT`, so it is in place first.
    if (!options.follow) await advanceCurrent(store, id);
    const retention = { ...scan.catalog.retention, ...scan.handBack?.retention };
    if (took_over) {
      await writeCatalog(store, { ...derivedCatalog(scan, log), restore_epoch: id.restore_epoch, retention });
    }
  }
  return {
    recorded: derivedPaths.size,
    history_starts_at: scan.startsAt,
    head: { ...id, record_sha256: head!.record_sha256! },
    took_over,
  };
}

/** Making a lost record again from its root would accept whatever has been done to that root since. */
function checkNotLost(scan: ChainScan, links: Link[]): void {
  const lost = links.find((link) => hasLostRecord(scan, link));
  if (!lost) return;
  throw damaged(
    `Cannot migrate: ${rootPath(lost.seq)} once had a record, so that has been lost, and nothing shows that the root ` +
      'is unchanged. Run "annals repair", or copy history/ back from a backup.',
  );
}

function checkStart({ recorded: slots, top, source, catalog, startsAt }: ChainScan, startAt: number | undefined): void {
  if (startAt === undefined) return;
  const fixed = slots.length > 0 ? startsAt : source.recordsFirst ? catalog.history_starts_at : startAt;
  if (startAt !== fixed) throw refused(`Cannot start the history at ${startAt}: it starts at ${fixed} already`);
  if (slots.length === 0 && (startAt < 1 || startAt > top)) {
    throw refused(`Cannot start the history at ${startAt}: the versions run from 1 to ${top}`);
  }
}

function wayOut({ recorded: slots }: ChainScan, errors: Finding[]): string {
  if (slots.length > 0 || errors.every(({ code }) => code === "current-damaged")) {
    return 'Run "annals repair" to mend what can be.';
  }
  return "Copy them back from a backup, or use --start-at SEQ to start the history after the damage.";
}

async function writeRecords(scan: ChainScan, links: Link[], { onProgress }: Observer): Promise<void> {
  const { store } = scan;
  let done = 0;
  const write = async (batch: (Link | null)[]): Promise<void> => {
    if (batch.some((link, i) => link?.record_sha256 !== links[done + i]!.record_sha256)) {
      throw unfinished(`Cannot migrate ${store.location}: its roots changed while they were being read`);
    }
    await createAll(store, batch.map((link) => ({ path: link!.path, content: link!.bytes! })), { inOrder: true });
    done += batch.length;
    onProgress?.("Writing records", { done, total: links.length });
  };
  const held = links.filter(({ bytes }) => bytes);
  while (done < held.length) await write(held.slice(done, done + WRITE_BATCH));
  if (done === links.length) return;

  const lineage: Lineage = () => [...held.toReversed(), ...unbrokenTail(scan.recorded)];
  const rest = { catalogId: scan.catalogId, lineage, first: links[done]!.seq, last: links.at(-1)!.seq };
  for await (const batch of deriveRecords(store, rest)) await write(batch.map(({ link }) => link));
}
