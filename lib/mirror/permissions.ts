/** A new mirror is no more open than its source, whatever the umask. */

import { dirname } from "node:path";
import { applyPermissions, permissionsOf } from "../base/permissions.ts";
import { CATALOG_PATH, FIRST_MIRROR_PATH } from "../format/paths.ts";
import { realFolderOf } from "../store/overlap.ts";
import type { Store } from "../store/store.ts";

const [GROUP, OTHERS, READ, ENTER] = [0o070, 0o007, 0o044, 0o011];

/** Narrows the permissions of a new mirror's folder and first files. All that it gets later takes after those. */
export function closeLikeSource(dest: Store, { source, isPublished }: { source: Store; isPublished: boolean }): void {
  const [top, from] = [realFolderOf(dest), realFolderOf(source)];
  for (const path of top === null ? [] : [top, `${top}/${FIRST_MIRROR_PATH}`, `${top}/LOCK`]) {
    const ours = permissionsOf(path, 0o7777);
    if (!ours) continue;
    // A store that can be listed takes credentials, and one at a plain URL is open to all.
    let shut = from === null && source.canList && !isPublished ? GROUP | OTHERS : 0;
    for (const [gate, needed] of from === null ? [] : gatesOf(from, isPublished)) {
      const { mode = 0o777, gid = null } = permissionsOf(gate, 0o777) ?? {};
      if (!(mode & needed & OTHERS)) shut |= OTHERS;
      if (!(mode & needed & (gid === ours.gid ? GROUP : OTHERS))) shut |= GROUP;
    }
    applyPermissions(path, { ...ours, mode: ours.mode & ~shut });
  }
}

/** What a reader of a catalog must get past. Where a published copy happens to lie says nothing of who may read it. */
function gatesOf(folder: string, isPublished: boolean): [path: string, needed: number][] {
  const gates: [string, number][] = [[`${folder}/${CATALOG_PATH}`, READ], [folder, ENTER]];
  for (let at = folder; !isPublished && dirname(at) !== at; at = dirname(at)) gates.push([dirname(at), ENTER]);
  return gates;
}
