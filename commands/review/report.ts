import { join } from "node:path";
import { issueReport } from "../../review/run/advance.ts";
import { REPORT_PATHS } from "../../review/run/derive.ts";
import { coverageOf } from "../../review/state/coverage.ts";
import { clockOf } from "../cli/catalog.ts";
import type { Call } from "../cli/command.ts";
import { withRun } from "./shared.ts";

/** `annals review report`. */
export function run(call: Call): Promise<void> {
  return withRun(call, async (session, state) => {
    const { nowUs } = clockOf(call);
    const now = nowUs === undefined ? new Date() : new Date(nowUs / 1000);
    const coverage = coverageOf(session, await issueReport(session, state, now));
    const files = Object.values(REPORT_PATHS).map((path) => join(call.arg(0), path));
    if (call.has("json")) return call.out.json({ files, coverage });
    for (const file of files) call.out.line(`Wrote ${file}`);
    call.out.line(`Labels: ${coverage.labels.join(", ") || "none"}`);
    for (const { check, passed } of coverage.checks) if (!passed) call.out.line(`Not met: ${check}`);
  });
}
