import { counted } from "../../lib/base/counted.ts";
import type { Coverage, Label } from "../state/coverage.ts";
import type { Reviewed } from "../state/state.ts";
import { changesSection, datelineOf } from "./changes.ts";
import { filters } from "./filters.ts";
import { absentSection, parkedSection } from "./gaps.ts";
import { type Content, figures, html, page, section, table } from "./html.ts";
import { issuesSection, matrixSection, openSection } from "./matrix.ts";
import { type ReportModel, unreadUnits } from "./model.ts";
import { decisionsSection, lapsedSection, privilegeSection } from "./people.ts";
import { findingsSection, frameworkSection } from "./results.ts";
import { requestsSection } from "./standing.ts";
import { tag, type View } from "./view.ts";

const LABEL_MEANINGS: Record<Label, string> = {
  "deterministic-visible-text": "A program, not a model, took the text from each file that has text.",
  "script-verified": "A program found each quote marked “found in the text” in its document. That shows that the " +
    "words are there, not that they were read rightly.",
  "coverage-certified": "Every file is accounted for, and every unit and issue has a result or a stated reason.",
};

function countRows({ files, documents: d, units, results: r, quotes, high_band }: Coverage): string[][] {
  return [
    [
      `${counted(d.planned, "document")}, in ${counted(files, "file")}`,
      `${d.accepted} read + ${d.banked} catalogued by pattern + ${d.deferred} deferred + ${d.parked} parked`,
    ],
    [
      counted(units.total, "unit"),
      `${units.planned} sent for review + ${units.parked} parked + ${units.outside_tier} outside this tier`,
    ],
    [
      counted(r.expected, "result"),
      `${r.present} present + ${
        r.deleted > 0 ? `${r.deleted} deleted + ` : ""
      }${r.absent} absent + ${r.unresolved} unresolved + ${r.held} held + ` +
      `${r.withheld} withheld + ${r.parked} parked`,
    ],
    [
      counted(quotes.in_text + quotes.from_images + (quotes.recognised ?? 0), "quote"),
      `${quotes.in_text} found in the text + ${quotes.from_images} read from page images, and not checked` +
      (quotes.recognised ? ` + ${quotes.recognised} from recognised text, and not checked against the page` : ""),
    ],
    [counted(high_band.findings, "high-band claim"), `${high_band.confirmed} confirmed by a separate checker`],
  ];
}

function coverageSection(coverage: Coverage): Content {
  const { checks, labels, corpus_id, review_plan_id } = coverage;
  const checkRows = checks.map(({ check, passed }) => [check, passed ? tag("Yes", "passed") : tag("No", "unresolved")]);
  return section("Coverage receipt", {
    items: [
      table(["Counted", "Accounted for"], countRows(coverage)),
      table(["Condition", "Met"], checkRows),
      table(["Label", "Meaning"], labels.map((label) => [tag(label, "passed"), LABEL_MEANINGS[label]])),
      html`<p class="small hashes">Corpus ${corpus_id}<br>Plan ${review_plan_id}</p>`,
    ],
  });
}

/** The report. It has nothing from a held unit, and needs its script only for the filters. */
export async function reportPage(
  view: View,
  { state, model, coverage }: { state: Reviewed; model: ReportModel; coverage: Coverage },
): Promise<string> {
  const { plan, review } = state;
  const { units, results, labels } = coverage;
  const inPlan = units.planned + units.parked;
  const banded = (band: string): number => review.results.filter((result) => result.band === band).length;
  const lacking = units.with_gaps > 0 && `, and a needed instrument is missing for ${units.with_gaps}`;
  const notice = html`
    <p class="notice">
      This review is not complete. It covers ${inPlan} of ${counted(
        units.total,
        "unit",
      )}${lacking}; the coverage receipt says
      which conditions are not met.
    </p>
  `;
  return page({
    kicker: ["Document review", `${plan.tier} tier`, datelineOf(view, state)].filter(Boolean).join(" · "),
    title: plan.framework.name,
    intro: `${
      plan.client ? `For ${plan.client.replace(/\.$/, "")}. ` : ""
    }${plan.framework.description} Findings are model-labelled, except where a person's ruling is named.`,
    body: [
      !labels.includes("coverage-certified") && notice,
      figures([
        [inPlan, inPlan === 1 ? "unit" : "units"],
        [banded("high"), "high"],
        [banded("medium"), "medium"],
        [banded("low"), "low"],
        [results.unresolved, "unresolved"],
        [unreadUnits(model), "units held or parked"],
        [model.missing.length, "referred to, not found"],
      ]),
      html`<p class="small downloads">The same findings are in <a href="findings.xlsx">the workbook, findings.xlsx</a>, and in
        <a href="findings.csv">findings.csv</a>, beside this page.</p>`,
      filters({ issues: model.issues }),
      changesSection(view, { state, model }),
      matrixSection(model),
      issuesSection(model),
      openSection(model),
      await findingsSection(view, model),
      await absentSection(view, view.missing),
      await requestsSection(view),
      parkedSection(view),
      privilegeSection(model),
      lapsedSection(view, model),
      decisionsSection(view, state),
      coverageSection(coverage),
      frameworkSection(plan),
    ],
    script: { name: "report.js" },
  });
}
