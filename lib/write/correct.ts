/** Goes back to an older version's editions, as a new version. */

import { sameBytes } from "../base/bytes.ts";
import type { Edition } from "../chain/entries.ts";
import { editionName } from "../format/edition_id.ts";
import { withExpunged } from "../format/expunged.ts";
import { instantUs } from "../format/time.ts";
import { entryDifferences } from "../read/changes.ts";
import type { When } from "../read/when.ts";
import type { Store } from "../store/store.ts";
import { commitChecked } from "./checked.ts";
import type { Committed } from "./commit.ts";
import { Past } from "./past.ts";
import { isActive } from "./transitions.ts";
import type { DryRunOptions } from "./writer.ts";

/**
 * Makes a new version with the products and tombstones of an older one. Null if the head has just those. An edition
 * that goes back under embargo loses its release time if that has passed, or if it has been live.
 *
 * @example
 * ```ts
 * await correct(store, { from: parseWhen("3"), actor, reason: "Undo the faulty run" });
 * ```
 */
export async function correct(store: Store, options: DryRunOptions & { from: When }): Promise<Committed | null> {
  let notices: string[] = [];
  const committed = await commitChecked(store, options, async (draft, history, files) => {
    const version = await history.resolve(options.from);
    const [head, target, past] = [draft.content, await history.snapshotOf(version), new Past(history)];
    draft.goBackTo(target);
    const returning: Edition[] = [];
    notices = [];
    for (const { product_id, before, after } of await entryDifferences(head, target)) {
      if (!after) continue;
      const edition = { ...after, product_id };
      const isIncoming = isActive(after) && after.state !== before?.state;
      if (isIncoming) draft.admit(edition);
      // Damage must never be a reason to leave an edition live, so one that only goes back under embargo is not hashed.
      if (after.manifest_sha256 !== before?.manifest_sha256 || (isIncoming && after.state === "live")) {
        returning.push(withExpunged(edition, draft.expunctions));
      }
      if (after.state !== "embargoed" || !after.release_at) continue;
      const named = `The edition ${editionName(edition)} of ${JSON.stringify(product_id)}`;
      // An edition that left the queue and now comes back must not be released by the clock alone.
      if (isIncoming || instantUs(after.release_at) <= draft.place.createdAtUs || await past.wasLive(edition)) {
        await draft.unschedule(edition);
        notices.push(`${named} goes back under embargo with no release time, so "release --due" leaves it alone.`);
      }
    }
    if (draft.blocks().every(({ bytes }, i) => sameBytes(bytes, head.root.blocks[i]!.bytes))) return null;
    draft.checkNoneExpunged();
    await files.unpack(returning);
    await files.require(returning, "correct the catalog");
    // The `seq` of a lost version would name another one, so such a correction counts as built from the head.
    if (!version.lost) draft.builtFrom = version.seq;
    return "correct";
  });
  for (const notice of committed ? notices : []) options.onNotice?.(notice);
  return committed;
}
