import assert from "node:assert/strict";
import { toBytes } from "../../lib/base/bytes.ts";
import { findKey } from "../../tables/keys.ts";
import { openTable } from "../../tables/table.ts";
import { planChart, previewOf } from "./tables.ts";

async function shown(...lines) {
  const table = await openTable({ name: "t.csv", chunks: () => [toBytes(lines.join("\n") + "\n")] });
  const view = previewOf(table, { file: "t.csv", key: (await findKey([table])).columns });
  const plan = planChart(table, view);
  return { view, plan, parts: plan && [plan.time, plan.series, plan.name, plan.values.map(({ column }) => column)] };
}
const crossed = (first, second, line) => first.flatMap((a, i) => second.map((b, j) => line(a, b, 100 + 7 * i + j)));

Deno.test("a chart finds the time, the series, its name and the figures", async () => {
  const weekly = crossed(
    ["2024-01-06", "2024-01-13"],
    ["01,Alba", "US,All"],
    (d, place, n) => `${d},${place},${n}.5,${n}`,
  );
  const { parts, view } = await shown("date,location,location_name,rate,value", ...weekly);
  assert.deepEqual(parts, [["date"], ["location"], "location_name", ["value", "rate"]]);
  assert.deepEqual(view.columns.map(({ type }) => type), ["date", "string", "string", "number", "integer"]);
});

Deno.test("where the key has a name and a code, the code makes the series", async () => {
  const rows = crossed(["Aruba,ABW", "Chad,TCD"], [1960, 1961], (place, year, n) => `${place},${year},${n}`);
  const { parts } = await shown("Country Name,Country Code,Year,Value", ...rows);
  assert.deepEqual(parts, [["Year"], ["Country Code"], "Country Name", ["Value"]]);
});

Deno.test("a year and a month make one time, and a decimal date is no figure", async () => {
  const rows = crossed([2020, 2021], [1, 2, 3], (year, month, n) => `${year},${month},${year}.${month}1,${n}.5`);
  const { parts, plan } = await shown("year,month,decimal date,average", ...rows);
  assert.deepEqual([parts, plan.timeStyle], [[["year", "month"], [], null, ["average"]], "month"]);
});

Deno.test("years are found under any name, and decimal commas are read", async () => {
  const { parts, plan, view } = await shown("Jahr;Wert", "2020;1,5", "2021;..", "2022;2,25");
  assert.deepEqual([parts, plan.values[0].decimal], [[["Jahr"], [], null, ["Wert"]], ","]);
  assert.deepEqual([view.syntax.delimiter, view.syntax.missing], [";", [".."]]);
});

Deno.test("a table has no chart without a sure time, or without a figure", async () => {
  assert.equal((await shown("postcode,people", "2000,5.5", "2001,7.5", "2002,9.5")).plan, null);
  assert.equal((await shown("date,price", "03/04/2024,5.5", "04/04/2024,7.5")).plan, null);
  assert.equal((await shown("date,event", "2024-01-01,start", "2024-02-01,end")).plan, null);
  assert.equal((await shown("date,price", "03/04/2024,5.5", "13/04/2024,7.5")).plan.timeStyle, "day-first");
});

Deno.test("a preview says where a header names too few columns", async () => {
  const { view } = await shown("Year,Mean", "2020,1.5,0.1", "2021,2.5,0.2");
  assert.deepEqual([view.syntax.hasHeader, view.syntax.skipLines, view.rowCount], [false, 1, 2]);
  assert.match(view.columns[2].description, /no name/);
});
