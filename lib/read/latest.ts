/** What a published copy's `latest/` should hold. */

import { mapConcurrent } from "../base/concurrent.ts";
import { readOrNull } from "../chain/objects.ts";
import { readRecords } from "../chain/records.ts";
import type { Edition } from "../chain/entries.ts";
import type { Snapshot } from "../chain/snapshot.ts";
import type { Version } from "../chain/timeline.ts";
import { byCodePoint } from "../format/json.ts";
import { decodeSite, LATEST_FOLDER, NO_SITE, type Site, SITE_PATH } from "../format/published.ts";
import { PRODUCTS } from "../format/root.ts";
import { filesBelow, type Store } from "../store/store.ts";
import type { Chain } from "./chain.ts";
import { listFiles } from "./files.ts";
import type { EditionFile } from "./needs.ts";

/** One product's folder in `latest/`. */
export interface LatestFolder {
  folder: string;
  /** The live edition, if there is one. */
  edition: Edition | undefined;
  /** Its files, by their paths in `latest/`. */
  files: Map<string, EditionFile>;
  /** What else the folder holds, as far as the store can list. */
  extra: string[];
}

/** How far a published copy's site has been brought. Nowhere, if that cannot be read. */
export async function readSite(store: Store): Promise<Site> {
  return await readOrNull(store, SITE_PATH, decodeSite) ?? NO_SITE;
}

/** The products whose live edition some version after `seq` has changed. */
export async function relivedSince(chain: Chain, seq: number): Promise<Set<string>> {
  const later: Version[] = [];
  for await (const version of chain.newestFirst()) {
    if (version.seq > seq) later.push(version);
    if (version.seq <= seq + 1) break;
  }
  const products = new Set<string>();
  for await (const [, { changes }] of readRecords(chain.store, later.reverse())) {
    for (const { product_id, entries } of changes) {
      if (entries.some(({ from, to }) => from === "live" || to === "live")) products.add(product_id);
    }
  }
  return products;
}

/** Schema versions sort by their numbers, so that 2.10 follows 2.9. */
export function bySchema(a: { schema_version: string | null }, b: typeof a): number {
  const keyOf = ({ schema_version }: typeof a): string =>
    schema_version?.replace(/\d+/g, (n) => n.padStart(20, "0")) ?? "";
  return byCodePoint(keyOf(a), keyOf(b));
}

/** The folders of some products. Of editions that are live at several schemas, the highest has it. */
export async function latestFolders(snapshot: Snapshot, productIds: string[]): Promise<LatestFolder[]> {
  const { store } = snapshot;
  const refs = productIds.flatMap((id) => snapshot.root.block(PRODUCTS).get(id)?.value ?? []);
  const live = (await snapshot.editions({ refs, state: "live" })).sort(bySchema);
  const editions = new Map(live.map((edition) => [edition.product_id, edition]));
  return await mapConcurrent(productIds, store.concurrency, async (id) => {
    const [folder, edition] = [`${LATEST_FOLDER}/${id}`, editions.get(id)];
    const files = new Map(
      (edition ? await listFiles(store, edition) : []).map((file) => [`${folder}/${file.name}`, file]),
    );
    const listed = store.canList ? await filesBelow(store, folder) : [];
    // macOS may list a name in another form than it was written in.
    const isWanted = (path: string): boolean =>
      files.has(path) || (Deno.build.os === "darwin" && files.has(path.normalize()));
    return { folder, edition, files, extra: listed.filter((path) => !isWanted(path)) };
  });
}

/** The paths in `latest/` that are no product's folder. */
export async function strangersInLatest({ store, root }: Snapshot): Promise<string[]> {
  const paths: string[] = [];
  for (const { name, isFolder } of store.canList ? await store.list(LATEST_FOLDER) : []) {
    const path = `${LATEST_FOLDER}/${name}`;
    if (!isFolder) paths.push(path);
    else if (!root.block(PRODUCTS).get(name)) paths.push(...await filesBelow(store, path));
  }
  return paths;
}

/** Whether two paths are known to be names of one stored file. If only one may be absent, it is quicker as `b`. */
export function areLinked(store: Store, a: string, b: string): boolean {
  const identity = store.identify?.(a) ?? null;
  return identity !== null && identity === store.identify!(b);
}
