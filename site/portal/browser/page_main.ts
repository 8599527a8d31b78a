/** What a script adds to every page: the search, tabs and buttons that copy. */

import { button, copyButton, element } from "./dom.ts";
import { startSearch } from "./search.ts";

function makeTabs(box: HTMLElement, number: number): void {
  const panels = [...box.querySelectorAll<HTMLElement>(".panel")];
  const titles = panels.map((panel) => panel.querySelector("h3")?.textContent ?? "");
  const shown = (): Element => box.querySelector(".panel:not([hidden]) code") ?? box;
  const copy = copyButton("Copy", () => shown().textContent ?? "", () => getSelection()?.selectAllChildren(shown()));
  box.classList.add("ready");
  if (panels.length === 1) return box.prepend(element("div", { class: "bar" }, element("span", {}, titles[0]), copy));

  const tabs = titles.map((title, at) => button(title, () => choose(at), "tab"));
  function choose(chosen: number): void {
    for (const [at, panel] of panels.entries()) panel.hidden = at !== chosen;
    for (const [at, tab] of tabs.entries()) {
      tab.ariaSelected = String(at === chosen);
      tab.tabIndex = at === chosen ? 0 : -1;
    }
  }
  for (const [at, tab] of tabs.entries()) {
    tab.id = `tab-${number}-${at}`;
    tab.role = "tab";
    panels[at]?.setAttribute("role", "tabpanel");
    panels[at]?.setAttribute("aria-labelledby", tab.id);
    tab.addEventListener("keydown", (event) => {
      const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
      if (to === undefined) return;
      event.preventDefault();
      const next = (to + tabs.length) % tabs.length;
      choose(next);
      tabs[next]?.focus();
    });
  }
  const list = element("div", { role: "tablist", "aria-label": box.dataset.name ?? "" }, ...tabs);
  box.prepend(element("div", { class: "bar" }, list, copy));
  choose(0);
}

/** A site that was published with no address learns it here. */
function fillAddress(note: HTMLElement): void {
  if (!location.protocol.startsWith("http")) return;
  const placeholder = note.querySelector("code")?.textContent ?? "";
  const address = new URL(".", new URL(note.dataset.front ?? "", location.href)).href;
  // Another address could need quoting in a command.
  if (!/^[\w%:./-]+$/.test(address)) return;
  for (const code of document.querySelectorAll(".tabs code")) {
    for (const node of code.childNodes) node.textContent = node.textContent?.replaceAll(placeholder, address) ?? "";
  }
  note.remove();
}

const [query, all, count, note] = ["query", "all", "count", "no-address"].map((id) => document.getElementById(id));
if (query instanceof HTMLInputElement && all && count) startSearch(query, all, count);
if (note) fillAddress(note);
document.querySelectorAll<HTMLElement>(".tabs").forEach(makeTabs);
