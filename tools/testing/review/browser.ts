/** Drives the review's pages in Chromium. */

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { type BrowserContext, chromium, type Locator, type Page } from "playwright-core";
import { Desk } from "../../../review/run/desk.ts";
import { serve } from "../../../review/run/serve.ts";
import { ANNALS } from "../cli.ts";
import { needs } from "../tools.ts";
import { STAND_IN, type TestRun } from "./room.ts";

const browser = needs("chromium");

/** The options of a test that uses a browser. */
export const BROWSER_TEST = { ignore: browser.ignore, sanitizeOps: false, sanitizeResources: false };

/** Runs `action` in a fresh browser. It fails if a page throws, or asks for anything but a page or this machine. */
export async function inBrowser(action: (page: Page, context: BrowserContext) => Promise<void>): Promise<void> {
  const instance = await chromium.launch({ executablePath: browser.path });
  try {
    const context = await instance.newContext();
    const faults: string[] = [];
    context.on("weberror", (error) => faults.push(error.error().message));
    context.on("request", (request) => {
      if (!/^(data:|blob:|file:.*\.html$|http:\/\/127\.0\.0\.1:)/.test(request.url())) faults.push(request.url());
    });
    await action(await context.newPage(), context);
    assert.deepEqual(faults, []);
  } finally {
    await instance.close();
  }
}

/** Opens one of a run's pages as a file. */
export async function visit(page: Page, { folder }: TestRun, path: string): Promise<void> {
  await page.goto(pathToFileURL(`${folder}/${path}`).href);
}

/** `annals review open` as a real process. */
export async function opened({ folder }: { folder: string }): Promise<{ url: string; kill: () => Promise<void> }> {
  const args = [...ANNALS.slice(1), "review", "open", folder, "--json", "--worker", STAND_IN];
  const child = new Deno.Command(ANNALS[0]!, { args, stdin: "null", stdout: "piped", stderr: "null" }).spawn();
  const { value } = await child.stdout.pipeThrough(new TextDecoderStream()).getReader().read();
  const kill = async () => {
    child.kill("SIGKILL");
    await child.status;
  };
  return { url: JSON.parse(value!).url as string, kill };
}

/** The same server in this process, with no model. */
export async function served({ folder }: TestRun, { port = 0 } = {}) {
  const { url, server } = await serve(new Desk({ folder, dispatch: null }), { port });
  const stop = (): Promise<void> => server.shutdown();
  return { url, port: Number(new URL(url).port), stop, [Symbol.asyncDispose]: stop };
}

/** Saves a served page under a name, and returns the message on the page that follows. */
export async function record(page: Page, by = "A. Tester"): Promise<string> {
  await page.click("#save");
  await page.fill("#by", by);
  await Promise.all([page.waitForEvent("load"), page.click("#record")]);
  return page.innerText("#hint");
}

/** Saves a page that was opened as a file, and returns the path of the download. */
export async function save(page: Page, { top }: TestRun): Promise<string> {
  await page.click("#save");
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#record")]);
  const path = `${top}/${crypto.randomUUID()}.json`;
  await download.saveAs(path);
  return path;
}

/** Saves, records the file, and returns what it changed. */
export async function saveAndConfirm(page: Page, run: TestRun, by = "A. Tester"): Promise<string[]> {
  return (await run.ok("confirm", await save(page, run), "--by", by)).changes;
}

/** One finding of the unit that has the file `path`. */
export function findingOn(page: Page, { path, issue }: { path: string; issue: string }): Locator {
  return page.locator("article", { hasText: path }).locator(`.finding[data-issue="${issue}"]`);
}
