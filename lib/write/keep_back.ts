/** Keeps a restore from publishing what should not be: a backup knows nothing of what was decided after it. */

import type { Edition } from "../chain/entries.ts";
import type { Snapshot } from "../chain/snapshot.ts";
import { referenceTo } from "../format/edition_id.ts";
import { type Expunction, ofEdition } from "../format/expunged.ts";
import type { Chain } from "../read/chain.ts";
import { entryDifferences } from "../read/changes.ts";
import { FileCheck } from "./checked.ts";
import type { Draft } from "./draft.ts";
import { Past } from "./past.ts";
import { isActive } from "./transitions.ts";
import type { WriteOptions } from "./writer.ts";

/**
 * Changes a draft that has a backup's content. `tip` is the last version of `chain`. The embargo stays on if it is on
 * there. An edition that would go live again is withdrawn if it has been taken back or expunged since, or does not
 * verify. What is live at the tip then stays live, if the backup has it. `expunctions` are those of every
 * branch, and whatever they touch is withdrawn.
 */
export async function keepBack(
  draft: Draft,
  { tip, chain, expunctions, ...observer }: WriteOptions & { tip: Snapshot; chain: Chain; expunctions: Expunction[] },
): Promise<void> {
  if (tip.root.header.embargo && !draft.embargo) observer.onNotice?.("The embargo was turned on later, and stays on.");
  draft.embargo ||= tip.root.header.embargo;
  const known = new Set(draft.expunctions.map((one) => JSON.stringify(one)));
  for (const one of expunctions.filter((one) => !known.has(JSON.stringify(one)))) {
    draft.expunctions.push(one);
    observer.onNotice?.(`Files of ${referenceTo(one)} were expunged later. If they are back, expunge them again.`);
  }
  const isExpunged = (edition: Edition): boolean => ofEdition(draft.expunctions, edition).length > 0;
  const withdraw = ({ product_id, edition_id }: Edition, why: string): void => {
    observer.onNotice?.(`The edition ${edition_id} of ${JSON.stringify(product_id)} is withdrawn: ${why}.`);
    draft.move(product_id, [{ edition_id, to: "withdrawn" }]);
  };
  const differences = (await entryDifferences(tip, draft.content)).flatMap(({ product_id, before, after }) =>
    after && after.state !== before?.state ? { edition: { ...after, product_id }, was: before?.state } : []
  );
  const [past, files] = [new Past(chain), new FileCheck(chain.store, observer)];
  const returning = differences.map(({ edition }) => edition).filter(({ state }) => state === "live");
  await files.unpack(returning.filter((edition) => !isExpunged(edition)));
  await files.learn(returning);
  for (const edition of returning) {
    const { product_id, schema_version } = edition;
    const why = isExpunged(edition)
      ? "files of it were expunged"
      : await past.wasTakenBack(edition)
      ? "it was taken back later"
      : !await files.isSound(edition) && 'it does not verify. Once its files are back, "annals correct" makes it live';
    if (!why) continue;
    await draft.product(product_id);
    withdraw(edition, why);
    const isInPlace = (other: Edition): boolean =>
      other.product_id === product_id && other.schema_version === schema_version && other.state === "superseded";
    const kept = differences.find(({ edition, was }) => was === "live" && isInPlace(edition))?.edition;
    if (kept) await files.unpack([kept]);
    if (kept && await files.isSound(kept)) draft.move(product_id, [{ edition_id: kept.edition_id, to: "live" }]);
  }
  for (const { product_id, edition_id } of draft.expunctions) {
    const entry = (await draft.find(product_id))?.entries.find((entry) => entry.edition_id === edition_id);
    if (!entry || !isActive(entry)) continue;
    withdraw({ ...entry, product_id }, "files of it were expunged");
  }
}
