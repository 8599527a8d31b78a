/** Gives a StatCat catalog a history. */

import { present } from "../base/assert.ts";
import { inGroups } from "../base/concurrent.ts";
import { damaged, refused, unfinished } from "../base/errors.ts";
import { type Finding, type FindingCode, isError, stopAtErrors } from "../base/findings.ts";
import { BATCH_OBJECTS } from "../base/limits.ts";
import type { Observer } from "../base/progress.ts";
import { isLink, type Lineage, type Link } from "../chain/link.ts";
import { listRoots } from "../chain/objects.ts";
import { intervalsOf, unbrokenTail } from "../chain/timeline.ts";
import { type RootId, rootIdOf, rootPath, segmentPath } from "../format/paths.ts";
import { deriveRecords } from "../sources/derive.ts";
import { type ChainScan, hasLostRecord } from "../sources/scan.ts";
import { scanChain } from "../sources/source.ts";
import { createAll, type Store } from "../store/store.ts";
import { inspect } from "../verify/inspect.ts";
import { derivedCatalog } from "../verify/pointers.ts";
import { advanceCurrent, checkLimit, type DryRunOptions, withOwnedCatalog, writeCatalog } from "../write/writer.ts";

/** Records wait in memory until every root has been checked. Those beyond this much are made twice. */
const MAX_HELD_BYTES = 64 * 1024 * 1024;
/** A writer that ignores the lock can add roots meanwhile. The migration is repeated for those, at most this often. */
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
export function migrate(store: Store, options: MigrateOptions): Promise<Migrated> {
  return withOwnedCatalog(store, { ...options, use: "write" }, async () => {
    const result = await migrateOnce(store, options);
    for (let round = 1; round < MAX_ROUNDS && !options.dryRun; round++) {
      if ((await listRoots(store)).every((seq) => seq <= result.head.seq)) break;
      const { recorded, head } = await migrateOnce(store, options);
      result.recorded += recorded;
      result.head = head;
    }
    return result;
  });
}

/** Migrates the roots that are there now. It writes only after every check has passed. */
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

  const result = {
    recorded: derivedPaths.size,
    history_starts_at: scan.startsAt,
    head: { ...rootIdOf(head as RootId), record_sha256: present(head?.record_sha256, "the head's record") },
    took_over: !options.follow && !scan.source.recordsFirst,
  };
  if (options.dryRun) return result;

  await writeRecords(scan, links, options);
  // On a 2.0 catalog readers need `CURRENT`, so it is in place first.
  if (!options.follow) await advanceCurrent(store, rootIdOf(result.head));
  if (result.took_over) {
    const retention = { ...scan.catalog.retention, ...scan.handBack?.retention };
    await writeCatalog(store, { ...derivedCatalog(scan, log), restore_epoch: result.head.restore_epoch, retention });
  }
  return result;
}

/** Refuses a root whose record has been lost. A record made from it now would hide any change made to it since. */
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
    const objects = batch.map((link, i) => {
      if (!link || link.record_sha256 !== links[done + i]?.record_sha256) {
        throw unfinished(`Cannot migrate ${store.location}: its roots changed while they were being read`);
      }
      return { path: link.path, content: present(link.bytes, "a derived record's bytes") };
    });
    await createAll(store, objects, { inOrder: true });
    done += batch.length;
    onProgress?.("Writing records", { done, total: links.length });
  };
  const held = links.filter(({ bytes }) => bytes);
  for (const batch of inGroups(held, BATCH_OBJECTS)) await write(batch);
  const [first, last] = [links[done]?.seq, links.at(-1)?.seq];
  if (first === undefined || last === undefined) return;

  const lineage: Lineage = () => [...held.toReversed(), ...unbrokenTail(scan.recorded)];
  const rest = { catalogId: scan.catalogId, lineage, first, last };
  for await (const batch of deriveRecords(store, rest)) await write(batch.map(({ link }) => link));
}
