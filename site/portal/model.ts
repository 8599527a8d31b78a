/**
 * The values that the portal's pages are made from. A page depends on its arguments and on nothing else, not even the
 * clock, so it needs writing again only when they change. Every value survives JSON. Times are RFC 3339 in UTC, paths
 * start at the site's top and are not percent-encoded, and all text is the publisher's own, not yet escaped.
 */

import type { LiveSpan } from "../../lib/read/live_spans.ts";
import type { PackageWords } from "../../tables/descriptor/words.ts";
import type { TimeStyle } from "./periods.ts";

/** What every page says of the site. It holds nothing that a release changes. */
export interface Portal {
  title: string | null;
  /** The site's address, ending in a slash. */
  url: string | null;
  /** Markdown. */
  description: string | null;
  publisher: string | null;
  /** An email address, a URL or plain words. */
  contact: string | null;
  /** The catalog's licence, which stands for an edition whose descriptor names none. */
  licence: string | null;
  /** The public key that readers give to `--verifier`, if the site is signed. */
  verifierKey: string | null;
}

/** A product, as the front page lists it. `productLine` makes one. */
export interface ProductLine {
  id: string;
  title: string;
  /** A sentence of plain text, or "". */
  line: string;
  keywords: string[];
  /** When its live edition went live. Null if it has none. */
  updated: string | null;
  editions: number;
}

/** A release or a withdrawal, as the front page lists it. */
export interface News {
  productId: string;
  productTitle: string;
  edition: EditionName;
  kind: "released" | "withdrawn";
  at: string;
  isImported: boolean;
  /** The edition's notes, or the reason for its withdrawal. */
  notes: string | null;
  changes: Changes | null;
  /** For a release: whether the edition had been live before, and whether it has been withdrawn since. */
  isBack?: boolean;
  isWithdrawn?: boolean;
}

/** What the front page shows. */
export interface Front {
  /** In any order. */
  products: ProductLine[];
  /** Newest first. The page shows `NEWS_SHOWN` of them. */
  news: News[];
}

export const NEWS_SHOWN = 6;

/** What an edition is called. */
export interface EditionName {
  id: string;
  label: string | null;
}

/** An edition, as its product's page lists it. */
export interface EditionLine extends EditionName {
  /** An edition that is retired keeps the state that it had before. One that a correction took out is withdrawn. */
  state: "live" | "superseded" | "withdrawn";
  /** Each time that it was live, oldest first. */
  live: LiveSpan[];
  notes: string | null;
  /** Set when the state is `withdrawn`. */
  withdrawn: { at: string; reason: string | null } | null;
  /** Null for the first edition, and where the comparison is not to be had. */
  changes: Changes | null;
}

/** An edition, as its own page shows it. Nothing here changes when a later edition replaces a later one. */
export interface Edition extends EditionLine {
  productId: string;
  /**
   * From this edition's own descriptor, so that an old citation keeps its title and licence. One with none has a few
   * from a neighbour's.
   */
  words: PackageWords | null;
  /** Its descriptor was expunged or cannot be read, so nobody can say what licence that named. */
  isDescriptorLost?: boolean;
  /** The first `FILES_SHOWN` files, by name. */
  files: DataFile[];
  fileCount: number;
  sizeBytes: number;
  manifestSha256: string | null;
  /** The edition that was live before it first was. */
  previous: EditionName | null;
  /** The edition that took its place when it last stopped being live. */
  next: EditionName | null;
  /** The Git commit that it was imported from. */
  commit: string | null;
}

export const FILES_SHOWN = 500;

/** One of an edition's files. */
export interface DataFile {
  name: string;
  sizeBytes: number;
  sha256: string;
  /** Where it is served for good. Null if it is expunged or packed. */
  path: string | null;
  /** Where `latest/` serves it. Only the product's page uses this, so leave it out for the edition's. */
  latestPath?: string;
  expunged?: { at: string; reason: string };
  /** The title of its resource in the descriptor. */
  title?: string;
}

/** What an edition changed, against the one that was live before it. */
export interface Changes {
  files: { added: number; removed: number; changed: number };
  /** The changed tables that could be compared. */
  tables: TableChanges[];
}

/** What changed in one table. */
export interface TableChanges {
  file: string;
  key: string[];
  /** Counts of rows. */
  added: number;
  removed: number;
  revised: number;
  columnsAdded: string[];
  columnsRemoved: string[];
  /** The numeric columns in which a figure changed, each with its largest few changes. */
  figures: { column: string; title?: string; count: number; largest: Revision[] }[];
}

/** One figure that changed. Its cells are as written. */
export interface Revision {
  key: string[];
  old: string;
  new: string;
  difference: number;
  /** If its table has a chart: the query that shows it there, and its key with the series' name in place of a code. */
  query?: string;
  names?: string[];
}

/** What a product's page shows. */
export interface Product {
  id: string;
  /** The live edition, or the one that was live last if there is none. */
  current: Edition;
  /** All that are public, the current one among them, oldest first. */
  editions: EditionLine[];
  /** The first `TABLES_SHOWN` readable tables of the live edition, in the descriptor's order. */
  tables: TableView[];
}

export const TABLES_SHOWN = 12;

/** A table of the live edition. `previewOf` gives all but `rowCount`, `revisions` and `chart`. */
export interface TableView {
  file: string;
  title?: string;
  /** Markdown. */
  description?: string;
  columns: Column[];
  key: string[];
  /** Its first few rows. */
  rows: string[][];
  rowCount: number | null;
  /** What another program must be told in order to read it. */
  syntax: {
    format: "csv" | "parquet";
    delimiter: string;
    decimal: string;
    encoding?: string;
    /** The words for "missing" that its first figures use. */
    missing: string[];
    /** The lines above the header, or above the first row if there is no header that names every column. */
    skipLines: number;
    hasHeader: boolean;
  };
  /** Set if `revisionsPath` is published. */
  revisions: { sizeBytes: number } | null;
  /** Set if `chartPath` is published too. */
  chart: ChartPlan | null;
}

/** A column of a table. */
export interface Column {
  name: string;
  /** A Frictionless type: as it is declared, or else as the first rows suggest. */
  type: string;
  title?: string;
  description?: string;
  unit?: string;
}

/** How a table is drawn. `planChart` makes one. */
export interface ChartPlan {
  /** The column of the time, or those of a year and then of its quarter, month or week. */
  time: string[];
  /** How the time is written, where its cells do not say. */
  timeStyle?: TimeStyle;
  /** The key's other columns. A name is left out where a code stands beside it. */
  series: string[];
  /** A column that names a series in words, such as `location_name`. */
  name: string | null;
  /** The columns of figures, the likeliest first, and how their cells are read. */
  values: { column: string; title?: string; unit?: string; decimal: string; group: string; missing: string[] }[];
}

/**
 * What the chart must know of a table's Parquet file. In that file the table's columns are strings, `valid_from` and
 * `valid_to` are timestamps, the codec is Snappy or none, and a row group is at most about 1 MB.
 */
export interface ChartSource {
  plan: ChartPlan;
  sizeBytes: number;
  /** Each run of rows with the same `plan.series` cells, in the file's order. A series may have several runs. */
  series: { cells: string[]; name: string | null; rows: number }[];
  /** Each stretch of time in which an edition with this table was live, oldest first. */
  vintages: (EditionName & LiveSpan & { isWithdrawn: boolean })[];
}

/** A table with more series has no chart, since their list alone would be slow to fetch. */
export const MAX_SERIES = 200_000;
