/** What a finding is about: some documents and an issue. A ruling belongs to that, and to no plan or answer. */

import { contentId } from "../base/files.ts";
import type { Issue } from "../framework/framework.ts";
import type { Subject } from "../gates/decisions.ts";
import { shortId } from "../jobs/job.ts";
import type { Unit } from "./units.ts";

const issueIds = new WeakMap<Issue, string>();
const findingIds = new WeakMap<Unit["members"], Map<Issue, string>>();

/** A hash of what an issue asks. Its name is no part of that. */
export function meaningOf(issue: Issue): string {
  if (!issueIds.has(issue)) issueIds.set(issue, contentId({ ...issue, name: undefined }));
  return issueIds.get(issue)!;
}

/** The id of the finding on `issue` in `unit`, under any plan. */
export function findingIdOf({ members }: Unit, issue: Issue): string {
  const ids = findingIds.get(members) ?? new Map<Issue, string>();
  findingIds.set(members, ids);
  const id = ids.get(issue) ?? `finding-${shortId(contentId(`${members.join(" ")} ${meaningOf(issue)}`))}`;
  ids.set(issue, id);
  return id;
}

/** What that finding is about, as a ruling records it. */
export function aboutOf({ members }: Unit, { id, name }: Issue): Subject {
  return { members, issue_id: id, issue_name: name };
}
