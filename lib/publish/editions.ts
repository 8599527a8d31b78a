/** Brings editions to a published copy. No file is linked to the source, whose files' times tell when they were sealed. */

import { Buffer } from "node:buffer";
import { formatSigner, keyLabel, PRIVATE_PREFIX, type Signer } from "../anchor/keys.ts";
import { present } from "../base/assert.ts";
import { sameBytes } from "../base/bytes.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import { refused, unlessDamaged } from "../base/errors.ts";
import { type Placer, wantedFrom } from "../content/place.ts";
import type { WantedFile } from "../content/plan.ts";
import { readFiles } from "../content/read.ts";
import { referenceTo } from "../format/edition_id.ts";
import { DATA_PATH, type EditionId, filePath } from "../format/manifest.ts";
import { editionFolder, manifestPath } from "../format/paths.ts";
import { totalBytes } from "../read/files.ts";
import type { EditionFile } from "../read/needs.ts";
import { createAll, filesBelow } from "../store/store.ts";
import type { Original } from "./originals.ts";

/** A key is one line, but may have been pasted into a script or a file of settings. */
const MAX_KEY_FILE_BYTES = 16 * 1024;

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

/** Refuses editions that hold the key which signs the copy. It looks in each file that is small enough to be a key's. */
export async function checkNoKey(arrivals: Arrival[], signer: Signer): Promise<void> {
  const secret = formatSigner(signer).slice(PRIVATE_PREFIX.length + keyLabel(signer).length + 1);
  const seen = new Set<string>();
  const mayHold = ({ sizeBytes, sha256, expunged }: EditionFile): boolean =>
    !expunged && sizeBytes >= secret.length && sizeBytes <= MAX_KEY_FILE_BYTES && !seen.has(sha256);
  for (const { store, edition, files } of arrivals.flatMap(({ original }) => original ?? [])) {
    await readFiles(store, { edition, files: files.filter(mayHold) }, async (file, stream) => {
      let text = "";
      // Damage is for the copying to report.
      await unlessDamaged(async () => {
        for await (const chunk of stream()) text += Buffer.from(chunk).toString("latin1");
        seen.add(file.sha256);
      });
      if (!text.includes(secret)) return;
      throw refused(
        `Cannot publish ${referenceTo(edition)}: its file ${JSON.stringify(file.name)} holds the signing key. Roll ` +
          "the edition back, or seal one without the key and expunge that file.",
      );
    });
  }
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
