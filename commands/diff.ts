import { counted } from "../lib/base/counted.ts";
import { usage } from "../lib/base/errors.ts";
import { byCodePoint } from "../lib/format/json.ts";
import type { EditionId } from "../lib/format/manifest.ts";
import { shortName, type VersionId } from "../lib/format/paths.ts";
import { RETIRED_STATE } from "../lib/format/record.ts";
import { PRODUCTS, RETIRED } from "../lib/format/root.ts";
import { compare, type Comparison, editionKey } from "../lib/read/changes.ts";
import { isWhen, parseWhen, type When } from "../lib/read/when.ts";
import type { History } from "../lib/read/history.ts";
import type { Call, Outcome } from "./cli/command.ts";
import { printChanges } from "./cli/print.ts";
import { historyOf, type Moment, momentOf } from "./cli/reading.ts";

/** Compares two versions of the catalog, or an edition with another or with a folder. */
export async function run(call: Call): Promise<Outcome | void> {
  const [from, to] = [call.arg(1), call.args[2]];
  const history = await historyOf(call);
  const isEdition = from.includes("@") || history.head.root().block(PRODUCTS).get(from);
  if (to === undefined && !isEdition && isWhen(from)) {
    throw usage(`Cannot run "diff": name a version to compare ${from} with`);
  }
  if (to === undefined || (isEdition && !(isWhen(from) && isWhen(to)))) {
    return await (await import("./diff_files.ts")).run(call, history);
  }
  const misplaced = ["cells", "key", "encoding", "strict"].find((flag) => call.has(flag));
  if (misplaced) {
    throw usage(`Cannot run "diff": --${misplaced} is for tables, so name a product, as in cpi@2026-02 cpi`);
  }
  if (call.has("lines") || call.has("at")) {
    throw usage('Cannot run "diff": --lines and --at compare editions, so name a product, as in cpi@2026-02 cpi@live');
  }
  await versions(call, history, [parseWhen(from), parseWhen(to)]);
}

async function versions(call: Call, history: History, [from, to]: [When, When]): Promise<void> {
  const { out } = call;
  const [before, after] = [await momentOf(history, from), await momentOf(history, to)];
  const recorded = before.snapshot && after.snapshot && await compare(before.snapshot, after.snapshot);
  const imported = before.past.editions.length + after.past.editions.length > 0;
  const changes = recorded && !imported ? recorded.changes : await changesBetween(before, after);
  const comparison = { embargo: null, extensions_changed: false, ...recorded, changes };
  if (call.has("json")) {
    const idOf = ({ snapshot }: Moment): VersionId | null =>
      snapshot && { restore_epoch: snapshot.id.restore_epoch, seq: snapshot.id.seq };
    return out.json({ from: idOf(before), to: idOf(after), ...comparison, ...imported && { imported } });
  }

  const span = recorded && !imported
    ? `version ${shortName(recorded.from)} to ${shortName(recorded.to)}`
    : `${from.text} to ${to.text}, by imported dates`;
  out.line(`From ${span}: ${counted(changes.length, "edition")} changed state`);
  printChanges(out, changes);
  if (comparison.embargo) out.line(`The embargo went ${comparison.embargo.to ? "on" : "off"}.`);
  if (comparison.extensions_changed) out.line("The description changed.");
}

/** Like the changes that `compare` gives, where imports have a say in either moment. */
async function changesBetween(before: Moment, after: Moment): Promise<Comparison["changes"]> {
  const [from, to] = [await statesIn(before), await statesIn(after)];
  return [...new Map([...from, ...to])].sort(([a], [b]) => byCodePoint(a, b)).flatMap(([key, edition]) => {
    const { product_id, edition_id, label = from.get(key)?.label } = edition;
    const change = {
      product_id,
      edition_id,
      label,
      from: from.get(key)?.state ?? null,
      to: to.get(key)?.state ?? null,
    };
    return change.from === change.to ? [] : change;
  });
}

async function statesIn(
  { snapshot, past }: Moment,
): Promise<Map<string, EditionId & { state: string; label?: string }>> {
  const retired = snapshot?.root.block(RETIRED).values().map((one) => ({ ...one, state: RETIRED_STATE })) ?? [];
  return new Map([...retired, ...past.over(await snapshot?.editions() ?? [])].map((one) => [editionKey(one), one]));
}
