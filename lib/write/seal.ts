/** Adds editions: copies of local files, or StatCat editions that are in the catalog already. */

import { mapConcurrent } from "../base/concurrent.ts";
import { refused } from "../base/errors.ts";
import { type Finding, isError, isFinding } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { exists } from "../chain/objects.ts";
import { toMember } from "../format/block.ts";
import { coverOf, expungedText } from "../format/expunged.ts";
import { EDITIONS, type Entry } from "../format/leaf.ts";
import { encodeManifest, FILES_SCHEMA, type Manifest } from "../format/manifest.ts";
import { editionFolder, manifestPath, sameRoot } from "../format/paths.ts";
import { formatInstant, instantUs, uuidAt } from "../format/time.ts";
import { knownEditions } from "../read/editions.ts";
import type { History } from "../read/history.ts";
import { filesIn, type PinnedEdition, readManifest } from "../read/needs.ts";
import type { Filters, LeftOut } from "../read/selection.ts";
import { nowUs } from "../store/clock.ts";
import type { Store } from "../store/store.ts";
import { readsAhead } from "../store/traits.ts";
import { checkEditions } from "../verify/editions.ts";
import { type Committed, startDraft, writableHistory } from "./commit.ts";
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
import { TakenBackCheck } from "./seal_taken_back.ts";
import { checkStructures } from "./structures.ts";
import { checkReleaseTime, isActive, natureOf, predecessor, type Product, sealMoves } from "./transitions.ts";
import { checkCatalogAllows, type DryRunOptions, type WriteOptions } from "./writer.ts";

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
  differences: FileDifferences;
  sameAs: Entry | null;
  /** The editions that it has been compared with, so that it is compared again only if they change. */
  rivals?: string;
  /** The hash of the manifest that an earlier try at the commit may have stored. */
  manifestSha256?: string;
}

/** Makes a new edition of every source, all in one version, whether or not its files have changed. */
export async function seal(store: Store, options: SealOptions): Promise<Committed> {
  return (await sealSources(store, { ...options, dryRun: false, evenIfSame: true })).committed!;
}

/** Like {@link seal}, and passes over a source whose files the product has already, so that it is safe to repeat. */
export function sealChanged(store: Store, options: SealOptions & DryRunOptions): Promise<Sealed> {
  return sealSources(store, { ...options, evenIfSame: options.force });
}

/** Refuses all that it can before anything is written, then copies, and takes the lock only to commit. */
async function sealSources(store: Store, request: Request): Promise<Sealed> {
  checkProductIds(request.sources);
  if (request.label !== undefined) checkLabel(request.label);
  await checkCatalogAllows(store, "commit");
  const history = await writableHistory(store);
  const rehearsal = await startDraft(history, request);
  const jobs: Job[] = [];
  // Their leaves are read together.
  await rehearsal.products(request.sources.map(({ productId }) => productId));
  for (const source of request.sources) jobs.push(await jobFor(store, source, { draft: rehearsal, request }));
  const changed = await admit(rehearsal, { history, jobs, request });
  for (const job of changed) await addEdition(rehearsal, { job, request });
  for (const job of changed) noteExpunged(rehearsal, job, request);
  noteExecutables(changed.flatMap(({ files }) => files), request);
  if (request.dryRun) await checkStructures(store, rehearsal);
  await request.inspect?.(changed, history);
  const committed = request.dryRun || changed.length === 0
    ? null
    : await storeAndCommit(store, { began: history, jobs: changed, request });
  const check = { ...request, expunctions: rehearsal.expunctions };
  const products = await mapConcurrent(
    jobs,
    store.concurrency,
    async (job) => outcomeOf(job, await damageOf(store, job, check)),
  );
  return { committed, products };
}

async function jobFor(
  store: Store,
  source: SealSource,
  { draft, request }: { draft: Draft; request: Request },
): Promise<Job> {
  const product_id = source.productId;
  const product = await draft.find(product_id);
  // A remote copy is read only once it is known to be needed.
  const [rival] = product && !readsAhead(store, 1) ? rivalsOf({ inPlace: null }, { product, draft, request }) : [];
  const before = rival ? await soundManifest(store, { ...rival, product_id }) : null;
  const found = await findSource(store, { ...request, ...source, before });
  // A clock that once ran ahead must not make this edition look older than the one before.
  const edition_id = found.inPlace?.edition_id ?? uuidAt(draft.place.createdAtUs, product?.entries.at(-1)?.edition_id);
  return {
    ...found,
    product_id,
    edition_id,
    before,
    differences: { added: [], changed: [], removed: [] },
    sameAs: null,
  };
}

