/// <reference lib="dom" />
/// <reference lib="dom.iterable" />

/** The element with this id, which the page is known to have. */
export const byId = <T extends HTMLElement = HTMLElement>(id: string): T => document.getElementById(id) as T;

/** The elements that match `selector`. */
export function all<T extends HTMLElement = HTMLElement>(selector: string, within: ParentNode = document): T[] {
  return [...within.querySelectorAll<T>(selector)];
}

/** A new element. A string among `children` stays text. */
export function element<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[K] {
  const node = document.createElement(tag);
  node.className = className;
  for (const child of children) node.append(child);
  return node;
}

/** A new button. */
export function button(text: string, action: () => void): HTMLButtonElement {
  const node = element("button", "", text);
  node.type = "button";
  node.addEventListener("click", action);
  return node;
}

/** Shows or hides the section around `inner`, and its link in the list of contents. */
export function showSection(inner: HTMLElement, isShown: boolean): void {
  const section = inner.closest("section")!;
  for (const node of [section, ...all(`nav [href="#${section.querySelector("h2")!.id}"]`)]) node.hidden = !isShown;
}

/** Shows `message` at the top of a page that is no gate. */
export function say(message: string): void {
  byId("message").textContent = message;
  byId("message").hidden = message === "";
}

/** What the page hands to its script. */
export const pageData = <T>(): T => JSON.parse(byId("data").textContent!);

/** Whether `annals review open` serves this page. Otherwise it is a file, or somebody's copy of one. */
export const isServed = (): boolean => document.getElementById("served") !== null;

/** Tells this run from any other. All files share one store, and so do all runs that are served on one port. */
export function runKey(): string {
  return document.getElementById("served")?.dataset.run ?? location.pathname.replace(/[^/]*$/, "");
}

/** Whether the page came by a reload. */
export function wasReloaded(): boolean {
  return (performance.getEntriesByType("navigation")[0] as PerformanceNavigationTiming | undefined)?.type === "reload";
}

/** Asks the server for something. Returns its message, and throws an error with its message if it refuses. */
export async function post(action: string, body: unknown): Promise<string> {
  const init = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(action, init).catch(() => {
    throw new Error("annals is not running. Start annals review open again, and use the address that it prints.");
  });
  const message = await response.text();
  if (!response.ok) throw new Error(message);
  return message;
}

/** `localStorage` or `sessionStorage`, or null where the browser allows none. */
export function storage(name: "localStorage" | "sessionStorage"): Storage | null {
  try {
    return globalThis[name];
  } catch {
    return null;
  }
}

/** Loads the page again whenever a person comes back to it and it may no longer show what is recorded. */
export function reloadWhenBehind(): void {
  // A page that comes back from the browser's memory is as it was when it was left.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  addEventListener("focus", async () => {
    const response = isServed() && await fetch("decided").catch(() => null);
    const isBehind = response && response.ok && await response.text() !== byId("served").dataset.decided;
    // A page that is saving reloads by itself, with the server's answer.
    if (isBehind && !document.querySelector("main[inert]")) location.reload();
  });
}

const MESSAGE_KEY = "annals message";

/** Loads the page again, and hands `message` to the page that comes. */
export function reloadWith(message: string): void {
  storage("sessionStorage")?.setItem(`${MESSAGE_KEY} ${runKey()}`, message);
  location.reload();
}

/** The message that the last page left, if any. */
export function takeMessage(): string | null {
  const name = `${MESSAGE_KEY} ${runKey()}`;
  const message = storage("sessionStorage")?.getItem(name) ?? null;
  storage("sessionStorage")?.removeItem(name);
  return message;
}
