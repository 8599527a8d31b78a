/** Adds a product's past: editions that were live before the catalog had them. One run makes one version. */

import { present } from "../base/assert.ts";
import { isSafePath } from "../base/content.ts";
import { isRefusal, refused } from "../base/errors.ts";
import { hasher, sha256 } from "../base/hash.ts";
import { PLAN_FILES } from "../base/limits.ts";
import { Placer } from "../content/place.ts";
import type { WantedFile } from "../content/plan.ts";
import { toMember } from "../format/block.ts";
import { byCodePoint } from "../format/json.ts";
import { EDITIONS, type Entry } from "../format/leaf.ts";
import { encodeManifest, FILES_SCHEMA, needsNesting, NESTED_FOLDER } from "../format/manifest.ts";
import { editionFolder, manifestPath, sameRoot } from "../format/paths.ts";
import { formatInstant, uuidAt } from "../format/time.ts";
import { totalBytes } from "../read/files.ts";
import { createAll, type NewObject, type Store } from "../store/store.ts";
import { FileCheck } from "./checked.ts";
import { type Committed, rehearse, type Transition } from "./commit.ts";
import type { Draft } from "./draft.ts";
import { type Addition, type ImportOptions, type ImportPlan, type PastContent, planImport } from "./import_plan.ts";
import { copyAndCommit } from "./seal_claim.ts";
import { checkNames, checkProductIds, noteExecutables } from "./seal_sources.ts";
import { type Newcomer, TakenBackCheck } from "./seal_taken_back.ts";
import { natureOf, predecessor } from "./transitions.ts";
import { requireFeature } from "./writer.ts";

/** An edition that an import added, or would add. */
export interface ImportedEdition {
  /** Null in a dry run. */
  edition_id: string | null;
  label: string;
  live_from: string;
  state: string;
  commit: string | null;
  reason: string | null;
  files: number;
  size_bytes: number;
}

/** What an import did, or would do. */
export interface ImportResult {
  /** Null in a dry run, and if nothing was new. */
  committed: Committed | null;
  editions: ImportedEdition[];
  /** How many editions of the past the product had already. */
  known: number;
}

/** An edition on its way in. */
interface Job extends Addition {
  product_id: string;
  edition_id: string;
  /** The edition before it in time. */
  previous: string | null;
  state: "live" | "superseded";
  /** Sorted, and named as its manifest names them. */
  files: (PastContent & { name: string })[];
  manifestSha256?: string;
}

/**
 * Refuses all that it can before anything is written, then copies, and takes the lock only to commit.
 *
 * @example
 * ```ts
 * const editions = pastFromNames(["releases"], { productId: "sales" });
 * await importPast(store, { productId: "sales", editions, actor });
 * ```
 */
export async function importPast(store: Store, options: ImportOptions): Promise<ImportResult> {
  const { productId, dryRun } = options;
  checkProductIds([productId]);
  const { history: began, draft: rehearsal } = await rehearse(store, options);
  const files = new FileCheck(store, options);
  const plan = await planImport({ history: began, draft: rehearsal, files, options });
  for (const notice of plan.notices) options.onNotice?.(notice);
  const takenBack = new TakenBackCheck(began, rehearsal, plan.withdrawn);
  const additions = await withoutWithdrawn(await jobsFor(plan, rehearsal, options), takenBack, options);
  const jobs = await jobsFor({ ...plan, additions }, rehearsal, options);
  await checkTakenBack(jobs, takenBack, options);
  noteExecutables(jobs.flatMap(({ past }) => past.files), options);

  const transition: Transition = async (draft, history) => {
    if (!sameRoot(history.head.id, began.head.id)) {
      if (outlineOf(await planImport({ history, draft, files, options })) !== outlineOf(plan)) {
        throw refused(`Cannot import ${JSON.stringify(productId)}: it has changed meanwhile. Run the command again.`);
      }
      await checkTakenBack(jobs, new TakenBackCheck(history, draft), options);
    }
    await addEditions(draft, productId, jobs);
    await requireFeature(store, "import");
    return "import";
  };
  const copies = jobs.filter(({ undone }) => !undone);
  const placer = new Placer(store, { onProgress: options.onProgress });
  const copy = (): Promise<void> => storeEditions(placer, copies, rehearsal.createdAt);
  const committed = dryRun || jobs.length === 0
    ? null
    : await copyAndCommit(store, options, { began, editions: jobs, copies, copy, transition });
  return { committed, editions: jobs.map((job) => outcomeOf(job, options)), known: plan.known };
}

/** A job's edition, as a seal's would be judged. */
async function newcomerOf({ product_id, files, label }: Job, { draft }: TakenBackCheck): Promise<Newcomer> {
  const previous = predecessor(await draft.find(product_id));
  return { product_id, previous, files, cannot: `Cannot import the edition ${label}` };
}

/** Passes over the past editions that have withdrawn data, as a commit between a mistake and its mend does. */
async function withoutWithdrawn(jobs: Job[], takenBack: TakenBackCheck, options: ImportOptions): Promise<Addition[]> {
  const kept: Addition[] = [];
  for (const job of jobs) {
    try {
      if (job.state !== "live" && !options.force) await takenBack.checkWithdrawn(await newcomerOf(job, takenBack));
      kept.push(job);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      options.onNotice?.(error.message.replace("Cannot import", "Passed over"));
    }
  }
  return kept;
}

/** Expunged content comes back in no edition, and data that was withdrawn does not go live. */
async function checkTakenBack(jobs: Job[], takenBack: TakenBackCheck, { force }: ImportOptions): Promise<void> {
  for (const job of force ? [] : jobs) {
    const edition = await newcomerOf(job, takenBack);
    await takenBack.checkExpunged(edition);
    if (job.state === "live") await takenBack.checkWithdrawn(edition);
  }
}

