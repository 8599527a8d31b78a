/** Lists what a save will change, and then saves exactly that: as a file, or to the server. */

import { counted } from "../../../lib/base/counted.ts";
import { type GateData, lastChangeOf } from "../page_data.ts";
import { button, byId, element, isServed, post, reloadWith, storage, takeMessage } from "./dom.ts";
import { type Draft, type Drafts, PAGE_ID } from "./drafts.ts";
import { type Decidable, type Entry, FIELD_NAMES } from "./entries.ts";
import { reveal } from "./filters.ts";
import { formOf } from "./forms.ts";
import type { Tree } from "./tree.ts";

const NAME_KEY = "annals name";

function say(message: string, isError = false): void {
  byId("hint").textContent = message;
  byId("hint").classList.toggle("error", isError);
  byId("next").hidden = true;
}

function download(form: object, gate: number): void {
  const link = element("a", "");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(form, null, 2) + "\n"], { type: "application/json" }));
  link.download = `gate-${gate}-decisions.json`;
  link.click();
  byId("hint").firstChild!.textContent = "Saved. To record it, run ";
}

/** What a gate's page has to save. */
interface Parts {
  drafts: Drafts;
  entries: Entry[];
  /** At Gate 1, the families. */
  tree?: Tree;
}

class Saving {
  #dialog = byId<HTMLDialogElement>("review");
  #name = byId<HTMLInputElement>("by");
  #entries: Map<string, Entry>;

  constructor(readonly data: GateData, readonly parts: Parts) {
    this.#entries = new Map(parts.entries.map((entry) => [`${entry.kind} ${entry.key}`, entry]));
  }

