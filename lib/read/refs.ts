/** How people name editions: `PRODUCT`, or `PRODUCT@REF`. */

import { type AnnalsError, damaged, refused, usage } from "../base/errors.ts";
import { shellWord } from "../base/escape.ts";
import { isFinding, stopAtErrors } from "../base/findings.ts";
import { expunctionsOf, withExpunged } from "../format/expunged.ts";
import { editionName, referenceTo, shortId } from "../format/edition_id.ts";
import { claimField, type ImportedClaim } from "../format/imported.ts";
import { type Entry, labelOf } from "../format/leaf.ts";
import { type EditionId, FILES_SCHEMA } from "../format/manifest.ts";
import { shortName, type VersionId } from "../format/paths.ts";
import { hasLostFiles } from "../format/published.ts";
import { RETIRED_STATE } from "../format/record.ts";
import { PRODUCTS } from "../format/root.ts";
import { isLost, type KnownEdition, knownEditions } from "./editions.ts";
import type { History } from "./history.ts";
import { ImportedPast } from "./imported_past.ts";
import { liveBefore } from "./live_spans.ts";
import { type PinnedEdition, readManifest } from "./needs.ts";
import type { When } from "./when.ts";

/** Fewer characters would match some id by chance, and so pass a mistyped label for another edition. */
const MIN_PART = 4;

/** A product, and perhaps one of its editions, as the user named them. */
export interface Reference {
  productId: string;
  /** `live`, `previous`, `pending`, a label, or the start or end of an id. Without one, the live edition is meant. */
  ref?: string;
}

/** The edition that a {@link Reference} names. */
export interface FoundEdition extends PinnedEdition {
  label: string | null;
  /** Null if a correction or a restore has taken it out. */
  state: string | null;
  /** Its state before it was retired or taken out, if it has been. */
  lastState?: string;
  /** Present if it was imported. */
  imported?: ImportedClaim;
}

type Candidate = EditionId & { entry: Entry | null; state: string | null; transits?: KnownEdition["transits"] };

/** Splits `PRODUCT[@REF]`. Both parts can hold `@`, so the longest start that is a product's id is the product. */
export async function parseReference(history: History, text: string): Promise<Reference> {
  const readings: Reference[] = [{ productId: text }];
  for (let at = text.length; (at = text.lastIndexOf("@", at - 1)) > 0;) {
    readings.push({ productId: text.slice(0, at), ref: text.slice(at + 1) });
  }
  if (!readings[1]) return { productId: text };
  let reading = readings.find(({ productId }) => history.head.root().block(PRODUCTS).get(productId));
  if (!reading) {
    const known = new Set((await knownEditions(history)).map(({ product_id }) => product_id));
    reading = readings.find(({ productId }) => known.has(productId)) ?? readings[1];
  }
  if (reading.ref === "") throw usage(`Cannot read ${JSON.stringify(text)}: a label or an id must follow the "@"`);
  return reading;
}

/** The error for a product that a version does not have. */
export function noSuchProduct(productId: string, version: VersionId): AnnalsError {
  const where = `in version ${shortName(version)}`;
  return refused(`Cannot find the product ${JSON.stringify(productId)} ${where}. "annals ls CATALOG" lists them.`);
}

/**
 * The edition that a reference names, now or `at` some version. It may have been retired.
 *
 * @example
 * ```ts
 * const then = await findEdition(history, { productId: "retail", at: parseWhen("2025-03-31") });
 * ```
 */
export async function findEdition(history: History, wanted: Reference & { at?: When }): Promise<FoundEdition> {
  const { product_id, edition_id, entry, state, transits = [] } = await pick(history, wanted);
  const cannot = (why: string): AnnalsError =>
    refused(`Cannot read ${referenceTo({ product_id, edition_id })}: ${why}`);
  if (!entry) throw cannot("it was retired before the history starts, so no record has its manifest's hash");
  if (hasLostFiles(entry)) throw cannot("its files were gone before it was published");
  const lost = isLost({ transits });
  if (lost || isCollectable({ state, schema_version: entry.schema_version })) {
    const manifest = await readManifest(history.store, { ...entry, product_id });
    if (isFinding(manifest) && manifest.code === "manifest-missing") {
      if (lost) throw cannot("it was lost in a restore, files and all");
      throw cannot("it is no longer in use, and its folder has been deleted");
    }
  }
  const found = { product_id, edition_id, label: labelOf(entry), state, manifest_sha256: entry.manifest_sha256 };
  // What has been expunged since is gone from older versions too.
  return withExpunged(
    { ...found, ...claimField(entry), ...entry.state !== state && { lastState: entry.state } },
    expunctionsOf((history.whole ?? history).head.root()),
  );
}

