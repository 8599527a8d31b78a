/** The review plan: frozen before anything is sent. */

import { damaged, refused, usage } from "../../lib/base/errors.ts";
import { contentId, type RunFiles, stableJson } from "../base/files.ts";
import { writeJournal } from "../base/journal.ts";
import type { AnyMetadata } from "../evidence/metadata.ts";
import type { Framework, Lens } from "../framework/framework.ts";
import { frameworkRuling, type Matter } from "../gates/decisions.ts";
import type { ConfirmedMap } from "../gates/map.ts";
import { isoDate } from "../metadata/read_standing.ts";
import { sampleOf } from "../metadata/read_plan.ts";
import { Holds } from "./privilege.ts";
import type { Standings } from "./standings.ts";
import { lacksContract, MIN_JOB_CHARS, type PlannedUnit, planUnit, type Unit, unitsOf } from "./units.ts";

const PLAN_PATH = "review-plan.json";
const DEFAULT_SAMPLE_UNITS = 5;

/** About 75,000 tokens of English. */
const DEFAULT_MAX_CHARS = 300_000;

/** How much is reviewed: a few units to try the framework on, chosen units or lenses, or everything. */
export type Tier = "sample" | "targeted" | "full";

/** The content of `review-plan.json`. */
export interface ReviewPlan {
  review_plan_id: string;
  families_id: string;
  framework: Framework;
  framework_id: string;
  tier: Tier;
  lens_ids: string[];
  units: PlannedUnit[];
  parked: (Unit & { reason: string })[];
  /** The documents that bear a privilege legend, within the tier or not. */
  legends: string[];
  /** The party that the review is for. */
  client?: string;
  /** The number of the decision that asked for this framework to be revised, if the plan was made after one. */
  revises?: number;
  /** The ISO date on which each unit's standing is stated. A plan of annals 0.2.0 or before has none. */
  as_of?: string;
  /** What else was asked for, so that the plan can be made again when the room has changed. */
  asked?: Pick<PlanRequest, "units" | "lenses" | "sampleSize" | "maxChars">;
}

/** What to plan. */
export interface PlanRequest {
  confirmed: ConfirmedMap;
  /** The canonical records, by id. */
  records: Map<string, AnyMetadata>;
  standings: Standings;
  framework: Framework;
  tier: Tier;
  client?: string;
  /** An ISO date. */
  asOf: string;
  /** Units, each by its id or by the path of one of its files. */
  units?: string[];
  lenses?: string[];
  sampleSize?: number;
  maxChars?: number;
}

/** What every maker and checker of a plan is told of the review as a whole. */
export function briefOf({ framework, client }: ReviewPlan): { purpose: string; client?: string } {
  return { purpose: framework.description, ...client && { client } };
}

/** The lenses that a plan uses. */
export function lensesOf({ framework, lens_ids }: ReviewPlan): Lens[] {
  return framework.lenses.filter(({ id }) => lens_ids.includes(id));
}

/** The issues of a plan, by id, in the framework's order. */
export function issuesOf(plan: ReviewPlan): Map<string, Lens["issues"][number]> {
  return new Map(lensesOf(plan).flatMap(({ issues }) => issues.map((issue) => [issue.id, issue])));
}

function checkRequest(matter: Matter, request: PlanRequest): void {
  const { confirmed, framework, tier, units = [], lenses = [], sampleSize, maxChars = DEFAULT_MAX_CHARS } = request;
  const isNarrowed = units.length + lenses.length > 0;
  const known = framework.lenses.map(({ id }) => id);
  const unknown = lenses.find((id) => !known.includes(id));
  const misuses: [boolean, string][] = [
    [unknown !== undefined, `the framework has no lens "${unknown}", only ${known.join(", ")}`],
    [tier === "targeted" && !isNarrowed, "a targeted tier needs --unit or --lens"],
    [tier === "full" && isNarrowed, "a full tier takes every unit and lens; use --tier targeted"],
    [tier === "sample" && lenses.length > 0, "a sample tries every lens"],
    [sampleSize !== undefined && (tier !== "sample" || units.length > 0), "--size is for a sample without --unit"],
    [!isoDate.safeParse(request.asOf).success, `--as-of must be a date as YYYY-MM-DD, received "${request.asOf}"`],
    [sampleSize === 0, "--size must be at least 1"],
    [maxChars < MIN_JOB_CHARS, `--max-chars must be at least ${MIN_JOB_CHARS}, received ${maxChars}`],
  ];
  for (const [applies, why] of misuses) if (applies) throw usage(`Cannot plan the review: ${why}`);
  if (framework.needs_families && confirmed.deferred > 0) {
    throw refused("Cannot plan the review: the framework needs families, and their reads were deferred; scan again");
  }
  if (tier !== "sample" && frameworkRuling(matter.decisions, contentId(framework))?.ruling !== "approve") {
    throw refused(`Cannot plan a ${tier} review: this framework has not passed Gate 2; run --tier sample first`);
  }
}

