/** The rules by which editions change state. Each function changes nothing: it returns the moves, or refuses. */

import { present } from "../base/assert.ts";
import { type AnnalsError, refused } from "../base/errors.ts";
import type { Edition } from "../chain/entries.ts";
import { editionName } from "../format/edition_id.ts";
import { claimOf } from "../format/imported.ts";
import type { Entry } from "../format/leaf.ts";
import { type EditionId, FILES_SCHEMA, type Manifest } from "../format/manifest.ts";
import { RETIRED_STATE } from "../format/record.ts";
import { formatInstant, instantUs } from "../format/time.ts";
import type { Past } from "./past.ts";

/** A product as the rules see it. */
export interface Product {
  id: string;
  /** `data` or `structure`. */
  kind: string;
  /** Sorted by edition id, which need not be the order in which they were sealed. */
  entries: Entry[];
  isRetired(editionId: string): boolean;
}

/** An edition going to another state. */
export interface Move {
  edition_id: string;
  to: string;
}

/** Why one edition of several stays where it is. */
export interface Refusal extends EditionId {
  message: string;
}

/** Whether readers are given an edition, now or at its release. */
export const isActive = ({ state }: Entry): boolean => state === "live" || state === "embargoed";

/** What a new product is: what its first manifest says, if StatCat wrote that. */
export function natureOf(manifest?: Manifest): { kind: string; lifecycle: string } {
  const { kind, lifecycle } = manifest?.extensions?.statcat ?? {};
  return { kind: kind === "structure" ? kind : "data", lifecycle: lifecycle === "final" ? lifecycle : "revisable" };
}

const cannot = (action: string, product: Product, why: string): AnnalsError =>
  refused(`Cannot ${action} ${JSON.stringify(product.id)}: ${why}`);

const inState = (product: Product, state: string): Entry[] => product.entries.filter((entry) => entry.state === state);

const editionIn = (product: Product, entry: Entry): Edition => ({ ...entry, product_id: product.id });

const sinceUs = (entry: Entry): number => instantUs(entry.state_changed_at);

const releaseUs = (entry: Entry): number => instantUs(present(entry.release_at, "a queued edition's release time"));

const idsOf = (entries: Entry[]): string => entries.map(editionName).join(", ");

const nameIn = ({ entries }: Product, edition_id: string): string =>
  editionName(entries.find((entry) => entry.edition_id === edition_id) ?? { edition_id });

/** The live edition at a schema version. */
function liveAt(product: Product, schemaVersion: string): Entry | undefined {
  return inState(product, "live").find((entry) => entry.schema_version === schemaVersion);
}

/** The embargoed editions at a schema version that have a release time, earliest first. */
function queueAt(product: Product, schemaVersion: string): Entry[] {
  return dueEditions(product, Infinity).filter((entry) => entry.schema_version === schemaVersion);
}

/** The `previous` of a new copy of files: the edition queued to go live just before it, or else the live one. */
export function predecessor(product: Product | null, releaseAtUs = -Infinity): string | null {
  if (!product) return null;
  const queued = queueAt(product, FILES_SCHEMA).findLast((entry) => releaseUs(entry) < releaseAtUs);
  return (queued ?? liveAt(product, FILES_SCHEMA))?.edition_id ?? null;
}

/** Refuses a release time that has passed, since a mistyped year would publish at once. */
export function checkReleaseTime(releaseAtUs: number | undefined, nowUs: number): void {
  if (releaseAtUs === undefined || releaseAtUs >= nowUs) return;
  throw refused(
    `Cannot seal with the release time ${formatInstant(releaseAtUs)}: it has passed, and the clock says ` +
      `${formatInstant(nowUs)}. To publish now, seal with no release time and run "annals release".`,
  );
}

/** Another edition that is queued for the same place and time as `entry`. */
function rivalOf(product: Product, { edition_id, schema_version, release_at }: Entry): Entry | undefined {
  return queueAt(product, schema_version).find((other) =>
    other.edition_id !== edition_id && release_at && releaseUs(other) === instantUs(release_at)
  );
}

/** The states that an action needs an edition to be in, and what to advise for some of the others. */
interface Needed {
  action: string;
  editionId: string;
  states: string[];
  advice?: Record<string, string>;
}

/** The entry of an edition that must be in one of `states`, none of which is retired. */
const entryIn = (product: Product, needed: Needed): Entry => present(checkState(product, needed), "an edition's entry");

/** Throws unless an edition is in one of `states`. Returns its entry, which a retired one lacks. */
function checkState(product: Product, { action, editionId, states, advice }: Needed): Entry | undefined {
  const entry = product.entries.find(({ edition_id }) => edition_id === editionId);
  const state = entry?.state ?? (product.isRetired(editionId) ? RETIRED_STATE : null);
  if (state === null) throw cannot(action, product, `it has no edition ${editionId}`);
  if (!states.includes(state)) {
    const why = `the edition ${nameIn(product, editionId)} is ${state}, and must be ${states.join(" or ")}`;
    throw cannot(action, product, why + (advice?.[state] ? `. ${advice[state]}` : ""));
  }
  return entry;
}

