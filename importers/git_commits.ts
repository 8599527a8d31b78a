/** Which commits of a repository hold a path's past. */

import { globPattern } from "../lib/base/glob.ts";
import type { GitRepository } from "./git_repository.ts";

/** A commit, and the path that is wanted from it. That is empty for the whole repository. */
export interface Commit {
  id: string;
  tree: string;
  /** Its first parent, if it has one. */
  parent: string | undefined;
  committedUs: number;
  subject: string;
  path: string;
}

const LIST = ["rev-list", "--reverse", "--encoding=UTF-8", "--format=%x00%H%x00%T%x00%P%x00%ct%x00%s"];

function parseCommits(text: string, path: string): Commit[] {
  return text.split("\n").filter((line) => line.startsWith("\0")).map((line) => {
    const [, id = "", tree = "", parents = "", seconds, subject = ""] = line.split("\0");
    return { id, tree, parent: parents.split(" ")[0] || undefined, committedUs: Number(seconds) * 1e6, subject, path };
  });
}

/** The first-parent commits up to `tip` that change `path`, oldest first. A merge counts when it brings a change in. */
export async function commitsOf(
  repository: GitRepository,
  { tip, path }: { tip: string; path: string },
): Promise<Commit[]> {
  const paths = path === "" ? [] : [`${await wayUp(repository)}${path}`];
  return parseCommits(await repository.run([...LIST, "--first-parent", "--ignore-missing", tip, "--", ...paths]), path);
}

/** The commits with these ids, on any branch: by date, and never one before its ancestor. */
export async function taggedCommits(
  repository: GitRepository,
  { ids, path }: { ids: string[]; path: string },
): Promise<Commit[]> {
  const wanted = new Set(ids);
  const text = ids.length > 0 ? await repository.run([...LIST, "--date-order", "--stdin"], ids.join("\n") + "\n") : "";
  return parseCommits(text, path).filter(({ id }) => wanted.has(id));
}

/** The name of each tagged commit, by its id. Of several tags, the first by name is taken. */
export async function tagsOf(repository: GitRepository, glob?: string): Promise<Map<string, string>> {
  const pattern = glob === undefined ? null : globPattern(glob);
  const format = "--format=%(refname:strip=2) %(objectname) %(*objectname)";
  const tags = new Map<string, string>();
  for (const line of (await repository.run(["for-each-ref", "--sort=refname", format, "refs/tags"])).split("\n")) {
    const [name = "", own, tagged] = line.split(" ");
    const id = tagged || own;
    if (id && !tags.has(id) && (pattern?.test(name) ?? true)) tags.set(id, name);
  }
  return tags;
}

/**
 * What a commit renamed to its path, or null. A folder counts as renamed only if nothing stayed behind in the old one,
 * since files that were moved out of a folder are no reason to publish the rest of it.
 */
export async function formerPath(repository: GitRepository, { id, parent = id, path }: Commit): Promise<string | null> {
  const flags = ["-r", "-z", "-M", "--name-status", "--diff-filter=R", "--no-ext-diff", "--no-textconv"];
  const fields = (await repository.run(["diff-tree", ...flags, parent, id])).split("\0");
  const formers = new Set<string>();
  for (let i = 0; i + 2 < fields.length; i += 3) {
    const [from = "", to = ""] = fields.slice(i + 1, i + 3);
    if (to === path) return from;
    const name = to.slice(path.length);
    if (to.startsWith(`${path}/`) && from.endsWith(name)) formers.add(from.slice(0, -name.length));
  }
  const [former, other] = formers;
  if (former === undefined || other !== undefined) return null;
  return await repository.run(["ls-tree", "--full-tree", id, "--", former]) === "" ? former : null;
}

/** Git takes a path from the folder that it runs in, and the paths here start at the top of the repository. */
async function wayUp(repository: GitRepository): Promise<string> {
  return (await repository.run(["rev-parse", "--show-cdup"])).trim();
}
