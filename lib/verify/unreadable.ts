/** Lets a verification go on past an object that cannot be read, so that it cannot hide damage elsewhere. */

import { damaged, isDamage, isUnfinished, unfinished } from "../base/errors.ts";
import { type Finding, finding, type FindingCode, isFinding } from "../base/findings.ts";
import { CATALOG_PATH, CURRENT_PATH, EXPIRY_FOLDER } from "../format/paths.ts";
import type { Store } from "../store/store.ts";

/** An unreadable object counts as present. After this many it fails instead, or a probe might never end. */
const MAX_UNSIZED = 3;

/** What may be wrongly concluded when a part of the deletion log cannot be read, and when a part of the chain cannot. */
const EFFECTS: { isCause(path: string): boolean; codes: FindingCode[]; skipped: string }[] = [
  {
    isCause: (path) => path.startsWith(EXPIRY_FOLDER) && path.endsWith(".plan.json"),
    codes: ["root-missing", "leaf-missing", "catalog-stale"],
    skipped: "whether an expiry accounts for each absent root and leaf",
  },
  {
    isCause: (path) => /^history\/\d/.test(path),
    codes: [
      "catalog-damaged",
      "catalog-stale",
      "current-damaged",
      "root-unrecorded",
      "root-stray",
      "record-missing",
      "record-orphan",
      "chain-broken",
      "tail-lost",
      "expected-record-absent",
      "pin-mismatch",
      "anchor-mismatch",
    ],
    skipped: "whether the chain is whole, and extends any pin, anchor or hash that was given",
  },
];

/** What `action` gives, or a finding if it cannot read `path`. It still throws if the whole store has stopped answering. */
export async function orUnreadable<T>(store: Store, path: string, action: () => Promise<T>): Promise<T | Finding> {
  try {
    return await action();
  } catch (error) {
    if (!isUnfinished(error)) throw error;
    await store.size(CATALOG_PATH).catch(() => Promise.reject(error));
    return finding("object-unreadable", { path, message: error.message });
  }
}

/** A store for one verification, and what it could not read. */
export interface GoingOn {
  store: Store;
  findings(): Finding[];
  /** Throws an error again, as the failed read that it may come from. */
  rethrow(error: unknown): never;
}

/**
 * Makes what cannot be read of `history/` and `CURRENT` look damaged, since every check goes on past damage there.
 * {@link withoutUnreadableEffects} then takes back what was concluded from that.
 */
export function goingOn(base: Store): GoingOn {
  const failed = new Map<string, Finding>();
  const isCovered = (path: string): boolean => path.startsWith("history/") || path === CURRENT_PATH;
  const attempt = async <T>(path: string, action: () => Promise<T>): Promise<T> => {
    const result = failed.get(path) ?? await orUnreadable(base, path, action);
    if (!isFinding(result)) return result;
    failed.set(path, result);
    throw damaged(result.message);
  };
  async function* chunksOf(path: string, stream: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    const chunks = stream[Symbol.asyncIterator]();
    try {
      for (let next; !(next = await attempt(path, () => chunks.next())).done;) yield next.value;
    } finally {
      await chunks.return?.();
    }
  }
  const covered: Pick<Store, "read" | "size" | "stream"> = {
    read: (path, options) => isCovered(path) ? attempt(path, () => base.read(path, options)) : base.read(path, options),
    size: (path) =>
      isCovered(path) && (failed.size < MAX_UNSIZED || failed.has(path))
        ? attempt(path, () => base.size(path))
        : base.size(path),
    async stream(path, options): Promise<AsyncIterable<Uint8Array> | null> {
      if (!isCovered(path)) return await base.stream(path, options);
      const stream = await attempt(path, () => base.stream(path, options));
      return stream && chunksOf(path, stream);
    },
  };
  const memberOf = (key: keyof Store): unknown => {
    const member = covered[key as keyof typeof covered] ?? base[key];
    return typeof member === "function" ? member.bind(base) : member;
  };
  return {
    store: new Proxy(base, { get: (_, key) => memberOf(key as keyof Store) }),
    findings: () => [...failed.values()],
    rethrow(error): never {
      const [first] = failed.values();
      throw first && isDamage(error) ? unfinished(first.message) : error;
    },
  };
}

/** `findings` without those that an unreadable part of the history may have caused, and what is then left unchecked. */
export function withoutUnreadableEffects(findings: Finding[]): { findings: Finding[]; skipped: string[] } {
  const paths = new Set(findings.filter(({ code }) => code === "object-unreadable").map(({ path }) => path));
  const effects = EFFECTS.filter(({ isCause }) => [...paths].some(isCause));
  const codes = new Set(effects.flatMap(({ codes }) => codes));
  return {
    findings: findings.filter(({ code, path }) =>
      code === "object-unreadable" || !(paths.has(path) || codes.has(code))
    ),
    skipped: effects.map(({ skipped }) => skipped),
  };
}
