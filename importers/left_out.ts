/** Tells what an import leaves out. */

import { WHY_LEFT_OUT } from "../lib/read/selection.ts";

const NAMED_AT_MOST = 10;
const WHY: Record<string, string> = { ...WHY_LEFT_OUT, link: "a symbolic link" };

/** A sentence for each reason in `leftOut`, which has the reason of each path. */
export function leftOutNotices(leftOut: Map<string, string>): string[] {
  return Array.from(Map.groupBy(leftOut.keys(), (path) => leftOut.get(path) ?? ""), ([why, paths]) => {
    const more = paths.length > NAMED_AT_MOST ? ` and ${paths.length - NAMED_AT_MOST} more` : "";
    return `Left out (${WHY[why]}): ${paths.slice(0, NAMED_AT_MOST).join(", ")}${more}`;
  });
}
