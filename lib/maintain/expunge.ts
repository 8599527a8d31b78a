/** The one way to destroy data. The version that says so comes first, and running it again finishes the destruction. */

import { present } from "../base/assert.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import { foldersAbove } from "../base/content.ts";
import { refused, unlessDamaged, usage } from "../base/errors.ts";
import { isFinding } from "../base/findings.ts";
import { digestStream, sha256 } from "../base/hash.ts";
import type { Observer } from "../base/progress.ts";
import { hasZstd, NO_ZSTD } from "../base/zstd.ts";
import { exists } from "../chain/objects.ts";
import { referenceTo } from "../format/edition_id.ts";
import { coverOf, type Expunction, expunctionsOf, isWhollyExpunged, ofEdition } from "../format/expunged.ts";
import { editionFolder, manifestPath, packPath } from "../format/paths.ts";
import { Archive, hasPacks, storedPackNames } from "../read/archive.ts";
import { editionKey } from "../read/changes.ts";
import { knownEditions } from "../read/editions.ts";
import { type FileSet, listFiles, plainPath, totalBytes } from "../read/files.ts";
import { History } from "../read/history.ts";
import { doomedIn, type EditionFile, isOwn, openManifest } from "../read/needs.ts";
import { Pack } from "../read/pack.ts";
import { findEdition, type FoundEdition, type Reference } from "../read/refs.ts";
import { listEditions, withFiles } from "../read/summaries.ts";
import { filesBelow, type Store } from "../store/store.ts";
import { commit, type Committed } from "../write/commit.ts";
import { isActive } from "../write/transitions.ts";
import { checkCatalogAllows, type DryRunOptions, withLock } from "../write/writer.ts";
import { ProductPacks } from "./product_packs.ts";
import { deleteTemporaries } from "./reclaim.ts";
import { quarantinedAs } from "./repair_writer.ts";

/** What to destroy. A reason is required. */
export interface ExpungeOptions extends DryRunOptions, Reference {
  /** Files or folders of the edition. The default is all. */
  paths?: string[];
}

/** Files that were not named, and have the content of one that was. They are left alone. */
export interface Elsewhere {
  product_id: string;
  edition_id: string;
  label: string | null;
  /** `unrecorded` for a folder that no version names. */
  state: string | null;
  paths: string[];
}

/** What an expunge did, or would do. */
export interface Expunged {
  edition: FoundEdition;
  files: EditionFile[];
  size: number;
  /** Null in a dry run, and if the files were on record as expunged already. */
  committed: Committed | null;
  /** The paths of the objects that were deleted. */
  deleted: string[];
  elsewhere: Elsewhere[];
  /** Damaged packs, which may still have the content and cannot be written again without it. */
  left: string[];
}

/** The files to destroy. */
type Target = FileSet & { isWhole: boolean };

/**
 * Destroys files of an edition that is neither live nor embargoed. Their names and hashes stay.
 *
 * @example
 * ```ts
 * await expunge(store, { productId: "retail", ref: "2024-01-18", paths: ["sales.csv"], actor, reason: "Personal details" });
 * ```
 */
export async function expunge(store: Store, options: ExpungeOptions): Promise<Expunged> {
  await checkCatalogAllows(store, "commit");
  const { actor, reason = "" } = options;
  if (!options.dryRun && !reason.trim()) throw usage("Cannot expunge with no reason: give one with -m");
  Archive.forget(store);
  const history = await History.open(store);
  const edition = await findEdition(history, options);
  checkIdle(edition, edition.state);
  const { product_id, edition_id } = edition;
  if (await hasPacks(store, product_id) && !await hasZstd()) {
    throw refused(`Cannot expunge from a product that has packs: ${NO_ZSTD}`);
  }
  const { files, paths } = await select(store, edition, options.paths ?? []);
  const target = { edition, files, isWhole: paths === null };
  const { elsewhere, shared } = await findElsewhere(history, target, options);
  const result = { edition, files, size: totalBytes(files), elsewhere };
  if (options.dryRun) return { ...result, committed: null, deleted: [], left: [] };

  const committed = await commit(store, options, async (draft) => {
    const entry = (await draft.find(product_id))?.entries.find((entry) => entry.edition_id === edition_id);
    if (entry && isActive(entry)) checkIdle(edition, entry.state);
    const before = ofEdition(draft.expunctions, edition);
    const cover = coverOf(before);
    if (paths ? files.every(({ name }) => cover(name)) : isWhollyExpunged(before)) return null;
    draft.expunctions.push({ product_id, edition_id, paths, at: draft.createdAt, actor, reason });
    return "expunge";
  });

  // Any temporary file may hold part of what is expunged.
  const copies = await withLock(store, options, () => deleteTemporaries(store));
  const { deleted, left } = await destroy(store, { ...target, shared }, options);
  return { ...result, committed, deleted: [...copies, ...deleted], left };
}

