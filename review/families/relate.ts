import type { Artifacts } from "../base/artifacts.ts";
import { contentId, stableJson } from "../base/files.ts";
import type { AnyMetadata } from "../evidence/metadata.ts";
import { parkedReason } from "../jobs/answers.ts";
import type { Task } from "../jobs/job.ts";
import type { Corpus } from "../metadata/corpus.ts";
import { assembleFamilies } from "./assemble.ts";
import { withPatterns } from "./copies.ts";
import type { Edge } from "./edge.ts";
import type { Mapping } from "./first_look.ts";
import { gapReportOf } from "./gaps.ts";
import { type Referrals, referralsOf } from "./missing.ts";
import { resolverTask } from "./resolver.ts";
import { matchRecords } from "./rules.ts";

/** A candidate pair that rules could not settle. */
export interface Pair {
  job_id: string;
  src: string;
  dst: string;
}

/** What relationship mapping has come to so far. */
export interface Related extends Mapping {
  tasks: Task[];
  /** The canonical records, with what patterns add to them. */
  records: Map<string, AnyMetadata>;
  referrals: Referrals;
  pairs: Pair[];
  modelEdges: Edge[];
  parked: (Pair & { reason: string })[];
  isPending: boolean;
  /** The held documents about whose references no resolver could be asked. */
  unasked: string[];
}

/**
 * Maps canonical records to families: rules first, then a resolver for each pair that they leave open. No new job is
 * made of a record that is `withheld`.
 */
export async function relate(
  corpus: Corpus,
  { records: read, withheld }: { records: Map<string, AnyMetadata>; withheld: Set<string> },
): Promise<Related> {
  const records = withPatterns(read, corpus.inventory.evidence);
  const matched = matchRecords([...records.values()]);
  const { edges, open } = matched;
  const tasks = new Map<string, Task<Edge | null>>();
  const unasked: string[] = [];
  for (const { src, candidates } of open) {
    for (const dst of candidates) {
      const task = resolverTask(corpus, [records.get(src)!, records.get(dst)!]);
      const isKeptBack = (withheld.has(src) || withheld.has(dst)) &&
        (await corpus.answers.outcomeOf(task)).state === "pending";
      if (!isKeptBack) tasks.set(task.id, task);
      else if (withheld.has(src)) unasked.push(src);
    }
  }
  const found: Omit<Related, keyof Mapping | "tasks" | "records" | "referrals"> = {
    pairs: [],
    modelEdges: [],
    parked: [],
    isPending: false,
    unasked,
  };
  for (const task of tasks.values()) {
    const pair = { job_id: task.id, src: task.identity.src!, dst: task.identity.dst! };
    const outcome = await corpus.answers.outcomeOf(task);
    found.pairs.push(pair);
    if (outcome.state === "accepted" && outcome.value) found.modelEdges.push(outcome.value);
    if (outcome.state === "parked") found.parked.push({ ...pair, reason: parkedReason(outcome) });
    if (outcome.state === "pending") found.isPending = true;
  }
  const map = assembleFamilies([...corpus.documents.keys()], [...edges, ...found.modelEdges]);
  return {
    ...found,
    records,
    tasks: [...tasks.values()],
    referrals: referralsOf(records, matched),
    map,
    gaps: gapReportOf(corpus.inventory.manifest, { basis: "metadata", open, resolved: found.modelEdges, map, records }),
  };
}

/** The resolver jobs, and once none is pending, what they found. */
export function resolverArtifacts({ pairs, modelEdges, parked, isPending }: Related): Artifacts {
  const plan_id = contentId(pairs);
  const artifacts: Artifacts = new Map([["edge-plan.json", stableJson({ plan_id, pairs })]]);
  if (!isPending) artifacts.set("model-edges.json", stableJson({ plan_id, edges: modelEdges, parked }));
  return artifacts;
}
