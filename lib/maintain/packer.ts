/** Makes one pack, from an old one and from plain files. It needs no lock, since it only adds. */

import { present } from "../base/assert.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import { sized } from "../base/content.ts";
import { refused, unfinished } from "../base/errors.ts";
import { hasher } from "../base/hash.ts";
import type { Observer } from "../base/progress.ts";
import { Spool } from "../base/spool.ts";
import { compressFrame } from "../base/zstd.ts";
import { readFiles } from "../content/read.ts";
import { encodeTrailer, MAX_INDEX_BYTES, nextPackName, type PackedEdition, type PackIndex } from "../format/pack.ts";
import { packPath } from "../format/paths.ts";
import { encodeStored } from "../format/shape.ts";
import { storedPackNames } from "../read/archive.ts";
import { totalBytes } from "../read/files.ts";
import type { EditionFile, PinnedEdition } from "../read/needs.ts";
import type { Pack } from "../read/pack.ts";
import { createAll, type Store } from "../store/store.ts";
import { Layout, type NewContent, type Piece } from "./layout.ts";
import { cutSlices } from "./slices.ts";

const MIB = 1024 * 1024;

/** The next pack of a product. */
export class Packer {
  readonly #layout: Layout;
  readonly #editions: PackedEdition[];
  #addedBytes = 0;

  /** It starts with all that `base` holds, less the contents in `dropped`. */
  constructor(
    readonly store: Store,
    readonly options: Observer & { productId: string; base?: Pack; dropped?: ReadonlySet<string> },
  ) {
    this.#layout = new Layout(options.base?.index, options.dropped);
    this.#editions = [...options.base?.index.editions ?? []];
  }

  /**
   * Whether it takes no more editions. A merge rewrites it, and a new pack starts with a whole copy, so it grows for as
   * long as it is small, or has few editions that share much. It is put together in a temporary file, hence the 16 GiB.
   */
  get isFull(): boolean {
    const { sizeBytes, contents } = this.#layout;
    const editions = this.#editions;
    const storedBytes = this.options.base?.place.size ?? 0;
    const sharesLittle = editions.length >= 4 && 2 * storedBytes > editions.reduce((sum, { size }) => sum + size, 0);
    return this.#addedBytes >= 16 * 1024 * MIB || contents.size >= 500_000 || editions.length >= 1000 ||
      (editions.length >= 24 && sizeBytes >= 64 * MIB) || (sharesLittle && storedBytes >= 256 * MIB);
  }

  /** Adds an edition, from the plain copies of its manifest and then its files. If one is damaged, it throws and adds none. */
  async add(edition: PinnedEdition, files: EditionFile[]): Promise<void> {
    const unseen = new Map(
      files.toReversed().filter(({ sha256 }) => !this.#layout.contents.has(sha256)).map((f) => [f.sha256, f]),
    );
    const fresh = new Map<string, NewContent>();
    const set = { edition, files: [...unseen.values()].reverse() };
    const progress = { done: 0, total: totalBytes(set.files), unit: "bytes" as const };
    await readFiles(this.store, set, async (file, stream) => {
      fresh.set(file.sha256, { sha256: file.sha256, path: file.path, cuts: await cutSlices(stream(), file) });
      progress.done += file.sizeBytes;
      this.options.onProgress?.(`Reading ${edition.product_id}`, { ...progress });
    });
    this.#layout.add(files.map(({ sha256 }) => sha256), fresh);
    this.#addedBytes += progress.total;
    const { edition_id, manifest_sha256 } = edition;
    if (this.options.base?.lists(edition)) return;
    this.#editions.push({ edition_id, manifest_sha256, size: totalBytes(files) });
  }

  /** Stores the pack, and returns its name. It is yet to be proved. */
  async write(): Promise<string> {
    const { store, options: { productId, base } } = this;
    const [spool, hash] = [new Spool(Infinity), hasher()];
    try {
      for await (const chunk of this.#encode()) {
        spool.write(chunk);
        hash.update(chunk);
      }
      const others = (await storedPackNames(store, productId)).concat(base?.place.name ?? []);
      const name = nextPackName(others, hash.digest("hex"));
      const content = async function* (): AsyncGenerator<Uint8Array> {
        yield* spool.chunks();
      };
      await createAll(store, [{ path: packPath(productId, name), content: sized(spool.sizeBytes, content) }]);
      return name;
    } finally {
      spool.close();
    }
  }

  async *#encode(): AsyncGenerator<Uint8Array> {
    const { productId, base, onProgress } = this.options;
    const index: PackIndex = { product_id: productId, editions: this.#editions, frames: [], contents: {} };
    const planned = this.#layout.frames();
    const largest = planned.reduce((most, { groups }) => Math.max(most, totalBytes(groups.flat())), 0);
    const buffer = new Uint8Array(largest);
    let [offset, done] = [0, 0];
    for (const [n, { groups, unchanged }] of planned.entries()) {
      let at = 0;
      const placed = groups.flatMap((pieces, group) =>
        pieces.map((piece) => {
          (index.contents[piece.sha256] ??= [])[piece.position] = [n, at, piece.sizeBytes, piece.likeness, group];
          return { piece, into: buffer.subarray(at, at += piece.sizeBytes) };
        })
      );
      if (unchanged === null) await mapConcurrent(placed, this.store.concurrency, (one) => this.#fill(one));
      const stored = unchanged === null
        ? await compressFrame(buffer.subarray(0, at))
        : await this.#base().stored(unchanged);
      index.frames.push([offset, stored.length, at]);
      offset += stored.length;
      yield stored;
      onProgress?.(`Packing ${productId}`, { done: done += at, total: this.#layout.sizeBytes, unit: "bytes" });
    }
    base?.forget();
    for (const sha256 of this.#layout.contents.keys()) index.contents[sha256] ??= [];
    const text = encodeStored(index);
    if (text.length > MAX_INDEX_BYTES) throw refused(`Cannot pack ${productId}: it has too many files for one index`);
    const stored = await compressFrame(text);
    yield stored;
    yield encodeTrailer({ storedBytes: stored.length, sizeBytes: text.length });
  }

  #base(): Pack {
    return present(this.options.base, "the pack that an old frame is in");
  }

  async #fill({ piece: { source, offset, sizeBytes }, into }: { piece: Piece; into: Uint8Array }): Promise<void> {
    if (typeof source === "number") return await this.#base().copy(source, { offset, into });
    const bytes = await this.store.read(source, { range: { offset, sizeBytes }, into });
    if (bytes?.length !== sizeBytes) throw unfinished(`Cannot pack ${source}: it has changed or gone meanwhile`);
    if (bytes.buffer !== into.buffer) into.set(bytes);
  }
}
