/** Checks that parsed JSON has the fields that annals needs. Fields that it does not know are left alone. */

import { toBytes, toText } from "../base/bytes.ts";
import { damaged, isDamage } from "../base/errors.ts";
import { isSha256 } from "../base/hash.ts";
import { parseJson } from "./json.ts";
import { isInstant } from "./time.ts";

/** A test of one value. */
export type Test = (value: unknown) => boolean;

/** A test for each field of `T`. */
export type Shape<T> = { [K in keyof T]?: Test };

/** Whether `value` is a JSON object. */
export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The name of the first field that fails its test. */
function failingField<T>(value: Record<string, unknown>, shape: Shape<T>): string | null {
  for (const key in shape) if (!shape[key]!(value[key])) return key;
  return null;
}

/** The tests that shapes are made of. */
export const is = {
  text: (value: unknown): boolean => typeof value === "string",
  boolean: (value: unknown): boolean => typeof value === "boolean",
  count: (value: unknown): boolean => Number.isSafeInteger(value) && (value as number) >= 0,
  seq: (value: unknown): boolean => is.count(value) && (value as number) >= 1 && (value as number) < 1e12,
  sha256: isSha256 as Test,
  instant: (value: unknown): boolean => typeof value === "string" && isInstant(value),
  orNull: (test: Test): Test => (value) => value === null || test(value),
  /** Absent, null, or passing `test`. */
  optional: (test: Test): Test => (value) => value === undefined || value === null || test(value),
  listOf: (test: Test): Test => (value) => Array.isArray(value) && value.every(test),
  object: <T>(shape: Shape<T>): Test => (value) => isObject(value) && failingField(value, shape) === null,
};

/** Returns `value` if it has `shape`, and otherwise says which field is wrong. */
export function checkShape<T>(value: unknown, shape: Shape<T>): T {
  if (!isObject(value)) throw damaged("it has something else where an object belongs");
  const key = failingField(value, shape);
  if (key !== null) throw damaged(`its "${key}" is ${value[key] === undefined ? "missing" : "not valid"}`);
  return value as T;
}

/** Like {@link checkShape}, and leaves out every field that `shape` does not name. */
export function knownFields<T>(value: unknown, shape: Shape<T>): T {
  const checked = checkShape(value, shape);
  return Object.fromEntries(Object.keys(shape).map((key) => [key, checked[key as keyof T]])) as T;
}

/** Throws unless `value` has a `format_version` whose major is `major`. */
export function checkMajor(value: unknown, major: number): void {
  const { format_version } = checkShape<{ format_version: string }>(value, { format_version: is.text });
  if (/^(\d+)\.\d+$/.exec(format_version)?.[1] !== String(major)) {
    throw damaged(`its format is ${JSON.stringify(format_version)}, and this annals reads ${major}.x`);
  }
}

/** Parses a stored JSON object whose `format_version` must have this major. */
export function parseStored(bytes: Uint8Array, major: number): unknown {
  const value = parseJson(toText(bytes));
  checkMajor(value, major);
  return value;
}

/** Writes one of annals' own JSON objects of format 1.0, on one line: a plan, a pack's index, a lookup and the like. */
export function encodeStored(fields: object): Uint8Array {
  return toBytes(JSON.stringify({ format_version: "1.0", ...fields }) + "\n");
}

/** Runs a decoder, and puts the path of what it reads into the damage that it reports. */
export function reading<T>(path: string, decode: () => T): T {
  try {
    return decode();
  } catch (error) {
    throw isDamage(error) ? damaged(`Cannot read ${path}: ${error.message}`) : error;
  }
}
