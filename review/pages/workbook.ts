/** The report as a workbook. It is made from the report's model, so it has no held word either. */

import { counted } from "../../lib/base/counted.ts";
import { oneLine } from "../evidence/vocabulary.ts";
import { BANDS } from "../framework/framework.ts";
import type { Coverage } from "../state/coverage.ts";
import { checkOf } from "../text/receipt.ts";
import { capitalised } from "./html.ts";
import {
  type Cell,
  type MissingRow,
  placeOf,
  PRIVILEGE_NAMES,
  type ReportModel,
  supportInWords,
  touchOf,
  type UnitRow,
  unreadUnits,
  valueCredit,
} from "./model.ts";
import { outcomeName, valueText } from "./results.ts";
import { SIGNING_NAMES } from "./standing.ts";
import { longDate, QUOTE_CHECKS } from "./view.ts";
import { type Column, type Entry, sheetOf, type Table, xlsxOf } from "./xlsx.ts";

const COLOURS: Record<string, string | undefined> = {
  ...{ high: "F8CFCB", medium: "FCE8B8", low: "D9EBD6", unresolved: "E3DAF3" },
  ...{ held: "E2E4E8", withheld: "E2E4E8", parked: "E2E4E8" },
};

const colourOf = ({ band, status }: Cell): string | undefined => COLOURS[band ?? status];
const passageOf = ({ finding }: Cell) => finding?.assessment?.passage;
const dateOf = (iso: string | null): Entry => iso && new Date(iso);
const joined = (parts: (string | false | null | undefined)[], between: string): string =>
  parts.filter(Boolean).join(between);

function column<Row>(header: string, width: number, entry: (row: Row) => Entry): Column<Row> {
  return { header, width, entry };
}

/** A result in a few words: its value, then its band or status, its clause, and what it rests on. */
function glanceAt(cell: Cell): string {
  const { value, band } = cell;
  const isRecognised = band && passageOf(cell)?.recognised;
  const notes = [
    outcomeName(cell),
    placeOf(cell),
    isRecognised && "recognised text",
    touchOf(cell),
    cell.gap && "family has a gap",
    cell.lapsed.length > 0 && "ruling lapsed",
  ];
  return joined([value && valueText(value), joined(notes, " · ")], "\n");
}

function matrix({ issues, units }: ReportModel): Table<UnitRow> {
  const columns: Column<UnitRow>[] = [
    column("Contract", 32, ({ name }) => name),
    column("Parties", 32, ({ parties }) => parties.join("\n")),
    column("Date", 14, ({ dated }) => dateOf(dated)),
    column("Standing", 18, ({ standing }) => standing?.name),
    ...issues.map(({ name }, i): Column<UnitRow> => ({
      ...column(name, 20, ({ cells }) => glanceAt(cells[i]!)),
      colour: ({ cells }) => colourOf(cells[i]!),
    })),
    column("Documents", 15, ({ members }) => members.length),
    column("File", 32, ({ path }) => path),
  ];
  return { name: "At a glance", columns, rows: units };
}

/** What the maker said. Where that does not stand, it is set out as a claim. */
function readingOf({ finding, characterization, status, band, value }: Cell): string | null {
  const claim = finding?.assessment;
  if (
    !claim ||
    ((claim.deleted ? "deleted" : claim.status) === status && claim.band === band && claim.value?.text === value?.text)
  ) {
    return characterization;
  }
  const what = joined(
    [claim.deleted && "deleted", claim.band ?? claim.status, claim.value && valueText(claim.value)],
    ", ",
  );
  return `The model's reading (${what}): ${characterization}`;
}

function rulingOf({ ruling }: Cell): string {
  if (!ruling) return "";
  const what = ruling.ruling === "unresolved" ? "Left open" : `Ruled ${joined([ruling.ruling, ruling.band], ", ")}`;
  return joined([ruling.ruling && `${what} by ${ruling.by}`, valueCredit(ruling)], "\n");
}

type FindingRow = Cell & { unit: UnitRow };

