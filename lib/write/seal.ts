/** Adds editions: copies of local files, or StatCat editions that are in the catalog already. */

import { mapConcurrent } from "../base/concurrent.ts";
import { refused } from "../base/errors.ts";
import { type Finding, isError, isFinding } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { productsOf } from "../chain/entries.ts";
import { exists } from "../chain/objects.ts";
import { toMember } from "../format/block.ts";
import { coverOf, expungedText } from "../format/expunged.ts";
import { EDITIONS, type Entry } from "../format/leaf.ts";
import { encodeManifest, FILES_SCHEMA, type Manifest } from "../format/manifest.ts";
import { editionFolder, manifestPath, sameRoot } from "../format/paths.ts";
import { formatInstant, instantUs, uuidAt } from "../format/time.ts";
import { knownEditions } from "../read/editions.ts";
import { totalBytes } from "../read/files.ts";
import type { History } from "../read/history.ts";
import { filesIn, readManifest } from "../read/needs.ts";
import type { Filters, LeftOut } from "../read/selection.ts";
import { nowUs } from "../store/clock.ts";
import type { Store } from "../store/store.ts";
import { readsAhead } from "../store/traits.ts";
import { checkEditions } from "../verify/editions.ts";
import { type Committed, made, rehearse, type Transition } from "./commit.ts";
import type { Draft } from "./draft.ts";
import { checkLabel, checkLabelFree } from "./labels.ts";
import { copyAndCommit } from "./seal_claim.ts";
import { differencesFrom, type FileDifferences, hashAll, type NewFiles, storeFiles } from "./seal_files.ts";
import {
  checkNewIds,
  checkProductIds,
  findSource,
  type FoundSource,
  noteExecutables,
  type SealSource,
} from "./seal_sources.ts";
import { type Newcomer, TakenBackCheck } from "./seal_taken_back.ts";
import { checkStructures } from "./structures.ts";
import { checkReleaseTime, isActive, natureOf, predecessor, type Product, sealMoves } from "./transitions.ts";
import type { DryRunOptions, WriteOptions } from "./writer.ts";

/** What to seal. */
export interface SealOptions extends WriteOptions, Filters {
  sources: SealSource[];
  /** When `releaseDue` may release the editions. It needs the embargo to be on. */
  releaseAtUs?: number;
  /** What people will call each new edition. No other edition of its product may ever have had it. */
  label?: string;
  /** Accept names that some systems cannot have, files that have not changed, and data that was taken back. */
  force?: boolean;
  /** May refuse the new editions, before anything is written. What it reads with `readToSeal` is what is sealed. */
  inspect?(editions: (NewFiles & Pick<FoundSource, "inPlace">)[], history: History): Promise<void>;
}

/** What a seal did with one source, or would do. */
export interface SealedProduct extends FileDifferences {
  product_id: string;
  /** The edition that has these files already, if that is why no new one was made. */
  same_as: Entry | null;
  files: number;
  size_bytes: number;
  left_out: LeftOut[];
  empty_folders: string[];
  /** What is wrong with the stored copy of `same_as`. */
  damage: Finding[];
}

/** What a seal did, or would do. */
export interface Sealed {
  /** Null in a dry run, and if no source has changed. */
  committed: Committed | null;
  products: SealedProduct[];
}

type Request = SealOptions & DryRunOptions & { evenIfSame?: boolean };

/** A source on its way to being an edition. */
interface Job extends Omit<FoundSource, "files">, NewFiles {
  differences?: FileDifferences;
  sameAs: Entry | null;
  /** The editions that it has been compared with, so that it is compared again only if they change. */
  rivals?: string;
  /** Whether an earlier try at the commit may have stored a manifest for it. */
  hasManifest?: boolean;
}

/** Makes a new edition of every source, all in one version, whether or not its files have changed. */
export async function seal(store: Store, options: SealOptions): Promise<Committed> {
  return made((await new Sealing(store, { ...options, dryRun: false, evenIfSame: true }).run()).committed);
}

/** Like {@link seal}, and passes over a source whose files the product has already, so that it is safe to repeat. */
export function sealChanged(store: Store, options: SealOptions & DryRunOptions): Promise<Sealed> {
  return new Sealing(store, { ...options, evenIfSame: options.force }).run();
}

/** One seal. It refuses all that it can before anything is written, then copies, and takes the lock only to commit. */
class Sealing {
  constructor(readonly store: Store, readonly request: Request) {}

