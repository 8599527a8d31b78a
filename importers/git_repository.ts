/**
 * Reads a Git repository through the `git` program. It uses only plumbing that prints what is stored, so no hook, filter
 * or program that the repository's settings name is ever run, and nothing is fetched or written.
 */

import { Buffer } from "node:buffer";
import { concat, toBytes } from "../lib/base/bytes.ts";
import { refused, unfinished } from "../lib/base/errors.ts";

const FLAGS = [
  ...["--no-pager", "--no-replace-objects", "--literal-pathspecs"],
  ...["-c", "core.fsmonitor=false", "-c", "protocol.allow=never"],
];

/** A partial clone would fetch what it lacks. An old Git ignores the first of these, so the second allows no protocol. */
const SETTINGS = { GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none", GIT_OPTIONAL_LOCKS: "0", LC_ALL: "C" };

/** The user's own settings still count, since they say which repositories of other users are trusted. */
const KEPT_SETTINGS = /^GIT_(CONFIG_|EXEC_PATH$)/;

const NEWLINE = 0x0a;

/** One name in a folder of a commit. */
export interface TreeEntry {
  /** Null if it is not UTF-8. */
  name: string | null;
  kind: "folder" | "file" | "link" | "submodule";
  id: string;
  isExecutable?: boolean;
}

const KINDS: Record<string, TreeEntry["kind"]> = { "40000": "folder", "120000": "link", "160000": "submodule" };

/** A repository, found from a folder in it. Close it when done. */
export class GitRepository {
  #env: Record<string, string>;
  #batch: Batch | null = null;
  #turn: Promise<unknown> = Promise.resolve();
  #trees = new Map<string, TreeEntry[]>();

  constructor(readonly folder: string) {
    // In a hook, variables such as GIT_DIR would point every command at another repository.
    const inherited = Object.entries(Deno.env.toObject())
      .filter(([name]) => !name.startsWith("GIT_") || KEPT_SETTINGS.test(name));
    this.#env = { ...Object.fromEntries(inherited), ...SETTINGS };
  }

  /** What a command prints. If it fails, the error has Git's own words. */
  async run(args: string[], input = ""): Promise<string> {
    const child = this.#spawn(args, "piped");
    const writer = child.stdin.getWriter();
    // If Git stops before it has read its input, its own message says why.
    const written = writer.write(toBytes(input)).then(() => writer.close()).catch(() => {});
    const [{ success, stdout, stderr }] = await Promise.all([child.output(), written]);
    if (success) return Buffer.from(stdout).toString();
    const why = Buffer.from(stderr).toString().replace(/^(fatal|error|warning): /gm, "").replace(/\s+/g, " ").trim();
    throw refused(`Cannot read the Git repository at ${this.folder}: ${why}`);
  }

  /** Hands an object's bytes to `take`, a piece at a time. False if the repository does not have the object. */
  read(id: string, take: (chunk: Uint8Array) => void): Promise<boolean> {
    const reading = this.#turn.then(() => {
      this.#batch ??= new Batch(this.#spawn(["cat-file", "--batch"], "null"));
      return this.#batch.read(id, take);
    });
    this.#turn = reading.catch(() => {});
    return reading;
  }

  /** A whole object, or null if the repository does not have it. */
  async bytes(id: string): Promise<Uint8Array | null> {
    const chunks: Uint8Array[] = [];
    return await this.read(id, (chunk) => chunks.push(chunk)) ? concat(chunks) : null;
  }

  /** A file that is too large to hold. It has a process of its own, so that several can be read at once. */
  async *stream(id: string): AsyncGenerator<Uint8Array> {
    const child = this.#spawn(["cat-file", "blob", id], "null");
    try {
      await child.stdin.close();
      yield* child.stdout;
    } finally {
      await child.status;
    }
  }

  /** The names in a tree, or null if the repository does not have it. */
  async tree(id: string): Promise<TreeEntry[] | null> {
    const known = this.#trees.get(id);
    if (known) return known;
    const bytes = await this.bytes(id);
    if (!bytes) return null;
    const entries = parseTree(Buffer.from(bytes), id.length / 2);
    this.#trees.set(id, entries);
    return entries;
  }

  async close(): Promise<void> {
    await this.#turn;
    await this.#batch?.close();
  }

  #spawn(args: string[], stderr: "piped" | "null"): Deno.ChildProcess {
    const options = { env: this.#env, clearEnv: true, stdin: "piped", stdout: "piped", stderr } as const;
    try {
      return new Deno.Command("git", { ...options, args: ["-C", this.folder, ...FLAGS, ...args] }).spawn();
    } catch (error) {
      if (!(error instanceof Deno.errors.NotFound)) throw error;
      throw unfinished('Cannot import from Git: the "git" program is not on the PATH. Install it, and try again.');
    }
  }
}

