/** What a catalog holds, for the report: its title, its products, their editions, and as many files as a page can list. */

import { formatVerifier, type Verifier } from "../../lib/anchor/keys.ts";
import { unlessDamaged } from "../../lib/base/errors.ts";
import { isFinding } from "../../lib/base/findings.ts";
import { Snapshot } from "../../lib/chain/snapshot.ts";
import { aboutOf } from "../../lib/format/description.ts";
import { type Expunction, expunctionsOf, ofEdition } from "../../lib/format/expunged.ts";
import { byCodePoint } from "../../lib/format/json.ts";
import { byChainOrder, editionFolder, type VersionId } from "../../lib/format/paths.ts";
import { formatInstant, instantUs } from "../../lib/format/time.ts";
import type { EditionFile } from "../../lib/read/needs.ts";
import { withFiles } from "../../lib/read/summaries.ts";
import type { Store } from "../../lib/store/store.ts";
import type { Verified } from "../../lib/verify/inspect.ts";
import { chainOf } from "../../lib/verify/verify.ts";
import type { ShownEdition, ShownVersion, Stay } from "../../lib/export/disclosure.ts";
import type { Excerpt } from "../../lib/export/excerpt.ts";
import { DESCRIPTOR_NAME } from "../../tables/descriptor/name.ts";
import type { FileList, FileRow, Publisher, TakenBack } from "./browser/rows.ts";

/** How many files a page lists: of live editions, and as many again of others. Each edition gets an equal share. */
const FILES_IN_ALL = 10_000;
const FILES_PER_EDITION = 1_000;
/** The manifests of editions that are not live are read, newest first, until they come to either of these. */
const EARLIER = { editions: 1_000, files: 200_000 };
/** Beside a portal, whose pages list all files, only the manifests of this many live editions are read: the newest. */
const LIVE_BESIDE_PORTAL = 500;
/** For the search, the page has the names of this many files, listed or not. */
const NAMES = { live: 100_000, others: 20_000 };

/** The kinds of version that go back to an earlier one. */
const GOING_BACK = ["correct", "restore"];

/** A catalog that is served as it is, with the report at its top. */
export interface Hosting {
  /** Whether `latest/PRODUCT/` has this file of the product's one live edition. By default it has none. */
  hasLatest?(productId: string, name: string): boolean;
  /** Whether the portal's pages are beside the report. */
  hasPortal?: boolean;
}

/** An edition, and those of its stays that last into the selected versions. */
export interface ReportedEdition {
  edition: ShownEdition;
  /** The version that sealed it, if that may be shown. */
  seal: ShownVersion | null;
  /** Its first stay as the live edition. */
  release: Stay | null;
  stays: Stay[];
  /** The stay that it is in when the selection ends, if any. */
  last: Stay | null;
  /** Absent if its manifest was not read, or cannot be. */
  files?: FileList;
  /** Whether its manifest was tried, and cannot be had. */
  isUnreadable?: boolean;
  /** The names of its first files. There may be more of them than `files` lists. */
  names?: string[];
  expunged: Expunction[];
  takenBack?: TakenBack;
}

/** What the report says of a catalog besides its history. */
export interface Contents {
  publisher: Publisher;
  /** By id, each with its editions, oldest first. */
  products: [id: string, editions: ReportedEdition[]][];
}

/** Reads the catalog's description, and its editions' manifests. */
export async function readContents(
  verified: Verified,
  { excerpt, site, branch, verifier }: { excerpt: Excerpt; site?: Hosting; branch?: string; verifier?: Verifier },
): Promise<Contents> {
  const chain = chainOf(verified);
  const id = (await chain.newestFirst().next()).value;
  const head = await unlessDamaged(() => Snapshot.open(chain.store, { id, lineage: chain.lineageOf(id) }));
  const editions = editionsOf(excerpt, head ? expunctionsOf(head.root) : []);
  const [live, others] = [editions.filter(isLive), editions.filter((edition) => !isLive(edition))];
  // Where a product is live at several schemas, a file's name does not say whether `latest/` has it.
  const liveCounts = new Map<string, number>();
  for (const { edition: { productId } } of live) liveCounts.set(productId, (liveCounts.get(productId) ?? 0) + 1);
  await addFiles(chain.store, site?.hasPortal ? live.slice(-LIVE_BESIDE_PORTAL) : live, {
    site: { hasLatest: (productId, name) => liveCounts.get(productId) === 1 && !!site?.hasLatest?.(productId, name) },
    maxFiles: Infinity,
    maxNames: NAMES.live,
  });
  await addFiles(chain.store, others.slice(-EARLIER.editions).reverse(), {
    maxFiles: EARLIER.files,
    maxNames: NAMES.others,
  });

  const products = new Map<string, ReportedEdition[]>();
  for (const one of editions) {
    if (!products.get(one.edition.productId)?.push(one)) products.set(one.edition.productId, [one]);
  }
  const publisher = {
    catalogId: excerpt.catalogId,
    ...head ? aboutOf(head.root) : { title: null, licence: null },
    isSite: !!site,
    hasPortal: !!site?.hasPortal,
    verifierKey: verifier ? formatVerifier(verifier) : null,
    branch,
  };
  return { publisher, products: [...products].sort(([a], [b]) => byCodePoint(a, b)) };
}

