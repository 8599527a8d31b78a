/** Finds the events, editions and products that have every word of a search. */

import { type Edition, type Event, events, type Move, type Product, products, timeOf } from "./model.ts";

/** The events and products that a search finds, and which editions and changes of theirs it is about. */
export interface Found {
  events: Event[];
  products: Product[];
  concerns(edition: Edition): boolean;
  shows(move: Move): boolean;
  /** Whether a word that does not name the edition is in the name of one of its files, or starts that file's hash. */
  isOfFile(edition: Edition, name: string, sha256?: string): boolean;
  /** Whether only versions have the words, so that the editions are there for having been changed by them. */
  isOfVersions: boolean;
}

const fold = (...texts: (string | null | false)[]): string =>
  texts.filter(Boolean).join("\n").normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** `make`, called once for each thing. */
function remembered<T>(make: (thing: T) => string): (thing: T) => string {
  const made = new Map<T, string>();
  return (thing) => made.get(thing) ?? made.set(thing, make(thing)).get(thing)!;
}

/** How people say that a version of a kind happened, where the kind's name does not have those words. */
const SAID = new Map(Object.entries({
  rollback: "rolled back",
  seal: "sealed",
  release: "released",
  retire: "retired",
  reinstate: "reinstated",
  correct: "corrected correction",
  restore: "restored",
  expunge: "expunged",
  import: "imported",
  expiry: "expired",
}));

const eventText = remembered(({ ms, kind, marks, actor, reason }: Event) =>
  fold(timeOf(ms), kind, SAID.get(kind) ?? null, ...marks, actor, reason === false ? "withheld" : reason)
);
const namesOf = remembered(({ product, label }: Edition) => fold(product.id, label));

const textsIn = (part: ParentNode, selector: string): string[] =>
  Array.from(part.querySelectorAll(selector), ({ textContent }) => textContent ?? "");
/** The files of a live edition are in the page, and not in the rows. */
const listedFor = ({ product, state }: Edition, selector: string): string[] =>
  state === "live" ? textsIn(product.entry, `:scope > .edition ${selector}`) : [];

const contentOf = remembered((edition: Edition) => {
  const { description, state, takenBack = null, files, unlisted = [] } = edition;
  const names = files?.rows.map(({ name }) => name) ?? listedFor(edition, "td:first-child bdi");
  return fold(description, state, takenBack, names.concat(unlisted).join("\n"));
});
/** Each hash follows a space. */
const hashesOf = remembered((edition: Edition) => {
  const { files } = edition;
  const hashes = files
    ? [files.manifestSha256, ...files.rows.map(({ sha256 }) => sha256)]
    : listedFor(edition, ":is(td code, .citation)").join(" ").match(/[0-9a-f]{64}/g) ?? [];
  return ` ${hashes.join(" ")}`;
});
/** The verdict gives the newest version's name, and then its hashes. */
const [headName, ...headHashes] = textsIn(document, "#verification dd code");

/** Fewer digits start some hash by chance. */
const isHash = (word: string): boolean => /^[0-9a-f]{7,64}$/.test(word);

/** The editions that a word names as `PRODUCT@EDITION` does on the command line. Null if it has no such product. */
function referredTo(word: string): Edition[] | null {
  const named = word.includes("@") ? products.filter(({ id }) => word.startsWith(`${fold(id)}@`)) : [];
  if (named.length === 0) return null;
  return named.flatMap(({ id, editions }) => {
    const ref = word.slice(fold(id).length + 1);
    const exact = editions.filter(({ label, state }) => fold(label) === ref || (ref === "live" && state === ref));
    return ref === "" ? editions : exact.length > 0 ? exact : editions.filter((edition) => isOfId(edition, ref));
  });
}

/** Short words turn up in ids by chance, so a word must be the start or end of one, as on the command line. */
const isOfId = ({ id }: Edition, word: string): boolean =>
  word.length >= 4 && (id.startsWith(word) || id.endsWith(word));

/** Searches one field, or with "" all. The words may be spread over a version and one of its changes. */
export function search(text: string, field: string): Found {
  const whole = fold(text).trim();
  // A product's id or a label may have spaces in it.
  const words = referredTo(whole)?.length ? [whole] : whole.split(/\s+/).filter(Boolean);
  if (words.length === 0) {
    return { events, products, concerns: () => true, shows: () => true, isOfFile: () => false, isOfVersions: false };
  }
  const references = new Map(words.map((word) => [word, referredTo(word)]));
  const exact = field === "product" && products.find(({ id }) => id === text);
  const isNamedBy = (edition: Edition, word: string): boolean =>
    references.get(word)?.includes(edition) ?? (namesOf(edition).includes(word) || isOfId(edition, word));
  const inEdition = (edition: Edition, word: string): boolean =>
    exact ? edition.product === exact : (!field || field === "product") && isNamedBy(edition, word);
  const inContent = (edition: Edition, word: string): boolean =>
    !field && (contentOf(edition).includes(word) || (isHash(word) && hashesOf(edition).includes(` ${word}`)));
  const inEvent = (event: Event, word: string): boolean =>
    field
      ? field !== "product" && fold(field === "actor" ? event.actor : event.reason).includes(word)
      : event.name === word || eventText(event).includes(word) ||
        (event.name === headName && isHash(word) && headHashes.some((hash) => hash.startsWith(word)));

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
  const hasWords = (edition: Edition): boolean =>
    words.every((word) => inEdition(edition, word) || inContent(edition, word));
  const concerns = (edition: Edition): boolean => touched.has(edition) || hasWords(edition);
  return {
    events: matching,
    products: products.filter(({ editions }) => editions.some(concerns)),
    concerns,
    shows: (move) => moves.has(move),
    isOfFile: (edition, name, sha256 = "") =>
      !field &&
      words.some((word) =>
        !inEdition(edition, word) && (fold(name).includes(word) || (isHash(word) && sha256.startsWith(word)))
      ),
    isOfVersions: matching.length > 0 && !products.some(({ editions }) => editions.some(hasWords)),
  };
}
