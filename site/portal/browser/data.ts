/** Fetches one series of a table: the index, the end of the Parquet file, and the row groups that hold the series. */

/// <reference lib="dom" />

import { type AsyncBuffer, type FileMetaData, parquetMetadataAsync, parquetReadObjects } from "hyparquet";
import type { ChartIndex } from "../chart_index.ts";
import type { Row } from "../vintages.ts";

/** A table that has a chart, as its page gives it. `index` and `parquet` are links. */
export interface ChartedTable {
  file: string;
  title: string;
  index: string;
  parquet: string;
}

/** One series: a value for each of the plan's columns, and where its rows are. */
export interface Series {
  cells: string[];
  ranges: { rowStart: number; rowEnd: number }[];
  rows: number;
}

const FOOTER_BYTES = 64 * 1024;
const MISMATCH = "The site seems to be in the middle of an update.";

async function fetched(url: string, init: RequestInit): Promise<Response> {
  const response = await fetch(url, init).catch(() => {
    const isFile = location.protocol === "file:";
    throw new Error(isFile ? "It needs the page to come from a web server." : "The site did not answer.");
  });
  if (!response.ok) throw new Error(response.status === 416 ? MISMATCH : `The site answered ${response.status}.`);
  return response;
}

/** A host that ignores `Range` sends the whole file, which then serves every later read. */
function remoteFile(url: string, byteLength: number): AsyncBuffer {
  let whole: ArrayBuffer | undefined;
  return {
    byteLength,
    async slice(start: number, end = byteLength): Promise<ArrayBuffer> {
      if (whole) return whole.slice(start, end);
      const response = await fetched(url, { headers: { Range: `bytes=${start}-${end - 1}` }, cache: "no-store" });
      const bytes = await response.arrayBuffer();
      const isPart = response.status === 206;
      const total = isPart ? Number(response.headers.get("Content-Range")?.split("/")[1]) : bytes.byteLength;
      if (total && total !== byteLength) throw new Error(MISMATCH);
      if (isPart) return bytes;
      whole = bytes;
      return whole.slice(start, end);
    },
  };
}

function seriesIn({ runs, choices }: ChartIndex): Series[] {
  const all = new Map<string, Series>();
  let rowStart = 0;
  for (const run of runs) {
    const [places, rows] = [run.slice(0, -1), run.at(-1) ?? 0];
    const cells = places.map((place, column) => choices[column]?.[place] ?? "");
    const series = all.get(places.join()) ?? { cells, ranges: [], rows: 0 };
    all.set(places.join(), series);
    series.ranges.push({ rowStart, rowEnd: rowStart + rows });
    series.rows += rows;
    rowStart += rows;
  }
  return [...all.values()];
}

/** A table whose index has been read. */
export class TableData {
  readonly series: Series[];
  #last?: { series: Series; column: string; rows: Row[] };

  private constructor(readonly index: ChartIndex, readonly file: AsyncBuffer, readonly metadata: FileMetaData) {
    this.series = seriesIn(index);
  }

  static async open(table: ChartedTable): Promise<TableData> {
    const index: ChartIndex = await (await fetched(table.index, { cache: "no-cache" })).json();
    const file = remoteFile(table.parquet, index.sizeBytes);
    return new TableData(index, file, await parquetMetadataAsync(file, { initialFetchSize: FOOTER_BYTES }));
  }

  /** Every value that one column has had in one series. */
  async rowsOf(series: Series, column: string): Promise<Row[]> {
    if (this.#last?.series === series && this.#last.column === column) return this.#last.rows;
    const { file, metadata, index: { plan } } = this;
    const columns = [...plan.time, ...plan.series, column, "valid_from", "valid_to"];
    const rows: Row[] = [];
    for (const range of series.ranges) {
      for (const record of await parquetReadObjects({ file, metadata, columns, ...range })) {
        const cell = (name: string): string => record[name] ?? "";
        if (plan.series.some((name, at) => cell(name) !== series.cells[at])) throw new Error(MISMATCH);
        const [fromMs, untilMs] = [record.valid_from.getTime(), record.valid_to?.getTime() ?? Infinity];
        rows.push({ time: plan.time.map(cell), text: cell(column), fromMs, untilMs });
      }
    }
    this.#last = { series, column, rows };
    return rows;
  }
}