/**
 * Whether `entry` names the live edition of its schema version as its `previous`. If none is live, it must name no
 * edition, or the live one of another schema version.
 */
function isFastForward(product: Product, { schema_version, previous = null }: Entry): boolean {
  const live = liveAt(product, schema_version);
  if (live) return previous === live.edition_id;
  return previous === null || inState(product, "live").some(({ edition_id }) => edition_id === previous);
}

function outOfOrder(action: string, product: Product, entry: Entry): AnnalsError {
  const live = liveAt(product, entry.schema_version);
  const now = live ? `${editionName(live)} is live` : "that is not live";
  const advice = action === "release" ? ". Withdraw it, and if it is still right, seal it again." : "";
  const previous = entry.previous ? nameIn(product, entry.previous) : "no edition";
  return cannot(action, product, `the edition ${editionName(entry)} follows ${previous}, but ${now}${advice}`);
}

function superseding(product: Product, entry: Entry): Move[] {
  const live = liveAt(product, entry.schema_version);
  return live ? [{ edition_id: live.edition_id, to: "superseded" }] : [];
}

/** What else moves when `entry`, which is live or embargoed, is added. */
export function sealMoves(product: Product, entry: Entry): Move[] {
  const isInLeaf = product.entries.some(({ edition_id }) => edition_id === entry.edition_id);
  if (isInLeaf || product.isRetired(entry.edition_id)) {
    throw cannot("seal", product, `the edition ${editionName(entry)} is recorded already`);
  }
  const rival = rivalOf(product, entry);
  if (rival) {
    const why = `the edition ${editionName(rival)} is due at that time. To replace it, withdraw it first.`;
    throw cannot("seal", product, why);
  }
  if (entry.state !== "live") return [];
  if (!isFastForward(product, entry)) throw outOfOrder("seal", product, entry);
  return superseding(product, entry);
}

async function isInOrder(product: Product, entry: Entry, past: Past): Promise<boolean> {
  const live = liveAt(product, entry.schema_version);
  return isFastForward(product, entry) ||
    await past.comesAfter(editionIn(product, entry), live && editionIn(product, live));
}

/** Makes an embargoed edition live, unless that would put an earlier edition over a later one. */
export async function releaseMoves(product: Product, entry: Entry, past: Past): Promise<Move[]> {
  if (!await isInOrder(product, entry, past)) throw outOfOrder("release", product, entry);
  return [...superseding(product, entry), { edition_id: entry.edition_id, to: "live" }];
}

/** Makes live the embargoed edition that is named, or the only one. It may not jump the queue. */
export async function namedReleaseMoves(product: Product, past: Past, editionId?: string): Promise<Move[]> {
  const action = "release";
  const embargoed = inState(product, "embargoed");
  const [only, ...others] = embargoed;
  editionId ??= others.length === 0 ? only?.edition_id : undefined;
  if (editionId === undefined) {
    const why = only ? `name one of its embargoed editions: ${idsOf(embargoed)}` : "it has no embargoed edition";
    throw cannot(action, product, why);
  }
  const entry = entryIn(product, { action, editionId, states: ["embargoed"] });
  for (const ahead of queueAt(product, entry.schema_version)) {
    if (!entry.release_at || releaseUs(ahead) >= instantUs(entry.release_at)) break;
    if (!await isInOrder(product, ahead, past)) continue;
    const why = `the edition ${editionName(ahead)} is due before it. Release or withdraw that first.`;
    throw cannot(action, product, why);
  }
  return await releaseMoves(product, entry, past);
}

/** Names the queued editions that were sealed before `entry`, if that goes live with no release time. */
export function overtaken(product: Product, entry: Entry): string[] {
  const id = JSON.stringify(product.id);
  return (entry.release_at ? [] : queueAt(product, entry.schema_version))
    .filter((queued) => sinceUs(queued) < sinceUs(entry) && queued.previous !== entry.edition_id)
    .map((queued) =>
      `The queued edition ${editionName(queued)} of ${id} is older than the one now live, so it ` +
      "cannot be released. Withdraw it, and if it is still right, seal it again."
    );
}

/** Refuses a due edition that only a person may release. */
export async function checkDue(product: Product, entry: Entry, past: Past): Promise<void> {
  const rival = rivalOf(product, entry);
  const why = rival
    ? `has the same release time as ${editionName(rival)}`
    : await past.isRequeued(editionIn(product, entry)) && "was taken back";
  if (why) {
    throw cannot("release", product, `the edition ${editionName(entry)} ${why}. Withdraw it, or release it by name.`);
  }
}

/** Whether an edition has a release time that has come. */
export const isDue = ({ release_at }: Entry, nowUs: number): boolean => !!release_at && instantUs(release_at) <= nowUs;

