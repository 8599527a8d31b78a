/** Decides what an import does with each edition of a past. It writes nothing, so it is the dry run too. */

import { present } from "../base/assert.ts";
import { counted, someNames } from "../base/counted.ts";
import { type AnnalsError, refused } from "../base/errors.ts";
import { isFinding } from "../base/findings.ts";
import { editionName } from "../format/edition_id.ts";
import { ofEdition } from "../format/expunged.ts";
import { claimOf, type ImportedClaim } from "../format/imported.ts";
import type { Entry } from "../format/leaf.ts";
import { formatInstant, instantUs } from "../format/time.ts";
import { isLost, type KnownEdition, knownEditions } from "../read/editions.ts";
import type { History } from "../read/history.ts";
import { isInherited, standingClaims } from "../read/live_spans.ts";
import { openManifest } from "../read/needs.ts";
import type { FileCheck } from "./checked.ts";
import type { Draft } from "./draft.ts";
import { checkLabel, checkLabelFree, labelTaker } from "./labels.ts";
import { checkNewIds } from "./seal_sources.ts";
import type { DryRunOptions } from "./writer.ts";

/** The bytes of a file of the past. `open` may be called more than once. */
export interface PastContent {
  sha256: string;
  sizeBytes: number;
  open(): AsyncIterable<Uint8Array>;
}

/** A file of the past. It is read only if its edition is not in the catalog yet. */
export interface PastFile {
  name: string;
  isExecutable?: boolean;
  read(): Promise<PastContent>;
}

/** One release from before the catalog had it. */
export interface PastEdition extends Pick<ImportedClaim, "source" | "given" | "commit"> {
  /** The instant from which the publisher says that it was live. */
  liveFromUs: number;
  /** By default its date. If this is taken, or cannot be a label, the date is used too, unless it `needsItsLabel`. */
  label?: string;
  needsItsLabel?: boolean;
  reason?: string;
  files: PastFile[];
}

/** What to import. */
export interface ImportOptions extends DryRunOptions {
  productId: string;
  /** Oldest first. */
  editions: PastEdition[];
  /** These editions have been public, so the embargo does not apply to them. */
  alreadyPublic?: boolean;
  /** Accept names that some systems cannot have, and editions that were taken back. */
  force?: boolean;
}

/** An edition that the import adds. */
export interface Addition {
  past: PastEdition;
  label: string;
  /** Its entry from an earlier import that was undone. It comes back under that id, with the files that it has. */
  undone?: Entry;
}

/** What an import will do. */
export interface ImportPlan {
  additions: Addition[];
  /** The imported editions that the product has already, oldest first. */
  standing: Imported[];
  /** Whether annals has recorded a release of the product. No imported edition takes the place of one. */
  hasReleases: boolean;
  /** How many editions of the past the product has already. */
  known: number;
  /** The ids of the product's editions that were withdrawn or taken out. */
  withdrawn: string[];
  notices: string[];
}

/** An edition that was imported. */
interface Imported {
  edition: KnownEdition;
  entry: Entry;
  liveFromUs: number;
  commit?: string;
}

/** What the plan is made from. */
interface Context {
  history: History;
  draft: Draft;
  files: FileCheck;
  options: ImportOptions;
}

const cannot = ({ productId }: ImportOptions, why: string): AnnalsError =>
  refused(`Cannot import ${JSON.stringify(productId)}: ${why}`);

const describe = ({ commit, given, liveFromUs }: PastEdition): string =>
  commit ? `the commit ${commit.slice(0, 8)} of ${formatInstant(liveFromUs)}` : given ?? formatInstant(liveFromUs);

function asImported(edition: KnownEdition): Imported[] {
  const { entry } = edition;
  const claim = claimOf(entry);
  return entry && claim ? [{ edition, entry, liveFromUs: instantUs(claim.live_from), commit: claim.commit }] : [];
}

/** Compares a past with what its product has, and refuses whatever the rules do not allow. */
export async function planImport(context: Context): Promise<ImportPlan> {
  const { history, draft, options } = context;
  if (!await draft.find(options.productId)) checkNewIds(draft, [{ product_id: options.productId }]);
  const known = await knownEditions(history, options.productId);
  const standing = standingClaims(known).flatMap(({ edition }) => asImported(edition));
  const firstReleaseUs = firstRelease(known, options);
  const byCommit = new Map(standing.map((one) => [one.commit, one]));
  const commits = new Set(options.editions.map(({ commit }) => commit));
  // An edition from one of these very commits is that commit's, and no other's that has its date.
  const others = known.flatMap(asImported).filter((one) =>
    !one.commit || !commits.has(one.commit) || !one.edition.state
  );
  const byDate = Map.groupBy(others, ({ liveFromUs }) => liveFromUs);
  const undone = new Map(others.filter(({ edition }) => !edition.state).map((one) => [one.entry.label, one]));
  // An edition that was undone for its wrong date can come back under its label, with the right one.
  const redated = ({ label }: PastEdition): Imported[] => [undone.get(label) ?? []].flat();

  const news: Omit<Addition, "label">[] = [];
  const takenBack: string[] = [];
  let otherwiseChosen = 0;
  for (const past of options.editions) {
    const same = past.commit ? byCommit.get(past.commit) : undefined;
    if (same && !await hasNamesOf(same, past, context)) otherwiseChosen++;
    if (same && news.at(-1)?.past.liveFromUs === same.liveFromUs) {
      const why = `a new commit comes before ${editionName(same.entry)} and has its date, so they have no order`;
      throw cannot(options, why);
    }
    const outcome = same
      ? "known"
      : await compareWith([...byDate.get(past.liveFromUs) ?? [], ...redated(past)], past, context);
    if (outcome === "taken back") takenBack.push(describe(past));
    if (outcome === "known" || outcome === "taken back") continue;
    checkDate(past, firstReleaseUs, context);
    news.push({ past, undone: outcome === "new" ? undefined : outcome });
  }
  if (news.length > 0 && draft.embargo && !options.alreadyPublic) {
    const why = "the embargo is on, and imported editions do not wait. If all were public, add --already-public.";
    throw cannot(options, why);
  }
  const notices = otherwiseChosen === 0 ? [] : [
    `${counted(otherwiseChosen, "commit was", "commits were")} imported before with other files than are chosen now. ` +
    'An edition never changes: "annals correct" undoes an import, and "annals expunge" destroys a file.',
  ];
  if (takenBack.length > 0) {
    notices.push(`Passed over what a correction took back: ${someNames(takenBack)}. --force brings it in again.`);
  }
  return {
    additions: labelled(news, known),
    known: options.editions.length - news.length - takenBack.length,
    withdrawn: known.filter(({ state, entry }) => !state || entry?.state === "withdrawn").map((one) => one.edition_id),
    standing,
    hasReleases: firstReleaseUs < Infinity,
    notices,
  };
}

