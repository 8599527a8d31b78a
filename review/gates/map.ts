/** Gate 1: what a person is shown, and the confirmed map that follows from what they decided. */

import { contentId } from "../base/files.ts";
import { assembleFamilies, type FamilyMap } from "../families/assemble.ts";
import { type Edge, NO_CITATION, sortedLinks } from "../families/edge.ts";
import { type Link, linkKey } from "../families/link.ts";
import type { Related } from "../families/relate.ts";
import type { Hint } from "../families/unread.ts";
import type { Merged } from "../metadata/merge.ts";
import { decisionsAt, type Matter } from "./decisions.ts";

/** The content of `families.confirmed.json`. Later work reads no other map. */
export interface ConfirmedMap extends FamilyMap {
  /** Binds a review plan to this map. */
  families_id: string;
  confirmed_by: string;
  /** How many documents are in the deferred lane, which the person approved. */
  deferred: number;
}

/** Gate 1 as it stands. */
export interface MapGate {
  plan_id: string;
  basis_id: string;
  proposed: Edge[];
  /** The proposal, with the changes that a person last made to it. */
  edges: Edge[];
  /** The families that those edges make. */
  map: FamilyMap;
  confirmed: ConfirmedMap | null;
  /** What has come since a person last confirmed the map. Nothing, if nobody has yet. */
  news: { documents: string[]; edges: Edge[] };
  /** The files that are held or not catalogued, and so may be missing from a family. */
  unread: Map<string, Hint>;
}

/**
 * Works out Gate 1. A confirmation stands while the reads are the same and no link is proposed that nobody saw.
 * `merged` is the reads without people's corrections.
 */
export function mapGateOf(
  matter: Matter,
  { merged, related, unread }: { merged: Merged; related: Related; unread: MapGate["unread"] },
): MapGate {
  const textRecords = [...merged.records.values()].filter(({ status }) => status !== "image-read-human-confirmed");
  const basis_id = contentId([matter.readPlan.plan_id, textRecords.map(contentId), merged.imageReads]);
  const proposed = related.map.families.flatMap(({ edges }) => edges);
  const plan_id = contentId([basis_id, proposed]);

  const decision = decisionsAt(matter.decisions, 1).at(-1);
  const wanted = decision?.edges.filter(({ src, dst }) => matter.documents.has(src) && matter.documents.has(dst));
  const seen = new Set([...decision?.seen ?? [], ...wanted ?? []].map(linkKey));
  const unseen = proposed.filter((edge) => !seen.has(linkKey(edge)));
  const byKey = new Map(proposed.map((edge) => [linkKey(edge), edge]));
  const edgeOf = (link: Link): Edge =>
    byKey.get(linkKey(link)) ??
      { ...link, provenance: "person", evidence_source: "person", proposed: false, ...NO_CITATION };
  const edges = sortedLinks([...(wanted ?? []).map(edgeOf), ...unseen]);
  const map = assembleFamilies([...matter.documents.keys()], edges.map((edge) => ({ ...edge, proposed: false })));
  const shown = new Set(decision?.documents ?? matter.documents.keys());
  const news = {
    documents: [...matter.documents.keys()].filter((id) => !shown.has(id)),
    edges: decision ? unseen : [],
  };
  const gate = { plan_id, basis_id, proposed, edges, map, news, unread };
  if (decision?.basis_id !== basis_id || unseen.length > 0) return { ...gate, confirmed: null };

  const families_id = contentId([basis_id, map]);
  const confirmed = { families_id, confirmed_by: decision.by, deferred: merged.counts.deferred, ...map };
  return { ...gate, confirmed };
}
