/**
 * A seal copies before it takes the lock, so it first claims its editions' folders. It gives the claim a new name every
 * few seconds, so that an expiry's mark outlasts the grace period only on the claim of a seal that has stopped.
 */

import { AnnalsError, isRefusal, nullIfExpected, refused } from "../base/errors.ts";
import { encodeClaim } from "../chain/claims.ts";
import type { Catalog } from "../format/catalog.ts";
import type { EditionId } from "../format/manifest.ts";
import { claimPath, editionFolder, planPath } from "../format/paths.ts";
import { decodePlan } from "../format/plan.ts";
import { durationUs } from "../format/time.ts";
import type { History } from "../read/history.ts";
import { filesBelow, type Store } from "../store/store.ts";
import { commitLocked, type Committed, type Transition } from "./commit.ts";
import { withLock, type WriteOptions } from "./writer.ts";

const [MIN_RENEWAL_MS, MAX_RENEWAL_MS] = [50, 5000];

const folderOf = ({ product_id, edition_id }: EditionId): string => editionFolder(product_id, edition_id);

/** Removes an edition's folders if they hold no file, and its product's if that is then empty. Says whether it did. */
export async function removeIfEmpty(store: Store, edition: EditionId): Promise<boolean> {
  const files = await filesBelow(store, folderOf(edition));
  if (files.length > 0 || !store.dropEmptyFolders) return files.length === 0;
  await store.dropEmptyFolders(folderOf(edition));
  // A disk refuses to delete a folder that holds something.
  await store.delete([`products/${edition.product_id}`]).catch(nullIfExpected);
  return true;
}

/** Throws if files of `editions` may have gone between two readings of the catalog. */
async function checkNotReclaimed(
  store: Store,
  { editions, then, now }: { editions: EditionId[]; then: Catalog; now: Catalog },
): Promise<void> {
  const gone = (why: string): AnnalsError => refused(`Cannot seal: ${why}. Run the command again.`);
  if (now.restore_epoch !== then.restore_epoch) throw gone("the catalog has been restored since it began");
  const folders = new Set(editions.map(folderOf));
  for (let n = then.last_plan + 1; n <= now.last_plan; n++) {
    const bytes = await store.read(planPath(n));
    if (!bytes || decodePlan(bytes, n).sweep.some((path) => folders.has(path.split("/", 3).join("/")))) {
      throw gone('it stood still for longer than the grace period, and "annals expire" has reclaimed its files');
    }
  }
}

/** Work that stores new editions' files, and then commits them. */
export interface ClaimedWork {
  /** The history that the work was planned from. */
  began: History;
  /** Every edition that it may commit, and those of them whose folders `copy` fills. */
  editions: EditionId[];
  copies: EditionId[];
  copy(): Promise<void>;
  transition: Transition;
  /** The copies that the commit turned out not to need. */
  unused?(): EditionId[];
}

/** Copies under a claim, and takes the lock only to commit. What no version can name is then deleted. */
export async function copyAndCommit(store: Store, options: WriteOptions, work: ClaimedWork): Promise<Committed | null> {
  const { began, editions, copies } = work;
  const claim = new Claim(store, copies);
  const guard = (now: Catalog): Promise<void> => checkNotReclaimed(store, { editions, then: began.catalog, now });
  let mayHaveCommitted = false;
  const transition: Transition = async (draft, history) => {
    await guard(history.catalog);
    const kind = await work.transition(draft, history);
    draft.guard = guard;
    mayHaveCommitted = kind !== null;
    return kind;
  };
  try {
    await claim.stake(began.catalog);
    await work.copy();
    const committed = await withLock(store, options, () => commitLocked(store, { ...options, began }, transition));
    await claim.close(work.unused?.() ?? []);
    return committed;
  } catch (error) {
    await (mayHaveCommitted && !isRefusal(error) ? claim.abandon() : claim.close(copies));
    throw error;
  }
}

/** The claim of a running seal or import. */
class Claim {
  #id = crypto.randomUUID();
  #paths: string[] = [];
  #renewals = 0;
  #renewing: Promise<unknown> | null = null;
  #timer: ReturnType<typeof setInterval> | undefined;

  constructor(readonly store: Store, readonly editions: EditionId[]) {}

  /** Stores the claim, and keeps renewing it. */
  async stake({ retention }: Catalog): Promise<void> {
    if (this.editions.length === 0) return;
    await this.#renew();
    const everyMs = Math.min(MAX_RENEWAL_MS, Math.max(MIN_RENEWAL_MS, durationUs(retention.grace, "grace") / 4000));
    this.#timer = setInterval(() => {
      this.#renewing ??= this.#renew().catch(nullIfExpected).finally(() => this.#renewing = null);
    }, everyMs);
  }

  /** Stops renewing, and leaves the rest to an expiry. */
  async abandon(): Promise<void> {
    clearInterval(this.#timer);
    await this.#renewing;
  }

  /** Deletes the folders of `unused` editions, which no version can name, and then the claim. */
  async close(unused: EditionId[]): Promise<void> {
    await this.abandon();
    const clear = async (): Promise<void> => {
      for (const edition of unused) {
        await this.store.delete(await filesBelow(this.store, folderOf(edition)));
        await removeIfEmpty(this.store, edition);
      }
      await this.store.delete(this.#paths);
    };
    // What a failure leaves, an expiry clears up.
    if (this.#paths.length > 0) await clear().catch(nullIfExpected);
  }

  async #renew(): Promise<void> {
    const [old, path] = [[...this.#paths], claimPath(this.#id, this.#renewals++)];
    this.#paths.push(path);
    await this.store.create([{ path, content: encodeClaim(this.editions) }]);
    await this.store.delete(old);
    this.#paths = [path];
  }
}
