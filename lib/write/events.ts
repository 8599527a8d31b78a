/** The operations that each make one version, and need no file of their own. */

import { isDamage, refused } from "../base/errors.ts";
import { productsOf } from "../chain/entries.ts";
import { Snapshot } from "../chain/snapshot.ts";
import type { Member } from "../format/block.ts";
import { inSections, withPublicSite } from "../format/description.ts";
import { editionName, shortId } from "../format/edition_id.ts";
import { withExpunctions, withExpunged } from "../format/expunged.ts";
import { MAX_DEPTH, parseJson, pretty, withPlainStrings } from "../format/json.ts";
import { EDITIONS, type Entry } from "../format/leaf.ts";
import type { EditionId } from "../format/manifest.ts";
import { isObject } from "../format/shape.ts";
import { selectRecords } from "../read/chain.ts";
import { editionKey } from "../read/changes.ts";
import type { History } from "../read/history.ts";
import type { Store } from "../store/store.ts";
import { commitChecked } from "./checked.ts";
import { commit, type Committed, made, type Transition } from "./commit.ts";
import { Past } from "./past.ts";
import { citedStructures } from "./structures.ts";
import {
  reinstateMoves,
  RETIRABLE,
  retireMoves,
  retireOlderMoves,
  rollbackMoves,
  withdrawMoves,
} from "./transitions.ts";
import type { WriteOptions } from "./writer.ts";

/** Options that name a product. */
export interface ProductOptions extends WriteOptions {
  productId: string;
}

/** Options that name an edition. */
export interface EditionOptions extends ProductOptions {
  editionId: string;
}

/**
 * Withdraws the live edition, and brings back one that has been live: `to`, or the last to be superseded.
 *
 * @example
 * ```ts
 * await rollback(store, { productId: "retail", actor, reason: "Wrong weights" });
 * ```
 */
export function rollback(
  store: Store,
  options: ProductOptions & { to?: string; ifLive?: string },
): Promise<Committed> {
  const { productId } = options;
  return commitChecked(store, options, async (draft, history, files) => {
    const product = await draft.product(productId);
    draft.move(productId, await rollbackMoves(product, { ...options, past: new Past(history) }));
    draft.checkNoneExpunged();
    await files.require(draft.incoming(), `roll back ${JSON.stringify(productId)}`);
    return "rollback";
  }).then(made);
}

/**
 * Withdraws an embargoed edition, or a live one that has none to go back to.
 *
 * @example
 * ```ts
 * await setEmbargo(store, { embargo: true, actor });
 * await seal(store, { sources: [{ productId: "retail", folder: "draft" }], actor });
 * const pending = await findEdition(await History.open(store), { productId: "retail", ref: "pending" });
 * await withdraw(store, { productId: "retail", editionId: pending.edition_id, actor });
 * ```
 */
export function withdraw(store: Store, options: EditionOptions): Promise<Committed> {
  const { productId, editionId } = options;
  return commit(store, options, async (draft, history) => {
    draft.move(productId, await withdrawMoves(await draft.product(productId), editionId, new Past(history)));
    return "withdraw";
  }).then(made);
}

/**
 * Turns a superseded or withdrawn edition into a tombstone. Its files stay.
 *
 * @example
 * ```ts
 * const { edition_id } = await findEdition(history, { productId: "retail", ref: "previous" });
 * await retire(store, { productId: "retail", editionId: edition_id, actor });
 * await reinstate(store, { productId: "retail", editionId: edition_id, actor });
 * ```
 */
export function retire(store: Store, options: EditionOptions): Promise<Committed> {
  const { productId: product_id, editionId: edition_id } = options;
  return commit(store, options, async (draft) => {
    const product = await draft.product(product_id);
    const moves = retireMoves(product, edition_id);
    const cited = product.kind === "structure" ? await citedStructures(store, await draft.products()) : null;
    if (cited?.has(editionKey({ product_id, edition_id }))) {
      throw refused(`Cannot retire ${shortId(edition_id)}: a live or embargoed data edition was cut from it`);
    }
    draft.move(product_id, moves);
    return "retire";
  }).then(made);
}

/**
 * The transition that retires every edition superseded or withdrawn before `beforeUs`, except cited structures. It
 * looks only at the products that have such an edition at `history`'s head, so that few leaves are read under the lock.
 */
