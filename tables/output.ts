/** Writes CSV for programs to read. Cells are given as they were written. */

/** A cell with the quotes that it needs. */
export const csvCell = (text: string): string => /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
