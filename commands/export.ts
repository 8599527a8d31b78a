import { counted } from "../lib/base/counted.ts";
import { basename, dirname, extname, join } from "node:path";
import { refused, usage } from "../lib/base/errors.ts";
import { realFolderOf } from "../lib/store/overlap.ts";
import { type ExportFormat, exportHistory } from "../site/export.ts";
import { CATALOG_PATH, CURRENT_PATH } from "../lib/format/paths.ts";
import { isWithin, realPath, writeLocal } from "../lib/base/local.ts";
import type { Store } from "../lib/store/store.ts";
import { clockOf, observerOf, storeOf, whenFlag } from "./cli/catalog.ts";
import type { Call, Outcome } from "./cli/command.ts";
import { FORMAT_BY_EXTENSION } from "./cli/formats.ts";

const CATALOG_PARTS = [CATALOG_PATH, CURRENT_PATH, "LOCK", "inventory", "history", "products", "archive", "quarantine"];

/** Turtle under one of these names would not open in the program that the name promises. */
const OTHER_FORMATS = ["xlsx", "xls", "ods", "tsv", "parquet", "pdf", "docx", "xml"];

/** Exports a catalog's history. */
export async function run(call: Call): Promise<Outcome | void> {
  const { out } = call;
  const file = call.text("output") === "-" ? undefined : call.text("output");
  const format = formatOf(call, file);
  const range = { since: whenFlag(call, "since"), until: whenFlag(call, "until") };
  const store = await storeOf(call);
  if (file !== undefined) refuseCatalogFile(store, file);
  const hasAnchor = call.has("anchor") || call.has("verifier");
  const { chunks, versions, stateChanges, ok, reportsDamage } = await exportHistory(store, {
    ...observerOf(call),
    ...clockOf(call),
    ...range,
    format,
    base: call.text("base"),
    productId: call.text("product"),
    includeEmbargoed: call.has("include-embargoed"),
    branch: call.text("branch"),
    skipFiles: call.has("skip-files"),
    anchor: hasAnchor ? async () => (await import("./cli/anchors.ts")).trustOf(call, store) : undefined,
  });

  if (file === undefined) {
    for await (const chunk of chunks()) out.bytes(chunk);
  } else {
    await writeLocal(file, chunks);
    if (call.has("json")) out.json({ file, format, versions, state_changes: stateChanges, ok });
    else out.line(`Wrote ${file}: ${counted(versions, "version")}, ${counted(stateChanges, "state change")}`);
  }
  if (ok) return;
  const flags = hasAnchor ? ", with the same key," : "";
  out.warn(`annals: The report says that verification failed. Run "annals verify"${flags} to see why.`);
  return reportsDamage ? "damaged" : "unfinished";
}

/** With `--json`, standard output must be JSON, so a document that goes there is JSON-LD or PROV-JSON. */
function formatOf(call: Call, file: string | undefined): ExportFormat {
  const named = call.text("format") as ExportFormat | undefined;
  if (file !== undefined) {
    const extension = extname(file).slice(1).toLowerCase();
    if (!named && OTHER_FORMATS.includes(extension)) {
      throw usage(`Cannot export as .${extension}: use .csv for a spreadsheet, .html for a report, or .ttl for PROV`);
    }
    return named ??
      (Object.hasOwn(FORMAT_BY_EXTENSION, extension) ? FORMAT_BY_EXTENSION[extension] as ExportFormat : "turtle");
  }
  if (!call.has("json")) return named ?? "turtle";
  if (named && !named.includes("json")) throw usage(`Cannot print ${named} with --json: give a file with -o`);
  return named ?? "jsonld";
}

function refuseCatalogFile(store: Store, file: string): void {
  const top = realFolderOf(store);
  const target = realPath(file) ?? join(realPath(dirname(file)) ?? dirname(file), basename(file));
  if (top !== null && CATALOG_PARTS.some((part) => isWithin(target, join(top, part)))) {
    throw refused(`Cannot write ${file}: it is among the catalog's own files, and must be somewhere else`);
  }
}