  async run(): Promise<Sealed> {
    const { store, request } = this;
    const productIds = request.sources.map(({ productId }) => productId);
    checkProductIds(productIds);
    if (request.label !== undefined) checkLabel(request.label);
    const { history, draft } = await rehearse(store, request);
    // Their leaves are read together.
    await draft.products(productIds);
    const jobs: Job[] = [];
    for (const source of request.sources) jobs.push(await this.#jobFor(source, draft));
    const changed = await this.#admit(jobs, draft, history);
    // The rehearsal needs no hashes, and most are not known yet.
    for (const job of changed) await this.#addEdition(job, draft, () => sha256());
    for (const job of changed) noteExpunged(draft, job, request);
    noteExecutables(changed.flatMap(({ files }) => files), request);
    if (request.dryRun) await checkStructures(store, draft);
    await request.inspect?.(changed, history);
    const committed = request.dryRun || changed.length === 0 ? null : await this.#storeAndCommit(changed, history);
    return { committed, products: await mapConcurrent(jobs, store.concurrency, (job) => this.#outcomeOf(job, draft)) };
  }

  async #jobFor(source: SealSource, draft: Draft): Promise<Job> {
    const { store, request } = this;
    const product = await draft.find(source.productId);
    // A remote copy is read only once it is known to be needed.
    const [rival] = product && !readsAhead(store, 1) ? repeatable(product, draft, request) : [];
    const before = await soundManifest(store, source.productId, rival);
    const found = await findSource(store, { ...request, ...source, before });
    // A clock that once ran ahead must not make this edition look older than the one before.
    const newId = uuidAt(draft.place.createdAtUs, product?.entries.at(-1)?.edition_id);
    return {
      ...found,
      product_id: source.productId,
      edition_id: found.inPlace?.edition_id ?? newId,
      before,
      sameAs: null,
    };
  }

  /** Compares each job with its product as a draft has it, and returns those that make an edition, if the rules allow. */
  async #admit(jobs: Job[], draft: Draft, history: History): Promise<Job[]> {
    const { store, request } = this;
    const existing = new Set((await draft.products(productsOf(jobs))).map(({ id }) => id));
    await mapConcurrent(jobs, store.concurrency, (job) => this.#compare(job, draft));
    const changed = jobs.filter(({ sameAs }) => !sameAs);
    if (changed.length === 0) return [];
    checkReleaseTime(request.releaseAtUs, await nowUs(store, request));
    checkNewIds(draft, jobs.filter(({ product_id }) => !existing.has(product_id)));
    const takenBack = new TakenBackCheck(history, draft);
    await mapConcurrent(request.force ? [] : changed, store.concurrency, async (job) => {
      const { product_id, files, inPlace } = job;
      const edition: Newcomer = {
        product_id,
        previous: await this.#previousOf(job, draft),
        files: inPlace ? filesIn(inPlace.manifest, {}) : files,
        hash: (sizes) => hashAll(store, files.filter(({ sizeBytes }) => sizes.has(sizeBytes)), request),
        cannot: `Cannot seal ${JSON.stringify(product_id)}`,
      };
      await takenBack.checkExpunged(edition);
      if (!inPlace) await takenBack.checkWithdrawn(edition);
    });
    if (request.label !== undefined) {
      const ids = new Set(productsOf(changed));
      const known = await knownEditions(history, ids.size === 1 ? changed[0]!.product_id : undefined);
      checkLabelFree(request.label, known.filter(({ product_id }) => ids.has(product_id)));
    }
    return changed;
  }

  /** Finds a job's `sameAs`, or else how it differs from the edition that it follows. */
  async #compare(job: Job, draft: Draft): Promise<void> {
    const { store, request } = this;
    const product = await draft.find(job.product_id);
    if (job.inPlace) {
      const isSame = (entry: Entry): boolean =>
        isActive(entry) && entry.manifest_sha256 === job.inPlace?.manifest_sha256;
      job.sameAs = request.evenIfSame ? null : product?.entries.find(isSame) ?? null;
      return;
    }
    const rivals = product ? repeatable(product, draft, request) : [];
    const key = rivals.map(({ edition_id }) => edition_id).join();
    if (key === job.rivals) return;
    job.rivals = key;
    for (const entry of rivals.length > 0 ? rivals : [undefined]) {
      if (entry?.edition_id !== job.before?.edition_id) job.before = await soundManifest(store, job.product_id, entry);
      job.differences = await differencesFrom(store, job, request);
      const isSame = !request.evenIfSame && Object.values(job.differences).every(({ length }) => length === 0);
      job.sameAs = isSame && entry ? entry : null;
      if (job.sameAs) return;
    }
  }

  async #previousOf({ product_id, inPlace }: Job, draft: Draft): Promise<string | null> {
    return inPlace ? inPlace.previous : predecessor(await draft.find(product_id), this.request.releaseAtUs);
  }

