/** Finds what interrupted writers have left: temporary files, and the folders of seals that never committed. */

import { TEMPORARY_NAME } from "../base/content.ts";
import { unlessDamaged } from "../base/errors.ts";
import { claimedEditions, readClaims } from "../chain/claims.ts";
import type { EditionId } from "../format/manifest.ts";
import { claimIdOf, editionFolder } from "../format/paths.ts";
import { decodeRecord } from "../format/record.ts";
import { editionKey, stateChanges } from "../read/changes.ts";
import { knownEditions } from "../read/editions.ts";
import { History } from "../read/history.ts";
import { filesBelow, type Store, TEMPORARY_FOLDERS } from "../store/store.ts";
import { removeIfEmpty } from "../write/seal_claim.ts";

/** The paths of the store's temporary files. */
export async function listTemporaries(store: Store): Promise<string[]> {
  const paths: string[] = [];
  for (const folder of TEMPORARY_FOLDERS) {
    for (const { name } of await store.list(folder)) {
      if (TEMPORARY_NAME.test(name)) paths.push(folder ? `${folder}/${name}` : name);
    }
  }
  return paths;
}

/** Deletes every temporary file, and returns their paths. The caller holds the lock, so no commit is using one. */
export async function deleteTemporaries(store: Store): Promise<string[]> {
  const paths = await listTemporaries(store);
  await store.delete(paths);
  return paths;
}

/** A seal that is under way, or was cut short. */
export interface OpenSeal {
  /** The paths of its claim: one, or more if it was stopped while renewing. */
  claims: string[];
  /** What is in the folders that it claims, if no version names them. */
  files: string[];
}

/**
 * The seals that have a claim. One that got as far as its record may yet make its root, so it is left out for as long as
 * that record is among `orphans`.
 */
export async function openSeals(store: Store, orphans: string[]): Promise<OpenSeal[]> {
  const claims = await readClaims(store);
  if (claims.length === 0) return [];
  const known = new Set((await knownEditions(await History.open(store))).map(editionKey));
  const pending = new Set<string>();
  for (const path of orphans) {
    const bytes = await store.read(path);
    const changes = bytes && await unlessDamaged(() => stateChanges(decodeRecord(bytes)));
    for (const change of changes ?? []) pending.add(editionKey(change));
  }
  const seals: OpenSeal[] = [];
  for (const { paths, editions: claimed } of claims) {
    const editions = claimed.filter((id) => !known.has(editionKey(id)));
    if (editions.some((id) => pending.has(editionKey(id)))) continue;
    const files: string[][] = [];
    for (const edition of editions) {
      files.push(await filesBelow(store, editionFolder(edition.product_id, edition.edition_id)));
    }
    seals.push({ claims: paths, files: files.flat() });
  }
  return seals;
}

/** Deletes the claims in a plan's `sweep`, each after its files, and returns the rest of `sweep`. */
export async function reclaim(store: Store, sweep: string[]): Promise<string[]> {
  const claims = sweep.filter(claimIdOf);
  if (claims.length === 0) return sweep;
  // A seal that lost the lock may have committed since the plan was made.
  const head = await (await History.open(store)).snapshot();
  const isCommitted = async ({ product_id, edition_id }: EditionId): Promise<boolean> =>
    (await head.editionsOf(product_id) ?? []).some((edition) => edition.edition_id === edition_id);
  let rest = sweep.filter((path) => !claimIdOf(path));
  for (const claim of claims) {
    let isCleared = true;
    for (const edition of await claimedEditions(store, claim) ?? []) {
      const isInside = (path: string): boolean =>
        path.startsWith(`${editionFolder(edition.product_id, edition.edition_id)}/`);
      const files = rest.filter(isInside);
      rest = rest.filter((path) => !isInside(path));
      if (await isCommitted(edition)) continue;
      await store.delete(files);
      if (!await removeIfEmpty(store, edition) && files.length > 0) isCleared = false;
    }
    if (isCleared) await store.delete([claim]);
  }
  return rest;
}
