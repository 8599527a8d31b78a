/** Copies editions into a mirror. A manifest comes after its files, so an edition that has one has had all of them. */

import { mapConcurrent } from "../base/concurrent.ts";
import { type AnnalsError, unlessDamaged } from "../base/errors.ts";
import { type Finding, finding, isFinding } from "../base/findings.ts";
import { PLAN_FILES } from "../base/limits.ts";
import { lookAtPath, Placer, wantedFrom } from "../content/place.ts";
import type { WantedFile } from "../content/plan.ts";
import { isWhollyExpunged } from "../format/expunged.ts";
import { FILES_SCHEMA } from "../format/manifest.ts";
import { editionFolder, manifestPath } from "../format/paths.ts";
import { RepairWriter } from "../maintain/repair_writer.ts";
import { totalBytes } from "../read/files.ts";
import { type EditionFile, filesIn, isOwn, loadManifest } from "../read/needs.ts";
import { createAll, filesBelow, type NewObject, type Store } from "../store/store.ts";
import { inReadGroups } from "../store/traits.ts";
import { hashFiles } from "../verify/files.ts";
import type { NamedEdition } from "../verify/named_editions.ts";
import type { DryRunOptions } from "../write/writer.ts";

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

/** What the mirror needs of one edition. */
interface Needs {
  edition: NamedEdition;
  /** Each file as the source has it, and as the mirror should. */
  files: { file: EditionFile; wanted: WantedFile }[];
  /** Absent if the mirror is to get no plain manifest. */
  manifest?: NewObject;
  signature?: NewObject;
  /** Why the source cannot give the edition. */
  faults: Finding[];
}

/** Copies `editions`, of which each product's are together. Returns what is wrong with those that the source cannot give. */
export async function copyEditions(
  editions: NamedEdition[],
  options: CopyOptions,
): Promise<Map<NamedEdition, Finding[]>> {
  const { source, dest, dryRun, onProgress } = options;
  const placer = new Placer(dest, { dryRun, onProgress, setAside: new RepairWriter(dest, options).setAside });
  const slower = source.concurrency > dest.concurrency ? source : dest;
  const failed = new Map<NamedEdition, Finding[]>();
  const batch: Needs[] = [];
  let fileCount = 0;
  for (const some of inReadGroups(slower, editions)) {
    for (const needs of await mapConcurrent(some, slower.concurrency, (edition) => needsOf(edition, options))) {
      batch.push(needs);
      fileCount += needs.files.length + 1;
    }
    if (fileCount < PLAN_FILES && some.at(-1) !== editions.at(-1)) continue;
    await copyBatch(placer, batch, options);
    for (const { edition, faults } of batch.splice(0)) if (faults.length > 0) failed.set(edition, faults);
    placer.forget({ except: some.at(-1)?.product_id });
    fileCount = 0;
  }
  return failed;
}

/** Reads an edition's manifest, looks at what the mirror has of its files, and clears its folder of what is wrong. */
async function needsOf(edition: NamedEdition, options: CopyOptions): Promise<Needs> {
  const { source, dest, unpacks, dryRun } = options;
  const path = manifestPath(edition.product_id, edition.edition_id);
  const folder = editionFolder(edition.product_id, edition.edition_id);
  const stored = await filesBelow(dest, folder);
  const ours = (await loadManifest(dest, edition)).manifest;
  const { manifest, bytes, isPacked } = await loadManifest(source, edition);
  const needs: Needs = { edition, files: [], faults: [] };
  if (isFinding(manifest)) {
    const isExcused = manifest.code === "manifest-missing" && (edition.excuse || isWhollyExpunged(edition.expunged));
    if (!isExcused && isFinding(ours)) return { ...needs, faults: [manifest] };
  }

  // With no manifest in the mirror, no version there names the edition, and nobody looks in its folder.
  const isNew = isFinding(ours) && ours.code === "manifest-missing";
  // An edition that stays packed comes with its pack, and needs only the files that it shares with other editions.
  const isPlain = !isPacked || unpacks || !edition.isOut;
  for (const file of isFinding(manifest) ? [] : filesIn(manifest, edition)) {
    const isInFolder = isOwn(edition, file);
    if (file.expunged || (isInFolder && !isPlain)) continue;
    file.isPacked = isPacked && isInFolder;
    const isUnseen = isNew && isInFolder;
    const there = isInFolder && stored.length === 0 ? "nothing" : await lookAtPath(dest, file);
    const found = isUnseen && there === "other" ? "nothing" : there;
    needs.files.push({ file, wanted: wantedFrom({ store: source, edition, file }, { found, isUnseen }) });
  }
  if (isNew && !dryRun && stored.length > 0) {
    // Of what a killed run left, only the sound files stay. macOS may list a name in another form than it was given.
    const sound = new Set(needs.files.flatMap(({ wanted }) => wanted.found === "same" ? wanted.path.normalize() : []));
    await dest.delete(stored.filter((path) => !sound.has(path.normalize())));
    await dest.dropEmptyFolders?.(folder);
  }

  const hasManifest = stored.includes(path);
  if (isFinding(manifest) || !bytes || !isPlain || (hasManifest && !isFinding(ours))) return needs;
  const signaturePath = `${path}.sig`;
  const signature = manifest.schema_version !== FILES_SCHEMA && await unlessDamaged(() => source.read(signaturePath));
  if (hasManifest && !dryRun) {
    for (const old of [path, signaturePath]) await new RepairWriter(dest, options).setAside(old);
  }
  needs.manifest = { path, content: bytes };
  if (signature) needs.signature = { path: signaturePath, content: signature };
  return needs;
}

/** Places the files of some editions, notes the faults of each, and gives the whole ones their manifests. */
async function copyBatch(placer: Placer, batch: Needs[], options: CopyOptions): Promise<void> {
  const { source, dest, dryRun, copied, onNotice } = options;
  const placed = await placer.place(batch.flatMap(({ files }) => files.map(({ wanted }) => wanted)));
  for (const { files, faults } of batch) {
    for (const { file, wanted } of files) {
      const failure = placed.failed.get(file.path);
      if (failure) faults.push(await explain(source, file, failure));
      else if (wanted.origins.some((origin) => placed.damage.has(origin))) {
        onNotice?.(`The source's ${file.path} is damaged. The mirror has it from another edition.`);
      }
    }
  }
  const whole = batch.filter(({ faults, manifest }) => faults.length === 0 && manifest);
  if (!dryRun) {
    await createAll(dest, whole.flatMap(({ signature }) => signature ?? []));
    await createAll(dest, whole.flatMap(({ manifest }) => manifest ?? []));
  }
  copied.editions += whole.length;
  copied.files += placed.fetched.length + placed.linked.length;
  copied.bytes += totalBytes(placed.fetched);
}

/** The finding for a file that could not be copied. `verify` knows the usual causes of damage to a plain one. */
async function explain(source: Store, file: EditionFile, { message }: AnnalsError): Promise<Finding> {
  for await (const { findings: [found] } of file.isPacked ? [] : hashFiles(source, { files: [file], goesOn: true })) {
    if (found) return found;
  }
  return finding("file-damaged", { path: file.path, message });
}
