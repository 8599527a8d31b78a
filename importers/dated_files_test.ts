import assert from "node:assert/strict";
import { formatInstant } from "../lib/format/time.ts";
import { annals, ok, tempFolder, writeFiles } from "../tools/testing/cli.ts";
import { findDate, withoutDate } from "./dates.ts";

Deno.test("a name gives its date and label, and loses them", () => {
  for (
    const [name, start, label, rest] of [
      ["flu_2024-01-10.csv", "2024-01-10T00:00", "2024-01-10", "flu.csv"],
      ["20240110-flu.csv.gz", "2024-01-10T00:00", "2024-01-10", "flu.csv.gz"],
      ["co2_2024_1_5_final.csv", "2024-01-05T00:00", "2024-01-05", "co2_final.csv"],
      ["census2020 (2024.01.10).xlsx", "2024-01-10T00:00", "2024-01-10", "census2020.xlsx"],
      ["flu_2024-01-10T1530.csv", "2024-01-10T15:30", "2024-01-10T15:30:00Z", "flu.csv"],
      ["flu_20240110153000.csv", "2024-01-10T15:30", "2024-01-10T15:30:00Z", "flu.csv"],
      ["2024-01-10 8:30:00+01:00", "2024-01-10T07:30", "2024-01-10T07:30:00Z", "p"],
      ["flu_10Jan2024.csv", "2024-01-10T00:00", "2024-01-10", "flu.csv"],
      ["flu January 10, 2024.csv", "2024-01-10T00:00", "2024-01-10", "flu.csv"],
      ["CPI July 3rd 2025.csv", "2025-07-03T00:00", "2025-07-03", "CPI.csv"],
      ["CPI 22nd June 2025.csv", "2025-06-22T00:00", "2025-06-22", "CPI.csv"],
      ["CPI 2025-06-01T0830+0200.csv", "2025-06-01T06:30", "2025-06-01T06:30:00Z", "CPI.csv"],
      ["VPI 3. März 2024.csv", "2024-03-03T00:00", "2024-03-03", "VPI.csv"],
      ["VPI Dezember 2024.csv", "2024-12-01T00:00", "2024-12", "VPI.csv"],
      ["IPC_fevrier_2024.csv", "2024-02-01T00:00", "2024-02", "IPC.csv"],
      ["IPC marzo de 2024.csv", "2024-03-01T00:00", "2024-03", "IPC.csv"],
      ["data set 2024.csv", "2024-01-01T00:00", "2024", "data set.csv"],
      ["2024-03.csv", "2024-03-01T00:00", "2024-03", "p.csv"],
      ["cpi_2024M03.csv", "2024-03-01T00:00", "2024-03", "cpi.csv"],
      ["co2 March 2024.csv", "2024-03-01T00:00", "2024-03", "co2.csv"],
      ["gdp2024Q2.csv", "2024-04-01T00:00", "2024Q2", "gdp.csv"],
      ["gdp_q4-2023.csv", "2023-10-01T00:00", "2023Q4", "gdp.csv"],
      ["flu_2020-W53.csv", "2020-12-28T00:00", "2020-W53", "flu.csv"],
      ["co2_2024.csv", "2024-01-01T00:00", "2024", "co2.csv"],
    ]
  ) {
    const date = findDate(name, name);
    assert.deepEqual([formatInstant(date.startUs), date.label, withoutDate(name, date, "p")], [
      `${start}:00Z`,
      label,
      rest,
    ], name);
  }
  assert.equal(findDate("table_12.csv", ""), null);
});

Deno.test("a date that could mean two days, or none, is refused", () => {
  for (
    const name of [
      "03-04-2024",
      "x_3.4.2024.csv",
      "03042024",
      "24-03-04",
      "201203",
      "03-2024",
      "2024H1",
      "pm10Jan2024",
      "2024-3",
    ]
  ) {
    assert.throws(() => findDate(name, name), /is ambiguous/, name);
  }
  for (const name of ["2024-02-30", "2023-24", "2021-W53"]) {
    assert.throws(() => findDate(name, name), /not a date/, name);
  }
  assert.throws(() => findDate("2024-01-01_to_2024-01-31", "it"), /could be "2024-01-01" or "2024-01-31"/);
});

