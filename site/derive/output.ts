/** Writes derived files: only those that have changed, many at a time, and each in one step. */

import { toBytes } from "../../lib/base/bytes.ts";
import { mapConcurrent } from "../../lib/base/concurrent.ts";
import { type Chunks, chunksOf, type Content, foldersAbove, sized } from "../../lib/base/content.ts";
import { digestStream, sha256 } from "../../lib/base/hash.ts";
import { BATCH_BYTES, BATCH_FILES, WRITES_AT_ONCE } from "../../lib/base/limits.ts";
import { foldedName, isTooLong } from "../../lib/base/names.ts";
import { type DerivedFile, type DerivedList, listPath } from "../../lib/format/derived.ts";
import { isAsListed } from "../../lib/read/derived.ts";
import type { NewObject, Store } from "../../lib/store/store.ts";
import { Tape } from "../../tables/tape.ts";

/** Stands for all that a file is made from. While it stays the same, the file need not be made again. */
export const fingerprintOf = (...inputs: unknown[]): string => sha256(JSON.stringify(inputs)).slice(0, 32);

/** The writes of one run. */
export class Output {
  #added: NewObject[] = [];
  #replaced: NewObject[] = [];
  #heldBytes = 0;
  /** The paths that no list names any more. They are deleted once nothing links to them. */
  readonly gone: string[] = [];

  /** With `isDoubted`, a stored file may not be what its list says, so each is hashed before it is kept. */
  constructor(readonly store: Store, readonly isDoubted: boolean) {}

  /** Writes a file, now or with a later batch. */
  async write(object: NewObject, { sizeBytes, isNew }: { sizeBytes: number; isNew: boolean }): Promise<void> {
    (isNew ? this.#added : this.#replaced).push(object);
    this.#heldBytes += sizeBytes;
    if (this.#heldBytes >= BATCH_BYTES || this.#added.length + this.#replaced.length >= BATCH_FILES) await this.flush();
  }

  /** New files go first, so that a page that is replaced links to nothing that is still to come. */
  async flush(): Promise<void> {
    const [added, replaced] = [this.#added.splice(0), this.#replaced.splice(0)];
    this.#heldBytes = 0;
    const found = await this.store.create(added);
    replaced.push(...added.filter((_, at) => found[at] === "different"));
    await mapConcurrent(replaced, WRITES_AT_ONCE, ({ path, content }) => this.store.replace(path, content));
  }
}

/** The files of one list, as they are made or kept. */
export class Listing {
  #old: Map<string, DerivedFile>;
  #files = new Map<string, DerivedFile>();
  /** What each claimed path and each folder above it is, by its folded name. */
  #claims = new Map<string, { path: string; isFolder: boolean }>();

  constructor(readonly output: Output, old: DerivedList | null) {
    this.#old = new Map(old?.files.map((file) => [file.path, file]));
  }

  /** Whether the last list had a file. */
  had(path: string): boolean {
    return this.#old.has(path);
  }

  has(path: string): boolean {
    return this.#files.has(path);
  }

  /** Takes a path that is made from the publisher's names. False if it cannot exist beside those taken before it. */
  claim(path: string): boolean {
    const parts = [...foldersAbove(path).map((path) => ({ path, isFolder: true })), { path, isFolder: false }];
    const isTaken = parts.some(({ path, isFolder }) => {
      const other = this.#claims.get(foldedName(path));
      return other && !(isFolder && other.isFolder && other.path === path);
    });
    if (isTaken || path.split("/").some(isTooLong)) return false;
    for (const part of parts) this.#claims.set(foldedName(part.path), part);
    return true;
  }

  /** Lists a file as it was. False if there is none to keep. */
  async keep(path: string): Promise<boolean> {
    const file = this.#old.get(path);
    if (!file || (this.output.isDoubted && !await isAsListed(this.output.store, file))) return false;
    this.#files.set(path, file);
    return true;
  }

  async putText(path: string, text: string): Promise<void> {
    await this.put(path, toBytes(text));
  }

  async putStream(path: string, chunks: Chunks): Promise<void> {
    const tape = new Tape();
    try {
      for await (const chunk of chunks) tape.write(chunk);
      await this.putTape(path, tape);
    } finally {
      tape.close();
    }
  }

  /** The tape may be closed as soon as this returns. */
  async putTape(path: string, tape: Tape): Promise<void> {
    if (tape.sizeBytes < BATCH_BYTES) return await this.put(path, tape.read(0, new Uint8Array(tape.sizeBytes)));
    const chunks = async function* (): AsyncGenerator<Uint8Array> {
      yield* tape.chunks();
    };
    await this.put(path, sized(tape.sizeBytes, chunks));
    await this.output.flush();
  }

  async put(path: string, content: Content): Promise<void> {
    const { sha256, sizeBytes } = await digestStream(chunksOf(content));
    if (this.#old.get(path)?.sha256 === sha256 && await this.keep(path)) return;
    this.#files.set(path, { path, size: sizeBytes, sha256 });
    await this.output.write({ path, content }, { sizeBytes, isNew: !this.had(path) });
  }

  /** Writes the list. */
  async close({ seq, products, memo }: Omit<DerivedList, "files">): Promise<{ hash: string; list: DerivedList }> {
    for (const path of this.#old.keys()) if (!this.has(path)) this.output.gone.push(path);
    const files = [...this.#files.values()].sort((a, b) => a.path < b.path ? -1 : 1);
    const list = { seq, files, products, memo };
    const content = toBytes(`${JSON.stringify(list)}\n`);
    const hash = sha256(content);
    await this.output.write({ path: listPath(hash), content }, { sizeBytes: content.length, isNew: true });
    return { hash, list };
  }
}
