/** The demo's script: what a user would type, and what a lawyer would decide. */

import { dirname, join } from "node:path";
import { makeFolder, writeLocal } from "../../lib/base/local.ts";
import commercialDiligence from "../framework/commercial_diligence.json" with { type: "json" };
import type { Form, FormOf } from "../gates/forms.ts";
import { RunFiles, stableJson } from "../base/files.ts";
import type { Step } from "../state/state.ts";
import { loadManifest } from "../scan/stored.ts";
import { DEMO_ROOM, MEMO_PATH } from "./room.ts";

const DECIDED_BY = "the demo script";

const CLIENT = "Larkspur Instruments, Inc.";

const FRAMEWORK = {
  ...commercialDiligence,
  name: "Larkspur Instruments: a demo from recorded answers",
  description: "A buyer's review of a fictional company's contracts, for terms that its sale would set off.",
  lenses: commercialDiligence.lenses.slice(0, 1),
};

/** How the script is carried out. */
export interface Player {
  /** Runs an annals command line, and throws if it fails. */
  annals(argv: string[]): Promise<void>;
  /** Gets the run's pending jobs answered, and says what it needs next. */
  answerJobs(run: string): Promise<Step>;
  /** Whether to have every document read and every unit sampled, so that all the jobs come early. */
  exhaustive?: boolean;
}

async function decide(run: string, gate: Form["gate"]): Promise<Form> {
  const files = new RunFiles(run);
  const form = (await files.readJson<Form>(`gates/gate-${gate}.json`))!;
  if (form.gate === 1) return { ...form, scans: form.scans.map((scan) => ({ ...scan, ruling: "confirm" })) };
  if (form.gate === 2) return { ...form, ruling: "approve" };
  const memo = (await loadManifest(files)).documents.find(({ path }) => path === MEMO_PATH)!;
  const privilege: FormOf<3>["privilege"] = form.privilege.map(({ document_id }) => (
    { document_id, ruling: document_id === memo.id ? "privileged" : "not-privileged" }
  ));
  const note = "A lawyer would rule on this; a script cannot.";
  return { ...form, privilege, findings: form.findings.map((row) => ({ ...row, ruling: "unresolved", note })) };
}

/** Writes the room into `folder`, and takes it through every gate to a verified report. Returns the run's folder. */
export async function walkDemo(folder: string, { annals, answerJobs, exhaustive }: Player): Promise<string> {
  const [room, run, framework] = [join(folder, "room"), join(folder, "run"), join(folder, "framework.json")];
  for (const [path, content] of Object.entries(DEMO_ROOM)) {
    makeFolder(dirname(join(room, path)));
    await writeLocal(join(room, path), content);
  }
  await writeLocal(framework, stableJson(FRAMEWORK));

  const confirm = async (gate: Form["gate"]): Promise<void> => {
    const file = join(folder, `gate-${gate}-decisions.json`);
    await writeLocal(file, stableJson(await decide(run, gate)));
    await annals(["review", "confirm", run, file, "--by", DECIDED_BY]);
  };
  const actions: Record<Exclude<Step, "jobs" | "report">, () => Promise<void>> = {
    "expand-bank": () => annals(["review", "scan", room, run, "--expand-bank"]),
    "gate-1": () => confirm(1),
    "plan": () =>
      annals([
        "review",
        "plan",
        run,
        framework,
        "--tier",
        "sample",
        "--client",
        CLIENT,
        "--as-of",
        "2024-06-28",
        "--size",
        exhaustive ? "99" : "2",
      ]),
    "gate-2": () => confirm(2),
    "plan-full": () => annals(["review", "plan", run, "--tier", "full"]),
    "gate-3": () => confirm(3),
  };
  await (exhaustive ? actions["expand-bank"]() : annals(["review", "scan", room, run]));
  for (let step; (step = await answerJobs(run)) !== "report";) if (step !== "jobs") await actions[step]();
  await annals(["review", "report", run]);
  await annals(["review", "verify", run]);
  return run;
}
