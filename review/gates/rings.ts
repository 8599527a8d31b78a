/** Links that contradict each other. Gate 1's page runs this too, so it imports nothing that runs. */

import type { Link } from "../families/link.ts";

/** Whether a link sets one document above the other. Two documents can well duplicate or belong with each other. */
const hasDirection = ({ relation }: Link): boolean => relation !== "related" && relation !== "duplicate-of";

/** The links that lead from the end of `link` back to its start, or null if there is no such way. */
export function wayBack(link: Link, links: Link[]): Link[] | null {
  if (!hasDirection(link)) return null;
  const from = Map.groupBy(links.filter(hasDirection), ({ src }) => src);
  const ways = new Map<string, Link[]>([[link.dst, []]]);
  for (const [id, way] of ways) {
    for (const next of from.get(id) ?? []) if (!ways.has(next.dst)) ways.set(next.dst, [...way, next]);
  }
  return ways.get(link.src) ?? null;
}
