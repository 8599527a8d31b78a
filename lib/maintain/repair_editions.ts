/** Takes packs, manifests and files from a copy of the catalog, by hash. What was expunged never comes back. */

import { present } from "../base/assert.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import { unlessDamaged } from "../base/errors.ts";
import { type Finding, isError, isFinding } from "../base/findings.ts";
import { PLAN_FILES } from "../base/limits.ts";
import { hasZstd } from "../base/zstd.ts";
import { isLink } from "../chain/link.ts";
import { exists } from "../chain/objects.ts";
import { Snapshot } from "../chain/snapshot.ts";
import { unbrokenTail, type Version } from "../chain/timeline.ts";
import { lookAtPath, namesInLatest, Placer, wantedFrom } from "../content/place.ts";
import { ByContent, type WantedFile } from "../content/plan.ts";
import { hasContent } from "../content/read.ts";
import { type Expunction, expunctionsOf, isWhollyExpunged, ofEdition, withExpunged } from "../format/expunged.ts";
import { FILES_SCHEMA } from "../format/manifest.ts";
import type { ListedPack } from "../format/pack.ts";
import { manifestPath, packListPath, packPath, type RootId } from "../format/paths.ts";
import { PRODUCTS } from "../format/root.ts";
import { Archive, readPackList, storedPackNames } from "../read/archive.ts";
import { editionKey } from "../read/changes.ts";
import type { FileSet } from "../read/files.ts";
import { areLinked, latestFolders, readSite } from "../read/latest.ts";
import { doomedIn, type EditionFile, filesIn, filesOf, isOwn, loadManifest } from "../read/needs.ts";
import { Pack, unlessGone } from "../read/pack.ts";
import type { ChainScan } from "../sources/scan.ts";
import type { Store } from "../store/store.ts";
import { checkEditions } from "../verify/editions.ts";
import type { NamedEdition } from "../verify/named_editions.ts";
import { PackCheck } from "../verify/packs.ts";
import { type Backup, scanEditions } from "./backup.ts";
import { packChunks, ProductPacks } from "./product_packs.ts";
import type { RepairWriter } from "./repair_writer.ts";

/** What the steps share. */
interface Work {
  writer: RepairWriter;
  /** The catalog itself. In a dry run the writer's store is only a view of it. */
  store: Store;
  placer: Placer;
  backup: Backup;
  expunctions: Expunction[];
  /** The paths of the objects that were found wrong. */
  bad: Set<string>;
}

/** Checks every edition, and mends what the copy can. Returns the errors that are left, or null if it cannot tell. */
export async function takeEditions(
  writer: RepairWriter,
  { store, backup }: Pick<Work, "store" | "backup">,
): Promise<Finding[] | null> {
  const { onProgress, dryRun } = writer.options;
  const { scan, namedEditions } = await scanEditions(writer.store);
  const slots = [...scan.recorded, ...scan.derived];
  const [tip, lineage] = [slots.at(-1), (): Version[] => unbrokenTail(slots)];
  // Only the newest root says what must not come back.
  const head = tip?.root_sha256 &&
    await unlessDamaged(() => Snapshot.open(writer.store, { id: tip as RootId, lineage }));
  if (!head) return null;
  const own = expunctionsOf(head.root);
  if (!slots.every(isLink)) namedEditions.addCurrent(await unlessDamaged(() => head.editions(), []));
  const all = [...namedEditions.editions({ slots, isWhole: true, handBack: scan.handBack })];
  const check = async (editions: NamedEdition[], productIds?: Set<string>): Promise<Finding[]> => {
    const packs = new PackCheck(store, { expunctions: own, onProgress });
    const { findings } = await checkEditions(store, { editions, goesOn: true, packs, expunctions: own, onProgress });
    for (const id of productIds ?? [undefined]) findings.push(...await packs.products(id));
    return findings.filter(isError);
  };
  const found = await check(all);
  // Once all its files are expunged, an edition can be absent with no fault. Its manifest still tells what it had.
  const emptied = await filesOf(store, all.filter((edition) => isWhollyExpunged(ofEdition(own, edition))));
  const bad = new Set([...found, ...emptied.map(({ files }) => files).filter(isFinding)].map(({ path }) => path));
  const { setAside } = writer;
  const placer = new Placer(store, { dryRun, readsInDryRun: true, setAside, task: "Mending files", onProgress });
  const expunctions = bad.size === 0 ? own : [...own, ...await backup.expunctions()];
  const work = { writer, store, placer, backup, expunctions, bad };

  const productIds = new Set(Array.from(bad, (path) => present(path.split("/")[1], "a product in a path")));
  const named = all.filter(({ product_id }) => productIds.has(product_id));
  const editions = named.map((edition) => withExpunged(edition, expunctions));
  const packed = await takePacks(work, editions);
  await takePlain(
    work,
    editions.filter((edition) => !packed.has(manifestPath(edition.product_id, edition.edition_id))),
  );
  await mendLatest(work, { head, scan });
  if (dryRun) {
    return found.filter(({ code, path }) => code !== "packs-damaged" && !writer.mended.has(path) && !packed.has(path));
  }
  for (const productId of await hasZstd() ? productIds : []) await settlePacks(work, productId, editions);
  return await check(named, productIds);
}

