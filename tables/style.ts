/** Which marks a table's numerals use for decimals and for thousands, as its first rows show. */

import type { Table } from "./table.ts";

export interface Style {
  decimal: string;
  /** What may stand between thousands, or "". A space stands for every kind of space. */
  group: string;
  /** Whether any numeral can be read only one way. */
  isShown: boolean;
  /** A numeral such as `12.345` in a table with semicolons, where nothing says what its point is. */
  doubt?: { text: string; line: number; column: number };
}

const SEMICOLON = 0x3b;
const styles = new WeakMap<Table, Style>();

export const otherMark = (mark: string): string => mark === "." ? "," : ".";

export function styleOf(table: Table): Style {
  const style = styles.get(table) ?? findStyle(table);
  styles.set(table, style);
  return style;
}

/** Where there is no evidence, `1,234` is text. */
function findStyle(table: Table): Style {
  const votes = { ".": 0, ",": 0 };
  const groups = new Set<string>();
  let hasComma = false;
  let pointed: Style["doubt"];
  const pointedColumns = new Set<number>();
  const step = Math.ceil(table.sample.length * table.columns.length / 20_000);
  for (const { cells, line } of table.sample.filter((_, row) => row % step === 0)) {
    for (let column = 0; column < cells.length; column++) {
      const text = cells[column] as string;
      if (!/^[-+\u2212]?\d+[.,'’\s][\d.,'’\s]*\d$/.test(text)) continue;
      hasComma ||= text.includes(",");
      if (/^\D?[1-9]\d{0,2}[.,]\d{3}$/.test(text)) {
        if (!text.includes(".")) continue;
        pointed ??= { text, line, column };
        pointedColumns.add(column);
        continue;
      }
      const [, group, decimal] = /^\D?[1-9]\d{0,2}([.,'’\s])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?$/.exec(text) ?? [];
      const mark = decimal ?? (group ? { ".": ",", ",": "." }[group] : /^\D?\d+([.,])\d+$/.exec(text)?.[1]);
      if (group) groups.add(group.replace(/\s/, " "));
      if (mark) votes[mark as "." | ","]++;
    }
  }
  const isShown = votes["."] + votes[","] > 0;
  const isOpen = !isShown && table.layout.syntax.delimiter === SEMICOLON;
  const doubt = isOpen && !table.spec.fields?.length ? pointed : undefined;
  // Beside 980, 12.345 is a count. If it had three decimals, so would 980.
  const isThousands = doubt &&
    [...pointedColumns].some((at) => table.sample.some(({ cells }) => /^-?[1-9]\d{0,2}$/.test(cells[at] ?? "")));
  const decimal = votes[","] > votes["."] || (isOpen && hasComma) || isThousands ? "," : ".";
  const spaced = [...groups].find((group) => !".,".includes(group));
  const isGrouped = votes[decimal] > 0 || (doubt && decimal === ",");
  return { decimal, group: spaced ?? (isGrouped ? otherMark(decimal) : ""), isShown, doubt };
}

/** An edition whose numerals are in doubt is read as the other is, if both have the same separator. */
export function shareStyle(earlier: Table, later: Table): void {
  if (earlier.layout.syntax.delimiter !== later.layout.syntax.delimiter) return;
  const [old, now] = [styleOf(earlier), styleOf(later)];
  if (old.doubt && now.doubt && old.decimal === ",") styles.set(later, { ...old, doubt: now.doubt });
  else if (old.doubt && now.doubt) styles.set(earlier, { ...now, doubt: old.doubt });
  else if (old.doubt && now.isShown) styles.set(earlier, now);
  else if (now.doubt && old.isShown) styles.set(later, old);
}

/** The marks that the newest descriptor declares for a column, if the table shows none and is separated as it says. */
export function borrowedMarks(table: Table, column: number): { decimalChar?: string; groupChar?: string } | undefined {
  const { fields, dialect } = table.spec.newest ?? {};
  const delimiter = String.fromCharCode(table.layout.syntax.delimiter);
  const isAlike = dialect?.delimiter ? dialect.delimiter === delimiter : delimiter !== ",";
  return isAlike && !styleOf(table).isShown ? fields?.find(({ name }) => table.indexOf(name) === column) : undefined;
}

/** What to say of a table whose numerals are in doubt. */
export function doubtText(table: Table): string | null {
  const { doubt, decimal } = styleOf(table);
  if (!doubt || borrowedMarks(table, doubt.column)) return null;
  return `${doubt.text} on line ${doubt.line} may have a decimal point or a point between thousands, and is read as ` +
    `${decimal === "." ? "a decimal" : "thousands"}. A descriptor's decimalChar and groupChar settle it`;
}