  #ownerOf(draft: Draft): Decidable | undefined {
    const owner = draft.kind === "link" ? this.parts.tree : this.#entries.get(`${draft.kind} ${draft.key}`);
    return owner?.has(draft) ? owner : undefined;
  }

  #isInUse(draft: Draft): boolean {
    return this.#ownerOf(draft) !== undefined && !this.parts.drafts.isOvertaken(draft);
  }

  /** Shows each draft that no save would include, so that none goes without a word. */
  showSetAside(): void {
    const { drafts } = this.parts;
    const notices = drafts.all().filter((draft) => !this.#isInUse(draft)).map((draft) => {
      const discard = button("Discard", () => drafts.discard(draft));
      const words = this.#ownerOf(draft)?.describe(draft);
      const start = `${draft.about}. ${FIELD_NAMES[draft.name]}: your entry “${
        words?.to ?? draft.value
      }” is set aside,`;
      if (!words) return element("p", "notice", `${start} because this page no longer has its subject. `, discard);
      const why = `${start} because ${lastChangeOf(this.data, draft)?.by} has since recorded “${words.from}”. `;
      return element("p", "notice", why, button("Use mine", () => drafts.insist(draft)), " ", discard);
    });
    byId("set-aside").replaceChildren(...notices);
    byId("to-set-aside").hidden = notices.length === 0;
    byId("to-set-aside").textContent = `${counted(notices.length, "change")} set aside`;
  }

  /** Opens the list of changes, unless an entry is not fit to be saved. */
  review(): void {
    if (document.querySelector("dialog[open], main[inert]")) return;
    const { drafts, entries, tree } = this.parts;
    const invalid = entries.find(({ invalidForm }) => invalidForm)?.invalidForm;
    if (invalid) {
      reveal(invalid);
      invalid.reportValidity();
      return;
    }
    const used = drafts.all().filter((draft) => this.#isInUse(draft));
    const items = [...Map.groupBy(used, ({ kind, key }) => `${kind} ${key}`).values()].map((same) => {
      const lines = same.map((draft) => {
        const { from, to } = this.#ownerOf(draft)!.describe(draft);
        const change = from === to ? ["back to "] : [element("span", "from", from), " → "];
        return element("p", "change", `${FIELD_NAMES[draft.name]}: `, ...change, element("strong", "", to));
      });
      return element("li", "", element("p", "file", same[0]!.about), ...lines);
    });
    const aside = drafts.all().length - used.length;
    byId("changes").replaceChildren(...items);
    byId("extent").textContent = [
      tree?.summary,
      used.length === 0 ? "You have changed nothing." : `It makes ${counted(used.length, "change")}.`,
      aside > 0 && `It leaves out ${counted(aside, "change")} set aside at the top of the page.`,
    ].filter(Boolean).join(" ");
    this.#dialog.showModal();
    (isServed() && !this.#name.value ? this.#name : byId("record")).focus();
  }

  /** Another tab has changed the drafts, so a list of them that is open is no longer true. */
  follow(): void {
    this.showSetAside();
    if (!this.#dialog.open) return;
    this.#dialog.close();
    this.review();
  }

  /** Saves what the list shows. */
  save(): void {
    const { data, parts: { drafts, entries, tree } } = this;
    this.#dialog.close();
    // A save comes after those that the page knows of, even if they were made by a clock that runs ahead.
    const atMs = Math.max(Date.now(), ...Object.values(data.recorded).map((at) => Date.parse(at) + 1));
    const saved = { page: PAGE_ID, at: new Date(atMs).toISOString() };
    const form = { ...formOf(data, entries), ...tree && { edges: tree.links, touched: tree.touched }, saved };
    drafts.markSaved(drafts.all().filter((draft) => this.#isInUse(draft)), saved);
    if (isServed()) this.#send(form);
    else download(form, data.form.gate);
  }

  async #send(form: object): Promise<void> {
    const controls = document.querySelector("main")!;
    // What is typed while the save is under way would be in neither the save nor the page that follows it.
    controls.inert = true;
    say("Saving… Any jobs that are under way end first.");
    try {
      const message = await post("confirm", { form, by: this.#name.value.trim() });
      this.parts.drafts.isAtRisk = false;
      reloadWith(message);
    } catch (error) {
      controls.inert = false;
      say(`${(error as Error).message} Your entries are kept.`, true);
    }
  }
}

/** Whether a key asks to save: Enter in a field of one line, and anywhere Enter or S with Control or Command. */
function asksToSave({ key, ctrlKey, metaKey, isComposing, target }: KeyboardEvent): boolean {
  if (isComposing) return false;
  if (ctrlKey || metaKey) return key === "Enter" || key === "s";
  return key === "Enter" && (target as Element).matches(".entry input");
}

function askForName(): void {
  const name = byId<HTMLInputElement>("by");
  byId("signer").hidden = false;
  name.required = true;
  name.pattern = ".*\\S.*";
  name.value = storage("localStorage")?.getItem(NAME_KEY) ?? "";
  name.addEventListener("input", () => storage("localStorage")?.setItem(NAME_KEY, name.value));
  byId("record").textContent = "Record";
}

/** Sets up the save button, and the keys that do the same. */
export function enableSaving(data: GateData, parts: Parts): void {
  const saving = new Saving(data, parts);
  saving.showSetAside();
  parts.drafts.listen(() => saving.follow());
  // To enter something anew replaces what was set aside.
  document.addEventListener("input", () => saving.showSetAside());
  addEventListener("beforeunload", (event) => parts.drafts.isAtRisk && event.preventDefault());
  byId("save").addEventListener("click", () => saving.review());
  byId("back").addEventListener("click", () => byId<HTMLDialogElement>("review").close());
  byId("review").addEventListener("submit", (event) => {
    event.preventDefault();
    saving.save();
  });
  addEventListener("keydown", (event) => {
    if (!asksToSave(event)) return;
    event.preventDefault();
    saving.review();
  });
  if (!isServed()) return;
  askForName();
  const message = takeMessage();
  say(message ?? "Saving shows your changes, and then records them. Ctrl+S does the same.");
  if (message === null) return;
  byId("next").hidden = false;
  byId("next").focus({ preventScroll: true });
}
