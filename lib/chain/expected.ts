/** What a record's known fields say about the text of its root and leaves. Writing and replaying both use this. */

import { type Finding, finding } from "../base/findings.ts";
import { prettyValue } from "../format/json.ts";
import { entryOf, type Leaf, LEAF_FIELDS, type LeafHeader, LEAVES } from "../format/leaf.ts";
import { type RootId, rootPath } from "../format/paths.ts";
import { type Change, type Patch, RETIRED_STATE } from "../format/record.ts";
import { headerFields, type Root, ROOT_FIELDS, type RootHeader, ROOTS } from "../format/root.ts";
import { isObject } from "../format/shape.ts";
import type { Expected } from "./patch.ts";

/** The known fields that a root's text follows from. */
interface RootFacts {
  header: RootHeader;
  changes: Change[];
  /** The version before it on the chain. */
  previous: RootId | null;
}

/** What is expected of a root. */
export function expectedRoot(before: Root | null, facts: RootFacts): Expected<RootHeader> {
  const fields = headerFields(facts.header);
  const derive = (key: string): string | undefined => {
    if (key === "previous_root_sha256") return JSON.stringify(adjacent(facts)?.root_sha256 ?? null);
    return key === "changes" ? prettyValue(statcatChanges(facts.changes), 1) : fields.get(key);
  };
  return { kind: ROOTS, before, order: ROOT_FIELDS, derive };
}

/** What is expected of a leaf. */
export function expectedLeaf(before: Leaf | null, { product_id, kind, lifecycle }: Change): Expected<LeafHeader> {
  if (before && kind == null && lifecycle == null) return { kind: LEAVES, before, order: LEAF_FIELDS, derive: null };
  const given = new Map(Object.entries({ product_id, kind, lifecycle }));
  const derive = (key: string): string | undefined => JSON.stringify(given.get(key) ?? undefined);
  return { kind: LEAVES, before, order: LEAF_FIELDS, derive };
}

/** The version before, if it is `seq - 1`. After a restore it may not be. */
function adjacent({ header, previous }: RootFacts): RootId | null {
  return previous?.seq === header.seq - 1 ? previous : null;
}

/** The `changes` that an Inventory 1.2 root has for these changes. */
function statcatChanges(changes: Change[]): unknown[] {
  const state = (name: string | null): string | null => name === RETIRED_STATE ? "tombstone" : name;
  return changes.map(({ product_id, leaf_sha256: { from, to }, entries }) => ({
    product_id,
    leaf_sha256: { from, to },
    entries: entries.map(({ edition_id, from, to, entry }) => ({
      edition_id,
      from: state(from),
      to: state(to),
      entry: entry ? entryOf(entry) : undefined,
    })),
  }));
}

/** Checks an Inventory 1.2 root's own link and change list. Fields that its patch does not give are as expected. */
export function checkStatcatFields(root: Root, facts: RootFacts & { patch: Patch | undefined }): Finding[] {
  const { fields } = root.frame;
  const { seq } = facts.header;
  const path = rootPath(seq);
  if (fields.has("previous_root_sha256") !== fields.has("changes")) {
    return [
      finding("root-changes-wrong", { path, message: 'it has only one of "previous_root_sha256" and "changes"' }),
    ];
  }
  if (seq > 1 && !adjacent(facts)) return [];

  const given = new Map(facts.patch?.fields ?? []);
  const differs = (key: string, expected: () => unknown): boolean =>
    given.has(key) && !covers(JSON.parse(given.get(key)!), expected());
  if (differs("previous_root_sha256", () => adjacent(facts)?.root_sha256 ?? null)) {
    const message = `it does not have the hash that ${path} gives for it, so one of the two has been changed`;
    return [
      finding(
        "root-chain-broken",
        seq > 1 ? { path: rootPath(seq - 1), message } : { path, message: "it links to a root before the first" },
      ),
    ];
  }
  if (!differs("changes", () => statcatChanges(facts.changes))) return [];
  return [finding("root-changes-wrong", { path, message: 'its "changes" are not what its leaves changed' })];
}

/** Whether `actual` equals `expected`, apart from having more fields. */
function covers(actual: unknown, expected: unknown): boolean {
  if (Array.isArray(expected)) {
    return Array.isArray(actual) && actual.length === expected.length &&
      expected.every((item, i) => covers(actual[i], item));
  }
  if (!isObject(expected)) return (actual ?? null) === (expected ?? null);
  return isObject(actual) && Object.entries(expected).every(([key, value]) => covers(actual[key], value));
}
