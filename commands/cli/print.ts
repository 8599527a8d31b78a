/** How the catalog commands word what they print. */

import { present } from "../../lib/base/assert.ts";
import { counted } from "../../lib/base/counted.ts";
import { shellWord } from "../../lib/base/escape.ts";
import type { Finding } from "../../lib/base/findings.ts";
import { editionName } from "../../lib/format/edition_id.ts";
import { claimOf } from "../../lib/format/imported.ts";
import type { Entry } from "../../lib/format/leaf.ts";
import { shortName } from "../../lib/format/paths.ts";
import type { HistoryRecord } from "../../lib/format/record.ts";
import type { StateChange } from "../../lib/read/changes.ts";
import type { EditionSummary } from "../../lib/read/summaries.ts";
import type { Store } from "../../lib/store/store.ts";
import type { Committed } from "../../lib/write/commit.ts";
import type { Call } from "./command.ts";
import type { Output } from "./output.ts";

/** An instant without its fraction of a second. */
export const timeText = (instant: string): string => instant.replace(/\.\d+/, "");

const UNIT_NAMES: Record<string, string> = { s: "second", m: "minute", h: "hour", d: "day", w: "week" };

/** A valid duration in words, since `6m` is easily taken for months: "6 minutes". */
export function durationText(text: string): string {
  return counted(parseInt(text, 10), present(UNIT_NAMES[text.slice(-1)], "a duration's unit"));
}

/** Since when a live edition has been live: its claimed date, unless its state has changed since it was imported. */
export function sinceText(entry: Entry): string {
  const claim = claimOf(entry);
  if (claim?.at === entry.state_changed_at) return `live since ${claim.live_from} (imported)`;
  return `live since ${entry.state_changed_at}`;
}

/** An edition's state. It has none once a correction or a restore has taken it out. */
export const stateText = ({ state, lost }: EditionSummary): string => state ?? (lost ? "lost" : "removed");

/** When an edition was live, or will be, and why it was withdrawn. */
export function lifeText({ state, live, release_at, withdrawn }: EditionSummary): string {
  const spans = live.map(({ from, until, imported }) =>
    (until ? `from ${timeText(from)} to ${timeText(until)}` : `since ${timeText(from)}`) +
    (imported ? " (imported)" : "")
  );
  return [
    spans.length > 0 && `live ${spans.join(", and ")}`,
    state === "embargoed" && release_at && `due ${timeText(release_at)}`,
    withdrawn &&
    ["withdrawn", withdrawn.actor && ` by ${withdrawn.actor}`, withdrawn.reason && `: ${withdrawn.reason}`].join(""),
  ].filter(Boolean).join("; ");
}

/** Prints a row for each edition that changed. */
export function printChanges(out: Output, changes: (Omit<StateChange, "entry"> & { notes?: string | null })[]): void {
  out.table(changes.map(({ product_id, edition_id, label, from, to, notes }) => {
    const move = from === to ? `${to} (entry changed)` : `${from ?? "new"} -> ${to ?? "removed"}`;
    return [`  ${product_id}`, editionName({ edition_id, label }), move, notes ?? ""];
  }));
}

/** The JSON for a version that a command has made. */
export function committedJson({ record, record_sha256, ...committed }: Committed): object {
  const { restore_epoch, seq, root_sha256, created_at, event } = record;
  const changes = committed.changes.map(({ product_id, edition_id, label, from, to }) => ({
    product_id,
    edition_id,
    label,
    from,
    to,
  }));
  return { restore_epoch, seq, root_sha256, record_sha256, created_at, event, changes };
}

/** What a version did besides moving editions. */
export function sideEffect({ event, embargo }: HistoryRecord): string {
  return event.kind === "embargo-change" ? `embargo ${embargo ? "on" : "off"}` : event.kind;
}

/** Prints the version that a command has made. `unchanged` says why it made none. */
export function printCommitted(call: Call, committed: Committed | null, unchanged = ""): void {
  const { out } = call;
  const isDry = call.has("dry-run");
  if (call.has("json")) {
    const made = { committed: committed !== null && !isDry, ...isDry && { dry_run: true } };
    return out.json({ ...made, ...committed && committedJson(committed) });
  }
  if (!committed) return out.line(`Nothing to do: ${unchanged}.`);
  out.line(
    `${isDry ? "Would make version" : "Version"} ${shortName(committed.record)}: ${sideEffect(committed.record)}`,
  );
  printChanges(out, committed.changes);
}

/** `findings` with the catalog's location in each fix. */
export function located(store: Store, findings: Finding[]): Finding[] {
  return findings.map((found) => ({ ...found, fix: found.fix.replaceAll("CATALOG", () => shellWord(store.location)) }));
}

/** Prints findings, each with its code, path and fix. */
export function printFindings(out: Output, findings: Finding[]): void {
  for (const { severity, code, path, message, fix } of findings) {
    out.line(`${severity} ${code}  ${path}`);
    out.line(`  ${message}`);
    if (severity !== "note") out.line(`  fix: ${fix}`);
  }
}
