import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { readXlsx } from "hucre/xlsx";
import { spawn, tempFolder } from "../../tools/testing/cli.ts";
import { contract, ROOM, TestRun } from "../../tools/testing/review/room.ts";
import { needs } from "../../tools/testing/tools.ts";
import { sheetOf, xlsxOf } from "./xlsx.ts";

const PATH = "report/findings.xlsx";
const office = needs("soffice");

/** Each sheet's rows, by its header. */
async function sheetsOf(run: TestRun) {
  const { sheets } = await readXlsx(Deno.readFileSync(`${run.folder}/${PATH}`));
  return Object.fromEntries(sheets.map(({ name, rows: [header, ...rows] }) => [
    name,
    rows.map((row) => Object.fromEntries(header!.map((column, i) => [column, row[i]]))),
  ]));
}

const LATE = {
  ...ROOM,
  "elm/amendment.txt": contract("Second Amendment", {
    parties: "Elm Inc. and Fir LLC",
    body: "It amends the Haulage Agreement dated May 4, 2019.",
  }),
};

async function reported(files = LATE): Promise<TestRun> {
  const run = await TestRun.planned(files);
  await run.work();
  await run.ok("report");
  return run;
}

Deno.test("the workbook has each result of the CSV, with rulings, and the instruments to request", async () => {
  using run = await reported();
  await run.confirm(3, (form) => {
    const finding_id = run.row({ path: "alder/supply.txt", issue: "assignment" }).finding_id;
    form.findings = [{ finding_id, ruling: "present", band: "medium", note: "=SUM(A1)" }];
  });
  const sheets = await sheetsOf(run);
  assert.deepEqual(Object.keys(sheets), ["Summary", "At a glance", "Findings", "To request", "Standing", "Framework"]);
  assert.equal(sheets.Findings.length, run.json("coverage.json").results.expected);

  const supply = (issue: string) =>
    sheets.Findings.find((row) => row.Contract === "SUPPLY AGREEMENT" && row.Issue === issue);
  const { Result, Band, Quote, Ruling, Note, Finding, "Quote check": check } = supply("Assignment");
  assert.deepEqual([Result, Band, Ruling, Note], [
    "Present",
    "Medium",
    "Ruled present, medium by A. Tester",
    "=SUM(A1) (A. Tester)",
  ]);
  assert.deepEqual([Quote, check], [
    run.row({ path: "alder/supply.txt", issue: "assignment" }).quote,
    "Found in the text",
  ]);
  assert.match(Finding, /^The model's reading \(high\): /);
  assert.equal(supply("Governing law").Value, "Ohio");

  const glance = sheets["At a glance"].find((row) => row.Contract === "SUPPLY AGREEMENT");
  assert.deepEqual([glance.Date, glance["Governing law"], glance.Assignment], [
    new Date("2021-03-01"),
    "Ohio\nLow",
    "Medium · ruled",
  ]);
  assert.deepEqual(
    sheets["To request"].map((row) => [row["Missing instrument"], row.Date, row.File]),
    [["Haulage Agreement", new Date("2019-05-04"), "elm/amendment.txt"], [
      "Amendment No. 1",
      null,
      "elm/amendment.txt",
    ]],
  );
  assert.match(run.text(PATH), /This review is not complete/);
});

Deno.test("a new hold takes a unit's words out of every workbook in the run", async () => {
  using run = await reported();
  const workbooks = () => run.paths().filter((path) => path.endsWith(".xlsx")).map((path) => run.text(path)).join();
  assert.match(workbooks(), /Haulage/);
  await run.confirm(3, (form) => form.privilege = [{ document_id: run.id("elm/amendment.txt"), ruling: "privileged" }]);
  assert.doesNotMatch(workbooks(), /Haulage|Fir LLC|SECOND AMENDMENT/);
  const sheets = await sheetsOf(run);
  assert.deepEqual(sheets.Privilege, [{ File: "elm/amendment.txt", Ruling: "Privileged", By: "A. Tester" }]);
  assert.deepEqual(sheets["To request"], []);
});

Deno.test("verify makes the same workbook in any time zone, and finds one that was changed", async () => {
  using run = await reported(ROOM);
  for (const TZ of ["Pacific/Kiritimati", "America/Los_Angeles"]) {
    assert.equal((await spawn(["review", "verify", run.folder], { env: { TZ } }).done).code, 0);
  }
  Deno.writeFileSync(`${run.folder}/${PATH}`, new Uint8Array([0]), { append: true });
  const { code, stdout, stderr } = await run.try("verify");
  assert.equal(code, 1);
  assert.match(stdout + stderr, /findings\.xlsx is not what annals wrote/);
});

const AWKWARD = ["=1+1", "+1", "@A1", "#N/A", "007", "12.10", "1/2", "TRUE", "_x0041_", "<b>&amp;</b>", " é 契約 😀 "];
const awkward = (rows: string[]) =>
  xlsxOf([sheetOf({ name: "Texts", rows, columns: [{ header: "Text", width: 20, entry: (text) => text }] })]);

Deno.test("text stays text, and one too long for a cell says where the rest is", async () => {
  const { sheets: [sheet] } = await readXlsx(await awkward([...AWKWARD, "word ".repeat(9_000)]));
  const [, ...texts] = sheet!.rows.flat() as string[];
  assert.deepEqual(texts.slice(0, -1), AWKWARD);
  assert.deepEqual([texts.at(-1)!.length, texts.at(-1)!.endsWith("findings.csv]")], [32_767, true]);
});

Deno.test("LibreOffice reads each text as that text, under a filter", { ignore: office.ignore }, async () => {
  using folder = tempFolder();
  Deno.writeFileSync(`${folder.path}/texts.xlsx`, await awkward(AWKWARD));
  const convert = async (filter: string, name: string) => {
    const args = [
      `-env:UserInstallation=${pathToFileURL(folder.path)}/profile`,
      "--headless",
      "--convert-to",
      filter,
      "texts.xlsx",
    ];
    await new Deno.Command(office.path, { args, cwd: folder.path }).output();
    return Deno.readTextFileSync(`${folder.path}/${name}`);
  };
  // These settings put quotes around text, and around nothing else.
  const csv = await convert("csv:Text - txt - csv (StarCalc):44,34,76,1,,0,true", "texts.csv");
  assert.deepEqual(csv.trim().split(/\r?\n/), ["Text", ...AWKWARD].map((text) => `"${text}"`));
  assert.match(await convert("fods", "texts.fods"), /display-filter-buttons="true"/);
});
