/** The one proof that a record follows from the chain before it. A commit proves the head so, and `verify` every version. */

import { present } from "../base/assert.ts";
import { damaged, isDamage } from "../base/errors.ts";
import { type Finding, finding } from "../base/findings.ts";
import { checkStatcatFields } from "../chain/expected.ts";
import { differingField, isLink, type Link, Linker } from "../chain/link.ts";
import { type RebuiltLeaf, Replay } from "../chain/replay.ts";
import { timeBackwards } from "../chain/timeline.ts";
import { versionName } from "../format/paths.ts";
import { decodeRecord, type HistoryRecord } from "../format/record.ts";
import type { ChainScan } from "../sources/scan.ts";

/** What a record was proved to give. */
export interface ProvedStep {
  record: HistoryRecord;
  /** The leaves that it changes. */
  leaves: RebuiltLeaf[];
  /** What is wrong with the root's own link and change list, if it has them. */
  findings: Finding[];
}

/**
 * Applies a record to the version before it, and checks every hash that it gives. After a finding, `replay` is spoilt.
 * With no `replay`, the record is only decoded, and the result is null.
 */
export async function proveStep(
  replay: Replay | null,
  { link, bytes }: { link: Link; bytes: Uint8Array },
): Promise<ProvedStep | Finding | null> {
  let record: HistoryRecord | undefined;
  try {
    record = decodeRecord(bytes);
    if (differingField(record, link)) throw damaged("it has a field twice");
    if (!replay) return null;
    const leaves = await replay.apply(record);
    const root = present(replay.root, "the rebuilt root");
    if (root.sha256() !== link.root_sha256) throw damaged("it does not give the root that it names");
    const wrong = leaves.find(({ leaf, leaf_sha256 }) => leaf.sha256() !== leaf_sha256);
    if (wrong) throw damaged(`it does not give the leaf of ${JSON.stringify(wrong.product_id)} that it names`);
    const facts = { header: record, changes: record.changes, previous: record.previous, patch: record.rebuild.root };
    return { record, leaves, findings: checkStatcatFields(root, facts) };
  } catch (error) {
    if (!isDamage(error)) throw error;
    const message = `the record of version ${versionName(link)} ${
      record ? "is wrong" : "cannot be read"
    }: ${error.message}`;
    return finding(record ? "record-mismatch" : "record-damaged", { path: link.path, message });
  }
}

/** A finding unless a record's chain fields are what its place after `linker`'s last record requires. */
export function checkPlace(linker: Linker, link: Link): Finding | null {
  const { previous } = linker;
  const skips = previous?.restore_epoch === link.restore_epoch && link.seq !== previous.seq + 1;
  const wrong = differingField(link, linker.headerFor(link)) ?? (skips ? "seq" : null);
  const message = wrong && `the record of version ${versionName(link)} has the wrong "${wrong}"`;
  return message ? finding("chain-broken", { path: link.path, message }) : null;
}

/** Checks the place of each stored record, and that time does not go back. */
export function checkPlaces({ recorded, catalogId, since }: ChainScan): Finding[] {
  const findings: Finding[] = [];
  let linker: Linker | null = since ? null : new Linker(catalogId);
  for (const [i, slot] of recorded.entries()) {
    if (!isLink(slot)) {
      linker = null;
      continue;
    }
    const wrong = linker && checkPlace(linker, slot);
    findings.push(...wrong ? [wrong] : [], ...timeBackwards(slot, recorded[i - 1]));
    // Checking starts at the record that a pin vouches for. After a gap it goes on from the next checkpoint, which is
    // the first record whose month is known to be the latest.
    const canStart = slot.checkpoint || (since && i === 0);
    if (linker) linker.pass(slot);
    else if (canStart) linker = new Linker(catalogId, { previous: slot, checkpointAt: slot.created_at });
  }
  return findings;
}
