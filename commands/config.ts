import { readCatalog } from "../lib/chain/objects.ts";
import { isArchiving } from "../lib/format/catalog.ts";
import { RETENTION_KEYS, retentionKey, setRetention } from "../lib/maintain/settings.ts";
import { storeOf, writeOptionsOf } from "./cli/catalog.ts";
import type { Call } from "./cli/command.ts";
import { durationText } from "./cli/print.ts";

/** Shows or sets retention. */
export async function run(call: Call): Promise<void> {
  const [, key, value] = call.args;
  const keys = key === undefined ? RETENTION_KEYS : [retentionKey(key)];
  const store = await storeOf(call);
  if (key !== undefined && value !== undefined) await setRetention(store, { ...writeOptionsOf(call), key, value });
  const catalog = await readCatalog(store);
  const { retention, published } = catalog;
  if (published && key === "archive" && value === "on") {
    call.out.warn("annals: From now on prune packs retired editions, and the URLs of their files stop working.");
  }
  if (call.has("json")) return call.out.json(published ? { ...retention, archive: isArchiving(catalog) } : retention);
  call.out.table(keys.map((key) => {
    if (key === "archive") return [key, isArchiving(catalog) ? "on" : "off", ""];
    const value = retention[key];
    return [key, String(value ?? "none"), typeof value === "string" ? `(${durationText(value)})` : ""];
  }));
}
