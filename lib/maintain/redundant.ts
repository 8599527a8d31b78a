/**
 * The one proof that a copy may be swept, for `prune` and for `mirror`. A copy is redundant only if this run has
 * unpacked a pack in the same store, found every hash in it right, and found the whole of the copy among its contents.
 */

import type { ListedPack } from "../format/pack.ts";
import { editionFolder, manifestPath, type VersionId } from "../format/paths.ts";
import { type EditionFile, isOwn, manifestFile, type PinnedEdition } from "../read/needs.ts";
import { filesBelow, type Store } from "../store/store.ts";
import type { ProductPacks } from "./product_packs.ts";

/** An old pack, or an edition's plain files, that a proved pack holds too. */
export interface RedundantCopy {
  /** The old pack, or the edition's manifest. In the deletion log, a manifest stands for the edition's files too. */
  path: string;
  /** The path of the proved pack. */
  holder: string;
  edition?: PinnedEdition;
  /** The version that last retired the edition. A mark from before that version does not count. */
  since?: VersionId;
}

/** An edition whose plain manifest has been read. */
export interface PlainEdition {
  edition: PinnedEdition;
  files: EditionFile[];
  manifestBytes: number;
}

/** What a pack must have of an edition: its manifest, and then each file in its own folder that was not expunged. */
export function filesToPack({ edition, files, manifestBytes }: PlainEdition): EditionFile[] {
  return [manifestFile(edition, manifestBytes), ...files.filter((file) => isOwn(edition, file) && !file.expunged)];
}

/** An edition's plain copy, if a proved pack has all of it. Whether the edition is retired is the caller's to check. */
export async function redundantEdition(packs: ProductPacks, plain: PlainEdition): Promise<RedundantCopy | null> {
  const [{ edition }, files] = [plain, filesToPack(plain)];
  for (const { name } of packs.listing(edition)) {
    const pack = await packs.proved(name);
    if (!pack?.lists(edition) || files.some(({ sha256, sizeBytes }) => pack.sizeOf(sha256) !== sizeBytes)) continue;
    return { path: manifestPath(edition.product_id, edition.edition_id), holder: pack.place.path, edition };
  }
  return null;
}

/** Those of some superseded packs whose whole content is in a later, proved one. */
export async function redundantPacks(packs: ProductPacks, superseded: ListedPack[]): Promise<RedundantCopy[]> {
  const copies: RedundantCopy[] = [];
  for (const old of superseded) {
    const holder = await packs.replacementOf(old);
    if (holder) copies.push({ path: packs.pathOf(old.name), holder: holder.place.path });
  }
  return copies;
}

/** Those of `files` that a listing of the edition's folder shows. It follows no link, so a sweep never leaves the folder. */
export async function listedFiles(store: Store, edition: PinnedEdition, files: EditionFile[]): Promise<EditionFile[]> {
  const paths = await filesBelow(store, editionFolder(edition.product_id, edition.edition_id));
  // macOS may list a name in another Unicode form than it was written in.
  const listed = new Set(paths.map((path) => path.normalize()));
  return files.filter(({ path }) => listed.has(path.normalize()));
}
