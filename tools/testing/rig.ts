/** A catalog in memory with a clock of its own, and checks on it that share no code with what they check. */

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import * as lib from "../../lib/mod.ts";
import { PROJECT } from "./cli.ts";

/** A folder to seal. */
export const EDITION = `${PROJECT}testdata/edition`;

/** Durations, in microseconds. */
export const [MINUTE, HOUR, DAY] = [60e6, 3600e6, 86400e6];

/** The hex SHA-256 of `bytes`. */
export const hashOf = (bytes: Uint8Array | string): string => createHash("sha256").update(bytes).digest("hex");

/** The path of a root. */
export const rootAt = (seq: number): string => `inventory/${String(seq).padStart(12, "0")}.json`;

/** Whether a path is a root's. */
export const isRoot = (path: string): boolean => /^inventory\/\d{12}\.json$/.test(path);

/** Whether a path is a record's own object. */
export const isRecord = (path: string): boolean => /^history\/\d+\/\d{12}\.[0-9a-f]{64}\.json$/.test(path);

/** A catalog under test. */
export class Rig {
  readonly store: lib.MemoryStore;
  nowUs = Date.UTC(2025, 0, 5) * 1000;
  /** The bytes of every root and leaf that has ever been seen stored, by hash. */
  readonly saved = new Map<string, Uint8Array>();

  constructor(readonly objects: Map<string, Uint8Array> = new Map()) {
    this.store = new lib.MemoryStore(objects);
    this.save();
  }

  /** A new catalog, with `versions` in all, `stepUs` apart, each sealing one of three products in turn. */
  static async grown(versions: number, stepUs = 4 * DAY): Promise<Rig> {
    const rig = new Rig();
    await lib.init(rig.store, rig.options);
    await rig.grow(versions - 1, stepUs);
    return rig;
  }

  get options(): { actor: string; nowUs: number } {
    return { actor: "test", nowUs: this.nowUs };
  }

  async grow(versions: number, stepUs = 4 * DAY): Promise<void> {
    for (let i = 0; i < versions; i++) {
      this.nowUs += stepUs;
      await this.seal("abc"[i % 3]!);
    }
  }

  async seal(productId: string, store: lib.Store = this.store): Promise<lib.Committed> {
    const committed = await lib.seal(store, {
      ...this.options,
      force: true,
      sources: [{ productId, folder: EDITION }],
    });
    this.save();
    return committed;
  }

  /** Expires all that the rules allow. */
  expire(store: lib.Store = this.store, more: { dryRun?: boolean } = {}): ReturnType<typeof lib.expire> {
    this.save();
    return lib.expire(store, { ...this.options, keepVersions: 2, expireAfter: "5m", ...more });
  }

  /** Both phases of expiry, a grace period apart. */
  async expireAndSweep(): Promise<void> {
    for (let phase = 0; phase < 2; phase++) {
      this.nowUs += 2 * HOUR;
      await this.expire();
    }
  }

  copy(): Rig {
    const copy = new Rig(new Map(this.objects));
    copy.nowUs = this.nowUs;
    for (const [hash, bytes] of this.saved) copy.saved.set(hash, bytes);
    return copy;
  }

  /** Puts back the objects of `backup` whose paths match, and removes those that it lacks. */
  bringBack(backup: Rig, pattern = /^(inventory\/|CURRENT|catalog\.json)/): void {
    this.save();
    for (const path of this.paths(pattern)) this.objects.delete(path);
    for (const path of backup.paths(pattern)) this.objects.set(path, backup.objects.get(path)!);
  }

  save(): void {
    const known = new Set(this.saved.values());
    for (const [path, bytes] of this.objects) {
      if (path.startsWith("inventory/") && !known.has(bytes)) this.saved.set(hashOf(bytes), bytes);
    }
  }

  paths(pattern: RegExp | ((path: string) => boolean)): string[] {
    return [...this.objects.keys()].filter((path) => pattern instanceof RegExp ? pattern.test(path) : pattern(path))
      .sort();
  }

  text(path: string): string {
    return new TextDecoder().decode(this.objects.get(path)!);
  }

  // deno-lint-ignore no-explicit-any
  json(path: string): any {
    return JSON.parse(this.text(path));
  }

  write(path: string, text: string): void {
    this.objects.set(path, new TextEncoder().encode(text));
  }

  /** Replaces the first match in an object's text, which must have one. */
  edit(path: string, [from, to]: [string | RegExp, string]): void {
    const text = this.text(path);
    assert.notEqual(text.replace(from, to), text, `${path} has no ${from}`);
    this.write(path, text.replace(from, to));
  }

  /** The own object of the last record with this `seq`. */
  recordOf(seq: number): string {
    return this.paths(isRecord).findLast((path) => path.includes(`/${String(seq).padStart(12, "0")}.`))!;
  }

  verify(options: Parameters<typeof lib.verify>[1] = {}): Promise<lib.Report> {
    return lib.verify(this.store, { nowUs: this.nowUs, ...options });
  }

  /** Each error that `verify` finds, as "code path". */
  async errors(): Promise<string[]> {
    return (await this.verify()).findings.filter(({ severity }) => severity === "error").map(({ code, path }) =>
      `${code} ${path}`
    );
  }

  async headSeq(): Promise<number> {
    return (await lib.History.open(this.store)).head.id.seq;
  }

  /** Asserts that every leaf which a stored root names is stored, using nothing but `JSON.parse`. */
  assertLeavesExist(): void {
    for (const path of this.paths(isRoot)) {
      for (
        const { leaf, leaf_sha256 } of Object.values<{ leaf: string; leaf_sha256: string }>(this.json(path).products)
      ) {
        assert.ok(this.objects.has(leaf), `${path} names ${leaf}`);
        assert.equal(hashOf(this.objects.get(leaf)!), leaf_sha256);
      }
    }
  }

  /** Asserts that the history has `count` versions, and gives each one's root and leaves as they were once stored. */
  async assertNothingLost(count: number): Promise<void> {
    this.save();
    const history = await lib.History.open(this.store);
    const versions = await history.versions();
    assert.equal(versions.length, count);
    for (const version of versions) {
      const snapshot = await history.snapshotOf(version);
      const root = this.saved.get(version.root_sha256)!;
      assert.deepEqual(snapshot.root.bytes(), root);
      const products = new Map<string, { leaf_sha256: string }>(
        Object.entries(JSON.parse(new TextDecoder().decode(root)).products),
      );
      const leaves = await snapshot.leaves();
      assert.equal(leaves.length, products.size);
      for (const leaf of leaves) {
        assert.deepEqual(leaf.bytes(), this.saved.get(products.get(leaf.header.product_id)!.leaf_sha256));
      }
    }
  }

  /** Asserts that the catalog verifies, is whole, and has lost none of its `count` versions. */
  async assertSound(count: number): Promise<void> {
    assert.deepEqual(await this.errors(), []);
    this.assertLeavesExist();
    await this.assertNothingLost(count);
  }
}
