/** How the reading commands open a catalog, and find the editions that their arguments name. */

import { usage } from "../../lib/base/errors.ts";
import { type Finding, SEE_REPAIR, summarise } from "../../lib/base/findings.ts";
import type { Edition } from "../../lib/chain/entries.ts";
import type { Snapshot } from "../../lib/chain/snapshot.ts";
import { isUuid, referenceTo } from "../../lib/format/edition_id.ts";
import { instantUs } from "../../lib/format/time.ts";
import { History, type ProductsAt } from "../../lib/read/history.ts";
import { ImportedPast } from "../../lib/read/imported_past.ts";
import type { EditionFile } from "../../lib/read/needs.ts";
import { findEdition, findEditionId, type FoundEdition, parseReference, type Reference } from "../../lib/read/refs.ts";
import type { When } from "../../lib/read/when.ts";
import { listEditions } from "../../lib/read/summaries.ts";
import { observerOf, storeOf, whenFlag } from "./catalog.ts";
import type { Call } from "./command.ts";
import { lifeText, stateText } from "./print.ts";

/** The history of the CATALOG argument. Every command that serves something from it opens it here. */
export async function historyOf(call: Call): Promise<History> {
  const [store, branch] = [await storeOf(call), call.text("branch")];
  if (!call.has("anchor") && !call.has("verifier")) return await History.open(store, { ...observerOf(call), branch });
  if (branch !== undefined) throw usage("Cannot use --branch with an anchor, which says by itself what to read");
  const [{ openAnchored }, { trustOf }] = await Promise.all([
    import("../../lib/anchor/anchored.ts"),
    import("./anchors.ts"),
  ]);
  return await openAnchored(store, await trustOf(call, store));
}

/** Tells of stored copies that were damaged, although the history has made up for them. */
export function noteRebuilt({ out }: Call, damage: Finding[]): void {
  if (damage.length > 0) out.warn(`annals: ${summarise(damage)}. The history has made up for it here. ${SEE_REPAIR}`);
}

/** The edition that `PRODUCT[@REF]` and `--at` name. */
export async function editionOf(call: Call, history: History, text: string): Promise<FoundEdition> {
  return await editionNamed(call, history, await parseReference(history, text));
}

/** Like {@link editionOf}. The user is told if the date that found it is a claim, and was not recorded at the time. */
export async function editionNamed(call: Call, history: History, reference: Reference): Promise<FoundEdition> {
  const at = whenFlag(call, "at");
  const edition = await findEdition(history, { ...reference, at });
  const { imported, state } = edition;
  if (imported && state === "live" && at && "endUs" in at && at.endUs < instantUs(imported.at)) {
    call.out.warn(
      `annals: ${referenceTo(edition)} was imported on ${imported.at.slice(0, 10)}. Its publisher says that it was ` +
        `live from ${imported.live_from}.`,
    );
  }
  return edition;
}

/** The catalog at one time: the version of that time, unless it is before the history, and what imports have added. */
export interface Moment {
  snapshot: Snapshot | null;
  past: ImportedPast;
}

/** The catalog at `when`, or now. */
export async function momentOf(history: History, when?: When): Promise<Moment> {
  const past = await ImportedPast.at(history, { when });
  return { snapshot: past.isBeforeHistory ? null : await history.snapshot(when), past };
}

/** The version at `when` unless that is before the history, and the editions in `states` then, imported ones included. */
export async function productsAt(
  history: History,
  { when, states }: { when?: When; states: string[] },
): Promise<{ then: ProductsAt | null; past: ImportedPast; editions: Edition[] }> {
  const past = await ImportedPast.at(history, { when });
  const then = past.isBeforeHistory ? null : await history.products(states, when);
  return { then, past, editions: past.over(then?.editions ?? []).filter(({ state }) => states.includes(state)) };
}

/** Like {@link editionOf}, for handing over its data. The user is told if that should not be in use. */
export async function servedEditionOf(call: Call, history: History): Promise<FoundEdition> {
  const edition = await editionOf(call, history, call.arg(1));
  const { state, lastState } = edition;
  if (state === null || ["withdrawn", "embargoed"].includes(lastState ?? state)) {
    const before = lastState ? `, and was ${lastState}` : "";
    call.out.warn(`annals: ${referenceTo(edition)} is ${state ?? "removed"}${before}`);
  } else if (history.whole || call.has("at")) await warnIfTakenBack(call, history.whole ?? history, edition);
  return edition;
}

/** An older version cannot know that its live edition has been taken back since. */
async function warnIfTakenBack({ out }: Call, history: History, edition: FoundEdition): Promise<void> {
  const { product_id: productId, edition_id } = edition;
  const isIt = (other: { edition_id: string }): boolean => other.edition_id === edition_id;
  const state = (await history.product(productId)).editions?.find(isIt)?.state;
  if (state === "live" || state === "superseded") return;
  const now = (await listEditions(history, { productId })).find(isIt);
  const since = `annals: ${referenceTo(edition)} has since been`;
  if (now?.withdrawn) out.warn(`${since} ${lifeText({ ...now, live: [] })}`);
  else if (now?.state === "embargoed") out.warn(`${since} put back under embargo`);
  else if (now?.state === null) out.warn(`${since} ${stateText(now)}`);
}

/** The whole id that a REF stands for, if one was given. */
export async function editionIdOf(call: Call, { productId, ref }: Reference): Promise<string | undefined> {
  // The library checks a whole id under the lock.
  if (!ref || isUuid(ref)) return ref;
  return await findEditionId(await historyToWrite(call), { productId, ref });
}

async function historyToWrite(call: Call): Promise<History> {
  const store = await storeOf(call);
  await (await import("../../lib/write/writer.ts")).checkCatalogAllows(store, "commit");
  return await History.open(store);
}

/** What a writing command's `PRODUCT [REF]`, or `PRODUCT@REF`, names. */
export async function targetOf(call: Call): Promise<{ productId: string; editionId?: string }> {
  const [text, ref] = [call.arg(1), call.args[2]];
  const reference = ref === undefined && text.includes("@")
    ? await parseReference(await historyToWrite(call), text)
    : { productId: text, ref };
  return { productId: reference.productId, editionId: await editionIdOf(call, reference) };
}

/** The JSON that names an edition. */
export function editionJson({ product_id, edition_id, label, state, manifest_sha256, imported }: FoundEdition): object {
  return { product_id, edition_id, label, state, manifest_sha256, imported };
}

/** The JSON for one of an edition's files. */
export function fileJson({ name, sizeBytes, sha256, expunged }: EditionFile): object {
  return {
    path: name,
    size: sizeBytes,
    sha256,
    ...expunged && { expunged: { at: expunged.at, actor: expunged.actor, reason: expunged.reason } },
  };
}
