/** Finds the files below a folder that a user has named. */

import { join, sep } from "node:path";
import { lastOf } from "./assert.ts";
import { isSafePath } from "./content.ts";
import { type AnnalsError, refused, tryOrNull, usage } from "./errors.ts";
import { doIo, isWithin, type LocalFile, localFile, realPath } from "./local.ts";

/** About how many files are below a folder. No link is followed, and what cannot be read counts as none. */
export function countFiles(folder: string): number {
  const children = tryOrNull(() => [...Deno.readDirSync(folder)]) ?? [];
  return children.reduce((sum, { name, isDirectory }) => sum + (isDirectory ? countFiles(join(folder, name)) : 1), 0);
}

/** What {@link walkFolder} passes over. */
export interface FolderWalk {
  /** Whether to pass over a file or folder. A link is asked about as a file, and again if it leads to a folder. */
  skip?(name: string, found: { isFolder: boolean; path: string }): boolean;
  onEmpty?(name: string): void;
}

/** Every file below `folder`. Links are followed while they stay inside it; anything else that is no file is refused. */
export function walkFolder(folder: string, { skip, onEmpty }: FolderWalk = {}): LocalFile[] {
  const top = realPath(folder);
  if (top === null) throw usage(`Cannot read the folder ${folder}: it does not exist`);
  const files: LocalFile[] = [];
  const refuse = (name: string, why: string): AnnalsError =>
    refused(`Cannot read the folder ${folder}: "${name}" ${why}`);

  function visitFolder(prefix: string, ancestors: string[]): void {
    const parent = lastOf(ancestors);
    const children = [...Deno.readDirSync(parent)];
    if (children.length === 0 && prefix !== "") onEmpty?.(prefix.slice(0, -1));
    const undecodable = new Set<string>();
    for (const child of children) {
      const name = prefix + child.name;
      const path = parent.endsWith(sep) ? parent + child.name : parent + sep + child.name;
      if (skip?.(name, { isFolder: child.isDirectory, path })) continue;
      // Bytes that are not UTF-8 arrive as U+FFFD, so such a name leads nowhere, or to a file that is listed too.
      if (child.name.includes("\ufffd")) {
        if (undecodable.has(name) || realPath(path) === null) {
          throw refuse(name, "has a name that is not UTF-8. Rename it.");
        }
        undecodable.add(name);
      }
      if (!isSafePath(name)) throw refuse(name, "has a backslash or a drive letter in its name");
      const real = child.isFile || child.isDirectory ? path : realPath(path);
      if (real === null) throw refuse(name, "is a link that leads nowhere");
      if (real !== path && !isWithin(real, top!)) throw refuse(name, "is a link that leads outside it");
      if (ancestors.includes(real)) throw refuse(name, "is a link to a folder that holds it");
      const info = child.isDirectory ? null : Deno.statSync(real);
      if (info?.isFile) files.push(localFile(name, real, info));
      else if (info && !info.isDirectory) throw refuse(name, "is neither a file nor a folder");
      else if (!info || !skip?.(name, { isFolder: true, path: real })) visitFolder(`${name}/`, [...ancestors, real]);
    }
  }

  doIo(`read the folder ${folder}`, () => {
    if (!Deno.statSync(top).isDirectory) throw usage(`Cannot read the folder ${folder}: it is a file`);
    visitFolder("", [top]);
  });
  return files;
}
