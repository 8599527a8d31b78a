/** Plans a review, and says how much of it has been done already. */

import { counted } from "../../lib/base/counted.ts";
import { refused, usage } from "../../lib/base/errors.ts";
import { partyKey } from "../evidence/metadata.ts";
import { lapsedRulings } from "../findings/lapsed.ts";
import { makerTasks, unitsToSend } from "../findings/ledger.ts";
import { freezePlan, lensesOf, type PlanRequest, type ReviewPlan } from "../findings/plan.ts";
import { Standings } from "../findings/standings.ts";
import { type PlannedUnit, unitsOf } from "../findings/units.ts";
import { findingRulings } from "../gates/decisions.ts";
import type { Session } from "../state/session.ts";
import { type State, stateOf } from "../state/state.ts";
import { isReadAsImages } from "../text/surface.ts";
import { publish } from "./advance.ts";

const CHARS_PER_TOKEN = 4;

type Asked = Omit<PlanRequest, "confirmed" | "records" | "standings">;

/** What a person asks to have planned. */
export type Wish = Partial<Asked>;

/** What a plan still costs, and what it takes over from earlier ones. */
export interface Workload {
  makers: { total: number; reused: number; to_send: number };
  /** What the makers that are still to be sent are given. */
  characters: number;
  tokens: number;
  images: number;
  rulings: { kept: number; lapsed: number };
  /** The ids of the plan's units that are held, and so are not sent. */
  held_units: string[];
  /** How many of the plan's units name the client as a party. Null if there is no client. */
  client_units: number | null;
}

/** The date on this machine's calendar. */
export function today(): string {
  const now = new Date();
  return new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate())).toISOString().slice(0, 10);
}

/** With no framework, the last plan is made again. Its client, its date and its limit on a job's size stay until changed. */
function completed(wish: Wish, last: ReviewPlan | null): Asked {
  const named = wish.framework ?? last?.framework;
  if (!named) throw usage("Cannot plan the review: there is no earlier plan to repeat; name a FRAMEWORK");
  // `$schema` is for editors. It is left out, so that it does not make an approved framework a new one.
  const { $schema: _, ...framework } = named;
  const isNarrowed = wish.units?.length || wish.lenses?.length || wish.sampleSize !== undefined;
  const tier = wish.tier ?? (wish.framework ? "sample" : last!.tier);
  const scope = !wish.framework && !isNarrowed && tier === last!.tier ? last!.asked : wish;
  const { units, lenses, sampleSize } = scope ?? {};
  const [client, maxChars] = [wish.client ?? last?.client, wish.maxChars ?? last?.asked?.maxChars];
  const asOf = wish.asOf ?? last?.as_of ?? today();
  return { framework, tier, asOf, units, lenses, sampleSize, client: client?.trim(), maxChars };
}

/** Freezes a plan in place of the last, and brings the run up to date. Nothing is sent. */
export async function planReview(session: Session, { state, wish }: { state: State; wish: Wish }): Promise<State> {
  const { gate, related, merged: { records } } = state;
  if (!related || !gate?.confirmed) {
    throw refused('Cannot plan the review: the families have not passed Gate 1; see "annals review status"');
  }
  const standings = Standings.of(session, { related, gate });
  const request = { ...completed(wish, session.reviewPlan), confirmed: gate.confirmed, records, standings };
  session.reviewPlan = await freezePlan(session, request);
  const planned = await stateOf(session);
  await publish(session, { state: planned });
  return planned;
}

function sizeOfPart({ documents }: Session, { readable, parts }: PlannedUnit, part: number): [number, number] {
  let [characters, images] = [0, 0];
  const slice = parts[part];
  for (const { id, readability, flags, pages, text_yield } of readable.map((id) => documents.get(id)!)) {
    if (isReadAsImages({ readability, flags })) images += pages ?? 1;
    else characters += slice?.document_id === id ? slice.end - slice.start : text_yield;
  }
  return [characters, images];
}

/** The workload of a run that has a current plan. */
export async function workloadOf(session: Session, state: State): Promise<Workload> {
  const plan = state.plan!;
  const makers = { total: 0, reused: 0, to_send: 0 };
  let [characters, images] = [0, 0];
  const free = new Set(unitsToSend(session, plan));
  for (const unit of free) {
    for (const lens of lensesOf(plan)) {
      for (const [part, task] of makerTasks(session, { plan, unit, lens }).entries()) {
        const outcome = await session.answers.outcomeOf(task);
        makers.total++;
        if (outcome.state === "accepted") makers.reused++;
        if (outcome.state !== "pending") continue;
        const size = sizeOfPart(session, unit, part);
        makers.to_send++;
        characters += size[0];
        images += size[1];
      }
    }
  }
  const lapsed = lapsedRulings(session, { units: unitsOf(state.gate!.map), framework: plan.framework }).length;
  const isClient = (party: string): boolean => partyKey(party).startsWith(partyKey(plan.client!));
  const withClient = ({ members }: PlannedUnit): boolean =>
    members.some((id) => state.merged.records.get(id)?.parties.some(isClient));
  return {
    makers,
    characters,
    tokens: Math.ceil(characters / CHARS_PER_TOKEN),
    images,
    rulings: { kept: findingRulings(session).size - lapsed, lapsed },
    held_units: plan.units.filter((unit) => !free.has(unit)).map(({ unit_id }) => unit_id),
    client_units: plan.client ? [...free].filter(withClient).length : null,
  };
}

/** A plan and its workload, as the rows of a table. */
export function workloadRows(plan: ReviewPlan, load: Workload): string[][] {
  const { parked, lens_ids, client, as_of } = plan;
  const { makers, characters, tokens, images, rulings, held_units } = load;
  const units = plan.units.filter(({ unit_id }) => !held_units.includes(unit_id));
  const held = held_units.length > 0 ? `, ${held_units.length} held` : "";
  const split = units.filter(({ parts }) => parts.length > 1).length;
  const counts = [...Map.groupBy(units, ({ family }) => family?.standing ?? "")]
    .map(([status, same]) => `${same.length} ${status.replace("-", " ")}`).sort();
  const lacking = units.filter(({ family }) => family?.missing.length).length;
  return [
    ["Units", `${units.length} to review (${split} split into parts), ${parked.length} parked${held}`],
    ...as_of && units.length > 0
      ? [["Standing", `on ${as_of}: ${counts.join(", ")}${lacking > 0 ? `; ${lacking} with a gap` : ""}`]]
      : [],
    ...client ? [["Client", `${client}, a party in ${load.client_units} of them`]] : [],
    ["Lenses", lens_ids.join(", ")],
    [
      "Jobs",
      `${makers.to_send} for makers, then one for a checker on each new finding that is high, or that an amendment touches`,
    ],
    ["To makers", `${characters} characters (about ${tokens} tokens), ${counted(images, "page image")}`],
    ["Reused", `${makers.reused} of ${counted(makers.total, "maker answer")}, and ${counted(rulings.kept, "ruling")}`],
    ...rulings.lapsed > 0 ? [["Lapsed", `${counted(rulings.lapsed, "ruling")}, which the report lists`]] : [],
  ];
}