function findings({ units }: ReportModel): Table<FindingRow> {
  const columns: Column<FindingRow>[] = [
    column("Contract", 26, ({ unit }) => unit.name),
    column("Parties", 26, ({ unit }) => unit.parties.join("\n")),
    column("Issue", 18, ({ issue }) => issue.name),
    { ...column("Result", 13, ({ status }) => capitalised(status)), colour: colourOf },
    { ...column("Band", 11, ({ band }) => band && capitalised(band)), colour: ({ band }) => COLOURS[band ?? ""] },
    column("Value", 16, ({ value }) => value && valueText(value)),
    column("Clause", 12, (cell) => passageOf(cell)?.clause),
    column("Finding", 44, readingOf),
    column("Quote", 62, (cell) => oneLine(passageOf(cell)?.quote ?? "")),
    column("Quote check", 20, (cell) => passageOf(cell) && capitalised(QUOTE_CHECKS[checkOf(passageOf(cell)!)])),
    column("After amendments", 50, ({ position_after_amendments }) => position_after_amendments),
    column(
      "Checker",
      60,
      ({ check, checker_reason }) =>
        check && `${capitalised(check.band ? `present, but ${check.band}` : check.verdict)}: ${checker_reason}`,
    ),
    column("Why it was open", 30, ({ reason }) => reason && capitalised(reason)),
    column("Ruling", 26, (cell) => {
      const withheld = cell.status === "withheld" && cell.unit.privilege.find(({ ruling }) => ruling === "privileged");
      return withheld ? `Ruled privileged by ${withheld.by}` : rulingOf(cell) || cell.lapsed.join("\n");
    }),
    column("Note", 30, ({ ruling }) => ruling?.note && `${ruling.note} (${ruling.noted_by})`),
    column("File", 30, ({ quote_file, unit }) => quote_file ?? unit.path),
    column("Page", 10, (cell) => passageOf(cell)?.page),
    column("Standing", 18, ({ unit }) => unit.standing?.name),
    column("Gap", 40, ({ gap }) => gap),
    column("Supporting quotes", 62, supportInWords),
    column("Value as a number or date", 16, ({ value }) => value?.type === "date" ? dateOf(value.text) : value?.amount),
  ];
  return { name: "Findings", columns, rows: units.flatMap((unit) => unit.cells.map((cell) => ({ ...cell, unit }))) };
}

function standings({ units }: ReportModel): Table<UnitRow> {
  const columns: Column<UnitRow>[] = [
    column("Contract", 32, ({ name }) => name),
    column("Parties", 32, ({ parties }) => parties.join("\n")),
    column("Standing", 18, ({ standing }) => standing?.name),
    column("Ends", 14, ({ standing }) => dateOf(standing?.term.ends ?? null)),
    column("Signing", 12, ({ standing }) => standing?.signing && SIGNING_NAMES[standing.signing]),
    column("Basis", 44, ({ standing }) => standing?.basis),
    column("Quote", 62, ({ standing }) => standing?.term.receipts.map(({ quote }) => `“${oneLine(quote)}”`).join("\n")),
    column("Gaps", 40, ({ standing }) => standing && [...standing.gaps, ...standing.waived].join("\n")),
    column("Versions not reviewed", 32, ({ standing }) => standing?.set_aside.join("\n")),
    column("File", 32, ({ path }) => path),
  ];
  return { name: "Standing", columns, rows: units.filter(({ standing }) => standing) };
}

function requests({ missing }: ReportModel): Table<MissingRow> {
  const each = (show: (by: MissingRow["needed_by"][number]) => string) => ({ needed_by }: MissingRow): string =>
    joined(needed_by.map(show), "\n");
  const columns: Column<MissingRow>[] = [
    column("Missing instrument", 38, ({ title, needed_by }) => title ?? `The instrument behind ${needed_by[0]!.name}`),
    column("Date", 14, ({ dated }) => dateOf(dated)),
    column("Parties of the document that needs it", 34, ({ parties }) => parties.join("\n")),
    column("Needed by", 38, each(({ name }) => name)),
    column(
      "Referred to as",
      56,
      each(({ quote, check }) =>
        quote ? `“${oneLine(quote)}”${check && check !== "script-verified" ? ` (${QUOTE_CHECKS[check]})` : ""}` : ""
      ),
    ),
    column("File", 38, each(({ path, page }) => page ? `${path}, page ${page}` : path)),
    column("Why", 44, ({ cause }) => cause),
  ];
  return { name: "To request", columns, rows: missing };
}

