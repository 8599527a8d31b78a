import { shortName } from "../lib/format/paths.ts";
import { counted } from "../lib/base/counted.ts";
import { restore, type Restored } from "../lib/maintain/restore.ts";
import { storeOf, whenFlag, writeOptionsOf } from "./cli/catalog.ts";
import type { Call, Outcome } from "./cli/command.ts";

/** Opens a new epoch. */
export async function run(call: Call): Promise<Outcome | void> {
  const lacksYes = call.has("redate-from") && !call.has("yes") && !call.has("dry-run");
  const options = {
    ...writeOptionsOf(call),
    ...lacksYes && { dryRun: true },
    epoch: call.count("epoch"),
    branch: call.text("branch"),
    redateFrom: whenFlag(call, "redate-from"),
  };
  const result = await restore(await storeOf(call), options);
  if (call.has("json")) call.out.json({ dry_run: options.dryRun, ...result });
  else print(call, result, options);
  if (!lacksYes) return;
  call.out.warn(
    'annals: Nothing was changed. Redating cannot be undone, so it needs --yes. To add earlier releases, use "annals import".',
  );
  return "refused";
}

function print(call: Call, result: Restored, options: { dryRun?: boolean }): void {
  const { head, from, lost, redated } = result;
  const opened = options.dryRun ? "Would open" : "Opened";
  call.out.line(
    `${opened} epoch ${head.restore_epoch} at version ${shortName(head)}, with the content of version ${
      shortName(from)
    }.`,
  );
  if (redated) {
    call.out.line(
      `${counted(redated.versions, "version")} ${
        options.dryRun ? "would" : "will"
      } count as made at ${redated.from}. ` +
        `That changes the answer of --at for every date from then to ${redated.until}: it is the content of version ` +
        `${shortName(from)}, whatever was live at the time.`,
    );
  }
  for (const name of result.set_aside ?? []) {
    call.out.line(
      `The branch ${name} ${options.dryRun ? "would be" : "is"} set aside. "--branch ${name}" still reads it.`,
    );
  }
  if (lost > 0) {
    call.out.line(
      `That leaves ${counted(lost, "later version")} behind. "log" and "show --at EPOCH:SEQ" still reach them.`,
    );
  }
}