/** Destroys what a version says is expunged, for a caller that holds the lock. It returns {@link Expunged.left}. */
export async function carryOut(history: History, expunction: Expunction, options: DryRunOptions): Promise<string[]> {
  const target = await targetOf(history, expunction);
  const sharesNone = target.files.every((file) => isOwn(target.edition, file));
  const shared = sharesNone ? new Set<string>() : (await findElsewhere(history, target, options)).shared;
  await deleteTemporaries(history.store);
  return (await destroy(history.store, { ...target, shared }, options)).left;
}

/** The expunctions in a history whose content its store may still hold, as a mirror does until it is told otherwise. */
export async function heldExpunged(history: History): Promise<Expunction[]> {
  const { store } = history;
  const all = expunctionsOf(history.head.root());
  const held: Expunction[] = [];
  for (const one of all) {
    const target = await targetOf(history, one);
    let isHeld = (await mapConcurrent(target.files, store.concurrency, ({ path }) => exists(store, path))).includes(
      true,
    );
    for (const name of await storedPackNames(store, one.product_id)) {
      isHeld ||= await unlessDamaged(
        async () => (await doomedIn(await Pack.open(store, one.product_id, { name }), ofEdition(all, one))).size > 0,
        true,
      );
    }
    if (isHeld || (await quarantined(store, target)).length > 0) held.push(one);
  }
  return held;
}

/** The files that an expunction covers. If only a set-aside branch had the edition, its stored manifest is believed. */
async function targetOf(history: History, expunction: Expunction): Promise<Target> {
  const { product_id, edition_id, paths } = expunction;
  const known = (await knownEditions(history, product_id)).find((one) => one.edition_id === edition_id);
  const manifest_sha256 = known?.entry?.manifest_sha256 ??
    sha256(await unlessDamaged(() => history.store.read(manifestPath(product_id, edition_id))) ?? "");
  const edition = { product_id, edition_id, manifest_sha256, expunged: [expunction] };
  const { files } = await openManifest(history.store, edition);
  return { edition, files: isFinding(files) ? [] : files.filter(({ expunged }) => expunged), isWhole: paths === null };
}

/** Deletes the quarantined copies first: `verify` does not see those, so after a kill it must still find one of the others. */
async function destroy(
  store: Store,
  target: Target & { shared: Set<string> },
  options: DryRunOptions,
): Promise<Pick<Expunged, "deleted" | "left">> {
  const { product_id, edition_id } = target.edition;
  const plain = await plainCopies(store, target, target.shared);
  const doomed = [...await quarantined(store, target), ...plain];
  await store.delete(doomed);
  await store.dropEmptyFolders?.(editionFolder(product_id, edition_id));
  const expunctions = expunctionsOf((await History.open(store)).head.root());
  const packs = await ProductPacks.open(store, product_id, { ...options, expunctions, doubtsList: true });
  const { deleted, left } = await packs.purge();
  Archive.forget(store);
  return { deleted: [...doomed, ...deleted], left };
}

function checkIdle(edition: FoundEdition, state: string | null): void {
  if (state !== "live" && state !== "embargoed") return;
  const way = state === "live" ? "Seal a clean edition, roll back or withdraw it" : "Withdraw it";
  throw refused(`Cannot expunge ${referenceTo(edition)}: it is ${state}. ${way} first.`);
}

/** The files that `typed` names, and those paths as the manifest spells them. A whole edition needs no manifest. */
async function select(
  store: Store,
  edition: FoundEdition,
  typed: string[],
): Promise<{ files: EditionFile[]; paths: string[] | null }> {
  if (typed.length === 0) {
    const { files } = await openManifest(store, edition);
    return { files: isFinding(files) ? [] : files, paths: null };
  }
  const wanted = new Set(typed.map(plainPath));
  // An unset variable in a script must not stand for everything.
  if (wanted.has("")) throw usage("Cannot expunge an empty PATH. To expunge a whole edition, give none.");
  const files = await listFiles(store, edition, typed);
  const paths = files.map(({ name }) =>
    present([...foldersAbove(name), name].find((path) => wanted.has(path.normalize())), "the path that selected a file")
  );
  return { files, paths: [...new Set(paths)] };
}