/** Each entry of a tree is a mode, a space, a name, a zero byte, and an id of `idBytes` bytes. */
function parseTree(bytes: Buffer, idBytes: number): TreeEntry[] {
  const entries: TreeEntry[] = [];
  for (let start = 0; start < bytes.length;) {
    const space = bytes.indexOf(" ", start);
    const zero = bytes.indexOf(0, space);
    const end = zero + 1 + idBytes;
    if (space < 0 || zero < 0) throw refused('Cannot read a folder of the Git repository. Run "git fsck".');
    const name = bytes.toString("utf8", space + 1, zero);
    const mode = bytes.toString("latin1", start, space).replace(/^0+/, "");
    entries.push({
      name: bytes.subarray(space + 1, zero).equals(toBytes(name)) ? name : null,
      kind: KINDS[mode] ?? "file",
      isExecutable: mode === "100755",
      id: bytes.toString("hex", zero + 1, end),
    });
    start = end;
  }
  return entries;
}

/** A running `git cat-file --batch`. It answers each id with a line, the object, and a line feed. */
class Batch {
  #input: WritableStreamDefaultWriter<Uint8Array>;
  #output: ReadableStreamDefaultReader<Uint8Array>;
  #unread: Uint8Array = new Uint8Array();

  constructor(readonly child: Deno.ChildProcess) {
    this.#input = child.stdin.getWriter();
    this.#output = child.stdout.getReader();
  }

  /** Git exits at an object that a partial clone lacks, or that is damaged, so an early end counts as absence. */
  async read(id: string, take: (chunk: Uint8Array) => void): Promise<boolean> {
    await this.#input.write(toBytes(`${id}\n`)).catch(() => {});
    const size = /^\w+ \w+ (\d+)$/.exec(await this.#line())?.[1];
    if (size === undefined) return false;
    for (let left = Number(size); left > 0;) {
      if (!await this.#fill()) return false;
      const chunk = this.#next(left);
      left -= chunk.length;
      take(chunk);
    }
    await this.#line();
    return true;
  }

  async close(): Promise<void> {
    await this.#input.close().catch(() => {});
    await this.#output.cancel();
    await this.child.status;
  }

  async #line(): Promise<string> {
    let line = "";
    while (!line.endsWith("\n") && await this.#fill()) {
      const end = this.#unread.indexOf(NEWLINE);
      line += Buffer.from(this.#next(end < 0 ? Infinity : end + 1)).toString();
    }
    return line.trimEnd();
  }

  /** Waits until there is something to read. False at the end of the output. */
  async #fill(): Promise<boolean> {
    if (this.#unread.length === 0) this.#unread = (await this.#output.read()).value ?? this.#unread;
    return this.#unread.length > 0;
  }

  #next(mostBytes: number): Uint8Array {
    const chunk = this.#unread.subarray(0, mostBytes);
    this.#unread = this.#unread.subarray(chunk.length);
    return chunk;
  }
}
