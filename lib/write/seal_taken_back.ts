/** Refuses a new edition that would bring back what was taken back. Its files are often still where they came from. */

import { someNames } from "../base/counted.ts";
import { refused } from "../base/errors.ts";
import { isFinding } from "../base/findings.ts";
import { readOrNull } from "../chain/objects.ts";
import { editionName, referenceTo } from "../format/edition_id.ts";
import { type Expunction, expungedText, ofEdition } from "../format/expunged.ts";
import { decodeManifest, type EditionId, unnested } from "../format/manifest.ts";
import { manifestPath } from "../format/paths.ts";
import { instantUs, uuidAt } from "../format/time.ts";
import { hasPacks } from "../read/archive.ts";
import { editionKey } from "../read/changes.ts";
import { knownEditions } from "../read/editions.ts";
import type { History } from "../read/history.ts";
import { type EditionFile, filesIn, readManifest } from "../read/needs.ts";
import { listEditions } from "../read/summaries.ts";
import { childrenOf } from "../store/store.ts";
import type { Draft } from "./draft.ts";

const TABLE = /\.(csv|tsv|parquet|xlsx?|ods)(\.gz)?$/i;
const LOG = /(^|[/._-])logs?([/.]|$)/i;

/** A file of a new edition. It has no hash until it has been read. */
interface NewFile {
  name: string;
  sizeBytes: number;
  sha256?: string;
}

/** An edition that is about to be added. */
export interface Newcomer {
  product_id: string;
  /** The edition that readers would have without it. */
  previous: string | null;
  files: NewFile[];
  /** Gives a `sha256` to those of its files that have one of these sizes. */
  hash?(sizes: Set<number>): Promise<void>;
  /** How a refusal starts. */
  cannot: string;
}

/** What a catalog has taken back, as of one draft. Once an edition's manifest is gone, its files are not known. */
export class TakenBackCheck {
  #files = new Map<string, EditionFile[]>();

  /** A caller that has read a product's records can name all its editions that were `takenBack`, however old. */
  constructor(readonly history: History, readonly draft: Draft, readonly takenBack?: string[]) {}

