/** Takes packs, manifests and files from a copy of the catalog, by hash. What was expunged never comes back. */

import { mapConcurrent } from "../base/concurrent.ts";
import { unlessDamaged } from "../base/errors.ts";
import { type Finding, isError, isFinding } from "../base/findings.ts";
import { hasZstd } from "../base/zstd.ts";
import { isLink } from "../chain/link.ts";
import { exists } from "../chain/objects.ts";
import { Snapshot } from "../chain/snapshot.ts";
import { unbrokenTail, type Version } from "../chain/timeline.ts";
import { hasContent } from "../content/read.ts";
import { type Expunction, expunctionsOf, isWhollyExpunged, ofEdition, withExpunged } from "../format/expunged.ts";
import { FILES_SCHEMA } from "../format/manifest.ts";
import { manifestPath, packListPath, packPath, type RootId } from "../format/paths.ts";
import { PRODUCTS } from "../format/root.ts";
import { Archive, readPackList, storedPackNames } from "../read/archive.ts";
import { editionKey } from "../read/changes.ts";
import { doomedIn } from "../read/doomed.ts";
import { totalBytes } from "../read/files.ts";
import { areLinked, latestFolders, readSite } from "../read/latest.ts";
import { filesIn, filesOf, isOwn, loadManifest } from "../read/needs.ts";
import { Pack, unlessGone } from "../read/pack.ts";
import type { ChainScan } from "../sources/scan.ts";
import type { Store } from "../store/store.ts";
import { checkEditions } from "../verify/editions.ts";
import { PackCheck } from "../verify/packs.ts";
import type { NamedEdition } from "../verify/named_editions.ts";
import { createAll } from "../write/writer.ts";
import { packChunks } from "./copy_pack.ts";
import { chunksAt, type Donor, isUndamaged, type Offer, scanEditions } from "./donor.ts";
import type { RepairWriter } from "./repair_writer.ts";
import { ProductPacks } from "./product_packs.ts";

const WRITES_AT_ONCE = 16;
const FILES_AT_ONCE = 50_000;

/** A file of an edition, in the catalog. */
type Name = Omit<Offer, "store">;

/** What the steps share. */
interface Work {
  writer: RepairWriter;
  /** The catalog itself. In a dry run the writer's store is only a view of it. */
  store: Store;
  donor: Donor;
  expunctions: Expunction[];
}

/** Checks every edition, and mends what the copy can. Returns the errors that are left, or null if it cannot tell. */
export async function takeEditions(
  writer: RepairWriter,
  { store, donor }: Pick<Work, "store" | "donor">,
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
  if (bad.size === 0) return await mendLatest(writer, { store, head, scan }), found;

  const productIds = new Set(Array.from(bad, (path) => path.split("/")[1]!));
  const named = all.filter(({ product_id }) => productIds.has(product_id));
  const work = { writer, store, donor, expunctions: [...own, ...await donor.expunctions()] };
  const editions = named.map((edition) => withExpunged(edition, work.expunctions));
  const packed = await takePacks(work, { editions, bad });
  await takePlain(work, { editions: editions.filter((edition) => !packed.has(edition)), bad });
  await mendLatest(writer, { store, head, scan });
  if (dryRun) {
    const mended = new Set(writer.mended.map(({ path }) => path));
    for (const { product_id, edition_id } of packed) mended.add(manifestPath(product_id, edition_id));
    return found.filter(({ code, path }) => code !== "packs-damaged" && !mended.has(path));
  }
  for (const productId of await hasZstd() ? productIds : []) await settlePacks(work, { productId, editions, bad });
  return await check(named, productIds);
}

