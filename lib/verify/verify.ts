/** Verifies a catalog, with no lock, beside whatever writers and expiries are at work. */

import { present } from "../base/assert.ts";
import { unfinished, unlessDamaged } from "../base/errors.ts";
import { type Finding, finding, isError, showsDamage } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import type { Observer } from "../base/progress.ts";
import { isLink, type Link } from "../chain/link.ts";
import { probeForward } from "../chain/probe.ts";
import { walk } from "../chain/walk.ts";
import { byChainOrder, CATALOG_PATH, CURRENT_PATH, HISTORY_PATH, planPath, shortName } from "../format/paths.ts";
import { filesPin, type Pin } from "../format/pin.ts";
import { isPublished } from "../format/published.ts";
import { Chain } from "../read/chain.ts";
import { ServedSite, TRY_AGAIN } from "../sources/served.ts";
import { checkAllowed } from "../sources/source.ts";
import type { Clock } from "../store/clock.ts";
import type { Store } from "../store/store.ts";
import { explainDocuments } from "./causes.ts";
import { type Depth, inspectCatalog, type Report, type Verified } from "./inspect.ts";
import { findStrayObjects } from "./strays.ts";
import { goingOn, withoutUnreadableEffects } from "./unreadable.ts";

/** How often to look again at a catalog that changed while it was being checked. */
const MAX_PASSES = 8;

/** How to verify. */
export interface VerifyOptions extends Observer, Clock {
  /** The default is `files`, which is everything. */
  depth?: Depth;
  /** A record's hash from outside the catalog, which must be on the chain. */
  expectRecordSha256?: string;
  /** Keep the records that are made in memory, as anchors, proofs and exports need. */
  holdsRecords?: boolean;
  /** Check the files of this product's editions alone. The chain is proved as ever. */
  productId?: string;
  /**
   * The caller only reports. An object that cannot be read is then a finding, and a catalog with no version is sound.
   * Otherwise both throw.
   */
  onlyReports?: boolean;
  /** What an earlier run proved. The history must extend it, and only what came after it need be proved. */
  pin?: Pin;
  /** Read the links of the records before the pin all the same, as an anchor's check needs. */
  readsWhole?: boolean;
  /** The hash that an anchor gives a published copy's derived files, in place of `SITE`'s. With null, none is checked. */
  derived?: string | null;
}

/**
 * Verifies a catalog, and gives only the report. It throws if it finds no damage and could not read everything.
 *
 * @example
 * ```ts
 * const { ok, findings } = await verify(store);
 * ```
 */
export async function verify(store: Store, options: VerifyOptions = {}): Promise<Report> {
  const report = reportOf(await verifyChain(store, { ...options, onlyReports: true }));
  if (!report.ok && !report.findings.some(showsDamage)) {
    throw unfinished(present(report.findings.find(isError), "the error of a failed report").message);
  }
  return report;
}

/** Only the fields of a {@link Report}. */
export function reportOf({ ok, head, checked, skipped, findings }: Report): Report {
  return { ok, head, checked, skipped, findings };
}

/**
 * Verifies a catalog, and gives the chain that it checked. If it finds something wrong and the catalog changed
 * meanwhile, it looks again, and reports only what it finds twice.
 */
export async function verifyChain(store: Store, options: VerifyOptions = {}): Promise<Verified> {
  const keyOf = ({ code, path, message }: Finding): string => `${code} ${path} ${message}`;
  let seenBefore = new Set<string>();
  store = await ServedSite.open(store);
  if (store instanceof ServedSite && options.pin?.catalog_id === store.catalog.catalog_id) {
    await store.checkReaches(options.pin.seq);
  }
  for (let pass = 1;; pass++) {
    const lenient = options.onlyReports ? goingOn(store) : null;
    const before = await fingerprint(lenient?.store ?? store);
    const once = await verifyOnce(lenient?.store ?? store, options).catch(lenient?.rethrow);
    const verified = withFindings({ ...once, scan: { ...once.scan, store } }, lenient?.findings() ?? []);
    if (!checksAllFiles(options)) verified.filesChecked = filesPin(options.pin) ?? null;
    const faults = verified.findings.filter((found) => isError(found) || found.code === "catalog-stale");
    const doubtful = faults.filter((found) => !seenBefore.has(keyOf(found)));
    if (doubtful.length === 0 || await fingerprint(lenient?.store ?? store) === before) return verified;
    if (pass === MAX_PASSES) {
      const findings = verified.findings.filter((found) => !doubtful.includes(found));
      if (findings.some(isError) || verified.ok) return { ...verified, findings };
      throw unfinished(`Cannot verify ${store.location}: expiries changed it during each of ${MAX_PASSES} passes`);
    }
    seenBefore = new Set(faults.map(keyOf));
  }
}

const hasRecord = ({ slots }: Verified, hash: string): boolean =>
  slots.some((slot) => isLink(slot) && slot.record_sha256 === hash);

const checksAllFiles = ({ depth = "files", productId }: VerifyOptions): boolean =>
  depth === "files" && productId === undefined;

