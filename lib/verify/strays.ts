/** Looks for what is stored and nothing names. It needs a store that can list. */

import { mapConcurrent } from "../base/concurrent.ts";
import { foldersAbove, TEMPORARY_NAME } from "../base/content.ts";
import { type Finding, finding, isFinding } from "../base/findings.ts";
import { isLitter } from "../base/litter.ts";
import type { EditionId } from "../format/manifest.ts";
import { editionFolder, manifestPath } from "../format/paths.ts";
import type { PinnedFile } from "../read/needs.ts";
import { childrenOf, type Listed, type Store } from "../store/store.ts";
import { looseName } from "./causes.ts";
import type { NamedEditions } from "./named_editions.ts";
import { orUnreadable } from "./unreadable.ts";

/** The folders that `history/` and `inventory/` may hold, and then the files, StatCat's own among them. */
const OWN_FOLDER = /^(history\/(expiry|leaves|(0|[1-9]\d*)(\/segments)?)|inventory\/leaves)$/;
const OWN_FILE = new RegExp(
  `^(${
    [
      /inventory\/(\d{12}\.json|HISTORY|leaves\/[0-9a-f]{64}\.json)/,
      /history\/\d+\/(\d{12}\.[0-9a-f]{64}\.json|segments\/\d{12}\.jsonl|\d+-\d+-[^/]+\.jsonl)/,
      /history\/(expiry\/\d{12}\.(plan|done)\.json|leaves\/\d+\.\d{12}\.zst|LATEST|HANDED_BACK|branches)/,
    ].map(({ source }) => source).join("|")
  })$`,
);
/** Where StatCat keeps the files that a product's editions share. */
const SHARED_DATA = "data";

const isHarmless = (name: string): boolean => isLitter(name) || TEMPORARY_NAME.test(name);
const stray = (path: string): Finding => finding("object-stray", { path, message: "it is no part of a catalog" });

/** What `history/` and `inventory/` hold that has no place there. */
export async function findStrayObjects(store: Store): Promise<Finding[]> {
  const findings: Finding[] = [];
  const folders = ["history", "inventory"];
  for (const folder of folders) {
    for (const { name } of await childrenOf(store, folder)) {
      const path = `${folder}/${name}`;
      if (OWN_FILE.test(path) || isHarmless(name)) continue;
      if (OWN_FOLDER.test(path)) folders.push(path);
      else findings.push(stray(path));
    }
  }
  return findings;
}

/** What a listing holds besides what was expected. */
interface Unexpected {
  findings: Finding[];
  /** For an expected path that is not listed, the one that differs from it only as copies change names. */
  twins: Map<string, string>;
}

/**
 * Pairs listed names with expected ones that are not listed. macOS may list a name in another form than it was written
 * in, and still open it by either, so a twin is no finding in itself.
 */
function twinsOf(others: string[], unseen: Iterable<string>): Map<string, string> {
  const twins = new Map<string, string>();
  if (others.length === 0) return twins;
  const byFolded = new Map(others.map((other) => [looseName(other), other]));
  for (const name of unseen) {
    const twin = byFolded.get(looseName(name));
    if (twin !== undefined) twins.set(name, twin);
  }
  return twins;
}

/** What each name in `products/` holds, or null if it is no folder. */
export type ProductsListing = Map<string, Listed[] | null>;

/** Lists all products, or one. Do it before the chain is read, so that an edition sealed meanwhile is in neither. */
export async function listProducts(store: Store, productId?: string): Promise<ProductsListing> {
  const listed = (await childrenOf(store, "products")).filter(({ name }) =>
    productId === undefined || looseName(name) === looseName(productId)
  );
  return new Map(
    await mapConcurrent(listed, store.concurrency, async ({ name, isFolder }) => {
      const folder = `products/${name}`;
      const held = await orUnreadable(store, folder, () => childrenOf(store, folder));
      // Its editions are still checked, by their paths.
      return [name, isFinding(held) ? [] : isFolder || held.length > 0 ? held : null] as const;
    }),
  );
}

/** What `products/` holds that no version names. `twins` is by product id. */
export function findUnrecorded(
  listing: ProductsListing,
  { products, productId }: NamedEditions,
  claimed: EditionId[],
): Unexpected {
  const sealing = new Set(claimed.map(({ product_id, edition_id }) => editionFolder(product_id, edition_id)));
  const others = [...listing.keys()].filter((name) => !products.has(name));
  const twins = twinsOf(others, [...products.keys()].filter((id) => !listing.has(id)));
  const idOf = new Map([...twins].map(([id, name]) => [name, id]));
  const message = "no version names this edition: it is about to be sealed in place, or it was put here";
  const findings = [...listing].flatMap(([product, held]) => {
    const editions = products.get(idOf.get(product) ?? product);
    if (!editions && (productId !== undefined || isHarmless(product))) return [];
    if (!held) return [stray(`products/${product}`)];
    return held.filter(({ name }) => !editions?.has(name) && name !== SHARED_DATA && !isHarmless(name))
      .map(({ name, isFolder }) => {
        const path = editionFolder(product, name);
        if (sealing.has(path)) {
          return finding("seal-unfinished", { path, message: "a seal is under way, or was cut short" });
        }
        return isFolder ? finding("edition-unrecorded", { path, message }) : stray(path);
      });
  });
  return { findings, twins };
}

/** `unseen` has the expected paths that are not listed. */
export type Unlisted = Unexpected & { unseen: Set<string> };

/** The files in an edition's folder that are not among `pinned`, its manifest or the manifest's signature. */
export async function findUnlisted(
  store: Store,
  { edition: { product_id, edition_id }, pinned }: { edition: EditionId; pinned: PinnedFile[] },
): Promise<Unlisted> {
  const [top, manifest] = [editionFolder(product_id, edition_id), manifestPath(product_id, edition_id)];
  const unseen = new Set(pinned.map(({ path }) => path));
  const others: string[] = [];
  const folders = [top];
  for (const folder of folders) {
    for (const { name, isFolder } of await childrenOf(store, folder)) {
      const path = `${folder}/${name}`;
      if (isFolder) folders.push(path);
      else if (!unseen.delete(path) && path !== manifest && path !== `${manifest}.sig`) others.push(path);
    }
  }
  const twins = twinsOf(others, unseen);
  // A link to a folder is listed as a file, and the files that are read through it are not listed at all.
  const accounted = new Set([...twins.values(), ...others.length > 0 ? [...unseen].flatMap(foldersAbove) : []]);
  const findings = others.filter((path) => !accounted.has(path)).map((path) => {
    const isLeft = path.slice(top.length + 1).split("/").some(isHarmless);
    const message = `the edition's manifest does not list it${isLeft ? ", and it is a system's litter" : ""}`;
    return finding("file-unlisted", { path, message, severity: isLeft ? "warning" : "error" });
  });
  return { findings, twins, unseen };
}
