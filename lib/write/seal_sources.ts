/** Finds what a seal is given, and refuses what no catalog should hold. It writes nothing. */

import { join } from "node:path";
import { toBytes } from "../base/bytes.ts";
import { isSafePath } from "../base/content.ts";
import { counted, someNames } from "../base/counted.ts";
import { refused, usage } from "../base/errors.ts";
import { isError, isFinding, orFinding, summarise } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { isWithin, realPath } from "../base/local.ts";
import { foldedName, unportablePaths, whyUnportable } from "../base/names.ts";
import type { Observer } from "../base/progress.ts";
import type { Entry } from "../format/leaf.ts";
import { decodeManifest, type EditionId, type Manifest } from "../format/manifest.ts";
import { editionFolder, manifestPath } from "../format/paths.ts";
import { type Filters, type SelectedFiles, WHY_LEFT_OUT } from "../read/selection.ts";
import { realFolderOf } from "../store/overlap.ts";
import type { Store } from "../store/store.ts";
import { checkEditions } from "../verify/editions.ts";
import { Draft } from "./draft.ts";
import { selectBeside } from "./seal_small.ts";
import { checkLimit } from "./writer.ts";

const MAX_ID_BYTES = 200;
const NAMED_AT_MOST = 20;
/** The least that a manifest takes for a file, besides its name. */
const MANIFEST_ENTRY_BYTES = 200;

/** What to seal as a product's next edition. */
export interface SealSource {
  productId: string;
  /**
   * A local folder, or one file. If it is the catalog's own `products/PRODUCT/EDITION`, that edition is recorded where
   * it is.
   */
  folder: string;
}

/** An edition that is in the catalog's folders already, and has been verified. */
export type InPlace = Pick<Entry, "edition_id" | "previous" | "manifest_sha256" | "schema_version"> & {
  manifest: Manifest;
};

/** What a source holds. One that is in place has no files to copy. */
export interface FoundSource extends SelectedFiles {
  inPlace: InPlace | null;
}

/** Throws unless each source has a product of its own, whose id names one folder. */
export function checkProductIds(ids: string[]): void {
  const seen = new Set<string>();
  for (const id of ids) {
    if (!isSafePath(id) || id.includes("/")) {
      throw usage(`Cannot seal ${JSON.stringify(id)}: a product id names one folder, so it cannot be a path`);
    }
    if (seen.has(id)) throw usage(`Cannot seal ${JSON.stringify(id)} twice in one version`);
    seen.add(id);
  }
}

/** New ids must work as folder names on every system that the catalog may be copied to. */
export function checkNewIds(draft: Draft, products: { product_id: string; inPlace?: InPlace | null }[]): void {
  if (products.length === 0) return;
  const taken = new Map(draft.productIds().map((id) => [foldedName(id), id]));
  for (const { product_id: id, inPlace } of products) {
    const cannot = `Cannot seal ${JSON.stringify(id)}`;
    if (!inPlace && (whyUnportable(id) || /^[. ]/.test(id) || toBytes(id).length > MAX_ID_BYTES)) {
      throw usage(
        `${cannot}: a product id has at most ${MAX_ID_BYTES} bytes, none of <>:"|?* or control ` +
          "characters, no dot or space at either end, and is not a Windows device name",
      );
    }
    const twin = taken.get(foldedName(id));
    if (twin !== undefined) {
      throw refused(`${cannot}: on Windows and macOS it would share a folder with ${JSON.stringify(twin)}`);
    }
    taken.set(foldedName(id), id);
  }
}

