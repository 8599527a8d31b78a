/** Checks that the rows which a table refers to exist. */

import { foldName } from "../spec.ts";
import type { Table } from "../table.ts";
import { type DescriptorCheck, quoted, report } from "./problems.ts";
import type { FieldRules } from "./rules.ts";
import type { ForeignKey } from "./schema.ts";

/** A resource whose files have been opened and read. */
export interface OpenResource {
  name: string;
  tables: Table[];
  fields: FieldRules[];
}

/** It holds each different value that `from` refers to, and strikes off those that `to` has. */
export async function checkForeignKey(
  key: ForeignKey,
  { from, to, check }: { from: OpenResource; to: OpenResource; check: DescriptorCheck },
): Promise<void> {
  const wanted = new Map<string, { file: string; line: number; count: number }>();
  await eachValue(from, key.fields, (value, file, line) => {
    const known = wanted.get(value);
    if (known) known.count++;
    else wanted.set(value, { file, line, count: 1 });
  });
  await eachValue(to, key.targetFields, (value) => wanted.delete(value));
  const [first] = wanted;
  if (!first) return;
  let count = 0;
  for (const one of wanted.values()) count += one.count;
  const [value, { file, line }] = first;
  const cells = (JSON.parse(value) as string[]).map(quoted).join(", ");
  const message = `${key.fields.join(", ")} is ${cells}, which no row of ${to.name} has as its ${
    key.targetFields.join(", ")
  }`;
  report(check, { code: "foreign-key", file, line, message, count });
}

/** Visits the text that each row has in `columns`, as a JSON list, unless all of it is missing. */
async function eachValue(
  { tables, fields }: OpenResource,
  columns: string[],
  visit: (value: string, file: string, line: number) => void,
): Promise<void> {
  const missing = columns.map((name) =>
    fields.find(({ field }) => foldName(field.name) === foldName(name))?.missingValues ?? [""]
  );
  for (const table of tables) {
    const places = columns.map((name) => table.indexOf(name));
    await table.eachRecord((record) => {
      record.expectText();
      const cells = places.map((place, at) => missing[at]?.includes(record.text(place)) ? "" : record.text(place));
      if (cells.some(Boolean)) visit(JSON.stringify(cells), table.source.name, record.line);
    });
  }
}
