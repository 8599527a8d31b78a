/** The small file by which the chart finds one series in a table's Parquet file. */

import type { ChartSource } from "./model.ts";

/** A {@link ChartSource}, with each value of a series' column written once. */
export interface ChartIndex extends Omit<ChartSource, "series"> {
  /** For each of `plan.series`, its values. */
  choices: string[][];
  /** The name of each value of the first, if the table has names. */
  names: (string | null)[];
  /** Each run of rows, in the file's order: the place of each of its values in `choices`, and then its length. */
  runs: number[][];
}

/** The text of the file at `chartPath`. */
export function chartIndex({ series, ...rest }: ChartSource): string {
  const places = rest.plan.series.map(() => new Map<string, number>());
  const names: (string | null)[] = [];
  const runs = series.map(({ cells, name, rows }) => {
    const run = places.map((known, column) => {
      const cell = cells[column] ?? "";
      const place = known.get(cell) ?? known.size;
      known.set(cell, place);
      return place;
    });
    if (rest.plan.name !== null && run[0] !== undefined) names[run[0]] = name || (names[run[0]] ?? null);
    return [...run, rows];
  });
  const index: ChartIndex = { ...rest, choices: places.map((known) => [...known.keys()]), names, runs };
  return JSON.stringify(index) + "\n";
}
