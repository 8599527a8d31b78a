import { usage } from "../lib/base/errors.ts";
import type { Store } from "../lib/store/store.ts";
import type { Committed } from "../lib/write/commit.ts";
import { release, releaseDue } from "../lib/write/release.ts";
import type { GoingLive } from "../tables/descriptor/revised.ts";
import { observerOf, storeOf, writeOptionsOf } from "./cli/catalog.ts";
import type { Call, Outcome } from "./cli/command.ts";
import { committedJson, printCommitted } from "./cli/print.ts";
import { targetOf } from "./cli/reading.ts";

/** Releases one edition, or all that are due. */
export async function run(call: Call): Promise<Outcome | void> {
  const [, productId] = call.args;
  if (call.has("due") === (productId !== undefined)) {
    throw usage('Cannot run "release": give either a PRODUCT or --due');
  }
  const [store, options] = [await storeOf(call), writeOptionsOf(call)];
  const { versions, refused } = productId === undefined
    ? await releaseDue(store, options)
    : { versions: [await release(store, { ...options, ...await targetOf(call) })], refused: [] };
  for (const { message } of refused) options.onNotice?.(message);

  if (call.has("json")) {
    const earlier = [];
    for (const version of versions) {
      earlier.push({ ...committedJson(version), products: await previewOf(call, store, version) });
    }
    const made = { committed: versions.length > 0 && !options.dryRun, ...options.dryRun && { dry_run: true } };
    call.out.json({ ...made, ...earlier.pop(), ...call.has("due") && { earlier, refused } });
  } else {
    for (const version of versions) {
      printCommitted(call, version);
      for (const edition of await previewOf(call, store, version) ?? []) await printPreview(call, edition);
    }
    if (versions.length + refused.length === 0) printCommitted(call, null, "no edition is due");
  }
  if (refused.length > 0) return "refused";
}

/** Only a dry run reads tables, so that nothing delays a release. */
async function previewOf(call: Call, store: Store, version: Committed): Promise<GoingLive[] | undefined> {
  if (!call.has("dry-run")) return undefined;
  return (await import("../tables/descriptor/revised.ts")).revisedByRelease(store, version, observerOf(call));
}

async function printPreview(call: Call, { product_id, files, tables = [] }: GoingLive): Promise<void> {
  if (!files) return;
  call.out.line(`${product_id}:${files.length === 0 ? " the same files as the live edition" : ""}`);
  for (const { change, path } of files) call.out.line(`  ${change.padEnd(8)}  ${path}`);
  (await import("./seal_tables.ts")).printRevised(call, tables);
}
