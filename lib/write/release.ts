/** Makes embargoed editions live: one by name, or all that are due. */

import { isRefusal } from "../base/errors.ts";
import { type Edition, productsOf } from "../chain/entries.ts";
import { editionKey } from "../read/changes.ts";
import type { History } from "../read/history.ts";
import { nowUs } from "../store/clock.ts";
import { OverlayStore } from "../store/overlay.ts";
import type { Store } from "../store/store.ts";
import { commitChecked, FileCheck, lookAhead } from "./checked.ts";
import { commitLocked, type Committed, made } from "./commit.ts";
import type { Draft } from "./draft.ts";
import type { ProductOptions } from "./events.ts";
import { Past } from "./past.ts";
import { breaches } from "./structures.ts";
import {
  checkDue,
  dueEditions,
  isDue,
  namedReleaseMoves,
  type Product,
  type Refusal,
  releaseMoves,
} from "./transitions.ts";
import { type DryRunOptions, withLock } from "./writer.ts";

/** What {@link releaseDue} did. */
export interface Released {
  /** Oldest first. There are several only if one product had several editions due, since each goes live in turn. */
  versions: Committed[];
  /** The editions that are due, and stay embargoed. */
  refused: Refusal[];
}

const dueIn = (products: Product[], atUs: number): Edition[] =>
  products.flatMap((product) => dueEditions(product, atUs).map((entry) => ({ ...entry, product_id: product.id })));

/**
 * Makes an embargoed edition live, whatever its release time: the one named, or the product's only one.
 *
 * @example
 * ```ts
 * await setEmbargo(store, { embargo: true, actor });
 * await seal(store, { sources: [{ productId: "retail", folder: "draft" }], actor });
 * await release(store, { productId: "retail", actor });
 * ```
 */
export function release(
  store: Store,
  options: ProductOptions & DryRunOptions & { editionId?: string },
): Promise<Committed> {
  const { productId, editionId } = options;
  return commitChecked(store, options, async (draft, history, files) => {
    draft.move(productId, await namedReleaseMoves(await draft.product(productId), new Past(history), editionId));
    await files.require(draft.incoming(), `release ${JSON.stringify(productId)}`);
    return "release";
  }).then(made);
}

/**
 * Releases every edition whose time has come, earliest first. One that is refused does not stop the others.
 *
 * @example
 * ```ts
 * console.log(await releaseDue(store, { actor }));
 * ```
 */
export async function releaseDue(catalog: Store, options: DryRunOptions): Promise<Released> {
  const files = new FileCheck(catalog, options);
  // Each round builds on the version before, so a dry run makes its versions in memory.
  const store = options.dryRun ? new OverlayStore(catalog) : catalog;
  const productIds = await lookAhead(catalog, options, async (draft) => {
    const atUs = await nowUs(store, options);
    const due = (await draft.content.editions({ state: "embargoed" })).filter((edition) => isDue(edition, atUs));
    await files.learn(due);
    return productsOf(due);
  });
  const released: Released = { versions: [], refused: [] };
  if (productIds?.length === 0) return released;

  let isMoreDue = true;
  const round = async (draft: Draft, history: History): Promise<string | null> => {
    const due = dueIn(await draft.products(productIds ?? undefined), await nowUs(store, options));
    released.refused = await releaseFirsts(draft, { due, history, files });
    const count = draft.incoming().length;
    isMoreDue = count > 0 && count < due.length;
    return count > 0 ? "release" : null;
  };
  await withLock(store, options, async () => {
    while (isMoreDue) {
      const committed = await commitLocked(store, options, round).catch((error) => {
        for (const { record } of options.dryRun ? [] : released.versions) {
          options.onNotice?.(`Version ${record.seq} was committed.`);
        }
        throw error;
      });
      if (committed) released.versions.push(committed);
    }
  });
  return released;
}

/** For each product and schema version, makes live the first of `due` that the rules allow. Returns those refused. */
async function releaseFirsts(
  draft: Draft,
  { due, history, files }: { due: Edition[]; history: History; files: FileCheck },
): Promise<Refusal[]> {
  const past = new Past(history);
  const refusals = new Map<string, Refusal>();
  for (;;) {
    const taken = new Set<string>();
    for (const edition of due) {
      const { product_id, edition_id, schema_version } = edition;
      const place = JSON.stringify([product_id, schema_version]);
      if (taken.has(place) || refusals.has(editionKey(edition))) continue;
      try {
        const product = await draft.product(product_id);
        await checkDue(product, edition, past);
        const moves = await releaseMoves(product, edition, past);
        await files.require([edition], `release ${JSON.stringify(product_id)}`);
        draft.move(product_id, moves);
        taken.add(place);
      } catch (error) {
        if (!isRefusal(error)) throw error;
        refusals.set(editionKey(edition), { product_id, edition_id, message: error.message });
      }
    }
    // Leaving one edition out can make another break a rule that spans products, so the rest are judged again.
    const broken = await breaches(history.store, draft);
    if (broken.length === 0) return [...refusals.values()];
    for (const refusal of broken) refusals.set(editionKey(refusal), refusal);
    draft.goBackTo(draft.content);
  }
}
