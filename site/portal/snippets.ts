/** Lines to copy, which read a product in pandas, R, DuckDB or annals. Every name in them stays a string. */

import { shellWord } from "../../lib/base/escape.ts";
import type { Edition, Portal, Product, TableView } from "./model.ts";
import { editionsCsvPath, encodePath, revisionsPath } from "./paths.ts";
import { DAY_MS } from "./periods.ts";

/** Stands for the address of a site that was given none. The page's script puts the real one in its place. */
export const NO_ADDRESS = "https://SITE/";

/** Longer settings are written once, above the lines that use them. */
const MAX_SETTINGS_LENGTH = 40;

/** What the lines are about. */
interface Subject {
  table: TableView;
  dataUrl: string;
  editionsUrl: string;
  revisionsUrl: string | null;
  /** A day at whose end the table was live. */
  day: string;
  /** The columns of codes, such as `01`, which must not be read as numbers. */
  codes: string[];
  /** Without one, the links in the list of editions are relative to that list. */
  hasAddress: boolean;
}

/** JSON's strings are Python's and R's too. */
const quoted = (text: string): string => JSON.stringify(text);
const sql = (text: string): string => `'${text.replaceAll("'", "''")}'`;
const options = (all: (string | false | undefined)[]): string => all.filter(Boolean).map((one) => `, ${one}`).join("");
const namesOf = ({ columns }: TableView, quote: typeof sql): string =>
  columns.map(({ name }) => quote(name)).join(", ");
const lines = (all: (string | false | null)[]): string => all.filter((line) => typeof line === "string").join("\n");

function encodingOf({ syntax }: TableView): string | undefined {
  return syntax.encoding && !/^utf-?8/i.test(syntax.encoding) ? syntax.encoding : undefined;
}

function pandas({ table, dataUrl, editionsUrl, day, codes, hasAddress }: Subject): string {
  const { format, delimiter, decimal, skipLines, hasHeader, missing } = table.syntax;
  const encoding = encodingOf(table);
  const settings = options([
    delimiter !== "," && `sep=${quoted(delimiter)}`,
    decimal !== "." && `decimal=${quoted(decimal)}`,
    encoding && `encoding=${quoted(encoding)}`,
    missing.some((text) => text !== "NA") && `na_values=[${missing.map(quoted).join(", ")}]`,
    skipLines > 0 && `skiprows=${skipLines}`,
    !hasHeader && `names=[${namesOf(table, quoted)}]`,
    codes.length > 0 && `dtype={${codes.map((name) => `${quoted(name)}: str`).join(", ")}}`,
  ]);
  const isLong = format === "csv" && settings.length > MAX_SETTINGS_LENGTH;
  const read = (url: string): string =>
    format === "parquet" ? `pd.read_parquet(${url})` : `pd.read_csv(${url}${isLong ? ", **options" : settings})`;
  return lines([
    "import pandas as pd",
    isLong && `\noptions = dict(${settings.slice(2)})`,
    "",
    "# The current edition",
    `data = ${read(quoted(dataUrl))}`,
    "",
    "# The table as it stood at the end of a day",
    `when, file = "${day}T23:59:59Z", ${quoted(table.file)}`,
    `editions = pd.read_csv(${quoted(editionsUrl)}, dtype=str).fillna("")`,
    `live = editions.query("path == @file and live_from <= @when and (live_to == '' or live_to > @when)")`,
    `then = ${read(hasAddress ? "live.url.iloc[0]" : `live.url.iloc[0].replace("../../", "${NO_ADDRESS}")`)}`,
  ]);
}

function r({ table, dataUrl, editionsUrl, day, codes, hasAddress }: Subject): string {
  const { format, delimiter, decimal, skipLines, hasHeader, missing } = table.syntax;
  const encoding = encodingOf(table);
  const settings = options([
    delimiter !== "," && `sep = ${quoted(delimiter)}`,
    decimal !== "." && `dec = ${quoted(decimal)}`,
    encoding && `fileEncoding = ${quoted(encoding)}`,
    missing.some((text) => text !== "NA") && `na.strings = c(${missing.map(quoted).join(", ")})`,
    skipLines > 0 && `skip = ${skipLines}`,
    !hasHeader && `header = FALSE, col.names = c(${namesOf(table, quoted)})`,
    table.columns.some(({ name }) => !/^[a-z][\w.]*$/i.test(name)) && "check.names = FALSE",
    codes.length > 0 && `colClasses = c(${codes.map((name) => `${quoted(name)} = "character"`).join(", ")})`,
  ]);
  const call = (url: string): string => {
    if (format === "parquet") return `arrow::read_parquet(${url})`;
    return `read.csv(${/\.gz$/i.test(table.file) ? `gzcon(url(${url}), text = TRUE)` : url}${settings})`;
  };
  const isLong = format === "csv" && settings.length > MAX_SETTINGS_LENGTH;
  const read = (url: string): string => isLong ? `read(${url})` : call(url);
  return lines([
    isLong && `read <- function(address) ${call("address")}\n`,
    "# The current edition",
    `data <- ${read(quoted(dataUrl))}`,
    "",
    "# The table as it stood at the end of a day",
    `when <- "${day}T23:59:59Z"`,
    `editions <- read.csv(${quoted(editionsUrl)}, colClasses = "character")`,
    `live <- subset(editions, path == ${quoted(table.file)} & live_from <= when & (live_to == "" | live_to > when))`,
    `then <- ${read(hasAddress ? "live$url" : `sub("../../", "${NO_ADDRESS}", live$url, fixed = TRUE)`)}`,
  ]);
}

