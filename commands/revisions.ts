import { toBytes } from "../lib/base/bytes.ts";
import { counted } from "../lib/base/counted.ts";
import { usage } from "../lib/base/errors.ts";
import { writeLocal } from "../lib/base/local.ts";
import { editionName, shortId } from "../lib/format/edition_id.ts";
import type { Condition } from "../tables/filter.ts";
import { keyText } from "../tables/keys.ts";
import { csvLine, revisionsCsv } from "../tables/revision_rows.ts";
import type { Revisions } from "../tables/revisions.ts";
import { type Grid, gridOf, meanRevisions, triangleOf } from "../tables/triangle.ts";
import { revisionsOf } from "../tables/vintages.ts";
import { shortCell } from "../tables/warnings.ts";
import { observerOf } from "./cli/catalog.ts";
import type { Call, Outcome } from "./cli/command.ts";
import { historyOf } from "./cli/reading.ts";
import { tableFlags } from "./cli/tables.ts";

const MAX_SHOWN_ROWS = 200;

/** Lists each value that the rows of a table have had, and when. */
export async function run(call: Call): Promise<Outcome | void> {
  const { out } = call;
  const output = call.text("output");
  if (output !== undefined && !/\.(csv|parquet)$|^\/dev\//i.test(output)) {
    throw usage(`Cannot tell the format of ${output}: its name must end in .csv or .parquet`);
  }
  const wanted = { productId: call.arg(1), path: call.args[2], where: call.texts("where").map(conditionOf) };
  const flags = tableFlags(call);
  const { path, revisions } = await revisionsOf(await historyOf(call), { ...observerOf(call), ...wanted, ...flags });
  try {
    const column = call.text("triangle");
    const triangle = column === undefined ? null : triangleOf(revisions, column);
    const about = aboutOf(path, revisions);
    if (output !== undefined) await writeLocal(output, () => contentOf(output, revisions, triangle));

    if (call.has("json")) await printJson(call, about, output === undefined ? triangle ?? gridOf(revisions) : null);
    else if (output !== undefined) out.line(`Wrote ${output}: ${headline(about, revisions)}`);
    else if (call.host.stdout.isTerminal) await printTable(call, revisions, { about, triangle });
    else {
      out.warn(`annals: ${headline(about, revisions)}`);
      await out.document(contentOf("", revisions, triangle));
    }
    for (const notice of about.notices) out.warn(`annals: ${notice}`);
    if (revisions.count === 0 && wanted.where.length > 0) {
      out.warn(`annals: no row has ${call.texts("where").join(" and ")}. Case and spaces must be the same.`);
    }
    for (const { edition, label, from, until, why } of revisions.gaps) {
      const span = until === null ? `from ${from} on` : `from ${from} to ${until}`;
      out.warn(`annals: there is a gap ${span}, when ${editionName({ edition_id: edition, label })} was live. ${why}`);
    }
    if (revisions.gaps.some(({ isDamage }) => isDamage)) return "damaged";
  } finally {
    revisions.close();
  }
}

function conditionOf(text: string): Condition {
  const at = text.indexOf("=");
  if (at < 1) throw usage(`Cannot read --where ${JSON.stringify(text)}: write COLUMN=VALUE`);
  return [text.slice(0, at), text.slice(at + 1)];
}

/** What `--json` says besides the rows. */
interface About {
  path: string;
  key: string[];
  key_source: string;
  columns_ignored: string[];
  editions: number;
  editions_imported: number;
  stretches: number;
  gaps: object[];
  notices: string[];
}

function aboutOf(path: string, { key, steps, gaps, stretches, drift }: Revisions): About {
  const vintages = steps.flatMap(({ vintage }) => vintage ?? []);
  return {
    path,
    key: key.columns,
    key_source: key.source,
    columns_ignored: [...stretches.ignored],
    editions: new Set(vintages.map(({ edition }) => edition)).size,
    editions_imported: vintages.filter(({ imported }) => imported).length,
    stretches: stretches.count,
    gaps: gaps.map(({ isDamage, ...gap }) => ({ ...gap, damaged: isDamage })),
    notices: [...drift.notices],
  };
}

function headline(about: About, { key }: Revisions): string {
  const { path, editions, editions_imported: imported, columns_ignored: ignored, stretches } = about;
  return [
    `${path} has ${counted(stretches, "row")} over ${counted(editions, "edition")}. Key: ${keyText(key)}.`,
    ...imported > 0 ? [`The dates of ${counted(imported, "edition")} were imported.`] : [],
    ...ignored.length > 0 ? [`Ignored, since it only numbers the rows: ${ignored.join(", ")}.`] : [],
  ].join(" ");
}

async function* contentOf(
  name: string,
  revisions: Revisions,
  triangle: Grid | null,
): AsyncGenerator<Uint8Array> {
  if (!/\.parquet$/i.test(name)) return yield* triangle ? gridCsv(triangle) : revisionsCsv(revisions);
  const { gridParquet, revisionsParquet } = await import("../tables/parquet_writer.ts");
  yield* triangle ? gridParquet(triangle) : revisionsParquet(revisions);
}

async function* gridCsv({ header, groups }: Grid): AsyncGenerator<Uint8Array> {
  yield toBytes(csvLine(header));
  for await (const rows of groups) yield toBytes(rows.map(csvLine).join(""));
}

/** One object, written piece by piece, since the rows may be more than memory holds. */
async function printJson({ out }: Call, about: About, grid: Grid | null): Promise<void> {
  if (!grid) return out.json(about);
  out.piece(`${JSON.stringify({ ...about, columns: grid.header }).slice(0, -1)},"rows":[`);
  let comma = "";
  for await (const rows of grid.groups) {
    out.piece(comma + JSON.stringify(rows).slice(1, -1));
    if (out.readerGone) return;
    comma = ",";
  }
  out.line("]}");
}

async function printTable(
  call: Call,
  revisions: Revisions,
  { about, triangle }: { about: About; triangle: Grid | null },
): Promise<void> {
  const { out } = call;
  const { header, groups } = triangle ?? gridOf(revisions);
  let rows: string[][] = [];
  for await (const group of groups) {
    rows = rows.concat(group.slice(0, MAX_SHOWN_ROWS + 1 - rows.length));
    if (rows.length > MAX_SHOWN_ROWS) break;
  }
  const first = triangle ? Infinity : revisions.columns.length;
  const readable = (cell: string, at: number): string =>
    at === first + 2
      ? shortId(cell)
      : at === first || at === first + 1
      ? cell.replace(/\.\d+Z$/, "Z")
      : shortCell(cell);
  out.line(headline(about, revisions));
  out.table([header, ...rows.slice(0, MAX_SHOWN_ROWS).map((row) => row.map(readable))]);
  if (rows.length > MAX_SHOWN_ROWS) {
    out.line(`These are the first ${MAX_SHOWN_ROWS} rows. --where picks a series, and -o writes them all.`);
  }
  const column = call.text("triangle");
  const rounded = (value: number): number => Number(value.toPrecision(4));
  for (const mean of await meanRevisions(revisions, column === undefined ? revisions.figureColumns : [column])) {
    out.line(
      `${mean.column}, from first to latest, over ${counted(mean.figures, "figure")}: ` +
        `mean revision ${rounded(mean.mean)}, mean absolute revision ${rounded(mean.mean_absolute)}`,
    );
  }
}
