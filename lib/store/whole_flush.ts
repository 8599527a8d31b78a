/**
 * Flushes a whole file system in one call, where that is as durable as flushing each file: on Linux 5.17 or later, whose
 * `syncfs` reports every failed write, and on a local file system. A share's `syncfs` may never reach its server.
 */

import { toBytes } from "../base/bytes.ts";
import { tryOrNull, unfinished } from "../base/errors.ts";

const CALLS = {
  open: { parameters: ["buffer", "i32"], result: "i32" },
  close: { parameters: ["i32"], result: "i32" },
  fstatfs: { parameters: ["i32", "buffer"], result: "i32" },
  syncfs: { parameters: ["i32"], result: "i32", nonblocking: true },
  fsync: { parameters: ["i32"], result: "i32", nonblocking: true },
} as const;
const O_CLOEXEC = 0o2000000;
/** What `statfs` calls ext4, XFS and Btrfs. */
const LOCAL_TYPES = [0xef53, 0x58465342, 0x9123683e];

type Libc = Deno.DynamicLibrary<typeof CALLS>;

/** It throws on a Deno that has no foreign calls. It never prompts for a permission. */
function openLibc(): Libc | null {
  const isAllowed = (name: "ffi" | "sys"): boolean => Deno.permissions.querySync({ name }).state === "granted";
  if (Deno.build.os !== "linux" || !isAllowed("ffi") || !isAllowed("sys")) return null;
  const [major = 0, minor = 0] = Deno.osRelease().split(".").map(Number);
  return major > 5 || (major === 5 && minor >= 17) ? Deno.dlopen("libc.so.6", CALLS) : null;
}

/** One file system. Open it before writing, since it learns only of later failures. */
export class WholeFlush {
  #devices = new Map<string, number>();

  private constructor(readonly libc: Libc, readonly descriptor: number, readonly folder: string) {}

  /** Null where each file must be flushed by itself. */
  static open(folder: string): WholeFlush | null {
    const libc = tryOrNull(openLibc);
    if (!libc) return null;
    const whole = new WholeFlush(libc, libc.symbols.open(toBytes(`${folder}\0`) as BufferSource, O_CLOEXEC), folder);
    const info = new Uint32Array(64);
    if (libc.symbols.fstatfs(whole.descriptor, info) === 0 && LOCAL_TYPES.includes(info[0] ?? 0)) return whole;
    whole[Symbol.dispose]();
    return null;
  }

  /** Whether `folder` is on this file system. */
  covers(folder: string): boolean {
    return this.#deviceOf(folder) === this.#deviceOf(this.folder);
  }

  async flush(): Promise<void> {
    const { syncfs, fsync } = this.libc.symbols;
    // With no journal, ext4 writes its last blocks after it has emptied the disk's cache. An fsync empties it again.
    if (await syncfs(this.descriptor) === 0 && await fsync(this.descriptor) === 0) return;
    throw unfinished(`Cannot flush ${this.folder}: a write to its file system failed. The disk may be full or faulty.`);
  }

  [Symbol.dispose](): void {
    this.libc.symbols.close(this.descriptor);
    this.libc.close();
  }

  #deviceOf(folder: string): number {
    const device = this.#devices.get(folder) ?? Deno.statSync(folder).dev;
    this.#devices.set(folder, device);
    return device;
  }
}
