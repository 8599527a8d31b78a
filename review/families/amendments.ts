/** The amendments that a family lacks: recited, skipped in the numbering, or in a file that was not read. */

import { posix } from "node:path";
import { compareText, contentId, hexOf } from "../base/files.ts";
import { type AnyMetadata, partyKey, titleKey } from "../evidence/metadata.ts";
import { amendmentNumber } from "../evidence/recitals.ts";
import { oneLine } from "../evidence/vocabulary.ts";
import type { ManifestDocument } from "../scan/manifest.ts";
import { wordsOf } from "../text/normalise.ts";
import type { Citation } from "../text/receipt.ts";
import { isParked } from "../text/surface.ts";
import { signingOf } from "./copies.ts";
import { familiesHinted, type Hint } from "./unread.ts";

/** A recital may give the day of signing where the amendment gives the day on which it takes effect. */
const SAME_AMENDMENT_MS = 92 * 24 * 3_600_000;

/** A file's name that fits more families than this says nothing of which it belongs to. */
const MAX_FAMILIES = 3;

const CHANGE_WORD = /^(?:amend|amdt|addend|supplement|variation|terminat|renewal|extension|notice|side)/;
const FILLER = /^(?:\d.*|v\d+|no|to|the|of|and|letter|first|second|third|fourth|fifth|signed|executed|final|copy)$/;

/** An instrument that a family needs and does not have. */
export interface Gap {
  /** The same wherever that instrument is lacking. */
  gap_id: string;
  /** `named` is the instrument that a document belongs to. */
  why: "named" | "recited" | "skipped" | "unreadable";
  /** Null if no document gives one. */
  title: string | null;
  dated: string | null;
  /** The member that shows the gap, and its words. */
  src: string;
  receipt: Citation | null;
  /** The file that may be the instrument: one that cannot be read, or one that is not linked to the family. */
  file: string | null;
}

/** The id of a gap that `key` tells from all others. */
export const gapIdOf = (key: unknown): string => `gap-${hexOf(contentId(key)).slice(0, 12)}`;

/** What the gaps are looked for in. */
export interface Room {
  documents: Map<string, ManifestDocument>;
  records: Map<string, AnyMetadata>;
  /** Whether a document is a draft, which neither shows a gap nor fills one. By default its record says. */
  isDraft?: (id: string) => boolean;
  /** The readable files that are held or not catalogued, each with what it seems to be. */
  unread?: Map<string, Hint>;
}

type Named = { title: string | null; dated: string | null };

function areSame(a: Named, b: Named): boolean {
  const numbers = [amendmentNumber(a.title), amendmentNumber(b.title)];
  if (numbers.includes(null)) {
    return a.dated ? a.dated === b.dated : titleKey(b.title ?? "").startsWith(titleKey(a.title ?? ""));
  }
  const areApart = a.dated && b.dated && Math.abs(Date.parse(a.dated) - Date.parse(b.dated)) > SAME_AMENDMENT_MS;
  return numbers[0] === numbers[1] && !areApart;
}

const isAmendment = ({ doc_type }: AnyMetadata): boolean => doc_type === "amendment" || doc_type === "side-letter";

/** The parties and the contract that a document is about. */
function subjectOf({ id, parties, references }: AnyMetadata): string {
  const names = parties.map(partyKey).sort();
  return names.length > 0 ? [titleKey(references[0]?.title ?? ""), ...names].join("|") : id;
}

function numberedGaps(members: AnyMetadata[], bySubject: Map<string, AnyMetadata[]>): Gap[] {
  const held = members.filter(isAmendment);
  const gaps: Gap[] = [];
  const filled: Named[] = [];
  const isNumbered = ({ title }: Named): boolean => amendmentNumber(title) !== null;
  /** The amendments whose number nobody gives, whether they are held or only recited. Each can fill a skipped one. */
  const unnumbered: Named[] = held.filter((one) => one.doc_type === "amendment" && !isNumbered(one));
  const add = (src: AnyMetadata, wanted: Pick<Gap, "why" | "title" | "dated" | "receipt">): void => {
    const isIt = (one: Named): boolean => one !== src && areSame(wanted, one);
    const match = held.find(isIt);
    if (match && isNumbered(wanted) && unnumbered.includes(match)) unnumbered.splice(unnumbered.indexOf(match), 1);
    if (match) filled.push(wanted);
    if (match || gaps.some(isIt) || filled.some(isIt)) return;
    // A first amendment seldom calls itself the first.
    const place = unnumbered.findIndex(({ dated }) => !dated || !src.dated || dated < src.dated);
    if (!wanted.dated && isNumbered(wanted) && place >= 0) {
      unnumbered.splice(place, 1);
      filled.push(wanted);
      return;
    }
    if (!isNumbered(wanted) && /^amendment\b/i.test(wanted.title ?? "")) unnumbered.push(wanted);
    const gap_id = gapIdOf([subjectOf(src), amendmentNumber(wanted.title) ?? wanted.dated ?? wanted.title]);
    gaps.push({ gap_id, ...wanted, src: src.id, file: bySubject.get(subjectOf(src))?.find(isIt)?.id ?? null });
  };
  const recitals = members.filter(({ doc_type }) => doc_type !== "agreement" && doc_type !== "other")
    .flatMap((src) => (src.standing?.recitals ?? []).map((recital) => ({ src, ...recital })));
  // A recital with a date makes the better request.
  for (const { src, title, dated, receipt } of recitals.sort((a, b) => Number(!a.dated) - Number(!b.dated))) {
    add(src, { why: "recited", title: oneLine(title), dated, receipt });
  }
  for (const src of held) {
    for (let number = 1; number < (amendmentNumber(src.title) ?? 0); number++) {
      add(src, { why: "skipped", title: `Amendment No. ${number}`, dated: null, receipt: src.evidence.title });
    }
  }
  const keyOf = ({ title, dated }: Gap): string => `${String(amendmentNumber(title) ?? 99).padStart(2)} ${dated}`;
  return gaps.sort((a, b) => compareText(keyOf(a), keyOf(b)));
}

