/** Lays an excerpt out for the report's script. */

import { expungedText } from "../../lib/format/expunged.ts";
import { shortName } from "../../lib/format/paths.ts";
import { instantUs } from "../../lib/format/time.ts";
import type { ShownVersion, Stay } from "../../lib/export/disclosure.ts";
import type { Excerpt, ShownExpiry } from "../../lib/export/excerpt.ts";
import { KINDS } from "../../lib/export/vocabulary.ts";
import type { DatingRow, EditionExtras, Reason, ReportData, StayRow } from "./browser/rows.ts";
import { type Contents, dayLive, descriptionOf, isLive, type ReportedEdition } from "./contents.ts";

const toMs = (us: number): number => Math.floor(us / 1000);
const reasonOf = ({ reason, isReasonWithheld }: ShownVersion | ShownExpiry): Reason => !isReasonWithheld && reason;

function marksOf({ checkpoint, lost, embargo, kind }: ShownVersion): string[] {
  const marks = [
    checkpoint && "checkpoint",
    lost && "lost in a restore",
    kind === "embargo-change" && (embargo ? "embargo on" : "embargo off"),
  ];
  return marks.filter((mark): mark is string => mark !== false);
}

/** The script finds a description and a day of release among the versions, if they are there. */
function extrasOf(
  reported: ReportedEdition,
  excerpt: Excerpt,
  isListed: (step: ShownVersion | null) => boolean,
): EditionExtras | null {
  const { edition: { label }, files, names = [], seal, release, takenBack } = reported;
  const unlisted = names.slice(files?.rows.length);
  const description = isListed(seal) ? reported.edition.description : descriptionOf(reported);
  const expunged = reported.expunged.map((one) => ({ isWhole: !one.paths, text: expungedText(one) }));
  const claim = excerpt.claims.get(reported.edition);
  const extras: EditionExtras = {
    ...label && { label },
    ...description && { description },
    ...release && (release.isInherited || !isListed(release.entered)) && { released: dayLive(release, excerpt) },
    ...claim && {
      released: claim.from.slice(0, 10),
      claimed: [toMs(instantUs(claim.from)), claim.until === null ? null : toMs(instantUs(claim.until))],
    },
    ...files && !isLive(reported) && { files },
    ...unlisted.length > 0 && { unlisted },
    ...expunged.length > 0 && { expunged },
    ...takenBack && { takenBack },
  };
  return Object.keys(extras).length > 0 ? extras : null;
}

function productsOf(excerpt: Excerpt, { products }: Contents): ReportData["products"] {
  const { earlier, steps } = excerpt;
  const places = new Map<ShownVersion | null, number>(steps.map((step, i) => [step, i]));
  for (const step of earlier) places.set(step, -1);
  const rowOf = (stay: Stay): StayRow => {
    const { state, entered, isInherited, left, releaseAt, datings } = stay;
    const row: StayRow = [state, isInherited ? -1 : places.get(entered)!, places.get(left) ?? null];
    if (releaseAt !== null) row.push(releaseAt);
    if (state !== "live" || (row[1] >= 0 && !datings)) return row;
    const times = [{ from: entered, at: entered.at }, ...datings ?? []].filter(({ from }) => places.has(from));
    row.push(times.map(({ from, at }): DatingRow => [places.get(from)!, toMs(instantUs(at))]));
    return row;
  };
  return products.map(([id, editions]) => [
    id,
    editions.map((reported) => {
      const stays = reported.stays.map(rowOf);
      const extras = extrasOf(reported, excerpt, (step) => places.get(step)! >= 0);
      return extras ? [reported.edition.id, stays, extras] : [reported.edition.id, stays];
    }),
  ]);
}

/** Lays an excerpt out for the page. */
export function reportData(excerpt: Excerpt, contents: Contents, madeUs: number): ReportData {
  const { steps, expiries, start, startUs, endUs, selection: { until } } = excerpt;
  const used = new Set(steps.map(({ kind }) => kind));
  return {
    publisher: contents.publisher,
    range: {
      startMs: toMs(Math.max(startUs, start.effectiveUs)),
      endMs: until ? toMs(endUs) : null,
      until: until?.text ?? null,
      // The verdict gives the minute too. A writer's clock may have been ahead of this one.
      madeMs: Math.max(Math.floor(madeUs / 60e6) * 60e3, toMs(steps.at(-1)?.atUs ?? 0)),
    },
    unsearched: contents.products.flatMap(([, editions]) => editions)
      .filter(({ files, names = [] }) => !files || Math.max(files.rows.length, names.length) < files.count).length,
    versions: steps.map((
      step,
    ) => [shortName(step), toMs(step.atUs), step.kind, step.actor, reasonOf(step), marksOf(step)]),
    products: productsOf(excerpt, contents),
    expiries: expiries.map((expiry) => [expiry.plan, toMs(expiry.atUs), expiry.actor, reasonOf(expiry), expiry.roots]),
    kinds: [...new Set([...KINDS.keys(), ...used])].filter((kind) => used.has(kind))
      .map((kind) => [kind, KINDS.get(kind)?.meaning ?? (kind === "init" ? "Starts an empty catalog." : "")]),
  };
}
