import { posix } from "node:path";
import { mapConcurrent } from "../../lib/base/concurrent.ts";
import type { Observer } from "../../lib/base/progress.ts";
import { compareText, type RunFiles } from "../base/files.ts";
import type { Metadata } from "../evidence/metadata.ts";
import { declaredBytes, isCompressed } from "../text/extract.ts";
import { type Attachment, Contents, MAX_NESTING, tooDeep } from "../text/inner.ts";
import type { OcrModel } from "../text/tesseract.ts";
import { Unreadable } from "../text/unreadable.ts";
import { innerPaths } from "./containers.ts";
import { type Digest, digest, type DigestTask, type Facts, parkedDigest } from "./digest.ts";
import type { ManifestDocument } from "./manifest.ts";
import { DigestPool, poolLimits, STOPPED } from "./pool.ts";
import { recognisePages, type Recognising } from "./recognition.ts";
import { idOf, listRoom, readEntry, type Source, tooLarge } from "./room.ts";

/** Below this, reading a room's uncompressed files takes less time than starting a thread. */
const TINY_ROOM_BYTES = 256 * 1024;

/** How to read a room. */
export interface ReadOptions extends Observer {
  /** How many documents to read at once. The default is one for each core. */
  jobs?: number;
  /** How long one document may take. */
  timeoutMs?: number;
  /** How much memory one document may take. */
  memoryBytes?: number;
  /** Models with which to recognise scans that are not in English. */
  models?: OcrModel[];
}

/** All that is known of one distinct document. */
export interface Known {
  id: string;
  sizeBytes: number;
  facts: Facts;
  evidence: Metadata | null;
  attachments: { name: string; known: Known }[];
}

/** Where results are stored, and what an earlier scan left there. */
export interface Cache {
  run: RunFiles;
  recall(id: string): Promise<Known | null>;
}

function rowsOf(known: Known, { path, parent }: { path: string; parent: string | null }): ManifestDocument[] {
  const { id, sizeBytes, facts, attachments } = known;
  const inner = attachments.flatMap((item) => rowsOf(item.known, { path: posix.join(path, item.name), parent: id }));
  return [{ ...facts, id, path, bytes: sizeBytes, attached_to: parent }, ...inner];
}

const withInner = (known: Known): Known[] => [known, ...known.attachments.flatMap((item) => withInner(item.known))];
const heightOf = (known: Known): number => Math.max(0, ...known.attachments.map((item) => 1 + heightOf(item.known)));

/** Where a document was found. */
interface Place {
  /** The ids of the files that it lies in. */
  outer: string[];
  /** What has been unpacked so far from the outermost of them. */
  unpacked: Contents;
}

/** Reads each distinct document once, however many copies there are. */
class Reader {
  #known = new Map<string, { place: Place; known: Promise<Known> }>();

  constructor(
    readonly pool: DigestPool,
    readonly options: { cache: Cache | null; isTiny: boolean; models: OcrModel[]; onPages: Recognising["onPages"] },
  ) {}

  async #know(source: Source, place: Place): Promise<Known> {
    const { outer, unpacked } = place;
    if (outer.length > MAX_NESTING || outer.includes(source.id)) throw tooDeep();
    const first = this.#known.get(source.id) ?? { place, known: this.#learn(source, place) };
    this.#known.set(source.id, first);
    // The result must not depend on which copy came first, and one that lay elsewhere may have had less room.
    const mayFitHere = first.place.unpacked !== unpacked || first.place.outer.length > outer.length;
    const known = await (mayFitHere ? first.known.catch(() => this.#learn(source, place)) : first.known);
    if (outer.length + heightOf(known) > MAX_NESTING) throw tooDeep();
    return known;
  }

  async #learn(source: Source, { outer, unpacked }: Place): Promise<Known> {
    const recalled = await this.options.cache?.recall(source.id);
    if (recalled) return recalled;
    const { id, sizeBytes, content } = source;
    const declared = outer.length > 0 && content instanceof Uint8Array ? await declaredBytes(content) : 0;
    unpacked.add({ files: 0, sizeBytes: declared });
    const { facts, evidence, attachments } = await this.#digest(source);
    for (const { bytes } of attachments) unpacked.add({ files: 1, sizeBytes: declared > 0 ? 0 : bytes.length });
    return {
      id,
      sizeBytes,
      facts,
      evidence,
      attachments: await this.#readInner(attachments, { outer: [...outer, id], unpacked }),
    };
  }

