/** What is derived from a product's tables: their previews, their revisions as Parquet, and the charts' indexes. */

import { present } from "../../lib/base/assert.ts";
import type { History } from "../../lib/read/history.ts";
import { isUnreadable } from "../../tables/editions.ts";
import { revisionsParquet } from "../../tables/parquet_writer.ts";
import type { Stretch } from "../../tables/revision_rows.ts";
import { columnNamed, followTable, type Revisions, type Vintage } from "../../tables/revisions.ts";
import { isTableName } from "../../tables/spec.ts";
import { OPEN } from "../../tables/stretches.ts";
import { openTable } from "../../tables/table.ts";
import { Tape } from "../../tables/tape.ts";
import { type ListedEdition, stemOf, vintagesOf } from "../../tables/vintages.ts";
import {
  type ChartPlan,
  type ChartSource,
  FILES_SHOWN,
  MAX_SERIES,
  TABLES_SHOWN,
  type TableView,
} from "../portal/model.ts";
import { chartIndex } from "../portal/pages.ts";
import { chartPath, revisionsPath } from "../portal/paths.ts";
import { planChart, previewOf } from "../portal/tables.ts";
import { inOrderOfLife, isLive, keptFiles, type PublicEdition, sourcesOf, stateOf } from "./editions.ts";
import { fingerprintOf, type Listing } from "./output.ts";

/** What a run has worked out of one table. It holds while the fingerprint stays the same. */
export interface TableMemo {
  file: string;
  /** Null if the next run must try again. */
  fingerprint: string | null;
  hasRevisions: boolean;
  /** Only a table that is shown has these. */
  view?: TableView;
  chart?: Omit<ChartSource, "vintages">;
}

/** One product's tables, and where their files go. */
export interface TableWork {
  history: History;
  editions: PublicEdition[];
  current: PublicEdition;
  listing: Listing;
  memos: TableMemo[];
  onNotice?: (message: string) => void;
}

/** One table, in the last edition that had it. */
interface Wanted {
  file: string;
  newest: PublicEdition;
  /** Every edition, with only those of its files that may be this table. */
  listed: ListedEdition[];
  /** Whether it gets a preview and a chart, and whether its files' names are free. */
  isShown: boolean;
  isPlaced: boolean;
}

/** An edition's first tables: those of its descriptor, in that order, and then the others. */
function tablesIn(edition: PublicEdition): string[] {
  const names = new Set(keptFiles(edition).map(({ name }) => name));
  const declared = [...edition.listed.specs.keys()].filter((name) => names.has(name));
  return [...new Set([...declared, ...[...names].filter(isTableName)])].slice(0, FILES_SHOWN);
}

/** Derives every table that has been live, so that its address outlasts it. The views are the live edition's. */
export async function deriveTables(work: TableWork): Promise<{ views: TableView[]; memos: TableMemo[] }> {
  const { editions, current, listing } = work;
  const productId = current.summary.product_id;
  const newest = new Map(
    inOrderOfLife(editions).flatMap((edition) => tablesIn(edition).map((file) => [file, edition])),
  );
  // The older table gets a name that two would need, so no address changes hands.
  const placed = new Set(
    [...newest.keys()].filter((file) =>
      [revisionsPath, chartPath].every((path) => listing.claim(path(productId, file)))
    ),
  );
  const live = new Set(isLive(current) ? tablesIn(current) : []);
  const byStem = editions.map(({ listed, files }) => ({
    listed,
    alike: Map.groupBy(files, ({ name }) => stemOf(name)),
  }));
  const listedFor = (stem: string): ListedEdition[] =>
    byStem.map(({ listed, alike }) =>
      Array.isArray(listed.files) ? { ...listed, files: alike.get(stem) ?? [] } : listed
    );
  const old = new Map(work.memos.map((memo) => [memo.file, memo]));
  const [views, memos]: [TableView[], TableMemo[]] = [[], []];
  for (const file of new Set([...live, ...newest.keys()])) {
    const isViewed = live.has(file) && views.length < TABLES_SHOWN;
    const memo = await deriveTable(work, old.get(file), {
      file,
      newest: live.has(file) ? current : present(newest.get(file), "an edition with the table"),
      listed: listedFor(stemOf(file)),
      isShown: isViewed || listing.had(chartPath(productId, file)),
      isPlaced: placed.has(file),
    });
    memos.push(memo);
    if (isViewed && memo.view) views.push(memo.view);
  }
  return { views, memos };
}

