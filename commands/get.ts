import { counted, sizeText, someNames } from "../lib/base/counted.ts";
import { usage } from "../lib/base/errors.ts";
import { getFiles } from "../lib/content/get.ts";
import { editionName } from "../lib/format/edition_id.ts";
import { totalBytes } from "../lib/read/files.ts";
import { observerOf } from "./cli/catalog.ts";
import type { Call } from "./cli/command.ts";
import { editionJson, historyOf, servedEditionOf } from "./cli/reading.ts";

/** Copies an edition's files to a folder. */
export async function run(call: Call): Promise<void> {
  const folder = call.text("output");
  if (!folder) throw usage('Cannot run "get": say which folder the files go to, with -o DIR');
  const history = await historyOf(call);
  const edition = await servedEditionOf(call, history);
  const options = {
    ...observerOf(call),
    edition,
    history,
    paths: call.args.slice(2),
    folder,
    force: call.has("force"),
  };
  const { written, kept, removed, left } = await getFiles(history.store, options);
  if (left.length > 0) {
    const advice = options.force ? "No edition has the same, so it stays" : "--force removes what other editions left";
    call.out.warn(`annals: ${folder} also has ${someNames(left)}, which this edition does not. ${advice}.`);
  }

  const files = written.length + kept.length;
  const size = totalBytes(written) + totalBytes(kept);
  if (call.has("json")) {
    const counts = { files, size, written: written.length, kept: kept.length };
    return call.out.json({ ...editionJson(edition), folder, ...counts, removed, left });
  }
  call.out.line(
    `Got ${edition.product_id} ${editionName(edition)}: ${counted(files, "file")}, ${sizeText(size)}, in ${folder}` +
      (kept.length > 0 ? ` (${kept.length} there already)` : ""),
  );
  if (removed.length > 0) call.out.line(`Removed what other editions left: ${someNames(removed)}`);
}
