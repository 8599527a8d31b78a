/** Copies the source's packs into a mirror. */

import { present } from "../base/assert.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import { sized } from "../base/content.ts";
import { type Finding, finding, isFinding, orFinding } from "../base/findings.ts";
import { expunctionsOf } from "../format/expunged.ts";
import { ARCHIVE_FOLDER, packPath } from "../format/paths.ts";
import { RETIRED, type Root } from "../format/root.ts";
import { byProduct, unpackedBytes } from "../maintain/by_product.ts";
import { packChunks, ProductPacks } from "../maintain/product_packs.ts";
import { Archive, archivedProducts, readPackList, storedPackNames } from "../read/archive.ts";
import { readHead } from "../sources/head.ts";
import { createAll } from "../store/store.ts";
import type { Run } from "./mirror.ts";

/** The source has expunged something since this round read its history, so its packs may not match. A new round can go on. */
export class Overtaken extends Error {}

/** The products whose packs may have changed. A new pack shows in a plan, which marks the copies that it makes redundant. */
async function productsOf({ source, log, isFullCopy }: Run, root: Root): Promise<Set<string>> {
  if (isFullCopy && source.canList) return new Set(await archivedProducts(source));
  const paths = log.expiries.flatMap(({ plan }) => [...plan.marks, ...plan.sweep]);
  return new Set([
    ...paths.map((path) => path.split("/")).flatMap(([top, id]) =>
      top === "products" || top === ARCHIVE_FOLDER ? id ?? [] : []
    ),
    ...expunctionsOf(root).map(({ product_id }) => product_id),
    ...isFullCopy ? root.block(RETIRED).values().map(({ product_id }) => product_id) : [],
  ]);
}

/**
 * Copies the packs that the source lists and the mirror lacks, and returns their sizes and what is wrong with the rest.
 * `root` is the mirror's newest, which must explain whatever the packs have dropped.
 */
export async function copyPacks(run: Run, root: Root): Promise<{ sizes: number[]; faults: Finding[] }> {
  const { source, dest, dryRun } = run;
  const expunctions = expunctionsOf(root);
  const planned = await planPacks(run, root);
  const lacking = [...planned.values()].flatMap(({ lacking }) => lacking);
  if (dryRun || planned.size === 0) return { sizes: lacking.map(({ size }) => size), faults: [] };
  if (expunctionsOf((await readHead(source)).root()).length > expunctions.length) throw new Overtaken();
  const work = async (productId: string): Promise<(number | Finding)[]> => {
    const { lacking } = present(planned.get(productId), "a product's plan");
    const results: (number | Finding)[] = [];
    for (const { name } of lacking) results.push(await copyPack(run, productId, name));
    const packs = await ProductPacks.open(dest, productId, { ...run, expunctions });
    await packs.publish();
    // A pack that has the hash in its name and does not unpack is no use to the mirror.
    for (const path of lacking.map(({ name }) => packs.pathOf(name))) {
      const message = packs.faults.get(path);
      if (!message) continue;
      results.push(finding("pack-damaged", { path, message }));
      await dest.delete([path]);
    }
    return results;
  };
  const sizeOf = (id: string): Promise<number> => unpackedBytes(source, id, planned.get(id)?.names);
  const results = (await byProduct([...planned.keys()], { sizeOf, work })).flat();
  Archive.forget(dest);
  return { sizes: results.filter((one): one is number => !isFinding(one)), faults: results.filter(isFinding) };
}

/** For each product that has packs in the source: all their names, and those that the mirror lacks. */
type PackPlan = Map<string, { names: string[]; lacking: { name: string; size: number }[] }>;

async function planPacks(run: Run, root: Root): Promise<PackPlan> {
  const { source, dest } = run;
  const atOnce = Math.max(source.concurrency, dest.concurrency);
  const plans = await mapConcurrent([...await productsOf(run, root)], atOnce, async (id) => {
    const sizes = new Map((await readPackList(source, id)).map(({ name, size }) => [name, size]));
    // The list is only a hint, and may be damaged.
    const names = sizes.size > 0 ? [...sizes.keys()] : await storedPackNames(source, id);
    const held = names.length > 0 ? await storedPackNames(dest, id) : [];
    const lacking = names.filter((name) => !held.includes(name)).map((name) => ({ name, size: sizes.get(name) ?? 0 }));
    return [id, { names, lacking }] as const;
  });
  return new Map(plans.filter(([, { names }]) => names.length > 0));
}

/** Creates a pack in the mirror, and returns its size, or what is wrong with it. */
async function copyPack({ source, dest, onProgress }: Run, productId: string, name: string): Promise<number | Finding> {
  const path = packPath(productId, name);
  const size = await source.size(path);
  if (size === null) return finding("pack-missing", { path, message: "it is missing" });
  return await orFinding("pack-damaged", path, async () => {
    await createAll(dest, [{ path, content: sized(size, () => packChunks(source, { productId, name, onProgress })) }]);
    return size;
  });
}
