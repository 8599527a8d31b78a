/** Settles a fork: one branch becomes the chain, and each other is set aside whole. It can be run again after a kill. */

import { present } from "../base/assert.ts";
import { damaged, refused } from "../base/errors.ts";
import { stopAtErrors } from "../base/findings.ts";
import { among, branchOf, readKeptBranch } from "../chain/branches.ts";
import { storedRootSha256 } from "../chain/objects.ts";
import { recordBytes } from "../chain/records.ts";
import { readSegment } from "../chain/segment.ts";
import { encodeCurrent } from "../format/catalog.ts";
import {
  branchPath,
  byChainOrder,
  CURRENT_PATH,
  LATEST_PATH,
  recordPath,
  rootPath,
  segmentPath,
} from "../format/paths.ts";
import { branchesOf, forkOf } from "../sources/branch.ts";
import type { ChainScan } from "../sources/scan.ts";
import { createAll } from "../store/store.ts";
import { proveBranch } from "../verify/branches.ts";
import type { WriteOptions } from "../write/writer.ts";
import { segmentContent } from "./compact.ts";
import { checkRecovered } from "./recovered.ts";
import { repairLocked } from "./repair.ts";
import { RepairWriter } from "./repair_writer.ts";

/** Makes the branch `name` the catalog's chain, for a caller that holds the lock. Returns the names of the others. */
export async function chooseBranch(scan: ChainScan, name: string, options: WriteOptions): Promise<string[]> {
  const { store, listing, roots } = scan;
  const [all, fork] = [await branchesOf(scan), await forkOf(scan)];
  const chosen = all.find((branch) => branch.name === name);
  if (!chosen || chosen.links[0]?.previous) {
    const names = fork.map(({ name }) => name).join(", ");
    const unknown = names ? `the branches are ${names}` : "the history has no fork";
    throw refused(
      `Cannot choose the branch ${JSON.stringify(name)}: ${chosen ? "some of its records are lost" : unknown}`,
    );
  }
  const isChosen = among(chosen.links);
  const rivals = fork.length > 0 ? fork : all.slice(0, 1);
  const others = rivals.map(({ links }) => branchOf(links, isChosen)).filter(({ own }) => own.length > 0);
  const sharedCount = Math.min(chosen.links.length, ...others.map(({ links, own }) => links.length - own.length));
  const fault = await proveBranch(store, { ...chosen, own: chosen.links.slice(sharedCount) });
  const [to, from] = [chosen.links.toReversed(), chosen.links.slice(0, sharedCount).reverse()];
  const findings = fault ? [fault] : await checkRecovered(store, { to, from, others: others.map(({ own }) => own) });
  stopAtErrors(findings, `choose the branch ${name}`, "Copy its files in first.");

  for (const { name, links } of others) {
    await createAll(store, [{ path: branchPath(name), content: segmentContent(store, links) }]);
    const kept = await readKeptBranch(store, name);
    if (!Array.isArray(kept)) throw damaged(`Cannot keep ${branchPath(name)}: it does not read back as written`);
  }
  const writer = new RepairWriter(store, options);
  const dropped = others.flatMap(({ own }) => own).sort(byChainOrder).reverse();
  // A segment that goes on into another branch may be the only copy of the chosen one's records.
  const isDropped = among(dropped);
  for (const path of present(listing, "the listing").segments.map(segmentPath)) {
    const lines = (await readSegment(store, path))?.lines.filter((line) => line !== null) ?? [];
    if (!lines.some(isDropped)) continue;
    for await (const [link, bytes] of recordBytes(store, lines.filter(isChosen))) {
      await writer.ensure(recordPath(link), bytes);
    }
    await writer.flush();
    await writer.put(path, null);
  }
  for (const path of [LATEST_PATH, CURRENT_PATH]) {
    await store.replace(path, encodeCurrent(present(to[0], "the branch's head")));
  }
  const stored = new Set(roots);
  for (const link of dropped) {
    if (stored.has(link.seq) && await storedRootSha256(store, link.seq) === link.root_sha256) {
      await writer.put(rootPath(link.seq), null);
    }
  }
  // Newest first, so that what a kill leaves is still a branch.
  for (const link of dropped) await store.delete([recordPath(link)]);
  const { remaining } = await repairLocked(store, options);
  stopAtErrors(remaining, `go on from the branch ${name}`, "Mend that, and run this again.");
  return others.map(({ name }) => name);
}
