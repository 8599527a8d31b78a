import { relative, resolve } from "node:path";
import { unlessDamaged, usage } from "../../lib/base/errors.ts";
import { isObject } from "../../lib/format/shape.ts";
import { listArtifacts, writeArtifacts } from "../base/artifacts.ts";
import { type RunFiles, stableJson } from "../base/files.ts";
import { writeJournal } from "../base/journal.ts";
import { firstLook, type Mapping, mappingArtifacts } from "../families/first_look.ts";
import type { Holds } from "../findings/privilege.ts";
import { Screen } from "../scan/screen.ts";
import { buildReadPlan, READ_PLAN_PATH, type ReadPlan, type ReadPolicy } from "../metadata/read_plan.ts";
import { hasHoldsOrDecisions } from "../scan/former.ts";
import { checkScanTarget, inventoryRoom } from "../scan/inventory.ts";
import type { Inventory, Manifest } from "../scan/manifest.ts";
import type { ReadOptions } from "../scan/reader.ts";

/** What a scan plans, and what regex evidence suggests. */
export interface Planned extends Mapping {
  plan: ReadPlan;
}

/** What a scan has to tell. */
export interface Scanned extends Planned {
  manifest: Manifest;
  /** The files that cannot be read, by the paths that may be shown. */
  parked: Mapping["gaps"]["unreadable"];
  /** The files that may be privileged, and on which a person must rule. */
  held: { path: string; why: string }[];
}

/** The policy that the two switches of `review scan` choose. */
export function readPolicyOf({ defer, expandBank }: { defer: boolean; expandBank: boolean }): ReadPolicy {
  if (defer && expandBank) throw usage("Cannot plan the reads: they can be deferred or expanded, but not both");
  return defer ? "defer-non-unit-metadata" : expandBank ? "expand-bank" : "bank";
}

/**
 * Finishes a scan: writes the read plan, and from regex evidence the gap report and a proposed family map. If the plan
 * is new, whatever followed from the old one is removed; answers and decisions stay. The caller holds the lock.
 */
async function planReads(
  run: RunFiles,
  { inventory, room, policy }: { inventory: Inventory; room: string; policy: ReadPolicy },
): Promise<Planned> {
  const plan = buildReadPlan(inventory, policy);
  const mapping = firstLook(inventory);
  const text = stableJson(plan);
  if (text !== await run.readText(READ_PLAN_PATH) || (await listArtifacts(run)).length === 0) {
    await writeArtifacts(run, mappingArtifacts(mapping));
    await run.write(READ_PLAN_PATH, text);
  }
  writeJournal(run, { event: "scanned", rooms: [relative(run.folder, room), resolve(room)], plan_id: plan.plan_id });
  return { plan, ...mapping };
}

/** A scan replaces the files from which the former names of jobs and findings are known. */
async function upgradeFirst(run: RunFiles): Promise<void> {
  const plan = await unlessDamaged(() => run.readJson<object>("review-plan.json"));
  if (!isObject(plan) || !("jobs" in plan)) return;
  // Loaded only here, since a scan otherwise needs nothing of the later stages.
  const [{ loadSession }, { keepUpgrade }] = await Promise.all([
    import("../state/session.ts"),
    import("../state/upgrade.ts"),
  ]);
  const session = await unlessDamaged(() => loadSession(run.folder));
  if (session) await keepUpgrade(session, session.upgrade);
}

/** Looks for privilege. If anything may be held, the run is brought up to date at once, so that nothing shows its words. */
async function screenRoom(
  run: RunFiles,
  { manifest, room }: { manifest: Manifest; room: string },
): Promise<Holds | null> {
  const screen = await Screen.open(run, { manifest });
  await screen.keep();
  if (screen.legends.length === 0 && !await hasHoldsOrDecisions(run)) return null;
  const [{ loadSession, renderScans }, { Holds }, { publish, resume }] = await Promise.all([
    import("../state/session.ts"),
    import("../findings/privilege.ts"),
    import("./advance.ts"),
  ]);
  // A scan is the remedy for some damage, and must not be stopped by the rest, which stops every other command.
  const session = await unlessDamaged(() => loadSession(run.folder));
  if (!session) return null;
  await renderScans(session, room);
  await publish({ ...session, room }, { state: await resume(session) });
  return new Holds(session);
}

/** Scans `room` into a run, new or not. */
export async function scanRoom(
  run: RunFiles,
  { room, policy, ...options }: ReadOptions & { room: string; policy: ReadPolicy },
): Promise<Scanned> {
  // Taking the lock writes to the run.
  await checkScanTarget(room, run);
  return run.locked(async () => {
    await upgradeFirst(run);
    const inventory = await inventoryRoom(room, run, options);
    const planned = await planReads(run, { inventory, room, policy });
    const { manifest } = inventory;
    const holds = await screenRoom(run, { manifest, room });
    const parked = planned.gaps.unreadable.map((row) => ({ ...row, path: holds?.shownPath(row.path) ?? row.path }));
    const held = holds?.unruled().map((id) => ({ path: holds.path(id), why: holds.why(id) })) ?? [];
    return { ...planned, manifest, parked, held };
  });
}
