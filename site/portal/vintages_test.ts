import assert from "node:assert/strict";
import { earlierVintages, hasUnknownTime, historyOf, lineOf, mostRevised, valueIn } from "./vintages.ts";

const FIGURE = { column: "value", decimal: ".", group: "", missing: ["", "NA"] };
const instant = (vintage) => new Date(Date.UTC(2024, vintage)).toISOString();

/** Each row is its time, its cell, and the vintages in which it starts and ends. */
function historyWith(count, rows) {
  const vintages = Array.from({ length: count }, (_, n) => (
    { id: `e${n}`, label: null, from: instant(n), until: n + 1 < count ? instant(n + 1) : null, isWithdrawn: false }
  ));
  const all = rows.map(([time, text, first, end]) => (
    { time: [time], text, fromMs: Date.parse(instant(first)), untilMs: end ? Date.parse(instant(end)) : Infinity }
  ));
  return historyOf(all, { plan: { time: ["t"], series: [], name: null, values: [FIGURE] }, vintages }, FIGURE);
}
const lines = ({ vintages, points }) => vintages.map((_, n) => points.map((point) => valueIn(point, n)));

Deno.test("each vintage has the values that were live then, through a rollback and a gap", () => {
  const history = historyWith(4, [
    ["2021", "NA", 1, 2],
    ["2020", "1", 0, 1],
    ["2020", "9", 1, 2],
    ["2020", "1", 2],
    ["2021", "2", 3],
  ]);
  assert.deepEqual(lines(history), [[1, undefined], [9, null], [1, undefined], [1, 2]]);
  assert.deepEqual([earlierVintages(history), history.newest, mostRevised(history).text], [[0, 1, 2], 3, "2020"]);
});

Deno.test("a change in another column, or in how a time or a numeral is written, is no revision", () => {
  const history = historyWith(3, [["2020-01-01", "1.50", 0, 1], ["2020-01", "1.5", 1, 2], ["2020-01", "1.5", 2]]);
  assert.deepEqual(history.points.map(({ text, stretches }) => [text, stretches.length]), [["2020-01", 1]]);
  assert.deepEqual(earlierVintages(history), []);
});

Deno.test("rows that cannot be drawn are counted", () => {
  const months = [["2020-01", "1", 0], ["2020-02", "2", 0], ["2020-02", "3", 0]];
  const history = historyWith(1, [...months, ["2020", "50", 0], ["Total", "60", 0]]);
  assert.deepEqual([lines(history), history.leftOut], [[[1, 2]], 3]);
});

Deno.test("a series that was dropped ends at the last vintage that had it", () => {
  assert.equal(historyWith(3, [["2020", "1", 0, 2]]).newest, 1);
});

Deno.test("a line is broken where its edition lacks periods, and not where others date them otherwise", () => {
  const years = ["2018", "2019", "2022", "2023"].map((year) => [year, "1", 0]);
  const { points } = historyWith(2, [...years, ["2020", "9", 1], ["2021", "9", 1]]);
  assert.deepEqual([lineOf(points, 0), lineOf(points, 1)], [[1, 1, null, null, 1, 1], [1, 1, 9, 9, 1, 1]]);

  const weeks = [11, 18, 25].flatMap((day) => [[`2020-01-${day}`, "1", 0, 1], [`2020-01-${day + 1}`, "2", 1]]);
  assert.deepEqual(lineOf(historyWith(2, weeks).points, 0), [1, undefined, 1, undefined, 1, undefined]);
});

Deno.test("a time with no table leaves in doubt only the periods that were published before it", () => {
  const history = historyWith(3, [["2020", "1", 0], ["2021", "2", 1]]);
  const doubted = () => history.points.map((point) => hasUnknownTime(history, point));
  assert.deepEqual(doubted(), [false, false]);
  history.vintages[0].until = "2024-01-15T00:00:00.000Z";
  assert.deepEqual(doubted(), [true, false]);
});
