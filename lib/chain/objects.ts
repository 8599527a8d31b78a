/** Reads single objects of a catalog, and checks them against the hashes that name them. */

import { mapConcurrent } from "../base/concurrent.ts";
import { AnnalsError, unfinished, unlessDamaged } from "../base/errors.ts";
import { type Finding, finding, type FindingCode, isFinding, orFinding } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { type Catalog, decodeCatalog, decodeCurrent } from "../format/catalog.ts";
import { Decoded } from "../format/document.ts";
import { decodeLeaf, type Leaf, type LeafHeader } from "../format/leaf.ts";
import {
  CATALOG_PATH,
  CURRENT_PATH,
  LATEST_PATH,
  leafPath,
  LEAVES_FOLDER,
  type RootId,
  rootPath,
} from "../format/paths.ts";
import { decodeRoot, type ProductRef, type Root } from "../format/root.ts";
import type { Store } from "../store/store.ts";

/** The error for a location that holds no catalog. */
export function notACatalog(store: Store): AnnalsError {
  const hint = !store.canList
    ? ". Give the URL of the site's top folder."
    : /^(localhost|[\w-]+(\.[\w-]+)+)(:\d+|\/)/.test(store.location)
    ? ". A URL starts with http:// or https://."
    : '. "annals init" makes a new one.';
  return unfinished(`Cannot open ${store.location}: it is not a catalog, since it has no ${CATALOG_PATH}${hint}`);
}

/** StatCat makes a catalog as `catalog.json` alone. It is sound, and has no version to read until the first seal. */
export class NoVersions extends AnnalsError {
  constructor(store: Store) {
    super(
      "refused",
      `Cannot use ${store.location}: the catalog is empty, and has no version until StatCat's first seal`,
    );
  }
}

/** Whether a 1.x catalog has never been committed to. `top` is the highest `seq` that has a root. */
export async function isUnwritten(
  store: Store,
  { current, top }: { current: RootId | Finding; top: number },
): Promise<boolean> {
  if (top > 0 || !isFinding(current) || current.code !== "current-missing") return false;
  return !store.canList || (await store.list(LEAVES_FOLDER)).length + (await store.list("history")).length === 0;
}

/** Reads and decodes an object. Null if it is absent, and a finding with this code if it is damaged. */
export function readObject<T>(
  store: Store,
  { path, code, decode }: { path: string; code: FindingCode; decode(bytes: Uint8Array): T },
): Promise<T | Finding | null> {
  return orFinding(code, path, async () => {
    const bytes = await store.read(path);
    return bytes && decode(bytes);
  });
}

/** Reads and decodes an object. Null if it is absent, or has damage that is somebody else's to report. */
export function readOrNull<T>(store: Store, path: string, decode: (bytes: Uint8Array) => T): Promise<T | null> {
  return unlessDamaged(() => store.read(path).then((bytes) => bytes && decode(bytes)));
}

/** Whether anything is stored at `path`, even if it is no ordinary object. */
export async function exists(store: Store, path: string): Promise<boolean> {
  return await unlessDamaged(() => store.size(path), 0) !== null;
}

/** Reads `catalog.json`. */
export async function readCatalog(store: Store): Promise<Catalog> {
  const bytes = await store.read(CATALOG_PATH);
  if (!bytes) throw notACatalog(store);
  return decodeCatalog(bytes);
}

/** What `CURRENT` names, or why it names nothing. */
export async function readCurrent(store: Store): Promise<RootId | Finding> {
  return await readObject(store, { path: CURRENT_PATH, code: "current-damaged", decode: decodeCurrent }) ??
    finding("current-missing", { path: CURRENT_PATH, message: "it is missing" });
}

/** What {@link readCurrent} gave, or null if that is a finding. */
export const hintOf = (current: RootId | Finding): RootId | null => isFinding(current) ? null : current;

/** What `history/LATEST` names, or null. It only helps to tell a commit from an orphan, so damage is ignored. */
export const readLatest = (store: Store): Promise<RootId | null> => readOrNull(store, LATEST_PATH, decodeCurrent);

/** The hash of the root stored as `seq`: null if there is none, and "" if it cannot be read whole. */
export function storedRootSha256(store: Store, seq: number): Promise<string | null> {
  return unlessDamaged(() => store.read(rootPath(seq)).then((bytes) => bytes && sha256(bytes)), "");
}

/** The root stored as `seq`, as it names itself, or null if it is absent or cannot be read. */
export function storedRootId(store: Store, seq: number): Promise<RootId | null> {
  return readOrNull(store, rootPath(seq), (bytes) => {
    return { restore_epoch: decodeRoot(bytes, { seq }).document.header.restore_epoch, seq, root_sha256: sha256(bytes) };
  });
}

/** The stored root of a version, or null if it is absent or is not the one that `id` names. */
export async function readRoot(store: Store, id: RootId, previous: Root | null = null): Promise<Root | null> {
  const bytes = await unlessDamaged(() => store.read(rootPath(id.seq)));
  return bytes && sha256(bytes) === id.root_sha256 ? decodeRoot(bytes, { seq: id.seq, previous }).document : null;
}

/** The bytes of a stored leaf, or a finding if it is absent or is not what its name says. They may be in `into`. */
export async function readLeafBytes(store: Store, ref: ProductRef, into?: Uint8Array): Promise<Uint8Array | Finding> {
  const bytes = await unlessDamaged(() => store.read(leafPath(ref.leaf_sha256), { into }), false as const);
  return bytes && sha256(bytes) === ref.leaf_sha256 ? bytes : leafFinding(ref, { isAbsent: bytes === null });
}

/** The finding for a leaf that is absent, or is not what its name says. */
export function leafFinding(ref: ProductRef, { isAbsent }: { isAbsent: boolean }): Finding {
  const what = `this leaf of ${JSON.stringify(ref.product_id)}`;
  const message = isAbsent ? `${what} is missing` : `${what} does not have the hash in its name`;
  return finding(isAbsent ? "leaf-missing" : "leaf-damaged", { path: leafPath(ref.leaf_sha256), message });
}

/** Decodes what {@link readLeafBytes} gave, and finds how it differs from `previous`. */
export async function leafFrom(
  bytes: Uint8Array | Finding,
  about: { ref: ProductRef; previous?: Leaf | null },
): Promise<Decoded<LeafHeader> | Finding> {
  if (isFinding(bytes)) return bytes;
  return await orFinding("leaf-damaged", leafPath(about.ref.leaf_sha256), () => decodeLeaf(bytes, about));
}

/** Stored leaves, with a finding in the place of each that cannot be had. */
export function readLeaves(store: Store, refs: ProductRef[]): Promise<(Leaf | Finding)[]> {
  return mapConcurrent(refs, store.concurrency, async (ref) => {
    const read = await leafFrom(await readLeafBytes(store, ref), { ref });
    return isFinding(read) ? read : read.document;
  });
}

/** The `seq` of every stored root, in order. */
export async function listRoots(store: Store): Promise<number[]> {
  const names = (await store.list("inventory")).filter(({ name }) => /^\d{12}\.json$/.test(name));
  return names.map(({ name }) => parseInt(name, 10)).filter((seq) => seq > 0);
}
