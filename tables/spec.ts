/** What a descriptor can say about a table. Whatever it leaves out is worked out from the file. */

/** How a text file is split into cells. The names are those of a Frictionless dialect. */
export interface Dialect {
  /** One ASCII character, as are the next three. */
  delimiter?: string;
  quoteChar?: string;
  /** Inside quotes, it makes the next character plain. */
  escapeChar?: string;
  /** A line that starts with it is no row. */
  commentChar?: string;
  skipInitialSpace?: boolean;
  /** If false, no row names the columns, and `fields` does. */
  header?: boolean;
  /** The header's lines, from 1. Lines above it are a title, and several are joined by `headerJoin`. */
  headerRows?: number[];
  headerJoin?: string;
  /** Lines that are no rows. Only those before the first row are heeded. */
  commentRows?: number[];
}

/** A declared column. */
export interface Field {
  name: string;
  /** A Frictionless type. The cells of a `string` are compared as text. */
  type?: string;
  decimalChar?: string;
  groupChar?: string;
  /** Takes the place of the table's. */
  missingValues?: string[];
}

/** What is declared of one table. */
export interface TableSpec {
  /** By default the end of the file's name tells. */
  format?: "csv" | "tsv" | "parquet";
  dialect?: Dialect;
  /** A label that `TextDecoder` knows. The default is UTF-8, or UTF-16 after its byte order mark. */
  encoding?: string;
  fields?: Field[];
  /** The spellings of "missing". */
  missingValues?: string[];
  primaryKey?: string[];
}

/** A column's name as it is matched: its case and outer spaces make no difference. */
export const foldName = (name: string): string => name.trim().normalize("NFC").toLowerCase();

/** Whether a file's name says that it is a table. */
export const isTableName = (name: string): boolean => /\.((csv|tsv)(\.gz)?|parquet)$/i.test(name);

/** A table's name without its format, which a later edition may change. */
export const tableStem = (name: string): string => name.replace(/\.((csv|tsv)(\.gz)?|parquet)$/i, "");
