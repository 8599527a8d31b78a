/**
 * The annals library: the catalog, and the pages made from it. It prints nothing. docs/analyst/library.md has examples.
 *
 * @module
 */

export * from "./lib/mod.ts";
export { exportHistory, type ExportOptions } from "./site/export.ts";
export { publish } from "./site/publish.ts";