const isStillBad = ({ bad, writer }: Work, path: string): boolean => bad.has(path) && !writer.mended.has(path);

/** The packs that a product lists, and that are damaged or missing still. */
async function badPacksOf(work: Work, productId: string): Promise<ListedPack[]> {
  return (await readPackList(work.store, productId)).filter(({ name }) => isStillBad(work, packPath(productId, name)));
}

/**
 * Takes the packs that are damaged here, and those that have what is missing. A dry run does not write them, so it
 * returns the paths of the manifests that they alone would hold.
 */
async function takePacks(work: Work, editions: NamedEdition[]): Promise<Set<string>> {
  const { writer, store, backup, expunctions, bad } = work;
  const byKey = new Map(editions.map((edition) => [editionKey(edition), edition]));
  const held = new Set<string>();
  for (const productId of await hasZstd() ? new Set(editions.map(({ product_id }) => product_id)) : []) {
    const listed = (await readPackList(backup.store, productId)).map(({ name }) => name);
    const stored = await storedPackNames(store, productId);
    const folder = packPath(productId, "");
    const wanted = [...bad].filter((path) => path.startsWith(folder) && path !== packListPath(productId))
      .map((path) => path.slice(folder.length));
    for (const name of new Set([...wanted, ...listed, ...await storedPackNames(backup.store, productId)])) {
      if (stored.includes(name) && !wanted.includes(name)) continue;
      const pack = await unlessDamaged(() => unlessGone(() => Pack.open(backup.store, productId, { name })));
      if (!pack) continue;
      const inside = pack.index.editions.map((one) => byKey.get(editionKey({ ...one, product_id: productId })));
      // A newer copy's pack may have editions that this history has never heard of.
      if (!inside.every((edition): edition is NamedEdition => !!edition && pack.lists(edition))) continue;
      const lost = inside.filter(({ isOut }) => isOut).map(({ edition_id }) => manifestPath(productId, edition_id))
        .filter((path) => bad.has(path) && !held.has(path));
      if (lost.length === 0 && !wanted.includes(name)) continue;
      const isFit = await unlessDamaged(async () =>
        (await doomedIn(pack, expunctions)).size === 0 && !(await pack.prove(writer.options)).fault
      );
      if (!isFit) continue;
      await writer.put(pack.place.path, () => packChunks(backup.store, { ...writer.options, productId, name }));
      await writer.flush();
      for (const path of lost) if (!await exists(store, path)) held.add(path);
    }
  }
  Archive.forget(store);
  return writer.options.dryRun ? held : new Set();
}

/** Sets aside each damaged pack whose editions are all whole without it, and brings `packs.json` up to date. */
async function settlePacks(work: Work, productId: string, editions: NamedEdition[]): Promise<void> {
  const { writer, store, expunctions } = work;
  const options = { ...writer.options, expunctions, doubtsList: true };
  const { current } = await ProductPacks.open(store, productId, options);
  const elsewhere = new Set(
    current.flatMap((pack) => isStillBad(work, packPath(productId, pack.name)) ? [] : pack.editions),
  );
  for (const { name, editions: ids } of await badPacksOf(work, productId)) {
    const only = editions.filter(({ product_id, edition_id }) =>
      product_id === productId && ids.includes(edition_id) && !elsewhere.has(edition_id)
    ).map((edition) => ({ ...edition, isOut: false, excuse: undefined }));
    const { findings } = await checkEditions(store, { editions: only, expunctions });
    if (!findings.some(isError)) await writer.put(packPath(productId, name), null);
  }
  const action = await (await ProductPacks.open(store, productId, options)).publish();
  const path = packListPath(productId);
  if (action) writer.mended.set(path, { path, action, quarantine: null });
}

