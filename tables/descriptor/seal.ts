/** Seals editions, and checks those that have a descriptor. With none, it loads no table code. */

import { counted } from "../../lib/base/counted.ts";
import { AnnalsError } from "../../lib/base/errors.ts";
import { fileNames, unnested } from "../../lib/format/manifest.ts";
import type { Store } from "../../lib/store/store.ts";
import type { Committed } from "../../lib/write/commit.ts";
import * as plain from "../../lib/write/seal.ts";
import type { DryRunOptions } from "../../lib/write/writer.ts";
import type { Inspection, NewEdition } from "./inspect.ts";
import { DESCRIPTOR_NAME } from "./name.ts";
import type { Problem } from "./problems.ts";

/** What to seal. `force` also accepts an edition that breaks its descriptor. */
export type SealOptions = Omit<plain.SealOptions, "inspect">;

/** What a seal did with one source, or would do. A new edition that has a descriptor has been inspected. */
export type SealedProduct = plain.SealedProduct & Partial<Inspection>;

/** What a seal did, or would do. */
export interface Sealed extends plain.Sealed {
  products: SealedProduct[];
}

/** The refusal of editions that break their descriptors. */
export class DescriptorError extends AnnalsError {
  constructor(readonly problems: (Problem & { product_id: string })[]) {
    const ids = [...new Set(problems.map(({ product_id }) => JSON.stringify(product_id)))];
    const what = `${counted(problems.length, "problem")} with their ${DESCRIPTOR_NAME}`;
    super(
      "refused",
      `Cannot seal ${ids.join(", ")}: the files have ${what}. Mend them or it, or accept them with --force.`,
    );
  }
}

/**
 * Makes a new edition of every source, all in one version, whether or not its files have changed.
 *
 * @example
 * ```ts
 * const { changes } = await seal(store, { sources: [{ productId: "retail", folder: "draft" }], actor });
 * ```
 */
export function seal(store: Store, options: SealOptions): Promise<Committed> {
  return plain.seal(store, { ...options, inspect: inspector(options) });
}

/**
 * Like {@link seal}, and passes over a source whose files the product has already, so that it is safe to repeat.
 *
 * @example
 * ```ts
 * const { committed } = await sealChanged(store, { sources: [{ productId: "retail", folder: "final" }], actor });
 * ```
 */
export async function sealChanged(store: Store, options: SealOptions & DryRunOptions): Promise<Sealed> {
  const found = new Map<string, Inspection>();
  const { committed, products } = await plain.sealChanged(store, { ...options, inspect: inspector(options, found) });
  for (const { product_id } of products.filter(({ removed }) => removed.includes(DESCRIPTOR_NAME))) {
    options.onNotice?.(`${product_id} had a ${DESCRIPTOR_NAME}, and these files have none, so they are not checked.`);
  }
  return { committed, products: products.map((product) => ({ ...product, ...found.get(product.product_id) })) };
}

function hasDescriptor({ files, inPlace }: NewEdition): boolean {
  return (inPlace ? fileNames(inPlace.manifest) : unnested(files.map(({ name }) => name))).includes(DESCRIPTOR_NAME);
}

/** Given `found`, it also compares each edition with the live one, and keeps the results there. */
function inspector(options: SealOptions, found?: Map<string, Inspection>): plain.SealOptions["inspect"] {
  return async (editions, history) => {
    const described = editions.filter(hasDescriptor);
    if (described.length === 0) return;
    const { checkEdition, revisedBy } = await import("./inspect.ts");
    const checked = [];
    for (const edition of described) {
      checked.push({ edition, descriptor: await checkEdition(history.store, edition, options) });
    }
    const problems = checked.flatMap(({ edition: { product_id }, descriptor }) =>
      descriptor.problems.map((problem) => ({ product_id, ...problem }))
    );
    if (problems.length > 0 && !options.force) throw new DescriptorError(problems);
    for (const { edition, descriptor } of checked) {
      found?.set(edition.product_id, { descriptor, tables: await revisedBy(history, edition, options) });
    }
  };
}
