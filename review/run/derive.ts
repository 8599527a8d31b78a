import type { Artifacts } from "../base/artifacts.ts";
import { stableJson } from "../base/files.ts";
import { firstLook, mappingArtifacts } from "../families/first_look.ts";
import { resolverArtifacts } from "../families/relate.ts";
import { Holds } from "../findings/privilege.ts";
import { reviewArtifacts } from "../findings/review.ts";
import { mergeArtifacts } from "../metadata/merge.ts";
import { datelineOf } from "../pages/changes.ts";
import { reportCsv } from "../pages/csv.ts";
import { mapPage } from "../pages/gate_1.ts";
import { frameworkPage } from "../pages/gate_2.ts";
import { rulingsPage } from "../pages/gate_3.ts";
import { modelOf } from "../pages/model.ts";
import { privilegeForm, privilegePage } from "../pages/privilege.ts";
import { reportPage } from "../pages/report.ts";
import { View } from "../pages/view.ts";
import { READ_BY } from "../scan/manifest.ts";
import { coverageOf } from "../state/coverage.ts";
import type { Session } from "../state/session.ts";
import { isReviewed, isSettled, type State } from "../state/state.ts";
import { blankFrameworkForm, blankMapForm, blankRulingsForm } from "./blank.ts";
import { redacted } from "./redact.ts";

/** The paths of the report in a run. That folder is the only one meant to be passed on. */
export const REPORT_PATHS = { html: "report/report.html", csv: "report/findings.csv", xlsx: "report/findings.xlsx" };

/** The path of the note of which annals worked out the artifacts. Another may word them differently. */
export const WRITER_PATH = "written-by.json";

/** The artifacts that claim a gate or a review, and that a run therefore has only once it has got that far. */
export const LATE_PATHS: string[] = [
  "families.confirmed.json",
  "findings.json",
  "checker-plan.json",
  "checker-results.json",
  "coverage.json",
  ...[1, 2, 3].map((gate) => `gates/gate-${gate}.html`),
  ...Object.values(REPORT_PATHS),
];

/** The paths of the page on which a person can hold or release any file at any moment, and of its form. */
export const PRIVILEGE_PATHS = { html: "gates/privilege.html", form: "gates/privilege.json" };

/** Every artifact that a run in this state has. Writing a run and verifying one share this one calculation. */
export async function artifactsOf(session: Session, wanted: { state: State; withReport: boolean }): Promise<Artifacts> {
  const holds = new Holds(session);
  return new Map([
    ...redacted(await stageArtifacts(session, { ...wanted, holds }), holds),
    [PRIVILEGE_PATHS.form, stableJson(privilegeForm(session, holds))],
    [PRIVILEGE_PATHS.html, privilegePage(session, holds)],
  ]);
}

async function stageArtifacts(
  session: Session,
  { state, withReport, holds }: { state: State; withReport: boolean; holds: Holds },
): Promise<Artifacts> {
  const { merged, related, gate } = state;
  const artifacts: Artifacts = new Map([
    [WRITER_PATH, stableJson({ annals: READ_BY })],
    ...mergeArtifacts(merged, new Set(holds.all())),
    ...related ? resolverArtifacts(related) : [],
    ...mappingArtifacts(gate ? related! : firstLook(session.inventory)),
  ]);
  if (!gate) return artifacts;

  const view = new View(session, { merged, related: related!, gate });
  artifacts.set(
    "standing.json",
    stableJson({ units: [...view.standings.units.values()].filter(({ head }) => !view.isHeld(head)) }),
  );
  const mapForm = blankMapForm(view, gate);
  artifacts.set("gates/gate-1.json", stableJson(mapForm));
  artifacts.set("gates/gate-1.html", await mapPage(view, { gate, related: related!, form: mapForm }));
  if (gate.confirmed) artifacts.set("families.confirmed.json", stableJson(gate.confirmed));
  if (!isReviewed(state)) return artifacts;

  const { plan, review } = state;
  const coverage = coverageOf(session, state);
  for (const [path, text] of reviewArtifacts(plan, review)) artifacts.set(path, text);
  artifacts.set("coverage.json", stableJson(coverage));
  const model = modelOf(view, state);
  if (isSettled(state) && plan.tier === "sample") {
    const form = blankFrameworkForm(view, state);
    artifacts.set("gates/gate-2.json", stableJson(form));
    artifacts.set("gates/gate-2.html", await frameworkPage(view, { state, model, form }));
  }
  const rulingsForm = blankRulingsForm(view, state);
  artifacts.set("gates/gate-3.json", stableJson(rulingsForm));
  artifacts.set("gates/gate-3.html", await rulingsPage(view, { state, model, form: rulingsForm }));
  if (withReport) {
    artifacts.set(REPORT_PATHS.html, await reportPage(view, { state, model, coverage }));
    artifacts.set(REPORT_PATHS.csv, reportCsv(model));
    const { reportWorkbook } = await import("../pages/workbook.ts");
    artifacts.set(REPORT_PATHS.xlsx, await reportWorkbook(model, coverage, datelineOf(view, state)));
  }
  return artifacts;
}
