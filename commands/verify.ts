import type { AnchorCheck } from "../lib/anchor/check.ts";
import { counted, sizeText } from "../lib/base/counted.ts";
import { usage } from "../lib/base/errors.ts";
import { isFinding, type Severity, showsDamage } from "../lib/base/findings.ts";
import { isSha256 } from "../lib/base/hash.ts";
import { writeLocal } from "../lib/base/local.ts";
import { shortName } from "../lib/format/paths.ts";
import { encodePin } from "../lib/format/pin.ts";
import type { Store } from "../lib/store/store.ts";
import type { Report, Verified } from "../lib/verify/inspect.ts";
import { reportOf, verifyChain, withFindings } from "../lib/verify/verify.ts";
import { clockOf, observerOf, storeOf } from "./cli/catalog.ts";
import type { Call, Outcome } from "./cli/command.ts";
import { located, printFindings } from "./cli/print.ts";

/** Verifies a catalog. */
export async function run(call: Call): Promise<Outcome | void> {
  const expectRecordSha256 = call.text("expect-record-sha256")?.toLowerCase();
  if (expectRecordSha256 !== undefined && !isSha256(expectRecordSha256)) {
    throw usage(`Cannot use --expect-record-sha256: it must be 64 hex digits, received "${expectRecordSha256}"`);
  }
  const productId = call.text("product");
  if (productId !== undefined && (call.has("quick") || call.has("skip-files"))) {
    throw usage('Cannot run "verify": --product chooses whose files to check, and --quick and --skip-files check none');
  }
  const { store, checkAnchor, derived } = await withAnchorCheck(call, await storeOf(call));
  const pinPath = call.text("pin");
  if (pinPath !== undefined && call.has("quick")) {
    throw usage('Cannot run "verify": a pin stands for every version, and --quick proves one');
  }
  const pins = pinPath === undefined ? null : await import("../lib/anchor/pin.ts");
  const pin = pinPath === undefined ? undefined : await (await import("./cli/key_files.ts")).readPin(pinPath);
  const depth = call.has("quick") ? "head" : call.has("skip-files") ? "versions" : "files";
  const options = {
    ...observerOf(call),
    ...clockOf(call),
    expectRecordSha256,
    pin,
    readsWhole: checkAnchor !== null,
    holdsRecords: !!(checkAnchor ?? pins),
  };
  const verified = await verifyChain(store, { ...options, depth, productId, derived, onlyReports: true });
  const anchored = await checkAnchor?.(verified);
  const { findings, ...rest } = reportOf(withFindings(verified, anchored?.findings ?? []));
  const report = { ...rest, findings: located(store, findings), anchor: anchored?.covered };
  if (pins && report.ok && report.head) await writeLocal(pinPath!, encodePin(await pins.pinOf(verified, options)));
  if (call.has("json")) call.out.json(report);
  else printReport(call, report);
  if (!report.ok) return findings.some(showsDamage) ? "damaged" : "unfinished";
}

/** The check that `--verifier` asks for. Its files are read now, so that a slip does not cost a whole verification. */
async function withAnchorCheck(
  call: Call,
  store: Store,
): Promise<
  { store: Store; derived?: string | null; checkAnchor: ((verified: Verified) => Promise<AnchorCheck>) | null }
> {
  if (!call.has("anchor") && !call.has("verifier")) return { store, checkAnchor: null };
  const [{ checkAnchor, signedAnchor, storeAt }, { trustOf }] = await Promise.all([
    import("../lib/anchor/check.ts"),
    import("./cli/anchors.ts"),
  ]);
  const trust = await trustOf(call, store);
  const own = trust.isOwn ? await signedAnchor(trust) : null;
  const derived = own && !isFinding(own) ? own.names.derived : null;
  return { store: await storeAt(store, trust), derived, checkAnchor: (verified) => checkAnchor(verified, trust) };
}

function printReport({ out }: Call, report: Report & { anchor: AnchorCheck["covered"] }): void {
  const { ok, head, checked, skipped, findings, anchor } = report;
  printFindings(out, findings);
  if (findings.length > 0) out.line();
  const tally = (severity: Severity): string =>
    counted(findings.filter((found) => found.severity === severity).length, severity);
  const hasWarnings = findings.some((found) => found.severity === "warning");
  const failure = findings.some(showsDamage) ? "DAMAGED" : "UNFINISHED";
  out.line(
    ok ? `OK${hasWarnings ? `, with ${tally("warning")}` : ""}` : `${failure}: ${tally("error")}, ${tally("warning")}`,
  );

  const counts = [
    checked.rebuilt > 0 && `${checked.rebuilt} rebuilt from the history`,
    counted(checked.roots, "stored root"),
    counted(checked.leaves, "leaf", "leaves"),
    checked.segments > 0 && counted(checked.segments, "segment"),
    checked.plans > 0 && counted(checked.plans, "expiry", "expiries"),
    checked.manifests > 0 &&
    `${counted(checked.files, "file")} (${sizeText(checked.file_bytes)}) in ${counted(checked.manifests, "edition")}`,
  ];
  out.table([
    ["  Checked", `${counted(checked.versions, "version")}: ${counts.filter(Boolean).join(", ")}`],
    ...skipped.map((what) => ["  Not checked", what]),
    ...head
      ? [[
        "  Head",
        `version ${shortName(head)}, ${
          head.record_sha256 ? `record ${head.record_sha256}` : `root ${head.root_sha256 ?? "unknown"}`
        }`,
      ]]
      : [],
    ...anchor ? [["  Anchor", `${anchor.origin}, which covers the history up to version ${shortName(anchor)}`]] : [],
  ]);
}
