/** Makes a gate's form of a person's entries. It states only what they entered, so it takes back nothing else. */

import type { GateData } from "../page_data.ts";
import type { Entry } from "./entries.ts";

function detailsOf({ key, entered: { doc_type, title, dated, parties } }: Entry): object {
  return {
    id: key,
    doc_type,
    title: title === undefined ? undefined : title.trim() || null,
    dated: dated === undefined ? undefined : dated || null,
    parties: parties?.split("\n").map((line) => line.trim()).filter(Boolean),
  };
}

function findingOf({ key, entered, fields }: Entry): object {
  const [ruling = null, band = null] = entered.ruling === undefined ? [] : (entered.ruling || "none").split("-");
  // A ruling that is withdrawn takes its value with it, unless the form states the one that the page shows.
  const value = (ruling === "none" ? fields.value : entered.value)?.trim();
  return {
    finding_id: key,
    ruling,
    band,
    ...value === "" ? { no_value: true } : { value },
    note: entered.note?.trim(),
  };
}

/** The form, without Gate 1's links. */
export function formOf({ form }: GateData, entries: Entry[]): object {
  const rows = (kind: string, rowOf: (entry: Entry) => object): object[] =>
    entries.filter((entry) => entry.kind === kind && entry.isEntered).map(rowOf);
  const only = (kind: string): Entry | undefined => entries.find((entry) => entry.kind === kind);
  if (form.gate === 2) {
    const { ruling, note } = only("framework")?.entered ?? {};
    return { ...form, ruling: ruling || null, note: note?.trim() };
  }
  const privilege = rows("privilege", ({ key, entered }) => ({ document_id: key, ruling: entered.ruling || null }));
  if (form.gate === 3) return { ...form, privilege, findings: rows("finding", findingOf) };
  return {
    ...form,
    scans: rows("scan", (entry) => ({ ...detailsOf(entry), ruling: entry.entered.ruling || null })),
    details: rows("details", detailsOf),
    privilege,
    signatures: rows("signature", ({ key, fields }) => ({ id: key, ruling: fields.ruling || "none" })),
    terms: rows(
      "term",
      ({ key, fields }) => ({ id: key, ruling: fields.ruling || "none", ends: fields.dated || null }),
    ),
    gaps: rows("gap", ({ key, fields }) => ({ gap_id: key, ruling: fields.ruling || "none" })),
    approve_deferred: !!only("lane")?.fields.approved,
  };
}