/** Whether an edition is live when the selection ends. */
export const isLive = ({ last }: ReportedEdition): boolean => last?.state === "live";

/** The reason that was given for sealing an edition. */
export const descriptionOf = ({ edition, seal }: ReportedEdition): string | null =>
  edition.description ?? seal?.reason ?? null;

/** The day that an edition's entry gave as the start of a live stay, by version `last`. */
export function dayLive(stay: Stay, { claims }: Excerpt, last: VersionId = stay.entered): string {
  const claimed = claims.get(stay.edition);
  if (claimed && stay.entered.kind === "import") return claimed.from.slice(0, 10);
  const at = stay.datings?.findLast(({ from }) => byChainOrder(from, last) <= 0)?.at ?? stay.entered.at;
  return formatInstant(instantUs(at)).slice(0, 10);
}

function editionsOf({ earlier, steps, claims }: Excerpt, expunctions: Expunction[]): ReportedEdition[] {
  const [before, within] = [earlier, steps].map((some) => new Set<ShownVersion | null>(some));
  const editions = new Map<ShownEdition, ReportedEdition>();
  const releases = new Map<ShownEdition, Stay>();
  const seals = new Map<ShownEdition, ShownVersion>();
  const takenBack = new Map<ShownEdition, TakenBack>();
  for (const { kind, moves } of [...earlier, ...steps]) {
    for (const { edition, from, to } of moves) {
      const isUndone = !to || (to.state === "embargoed" && releases.has(edition));
      if (to?.state === "withdrawn") takenBack.set(edition, "withdrawn");
      else if (isUndone && GOING_BACK.includes(kind)) {
        takenBack.set(edition, takenBack.get(edition) ?? "removed");
      } else if (to?.state === "live" || (to?.state === "superseded" && kind !== "reinstate")) {
        takenBack.delete(edition);
      }
      if (!from && to?.entered.kind === "seal" && !to.isInherited) seals.set(edition, to.entered);
      if (to?.state === "live" && !releases.has(edition)) releases.set(edition, to);
      if (!to || before!.has(to.left)) continue;
      const last = within!.has(to.left) ? null : to;
      const known = editions.get(edition);
      if (known) Object.assign(known, { last }).stays.push(to);
      else {
        const id = { product_id: edition.productId, edition_id: edition.id };
        const expunged = edition.isWithheld ? [] : ofEdition(expunctions, id);
        editions.set(edition, {
          edition,
          seal: seals.get(edition) ?? null,
          release: null,
          stays: [to],
          last,
          expunged,
        });
      }
    }
  }
  for (const [edition, reported] of editions) {
    reported.release = releases.get(edition) ?? null;
    reported.takenBack = takenBack.get(edition);
  }
  // Imported editions are the oldest, whenever they were imported. `claims` is in the order of their dates.
  const imported = [...claims.keys()].flatMap((edition) => editions.get(edition) ?? []);
  return [...new Set([...imported, ...editions.values()])];
}

async function addFiles(
  store: Store,
  editions: ReportedEdition[],
  { site, maxFiles, maxNames }: { site?: Hosting; maxFiles: number; maxNames: number },
): Promise<void> {
  const pinned = editions.map((reported) => {
    const { productId: product_id, id: edition_id, manifestSha256: manifest_sha256 } = reported.edition;
    return { product_id, edition_id, manifest_sha256, expunged: reported.expunged, reported };
  });
  const lists: FileList[] = [];
  let [share, held, read] = [FILES_PER_EDITION, 0, 0];
  const trim = (): void => {
    const total = (): number => lists.reduce((sum, { rows }) => sum + Math.min(rows.length, share), 0);
    while ((held = total()) > FILES_IN_ALL && share > 1) share -= Math.ceil(share / 16);
    for (const { rows } of lists) rows.splice(share);
  };
  for await (const [{ reported }, files] of withFiles(store, pinned)) {
    if (!files || isFinding(files)) {
      reported.isUnreadable = true;
      continue;
    }
    const rows = files.slice(0, share).map((file) => rowOf(file, { ...reported, site }));
    reported.names = files.slice(0, Math.max(0, maxNames - read)).map(({ name }) => name);
    const sizeBytes = files.reduce((sum, file) => sum + file.sizeBytes, 0);
    reported.files = { manifestSha256: reported.edition.manifestSha256!, count: files.length, sizeBytes, rows };
    if (files.some(({ name }) => name === DESCRIPTOR_NAME)) reported.files.isDescribed = true;
    lists.push(reported.files);
    if ((held += rows.length) > 2 * Math.max(FILES_IN_ALL, lists.length)) trim();
    if ((read += files.length) >= maxFiles) break;
  }
  trim();
}

function rowOf(
  { name, path, sizeBytes, sha256, expunged }: EditionFile,
  { edition: { productId, id }, site }: { edition: ShownEdition; site?: Hosting },
): FileRow {
  const row: FileRow = { name, sizeBytes, sha256 };
  if (path !== `${editionFolder(productId, id)}/${name}`) row.path = path;
  if (expunged) row.isExpunged = true;
  else if (site?.hasLatest?.(productId, name)) row.hasLatest = true;
  return row;
}
