/** Checks an edition's files against its descriptor. */

import { isRefusal } from "../../lib/base/errors.ts";
import { hasher } from "../../lib/base/hash.ts";
import { duplicateKeys } from "../keys.ts";
import { TableError } from "../scanner.ts";
import { isTableName } from "../spec.ts";
import { openTable, type Table, type TableSource } from "../table.ts";
import { checkForeignKey, type OpenResource } from "./foreign_keys.ts";
import { DESCRIPTOR_NAME } from "./name.ts";
import { type DescriptorCheck, quoted, report } from "./problems.ts";
import { type Descriptor, type FindFile, readDescriptor, type Resource } from "./read.ts";
import { checkColumns, RowCheck, type UniqueKey, uniqueKeysOf } from "./rows.ts";
import { type FieldRules, rulesOf } from "./rules.ts";

const ALGORITHMS = ["md5", "sha1", "sha256", "sha512"];

/** Every way in which the files that `find` gives break the descriptor among them. It says which of `names` it omits. */
export async function checkDescriptor(find: FindFile, names: string[] = []): Promise<DescriptorCheck> {
  const check: DescriptorCheck = { tables: 0, rows: 0, problems: [], unchecked: [] };
  let descriptor: Descriptor | null = null;
  try {
    descriptor = await readDescriptor(find);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    fault(check, error.message.replace(`Cannot read ${DESCRIPTOR_NAME}: `, ""));
  }
  if (!descriptor) return check;
  for (const problem of descriptor.problems) fault(check, problem);
  const listed = new Set(descriptor.resources.flatMap(({ files }) => files));
  for (const name of names.filter((name) => isTableName(name) && !listed.has(name))) {
    check.unchecked.push(`${name} is not among the descriptor's resources`);
  }
  const opened = new Map<Resource, OpenResource>();
  for (const resource of descriptor.resources) {
    const open = await checkResource(resource, { find, check });
    if (open) opened.set(resource, open);
  }
  for (const [resource, from] of opened) {
    for (const key of resource.schema?.foreignKeys ?? []) {
      const target = key.resource ? descriptor.resources.find(({ name }) => name === key.resource) : resource;
      const to = target && opened.get(target);
      const unknown = key.targetFields.find((name) => to?.tables.some((table) => table.indexOf(name) < 0));
      const whose = `the foreign key ${key.fields.join(", ")} of ${resource.name}`;
      if (!target) fault(check, `${whose} refers to ${quoted(key.resource)}, which is not a resource`);
      else if (!to) check.unchecked.push(`${whose} refers to a table that was not read`);
      else if (unknown !== undefined) fault(check, `${whose} refers to ${quoted(unknown)}, which is not a column`);
      else await checkForeignKey(key, { from, to, check });
    }
  }
  return check;
}

function fault(check: DescriptorCheck, message: string): void {
  report(check, { code: "descriptor", file: DESCRIPTOR_NAME, message });
}

/** Gives the resource's tables, if it has read them all. */
async function checkResource(
  resource: Resource,
  { find, check }: { find: FindFile; check: DescriptorCheck },
): Promise<OpenResource | null> {
  const { name, files, urls, schema, spec } = resource;
  check.unchecked.push(...resource.slips);
  for (const url of urls) check.unchecked.push(`${name} names ${quoted(url)}, and no URL is opened`);
  const fields = fieldsOf(resource, check);
  const absent = files.filter((file) => !find(file));
  for (const file of absent) {
    report(check, { code: "missing-file", file, message: "it is declared, and is not among the files" });
  }
  if (absent.length > 0) return null;
  const sources = files.flatMap((file) => find(file) ?? []);
  await checkBytes(resource, { sources, check });
  if (!spec || sources.length === 0) {
    if (schema && urls.length === 0) check.unchecked.push(`${name} is not a CSV, TSV or Parquet file`);
    return null;
  }
  try {
    const keys = schema ? uniqueKeysOf(schema) : [];
    const tables: Table[] = [];
    for (const source of sources) {
      const table = await openTable(source, spec);
      await checkDelimiter(table);
      if (schema) checkColumns(table, schema, check);
      await new RowCheck(table, check, { fields, keys }).run();
      check.tables++;
      tables.push(table);
    }
    for (const key of keys) await checkUnique(key, { tables, check });
    return { name, tables, fields };
  } catch (error) {
    if (!(error instanceof TableError)) throw error;
    report(check, { code: "unreadable", file: error.file, line: error.line, message: error.why });
    return null;
  }
}