/** Where else the content is, and the paths in StatCat's shared folder that other files still need. */
async function findElsewhere(
  history: History,
  { edition, files }: Target,
  options: Observer,
): Promise<{ elsewhere: Elsewhere[]; shared: Set<string> }> {
  const { store } = history;
  const [names, paths] = [new Set(files.map(({ name }) => name)), new Set(files.map(({ path }) => path))];
  const hashes = new Set(files.filter(({ sizeBytes }) => sizeBytes > 0).map(({ sha256 }) => sha256));
  const [elsewhere, shared]: [Elsewhere[], Set<string>] = [[], new Set()];
  const [expunctions, editions] = [expunctionsOf(history.head.root()), await listEditions(history)];
  let done = 0;
  for await (const [other, listed] of withFiles(store, editions)) {
    options.onProgress?.("Reading manifests", { done: ++done, total: editions.length });
    const [cover, isSame] = [coverOf(ofEdition(expunctions, other)), editionKey(other) === editionKey(edition)];
    if (listed && isFinding(listed) && other.state !== "retired" && other.state !== null && !isSame) {
      // It may need any of its product's shared files.
      if (other.product_id === edition.product_id) { for (const path of paths) shared.add(path); }
      options.onNotice?.(`Cannot tell whether ${referenceTo(other)} has the same content: ${listed.message}`);
    }
    const same = (Array.isArray(listed) ? listed : []).filter(({ name, path, sha256 }) =>
      (hashes.has(sha256) || paths.has(path)) && !cover(name) && !(isSame && names.has(name))
    );
    for (const { path } of same) shared.add(path);
    const { product_id, edition_id, label, state } = other;
    if (same.length > 0) elsewhere.push({ product_id, edition_id, label, state, paths: same.map(({ name }) => name) });
  }

  // A seal may be at work in a folder that no version names, so that is only reported.
  const { product_id } = edition;
  const known = new Set(editions.filter((other) => other.product_id === product_id).map((other) => other.edition_id));
  const sizes = new Set<number | null>(files.map(({ sizeBytes }) => sizeBytes));
  for (const { name: edition_id, isFolder } of await store.list(`products/${product_id}`)) {
    if (!isFolder || known.has(edition_id) || edition_id === "data") continue;
    const [folder, found]: [string, string[]] = [editionFolder(product_id, edition_id), []];
    for (const path of await filesBelow(store, folder)) {
      const chunks = sizes.has(await unlessDamaged(() => store.size(path))) ? await store.stream(path) : null;
      if (chunks && hashes.has((await digestStream(chunks)).sha256)) found.push(path.slice(folder.length + 1));
    }
    if (found.length > 0) elsewhere.push({ product_id, edition_id, label: null, state: "unrecorded", paths: found });
  }
  return { elsewhere, shared };
}

/** The plain files to delete. A whole edition keeps only its manifest and its signature. No link is followed. */
async function plainCopies(store: Store, { edition, files, isWhole }: Target, shared: Set<string>): Promise<string[]> {
  const { product_id, edition_id } = edition;
  const manifest = manifestPath(product_id, edition_id);
  const named = new Set(files.map(({ path }) => path.normalize()));
  const paths = (await filesBelow(store, editionFolder(product_id, edition_id)))
    .filter((path) => named.has(path.normalize()) || (isWhole && path !== manifest && path !== `${manifest}.sig`));
  for (const { path } of files.filter((file) => !isOwn(edition, file) && !shared.has(file.path))) {
    if (path.startsWith(`products/${product_id}/data/`) && await store.size(path) !== null) paths.push(path);
  }
  return paths;
}

/** What `repair` has set aside of the files, of anything with their content, and of the product's packs. */
async function quarantined(store: Store, { edition, files, isWhole }: Target): Promise<string[]> {
  const { product_id, edition_id } = edition;
  const paths = new Set(files.flatMap(({ path }) => [path, quarantinedAs(path)]));
  const hashes = new Set(files.map(({ sha256 }) => sha256));
  const folders = [packPath(product_id, ""), ...isWhole ? [`${editionFolder(product_id, edition_id)}/`] : []];
  return (await filesBelow(store, "quarantine")).filter((kept) => {
    const path = kept.slice("quarantine/".length, -65);
    return paths.has(path) || hashes.has(kept.slice(-64)) || folders.some((folder) => path.startsWith(folder));
  });
}
