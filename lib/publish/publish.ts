/** Keeps a second catalog that holds only what has been released, and so is safe to serve. */

import { defaultOrigin } from "../anchor/entries.ts";
import type { Signer } from "../anchor/keys.ts";
import { entryHash, treeHash } from "../anchor/tree.ts";
import { damaged, refused } from "../base/errors.ts";
import { BATCH_BYTES, BATCH_OBJECTS } from "../base/limits.ts";
import type { Link } from "../chain/link.ts";
import { listHistory } from "../chain/listing.ts";
import { isSharedAtOrigin, Placer } from "../content/place.ts";
import { isArchiving } from "../format/catalog.ts";
import { expunctionsOf } from "../format/expunged.ts";
import type { EditionId } from "../format/manifest.ts";
import { type RootId, rootIdOf, segmentPath, shortName } from "../format/paths.ts";
import { NO_SITE, publicCatalogId, sourceRecordOf } from "../format/published.ts";
import { compactLocked } from "../maintain/compact.ts";
import { deleteQuarantine } from "../maintain/repair_writer.ts";
import { History } from "../read/history.ts";
import { checkAllowed } from "../sources/source.ts";
import { overlap } from "../store/overlap.ts";
import type { Store } from "../store/store.ts";
import { settledHistory } from "../write/commit.ts";
import { unpackAll } from "../write/unpack.ts";
import { checkWritable, type DryRunOptions, withLock } from "../write/writer.ts";
import { claimDestination, findPublished, type FoundCopy, pointAt, pointersOf, storeVersions } from "./destination.ts";
import { checkNoKey, publishEditions } from "./editions.ts";
import { deleteLeftovers, findLeftovers } from "./leftovers.ts";
import { type PublicVersion, publicVersions } from "./public_chain.ts";
import { isUpToDate, type Pages, storeLookup, updateSite } from "./site.ts";
import { tailAfter } from "./steps.ts";
import { type HeldBack, TakenBack } from "./taken_back.ts";

/** How to publish. Actors, reasons and times are the source's. */
export interface PublishOptions extends Omit<DryRunOptions, "actor" | "reason"> {
  /** Signs `anchor.txt`. */
  signer?: Signer;
  /** Make all of `latest/` and the pages again, and unpack what `prune` has packed. */
  refresh?: boolean;
  /** Also carry the editions that were withdrawn before any run had carried them. */
  withWithdrawn?: boolean;
}

/** How to publish, and what writes the pages. */
type RunOptions = PublishOptions & {
  /** `described` is the text of the source's description, which is private. */
  openPages(found: FoundCopy & { described: string | undefined }): Promise<Pages>;
};

/** What a run did, or would do. */
export interface Published {
  /** The newest public version. Null if the source has nothing public yet. */
  head: (RootId & { record_sha256: string }) | null;
  /** How many versions, and how many editions, are new. */
  versions: number;
  editions: number;
  /** How much was read from the source. */
  copied_bytes: number;
  /** How many of those editions the source no longer had. */
  lost: number;
  /** The editions that stay off the copy, because they were taken back before any run carried them. */
  held_back: HeldBack[];
  /** How many uses of `expunge` were carried out on the copy. */
  expunged: number;
  /** Whether `anchor.txt` is new, or covers more than it did. That needs no new version. */
  signed: boolean;
  /** What was found wrong with the copy on the way, in words. */
  damage: string[];
}

/** A run that has read both sides, and has written nothing. */
interface Run extends FoundCopy {
  catalogId: string;
  pages: Pages;
  /** The stored versions after the trusted ones. */
  unproved: Link[];
  held: HeldBack[];
  /** Those of `held` that a run had begun to copy. */
  leftovers: EditionId[];
  /** The first public version after the trusted ones, and the others. */
  first: PublicVersion | undefined;
  rest: AsyncGenerator<PublicVersion>;
}

