/** Which files of a local folder belong in an edition, and under which names. */

import { dirname, relative, sep } from "node:path";
import { countFiles, walkFolder } from "../base/folder_walk.ts";
import { globPattern } from "../base/glob.ts";
import { isLitter } from "../base/litter.ts";
import { fileAt, type LocalFile, readLocalInto, realPath } from "../base/local.ts";
import { holdsPrivateKey, MAX_KEY_BYTES } from "../base/private_key.ts";
import { byCodePoint } from "../format/json.ts";
import { needsNesting, NESTED_FOLDER } from "../format/manifest.ts";

const VERSION_CONTROL = /(^|\/)(\.git|\.hg|\.svn|\.bzr|\.jj|_darcs)(\/|$)/i;
/** git-annex keeps the data itself there, and has links to it in the work tree. */
const ANNEXED = /(^|\/)\.git\/annex\/objects\//;
const SECRETS = /(^|\/)([^/]+\.env|\.env(rc|[.~_ -][^/]*)?)(\/|$)/i;

/** Globs, as in a `.gitignore`. */
export interface Filters {
  /** What to leave out, besides version-control folders, `.env` files, private keys and system litter. */
  exclude?: string[];
  /** What to take, although it would be left out. */
  include?: string[];
}

/** A file that is left out, or a folder, whose path then ends with a slash. */
export interface LeftOut {
  path: string;
  why: "version-control" | "env" | "private-key" | "litter" | "excluded";
  /** How many files that is. */
  files: number;
}

/** Each reason for leaving a file out, in words. */
export const WHY_LEFT_OUT: Record<LeftOut["why"], string> = {
  "version-control": "version control",
  env: "may hold secrets",
  "private-key": "a private key",
  litter: "system litter",
  excluded: "excluded",
};

/** What an edition made of a folder would hold. */
export interface SelectedFiles {
  /** Sorted, and named as the edition's manifest would name them. */
  files: LocalFile[];
  leftOut: LeftOut[];
  /** Folders with nothing in them, which a manifest cannot list. */
  emptyFolders: string[];
}

function whyNotData(path: string): LeftOut["why"] | null {
  return VERSION_CONTROL.test(path) ? "version-control" : SECRETS.test(path) ? "env" : isLitter(path) ? "litter" : null;
}

/** Whether a private key is to be taken. No wildcard will do, since `*.pem` is also how one asks for certificates. */
export function asksForKey(path: string, { include = [] }: Filters): boolean {
  return include.some((glob) =>
    !/[*?]/.test(glob) && glob.split("/").at(-1) === path.split("/").at(-1) &&
    globPattern(glob).test(path.normalize("NFC"))
  );
}

/**
 * Why a path is left out, or null for a file that is taken or a folder that may hold one. Given the `target` of a link, it
 * judges that, and the link's own name can only ask for it.
 */
export function judgeBy(
  { exclude = [], include = [] }: Filters,
): (path: string, target?: string) => LeftOut["why"] | null {
  const [excluded, included] = [exclude.map(globPattern), include.map(globPattern)];
  // `*.csv` asks for data, and not for `._a.csv` or `.git/a.csv`.
  const lifting = include.filter((glob) => !/^(\*\*\/)?\*\.(?!env)[^/]*$/.test(glob)).map(globPattern);
  // The folders on the way to an included path, which must be entered even if they would be left out.
  const leading = include.flatMap((glob) =>
    Array.from(glob.matchAll(/(?<![*.]|^)\/(?=.)/g), (slash) => globPattern(glob.slice(0, slash.index + 1)))
  );
  return (given, target) => {
    const path = exclude.length + include.length > 0 ? (target ?? given).normalize("NFC") : target ?? given;
    const matches = (patterns: RegExp[], name = path): boolean => patterns.some((pattern) => pattern.test(name));
    const isAskedFor = (patterns: RegExp[]): boolean =>
      matches(patterns) || (!!target && matches(patterns, given.normalize("NFC")));
    const isFolder = path.endsWith("/");
    const why = target && ANNEXED.test(target) ? null : whyNotData(path);
    if (why) return isAskedFor(lifting) || (isFolder && matches(leading)) ? null : why;
    return !matches(excluded) || isAskedFor(included) || (isFolder && include.length > 0) ? null : "excluded";
  };
}

/**
 * Selects the files below a folder. One file that is named by itself is not judged by its name. Small files are read, in
 * case they are private keys, and `onRead` may use their bytes until it returns.
 */
export function selectFiles(
  path: string,
  filters: Filters = {},
  onRead?: (file: LocalFile, bytes: Uint8Array) => void,
): SelectedFiles {
  const judge = judgeBy(filters);
  const [leftOut, emptyFolders] = [[] as LeftOut[], [] as string[]];
  const only = fileAt(path);
  const walked = only ? [only] : walkFolder(path, {
    skip(name, { isFolder, path }): boolean {
      const why = judge(isFolder ? `${name}/` : name);
      if (why) leftOut.push({ path: isFolder ? `${name}/` : name, why, files: isFolder ? countFiles(path) : 1 });
      return why !== null;
    },
    onEmpty: (name) => emptyFolders.push(name),
  });
  const top = realPath(only ? dirname(path) : path) ?? path;
  // One byte more than was listed shows that a file has grown since.
  const room = new Uint8Array(MAX_KEY_BYTES + 1);
  const found = walked.filter((file) => {
    const { name, path, sizeBytes } = file;
    const target = path === top + sep + name ? name : relative(top, path).replaceAll(sep, "/");
    const bytes = sizeBytes <= MAX_KEY_BYTES && readLocalInto(path, room.subarray(0, sizeBytes + 1));
    if (bytes) onRead?.(file, bytes);
    const isKey = bytes && holdsPrivateKey(bytes) && !asksForKey(name, filters);
    const why = (target === name ? null : judge(name, target)) ?? (isKey ? "private-key" : null);
    if (why) leftOut.push({ path: name, why, files: 1 });
    return why === null;
  });
  if (needsNesting(found.map(({ name }) => name))) {
    for (const file of found) file.name = NESTED_FOLDER + file.name;
  }
  return {
    files: found.sort((a, b) => byCodePoint(a.name, b.name)),
    leftOut: leftOut.sort((a, b) => byCodePoint(a.path, b.path)),
    emptyFolders: emptyFolders.sort(byCodePoint),
  };
}
