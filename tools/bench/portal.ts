/** The portal with many products, and with a large table: publishing the next release, and visiting it in Chromium. */

import { existsSync } from "node:fs";
import { shellWord } from "../../lib/base/escape.ts";
import { charted, hosted, visiting } from "../testing/visitor.ts";
import { ANNALS, BENCH, linking, measure, megabytes, once, row, seconds, sh, table, type Timing } from "./measure.ts";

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

/** A folder with the catalog `before`. */
function manyProducts(): string {
  if (existsSync("portal-many.ready")) return "portal-many";
  const commands = ["mkdir portal-many", `${ANNALS} init portal-many/before`];
  const pairs = Array.from({ length: PRODUCTS }, (_, at) => `p${at} portal-in/${at}`);
  for (let at = 0; at < PRODUCTS; at++) writeProduct(`portal-in/${at}`, at, 11);
  for (let at = 0; at < PRODUCTS; at += SEALED_AT_ONCE) {
    commands.push(`${ANNALS} seal portal-many/before ${pairs.slice(at, at + SEALED_AT_ONCE).join(" ")}`);
  }
  Deno.writeTextFileSync("portal-many.sh", commands.join("\n"));
  return once("portal-many", "sh -e portal-many.sh");
}

/** A folder whose `catalog` has twelve editions of a table of 3 million rows, and whose `before` has eleven. */
function largeTable(): string {
  const seal = (edition: string): string => `${ANNALS} seal portal-large/catalog table portal-large/in/${edition}`;
  return once(
    "portal-large",
    [
      `python3 ${shellWord(BENCH)}make_revised_table.py portal-large/in`,
      `${ANNALS} init portal-large/catalog`,
      `for n in 01 02 03 04 05 06 07 08 09 10 11; do ${seal("$n")}; done`,
      linking("portal-large/catalog", "portal-large/before"),
      seal("12"),
      "rm -r portal-large/in",
    ].join("; "),
  );
}

/** A command that puts a folder's site, as it was before the next release, in `portal-site`. */
function freshSite(folder: string): string {
  // This does nothing unless the site is absent, or another release of annals made it.
  sh(`${ANNALS} publish ${folder}/before ${folder}/site ${PUBLISHING}`);
  return linking(`${folder}/site`, "portal-site");
}

/** Publishes five releases in turn, since copying so large a site for each would take far longer than they do. */
function publishingOne(folder: string): Timing {
  sh(`${freshSite(folder)}; ${linking(`${folder}/before`, "portal-catalog")}`);
  writeProduct("portal-in/next", 0, 12);
  const revise = `sed -i '$s/$/1/' portal-in/next/table.csv`;
  const prepare = `${revise}; ${ANNALS} seal portal-catalog p0 portal-in/next; sync`;
  return measure(`${ANNALS} publish portal-catalog portal-site ${PUBLISHING}`, { prepare });
}

function publishingLarge(folder: string): Timing {
  return measure(`${ANNALS} publish ${folder}/catalog portal-site ${PUBLISHING}`, {
    runs: 3,
    prepare: freshSite(folder),
  });
}

const cpu = ({ cpuSeconds = NaN }: Timing): string => seconds({ seconds: cpuSeconds, peakMb: 0 });

/** From asking for the front page in a new window until a search has drawn its result. The median of five visits. */
async function frontSeconds(): Promise<string> {
  const search = `new Promise((done) => {
    query.value = "indicator ${PRODUCTS - 1}";
    query.dispatchEvent(new Event("input"));
    requestAnimationFrame(() => setTimeout(() => done(performance.now())));
  })`;
  const timesMs: number[] = [];
  await using host = hosted("portal-site");
  await visiting(host, async (visit) => {
    while (timesMs.length < 5) {
      const page = await visit("index.html");
      timesMs.push(await page.evaluate<number>(search));
      await page.getByText("1 data set found").waitFor();
      await page.context().close();
    }
  });
  return seconds({ seconds: timesMs.sort((a, b) => a - b)[2]! / 1000, peakMb: 0 });
}

/** All that a first visit fetches until the chart shows a series, uncompressed: the page, its scripts and fonts too. */
async function chartMegabytes(): Promise<string> {
  await using host = hosted("portal-site");
  await visiting(host, async (visit) => {
    const page = await visit("data/table/index.html");
    await charted(page);
    await page.locator(".summary .figure").waitFor();
  });
  return `${(host.sent.reduce((sum, { bytes }) => sum + bytes, 0) / 1e6).toFixed(2)} MB`;
}

export async function portal(): Promise<void> {
  sh(`[ -e portal.key ] || ${ANNALS} keygen data.example.org portal.key`);
  const [many, large] = [manyProducts(), largeTable()];
  table("Portal", ["Work", "Result", "CPU", "Memory", "Target"]);
  const release = publishingOne(many);
  row("Publish one release among 7,000 products", seconds(release), cpu(release), megabytes(release), "2 s");
  row("Open their front page, and search it", await frontSeconds(), "", "", "1 s");
  const edition = publishingLarge(large);
  row(
    "Publish the twelfth edition of 3 million rows",
    seconds(edition),
    cpu(edition),
    megabytes(edition),
    "20 s, 1 GB",
  );
  row("Fetched until its chart shows a series", await chartMegabytes(), "", "", "5 MB");
}
