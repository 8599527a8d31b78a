/** The front page's search. It looks through the list that the page already has. */

import { counted } from "../../../lib/base/counted.ts";
import { button, element, fill, showQuery } from "./dom.ts";

const SHOWN_AT_ONCE = 50;

/** Neither case nor accents matter, and CO₂ is co2. */
const folded = (text: string): string => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

interface Entry {
  item: HTMLElement;
  title: string;
  text: string;
}

function entryOf(item: HTMLElement): Entry {
  const title = folded(item.firstElementChild?.textContent ?? "");
  return {
    item,
    title,
    text: `${title} ${folded(`${item.dataset.words} ${item.querySelector("p")?.textContent ?? ""}`)}`,
  };
}

/** The entries with every word, and first those with most of them in the title. */
function matching(entries: Entry[], words: string[]): Entry[] {
  const score = ({ title }: Entry): number =>
    words.filter((word) => title.includes(word)).length + (title === words.join(" ") ? 1 : 0);
  return entries.filter(({ text }) => words.every((word) => text.includes(word)))
    .map((entry) => ({ entry, score: score(entry) })).sort((a, b) => b.score - a.score).map(({ entry }) => entry);
}

export function startSearch(input: HTMLInputElement, all: HTMLElement, count: HTMLElement): void {
  const total = count.textContent;
  const results = element("div", { id: "results" });
  all.after(results);
  let entries: Entry[] | undefined;

  function show(most = SHOWN_AT_ONCE): void {
    const words = folded(input.value).split(/\s+/).filter(Boolean);
    all.hidden = words.length > 0;
    if (words.length === 0) {
      count.textContent = total;
      return fill(results);
    }
    entries ??= Array.from(all.querySelectorAll("li"), entryOf);
    const found = matching(entries, words);
    count.textContent = `${counted(found.length, "data set")} found`;
    const showMore = (): void => {
      show(most + SHOWN_AT_ONCE);
      results.querySelectorAll("a")[most]?.focus();
    };
    fill(
      results,
      found.length > 0
        ? element("ul", { class: "products" }, ...found.slice(0, most).map(({ item }) => item.cloneNode(true)))
        : element("p", { class: "empty" }, `Nothing matches “${input.value.trim()}”. Try fewer or shorter words.`),
      found.length > most && element("p", { class: "actions" }, button("Show more", showMore)),
    );
  }

  input.addEventListener("input", () => {
    show();
    showQuery(new URLSearchParams(input.value ? { q: input.value } : {}));
  });
  input.form?.addEventListener("submit", (event) => {
    event.preventDefault();
    results.querySelector("a")?.focus();
  });
  // A visitor may have typed before this script ran.
  input.value ||= new URLSearchParams(location.search).get("q") ?? "";
  show();
}
