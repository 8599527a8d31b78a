/** Checks the editions that a recovery would put before readers. */

import { present } from "../base/assert.ts";
import { unlessDamaged } from "../base/errors.ts";
import { type Finding, isError } from "../base/findings.ts";
import type { Link } from "../chain/link.ts";
import { readRecords } from "../chain/records.ts";
import { Snapshot } from "../chain/snapshot.ts";
import { type Expunction, expunctionsInRecord } from "../format/expunged.ts";
import { entryDifferences } from "../read/changes.ts";
import type { Store } from "../store/store.ts";
import { checkEditions } from "../verify/editions.ts";
import { PackCheck } from "../verify/packs.ts";

/** All that some branches of a history have expunged, each once. What one branch destroyed is gone for the others too. */
export async function expunctionsAlong(store: Store, branches: Link[][]): Promise<Expunction[]> {
  const links = branches.flat().filter(({ event }) => event.kind === "expunge" || event.kind === "restore");
  const found = new Map<string, Expunction>();
  for await (const [, record] of readRecords(store, links)) {
    for (const one of expunctionsInRecord(record)) found.set(JSON.stringify(one), one);
  }
  return [...found.values()];
}

/** What is wrong with the editions that one version adds to another, or makes live. Both lineages are newest first. */
export async function checkRecovered(
  store: Store,
  { to, from, others = [] }: { to: Link[]; from: Link[]; others?: Link[][] },
): Promise<Finding[]> {
  const open = (lineage: Link[]): Promise<Snapshot> =>
    Snapshot.open(store, { id: present(lineage[0], "a lineage's newest version"), lineage: () => lineage });
  const differences = await unlessDamaged(async () => entryDifferences(await open(from), await open(to))) ?? [];
  const editions = differences.flatMap(({ product_id, before, after }) =>
    after && (!before || after.state === "live") ? { ...after, product_id, isOut: true } : []
  );
  // An edition that is only in a pack passes, since a repair ends by putting plain files back.
  const expunctions = await unlessDamaged(() => expunctionsAlong(store, [to.toReversed(), ...others])) ?? [];
  const packs = new PackCheck(store, { expunctions });
  return (await checkEditions(store, { editions, packs, expunctions })).findings.filter(isError);
}
