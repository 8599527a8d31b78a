import { counted, sizeText } from "../lib/base/counted.ts";
import { compact } from "../lib/maintain/compact.ts";
import { storeOf, writeOptionsOf } from "./cli/catalog.ts";
import type { Call } from "./cli/command.ts";

/** Writes the segments that are due, and gathers the checkpoints' leaves. */
export async function run(call: Call): Promise<void> {
  const options = writeOptionsOf(call);
  const gathered: string[] = [];
  const segments = await compact(await storeOf(call), { ...options, onGathered: (path) => gathered.push(path) });
  if (call.has("json")) return call.out.json({ dry_run: options.dryRun, segments, gathered });
  if (gathered.length > 0) {
    call.out.line(
      `${options.dryRun ? "Would gather" : "Gathered"} the leaves of ${counted(gathered.length, "checkpoint")}.`,
    );
  } else if (segments.length === 0) call.out.line("Nothing to do: every closed interval has its segment.");
  if (segments.length === 0) return;
  call.out.line(`${options.dryRun ? "Would write" : "Wrote"} ${counted(segments.length, "segment")}:`);
  call.out.table(
    segments.map((
      { path, first, last, size_bytes },
    ) => [`  ${path}`, `versions ${first} to ${last}`, sizeText(size_bytes)]),
  );
}
