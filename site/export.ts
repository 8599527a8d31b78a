/** Exports a catalog's history, for programs or as the report. */

import { type DataExportOptions, type DataFormat, type Export, exportData } from "../lib/export/export.ts";
import { checkedBase } from "../lib/export/iris.ts";
import type { Store } from "../lib/store/store.ts";
import type { ReportOptions } from "./report/report.ts";

/** What an export can be written as. */
export type ExportFormat = DataFormat | "html";

/** What to export, and how. */
export interface ExportOptions extends Omit<DataExportOptions, "format">, ReportOptions {
  format: ExportFormat;
}

/**
 * Proves a catalog's history and prepares its export. If the chain, a record or the anchor is wrong, the HTML report
 * says so, and any other format throws damage.
 *
 * @example
 * ```ts
 * const { chunks } = await exportHistory(store, { format: "csv" });
 * for await (const chunk of chunks()) await Deno.writeFile("history.csv", chunk, { append: true });
 * ```
 */
export async function exportHistory(store: Store, options: ExportOptions): Promise<Export> {
  const { format, base } = options;
  if (format !== "html") return await exportData(store, { ...options, format });
  if (base !== undefined) checkedBase(base);
  const { exportReport } = await import("./report/report.ts");
  return await exportReport(store, options);
}
