/** An edition's files as sources of tables. Every reading is checked against the manifest. */

import { checkedChunks } from "../lib/content/read.ts";
import type { EditionFile, PinnedEdition } from "../lib/read/needs.ts";
import { realFolderOf } from "../lib/store/overlap.ts";
import type { Store } from "../lib/store/store.ts";
import { checkedAside } from "./read_aside.ts";
import { localSource, type TableSource } from "./table.ts";
import { Tape } from "./tape.ts";

/** A larger plain file on this machine is read again each time, since hashing it costs less than keeping a copy. */
const MAX_COPIED_BYTES = 1024 * 1024;
/** From this size on, a thread saves more time than it takes to start. */
const THREAD_BYTES = 32 * 1024 * 1024;

/** Files by their names in an edition. */
export interface EditionSources {
  find(name: string): TableSource | undefined;
  /** Drops the copies that reading has made. The files can still be read afterwards. */
  release?(): void;
}

/** Release it after use. */
export function storedSources(store: Store, edition: PinnedEdition, files: EditionFile[]): Required<EditionSources> {
  const byName = new Map(files.map((file) => [file.name, file]));
  const copies = new Map<EditionFile, Tape>();
  async function* copied(file: EditionFile): AsyncGenerator<Uint8Array> {
    let copy = copies.get(file);
    if (!copy) {
      copy = new Tape();
      try {
        for await (const chunk of checkedChunks({ store, edition, file })) copy.write(chunk);
      } catch (error) {
        copy.close();
        throw error;
      }
      copies.set(file, copy);
    }
    yield* copy.chunks();
  }
  return {
    find(name: string): TableSource | undefined {
      const file = byName.get(name);
      if (!file) return undefined;
      const { label } = edition as { label?: string | null };
      const title = `${name} of ${label ?? edition.edition_id}`;
      const folder = file.sizeBytes > MAX_COPIED_BYTES && !file.isPacked && !file.expunged ? realFolderOf(store) : null;
      if (folder === null) return { name, title, chunks: () => copied(file) };
      const stored = { store, edition, file };
      const start = (): AsyncIterable<Uint8Array> => checkedChunks(stored);
      const chunks = file.sizeBytes < THREAD_BYTES ? start : () => checkedAside(stored, folder);
      return { name, title, isUnchecked: true, start, chunks };
    },
    release(): void {
      for (const copy of copies.values()) copy.close();
      copies.clear();
    },
  };
}

/** Files on this machine, each with its name in the edition that they would make. */
export function localSources(files: { name: string; path: string }[]): EditionSources {
  const paths = new Map(files.map(({ name, path }) => [name, path]));
  return { find: (name) => paths.has(name) ? localSource(paths.get(name) as string, name) : undefined };
}
