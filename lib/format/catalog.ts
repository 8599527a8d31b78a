/** `catalog.json` and `CURRENT`. */

import { toBytes, toText } from "../base/bytes.ts";
import { unfinished } from "../base/errors.ts";
import { fieldsOf, objectText, parseJson, pretty, prettyValue } from "./json.ts";
import { CATALOG_PATH, CURRENT_PATH, HANDED_BACK_PATH, type RootId, rootIdOf } from "./paths.ts";
import { checkShape, is, knownFields, reading, type Shape, type Test } from "./shape.ts";
import { parseDuration } from "./time.ts";

/** How long versions stay in `inventory/`. All that are text are durations, such as `30d`. */
export interface Retention {
  keep_versions: number;
  expire_after: string;
  grace: string;
  reader_lag: string;
  gc_window?: string | null;
  backup_retention?: string | null;
  /** Read it with {@link isArchiving}. */
  archive?: boolean;
}

/** The retention of a new catalog. */
const DEFAULT_RETENTION: Retention = { keep_versions: 10, expire_after: "30d", grace: "1h", reader_lag: "5m" };

/** What a catalog can hold that an older annals would get wrong, and so must not open. */
const FEATURES = ["import"] as const;
export type Feature = typeof FEATURES[number];

/** What `catalog.json` says. */
export interface Catalog {
  /**
   * Who writes it: `statcat` for 1.x, `annals` for annals' 2.0, and `statcat-history` for StatCat's own 2.0, which has
   * a history of another shape.
   */
  owner: "statcat" | "annals" | "statcat-history";
  catalog_id: string;
  restore_epoch: number;
  history_starts_at: number;
  /** The highest `seq` whose root has expired, or 0. */
  expired_through: number;
  /** The number of the newest expiry plan that `expired_through` accounts for, or 0. */
  last_plan: number;
  retention: Retention;
  /** Whether it is a published copy, to which only `publish` commits. */
  published: boolean;
  /** What a program must know in order to use it. A catalog that has any of these is stored as 3.0. */
  requires: Feature[];
  /** The stored text, so that fields which annals does not know outlive a rewrite. */
  text: string;
}

const isDuration: Test = (value) => typeof value === "string" && parseDuration(value) !== null;

const RETENTION_SHAPE: Shape<Retention> = {
  keep_versions: (value) => value === undefined || is.count(value),
  expire_after: (value) => value === undefined || isDuration(value),
  grace: (value) => value === undefined || isDuration(value),
  reader_lag: (value) => value === undefined || isDuration(value),
  gc_window: is.optional(isDuration),
  backup_retention: is.optional(isDuration),
  archive: is.optional(is.boolean),
};

const ANNALS_SHAPE: Shape<Catalog> = {
  history_starts_at: is.seq,
  expired_through: is.optional(is.count),
  last_plan: is.optional(is.count),
  retention: is.optional(is.object(RETENTION_SHAPE)),
};

/** The settings that can still be made out in a damaged `catalog.json`, which may not even be JSON. */
export function salvageRetention(bytes: Uint8Array): Partial<Retention> {
  const text = new TextDecoder().decode(bytes);
  return Object.fromEntries(
    Object.entries(RETENTION_SHAPE).flatMap(([key, isValid]) => {
      const found = new RegExp(`"${key}":\\s*([1-9]\\d*(?=[\\s,}])|"\\w+"|false)`).exec(text);
      return found && isValid(JSON.parse(found[1]!)) ? [[key, JSON.parse(found[1]!)]] : [];
    }),
  );
}

/** The settings of a catalog that annals starts. */
export function newCatalog(catalogId: string): Catalog {
  return {
    owner: "annals",
    catalog_id: catalogId,
    restore_epoch: 0,
    history_starts_at: 1,
    expired_through: 0,
    last_plan: 0,
    retention: DEFAULT_RETENTION,
    published: false,
    requires: [],
    text: "{}",
  };
}

