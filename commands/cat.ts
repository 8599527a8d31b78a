import { catFile } from "../lib/content/read.ts";
import { observerOf } from "./cli/catalog.ts";
import type { Call } from "./cli/command.ts";
import { historyOf, servedEditionOf } from "./cli/reading.ts";

/** Prints one file of an edition. */
export async function run(call: Call): Promise<void> {
  const history = await historyOf(call);
  const edition = await servedEditionOf(call, history);
  await call.out.document(catFile(history.store, { ...observerOf(call), edition, path: call.arg(2) }));
}
