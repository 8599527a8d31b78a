/** What the portal depends on besides the copy's versions, and what the last run left. It loads no page code. */

import { formatVerifier, type Verifier } from "../../lib/anchor/keys.ts";
import { usage } from "../../lib/base/errors.ts";
import { VERSION } from "../../lib/base/version.ts";
import { exists } from "../../lib/chain/objects.ts";
import { type DerivedList, UNFINISHED_PATH } from "../../lib/format/derived.ts";
import { aboutOf, siteAddress, siteWordsIn } from "../../lib/format/description.ts";
import type { Root } from "../../lib/format/root.ts";
import { readList } from "../../lib/read/derived.ts";
import type { Store } from "../../lib/store/store.ts";
import type { Portal } from "../portal/model.ts";
import type { ProductSummary } from "./product.ts";

/** When any of these changes, every page is made again. */
export interface Settings {
  /** The release of annals. One release does not read another's memos. */
  program: string;
  portal: Portal;
  /** The address that `--url` last gave. It stands for later runs, unless the description has one. */
  givenUrl: string | null;
}

/** What the site's list keeps for the next run. */
export interface SiteMemo {
  settings: Settings;
  /** How many expunctions the pages have heeded. */
  expunged: number;
  products: ProductSummary[];
}

/** What the last run left. It has no list if it was the first, or if that cannot be read. */
export interface LastRun {
  hash: string | null;
  list: DerivedList | null;
  memo: SiteMemo | null;
  /** Whether a later one was cut short. */
  isUnfinished: boolean;
}

export async function readLastRun(store: Store, hash: string | null): Promise<LastRun> {
  const list = hash === null ? null : await readList(store, hash);
  const memo = list?.memo as SiteMemo | undefined;
  return { hash, list, memo: memo?.settings ? memo : null, isUnfinished: await exists(store, UNFINISHED_PATH) };
}

/** The address that `--url` gives. An empty one takes back the last. */
export function checkedUrl(url: string): string | null {
  const address = siteAddress(url);
  if (address !== null || url === "") return address;
  throw usage(`Cannot use --url ${url}: give the site's address, such as https://data.example.org/`);
}

/** The settings of this run. Of the source's description, only the `site` object is read. */
export function settingsOf(
  { root, described, last }: { root: Root; described: string | undefined; last: LastRun },
  { url, signer }: { url?: string; signer?: Verifier },
): Settings {
  const words = siteWordsIn(described);
  const givenUrl = url === undefined ? last.memo?.settings.givenUrl ?? null : checkedUrl(url);
  const verifierKey = signer ? formatVerifier(signer) : null;
  const portal = { ...aboutOf(root), ...words, url: (url ? givenUrl : words.url) ?? givenUrl, verifierKey };
  return { program: VERSION, portal, givenUrl };
}

export const isSameSettings = (a: Settings, b: Settings): boolean => JSON.stringify(a) === JSON.stringify(b);
