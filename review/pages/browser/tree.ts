/** Draws Gate 1's families from its links. It only moves elements that the page has, and sets text as text. */

import { counted } from "../../../lib/base/counted.ts";
import { groupsOf, type Link, linkKey, unmetNeeds } from "../../families/link.ts";
import { wayBack } from "../../gates/rings.ts";
import type { MapData } from "../page_data.ts";
import { all, button, byId, element, showSection } from "./dom.ts";
import type { Draft, Drafts, Field } from "./drafts.ts";
import type { Decidable } from "./entries.ts";
import { reveal, showLists } from "./filters.ts";

const fieldOf = (key: string): Field => ({ kind: "link", key, name: "linked" });

function linkOf(key: string): Link {
  const [src, dst, relation] = key.split(" ") as [string, string, Link["relation"]];
  return { src, dst, relation };
}

const keyed = (selector: string): Map<string, HTMLElement> =>
  new Map(all(selector).map((node) => [node.dataset.key!, node]));

function fill(id: string, nodes: HTMLElement[]): void {
  byId(id).replaceChildren();
  for (const node of nodes) byId(id).append(node);
  showSection(byId(id), nodes.length > 0);
}

/** The families, as the recorded links and a person's changes make them. */
export class Tree implements Decidable {
  /** Each document's card, in the page's order. */
  readonly cards = keyed(".document");
  #evidence = keyed(".evidence");
  #recorded: Map<string, Link>;
  #links = new Map<string, Link>();
  #data: MapData;
  #drafts: Drafts;
  #headings: { heading: HTMLElement; members: string[] }[] = [];

  constructor(data: MapData, drafts: Drafts) {
    this.#data = data;
    this.#drafts = drafts;
    this.#recorded = new Map(data.form.edges.map((link) => [linkKey(link), link]));
    for (const draft of drafts.all()) if (draft.kind === "link") drafts.settle(draft, this.#stateOf(draft.key));
    this.#follow();
    this.#draw();
    drafts.listen(() => {
      if (!this.#follow()) return;
      this.#draw();
      showLists();
    });
  }

  has({ key }: Field): boolean {
    const { src, dst } = linkOf(key);
    return this.cards.has(src) && this.cards.has(dst);
  }

  describe({ key, value }: Draft): { from: string; to: string } {
    return { from: this.#stateOf(key), to: value };
  }

  /** What a save confirms, in words. */
  get summary(): string {
    return `This accepts ${counted(this.#links.size, "link")}, on every page of the list and whatever the filter.`;
  }

  /** Why `link` cannot stand beside the others, if that is so. */
  objectionTo(link: Link): string {
    const way = wayBack(link, this.links);
    return way ? `That would make a circle with: ${way.map((one) => this.#inWords(one)).join("; ")}.` : "";
  }

  #stateOf(key: string): string {
    return this.#recorded.has(key) ? "linked" : "not linked";
  }

  #inWords({ src, dst, relation }: Link): string {
    const file = (id: string): string => this.cards.get(id)!.querySelector(".file")!.firstChild!.textContent!.trim();
    return `${file(src)} ${this.#data.relations[relation]!.toLowerCase()} ${file(dst)}`;
  }

  /** Lays the drafts over the recorded links. Returns whether that gives other links than before. */
  #follow(): boolean {
    const before = this.#links;
    this.#links = new Map(this.#recorded);
    for (const key of this.touched) {
      if (this.#drafts.get(fieldOf(key))?.value === "linked") this.#links.set(key, linkOf(key));
      else this.#links.delete(key);
    }
    return before.size !== this.#links.size || [...before.keys()].some((key) => !this.#links.has(key));
  }

  /** The links as they stand. */
  get links(): Link[] {
    return [...this.#links.values()];
  }

  /** The keys of the links that the person added or removed. */
  get touched(): string[] {
    const drafts = this.#drafts.all().filter((draft) => draft.kind === "link" && this.has(draft));
    return drafts.filter((draft) => !this.#drafts.isOvertaken(draft)).map(({ key }) => key);
  }

  /** Adds a link, and follows its document to its new place. */
  add(link: Link): void {
    this.#set(link, true);
    this.#draw();
    const card = this.cards.get(link.src)!;
    showLists();
    reveal(card);
    card.scrollIntoView({ block: "center" });
    card.querySelector<HTMLElement>(".linker")!.focus({ preventScroll: true });
  }

  #set(link: Link, isLinked: boolean): void {
    if (isLinked) this.#links.set(linkKey(link), link);
    else this.#links.delete(linkKey(link));
    const [key, value] = [linkKey(link), isLinked ? "linked" : "not linked"];
    this.#drafts.enter(fieldOf(key), { value, recorded: this.#stateOf(key), about: this.#inWords(link) });
  }

  #name(id: string): string {
    return this.cards.get(id)!.querySelector("h4")!.textContent!;
  }

  #row(link: Link, action: HTMLElement, subject = ""): HTMLElement {
    const relation = element("strong", "", this.#data.relations[link.relation]!);
    const words = element("span", "words", subject, relation, ` ${this.#name(link.dst)}`);
    const isRecorded = this.#recorded.has(linkKey(link));
    const evidence = this.#evidence.get(linkKey(link)) ??
      element("span", "tag", isRecorded ? "Made by a person" : "Your link, not recorded yet");
    return element("div", "link", action, words, " ", evidence);
  }

  /** A link that is removed stays where it is, struck out, so that nothing moves under the pointer. */
  #linkRow(link: Link): HTMLElement {
    const toggle = button("Remove link", () => {
      const isRemoved = row.classList.toggle("removed");
      toggle.textContent = isRemoved ? "Restore link" : "Remove link";
      this.#set(link, !isRemoved);
      this.#count();
      showLists();
    });
    const row = this.#row(link, toggle);
    return row;
  }

