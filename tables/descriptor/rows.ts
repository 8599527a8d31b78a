/** Checks one table's header and rows against its schema, in one reading. */

import { counted } from "../../lib/base/counted.ts";
import { hashKey, HashTally } from "../hashes.ts";
import { placesOf } from "../keys.ts";
import type { Scanner } from "../scanner.ts";
import type { Table } from "../table.ts";
import { type DescriptorCheck, type Problem, type ProblemCode, quoted, report } from "./problems.ts";
import type { FieldRules } from "./rules.ts";
import type { Schema } from "./schema.ts";
import { anyText } from "./types.ts";

/** A column remembers this many texts that it has found sound, unless they seldom come again. */
const MAX_REMEMBERED = 4096;

/** Columns that no two rows may share. Its tally has the rows of all of a resource's files. */
export interface UniqueKey {
  columns: string[];
  isPrimary: boolean;
  tally: HashTally;
}

/** The keys that a schema declares, and the fields that it says are unique. */
export function uniqueKeysOf({ primaryKey, uniqueKeys, fields }: Schema): UniqueKey[] {
  const single = fields.filter(({ constraints }) => constraints.unique).map(({ name }) => [name]);
  const others = [...uniqueKeys, ...single].filter((columns) => String(columns) !== String(primaryKey));
  return [...primaryKey ? [primaryKey] : [], ...others].map((columns) => (
    { columns, isPrimary: columns === primaryKey, tally: new HashTally() }
  ));
}

/** How many columns the table says that it has. Rows that are wider have given it more. */
function widthOf({ spec, layout }: Table): number {
  return spec.dialect?.header === false ? spec.fields?.length ?? 0 : layout.header.length;
}

/** Checks that a table has the columns that `fieldsMatch` asks for. */
export function checkColumns(table: Table, { fields, fieldsMatch }: Schema, check: DescriptorCheck): void {
  const file = table.source.name;
  const places = fields.map(({ name }) => table.indexOf(name));
  const absent = fields.filter((_, at) => places[at] === -1);
  const mayLack = fieldsMatch === "superset" || (fieldsMatch === "partial" && absent.length < fields.length);
  for (const { name, constraints } of absent) {
    if (mayLack && !constraints.required && !table.spec.primaryKey?.includes(name)) continue;
    report(check, { code: "missing-column", file, column: name, message: "it is declared, and is not in the file" });
  }
  const declared = new Set(places);
  const extra = table.columns.slice(0, widthOf(table)).filter((_, at) => !declared.has(at));
  for (const column of fieldsMatch === "subset" || fieldsMatch === "partial" ? [] : extra) {
    report(check, { code: "extra-column", file, column, message: "it is in the file, and is not declared" });
  }
  for (const [at, name] of table.layout.skipped?.entries() ?? []) {
    const place = name.trim() ? table.indexOf(name) : -1;
    if (place < 0 || place === at || table.layout.skipped?.[place] === name) continue;
    const message = `the header that is skipped has it as column ${at + 1}, and it is field ${place + 1} of the schema`;
    report(check, { code: "column-order", file, column: name, message });
    break;
  }
  const moved = places.findIndex((place, at) => place !== at);
  if (fieldsMatch === "exact" && absent.length + extra.length === 0 && moved >= 0) {
    const message = `it is column ${Number(places[moved]) + 1} of the file, and field ${moved + 1} of the schema. ` +
      'Put them in the same order, or give the schema "fieldsMatch": "equal"';
    report(check, { code: "column-order", file, column: fields[moved]?.name, message });
  }
}

interface Column extends FieldRules {
  place: number;
  sound: Set<string> | null;
}

interface PlacedKey extends UniqueKey {
  places: Int32Array;
  parts: Column[];
}

/** Looks at each row of one table. Each kind of problem in a column is reported once, with its count. */
export class RowCheck {
  #width: number;
  #columns: Column[];
  #keys: PlacedKey[];
  #found = new Map<string, Problem>();

