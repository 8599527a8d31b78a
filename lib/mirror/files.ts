/** Copies editions into a mirror. Each file is hashed as it is written, and content that a product has is linked. */

import { mapConcurrent } from "../base/concurrent.ts";
import { isDamage, unlessDamaged } from "../base/errors.ts";
import { type Finding, finding, isFinding } from "../base/findings.ts";
import { exists } from "../chain/objects.ts";
import { checkedChunks, hasContent } from "../content/read.ts";
import { isWhollyExpunged } from "../format/expunged.ts";
import { decodeManifest, FILES_SCHEMA } from "../format/manifest.ts";
import { editionFolder, manifestPath } from "../format/paths.ts";
import { RepairWriter } from "../maintain/repair_writer.ts";
import { totalBytes } from "../read/files.ts";
import { type EditionFile, filesIn, isOwn, loadManifest, type PinnedEdition } from "../read/needs.ts";
import { filesBelow, type NewObject, type Store } from "../store/store.ts";
import { hashFiles } from "../verify/files.ts";
import type { NamedEdition } from "../verify/named_editions.ts";
import { createAll, type DryRunOptions } from "../write/writer.ts";

/** Editions are opened until this many files are waiting. That bounds memory. */
const FILES_AT_ONCE = 20_000;
const EDITIONS_AT_ONCE = 64;
const SEEN_AT_ONCE = 16;
/** From a store that is far away, each of several writes at once has this many files. */
const FILES_PER_LANE = 4;
/** However little is new, this much is spent on looking for its content in older editions, at so much a manifest. */
const [MIN_SEARCH_BYTES, MANIFEST_COST_BYTES, ENTRY_COST_BYTES] = [4 * 1024 * 1024, 256 * 1024, 4096];

/** What was copied, or would be. */
export interface FilesCopied {
  editions: number;
  files: number;
  /** The size of the files that were read from the source. The others are links, or copies within the mirror. */
  bytes: number;
}

/** What to copy. */
export interface CopyOptions extends DryRunOptions {
  source: Store;
  dest: Store;
  /** Whether an edition that the source has only in a pack must have plain files too. */
  unpacks: boolean;
  /** It is added to. */
  copied: FilesCopied;
}

/** An edition that is on its way. Its manifest comes last, so one that has a manifest has had all its files. */
interface Arrival {
  edition: NamedEdition;
  /** Absent if the mirror is to get no plain manifest. */
  manifest?: NewObject;
  signature?: NewObject;
  /** Whether no version of the mirror names it, so that nobody looks in its folder. */
  isUnseen: boolean;
  faults: Finding[];
}

/** A file that the mirror lacks. */
interface Job {
  arrival: Arrival;
  file: EditionFile;
  /** Whether other bytes are in its place. */
  replaces: boolean;
}

/** Copies `editions`, of which each product's are together. Returns what is wrong with those that the source cannot give. */
export async function copyEditions(
  editions: NamedEdition[],
  options: CopyOptions,
): Promise<Map<NamedEdition, Finding[]>> {
  const copier = new Copier(options);
  const failed = new Map<NamedEdition, Finding[]>();
  let [arrivals, jobs]: [Arrival[], Job[]] = [[], []];
  const lanes = Math.max(options.source.concurrency, options.dest.concurrency);
  const step = lanes === 1 ? 1 : EDITIONS_AT_ONCE;
  for (let start = 0; start < editions.length; start += step) {
    for (const opened of await mapConcurrent(editions.slice(start, start + step), lanes, (one) => copier.open(one))) {
      arrivals.push(opened.arrival);
      for (const job of opened.jobs) jobs.push(job);
    }
    if (jobs.length + arrivals.length < FILES_AT_ONCE && start + step < editions.length) continue;
    await copier.copy(jobs);
    const whole = arrivals.filter(({ faults, manifest }) => faults.length === 0 && manifest);
    if (!options.dryRun) {
      await createAll(options.dest, whole.flatMap(({ signature }) => signature ?? []));
      await createAll(options.dest, whole.map(({ manifest }) => manifest!));
    }
    options.copied.editions += whole.length;
    for (const { edition, faults } of arrivals) if (faults.length > 0) failed.set(edition, faults);
    [arrivals, jobs] = [[], []];
  }
  return failed;
}

const contentKey = ({ arrival, file }: Job): string => `${file.sha256} ${file.sizeBytes} ${arrival.edition.product_id}`;

class Copier {
  #progress = { done: 0, total: 0, unit: "bytes" as const };
  /** Where this run has put or checked each content of the product that it was last at. */
  #stored = new Map<string, string>();

  constructor(readonly options: CopyOptions) {}