function namedUnits(matter: Matter, { all, names }: { all: Unit[]; names: string[] }): Set<string> {
  return new Set(names.map((name) => {
    const path = name.replaceAll("\\", "/").normalize();
    const id = matter.inventory.manifest.documents.find((document) => document.path.normalize() === path)?.id;
    const unit = all.find(({ unit_id, members }) => unit_id === name || members.includes(id ?? name));
    if (!unit) throw usage(`Cannot plan the review: "${name}" is neither a unit's id nor a path within the room`);
    return unit.unit_id;
  }));
}

/** Families test a framework harder than lone documents do, so they get at least half of the places. */
function sampledUnits(units: Unit[], count: number): Set<string> {
  // A fixed seed, so that a late document does not draw another sample.
  const seed = "sample";
  const families = units.filter(({ members }) => members.length > 1).map(({ unit_id }) => unit_id);
  const first = sampleOf(families, { seed, count: Math.ceil(count / 2) });
  const rest = units.map(({ unit_id }) => unit_id).filter((id) => !first.includes(id));
  return new Set([...first, ...sampleOf(rest, { seed, count: count - first.length })]);
}

function selectUnits(matter: Matter, request: PlanRequest): Pick<ReviewPlan, "units" | "parked"> {
  const { tier, units: names = [], sampleSize = DEFAULT_SAMPLE_UNITS, maxChars = DEFAULT_MAX_CHARS } = request;
  const all = unitsOf(request.confirmed);
  const units: PlannedUnit[] = [];
  const parked: ReviewPlan["parked"] = [];
  for (const unit of all) {
    const family = request.standings.brief(request.asOf, unit);
    const briefed = { ...unit, family, ...request.standings.isAsBefore(unit, family) && { as_before: true as const } };
    const planned = planUnit(matter, { unit: briefed, records: request.records, maxChars });
    if (typeof planned === "string") parked.push({ ...unit, reason: planned });
    else units.push(planned);
  }
  if (names.length === 0 && tier !== "sample") return { units, parked };
  const holds = new Holds(matter);
  // A held unit shows nothing at Gate 2, so it is drawn only if there are too few others.
  const free = units.filter((unit) => !holds.onUnit(unit));
  const drawn = free.length >= sampleSize ? free : units.filter((unit) => holds.onUnit(unit) !== "withheld");
  const chosen = names.length > 0 ? namedUnits(matter, { all, names }) : sampledUnits(drawn, sampleSize);
  const isChosen = ({ unit_id }: Unit): boolean => chosen.has(unit_id);
  return { units: units.filter(isChosen), parked: parked.filter(isChosen) };
}

/** Makes a review plan and stores it in place of the last. The same request gives the same plan. */
export async function freezePlan(matter: Matter, request: PlanRequest): Promise<ReviewPlan> {
  checkRequest(matter, request);
  const { confirmed: { families_id }, framework, tier, client, lenses = [] } = request;
  const { units, parked } = selectUnits(matter, request);
  if (units.length === 0) {
    throw refused(`Cannot plan the review: no unit can be reviewed${parked[0] ? `; ${parked[0].reason}` : ""}`);
  }
  const lens_ids = framework.lenses.map(({ id }) => id).filter((id) => lenses.length === 0 || lenses.includes(id));
  const { legends } = matter.screen;
  const scope = { families_id, framework, framework_id: contentId(framework), tier, lens_ids, units, parked, legends };
  const asked = { units: request.units ?? [], lenses, sampleSize: request.sampleSize, maxChars: request.maxChars };
  const ruling = frameworkRuling(matter.decisions, scope.framework_id);
  const asking = matter.decisions.findLastIndex((one) => one.gate === 2 && one.framework_id === scope.framework_id);
  const revises = ruling?.ruling === "revise" ? asking + 1 : undefined;
  const body = { ...scope, client: client || undefined, as_of: request.asOf, revises, asked };
  const plan = { review_plan_id: contentId(body), ...body };
  await matter.run.writeJson(PLAN_PATH, plan);
  writeJournal(matter.run, { event: "planned", tier, review_plan_id: plan.review_plan_id });
  return plan;
}

/** A run's review plan, or null if it has none. Throws if it was edited. */
export async function loadReviewPlan(run: RunFiles): Promise<ReviewPlan | null> {
  const plan = await run.readJson<ReviewPlan>(PLAN_PATH);
  if (plan === null) return null;
  const { review_plan_id, ...body } = plan;
  if (review_plan_id === contentId(body)) return plan;
  throw damaged(`Cannot use ${PLAN_PATH}: it was changed after it was frozen; delete it and plan again`);
}

/** Whether a plan is still one for this map, and for what its documents and their standing are now taken to be. */
export function isCurrent(
  plan: ReviewPlan,
  { confirmed, records, standings }: Pick<PlanRequest, "confirmed" | "records" | "standings">,
): boolean {
  const isAsBriefed = (unit: PlannedUnit): boolean =>
    plan.as_of ? stableJson(unit.family) === stableJson(standings.brief(plan.as_of, unit)) : !standings.isRuled(unit);
  return plan.families_id === confirmed.families_id &&
    plan.units.every((unit) => unit.lacks_contract === lacksContract(unit, records) && isAsBriefed(unit));
}
