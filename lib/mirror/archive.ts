/** A mirror's packs, and what it does about expunged files. */

import { mapConcurrent } from "../base/concurrent.ts";
import { unlessDamaged } from "../base/errors.ts";
import { type Finding, finding, isFinding } from "../base/findings.ts";
import { exists } from "../chain/objects.ts";
import { type Expunction, expunctionsOf, ofEdition } from "../format/expunged.ts";
import { ARCHIVE_FOLDER } from "../format/paths.ts";
import { RETIRED, type Root } from "../format/root.ts";
import { byProduct, unpackedBytes } from "../maintain/by_product.ts";
import { copyPack } from "../maintain/copy_pack.ts";
import { editionOfExpunction, quarantined } from "../maintain/expunge.ts";
import { ProductPacks } from "../maintain/product_packs.ts";
import { Archive, archivedProducts, readPackList, storedPackNames } from "../read/archive.ts";
import { doomedIn } from "../read/doomed.ts";
import { History } from "../read/history.ts";
import { filesOf } from "../read/needs.ts";
import { Pack } from "../read/pack.ts";
import { readHead } from "../sources/head.ts";
import type { Store } from "../store/store.ts";
import type { Run } from "./history.ts";

/** The source has gone on in a way that this run cannot follow. The next one can. */
export class Overtaken extends Error {}

/** The products whose packs may have changed. A plan marks whatever a new pack makes spare. */
async function productsOf({ source, log, leaps }: Run, root: Root): Promise<Set<string>> {
  if (leaps && source.canList) return new Set(await archivedProducts(source));
  const paths = log.expiries.flatMap(({ plan }) => [...plan.marks, ...plan.sweep]);
  return new Set([
    ...paths.map((path) => path.split("/")).flatMap(([top, id]) =>
      top === "products" || top === ARCHIVE_FOLDER ? id ?? [] : []
    ),
    ...expunctionsOf(root).map(({ product_id }) => product_id),
    ...leaps ? root.block(RETIRED).values().map(({ product_id }) => product_id) : [],
  ]);
}

/**
 * Copies the packs that the source lists and the mirror lacks, and returns their sizes and what is wrong with the rest.
 * `root` is the mirror's newest, which must explain whatever the packs have dropped.
 */
export async function copyPacks(
  run: Run,
  { root, dryRun }: { root: Root; dryRun?: boolean },
): Promise<{ sizes: number[]; faults: Finding[] }> {
  const { source, dest } = run;
  const expunctions = expunctionsOf(root);
  const lists = await mapConcurrent([...await productsOf(run, root)], source.concurrency, async (productId) => {
    const listed = await readPackList(source, productId);
    // The list is only a hint, and may be damaged.
    const names = listed.length > 0 ? listed.map(({ name }) => name) : await storedPackNames(source, productId);
    return { productId, listed, names };
  });
  const packed = new Map(lists.filter(({ names }) => names.length > 0).map((list) => [list.productId, list]));
  if (packed.size === 0) return { sizes: [], faults: [] };
  if (!dryRun && expunctionsOf((await readHead(source)).root()).length > expunctions.length) throw new Overtaken();
  const work = async (productId: string): Promise<(number | Finding)[]> => {
    const { listed, names } = packed.get(productId)!;
    const results: (number | Finding)[] = [];
    const held = await storedPackNames(dest, productId);
    for (const name of names.filter((name) => !held.includes(name))) {
      const size = dryRun
        ? listed.find((pack) => pack.name === name)?.size ?? 0
        : await copyPack(source, { ...run, to: dest, productId, name });
      results.push(size);
    }
    if (dryRun) return results;
    const packs = await ProductPacks.open(dest, productId, { ...run, expunctions });
    await packs.publish();
    // A pack that has the hash in its name and does not unpack is no use to the mirror.
    for (const name of names.filter((name) => !held.includes(name))) {
      const [path, message] = [packs.pathOf(name), packs.faults.get(packs.pathOf(name))];
      if (!message) continue;
      results.push(finding("pack-damaged", { path, message }));
      await dest.delete([path]);
    }
    return results;
  };
  // A dry run opens no pack.
  const sizeOf = (id: string): Promise<number> => unpackedBytes(source, id, dryRun ? [] : packed.get(id)!.names);
  const results = (await byProduct([...packed.keys()], { sizeOf, work })).flat();
  Archive.forget(dest);
  return { sizes: results.filter((one): one is number => !isFinding(one)), faults: results.filter(isFinding) };
}

/** The expunctions in a mirror's history whose content it may still hold. */
export async function heldExpunged(dest: Store): Promise<Expunction[]> {
  const history = await History.open(dest);
  const all = expunctionsOf(history.head.root());
  const held: Expunction[] = [];
  for (const one of all) {
    const edition = await editionOfExpunction(history, one);
    const { files } = (await filesOf(dest, [{ ...edition, expunged: [one] }]))[0]!;
    const gone = isFinding(files) ? [] : files.filter(({ expunged }) => expunged);
    let isHeld = (await mapConcurrent(gone, dest.concurrency, ({ path }) => exists(dest, path))).includes(true);
    for (const name of await storedPackNames(dest, one.product_id)) {
      isHeld ||= await unlessDamaged(
        async () => (await doomedIn(await Pack.open(dest, one.product_id, { name }), ofEdition(all, one))).size > 0,
        true,
      );
    }
    isHeld ||= (await quarantined(dest, { edition, files: gone, isWhole: one.paths === null })).length > 0;
    if (isHeld) held.push(one);
  }
  return held;
}
