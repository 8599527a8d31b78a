/** Publishing with the portal: one release among many products, and the next edition of a large table. */

import { shellWord } from "../../lib/base/escape.ts";
import { ANNALS, BENCH, linking, measure, megabytes, once, row, seconds, sh, table } from "./measure.ts";

const PRODUCTS = 7_000;
const SEALED_AT_ONCE = 500;
const PUBLISHING = "--key portal.key --url https://data.example.org/";

/** One edition of one small product, with a descriptor. */
function writeProduct(folder: string, at: number, months: number): void {
  const rows = Array.from(
    { length: months },
    (_, month) => `2024-${String(month + 1).padStart(2, "0")},${at + month / 4}\n`,
  );
  const fields = [{ name: "month", type: "yearmonth" }, { name: "value", type: "number" }];
  const descriptor = {
    name: `table-${at}`,
    title: `Monthly indicator ${at}`,
    description: `The monthly values of indicator ${at}, as they are reported by the regional offices.`,
    licenses: [{ name: "CC-BY-4.0" }],
    resources: [{ name: "table", path: "table.csv", schema: { fields, primaryKey: ["month"] } }],
  };
  Deno.mkdirSync(folder, { recursive: true });
  Deno.writeTextFileSync(`${folder}/table.csv`, `month,value\n${rows.join("")}`);
  Deno.writeTextFileSync(`${folder}/datapackage.json`, JSON.stringify(descriptor));
}

/** A folder whose `catalog` is one release ahead of its `site`. */
function manyProducts(): string {
  const commands = ["mkdir portal-many", `${ANNALS} init portal-many/catalog`];
  const pairs = Array.from({ length: PRODUCTS }, (_, at) => `p${at} portal-in/${at}`);
  for (let at = 0; at < PRODUCTS; at++) writeProduct(`portal-in/${at}`, at, 11);
  for (let at = 0; at < PRODUCTS; at += SEALED_AT_ONCE) {
    commands.push(`${ANNALS} seal portal-many/catalog ${pairs.slice(at, at + SEALED_AT_ONCE).join(" ")}`);
  }
  writeProduct("portal-in/next", 0, 12);
  commands.push(`${ANNALS} publish portal-many/catalog portal-many/site ${PUBLISHING}`);
  commands.push(`${ANNALS} seal portal-many/catalog p0 portal-in/next`);
  Deno.writeTextFileSync("portal-many.sh", commands.join("\n"));
  return once("portal-many", "sh -e portal-many.sh");
}

/** The same, for the twelfth edition of a table of 3 million rows. */
function largeTable(): string {
  const seal = (edition: string): string => `${ANNALS} seal portal-large/catalog table portal-large/in/${edition}`;
  return once(
    "portal-large",
    [
      `python3 ${shellWord(BENCH)}make_revised_table.py portal-large/in`,
      `${ANNALS} init portal-large/catalog`,
      `for n in 01 02 03 04 05 06 07 08 09 10 11; do ${seal("$n")}; done`,
      `${ANNALS} publish portal-large/catalog portal-large/site ${PUBLISHING}`,
      seal("12"),
      "rm -r portal-large/in",
    ].join("; "),
  );
}

export function portal(): void {
  sh(`[ -e portal.key ] || ${ANNALS} keygen data.example.org portal.key`);
  const cases = [
    ["One release among 7,000 products", manyProducts(), "2 s"],
    ["The twelfth edition of 3 million rows", largeTable(), "20 s, 1 GB"],
  ] as const;
  table("Portal", ["Publishing", "Time", "Memory", "Target"]);
  for (const [name, folder, target] of cases) {
    const prepare = linking(`${folder}/site`, "portal-site");
    const timing = measure(`${ANNALS} publish ${folder}/catalog portal-site ${PUBLISHING}`, { runs: 3, prepare });
    row(name, seconds(timing), megabytes(timing), target);
  }
}
