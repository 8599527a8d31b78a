import type { ReviewPlan, Tier } from "../../review/findings/plan.ts";
import { Holds } from "../../review/findings/privilege.ts";
import { Framework } from "../../review/framework/framework.ts";
import { planReview, type Workload, workloadOf, workloadRows } from "../../review/run/plan_review.ts";
import type { Session } from "../../review/state/session.ts";
import type { Call } from "../cli/command.ts";
import { printState, withRun } from "./shared.ts";
import commercialDiligence from "../../review/framework/commercial_diligence.json" with { type: "json" };

function printPlan(
  { out }: Call,
  { session, plan, load }: { session: Session; plan: ReviewPlan; load: Workload },
): void {
  const { tier, framework, parked } = plan;
  out.line(`Froze a ${tier} plan for ${framework.name}, version ${framework.version}. Nothing has been sent.`);
  out.table(workloadRows(plan, load));
  const holds = new Holds(session);
  for (const { members, reason } of parked) out.line(`Parked: ${holds.path(members[0]!)}: ${reason}`);
  out.line();
}

/** The built-in framework, or the one in a file. */
async function frameworkNamed(name: string): Promise<Framework> {
  if (name === "commercial-diligence") return Framework.parse(commercialDiligence);
  const { readUserJson } = await import("./user_files.ts");
  return readUserJson(name, Framework);
}

/** `annals review plan`. */
export async function run(call: Call): Promise<void> {
  const wish = {
    framework: call.args[1] === undefined ? undefined : await frameworkNamed(call.args[1]),
    tier: call.text("tier") as Tier | undefined,
    client: call.text("client"),
    asOf: call.text("as-of"),
    units: call.texts("unit"),
    lenses: call.texts("lens"),
    sampleSize: call.count("size"),
    maxChars: call.count("max-chars"),
  };
  await withRun(call, async (session, before) => {
    const state = await planReview(session, { state: before, wish });
    const [plan, load] = [state.plan!, await workloadOf(session, state)];
    if (!call.has("json")) printPlan(call, { session, plan, load });
    const { review_plan_id, units, parked } = plan;
    await printState(call, {
      session,
      state,
      extra: { plan: { review_plan_id, units: units.length, parked, ...load } },
    });
  });
}
