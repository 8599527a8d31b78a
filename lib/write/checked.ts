/** Commits that bring editions to readers. Their files are hashed first, and where possible before the lock is taken. */

import { present } from "../base/assert.ts";
import { filterConcurrent } from "../base/concurrent.ts";
import { nullIfExpected, refused, unlessDamaged } from "../base/errors.ts";
import { type Finding, isError, summarise } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import { editionName } from "../format/edition_id.ts";
import { hasPacks } from "../read/archive.ts";
import { editionKey } from "../read/changes.ts";
import type { History } from "../read/history.ts";
import type { PinnedEdition } from "../read/needs.ts";
import type { Store } from "../store/store.ts";
import { checkEditions } from "../verify/editions.ts";
import { commitLocked, type Committed, planCommit, rehearse, type Transition } from "./commit.ts";
import type { Draft } from "./draft.ts";
import { putBack } from "./unpack.ts";
import { checkCatalogAllows, type DryRunOptions, withLock, type WriteOptions } from "./writer.ts";

const keyOf = (edition: PinnedEdition): string => edition.manifest_sha256 + editionKey(edition);

/** Hashes editions, and remembers the result. */
export class FileCheck {
  #errors = new Map<string, Finding[]>();

  constructor(readonly store: Store, readonly observer: Observer & { dryRun?: boolean }) {}

  /** Hashes those of `editions` that it has not seen, all together. */
  async learn(editions: PinnedEdition[]): Promise<void> {
    const unseen = editions.filter((edition) => !this.#errors.has(keyOf(edition)));
    if (unseen.length === 0) return;
    const { onProgress } = this.observer;
    const { findings } = await checkEditions(this.store, { editions: unseen, unlisted: true, onProgress });
    const errors = findings.filter(isError);
    if (errors.length === 0 || unseen.length === 1) {
      for (const edition of unseen) this.#errors.set(keyOf(edition), errors);
      return;
    }
    // A finding names a file and not an edition, since editions can share files. Checking each half finds the edition.
    await this.learn(unseen.slice(0, unseen.length >> 1));
    await this.learn(unseen);
  }

  /** Whether an edition is as it was sealed. */
  async isSound(edition: PinnedEdition): Promise<boolean> {
    await this.learn([edition]);
    return this.#errorsOf(edition).length === 0;
  }

  /** Puts back the plain files of those of `editions` that were archived. A dry run checks them in their packs. */
  async unpack(editions: PinnedEdition[]): Promise<void> {
    const { store } = this;
    const archived = await filterConcurrent(editions, store.concurrency, (one) => hasPacks(store, one.product_id));
    for (const edition of archived) {
      const lacking = await unlessDamaged(() => putBack(store, edition, this.observer)) ?? [];
      if (lacking.length === 0) continue;
      if (this.observer.dryRun) this.#errors.set(keyOf(edition), []);
      else this.#errors.delete(keyOf(edition));
    }
  }

  /** Throws unless every one of `editions` is as it was sealed. */
  async require(editions: PinnedEdition[], action: string): Promise<void> {
    await this.learn(editions);
    const bad = editions.find((edition) => this.#errorsOf(edition).length > 0);
    if (!bad) return;
    const errors = summarise(this.#errorsOf(bad));
    throw refused(`Cannot ${action}: the edition ${editionName(bad)} does not verify. ${errors}`);
  }

  #errorsOf(edition: PinnedEdition): Finding[] {
    return present(this.#errors.get(keyOf(edition)), "the result of hashing an edition");
  }
}

/** What `look` finds in a draft that is thrown away, with no lock. Null if it fails: the commit will say why. */
export async function lookAhead<T>(
  store: Store,
  options: WriteOptions,
  look: (draft: Draft, history: History) => T | Promise<T>,
): Promise<T | null> {
  await checkCatalogAllows(store, "commit");
  return await rehearse(store, options).then(({ draft, history }) => look(draft, history)).catch(nullIfExpected);
}

/** Commits a transition that checks files. It is run once before the lock is taken, so that it then has none to hash. */
export async function commitChecked(
  store: Store,
  options: DryRunOptions,
  transition: (draft: Draft, history: History, files: FileCheck) => ReturnType<Transition>,
): Promise<Committed | null> {
  const files = new FileCheck(store, options);
  const checking: Transition = (draft, history) => transition(draft, history, files);
  if (options.dryRun) {
    await checkCatalogAllows(store, "commit");
    return (await planCommit(store, options, checking))?.version ?? null;
  }
  await lookAhead(store, options, checking);
  return await withLock(store, options, () => commitLocked(store, options, checking));
}