/** Brings `dest` up to date with what `source` has released. With nothing to add, it does not even take the lock. */
export async function publishCopy(source: Store, dest: Store, options: RunOptions): Promise<Published> {
  checkWritable(dest);
  if (overlap(source, dest)) {
    throw refused(`Cannot publish to ${dest.location}: it and ${source.location} must each be outside the other`);
  }
  const seen = await pointersOf(dest);
  const run = await startRun(source, dest, options);
  if (!hasWork(run, options)) return resultAt(run.stored, run);
  return await withLock(dest, { ...options, actor: "" }, async () => {
    const isSame = await pointersOf(dest) === seen;
    return await finish(dest, isSame ? run : await startRun(source, dest, options), options);
  });
}

/** The destination is read first, so that the source is never the one that is behind. */
async function startRun(from: Store, dest: Store, options: RunOptions): Promise<Run> {
  const { onProgress, withWithdrawn } = options;
  const found = await findPublished(dest, options);
  const source = await openSource(from, options);
  const catalogId = publicCatalogId(source.catalog.catalog_id);
  if (found.catalog && found.catalog.catalog_id !== catalogId) {
    throw refused(`Cannot publish to ${dest.location}: it is the published copy of another catalog`);
  }
  const tailOf = async (history: History | null): ReturnType<typeof tailAfter> =>
    await tailAfter(source, history && (sourceRecordOf(history.head.root()) ?? ""));
  const { stored, trusted } = found;
  const [tail, fresh] = [await tailOf(trusted), await tailOf(stored)];
  if (!tail || !fresh) {
    throw refused(
      `Cannot publish to ${dest.location}: its version ${shortName(found.stored!.head.id)} came from a record that ` +
        `is not on the chain of ${from.location}. If that came back from a backup, copy its newer history/ back and ` +
        'run "annals repair" or "annals restore" there. If that is lost, take the newer editions from the copy with ' +
        '"annals get", seal them again, repeat any expunge, and publish to a new, empty place.',
    );
  }
  const unproved = !stored || stored === trusted ? [] : (await stored.versions()).slice(trusted?.head.id.seq ?? 0);
  const sides = { source, stored, unproved, tail: tail.versions, fresh: fresh.versions, withWithdrawn };
  const takenBack = await TakenBack.read(sides);
  const held = await takenBack.held();
  const leftovers = await findLeftovers(dest, held);
  const rest = publicVersions({ ...found, source, tail, takenBack, catalogId, store: dest, onProgress });
  const pages = await options.openPages({ ...found, described: source.head.root().frame.fields.get("extensions") });
  return { ...found, catalogId, pages, unproved, held, leftovers, first: (await rest.next()).value, rest };
}

async function openSource(store: Store, options: PublishOptions): Promise<History> {
  const action = `publish ${store.location}`;
  const history = await History.open(store, { onProgress: options.onProgress });
  const { source, doubt } = history.head;
  checkAllowed(source, "pin", action);
  if (history.catalog.published) throw refused(`Cannot ${action}: it is a published copy. "annals mirror" copies one.`);
  if (doubt) throw damaged(`Cannot ${action}: ${doubt}. ${source.advice}`);
  return source.recordsFirst && store.canList ? await settledHistory(store, action) : history;
}

function hasWork({ first, stored, site, leftovers, hasQuarantine, pages }: Run, { refresh }: PublishOptions): boolean {
  if (first || leftovers.length > 0 || hasQuarantine) return true;
  return !!stored && (!!refresh || !pages.areCurrent || !isUpToDate(stored, site));
}

const headAt = (link: Link): Published["head"] => ({ ...rootIdOf(link), record_sha256: link.record_sha256 });

/** The result of a run that has added nothing to `history`. */
function resultAt(history: History | null, { held }: Run): Published {
  const head = history?.head.link ? headAt(history.head.link) : null;
  const counts = { versions: 0, editions: 0, copied_bytes: 0, lost: 0, expunged: 0 };
  return { head, ...counts, held_back: held, signed: false, damage: [] };
}

