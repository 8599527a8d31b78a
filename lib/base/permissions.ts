/** Gives a new file or folder the permissions of one that exists, whatever the writer's umask and group. */

import { tryOrNull } from "./errors.ts";

/** Who may use a file. */
export interface Permissions {
  mode: number;
  uid: number | null;
  gid: number | null;
}

const STICKY = 0o1000;

/** The permissions of `path`, with only the mode bits in `mask`. Null if it is absent, or the system has no modes. */
export function permissionsOf(path: string, mask: number): Permissions | null {
  if (Deno.build.os === "windows") return null;
  const info = tryOrNull(() => Deno.statSync(path));
  if (info?.mode == null) return null;
  // A folder such as /tmp lets everyone add a name, and does not let them change what others added.
  return { mode: info.mode & mask & (info.mode & STICKY ? ~0o022 : ~0), uid: info.uid, gid: info.gid };
}

/**
 * Gives `wanted` to a file or folder that was just made, as far as this user and its file system allow. True if it had
 * them already.
 */
export function applyPermissions(path: string, wanted: Permissions): boolean {
  const { mode, uid, gid } = Deno.statSync(path);
  // Only root can give a file away.
  const isGiven = uid !== wanted.uid && succeeds(() => Deno.chownSync(path, wanted.uid, wanted.gid));
  const hasGroup = isGiven || gid === wanted.gid || succeeds(() => Deno.chownSync(path, null, wanted.gid));
  // Another group gets no more than everybody does.
  const allowed = hasGroup ? wanted.mode : wanted.mode & (~0o070 | (wanted.mode & 0o007) << 3);
  if ((mode! & 0o7777) !== allowed) succeeds(() => Deno.chmodSync(path, allowed));
  return uid === wanted.uid && gid === wanted.gid && (mode! & 0o7777) === wanted.mode;
}

/** The same permissions, with only the rights to read. */
export function readOnly(permissions: Permissions | null): Permissions | null {
  return permissions && { ...permissions, mode: permissions.mode & 0o444 };
}

/** Takes away everybody's right to write to a file, as far as this user and its file system allow. */
export function makeReadOnly(path: string): void {
  succeeds(() => Deno.chmodSync(path, (Deno.statSync(path).mode ?? 0o444) & 0o555));
}

const succeeds = (action: () => void): boolean => tryOrNull(action) !== null;
