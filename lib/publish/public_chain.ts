/**
 * Turns source versions into public ones. Each follows from one source version, the public chain before it, and which
 * editions are held back, and never from the clock or from where a run began. docs/implementer/format.md has the rules.
 */

import { present } from "../base/assert.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import type { Observer } from "../base/progress.ts";
import { productsOf } from "../chain/entries.ts";
import { sha256 } from "../base/hash.ts";
import { Linker } from "../chain/link.ts";
import { readRecords } from "../chain/records.ts";
import { Snapshot } from "../chain/snapshot.ts";
import { shownEvent, shownState } from "../export/disclosure.ts";
import { aboutOf } from "../format/description.ts";
import { type Expunction, expunctionsOf } from "../format/expunged.ts";
import { claimOf, knownClaim } from "../format/imported.ts";
import { decodeLeaf, EDITIONS, type Entry, labelField, labelOf, type Leaf, sealReasonIn } from "../format/leaf.ts";
import type { EditionId } from "../format/manifest.ts";
import { leafPath } from "../format/paths.ts";
import { encodePublicManifest, hasLostFiles, publicExtensions, PUBLISHER, SOURCE_FIELD } from "../format/published.ts";
import { RETIRED_STATE } from "../format/record.ts";
import { type CatalogEvent, decodeRoot, type ProductRef, PRODUCTS } from "../format/root.ts";
import { instantUs } from "../format/time.ts";
import { editionKey, type StateChange, stateChanges } from "../read/changes.ts";
import { knownEditions } from "../read/editions.ts";
import type { History } from "../read/history.ts";
import type { Store } from "../store/store.ts";
import { prepare, type Prepared } from "../write/commit.ts";
import { Draft } from "../write/draft.ts";
import type { Product } from "../write/transitions.ts";
import type { Arrival } from "./editions.ts";
import { type HiddenSeal, SourceSeals } from "./descriptions.ts";
import { Originals } from "./originals.ts";
import { provedSteps, type SourceStep, type Tail } from "./steps.ts";
import type { TakenBack } from "./taken_back.ts";

/** Only public versions of these kinds take an edition out altogether. */
const TAKING_OUT = ["correct", "restore"];

/** A public version, and the editions whose files it needs. */
export interface PublicVersion extends Prepared {
  arrivals: Arrival[];
  /** How many expunctions its root lists. */
  expunctions: number;
}

/** Where a public chain goes on from. */
interface ChainStart extends Observer {
  store: Store;
  catalogId: string;
  /** The versions that are taken as they are. Null to start from nothing. */
  trusted: History | null;
  /** All that is stored, which may go on past those. */
  stored: History | null;
  source: History;
  /** The source's versions that the trusted ones do not account for. */
  tail: Tail;
  takenBack: TakenBack;
}

/** A change that the public sees. `to` is its public state, and `entry` is still the source's. */
interface Shown extends StateChange {
  /** Its public entry, if it is in its leaf. */
  old: Entry | undefined;
}

/** The public versions after the trusted ones. It writes nothing. */
export async function* publicVersions(start: ChainStart): AsyncGenerator<PublicVersion> {
  const { trusted, catalogId, source, tail, onProgress } = start;
  const linker = await Linker.after(catalogId, trusted ? trusted.lineageOf(trusted.head.id) : () => []);
  const chain = new PublicChain(start, trusted && await trusted.snapshot(), linker);
  for await (const step of provedSteps(source, { ...tail, onProgress })) {
    const version = await chain.next(step);
    if (version) yield version;
  }
}

/** The public chain, as far as it has been worked out. */
class PublicChain {
  #head: Snapshot | null;
  #originals: Originals;
  #seals: SourceSeals;
  /** The newest leaf of each product that this has changed. */
  #leaves = new Map<string, Leaf>();
  /** The last entry of each edition that this has taken out of its leaf. */
  #left = new Map<string, Entry>();
  #takenOut: Promise<Set<string>> | undefined;
  #past = new Map<History, Map<string, Promise<Map<string, Entry | null>>>>();

  constructor(readonly start: ChainStart, readonly base: Snapshot | null, readonly linker: Linker) {
    this.#head = base;
    this.#originals = new Originals(start.source);
    this.#seals = new SourceSeals(start.source, start.tail.base);
  }