async function deriveTable(work: TableWork, old: TableMemo | undefined, wanted: Wanted): Promise<TableMemo> {
  const { history, editions, listing } = work;
  const { file, newest, listed, isShown, isPlaced } = wanted;
  const productId = newest.summary.product_id;
  const path = revisionsPath(productId, file);
  const { vintages, declaredKey } = vintagesOf(history, listed, { productId, path: file });
  const { turns, having } = await turnsOf(vintages);
  const resource = newest.descriptor?.resources.find(({ files }) => files.includes(file));
  const described = isShown && [resource?.title, resource?.description, resource?.schema];
  const fingerprint = fingerprintOf(turns, declaredKey, described, isPlaced);

  let memo = old;
  if (memo?.fingerprint !== fingerprint || (memo.hasRevisions && !await listing.keep(path))) {
    const parquet = new Tape();
    try {
      const made = await readTable(work, wanted, { vintages, declaredKey, parquet }).catch((error) => {
        work.onNotice?.(`${productId} has no preview, chart or revisions of ${file}. ${error.message}`);
        return { hasRevisions: false, isFinal: isUnreadable(error) };
      });
      const { isFinal, ...rest } = made;
      memo = { file, fingerprint: isFinal ? fingerprint : null, ...rest };
      if (memo.hasRevisions) await listing.putTape(path, parquet);
    } finally {
      parquet.close();
    }
  }
  if (memo.chart) {
    const withdrawn = new Set(
      editions.filter((one) => stateOf(one) === "withdrawn").map((one) => one.summary.edition_id),
    );
    const shown = having.map(({ edition: id, label, from, until, imported }) => (
      { id, label, from, until, ...imported && { imported }, isWithdrawn: withdrawn.has(id) }
    ));
    await listing.putText(chartPath(productId, file), chartIndex({ ...memo.chart, vintages: shown }));
  }
  return memo;
}

/** Each time that the table changed, which is all that its revisions depend on, and the vintages that have it. */
async function turnsOf(vintages: Vintage[]): Promise<{ turns: unknown[]; having: Vintage[] }> {
  const [turns, having]: [unknown[], Vintage[]] = [[], []];
  let last: string | null = null;
  const turnTo = (table: string | null, ...when: unknown[]): void => {
    if (table !== last) turns.push([table, ...when]);
    last = table;
  };
  for (const [at, vintage] of vintages.entries()) {
    const { edition, label, from, until } = vintage;
    const file = await Promise.resolve().then(() => vintage.file()).catch(() => null);
    if (file) {
      having.push(vintage);
      turnTo(JSON.stringify([file.sha256, file.source.name, file.spec]), from, edition, label);
    } else turnTo(null, from);
    if (until !== null && until !== vintages[at + 1]?.from) turnTo(null, until);
  }
  return { turns, having };
}

