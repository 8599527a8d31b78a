import assert from "node:assert/strict";
import { Random } from "../tools/testing/random.ts";
import { cellsOf, plainValue, revise, saved, tableOf } from "../tools/testing/tables.ts";
import { compareTables } from "./compare.ts";
import { findKey } from "./keys.ts";

async function compare(before, after, { spec, ...options } = {}) {
  let text = "";
  const cells = (chunk) => text += new TextDecoder().decode(chunk);
  const diff = await compareTables(await tableOf(before, spec), await tableOf(after, spec), { ...options, cells });
  return { ...diff, text, counts: [diff.added, diff.removed, diff.changed], codes: diff.warnings.map((w) => w.code) };
}

/** The rule, written plainly: equal rows cancel, and then one row left on each side of a key is a revision. */
function expected(before, after) {
  const [old, now] = [before, after].map((rows) => Map.groupBy(rows, ({ area, period }) => `${area}|${period}`));
  const found = { counts: [0, 0, 0], values: [], hasDuplicates: [...now.values()].some(({ length }) => length > 1) };
  for (const key of new Set([...old.keys(), ...now.keys()])) {
    const gone = [...old.get(key) ?? []];
    const come = (now.get(key) ?? []).filter((row) => {
      const at = gone.findIndex(({ value, note }) => value === row.value && note === row.note);
      return at < 0 || !gone.splice(at, 1);
    });
    if (gone.length === 1 && come.length === 1) {
      found.counts[2]++;
      if (gone[0].value !== come[0].value) found.values.push(`${key}|${gone[0].value}|${come[0].value}`);
    } else found.counts = [found.counts[0] + come.length, found.counts[1] + gone.length, found.counts[2]];
  }
  return found;
}

async function check(random, before, after) {
  const diff = await compare(saved(random, before), saved(random, after), { given: ["area", "period"] });
  const { counts, values, hasDuplicates } = expected(before, after);
  assert.deepEqual([diff.counts, diff.rows_before, diff.rows_after], [counts, before.length, after.length]);
  assert.equal(diff.codes.includes("duplicate-key"), hasDuplicates);
  const cells = (await cellsOf(await tableOf(diff.text, { dialect: { delimiter: "," } })))
    .filter(([change, , , column]) => change === "changed" && /value/i.test(column))
    .map(([, area, period, , old, now]) => `${area}|${period}|${plainValue(old)}|${plainValue(now)}`);
  assert.deepEqual(cells.sort(), values.sort());
}

Deno.test("counts and cells follow the rule, however each edition was saved", async () => {
  const random = new Random(27);
  for (let run = 0, rows = []; run < 400; run++) await check(random, rows, rows = revise(random, run % 20 ? rows : []));
});

Deno.test("they follow it in tables that are streamed", async () => {
  const random = new Random(28);
  const rows = Array.from(
    { length: 20_000 },
    (_, i) => ({ area: `area ${i}`, period: "2000", value: "1.5", note: "" }),
  );
  for (let run = 0; run < 5; run++) await check(random, rows, revise(random, rows, 500));
});

Deno.test("changes too many to hold are paired through a temporary file", async () => {
  const rows = Array.from({ length: 60_000 }, (_, i) => `k${i},${"x".repeat(150)},${i}.5\n`);
  const later = rows.toReversed().slice(7).map((row, i) => i % 1000 ? row : row.replace(".5", ".25"));
  const diff = await compare("id,text,value\n" + rows.join(""), `id,text,value\n${later.join("")}new,x,1\n`);
  assert.deepEqual([diff.key, diff.counts], [["id"], [1, 7, 60]]);
});

Deno.test("numerals are compared exactly, and a key or a declared string as text", async () => {
  const isSame = async (a, b, spec?) =>
    (await compare(`k,v\na,${a}\n`, `k,v\na,${b}\n`, { spec, given: ["k"] })).changed === 0;
  const equal = [
    "1.50 1.5",
    "15e-1 +1.5",
    '"1,5" 1.5',
    '"1,234.5" 1234.5',
    "-0.0 0",
    "NA ",
    "0e1 0e2",
    "007.0 7",
    ".5 0.5",
  ];
  for (const pair of equal) assert.ok(await isSame(...pair.split(" ")), pair);
  const unequal = [
    "0.1 0.10000000000000000001",
    "9007199254740993 9007199254740992",
    "0 ",
    '"1,234" 1.234',
    "1e400 1e401",
  ];
  for (const pair of unequal) assert.ok(!await isSame(...pair.split(" ")), pair);
  assert.ok(!await isSame("01", "1", { fields: [{ name: "v", type: "string" }] }));
  assert.ok(await isSame("-99", "-98", { missingValues: ["-99", "-98"] }));
  assert.ok(!await isSame("NA", "", { missingValues: [""] }));
  assert.deepEqual((await compare("k,v\n01,5\n", "k,v\n1,5\n")).counts, [1, 1, 0]);
  assert.deepEqual((await compare("k,v\na,1234.5\nb,2\n", "k;v\na;1.234,5\nb;2\n")).counts, [0, 0, 0]);
});

