import { sizeText } from "../lib/base/counted.ts";
import { usage } from "../lib/base/errors.ts";
import { digestStream } from "../lib/base/hash.ts";
import { realPath, streamLocal } from "../lib/base/local.ts";
import { compareFiles, type FileChange } from "../lib/content/differences.ts";
import { editionName } from "../lib/format/edition_id.ts";
import { unnested } from "../lib/format/manifest.ts";
import { PRODUCTS } from "../lib/format/root.ts";
import { listFiles, totalBytes } from "../lib/read/files.ts";
import type { History } from "../lib/read/history.ts";
import type { EditionFile } from "../lib/read/needs.ts";
import { editionBefore, findEdition, type FoundEdition, parseReference } from "../lib/read/refs.ts";
import { selectFiles } from "../lib/read/selection.ts";
import type { Store } from "../lib/store/store.ts";
import { compareLines, type LineOptions } from "../tables/compare_lines.ts";
import { DESCRIPTOR_NAME } from "../tables/descriptor/name.ts";
import type { TableResult } from "../tables/editions.ts";
import { isTableName } from "../tables/spec.ts";
import { observerOf, whenFlag } from "./cli/catalog.ts";
import type { Call, Outcome } from "./cli/command.ts";
import { editionJson, editionOf, fileJson } from "./cli/reading.ts";
import type { Side } from "./diff_tables.ts";

const KINDS = ["added", "removed", "changed", "renamed"] as const;

/** The half of `diff` that compares an edition's files with another's, or with a folder's. */
export async function run(call: Call, history: History): Promise<Outcome | void> {
  const { store } = history;
  const clash = ["json", "lines"].find((flag) => call.has(flag) && call.has("cells"));
  if (clash) throw usage(`Cannot use --cells with --${clash}, since it prints CSV`);
  const [before, after] = await editionsOf(call, history);
  const sides: [Side, Side] = [
    { edition: before, files: await listFiles(store, before) },
    { edition: after, files: after ? await listFiles(store, after) : await localFiles(call) },
  ];
  let warnings = 0;
  if (call.has("cells")) warnings = await (await import("./diff_tables.ts")).printCells(call, history, sides);
  else {
    const changes = compareFiles(sides[0].files, sides[1].files);
    const wantsTables = !call.has("lines") || call.has("strict") || call.has("key");
    const mayBeTable = ({ change, before, after }: FileChange): boolean => {
      const name = (after ?? before)?.name ?? "";
      return change === "changed" || (change !== "renamed" && (isTableName(name) || name === DESCRIPTOR_NAME));
    };
    const tables = wantsTables && changes.some(mayBeTable)
      ? await (await import("./diff_tables.ts")).tableResults(call, history, { sides, changes })
      : new Map<FileChange, TableResult>();
    const compared = { ...observerOf(call), changes, before, after, tables };
    await (call.has("json") ? printJson : printText)(call, store, compared);
    for (const table of tables.values()) warnings += table.warnings.length;
  }
  if (warnings > 0 && call.has("strict")) return "refused";
}

/** The earlier edition, and the later, which is null if it is a local folder. */
async function editionsOf(call: Call, history: History): Promise<[FoundEdition, FoundEdition | null]> {
  const first = await editionOf(call, history, call.arg(1));
  const other = call.args[2];
  if (other === undefined) return [await editionBefore(history, first, whenFlag(call, "at")), first];
  const after = await laterEdition(history, other);
  if (!after && !/[/\\]/.test(other) && realPath(other) === null) {
    throw usage(
      `Cannot read the folder ${other}: it does not exist. For an edition, write ${first.product_id}@${other}.`,
    );
  }
  return [first, after];
}

/** Null if `text` means a local folder: one that exists, unless it is spelled as `PRODUCT@REF`, or any path. */
async function laterEdition(history: History, text: string): Promise<FoundEdition | null> {
  const isProduct = (id: string): boolean => history.head.root().block(PRODUCTS).get(id) !== null;
  if (!text.includes("@") && !isProduct(text)) return null;
  const reference = await parseReference(history, text);
  const isLocal = reference.ref !== undefined && isProduct(reference.productId) ? false : realPath(text) !== null;
  return isLocal ? null : await findEdition(history, reference);
}