/** Gives editions the plain manifests and files that they lack, and that no sound pack here stands in for. */
async function takePlain(work: Work, editions: NamedEdition[]): Promise<void> {
  const { writer, store, backup, expunctions, bad } = work;
  const packs = new PackCheck(store, { expunctions });
  const wrong: WantedFile[] = [];
  let soundPaths = new ByContent<string>();
  let fileCount = 0;
  let product = "";
  // The editions of this product that a damaged pack was meant to hold.
  let stranded = new Set<string>();
  const mend = async (): Promise<void> => {
    await mendFiles(work, wrong.splice(0).map((file) => ({ ...file, heldAt: soundPaths.get(file) })));
    soundPaths = new ByContent();
    fileCount = 0;
  };
  for (const edition of editions) {
    const { product_id, edition_id } = edition;
    if (product_id !== product) {
      if (fileCount >= PLAN_FILES) await mend();
      product = product_id;
      stranded = new Set((await badPacksOf(work, product_id)).flatMap(({ editions }) => editions));
    }
    const path = manifestPath(product_id, edition_id);
    const ours = await loadManifest(store, edition);
    const isHeld = edition.isOut && !stranded.has(edition_id) ? await packs.holder(edition) : null;
    const isChecked = !bad.has(path) && !stranded.has(edition_id);
    if (isFinding(ours.manifest) && isChecked) continue;
    const { manifest, bytes } = isFinding(ours.manifest) ? await loadManifest(backup.store, edition) : ours;
    if (isFinding(manifest)) continue;
    if (isFinding(ours.manifest) || (ours.isPacked && !isHeld)) {
      await writer.put(path, present(bytes, "the bytes of a manifest"));
      const signature = manifest.schema_version !== FILES_SCHEMA && !await exists(store, `${path}.sig`) &&
        await unlessDamaged(() => backup.store.read(`${path}.sig`));
      if (signature) await writer.put(`${path}.sig`, signature);
    }
    const files = filesIn(manifest, edition).filter(({ expunged }) => !expunged);
    const wrongFiles: EditionFile[] = [];
    await mapConcurrent(files, store.concurrency, async (file) => {
      const isInPack = isOwn(edition, file) && isHeld?.(file);
      if (bad.has(file.path) || (!isChecked && !isInPack && !await hasContent(store, file))) wrongFiles.push(file);
      else if (!isInPack) soundPaths.set({ ...file, productId: product_id }, file.path);
    });
    for (const wanted of await wantedAgain(work, { edition, files: wrongFiles })) wrong.push(wanted);
    fileCount += files.length;
  }
  await mend();
}

/** Asks for missing or damaged files: from the same path in the backup, from its packs, or from the catalog's own. */
async function wantedAgain({ store, backup }: Work, { edition, files }: FileSet): Promise<WantedFile[]> {
  if (files.length === 0) return [];
  const isPackedThere = !await exists(backup.store, manifestPath(edition.product_id, edition.edition_id));
  return await mapConcurrent(files, store.concurrency, async (file) => {
    const plain = { store: backup.store, edition, file };
    const packed = { ...plain, file: { ...file, isPacked: true } };
    const origins = [...isPackedThere ? [] : [plain], packed, { ...packed, store }];
    return wantedFrom(plain, { origins, found: await exists(store, file.path) ? "other" : "nothing" });
  });
}

/** Places files, and looks through every edition of the backup for the content that their own origins lack. */
async function mendFiles(work: Work, wanted: WantedFile[]): Promise<void> {
  await work.writer.flush();
  const lacking = await placeAndList(work, wanted);
  const elsewhere = await work.backup.search(new Set(lacking.flatMap(({ sha256 }) => sha256 ?? [])));
  const sought = lacking.map((file) => ({ ...file, origins: elsewhere.get(file.sha256 ?? "") ?? [] }));
  await placeAndList(work, sought.filter(({ origins }) => origins.length > 0));
}

/** Places files, lists them among what was mended, and returns those that it could not place. */
async function placeAndList({ writer, placer }: Work, wanted: WantedFile[]): Promise<WantedFile[]> {
  const { fetched, linked, failed } = await placer.place(wanted);
  for (const { path, found } of [...fetched, ...linked]) {
    // The writer has listed the others, as it set their old bytes aside.
    if (found === "nothing") writer.mended.set(path, { path, action: "created", quarantine: null });
  }
  return wanted.filter(({ path }) => failed.has(path));
}

/** In a published copy, `latest/` has one more name of each live file. */
async function mendLatest(work: Work, { head, scan }: { head: Snapshot; scan: ChainScan }): Promise<void> {
  const { writer, store } = work;
  if (!scan.catalog.published || (await readSite(store)).latest !== head.id.seq) return;
  for (const { product_id } of head.root.block(PRODUCTS).values()) {
    const folders = await unlessDamaged(() => latestFolders(head, [product_id]), []);
    const names = folders.flatMap((folder) => namesInLatest(store, folder));
    const wanted = await mapConcurrent(names, store.concurrency, async (file) => {
      if (!areLinked(store, file.path, file.heldAt)) return { ...file, found: await lookAtPath(store, file) };
      // A dry run has left the old bytes under both names.
      return writer.mended.has(file.heldAt) ? file : [];
    });
    await placeAndList(work, wanted.flat());
  }
}