  #treeOf(members: string[], links: Link[]): HTMLElement {
    const [upward, below] = [Map.groupBy(links, ({ src }) => src), Map.groupBy(links, ({ dst }) => dst)];
    const drawn = new Set<string>();
    const branch = (id: string): HTMLElement => {
      drawn.add(id);
      const children = element("ul", "");
      const dependents = (below.get(id) ?? []).map(({ src }) => src).sort((a, b) =>
        members.indexOf(a) - members.indexOf(b)
      );
      for (const child of dependents) if (!drawn.has(child)) children.append(branch(child));
      return element(
        "li",
        "",
        this.cards.get(id)!,
        ...(upward.get(id) ?? []).map((link) => this.#linkRow(link)),
        children,
      );
    };
    const tree = element("ul", "tree");
    // Links can form a ring, which has no top.
    for (const id of [...members.filter((id) => !upward.has(id)), ...members]) {
      if (!drawn.has(id)) tree.append(branch(id));
    }
    return tree;
  }

  #draw(): void {
    const rootOf = groupsOf(this.links);
    const links = Map.groupBy(this.links, ({ src }) => rootOf(src));
    const groups = [...Map.groupBy(this.cards.keys(), rootOf)];
    const families = groups.filter(([, members]) => members.length > 1);
    this.#headings = families.map(([, members]) => ({ heading: element("p", "kicker"), members }));
    fill(
      "families",
      families.map(([root, members], index) =>
        element("div", "card family", this.#headings[index]!.heading, this.#treeOf(members, links.get(root)!))
      ),
    );
    const alone = groups.filter(([, members]) => members.length === 1);
    fill("alone", alone.map(([id]) => element("div", "card", this.cards.get(id)!)));
    const known = new Map([...this.#data.proposed, ...this.#data.form.edges].map((link) => [linkKey(link), link]));
    fill(
      "removed",
      [...known].filter(([key]) => !this.#links.has(key)).map(([, link]) =>
        this.#row(link, button("Restore link", () => this.add(link)), `${this.#name(link.src)}: `)
      ),
    );
    this.#count();
  }

  /** Brings the headings, the missing instruments and the figures up to date. */
  #count(): void {
    const { links } = this;
    const rootOf = groupsOf(links);
    for (const [index, { heading, members }] of this.#headings.entries()) {
      const pieces = new Set(members.map(rootOf)).size;
      heading.textContent = `Family ${index + 1} · ${members.length} documents${
        pieces > 1 ? ` · split in ${pieces}` : ""
      }`;
    }
    const { needs, fragments } = this.#data;
    const unmet = new Set(unmetNeeds(needs, { links, fragments }));
    for (const [index, referral] of all(".referral").entries()) referral.hidden = !unmet.has(needs[index]!);
    const instruments = all(".missing");
    for (const card of instruments) card.hidden = !card.querySelector(".referral:not([hidden])");
    const missing = instruments.filter(({ hidden }) => !hidden).length;
    if (instruments[0]) showSection(instruments[0], missing > 0);
    const groups = [...Map.groupBy(this.cards.keys(), rootOf).values()];
    const families = groups.filter(({ length }) => length > 1).length;
    const figures = all(".figures dd").slice(1);
    for (const [index, count] of [families, groups.length - families, missing].entries()) {
      figures[index]!.textContent = String(count);
    }
  }
}
