/** Writes tables as an XLSX file that is pleasant to read, and whose bytes follow from the tables alone. */

import { unzipSync, zipSync } from "fflate";
import { type Cell, type CellStyle, rangeRef, type WriteSheet, writeXlsx } from "hucre/xlsx";

/** What a cell can hold. A string is always text, whatever it looks like. */
export type Entry = string | number | Date | null | undefined;

/** One column of a table of `Row`. */
export interface Column<Row> {
  header: string;
  /** In characters. */
  width: number;
  entry(row: Row): Entry;
  /** The cell's background, as six hexadecimal digits. */
  colour?(row: Row): string | undefined;
}

/** A sheet with a header that stays in view. */
export interface Table<Row> {
  name: string;
  columns: Column<Row>[];
  rows: Row[];
  /** Whether it is a list, which gets filters and keeps its first column in view too. */
  isList?: boolean;
}

/** Excel calls a file corrupt if one cell has more. */
const MAX_CELL_CHARS = 32_767;
const CUT_MARK = " [… the rest is in findings.csv]";
/** Spreadsheets disagree about earlier days. */
const FIRST_DATE = new Date("1900-03-01");

const LINE_PT = 13;
const MAX_ROW_PT = 409;
/** How many characters a printed page takes across, at a size that can be read. */
const PAGE_CHARS = 250;

const RULE = { style: "thin", color: { rgb: "D0D4DA" } } as const;
const BODY: CellStyle = {
  alignment: { horizontal: "left", vertical: "top", wrapText: true, indent: 1 },
  border: { left: RULE, right: RULE, top: RULE, bottom: RULE },
};
const fillOf = (rgb: string): CellStyle["fill"] => ({ type: "pattern", pattern: "solid", fgColor: { rgb } });
const FONT = { name: "Arial", size: 10 };
const HEADER: CellStyle = { ...BODY, font: { ...FONT, bold: true, color: { rgb: "FFFFFF" } }, fill: fillOf("26364D") };

/** `text` as the format must hold it to show it unchanged: there, `_x0041_` would be an "A". */
function escaped(text: string): string {
  const safe = text.replace(/_(?=x[\da-f]{4}_)/gi, "_x005F_").replace(/[\ufffe\uffff]/g, "\ufffd");
  return (safe.length > MAX_CELL_CHARS ? safe.slice(0, MAX_CELL_CHARS - CUT_MARK.length) + CUT_MARK : safe)
    .toWellFormed();
}

const TEXT_BODY: CellStyle = { ...BODY, numFmt: "@" };

function cellOf(entry: Entry, style: CellStyle): Partial<Cell> {
  if (entry instanceof Date) {
    if (entry < FIRST_DATE) return cellOf(entry.toISOString().slice(0, 10), style);
    return { value: entry, style: { ...style, numFmt: "d mmm yyyy" } };
  }
  if (typeof entry === "number") {
    return { value: entry, style: { ...style, numFmt: Number.isInteger(entry) ? "#,##0" : "#,##0.00#" } };
  }
  // The format keeps text from becoming a formula when its cell is edited.
  const cell = { value: entry ? escaped(entry) : null, style: style === BODY ? TEXT_BODY : { ...style, numFmt: "@" } };
  // As a plain value, "#N/A" would be written as that error.
  return cell.value?.startsWith("#") ? { ...cell, richText: [{ text: cell.value }] } : cell;
}

/** About how many lines `text` takes in a column. It errs towards more, since a row that is too low hides words. */
function linesOf(text: string, width: number): number {
  let lines = 0;
  for (const paragraph of text.split("\n")) {
    let used = width;
    for (const word of paragraph.split(" ")) {
      const size = 1 + word.length + (word.match(/[^\p{Ll}\p{P}\d]/gu)?.length ?? 0) * 0.4 +
        (word.match(/\p{Lo}/gu)?.length ?? 0) * 0.6;
      if (used + size <= width) used += size;
      else [lines, used] = [lines + Math.ceil(size / width), size % width || width];
    }
  }
  return lines;
}

/** A table as a sheet. Rows are given heights, since not every program fits them to their text on opening. */
export function sheetOf<Row>({ name, columns, rows, isList = true }: Table<Row>): WriteSheet {
  const cells = new Map<string, Partial<Cell>>();
  const lines = new Array<number>(rows.length + 1).fill(1);
  for (const [x, { header, width, entry, colour }] of columns.entries()) {
    // A unit's rows repeat many of their entries.
    const counted = new Map<string, number>();
    const put = (y: number, content: Entry, style: CellStyle): void => {
      cells.set(`${y},${x}`, cellOf(content, style));
      if (typeof content !== "string") return;
      // A header shares its cell with the filter's button.
      const count = y === 0 ? linesOf(content, width - 3) : counted.get(content) ?? linesOf(content, width - 1);
      if (y > 0) counted.set(content, count);
      lines[y] = Math.max(lines[y]!, count);
    };
    put(0, header, HEADER);
    for (const [y, row] of rows.entries()) {
      const [content, rgb] = [entry(row), colour?.(row)];
      // Half of a large sheet is blank, and the grid shows a cell that is left out just as well.
      if (rgb || (content ?? "") !== "") put(y + 1, content, rgb ? { ...BODY, fill: fillOf(rgb) } : BODY);
    }
  }
  const pagesAcross = Math.ceil(columns.reduce((sum, { width }) => sum + width, 0) / PAGE_CHARS);
  return {
    name,
    columns: columns.map(({ width }) => ({ width })),
    rows: [],
    cells,
    rowDefs: new Map(lines.map((count, y) => [y, { height: Math.min(MAX_ROW_PT, count * LINE_PT + 5) }])),
    freezePane: { rows: 1, columns: isList ? 1 : 0 },
    autoFilter: isList ? { range: rangeRef(0, 0, rows.length, columns.length - 1) } : undefined,
    pageSetup: {
      orientation: "landscape",
      fitToPage: true,
      showGridLines: true,
      fitToWidth: pagesAcross,
      fitToHeight: 0,
      printTitlesRow: "$1:$1",
      printTitlesColumn: "$A:$A",
    },
    headerFooter: { oddFooter: "&L&A&RPage &P of &N" },
  };
}

/** The file. It holds no time of day, and is packed again so that no runtime's own compressor decides its bytes. */
export async function xlsxOf(sheets: WriteSheet[]): Promise<Uint8Array> {
  const never = new Date("2000-01-01");
  const properties = { creator: "annals", created: never, modified: never };
  // LibreOffice shows a filter only if its range also has this name.
  const namedRanges = sheets.flatMap(({ name, autoFilter }) =>
    autoFilter
      ? {
        name: "_xlnm._FilterDatabase",
        scope: name,
        range: `'${name}'!${autoFilter.range.replace(/[A-Z]+|\d+/g, "$$$&")}`,
      }
      : []
  );
  const written = await writeXlsx({ sheets, namedRanges, properties, defaultFont: FONT });
  return zipSync(unzipSync(written), { level: 1, mtime: new Date(2000, 0, 1, 12) });
}
