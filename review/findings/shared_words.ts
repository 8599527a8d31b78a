/** Which files are held for their words, and how few rulings can settle them. */

import type { Sharing } from "../evidence/passages.ts";
import type { Screen } from "../scan/screen.ts";

/** Up to this many files that one ruling would free are still listed, so that a person can rule on all at once. */
const MAX_LISTED_WITH_LEAD = 2;

/** What a file shares with each held one, by the id of that. */
export type SharedWords = Map<string, Sharing>;

/**
 * The files that have the words of any of `sources`. Words that stand in a file that `isFree` are no secret, so one
 * ruling on a contract frees every file that shares only its clause, and one on a mail every file with its signature.
 */
export function sharedWords(
  screen: Screen,
  { sources, isFree }: { sources: string[]; isFree: (id: string) => boolean },
): Map<string, SharedWords> {
  const shared = new Map<string, SharedWords>();
  for (const source of sources) {
    const free = new Set(screen.sharing(source).flatMap(({ id, phrases }) => isFree(id) ? phrases : []));
    for (const sharing of screen.sharing(source)) {
      const phrases = sharing.phrases.filter((phrase) => !free.has(phrase));
      if (phrases.length < sharing.needed) continue;
      shared.set(sharing.id, (shared.get(sharing.id) ?? new Map()).set(source, { ...sharing, phrases }));
    }
  }
  return shared;
}

/** Whether to free the file that shares `lead` would free the one that shares `other`. */
function frees(lead: SharedWords, other: SharedWords): boolean {
  return [...other].every(([source, { phrases, needed, is_contract }]) => {
    const leading = lead.get(source);
    // A forwarded copy has the quoted clause and the signature too. It will not be freed, so those do not wait for it.
    if (leading?.is_contract !== is_contract) return false;
    if (!is_contract && leading.phrases.length > 2 * phrases.length) return false;
    const free = new Set(leading.phrases);
    return phrases.filter((phrase) => !free.has(phrase)).length < needed;
  });
}

/** For each file of a large group that one ruling would free, the file to rule on. That one is not among the keys. */
export function leadsOf(shared: Map<string, SharedWords>): Map<string, string> {
  const sizeOf = (words: SharedWords): number => [...words.values()].reduce((sum, one) => sum + one.phrases.length, 0);
  const leads = new Map<string, string>();
  const largestFirst = [...shared].sort(([, a], [, b]) => sizeOf(b) - sizeOf(a));
  for (const [place, [lead, words]] of largestFirst.entries()) {
    if (leads.has(lead)) continue;
    const group = largestFirst.slice(place + 1).filter(([id, other]) => !leads.has(id) && frees(words, other));
    if (group.length <= MAX_LISTED_WITH_LEAD) continue;
    for (const [id] of group) leads.set(id, lead);
  }
  return leads;
}
