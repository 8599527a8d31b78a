/** A published copy as a run finds it, and the writing of its versions. */

import { readAnchorText } from "../anchor/anchor.ts";
import { anchoredPart } from "../anchor/anchored.ts";
import { signedAnchor } from "../anchor/check.ts";
import type { Signer } from "../anchor/keys.ts";
import { type AnnalsError, damaged, isDamage, refused, usage } from "../base/errors.ts";
import { isFinding, SEE_REPAIR } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import { exists, readCatalog } from "../chain/objects.ts";
import { type Catalog, encodeCatalog, encodeCurrent, newCatalog } from "../format/catalog.ts";
import { claimOf } from "../format/imported.ts";
import { ANCHOR_PATH, CATALOG_PATH, CURRENT_PATH, LATEST_PATH, type RootId, rootPath } from "../format/paths.ts";
import { isPublished, NO_SITE, type Site, SITE_PATH } from "../format/published.ts";
import type { History } from "../read/history.ts";
import { readSite } from "../read/latest.ts";
import { createAll, type Store } from "../store/store.ts";
import { writableHistory } from "../write/commit.ts";
import { advanceCurrent, requireFeature, writeCatalog } from "../write/writer.ts";
import type { PublicVersion } from "./public_chain.ts";

/** What hosts and file systems keep at the top of a site, besides names that start with a dot. */
const HOSTS_NAMES = ["LOCK", "lost+found", "CNAME", "robots.txt", "favicon.ico", "404.html", "_headers", "_redirects"];

/** What is at the destination. */
export interface FoundCopy {
  /** Null if it is empty. */
  catalog: Catalog | null;
  /** Null if it has no version yet. */
  stored: History | null;
  /** The versions that need not be made again to be believed. With a key, only those that it has signed. */
  trusted: History | null;
  /** With a key, the entry hashes of their records. */
  hashes: Uint8Array[];
  site: Site;
  /** Whether an older annals has repaired it, and kept the old bytes there. */
  hasQuarantine: boolean;
}

/** Reads a destination, which must be empty or a published copy. */
export async function findPublished(
  store: Store,
  { signer, onProgress }: { signer?: Signer } & Observer,
): Promise<FoundCopy> {
  const cannot = (why: string): AnnalsError => refused(`Cannot publish to ${store.location}: ${why}`);
  const names = (await store.list("")).map(({ name }) => name);
  const hasQuarantine = names.includes("quarantine");
  const nothing = { stored: null, trusted: null, hashes: [], site: NO_SITE, hasQuarantine };
  if (!names.includes(CATALOG_PATH)) {
    if (names.includes("history")) {
      throw damaged(`Cannot publish to ${store.location}: it has lost its ${CATALOG_PATH}. ${SEE_REPAIR}`);
    }
    const other = names.find((name) => !name.startsWith(".") && !HOSTS_NAMES.includes(name));
    if (other !== undefined) throw cannot(`it must be empty at first, and holds ${JSON.stringify(other)}`);
    return { ...nothing, catalog: null };
  }
  const catalog = await readCatalog(store);
  if (!catalog.published) throw cannot("it is a catalog that publish did not make");
  const isStarted = await exists(store, CURRENT_PATH) || await exists(store, rootPath(2)) || catalog.last_plan > 0;
  if (!isStarted) return { ...nothing, catalog };

  const [text, site, stored] = [await readAnchorText(store), await readSite(store), await writableHistory(store)];
  if (!isPublished(stored.head.link!)) {
    throw cannot("another program has committed there. Publish to a new, empty place.");
  }
  if (!signer) {
    if (text === null) return { ...nothing, catalog, stored, trusted: stored, site };
    throw usage(
      `Cannot publish to ${store.location} with no --key: readers who check its ${ANCHOR_PATH} would stay at an ` +
        `older version. To stop signing, delete that file.`,
    );
  }
  // What `SITE` names, anybody who can write to the host could have put there.
  if (text === null) return { ...nothing, catalog, stored, site: { ...site, derived: null } };
  const check = { text, path: ANCHOR_PATH, verifier: signer, onProgress };
  const anchor = await signedAnchor(check);
  if (isFinding(anchor)) {
    throw cannot(`its ${ANCHOR_PATH} is not this key's: ${anchor.message}. To change keys, delete that file.`);
  }
  const { history, entries } = await anchoredPart(stored, anchor, check).catch((error) => {
    if (!isDamage(error)) throw error;
    const advice = `To have every version checked against the source and signed again, delete its ${ANCHOR_PATH}.`;
    throw damaged(`${error.message.replace(/\.$/, "")}. ${advice}`);
  });
  // If the two disagree, a run was cut short between them, and the next must write both.
  const { derived } = anchor.names;
  const page = site.lookup === anchor.names.lookup && site.derived === derived ? site.page : null;
  return { ...nothing, catalog, stored, trusted: history, hashes: entries.hashes, site: { ...site, page, derived } };
}

/** Changes whenever another run, or an expiry, has got anywhere. */
export async function pointersOf(store: Store): Promise<string> {
  const paths = [CATALOG_PATH, CURRENT_PATH, SITE_PATH, ANCHOR_PATH];
  return String(await Promise.all(paths.map((path) => store.read(path))));
}

/** `catalog.json` comes first, so that from then on every other writer is refused, and a second run knows the place. */
export function claimDestination(store: Store, catalogId: string): Promise<void> {
  const content = encodeCatalog({ ...newCatalog(catalogId), published: true });
  return createAll(store, [{ path: CATALOG_PATH, content }]);
}

/** Stores versions whose editions are there already. */
export async function storeVersions(store: Store, versions: PublicVersion[]): Promise<void> {
  if (versions.some(({ changes }) => changes.some(({ entry }) => claimOf(entry)))) {
    await requireFeature(store, "import");
  }
  const leaves = new Map(versions.flatMap(({ stages }) => stages.slice(0, -1).flat()).map((leaf) => [leaf.path, leaf]));
  await createAll(store, [...leaves.values()]);
  await createAll(store, versions.flatMap(({ stages, root }) => [...stages.at(-1)!, root]), { inOrder: true });
  await pointAt(store, versions.at(-1)!.link);
}

/** Brings what names the newest version up to it. */
export async function pointAt(store: Store, head: RootId): Promise<void> {
  const catalog = await readCatalog(store);
  if (catalog.restore_epoch < head.restore_epoch) {
    await writeCatalog(store, { ...catalog, restore_epoch: head.restore_epoch });
  }
  await advanceCurrent(store, head);
  await store.replace(LATEST_PATH, encodeCurrent(head));
}
