/// <reference lib="dom" />

import type { Framework } from "../../framework/framework.ts";
import type { Fields, FrameworkData } from "../page_data.ts";
import { all, byId, pageData, post, reloadWhenBehind, runKey, say, storage } from "./dom.ts";
import { fieldsOf, issueOf, newId } from "./issue_fields.ts";

/** A lens or an issue as it is typed. One that is new has no id yet. */
interface Part {
  id?: string;
  fields: Fields;
}

type LensPart = Part & { issues: Part[] };

/** All that the form holds, and the framework that it was made from. */
interface Draft extends Pick<FrameworkData, "framework" | "basis"> {
  about: Fields;
  lenses: LensPart[];
}

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

const data = pageData<FrameworkData>();
const form = byId<HTMLFormElement>("framework");
const store = storage("localStorage");
const KEY = `annals ${runKey()} framework form`;

function freshDraft({ framework, basis, client }: FrameworkData): Draft {
  const lenses = framework.lenses.map(({ id, name, issues }) => (
    { id, fields: { name }, issues: issues.map((issue) => ({ id: issue.id, fields: fieldsOf(issue) })) }
  ));
  return { framework, basis, about: { name: framework.name, description: framework.description, client }, lenses };
}

const draft: Draft = JSON.parse(store?.getItem(KEY) ?? "null") ?? freshDraft(data);
const keep = (): void => store?.setItem(KEY, JSON.stringify(draft));

/** Makes the controls in `node` show `fields` and write to them. `follow` runs now and after each change. */
function bind(node: HTMLElement, { fields, follow }: { fields: Fields; follow?: () => void }): void {
  for (const control of all<Control>("[name]", node)) {
    control.value = fields[control.name] ?? "";
    control.addEventListener("input", () => {
      fields[control.name] = control.value;
      control.setCustomValidity("");
      follow?.();
      keep();
    });
  }
  follow?.();
}

const copyOf = (name: string): HTMLElement =>
  byId<HTMLTemplateElement>(`for-${name}`).content.firstElementChild!.cloneNode(true) as HTMLElement;

function issueNode(issue: Part, lens: LensPart): HTMLElement {
  const node = copyOf("issue");
  const { fields } = issue;
  const follow = (): void => {
    node.querySelector("summary")!.textContent = fields.name || "A new issue";
    for (const [name, isWanted] of Object.entries({ description: !!fields.type, choices: fields.type === "choice" })) {
      const control = node.querySelector<Control>(`[name=${name}]`)!;
      control.disabled = control.closest("label")!.hidden = !isWanted;
    }
  };
  bind(node, { fields, follow });
  node.toggleAttribute("open", !issue.id);
  node.querySelector("button")!.addEventListener("click", () => {
    lens.issues.splice(lens.issues.indexOf(issue), 1);
    if (lens.issues.length === 0) draft.lenses.splice(draft.lenses.indexOf(lens), 1);
    (lens.issues.length === 0 ? node.closest("section")! : node).remove();
    keep();
  });
  return node;
}

function lensNode(lens: LensPart): HTMLElement {
  const node = copyOf("lens");
  const [heading, list, adder] = [node.querySelector("h2")!, node.querySelector("div")!, node.querySelector("button")!];
  bind(node, { fields: lens.fields, follow: () => heading.textContent = lens.fields.name || "A new lens" });
  list.append(...lens.issues.map((issue) => issueNode(issue, lens)));
  adder.addEventListener("click", () => {
    const issue = { fields: fieldsOf() };
    lens.issues.push(issue);
    list.appendChild(issueNode(issue, lens)).querySelector("input")!.focus();
    keep();
  });
  return node;
}

function frameworkOf({ framework, about: { name = "", description = "" }, lenses }: Draft): Framework {
  const before = new Map(framework.lenses.flatMap(({ issues }) => issues.map((issue) => [issue.id, issue] as const)));
  const [issueIds, lensIds] = [new Set(before.keys()), new Set(framework.lenses.map(({ id }) => id))];
  return {
    ...framework,
    name,
    description,
    lenses: lenses.map(({ id, fields: { name = "" }, issues }) => ({
      id: id ?? newId(name, lensIds),
      name,
      issues: issues.map(({ id, fields }) =>
        issueOf(fields, { id: id ?? newId(fields.name ?? "", issueIds), before: before.get(id ?? "") })
      ),
    })),
  };
}

async function submit(): Promise<void> {
  for (const control of all<Control>("[required]", form)) {
    control.setCustomValidity(control.value.trim() === "" ? "Please fill this in." : "");
    if (!control.checkValidity()) control.closest("details")?.setAttribute("open", "");
  }
  if (!form.reportValidity()) return;
  if (draft.lenses.length === 0) return say("A framework needs at least one issue. Add a lens for it.");
  form.inert = true;
  try {
    await post("framework", { framework: frameworkOf(draft), basis: data.basis, client: draft.about.client });
    store?.removeItem(KEY);
    location.assign("./");
  } catch (error) {
    form.inert = false;
    say(`${(error as Error).message} Your entries are kept.`);
    byId("message").scrollIntoView({ block: "nearest" });
  }
}

bind(byId("about"), { fields: draft.about });
byId("lenses").append(...draft.lenses.map(lensNode));
byId("add-lens").addEventListener("click", () => {
  const lens = { fields: { name: "" }, issues: [{ fields: fieldsOf() }] };
  draft.lenses.push(lens);
  byId("lenses").appendChild(lensNode(lens)).querySelector("input")!.focus();
  keep();
});
byId("discard").addEventListener("click", () => {
  if (!confirm("Discard all that you have changed in this form?")) return;
  store?.removeItem(KEY);
  location.reload();
});
// The browser's own check cannot show a field in an issue that is folded.
form.noValidate = true;
form.addEventListener("submit", (event) => {
  event.preventDefault();
  submit();
});
// Every tab shows the same draft, so that none writes over what it has not shown.
addEventListener("storage", ({ key }) => key === KEY && location.reload());
reloadWhenBehind();
if (draft.basis !== data.basis) {
  say("Another framework was planned after you began these changes. Planning with yours replaces it.");
}
