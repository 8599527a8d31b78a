/** A past that a CSV file lists: a row for each file or folder, with its date. */

import { dirname, resolve } from "node:path";
import { usage } from "../lib/base/errors.ts";
import { fileAt } from "../lib/base/local.ts";
import type { PastEdition } from "../lib/write/import_plan.ts";
import { localSource, openTable } from "../tables/table.ts";
import { type DatedOptions, type DatedPath, editionsFrom } from "./dated_files.ts";
import { findDate } from "./dates.ts";

const COLUMNS = ["date", "path", "label", "reason", "name"];

/**
 * The past that a list gives. Its paths start from its own folder.
 *
 * @example
 * ```ts
 * await Deno.writeTextFile("list.csv", "date,path\n2025-12-18,final/sales.csv\n");
 * const editions = await pastFromList("list.csv", { productId: "retail" });
 * ```
 */
export async function pastFromList(
  list: string,
  options: DatedOptions & { encoding?: string },
): Promise<PastEdition[]> {
  const table = await openTable(localSource(list), { encoding: options.encoding });
  const places = COLUMNS.map((name) => table.indexOf(name));
  const lacking = COLUMNS.slice(0, 2).find((name) => table.indexOf(name) < 0);
  if (lacking) {
    throw usage(`Cannot read the list ${list}: it has no column "${lacking}". Its header must be like date,path.`);
  }
  const width = table.layout.header.length;

  const dated: DatedPath[] = [];
  for await (const rows of table.rows()) {
    for (const { cells, line } of rows) {
      const where = `line ${line} of ${list}`;
      if (cells.slice(width).some((cell) => cell.trim())) {
        throw usage(`Cannot read ${where}: it has more cells than the header. Put a cell with a separator in quotes.`);
      }
      const [date = "", path, label, reason, name] = places.map((place) => cells[place]?.trim() || undefined);
      const found = findDate(date, where);
      if (found?.text !== date) {
        throw usage(
          `Cannot read ${where}: its date must be like 2024-01-10 or 2024-01-10T08:30:00Z, received "${date}"`,
        );
      }
      if (!path) throw usage(`Cannot read ${where}: it has no path`);
      // A list that was made on Windows has backslashes, which no name in an edition may have.
      const local = resolve(dirname(list), path.replaceAll("\\", "/"));
      if (name && !fileAt(local)) throw usage(`Cannot read ${where}: it gives a name, and ${path} is not a file`);
      dated.push({ path: local, date: found, label, reason, name });
    }
  }
  return editionsFrom(dated, { ...options, source: "list" });
}
