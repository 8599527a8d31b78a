/** The part of `diff` that looks inside tables. It is loaded only when a table may have changed. */

import { refused } from "../lib/base/errors.ts";
import type { FileChange } from "../lib/content/differences.ts";
import { listFiles, plainPath } from "../lib/read/files.ts";
import type { History } from "../lib/read/history.ts";
import type { EditionFile } from "../lib/read/needs.ts";
import { findEdition, type FoundEdition } from "../lib/read/refs.ts";
import { type Compared, diffTables, EditionTables, isUnreadable, type TableResult } from "../tables/editions.ts";
import { keyText } from "../tables/keys.ts";
import { isTableName, listOf, tableStem } from "../tables/spec.ts";
import { type EditionSources, localSources, storedSources } from "../tables/stored.ts";
import type { Call } from "./cli/command.ts";
import { tableFlags } from "./cli/tables.ts";

export { summaryLines } from "../tables/summary.ts";

/** One side of a comparison. It has no edition if its files are local. */
export interface Side {
  edition: FoundEdition | null;
  files: EditionFile[];
}

async function comparedOf(call: Call, history: History, [before, after]: [Side, Side]): Promise<Compared> {
  const sourcesOf = ({ edition, files }: Side): EditionSources =>
    edition ? storedSources(history.store, edition, files) : localSources(files);
  const compared = { before: sourcesOf(before), after: sourcesOf(after), ...tableFlags(call) };
  if (!after.edition || ["live", "embargoed"].includes(after.edition.state ?? "")) return compared;
  try {
    const live = await findEdition(history, { productId: after.edition.product_id });
    return { ...compared, newest: sourcesOf({ edition: live, files: await listFiles(history.store, live) }) };
  } catch (error) {
    if (isUnreadable(error)) return compared;
    throw error;
  }
}

export async function tableResults(
  call: Call,
  history: History,
  { sides, changes }: { sides: [Side, Side]; changes: FileChange[] },
): Promise<Map<FileChange, TableResult>> {
  return await diffTables(changes, await comparedOf(call, history, sides));
}

/** Prints every change in one table as CSV, and gives the number of warnings. */
export async function printCells(call: Call, history: History, sides: [Side, Side]): Promise<number> {
  const path = plainPath(call.text("cells") ?? "");
  const [oldName = "", name = ""] = sides.map(({ files }, side) => {
    const file = files.find(({ name }) => plainPath(name) === path) ??
      files.find(({ name }) => tableStem(plainPath(name)) === tableStem(path));
    if (file) return file.name;
    const tables = files.map(({ name }) => name).filter(isTableName);
    const why = `the ${side ? "later" : "earlier"} edition has no such file`;
    throw refused(`Cannot compare the cells of ${path}: ${why}${tables[0] ? `. Its tables: ${listOf(tables)}` : ""}`);
  });
  const compared = await comparedOf(call, history, sides);
  const tables = await EditionTables.open(compared);
  const cells = (chunk: Uint8Array): void => call.out.bytes(chunk);
  const diff = await tables.compare([oldName, name], { key: compared.key, cells });
  call.out.warn(`annals: key: ${keyText({ columns: diff.key, source: diff.key_source })}`);
  for (const { message } of diff.warnings) call.out.warn(`annals: warning: ${message}`);
  return diff.warnings.length;
}
