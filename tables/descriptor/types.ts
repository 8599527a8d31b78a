/** Reads a cell as the type that its field declares. */

import { tryOrNull } from "../../lib/base/errors.ts";
import type { DeclaredField } from "./schema.ts";
import { timeReader } from "./times.ts";

/** Equal values give the same `String`, and those of a type that has an order compare with `<`. */
export type Value = string | number | bigint | boolean;

/** Gives a cell's value, or undefined if it is not of the type. */
export type ValueReader = (text: string) => Value | undefined;

/** What a type needs to know of its field. */
export type TypedField = Omit<DeclaredField, "name" | "constraints">;

const NUMBER = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;
const INTEGER = /^[-+]?\d+$/;
const AMOUNT = "\\d+(?:[.,]\\d+)?";
const amounts = (units: string): string => Array.from(units, (unit) => `(?:${AMOUNT}${unit})?`).join("");
const DURATION = new RegExp(`^[-+]?P(?=.)${amounts("YMWD")}(?:T(?=.)${amounts("HMS")})?$`);
const STRING_FORMATS = new Map([
  ["email", /^[^\s@]+@[^\s@.]+(?:\.[^\s@.]+)+$/],
  ["uri", /^[a-z][a-z\d+.-]*:/i],
  ["uuid", /^[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}$/i],
  ["binary", /^[a-z\d+/\s]*={0,2}$/i],
]);
const TRUE_VALUES = ["true", "True", "TRUE", "1"];
const FALSE_VALUES = ["false", "False", "FALSE", "0"];

/** The reader of a field that takes any text. */
export const anyText: ValueReader = (text) => text;

const matching = (pattern: RegExp): ValueReader => (text) => pattern.test(text) ? text : undefined;

/** A field's reader, or null if annals cannot check its format. */
export function valueReader(field: TypedField): ValueReader | null {
  const format = field.format === "default" ? undefined : field.format;
  switch (field.type) {
    case "any":
    case "list":
      return anyText;
    case "string": {
      const pattern = STRING_FORMATS.get(format ?? "");
      return format === undefined ? anyText : pattern ? matching(pattern) : null;
    }
    case "number":
    case "integer":
      return numberReader(field);
    case "boolean": {
      const { trueValues = TRUE_VALUES, falseValues = FALSE_VALUES } = field;
      return (text) => falseValues.includes(text) ? false : trueValues.includes(text) || undefined;
    }
    case "date":
    case "time":
    case "datetime":
      return format === "any" ? null : timeReader(field.type, format);
    case "year":
      return (text) => /^\d{4}$/.test(text) ? Number(text) : undefined;
    case "yearmonth":
      return timeReader("date", "%Y-%m");
    case "duration":
      return matching(DURATION);
    case "array":
      return jsonReader(Array.isArray);
    case "object":
    case "geojson":
      return jsonReader((value) => typeof value === "object" && value !== null && !Array.isArray(value));
    case "geopoint":
      return (text) => pointOf(text, format);
  }
}

function numberReader({ type, decimalChar = ".", groupChar, bareNumber = true }: TypedField): ValueReader {
  return (written) => {
    let text = written.trim();
    if (!bareNumber) text = /-?[.,]?\d(?:.*\d)?/.exec(text)?.[0] ?? text;
    if (groupChar) text = text.replaceAll(groupChar, "");
    if (type === "integer") return INTEGER.test(text) ? (text.length > 15 ? BigInt(text) : Number(text)) : undefined;
    if (decimalChar !== ".") {
      if (text.includes(".")) return undefined;
      text = text.replace(decimalChar, ".");
    }
    if (NUMBER.test(text)) return Number(text);
    if (/^[-+]?inf(inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
    return /^nan$/i.test(text) ? NaN : undefined;
  };
}

function jsonReader(isRight: (value: unknown) => boolean): ValueReader {
  return (text) =>
    tryOrNull(() => {
      const value = JSON.parse(text);
      return isRight(value) ? JSON.stringify(value) : null;
    }) ?? undefined;
}

function pointOf(text: string, format: string | undefined): string | undefined {
  const given = format === undefined ? text.split(",") : tryOrNull(() => JSON.parse(text));
  const pair: unknown = format === "object" ? [given?.lon, given?.lat] : given;
  if (!Array.isArray(pair) || pair.length !== 2 || !pair.every((one) => NUMBER.test(String(one).trim()))) return;
  const [lon = NaN, lat = NaN] = pair.map(Number);
  return Math.abs(lon) <= 180 && Math.abs(lat) <= 90 ? `${lon},${lat}` : undefined;
}
