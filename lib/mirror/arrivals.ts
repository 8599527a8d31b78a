/** The editions that a mirror must have before it can take its source's new versions. */

import { mapConcurrent } from "../base/concurrent.ts";
import { unlessDamaged } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { readRecords } from "../chain/records.ts";
import type { Version } from "../chain/timeline.ts";
import { type Expunction, withExpunged } from "../format/expunged.ts";
import type { EditionId } from "../format/manifest.ts";
import { manifestPath } from "../format/paths.ts";
import { RETIRED_STATE } from "../format/record.ts";
import { editionKey, stateChanges } from "../read/changes.ts";
import { type NamedEdition, NamedEditions } from "../verify/named_editions.ts";
import type { Run } from "./history.ts";

/** The editions that come into a leaf with the fresh versions, or with `aside`, each with the first version to need it. */
export async function arrivalsOf(
  { source, scan, versions, fresh }: Run,
  { aside, expunctions }: { aside: Version[]; expunctions: Expunction[] },
): Promise<Map<NamedEdition, Version | undefined>> {
  const namedEditions = new NamedEditions();
  const [firsts, tombstones] = [new Map<string, Version | undefined>(), new Map<string, EditionId>()];
  for await (const [version, record] of readRecords(source, fresh)) {
    namedEditions.add(record, record);
    for (const { product_id, edition_id, from, entry } of stateChanges(record)) {
      const key = editionKey({ product_id, edition_id });
      if (firsts.has(key) || (from !== null && from !== RETIRED_STATE)) continue;
      if (entry) firsts.set(key, version);
      else if (from === null) tombstones.set(key, { product_id, edition_id });
    }
  }
  const onChain = new Set(versions.map(({ record_sha256 }) => record_sha256));
  const own = aside.filter(({ record_sha256 }) => !onChain.has(record_sha256));
  for await (const [, record] of readRecords(source, own)) {
    namedEditions.addAside(record);
    for (const change of stateChanges(record)) {
      if (change.entry && !firsts.has(editionKey(change))) firsts.set(editionKey(change), undefined);
    }
  }
  const editions = [...namedEditions.editions({ slots: versions, isWhole: true, handBack: scan.handBack })]
    .filter((edition) => firsts.has(editionKey(edition)));

  // No hash pins an edition that was retired before the history starts. Its files are checked against its manifest.
  const unpinned = [...tombstones].filter(([key]) => !firsts.has(key)).map(([, id]) => id);
  await mapConcurrent(unpinned, source.concurrency, async (id) => {
    const bytes = await unlessDamaged(() => source.read(manifestPath(id.product_id, id.edition_id)));
    if (bytes) editions.push({ ...id, manifest_sha256: sha256(bytes), excuse: "collected", isOut: true });
  });
  return new Map(editions.map((edition) => [withExpunged(edition, expunctions), firsts.get(editionKey(edition))]));
}
