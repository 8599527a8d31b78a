/** A published copy and its mirror, kept beside a model's catalog, and what they must never hold. */

import assert from "node:assert/strict";
import { generateSigner, type Signer } from "../../lib/anchor/keys.ts";
import * as lib from "../../mod.ts";
import { indexOf } from "./archive.ts";
import { FaultyStore, writes } from "./faults.ts";
import type { Model } from "./model.ts";
import type { Random } from "./random.ts";
import { hashOf, isRecord, Rig } from "./rig.ts";
import { holders } from "./site.ts";

/** The source, its model, and the hash of each edition's one file. */
export interface Source {
  rig: Rig;
  model: Model;
  contentOf(id: string): string;
}

/** The editions that a run may carry now: they have been live, are still there, and have not been taken back since. */
function publishable({ chain, head, facts }: Model): string[] {
  const takenBack = new Set<string>();
  for (const { id, state } of chain.flatMap(({ editions }) => editions)) {
    if (state === "live") takenBack.delete(id);
    if (state === "withdrawn" || state === "embargoed") takenBack.add(id);
  }
  return head.editions.map(({ id }) => id).filter((id) => facts.get(id)?.wasLive && !takenBack.has(id));
}

/** One of the two copies. */
class Copy {
  readonly rig = new Rig();
  /** The editions whose expunge has been carried over. */
  readonly expunged = new Set<string>();
  readonly #records = new Map<string, Uint8Array>();

  /** Looks at every name and byte. */
  check({ contentOf }: Source, hidden: string[]): void {
    const { objects } = this.rig;
    assert.deepEqual(holders(objects, [...hidden, ...hidden.map(contentOf)]), [], "what was taken back is there");
    const contents = new Set(
      [...objects].flatMap(([path, bytes]) =>
        path.endsWith(".pack") ? Object.keys(indexOf(bytes).index.contents) : hashOf(bytes)
      ),
    );
    const held = [...hidden, ...this.expunged].filter((id) => contents.has(contentOf(id)));
    assert.deepEqual(held, [], "content that was taken back or expunged is there");
    for (const path of this.rig.paths(isRecord)) {
      const bytes = objects.get(path)!;
      assert.deepEqual(this.#records.get(path) ?? bytes, bytes, `${path} was replaced`);
      this.#records.set(path, bytes);
    }
  }
}

/** Publishes and mirrors at random moments, and kills some of those runs. */
export class SiteModel {
  readonly #site = new Copy();
  readonly #mirror = new Copy();
  /** The editions that a run has carried, or that a killed one may have begun to. */
  #carried = new Set<string>();
  readonly #anchors = new Set<string>();
  #signer?: Signer;

  constructor(readonly random: Random) {}

  /** Call it after every step of the source. */
  async follow(source: Source): Promise<void> {
    const { random } = this;
    const options = { ...source.rig.options, signer: this.#signer ??= await generateSigner("example.org") };
    const [site, mirror] = [this.#site.rig, this.#mirror.rig];
    if (random.oneIn(5)) {
      for (const id of publishable(source.model)) this.#carried.add(id);
      const result = await this.#mayDie(site, (store) => lib.publish(source.rig.store, store, options));
      if (result) await this.#checkPublished(source, result.damage);
      if (result && random.oneIn(4)) await lib.prune(site.store, { ...options, keepVersions: 2, expireAfter: "5m" });
    }
    if (random.oneIn(6) && this.#anchors.size > 0) {
      const result = await this.#mayDie(
        mirror,
        (store) => lib.mirror(site.store, store, { ...options, expunge: true }),
      );
      if (result?.findings.length === 0) { for (const id of this.#site.expunged) this.#mirror.expunged.add(id); }
    }
    const hidden = [...source.model.facts.keys()].filter((id) => !this.#carried.has(id));
    for (const copy of [this.#site, this.#mirror]) copy.check(source, hidden);
  }

  async #checkPublished({ rig, model }: Source, damage: string[]): Promise<void> {
    const site = this.#site.rig;
    assert.deepEqual(damage, []);
    const editions = await lib.listEditions(await lib.History.open(site.store));
    for (const { edition_id } of editions) assert.ok(this.#carried.has(edition_id), `${edition_id} was taken back`);
    this.#carried = new Set(editions.map(({ edition_id }) => edition_id));
    assert.deepEqual(
      editions.filter(({ state }) => state === "live").map(({ edition_id }) => edition_id).sort(),
      model.head.editions.filter(({ state }) => state === "live").map(({ id }) => id).sort(),
    );
    for (const id of this.#carried) if (model.facts.get(id)?.isExpunged) this.#site.expunged.add(id);

    site.nowUs = rig.nowUs;
    assert.deepEqual(await site.errors(), []);
    this.#anchors.add(site.text("anchor.txt"));
    for (const text of this.#anchors) await lib.openAnchored(site.store, { text, path: "", verifier: this.#signer! });
  }

  /** Null if the run was killed at one of its writes. */
  async #mayDie<T>({ store }: Rig, run: (store: lib.Store) => Promise<T>): Promise<T | null> {
    let left = this.random.oneIn(3) ? this.random.below(16) : Infinity;
    const dying = new FaultyStore(store, { intercept: (one) => writes(one) && left-- === 0 ? "crash" : undefined });
    return await run(dying).catch((error) => {
      if (left >= 0 || !(error instanceof lib.AnnalsError) || error.failure !== "unfinished") throw error;
      return null;
    });
  }
}
