import { rulingOnPlan } from "../gates/decisions.ts";
import type { FormOf } from "../gates/forms.ts";
import type { Reviewed } from "../state/state.ts";
import { filters } from "./filters.ts";
import { choice, entry, gateData, lines, saveBar, SET_ASIDE, template } from "./form.ts";
import { html, page, section, table } from "./html.ts";
import { matrixSection } from "./matrix.ts";
import type { ReportModel } from "./model.ts";
import { frameworkRulings } from "./people.ts";
import { findingsSection, frameworkSection } from "./results.ts";
import type { View } from "./view.ts";

const OPTIONS = { approve: "Approve it for the whole room", revise: "Revise it, and sample again" };

/** Gate 2's page, on which a person judges the framework by what it found in a sample. */
export async function frameworkPage(
  view: View,
  { state, model, form }: { state: Reviewed; model: ReportModel; form: FormOf<2> },
): Promise<string> {
  const { decisions } = view.session;
  const { ruling = "", note = "", by, noted_by } = rulingOnPlan(decisions, state.plan) ?? {};
  const controls = [
    choice("ruling", { legend: "This framework", options: OPTIONS, required: true }),
    lines("note", "Note"),
  ];
  return page({
    kicker: "Document review · Gate 2",
    title: "Approve the framework",
    intro: "This is what the framework found in a sample. The findings are model-labelled. Check that it asks the " +
      "right questions and that the bands fall where you would put them.",
    body: [
      ruling === "revise" &&
      html`<p class="notice">${by} asked for this framework to be revised. ${
        note && noted_by !== by && `Note by ${noted_by}: `
      }${note}</p>`,
      SET_ASIDE,
      section("Your decision", {
        items: [entry({ kind: "framework", key: form.plan_id, about: "The framework", fields: { ruling, note } })],
      }),
      section("Decided so far", { items: table(["About", "Decision", "By"], frameworkRulings(view, state)) }),
      filters({ issues: model.issues, gate: 2 }),
      matrixSection(model),
      await findingsSection(view, model),
      frameworkSection(state.plan),
      template("framework", controls),
      saveBar(2),
    ],
    script: { name: "gate.js", data: gateData(form, view.session) },
  });
}
