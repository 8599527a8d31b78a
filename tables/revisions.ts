/** A table's revisions: one row for each stretch of time in which a row of it was live with the same values. */

import { AnnalsError, isDamage, usage } from "../lib/base/errors.ts";
import type { Observer } from "../lib/base/progress.ts";
import { Drift } from "./drift.ts";
import { isUnreadable } from "./editions.ts";
import { type Condition, keepRows } from "./filter.ts";
import { guessKey, isFigure, type Key, lengthenKey, timeColumnsOf } from "./keys.ts";
import { foldName, type TableSpec } from "./spec.ts";
import { type Batch, OPEN, Stretches } from "./stretches.ts";
import { blamingDamage, openTable, type Table, type TableSource } from "./table.ts";
import { Tape } from "./tape.ts";
import { readingsOf } from "./values.ts";

/** A stretch of time in which one edition was live. */
export interface Vintage {
  edition: string;
  label: string | null;
  /** RFC 3339 instants. `until` is null while it lasts. */
  from: string;
  until: string | null;
  /** Whether `from` is the publisher's claim. */
  imported?: boolean;
  /** Its table, or null if it has none. It may throw a refusal or damage, which leaves a gap. */
  file(): Promise<VintageFile | null>;
}

export interface VintageFile {
  source: TableSource;
  spec: TableSpec;
  sha256: string;
  /** Drops what reading it has kept. */
  release?(): void;
}

/** A time for which the table is not known. */
export interface Gap {
  edition: string;
  label: string | null;
  from: string;
  until: string | null;
  why: string;
  isDamage: boolean;
}

export interface RevisionOptions extends Observer {
  key?: string[];
  /** The key of the newest descriptor that has one. */
  declaredKey?: string[];
  where?: Condition[];
}

/** An instant at which what is live changed. It has no vintage if nothing could be read from then on. */
export interface Step {
  at: string;
  vintage: Vintage | null;
}

/** The columns that follow the table's own. */
export const TIME_COLUMNS = ["valid_from", "valid_to", "edition", "label"];

/** The result, which holds checked copies and reads no catalog again. Close it. */
export class Revisions {
  readonly steps: Step[] = [];
  readonly gaps: Gap[] = [];
  /** The table's columns: the newest edition's, and then any that only earlier ones had. */
  columns: string[] = [];
  /** Those of the key that tell the time, and those that hold figures, in the newest edition. */
  timeColumns: string[] = [];
  figureColumns: string[] = [];
  readonly stretches: Stretches;
  /** How earlier editions differ from the newest. */
  readonly drift = new Drift();

  constructor(readonly key: Key) {
    this.stretches = new Stretches(key.columns);
  }

  /** How many rows there are. */
  get count(): number {
    return this.stretches.count;
  }

  /** The names in the output. A column of the table that is called `label` becomes `table_label`, and so on. */
  get header(): string[] {
    const taken = new Set([...TIME_COLUMNS, ...this.columns.map(foldName)]);
    const freeName = (name: string): string => taken.has(foldName(name)) ? freeName(`table_${name}`) : name;
    return [
      ...this.columns.map((name) => TIME_COLUMNS.includes(foldName(name)) ? freeName(name) : name),
      ...TIME_COLUMNS,
    ];
  }

  /** The columns outside the key that hold numbers. Parquet and a triangle spell them in one way. */
  get numberColumns(): string[] {
    const key = new Set([...this.key.columns, ...this.drift.formerKey].map(foldName));
    return this.columns.filter((name) =>
      this.figureColumns.includes(name) || (this.drift.numeric.has(foldName(name)) && !key.has(foldName(name)))
    );
  }

  /** The place in a batch's records of each of `columns`, or -1. */
  placesIn({ places }: Batch, columns = this.columns): number[] {
    return columns.map((name) => places.get(foldName(name)) ?? -1);
  }

  /** The cells of {@link TIME_COLUMNS} for a stretch between two steps. */
  timeCells(start: number, end: number): string[] {
    const { at, vintage } = this.steps[start] as Step;
    return [at, end === OPEN ? "" : (this.steps[end] as Step).at, vintage?.edition ?? "", vintage?.label ?? ""];
  }

  close(): void {
    this.stretches.close();
  }
}

/** A vintage's table, cut down to the wanted rows. */
interface Opened {
  table: Table;
  /** Two files with the same identity are the same table. */
  identity: string;
  close(): void;
}

const identityOf = ({ sha256, spec, source }: VintageFile): string => JSON.stringify([sha256, source.name, spec]);

