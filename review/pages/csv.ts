import { csvRow } from "../../lib/base/escape.ts";
import { hasOwnValue } from "../gates/decisions.ts";
import { checkOf } from "../text/receipt.ts";
import { type Cell, PRIVILEGE_NAMES, type ReportModel, supportInWords, type UnitRow } from "./model.ts";

/** Excel reads a file as UTF-8 only if it starts with this. */
const BYTE_ORDER_MARK = "\ufeff";

/** One unit and issue, by column. */
export type FindingRow = Record<string, string | number | null>;

function rowOf(unit: UnitRow, cell: Cell): FindingRow {
  const { finding, check, ruling, value } = cell;
  const passage = finding?.assessment?.passage;
  const withheldBy = cell.status === "withheld" ? unit.privilege.find(({ ruling }) => ruling === "privileged") : null;
  const isValueRuled = cell.status === "present" && ruling !== null && hasOwnValue(ruling);
  const row = {
    contract: unit.name,
    parties: unit.parties.join("; "),
    issue: cell.issue.name,
    status: cell.status,
    band: cell.band,
    reason: cell.reason,
    characterization: cell.characterization,
    position_after_amendments: cell.position_after_amendments,
    quote: passage?.quote,
    quote_check: passage && checkOf(passage),
    quote_file: cell.quote_file,
    page: passage?.page,
    start: passage?.start,
    end: passage?.end,
    checker_verdict: check?.verdict,
    checker_reason: cell.checker_reason,
    ruled_by: ruling?.ruling ? ruling.by : withheldBy?.by,
    ruling_note: ruling?.note,
    unit_file: unit.path,
    unit_id: cell.unit_id,
    issue_id: cell.issue_id,
    document_id: passage?.document_id,
    finding_id: cell.finding_id,
    value: value?.text,
    value_from: isValueRuled ? "ruling" : value && "quote",
    clause: passage?.clause,
    noted_by: ruling?.note ? ruling.noted_by : null,
    privilege_rulings: unit.privilege.map(({ path, ruling, by }) =>
      `${PRIVILEGE_NAMES[ruling]}, ruled by ${by}: ${path}`
    )
      .join("; "),
    lapsed_rulings: cell.lapsed.join("; "),
    valued_by: isValueRuled ? ruling.valued_by : null,
    as_of: unit.standing?.as_of,
    standing: unit.standing?.status,
    standing_basis: unit.standing?.basis,
    standing_quote: unit.standing?.term.receipts[0]?.quote,
    term_ends: unit.standing?.term.ends,
    signing: unit.standing?.signing,
    gaps: unit.standing?.gaps.join("; "),
    supporting_quotes: supportInWords(cell),
    second_look: cell.second_look?.reason,
    not_reviewed: unit.standing?.set_aside.join("; "),
  };
  return Object.fromEntries(Object.entries(row).map(([column, content]) => [column, content ?? null]));
}

/** One row for each unit and issue. */
export function findingRows({ units }: ReportModel): FindingRow[] {
  return units.flatMap((unit) => unit.cells.map((cell) => rowOf(unit, cell)));
}

/** The report as CSV. */
export function reportCsv(model: ReportModel): string {
  const rows = findingRows(model);
  return BYTE_ORDER_MARK + csvRow(Object.keys(rows[0]!)) + rows.map((row) => csvRow(Object.values(row))).join("");
}
