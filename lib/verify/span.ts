/**
 * Proves a run of versions. Each is rebuilt from the records and hashed, and whatever is still stored is compared with
 * the result, so the same code and the same single hash serve before expiry and after it.
 */

import { present } from "../base/assert.ts";
import { sameAsParts } from "../base/bytes.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import { damaged, unlessDamaged } from "../base/errors.ts";
import { type Finding, finding, isFinding, orFinding } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { VERSIONS_AHEAD } from "../base/limits.ts";
import { isLink } from "../chain/link.ts";
import { leafFinding, readLeaves, readRoot } from "../chain/objects.ts";
import { recordBytes } from "../chain/records.ts";
import { BaseUnreadable, type RebuiltLeaf, Replay } from "../chain/replay.ts";
import type { Slot, Version } from "../chain/timeline.ts";
import { leafPath, rootPath, versionName } from "../format/paths.ts";
import { decodeRecord } from "../format/record.ts";
import { decodeRoot, PRODUCTS } from "../format/root.ts";
import { ReadAhead } from "../store/ahead.ts";
import type { Store } from "../store/store.ts";
import { readsAhead, sharedBuffer } from "../store/traits.ts";
import { type ProvedStep, proveStep } from "./step.ts";
import { orUnreadable } from "./unreadable.ts";

const PROGRESS_EVERY = 64;
const LEAF_BUFFER_BYTES = 1024 * 1024;

/** A version to prove, and what must be stored of it. */
export interface Expectation {
  slot: Slot;
  /** Its place on the chain, from 0. */
  index: number;
  /** Whether its root and leaves must be stored. */
  isRequired: boolean;
}

/** Receives the right bytes of an object that is missing or damaged, or null if it should not be there at all. */
export type Mender = (object: { path: string; bytes: Uint8Array | null; index: number }) => Promise<void>;

/** A run of versions. */
export interface SpanInput {
  /** The version before the first, whose root and leaves must be stored, or null at the start of the history. */
  base: Version | null;
  expectations: Expectation[];
  /** Whether to leave stored roots and leaves unread. */
  recordsOnly: boolean;
  /** Whether a stored root or leaf that cannot be read is a finding, and not a failure. */
  goesOn: boolean;
  /** Only for a span that runs in the caller's thread. */
  mend?: Mender;
}

/** What came of proving versions. */
export interface VersionsChecked {
  rebuilt: number;
  roots: number;
  leaves: number;
  findings: Finding[];
}

/** `beforeTail` counts the findings that were made by the time of the last root that is stored and right. */
export type SpanResult = VersionsChecked & { beforeTail: number };

/**
 * Proves a run of versions. It yields how many are done from time to time, and its result at the end. If the base's root
 * or one of its leaves is not as it should be, it throws damage, and the caller must start from further back.
 */
export async function* checkSpan(store: Store, input: SpanInput): AsyncGenerator<number | SpanResult> {
  const prover = new Prover(store, input, await replayFrom(store, input.base));
  const records = recordBytes(store, input.expectations.map(({ slot }) => slot).filter(isLink));
  // A mender writes as it goes, so what was read early could be out of date.
  const ahead = input.mend || input.recordsOnly ? 0 : readsAhead(store, VERSIONS_AHEAD);
  const fetched: (Uint8Array | null)[] = [];
  for (const [i, expected] of input.expectations.entries()) {
    for (const { slot } of input.expectations.slice(i + fetched.length, i + ahead + 1)) {
      fetched.push(isLink(slot) ? present((await records.next()).value, "a record")[1] : null);
      if (ahead > 0) await prover.expect(slot, fetched.at(-1) ?? null);
    }
    await prover.prove(expected, fetched.shift() ?? null);
    if (i % PROGRESS_EVERY === PROGRESS_EVERY - 1) yield PROGRESS_EVERY;
  }
  yield prover.result;
}

/** The base is read here, and not by the caller, so that its memory is freed once the replay has copied it. */
async function replayFrom(store: Store, base: Version | null): Promise<Replay> {
  const root = base && await readRoot(store, base);
  if (base && !root) throw damaged(`Cannot start from version ${versionName(base)}: its root is not stored`);
  return new Replay(store, root);
}

class Prover {
  readonly result: SpanResult = { rebuilt: 0, roots: 0, leaves: 0, findings: [], beforeTail: 0 };
  /** Null from a damaged record until the next good stored root. */
  #replay: Replay | null;
  #hasRestarted = false;
  /** Current leaves that are not stored, by product. That is a fault once a required version names them. */
  #absent = new Map<string, RebuiltLeaf>();
  #seenOnRestart = new Set<string>();
  #rootBuffer = new Uint8Array();
  #leafBuffer = new Uint8Array(LEAF_BUFFER_BYTES);
  #reads: ReadAhead;

  constructor(readonly store: Store, readonly input: SpanInput, replay: Replay) {
    this.#replay = replay;
    this.#reads = new ReadAhead(store);
  }

  /** Starts to fetch what proving a version will read. */
  async expect(slot: Slot, bytes: Uint8Array | null): Promise<void> {
    if (!slot.lost && slot.root_sha256) this.#reads.expect(rootPath(slot.seq));
    const record = bytes && await unlessDamaged(() => decodeRecord(bytes));
    for (const { leaf_sha256: { to } } of record?.changes ?? []) if (to) this.#reads.expect(leafPath(to));
  }