function privilege(model: ReportModel): Table<ReportModel["privilege"][number]> {
  return {
    name: "Privilege",
    rows: model.privilege,
    columns: [
      column("File", 60, ({ path }) => path),
      column("Ruling", 36, ({ ruling }) => PRIVILEGE_NAMES[ruling]),
      column("By", 26, ({ by }) => by),
    ],
  };
}

function checklist({ issues }: ReportModel): Table<ReportModel["issues"][number]> {
  return {
    name: "Framework",
    rows: issues,
    columns: [
      column("Issue", 24, ({ name }) => name),
      column("Question", 56, ({ question }) => question),
      ...BANDS.map((band) => column(capitalised(band), 40, ({ bands }: ReportModel["issues"][number]) => bands[band])),
    ],
  };
}

/** What was covered, so that a workbook that is passed on alone claims no more than the report does. */
function summary(
  model: ReportModel,
  { units, results, checks, labels, documents }: Coverage,
  dateline: string | null,
): Table<[string, Entry]> {
  const isComplete = labels.includes("coverage-certified");
  const cells = model.units.flatMap(({ cells }) => cells);
  const banded = BANDS.map((band) =>
    `${cells.filter((cell) => cell.status === "present" && cell.band === band).length} ${band}`
  ).join(", ");
  const rows: [string, Entry][] = [
    ["Date", dateline],
    ["Client", model.client],
    ["Standing is stated on", model.as_of && longDate(model.as_of)],
    ["State", isComplete ? "Complete: every file is accounted for." : "This review is not complete."],
    ["Not met", checks.filter(({ passed }) => !passed).map(({ check }) => check).join("\n")],
    [
      "Covered",
      `${units.planned + units.parked} of ${
        counted(units.total, "unit")
      }. A unit is a contract with the documents that belong to it.`,
    ],
    ["Present", `${results.present}: ${banded}`],
    ["Deleted by a later document", results.deleted || null],
    ["Absent", results.absent],
    ["Unresolved", results.unresolved],
    ["Units held or parked", unreadUnits(model)],
    ["Units with a gap", units.with_gaps || null],
    ["Instruments to request", model.missing.length],
    ["Files not catalogued", documents.parked > 0 ? `${documents.parked}, which report.html lists` : null],
    [
      "Rulings that no longer apply",
      model.lapsed.length > 0 ? `${model.lapsed.length}, which report.html lists` : null,
    ],
    [
      "Basis",
      "Findings are model-labelled, except where a person's ruling is named. A quote that was found in the text shows " +
      "that the words are there, not that they were read rightly.",
    ],
  ];
  return {
    name: "Summary",
    isList: false,
    rows: rows.filter(([, entry]) => entry !== null && entry !== ""),
    columns: [
      column("Document review", 30, ([label]) => label),
      {
        ...column(model.title, 96, ([, entry]) => entry),
        colour: ([label]) => label === "State" && !isComplete ? COLOURS.medium : undefined,
      },
    ],
  };
}

/** The report as an XLSX file. */
export function reportWorkbook(model: ReportModel, coverage: Coverage, dateline: string | null): Promise<Uint8Array> {
  return xlsxOf([
    sheetOf(summary(model, coverage, dateline)),
    sheetOf(matrix(model)),
    sheetOf(findings(model)),
    sheetOf(requests(model)),
    ...model.as_of ? [sheetOf(standings(model))] : [],
    ...model.privilege.length > 0 ? [sheetOf(privilege(model))] : [],
    sheetOf(checklist(model)),
  ]);
}
