import { counted, sizeText } from "../lib/base/counted.ts";
import { referenceTo } from "../lib/format/edition_id.ts";
import { shortName } from "../lib/format/paths.ts";
import { expunge } from "../lib/maintain/expunge.ts";
import { parseReference } from "../lib/read/refs.ts";
import { writeOptionsOf } from "./cli/catalog.ts";
import type { Call, Outcome } from "./cli/command.ts";
import { committedJson } from "./cli/print.ts";
import { editionJson, fileJson, historyOf } from "./cli/reading.ts";

const NAMED_AT_MOST = 20;

/** Destroys files of an edition, or shows which would go. */
export async function run(call: Call): Promise<Outcome | void> {
  const { out } = call;
  const history = await historyOf(call);
  const dryRun = !call.has("yes");
  const options = {
    ...writeOptionsOf(call),
    ...await parseReference(history, call.arg(1)),
    paths: call.args.slice(2),
    dryRun,
  };
  const { edition, files, size, committed, deleted, elsewhere, left } = await expunge(history.store, options);
  const outcome = left.length > 0 ? "damaged" : undefined;
  if (call.has("json")) {
    const version = committed && committedJson(committed);
    out.json({
      dry_run: dryRun,
      ...editionJson(edition),
      files: files.map(fileJson),
      size,
      version,
      deleted,
      elsewhere,
      left,
    });
    return outcome;
  }

  const version = committed
    ? `, as version ${shortName(committed.record)}`
    : dryRun
    ? ""
    : ", which was on record already";
  out.line(
    `${dryRun ? "Would expunge" : "Expunged"} ${counted(files.length, "file")} (${sizeText(size)}) of ${
      referenceTo(edition)
    }${version}:`,
  );
  for (const { name } of files.slice(0, NAMED_AT_MOST)) out.line(`  ${name}`);
  if (files.length > NAMED_AT_MOST) out.line(`  and ${files.length - NAMED_AT_MOST} more, which --json lists`);
  if (elsewhere.length > 0) {
    out.line("The same content STAYS in the catalog as these files, until they are expunged too:");
    out.table(elsewhere.map(({ paths, ...other }) => [
      `  ${referenceTo(other)}`,
      other.state === "unrecorded" ? "left by a seal or import that was cut short" : other.state ?? "removed",
      paths.slice(0, 3).join(", ") + (paths.length > 3 ? ` and ${paths.length - 3} more` : ""),
    ]));
  }
  if (elsewhere.some(({ state }) => state === "unrecorded")) {
    out.line(
      'What was cut short is no edition, and is never published. Two runs of "annals expire", the grace period apart, delete it.',
    );
  }
  out.line("Names, sizes and hashes stay on record. Every copy of the catalog keeps the content, until you act there:");
  out.table([
    ["  a published copy", 'run "annals publish" again'],
    ["  a mirror, also of that copy", 'run "annals mirror" with --expunge'],
    ["  other backups, snapshots, a bucket's old versions", "delete them yourself"],
  ]);
  if (dryRun) out.line("Nothing was changed. To go ahead, add -m REASON --yes. It cannot be undone.");
  for (const path of left) {
    out.warn(
      `annals: ${path} is damaged, and may still have the content. Copy it back from a backup, or delete it, and run this again.`,
    );
  }
  return outcome;
}