function duckdb({ table, dataUrl, revisionsUrl, day }: Subject): string {
  const { format, delimiter, decimal, skipLines, hasHeader, missing } = table.syntax;
  const encoding = encodingOf(table)?.replace(/^(iso-8859-1|latin1)$/i, "latin-1");
  const settings = options([
    delimiter !== "," && `delim = ${sql(delimiter === "\t" ? "\\t" : delimiter)}`,
    decimal !== "." && `decimal_separator = ${sql(decimal)}`,
    encoding && `encoding = ${sql(encoding)}`,
    skipLines > 0 && `skip = ${skipLines}`,
    !hasHeader && `header = false, names = [${namesOf(table, sql)}], null_padding = true`,
    missing.length > 0 && `nullstr = [${["", ...missing].map(sql).join(", ")}]`,
  ]);
  const instant = `TIMESTAMPTZ '${day} 23:59:59.999999+00'`;
  return lines([
    "-- The current edition",
    `SELECT * FROM ${format === "parquet" ? `read_parquet(${sql(dataUrl)})` : `read_csv(${sql(dataUrl)}${settings})`};`,
    ...revisionsUrl === null ? [] : [
      "",
      "-- The table as it stood at the end of a day",
      `SELECT * FROM read_parquet(${sql(revisionsUrl)})`,
      `WHERE valid_from <= ${instant}`,
      `  AND (valid_to IS NULL OR valid_to > ${instant});`,
    ],
  ]);
}

function command({ url, verifierKey }: Portal, name: string, operands: string[], flags: string[] = []): string {
  const all = verifierKey ? [...flags, "--verifier", verifierKey] : flags;
  const site = url ?? NO_ADDRESS;
  const words = operands.some((word) => word.startsWith("-"))
    ? [site, ...all, "--", ...operands]
    : [site, ...operands, ...all];
  return `annals ${name} ${words.map(shellWord).join(" ")}`;
}

/** The command that fetches one edition, and checks each file. */
export const fetchCommand = (portal: Portal, { productId, id }: Edition): string =>
  command(portal, "get", [`${productId}@${id}`], ["-o", "data"]);

/** The day before the current edition came out, if the same files and columns were live then, or else its own day. */
function exampleDay({ current, editions }: Product): string {
  const start = Math.floor(Date.parse(current.live.at(-1)?.from ?? "1970-01-01") / DAY_MS) * DAY_MS;
  const before = editions.find(({ id }) => id === current.previous?.id);
  const wasLive = before?.live.some(({ from, until }) =>
    Date.parse(from) < start && Date.parse(until ?? from) >= start
  );
  const { files, tables = [] } = current.changes ?? {};
  const isAlike = files?.added === 0 &&
    tables.every((one) => one.columnsAdded.length + one.columnsRemoved.length === 0);
  return new Date(wasLive && isAlike ? start - DAY_MS : start).toISOString().slice(0, 10);
}

/** Each program's name, and its lines. They read the product's first table, if it has one. */
export function snippetsOf(portal: Portal, product: Product): [program: string, lines: string][] {
  const { id, current, tables: [table] } = product;
  const at = (path: string): string => (portal.url ?? NO_ADDRESS) + encodePath(path);
  const file = current.files.find(({ name }) => name === table?.file);
  const path = file?.latestPath ?? file?.path;
  const day = exampleDay(product);
  const annals = lines([
    "# The current edition, with each file checked",
    command(portal, "get", [id], ["-o", "data"]),
    "",
    "# The edition that was live at the end of a day",
    command(portal, "get", [id], ["--at", day, "-o", "then"]),
    ...table?.revisions
      ? ["", "# Every value that each row has had", command(portal, "revisions", [id, table.file], ["-o", "all.csv"])]
      : [],
  ]);
  if (!table || !path) return [["annals", annals]];
  const subject: Subject = {
    table,
    dataUrl: at(path),
    editionsUrl: at(editionsCsvPath(id)),
    revisionsUrl: table.revisions && at(revisionsPath(id, table.file)),
    day,
    hasAddress: portal.url !== null,
    codes: table.columns.filter(({ type }, place) =>
      type === "string" && table.rows.some((cells) => /^\d+$/.test(cells[place] ?? ""))
    ).map(({ name }) => name),
  };
  return [["pandas", pandas(subject)], ["R", r(subject)], ["DuckDB", duckdb(subject)], ["annals", annals]];
}
