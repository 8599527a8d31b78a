/** Gives each entry its controls, and keeps what a person enters in them as drafts. */

import { enteredValue } from "../../framework/entered.ts";
import type { ValueSpec } from "../../framework/framework.ts";
import { VALUE_FORMS } from "../../framework/values.ts";
import type { Fields, Kind } from "../page_data.ts";
import { all, button, byId, element } from "./dom.ts";
import type { Draft, Drafts, Field } from "./drafts.ts";

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

const isTicked = (control: Control): control is HTMLInputElement => ["radio", "checkbox"].includes(control.type);

/** What each field is called in a list of changes. */
export const FIELD_NAMES: Record<string, string> = {
  ruling: "Ruling",
  value: "Value",
  note: "Note",
  doc_type: "Kind",
  title: "Title",
  dated: "Date",
  parties: "Parties",
  approved: "Approval",
  linked: "Link",
};

/** A part of a page that a person can change. */
export interface Decidable {
  /** Whether the page has this field. */
  has(field: Field): boolean;
  /** What annals has recorded in a draft's field, and what the draft would make it, both in words. */
  describe(draft: Draft): { from: string; to: string };
}

/** One thing that a person can decide. */
export class Entry implements Decidable {
  readonly kind: Kind;
  readonly key: string;
  /** What annals has recorded. */
  readonly recorded: Fields;
  #form: HTMLFormElement | null = null;
  #mark: HTMLElement | null = null;
  #drafts: Drafts;

  constructor(readonly place: HTMLElement, drafts: Drafts) {
    this.kind = place.dataset.kind as Kind;
    this.key = place.dataset.key!;
    this.recorded = JSON.parse(place.dataset.fields!);
    this.#drafts = drafts;
    for (const [name, value] of Object.entries(this.recorded)) drafts.settle(this.#field(name), value);
    place.querySelector("button")?.addEventListener("click", () => {
      const form = this.#open();
      (form.querySelector<Control>("[name]:checked") ?? form.querySelector<Control>("[name]"))?.focus();
    });
  }

  /** The fields that have a draft. */
  get entered(): Partial<Fields> {
    const drafts = Object.keys(this.recorded).flatMap((name) => this.#drafts.get(this.#field(name)) ?? []);
    return Object.fromEntries(drafts.map(({ name, value }) => [name, value]));
  }

  /** Whether any field has a draft. */
  get isEntered(): boolean {
    return Object.keys(this.entered).length > 0;
  }

  /** What the controls show. */
  get fields(): Fields {
    return { ...this.recorded, ...this.entered } as Fields;
  }

  /** The controls, if they are shown and something in them cannot be saved. */
  get invalidForm(): HTMLFormElement | null {
    return this.#form?.checkValidity() === false ? this.#form : null;
  }

  has({ name }: Field): boolean {
    return name in this.recorded;
  }

  describe({ name, value }: Draft): { from: string; to: string } {
    return { from: this.#inWords(name, this.recorded[name] ?? ""), to: this.#inWords(name, value) };
  }

  /** Brings the controls up to date. In a large room, making those that nobody can see yet would take seconds. */
  refresh(): void {
    if (this.#form) this.#show();
    else if (this.isEntered || !(this.place.firstElementChild || this.place.closest(".later, .unmatched"))) {
      this.#open();
    }
  }

  get #template(): DocumentFragment {
    return byId<HTMLTemplateElement>(`for-${this.place.dataset.controls}`).content;
  }

  #field(name: string): Field {
    return { kind: this.kind, key: this.key, name };
  }

  #inWords(name: string, value: string): string {
    const offered = all<HTMLInputElement | HTMLOptionElement>(`[name=${name}], [name=${name}] option`, this.#template)
      .find((one) => one.matches("[type=radio], [type=checkbox], option") && one.value === value);
    return (offered?.closest("option, label")?.textContent ?? value).trim() || "none";
  }

  #open(): HTMLFormElement {
    this.#mark = element("p", "draft small");
    // A form of its own keeps its radio buttons apart from those of other entries.
    this.#form = element("form", "", this.#template.cloneNode(true), this.#mark);
    this.#form.autocomplete = "off";
    this.#form.addEventListener("submit", (event) => event.preventDefault());
    this.#form.addEventListener("input", ({ target }) => this.#touch(target as Control));
    this.#mark.append(
      element("span", ""),
      button("Undo", () => {
        for (const name of Object.keys(this.entered)) this.#enter(name, this.recorded[name] ?? "");
        this.#show();
      }),
    );
    this.place.replaceChildren(this.#form);
    this.#show();
    return this.#form;
  }

  #enter(name: string, value: string): void {
    const about = this.place.dataset.about ?? "";
    this.#drafts.enter(this.#field(name), { value, recorded: this.recorded[name] ?? "", about });
  }

  #touch(control: Control): void {
    this.#enter(control.name, isTicked(control) && !control.checked ? "" : control.value);
    // To correct a scan is to confirm it.
    if (this.kind === "scan" && control.name !== "ruling") this.#enter("ruling", "confirm");
    this.#show(control);
  }

  /** Why what is entered in a field would count for nothing, if that is so. */
  #objectionTo(name: string): string {
    if (this.kind === "term" && name === "dated") {
      const hasEnd = ["fixed", "extendable", "terminated"].includes(this.fields.ruling ?? "");
      if (hasEnd && !this.fields.dated) return "This ruling needs a date.";
      return !hasEnd && this.entered.dated ? "A date needs a ruling that the contract ends on it." : "";
    }
    if (this.entered[name] === undefined || this.entered[name] === this.recorded[name]) return "";
    const { ruling } = this.fields;
    if (this.kind === "scan" && name !== "ruling" && ruling !== "confirm") {
      return "Corrected details need the ruling that they are right.";
    }
    if (name !== "value") return "";
    if (!(ruling || this.place.dataset.unruled)?.startsWith("present")) return "A value needs a ruling of Present.";
    const type = this.#template.querySelector<HTMLElement>("[data-type]")?.dataset.type as
      | ValueSpec["type"]
      | undefined;
    const written = this.entered.value?.trim();
    if (!type || !written || enteredValue({ type, description: "" }, written)) return "";
    return `Give ${VALUE_FORMS[type]}, and nothing more. Put the rest in the note.`;
  }

  #show(typedIn?: Control): void {
    if (!this.#form || !this.#mark) return;
    const { fields, entered } = this;
    for (const control of all<Control>("[name]", this.#form)) {
      const value = fields[control.name] ?? "";
      if (isTicked(control)) control.checked = value === control.value;
      // Setting a text again would move the cursor, and wipe a date that is half typed.
      else if (control !== typedIn && control.value !== value) control.value = value;
      control.setCustomValidity(this.#objectionTo(control.name));
    }
    const before = entered.ruling !== undefined && this.recorded.ruling &&
      `The ruling on record is “${this.#inWords("ruling", this.recorded.ruling)}”. `;
    this.#mark.firstElementChild!.textContent = `Not recorded yet. ${before || ""}`;
    this.#mark.hidden = !this.isEntered;
  }
}

/** The page's entries. Their controls follow the drafts, and appear as the lists bring them into view. */
export function entriesOf(drafts: Drafts): Entry[] {
  const entries = all(".entry").map((place) => new Entry(place, drafts));
  const refresh = (): void => entries.forEach((entry) => entry.refresh());
  drafts.listen(refresh);
  document.addEventListener("listed", refresh);
  return entries;
}
