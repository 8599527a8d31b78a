/** What each version held, as a list of steps that can be taken forward or back. It does no I/O. */

import { lastOf } from "../../base/assert.ts";
import { sha256 } from "../../base/hash.ts";
import type { UnlinkedRecord } from "../../chain/link.ts";
import { byCodePoint, minified } from "../../format/json.ts";
import { type Entry, entryOf, type LeafHeader } from "../../format/leaf.ts";
import {
  type Change,
  encodeRecordBody,
  type EntryChange,
  type RecordBody,
  RETIRED_STATE,
} from "../../format/record.ts";
import { type Tombstone, tombstoneKey } from "../../format/root.ts";
import type { Outline } from "./format.ts";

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
export class Journal<T> {
  /** The version being made. */
  readonly now = new Map<string, T>();
  #steps: Edits<T>[] = [];

  /** What the version being made has changed. */
  get edits(): Edits<T> {
    return lastOf(this.#steps);
  }

  /** Starts the next version, from the content of version `parent` if that is given. */
  begin(parent: number | null): void {
    this.#steps.push(new Map());
    if (parent !== null) { for (const [key, value] of this.undoneTo(parent)) this.set(key, value); }
  }

  /** Sets a key, or removes it. */
  set(key: string, after: T | undefined): void {
    this.edits.set(key, { before: this.before(key), after });
    put(this.now, [key, after]);
  }

  /** A key's value in the version before the one being made. */
  before(key: string): T | undefined {
    return this.edits.has(key) ? this.edits.get(key)!.before : this.now.get(key);
  }

  /** For each key that was set after version `index`, its value there. */
  undoneTo(index: number): Map<string, T | undefined> {
    const values = new Map<string, T | undefined>();
    for (const step of this.#steps.slice(index + 1)) {
      for (const [key, { before }] of step) if (!values.has(key)) values.set(key, before);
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
export interface Ledger {
  products: Journal<KnownLeaf>;
  retired: Journal<Tombstone>;
}

/** How the version being made differs from the one before it on the chain. `texts` gets each stored entry's text. */
export function bodyOf({ products, retired }: Ledger, texts?: Map<Entry, string>): RecordBody {
  const changes: Change[] = [];
  for (const [product_id, { before, after }] of sortedByKey(products.edits)) {
    if (before?.leaf_sha256 === after?.leaf_sha256) continue;
    const [old, now] = [before?.header, after?.header];
    const isNew = !before || (old && (old.kind !== now?.kind || old.lifecycle !== now.lifecycle));
    const entries = differingEditions(before, after).map((edition_id): EntryChange => {
      const key = tombstoneKey(product_id, edition_id);
      const held = after?.editions.get(edition_id);
      if (held?.text) texts?.set(held.entry, held.text);
      const from = before?.editions.get(edition_id)?.entry.state ?? (retired.before(key) ? RETIRED_STATE : null);
      const to = held?.entry.state ?? (retired.now.has(key) ? RETIRED_STATE : null);
      return { edition_id, from, to, entry: held?.entry ?? null };
    });
    const leaf_sha256 = { from: before?.leaf_sha256 ?? null, to: after?.leaf_sha256 ?? null };
    const header = isNew ? now : null;
    changes.push({ product_id, leaf_sha256, kind: header?.kind, lifecycle: header?.lifecycle, entries });
  }
  const tombstones = sortedByKey(retired.edits).map(([, edit]) => edit);
  return {
    changes,
    retired_added: tombstones.flatMap(({ before, after }) => !before && after ? [after] : []),
    retired_removed: tombstones.flatMap(({ before, after }) => before && !after ? [before] : []),
    rebuild: {},
  };
}

/** The record of the version being made. */
export function recordFrom({ extensions, ...outline }: Outline, ledger: Ledger): UnlinkedRecord {
  const texts = new Map<Entry, string>();
  const textOf = (entry: Entry): string => texts.has(entry) ? minified(texts.get(entry)!) : JSON.stringify(entry);
  return {
    fields: { ...outline, extensions_sha256: extensions === undefined ? null : sha256(extensions) },
    body: encodeRecordBody(bodyOf(ledger, texts), textOf),
  };
}

/** A map's pairs, in the Inventory's order. */
export function sortedByKey<T>(map: ReadonlyMap<string, T>): [string, T][] {
  return [...map].sort(([a], [b]) => byCodePoint(a, b));
}