/** A table that has its fields only when it is split another way has one problem, and not one in each column. */
async function checkDelimiter(table: Table): Promise<void> {
  const { source, spec } = table;
  const foundIn = (one: Table): number => spec.fields?.filter(({ name }) => one.indexOf(name) >= 0).length ?? 0;
  if (!spec.dialect?.delimiter || !spec.fields?.length || foundIn(table) > 0) return;
  const other = await openTable(source, { ...spec, dialect: { ...spec.dialect, delimiter: undefined } });
  if (foundIn(other) === 0) return;
  const [found, declared] = [String.fromCharCode(other.layout.syntax.delimiter), spec.dialect.delimiter].map(quoted);
  throw new TableError(table.name, null, `it is separated by ${found}, and the descriptor says ${declared}`);
}

function fieldsOf({ name, schema }: Resource, check: DescriptorCheck): FieldRules[] {
  const fields = schema?.fields.map((field) => rulesOf(field, schema)) ?? [];
  for (const { field, faults, unchecked } of fields) {
    const whose = `the field ${quoted(field.name)} of ${name}`;
    for (const text of faults) fault(check, `${whose} ${text}`);
    for (const text of unchecked) check.unchecked.push(`${whose} ${text}`);
  }
  return fields;
}

/** Checks the size and the hash that a resource declares. A hash with no prefix is MD5. */
async function checkBytes(
  { name, sizeBytes, hash }: Resource,
  { sources, check }: { sources: TableSource[]; check: DescriptorCheck },
): Promise<void> {
  const file = sources[0]?.name;
  if (file === undefined || (sizeBytes === undefined && !hash)) return;
  const [, algorithm = "md5", declared] = /^(?:(.*):)?(.*)$/s.exec(hash?.toLowerCase() ?? "") ?? [];
  const isKnown = ALGORITHMS.includes(algorithm);
  if (!isKnown) check.unchecked.push(`${name} has a hash by ${quoted(algorithm)}`);
  const hashing = declared && isKnown ? hasher(algorithm) : null;
  let size = 0;
  for (const source of sources) {
    for await (const chunk of source.chunks()) {
      hashing?.update(chunk);
      size += chunk.length;
    }
  }
  if (sizeBytes !== undefined && size !== sizeBytes) {
    report(check, { code: "size", file, message: `it has ${size} bytes, and ${sizeBytes} are declared` });
  }
  const found = hashing?.digest("hex");
  if (found && found !== declared) {
    report(check, { code: "hash", file, message: `its ${algorithm} is ${found}, and ${declared} is declared` });
  }
}

async function checkUnique(
  { columns, isPrimary, tally }: UniqueKey,
  { tables, check }: { tables: Table[]; check: DescriptorCheck },
): Promise<void> {
  const what = `${isPrimary ? "the primary key" : "the unique"} ${columns.join(", ")}`;
  for (const table of tables) {
    const { count, examples: [first] } = await duplicateKeys(table, columns, tally);
    if (count === 0) return;
    if (!first && table !== tables.at(-1)) continue;
    const message = first
      ? `${what} is ${first.key.map(quoted).join(", ")}, as on line ${first.lines[0]}`
      : `${what} has a value that is in more than one of the resource's files`;
    report(check, { code: "duplicate-key", file: table.source.name, line: first?.lines[1], message, count });
    return;
  }
}
