/** The source's own manifests of the editions that are published. */

import { damageFrom, isFinding } from "../base/findings.ts";
import { readRecords } from "../chain/records.ts";
import { type Expunction, expunctionsOf, isWhollyExpunged, withExpunged } from "../format/expunged.ts";
import type { Manifest } from "../format/manifest.ts";
import { editionKey } from "../read/changes.ts";
import type { FileSet } from "../read/files.ts";
import type { History } from "../read/history.ts";
import { type EditionFile, openManifest, type PinnedEdition } from "../read/needs.ts";
import type { Store } from "../store/store.ts";
import { type NamedEdition, NamedEditions } from "../verify/named_editions.ts";

/** An edition as the source has it. `files` are in the manifest's order. */
export interface Original extends FileSet {
  store: Store;
  manifest: Manifest;
}

/** Opens a source's editions. */
export class Originals {
  #expunctions: Expunction[];
  #named: Promise<Map<string, NamedEdition>> | undefined;

  constructor(readonly source: History) {
    this.#expunctions = expunctionsOf(source.head.root());
  }

  /** Null if the edition is gone in a way that `verify` accepts. Any other loss throws damage. */
  async open({ product_id, edition_id, manifest_sha256 }: PinnedEdition): Promise<Original | null> {
    const { store } = this.source;
    const edition = withExpunged({ product_id, edition_id, manifest_sha256 }, this.#expunctions);
    const { manifest, files } = await openManifest(store, edition);
    if (!isFinding(manifest)) return { store, edition, manifest, files: files as EditionFile[] };
    if (isWhollyExpunged(edition.expunged)) return null;
    const named = (await (this.#named ??= this.#readNamed())).get(editionKey(edition))!;
    const isReplaced = named.manifest_sha256 !== manifest_sha256;
    if (isReplaced || (named.excuse && manifest.code === "manifest-missing")) return null;
    throw damageFrom(manifest, "Copy it back from a backup.");
  }

  async #readNamed(): Promise<Map<string, NamedEdition>> {
    const [namedEditions, slots] = [new NamedEditions(), await this.source.versions()];
    for await (const [, record] of readRecords(this.source.store, slots)) namedEditions.add(record, record);
    return new Map(Array.from(namedEditions.editions({ slots, isWhole: true }), (named) => [editionKey(named), named]));
  }
}