async function finish(store: Store, run: Run, options: RunOptions): Promise<Published> {
  const { signer, dryRun, refresh } = options;
  const placer = new Placer(store, { mayBeOlder: isSharedAtOrigin, onProgress: options.onProgress });
  if (!run.catalog && !dryRun) await claimDestination(store, run.catalogId);
  if (run.hasQuarantine && !dryRun) await deleteQuarantine(store);
  if (!dryRun) await deleteLeftovers(store, run.leftovers, run.stored);
  const result = await addVersions(run, placer, options);
  result.signed = !!signer && (!!run.first || !run.site.lookup);
  if (dryRun || !result.head) return result;
  if (result.versions === 0) await pointAt(store, result.head);

  const history = await History.open(store);
  // Only what this run has made or proved is signed, and never what the destination may hold besides.
  if (history.head.link?.record_sha256 !== result.head.record_sha256) {
    throw damaged(`Cannot publish to ${store.location}: another program has changed it during this run`);
  }
  const versions = await history.versions();
  // A reader on a web host needs a request for each record that is in no segment.
  const existing = new Set((await listHistory(store)).segments.map(segmentPath));
  await compactLocked(store, { ...options, actor: "", versions, existing });
  const lookup = await storeLookup(store, { links: versions, previous: run.site.lookup, refresh });
  if (refresh && !isArchiving(history.catalog)) await unpackAll(store, options);

  const reached = refresh ? { ...NO_SITE, derived: run.site.derived } : run.site;
  // A page gives the key, so it is made again when that is new.
  const site = { ...reached, lookup, ...!run.trusted && { page: null } };
  const { hashes, catalogId, pages } = run;
  const signing = signer &&
    { signer, head: { origin: defaultOrigin(signer.name, catalogId), size: hashes.length, root: treeHash(hashes) } };
  return { ...result, damage: await updateSite(history, { ...options, site, placer, pages, signing }) };
}

/**
 * Stores the new versions, each after its editions, and adds to the run's `hashes`. One that is there already, and not
 * trusted, must come out the same.
 */
async function addVersions(run: Run, placer: Placer, { dryRun, signer }: PublishOptions): Promise<Published> {
  const { store } = placer;
  const { stored, trusted } = run;
  const unproved = run.unproved.toReversed();
  const result = resultAt(trusted, run);
  result.expunged = Math.max(0, (stored ? expunctionsOf(stored.head.root()).length : 0) - run.site.expunged);
  const forged = (link: Link): Error =>
    damaged(
      `Cannot publish to ${store.location}: its version ${shortName(link)} does not follow from the source, so it ` +
        "has been tampered with. Publish to a new, empty place.",
    );
  let [batch, batchBytes]: [PublicVersion[], number] = [[], 0];
  const flush = async (): Promise<void> => {
    const arrivals = batch.flatMap(({ arrivals }) => arrivals);
    if (signer) await checkNoKey(arrivals, signer);
    if (batch.length > 0 && !dryRun) {
      result.copied_bytes += await publishEditions(placer, arrivals);
      await storeVersions(store, batch);
    }
    [batch, batchBytes] = [[], 0];
  };
  for (let version = run.first; version; version = (await run.rest.next()).value) {
    const { link, arrivals, root, expunctions } = version;
    result.expunged = Math.max(0, expunctions - run.site.expunged);
    result.head = headAt(link);
    run.hashes.push(entryHash(link.bytes!));
    const there = unproved.pop();
    if (there && there.record_sha256 !== link.record_sha256) throw forged(there);
    if (there) continue;
    result.versions++;
    result.editions += arrivals.filter(({ isBack }) => !isBack).length;
    result.lost += arrivals.filter(({ original }) => !original).length;
    batchBytes += arrivals.reduce((sum, { manifest }) => sum + manifest.length, root.content.length);
    // Until there is a `CURRENT`, a second run starts from nothing.
    if (batch.push(version) >= BATCH_OBJECTS || batchBytes >= BATCH_BYTES || link.seq === 1) await flush();
  }
  if (unproved.length > 0) throw forged(unproved.at(-1)!);
  await flush();
  return result;
}
