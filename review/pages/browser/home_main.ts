/// <reference lib="dom" />

import type { Activity } from "../page_data.ts";
import { all, byId, pageData, post, reloadWhenBehind, reloadWith, say, storage, takeMessage } from "./dom.ts";

const POLL_MS = 500;

async function ask(action: string, body: () => unknown): Promise<void> {
  const main = document.querySelector("main")!;
  main.inert = true;
  say("One moment…");
  try {
    reloadWith(await post(action, await body()));
  } catch (error) {
    main.inert = false;
    say((error as Error).message);
    byId("message").scrollIntoView({ block: "nearest" });
  }
}

async function planOf(form: HTMLFormElement): Promise<object> {
  const { framework, file, ...scope } = Object.fromEntries(new FormData(form));
  if (framework !== "file") return { builtIn: framework === "built-in", ...scope };
  const text = await (file as File).text();
  try {
    return { framework: JSON.parse(text), ...scope };
  } catch (error) {
    throw new Error(`Cannot use ${(file as File).name}: it is not JSON (${(error as Error).message}).`);
  }
}

/** Keeps what is chosen in the form across a reload, for as long as the run has the plan that the form was made from. */
function keepDraft(form: HTMLFormElement): void {
  const key = `annals plan ${form.dataset.scope}`;
  const controls = all<HTMLInputElement | HTMLSelectElement>("select, [type=text], [type=date]", form);
  const draft: Record<string, string> = JSON.parse(storage("sessionStorage")?.getItem(key) ?? "{}");
  for (const control of controls) control.value = draft[control.name] ?? control.value;
  if (Object.keys(draft).length > 0) form.closest("details")?.setAttribute("open", "");
  form.addEventListener("input", () => {
    const values = Object.fromEntries(controls.map(({ name, value }) => [name, value]));
    storage("sessionStorage")?.setItem(key, JSON.stringify(values));
  });
}

async function watch(): Promise<void> {
  const response = await fetch("activity").catch(() => null);
  if (!response?.ok) return say("annals has stopped. The answers so far are kept; start annals review open again.");
  const { isWorking, message }: Activity = await response.json();
  if (!isWorking) return location.reload();
  say(message);
  setTimeout(watch, POLL_MS);
}

for (const button of all("[data-action]")) {
  button.addEventListener("click", () => ask(button.dataset.action!, () => JSON.parse(button.dataset.body!)));
}
for (const form of all<HTMLFormElement>("#plan")) {
  const file = form.querySelector<HTMLInputElement>("[name=file]")!;
  const offerFile = (): void => {
    file.required = new FormData(form).get("framework") === "file";
    file.closest("label")!.hidden = !file.required;
  };
  keepDraft(form);
  offerFile();
  form.addEventListener("change", offerFile);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    ask("plan", () => planOf(form));
  });
}
const activity = pageData<Activity>();
say(takeMessage() || activity.message);
reloadWhenBehind();
if (activity.isWorking) watch();