/** Lists a source's files, or verifies it if it is in place. `force` accepts names that some systems cannot have. */
export async function findSource(
  store: Store,
  options: SealSource & Filters & { before: Manifest | null; force?: boolean },
): Promise<FoundSource> {
  const { productId, folder, before, force, exclude, include } = options;
  const edition_id = editionInPlace(store, { productId, folder });
  if (edition_id !== null) {
    if (exclude?.length) throw usage(`Cannot leave files out of ${folder}: it is recorded as it is`);
    const inPlace = await verifyInPlace(store, { product_id: productId, edition_id });
    return { inPlace, files: [], leftOut: [], emptyFolders: [] };
  }
  const selected = await selectBeside(store, folder, { before, exclude, include });
  const names = selected.files.map(({ name }) => name);
  if (names.length === 0) {
    const leftOut = selected.leftOut.map(({ path, why }) => `${path} (${WHY_LEFT_OUT[why]})`);
    const but = leftOut.length > 0 ? `, other than those that are left out: ${someNames(leftOut)}` : "";
    throw refused(`Cannot seal ${folder}: it has no files${but}`);
  }
  checkNames(names, { verb: "seal", what: folder, force });
  return { inPlace: null, ...selected };
}

/** Refuses more names than a manifest can list, and unless `force`, names that some systems cannot have. */
export function checkNames(
  names: string[],
  { verb, what, force }: { verb: string; what: string; force?: boolean },
): void {
  checkLimit(`the manifest of ${what}`, names.reduce((sum, name) => sum + name.length + MANIFEST_ENTRY_BYTES, 0));
  const problems = force ? [] : unportablePaths(names);
  if (problems.length > 0) {
    const more = problems.length > NAMED_AT_MOST ? `; and ${counted(problems.length - NAMED_AT_MOST, "other")}` : "";
    throw refused(
      `Cannot ${verb} ${what}: ${problems.slice(0, NAMED_AT_MOST).join("; ")}${more}. ` +
        "Rename them or leave them out with --exclude, or accept them with --force.",
    );
  }
}

/** An edition has only names and bytes, so a script comes back as a plain file. */
export function noteExecutables(files: { name: string; isExecutable?: boolean }[], { onNotice }: Observer): void {
  const names = [...new Set(files.filter(({ isExecutable }) => isExecutable).map(({ name }) => name))];
  if (names.length > 0) {
    onNotice?.(`Permissions are not kept, so readers will get ${someNames(names)} as not executable.`);
  }
}

/** The id of the edition that `folder` is, if it is one of the product's in the catalog. */
function editionInPlace(store: Store, { productId, folder }: SealSource): string | null {
  const [real, catalog] = [realPath(folder), realFolderOf(store)];
  const editionId = (real ?? folder).split(/[\\/]/).filter(Boolean).at(-1) ?? "";
  const place = editionFolder(productId, editionId);
  // A remote catalog has no local path, so its editions are named as they are in it.
  if (!real || !catalog) return !real && !catalog && folder.replace(/\/$/, "") === place ? editionId : null;
  if (real === join(catalog, place)) return editionId;
  if (isWithin(catalog, real)) throw refused(`Cannot seal ${folder}: it holds the catalog itself`);
  if (isWithin(real, catalog)) {
    throw refused(`Cannot seal ${folder}: it is inside the catalog, and is not products/${productId}/EDITION`);
  }
  return null;
}

async function verifyInPlace(store: Store, id: EditionId): Promise<InPlace> {
  const cannot = `Cannot seal ${editionFolder(id.product_id, id.edition_id)}`;
  const path = manifestPath(id.product_id, id.edition_id);
  const bytes = await store.read(path);
  if (!bytes) throw refused(`${cannot}: it is inside the catalog, and has no manifest.json`);
  const manifest = await orFinding("manifest-damaged", path, () => decodeManifest(bytes, id));
  if (isFinding(manifest)) throw refused(manifest.message);
  const manifest_sha256 = sha256(bytes);
  const { findings } = await checkEditions(store, {
    editions: [{ ...id, manifest_sha256 }],
    unlisted: true,
    isNew: true,
  });
  if (findings.some(isError)) throw refused(`${cannot}: ${summarise(findings.filter(isError))}`);
  const { edition_id, previous, schema_version } = manifest;
  return { edition_id, previous, schema_version, manifest, manifest_sha256 };
}
