import { counted } from "../lib/base/counted.ts";
import type { Version } from "../lib/chain/timeline.ts";
import { sealReasonIn } from "../lib/format/leaf.ts";
import { shortName } from "../lib/format/paths.ts";
import type { HistoryRecord } from "../lib/format/record.ts";
import { selectRecords } from "../lib/read/chain.ts";
import { stateChanges } from "../lib/read/changes.ts";
import { Labeller } from "../lib/read/labeller.ts";
import { NoVersions } from "../lib/chain/objects.ts";
import { whenFlag } from "./cli/catalog.ts";
import type { Call } from "./cli/command.ts";
import { printChanges, sideEffect, timeText } from "./cli/print.ts";
import { historyOf } from "./cli/reading.ts";
import { annotatedRecords } from "./log_json.ts";

/** Lists versions, newest first. */
export async function run(call: Call): Promise<void> {
  const { out } = call;
  const query = {
    since: whenFlag(call, "since"),
    until: whenFlag(call, "until"),
    productId: call.text("product"),
    limit: call.count("limit"),
  };
  const history = await historyOf(call).catch((error) => {
    if (error instanceof NoVersions) return null;
    throw error;
  });
  if (!history) return;
  if (call.has("json")) {
    for await (const text of annotatedRecords(history, query)) {
      out.line(text);
      if (out.readerGone) return;
    }
    return;
  }
  const labeller = new Labeller(history.store, history);
  for await (const [version, record] of selectRecords(history, query)) {
    await printVersion(call, { version, record, labeller });
    if (out.readerGone) return;
  }
}

/** A version that changes more editions than this is cut short, unless the log is for one product. */
const MAX_ROWS = 12;

async function printVersion(
  call: Call,
  { version, record, labeller }: { version: Version; record: HistoryRecord; labeller: Labeller },
): Promise<void> {
  const { out } = call;
  const { actor, reason } = record.event;
  const heading = [
    shortName(version),
    timeText(record.created_at),
    sideEffect(record),
    actor,
    reason,
    version.lost && "(lost in a restore)",
  ];
  out.line(heading.filter(Boolean).join("  "));

  const productId = call.text("product");
  const changes = stateChanges(record).filter(({ product_id }) => productId === undefined || product_id === productId);
  const shown = productId === undefined && changes.length > MAX_ROWS ? changes.slice(0, MAX_ROWS - 1) : changes;
  const rows = await labeller.label(record, shown);
  printChanges(
    out,
    rows.map((row) => ({ ...row, notes: row.from === null ? row.entry && sealReasonIn(row.entry) : null })),
  );
  if (shown.length < changes.length) out.line(`  and ${counted(changes.length - shown.length, "more edition")}`);
}
