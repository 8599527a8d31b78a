/** The members of a family in the order in which they take effect, with the versions that do not count set apart. */

import { compareText } from "../base/files.ts";
import type { AnyMetadata } from "../evidence/metadata.ts";
import { amendmentNumber } from "../evidence/recitals.ts";
import { areNear } from "../evidence/sketch.ts";
import type { Signing } from "../evidence/standing.ts";
import { signingRank } from "./copies.ts";
import { sortedLinks } from "./edge.ts";
import { groupsOf, type Link } from "./link.ts";

/** One document's place in its family. */
export interface Member {
  id: string;
  signing: Signing | null;
  /** The version of it that counts, if that is another. */
  copy_of: string | null;
  /** Whether it is a draft or an unsigned near copy of a signed member. Such a version is not reviewed. */
  is_set_aside: boolean;
  /** How it stands to others. A link to or from a copy is one of the version that counts. */
  links: Link[];
  /** How unfit it is to name the family. The main contract has the lowest. */
  rank: number;
}

const RANKS = { notAgreement: 0.5, superseded: 1, dependent: 2, draft: 4, copy: 8 };

/** The version that counts, for each of `ids`. Between equals, it is the one that the others are said to duplicate. */
function originalsOf(
  ids: string[],
  { links, signingOf }: { links: Link[]; signingOf: (id: string) => Signing | null },
): Map<string, string> {
  const duplicates = links.filter(({ relation }) => relation === "duplicate-of");
  const copies = new Set(duplicates.map(({ src }) => src));
  const rankOf = (id: string): number => 2 * signingRank(signingOf(id)) + Number(copies.has(id));
  const groups = Map.groupBy(ids.toSorted((a, b) => rankOf(a) - rankOf(b)), groupsOf(duplicates));
  return new Map([...groups.values()].flatMap((group) => group.map((id) => [id, group[0]!])));
}

/** `members` by date. An undated contract comes first; an undated amendment follows the one numbered before it. */
function byDate(members: Member[], records: Map<string, AnyMetadata>): Member[] {
  const numberOf = (id: string): number => amendmentNumber(records.get(id)?.title ?? null) ?? 0;
  const amendments = members.flatMap(({ id }) => numberOf(id) > 0 && records.get(id) || []);
  const dateOf = ({ id, rank }: Member): string => {
    if (records.get(id)?.dated || rank < RANKS.dependent) return records.get(id)?.dated ?? "0";
    const later = amendments.filter((one) => one.dated && numberOf(id) > 0 && numberOf(one.id) > numberOf(id));
    return later.map(({ dated }) => dated!).sort()[0] ?? "9";
  };
  const keys = new Map(members.map((one) => {
    const place = one.rank >= RANKS.dependent ? 2 : Number(one.rank < RANKS.superseded);
    return [one.id, `${dateOf(one)} ${place} ${String(numberOf(one.id)).padStart(2)} ${one.id}`];
  }));
  const keyOf = ({ id, copy_of }: Member): string => `${keys.get(copy_of ?? id)} ${copy_of ? id : ""}`;
  return members.toSorted((a, b) => compareText(keyOf(a), keyOf(b)));
}

/** The family that `links` make of `ids`, the earliest document first. Each copy follows the version that counts. */
export function membersOf(
  ids: string[],
  family: { links: Link[]; records: Map<string, AnyMetadata>; signingOf: (id: string) => Signing | null },
): Member[] {
  const { records, signingOf } = family;
  const originals = originalsOf(ids, family);
  const folded = family.links.map(({ src, dst, relation }) => (
    { src: originals.get(src)!, dst: originals.get(dst)!, relation }
  ));
  const links = sortedLinks(folded.filter(({ src, dst }) => src !== dst));
  const bySource = Map.groupBy(links, ({ src }) => src);
  const replacements = links.filter(({ src, relation }) => relation === "supersedes" && signingOf(src) !== "draft");
  const superseded = new Set(replacements.map(({ dst }) => dst));
  const members = ids.map((id): Member => {
    const [signing, original, own] = [signingOf(id), originals.get(id)!, bySource.get(id) ?? []];
    const copy_of = original === id ? null : original;
    // An amended and restated contract both amends and supersedes the old one.
    const isDependent = own.some(({ dst }) => !own.some((one) => one.dst === dst && one.relation === "supersedes"));
    const rank = (isDependent ? RANKS.dependent : superseded.has(id) ? RANKS.superseded : 0) +
      (records.get(id)?.doc_type === "agreement" ? 0 : RANKS.notAgreement) +
      (signing === "draft" && ids.length > 1 && own.length > 0 ? RANKS.draft : 0) + (copy_of ? RANKS.copy : 0);
    // The signed version may be no more than a signature page, so the texts must be near.
    const is_set_aside = (signing === "draft" || signing === "unsigned") && signingOf(original) === "signed" &&
      areNear(records.get(id)?.sketch, records.get(original)?.sketch);
    return { id, signing, copy_of, is_set_aside, links: own, rank };
  });
  return byDate(members, records);
}

/** The member that names a family: its main contract, if it has one. */
export const headOf = (members: Member[]): Member => members.reduce((best, one) => one.rank < best.rank ? one : best);
