/** The chart on a product's page, with its controls. */

import { counted } from "../../../lib/base/counted.ts";
import type { ChartPlan } from "../model.ts";
import { periodOf } from "../periods.ts";
import { historyOf, mostRevised, type Point, type SeriesHistory } from "../vintages.ts";
import { type Choice, choiceIn, firstSeries, nearestSeries, queryOf } from "./choice.ts";
import { type ChartedTable, type Series, TableData } from "./data.ts";
import { button, type Child, copyButton, element, fill, showQuery } from "./dom.ts";
import { Plot } from "./plot.ts";
import { pointParts, vintageName } from "./point.ts";

type Option = [value: string, words: string];

/** What has been fetched for the choice. */
interface Loaded {
  table: ChartedTable;
  data: TableData;
  series: Series;
  figure: ChartPlan["values"][number];
  history: SeriesHistory;
  /** The words for a value of a series' column. */
  nameOf(cell: string): string;
}

const { compare } = new Intl.Collator("en", { numeric: true });

/** A menu that keeps its element, and so the keyboard's focus, when its options change. */
class Menu {
  readonly select: HTMLSelectElement;
  readonly box: HTMLElement;
  #label: HTMLElement;
  #options = "";

  constructor(id: string, onChange: (value: string) => void) {
    this.select = element("select", { id });
    this.#label = element("label", { for: id });
    this.box = element("div", { class: "menu", hidden: "" }, this.#label, this.select);
    this.select.addEventListener("change", () => onChange(this.select.value));
  }

  /** It is hidden if there is nothing to choose. */
  show(label: string, options: Option[], value: string): void {
    this.#label.textContent = label;
    this.box.hidden = options.length < 2;
    const text = JSON.stringify(options);
    if (text !== this.#options) {
      fill(this.select);
      for (const [own, words] of options) this.select.append(new Option(words || "(empty)", own));
    }
    this.#options = text;
    this.select.value = value;
  }
}

class Explorer {
  #choice = choiceIn(new URLSearchParams(location.search));
  #opened = new Map<ChartedTable, Promise<TableData>>();
  #loaded?: Loaded;
  #plot?: Plot;
  #point?: Point;
  /** Counts the loads, so that a slow one cannot replace a later one. */
  #turn = 0;

  #tableMenu = new Menu("chart-table", (table) => this.#load({ table, series: [] }));
  #seriesMenus: Menu[] = [];
  #seriesBox = element("div", { class: "several" });
  #figureMenu = new Menu("chart-figure", (figure) => this.#load({ ...this.#choice, figure }));
  #compareMenu = new Menu("chart-compare", (edition) => this.#change({ compare: edition }));
  #viewMenu = new Menu("chart-view", (view) => this.#change({ view }));
  #periodMenu = new Menu(
    "chart-period",
    (at) => this.#choose(this.#loaded?.history.points.find(({ text }) => text === at)),
  );
  #status = element("p", { class: "status", role: "status" });
  #title = element("div", { class: "title" });
  #canvas = element("div", { class: "canvas", tabindex: "0", role: "img" });
  #legend = element("ul", { class: "legend" });
  #remarks = element("p", { class: "note" });
  #summary = element("div", { class: "summary", "aria-live": "polite" });
  #account = element("div", { class: "account" });
  #zoomIn = button("Zoom in", () => this.#zoomAround(), "button small");
  #zoomOut = button("Show all", () => this.#change({ from: undefined, to: undefined }), "button small");
  #body: HTMLElement;

