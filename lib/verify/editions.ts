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
import { isOwn, openManifest, type PinnedFile } from "../read/needs.ts";
import type { Store } from "../store/store.ts";
import { inReadGroups } from "../store/traits.ts";
import { explainMissing } from "./causes.ts";
import { hashFiles } from "./files.ts";
import type { PackCheck } from "./packs.ts";
import type { Excuse, NamedEdition } from "./named_editions.ts";
import { findUnlisted, type Unexpected } from "./strays.ts";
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

/** Which editions to check, and how. */
export interface EditionsOptions extends Observer {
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

/** Hashes the manifests of `editions` and every file that they list, in bounded memory. */
export async function checkEditions(store: Store, options: EditionsOptions): Promise<EditionsChecked> {
  const { goesOn = false, onProgress } = options;
  const excused = { collected: 0, lost: 0, unsure: 0, expunged: 0 };
  const checked: EditionsChecked = { manifests: 0, files: 0, sizeBytes: 0, excused, findings: [] };
  const waiting = new Map<string, PinnedFile>();
  const twins = new Map<string, string>();
  const alsoPacked = new Set<string>();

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

  async function open(edition: NamedEdition): Promise<void> {
    const path = manifestPath(edition.product_id, edition.edition_id);
    const read = (): Promise<Opened | Excuse> => openEdition(store, { ...options, edition });
    const opened = await (goesOn ? orUnreadable(store, path, read) : read());
    if (typeof opened === "string") return void excused[opened]++;
    checked.manifests++;
    if (isFinding(opened)) return void checked.findings.push(opened);
    for (const found of opened.findings) checked.findings.push(found);
    for (const [path, twin] of opened.twins) twins.set(path, twin);
    for (const file of opened.pinned) waiting.set(file.sha256 + file.sizeBytes + file.path, file);
    const plain = new Set(opened.packed?.length ? opened.pinned : []);
    for (const file of opened.packed ?? []) {
      if (plain.has(file)) alsoPacked.add(file.path);
      else [checked.files, checked.sizeBytes] = [checked.files + 1, checked.sizeBytes + file.sizeBytes];
    }
  }

  let product: string | undefined;
  for (const some of inReadGroups(store, options.editions)) {
    // Only a product's own editions share files, so a round ends with a product unless that would hold too many.
    if (waiting.size >= (some[0]!.product_id === product ? MAX_HELD_FILES : PLAN_FILES)) await hashWaiting();
    product = lastOf(some).product_id;
    await mapConcurrent(some, store.concurrency, open);
  }
  await hashWaiting();
  checked.findings.sort((a, b) => a.path < b.path ? -1 : 1);
  return checked;
}

const hasGone = (store: Store, path: string): Promise<boolean> =>
  store.size(path).then((size) => size === null, () => false);

/** The files that an edition must have, and what its manifest and folder show by themselves. */
interface Opened extends Unexpected {
  /** The plain copies to hash. */
  pinned: PinnedFile[];
  /** The files that its pack gives back right, whose plain copies may go at any moment. */
  packed?: PinnedFile[];
}

const ONLY_PACKED = { ...REPAIR, message: "only the archive has it, and an edition that is not retired must be plain" };

async function openEdition(
  store: Store,
  { edition: named, unlisted, isNew, packs, expunctions = [] }: EditionsOptions & { edition: NamedEdition },
): Promise<Opened | Excuse> {
  const edition = withExpunged(named, expunctions);
  const { files, isPacked } = await openManifest(store, edition);
  const look = (pinned: PinnedFile[]): Promise<Unexpected & { unseen?: Set<string> }> =>
    unlisted && store.canList
      ? findUnlisted(store, { edition, pinned })
      : Promise.resolve({ findings: [], twins: new Map() });
  const only = (...findings: Finding[]): Opened => ({ pinned: [], findings, twins: new Map() });
  if (isFinding(files)) {
    if (files.code !== "manifest-missing") return only(files);
    const excuse = isWhollyExpunged(edition.expunged) ? "expunged" : edition.excuse;
    return excuse && !(await look([])).findings.some(isError) ? excuse : only(files);
  }
  const isHeld = edition.isOut ? await packs?.holder(edition) : null;
  if (isPacked && !edition.isOut) {
    return only(
      finding("manifest-missing", { path: manifestPath(edition.product_id, edition.edition_id), ...ONLY_PACKED }),
    );
  }
  const { findings, twins, unseen } = await look(files);
  const [pinned, packed]: [PinnedFile[], PinnedFile[]] = [[], []];
  for (const file of files) {
    const { path, expunged } = file;
    if (expunged) {
      if (!isOwn(edition, file) || unseen?.has(path) || await unlessDamaged(() => store.size(path)) === null) continue;
      findings.push(
        finding("expunged-present", { path, message: `it is still there, and was ${expungedText(expunged)}` }),
      );
    } else if (!isOwn(edition, file) || !isHeld?.(file)) pinned.push(file);
    else {
      packed.push(file);
      if (unseen ? !unseen.has(path) : !isPacked) pinned.push(file);
    }
  }
  const paths = new Set<string>();
  const repeated = isNew && pinned.find(({ path }) => paths.has(path) || !paths.add(path));
  if (repeated) {
    const message = `it lists ${
      repeated.path.replace(`${editionFolder(edition.product_id, edition.edition_id)}/`, "")
    } twice`;
    findings.push(finding("manifest-damaged", { path: manifestPath(edition.product_id, edition.edition_id), message }));
  }
  return { pinned, packed, findings, twins };
}
