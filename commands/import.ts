import { counted, sizeText } from "../lib/base/counted.ts";
import { usage } from "../lib/base/errors.ts";
import { isUrl } from "../lib/base/location.ts";
import { shortName } from "../lib/format/paths.ts";
import { isWhen, parseWhen } from "../lib/read/when.ts";
import { type ImportedEdition, importPast, type ImportResult } from "../lib/write/import.ts";
import type { PastEdition } from "../lib/write/import_plan.ts";
import { observerOf, storeOf, writeOptionsOf } from "./cli/catalog.ts";
import type { Call } from "./cli/command.ts";
import { committedJson, timeText } from "./cli/print.ts";

/** A run lists this many editions at each end. A dry run lists them all. */
const SHOWN_AT_EACH_END = 3;

/** Imports a product's past. */
export async function run(call: Call): Promise<void> {
  const untilUs = untilOf(call);
  const store = await storeOf(call);
  const past = await pastOf(call, untilUs);
  try {
    const editions = past.editions.filter(({ liveFromUs }) => liveFromUs <= untilUs);
    if (editions.length === 0) throw usage(`Cannot run "import": every edition is dated after ${call.text("until")}`);
    const result = await importPast(store, {
      ...writeOptionsOf(call),
      productId: call.arg(1),
      editions,
      alreadyPublic: call.has("already-public"),
      force: call.has("force"),
    });
    print(call, result);
  } finally {
    await past.close?.();
  }
}

function untilOf(call: Call): number {
  const text = call.text("until");
  if (text === undefined) return Infinity;
  const when = isWhen(text) ? parseWhen(text) : null;
  if (when && "endUs" in when) return when.endUs;
  throw usage(`Cannot use --until: it must be like 2026-03-31 or 2026-03-31T08:30:00Z, received "${text}"`);
}

async function pastOf(call: Call, untilUs: number): Promise<{ editions: PastEdition[]; close?(): Promise<void> }> {
  const [git, list, tags, paths] = [call.text("git"), call.text("list"), call.text("tags"), call.args.slice(2)];
  if ([git !== undefined, list !== undefined, paths.length > 0].filter(Boolean).length !== 1) {
    throw usage('Cannot run "import": give one of --git PATH, --list FILE, or paths with dates in their names');
  }
  if (tags !== undefined && git === undefined) throw usage('Cannot run "import": --tags goes with --git');
  if (git !== undefined && (isUrl(git) || /^git@.*:/.test(git))) {
    throw usage('Cannot import from a URL: run "git clone" first, and give --git the folder that it makes');
  }
  const filters = { exclude: call.texts("exclude"), include: call.texts("include") };
  const options = { ...observerOf(call), ...filters, productId: call.arg(1) };
  if (git !== undefined) {
    return await (await import("../importers/git.ts")).pastFromGit(git, { ...options, tags, untilUs });
  }
  if (list !== undefined) {
    return {
      editions: await (await import("../importers/list.ts")).pastFromList(list, {
        ...options,
        encoding: call.text("encoding"),
      }),
    };
  }
  return { editions: (await import("../importers/dated_files.ts")).pastFromNames(paths, options) };
}

function print(call: Call, { committed, editions, known }: ImportResult): void {
  const { out } = call;
  const [productId, isDry] = [call.arg(1), call.has("dry-run")];
  if (call.has("json")) {
    const made = {
      committed: committed !== null,
      ...isDry && { dry_run: true },
      ...committed && committedJson(committed),
    };
    return out.json({ ...made, product_id: productId, editions, known });
  }
  if (editions.length === 0) {
    return out.line(`Nothing to do: ${productId} has ${counted(known, "edition")} of this past already.`);
  }
  const what = `${counted(editions.length, "edition")} of ${productId}${
    known > 0 ? `, which had ${known} already` : ""
  }`;
  out.line(committed ? `Version ${shortName(committed.record)}: imported ${what}` : `Would import ${what}:`);
  const rows = editions.map(rowOf);
  const between = rows.length - 2 * SHOWN_AT_EACH_END;
  if (!isDry && between > 1) rows.splice(SHOWN_AT_EACH_END, between, [`  and ${between} more`]);
  out.table(rows);
}

function rowOf({ label, live_from, state, files, size_bytes, commit, reason }: ImportedEdition): string[] {
  const notes = [commit?.slice(0, 8), reason].filter(Boolean).join(" ");
  return [`  ${label}`, `from ${timeText(live_from)}`, state, counted(files, "file"), sizeText(size_bytes), notes];
}
