/** `diff --cells` and `revisions`, beside DuckDB and `qsv diff`. annals also checks the hash of every file. */

import { shellWord } from "../../lib/base/escape.ts";
import { ANNALS, measure, megabytes, once, row, seconds, sh, table, timeOnce, warming } from "./measure.ts";
import { COLUMNS, python, report } from "./targets.ts";

const DUCKDB = python("baseline_tables.py");
const SERIES = "--where REF_AREA=A0007 --where INDICATOR=IND_07";

/** A folder with a folder for each edition, and beside it the catalog NAME-catalog, whose product is `t`. */
function editions(name: string, make: string): string {
  once(name, make);
  const seal = `for edition in ${name}/*/; do ${ANNALS} seal ${name}-catalog t $edition; done`;
  once(`${name}-catalog`, `${ANNALS} init ${name}-catalog; ${seal}`);
  sh(warming(`${name} ${name}-catalog`));
  return name;
}

const revised = (name: string, flags = ""): string =>
  editions(name, `${python("make_revised_table.py")} ${name} ${flags}`);

/** The first two editions of `from`, as DuckDB writes them again. */
function rewritten(name: string, { from, file, query }: { from: string; file: string; query: string }): string {
  const copy = (edition: string): string => {
    const sql =
      `CREATE VIEW t AS FROM read_csv('${from}/${edition}/data.csv', all_varchar = true, quote = '"'); ${query}`;
    return `mkdir -p ${name}/${edition}; duckdb -c ${shellWord(sql.replace("OUT", `'${name}/${edition}/${file}'`))}`;
  };
  return editions(name, `${copy("01")}; ${copy("02")}`);
}

const cells = (name: string, file = "data.csv"): string => `${ANNALS} diff ${name}-catalog t --cells ${file}`;
const revisions = (name: string, flags = "-o out.csv"): string => `${ANNALS} revisions ${name}-catalog t ${flags}`;
const lastTwo = (name: string): string => sh(`ls ${name}/*/data.csv | tail -2`).replace("\n", " ");

/** The rows that have targets. */
export function tables(): void {
  const plain = revised("revised");
  const duckDiff = (name: string) => measure(`${DUCKDB} diff ${lastTwo(name)} out.csv`, { runs: 3 });
  const duckRevisions = (name: string, job = "revisions") => measure(`${DUCKDB} ${job} ${name} out.csv`, { runs: 2 });
  // Like its peers, annals writes a file.
  const cellsToFile = (name: string) => measure(`${cells(name)} > out.csv`, { runs: 3 });
  table("Tables: 3 million rows, 110 MB an edition", COLUMNS);
  const qsv = measure(`qsv diff -k 1,2,3 ${lastTwo(plain)} -o out.csv`, { runs: 3 });
  report("`diff --cells`", cellsToFile(plain), ["DuckDB", duckDiff(plain), 1 / 3], ["`qsv diff`", qsv, 1 / 3]);
  report("`revisions` of 12 editions", measure(revisions(plain), { runs: 2 }), ["DuckDB", duckRevisions(plain), 1 / 3]);
  const series = measure(revisions(plain, `${SERIES} -o out.csv`), { runs: 3 });
  report("`revisions` of one series", series, ["DuckDB", duckRevisions(plain, "one"), 1 / 3]);
  for (const [name, flag, atMost] of [["shuffled", "--shuffle", 1], ["rebased", "--rebase-at 3", 2]] as const) {
    revised(name, `${flag} --editions 3`);
    report(`\`diff --cells\`, ${name}`, cellsToFile(name), ["DuckDB", duckDiff(name), atMost]);
    const ours = measure(revisions(name), { runs: 2 });
    report(`\`revisions\` of 3 editions, ${name}`, ours, ["DuckDB", duckRevisions(name), atMost]);
  }
}

/** Other shapes, sizes and places, each timed once. */
export async function tableShapes(): Promise<void> {
  const from = revised("revised");
  table("Tables of other shapes", ["Work", "annals", "Memory"]);
  const time = async (work: string, command: string): Promise<void> => {
    const timing = await timeOnce(command);
    row(work, seconds(timing), megabytes(timing));
  };
  const both = async (shape: string, name: string, file?: string): Promise<void> => {
    await time(`\`diff --cells\`, ${shape}`, cells(name, file));
    await time(`\`revisions\`, ${shape}`, revisions(name));
  };
  await time("`revisions` of 12 editions, to Parquet", revisions(from, "-o out.parquet"));
  const file = "data.csv";
  await both("every cell quoted", rewritten("quoted", { from, file, query: "COPY t TO OUT (FORCE_QUOTE *)" }));
  const figures = Array.from({ length: 497 }, (_, at) => `OBS_VALUE AS v${at}`).join(", ");
  const wide = `COPY (SELECT REF_AREA, INDICATOR, TIME_PERIOD, ${figures} FROM t WHERE REF_AREA < 'A0002') TO OUT`;
  await both("500 columns", rewritten("wide", { from, file, query: wide }));
  await both("Parquet", rewritten("parquet", { from, file: "data.parquet", query: "COPY t TO OUT" }), "data.parquet");
  const ninefold = (edition: string): string =>
    `mkdir -p large/${edition}; { head -1 ${from}/01/${file}; for n in 1 2 3 4 5 6 7 8 9; do ` +
    `sed "1d; s/^M,A/M,$n/" ${from}/${edition}/${file}; done; } > large/${edition}/${file}`;
  await both("1 GB", editions("large", `${ninefold("01")}; ${ninefold("02")}`));

  const dated =
    `n=0; for edition in many/*/; do n=$((n + 1)); cp $edition/${file} dated/data_$(date -d "2020-01-01 +$n days" +%F).csv; done`;
  once("many", `${python("make_revised_table.py")} many --series 5 --months 24 --editions 1000`);
  once("dated", `mkdir dated; ${dated}`);
  once("many-catalog", `${ANNALS} init many-catalog; ${ANNALS} import many-catalog t dated/*`);
  await time("`revisions`, 1,000 small editions", revisions("many"));

  const prune = (year: number): string =>
    `ANNALS_NOW=${year}-01-01T00:00:00Z ${ANNALS} prune archived-catalog --retire-after 1s`;
  const pack = `${ANNALS} config archived-catalog archive on; ${prune(2090)}; ${prune(2091)}; ${prune(2092)}`;
  once("archived-catalog", `cp -al ${from}-catalog archived-catalog; rm -f archived-catalog/LOCK; ${pack}`);
  await both("archived", "archived");

  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const path = decodeURIComponent(new URL(request.url).pathname);
    const served = await Deno.open(`.${path}`).catch(() => null);
    const headers = served ? { "content-length": String(served.statSync().size) } : undefined;
    return new Response(served?.readable, { status: served ? 200 : 404, headers });
  });
  try {
    await both("from a URL", `http://127.0.0.1:${server.addr.port}/${from}`);
  } finally {
    await server.shutdown();
  }
}
