/** Checks that a published copy's lookup says what its records say. */

import { sameBytes } from "../base/bytes.ts";
import { unlessDamaged } from "../base/errors.ts";
import { type Finding, finding } from "../base/findings.ts";
import { isLink } from "../chain/link.ts";
import { decodeLookup, lookupPath, partPath } from "../format/lookup.ts";
import { readSite } from "../read/latest.ts";
import { makeLookup } from "../read/lookup.ts";
import { ServedSite } from "../sources/served.ts";
import type { Verified } from "./inspect.ts";

/** Makes the lookup again, and compares. Damage to the records is left to its own check. */
export async function checkLookup({ scan: { store }, slots }: Verified): Promise<Finding[]> {
  const hash = store instanceof ServedSite ? store.named.sha256 : (await readSite(store)).lookup;
  if (!hash || !slots.every(isLink)) return [];
  const wrong = (message: string): Finding[] => [finding("lookup-wrong", { path: lookupPath(hash), message })];
  const bytes = await unlessDamaged(() => store.read(lookupPath(hash)));
  const lookup = bytes && await unlessDamaged(() => decodeLookup(bytes));
  if (!lookup) return wrong(bytes ? "it cannot be read" : "it is missing");
  // A publish may have gone on since the chain was read.
  const made = lookup.head.seq <= slots.length &&
    await unlessDamaged(() => makeLookup(store, slots.slice(0, lookup.head.seq)));
  if (!made) return [];
  if (made.sha256 !== hash || !sameBytes(made.bytes, bytes)) return wrong("it does not say what the records say");

  const findings: Finding[] = [];
  for (const [part, expected] of made.parts) {
    const stored = await unlessDamaged(() => store.read(partPath(part)));
    if (stored && sameBytes(stored, expected)) continue;
    const message = `it is ${stored ? "damaged" : "missing"}, so readers on the web must read every record`;
    findings.push(finding("lookup-wrong", { path: partPath(part), message, severity: "warning" }));
  }
  return findings;
}