  constructor(
    readonly table: Table,
    readonly check: DescriptorCheck,
    { fields, keys }: { fields: FieldRules[]; keys: UniqueKey[] },
  ) {
    const columns = fields.map((rules) => ({ ...rules, place: table.indexOf(rules.field.name), sound: new Set([]) }))
      .filter(({ place }) => place >= 0);
    this.#width = widthOf(table);
    this.#columns = columns.filter(({ read, rules, field }) =>
      read !== anyText || rules.length > 0 || field.constraints.required
    );
    this.#keys = keys.map((key) => {
      const places = placesOf(table, key.columns);
      return { ...key, places, parts: columns.filter(({ place }) => places.includes(place)) };
    }).filter(({ places }) => !places.includes(-1));
  }

  async run(): Promise<void> {
    await this.table.eachRecord((record) => {
      record.expectText();
      this.check.rows++;
      if (record.count !== this.#width) this.#checkWidth(record);
      for (const column of this.#columns) {
        if (column.place < record.count) this.#checkCell(column, record);
      }
      for (const key of this.#keys) this.#addKey(key, record);
    });
  }

  #checkWidth(record: Scanner): void {
    const isShort = record.count < this.#width;
    // Spreadsheets leave empty cells after the last column.
    if (!isShort && record.extent() <= this.#width) return;
    const code = isShort ? "missing-cell" : "extra-cell";
    this.#report(code, { record, kind: code }, () => {
      const cells = counted(isShort ? record.count : record.extent(), "cell");
      return `the row has ${cells}, and the table has ${counted(this.#width, "column")}`;
    });
  }

  #checkCell(column: Column, record: Scanner): void {
    const text = record.text(column.place);
    if (column.sound?.has(text)) return;
    const { field, missingValues, read, rules } = column;
    if (missingValues.includes(text)) {
      if (!field.constraints.required) return;
      return this.#report("constraint", { record, column, kind: "required" }, () => "it is required, and is missing");
    }
    const value = read(text);
    if (value === undefined) {
      return this.#report("type", { record, column, kind: "type" }, () => {
        const format = field.format && field.format !== "default" ? `, in the format ${quoted(field.format)}` : "";
        const hasMarks = field.type === "number" && /^[-+]?\d+([.,' ]\d+)+$/.test(text);
        const hint = hasMarks ? ": its marks are not the field's decimalChar and groupChar" : "";
        return `${quoted(text)} is not of the type ${field.type}${format}${hint}`;
      });
    }
    for (const { holds, broken } of rules) {
      if (holds(value, text)) continue;
      return this.#report("constraint", { record, column, kind: broken }, () => {
        // The two ways to write an accent look the same, so the cell would seem to be right.
        const twins = field.type === "string" ? [text.normalize("NFC"), text.normalize("NFD")] : [];
        const cause = twins.some((twin) => holds(twin, twin)) ? ", since its accents are in another Unicode form" : "";
        return `${quoted(text)} ${broken}${cause}`;
      });
    }
    if (column.sound?.add(text).size === MAX_REMEMBERED) column.sound = null;
  }

  /** A row with a missing value repeats no unique key. A primary key may miss some of its values, and not all. */
  #addKey({ places, parts, tally, isPrimary }: PlacedKey, record: Scanner): void {
    const isMissing = ({ place, missingValues }: Column): boolean => missingValues.includes(record.text(place));
    if (isPrimary ? parts.every(isMissing) : parts.some(isMissing)) {
      if (isPrimary) this.#report("constraint", { record, kind: "key" }, () => "the row's primary key is missing");
      return;
    }
    hashKey(record, places);
    tally.add();
  }

  #report(
    code: ProblemCode,
    { record, column, kind }: { record: Scanner; column?: Column; kind: string },
    message: () => string,
  ): void {
    const id = `${column?.place} ${kind}`;
    const known = this.#found.get(id);
    if (known) known.count++;
    else {
      const place = { file: this.table.source.name, line: record.line, column: column?.field.name };
      this.#found.set(id, report(this.check, { code, ...place, message: message() }));
    }
  }
}
