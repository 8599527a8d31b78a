/** Runs the checks on one scan of a catalog. Everything that must trust a catalog takes the result. */

import { mapConcurrent } from "../base/concurrent.ts";
import { unlessDamaged } from "../base/errors.ts";
import {
  distinct,
  type Finding,
  finding,
  FINDING_CODES,
  type FindingCode,
  isError,
  isFinding,
} from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import { type DeletionLog, NO_DELETIONS, readDeletionLog } from "../chain/deletion_log.ts";
import { isLink, type Lineage } from "../chain/link.ts";
import { readLeafBytes } from "../chain/objects.ts";
import { readRecords } from "../chain/records.ts";
import { Snapshot } from "../chain/snapshot.ts";
import { type Slot, unbrokenTail } from "../chain/timeline.ts";
import { byChainOrder, leafPath, type RootId, rootPath, shortName, type VersionId } from "../format/paths.ts";
import type { Pin } from "../format/pin.ts";
import { PRODUCTS } from "../format/root.ts";
import { formatInstant, instantUs } from "../format/time.ts";
import { deriveRecords } from "../sources/derive.ts";
import { scanChain } from "../sources/source.ts";
import type { ChainScan, ScanOptions } from "../sources/scan.ts";
import { type Clock, MAX_CLOCK_SKEW_US, nowUs } from "../store/clock.ts";
import type { Store } from "../store/store.ts";
import { type BranchesChecked, checkBranches, withoutForkEffects } from "./branches.ts";
import { checkRecordObjects, checkSegments } from "./copies.ts";
import { checkProducts, lookAtProducts, type ProductsLook } from "./products.ts";
import { checkCatalog, checkCurrent } from "./pointers.ts";
import type { VersionsChecked } from "./span.ts";
import { checkPlaces } from "./step.ts";
import { orUnreadable } from "./unreadable.ts";
import { checkVersions } from "./versions.ts";

/** Which checks to run, besides those of the chain's links, `catalog.json` and `CURRENT`. */
interface Scope {
  /** The deletion log, and second copies of records. */
  log: boolean;
  /** Which versions to rebuild from their records. */
  proves: "none" | "newest" | "all";
  /** Whether to compare stored roots and leaves with what is rebuilt. */
  stored: boolean;
  files: boolean;
}

const SCOPES = {
  links: { log: false, proves: "none", stored: false, files: false },
  chain: { log: true, proves: "none", stored: true, files: false },
  head: { log: false, proves: "newest", stored: true, files: false },
  structure: { log: true, proves: "newest", stored: true, files: false },
  records: { log: true, proves: "all", stored: false, files: false },
  versions: { log: true, proves: "all", stored: true, files: false },
  files: { log: true, proves: "all", stored: true, files: true },
} as const satisfies Record<string, Scope>;

/** How far to check. `head`: the chain and the newest version. `versions`: every version. `files`: the editions too. */
export type Depth = keyof typeof SCOPES;

/** How much was checked. */
export interface Checked {
  /** Versions on the chain, whether their records are stored or were made in memory. */
  versions: number;
  /** Stored records. */
  records: number;
  /** Versions that were rebuilt from the records, and had the right hash. */
  rebuilt: number;
  /** Stored roots. */
  roots: number;
  leaves: number;
  segments: number;
  plans: number;
  manifests: number;
  files: number;
  file_bytes: number;
}

/** The result of verifying a catalog. */
export interface Report {
  /** Whether no finding is an error. */
  ok: boolean;
  /** The last version, with a null hash for whatever cannot be had. */
  head: (VersionId & { root_sha256: string | null; record_sha256: string | null }) | null;
  checked: Checked;
  /** What was not checked, in words. */
  skipped: string[];
  findings: Finding[];
}

/** A report, with the very chain that it is about. Whoever takes it need not, and must not, read the chain again. */
export interface Verified extends Report {
  depth: Depth;
  scan: ChainScan;
  /** Every place on the chain, oldest first. */
  slots: Slot[];
  log: DeletionLog;
  /** What came of rebuilding versions. */
  proof: VersionsChecked;
  branches: BranchesChecked;
  /** If editions were left unchecked: the pin of the last run that checked them all, or null if there is none. */
  filesChecked?: Pin | null;
}

interface InspectOptions extends Observer, Clock {
  depth: Depth;
  /** At the depth `files`, the one product whose editions are checked. */
  productId?: string;
  /** Make a finding of a root or leaf that cannot be read, and go on. */
  goesOn?: boolean;
}

/** Findings after which the records may not say all that became of the editions. */
const UNSURE_CODES: FindingCode[] = [
  "record-missing",
  "record-damaged",
  "record-mismatch",
  "chain-broken",
  "segment-damaged",
  "tail-lost",
  "root-changes-wrong",
];

/** Scans a catalog, and checks it. Beside a writer or an expiry, use `verifyChain`. */
export async function inspectCatalog(store: Store, options: InspectOptions & ScanOptions): Promise<Verified> {
  const products = SCOPES[options.depth].files ? await lookAtProducts(store, options) : undefined;
  const newestOnly = options.depth === "head";
  const scan = await scanChain(store, { ...options, newestOnly, onDerived: products?.namedEditions.add });
  return inspect(scan, options, products);
}