/** All of a plan that its jobs depend on. */
function outlineOf({ additions, standing, hasReleases }: ImportPlan): string {
  const added = additions.map(({ past, label, undone }) => [past.liveFromUs, label, undone?.edition_id]);
  return JSON.stringify([added, standing.map(({ entry }) => entry.edition_id), hasReleases]);
}

/** Reads each new edition's files, and gives it its id and its place among the product's other imported editions. */
async function jobsFor(plan: ImportPlan, draft: Draft, options: ImportOptions): Promise<Job[]> {
  const { productId: product_id, force, onProgress } = options;
  const undoneIds = plan.additions.flatMap(({ undone }) => undone?.edition_id ?? []);
  let newestId = [...plan.standing.map(({ entry }) => entry.edition_id), ...undoneIds].sort().at(-1);
  const jobs: Job[] = [];
  for (const addition of plan.additions) {
    const names = addition.past.files.map(({ name }) => name);
    const what = `the edition ${addition.label}`;
    const unsafe = names.find((name) => !isSafePath(name));
    if (unsafe !== undefined) throw refused(`Cannot import ${what}: no file can be called ${JSON.stringify(unsafe)}`);
    checkNames(names, { verb: "import", what, force });
    const prefix = needsNesting(names) ? NESTED_FOLDER : "";
    const files: Job["files"] = [];
    for (const { name, read } of addition.past.files) files.push({ ...await read(), name: prefix + name });
    files.sort((a, b) => byCodePoint(a.name, b.name));
    newestId = uuidAt(draft.place.createdAtUs, newestId);
    const edition_id = addition.undone?.edition_id ?? newestId;
    jobs.push({ ...addition, product_id, edition_id, previous: null, state: "superseded", files });
    onProgress?.("Hashing editions", { done: jobs.length, total: plan.additions.length });
  }

  const inOrder = [
    ...plan.standing.map(({ liveFromUs, entry }) => ({ liveFromUs, id: entry.edition_id, job: null })),
    ...jobs.map((job) => ({ liveFromUs: job.past.liveFromUs, id: job.edition_id, job })),
  ].sort((a, b) => a.liveFromUs - b.liveFromUs || byCodePoint(a.id, b.id));
  for (const [i, { job }] of inOrder.entries()) {
    if (!job) continue;
    job.previous = inOrder[i - 1]?.id ?? null;
    if (i === inOrder.length - 1 && !plan.hasReleases) job.state = "live";
  }
  return jobs;
}

/** Stores the files and manifests of new editions. Content that several have is stored once. */
async function storeEditions(placer: Placer, jobs: Job[], created_at: string): Promise<void> {
  let wanted: WantedFile[] = [];
  let manifests: NewObject[] = [];
  for (const job of jobs) {
    const { product_id: productId, edition_id } = job;
    for (const file of job.files) {
      const path = `${editionFolder(productId, edition_id)}/${file.name}`;
      wanted.push({ ...file, productId, path, found: "nothing", origins: [() => unchanged(file)], isUnseen: true });
    }
    const content = encodeManifest({ ...job, created_at });
    job.manifestSha256 = sha256(content);
    manifests.push({ path: manifestPath(productId, edition_id), content });
    if (wanted.length < PLAN_FILES && job !== jobs.at(-1)) continue;
    await placer.placeAll(wanted);
    await createAll(placer.store, manifests, { unseen: true });
    [wanted, manifests] = [[], []];
  }
}

/** A file's bytes. It throws at the end unless they are those that were hashed. */
async function* unchanged(file: Job["files"][number]): AsyncGenerator<Uint8Array> {
  const hash = hasher();
  for await (const chunk of file.open()) {
    hash.update(chunk);
    yield chunk;
  }
  if (hash.digest("hex") !== file.sha256) {
    throw refused(`Cannot import ${file.name}: it changed while it was being read`);
  }
}

async function addEditions(draft: Draft, productId: string, jobs: Job[]): Promise<void> {
  const product = await draft.find(productId) ?? draft.addProduct(productId, natureOf());
  const replaced = jobs.some(({ state }) => state === "live")
    ? product.entries.filter(({ state }) => state === "live")
    : [];
  draft.move(productId, replaced.map(({ edition_id }) => ({ edition_id, to: "superseded" })));
  draft.putEntries(productId, jobs.map((job) => toMember(EDITIONS, EDITIONS.render(entryFor(job, draft.createdAt)))));
}

function entryFor({ past, undone, edition_id, previous, state, label, manifestSha256 }: Job, at: string): Entry {
  const { liveFromUs, source, given, commit, reason } = past;
  return {
    edition_id,
    previous: undone ? undone.previous : previous,
    state,
    manifest_sha256: undone?.manifest_sha256 ?? present(manifestSha256, "the hash of a manifest"),
    schema_version: FILES_SCHEMA,
    state_changed_at: at,
    release_at: null,
    label,
    description: reason || undefined,
    imported: { live_from: formatInstant(liveFromUs), at, source, given, commit },
  };
}

function outcomeOf({ past, edition_id, label, state, files }: Job, { dryRun }: ImportOptions): ImportedEdition {
  return {
    edition_id: dryRun ? null : edition_id,
    label,
    live_from: formatInstant(past.liveFromUs),
    state,
    commit: past.commit ?? null,
    reason: past.reason || null,
    files: files.length,
    size_bytes: totalBytes(files),
  };
}
