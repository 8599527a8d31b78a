/** Brings editions to a published copy. No file is linked to the source, whose files' times tell when they were sealed. */

import { present } from "../base/assert.ts";
import { sameBytes } from "../base/bytes.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import { type Placer, wantedFrom } from "../content/place.ts";
import type { WantedFile } from "../content/plan.ts";
import { DATA_PATH, type EditionId, filePath } from "../format/manifest.ts";
import { editionFolder, manifestPath } from "../format/paths.ts";
import { totalBytes } from "../read/files.ts";
import { filesBelow } from "../store/store.ts";
import { createAll } from "../write/writer.ts";
import type { Original } from "./originals.ts";

/** An edition that comes into a public leaf. */
export interface Arrival extends EditionId {
  /** Its public manifest. */
  manifest: Uint8Array;
  /** Null if the source has lost it. */
  original: Original | null;
  /** Whether it has been in one before. */
  isBack: boolean;
}

/**
 * Stores the files of `arrivals`, and then their manifests, so an edition that has its manifest is whole. Returns how
 * many bytes were read from the source.
 */
export async function publishEditions(placer: Placer, arrivals: Arrival[]): Promise<number> {
  const { store } = placer;
  const newest = [...new Map(arrivals.map((one) => [manifestPath(one.product_id, one.edition_id), one]))];
  const isDue = await mapConcurrent(newest, store.concurrency, ([path, arrival]) => makeWay(placer, path, arrival));
  const due = newest.filter((_, i) => isDue[i]);
  const { fetched } = await placer.placeAll(due.flatMap(([, { original }]) => original ? publicFiles(original) : []));
  await createAll(store, due.map(([path, { manifest }]) => ({ path, content: manifest })));
  return totalBytes(fetched);
}

/** Says whether an edition has to be copied. Another that had its id, as StatCat allows, is deleted first. */
async function makeWay(placer: Placer, path: string, arrival: Arrival): Promise<boolean> {
  const { store } = placer;
  const stored = await store.read(path);
  if (!stored || sameBytes(stored, arrival.manifest)) return !stored || arrival.isBack;
  const paths = await filesBelow(store, editionFolder(arrival.product_id, arrival.edition_id));
  await store.delete(paths.filter((other) => other !== path));
  await store.delete([path]);
  placer.forget();
  return true;
}

/** An edition's files, at the paths that its public manifest gives them. */
function publicFiles({ store, edition, manifest, files }: Original): WantedFile[] {
  const publicManifest = { ...manifest, data_path: DATA_PATH };
  return files.flatMap((file, i) => {
    const path = filePath(publicManifest, present(manifest.files[i], "a file's entry"));
    return file.expunged ? [] : wantedFrom({ store, edition, file }, { path });
  });
}
