/** StatCat's rules that span products: a data edition must agree with the structure editions that it was built from. */

import { mapConcurrent } from "../base/concurrent.ts";
import { refused } from "../base/errors.ts";
import { isFinding, summarise } from "../base/findings.ts";
import type { Edition } from "../chain/entries.ts";
import { shortId } from "../format/edition_id.ts";
import { FILES_SCHEMA } from "../format/manifest.ts";
import { isObject } from "../format/shape.ts";
import { editionKey } from "../read/changes.ts";
import { readManifest } from "../read/needs.ts";
import type { Store } from "../store/store.ts";
import type { Draft } from "./draft.ts";
import { isActive, type Product, type Refusal } from "./transitions.ts";

/** An edition's copy of a code list or the like. A cut has only part of it, and the fingerprint of the whole. */
interface Artefact {
  edition: Edition;
  urn: string;
  fingerprint: string;
  isCut: boolean;
}

const nameOf = ({ product_id, edition_id, state }: Edition): string =>
  `the ${state} edition ${shortId(edition_id)} of ${JSON.stringify(product_id)}`;

const isLive = ({ edition }: Artefact): boolean => edition.state === "live";

function copyOf(edition: Edition, urn: unknown, stated: unknown): Artefact[] {
  if (!isObject(stated)) return [];
  const { fingerprint, partial, partial_of } = stated;
  const whole = partial_of ?? (partial ? null : fingerprint);
  return typeof urn === "string" && typeof whole === "string"
    ? [{ edition, urn, fingerprint: whole, isCut: partial_of != null }]
    : [];
}

async function copiesInManifest(store: Store, edition: Edition): Promise<Artefact[]> {
  if (edition.schema_version === FILES_SCHEMA) return [];
  const manifest = await readManifest(store, edition);
  if (isFinding(manifest)) throw refused(`Cannot check the rules that span products: ${summarise([manifest])}`);
  const listed = Array.isArray(manifest.artefacts) ? manifest.artefacts.filter(isObject) : [];
  return listed.flatMap((artefact) => copyOf(edition, artefact.urn, artefact));
}

/** What some editions hold. A leaf entry that lists its artefacts saves reading the manifest. */
async function copiesIn(store: Store, editions: (Edition & { artefacts?: unknown })[]): Promise<Artefact[]> {
  const copiesInOne = async (edition: typeof editions[number]): Promise<Artefact[]> =>
    isObject(edition.artefacts)
      ? Object.entries(edition.artefacts).flatMap(([urn, stated]) => copyOf(edition, urn, stated))
      : await copiesInManifest(store, edition);
  return (await mapConcurrent(editions, store.concurrency, copiesInOne)).flat();
}

function editionsOfKind(products: Product[], kind: string): Edition[] {
  return products.filter((product) => product.kind === kind)
    .flatMap(({ id, entries }) => entries.map((entry) => ({ ...entry, product_id: id })));
}

function wholeByUrn(copies: Artefact[]): Map<string, Artefact[]> {
  return Map.groupBy(copies.filter(({ isCut }) => !isCut), ({ urn }) => urn);
}

/** The editions that a draft makes live or embargoed against the rules, each with the first rule that it breaks. */
export async function breaches(store: Store, draft: Draft): Promise<Refusal[]> {
  const incoming = await mapConcurrent(draft.incoming(), store.concurrency, (one) => copiesInManifest(store, one));
  if (incoming.every((copies) => copies.length === 0)) return [];
  const products = await draft.products();
  const structureIds = new Set(products.filter(({ kind }) => kind === "structure").map(({ id }) => id));
  const homes = wholeByUrn(await copiesIn(store, editionsOfKind(products, "structure").filter(isActive)));
  let inLiveData: Map<string, Artefact[]> | undefined;

  const broken = async (copy: Artefact): Promise<string | undefined> => {
    const { edition, urn, fingerprint, isCut } = copy;
    const isOther = (other: Artefact): boolean => other.edition.product_id !== edition.product_id;
    const atHome = homes.get(urn) ?? [];
    if (structureIds.has(edition.product_id)) {
      const rival = atHome.find((other) => isLive(copy) && !isCut && isLive(other) && isOther(other));
      return rival && `${nameOf(rival.edition)} is the home of ${urn} already (structure-home)`;
    }
    if (isCut || atHome.length > 0) {
      const same = atHome.filter((other) => other.fingerprint === fingerprint);
      const [first] = same;
      if (!first) return `no live or embargoed structure edition has its ${urn} (full-artefacts)`;
      if (!isLive(copy) || same.some(isLive)) return;
      return `its ${urn} comes from ${nameOf(first.edition)}, which must be released first (publish-order)`;
    }
    if (!isLive(copy)) return;
    inLiveData ??= wholeByUrn(
      await copiesIn(store, editionsOfKind(products, "data").filter(({ state }) => state === "live")),
    );
    const rival = inLiveData.get(urn)?.find((other) => isOther(other) && other.fingerprint !== fingerprint);
    return rival && `its ${urn} differs from that of ${nameOf(rival.edition)} (full-artefacts)`;
  };

  const found: Refusal[] = [];
  for (const copies of incoming) {
    for (const copy of copies) {
      const why = await broken(copy);
      if (!why) continue;
      const { product_id, edition_id, state } = copy.edition;
      const name = `${shortId(edition_id)} of ${JSON.stringify(product_id)}`;
      found.push({ product_id, edition_id, message: `Cannot make the edition ${name} ${state}: ${why}` });
      break;
    }
  }
  return found;
}

/** Throws unless a draft keeps the rules. */
export async function checkStructures(store: Store, draft: Draft): Promise<void> {
  const found = await breaches(store, draft);
  if (found.length > 0) throw refused(found.map(({ message }) => message).join("; "));
}

/** The keys of the structure editions, no longer live, that a live or embargoed data edition has cut something from. */
export async function citedStructures(store: Store, products: Product[]): Promise<Set<string>> {
  const old = editionsOfKind(products, "structure").filter((edition) => !isActive(edition));
  if (old.length === 0) return new Set();
  const keyOf = ({ urn, fingerprint }: Artefact): string => `${fingerprint} ${urn}`;
  const held = await copiesIn(store, editionsOfKind(products, "data").filter(isActive));
  const cuts = new Set(held.filter(({ isCut }) => isCut).map(keyOf));
  const cited = cuts.size === 0 ? [] : (await copiesIn(store, old)).filter((it) => !it.isCut && cuts.has(keyOf(it)));
  return new Set(cited.map(({ edition }) => editionKey(edition)));
}
