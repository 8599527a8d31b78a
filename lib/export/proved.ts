/** The verification that an export rests on. */

import type { AnchorCheck, CheckOptions } from "../anchor/check.ts";
import { counted } from "../base/counted.ts";
import { damaged, usage } from "../base/errors.ts";
import { type Finding, type FindingCode, isError } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import { among, branchOf } from "../chain/branches.ts";
import { NO_DELETIONS } from "../chain/deletion_log.ts";
import { isLink } from "../chain/link.ts";
import { lossTracker } from "../chain/timeline.ts";
import { rootIdOf } from "../format/paths.ts";
import { branchLinks } from "../sources/branch.ts";
import type { Clock } from "../store/clock.ts";
import type { Store } from "../store/store.ts";
import { proveBranch } from "../verify/branches.ts";
import type { Verified } from "../verify/inspect.ts";
import { verifyChain, type VerifyOptions } from "../verify/verify.ts";

/** What to check before an export. */
export interface ProofOptions extends Observer, Clock {
  /** The HTML report checks every edition's files, unless this is set. */
  skipFiles?: boolean;
  /** The branch of a fork to export, in place of the chain. No edition's files are then checked. */
  branch?: string;
  /** An anchor that the history must extend, or a way to read it, whose damage then counts as the catalog's. */
  anchor?: CheckOptions | (() => Promise<CheckOptions>);
  /**
   * What `verifyChain` has just given for this catalog, with `holdsRecords`, and if it had a `pin`, with `readsWhole`.
   * Nothing is then checked again, and the report's verdict says how far that verification went.
   */
  verified?: Verified;
}

/** A verification, and what came of checking the anchor against it. */
export interface Proved {
  verified: Verified;
  anchored?: AnchorCheck & Pick<CheckOptions, "verifier">;
}

/** Verifies a catalog as `how` says, unless that has been done, and checks the anchor. */
export async function proveForExport(store: Store, options: ProofOptions, how: VerifyOptions): Promise<Proved> {
  const { branch, onNotice } = options;
  if (branch !== undefined) {
    if (options.anchor) throw usage("Cannot use --branch with an anchor, which says by itself what to read");
    const chain = await verifyChain(store, { ...options, ...how, productId: undefined, depth: "records" });
    return { verified: await onBranch(chain, branch) };
  }
  const anchor = typeof options.anchor === "function" ? await options.anchor() : options.anchor;
  const verified = options.verified ??
    await verifyChain(store, { ...options, productId: undefined, ...how, holdsRecords: true });
  for (const { name, own } of verified.branches.kept) {
    onNotice?.(`Left out ${counted(own.length, "version")} set aside at a fork. --branch ${name} exports that branch.`);
  }
  const first = verified.slots[0];
  if (verified.scan.since && first && isLink(first) && first.previous) {
    throw usage("Cannot export from a verification that starts at a pin, unless it was made with readsWhole");
  }
  if (!anchor) return { verified };
  const { checkAnchor } = await import("../anchor/check.ts");
  return { verified, anchored: { ...await checkAnchor(verified, anchor), verifier: anchor.verifier } };
}

/** Proves a branch from where it leaves a chain that was verified at the depth `records`, and puts it in that chain's place. */
async function onBranch(verified: Verified, name: string): Promise<Verified> {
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

/** The findings that touch what an export tells: the chain, its records, where it ends, and the deletion log. */
export function flawsInHistory({ scan, findings, log, proof }: Verified): Finding[] {
  const codes: FindingCode[] = [
    "chain-broken",
    "chain-forked",
    "record-mismatch",
    "current-missing",
    "current-damaged",
    "tail-lost",
  ];
  const ofRecords = proof.findings.filter(({ code }) => code === "record-damaged");
  return [...scan.findings, ...findings.filter(({ code }) => codes.includes(code)), ...log.findings, ...ofRecords];
}