  constructor(readonly root: HTMLElement, readonly tables: ChartedTable[]) {
    const share = copyButton("Copy link", () => this.#remember(), () => prompt("The link to this view", location.href));
    const menus = [
      this.#tableMenu.box,
      this.#seriesBox,
      this.#figureMenu.box,
      this.#compareMenu.box,
      this.#viewMenu.box,
    ];
    const tools = element("div", { class: "tools" }, this.#zoomIn, this.#zoomOut, share);
    const head = element("div", { class: "head" }, this.#title, tools);
    this.#body = element(
      "div",
      { class: "body", hidden: "" },
      element("div", { class: "drawing" }, head, this.#canvas, this.#legend, this.#remarks),
      element("div", { class: "point" }, this.#periodMenu.box, this.#summary, this.#account),
    );
    fill(root, element("div", { class: "menus" }, ...menus), this.#status, this.#body);

    this.#canvas.addEventListener("keydown", (event) => this.#step(event));
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
    for (const media of ["(prefers-color-scheme: dark)", "print"]) {
      matchMedia(media).addEventListener("change", () => this.#draw());
    }
    document.fonts.ready.then(() => this.#draw());
    this.#load(this.#choice, { isFirst: true });
  }

  async #fetch(table: ChartedTable, choice: Choice): Promise<Loaded> {
    const opening = this.#opened.get(table) ?? TableData.open(table);
    this.#opened.set(table, opening);
    const data = await opening;
    const { plan, choices, names } = data.index;
    const byCell = new Map(names.map((name, at) => [choices[0]?.[at], name]));
    const nameOf = (cell: string): string => byCell.get(cell) || cell;
    const series = data.series.find(({ cells }) => cells.every((cell, at) => cell === choice.series[at])) ??
      firstSeries(data.series, nameOf);
    const figure = plan.values.find(({ column }) => column === choice.figure) ?? plan.values[0];
    if (!series || !figure) throw new Error("The table has no rows.");
    const history = historyOf(await data.rowsOf(series, figure.column), data.index, figure);
    return { table, data, series, figure, history, nameOf };
  }

  async #load(choice: Choice, { isFirst = false } = {}): Promise<void> {
    const table = this.tables.find(({ file }) => file === choice.table) ?? this.tables[0];
    if (!table) return;
    const turn = ++this.#turn;
    this.#choice = choice;
    this.#tableMenu.show("Table", this.tables.map(({ file, title }) => [file, title]), table.file);
    this.root.ariaBusy = "true";
    if (!this.#loaded) fill(this.#status, "Loading the chart…");
    const loaded = await this.#fetch(table, choice).catch((error: Error) => error);
    if (turn !== this.#turn) return;
    this.root.ariaBusy = "false";
    this.#body.hidden = loaded instanceof Error;
    if (loaded instanceof Error) {
      this.#opened.delete(table);
      this.#loaded = undefined;
      const again = button("Try again", () => this.#load(choice), "button small");
      return fill(this.#status, `The chart cannot be shown. ${loaded.message} `, again);
    }
    const isLost = choice.series.some((cell, at) => cell !== loaded.series.cells[at]) ||
      (choice.table ?? table.file) !== table.file || (choice.figure ?? loaded.figure.column) !== loaded.figure.column;
    fill(this.#status, isLost && "The link names a series that is not in the data, so another is shown.");
    this.#loaded = loaded;
    const named = this.tables.length > 1 ? table.file : undefined;
    this.#choice = { ...choice, table: named, series: loaded.series.cells, figure: loaded.figure.column };
    this.#showSeriesMenus(loaded);
    this.#showPoint(loaded.history.points.find(({ text }) => text === choice.at) ?? mostRevised(loaded.history));
    this.#draw();
    if (!isFirst) this.#remember();
  }

  /** Puts the choice in the address bar, and returns the address. */
  #remember(): string {
    showQuery(queryOf({ ...this.#choice, at: this.#point?.text }), "#chart");
    return location.href;
  }

  #change(part: Partial<Choice>): void {
    Object.assign(this.#choice, part);
    this.#draw();
    this.#remember();
  }

  #showSeriesMenus({ data, series, figure, nameOf }: Loaded): void {
    const { plan, choices } = data.index;
    const pick = (column: number, value: string): void => {
      const { data, series } = this.#loaded ?? {};
      const nearest = data && series && nearestSeries(data.series, series.cells.with(column, value), column);
      if (nearest) this.#load({ ...this.#choice, series: nearest.cells });
    };
    while (this.#seriesMenus.length < plan.series.length) {
      const column = this.#seriesMenus.length;
      const menu = new Menu(`chart-series-${column}`, (value) => pick(column, value));
      this.#seriesMenus.push(menu);
      this.#seriesBox.append(menu.box);
    }
    for (const [column, menu] of this.#seriesMenus.entries()) {
      const cells = choices[column] ?? [];
      const uses = new Map<string, number>();
      for (const cell of cells) uses.set(nameOf(cell), (uses.get(nameOf(cell)) ?? 0) + 1);
      const options = cells.map((
        cell,
      ): Option => [cell, uses.get(nameOf(cell)) === 1 ? nameOf(cell) : `${nameOf(cell)} (${cell})`]);
      const label = (plan.name ?? plan.series[column] ?? "").replace(/[ _]name$/i, "");
      menu.show(label, options.sort((a, b) => compare(a[1], b[1])), series.cells[column] ?? "");
    }
    this.#figureMenu.show("Figure", plan.values.map(({ column, title }) => [column, title || column]), figure.column);
  }

  #draw(): void {
    if (!this.#loaded || this.#canvas.clientWidth === 0) return;
    const { table, data, series, figure, history, nameOf } = this.#loaded;
    const { vintages, newest } = history;
    const { from, to, view, compare: edition } = this.#choice;
    const [start, end] = [from, to].map((text) => periodOf(text ?? "", data.index.plan.timeStyle)?.ms);
    const inRange = history.points.filter(({ ms }) => ms >= (start ?? -Infinity) && ms <= (end ?? Infinity));
    const points = inRange.length > 1 ? inRange : history.points;
    const compared = vintages.findIndex(({ id }, at) => id === edition && at < newest);
    const isCurrent = newest === vintages.length - 1;
    const isDifference = view === "revisions";
    this.#plot?.destroy();
    const plot = this.#plot = new Plot(this.#canvas, {
      history,
      points,
      isDifference,
      compared,
      nameOf: (vintage) => vintage === newest && isCurrent ? "Current" : `Edition ${vintageName(history, vintage)}`,
      onChoose: (point) => this.#choose(point),
      onZoom: (first, last) => this.#change({ from: first.text, to: last.text }),
    });
    plot.mark(this.#point);

    const earlier = new Map(vintages.slice(0, Math.max(0, newest)).map(({ id }, at) => [id, vintageName(history, at)]));
    this.#compareMenu.show(
      "Compare with edition",
      [["", "None"], ...[...earlier].reverse()],
      vintages[compared]?.id ?? "",
    );
    const views: Option[] = [["", "Values"], ["revisions", "Size of revisions"]];
    this.#viewMenu.show("Show", plot.earlierCount > 0 || isDifference ? views : [], isDifference ? "revisions" : "");
    this.#zoomOut.disabled = points.length === history.points.length;
    this.#zoomIn.disabled = points.length < 8;

    const what = `${figure.title || figure.column}${figure.unit ? ` (${figure.unit})` : ""}`;
    const names = series.cells.filter((_, column) =>
      series.cells.length === 1 || data.index.choices[column]?.length !== 1
    );
    const title = names.map(nameOf).join(" · ") || what;
    const span = points.length > 0 ? `, ${points[0]?.text} to ${points.at(-1)?.text}` : "";
    const subtitle = `${title === what ? table.title : what}${span}${
      isDifference ? ": each edition minus the newest" : ""
    }`;
    fill(this.#title, element("h3", {}, title), element("p", {}, subtitle));
    this.#canvas.ariaLabel = `Line chart. ${title}. ${subtitle}. The arrow keys choose a period.`;

    const key = (kind: string, ...words: Child[]): HTMLElement => element("li", { class: kind }, ...words);
    fill(
      this.#legend,
      key(
        "newest",
        `${isCurrent ? "Current edition" : "Last edition with this series"}, ${vintageName(history, newest)}`,
      ),
      plot.earlierCount > 0 && key("earlier", `${counted(plot.earlierCount, "earlier edition")} that differed`),
      compared >= 0 && key("compared", `Edition ${vintageName(history, compared)}`),
    );
    fill(
      this.#remarks,
      element("span", { class: "hint" }, "Choose a point to see each value that it has had. "),
      plot.isClipped && "Earlier values that lie far off the scale are not drawn.  ",
      history.leftOut > 0 &&
        `Not drawn: ${counted(history.leftOut, "row")} whose period is repeated, unclear or of another length.`,
    );
  }

  #showPoint(point: Point | undefined): void {
    if (!this.#loaded) return;
    const { history, data } = this.#loaded;
    this.#point = point;
    const periods = history.points.map(({ text }): Option => [text, text]).reverse();
    this.#periodMenu.show(data.index.plan.time.join(" and "), periods, point?.text ?? "");
    const { summary = [], account = [] } = point ? pointParts(history, point) : {};
    fill(this.#summary, element("span", { class: "unseen" }, point?.text), ...summary);
    fill(this.#account, ...account);
  }

  #choose(point: Point | undefined): void {
    if (!point) return;
    this.#choice.at = point.text;
    this.#showPoint(point);
    this.#plot?.mark(point);
    this.#remember();
  }

  #step(event: KeyboardEvent): void {
    const points = this.#plot?.drawing.points ?? [];
    const at = this.#point ? points.indexOf(this.#point) : -1;
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: points.length - 1 }[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.#choose(points[Math.max(0, to)]);
  }

  /** Shows a third of the periods in view, around the chosen one. */
  #zoomAround(): void {
    const points = this.#plot?.drawing.points ?? [];
    const count = Math.ceil(points.length / 3);
    const middle = this.#point && points.includes(this.#point) ? points.indexOf(this.#point) : points.length;
    const start = Math.max(0, Math.min(middle - (count >> 1), points.length - count));
    this.#change({ from: points[start]?.text, to: points[start + count - 1]?.text });
  }
}

const root = document.getElementById("explorer");
if (root) new Explorer(root, JSON.parse(root.dataset.tables ?? "[]"));