/** Nothing is the same as an edition whose manifest is damaged, so a seal can still replace that. */
async function soundManifest(store: Store, edition: PinnedEdition): Promise<Manifest | null> {
  const manifest = await readManifest(store, edition);
  return isFinding(manifest) ? null : manifest;
}

/** To say that a product has these files already is true only if its stored copy is sound. */
async function damageOf(
  store: Store,
  { product_id, sameAs, inPlace, files }: Job,
  { expunctions, onProgress }: Request & Pick<Draft, "expunctions">,
): Promise<Finding[]> {
  if (!sameAs || inPlace) return [];
  const folder = editionFolder(product_id, sameAs.edition_id);
  const areCompared = files.every(({ heldAt, name }) => heldAt === `${folder}/${name}`);
  if (areCompared && await exists(store, manifestPath(product_id, sameAs.edition_id))) return [];
  const { findings } = await checkEditions(store, { editions: [{ ...sameAs, product_id }], expunctions, onProgress });
  return findings.filter(isError);
}

/** Other content under a name that was expunged may be just as secret. */
function noteExpunged({ expunctions }: Draft, { product_id, differences }: Job, { onNotice }: Request): void {
  const cover = coverOf(expunctions.filter((one) => one.product_id === product_id && one.paths));
  const [name, ...more] = differences.added.filter(cover);
  if (name === undefined) return;
  const others = more.length > 0 ? `, like ${more.length} more` : "";
  onNotice?.(`${JSON.stringify(name)} is back in ${product_id}${others}. It was ${expungedText(cover(name)!)}`);
}

function storeAndCommit(
  store: Store,
  { began, jobs, request }: { began: History; jobs: Job[]; request: Request },
): Promise<Committed | null> {
  const copies = jobs.filter(({ inPlace }) => !inPlace);
  return copyAndCommit(store, request, {
    began,
    editions: jobs,
    copies,
    copy: () => storeFiles(store, copies, request),
    async transition(draft: Draft, history: History): Promise<string | null> {
      const isSameHead = sameRoot(history.head.id, began.head.id);
      const changed = isSameHead ? jobs : await admit(draft, { history, jobs, request });
      await draft.products(changed.map(({ product_id }) => product_id));
      for (const job of changed) await addEdition(draft, { job, request, store });
      return changed.length > 0 ? "seal" : null;
    },
    unused: () => copies.filter(({ sameAs }) => sameAs),
  });
}

/** Compares each job with its product as a draft has it, and returns those that make an edition, if the rules allow. */
async function admit(
  draft: Draft,
  { history, jobs, request }: { history: History; jobs: Job[]; request: Request },
): Promise<Job[]> {
  const { store } = history;
  const { releaseAtUs, label } = request;
  const products = new Map((await draft.products(jobs.map((job) => job.product_id))).map((one) => [one.id, one]));
  const fresh = jobs.filter(({ product_id }) => !products.has(product_id));
  await mapConcurrent(jobs, store.concurrency, (job) => {
    const product = products.get(job.product_id);
    return compare(store, { job, rivals: product ? rivalsOf(job, { product, draft, request }) : [], request });
  });
  const changed = jobs.filter(({ sameAs }) => !sameAs);
  if (changed.length > 0) checkReleaseTime(releaseAtUs, await nowUs(store, request));
  if (fresh.length > 0) checkNewIds(draft.productIds(), fresh);
  const takenBack = new TakenBackCheck(history, draft);
  await mapConcurrent(request.force ? [] : changed, store.concurrency, async ({ product_id, files, inPlace }) => {
    const product = products.get(product_id);
    const edition = {
      product_id,
      previous: inPlace
        ? inPlace.previous
        : product
        ? predecessor(product, { schemaVersion: FILES_SCHEMA, releaseAtUs })
        : null,
      files: inPlace ? filesIn(inPlace.manifest, {}) : files,
      hash: (sizes: Set<number>) => hashAll(store, files.filter(({ sizeBytes }) => sizes.has(sizeBytes)), request),
      cannot: `Cannot seal ${JSON.stringify(product_id)}`,
    };
    await takenBack.checkExpunged(edition);
    if (!inPlace) await takenBack.checkWithdrawn(edition);
  });
  if (label !== undefined && changed.length > 0) {
    const ids = new Set(changed.map(({ product_id }) => product_id));
    const known = await knownEditions(history, ids.size === 1 ? changed[0]!.product_id : undefined);
    checkLabelFree(label, known.filter(({ product_id }) => ids.has(product_id)));
  }
  return changed;
}