  /** Throws as soon as the files, with all that they hold and every copy counted, pass a limit. */
  #readInner(attachments: Attachment[], place: Place): Promise<Known["attachments"]> {
    const names = innerPaths(attachments);
    const contents = new Contents();
    return mapConcurrent(attachments, this.pool.limits.threads + 2, async ({ bytes, parked }, index) => {
      const content = parked ? new Unreadable(parked.readability, parked.reason) : tooLarge(bytes.length) ?? bytes;
      const known = await this.#know({ id: idOf(bytes), sizeBytes: bytes.length, content }, place);
      for (const { sizeBytes } of withInner(known)) contents.add({ files: 1, sizeBytes });
      return { name: names[index]!, known };
    });
  }

  /** Reads a file of the room. If what it holds passes a limit, at any depth, the whole file is parked. */
  async knowOutermost(source: Source): Promise<Known> {
    try {
      return await this.#know(source, { outer: [], unpacked: new Contents() });
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      const { facts, evidence } = parkedDigest(error);
      return { id: source.id, sizeBytes: source.sizeBytes, facts, evidence, attachments: [] };
    }
  }

  #digest({ id, content }: Source): Digest | Promise<Digest> {
    if (content instanceof Unreadable) return parkedDigest(content);
    const { cache, isTiny } = this.options;

    const task = { id, bytes: content, runFolder: cache?.run.folder ?? null };
    if (!isTiny || isCompressed(content)) return this.#inThreads(task);
    // A thread tells a parser's crash from a failure to write, so it gets whatever fails here.
    return digest(task).catch(() => this.#inThreads(task));
  }

  /** Reads a document, and if it has pictured pages, reads it again with the text that is recognised in them. */
  async #inThreads(task: DigestTask): Promise<Digest> {
    const { pool, options: { cache, models, onPages } } = this;
    const first = await pool.run("digest", task);
    if (first instanceof Unreadable) return parkedDigest(first);
    const { pictured: pages = [] } = first;
    if (pages.length === 0) return first;
    const { recognised, failure } = await recognisePages({ pool, run: cache?.run ?? null, models, onPages }, {
      ...task,
      pages,
    });
    const isDamaged = failure && first.facts.pages === 1 && !failure.message.startsWith(STOPPED);
    const languages = models.map(({ language }) => language);
    const second = isDamaged ? failure : await pool.run("digest", { ...task, recognised, languages });
    if (second instanceof Unreadable) return parkedDigest(second);
    return failure ? { ...second, facts: { ...second.facts, reason: failure.message } } : second;
  }
}

/** Hashes every file of a room, and reads those that `cache` does not know. With no cache, nothing is stored. */
export async function readRoom(
  room: string,
  options: ReadOptions & { cache: Cache | null },
): Promise<{ documents: ManifestDocument[]; evidence: Map<string, Metadata> }> {
  const entries = listRoom(room);
  const pool = new DigestPool(poolLimits(options));
  const isTiny = entries.reduce((sum, entry) => sum + entry.sizeBytes, 0) <= TINY_ROOM_BYTES;
  const progress = { done: 0, total: entries.length };
  const count = ({ found, done }: { found: number; done: number }): void =>
    options.onProgress?.("Reading", { done: progress.done += done, total: progress.total += found });
  const reader = new Reader(pool, { cache: options.cache, isTiny, models: options.models ?? [], onPages: count });
  const records = new Map<string, Metadata>();
  try {
    // Largest first, so that no thread is left alone with a long document at the end.
    const rows = await mapConcurrent(
      entries.toSorted((a, b) => b.sizeBytes - a.sizeBytes),
      pool.limits.threads + 2,
      async (entry) => {
        const known = await reader.knowOutermost(await readEntry(entry));
        for (const { id, evidence } of withInner(known)) if (evidence) records.set(id, evidence);
        count({ found: 0, done: 1 });
        return rowsOf(known, { path: entry.path, parent: null });
      },
    );
    const evidence = new Map([...records].sort(([a], [b]) => compareText(a, b)));
    return { documents: rows.flat().sort((a, b) => compareText(a.path, b.path)), evidence };
  } finally {
    pool.close();
  }
}
