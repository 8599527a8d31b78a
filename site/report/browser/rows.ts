/** What the report's script is given. Most rows are arrays, because a large catalog has hundreds of thousands. */

/** From the version at a place on, an edition's entry says that it has been live since a time. */
export type DatingRow = [place: number, sinceMs: number];

/**
 * `entered` and `left` are places in `versions`. A stay from before the first has -1, and one that goes on has null.
 * An embargoed stay may have its release time. A live one has datings unless it counts from `entered` throughout.
 */
export type StayRow = [state: string, entered: number, left: number | null, more?: string | DatingRow[]];

/** One file of an edition. */
export interface FileRow {
  name: string;
  sizeBytes: number;
  sha256: string;
  /** Where it is in the catalog, unless that is its name in its edition's folder. */
  path?: string;
  hasLatest?: true;
  isExpunged?: true;
}

/** An edition's files. `rows` may be only the first of them. */
export interface FileList {
  manifestSha256: string;
  count: number;
  sizeBytes: number;
  rows: FileRow[];
  /** Whether one of them is a descriptor, which may name another licence than the catalog's. */
  isDescribed?: true;
}

/** One use of `expunge` on an edition. `text` says who, when and why. */
export type Expunged = { isWhole: boolean; text: string };

/** Why an edition that was live should not be used. It holds after the edition is retired. */
export type TakenBack = "withdrawn" | "removed";

/** What only some editions have. The files of a live one are in the page itself. */
export interface EditionExtras {
  label?: string;
  description?: string;
  /** The day when it first went live. */
  released?: string;
  /** When it is said to have been live, if it was imported. */
  claimed?: [fromMs: number, untilMs: number | null];
  files?: FileList;
  /** The names of files that the page has no room to list, for the search. */
  unlisted?: string[];
  expunged?: Expunged[];
  takenBack?: TakenBack;
}

type EditionRow = [id: string, stays: StayRow[], extras?: EditionExtras];

/** A reason, or false for one that is withheld. */
export type Reason = string | null | false;

/** Whose data it is, and how a reader gets it. */
export interface Publisher {
  catalogId: string;
  title: string | null;
  licence: string | null;
  /** Whether the page is at the top of its catalog, so that it can link to the files. */
  isSite: boolean;
  /** Whether that site has a page for each edition, which then gives the citation. */
  hasPortal: boolean;
  verifierKey: string | null;
  /** The branch of a fork that the page shows, if it is of one. */
  branch?: string;
}

/** An excerpt, laid out for the page. */
export interface ReportData {
  publisher: Publisher;
  /** The times that the report can answer for. `endMs` is the end that it was given, if any. */
  range: { startMs: number; endMs: number | null; until: string | null; madeMs: number };
  /** How many editions have files whose names are not in the page. */
  unsearched: number;
  /** Oldest first. */
  versions: [name: string, atMs: number, kind: string, actor: string | null, reason: Reason, marks: string[]][];
  products: [id: string, editions: EditionRow[]][];
  expiries: [plan: number, atMs: number, actor: string | null, reason: Reason, roots: number][];
  /** The kinds that occur, each with what it means. */
  kinds: [kind: string, meaning: string][];
}
