/** Exports one branch of a fork. */

import { damaged } from "../base/errors.ts";
import { isError } from "../base/findings.ts";
import { among, branchOf } from "../chain/branches.ts";
import { NO_DELETIONS } from "../chain/deletion_log.ts";
import { isLink } from "../chain/link.ts";
import { lossTracker } from "../chain/timeline.ts";
import { rootIdOf } from "../format/paths.ts";
import { branchLinks } from "../sources/branch.ts";
import { proveBranch } from "../verify/branches.ts";
import type { Verified } from "../verify/inspect.ts";

/** Proves a branch from where it leaves a chain that was verified at the depth `records`, and puts it in that chain's place. */
export async function onBranch(verified: Verified, name: string): Promise<Verified> {
  const { scan, checked, skipped } = verified;
  const links = await branchLinks(scan.store, name, scan);
  if (links[0]!.previous) throw damaged(`Cannot prove the branch ${name}: the records that it starts from are lost`);
  const fault = await proveBranch(scan.store, branchOf(links, among(scan.recorded.filter(isLink))));
  const findings = verified.findings.filter(({ code }) => code !== "chain-forked" && code !== "branch-kept");
  if (fault) findings.push(fault);
  const [last, count, isLost] = [links.at(-1)!, links.length, lossTracker()];
  return {
    ...verified,
    ok: !findings.some(isError),
    findings,
    head: { ...rootIdOf(last), record_sha256: last.record_sha256 },
    slots: links.toReversed().map((link) => ({ ...link, lost: isLost(link.seq) })).reverse(),
    checked: { ...checked, versions: count, records: count, rebuilt: fault ? 0 : count },
    skipped: [`whether the catalog went on from here: this is only its branch ${name}`, ...skipped],
    proof: { ...verified.proof, findings: [...verified.proof.findings, ...fault ? [fault] : []] },
    // The deletion log is the chain's.
    log: { ...NO_DELETIONS, findings: verified.log.findings },
  };
}
