/**
 * The catalog library. It uses no packages, and prints nothing. `../mod.ts` adds what makes pages.
 *
 * @module
 */

// Failures, findings and progress
export { abortable } from "./base/abort.ts";
export type { Content } from "./base/content.ts";
export { AnnalsError, type Failure } from "./base/errors.ts";
export { type Finding, FINDING_CODES, type FindingCode, type Fix, type Severity } from "./base/findings.ts";
export type { Observer } from "./base/progress.ts";
export { VERSION } from "./base/version.ts";

// What is stored
export { compareFiles, type FileChange } from "./content/differences.ts";
export { getFiles, type GetOptions, type Got } from "./content/get.ts";
export { catFile, type CheckedStream, readFiles } from "./content/read.ts";
export type { Catalog, Retention } from "./format/catalog.ts";
export { shortId } from "./format/edition_id.ts";
export type { ImportedClaim } from "./format/imported.ts";
export { EDITIONS, type Entry, type Leaf } from "./format/leaf.ts";
export type { RootId, VersionId } from "./format/paths.ts";
export type { Pin } from "./format/pin.ts";
export type { HistoryRecord, RecordBody } from "./format/record.ts";
export { PRODUCTS, RETIRED, type Root, type Tombstone } from "./format/root.ts";

// Where it is stored
export type { Clock } from "./store/clock.ts";
export { DiskStore } from "./store/disk.ts";
export { MemoryStore } from "./store/memory.ts";
export { type OpenOptions, openStore } from "./store/open.ts";
export type {
  Copy,
  Created,
  CreateOptions,
  Listed,
  Lock,
  LockOptions,
  NewObject,
  ReadOptions,
  Store,
  StreamOptions,
} from "./store/store.ts";

// The chain of records
export type { Link } from "./chain/link.ts";
export { readRecords } from "./chain/records.ts";
export type { Snapshot } from "./chain/snapshot.ts";
export type { Version } from "./chain/timeline.ts";

// Reading
export type { Chain } from "./read/chain.ts";
export { compare, type Comparison, type StateChange, stateChanges } from "./read/changes.ts";
export { type FileSet, findFile, listFiles } from "./read/files.ts";
export { History } from "./read/history.ts";
export { type Identified, identify } from "./read/identify.ts";
export type { LiveSpan } from "./read/live_spans.ts";
export type { EditionFile, PinnedEdition } from "./read/needs.ts";
export { findEdition, type FoundEdition, parseReference, type Reference } from "./read/refs.ts";
export { type EditionSummary, listEditions } from "./read/summaries.ts";
export { parseWhen, type When } from "./read/when.ts";

// Verifying
export type { Checked, Report, Verified } from "./verify/inspect.ts";
export { verify, verifyChain, type VerifyOptions } from "./verify/verify.ts";

// Keys, anchors and proofs
export { openAnchored } from "./anchor/anchored.ts";
export { type AnchorCheck, checkAnchor, type CheckOptions, readOwnAnchor } from "./anchor/check.ts";
export {
  formatSigner,
  formatVerifier,
  generateSigner,
  parseSigner,
  parseVerifier,
  type Signer,
  type Verifier,
} from "./anchor/keys.ts";
export { formatNote, type Note } from "./anchor/note.ts";
export { pinOf } from "./anchor/pin.ts";
export { checkProof, formatProof, parseProof, type Proof } from "./anchor/proof.ts";
export { prove, type ProveOptions } from "./anchor/prove.ts";
export { type Anchored, anchorHistory, type AnchorOptions } from "./anchor/sign.ts";

// Making versions
export type { Committed } from "./write/commit.ts";
export { correct } from "./write/correct.ts";
export {
  describe,
  type EditionOptions,
  type ProductOptions,
  reinstate,
  retire,
  rollback,
  setEmbargo,
  withdraw,
} from "./write/events.ts";
export { type ImportedEdition, importPast, type ImportResult } from "./write/import.ts";
export type { ImportOptions, PastContent, PastEdition, PastFile } from "./write/import_plan.ts";
export { init } from "./write/init.ts";
export { release, type Released, releaseDue } from "./write/release.ts";
export { seal, sealChanged, type Sealed, type SealedProduct, type SealOptions } from "./write/seal.ts";
export type { SealSource } from "./write/seal_sources.ts";
export type { Refusal } from "./write/transitions.ts";
export type { DryRunOptions, WriteOptions } from "./write/writer.ts";

// Looking after a catalog
export { compact, type Compacted } from "./maintain/compact.ts";
export { expire, type Expired, type ExpireOptions, prune, type Pruned, type PruneOptions } from "./maintain/expire.ts";
export { expunge, type Expunged, type ExpungeOptions } from "./maintain/expunge.ts";
export { handBack, type HandedBack } from "./maintain/hand_back.ts";
export { migrate, type Migrated, type MigrateOptions } from "./maintain/migrate.ts";
export { repair, type Repaired, type RepairOptions } from "./maintain/repair.ts";
export { restore, type Restored, type RestoreOptions } from "./maintain/restore.ts";
export { setRetention } from "./maintain/settings.ts";

// Exports and copies
export type { Export } from "./export/export.ts";
export { mirror, type Mirrored, type MirrorOptions } from "./mirror/mirror.ts";
export type { Published, PublishOptions } from "./publish/publish.ts";
