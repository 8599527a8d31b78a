import { readCatalog } from "../lib/chain/objects.ts";
import { RETENTION_KEYS, retentionKey, setRetention } from "../lib/maintain/settings.ts";
import { storeOf, writeOptionsOf } from "./cli/catalog.ts";
import type { Call } from "./cli/command.ts";
import { durationText } from "./cli/print.ts";

/** Shows or sets retention. */
export async function run(call: Call): Promise<void> {
  const [, key, value] = call.args;
  const keys = key === undefined ? RETENTION_KEYS : [retentionKey(key)];
  const store = await storeOf(call);
  const retention = value === undefined
    ? (await readCatalog(store)).retention
    : await setRetention(store, { ...writeOptionsOf(call), key: key!, value });
  if (call.has("json")) call.out.json(retention);
  else {call.out.table(keys.map((key) => {
      if (key === "archive") return [key, retention.archive === false ? "off" : "on", ""];
      const value = retention[key];
      return [key, String(value ?? "none"), typeof value === "string" ? `(${durationText(value)})` : ""];
    }));}
}
