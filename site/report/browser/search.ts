/** Finds the events, editions and products that have every word of a search. */

import { type Edition, type Event, events, type Move, type Product, products, timeOf } from "./model.ts";

/** The events and products that a search finds, and which editions and changes of theirs it is about. */
export interface Found {
  events: Event[];
  products: Product[];
  concerns(edition: Edition): boolean;
  shows(move: Move): boolean;
}

const fold = (...texts: (string | null | false)[]): string =>
  texts.filter(Boolean).join("\n").normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** `make`, called once for each thing. */
function remembered<T>(make: (thing: T) => string): (thing: T) => string {
  const made = new Map<T, string>();
  return (thing) => made.get(thing) ?? made.set(thing, make(thing)).get(thing)!;
}

const eventText = remembered(({ ms, kind, marks, actor, reason }: Event) =>
  fold(timeOf(ms), kind, ...marks, actor, reason === false ? "withheld" : reason)
);
const namesOf = remembered(({ product, label }: Edition) => fold(product.id, label));
const contentOf = remembered(({ product, description, state, files }: Edition) => {
  const listed = state === "live" ? product.entry.querySelectorAll(":scope > .edition td:first-child bdi") : [];
  const names = files?.rows.map(({ name }) => name) ?? Array.from(listed, (name) => name.textContent);
  return fold(description, state, ...names);
});

/** Short words turn up in ids by chance, so a word must be the start or end of one, as on the command line. */
const isNamedBy = (edition: Edition, word: string): boolean =>
  namesOf(edition).includes(word) || (word.length >= 4 && (edition.id.startsWith(word) || edition.id.endsWith(word)));

/** Searches one field, or with "" all. The words may be spread over a version and one of its changes. */
export function search(text: string, field: string): Found {
  const words = fold(text).split(/[\s@]+/).filter(Boolean);
  if (words.length === 0) return { events, products, concerns: () => true, shows: () => true };
  const exact = field === "product" && products.find(({ id }) => id === text);
  const inEdition = (edition: Edition, word: string): boolean =>
    exact ? edition.product === exact : (!field || field === "product") && isNamedBy(edition, word);
  const inEvent = (event: Event, word: string): boolean =>
    field
      ? field !== "product" && fold(field === "actor" ? event.actor : event.reason).includes(word)
      : event.name === word || eventText(event).includes(word);

  const [moves, touched] = [new Set<Move>(), new Set<Edition>()];
  const matching = events.filter((event) => {
    const rest = words.filter((word) => !inEvent(event, word));
    const some = event.moves.filter(({ edition, to }) =>
      rest.every((word) => inEdition(edition, word) || (!field && to?.startsWith(word)))
    );
    for (const move of some) {
      moves.add(move);
      touched.add(move.edition);
    }
    return rest.length === 0 || some.length > 0;
  });
  const concerns = (edition: Edition): boolean =>
    touched.has(edition) ||
    words.every((word) => inEdition(edition, word) || (!field && contentOf(edition).includes(word)));
  return {
    events: matching,
    products: products.filter(({ editions }) => editions.some(concerns)),
    concerns,
    shows: (move) => moves.has(move),
  };
}