/** The edition that was live before `edition` last was. For one that has never been live, it is the last that was. */
export async function editionBefore(history: History, edition: FoundEdition, at?: When): Promise<FoundEdition> {
  const productId = edition.product_id;
  const before = await liveBeforeAt(history, { productId, editionId: edition.edition_id, at });
  if (!before) throw refused(`Cannot compare ${referenceTo(edition)} with an earlier edition: none was live before it`);
  return await findEdition(history, { productId, ref: before.edition_id });
}

/** A date can be earlier than the version that imported an edition, so only a version's number limits the records. */
async function liveBeforeAt(
  history: History,
  { productId, editionId, at }: { productId: string; editionId?: string; at?: When },
): Promise<KnownEdition | undefined> {
  const last = at && "seq" in at ? (await history.product(productId, at)).id : undefined;
  const endUs = at && "endUs" in at ? at.endUs : Infinity;
  return liveBefore(await knownEditions(history, productId, last), editionId, endUs);
}

/** Whether StatCat's collector may have deleted an edition. `verify` knows more closely. */
export function isCollectable(
  { state, schema_version }: { state: string | null; schema_version: string | null },
): boolean {
  return (state === null || state === RETIRED_STATE) && schema_version !== FILES_SCHEMA;
}

/** The whole id of the edition that a reference names now. */
export async function findEditionId(history: History, wanted: Reference): Promise<string> {
  return (await pick(history, wanted)).edition_id;
}

async function pick(history: History, { productId, ref = "live", at }: Reference & { at?: When }): Promise<Candidate> {
  const { isBehind, source } = history.head;
  if (isBehind) throw damaged(`Cannot find ${productId}@${ref}: the newest version is damaged. ${source.advice}`);
  const past = await ImportedPast.at(history, { when: at, productId });
  const recorded = past.isBeforeHistory ? null : await history.product(productId, at);
  stopAtErrors(recorded?.damage ?? [], `find ${productId}@${ref}`, source.advice);
  const inLeaf = past.editions.length > 0 ? past.over(recorded?.editions ?? []) : recorded?.editions;
  const then = recorded ? `version ${shortName(recorded.id)}` : at?.text;
  const current = (inLeaf ?? []).map((entry): Candidate => ({ ...entry, entry }));
  const cannot = (why: string): AnnalsError => refused(`Cannot find ${productId}@${ref}: ${why}`);
  const only = (matches: Candidate[]): Candidate => {
    if (matches[0] && matches.length === 1) return matches[0];
    const names = matches.map(({ edition_id, entry }) => editionName({ edition_id, label: labelOf(entry) }));
    throw cannot(`it could be any of ${names.join(", ")}. Name one of them.`);
  };

  if (ref === "live") {
    if (recorded && !inLeaf) throw noSuchProduct(productId, recorded.id);
    const live = current.filter(({ state }) => state === "live");
    if (live.length === 0) throw cannot(`no edition is live ${recorded ? "in" : "at"} ${then}`);
    return only(live);
  }

  // A whole id, a label or a short id that matches in the leaf is enough. Part of an id may also match an edition that
  // has left the leaf, so for that the records are read too.
  const part = ref.toLowerCase();
  const tests = [
    ({ edition_id }: Candidate) => edition_id === ref,
    ({ entry }: Candidate) => labelOf(entry) === ref,
    ({ edition_id }: Candidate) => shortId(edition_id) === ref,
    ({ edition_id: id }: Candidate) => ref.length >= MIN_PART && (id.startsWith(part) || id.endsWith(part)),
  ];
  const best = (editions: Candidate[], by: typeof tests): Candidate[] | undefined =>
    by.map((test) => editions.filter(test)).find((matches) => matches.length > 0);
  const printed = best(current, tests.slice(0, -1));
  if (printed) return only(printed);

  const known = recorded ? await knownEditions(history, productId, recorded.id) : [];
  if (recorded && known.length === 0 && !inLeaf) throw noSuchProduct(productId, recorded.id);
  const ids = new Set(current.map(({ edition_id }) => edition_id));
  const matches = best([...known.filter(({ edition_id }) => !ids.has(edition_id)), ...current], tests);
  if (matches) return only(matches);
  if (ref === "pending") {
    const waiting = current.filter(({ state }) => state === "embargoed");
    if (waiting.length === 0) throw cannot("no edition waits for release");
    return only(waiting);
  }
  if (ref === "previous") {
    const live = current.find(({ state }) => state === "live");
    const previous = await liveBeforeAt(history, { productId, editionId: live?.edition_id, at });
    if (!previous) throw cannot(`no ${live ? "other " : ""}edition has been live`);
    return previous;
  }
  throw cannot(
    `no edition ${at ? `up to ${then} ` : ""}has that label, or an id that starts or ends ` +
      `so (with ${MIN_PART} characters or more). "annals ls CATALOG ${shellWord(productId)}" lists them.`,
  );
}