/** When an edition that was not imported first went live. Infinity if none has. */
function firstRelease(known: KnownEdition[], options: ImportOptions): number {
  const transits = known.filter(({ entry }) => !claimOf(entry)).flatMap(({ transits }) => transits);
  if (transits.some(isInherited)) {
    throw cannot(options, "it had editions before the catalog's history starts, so its first release is not known");
  }
  return transits.reduce((us, { to, version }) => to === "live" ? Math.min(us, version.effectiveUs) : us, Infinity);
}

function checkDate(past: PastEdition, firstReleaseUs: number, { draft, options }: Context): void {
  const nowUs = draft.place.createdAtUs;
  if (past.liveFromUs > nowUs) throw cannot(options, `${describe(past)} is in the future. --until leaves it out.`);
  if (past.liveFromUs < firstReleaseUs) return;
  throw cannot(
    options,
    `${describe(past)} is not before its first recorded release, at ${formatInstant(firstReleaseUs)}. From then on ` +
      "the catalog's own record says what was live. Take the earlier ones with --until, and seal what is new.",
  );
}

/** Whether an edition of the past is one of `sameDate`, is new, or is one that was undone and can come back. */
async function compareWith(
  sameDate: Imported[],
  past: PastEdition,
  context: Context,
): Promise<"known" | "new" | "taken back" | Entry> {
  const { draft, files, options } = context;
  // Its files may be beyond comparing, and what was destroyed must not come back.
  if (sameDate.some(({ edition }) => edition.state && ofEdition(draft.expunctions, edition).length > 0)) return "known";
  const twins: Imported[] = [];
  for (const one of sameDate) if (await hasFilesOf(one, past, context)) twins.push(one);
  if (twins.some(({ edition }) => edition.state)) return "known";
  const rival = past.commit ? undefined : sameDate.find(({ edition }) => edition.state);
  if (rival) {
    throw cannot(
      options,
      `its edition ${editionName(rival.entry)} has the date ${describe(past)} already, with other files. An edition ` +
        "never changes, so give these a later date.",
    );
  }
  const twin = twins.findLast(({ commit }) => commit === past.commit);
  if (!twin) return "new";
  if (!options.force && !isLost(twin.edition)) return "taken back";
  const edition = { ...twin.entry, product_id: options.productId };
  return ofEdition(draft.expunctions, edition).length === 0 && await files.isSound(edition) ? twin.entry : "new";
}

/** The hash of each of an edition's files, by name. Null if its manifest cannot be had. */
async function hashesIn({ edition, entry }: Imported, { history }: Context): Promise<Map<string, string> | null> {
  const { files } = await openManifest(history.store, { ...entry, product_id: edition.product_id });
  return isFinding(files) ? null : new Map(files.map(({ name, sha256 }) => [name, sha256]));
}

async function hasNamesOf(one: Imported, { files }: PastEdition, context: Context): Promise<boolean> {
  const hashes = await hashesIn(one, context);
  return !hashes || (hashes.size === files.length && files.every(({ name }) => hashes.has(name)));
}

async function hasFilesOf(one: Imported, { files }: PastEdition, context: Context): Promise<boolean> {
  const hashes = await hashesIn(one, context);
  if (hashes?.size !== files.length) return false;
  for (const { name, read } of files) if (hashes.get(name) !== (await read()).sha256) return false;
  return true;
}

/** Gives each its own label if it can have that, and otherwise its day, its instant, or that with a number. */
function labelled(news: Omit<Addition, "label">[], known: KnownEdition[]): Addition[] {
  const dayOf = ({ past }: { past: PastEdition }): string => formatInstant(past.liveFromUs).slice(0, 10);
  const byDay = Map.groupBy(news, dayOf);
  const take = labelTaker(known);
  return news.map((one): Addition => {
    const { past, undone } = one;
    if (undone) return { ...one, label: present(undone.label, "the label of an imported edition") };
    if (past.label !== undefined && take(past.label)) return { ...one, label: past.label };
    if (past.label !== undefined && past.needsItsLabel) {
      checkLabel(past.label);
      checkLabelFree(past.label, known);
      throw refused(`Cannot use the label ${JSON.stringify(past.label)} for two editions`);
    }
    const instant = formatInstant(past.liveFromUs);
    let label = byDay.get(dayOf(one))?.length === 1 ? dayOf(one) : instant;
    for (let n = 1; !take(label); n++) label = n === 1 ? instant : `${instant}-${n}`;
    return { ...one, label };
  });
}
