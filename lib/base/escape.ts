const HTML_ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

/** `text` as HTML content or as a quoted attribute value. */
export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (c) => HTML_ESCAPES[c]!);
}

/** One UTF-16 unit as its JSON escape. */
export const unicodeEscape = (c: string): string => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** `value` as JSON that can stand inside a `<script>` element. */
export function scriptJson(value: unknown): string {
  return JSON.stringify(value).replace(/[<\u2028\u2029]/g, unicodeEscape);
}

/** One RFC 4180 row with its line end. Text that a spreadsheet would run as a formula gets a leading apostrophe. */
export function csvRow(cells: (string | number | boolean | null)[]): string {
  return cells.map(csvCell).join(",") + "\r\n";
}

function csvCell(cell: string | number | boolean | null): string {
  if (typeof cell !== "string") return String(cell ?? "");
  const text = /^(\s*[=+\-@]|[\t\r\n])/.test(cell) ? `'${cell}` : cell;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** A word as a POSIX shell needs it, so that a printed command can be pasted. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
