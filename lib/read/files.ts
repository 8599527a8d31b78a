/** Lists an edition's files, and finds them by name. `lib/content/` reads their bytes. */

import { refused } from "../base/errors.ts";
import { shellWord } from "../base/escape.ts";
import { damageFrom, isFinding } from "../base/findings.ts";
import { referenceTo } from "../format/edition_id.ts";
import type { Store } from "../store/store.ts";
import { type EditionFile, openManifest, type PinnedEdition } from "./needs.ts";

/** What somebody who meets a damaged edition in this store can do about it. */
export const adviceFor = ({ canWrite }: Store): string =>
  canWrite ? 'Mend it with "annals repair CATALOG --from BACKUP".' : "Tell its publisher.";

/** Some of one edition's files. It is plain data, so it can go to another thread. */
export interface FileSet {
  edition: PinnedEdition;
  files: EditionFile[];
}

/** The size of some files together. */
export const totalBytes = (files: { sizeBytes: number }[]): number =>
  files.reduce((sum, file) => sum + file.sizeBytes, 0);

/**
 * An edition's files, from its checked manifest: all, or those at or below `paths`, each of which must name some.
 *
 * @example
 * ```ts
 * for (const { name, sha256 } of await listFiles(store, edition)) console.log(name, sha256);
 * ```
 */
export async function listFiles(store: Store, edition: PinnedEdition, paths: string[] = []): Promise<EditionFile[]> {
  const { files } = await openManifest(store, edition);
  if (isFinding(files)) throw damageFrom(files, adviceFor(store));
  if (paths.length === 0) return files;
  const unused = new Map(paths.map((path) => [plainPath(path), path]));
  const wanted = new Set(unused.keys());
  const selected = files.filter(({ name }) => {
    const parts = name.normalize().split("/");
    const hits = ["", ...parts.map((_, i) => parts.slice(0, i + 1).join("/"))].filter((path) => wanted.has(path));
    for (const path of hits) unused.delete(path);
    return hits.length > 0;
  });
  if (unused.size === 0) return selected;
  const names = [...unused.values()].map((path) => JSON.stringify(path)).join(", ");
  const listing = `annals ls CATALOG ${shellWord(referenceTo(edition))}`;
  throw refused(`Cannot find ${names} in ${referenceTo(edition)}. "${listing}" lists its files.`);
}

/** The one file that `path` names. */
export async function findFile(store: Store, edition: PinnedEdition, path: string): Promise<EditionFile> {
  const files = await listFiles(store, edition, [path]);
  const file = files.find(({ name }) => name === path) ??
    files.find(({ name }) => name.normalize() === plainPath(path));
  if (file) return file;
  throw refused(`Cannot read ${JSON.stringify(path)} of ${referenceTo(edition)}: it is a folder`);
}

/** A path as a shell completes it, or as Windows or macOS spells it, in the form that names are compared in. */
export function plainPath(path: string): string {
  return path.normalize().split(/[\\/]/).filter((part) => part !== "" && part !== ".").join("/");
}