/** Reads `catalog.json`. */
export function decodeCatalog(bytes: Uint8Array): Catalog {
  return reading(CATALOG_PATH, () => {
    const text = toText(bytes);
    const value = parseJson(text);
    const { format_version } = checkShape<{ format_version: string }>(value, {
      format_version: (version) => typeof version === "string" && /^[1-9]\d*\.\d+$/.test(version),
    });
    const isThird = parseInt(format_version) === 3;
    const requires = isThird ? checkShape<Catalog>(value, { requires: is.listOf(is.text) }).requires : [];
    const unknown = requires.find((feature) => !FEATURES.includes(feature));
    if (parseInt(format_version) > 3 || unknown) {
      const what = unknown ? `it requires ${JSON.stringify(unknown)}` : `its format is ${format_version}`;
      throw unfinished(`Cannot read ${CATALOG_PATH}: ${what}, which this annals does not know. Install a newer one.`);
    }
    const stored = checkShape<Catalog>(value, { catalog_id: is.text, restore_epoch: is.count });
    const common = { ...newCatalog(stored.catalog_id), restore_epoch: stored.restore_epoch, text };
    if (parseInt(format_version) === 1) return { ...common, owner: "statcat" };
    if (fieldsOf(text).has("history")) return { ...common, owner: "statcat-history" };
    const { history_starts_at, expired_through, last_plan, retention } = checkShape(value, ANNALS_SHAPE);
    return {
      ...common,
      history_starts_at,
      expired_through: expired_through ?? 0,
      last_plan: last_plan ?? 0,
      retention: { ...DEFAULT_RETENTION, ...retention },
      published: stored.published === true,
      requires,
    };
  });
}

/** Writes `catalog.json` 2.0, or 3.0 if it requires anything. */
export function encodeCatalog(catalog: Catalog): Uint8Array {
  const { catalog_id, restore_epoch, history_starts_at, expired_through, last_plan, retention, requires } = catalog;
  const known = {
    format_version: requires.length > 0 ? "3.0" : "2.0",
    requires: requires.length > 0 ? requires : undefined,
    catalog_id,
    restore_epoch,
    history_starts_at,
    expired_through,
    last_plan,
    retention,
    published: catalog.published || undefined,
  };
  const fields = fieldsOf(JSON.stringify(known));
  // Unknown fields are kept, except `history`: StatCat's newer writers would take the catalog for one of their own.
  for (const [key, text] of fieldsOf(catalog.text)) if (!fields.has(key) && key !== "history") fields.set(key, text);
  return toBytes(pretty(objectText(fields)) + "\n");
}

/** `catalog`, with one more thing that it requires. */
export function requiring(catalog: Catalog, feature: Feature): Catalog {
  return catalog.requires.includes(feature) ? catalog : { ...catalog, requires: [...catalog.requires, feature] };
}

/** Writes `catalog.json` 1.0, which StatCat's programs open. */
export function encodeStatcatCatalog(catalog: Catalog): Uint8Array {
  const fields = fieldsOf(toText(encodeCatalog(catalog))).set("format_version", '"1.0"');
  for (const key of [...Object.keys(ANNALS_SHAPE), "requires"]) fields.delete(key);
  return toBytes(pretty(objectText(fields)) + "\n");
}

/** The tests of a {@link RootId}. */
export const ROOT_ID_SHAPE: Shape<RootId> = { restore_epoch: is.count, seq: is.seq, root_sha256: is.sha256 };

/** Reads `CURRENT`. */
export function decodeCurrent(bytes: Uint8Array): RootId {
  return reading(CURRENT_PATH, () => rootIdOf(checkShape(parseJson(toText(bytes)), ROOT_ID_SHAPE)));
}

/** Writes `CURRENT`. */
export function encodeCurrent({ seq, root_sha256, restore_epoch }: RootId): Uint8Array {
  return toBytes(prettyValue({ seq, root_sha256, restore_epoch }) + "\n");
}

/** Where annals stopped when it handed a catalog back, and the settings that it had. */
export type HandBack = RootId & Pick<Catalog, "last_plan" | "retention">;

/** Reads `history/HANDED_BACK`. */
export function decodeHandBack(bytes: Uint8Array): HandBack {
  const shape = { ...ROOT_ID_SHAPE, last_plan: is.count, retention: is.object(RETENTION_SHAPE) };
  return reading(HANDED_BACK_PATH, () => knownFields<HandBack>(parseJson(toText(bytes)), shape));
}

/** Writes `history/HANDED_BACK`. */
export function encodeHandBack(handBack: HandBack): Uint8Array {
  return toBytes(prettyValue(handBack) + "\n");
}

/** Whether `prune` packs retired editions. That breaks their URLs, so a published copy must ask for it. */
export const isArchiving = ({ retention, published }: Catalog): boolean => retention.archive ?? !published;
