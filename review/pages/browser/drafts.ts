/** A person's entries, kept in the browser from the first keystroke until annals has recorded them. */

import { type GateData, type Kind, lastChangeOf } from "../page_data.ts";
import { isServed, reloadWhenBehind, runKey, storage, wasReloaded } from "./dom.ts";

/** Names this page among all that are ever loaded. */
export const PAGE_ID = [...crypto.getRandomValues(new Uint32Array(3))].map((part) => part.toString(36)).join("");

/** One field of one entry. */
export interface Field {
  kind: Kind;
  key: string;
  name: string;
}

/** What a person has entered in one field. */
export interface Draft extends Field {
  value: string;
  /** What it is about, in words, for a page that no longer has it. */
  about: string;
  /** How many decisions the page knew of, and which page that was, and when. */
  made: { seen: number; page: string; at: string };
  /** The last save that included it. */
  saved?: { page: string; at: string };
  /** Set if it replaced a draft that was in a save, which annals may have recorded. */
  takesBack?: boolean;
}

/** The drafts of one gate of one run. Every tab shows the same ones, so that none writes over what it has not shown. */
export class Drafts {
  /** Whether an entry could not be stored, and so would be lost with the tab. */
  isAtRisk = false;
  #drafts = new Map<string, Draft>();
  #listeners: (() => void)[] = [];
  #store = storage("localStorage");
  #data: GateData;
  #prefix: string;
  #isKeeping = false;

  constructor(data: GateData) {
    this.#data = data;
    const { gate, seen } = data.form;
    // A file knows only its folder, in which there may have been another run before.
    const run = isServed() ? runKey() : `${runKey()} ${data.origin}`;
    this.#prefix = `annals ${run} draft ${data.name ?? gate} `;
    // Gates 1 and 3 both show rulings on privilege, and count their decisions alike.
    const seenName = `annals ${run} seen ${gate === 2 ? "framework" : "documents"}`;
    const isStoreLost = wasReloaded() && !this.#store?.getItem(seenName);
    for (const name of Object.keys(this.#store ?? {})) this.#read(name);
    if (isStoreLost && history.state?.prefix === this.#prefix) {
      for (const draft of history.state.drafts as Draft[]) this.#put(draft);
    }
    for (const draft of this.#drafts.values()) {
      if (draft.saved && (data.recorded[draft.saved.page] ?? "") >= draft.saved.at) this.drop(draft);
    }
    this.#write(seenName, String(seen));
    addEventListener("storage", ({ key, newValue }) => {
      if (key === seenName && Number(newValue) > seen) location.reload();
      else if (key !== null && this.#read(key)) this.#announce();
    });
    reloadWhenBehind();
    addEventListener("hashchange", () => this.#keepInTab());
  }

  /** Calls `listener` whenever the drafts change other than by a control of this page. */
  listen(listener: () => void): void {
    this.#listeners.push(listener);
  }

  /** Whether a decision that the draft's author had not seen has changed its field. If so, it is never saved. */
  isOvertaken(draft: Draft): boolean {
    const change = lastChangeOf(this.#data, draft);
    if (!change || change.number <= draft.made.seen) return false;
    return !(change.saved?.page === draft.made.page && change.saved.at < draft.made.at);
  }

  /** Every draft, overtaken or not. */
  all(): Draft[] {
    return [...this.#drafts.values()];
  }

  /** The draft that stands in a field. */
  get(field: Field): Draft | undefined {
    const draft = this.#drafts.get(this.#name(field));
    return draft && !this.isOvertaken(draft) ? draft : undefined;
  }

  /** Enters `value` in a field, which the page shows to be `recorded`. */
  enter(field: Field, { value, recorded, about }: { value: string; recorded: string; about: string }): void {
    const before = this.get(field);
    const takesBack = !!(before?.saved || before?.takesBack);
    if (value === recorded && !takesBack) return this.drop(field);
    const made = { seen: this.#data.form.seen, page: PAGE_ID, at: new Date().toISOString() };
    this.#put({ kind: field.kind, key: field.key, name: field.name, value, about, made, takesBack });
  }

  /** Forgets a field's draft if annals has come to record the same. */
  settle(field: Field, recorded: string): void {
    const draft = this.#drafts.get(this.#name(field));
    if (draft?.value === recorded && draft.made.seen <= this.#data.form.seen) this.drop(field);
  }

  /** Makes an overtaken draft stand again, now that its author has seen what overtook it. */
  insist(draft: Draft): void {
    const made = { seen: this.#data.form.seen, page: PAGE_ID, at: new Date().toISOString() };
    this.#put({ ...draft, made, saved: undefined });
    this.#announce();
  }

  /** Forgets a draft that is not in use. */
  discard(draft: Draft): void {
    this.drop(draft);
    this.#announce();
  }

  /** Forgets a field's draft. */
  drop(field: Field): void {
    this.#store?.removeItem(this.#name(field));
    this.#drafts.delete(this.#name(field));
    this.#keepInTab();
  }

  /** Notes that `drafts` are in a save. */
  markSaved(drafts: Draft[], saved: Draft["saved"]): void {
    for (const draft of drafts) this.#put({ ...draft, saved });
  }

  #announce(): void {
    for (const listener of this.#listeners) listener();
  }

  /** Takes one item over from the store. Returns whether it is one of these drafts. */
  #read(name: string): boolean {
    if (!name.startsWith(this.#prefix)) return false;
    const draft: Draft | null = JSON.parse(this.#store?.getItem(name) ?? "null");
    if (draft) this.#drafts.set(name, draft);
    else this.#drafts.delete(name);
    this.#keepInTab();
    return true;
  }

  /** Chromium now and then reloads a file with an empty store. For that alone, the tab's history has the drafts too. */
  #keepInTab(): void {
    // Browsers limit how often history may be written, so many changes in one go make one write.
    if (this.#isKeeping || isServed()) return;
    this.#isKeeping = true;
    Promise.resolve().then(() => {
      this.#isKeeping = false;
      history.replaceState({ prefix: this.#prefix, drafts: this.all() }, "");
    }).catch(() => {});
  }

  #name({ kind, key, name }: Field): string {
    return `${this.#prefix}${kind} ${key} ${name}`;
  }

  #put(draft: Draft): void {
    this.#drafts.set(this.#name(draft), draft);
    if (!this.#write(this.#name(draft), JSON.stringify(draft))) this.isAtRisk = true;
    this.#keepInTab();
  }

  #write(name: string, text: string): boolean {
    try {
      this.#store?.setItem(name, text);
      return this.#store !== null;
    } catch {
      return false;
    }
  }
}