async function open(file: VintageFile, where: Condition[], prepare?: (table: Table) => void): Promise<Opened> {
  const kept = new Tape();
  const close = (): void => {
    kept.close();
    file.release?.();
  };
  try {
    const table = await openTable(file.source, file.spec);
    prepare?.(table);
    if (where.length > 0) {
      await blamingDamage([file.source], () => keepRows(table, where, kept));
      table.replaceBody(() => kept.chunks());
      file.release?.();
    }
    return { table, identity: identityOf(file), close };
  } catch (error) {
    close();
    throw error;
  }
}

const leavesGap = (error: unknown): error is AnnalsError => isUnreadable(error) || isDamage(error);

/** The newest table that can be read, and its key. */
async function newestOf(vintages: Vintage[], options: RevisionOptions): Promise<Opened & { key: Key }> {
  let firstError: AnnalsError | undefined;
  for (const vintage of vintages.toReversed()) {
    let opened: Opened | undefined;
    try {
      const file = await vintage.file();
      if (!file) continue;
      const { table } = opened = await open(file, options.where ?? []);
      const hints = { given: options.key, declared: options.declaredKey };
      return { ...opened, key: await blamingDamage([file.source], () => lengthenKey(table, guessKey([table], hints))) };
    } catch (error) {
      opened?.close();
      if (!leavesGap(error)) throw error;
      firstError ??= error;
    }
  }
  throw firstError ?? usage("Cannot list the revisions: no edition that has been live has the table");
}

/** Follows a table through `vintages`, which are in order of time and do not overlap. */
export async function followTable(vintages: Vintage[], options: RevisionOptions = {}): Promise<Revisions> {
  const { where = [], onProgress } = options;
  const newest = await newestOf(vintages, options);
  const revisions = new Revisions(newest.key);
  const { steps, stretches, gaps, drift } = revisions;
  let live: Opened | null = null;
  const replaceLive = (next: Opened | null): void => {
    if (live !== newest) live?.close();
    live = next;
  };
  const endAt = (at: string): void => {
    stretches.end(steps.push({ at, vintage: null }) - 1);
    replaceLive(null);
  };
  const advance = async (vintage: Vintage, file: VintageFile): Promise<void> => {
    const identity = identityOf(file);
    if (identity !== live?.identity) {
      const align = (table: Table): void => drift.align(table, newest.table, newest.key.columns);
      const opened = identity === newest.identity ? newest : await open(file, where, align);
      try {
        await blamingDamage([file.source], () => stretches.advance(steps.length, opened.table));
      } catch (error) {
        if (opened !== newest) opened.close();
        throw error;
      }
      replaceLive(opened);
    }
    steps.push({ at: vintage.from, vintage });
  };
  try {
    for (const [done, vintage] of vintages.entries()) {
      const { edition, label, from, until } = vintage;
      try {
        const file = await vintage.file();
        if (file) await advance(vintage, file);
        else endAt(from);
      } catch (error) {
        if (!leavesGap(error)) throw error;
        gaps.push({ edition, label, from, until, why: error.message, isDamage: isDamage(error) });
        endAt(from);
      }
      if (until !== null && until !== vintages[done + 1]?.from) endAt(until);
      onProgress?.("Comparing editions", { done: done + 1, total: vintages.length });
    }
    describe(revisions, newest.table);
    drift.noteNewest(newest.table, newest.key);
    for (const [column] of where) columnNamed(revisions, column);
    return revisions;
  } catch (error) {
    revisions.close();
    throw error;
  } finally {
    replaceLive(null);
    newest.close();
  }
}

function describe(revisions: Revisions, newest: Table): void {
  const { columns } = revisions.stretches;
  const names = new Set([...newest.columns.map(foldName), ...columns.keys()]);
  revisions.columns = [...names].flatMap((name) => columns.get(name) ?? []);
  const key = revisions.key.columns;
  revisions.timeColumns = timeColumnsOf(newest, key);
  revisions.figureColumns = readingsOf(newest).flatMap((reading, place) => {
    const name = newest.columns[place] as string;
    return !key.includes(name) && columns.has(foldName(name)) && isFigure(newest, place, reading) ? name : [];
  });
}

/** The place among the revisions' columns of one that the user named. */
export function columnNamed({ columns }: Revisions, name: string): number {
  const place = columns.findIndex((column) => foldName(column) === foldName(name));
  if (place < 0) throw usage(`Cannot find the column "${name}" in any edition. The table has ${columns.join(", ")}.`);
  return place;
}
