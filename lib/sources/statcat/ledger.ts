/** What each version held, as a list of steps that can be taken forward or back. It does no I/O. */

import { lastOf } from "../../base/assert.ts";
import { byCodePoint } from "../../format/json.ts";
import { type Entry, entryOf, type LeafHeader } from "../../format/leaf.ts";
import { type Change, type EntryChange, type RecordBody, RETIRED_STATE } from "../../format/record.ts";
import { type Tombstone, tombstoneKey } from "../../format/root.ts";

/** An edition's entry. */
export interface Held {
  entry: Entry;
  /** Its text in a stored leaf. Null for one from a change list, which has only the first seven fields. */
  text: string | null;
}

/** What is known of a leaf. It is never changed. */
export interface KnownLeaf {
  leaf_sha256: string;
  /** Null until a stored leaf of the product has been read. */
  header: LeafHeader | null;
  editions: ReadonlyMap<string, Held>;
  /** False if it rests on a leaf that could not be read. */
  isSure: boolean;
}

type Edits<T> = Map<string, { before: T | undefined; after: T | undefined }>;

/** A map that remembers what each version did to it. */
class Journal<T> {
  /** The version being made. */
  readonly now = new Map<string, T>();
  /** The keys that were set since this was last cleared. */
  readonly touched = new Set<string>();
  #steps: Edits<T>[] = [];

  /** What the version being made has changed. */
  get edits(): Edits<T> {
    return lastOf(this.#steps);
  }

  /** Starts the next version. */
  begin(): void {
    this.#steps.push(new Map());
  }

  /** Sets a key, or removes it. */
  set(key: string, after: T | undefined): void {
    this.edits.set(key, { before: this.before(key), after });
    this.touched.add(key);
    put(this.now, [key, after]);
  }

  /** A key's value in the version before the one being made. */
  before(key: string): T | undefined {
    return this.edits.has(key) ? this.edits.get(key)!.before : this.now.get(key);
  }

  /** For each key that was set after version `index`, its value there. */
  undoneTo(index: number): Map<string, T | undefined> {
    const values = new Map<string, T | undefined>();
    for (const step of this.#steps.slice(index + 1).reverse()) {
      for (const [key, { before }] of step) values.set(key, before);
    }
    return values;
  }

  /** The whole map at version `index`. */
  at(index: number): Map<string, T> {
    const values = new Map(this.now);
    for (const pair of this.undoneTo(index)) put(values, pair);
    return values;
  }
}

function put<T>(map: Map<string, T>, [key, value]: [string, T | undefined]): void {
  if (value === undefined) map.delete(key);
  else map.set(key, value);
}

/** Whether two entries are the same, as far as both are known. */
function sameEntry(a: Held | undefined, b: Held | undefined): boolean {
  if (a === b || !a || !b) return a === b;
  if (a.text !== null && b.text !== null) return a.text === b.text;
  return JSON.stringify(entryOf(a.entry)) === JSON.stringify(entryOf(b.entry));
}

/** The ids of the editions whose entries differ, in order. */
export function differingEditions(a: KnownLeaf | undefined, b: KnownLeaf | undefined): string[] {
  const ids = new Set([...a?.editions.keys() ?? [], ...b?.editions.keys() ?? []]);
  return [...ids].filter((id) => !sameEntry(a?.editions.get(id), b?.editions.get(id))).sort(byCodePoint);
}

/** Every version's products, by id, and tombstones, by `tombstoneKey`. */
export class Ledger {
  readonly products = new Journal<KnownLeaf>();
  readonly retired = new Journal<Tombstone>();

  /** Starts the next version, from the content of version `parent` if that is given. */
  begin(parent: number | null): void {
    this.products.begin();
    this.retired.begin();
    if (parent === null) return;
    for (const [id, product] of this.products.undoneTo(parent)) this.products.set(id, product);
    for (const [key, tombstone] of this.retired.undoneTo(parent)) this.retired.set(key, tombstone);
  }

  /** How the version being made differs from the one before it on the chain. `texts` gets each stored entry's text. */
  body(texts: Map<Entry, string>): RecordBody {
    const changes: Change[] = [];
    for (const [product_id, { before, after }] of sortedByKey(this.products.edits)) {
      if (before?.leaf_sha256 === after?.leaf_sha256) continue;
      const [old, now] = [before?.header, after?.header];
      const isNew = !before || (old && (old.kind !== now?.kind || old.lifecycle !== now.lifecycle));
      const entries = differingEditions(before, after).map((edition_id): EntryChange => {
        const key = tombstoneKey(product_id, edition_id);
        const held = after?.editions.get(edition_id);
        if (held?.text) texts.set(held.entry, held.text);
        return {
          edition_id,
          from: before?.editions.get(edition_id)?.entry.state ?? (this.retired.before(key) ? RETIRED_STATE : null),
          to: held?.entry.state ?? (this.retired.now.has(key) ? RETIRED_STATE : null),
          entry: held?.entry ?? null,
        };
      });
      changes.push({
        product_id,
        leaf_sha256: { from: before?.leaf_sha256 ?? null, to: after?.leaf_sha256 ?? null },
        kind: isNew ? now?.kind : undefined,
        lifecycle: isNew ? now?.lifecycle : undefined,
        entries,
      });
    }
    const tombstones = sortedByKey(this.retired.edits).map(([, edit]) => edit);
    return {
      changes,
      retired_added: tombstones.flatMap(({ before, after }) => !before && after ? [after] : []),
      retired_removed: tombstones.flatMap(({ before, after }) => before && !after ? [before] : []),
      rebuild: {},
    };
  }
}

/** A map's pairs, in the Inventory's order. */
export function sortedByKey<T>(map: ReadonlyMap<string, T>): [string, T][] {
  return [...map].sort(([a], [b]) => byCodePoint(a, b));
}