export async function retireOlder(history: History, beforeUs: number): Promise<Transition> {
  const ids = productsOf(await (await history.snapshot()).editions({ state: RETIRABLE, changedBeforeUs: beforeUs }));
  return async (draft, { store }) => {
    const products = await draft.products(ids);
    const hasStructure = products.some(({ kind }) => kind === "structure");
    const cited = await citedStructures(store, hasStructure ? await draft.products() : []);
    let retired = 0;
    for (const product of products) {
      const moves = retireOlderMoves(product, beforeUs)
        .filter(({ edition_id }) => !cited.has(editionKey({ product_id: product.id, edition_id })));
      draft.move(product.id, moves);
      retired += moves.length;
    }
    return retired > 0 ? "retire" : null;
  };
}

/** Brings a retired edition back, if its manifest and files are still what the history says. */
export function reinstate(store: Store, options: EditionOptions): Promise<Committed> {
  const { productId: product_id, editionId: edition_id } = options;
  return commitChecked(store, options, async (draft, history, files) => {
    const product = await draft.product(product_id);
    const moves = await reinstateMoves(product, edition_id, new Past(history));
    const entry = await lastEntry(history, { product_id, edition_id });
    const edition = withExpunged({ ...entry.value, product_id }, draft.expunctions);
    await files.unpack([edition]);
    await files.require([edition], `reinstate an edition of ${JSON.stringify(product_id)}`);
    draft.putEntries(product_id, [entry]);
    draft.move(product_id, moves);
    return "reinstate";
  }).then(made);
}

/** The entry that an edition had before it left its leaf. */
async function lastEntry(history: History, id: EditionId): Promise<Member<Entry>> {
  for await (const [, { previous, changes }] of selectRecords(history, { productId: id.product_id })) {
    const change = changes.find(({ product_id }) => product_id === id.product_id);
    if (!previous || !change?.entries.some(({ edition_id }) => edition_id === id.edition_id)) continue;
    const before = await Snapshot.open(history.store, { id: previous, lineage: history.lineageOf(previous) });
    const entry = (await before.leaf(id.product_id))?.block(EDITIONS).get(id.edition_id);
    if (entry) return entry;
  }
  const why = "it was retired before the history starts, so no record has its manifest's hash";
  throw refused(`Cannot reinstate ${editionName(id)}: ${why}`);
}

/**
 * Turns the embargo on or off. Null if it is so already.
 *
 * @example
 * ```ts
 * await setEmbargo(store, { embargo: true, actor });
 * ```
 */
export function setEmbargo(store: Store, options: WriteOptions & { embargo: boolean }): Promise<Committed | null> {
  return commit(store, options, (draft) => {
    if (draft.embargo === options.embargo) return null;
    draft.embargo = options.embargo;
    return "embargo-change";
  });
}

/**
 * Replaces the catalog's description with a JSON object, keeping its numbers and order. Null if it is so already.
 *
 * @example
 * ```ts
 * await describe(store, { json: '{"title": "Regional statistics"}', actor });
 * ```
 */
export async function describe(store: Store, options: WriteOptions & { json: string }): Promise<Committed | null> {
  try {
    if (!isObject(parseJson(options.json, MAX_DEPTH - 2))) {
      throw refused("Cannot describe the catalog: the description must be a JSON object");
    }
  } catch (error) {
    throw isDamage(error) ? refused(`Cannot use the description: ${error.message}`) : error;
  }
  JSON.parse(options.json, (key, value) => {
    const isBroken = [key, value].some((text) => typeof text === "string" && /\p{Surrogate}/u.test(text));
    if (isBroken || value === Infinity || value === -Infinity) {
      const why = "has half a character or too large a number, which other readers refuse";
      throw refused(`Cannot use the description: ${JSON.stringify(key)} ${why}`);
    }
    return value;
  });
  const extensions = withPublicSite(inSections(pretty(withPlainStrings(options.json), 1)));
  return await commit(store, options, (draft) => {
    // A description that was read from the newest root may come back with the list as it was.
    const listed = JSON.stringify(JSON.parse(extensions).annals?.expunged ?? draft.expunctions);
    if (listed !== JSON.stringify(draft.expunctions)) {
      throw refused('Cannot use the description: only "annals expunge" writes "expunged"');
    }
    if (withExpunctions(draft.extensions, []) === withExpunctions(extensions, [])) return null;
    draft.extensions = extensions;
    return "describe";
  });
}
