/** The lists of the files that `publish` derives for people: one for the site, which names one for each product. */

import { toText } from "../base/bytes.ts";
import { isSafePath } from "../base/content.ts";
import { damaged } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { parseJson } from "./json.ts";
import { checkShape, is, reading } from "./shape.ts";

export const DERIVED_FOLDER = "derived";
/** It exists from a run's first change to a derived file until its last, so the lists may then be out of date. */
export const UNFINISHED_PATH = `${DERIVED_FOLDER}/unfinished`;

/** A list is named by its hash, and so never changes. */
export const listPath = (hash: string): string => `${DERIVED_FOLDER}/${hash}.json`;
/** The folder of a product's derived files. */
export const productFolder = (productId: string): string => `data/${productId}`;

/** What the site's own list may name. No list can name an object of the catalog. */
const SITE_FILE = /^(assets\/[^/]+|[\w-]+\.(html|xml|ttl))$/;

/** A derived file. */
export interface DerivedFile {
  path: string;
  size: number;
  sha256: string;
}

/** One list. */
export interface DerivedList<Memo = unknown> {
  /** The version that the site shows. Only the site's list has it, and only that has any `products`. */
  seq?: number;
  files: DerivedFile[];
  products: { product_id: string; sha256: string }[];
  /** What the program that wrote it keeps for its next run. */
  memo: Memo;
}

/** Reads the list that has this hash: the site's, or a product's. */
export function decodeList(bytes: Uint8Array, hash: string, productId?: string): DerivedList {
  const isOwn = (path: unknown): path is string =>
    typeof path === "string" && isSafePath(path) &&
    (productId === undefined ? SITE_FILE.test(path) : path.startsWith(`${productFolder(productId)}/`));
  return reading(listPath(hash), () => {
    if (sha256(bytes) !== hash) throw damaged("it does not have the hash that it is named by");
    return checkShape<DerivedList>(parseJson(toText(bytes)), {
      seq: is.optional(is.count),
      files: is.listOf(is.object<DerivedFile>({ path: isOwn, size: is.count, sha256: is.sha256 })),
      products: is.listOf(is.object({ product_id: is.text, sha256: is.sha256 })),
    });
  });
}
