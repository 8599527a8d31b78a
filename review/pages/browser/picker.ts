/** The dialog in which a person links one document to another. */

import type { Link } from "../../families/link.ts";
import { all, byId, element } from "./dom.ts";
import type { Tree } from "./tree.ts";

const MAX_CHOICES = 100;

/** A document as a choice, with its title, its date and parties, its paths in full, and its signing. */
function choiceOf(id: string, card: HTMLElement): HTMLElement {
  const radio = Object.assign(element("input", ""), { type: "radio", name: "target", value: id });
  const [name, ...rest] = all("h4, .particulars, .file, .signing", card).map(({ textContent }) => textContent!);
  const words = element("span", "", element("strong", "", name!), ...rest.map((text) => element("span", "", text)));
  return element("label", "target", radio, words);
}

/** Sets up each document's button. */
export function enablePicker(tree: Tree): void {
  const [picker, search] = [byId<HTMLDialogElement>("picker"), byId<HTMLInputElement>("search")];
  const labels = [...tree.cards].map(([id, card]) => ({ id, label: card.dataset.label!.toLowerCase() }));
  const relation = picker.querySelector("select")!;
  let moving = "";
  const offer = (): void => {
    const words = search.value.toLowerCase().split(" ");
    const found = labels.filter(({ id, label }) => id !== moving && words.every((word) => label.includes(word)));
    const choices = found.slice(0, MAX_CHOICES).map(({ id }) => choiceOf(id, tree.cards.get(id)!));
    const rest = found.length > MAX_CHOICES ? `${found.length - MAX_CHOICES} more; search to narrow them.` : "";
    byId("targets").replaceChildren(
      ...choices,
      element("p", "small", found.length > 0 ? rest : "No document matches."),
    );
    if (choices.length === 1) choices[0]!.querySelector("input")!.checked = true;
    byId<HTMLButtonElement>("add").disabled = choices.length !== 1;
  };
  for (const [id, card] of tree.cards) {
    card.querySelector(".linker")!.addEventListener("click", () => {
      moving = id;
      byId("moving").textContent = card.dataset.label!;
      relation.value = card.dataset.relation!;
      search.value = "";
      byId("objection").textContent = "";
      offer();
      picker.showModal();
    });
  }
  search.addEventListener("input", offer);
  byId("targets").addEventListener("change", () => byId<HTMLButtonElement>("add").disabled = false);
  byId("cancel").addEventListener("click", () => picker.close());
  byId("add").addEventListener("click", () => {
    const dst = picker.querySelector<HTMLInputElement>("[name=target]:checked")!.value;
    const link = { src: moving, dst, relation: relation.value as Link["relation"] };
    byId("objection").textContent = relation.value ? tree.objectionTo(link) : "Choose how it is linked.";
    if (byId("objection").textContent) return;
    picker.close();
    tree.add(link);
  });
  picker.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || !(event.target as Element).matches("input")) return;
    event.preventDefault();
    byId("add").click();
  });
}