  /** Refuses content that was expunged from any product, under whatever name it comes. */
  async checkExpunged(edition: Newcomer): Promise<void> {
    for (const expunction of this.draft.expunctions) {
      const gone = (await this.#filesOf(expunction)).filter(({ expunged }) => expunged === expunction);
      let back = await withContentOf(gone, edition);
      if (back.length === 0) continue;
      // What readers have already may go on in two cases. To expunge a whole edition takes its blameless files too. And an
      // edition that was sealed after the expunge, as its id shows, has had its --force.
      if (!expunction.paths || (edition.previous ?? "") > uuidAt(instantUs(expunction.at))) {
        back = without(back, (await this.#before(edition)).filter(({ expunged }) => !expunged));
      }
      if (back.length === 0) continue;
      const names = someNames(back.map(({ name }) => name));
      throw refused(
        `${edition.cannot}: the content of ${names} was in ${referenceTo(expunction)}, and was ` +
          `${expungedText(expunction)}. Leave it out with --exclude, or bring it back with --force.`,
      );
    }
  }

  /** Refuses an edition that has all that was new in one that readers had, and that was then taken from them. */
  async checkWithdrawn(edition: Newcomer): Promise<void> {
    const { product_id, cannot } = edition;
    for (const edition_id of this.takenBack ?? await this.#mayBeWithdrawn(edition)) {
      const files = await this.#filesOf({ product_id, edition_id });
      if (files.length === 0 || !await repeats(edition, { files, before: await this.#before(edition) })) continue;
      // The history may never have had the product: a seal that was killed leaves a folder too.
      const query = await this.draft.find(product_id) ? { productId: product_id } : {};
      const old = (await listEditions(this.history, query)).find((one) =>
        editionKey(one) === editionKey({ product_id, edition_id })
      );
      // One that never left the queue may be sealed again, and a restore takes nothing back on purpose.
      if (!old?.live.length || old.lost || (!old.withdrawn && old.state !== null)) continue;
      const { at, actor, reason } = old.withdrawn ?? {};
      const how = at
        ? `was withdrawn${actor ? ` by ${actor}` : ""} at ${at}${reason ? `: ${reason}` : ""}`
        : `a correction took back at ${old.live.at(-1)?.until}`;
      throw refused(
        `${cannot}: it has the data of the edition ${editionName(old)}, which ${how}. If that is right after all, ` +
          "add --force.",
      );
    }
  }

  /** Those that the leaf calls withdrawn, and newer ones that have left it. To ask the records would slow every seal. */
  async #mayBeWithdrawn({ product_id, previous }: Newcomer): Promise<string[]> {
    const { store } = this.history;
    const entries = (await this.draft.find(product_id))?.entries ?? [];
    const inLeaf = new Set(entries.map(({ edition_id }) => edition_id));
    const stored = await childrenOf(store, `products/${product_id}`);
    return [
      ...entries.filter(({ state }) => state === "withdrawn").map(({ edition_id }) => edition_id),
      ...stored.filter(({ name, isFolder }) => isFolder && name > (previous ?? "") && !inLeaf.has(name))
        .map(({ name }) => name),
    ];
  }

  /** The files that readers would have without a new edition. */
  async #before({ product_id, previous }: Newcomer): Promise<EditionFile[]> {
    return previous === null ? [] : await this.#filesOf({ product_id, edition_id: previous });
  }

  async #filesOf(id: EditionId): Promise<EditionFile[]> {
    const key = editionKey(id);
    const expunged = ofEdition(this.draft.expunctions, id);
    const files = this.#files.get(key) ?? await this.#plainFiles(id, expunged) ??
      (expunged.length > 0 ? await this.#packedFiles(id, expunged) : []);
    this.#files.set(key, files);
    return files;
  }

  /** The manifest is taken on trust, since its hash may be only in the records. */
  #plainFiles(id: EditionId, expunged: Expunction[]): Promise<EditionFile[] | null> {
    const path = manifestPath(id.product_id, id.edition_id);
    return readOrNull(this.history.store, path, (bytes) => filesIn(decodeManifest(bytes, id), { expunged }));
  }

  async #packedFiles({ product_id, edition_id }: EditionId, expunged: Expunction[]): Promise<EditionFile[]> {
    const { store } = this.history;
    const known = await hasPacks(store, product_id) ? await knownEditions(this.history, product_id) : [];
    const entry = known.find((one) => one.edition_id === edition_id)?.entry;
    const manifest = entry && await readManifest(store, { ...entry, product_id });
    return manifest && !isFinding(manifest) ? filesIn(manifest, { expunged }) : [];
  }
}

/** Those of `files` whose content none of `others` has. An empty file has no content. */
function without<F extends NewFile>(files: F[], others: NewFile[]): F[] {
  const hashes = new Set(others.map(({ sha256 }) => sha256));
  return files.filter(({ sha256, sizeBytes }) => sizeBytes > 0 && !hashes.has(sha256));
}

/** The files of a new edition that have the content of one of `old`. */
async function withContentOf(old: EditionFile[], { files, hash }: Newcomer): Promise<NewFile[]> {
  await hash?.(new Set(old.map(({ sizeBytes }) => sizeBytes)));
  return without(files, without(files, old));
}

/** Whether a new edition has all that `files` add to `before`. If they only drop or rename, it must be just like them. */
async function repeats(
  edition: Newcomer,
  { files, before }: { files: EditionFile[]; before: EditionFile[] },
): Promise<boolean> {
  // A job writes a new log or time stamp on each run, so where there are tables, only they say whether it is the same.
  const news = without(files, before);
  const notLogs = news.filter(({ name }) => !LOG.test(name));
  const added = [notLogs.filter(({ name }) => TABLE.test(name)), notLogs].find(({ length }) => length > 0) ?? news;
  const back = await withContentOf(added.length > 0 ? added : files, edition);
  if (added.length > 0) return without(added, back).length === 0;
  const outline = (some: NewFile[]): string =>
    unnested(some.map(({ name }) => name)).map((name, i) => `${some[i]?.sha256} ${name}`).sort().join("\n");
  return outline(edition.files) === outline(files) && outline(files) !== outline(before);
}