/** The embargoed editions whose time has come, earliest first. */
export function dueEditions(product: Product, nowUs: number): Entry[] {
  return inState(product, "embargoed")
    .filter((entry) => isDue(entry, nowUs))
    .sort((a, b) => releaseUs(a) - releaseUs(b));
}

/** Withdraws an embargoed edition, or a live one that has none to go back to. */
export async function withdrawMoves(product: Product, editionId: string, past: Past): Promise<Move[]> {
  const action = "withdraw an edition of";
  const entry = entryIn(product, { action, editionId, states: ["embargoed", "live"] });
  const earlier = entry.state === "live" && await lastReplaced(product, entry, past);
  if (earlier) {
    const why =
      `the edition ${editionName(entry)} is live. Run "annals rollback" to go back to ${editionName(earlier)}, ` +
      "or retire that first to leave nothing live.";
    throw cannot(action, product, why);
  }
  return [{ edition_id: editionId, to: "withdrawn" }];
}

/** The edition that was superseded in the very version that made `live` live. Finding it takes no history. */
function justReplaced(product: Product, live: Entry): Entry | undefined {
  const found = inState(product, "superseded").filter(({ schema_version, state_changed_at }) =>
    schema_version === live.schema_version && state_changed_at === live.state_changed_at
  );
  return found.length === 1 && !claimOf(found[0]) ? found[0] : undefined;
}

/** The superseded edition in `live`'s place that last gave way to another. */
async function lastReplaced(product: Product, live: Entry, past: Past): Promise<Entry | undefined> {
  const superseded = inState(product, "superseded").filter((entry) => entry.schema_version === live.schema_version);
  return justReplaced(product, live) ?? await past.lastReplaced(product.id, superseded);
}

/** Withdraws the live edition, and brings back one that has been live: `to`, or the last to be superseded. */
export async function rollbackMoves(
  product: Product,
  { to, ifLive, past }: { to?: string; ifLive?: string; past: Past },
): Promise<Move[]> {
  const action = "roll back";
  const advice = {
    withdrawn: "To publish it again, seal it again, or retire and reinstate it first.",
    [RETIRED_STATE]: "Reinstate it first.",
  };
  const named = to === undefined
    ? undefined
    : entryIn(product, { action, editionId: to, states: ["superseded"], advice });
  const allLive = inState(product, "live");
  const refusal = (why: string): AnnalsError => cannot(action, product, why);
  if (ifLive !== undefined && !allLive.some(({ edition_id }) => edition_id === ifLive)) {
    throw refusal(`${nameIn(product, ifLive)} was expected to be live, but ${idsOf(allLive) || "nothing"} is`);
  }
  const candidates = allLive.filter(({ edition_id, schema_version }) =>
    (ifLive ?? edition_id) === edition_id && (named?.schema_version ?? schema_version) === schema_version
  );
  const [live] = candidates;
  if (!live) {
    throw refusal(named ? `no such edition is live at the schema ${named.schema_version}` : "it has no live edition");
  }
  if (candidates.length > 1) throw refusal(`say which live edition to withdraw: ${idsOf(candidates)}`);
  if (named && named !== justReplaced(product, live) && !await past.wasLive(editionIn(product, named))) {
    throw refusal(`the edition ${editionName(named)} has never been live`);
  }
  const target = named ?? await lastReplaced(product, live, past);
  if (!target) {
    throw refusal(
      'it has no earlier edition to go back to. "annals reinstate" brings back a retired one, and "annals withdraw" takes the live one down.',
    );
  }
  return [{ edition_id: live.edition_id, to: "withdrawn" }, { edition_id: target.edition_id, to: "live" }];
}

/** The states from which an edition can be retired. */
export const RETIRABLE = ["superseded", "withdrawn"];

/** Turns a superseded or withdrawn edition into a tombstone. */
export function retireMoves(product: Product, editionId: string): Move[] {
  checkState(product, { action: "retire an edition of", editionId, states: RETIRABLE });
  return [{ edition_id: editionId, to: RETIRED_STATE }];
}

/** Retires every edition that has been superseded or withdrawn since before `beforeUs`. */
export function retireOlderMoves(product: Product, beforeUs: number): Move[] {
  return product.entries
    .filter(({ state, state_changed_at }) => RETIRABLE.includes(state) && instantUs(state_changed_at) < beforeUs)
    .map(({ edition_id }) => ({ edition_id, to: RETIRED_STATE }));
}

/** Brings a tombstone back: as superseded, or as withdrawn if it has never been live. */
export async function reinstateMoves(product: Product, edition_id: string, past: Past): Promise<Move[]> {
  checkState(product, { action: "reinstate an edition of", editionId: edition_id, states: [RETIRED_STATE] });
  return [{ edition_id, to: await past.wasLive({ product_id: product.id, edition_id }) ? "superseded" : "withdrawn" }];
}
