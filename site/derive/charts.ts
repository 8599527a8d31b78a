/** Ties the revisions that a page lists to its product's charts, which also know what each series is called. */

import type { Changes, ChartPlan, Revision, TableChanges, TableView } from "../portal/model.ts";
import { periodText } from "../portal/periods.ts";
import type { TableMemo } from "./tables.ts";

interface Chart {
  plan: ChartPlan;
  /** By the series' code. */
  names: Map<string | undefined, string | null>;
}

/** The charts that a product's page has. */
export class Charts {
  #byFile = new Map<string, Chart>();

  constructor({ views, memos }: { views: TableView[]; memos: TableMemo[] }) {
    for (const { file, chart } of memos) {
      if (!chart || !views.some((view) => view.file === file)) continue;
      const named = chart.series.filter(({ name }) => name);
      this.#byFile.set(file, { plan: chart.plan, names: new Map(named.map(({ cells, name }) => [cells[0], name])) });
    }
  }

  /** The same changes, with a name and a link for each revision that a chart can show. */
  linked(changes: Changes | null): Changes | null {
    return changes && { ...changes, tables: changes.tables.map((table) => this.#linkedTable(table)) };
  }

  #linkedTable(table: TableChanges): TableChanges {
    const { file, key } = table;
    const chart = this.#byFile.get(file);
    // An older edition may have had another key.
    if (!chart || ![...chart.plan.time, ...chart.plan.series].every((column) => key.includes(column))) return table;
    const { plan } = chart;
    const linked = (revision: Revision, figure: string): Revision => {
      const cellIn = (column: string): string => revision.key[key.indexOf(column)] ?? "";
      const query = new URLSearchParams([
        ["table", file],
        ...plan.series.map((column) => ["series", cellIn(column)]),
        ["figure", figure],
        ["at", periodText(plan.time.map(cellIn), plan.timeStyle)],
      ]);
      const code = plan.name !== null && !key.includes(plan.name) && plan.series[0];
      const names = key.map((column) => column === code && chart.names.get(cellIn(column)) || cellIn(column));
      return { ...revision, query: String(query), names };
    };
    const figures = table.figures.map((figure) => {
      const value = plan.values.find(({ column }) => column === figure.column);
      if (!value) return figure;
      return { ...figure, title: value.title, largest: figure.largest.map((one) => linked(one, value.column)) };
    });
    return { ...table, figures };
  }
}
