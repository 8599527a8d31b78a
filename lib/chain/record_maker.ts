/** The one function that turns two versions into a record: for a commit, a migration, a repair, or in memory. */

import { present } from "../base/assert.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import { type Finding, isFinding } from "../base/findings.ts";
import { Block, type Difference, memberOf } from "../format/block.ts";
import type { Decoded } from "../format/document.ts";
import { minified } from "../format/json.ts";
import { EDITIONS, type Entry, type Leaf, type LeafHeader } from "../format/leaf.ts";
import type { RootId } from "../format/paths.ts";
import { type Change, encodeRecordBody, RETIRED_STATE } from "../format/record.ts";
import {
  extensionsSha256,
  isRetired,
  type ProductRef,
  PRODUCTS,
  RETIRED,
  type Root,
  type RootHeader,
} from "../format/root.ts";
import { checkStatcatFields, expectedLeaf, expectedRoot } from "./expected.ts";
import type { UnlinkedRecord } from "./link.ts";
import { leafFrom } from "./objects.ts";
import { makePatch, sortOut } from "./patch.ts";

/** Beyond this many products, a leaf is read again when it next changes. */
const MAX_HELD_LEAVES = 10_000;

/** Where leaves come from. Their bytes have been checked against their hashes. */
export interface LeafSource {
  read(ref: ProductRef): Promise<Uint8Array | Finding>;
  concurrency: number;
}

/** Two versions that follow each other on the chain. */
export interface RootPair {
  before: { id: RootId; root: Root } | null;
  /** Decoded against `before`. */
  after: Decoded<RootHeader>;
  root_sha256: string;
}

/** A version's record, or null if some of its leaves cannot be read. */
interface MadeRecord {
  unlinked: UnlinkedRecord | null;
  changes: Change[];
  findings: Finding[];
}

/** How one product's leaf differs between two versions. */
interface LeafPair {
  product_id: string;
  leaf_sha256: Change["leaf_sha256"];
  before: Leaf | null;
  after: Decoded<LeafHeader> | null;
}

/** The state of an edition in a version, given its entry there. */
export function stateIn(
  root: Root | null,
  edition: { product_id: string; edition_id: string; entry?: Entry | null },
): string | null {
  return edition.entry?.state ?? (isRetired(root, edition) ? RETIRED_STATE : null);
}

/** Makes records. It keeps each product's latest leaf, so that a run of versions reads each leaf once. */
export class RecordMaker {
  #latest = new Map<string, { sha256: string; leaf: Leaf }>();

  constructor(readonly leaves: LeafSource) {}

  async make({ before, after, root_sha256 }: RootPair): Promise<MadeRecord> {
    const root = after.document;
    const differences = sortOut(PRODUCTS, after.in(PRODUCTS)).changed;
    const spellings = new Map<Entry, string>();
    const steps = await mapConcurrent(differences, this.leaves.concurrency, async (difference) => {
      const pair = await this.#leafPair(difference);
      if (isFinding(pair)) return pair;
      const change = changeOf(pair, { before: before?.root ?? null, after: root, spellings });
      return { change, patch: pair.after && makePatch(pair.after, expectedLeaf(pair.before, change)) };
    });
    const findings = steps.filter(isFinding);
    if (findings.length > 0) return { unlinked: null, changes: [], findings };

    const made = steps.flatMap((step) => isFinding(step) ? [] : step);
    const changes = made.map(({ change }) => change);
    const leaves = made.flatMap(({ change: { product_id }, patch }) => patch ? { product_id, ...patch } : []);
    const facts = { header: root.header, changes, previous: before?.id ?? null };
    const patch = makePatch(after, expectedRoot(before?.root ?? null, facts));
    const tombstones = sortOut(RETIRED, after.in(RETIRED)).changed;
    const body = encodeRecordBody({
      changes,
      retired_added: tombstones.flatMap(({ after }) => after?.value ?? []),
      retired_removed: tombstones.flatMap(({ before }) => before?.value ?? []),
      rebuild: { root: patch, leaves: leaves.length > 0 ? leaves : undefined },
    }, (entry) => spellings.get(entry) ?? JSON.stringify(entry));
    const fields = { ...root.header, root_sha256, extensions_sha256: extensionsSha256(root) };
    return { unlinked: { fields, body }, changes, findings: checkStatcatFields(root, { ...facts, patch }) };
  }

  async #leafPair(difference: Difference<ProductRef>): Promise<LeafPair | Finding> {
    const [from, to] = [difference.before?.value, difference.after?.value];
    const { product_id } = memberOf(difference).value;
    const latest = this.#latest.get(product_id);
    const known = from && latest?.sha256 === from.leaf_sha256 ? latest.leaf : null;
    const old = from && !known ? await this.#decode(from, null) : null;
    const before = old && !isFinding(old) ? old.document : known;

    const after = to ? await this.#decode(to, before) : null;
    if (after && isFinding(after)) return after;
    if (to && after && (latest || this.#latest.size < MAX_HELD_LEAVES)) {
      this.#latest.set(product_id, { sha256: to.leaf_sha256, leaf: after.document });
    }
    if (old && isFinding(old)) return old;
    return { product_id, leaf_sha256: { from: from?.leaf_sha256 ?? null, to: to?.leaf_sha256 ?? null }, before, after };
  }

  async #decode(ref: ProductRef, previous: Leaf | null): Promise<Decoded<LeafHeader> | Finding> {
    return await leafFrom(await this.leaves.read(ref), { ref, previous });
  }
}

/** `spellings` collects the compact text of each entry that parsing and printing again would alter. */
function changeOf(step: LeafPair, roots: { before: Root | null; after: Root; spellings: Map<Entry, string> }): Change {
  const { product_id, leaf_sha256 } = step;
  const differences = step.after?.in(EDITIONS) ??
    present(step.before, "a removed leaf").block(EDITIONS).diff(new Block(EDITIONS));
  const entries = sortOut(EDITIONS, differences).changed.map(({ before, after, isPlain }) => {
    const edition_id = memberOf({ before, after }).key;
    if (after && !isPlain) roots.spellings.set(after.value, minified(after.text));
    return {
      edition_id,
      from: stateIn(roots.before, { product_id, edition_id, entry: before?.value }),
      to: stateIn(roots.after, { product_id, edition_id, entry: after?.value }),
      entry: after?.value ?? null,
    };
  });
  const [old, now] = [step.before?.header, step.after?.document.header];
  const isNew = now && (now.kind !== old?.kind || now.lifecycle !== old.lifecycle);
  return {
    product_id,
    leaf_sha256,
    kind: isNew ? now.kind : undefined,
    lifecycle: isNew ? now.lifecycle : undefined,
    entries,
  };
}