/** Changes whenever a version is committed, or an expiry starts. */
export async function fingerprint(store: Store): Promise<string> {
  const pointers = await Promise.all(
    [CURRENT_PATH, CATALOG_PATH, HISTORY_PATH].map((path) => unlessDamaged(() => store.read(path))),
  );
  const lastPlan = await probeForward(store, { known: 0, pathOf: planPath });
  return `${pointers.map((bytes) => bytes && sha256(bytes))} ${lastPlan}`;
}

/** Proves what is new since the pin. If that finds anything wrong, the whole history is checked, to tell what. */
async function verifyOnce(store: Store, { pin, ...options }: VerifyOptions): Promise<Verified> {
  if (!pin) return await verifyFrom(store, options);
  const since = (options.depth ?? "files") === "files" ? filesPin(pin) : pin;
  let verified = await verifyFrom(store, { ...options, since });
  checkAllowed(verified.scan.source, "pin", "use a pin");
  if (since && verified.scan.since) {
    const what = since.files_checked === undefined ? "editions and expiries" : "expiries";
    const old = `versions up to ${shortName(since)}, with their ${what}, which the pin stands for`;
    if (verified.ok && hasRecord(verified, pin.record_sha256)) {
      return await withOldLinks({ ...verified, skipped: [old, ...verified.skipped] }, options);
    }
    verified = await verifyFrom(store, options);
  }
  if (hasRecord(verified, pin.record_sha256)) return verified;
  const { scan: { catalogId }, head } = verified;
  const why = catalogId !== pin.catalog_id
    ? `it is for the catalog ${pin.catalog_id}, and this is ${catalogId}`
    : !head || byChainOrder(head, pin) < 0
    ? "the history now ends before that, so its tail was cut"
    : "the history no longer has that record, so it was rewritten or is damaged";
  const message = `the pin is at version ${shortName(pin)}, and ${why}`;
  return withFindings(verified, [finding("pin-mismatch", { path: "history", message })]);
}

/** With `readsWhole`, adds the links from before the pin. Each is checked against the hash in the one after it. */
async function withOldLinks(verified: Verified, { readsWhole }: VerifyOptions): Promise<Verified> {
  if (!readsWhole) return verified;
  const [, ...older] = await Array.fromAsync(walk(verified.scan.store, verified.slots[0] as Link));
  return { ...verified, slots: [...older.reverse().map((place) => ({ ...place, lost: false })), ...verified.slots] };
}

async function verifyFrom(
  store: Store,
  { expectRecordSha256: hash, ...options }: VerifyOptions & { since?: Pin },
): Promise<Verified> {
  const maxHeldBytes = options.holdsRecords ? Infinity : 0;
  const { depth = "files", onlyReports: goesOn } = options;
  let verified = await inspectCatalog(store, { ...options, depth, maxHeldBytes, goesOn, acceptsEmpty: goesOn });
  const strays = store.canList && !verified.scan.since && (depth === "files" || depth === "versions")
    ? await findStrayObjects(store)
    : [];
  verified = { ...verified, findings: [...await explainDocuments(store, verified.findings), ...strays] };
  if (depth === "files" && verified.slots.some((slot) => isLink(slot) && isPublished(slot))) {
    const { checkLookup, checkSite } = await import("./site.ts");
    const { findings, skipped } = await checkSite(verified, options);
    verified = withFindings({ ...verified, skipped: [...verified.skipped, ...skipped] }, findings);
    if (!verified.scan.since) verified = withFindings(verified, await checkLookup(verified));
  }
  if (store instanceof ServedSite) verified = { ...verified, findings: verified.findings.map(allowForDeployment) };
  if (hash === undefined) return verified;
  checkAllowed(verified.scan.source, "pin", "use --expect-record-sha256");
  if (hasRecord(verified, hash)) return verified;
  const message = `no record on the chain has the hash ${hash}, so its tail was cut or it was rewritten`;
  return withFindings(verified, [finding("expected-record-absent", { path: "history", message })]);
}

/** What a site on a web host can show when some of its files are older or newer than the rest. */
const UNSETTLED = /^((latest|derived)-wrong|(root|leaf|manifest|file|pack)-missing|packs-damaged)$/;

function allowForDeployment(found: Finding): Finding {
  if (!UNSETTLED.test(found.code) || !isError(found)) return found;
  const fix = `verify again; if it lasts, ${found.fix}`;
  return finding("object-unreadable", { path: found.path, message: `${found.message}. ${TRY_AGAIN}`, fix });
}

/** A report with the findings of a further check. */
export function withFindings<R extends Report>(report: R, more: Finding[]): R {
  const { findings, skipped } = withoutUnreadableEffects([...report.findings, ...more]);
  const ok = report.ok && !more.some(isError);
  return { ...report, ok, findings, skipped: [...new Set([...report.skipped, ...skipped])] };
}

/** The chain that was verified, for reading. Reaching a gap in it throws. */
export function chainOf({ scan, slots }: Verified): Chain {
  return new Chain(scan.store, slots.toReversed());
}
