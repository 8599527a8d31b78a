import { counted } from "../lib/base/counted.ts";
import { usage } from "../lib/base/errors.ts";
import type { Edition } from "../lib/chain/entries.ts";
import type { About } from "../lib/format/description.ts";
import { editionName } from "../lib/format/edition_id.ts";
import { type RootId, shortName } from "../lib/format/paths.ts";
import type { RootHeader } from "../lib/format/root.ts";
import { ImportedPast } from "../lib/read/imported_past.ts";
import { noSuchProduct } from "../lib/read/refs.ts";
import { whenFlag } from "./cli/catalog.ts";
import type { Call } from "./cli/command.ts";
import { sinceText } from "./cli/print.ts";
import { historyOf, noteRebuilt, productsAt } from "./cli/reading.ts";

/** Shows a version: what was live, or the exact bytes of its root or of a leaf. */
export async function run(call: Call): Promise<void> {
  const { out } = call;
  const [when, leafOf, productId] = [whenFlag(call, "at"), call.text("leaf"), call.text("product")];
  if (["root", "leaf", "product"].filter(call.has).length > 1) {
    throw usage('Cannot run "show": give only one of --root, --leaf and --product');
  }
  const history = await historyOf(call);
  if (productId !== undefined) {
    const past = await ImportedPast.at(history, { when, productId });
    const then = past.isBeforeHistory ? null : await history.product(productId, when);
    noteRebuilt(call, then?.damage ?? []);
    if (then && !then.editions && past.editions.length === 0) throw noSuchProduct(productId, then.id);
    const live = past.over(then?.editions ?? []).filter(({ state }) => state === "live");
    return printLive(call, then && { id: then.id, header: then.header, about: await then.about() }, live);
  }
  if (call.has("root")) return out.bytes((await history.snapshot(when)).rootBytes());
  if (leafOf !== undefined) {
    const snapshot = await history.snapshot(when);
    const leaf = await snapshot.leafBytes(leafOf);
    if (!leaf) throw noSuchProduct(leafOf, snapshot.id);
    return out.bytes(leaf);
  }
  const { then, editions } = await productsAt(history, { when, states: ["live"] });
  printLive(call, then && { id: then.id, header: then.header, about: await then.about() }, editions);
  noteRebuilt(call, then?.damage ?? []);
}

/** There is no `version` for a time before the history, when only imported editions were live. */
function printLive(
  call: Call,
  version: { id: RootId; header: RootHeader; about: About } | null,
  live: Edition[],
): void {
  const { out } = call;
  const { restore_epoch = null, seq = null, root_sha256 = null } = version?.id ?? {};
  const { created_at = null, embargo = false, event = null } = version?.header ?? {};
  const about = version?.about ?? { title: null, licence: null };
  if (call.has("json")) {
    return out.json({ restore_epoch, seq, created_at, root_sha256, embargo, event, ...about, live });
  }
  if (about.title) out.line(about.title);
  if (about.licence) out.line(`Licence: ${about.licence}`);
  const heading = version ? `Version ${shortName(version.id)}, made at ${created_at}` : "Before the first version";
  out.line(`${heading}: ${counted(live.length, "live edition")}${embargo ? ", embargo on" : ""}`);
  out.table(
    live.map((
      edition,
    ) => [`  ${edition.product_id}`, editionName(edition), sinceText(edition), edition.description ?? ""]),
  );
}
