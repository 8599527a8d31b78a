/** An amendment that swaps a few words states its new value only together with the clause that it changes. */

import { normalise } from "../text/normalise.ts";

const QUOTED = /["“]([^"“”]{1,200})["”]/g;

/**
 * What `quotes` say when they are read together. Where one puts two phrases in quotation marks, and another has just
 * one of the two, that other is given with the phrase replaced.
 */
export function asReworded(quotes: string[]): string[] {
  return quotes.map((quote) => {
    let clause = quote.replace(/\s+/g, " ");
    for (const amendment of quotes.filter((other) => other !== quote)) {
      const phrases = [...amendment.matchAll(QUOTED)].map(([, phrase]) =>
        phrase!.replace(/\s+/g, " ").replace(/[.,]$/, "")
      );
      for (let i = 0; i + 1 < phrases.length; i++) {
        const pair = phrases.slice(i, i + 2);
        const found = pair.filter((phrase) => normalise(phrase) !== "" && clause.includes(phrase));
        if (found.length !== 1) continue;
        clause = clause.replace(found[0]!, () => pair.find((phrase) => phrase !== found[0])!);
        i++;
      }
    }
    return clause;
  });
}