/** The editions that a job would only repeat: any that an earlier try left waiting, and last the one that it follows. */
function rivalsOf(
  { inPlace }: Pick<Job, "inPlace">,
  { product, draft, request: { releaseAtUs } }: { product: Product; draft: Draft; request: Request },
): Entry[] {
  const { entries } = product;
  if (inPlace) return entries.filter((entry) => isActive(entry) && entry.manifest_sha256 === inPlace.manifest_sha256);
  const previous = predecessor(product, { schemaVersion: FILES_SCHEMA, releaseAtUs });
  const waiting = entries.filter(({ state, schema_version, release_at, previous: follows }) =>
    draft.embargo && state === "embargoed" && schema_version === FILES_SCHEMA &&
    (release_at ? instantUs(release_at) === releaseAtUs : releaseAtUs === undefined && (follows ?? null) === previous)
  );
  return [...waiting, ...entries.filter(({ edition_id }) => edition_id === previous)];
}

async function compare(
  store: Store,
  { job, rivals, request }: { job: Job; rivals: Entry[]; request: Request },
): Promise<void> {
  const key = rivals.map(({ edition_id }) => edition_id).join();
  if (key === job.rivals) return;
  job.rivals = key;
  job.sameAs = job.inPlace && !request.evenIfSame ? rivals[0] ?? null : null;
  if (job.inPlace) return;
  for (const entry of rivals.length > 0 ? rivals : [null]) {
    if (entry?.edition_id !== job.before?.edition_id) {
      job.before = entry && await soundManifest(store, { ...entry, product_id: job.product_id });
    }
    job.differences = await differencesFrom(store, job, request);
    if (request.evenIfSame || Object.values(job.differences).some(({ length }) => length > 0)) continue;
    job.sameAs = entry;
    return;
  }
}

/** Adds a job's edition to a draft. Without `store` it is a rehearsal, and the files' hashes need not be known. */
async function addEdition(
  draft: Draft,
  { job, request: { releaseAtUs, label }, store }: { job: Job; request: Request; store?: Store },
): Promise<void> {
  if (releaseAtUs !== undefined && !draft.embargo) {
    throw refused(
      'Cannot seal with a release time: the embargo is off, so the edition would go live now. Run "annals embargo CATALOG on" first.',
    );
  }
  const { product_id, edition_id, inPlace } = job;
  const product = await draft.find(product_id) ?? draft.addProduct(product_id, natureOf(inPlace?.manifest));
  const previous = inPlace ? inPlace.previous : predecessor(product, { schemaVersion: FILES_SCHEMA, releaseAtUs });
  const entry: Entry = {
    edition_id,
    previous,
    state: draft.embargo ? "embargoed" : "live",
    manifest_sha256: inPlace?.manifest_sha256 ??
      (store ? await addManifest(draft, { store, job, previous }) : sha256()),
    schema_version: inPlace?.schema_version ?? FILES_SCHEMA,
    state_changed_at: draft.createdAt,
    release_at: releaseAtUs === undefined ? null : formatInstant(releaseAtUs),
    ...label === undefined ? {} : { label },
  };
  draft.move(product_id, sealMoves(product, entry));
  draft.putEntries(product_id, [toMember(EDITIONS, EDITIONS.render(entry))]);
}

/** Adds an edition's manifest to what a draft will create, and returns its hash. */
async function addManifest(
  draft: Draft,
  { store, job, previous }: { store: Store; job: Job; previous: string | null },
): Promise<string> {
  const { product_id, edition_id } = job;
  const [path, created_at] = [manifestPath(product_id, edition_id), draft.createdAt];
  const content = encodeManifest({ product_id, edition_id, previous, created_at, files: job.files });
  if (job.manifestSha256) await store.delete([path]);
  draft.manifests.push({ path, content });
  return job.manifestSha256 = sha256(content);
}

function outcomeOf(
  { product_id, sameAs, differences, files, inPlace, leftOut, emptyFolders }: Job,
  damage: Finding[],
): SealedProduct {
  const sizes = inPlace?.manifest.files.map(({ size }) => size) ?? files.map(({ sizeBytes }) => sizeBytes);
  return {
    product_id,
    same_as: sameAs,
    files: sizes.length,
    size_bytes: sizes.reduce((sum, size) => sum + size, 0),
    ...differences,
    left_out: leftOut,
    empty_folders: emptyFolders,
    damage,
  };
}
