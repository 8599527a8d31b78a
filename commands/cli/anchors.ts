/** What `--verifier` and `--anchor` name. */

import { type CheckOptions, readOwnAnchor } from "../../lib/anchor/check.ts";
import { damaged, usage } from "../../lib/base/errors.ts";
import { readCatalog } from "../../lib/chain/objects.ts";
import { ANCHOR_PATH } from "../../lib/format/paths.ts";
import { ServedSite } from "../../lib/sources/served.ts";
import type { Store } from "../../lib/store/store.ts";
import { observerOf } from "./catalog.ts";
import type { Call } from "./command.ts";
import { readAnchorAt, readVerifier } from "./key_files.ts";

/** The key, and the anchor that it must have signed: the one named, or else the catalog's own. */
export async function trustOf(call: Call, store: Store): Promise<CheckOptions> {
  const [location, key] = [call.text("anchor"), call.text("verifier")];
  if (!key) throw usage("Cannot check an anchor without a key: give --verifier KEY");
  const options = { ...observerOf(call), verifier: readVerifier(key) };
  if (location !== undefined) return { ...options, ...await readAnchorAt(location, { env: call.host.env }) };
  const text = await readOwnAnchor(store);
  if (text !== null) return { ...options, text, path: ANCHOR_PATH, isOwn: true };
  await readCatalog(await ServedSite.open(store));
  throw damaged(`Cannot trust ${store.location}: it has no ${ANCHOR_PATH}. If its anchor is elsewhere, give --anchor.`);
}
