/**
 * The annals library: the catalog, and the pages made from it. It prints nothing. `annals/tables` compares tables.
 *
 * Each example runs in the folder that `annals demo` makes, after these lines. docs/analyst/library.md has longer ones.
 *
 * ```ts
 * const store = await openStore("catalog");
 * const history = await History.open(store);
 * const edition = await findEdition(history, { productId: "retail" });
 * const actor = "publisher";
 * ```
 *
 * @module
 */

export * from "./lib/mod.ts";
export { type DatedOptions, pastFromNames } from "./importers/dated_files.ts";
export { type GitOptions, type GitPast, pastFromGit } from "./importers/git.ts";
export { pastFromList } from "./importers/list.ts";
export { exportHistory, type ExportOptions } from "./site/export.ts";
export { publish, type SiteOptions } from "./site/publish.ts";
export { compareLines, type LineOptions } from "./tables/compare_lines.ts";
export type { ChangedLine } from "./tables/lines.ts";
export { inferDescriptor, type InferOptions } from "./tables/descriptor/infer.ts";
export type { DescriptorCheck, Problem, ProblemCode } from "./tables/descriptor/problems.ts";
export { type GoingLive, revisedByRelease, type RevisedTable } from "./tables/descriptor/revised.ts";
// These take the place of those in lib/, which know nothing of tables.
export {
  DescriptorError,
  seal,
  sealChanged,
  type Sealed,
  type SealedProduct,
  type SealOptions,
} from "./tables/descriptor/seal.ts";
