/** A claim says which editions' folders a seal is filling, from before its first file until after its commit. */

import { lastOf } from "../base/assert.ts";
import { toBytes } from "../base/bytes.ts";
import { isSafePath } from "../base/content.ts";
import { unlessDamaged } from "../base/errors.ts";
import type { EditionId } from "../format/manifest.ts";
import { claimIdOf, CLAIMS_FOLDER } from "../format/paths.ts";
import { checkShape, is, parseStored } from "../format/shape.ts";
import type { Store } from "../store/store.ts";

/** A claim can get a new name between being listed and being read. */
const MAX_TRIES = 3;

const isName = (name: unknown): boolean => typeof name === "string" && isSafePath(name) && !name.includes("/");

/** Writes a claim. */
export function encodeClaim(ids: EditionId[]): Uint8Array {
  const editions = ids.map(({ product_id, edition_id }) => ({ product_id, edition_id }));
  return toBytes(JSON.stringify({ format_version: "1.0", editions }) + "\n");
}

/** The editions that a stored claim names, or null if it is absent. A damaged one names none. */
export function claimedEditions(store: Store, path: string): Promise<EditionId[] | null> {
  return unlessDamaged(async () => {
    const bytes = await store.read(path);
    if (!bytes) return null;
    const editions = is.listOf(is.object<EditionId>({ product_id: isName, edition_id: isName }));
    return checkShape<{ editions: EditionId[] }>(parseStored(bytes, 1), { editions }).editions;
  }, []);
}

/** A seal's claim. It has more than one path while it is being renewed. */
interface StoredClaim {
  paths: string[];
  editions: EditionId[];
}

/** The claim of each seal that is under way, or was cut short. */
export async function readClaims(store: Store): Promise<StoredClaim[]> {
  for (let tries = 1;; tries++) {
    const bySeal = new Map<string, string[]>();
    for (const { name, isFolder } of await unlessDamaged(() => store.list(CLAIMS_FOLDER)) ?? []) {
      const path = `${CLAIMS_FOLDER}/${name}`;
      const id = claimIdOf(path);
      if (id && !isFolder) bySeal.set(id, [...bySeal.get(id) ?? [], path]);
    }
    const claims: StoredClaim[] = [];
    for (const paths of bySeal.values()) {
      const editions = await claimedEditions(store, lastOf(paths));
      if (editions) claims.push({ paths, editions });
    }
    if (claims.length === bySeal.size || tries === MAX_TRIES) return claims;
  }
}