async function localFiles(call: Call): Promise<EditionFile[]> {
  const found = selectFiles(call.arg(2)).files;
  const [files, total] = [[] as EditionFile[], totalBytes(found)];
  const names = unnested(found.map(({ name }) => name));
  let done = 0;
  const { onProgress } = observerOf(call);
  for (const file of found) {
    files.push({ ...file, name: names[files.length]!, ...await digestStream(streamLocal(file.path)) });
    onProgress?.(`Hashing ${call.arg(2)}`, { done: done += file.sizeBytes, total, unit: "bytes" });
  }
  return files;
}

type Compared = LineOptions & {
  before: FoundEdition;
  after: FoundEdition | null;
  tables: Map<FileChange, TableResult>;
};

async function printText(call: Call, store: Store, compared: Compared): Promise<void> {
  const { out } = call;
  const { before, after, changes, tables } = compared;
  const named = (edition: FoundEdition): string => `${edition.product_id} ${editionName(edition)}`;
  const counts = KINDS.map((kind) => [changes.filter(({ change }) => change === kind).length, kind] as const);
  const summary = counts.filter(([count]) => count > 0).map((pair) => pair.join(" ")).join(", ") || "the same files";
  out.line(`From ${named(before)} to ${after ? named(after) : `the local ${call.arg(2)}`}: ${summary}`);
  const { summaryLines } = tables.size > 0 ? await import("./diff_tables.ts") : { summaryLines: () => [] };
  const printChange = (change: FileChange): void => {
    out.line(changeText(change));
    const table = tables.get(change);
    for (const line of table ? summaryLines(table) : []) out.line(`    ${line}`);
  };
  if (!call.has("lines")) return changes.forEach(printChange);

  for await (const [change, batches] of compareLines(store, compared)) {
    printChange(change);
    let isSame = change.change === "changed";
    for await (const lines of batches ?? []) {
      for (const { change, text } of lines) out.line(`${change === "added" ? "+" : "-"}${text}`);
      if (out.readerGone) return;
      isSame = false;
    }
    if (!batches) out.line("    not text, or its lines are too long to compare");
    else if (isSame) out.line("    the same lines, in another order, with other line ends or in another encoding");
  }
}

function changeText({ change, before, after }: FileChange): string {
  const both = (text: (file: EditionFile) => string): string =>
    [...new Set([before, after].flatMap((file) => file ? text(file) : []))].join(" -> ");
  return `  ${change.padEnd(7)}  ${both(({ name }) => name)}  (${both(({ sizeBytes }) => sizeText(sizeBytes))})`;
}

/** One object, written piece by piece, since the lines may be more than memory holds. */
async function printJson(call: Call, store: Store, compared: Compared): Promise<void> {
  const { out } = call;
  const { before, after, changes, tables } = compared;
  const sides = { from: editionJson(before), to: after ? editionJson(after) : { folder: call.arg(2) } };
  const changeJson = (file: FileChange): object => {
    const { change, before, after } = file;
    const [from, to] = [before && fileJson(before), after && fileJson(after)];
    return { change, path: (after ?? before)?.name, from, to, table: tables.get(file) };
  };
  if (!call.has("lines")) return out.json({ ...sides, files: changes.map(changeJson) });

  const opened = (value: object): string => JSON.stringify(value).slice(0, -1);
  out.piece(`${opened(sides)},"files":[`);
  for await (const [change, batches] of compareLines(store, compared)) {
    out.piece(`${change === changes[0] ? "" : ","}${opened(changeJson(change))},"lines":${batches ? "[" : "null"}`);
    let comma = "";
    for await (const lines of batches ?? []) {
      out.piece(comma + JSON.stringify(lines).slice(1, -1));
      if (out.readerGone) return;
      comma = ",";
    }
    out.piece(batches ? "]}" : "}");
  }
  out.line("]}");
}
