/** The verification that an export rests on. */

import type { AnchorCheck, CheckOptions } from "../anchor/check.ts";
import { counted } from "../base/counted.ts";
import { usage } from "../base/errors.ts";
import type { Finding, FindingCode } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import { isLink } from "../chain/link.ts";
import type { Clock } from "../store/clock.ts";
import type { Store } from "../store/store.ts";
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
    return { verified: await (await import("./branch.ts")).onBranch(chain, branch) };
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
