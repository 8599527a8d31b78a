import { counted, sizeText } from "../lib/base/counted.ts";
import { type Finding, isFinding, stopAtErrors } from "../lib/base/findings.ts";
import type { Edition } from "../lib/chain/entries.ts";
import { editionName } from "../lib/format/edition_id.ts";
import { byCodePoint } from "../lib/format/json.ts";
import { instantUs } from "../lib/format/time.ts";
import { knownEditions } from "../lib/read/editions.ts";
import { listFiles, totalBytes } from "../lib/read/files.ts";
import type { History } from "../lib/read/history.ts";
import { ImportedPast } from "../lib/read/imported_past.ts";
import { parseReference, type Reference } from "../lib/read/refs.ts";
import { type EditionSummary, isLoss, listEditions, withFiles } from "../lib/read/summaries.ts";
import type { When } from "../lib/read/when.ts";
import { whenFlag } from "./cli/catalog.ts";
import type { Call } from "./cli/command.ts";
import { lifeText, sinceText, stateText, timeText } from "./cli/print.ts";
import { editionJson, editionNamed, fileJson, historyOf, noteRebuilt, productsAt } from "./cli/reading.ts";

/** Lists a catalog's products, a product's editions, or an edition's files. */
export async function run(call: Call): Promise<void> {
  const history = await historyOf(call);
  if (call.args.length === 1) return await products(call, history);
  const reference = await parseReference(history, call.arg(1));
  await (reference.ref === undefined ? editions : files)(call, history, reference);
}

async function products(call: Call, history: History): Promise<void> {
  const { then, past, editions } = await productsAt(history, {
    when: whenFlag(call, "at"),
    states: ["live", "embargoed"],
  });
  const ids = [...then?.productIds() ?? [], ...past.editions.map(({ product_id }) => product_id)];
  if (past.editions.length > 0) ids.sort(byCodePoint);
  const rows = new Map(
    ids.map((product_id) => [product_id, { product_id, live: [] as Edition[], pending: [] as Edition[] }]),
  );
  for (const edition of editions) {
    rows.get(edition.product_id)?.[edition.state === "live" ? "live" : "pending"].push(edition);
  }
  noteRebuilt(call, then?.damage ?? []);
  if (call.has("json")) return call.out.json({ products: [...rows.values()] });
  call.out.table([...rows.values()].map(({ product_id, live, pending }) => [
    product_id,
    live.map(editionName).join(", ") || "nothing live",
    live.map((edition) => timeText(sinceText(edition))).at(-1) ?? "",
    pending.map((edition) =>
      `pending ${editionName(edition)}${edition.release_at ? `, due ${timeText(edition.release_at)}` : ""}`
    ).join("; "),
    live.at(-1)?.description ?? "",
  ]));
}

async function editions(call: Call, history: History, { productId }: Reference): Promise<void> {
  const all = await editionsAt(history, { productId, at: whenFlag(call, "at") });
  const rows: (EditionSummary & { files: number | null; size: number | null })[] = [];
  const losses: Finding[] = [];
  for await (const [edition, files] of withFiles(history.store, all)) {
    if (isFinding(files) && isLoss(history, edition, files)) losses.push(files);
    const known = isFinding(files) ? null : files;
    rows.push({ ...edition, files: known && known.length, size: known && totalBytes(known) });
  }
  if (call.has("json")) call.out.json({ product_id: productId, editions: rows });
  else {
    call.out.table(rows.map((row) => [
      editionName(row),
      stateText(row),
      row.files === null ? "no manifest" : counted(row.files, "file"),
      row.size === null ? "" : sizeText(row.size),
      lifeText(row),
      row.description ?? "",
    ]));
  }
  stopAtErrors(losses, "give every edition's size", "Copy them back from a backup.");
}

/** A product's editions as the version of a time knew them, with those that imports have since placed before that time. */
async function editionsAt(
  history: History,
  { productId, at }: { productId: string; at?: When },
): Promise<EditionSummary[]> {
  const past = await ImportedPast.at(history, { when: at, productId });
  const last = at && !past.isBeforeHistory ? await history.resolve(at) : undefined;
  if (!at || "seq" in at || past.editions.length === 0) return await listEditions(history, { productId, last });

  const known = last ? await knownEditions(history, productId, last) : [];
  const then = new Map(
    (known.length > 0 ? await listEditions(history, { productId, last }) : []).map((one) => [one.edition_id, one]),
  );
  const claimed = new Map(past.editions.map(({ edition_id, state }) => [edition_id, state]));
  const isBy = (instant: string | null): boolean => instant !== null && instantUs(instant) <= at.endUs;
  return (await listEditions(history, { productId })).flatMap((now) => {
    const recorded = then.get(now.edition_id);
    if (!recorded && !claimed.has(now.edition_id)) return [];
    const live = now.live.filter(({ from }) => isBy(from)).map((span) =>
      isBy(span.until) ? span : { ...span, until: null }
    );
    const hasGivenWay = recorded?.state === "live" && live.at(-1)?.until !== null;
    const state = claimed.get(now.edition_id) ?? (hasGivenWay ? "superseded" : recorded?.state ?? null);
    return { ...recorded ?? { ...now, withdrawn: null }, state, live };
  });
}

async function files(call: Call, history: History, reference: Reference): Promise<void> {
  const edition = await editionNamed(call, history, reference);
  const listed = await listFiles(history.store, edition);
  if (call.has("json")) return call.out.json({ ...editionJson(edition), files: listed.map(fileJson) });
  for (const { sha256, sizeBytes, name, expunged } of listed) {
    call.out.line(`${sha256}  ${sizeText(sizeBytes).padStart(9)}  ${name}${expunged ? "  (expunged)" : ""}`);
  }
}
