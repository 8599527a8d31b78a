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
  /** The encoding if none is declared and the file is not UTF-8. */
  otherEncoding?: string;
  /** What the product's newest descriptor declares. It settles what this edition leaves open. */
  newest?: TableSpec;
}

/** An edition's own spec, with what the newest descriptor and the user's `--encoding` add to it. */
export function specWith(own: TableSpec | undefined, newest: TableSpec | undefined, encoding?: string): TableSpec {
  const declared = /^utf-?(8|16)/i.test(newest?.encoding ?? "") ? undefined : newest?.encoding;
  const fields = newest?.fields?.map(({ name, decimalChar, groupChar, missingValues }) => (
    { name, decimalChar, groupChar, missingValues }
  ));
  const dialect = { delimiter: newest?.dialect?.delimiter };
  return {
    ...own,
    otherEncoding: encoding ?? declared,
    newest: newest && { fields, dialect, missingValues: newest.missingValues },
  };
}

/** The first of some tables' names, for a message. */
export const listOf = (names: string[]): string => names.slice(0, 20).join(", ") + (names.length > 20 ? ", …" : "");

/** A column's name as it is matched: its case and outer spaces make no difference. */
export const foldName = (name: string): string => name.trim().normalize("NFC").toLowerCase();

/** Whether a file's name says that it is a table. */
export const isTableName = (name: string): boolean => /\.((csv|tsv)(\.gz)?|parquet)$/i.test(name);

/** A table's name without its format, which a later edition may change. */
export const tableStem = (name: string): string => name.replace(/\.((csv|tsv)(\.gz)?|parquet)$/i, "");