Deno.test("dated files and folders line up as editions, and a date is never given other files", async () => {
  using temp = tempFolder();
  const catalog = `${temp.path}/catalog`;
  const releases = writeFiles(`${temp.path}/releases`, {
    "flu_2024-01-10.csv": "1",
    "rsv_2024-01-10.csv": "r",
    "flu_2024-01-17.csv": "1",
    "~$flu_2024-01-17.xlsx": "lock",
    "2024-02/flu_2024-02.csv": "2",
    "2024-02/manifest.json": "{}",
  });
  await ok(["init", catalog]);
  const paths = Array.from(Deno.readDirSync(releases), ({ name }) => `${releases}/${name}`);
  assert.match((await ok(["import", catalog, "p", ...paths])).stderr, /Left out \(system litter\)/);
  const namesOf = async (ref) => (await ok(["ls", catalog, `p@${ref}`, "--json"])).json().files.map(({ path }) => path);
  assert.deepEqual(await namesOf("2024-01-10"), ["flu.csv", "rsv.csv"]);
  assert.deepEqual(await namesOf("2024-01-17"), ["flu.csv"]);
  assert.deepEqual(await namesOf("2024-02"), ["flu.csv", "manifest.json"]);
  assert.match((await ok(["import", catalog, "p", releases])).stdout, /^Nothing to do/);

  const refusal = async (files) => (await annals(["import", catalog, "p", writeFiles(releases, files)])).stderr;
  assert.match(await refusal({ "flu_2024-01-17.csv": "changed" }), /has the date 2024-01-17 already, with other files/);
  assert.match(await refusal({ "flu_20240117.csv": "twin" }), /would both be called flu.csv/);
  assert.match(await refusal({ "2023/flu_2023-06-15.csv": "" }), /2023: all that it holds has more exact dates/);
  assert.match(await refusal({ "notes.txt": "" }), /notes.txt: its name has none/);
});

Deno.test("a list gives dates, labels, reasons and names, also as a spreadsheet saves it", async () => {
  using temp = tempFolder();
  writeFiles(temp.path, { "old/jan.csv": "1", "old/cpi_2024-02.csv": "2", "old/march/cpi.csv": "3" });
  let catalogs = 0;
  const run = async (text) => {
    const catalog = `${temp.path}/catalog${catalogs++}`;
    await ok(["init", catalog]);
    const ran = await annals([
      "import",
      catalog,
      "p",
      "--list",
      `${writeFiles(temp.path, { "list.csv": text })}/list.csv`,
      "--json",
    ]);
    return { ...ran, catalog };
  };
  const rows = [
    ["Date", "Path", "Label", "Reason", "Name"],
    ["2024-04-11", "old/march", "", "", ""],
    ["2024-02-15T08:30:00+01:00", "old\\jan.csv", "2024-01", "January figures", "cpi.csv"],
    ["2024-03-14 09:00", "old/cpi_2024-02.csv", "", "", ""],
  ];
  for (const text of [rows.join("\n"), `\ufeff${rows.map((row) => row.join(";")).join("\r\n")}\r\n;;;;\r\n`]) {
    const { json, catalog } = await run(text);
    assert.deepEqual(json().editions.map(({ label, live_from, reason }) => [label, live_from, reason]), [
      ["2024-01", "2024-02-15T07:30:00Z", "January figures"],
      ["2024-03-14T09:00:00Z", "2024-03-14T09:00:00Z", null],
      ["2024-04-11", "2024-04-11T00:00:00Z", null],
    ]);
    for (const [at, text] of [["2024-02-15", "1"], ["2024-03-14", "2"], ["2024-04-11", "3"]]) {
      assert.equal((await ok(["cat", catalog, "p", "cpi.csv", "--at", at])).stdout, text);
    }
  }
  for (
    const [text, message] of [
      ["when,path\n2024-01-10,old/jan.csv", /no column "date"/],
      ["date,path\n03/04/2024,old/jan.csv", /line 2 .* is ambiguous/],
      ["date,path\n2024-01-10 8:30 PM,old/jan.csv", /its date must be like/],
      ["date,path\n2024-01-10,old/absent.csv", /absent.csv/],
      ["date,path,label\n2024-01-10,old/jan.csv,a\n2024-01-11,old/march,A", /"A" for two editions/],
    ]
  ) assert.match((await run(text)).stderr, message);
});
