/** Makes elements. Text is only ever put in as text. */

/// <reference lib="dom" />
/// <reference lib="dom.iterable" />

export type Child = Node | string | false | null | undefined;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  fill(made, ...children);
  return made;
}

/** Replaces what an element holds. */
export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.flatMap((child) => child || []));
}

export function button(words: string, action: () => void, className = "button"): HTMLButtonElement {
  const made = element("button", { type: "button", class: className }, words);
  made.addEventListener("click", action);
  return made;
}

/** A button that copies some text. Where the browser forbids that, it calls `otherwise`. */
export function copyButton(words: string, textOf: () => string, otherwise: () => void): HTMLButtonElement {
  const made = button(words, async () => {
    try {
      await navigator.clipboard.writeText(textOf());
    } catch {
      return otherwise();
    }
    made.textContent = "Copied";
    setTimeout(() => made.textContent = words, 1500);
  }, "button small copy");
  made.setAttribute("aria-live", "polite");
  return made;
}

/** Puts a query in the address bar, with no step in the browser's history. */
export function showQuery(query: URLSearchParams, hash = location.hash): void {
  const text = query.toString();
  history.replaceState(null, "", `${location.pathname}${text && "?"}${text}${hash}`);
}