  async prove(expected: Expectation, bytes: Uint8Array | null): Promise<void> {
    const rebuilt = bytes && await this.#rebuild(expected.slot as Version, bytes);
    if (!rebuilt) this.#replay = null;
    if (this.input.recordsOnly) return;
    if (rebuilt) await this.#checkLeaves(expected, rebuilt);
    const stored = expected.slot.lost || !expected.slot.root_sha256 ? null : await this.#checkRoot(expected);
    if (!rebuilt && stored) await this.#restartFrom(expected, stored);
  }

  #report(found: Finding): void {
    this.result.findings.push(found);
  }

  /** A stored object: null if it is absent, false if it is no ordinary object, and a finding if it cannot be read. */
  #read(path: string, into: Uint8Array | undefined): Promise<Uint8Array | null | false | Finding> {
    const read = (): Promise<Uint8Array | null | false> =>
      unlessDamaged(() => this.#reads.read(path, { into }), false as const);
    return this.input.goesOn ? orUnreadable(this.store, path, read) : read();
  }

  /** Null if the record cannot be applied, or does not fit. */
  async #rebuild(link: Version, bytes: Uint8Array): Promise<ProvedStep | null> {
    try {
      const step = await proveStep(this.#replay, { link, bytes });
      for (const found of isFinding(step) ? [step] : step?.findings ?? []) this.#report(found);
      if (!step || isFinding(step)) return null;
      this.result.rebuilt++;
      return step;
    } catch (error) {
      if (!(error instanceof BaseUnreadable)) throw error;
      // After a restart, that leaf has been reported.
      if (this.#hasRestarted) return null;
      throw damaged(error.message);
    }
  }

  async #checkLeaves({ index, isRequired }: Expectation, { record, leaves }: ProvedStep): Promise<void> {
    const reportBad = async (rebuilt: RebuiltLeaf, how: { isAbsent: boolean }): Promise<void> => {
      this.#report(leafFinding(rebuilt, how));
      await this.input.mend?.({ path: leafPath(rebuilt.leaf_sha256), bytes: rebuilt.leaf.bytes(), index });
    };
    for (const { product_id } of record.changes) this.#absent.delete(product_id);
    const into = sharedBuffer(this.store, this.#leafBuffer);
    await mapConcurrent(leaves, this.store.concurrency, async (rebuilt) => {
      const bytes = await this.#read(leafPath(rebuilt.leaf_sha256), into);
      if (isFinding(bytes)) this.#report(bytes);
      else if (bytes === null) this.#absent.set(rebuilt.product_id, rebuilt);
      else if (!bytes || !sameAsParts(bytes, rebuilt.leaf.parts())) await reportBad(rebuilt, { isAbsent: false });
    });
    this.result.leaves += leaves.length;
    if (!isRequired) return;
    for (const rebuilt of this.#absent.values()) await reportBad(rebuilt, { isAbsent: true });
    this.#absent.clear();
  }

  /** Checks the stored root, and returns its bytes if they are right. */
  async #checkRoot({ slot, index, isRequired }: Expectation): Promise<Uint8Array | null> {
    const path = rootPath(slot.seq);
    const rebuilt = this.#replay?.root;
    const bytes = await this.#read(path, this.#rootBuffer);
    if (isFinding(bytes)) {
      this.#report(bytes);
      return null;
    }
    if (bytes === null && !isRequired) return null;
    if (bytes) {
      if (bytes.length > this.#rootBuffer.length) this.#rootBuffer = new Uint8Array(Math.ceil(bytes.length * 1.25));
      if (rebuilt ? sameAsParts(bytes, rebuilt.parts()) : sha256(bytes) === slot.root_sha256) {
        this.result.roots++;
        this.result.beforeTail = this.result.findings.length;
        return bytes;
      }
    }
    const name = `the root of version ${versionName(slot)}`;
    if (bytes === null) {
      this.#report(finding("root-missing", { path, message: `${name} is missing, and no expiry accounts for that` }));
    } else this.#report(finding("root-damaged", { path, message: `it is not ${name} that the history records` }));
    // A bad root that may have expired is simply removed.
    if (!isRequired) await this.input.mend?.({ path, bytes: null, index });
    else if (rebuilt) await this.input.mend?.({ path, bytes: rebuilt.bytes(), index });
    return null;
  }

  /** Goes on from a stored root after a damaged record. The leaves that it names are then checked by hash. */
  async #restartFrom({ slot, isRequired }: Expectation, bytes: Uint8Array): Promise<void> {
    const decoded = await orFinding("root-damaged", rootPath(slot.seq), () => decodeRoot(bytes, { seq: slot.seq }));
    if (isFinding(decoded)) return this.#report(decoded);
    if (!isRequired) return;
    this.#replay = new Replay(this.store, decoded.document);
    this.#hasRestarted = true;
    this.#absent.clear();
    const refs = decoded.document.block(PRODUCTS).values().filter((ref) => !this.#seenOnRestart.has(ref.leaf_sha256));
    for (const { leaf_sha256 } of refs) this.#seenOnRestart.add(leaf_sha256);
    for (const found of (await readLeaves(this.store, refs)).filter(isFinding)) this.#report(found);
  }
}
