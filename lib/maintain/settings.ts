/** The retention settings, and the rules that keep them safe. */

import { refused, usage } from "../base/errors.ts";
import { readCatalog } from "../chain/objects.ts";
import type { Retention } from "../format/catalog.ts";
import { durationUs } from "../format/time.ts";
import type { Store } from "../store/store.ts";
import { withOwnedCatalog, writeCatalog, type WriteOptions } from "../write/writer.ts";

/** How long others still need a superseded root: readers, StatCat's garbage collector, and backups. */
const NEEDS = ["reader_lag", "gc_window", "backup_retention"] as const;
const OPTIONAL: string[] = ["gc_window", "backup_retention"];

/** The names of the settings. */
export const RETENTION_KEYS = ["keep_versions", "expire_after", "grace", ...NEEDS, "archive"] as const;

/** Why expiry must not run with these settings, and which one is too low. Null if it may. */
export function unsafeBecause(retention: Retention): { key: keyof Retention; why: string } | null {
  const { keep_versions, expire_after } = retention;
  if (keep_versions < 2) {
    return { key: "keep_versions", why: `"keep_versions" must be at least 2, received ${keep_versions}` };
  }
  const longer = NEEDS.find((key) =>
    retention[key] && durationUs(retention[key], key) > durationUs(expire_after, "expire_after")
  );
  const why = longer &&
    `"expire_after" must be at least "${longer}", which is ${retention[longer]}, received ${expire_after}`;
  return why ? { key: "expire_after", why } : null;
}

/** The setting that the user names. */
export function retentionKey(name: string): keyof Retention {
  const key = RETENTION_KEYS.find((key) => key === name.replaceAll("-", "_"));
  if (!key) throw usage(`Cannot find the setting "${name}": the settings are ${RETENTION_KEYS.join(", ")}`);
  return key;
}

function parseSetting(key: keyof Retention, value: string): Partial<Retention> {
  if (key === "keep_versions") {
    if (!/^\d{1,12}$/.test(value)) throw usage(`Cannot set "${key}": it must be a whole number, received "${value}"`);
    return { keep_versions: Number(value) };
  }
  if (key === "archive") {
    if (value !== "on" && value !== "off") {
      throw usage(`Cannot set "${key}": it must be on or off, received "${value}"`);
    }
    return { archive: value === "on" };
  }
  if (value === "none" && OPTIONAL.includes(key)) return { [key]: undefined };
  durationUs(value, `"${key}"`);
  return { [key]: value };
}

/**
 * Changes one setting. Retention cannot be made too short. A longer need is a fact about the world, so it is always
 * accepted, and expiry then waits for retention to be raised.
 *
 * @example
 * ```ts
 * await setRetention(store, { key: "expire_after", value: "90d", actor });
 * ```
 */
export function setRetention(store: Store, options: WriteOptions & { key: string; value: string }): Promise<Retention> {
  const key = retentionKey(options.key);
  const change = parseSetting(key, options.value);
  return withOwnedCatalog(store, { ...options, use: "maintain" }, async () => {
    const catalog = await readCatalog(store);
    const retention = { ...catalog.retention, ...change };
    if (retention.archive && !catalog.published) delete retention.archive;
    const unsafe = unsafeBecause(retention);
    if (unsafe?.key === key) throw refused(`Cannot set retention: ${unsafe.why}`);
    await writeCatalog(store, { ...catalog, retention });
    if (unsafe) options.onNotice?.(`Expiry will refuse to run: ${unsafe.why}`);
    return retention;
  });
}
