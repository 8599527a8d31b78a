/** Decides how each wanted file gets into a store: it is kept, fetched or linked. This module reads and writes nothing. */

import type { StoredFile } from "./read.ts";

/**
 * Where bytes can be read. A file of an edition is checked against its manifest. A function must do its own checking,
 * and throw at the end of its stream if the bytes were wrong. It may be called more than once.
 */
export type Origin = StoredFile | (() => AsyncIterable<Uint8Array>);

/** What a path holds now: nothing, the content that is wanted there, or something else. */
export type AtPath = "nothing" | "same" | "other";

/** Some bytes of one product. Content is shared only within a product, so that each can be expunged by itself. */
export interface ProductContent {
  productId: string;
  sizeBytes: number;
  /** Absent if the bytes have not been read yet. Then they cannot be shared. */
  sha256?: string;
}

/** A file that a store should have. */
export interface WantedFile extends ProductContent {
  path: string;
  found: AtPath;
  /** Where to read it, in the order in which to try. */
  origins: Origin[];
  /** A path in the store that probably has its content. It is hashed before it is believed, unless `isHeld`. */
  heldAt?: string;
  isHeld?: boolean;
  /** No version names its folder yet, so no reader can meet it half written. That allows a faster write. */
  isUnseen?: boolean;
}

/** A file to read from the first of `origins` that is sound. */
export interface Fetch {
  file: WantedFile;
  origins: Origin[];
}

/** What to do about each wanted file. The fetches come first, since a link may be to a fetched file. */
export interface PlacingPlan {
  keep: WantedFile[];
  fetch: Fetch[];
  link: { file: WantedFile; from: string }[];
}

/** One value for each content. Content with no hash never has one. */
export class ByContent<V> {
  readonly products = new Map<string, Map<string, { sizeBytes: number; value: V }>>();

  get({ productId, sha256, sizeBytes }: ProductContent): V | undefined {
    const entry = sha256 === undefined ? undefined : this.products.get(productId)?.get(sha256);
    // A damaged manifest may give a hash with the wrong size.
    return entry?.sizeBytes === sizeBytes ? entry.value : undefined;
  }

  set({ productId, sha256, sizeBytes }: ProductContent, value: V): void {
    if (sha256 === undefined) return;
    const values = this.products.get(productId) ?? new Map();
    this.products.set(productId, values.set(sha256, { sizeBytes, value }));
  }
}

/**
 * Plans to fetch each content once, unless `held` has a path with it, and to link its other names. A fetch may use the
 * origins of all those names, so one sound copy is enough. A file that is wanted twice is planned once.
 */
export function planPlacing(wanted: WantedFile[], held: ByContent<string>): PlacingPlan {
  const plan: PlacingPlan = { keep: [], fetch: [], link: [] };
  const fetches = new ByContent<Fetch>();
  const planned = new Map<string, string>();
  for (const file of wanted) {
    if (file.sha256 !== undefined) {
      if (planned.get(file.path) === file.sha256) continue;
      planned.set(file.path, file.sha256);
    }
    const heldPath = held.get(file);
    const earlier = fetches.get(file);
    if (file.found === "same" || heldPath === file.path) {
      plan.keep.push(file);
    } else if (heldPath !== undefined) {
      plan.link.push({ file, from: heldPath });
    } else if (earlier) {
      earlier.origins.push(...file.origins);
      plan.link.push({ file, from: earlier.file.path });
    } else {
      const fetch = { file, origins: [...file.origins] };
      fetches.set(file, fetch);
      plan.fetch.push(fetch);
    }
  }
  return plan;
}