  /** The public version for the source's next, or null if that changed nothing public. */
  async next(step: SourceStep): Promise<PublicVersion | null> {
    const { record } = step;
    this.#seals.pass(record);
    const before = this.#head;
    const draft = this.#draftFor(step);
    const { shown, touchesHidden } = await this.#sortOut(step, draft);
    const extensions = publicExtensions(aboutOf(step.root));
    const expunctions = await this.#newExpunctions(step, draft);
    const isDescribed = extensions !== (before ? publicExtensions(aboutOf(before.root)) : "{}");
    const isNews = shown.length + expunctions.length > 0 || isDescribed ||
      (before ? draft.place.restore_epoch > before.id.restore_epoch : record.event.kind === "init" && !touchesHidden);
    if (!isNews) return null;

    draft.extensions = extensions;
    draft.expunctions.push(...expunctions);
    const arrivals = await this.#apply(shown, { step, draft });
    for (const { product_id, edition_id } of expunctions) {
      // It may have stayed live in place of one that is held back.
      const entry = (await draft.product(product_id)).entries.find((entry) => entry.edition_id === edition_id);
      if (entry?.state === "live") draft.move(product_id, [{ edition_id, to: "superseded" }]);
    }
    const event = publicEvent(record.event, { shown, touchesHidden });
    const prepared = await prepare(draft, { store: this.start.store, before, linker: this.linker, event });
    this.#advance(prepared);
    return { ...prepared, arrivals, expunctions: draft.expunctions.length };
  }