Deno.test("a key is the fewest leading columns, and never a figure", async () => {
  const keyOf = async (text) => (await findKey([await tableOf(text)])).columns.join();
  assert.equal(await keyOf("area,year,name,n\na,2020,x,1\na,2021,y,2\n"), "area,year");
  assert.equal(await keyOf("area,value\na,1\na,2\n"), "area");
  assert.equal(await keyOf("value,area\n1.5,a\n2.5,b\n"), "area");
  assert.equal(await keyOf('"",area,v\n1,a,5\n2,b,5\n'), "area");
  assert.equal(await keyOf("id,name,v\n1,a,5\n2,a,5\n"), "id");
  assert.equal(await keyOf("x1,y\n1.5,2.5\n"), "");
  const sdmx = await tableOf(
    "STRUCTURE,STRUCTURE_ID,ACTION,FREQ,GEO,TIME_PERIOD,OBS_VALUE,UNIT\nd,E:X,I,A,DE,2020,1,u\n",
  );
  assert.deepEqual(await findKey([sdmx]), { columns: ["FREQ", "GEO", "TIME_PERIOD"], source: "sdmx" });
});

Deno.test("a key and the columns grow when rows past the first ones need it", async () => {
  const text = "area,year,value\n" + Array.from({ length: 30_000 }, (_, i) => `a${i},2020,1.5\n`).join("");
  const diff = await compare(`${text}a0,2021,2.5\n`, `${text}a0,2021,3.5,late\n`);
  assert.deepEqual([diff.key, diff.counts, diff.columns_added], [["area", "year"], [0, 0, 1], ["column 4"]]);
  assert.deepEqual(diff.codes, ["ragged-rows"]);
  const wide = `${text}b,2020,1,early\nc,2020,1\n`;
  assert.deepEqual((await compare(wide, `${wide}d,2020,1,late\n`)).columns_added, []);
});

Deno.test("a column with the same content under a new name is renamed, in the key too", async () => {
  const diff = await compare("geo,v,f\na,1,0\nb,2,1\n", "area,price,g\nb,2,0\na,1,1\n");
  assert.deepEqual(diff.columns_renamed, [{ from: "geo", to: "area" }, { from: "v", to: "price" }]);
  assert.deepEqual([diff.columns_removed, diff.columns_added, diff.counts], [["f"], ["g"], [0, 0, 0]]);
});

Deno.test("each kind of mistake gets its warning, and ordinary revisions get none", async () => {
  const text = (value = (i) => 100 + i, rows = 30) =>
    "id,value\n" + Array.from({ length: rows }, (_, i) => `r${i},${value(i)}\n`).join("");
  const codes = async (after) => (await compare(text(), after)).codes;
  const revised = (odd) => text((i) => i === 3 ? odd : 100.1 + i);
  assert.deepEqual(await codes(revised(104)), []);
  assert.deepEqual(await codes(revised("NA")), []);
  assert.deepEqual(await codes(revised(1031)), ["power-of-ten"]);
  assert.deepEqual(await codes(revised(10.3)), ["power-of-ten"]);
  assert.deepEqual(await codes(text((i) => 1000 * (100 + i))), ["power-of-ten"]);
  assert.deepEqual(await codes(revised(301)), ["outlier"]);
  assert.deepEqual(await codes(revised("#REF!")), ["text-in-numbers"]);
  assert.deepEqual(await codes(text(undefined, 20)), ["rows-removed"]);
  assert.deepEqual(await codes(`${text()}r3,103\n`), ["duplicate-key"]);
  assert.deepEqual(await codes(`${revised(7)}r3,8\n`), ["duplicate-key", "unpaired-rows"]);
  assert.deepEqual(await codes(text().replaceAll(/,.*/g, "")), ["column-removed"]);
});

Deno.test("the cells are text to a spreadsheet", async () => {
  const { text } = await compare("k,v\na,-1\nb,x\n", "k,v\na,=SUM(A1)\n@c,-2+3\n");
  assert.equal(text, "change,k,column,old,new\nchanged,a,v,-1,'=SUM(A1)\nadded,'@c,v,,'-2+3\nremoved,b,v,x,\n");
});
