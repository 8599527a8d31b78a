import { modifiedMsAt } from "../../lib/base/local.ts";
import { submitAnswer, type Submitted } from "../../review/jobs/exchange.ts";
import { publish, resume } from "../../review/run/advance.ts";
import type { Call, Outcome } from "../cli/command.ts";
import { printState, warnOfDiscards, withRun } from "./shared.ts";
import { readUserText } from "./user_files.ts";

/** `annals review submit`. */
export function run(call: Call): Promise<Outcome | void> {
  const answers = call.args.slice(1).map((file) => ({ file, reply: readUserText(file), savedMs: modifiedMsAt(file) }));
  return withRun(call, async (session, { tasks }) => {
    const submitted: Submitted[] = [];
    for (const answer of answers) {
      submitted.push(await submitAnswer(answer, { tasks, answers: session.answers }));
    }
    const state = await resume(session, { onDiscard: warnOfDiscards(call) });
    await publish(session, { state });

    const rejected = submitted.filter(({ result }) => result === "rejected");
    if (!call.has("json")) {
      for (const { file, reasons } of rejected) {
        call.out.line(`Rejected ${file}`);
        for (const reason of reasons) call.out.line(`  ${reason}`);
      }
      const accepted = submitted.filter(({ result }) => result === "accepted").length;
      const earlier = submitted.length - accepted - rejected.length;
      call.out.line(
        `${accepted} accepted, ${rejected.length} rejected${earlier > 0 ? `, ${earlier} accepted before` : ""}.`,
      );
      call.out.line();
    }
    await printState(call, { session, state, extra: { submitted } });
    return rejected.length > 0 ? "damaged" : undefined;
  });
}
