/** An issue as the fields of a form, and back. A field that was left alone gives exactly what it was made from. */

import type { Issue, ValueSpec } from "../../framework/framework.ts";
import type { Fields } from "../page_data.ts";

type Choice = NonNullable<ValueSpec["choices"]>[number];

const MAX_ID_CHARS = 36;

const choiceLine = (choice: Choice): string =>
  typeof choice === "string" ? choice : `${choice.name}: ${choice.words.join(", ")}`;

function choiceOf(line: string): Choice {
  const [, name = "", rest = ""] = /^([^:]*):?(.*)$/.exec(line) ?? [];
  const words = rest.split(",").map((word) => word.trim()).filter(Boolean);
  return name.trim() && words.length > 0 ? { name: name.trim(), words } : line;
}

/** The fields of an issue, or blank ones. */
export function fieldsOf(issue?: Issue): Fields {
  const { name = "", question = "", counts = [], does_not_count = [], bands, value } = issue ?? {};
  return {
    name,
    question,
    counts: counts.join("\n"),
    does_not_count: does_not_count.join("\n"),
    ...bands ?? { high: "", medium: "", low: "" },
    type: value?.type ?? "",
    description: value?.description ?? "",
    choices: value?.choices?.map(choiceLine).join("\n") ?? "",
  };
}

/** The issue that `fields` state. `before` is the one that they were made from, if any. */
export function issueOf(fields: Fields, { id, before }: { id: string; before?: Issue }): Issue {
  const { name = "", question = "", high = "", medium = "", low = "", type, description = "" } = fields;
  const linesOf = (field: string): string[] =>
    (fields[field] ?? "").split("\n").map((line) => line.trim()).filter(Boolean);
  const kept = (field: string): Issue | undefined => fields[field] === fieldsOf(before)[field] ? before : undefined;
  const choiceIn = (line: string): Choice =>
    before?.value?.choices?.find((choice) => choiceLine(choice) === line) ?? choiceOf(line);
  const choices = type === "choice" ? kept("choices")?.value?.choices ?? linesOf("choices").map(choiceIn) : undefined;
  return {
    id,
    name,
    question,
    counts: kept("counts")?.counts ?? linesOf("counts"),
    does_not_count: kept("does_not_count")?.does_not_count ?? linesOf("does_not_count"),
    bands: { high, medium, low },
    value: type ? { type: type as ValueSpec["type"], description, choices } : undefined,
  };
}

/** An id made from `name` that is not among `taken`, to which it is added. */
export function newId(name: string, taken: Set<string>): string {
  const words = name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[a-z0-9]+/g) ?? ["added"];
  const stem = words.join("-").slice(0, MAX_ID_CHARS);
  let id = stem;
  for (let number = 2; taken.has(id); number++) id = `${stem}-${number}`;
  taken.add(id);
  return id;
}