/** Follows a table through its editions, and puts its revisions on the tape. It writes nothing to the site. */
async function readTable(
  work: TableWork,
  wanted: Wanted,
  { vintages, declaredKey, parquet }: { vintages: Vintage[]; declaredKey?: string[]; parquet: Tape },
): Promise<Omit<TableMemo, "file" | "fingerprint"> & { isFinal: boolean }> {
  const { file, newest, isShown, isPlaced } = wanted;
  const productId = newest.summary.product_id;
  const revisions = await followTable(vintages, { declaredKey });
  try {
    const gap = revisions.gaps.find(({ edition }) => edition === newest.summary.edition_id);
    const damage = revisions.gaps.find(({ isDamage }) => isDamage);
    if (damage ?? gap) work.onNotice?.(`${productId} has a gap in the revisions of ${file}. ${(damage ?? gap)?.why}`);
    const shown = isShown && !gap ? await previewTable(work, wanted, revisions.key.columns) : null;
    const isWorthIt = revisions.key.columns.length > 0 || work.listing.had(revisionsPath(productId, file));
    if (isWorthIt && !isPlaced) {
      work.onNotice?.(`${productId} has no revisions of ${file}: that file's name would be too long, or is taken.`);
    }
    if (!isWorthIt || !isPlaced) return { hasRevisions: false, view: shown?.view, isFinal: !damage };

    const plan = shown?.plan ?? null;
    if (plan) {
      revisions.timeColumns = plan.time;
      revisions.figureColumns = [...new Set([...revisions.figureColumns, ...plan.values.map(({ column }) => column)])];
    }
    const tally = new SeriesTally(revisions, plan);
    for await (const chunk of revisionsParquet(revisions, (rows) => tally.add(rows))) parquet.write(chunk);
    const { sizeBytes } = parquet;
    const chart = plan && tally.series.length <= MAX_SERIES
      ? { plan: asWritten(revisions, plan), sizeBytes, series: tally.series }
      : undefined;
    const view = shown
      ? {
        ...shown.view,
        rowCount: shown.view.rowCount ?? tally.liveRows,
        revisions: { sizeBytes },
        chart: chart ? plan : null,
      }
      : undefined;
    return { hasRevisions: true, view, chart, isFinal: !damage };
  } finally {
    revisions.close();
  }
}

async function previewTable(
  { history }: TableWork,
  { file, newest }: Wanted,
  key: string[],
): Promise<{ view: TableView; plan: ChartPlan | null }> {
  const sources = sourcesOf(history.store, newest);
  try {
    const table = await openTable(present(sources.find(file), "the table"), newest.listed.specs.get(file));
    const resource = newest.descriptor?.resources.find(({ files }) => files.includes(file));
    const view = previewOf(table, { file, key, resource });
    return { view, plan: planChart(table, view) };
  } finally {
    sources.release();
  }
}

/** The plan with the names that its columns have in the Parquet file, where every figure has a decimal point. */
function asWritten(revisions: Revisions, plan: ChartPlan): ChartPlan {
  const { header } = revisions;
  const written = (name: string): string => header[columnNamed(revisions, name)] ?? name;
  return {
    ...plan,
    time: plan.time.map(written),
    series: plan.series.map(written),
    name: plan.name && written(plan.name),
    values: plan.values.map((value) => ({ ...value, column: written(value.column), decimal: ".", group: "" })),
  };
}

/** Counts the sorted rows as they are written. It stops listing series once they are too many. */
class SeriesTally {
  readonly series: ChartSource["series"] = [];
  liveRows = 0;
  #places: number[];
  #namePlace: number;
  /** The step of the row that gave the last series its name. */
  #namedAt = -1;

  constructor(revisions: Revisions, readonly plan: ChartPlan | null) {
    this.#places = plan?.series.map((name) => columnNamed(revisions, name)) ?? [];
    this.#namePlace = plan?.name ? columnNamed(revisions, plan.name) : -1;
  }

  add(rows: Stretch[]): void {
    for (const row of rows) {
      if (row.end === OPEN) this.liveRows++;
      if (this.plan && this.series.length <= MAX_SERIES) this.#count(row);
    }
  }

  #count({ cells, batch }: Stretch): void {
    let last = this.series.at(-1);
    if (!last || this.#places.some((place, at) => cells[place] !== last?.cells[at])) {
      last = { cells: this.#places.map((place) => copyOf(cells[place] ?? "")), name: null, rows: 0 };
      this.series.push(last);
      this.#namedAt = -1;
    }
    last.rows++;
    const name = this.#namePlace >= 0 && batch.step > this.#namedAt && cells[this.#namePlace];
    if (!name) return;
    last.name = copyOf(name);
    this.#namedAt = batch.step;
  }
}

/** A cell may be a slice of a large text, which it would keep in memory. */
const copyOf = (cell: string): string => JSON.parse(JSON.stringify(cell));
