/** What a visitor has chosen to see, and how it stands in the page's URL. */

import type { Series } from "./data.ts";

const KEYS = ["table", "figure", "view", "compare", "from", "to", "at"] as const;

/** Whatever is absent, or names nothing, takes its default. `from`, `to` and `at` are periods as the table writes them. */
export type Choice = Partial<Record<typeof KEYS[number], string>> & { series: string[] };

export function choiceIn(query: URLSearchParams): Choice {
  const choice: Choice = { series: query.getAll("series") };
  for (const key of KEYS) choice[key] = query.get(key) ?? undefined;
  return choice;
}

export function queryOf(choice: Choice): URLSearchParams {
  const query = new URLSearchParams(choice.series.map((cell) => ["series", cell]));
  for (const key of KEYS) if (choice[key]) query.set(key, choice[key]);
  return query;
}

const WHOLE = /^(world|total|all|_t|all items|national|overall|both sexes|persons)$/i;

function best(all: Series[], score: (series: Series) => number): Series | undefined {
  let [found, most] = [all[0], -Infinity];
  for (const series of all) {
    const own = score(series);
    if (own > most) [found, most] = [series, own];
  }
  return found;
}

/** A total, or else the series with most rows. That is mostly a total too, since it is revised with each of its parts. */
export function firstSeries(all: Series[], nameOf: (cell: string) => string): Series | undefined {
  return best(all, ({ cells, rows }) => cells.filter((cell) => WHOLE.test(nameOf(cell))).length - 1 / rows);
}

/** The series most like `cells` that has the value which was just chosen, at `column`. */
export function nearestSeries(all: Series[], cells: string[], column: number): Series | undefined {
  const candidates = all.filter((series) => series.cells[column] === cells[column]);
  return best(candidates, (series) => series.cells.filter((cell, at) => cell === cells[at]).length);
}
