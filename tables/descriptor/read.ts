/** Reads a Frictionless `datapackage.json`, version 1 or 2. It opens only files of the descriptor's own edition. */

import { isSafePath } from "../../lib/base/content.ts";
import { sizeText } from "../../lib/base/counted.ts";
import { AnnalsError, refused } from "../../lib/base/errors.ts";
import { parseJson } from "../../lib/format/json.ts";
import { type Dialect, isTableName, type TableSpec } from "../spec.ts";
import type { TableSource } from "../table.ts";
import { asUtf8 } from "../text.ts";
import { DESCRIPTOR_NAME } from "./name.ts";
import { Part } from "./part.ts";
import { type Schema, schemaOf } from "./schema.ts";
import { slipsIn } from "./slips.ts";
import { type PackageWords, wordsOf } from "./words.ts";

/** The limit of a descriptor, and of a schema or a dialect that it names. */
export const MAX_DESCRIPTOR_BYTES = 16 * 1024 * 1024;

/** Gives the edition's file of this name, if it has one. */
export type FindFile = (name: string) => TableSource | undefined;

/** A descriptor, as far as it could be understood. */
export interface Descriptor {
  words: PackageWords;
  resources: Resource[];
  /** What is declared of each table, by the name of its file in the edition. */
  specs: Map<string, TableSpec>;
  /** Where it breaks the standard. Each such part has been left out. */
  problems: string[];
  /** Its JSON, as it was written. */
  written: Record<string, unknown>;
}

/** A file that a descriptor lists, or several that are one table. */
export interface Resource {
  name: string;
  title?: string;
  description?: string;
  /** The names of its files in the edition. None is a URL or leaves the edition. They may be absent from it. */
  files: string[];
  /** The URLs of its data, schema or dialect, which are never opened. */
  urls: string[];
  /** Names that seem meant to ask for a check, and ask for none. */
  slips: string[];
  sizeBytes?: number;
  hash?: string;
  schema?: Schema;
  /** Absent unless it is a table that annals reads. */
  spec?: TableSpec;
}

/** The descriptor among an edition's files, or null if there is none. It throws a refusal if that is no JSON object. */
export async function readDescriptor(find: FindFile): Promise<Descriptor | null> {
  const source = find(DESCRIPTOR_NAME);
  if (!source) return null;
  const problems: string[] = [];
  const written = await objectIn(source);
  const root = new Part(written, "", problems);
  const words = wordsOf(root);
  if (root.at("resources").isAbsent) root.at("resources").fault("is missing");
  const resources: Resource[] = [];
  const names = new Set<string>();
  for (const part of root.at("resources").items()) {
    const resource = await resourceOf(part, find);
    if (resource.name && names.has(resource.name)) part.fault(`repeats the name ${JSON.stringify(resource.name)}`);
    names.add(resource.name);
    resources.push(resource);
  }
  const specs = new Map(resources.flatMap(({ files, spec }) => spec ? files.map((file) => [file, spec] as const) : []));
  return { words, resources, specs, problems: [...new Set(problems)], written };
}

/** What the descriptor among an edition's files declares of each table, by the name of its file. */
export async function specsOf(find: FindFile): Promise<Map<string, TableSpec>> {
  return (await readDescriptor(find))?.specs ?? new Map();
}

async function objectIn(source: TableSource): Promise<Record<string, unknown>> {
  const title = source.title ?? source.name;
  const cannot = (why: string): AnnalsError => refused(`Cannot read ${title}: ${why}`);
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let [text, sizeBytes] = ["", 0];
  const decode = (chunk?: Uint8Array): string => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw cannot("it is not UTF-8. Save it as UTF-8.");
    }
  };
  for await (const chunk of asUtf8(title, source.chunks())) {
    sizeBytes += chunk.length;
    if (sizeBytes > MAX_DESCRIPTOR_BYTES) throw cannot(`it is over the limit of ${sizeText(MAX_DESCRIPTOR_BYTES)}`);
    text += decode(chunk);
  }
  text += decode();
  let value: unknown;
  try {
    value = parseJson(text);
  } catch (error) {
    throw error instanceof AnnalsError ? cannot(error.message) : error;
  }
  if (typeof value !== "object" || value === null || Array.isArray(value)) throw cannot("it is not a JSON object");
  return value as Record<string, unknown>;
}