  /** Reads an edition's manifest, and finds which of its files the mirror lacks. */
  async open(edition: NamedEdition): Promise<{ arrival: Arrival; jobs: Job[] }> {
    const { source, dest, unpacks, dryRun } = this.options;
    const { product_id, edition_id } = edition;
    const [path, folder] = [manifestPath(product_id, edition_id), editionFolder(product_id, edition_id)];
    const stored = new Set(await filesBelow(dest, folder));
    const ours = (await loadManifest(dest, edition)).manifest;
    const isUnseen = isFinding(ours) && ours.code === "manifest-missing";
    const arrival: Arrival = { edition, isUnseen, faults: [] };
    const { manifest, bytes, isPacked } = await loadManifest(source, edition);
    if (isFinding(manifest)) {
      const isExcused = manifest.code === "manifest-missing" && (edition.excuse || isWhollyExpunged(edition.expunged));
      if (!isExcused && isFinding(ours)) arrival.faults.push(manifest);
    }
    const isPlain = !isFinding(manifest) && (!isPacked || unpacks || !edition.isOut);
    const files = isFinding(manifest) ? [] : filesIn(manifest, edition)
      .filter((file) => !file.expunged && (isPlain || !isOwn(edition, file)));

    const jobs: Job[] = [];
    const sound = new Set<string>();
    for (const file of new Map(files.map((file) => [file.path, file])).values()) {
      file.isPacked = isPacked && isOwn(edition, file);
      // macOS may list a name in another form than it was written in.
      const isThere = (stored.size > 0 || !isOwn(edition, file)) && await exists(dest, file.path);
      const job = { arrival, file, replaces: isThere && !(isUnseen && isOwn(edition, file)) };
      if (!isThere || !await hasContent(dest, file)) jobs.push(job);
      else {
        sound.add(file.path.normalize());
        if (!this.#stored.has(contentKey(job))) this.#stored.set(contentKey(job), file.path);
      }
    }
    // What a run that was cut short has left.
    if (isUnseen && !dryRun && arrival.faults.length === 0 && stored.size > 0) {
      await dest.delete([...stored].filter((path) => !sound.has(path.normalize())));
      await dest.dropEmptyFolders?.(folder);
    }
    if (isPlain && (isFinding(ours) || !stored.has(path))) {
      const signature = manifest.schema_version === FILES_SCHEMA
        ? null
        : await unlessDamaged(() => source.read(`${path}.sig`));
      const writer = new RepairWriter(dest, this.options);
      for (const old of stored.has(path) && !dryRun ? [path, `${path}.sig`] : []) await writer.put(old, null);
      arrival.manifest = { path, content: bytes! };
      if (signature) arrival.signature = { path: `${path}.sig`, content: signature };
    }
    return { arrival, jobs };
  }

  /** Stores each content once for its product, and links its other names. */
  async copy(all: Job[]): Promise<void> {
    const { dest, dryRun, copied } = this.options;
    // StatCat's editions name the same shared file.
    const byPath = new Map<string, Job>();
    const repeats = all.filter((job) => {
      const key = `${contentKey(job)} ${job.file.path}`;
      return byPath.has(key) || !byPath.set(key, job);
    });
    let jobs = [...byPath.values()];
    await this.#findHeld(jobs);
    const failed = new Map<string, Finding>();
    // If the first name of a content is damaged in the source, the next may be sound, and then serves for both.
    for (let untried = jobs; untried.length > 0;) {
      const firsts = new Map<string, Job>();
      for (const job of untried) {
        if (!this.#stored.has(contentKey(job)) && !firsts.has(contentKey(job))) firsts.set(contentKey(job), job);
      }
      const tried = new Set(firsts.values());
      const faults = await this.#fetch([...tried]);
      for (const job of tried) {
        const fault = faults.get(job);
        if (fault) failed.set(job.file.path, fault);
        else this.#stored.set(contentKey(job), job.file.path);
      }
      jobs = jobs.filter((job) => !tried.has(job) || faults.has(job));
      untried = untried.filter((job) => !tried.has(job) && !this.#stored.has(contentKey(job)));
    }
    const twins = jobs.filter((job) => this.#stored.has(contentKey(job)));
    const linkable = twins.filter(({ replaces, file }) => !replaces && file.sizeBytes > 0);
    const copies = linkable.map((job) => ({
      ...job.file,
      from: this.#stored.get(contentKey(job))!,
      to: job.file.path,
    }));
    const isLinked = dryRun || copies.length === 0 ? copies.map(() => true) : await dest.copy(copies);
    const linked = new Set(linkable.filter((_, i) => isLinked[i]));
    copied.files += linked.size;
    for (const { file } of linked) {
      const fault = failed.get(file.path);
      if (fault) {
        this.options.onNotice?.(`The source's ${file.path} is damaged. The mirror has it from another edition.`);
      }
      failed.delete(file.path);
    }
    const rest = twins.filter((job) => !linked.has(job) && !failed.has(job.file.path));
    for (const [job, fault] of await this.#fetch(rest)) failed.set(job.file.path, fault);
    for (const { arrival, file } of [...byPath.values(), ...repeats]) {
      if (failed.has(file.path)) arrival.faults.push(failed.get(file.path)!);
    }
    const last = all.at(-1)?.arrival.edition.product_id;
    for (const key of this.#stored.keys()) if (!key.endsWith(` ${last}`)) this.#stored.delete(key);
  }

  /** Looks for the content of `jobs` in their products' other editions, for as long as that costs less than it may save. */
  async #findHeld(jobs: Job[]): Promise<void> {
    const { dest } = this.options;
    const byProduct = new Map<string, Map<string, Job>>();
    for (const job of jobs.filter((job) => job.file.sizeBytes > 0 && !this.#stored.has(contentKey(job)))) {
      const { product_id } = job.arrival.edition;
      (byProduct.get(product_id) ?? byProduct.set(product_id, new Map()).get(product_id)!).set(job.file.sha256, job);
    }
    await mapConcurrent([...byProduct], dest.concurrency, async ([product_id, wanted]) => {
      let budgetBytes = MIN_SEARCH_BYTES + totalBytes(Array.from(wanted.values(), ({ file }) => file));
      for (const { name: edition_id, isFolder } of (await dest.list(`products/${product_id}`)).reverse()) {
        if (wanted.size === 0 || budgetBytes < 0) return;
        const manifest = isFolder && await unlessDamaged(async () => {
          const bytes = await dest.read(manifestPath(product_id, edition_id));
          return bytes && decodeManifest(bytes, { product_id, edition_id });
        });
        if (!manifest) continue;
        budgetBytes -= MANIFEST_COST_BYTES + manifest.files.length * ENTRY_COST_BYTES;
        const twins = new Map(filesIn(manifest, {}).map((file) => [file.sha256, file]));
        await mapConcurrent(
          [...twins.values()].filter(({ sha256 }) => wanted.has(sha256)),
          dest.concurrency,
          async (twin) => {
            const job = wanted.get(twin.sha256)!;
            if (!await hasContent(dest, { ...job.file, path: twin.path })) return;
            this.#stored.set(contentKey(job), twin.path);
            wanted.delete(twin.sha256);
          },
        );
      }
    });
  }

  /** Reads files from the source, and returns what is wrong with those that do not have their hashes. None of those stays. */
  async #fetch(jobs: Job[]): Promise<Map<Job, Finding>> {
    const { source, dest, dryRun, copied } = this.options;
    const faults = new Map<Job, Finding>();
    const note = (job: Job, error: unknown): void => {
      if (!isDamage(error)) throw error;
      faults.set(job, finding("file-damaged", { path: job.file.path, message: error.message }));
    };
    this.#progress.total += totalBytes(jobs.map(({ file }) => file));
    const isUnseen = ({ arrival, file }: Job): boolean => arrival.isUnseen && isOwn(arrival.edition, file);
    const unseen = dryRun ? [] : jobs.filter(isUnseen);
    const isFar = source.concurrency > 1 && dest.concurrency === 1;
    const size = isFar ? FILES_PER_LANE : unseen.length;
    const batches = Array.from({ length: unseen.length && Math.ceil(unseen.length / size) }, (_, i) => i * size);
    await mapConcurrent(batches, source.concurrency, async (start) => {
      const batch = unseen.slice(start, start + size);
      const objects = batch.map((job) => ({
        path: job.file.path,
        content: () => this.#chunks(job, (error) => note(job, error)),
      }));
      await createAll(dest, objects, { unseen: true });
      const bad = batch.filter((job) => faults.has(job));
      if (bad.length > 0) await dest.delete(bad.map(({ file }) => file.path));
    });
    const writer = new RepairWriter(dest, this.options);
    await mapConcurrent(dryRun ? [] : jobs.filter((job) => !isUnseen(job)), SEEN_AT_ONCE, async (job) => {
      const [{ path }, content] = [job.file, (): AsyncIterable<Uint8Array> => this.#chunks(job)];
      await (job.replaces ? writer.put(path, content) : createAll(dest, [{ path, content }])).catch((error) =>
        note(job, error)
      );
    });
    // `verify` knows the usual causes.
    for (const job of [...faults.keys()].filter(({ file }) => !file.isPacked)) {
      for await (const { findings: [found] } of hashFiles(source, { files: [job.file], goesOn: true })) {
        if (found) faults.set(job, found);
      }
    }
    const fetched = jobs.filter((job) => !faults.has(job)).map(({ file }) => file);
    copied.files += fetched.length;
    copied.bytes += totalBytes(fetched);
    return faults;
  }

  /** A file of the source. If it is not what was sealed, that is thrown at its end, or given to `onError`. */
  async *#chunks({ arrival, file }: Job, onError?: (error: unknown) => void): AsyncGenerator<Uint8Array> {
    const { source, onProgress } = this.options;
    const edition: PinnedEdition = arrival.edition;
    try {
      for await (const chunk of checkedChunks(source, { edition, file })) {
        yield chunk;
        this.#progress.done = Math.min(this.#progress.total, this.#progress.done + chunk.length);
        onProgress?.("Copying", this.#progress);
      }
    } catch (error) {
      if (!onError) throw error;
      onError(error);
    }
  }
}
