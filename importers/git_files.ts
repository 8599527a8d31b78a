/** The files of a commit, as Git stores them. What only stands for data, or is not there, is named and never taken. */

import { Buffer } from "node:buffer";
import { concat } from "../lib/base/bytes.ts";
import { type AnnalsError, refused } from "../lib/base/errors.ts";
import { hasher } from "../lib/base/hash.ts";
import { holdsPrivateKey } from "../lib/base/private_key.ts";
import { asksForKey, type Filters, judgeBy } from "../lib/read/selection.ts";
import type { PastContent, PastFile } from "../lib/write/import_plan.ts";
import type { Commit } from "./git_commits.ts";
import type { GitRepository, TreeEntry } from "./git_repository.ts";
import { leftOutNotices } from "./left_out.ts";

/** A file up to this size is read whole. A larger one is streamed. */
const MAX_WHOLE_BYTES = 8 * 1024 * 1024;
/** So much of what has been hashed is kept, so that Git need not unpack it again. */
const MAX_KEPT_BYTES = 128 * 1024 * 1024;

const MAX_POINTER_BYTES = 1024;
const LFS_POINTER = /^version https:\/\/(git-lfs|hawser)\.github\.com\/spec\/v1\r?\n/;
const ANNEX_POINTER = /^\/annex\/objects\//;

/** Lists the files of commits. A file that is the same in two commits is one object, and is read once. */
export class GitFiles {
  #judge: ReturnType<typeof judgeBy>;
  #files = new Map<string, PastFile>();
  #contents = new Map<string, Promise<PastContent>>();
  #leftOut = new Map<string, string>();
  #keptBytes = 0;

  /** Where a commit's path is a file, the edition has it as `fileName`, whatever it was called then. */
  constructor(readonly repository: GitRepository, readonly options: Filters & { fileName: string }) {
    this.#judge = judgeBy(options);
  }

  /** The files at a commit's path. None if it has no such path. */
  async filesIn(commit: Commit): Promise<PastFile[]> {
    let entry: TreeEntry | undefined = { name: "", kind: "folder", id: commit.tree };
    for (const part of commit.path.split("/").filter(Boolean)) {
      if (entry?.kind === "submodule") throw isSubmodule(commit, commit.path);
      entry = entry?.kind === "folder"
        ? (await this.#tree(commit, entry)).find(({ name }) => name === part)
        : undefined;
    }
    const files: PastFile[] = [];
    if (entry) await this.#add(files, { commit, entry, name: entry.kind === "folder" ? "" : this.options.fileName });
    return files;
  }

  /** What was left out, in words. */
  notices(): string[] {
    return leftOutNotices(this.#leftOut);
  }

  async #add(
    files: PastFile[],
    { commit, entry, name }: { commit: Commit; entry: TreeEntry; name: string },
  ): Promise<void> {
    if (entry.kind === "submodule") throw isSubmodule(commit, name);
    if (entry.kind === "link") this.#leftOut.set(name, "link");
    if (entry.kind === "file") files.push(this.#file(commit, { ...entry, name }));
    if (entry.kind !== "folder") return;
    for (const child of await this.#tree(commit, entry)) {
      if (child.name === null) throw cannot(commit, `a name in ${name || "its folder"} is not UTF-8`);
      const path = name + child.name + (child.kind === "folder" ? "/" : "");
      const why = this.#judge(path) ?? (child.kind === "submodule" ? this.#judge(`${path}/`) : null);
      if (why) this.#leftOut.set(path, why);
      else await this.#add(files, { commit, entry: child, name: path });
    }
  }

  async #tree(commit: Commit, { id, name }: TreeEntry): Promise<TreeEntry[]> {
    const entries = await this.repository.tree(id);
    if (!entries) throw isAbsent(commit, { id, name: `the folder ${name || "at its top"}` });
    return entries;
  }

  #file(commit: Commit, { id, name, isExecutable }: TreeEntry & { name: string }): PastFile {
    const read = (): Promise<PastContent> => {
      const content = this.#contents.get(id) ?? this.#read(commit, { id, name });
      this.#contents.set(id, content);
      return content;
    };
    const file = this.#files.get(id + name) ?? { name, isExecutable, read };
    this.#files.set(id + name, file);
    return file;
  }

  async #read(commit: Commit, { id, name }: { id: string; name: string }): Promise<PastContent> {
    const { repository } = this;
    const hash = hasher();
    const chunks: Uint8Array[] = [];
    let sizeBytes = 0;
    const isThere = await repository.read(id, (chunk) => {
      hash.update(chunk);
      sizeBytes += chunk.length;
      if (sizeBytes <= MAX_WHOLE_BYTES) chunks.push(chunk);
    });
    if (!isThere) throw isAbsent(commit, { id, name });
    const digest = { sha256: hash.digest("hex"), sizeBytes };
    if (sizeBytes > MAX_WHOLE_BYTES) return { ...digest, open: () => repository.stream(id) };

    const bytes = concat(chunks.splice(0));
    if (sizeBytes <= MAX_POINTER_BYTES) refusePointer(commit, { name, text: Buffer.from(bytes).toString() });
    if (holdsPrivateKey(bytes) && !asksForKey(name, this.options)) {
      throw cannot(commit, `${name} is a private key. Leave it out with --exclude, or give --include its name.`);
    }
    this.#keptBytes += sizeBytes;
    return { ...digest, open: wholeFile(repository, id, this.#keptBytes <= MAX_KEPT_BYTES ? bytes : null) };
  }
}

function wholeFile(repository: GitRepository, id: string, kept: Uint8Array | null): PastContent["open"] {
  return async function* (): AsyncGenerator<Uint8Array> {
    // An object that has gone since it was hashed then fails the check of its hash.
    yield kept ?? await repository.bytes(id) ?? new Uint8Array();
  };
}

function refusePointer(commit: Commit, { name, text }: { name: string; text: string }): void {
  const tool = LFS_POINTER.test(text) ? "Git LFS" : ANNEX_POINTER.test(text) ? "git-annex" : null;
  if (tool === null) return;
  throw cannot(
    commit,
    `${name} is a ${tool} pointer, and not the data. Leave it out with --exclude, or check each release out to a ` +
      "folder of its own, and import those with --list.",
  );
}

const cannot = ({ id }: Commit, why: string): AnnalsError =>
  refused(`Cannot import the commit ${id.slice(0, 8)}: ${why}`);

const isSubmodule = (commit: Commit, name: string): AnnalsError =>
  cannot(commit, `${name} is a submodule, whose files are in another repository. Leave it out with --exclude.`);

const isAbsent = (commit: Commit, { id, name }: { id: string; name: string }): AnnalsError =>
  cannot(
    commit,
    `the repository does not have ${name} (${id}). It is a partial clone, or is damaged: clone it in full.`,
  );