  /** Time never goes back within an epoch. Where a restore has set the source's time back, the public epoch changes too. */
  #draftFor({ record, record_sha256 }: SourceStep): Draft {
    const head = this.#head?.root.header;
    const [atUs, headUs] = [instantUs(record.created_at), head ? instantUs(head.created_at) : -Infinity];
    const isRedated = atUs < headUs && record.previous?.restore_epoch !== record.restore_epoch;
    const draft = new Draft(this.#head, {
      restore_epoch: (head?.restore_epoch ?? 0) + (isRedated ? 1 : 0),
      seq: (head?.seq ?? 0) + 1,
      createdAtUs: isRedated ? atUs : Math.max(atUs, headUs),
    });
    draft.producer = PUBLISHER;
    draft.moreFields.set(SOURCE_FIELD, JSON.stringify(record_sha256));
    return draft;
  }

  async #sortOut(step: SourceStep, draft: Draft): Promise<{ shown: Shown[]; touchesHidden: boolean }> {
    const changes = stateChanges(step.record);
    const found = await draft.products(productsOf(changes));
    const products = new Map(found.map((product) => [product.id, product]));
    const entries = new Map(
      found.flatMap(({ id, entries }) => entries.map((entry) => [editionKey({ ...entry, product_id: id }), entry])),
    );
    const [shown, hidden]: [Shown[], StateChange[]] = [[], []];
    for (const change of [...changes, ...overdueChanges(step, found)]) {
      const [product, old] = [products.get(change.product_id), entries.get(editionKey(change))];
      const from = old?.state ?? (product?.isRetired(change.edition_id) ? RETIRED_STATE : null);
      const isPublic = from !== null || this.start.takenBack.admits(change, step) ||
        (!!product && await this.#wasTakenOut(change));
      const to = shownState(change.to, isPublic);
      if (!isPublic) hidden.push(change);
      if (to !== from || (old && labelOf(old) !== labelOf(change.entry))) shown.push({ ...change, from, to, old });
    }
    // An edition does not give way to one that is held back. Readers of the copy had it all the while.
    const taken = new Set(hidden.filter(({ to }) => to === "live").map(placeOf));
    const staysLive = (one: Shown): boolean =>
      one.from === "live" && one.to === "superseded" && taken.has(placeOf(one));
    return { shown: shown.filter((one) => !staysLive(one)), touchesHidden: hidden.length > 0 };
  }

  /** Those that the public chain lacks, of the editions that it has had. */
  async #newExpunctions({ root }: SourceStep, draft: Draft): Promise<Expunction[]> {
    const carried = new Set(draft.expunctions.map((one) => JSON.stringify(one)));
    const news: Expunction[] = [];
    for (const { product_id, edition_id, paths, at, actor, reason } of expunctionsOf(root)) {
      const one = { product_id, edition_id, paths, at, actor, reason };
      if (!carried.has(JSON.stringify(one)) && await this.#hasHad(one, draft)) news.push(one);
    }
    return news;
  }

  async #apply(shown: Shown[], { step, draft }: { step: SourceStep; draft: Draft }): Promise<Arrival[]> {
    const isInLeaf = ({ to }: Shown): boolean => to !== null && to !== RETIRED_STATE;
    const descriptions = await this.#descriptionsOf(shown, draft);
    const made = await mapConcurrent(shown.filter(isInLeaf), this.start.source.store.concurrency, async (change) => {
      const description = descriptions.get(change);
      return { change, ...await this.#entryFor(change, { shown, step, draft, description }) };
    });
    for (const { change: { product_id }, entry } of made) {
      if (!await draft.find(product_id)) {
        draft.addProduct(product_id, present(step.leaves.get(product_id), "a leaf").header);
      }
      draft.putEntries(product_id, [{ key: entry.edition_id, text: EDITIONS.render(entry), value: entry }]);
    }
    for (const change of shown.filter((change) => !isInLeaf(change))) {
      const { product_id, edition_id, to, old } = change;
      if (old) this.#left.set(editionKey(change), old);
      if (to === null) {
        draft.takeOut(change);
        (await this.#takenOutSoFar()).add(editionKey(change));
      } else draft.move(product_id, [{ edition_id, to }]);
    }
    return made.flatMap(({ arrival }) => arrival ?? []);
  }

  /** The public entry of an edition that is in its leaf after this version. */
  async #entryFor(
    change: Shown,
    { shown, step, draft, description }: { shown: Shown[]; step: SourceStep; draft: Draft; description?: string },
  ): Promise<{ entry: Entry; arrival?: Arrival }> {
    const { product_id, edition_id, from, to, old } = change;
    const own = change.entry!;
    const isKnown = from !== null || await this.#wasTakenOut(change);
    const earlier = old ?? this.#left.get(editionKey(change)) ??
      (isKnown ? await this.#lastEntry(this.start.trusted, change) : undefined);
    const replaced = old
      ? undefined
      : (await draft.find(product_id))?.entries.find(({ state, schema_version }) =>
        state === "live" && schema_version === own.schema_version
      );

    const original = old ? null : await this.#originals.open({ ...own, product_id });
    const kept = original ? undefined : earlier ?? await this.#lastEntry(this.start.stored, change);
    const manifest = encodePublicManifest({ ...own, product_id, files: original?.manifest.files ?? [] });
    // A history that starts late has only its entries to say since when, and after which edition. An imported
    // edition follows the one before it in time, and not the one that is live.
    const isInherited = step.record.previous === null;
    const claim = claimOf(own);
    const before = own.previous ? { product_id, edition_id: own.previous } : undefined;
    const arrives = (id: EditionId): boolean =>
      shown.some((one) => one.edition_id === id.edition_id && one.product_id === product_id);
    const follows = !isInherited && !claim
      ? replaced
      : before && (arrives(before) || (claim && await this.#hasHad(before, draft)))
      ? before
      : undefined;
    const entry: Entry = {
      edition_id,
      previous: earlier ? earlier.previous : follows?.edition_id ?? null,
      state: to!,
      manifest_sha256: kept?.manifest_sha256 ?? sha256(manifest),
      schema_version: own.schema_version,
      state_changed_at: from === to ? old!.state_changed_at : isInherited ? own.state_changed_at : draft.createdAt,
      release_at: null,
      ...labelField(own),
      description: (claim && sealReasonIn(own)) ?? (earlier && sealReasonIn(earlier)) ?? description,
      imported: claim ? knownClaim(claim) : undefined,
      ...(kept ? hasLostFiles(kept) : !original) && { files_lost: true },
    };
    if (kept) return { entry };
    return { entry, arrival: { product_id, edition_id, manifest, original, isBack: !!earlier } };
  }

  /** For each edition that goes public, the reason of its hidden seal, if that names no edition that is still hidden. */
  async #descriptionsOf(shown: Shown[], draft: Draft): Promise<Map<Shown, string>> {
    const [descriptions, isTold] = [new Map<Shown, string>(), new Map<HiddenSeal, boolean>()];
    const now = new Set(shown.map(editionKey));
    for (const change of shown) {
      const seal = change.from === null && await this.#seals.of(change);
      if (!seal) continue;
      if (!isTold.has(seal)) {
        let isAll = true;
        for (const id of seal.editions) isAll &&= now.has(editionKey(id)) || await this.#hasHad(id, draft);
        isTold.set(seal, isAll);
      }
      if (isTold.get(seal)) descriptions.set(change, seal.reason);
    }
    return descriptions;
  }

  /** Whether the public chain has had an edition before this version. */
  async #hasHad(id: EditionId, draft: Draft): Promise<boolean> {
    const product = await draft.find(id.product_id);
    if (!product) return false;
    return product.isRetired(id.edition_id) || product.entries.some(({ edition_id }) => edition_id === id.edition_id) ||
      await this.#wasTakenOut(id);
  }

  async #wasTakenOut(id: EditionId): Promise<boolean> {
    return (await this.#takenOutSoFar()).has(editionKey(id));
  }

  #takenOutSoFar(): Promise<Set<string>> {
    return this.#takenOut ??= takenOutOf(this.start.trusted);
  }

  async #lastEntry(history: History | null, { product_id, edition_id }: EditionId): Promise<Entry | undefined> {
    if (!history) return undefined;
    const products = this.#past.get(history) ?? this.#past.set(history, new Map()).get(history)!;
    const read = async (): Promise<Map<string, Entry | null>> =>
      new Map((await knownEditions(history, product_id)).map(({ edition_id, entry }) => [edition_id, entry]));
    if (!products.has(product_id)) products.set(product_id, read());
    return (await products.get(product_id)!).get(edition_id) ?? undefined;
  }

  #advance({ record, root, stages }: Prepared): void {
    const objects = new Map(stages.flat().map(({ path, content }) => [path, content as Uint8Array]));
    for (const { product_id, leaf_sha256: { to } } of record.changes) {
      const about = { ref: { product_id, leaf_sha256: to! }, previous: this.#leaves.get(product_id) };
      this.#leaves.set(product_id, decodeLeaf(objects.get(leafPath(to!))!, about).document);
    }
    const { document } = decodeRoot(root.content, { seq: record.seq, previous: this.#head?.root });
    this.#head = new Unstored(this.start.store, { id: record, root: document, made: this.#leaves, base: this.base });
  }
}

/** Names the place in which one edition at a time is live. */
const placeOf = ({ product_id, entry }: StateChange): string => JSON.stringify([product_id, entry?.schema_version]);

/** For each edition that stayed live in place of one that was held back, the change that the source made earlier. */
function overdueChanges({ record, leaves }: SourceStep, products: Product[]): StateChange[] {
  const byId = new Map(products.map((product) => [product.id, product]));
  return record.changes.flatMap(({ product_id, entries: changed }) => {
    const current = changed.some(({ from }) => from === "live") ? byId.get(product_id)?.entries ?? [] : [];
    return current.flatMap(({ edition_id, state }) => {
      if (state !== "live" || changed.some((change) => change.edition_id === edition_id)) return [];
      const entry = leaves.get(product_id)?.block(EDITIONS).get(edition_id)?.value;
      return entry?.state === "superseded" ? [{ product_id, edition_id, from: state, to: entry.state, entry }] : [];
    });
  });
}

/** An edition arrives when it goes live, and whether it waited until then is not told. */
function publicEvent(
  event: CatalogEvent,
  { shown, touchesHidden }: { shown: Shown[]; touchesHidden: boolean },
): CatalogEvent {
  const { kind, reason } = shownEvent(event, touchesHidden);
  // Readers look for imported editions only in imports, corrections and restores. One that was held back comes later.
  const isLateImport = kind !== "import" && shown.some(({ from, entry }) => from === null && claimOf(entry));
  const isCorrection = (isLateImport || shown.some(({ to }) => to === null)) && !TAKING_OUT.includes(kind);
  return {
    actor: event.actor,
    reason: reason ?? "",
    kind: isCorrection ? "correct" : kind === "release" ? "seal" : kind,
  };
}

/** The keys of the editions that a public chain has ever taken out. */
async function takenOutOf(history: History | null): Promise<Set<string>> {
  const keys = new Set<string>();
  if (!history) return keys;
  const versions = (await history.versions()).filter(({ event }) => TAKING_OUT.includes(event.kind));
  for await (const [, record] of readRecords(history.store, versions)) {
    for (const change of stateChanges(record)) if (change.to === null) keys.add(editionKey(change));
  }
  return keys;
}

/** A version that may not be stored yet. Each of its leaves was either `made` in this run, or is one of `base`. */
class Unstored extends Snapshot {
  constructor(
    store: Store,
    readonly from: Pick<Snapshot, "id" | "root"> & { made: Map<string, Leaf>; base: Snapshot | null },
  ) {
    super(store, { ...from, lineage: () => [] });
  }

  override async leaves(refs: ProductRef[] = this.root.block(PRODUCTS).values()): Promise<Leaf[]> {
    const { made, base } = this.from;
    const older = (await base?.leaves(refs.filter(({ product_id }) => !made.has(product_id))) ?? []).values();
    return refs.map(({ product_id }) => made.get(product_id) ?? older.next().value!);
  }
}
