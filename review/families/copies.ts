/** Versions of one instrument: which of them counts, and which are only drafts of it. */

import { compareText } from "../base/files.ts";
import type { AnyMetadata, Metadata } from "../evidence/metadata.ts";
import { areNear } from "../evidence/sketch.ts";
import type { Signing } from "../evidence/standing.ts";
import type { Profile } from "./blocking.ts";

/** More signed versions than this are a form that the parties use again and again. */
const MAX_VERSIONS = 32;

/** How far a version is from being the one that counts. Null is one whose signatures nobody could see. */
export const signingRank = (signing: Signing | null): number => ["signed", null, "unsigned", "draft"].indexOf(signing);

/** Whether a record is signed, as far as it says. */
export const signingOf = (record: AnyMetadata | undefined): Signing | null => record?.standing?.signing?.value ?? null;

/** `records`, each with its sketch, and with what the patterns found of its standing where no reader said. */
export function withPatterns(
  records: Map<string, AnyMetadata>,
  evidence: Map<string, Metadata>,
): Map<string, AnyMetadata> {
  return new Map([...records].map(([id, record]) => {
    const { standing: found, sketch } = evidence.get(id) ?? {};
    const read = record.standing;
    if (!read || !found) return [id, { ...record, standing: read ?? found, sketch }];
    // A reader sees only an excerpt, which may lack the signatures.
    const signing = read.signing ?? (found.signing?.value === "signed" ? found.signing : null);
    return [id, { ...record, standing: { ...read, signing, recitals: [...read.recitals, ...found.recitals] }, sketch }];
  }));
}

/** What all versions of one instrument have in common, its date apart. Null if the record lacks any of it. */
function nameKey({ record, title, parties }: Profile): string | null {
  return title && parties.length > 0 ? [record.doc_type, title, ...parties.toSorted()].join("|") : null;
}

/**
 * `profiles` in groups of versions, each with the one that counts first. Versions have the same type, title, parties
 * and date. A draft, or an undated copy that is unsigned, may have another date if its text is near one signed text.
 */
export function versionsOf(profiles: Profile[]): Profile[][] {
  const rankOf = ({ record }: Profile): number => signingRank(signingOf(record));
  const ranked = profiles.toSorted((a, b) => rankOf(a) - rankOf(b) || compareText(a.record.id, b.record.id));
  const identityOf = (one: Profile): string =>
    one.dated && nameKey(one) ? `${nameKey(one)}|${one.dated}` : one.record.id;
  const groups = [...Map.groupBy(ranked, identityOf).values()];
  const signed = Map.groupBy(groups.filter(([first]) => rankOf(first!) === 0), ([first]) => nameKey(first!));
  return groups.filter((group) => {
    const first = group[0]!;
    const signing = signingOf(first.record);
    const isLoose = nameKey(first) && (signing === "draft" || (signing === "unsigned" && !first.dated));
    const rivals = isLoose && signed.get(nameKey(first)) || [];
    const near = rivals.length > MAX_VERSIONS
      ? []
      : rivals.filter(([rival]) => areNear(rival!.record.sketch, first.record.sketch));
    if (near.length === 1) near[0]!.push(...group);
    return near.length !== 1;
  });
}