/** Takes the packs that are damaged here, and those that have what is missing. Returns the editions that they alone hold. */
async function takePacks(
  { writer, store, donor, expunctions }: Work,
  { editions, bad }: { editions: NamedEdition[]; bad: Set<string> },
): Promise<Set<NamedEdition>> {
  const byKey = new Map(editions.map((edition) => [editionKey(edition), edition]));
  const held = new Set<NamedEdition>();
  for (const productId of await hasZstd() ? new Set(editions.map(({ product_id }) => product_id)) : []) {
    const listed = (await readPackList(donor.store, productId)).map(({ name }) => name);
    const stored = await storedPackNames(store, productId);
    const wanted = [...bad].filter((path) =>
      path.startsWith(packPath(productId, "")) && path !== packListPath(productId)
    )
      .map((path) => path.split("/")[2]!);
    for (const name of new Set([...wanted, ...listed, ...await storedPackNames(donor.store, productId)])) {
      if (stored.includes(name) && !wanted.includes(name)) continue;
      const pack = await unlessDamaged(() => unlessGone(() => Pack.open(donor.store, productId, { name })));
      const inside = pack?.index.editions.map(({ edition_id }) =>
        byKey.get(editionKey({ product_id: productId, edition_id }))
      );
      // A newer copy's pack may have editions that this history has never heard of.
      if (!pack || !inside!.every((edition) => edition && pack.holds(edition))) continue;
      const lost = (inside as NamedEdition[]).filter((edition) =>
        edition.isOut && !held.has(edition) && bad.has(manifestPath(productId, edition.edition_id))
      );
      if (lost.length === 0 && !wanted.includes(name)) continue;
      const isFit = await unlessDamaged(async () =>
        (await doomedIn(pack, expunctions)).size === 0 && !(await pack.prove(writer.options)).fault
      );
      if (!isFit) continue;
      await writer.put(
        packPath(productId, name),
        () => packChunks(donor.store, { ...writer.options, productId, name }),
      );
      await writer.flush();
      for (const edition of lost) {
        if (!await exists(store, manifestPath(productId, edition.edition_id))) held.add(edition);
      }
    }
  }
  Archive.forget(store);
  return writer.options.dryRun ? held : new Set();
}

/** Sets aside each damaged pack whose editions are all whole without it, and brings `packs.json` up to date. */
async function settlePacks(
  { writer, store, expunctions }: Work,
  { productId, editions, bad }: { productId: string; editions: NamedEdition[]; bad: Set<string> },
): Promise<void> {
  const mended = new Set(writer.mended.map(({ path }) => path));
  const listed = await readPackList(store, productId);
  const isBad = (name: string): boolean => bad.has(packPath(productId, name)) && !mended.has(packPath(productId, name));
  const productPacks = await ProductPacks.open(store, productId, { ...writer.options, expunctions, doubtsList: true });
  for (const { name, editions: ids } of listed.filter(({ name }) => isBad(name))) {
    const elsewhere = new Set(productPacks.current.flatMap((pack) => isBad(pack.name) ? [] : pack.editions));
    const only = editions.filter(({ product_id, edition_id }) =>
      product_id === productId && ids.includes(edition_id) && !elsewhere.has(edition_id)
    ).map((edition) => ({ ...edition, isOut: false, excuse: undefined }));
    const { findings } = await checkEditions(store, { editions: only, expunctions });
    if (!findings.some(isError)) await writer.put(packPath(productId, name), null);
  }
  const action = await (await ProductPacks.open(store, productId, productPacks.options)).publish();
  if (action) writer.mended.push({ path: packListPath(productId), action, quarantine: null });
}

/** Gives editions the plain manifests and files that they lack, and that no sound pack here stands in for. */
async function takePlain(work: Work, { editions, bad }: { editions: NamedEdition[]; bad: Set<string> }): Promise<void> {
  const { writer, store, donor, expunctions } = work;
  const packs = new PackCheck(store, { expunctions });
  const isPackBad = (productId: string, name: string): boolean =>
    bad.has(packPath(productId, name)) && !writer.mended.some(({ path }) => path === packPath(productId, name));
  let [wrong, sound]: [Map<string, Name>, Map<string, Name>] = [new Map(), new Map()];
  let [product, stranded] = ["", new Set<string>()];
  for (const edition of editions) {
    const { product_id, edition_id } = edition;
    if (product_id !== product) {
      if (wrong.size + sound.size >= FILES_AT_ONCE) {
        await mendFiles(work, { wrong, sound });
        [wrong, sound] = [new Map(), new Map()];
      }
      const listed = await readPackList(store, product = product_id);
      stranded = new Set(listed.flatMap(({ name, editions }) => isPackBad(product_id, name) ? editions : []));
    }
    const path = manifestPath(product_id, edition_id);
    const ours = await loadManifest(store, edition);
    const isHeld = edition.isOut && !stranded.has(edition_id) ? await packs.holder(edition) : null;
    const isChecked = !bad.has(path) && !stranded.has(edition_id);
    if (isFinding(ours.manifest) && isChecked) continue;
    const { manifest, bytes } = isFinding(ours.manifest) ? await loadManifest(donor.store, edition) : ours;
    if (isFinding(manifest)) continue;
    if (isFinding(ours.manifest) || (ours.isPacked && !isHeld)) {
      await writer.put(path, bytes!);
      const signature = manifest.schema_version !== FILES_SCHEMA && !await exists(store, `${path}.sig`) &&
        await unlessDamaged(() => donor.store.read(`${path}.sig`));
      if (signature) await writer.put(`${path}.sig`, signature);
    }
    const files = filesIn(manifest, edition).filter(({ expunged }) => !expunged);
    await mapConcurrent(files, store.concurrency, async (file) => {
      const isSpare = isOwn(edition, file) && isHeld?.(file);
      const isWrong = bad.has(file.path) || (!isChecked && !isSpare && !await hasContent(store, file));
      if (isWrong) wrong.set(file.path, { edition, file });
      else if (!isSpare) sound.set(contentOf({ edition, file }), { edition, file });
    });
  }
  await mendFiles(work, { wrong, sound });
}

