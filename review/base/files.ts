import { toBytes } from "../../lib/base/bytes.ts";
import { mapConcurrent } from "../../lib/base/concurrent.ts";
import { damaged } from "../../lib/base/errors.ts";
import { sha256 } from "../../lib/base/hash.ts";
import { isObject } from "../../lib/format/shape.ts";
import { DiskStore } from "../../lib/store/disk.ts";

const WRITES_AT_ONCE = 32;
const LOCK_TIMEOUT_MS = 2_000;
/** Folders whose files come and go. None is left empty, since a seal would have to say that it drops it. */
const PASSING_FOLDERS = ["attempts", "gates", "held", "last-report", "metadata", "report"];
// Not `toText`: a journal that a crash cut inside a character must still be read.
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Orders text by code unit, which unlike `localeCompare` is the same on every machine. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** A copy of `value` in which every object has its keys in order. A replacer would take several times as long. */
function withSortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isObject(value) || typeof value.toJSON === "function") return value;
  // Only this way does "__proto__" become a key like any other.
  const sorted: Record<string, unknown> = Object.hasOwn(value, "__proto__") ? Object.create(null) : {};
  for (const key of Object.keys(value).sort()) sorted[key] = withSortedKeys(value[key]);
  return sorted;
}

/** `value` as every artifact is written: sorted keys, two spaces of indent, a final line break. */
export function stableJson(value: unknown): string {
  return JSON.stringify(withSortedKeys(value), null, 2) + "\n";
}

/** `sha256:` and the hash of `value`'s {@link stableJson}. */
export function contentId(value: unknown): string {
  return `sha256:${sha256(stableJson(value))}`;
}

/** The digits of a `sha256:` id, as used in file names. */
export function hexOf(id: string): string {
  return id.replace(/^sha256:/, "");
}

/** The files of one run. Paths are relative to its folder, with `/` between their parts. */
export class RunFiles {
  #store: DiskStore;

  constructor(readonly folder: string) {
    this.#store = new DiskStore(folder);
  }

  /** A file's bytes, or null if there is no such file. */
  readBytes(path: string): Promise<Uint8Array | null> {
    return this.#store.read(path);
  }

  /** A file's text, or null if there is no such file. */
  async readText(path: string): Promise<string | null> {
    const bytes = await this.readBytes(path);
    return bytes && decoder.decode(bytes);
  }

  /** A JSON file's value, or null if there is no such file. Its shape is the caller's to check. */
  async readJson<T = unknown>(path: string): Promise<T | null> {
    const text = await this.readText(path);
    try {
      return text === null ? null : JSON.parse(text);
    } catch {
      throw damaged(`Cannot read ${path}: it is not the JSON that annals wrote`);
    }
  }

  /** Writes a file in one step, so that a reader sees the old content or the new, never a part. */
  write(path: string, content: Uint8Array | string): Promise<void> {
    return this.#store.replace(path, typeof content === "string" ? toBytes(content) : content);
  }

  /** Writes `value` as {@link stableJson}. */
  writeJson(path: string, value: unknown): Promise<void> {
    return this.write(path, stableJson(value));
  }

  /** Writes many files, which is much faster than one after another. */
  async writeAll(files: Iterable<[path: string, content: Uint8Array | string]>): Promise<void> {
    await mapConcurrent([...files], WRITES_AT_ONCE, ([path, content]) => this.write(path, content));
  }

  /** The sorted names in a folder. An absent folder is empty. */
  async list(folder: string): Promise<string[]> {
    return (await this.#store.list(folder)).map(({ name }) => name);
  }

  /** Deletes files. An absent one is no error. */
  delete(paths: string[]): Promise<void> {
    return this.#store.delete(paths);
  }

  /** Runs `action` as the run's only writer, and creates the folder if need be. The lock ends with the process. */
  async locked<T>(action: () => Promise<T>): Promise<T> {
    const lock = await this.#store.lock({ timeoutMs: LOCK_TIMEOUT_MS });
    try {
      const result = await action();
      for (const folder of PASSING_FOLDERS) await this.#store.dropEmptyFolders(folder);
      return result;
    } finally {
      await lock.release();
    }
  }
}
