/** Reads a Table Schema: a table's fields, their constraints and its keys. */

import { type Field, foldName } from "../spec.ts";
import type { Part } from "./part.ts";

const TYPES = [
  ...["string", "number", "integer", "boolean", "date", "time", "datetime", "year", "yearmonth", "duration"] as const,
  ...["object", "array", "list", "geopoint", "geojson", "any"] as const,
];
const MATCHES = ["exact", "equal", "subset", "superset", "partial"] as const;
/** The constraints that put a bound on a value. */
export const BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"] as const;

/** A type of the Table Schema standard. */
export type FieldType = typeof TYPES[number];

/** All that is declared of a column. The names are the standard's. */
export interface DeclaredField extends Field {
  type: FieldType;
  title?: string;
  description?: string;
  /** It is not in the standard, and is common. */
  unit?: string;
  format?: string;
  bareNumber?: boolean;
  trueValues?: string[];
  falseValues?: string[];
  constraints: Constraints;
}

/** A bound or a choice is text, to be read as a cell is, or else a JSON value. */
export interface Constraints extends Partial<Record<typeof BOUNDS[number], unknown>> {
  required?: boolean;
  unique?: boolean;
  minLength?: number;
  maxLength?: number;
  pattern?: string;
  enum?: unknown[];
}

/** Columns whose values must be in a table. */
export interface ForeignKey {
  fields: string[];
  /** The name of that table's resource. It is empty for the same table. */
  resource: string;
  targetFields: string[];
}

/** What is declared of a table's content. */
export interface Schema {
  fields: DeclaredField[];
  fieldsMatch: typeof MATCHES[number];
  missingValues?: string[];
  primaryKey?: string[];
  uniqueKeys: string[][];
  foreignKeys: ForeignKey[];
}

/** Reads a schema. A key that names no field is a problem, and is left out. */
export function schemaOf(part: Part): Schema {
  if (part.at("fields").isAbsent) part.at("fields").fault("is missing");
  const names = new Set<string>();
  const fields = part.at("fields").items().flatMap((item) => {
    const name = item.at("name").requiredText();
    if (name === undefined) return [];
    if (names.has(foldName(name))) item.fault(`repeats the name ${JSON.stringify(name)}`);
    names.add(foldName(name));
    return fieldOf(item, name);
  });
  const keyOf = (key: Part): string[] | undefined => {
    const columns = key.texts();
    const unknown = columns?.find((name) => !names.has(foldName(name)));
    if (unknown !== undefined) return key.fault(`names ${JSON.stringify(unknown)}, which is not a field`);
    return columns?.length ? columns : undefined;
  };
  return {
    fields,
    fieldsMatch: part.at("fieldsMatch").choice(MATCHES) ?? "exact",
    missingValues: valuesOf(part.at("missingValues"))?.map(String),
    primaryKey: keyOf(part.at("primaryKey")),
    uniqueKeys: part.at("uniqueKeys").items().map(keyOf).filter((key) => key !== undefined),
    foreignKeys: part.at("foreignKeys").items().flatMap((item) => {
      const [fields, reference] = [keyOf(item.at("fields")), item.at("reference")];
      const targetFields = reference.at("fields").texts() ?? [];
      if (fields?.length !== targetFields.length) return item.fault("must name as many fields as its reference") ?? [];
      return { fields, resource: reference.at("resource").text() ?? "", targetFields };
    }),
  };
}

/** A list of values, each of which version 2 may give as `{value, label}`. */
function valuesOf(part: Part): unknown[] | undefined {
  if (part.isAbsent) return undefined;
  return part.items().map((item) => typeof item.value === "object" ? item.at("value").value : item.value);
}

function fieldOf(part: Part, name: string): DeclaredField {
  const constraints = part.at("constraints");
  const choices = constraints.at("enum");
  const unit = part.at("unit").value;
  return {
    name,
    type: part.at("type").choice(TYPES) ?? "any",
    title: part.at("title").text(),
    description: part.at("description").text(),
    unit: typeof unit === "string" ? unit : undefined,
    format: part.at("format").text()?.replace(/^fmt:/, ""),
    decimalChar: part.at("decimalChar").text() || undefined,
    groupChar: part.at("groupChar").text(),
    bareNumber: part.at("bareNumber").flag(),
    trueValues: part.at("trueValues").texts(),
    falseValues: part.at("falseValues").texts(),
    missingValues: valuesOf(part.at("missingValues"))?.map(String),
    constraints: {
      ...Object.fromEntries(BOUNDS.map((bound) => [bound, constraints.at(bound).value ?? undefined])),
      required: constraints.at("required").flag(),
      unique: constraints.at("unique").flag(),
      minLength: constraints.at("minLength").count(),
      maxLength: constraints.at("maxLength").count(),
      pattern: constraints.at("pattern").text(),
      enum: choices.isAbsent ? valuesOf(part.at("categories")) : choices.items().map(({ value }) => value),
    },
  };
}