const nameWords = (path: string): string[] => wordsOf(posix.parse(path).name.replace(/_|(?<=[a-z])(?=[A-Z\d])/g, " "));

/** A family, with what the name of a file could match. */
interface Known {
  members: string[];
  /** The words of each member's title, parties and path. */
  names: Set<string>[];
  folders: string[];
}

function knownAs(members: string[], { records, documents }: Room): Known {
  const files = members.flatMap((id) => documents.get(id) ?? []);
  const names = files.map(({ id, path }) => {
    const { title, parties = [] } = records.get(id) ?? {};
    return new Set([...wordsOf([title, ...parties, path].join(" ")), ...nameWords(path)]);
  });
  return { members, names, folders: files.map(({ path }) => posix.dirname(path)) };
}

/** The families to which a file's name and folder point. Only its name is known of a file that cannot be read. */
function familiesNear({ path }: ManifestDocument, families: Known[]): string[][] {
  const telling = nameWords(path).filter((word) => !CHANGE_WORD.test(word) && !FILLER.test(word));
  const isNamed = ({ names }: Known): boolean => names.some((words) => telling.every((word) => words.has(word)));
  const isBeside = ({ folders }: Known): boolean => folders.includes(posix.dirname(path));
  const named = telling.length > 0 ? families.filter(isNamed) : [];
  const likeliest = [named.filter(isBeside), named, families.filter(isBeside)].find(({ length }) => length > 0) ?? [];
  return likeliest.length <= MAX_FAMILIES ? likeliest.map(({ members }) => members) : [];
}

function addUnreadable(gaps: Map<string[], Gap[]>, room: Room): void {
  const { records, unread } = room;
  const isContract = (id: string): boolean => !unread?.has(id) && (records.get(id)?.doc_type ?? "other") !== "other";
  let known: Known[] | undefined;
  const families = (): Known[] =>
    known ??= [...gaps.keys()].filter((ids) => ids.some(isContract)).map((ids) => knownAs(ids, room));
  for (const own of gaps.keys()) {
    // One that is linked to a contract is reviewed with it, or holds it.
    const isLoose = !own.some(isContract);
    for (const file of own.map((id) => room.documents.get(id)!)) {
      const isUnreadable = isParked(file.readability);
      if (!isUnreadable && !(isLoose && unread?.has(file.id))) continue;
      const hint = unread?.get(file.id);
      const words = nameWords(file.path);
      const isChange = hint?.isChange || words.some((word) => CHANGE_WORD.test(word));
      const isAlone = own.length === 1 || !isUnreadable;
      if (isAlone && !isChange && file.readability !== "encrypted") continue;
      let near = hint ? familiesHinted(hint, { families: families().map(({ members }) => members), records }) : [];
      if (near.length === 0 && isAlone && isChange) near = familiesNear(file, families());
      const number = amendmentNumber(words.join(" "));
      for (const members of near.length > 0 ? near : [own]) {
        const same = gaps.get(members)!.find(({ title }) => number !== null && amendmentNumber(title) === number);
        if (same && !same.file) {
          same.file = file.id;
          continue;
        }
        const src = members.find(isContract) ?? file.id;
        const unnamed = { title: null, dated: null, receipt: null };
        gaps.get(members)!.push({ gap_id: gapIdOf(file.id), why: "unreadable", ...unnamed, src, file: file.id });
      }
    }
  }
}

/** The amendments that each of `families` lacks. A document that stands alone counts as a family. */
export function amendmentGaps(families: string[][], room: Room): Map<string[], Gap[]> {
  const { records, isDraft = (id) => signingOf(records.get(id)) === "draft" } = room;
  const counting = (ids: string[]): AnyMetadata[] => ids.flatMap((id) => !isDraft(id) && records.get(id) || []);
  const bySubject = Map.groupBy(counting([...records.keys()]).filter(isAmendment), subjectOf);
  const gaps = new Map(families.map((members) => [members, numberedGaps(counting(members), bySubject)]));
  addUnreadable(gaps, room);
  return gaps;
}

/** For each amendment to ask for, the gaps that it would fill. One that is in the room needs a link instead. */
export function requestsIn(gaps: Gap[], documents: Room["documents"]): Gap[][] {
  const wanted = gaps.filter(({ why, file }) =>
    why !== "named" && (!file || isParked(documents.get(file)!.readability))
  );
  return [...Map.groupBy(wanted, ({ gap_id }) => gap_id).values()];
}
