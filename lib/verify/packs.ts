/** Checks `archive/`: every byte of every pack, and that `packs.json` leads to them. */

import { sameBytes } from "../base/bytes.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import { counted } from "../base/counted.ts";
import { damaged, unlessDamaged } from "../base/errors.ts";
import { type Finding, finding, isFinding, orFinding } from "../base/findings.ts";
import { PACKS_AT_ONCE } from "../base/limits.ts";
import type { Observer } from "../base/progress.ts";
import type { Expunction } from "../format/expunged.ts";
import { decodePackList, encodePackList, type ListedPack } from "../format/pack.ts";
import { packListPath, packPath } from "../format/paths.ts";
import { Archive, archivedProducts, hasPacks, MAX_PACK_MOVES, onlyIn, storedPackNames } from "../read/archive.ts";
import { doomedIn, type PinnedEdition, type PinnedFile } from "../read/needs.ts";
import { Pack, type PackProof, unlessGone } from "../read/pack.ts";
import type { Store } from "../store/store.ts";
import { orUnreadable } from "./unreadable.ts";

const named = (ids: string[]): string => `${counted(ids.length, "edition")}: ${ids.join(", ")}`;

/** Proves each pack once, whether it is asked about an edition or a product. */
export class PackCheck {
  #proofs = new Map<string, Promise<PackProof>>();
  #hasPacks = new Map<string, Promise<boolean>>();

  constructor(readonly store: Store, readonly options: Observer & { expunctions: Expunction[] }) {
    Archive.forget(store);
  }

  /** Tells the files that an edition's pack gives back right. Null if it is in no pack that can be read. */
  async holder(edition: PinnedEdition): Promise<((file: PinnedFile) => boolean) | null> {
    const { product_id } = edition;
    // Most products have no packs, and one look shows that for all their editions.
    if (!this.#hasPacks.has(product_id)) this.#hasPacks.set(product_id, hasPacks(this.store, product_id));
    if (!await this.#hasPacks.get(product_id)) return null;
    return await unlessDamaged(() =>
      Archive.of(this.store).with(edition, async (pack) => {
        const { bad } = await this.#prove(pack);
        return ({ sha256, sizeBytes }: PinnedFile) => pack.sizeOf(sha256) === sizeBytes && !bad.has(sha256);
      })
    );
  }

  /** What is wrong in every product's folder, or in one's. With no listing, those are the ones it was asked about. */
  async products(only?: string): Promise<Finding[]> {
    const { store } = this;
    const all = async (): Promise<string[]> =>
      store.canList ? await archivedProducts(store) : [...this.#hasPacks.keys()];
    const ids = only === undefined ? await all() : [only];
    const check = (id: string): Promise<Finding[] | Finding> =>
      orUnreadable(store, packListPath(id), () => this.#product(id));
    return (await mapConcurrent(ids, Math.min(PACKS_AT_ONCE, store.concurrency), check)).flat();
  }

  /** If the product's list changes meanwhile, it looks again. */
  async #product(productId: string): Promise<Finding[]> {
    const path = packListPath(productId);
    const readList = (): Promise<Uint8Array | null> => unlessDamaged(() => this.store.read(path), new Uint8Array());
    for (let moves = 0;; moves++) {
      const bytes = await readList();
      const findings = await this.#folder(productId, bytes);
      if (findings.length === 0 || moves === MAX_PACK_MOVES) return findings;
      if (sameBytes(await readList() ?? new Uint8Array(), bytes ?? new Uint8Array())) return findings;
    }
  }

  async #folder(productId: string, bytes: Uint8Array | null): Promise<Finding[]> {
    const { store } = this;
    const listPath = packListPath(productId);
    const decoded = bytes ? await orFinding("packs-damaged", listPath, () => decodePackList(bytes)) : [];
    const listed = isFinding(decoded) ? [] : decoded;
    const findings: Finding[] = [];
    let listFault = isFinding(decoded)
      ? decoded.message
      : bytes && !sameBytes(bytes, encodePackList(listed)) && "it is not as it was written";

    const [found, missing]: [ListedPack[], ListedPack[]] = [[], []];
    for (const name of new Set([...listed.map(({ name }) => name), ...await storedPackNames(store, productId)])) {
      const entry = listed.find((pack) => pack.name === name);
      const checked = await unlessGone(() => this.#pack(productId, { name, entry }));
      if (!checked) {
        if (entry) missing.push(entry);
        continue;
      }
      findings.push(...checked.findings);
      const actual = checked.actual ?? entry;
      if (actual) found.push(actual);
      if (entry && checked.isSound && JSON.stringify(entry) !== JSON.stringify(actual)) {
        listFault ||= `it does not describe ${name}`;
      }
    }

    const { expunctions } = this.options;
    for (const pack of missing) {
      const lost = await onlyIn(store, pack, { others: found, expunctions });
      if (lost.length === 0) listFault ||= `it lists ${pack.name}, which is missing`;
      else {
        const message = `it is missing, and was the only copy of ${named(lost)}`;
        findings.push(finding("pack-missing", { path: packPath(productId, pack.name), message }));
      }
    }
    for (const pack of found) {
      if ((await onlyIn(store, pack, { others: listed, expunctions })).length > 0) {
        listFault ||= `it does not list ${pack.name}`;
      }
    }
    if (!listFault) return findings;
    const ids = [...new Set([...found, ...missing].flatMap(({ editions }) => editions))];
    const affected = ids.length > 0 ? named(ids) : "the product's archived editions";
    const message = `${listFault}, so a reader that cannot list may not find ${affected}`;
    return [...findings, finding("packs-damaged", { path: listPath, message })];
  }

  async #pack(
    productId: string,
    { name, entry }: { name: string; entry?: ListedPack },
  ): Promise<{ actual?: ListedPack; isSound: boolean; findings: Finding[] }> {
    const path = packPath(productId, name);
    let actual: ListedPack | undefined;
    const doomed = await orFinding("pack-damaged", path, async () => {
      const pack = await Pack.open(this.store, productId, { name });
      actual = pack.listed;
      const { fault } = await this.#prove(pack);
      if (fault) throw damaged(fault);
      return (await doomedIn(pack, this.options.expunctions)).size;
    });
    if (!isFinding(doomed)) {
      const message = `it still has the content of ${counted(doomed, "expunged file")}`;
      return { actual, isSound: true, findings: doomed > 0 ? [finding("expunged-present", { path, message })] : [] };
    }
    // Readers are sent only to the packs that are listed. Any other is on its way in or out.
    const message = entry
      ? `${doomed.message}. It holds ${named(entry.editions)}`
      : `${doomed.message}. No reader is sent to it${actual ? `, and it holds ${named(actual.editions)}` : ""}`;
    return { actual, isSound: false, findings: [{ ...doomed, message, severity: entry ? "error" : "warning" }] };
  }

  #prove(pack: Pack): Promise<PackProof> {
    const key = `${pack.place.path} ${pack.place.size}`;
    return this.#proofs.get(key) ?? this.#proofs.set(key, pack.prove(this.options)).get(key)!;
  }
}
