/** Checks for a fork, and proves the branches that were set aside at earlier ones. */

import { lastOf } from "../base/assert.ts";
import { BACKUP, type Finding, finding, type FindingCode, isFinding, orFinding } from "../base/findings.ts";
import { among, type Branch, branchOf, keptBranchNames, readKeptBranch } from "../chain/branches.ts";
import { isLink } from "../chain/link.ts";
import { recordBytes } from "../chain/records.ts";
import { Replay } from "../chain/replay.ts";
import { Snapshot } from "../chain/snapshot.ts";
import { branchPath, CURRENT_PATH, recordPath, rootPath, segmentPath, versionName } from "../format/paths.ts";
import { forkOf } from "../sources/branch.ts";
import type { ChainScan } from "../sources/scan.ts";
import type { Store } from "../store/store.ts";
import { proveStep } from "./step.ts";

/** What there is besides the chain. */
export interface BranchesChecked {
  /** The branches of a fork that nobody has settled yet. */
  fork: Branch[];
  /** The branches that were set aside, and are sound. */
  kept: Branch[];
  findings: Finding[];
}

/** Names each branch of a fork. With `provesKept`, it also rebuilds the versions of those that were set aside. */
export async function checkBranches(
  scan: ChainScan,
  { provesKept }: { provesKept: boolean },
): Promise<BranchesChecked> {
  const { store } = scan;
  const fork = await forkOf(scan);
  const findings = fork.map((branch) =>
    finding("chain-forked", {
      path: lastOf(branch.links).path,
      message: `two copies of the catalog were written to, and this ends ${branchText(branch)}`,
      fix:
        `read it with annals log CATALOG --branch ${branch.name}, and to choose it, annals restore CATALOG --branch ${branch.name}`,
    })
  );
  const kept: Branch[] = [];
  for (const name of provesKept ? await keptBranchNames(store) : []) {
    const links = await readKeptBranch(store, name);
    const branch = Array.isArray(links) && branchOf(links, among(scan.recorded.filter(isLink)));
    const fault = branch ? await proveBranch(store, branch) : links as Finding | null;
    if (fault) findings.push({ ...fault, ...BACKUP });
    if (fault || !branch) continue;
    kept.push(branch);
    const message = `it keeps ${branchText(branch)}, which was set aside at a fork`;
    findings.push(finding("branch-kept", { path: branchPath(name), message }));
  }
  return { fork, kept, findings };
}

function branchText({ name, links, own }: Branch): string {
  const last = lastOf(links);
  const span = own.length > 1
    ? `versions ${versionName(own[0]!)} to ${versionName(last)}`
    : `version ${versionName(last)}`;
  return `the branch ${name}: ${span}, the last made by ${last.event.actor ?? "nobody named"} at ${last.created_at}`;
}

/** Proves a branch's own records. One that has lost its start cannot be proved, and is kept all the same. */
export async function proveBranch(store: Store, { links, own }: Branch): Promise<Finding | null> {
  if (own.length === 0 || links[0]!.previous) return null;
  const shared = links.slice(0, -own.length).reverse();
  return await orFinding("record-mismatch", own[0]!.path, async () => {
    const base = shared[0] && await Snapshot.open(store, { id: shared[0], lineage: () => shared });
    const replay = new Replay(store, base?.root);
    replay.know(await base?.leaves() ?? []);
    for await (const [link, bytes] of recordBytes(store, own)) {
      const step = await proveStep(replay, { link, bytes });
      if (isFinding(step)) return step;
    }
    return null;
  });
}

/** At a fork, what is stored of one branch is no damage to another. */
export function withoutForkEffects(findings: Finding[], fork: Branch[]): Finding[] {
  if (fork.length === 0) return findings;
  const paths = new Set([CURRENT_PATH]);
  for (const link of fork.flatMap(({ own }) => own)) {
    for (const path of [rootPath(link.seq), recordPath(link), segmentPath({ ...link, seq: link.segment })]) {
      paths.add(path);
    }
  }
  const expected: FindingCode[] = ["leaf-missing", "manifest-missing", "file-missing"];
  return findings.filter(({ code, path }) => code === "chain-forked" || !(paths.has(path) || expected.includes(code)));
}
