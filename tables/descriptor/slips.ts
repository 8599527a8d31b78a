/** Finds names in a descriptor that were meant to ask for a check, and ask for none. The standard allows any name. */

import type { Part } from "./part.ts";
import { BOUNDS } from "./schema.ts";

/** The names that lead to a check, by where they belong. */
const NAMES = {
  resource: ["schema", "dialect", "encoding", "hash", "bytes"],
  schema: ["fields", "fieldsMatch", "primaryKey", "uniqueKeys", "foreignKeys", "missingValues"],
  field: ["type", "format", "constraints", "categories", "missingValues", "decimalChar", "groupChar", "bareNumber"],
  constraints: [...BOUNDS, "required", "unique", "minLength", "maxLength", "pattern", "enum"],
};
type Place = keyof typeof NAMES;
const PLACES = { resource: "the resource", schema: "the schema", field: "a field", constraints: '"constraints"' };
/** The standard gives these a meaning of their own outside a field. */
const SHARED = ["type", "format"];

const loosely = (name: string): string => name.toLowerCase().replace(/[\W_]/g, "").replace(/s$/, "");

/** A sentence for each slip in a resource, whose `schema` may have come from another file. */
export function slipsIn(resource: Part, schema: Part): string[] {
  const fields = schema.at("fields").items();
  return [
    ...slipsAt(resource, "resource"),
    ...slipsAt(schema, "schema"),
    ...fields.flatMap((field) => [...slipsAt(field, "field"), ...slipsAt(field.at("constraints"), "constraints")]),
  ];
}

function slipsAt({ value, where }: Part, place: Place): string[] {
  const entries = typeof value === "object" && value !== null && !Array.isArray(value) ? Object.entries(value) : [];
  return entries.flatMap(([name, given]) => {
    if (NAMES[place].includes(name)) return given === null ? `${where} has "${name}", and it is null` : [];
    const meantIn = (other: Place): string | undefined => NAMES[other].find((one) => loosely(one) === loosely(name));
    const home = [place, ...Object.keys(NAMES) as Place[]].find(meantIn);
    const start = `${where} has ${JSON.stringify(name)}`;
    if (home === place) return `${start}, and the standard's name is "${meantIn(home)}"`;
    if (home && !SHARED.includes(loosely(name))) return `${start}, and "${meantIn(home)}" belongs in ${PLACES[home]}`;
    return place === "constraints" ? `${start}, which is none of ${NAMES.constraints.join(", ")}` : [];
  });
}
