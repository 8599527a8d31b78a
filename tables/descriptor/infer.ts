/** Works out a first descriptor for a folder or a file. */

import { basename, resolve } from "node:path";
import { counted } from "../../lib/base/counted.ts";
import { refused } from "../../lib/base/errors.ts";
import type { Observer } from "../../lib/base/progress.ts";
import { unnested } from "../../lib/format/manifest.ts";
import { type Filters, selectFiles } from "../../lib/read/selection.ts";
import { duplicateKeys, findKey, isHeaderData } from "../keys.ts";
import { isTableName } from "../spec.ts";
import { doubtText } from "../style.ts";
import { localSource, openTable, type Table } from "../table.ts";
import { type Content, surveyContent } from "./infer_fields.ts";
import { quoted } from "./problems.ts";

/** What {@link inferDescriptor} cannot work out. */
export interface InferOptions extends Filters, Observer {
  /** The key of each table that has these columns. */
  key?: string[];
  /** Of each text table that is not UTF-8 and has no byte order mark. */
  encoding?: string;
}

/**
 * A descriptor of the tables that `seal` would take from `path`. What deserves a look goes to `onNotice`.
 *
 * @example
 * ```ts
 * await Deno.writeTextFile("draft/datapackage.json", JSON.stringify(await inferDescriptor("draft")));
 * ```
 */
export async function inferDescriptor(path: string, options: InferOptions = {}): Promise<object> {
  const all = selectFiles(path, options).files;
  const names = unnested(all.map(({ name }) => name));
  const files = all.map((file, at) => ({ ...file, name: names[at] ?? file.name }))
    .filter(({ name }) => isTableName(name));
  if (files.length === 0) throw refused(`Cannot describe ${path}: it has no CSV, TSV or Parquet file`);
  const tables: Table[] = [];
  for (const file of files) {
    tables.push(await openTable(localSource(file.path, file.name), { otherEncoding: options.encoding }));
  }
  const hasKey = (table: Table): boolean => options.key?.every((name) => table.indexOf(name) >= 0) ?? false;
  // A key that no table has is refused, with the first table's columns.
  const keyed = tables.some(hasKey) ? tables.filter(hasKey) : tables;

  const taken = new Set<string>();
  const resources: object[] = [];
  for (const table of tables) {
    const plain = nameFor(table.source.name);
    let name = plain;
    for (let copy = 2; taken.has(name); copy++) name = `${plain}-${copy}`;
    taken.add(name);
    const key = keyed.includes(table) ? options.key : undefined;
    resources.push({ name, ...await resourceOf(table, { ...options, key }) });
  }
  return { name: nameFor(resolve(path)), resources };
}

/** The standard allows few characters in a name. */
function nameFor(path: string): string {
  const stem = basename(path).replace(/\.((csv|tsv)(\.gz)?|parquet)$/i, "");
  const plain = stem.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return plain.replace(/[^a-z\d._]+/g, "-").replace(/^-|-$/g, "") || "data";
}

async function resourceOf(table: Table, { key, onNotice }: InferOptions): Promise<object> {
  const path = table.source.name;
  const note = (text: string): void => onNotice?.(`${path}: ${text}`);
  const content = await surveyContent(table);
  if (content.fields.length === 0) throw refused(`Cannot describe ${path}: it is empty`);
  if (isHeaderData(table)) note("the header looks like a row of data. If it is one, add a header above it.");
  const doubt = doubtText(table);
  if (doubt) note(`${doubt}.`);
  const { count, firstLine } = content.shortRows;
  if (count > 0) {
    note(
      `line ${firstLine} has fewer cells than other rows (${counted(count, "row")} in all). No descriptor allows that.`,
    );
  }
  for (const { column, text, line } of content.strays) {
    note(`${quoted(column)} seems to hold figures, and is a string since line ${line} has ${quoted(text)}.`);
  }
  const primaryKey = await primaryKeyOf(table, { key, content, note });
  const schema = { fields: content.fields, missingValues: content.missingValues, primaryKey };
  const format = /\.(csv|tsv|parquet)(\.gz)?$/i.exec(path)?.[1]?.toLowerCase();
  if (format === "parquet") return { type: "table", path, format, schema };
  return {
    type: "table",
    path,
    format,
    compression: /\.gz$/i.test(path) ? "gz" : undefined,
    encoding: await isUtf16(table) ? "utf-16" : table.spec.encoding ?? "utf-8",
    dialect: dialectOf(table, note),
    schema,
  };
}

/** The reader goes by a byte order mark, and other tools need to be told. */
async function isUtf16({ source }: Table): Promise<boolean> {
  for await (const chunk of source.chunks()) return ["255,254", "254,255"].includes(chunk.subarray(0, 2).join());
  return false;
}

async function primaryKeyOf(
  table: Table,
  { key, content, note }: { key?: string[]; content: Content; note: (text: string) => void },
): Promise<string[] | undefined> {
  const { columns } = await findKey([table], { given: key });
  const [duplicate] = columns.length > 0 ? (await duplicateKeys(table, columns)).examples : [];
  const why = columns.length === 0
    ? "every column is a figure"
    : duplicate
    ? `lines ${duplicate.lines.join(" and ")} have the same ${columns.join(", ")}`
    : columns.every((name) => content.hasMissing[table.indexOf(name)])
    ? `some rows have no ${columns.join(" or ")}`
    : null;
  if (why === null) return columns;
  note(`it gets no primaryKey, since ${why}.`);
}

function dialectOf(table: Table, note: (text: string) => void): object {
  const { syntax, header, bodyLine } = table.layout;
  const headerLine = bodyLine - 1 - (header.join().match(/\r\n?|\n/g)?.length ?? 0);
  const linesBefore = (line: number): number[] => Array.from({ length: line - 1 }, (_, at) => at + 1);
  const unnamed = table.columns.filter((name, at) => name !== header[at]?.trim());
  if (unnamed.length > 0) {
    note(
      `the header has no name of its own for ${unnamed.map((name) => `"${name}"`).join(", ")}. The standard does ` +
        "not allow that, so the descriptor skips the header, and takes the columns by their order.",
    );
  }
  return {
    delimiter: String.fromCharCode(syntax.delimiter),
    skipInitialSpace: syntax.skipsSpaces || undefined,
    ...unnamed.length > 0
      ? { header: false, commentRows: linesBefore(headerLine + 1) }
      : headerLine > 1 && { headerRows: [headerLine] },
    // annals passes over empty rows, and this makes the Python library do so too.
    skipBlankRows: true,
  };
}