/** Checks a scanned catalog, and reports every finding. Editions are checked if the scan was made for `products`. */
export async function inspect(scan: ChainScan, options: InspectOptions, products?: ProductsLook): Promise<Verified> {
  const { store, source, recorded, derived, since } = scan;
  const scope: Scope = SCOPES[options.depth];
  const log = scope.log ? await readDeletionLog(store, scan.catalogId, since?.last_plan) : NO_DELETIONS;
  const segments = await checkSegments(scan);
  const copies = await checkRecordObjects(scan, { hashCopies: scope.log && scope.stored });
  const slots = scope.proves === "none" ? [] : recorded;
  const headOnly = scope.proves === "newest";
  const proof = await checkVersions(store, { ...options, slots, since, log, headOnly, recordsOnly: !scope.stored });
  const early = scope.proves === "all" && scope.stored && !since ? await checkEarlyRoots(scan) : null;

  const last = derived.at(-1) ?? recorded.at(-1);
  const head = !last ? null : {
    restore_epoch: last.restore_epoch,
    seq: last.seq,
    root_sha256: last.root_sha256,
    record_sha256: source.refusals.pin ? null : last.record_sha256,
  };
  const atHead = await checkHead(scan, { ...options, scope, head });
  const branches = await checkBranches(scan, { provesKept: scope.proves === "all" && !since });
  const aside = products ? [...branches.fork.slice(1), ...branches.kept].flatMap(({ own }) => own) : [];
  for await (const [, record] of readRecords(store, aside)) products?.namedEditions.addAside(record);
  const ofChain = [
    branches.findings,
    scan.findings,
    checkPlaces(scan),
    checkCatalog(scan, scope.log && !since ? log : null),
    await checkCurrent(scan),
    segments.findings,
    copies,
    log.findings,
    proof.findings,
    atHead.findings,
    early?.findings ?? [],
  ].flat();
  // Where records are made in memory, any damage to a root means that they may be incomplete too.
  const isWhole = !ofChain.some(({ code }) => UNSURE_CODES.includes(code)) && !scan.findings.some(isError);
  const fresh = since ? recorded.filter((slot) => byChainOrder(slot, since) > 0) : recorded;
  const held = products &&
    await checkProducts({ ...scan, recorded: fresh }, { ...options, ...products, head: atHead.snapshot, isWhole });
  const findings = withoutForkEffects(distinct([...ofChain, ...held?.findings ?? []]), branches.fork).map((found) =>
    source.adapt?.(found) ?? found
  );
  const checked: Checked = {
    versions: fresh.length + derived.length,
    records: fresh.filter(isLink).length,
    rebuilt: proof.rebuilt,
    roots: proof.roots + (early?.roots ?? 0) + scan.checked.roots,
    leaves: headOnly ? atHead.leaves : proof.leaves + scan.checked.leaves,
    segments: segments.count + scan.checked.segments,
    plans: log.expiries.length,
    manifests: held?.manifests ?? 0,
    files: held?.files ?? 0,
    file_bytes: held?.sizeBytes ?? 0,
  };
  const skipped = [...scan.skipped, ...held?.skipped ?? ["editions' manifests and files"]];
  const report: Report = { ok: !findings.some(isError), head, checked, skipped, findings };
  return { ...report, depth: options.depth, scan, slots: [...recorded, ...derived], log, proof, branches };
}

/** Checks the roots before the history starts, and gives the leaves that they name. Damage there is a warning. */
export async function checkEarlyRoots(
  { store, catalogId, roots, startsAt }: ChainScan,
): Promise<{ roots: number; leaves: Set<string>; findings: Finding[] }> {
  const early = { roots: 0, leaves: new Set<string>(), findings: [] as Finding[] };
  for await (const batch of deriveRecords(store, { catalogId, roots, lineage: null, first: 1, last: startsAt - 1 })) {
    for (const root of batch) {
      if (root.id) early.roots++;
      for (const hash of root.leaves) early.leaves.add(hash);
      for (const found of root.findings) early.findings.push({ ...found, severity: "warning" });
    }
  }
  return early;
}

/** Opens the newest version, and checks its time. If it is damaged, that is reported elsewhere. */
async function checkHead(
  { store, recorded, derived }: ChainScan,
  { scope, head, ...options }: InspectOptions & { scope: Scope; head: Report["head"] },
): Promise<{ snapshot: Snapshot | null; leaves: number; findings: Finding[] }> {
  const findings: Finding[] = [];
  const nothing = { snapshot: null, leaves: 0, findings };
  if (!head?.root_sha256 || !scope.stored) return nothing;
  const lineage: Lineage = () => derived.length > 0 ? [] : unbrokenTail(recorded);
  const reading = <T>(path: string, read: () => Promise<T>): Promise<T | Finding> =>
    options.goesOn ? orUnreadable(store, path, read) : read();
  const snapshot = await reading(
    rootPath(head.seq),
    () => unlessDamaged(() => Snapshot.open(store, { id: head as RootId, lineage })),
  );
  if (!snapshot || isFinding(snapshot)) return { ...nothing, findings: snapshot ? [snapshot] : [] };
  const [{ created_at, seq }, now] = [snapshot.root.header, await nowUs(store, options)];
  const isAhead = (at: string): boolean => instantUs(at) > now + MAX_CLOCK_SKEW_US;
  if (isAhead(created_at)) {
    const first = recorded.find((slot) =>
      isLink(slot) && slot.restore_epoch === head.restore_epoch && isAhead(slot.created_at)
    );
    const fix = first && FINDING_CODES["time-ahead"].fix.replace("SEQ", shortName(first));
    const message = `it was made at ${created_at}, and the clock says ${formatInstant(now)}, so writers will refuse it`;
    findings.push(finding("time-ahead", { path: rootPath(seq), message, fix }));
  }
  const refs = scope.proves === "newest" ? snapshot.root.block(PRODUCTS).values() : [];
  await mapConcurrent(refs, store.concurrency, async (ref) => {
    const bytes = await reading(leafPath(ref.leaf_sha256), () => readLeafBytes(store, ref));
    if (isFinding(bytes)) findings.push(bytes);
  });
  return { snapshot, leaves: refs.length, findings };
}