/** Files of one product with one content share their bytes on a disk. */
const contentOf = ({ edition, file }: Name): string => `${file.sha256} ${file.sizeBytes} ${edition.product_id}`;

/** Mends each content once, from the first place that proves to have it, and links its other names to that. */
async function mendFiles(
  work: Work,
  { wrong, sound }: { wrong: Map<string, Name>; sound: Map<string, Name> },
): Promise<void> {
  const { writer, store, donor } = work;
  const { dryRun, onProgress } = writer.options;
  await writer.flush();
  const groups = new Map<string, Name[]>();
  for (const name of wrong.values()) if (!groups.get(contentOf(name))?.push(name)) groups.set(contentOf(name), [name]);
  const progress = {
    done: 0,
    total: totalBytes(Array.from(groups.values(), ([name]) => name!.file)),
    unit: "bytes" as const,
  };
  const twins: { name: Name; from: Name }[] = [];

  const mend = async (names: Name[], places: Offer[]): Promise<boolean> => {
    const { edition, file } = names[0]!;
    const isAbsent = !dryRun && !await exists(store, file.path);
    for (const place of places) {
      const content = (): AsyncIterable<Uint8Array> => chunksAt(place);
      const isMended = await isUndamaged(async () => {
        if (isAbsent) {
          await createAll(store, [{ path: file.path, content }]);
          return writer.mended.push({ path: file.path, action: "created", quarantine: null });
        }
        // What is there is not touched until the right bytes are known to be at hand.
        for await (const _ of content());
        await writer.put(file.path, content);
      });
      if (!isMended) continue;
      for (const name of names.slice(1)) twins.push({ name, from: { edition, file } });
      onProgress?.("Mending files", { ...progress, done: progress.done += file.sizeBytes });
      return true;
    }
    return false;
  };
  const unfound: Name[][] = [];
  await mapConcurrent([...groups], WRITES_AT_ONCE, async ([key, names]) => {
    const from = sound.get(key);
    if (from && await hasContent(store, from.file)) { for (const name of names) twins.push({ name, from }); }
    else {
      const packed = { ...names[0]!, store, file: { ...names[0]!.file, isPacked: true } };
      const places = [...names, packed].map((name) => ({ ...name, store: donor.store }));
      if (!await mend(names, [...places, packed])) unfound.push(names);
    }
  });
  const elsewhere = await donor.search(new Set(unfound.map(([name]) => name!.file.sha256)));
  await mapConcurrent(unfound, WRITES_AT_ONCE, (names) => mend(names, elsewhere.get(names[0]!.file.sha256) ?? []));
  await writer.flush();
  await writer.link(twins.map(({ name: { file }, from }) => ({
    from: from.file.path,
    to: file.path,
    sizeBytes: file.sizeBytes,
    content: () => chunksAt({ ...from, store }),
  })));
}

/** In a published copy, `latest/` has one more name of each live file. */
async function mendLatest(
  writer: RepairWriter,
  { store, head, scan }: { store: Store; head: Snapshot; scan: ChainScan },
): Promise<void> {
  if (!scan.catalog.published || (await readSite(store)).latest !== head.id.seq) return;
  const mended = new Set(writer.mended.map(({ path }) => path));
  for (const { product_id } of head.root.block(PRODUCTS).values()) {
    for (const { edition, files } of await unlessDamaged(() => latestFolders(head, [product_id]), [])) {
      const copies = await mapConcurrent([...files], store.concurrency, async ([to, file]) => {
        const isRight = areLinked(store, to, file.path)
          ? !mended.has(file.path)
          : await hasContent(store, { ...file, path: to });
        if (isRight || !(mended.has(file.path) || await hasContent(store, file))) return [];
        const content = (): AsyncIterable<Uint8Array> => chunksAt({ store, edition: edition!, file });
        return [{ from: file.path, to, sizeBytes: file.sizeBytes, content }];
      });
      await writer.link(copies.flat());
    }
  }
}