  async #addEdition(
    job: Job,
    draft: Draft,
    addManifest: (previous: string | null) => string | Promise<string>,
  ): Promise<void> {
    const { releaseAtUs, label } = this.request;
    if (releaseAtUs !== undefined && !draft.embargo) {
      throw refused(
        'Cannot seal with a release time: the embargo is off, so the edition would go live now. Run "annals embargo CATALOG on" first.',
      );
    }
    const { product_id, edition_id, inPlace } = job;
    const product = await draft.find(product_id) ?? draft.addProduct(product_id, natureOf(inPlace?.manifest));
    const previous = await this.#previousOf(job, draft);
    const entry: Entry = {
      edition_id,
      previous,
      state: draft.embargo ? "embargoed" : "live",
      manifest_sha256: inPlace?.manifest_sha256 ?? await addManifest(previous),
      schema_version: inPlace?.schema_version ?? FILES_SCHEMA,
      state_changed_at: draft.createdAt,
      release_at: releaseAtUs === undefined ? null : formatInstant(releaseAtUs),
      ...label === undefined ? {} : { label },
    };
    draft.move(product_id, sealMoves(product, entry));
    draft.putEntries(product_id, [toMember(EDITIONS, EDITIONS.render(entry))]);
  }

  /** Adds an edition's manifest to what a draft will create, and returns its hash. */
  async #addManifest(job: Job, draft: Draft, previous: string | null): Promise<string> {
    const path = manifestPath(job.product_id, job.edition_id);
    const content = encodeManifest({ ...job, previous, created_at: draft.createdAt });
    if (job.hasManifest) await this.store.delete([path]);
    job.hasManifest = true;
    draft.manifests.push({ path, content });
    return sha256(content);
  }

  #storeAndCommit(jobs: Job[], began: History): Promise<Committed | null> {
    const { store, request } = this;
    const copies = jobs.filter(({ inPlace }) => !inPlace);
    const transition: Transition = async (draft, history) => {
      const changed = sameRoot(history.head.id, began.head.id) ? jobs : await this.#admit(jobs, draft, history);
      await draft.products(productsOf(changed));
      for (const job of changed) {
        await this.#addEdition(job, draft, (previous) => this.#addManifest(job, draft, previous));
      }
      return changed.length > 0 ? "seal" : null;
    };
    const copy = (): Promise<void> => storeFiles(store, copies, request);
    const unused = (): Job[] => copies.filter(({ sameAs }) => sameAs);
    return copyAndCommit(store, request, { began, editions: jobs, copies, copy, transition, unused });
  }

  async #outcomeOf(job: Job, draft: Draft): Promise<SealedProduct> {
    const files = job.inPlace ? filesIn(job.inPlace.manifest, {}) : job.files;
    return {
      product_id: job.product_id,
      same_as: job.sameAs,
      files: files.length,
      size_bytes: totalBytes(files),
      ...job.differences ?? { added: [], changed: [], removed: [] },
      left_out: job.leftOut,
      empty_folders: job.emptyFolders,
      damage: await this.#damageOf(job, draft),
    };
  }

  /** To say that a product has these files already is true only if its stored copy is sound. */
  async #damageOf({ product_id, sameAs, inPlace, files }: Job, { expunctions }: Draft): Promise<Finding[]> {
    const { store, request: { onProgress } } = this;
    if (!sameAs || inPlace) return [];
    const folder = editionFolder(product_id, sameAs.edition_id);
    const areCompared = files.every(({ heldAt, name }) => heldAt === `${folder}/${name}`);
    if (areCompared && await exists(store, manifestPath(product_id, sameAs.edition_id))) return [];
    const { findings } = await checkEditions(store, { editions: [{ ...sameAs, product_id }], expunctions, onProgress });
    return findings.filter(isError);
  }
}

/** The editions that a copy could only repeat: any that an earlier try left waiting, and last the one that it follows. */
function repeatable(product: Product, { embargo }: Draft, { releaseAtUs }: Request): Entry[] {
  const previous = predecessor(product, releaseAtUs);
  const waiting = product.entries.filter(({ state, schema_version, release_at, previous: follows }) =>
    embargo && state === "embargoed" && schema_version === FILES_SCHEMA &&
    (release_at ? instantUs(release_at) === releaseAtUs : releaseAtUs === undefined && (follows ?? null) === previous)
  );
  return [...waiting, ...product.entries.filter(({ edition_id }) => edition_id === previous)];
}

/** Nothing is the same as an edition whose manifest is damaged, so a seal can still replace that. */
async function soundManifest(store: Store, product_id: string, entry?: Entry): Promise<Manifest | null> {
  const manifest = entry ? await readManifest(store, { ...entry, product_id }) : null;
  return isFinding(manifest) ? null : manifest;
}

/** Other content under a name that was expunged may be just as secret. */
function noteExpunged({ expunctions }: Draft, { product_id, differences }: Job, { onNotice }: Request): void {
  const cover = coverOf(expunctions.filter((one) => one.product_id === product_id && one.paths));
  const [name, ...more] = differences?.added.filter(cover) ?? [];
  if (name === undefined) return;
  const others = more.length > 0 ? `, like ${more.length} more` : "";
  onNotice?.(`${JSON.stringify(name)} is back in ${product_id}${others}. It was ${expungedText(cover(name)!)}`);
}
