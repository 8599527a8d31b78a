/** Checks editions' manifests and files against the hashes that the history gives. */

import { stopIfAborted } from "../base/abort.ts";
import { lastOf } from "../base/assert.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import { unlessDamaged } from "../base/errors.ts";
import { type Finding, finding, isError, isFinding, REPAIR } from "../base/findings.ts";
import { MAX_HELD_FILES, PLAN_FILES } from "../base/limits.ts";
import type { Observer } from "../base/progress.ts";
import { type Expunction, expungedText, isWhollyExpunged, withExpunged } from "../format/expunged.ts";
import { editionFolder, manifestPath } from "../format/paths.ts";
import { type EditionFile, isOwn, openManifest, type PinnedFile } from "../read/needs.ts";
import type { Store } from "../store/store.ts";
import { inReadGroups } from "../store/traits.ts";
import { explainMissing } from "./causes.ts";
import { hashFiles } from "./files.ts";
import type { PackCheck } from "./packs.ts";
import type { Excuse, NamedEdition } from "./named_editions.ts";
import { findUnlisted, type Unlisted } from "./strays.ts";
import { orUnreadable } from "./unreadable.ts";

/** What {@link checkEditions} checked and found. */
export interface EditionsChecked {
  manifests: number;
  files: number;
  sizeBytes: number;
  /** How many editions are wholly absent, by their excuse. */
  excused: Record<Excuse, number>;
  findings: Finding[];
}

interface EditionsOptions extends Observer {
  /** Those of one product should be together. */
  editions: Iterable<NamedEdition>;
  /** Also look for files that the manifests do not list. */
  unlisted?: boolean;
  /** The editions are yet to be sealed, so a manifest that lists a path twice is a finding. */
  isNew?: boolean;
  /** Make a finding of what cannot be read, and go on. */
  goesOn?: boolean;
  /** With it, a pack may stand in for the plain files of an edition that is out of its leaf. */
  packs?: PackCheck;
  /** The files that these cover must be absent. */
  expunctions?: Expunction[];
}

const ONLY_PACKED = { ...REPAIR, message: "only the archive has it, and an edition that is not retired must be plain" };

/** Hashes the manifests of `editions` and every file that they list, in bounded memory. */
export async function checkEditions(store: Store, options: EditionsOptions): Promise<EditionsChecked> {
  const { unlisted, isNew, goesOn = false, packs, expunctions = [], onProgress } = options;
  const excused = { collected: 0, lost: 0, unsure: 0, expunged: 0 };
  const checked: EditionsChecked = { manifests: 0, files: 0, sizeBytes: 0, excused, findings: [] };
  const waiting = new Map<string, PinnedFile>();
  const twins = new Map<string, string>();
  /** The paths of waiting files that a pack gives back right, so that their plain copies may go at any moment. */
  const alsoPacked = new Set<string>();

  /** Adds an edition's files to `waiting`, and says what its manifest and folder show by themselves. */
  async function open(named: NamedEdition, path: string): Promise<Finding[] | Excuse> {
    const edition = withExpunged(named, expunctions);
    const { files, isPacked } = await openManifest(store, edition);
    const pinned = isFinding(files) ? [] : files;
    const list = async (): Promise<Unlisted | null> =>
      unlisted && store.canList ? await findUnlisted(store, { edition, pinned }) : null;
    if (isFinding(files)) {
      const excuse = isWhollyExpunged(edition.expunged) ? "expunged" : edition.excuse;
      return files.code === "manifest-missing" && excuse && !(await list())?.findings.some(isError) ? excuse : [files];
    }
    if (isPacked && !edition.isOut) return [finding("manifest-missing", { path, ...ONLY_PACKED })];
    const isHeld = edition.isOut ? await packs?.holder(edition) : null;
    const listed = await list();
    const left = await expungedPresent(store, files.filter((file) => file.expunged && isOwn(edition, file)), listed);

    for (const [path, twin] of listed?.twins ?? []) twins.set(path, twin);
    for (const file of files) {
      if (file.expunged) continue;
      const isInPack = isHeld?.(file) && isOwn(edition, file);
      if (isInPack && (listed?.unseen.has(file.path) ?? isPacked)) {
        checked.files++;
        checked.sizeBytes += file.sizeBytes;
        continue;
      }
      waiting.set(file.sha256 + file.sizeBytes + file.path, file);
      if (isInPack) alsoPacked.add(file.path);
    }
    return [...listed?.findings ?? [], ...left, ...isNew ? listedTwice(edition, files) : []];
  }

  async function hashWaiting(): Promise<void> {
    const files = [...waiting.values()];
    const total = checked.files + files.length;
    for await (const { count, findings } of hashFiles(store, { files, goesOn })) {
      await stopIfAborted();
      for (const found of findings) {
        if (alsoPacked.has(found.path) && (found.code === "file-missing" || await hasGone(store, found.path))) continue;
        checked.findings.push(found.code === "file-missing" ? explainMissing(found, twins.get(found.path)) : found);
      }
      checked.files += count;
      onProgress?.("Hashing files", { done: checked.files, total });
    }
    for (const { sizeBytes } of files) checked.sizeBytes += sizeBytes;
    waiting.clear();
    twins.clear();
    alsoPacked.clear();
  }

  let product: string | undefined;
  for (const some of inReadGroups(store, options.editions)) {
    // Only a product's own editions share files, so a round ends with a product unless that would hold too many.
    if (waiting.size >= (some[0]!.product_id === product ? MAX_HELD_FILES : PLAN_FILES)) await hashWaiting();
    product = lastOf(some).product_id;
    await mapConcurrent(some, store.concurrency, async (edition) => {
      const path = manifestPath(edition.product_id, edition.edition_id);
      const opened = await (goesOn ? orUnreadable(store, path, () => open(edition, path)) : open(edition, path));
      if (typeof opened === "string") return void excused[opened]++;
      checked.manifests++;
      for (const found of [opened].flat()) checked.findings.push(found);
    });
  }
  await hashWaiting();
  checked.findings.sort((a, b) => a.path < b.path ? -1 : 1);
  return checked;
}

const hasGone = (store: Store, path: string): Promise<boolean> =>
  store.size(path).then((size) => size === null, () => false);

async function expungedPresent(store: Store, files: EditionFile[], listed: Unlisted | null): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const { path, expunged } of files) {
    if (!expunged || listed?.unseen.has(path) || await unlessDamaged(() => store.size(path)) === null) continue;
    findings.push(
      finding("expunged-present", { path, message: `it is still there, and was ${expungedText(expunged)}` }),
    );
  }
  return findings;
}

function listedTwice({ product_id, edition_id }: NamedEdition, files: PinnedFile[]): Finding[] {
  const paths = new Set<string>();
  const repeated = files.find(({ path }) => paths.has(path) || !paths.add(path));
  if (!repeated) return [];
  const message = `it lists ${repeated.path.replace(`${editionFolder(product_id, edition_id)}/`, "")} twice`;
  return [finding("manifest-damaged", { path: manifestPath(product_id, edition_id), message })];
}
