/** The past of a file or folder in a Git repository: an edition for each commit that changed it, or for each tag. */

import { basename, dirname, relative, resolve, sep } from "node:path";
import { present } from "../lib/base/assert.ts";
import { counted } from "../lib/base/counted.ts";
import { refused } from "../lib/base/errors.ts";
import { fileAt, realPath } from "../lib/base/local.ts";
import type { Observer } from "../lib/base/progress.ts";
import { formatInstant } from "../lib/format/time.ts";
import type { Filters } from "../lib/read/selection.ts";
import type { PastEdition, PastFile } from "../lib/write/import_plan.ts";
import { type Commit, commitsOf, formerPath, taggedCommits, tagsOf } from "./git_commits.ts";
import { GitFiles } from "./git_files.ts";
import { GitRepository } from "./git_repository.ts";

/** Which commits and files to take. */
export interface GitOptions extends Filters, Observer {
  /** Take only the commits whose tags match this glob. */
  tags?: string;
  /** Leave out the commits that are dated after this instant. */
  untilUs?: number;
}

/** A past whose files are read from a running `git`, until it is closed. */
export interface GitPast {
  editions: PastEdition[];
  close(): Promise<void>;
}

/**
 * Lists the past of `path`, which is a repository, or a folder or file in its work tree. It may have been deleted.
 *
 * @example
 * ```ts
 * const past = await pastFromGit("repository");
 * await importPast(store, { productId: "gdp", editions: past.editions, actor }).finally(() => past.close());
 * ```
 */
export async function pastFromGit(path: string, options: GitOptions = {}): Promise<GitPast> {
  const { folder, below } = nearestFolder(path);
  const repository = new GitRepository(folder);
  try {
    const [isShallow, prefix = ""] = (await repository.run(["rev-parse", "--is-shallow-repository", "--show-prefix"]))
      .split("\n");
    if (isShallow === "true") {
      throw refused(
        `Cannot import ${path}: it is in a shallow clone, which lacks the older commits. Run "git fetch --unshallow" ` +
          "first, or in GitHub Actions, check out with fetch-depth: 0.",
      );
    }
    const editions = await editionsOf(repository, (prefix + below).replace(/\/$/, ""), options);
    if (editions.length === 0) {
      const which = options.tags === undefined
        ? "no commit of this branch"
        : `no commit with a tag like ${options.tags}`;
      throw refused(`Cannot import ${path}: ${which} has a file there, other than those that are left out`);
    }
    return { editions, close: () => repository.close() };
  } catch (error) {
    await repository.close();
    throw error;
  }
}

/** The deepest folder on the way to `path` that exists, and the rest of the way. */
function nearestFolder(path: string): { folder: string; below: string } {
  const whole = realPath(path) ?? resolve(path);
  let folder = whole;
  while (folder !== dirname(folder) && (realPath(folder) === null || fileAt(folder))) folder = dirname(folder);
  return { folder, below: relative(folder, whole).replaceAll(sep, "/") };
}

async function editionsOf(repository: GitRepository, path: string, options: GitOptions): Promise<PastEdition[]> {
  const { onNotice, onProgress } = options;
  const tags = await tagsOf(repository, options.tags);
  const reader = new GitFiles(repository, { ...options, fileName: basename(path) });
  const commits = options.tags === undefined
    ? await followed(repository, path, options)
    : await taggedCommits(repository, { ids: [...tags.keys()], path });

  const editions: PastEdition[] = [];
  let [latestUs, outOfOrder, done] = [-Infinity, 0, 0];
  for (const commit of commits) {
    if (commit.committedUs > (options.untilUs ?? Infinity)) break;
    const files = await reader.filesIn(commit);
    onProgress?.("Listing commits", { done: ++done, total: commits.length });
    const isNews = options.tags === undefined ? !sameFiles(files, editions.at(-1)?.files ?? []) : files.length > 0;
    if (!isNews) continue;
    if (commit.committedUs < latestUs) outOfOrder++;
    latestUs = Math.max(latestUs, commit.committedUs);
    editions.push({
      source: "git",
      commit: commit.id,
      liveFromUs: latestUs,
      given: commit.committedUs < latestUs ? formatInstant(commit.committedUs) : undefined,
      label: tags.get(commit.id),
      reason: commit.subject,
      files,
    });
  }
  if (editions.at(-1)?.files.length === 0) {
    const id = present(editions.pop()?.commit, "the last commit").slice(0, 8);
    onNotice?.(`The commit ${id} deleted the last file. That is not imported, so the edition before it is the newest.`);
  }
  if (outOfOrder > 0) {
    onNotice?.(
      `${counted(outOfOrder, "commit is", "commits are")} dated before an earlier commit, and given that one's date. ` +
        "Of editions with one date, --at gives the last, and each has its own label.",
    );
  }
  for (const notice of reader.notices()) onNotice?.(notice);
  return editions;
}

/** The commits that changed `path`, after those that changed it under the names that it had before. */
async function followed(repository: GitRepository, path: string, { onNotice }: Observer): Promise<Commit[]> {
  let commits = await commitsOf(repository, { tip: "HEAD", path });
  for (let first = commits[0]; first?.parent;) {
    const former = await formerPath(repository, first);
    if (former === null) break;
    onNotice?.(`Until the commit ${first.id.slice(0, 8)}, ${first.path} was ${former}. Its past there is taken too.`);
    commits = [...await commitsOf(repository, { tip: first.parent, path: former }), ...commits];
    first = commits[0];
  }
  return commits;
}

/** A file that has not changed is the same object in every commit. */
function sameFiles(a: PastFile[], b: PastFile[]): boolean {
  return a.length === b.length && a.every((file, i) => file === b[i]);
}