async function resourceOf(part: Part, find: FindFile): Promise<Resource> {
  const urls: string[] = [];
  const fileOf = (at: Part, path: string): string[] => {
    const name = path.replace(/^(\.\/)+/, "");
    if (/^(?!file:)[a-z][a-z\d+.-]+:\/\//i.test(path)) urls.push(path);
    // macOS may store an accent in a file's name as a separate mark.
    else if (isSafePath(name)) {
      return [[name, name.normalize("NFC"), name.normalize("NFD")].find((one) => find(one)) ?? name];
    } else at.fault(`is ${JSON.stringify(path)}, and must be a path inside the folder, with "/" between its names`);
    return [];
  };
  /** A schema or a dialect may be a file of its own. */
  const followed = async (at: Part): Promise<Part> => {
    if (typeof at.value !== "string") return at;
    const [name] = fileOf(at, at.value);
    const source = name === undefined ? undefined : find(name);
    if (name !== undefined && !source) at.fault(`is ${JSON.stringify(name)}, which is not among the files`);
    return new Part(source && await objectIn(source), at.where, at.problems);
  };

  const name = part.at("name").requiredText() ?? "";
  const path = part.at("path");
  const paths = path.texts() ?? [];
  if ((paths.length === 0) === part.at("data").isAbsent) part.fault('must have either a "path" or "data"');
  const files = paths.flatMap((one) => fileOf(path, one));
  const declared = await followed(part.at("schema"));
  const schema = declared.isAbsent ? undefined : schemaOf(declared);
  const dialect = await followed(part.at("dialect"));
  const format = part.at("format").text()?.toLowerCase().replace(/^\./, "");
  const known = (["csv", "tsv", "parquet"] as const).find((one) => one === format);
  const isTable = known || files.some(isTableName) || part.at("mediatype").text() === "text/csv" ||
    (!dialect.isAbsent && files.every((file) => /\.(txt|dat|psv|tab)$/i.test(file)));
  const nullSequence = dialect.at("nullSequence").text();
  if (schema && nullSequence !== undefined) schema.missingValues = [...schema.missingValues ?? [""], nullSequence];
  const spec: TableSpec = {
    format: known,
    dialect: dialectOf(dialect),
    encoding: encodingOf(part.at("encoding").text()),
    fields: schema?.fields,
    missingValues: schema?.missingValues,
    primaryKey: schema?.primaryKey,
  };
  return {
    name,
    title: part.at("title").text(),
    description: part.at("description").text(),
    files,
    urls,
    slips: slipsIn(part, declared),
    sizeBytes: part.at("bytes").count(),
    hash: part.at("hash").text(),
    schema,
    spec: isTable ? spec : undefined,
  };
}

/** Python's tools write some names that the web does not know. */
function encodingOf(label: string | undefined): string | undefined {
  return label?.replace(/^utf[-_]?(8|16)[-_]?(le|be)?$/i, "utf-$1$2").replace(/^latin[-_]1$/i, "latin1");
}

function dialectOf(part: Part): Dialect {
  // The Python library writes what is particular to CSV in an object of its own.
  const csv = part.at("csv").isAbsent ? part : part.at("csv");
  const linesIn = (key: string): number[] | undefined => {
    const lines = part.at(key).items().flatMap((row) => row.count() ?? []);
    return lines.length > 0 ? lines : undefined;
  };
  return {
    delimiter: csv.at("delimiter").text(),
    quoteChar: csv.at("quoteChar").text(),
    escapeChar: csv.at("escapeChar").text(),
    skipInitialSpace: csv.at("skipInitialSpace").flag(),
    commentChar: part.at("commentChar").text(),
    header: part.at("header").flag(),
    headerRows: linesIn("headerRows"),
    commentRows: linesIn("commentRows"),
    headerJoin: part.at("headerJoin").text(),
  };
}
