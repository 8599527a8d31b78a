/**
 * `annals/tables`: which figures of a table were revised, between two files, between two editions, or ever. Its examples
 * have the `store` and `history` that those of `annals` have.
 *
 * @module
 */

export type { TableDiff } from "./compare.ts";
export { compareLines, type LineOptions } from "./compare_lines.ts";
export { inferDescriptor, type InferOptions } from "./descriptor/infer.ts";
export { diffEditions, diffFiles, type DiffOptions } from "./diff.ts";
export type { TableResult } from "./editions.ts";
export type { ChangedLine } from "./lines.ts";
export { revisionsParquet } from "./parquet_writer.ts";
export { revisionsCsv, type Stretch } from "./revision_rows.ts";
export type { Revisions } from "./revisions.ts";
export { type Grid, gridOf, triangleOf } from "./triangle.ts";
export { revisionsOf, type RevisionsWanted } from "./vintages.ts";
export type { TableWarning } from "./warnings.ts";
