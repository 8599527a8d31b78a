import { shortName } from "../lib/format/paths.ts";
import { counted, sizeText } from "../lib/base/counted.ts";
import { expire, type Expired, type ExpireOptions } from "../lib/maintain/expire.ts";
import type { KeepReason } from "../lib/maintain/plan.ts";
import { storeOf, writeOptionsOf } from "./cli/catalog.ts";
import type { Call } from "./cli/command.ts";
import { durationText } from "./cli/print.ts";

/** Expires old versions. */
export async function run(call: Call): Promise<void> {
  const result = await expire(await storeOf(call), expireOptionsOf(call));
  if (call.has("json")) call.out.json({ dry_run: call.has("dry-run"), ...result });
  else printExpired(call, result);
}

/** The options that `expire` and `prune` share. */
export function expireOptionsOf(call: Call): ExpireOptions {
  for (const flag of ["expire-after", "retire-after"]) {
    const text = call.text(flag) ?? "";
    if (/^\d+m$/.test(text)) call.out.warn(`annals: --${flag} ${text} is ${durationText(text)}. For months, use days.`);
  }
  return { ...writeOptionsOf(call), keepVersions: call.count("keep-versions"), expireAfter: call.text("expire-after") };
}

const REASONS: Record<KeepReason, string> = {
  "before-history": "before the history starts",
  checkpoint: "checkpoint",
  newest: "among the newest (keep_versions)",
  recent: "not superseded for long enough (expire_after)",
};

/** Prints what an expiry did. A dry run also says why each kept version stays. */
export function printExpired(call: Call, result: Expired): void {
  const { out } = call;
  const isDry = call.has("dry-run");
  const say = (count: number, done: string, todo: string, what: string): void => {
    if (count > 0) out.line(`${isDry ? `Would ${todo}` : done} ${what}.`);
  };
  const { closed_plans, segments, roots, marked, swept } = result;
  say(
    closed_plans.length,
    "Finished",
    "finish",
    `${counted(closed_plans.length, "expiry", "expiries")} that had been cut short`,
  );
  say(segments.length, "Wrote", "write", counted(segments.length, "segment"));
  say(
    roots.length,
    "Expired",
    "expire",
    `${counted(roots.length, "version")}, which the history rebuilds byte for byte`,
  );
  say(
    marked.length,
    "Marked",
    "mark",
    `${counted(marked.length, "object")}, for a run after the grace period to sweep`,
  );
  say(swept.length, "Swept", "sweep", counted(swept.length, "object"));
  say(roots.length + swept.length, "Freed", "free", sizeText(result.bytes_freed));
  if (result.plan === null && closed_plans.length + segments.length === 0) out.line("Nothing to expire.");
  out.line(`${isDry ? "Would keep" : "Kept"} ${counted(result.kept.length, "root")}${isDry ? ":" : "."}`);
  if (!isDry) return;

  const runs: { first: string; last: string; why: string; seq: number }[] = [];
  for (const { restore_epoch, seq, reasons } of result.kept) {
    const name = shortName({ restore_epoch: restore_epoch ?? 0, seq });
    const why = reasons.map((reason) => REASONS[reason]).join(", ");
    const run = runs.at(-1);
    if (run?.why === why && run.seq === seq - 1) Object.assign(run, { last: name, seq });
    else runs.push({ first: name, last: name, why, seq });
  }
  out.table(runs.map(({ first, last, why }) => [first === last ? `  ${first}` : `  ${first} to ${last}`, why]));
}
