import { usage } from "../../lib/base/errors.ts";
import { Form } from "../../review/gates/forms.ts";
import { confirmOrHold, holdMeanwhile, rulesOnPrivilege } from "../../review/run/hold.ts";
import type { Call } from "../cli/command.ts";
import { printState, withRun } from "./shared.ts";
import { readUserJson } from "./user_files.ts";

/** `annals review confirm`. */
export async function run(call: Call): Promise<void> {
  const by = call.text("by")?.trim();
  if (!by) throw usage("Cannot record a decision without the name of who made it: give --by NAME");
  const form = readUserJson(call.arg(1), Form);
  await withRun(call, async (session, before) => {
    const { state, changes } = await confirmOrHold(session, { state: before, form, by });
    if (!call.has("json")) {
      call.out.line(
        changes.length > 0 ? `Recorded the decisions of ${by} at Gate ${form.gate}.` : "The file changes nothing.",
      );
      for (const change of changes) call.out.line(`  ${change}`);
      if (form.gate === 1 && !state.gate?.confirmed) {
        call.out.line("The new details raise new links, so Gate 1 opens again, with your changes kept.");
      }
      call.out.line();
    }
    await printState(call, { session, state, extra: { changes } });
  }, { despiteRoom: rulesOnPrivilege(form) }).catch(async (error) => {
    throw await holdMeanwhile(call.arg(0), { form, error });
  });
}
