import type { Artifacts } from "../base/artifacts.ts";
import { stableJson } from "../base/files.ts";
import { documentRows, type Inventory } from "../scan/manifest.ts";
import { assembleFamilies, type FamilyMap } from "./assemble.ts";
import { type GapReport, gapReportOf } from "./gaps.ts";
import { matchRecords } from "./rules.ts";

/** A family map and the gaps in it. */
export interface Mapping {
  map: FamilyMap;
  gaps: GapReport;
}

/** The map that regex evidence alone suggests. Every edge in it is only proposed. */
export function firstLook({ manifest, evidence }: Inventory): Mapping {
  const { edges, open } = matchRecords([...evidence.values()]);
  const ids = [...new Set(documentRows(manifest).map(({ id }) => id))];
  const map = assembleFamilies(ids, edges.map((edge) => ({ ...edge, proposed: true })));
  return { map, gaps: gapReportOf(manifest, { basis: "regex", open, resolved: [], map, records: evidence }) };
}

/** `families.json` and `gap-report.json`, each saying what it rests on. */
export function mappingArtifacts({ map, gaps }: Mapping): Artifacts {
  return new Map([
    ["families.json", stableJson({ basis: gaps.basis, canonical: gaps.basis === "metadata", ...map })],
    ["gap-report.json", stableJson(gaps)],
  ]);
}
