/** Copies editions into a mirror. A manifest comes after its files, so an edition that has one has had all of them. */

import { mapConcurrent } from "../base/concurrent.ts";
import { type AnnalsError, unlessDamaged } from "../base/errors.ts";
import { type Finding, finding, isFinding } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { PLAN_FILES } from "../base/limits.ts";
import { readRecords } from "../chain/records.ts";
import type { Version } from "../chain/timeline.ts";
import { lookAtPath, Placer, wantedFrom } from "../content/place.ts";
import type { WantedFile } from "../content/plan.ts";
import { type Expunction, isWhollyExpunged, withExpunged } from "../format/expunged.ts";
import { type EditionId, FILES_SCHEMA } from "../format/manifest.ts";
import { editionFolder, manifestPath } from "../format/paths.ts";
import { RETIRED_STATE } from "../format/record.ts";
import { RepairWriter } from "../maintain/repair_writer.ts";
import { editionKey, stateChanges } from "../read/changes.ts";
import { totalBytes } from "../read/files.ts";
import { type EditionFile, filesIn, isOwn, loadManifest } from "../read/needs.ts";
import { createAll, filesBelow, type NewObject, type Store } from "../store/store.ts";
import { inReadGroups } from "../store/traits.ts";
import { hashFiles } from "../verify/files.ts";
import { type NamedEdition, NamedEditions } from "../verify/named_editions.ts";
import type { Run } from "./mirror.ts";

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

/** The editions that come into a leaf with the fresh versions, or with `aside`, each with the first version to need it. */
export async function arrivalsOf(
  { source, scan, versions, fresh }: Run,
  { aside, expunctions }: { aside: Version[]; expunctions: Expunction[] },
): Promise<Map<NamedEdition, Version | undefined>> {
  const namedEditions = new NamedEditions();
  const [firsts, tombstones] = [new Map<string, Version | undefined>(), new Map<string, EditionId>()];
  for await (const [version, record] of readRecords(source, fresh)) {
    namedEditions.add(record, record);
    for (const { product_id, edition_id, from, entry } of stateChanges(record)) {
      const key = editionKey({ product_id, edition_id });
      if (firsts.has(key) || (from !== null && from !== RETIRED_STATE)) continue;
      if (entry) firsts.set(key, version);
      else if (from === null) tombstones.set(key, { product_id, edition_id });
    }
  }
  const onChain = new Set(versions.map(({ record_sha256 }) => record_sha256));
  const own = aside.filter(({ record_sha256 }) => !onChain.has(record_sha256));
  for await (const [, record] of readRecords(source, own)) {
    namedEditions.addAside(record);
    for (const change of stateChanges(record)) {
      if (change.entry && !firsts.has(editionKey(change))) firsts.set(editionKey(change), undefined);
    }
  }
  const editions = [...namedEditions.editions({ slots: versions, isWhole: true, handBack: scan.handBack })]
    .filter((edition) => firsts.has(editionKey(edition)));

  // No hash pins an edition that was retired before the history starts. Its files are checked against its manifest.
  const unpinned = [...tombstones].filter(([key]) => !firsts.has(key)).map(([, id]) => id);
  await mapConcurrent(unpinned, source.concurrency, async (id) => {
    const bytes = await unlessDamaged(() => source.read(manifestPath(id.product_id, id.edition_id)));
    if (bytes) editions.push({ ...id, manifest_sha256: sha256(bytes), excuse: "collected", isOut: true });
  });
  return new Map(editions.map((edition) => [withExpunged(edition, expunctions), firsts.get(editionKey(edition))]));
}

/** Copies `editions`, of which each product's are together. Returns what is wrong with those that the source cannot give. */
export async function copyEditions(editions: NamedEdition[], run: Run): Promise<Map<NamedEdition, Finding[]>> {
  const { source, dest, dryRun, onProgress } = run;
  const placer = new Placer(dest, { dryRun, onProgress, setAside: new RepairWriter(dest, run).setAside });
  const slower = source.concurrency > dest.concurrency ? source : dest;
  const failed = new Map<NamedEdition, Finding[]>();
  const batch: Needs[] = [];
  let fileCount = 0;
  for (const some of inReadGroups(slower, editions)) {
    for (const needs of await mapConcurrent(some, slower.concurrency, (edition) => needsOf(edition, run))) {
      batch.push(needs);
      fileCount += needs.files.length + 1;
    }
    if (fileCount < PLAN_FILES && some.at(-1) !== editions.at(-1)) continue;
    await copyBatch(placer, batch, run);
    for (const { edition, faults } of batch.splice(0)) if (faults.length > 0) failed.set(edition, faults);
    placer.forget({ except: some.at(-1)?.product_id });
    fileCount = 0;
  }
  return failed;
}

/** Reads an edition's manifest, looks at what the mirror has of its files, and clears its folder of what is wrong. */
async function needsOf(edition: NamedEdition, run: Run): Promise<Needs> {
  const { source, dest, isFullCopy, dryRun } = run;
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
  // In a full copy a retired edition may come with its pack. It then needs only the files that it shares with others.
  const isPlain = !isPacked || !isFullCopy || !edition.isOut;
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
    for (const old of [path, signaturePath]) await new RepairWriter(dest, run).setAside(old);
  }
  needs.manifest = { path, content: bytes };
  if (signature) needs.signature = { path: signaturePath, content: signature };
  return needs;
}

/** Places the files of some editions, notes the faults of each, and gives the whole ones their manifests. */
async function copyBatch(placer: Placer, batch: Needs[], run: Run): Promise<void> {
  const { source, dest, dryRun, result, onNotice } = run;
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
  result.editions += whole.length;
  result.files += placed.fetched.length + placed.linked.length;
  result.bytes += totalBytes(placed.fetched);
}

/** The finding for a file that could not be copied. `verify` knows the usual causes of damage to a plain one. */
async function explain(source: Store, file: EditionFile, { message }: AnnalsError): Promise<Finding> {
  for await (const { findings: [found] } of file.isPacked ? [] : hashFiles(source, { files: [file], goesOn: true })) {
    if (found) return found;
  }
  return finding("file-damaged", { path: file.path, message });
}
