/** Serves a published copy as a static host does, and opens it in Chromium. */

import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { ok, writeFiles } from "./cli.ts";
import { needs } from "./tools.ts";

const browser = needs("chromium");
const TYPES: Record<string, string> = {
  html: "text/html",
  css: "text/css",
  js: "text/javascript",
  svg: "image/svg+xml",
};

/** The options of a test that uses a browser. */
export const PORTAL_TEST = { ignore: browser.ignore, sanitizeOps: false, sanitizeResources: false };

/** A static host on this machine. */
export interface Host extends AsyncDisposable {
  url: string;
  ignoresRange: boolean;
  /** Each answer, with the size of its body. */
  sent: { path: string; status: number; bytes: number }[];
}

export function hosted(folder: string, port = 0): Host {
  function answer(path: string, range: string | null): { body: Uint8Array; status: number; range?: string } {
    const file = folder + (path.endsWith("/") ? `${path}index.html` : path);
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return { body: new Uint8Array(), status: 404 };
    const body = readFileSync(file);
    const [, first, last] = /^bytes=(\d+)-(\d*)$/.exec(host.ignoresRange ? "" : range ?? "") ?? [];
    if (!first) return { body, status: 200 };
    const [start, end] = [Number(first), Math.min(body.length, last ? Number(last) + 1 : Infinity)];
    if (start >= end) return { body: new Uint8Array(), status: 416 };
    return { body: body.subarray(start, end), status: 206, range: `bytes ${start}-${end - 1}/${body.length}` };
  }
  const server = Deno.serve({ hostname: "127.0.0.1", port, onListen() {} }, (request) => {
    const path = decodeURIComponent(new URL(request.url).pathname);
    const { body, status, range } = answer(path, request.headers.get("Range"));
    host.sent.push({ path, status, bytes: body.length });
    const type = TYPES[path.endsWith("/") ? "html" : path.split(".").at(-1) ?? ""] ?? "application/octet-stream";
    const headers = { "Content-Type": type, ...range && { "Content-Range": range } };
    return new Response(new Uint8Array(body), { status, headers });
  });
  const url = `http://127.0.0.1:${server.addr.port}/`;
  const host: Host = { url, ignoresRange: false, sent: [], [Symbol.asyncDispose]: () => server.shutdown() };
  return host;
}

/** Opens a page in a window of its own. */
export type Visit = (path: string, options?: BrowserContextOptions) => Promise<Page>;

/** Runs `action` in a browser. It fails if a page throws, breaks its own policy or asks another host for anything. */
export async function visiting({ url }: { url: string }, action: (visit: Visit) => Promise<void>): Promise<void> {
  const instance = await chromium.launch({ executablePath: browser.path });
  const faults: string[] = [];
  try {
    await action(async (path, options) => {
      const page = await (await instance.newContext(options)).newPage();
      await page.route((asked) => !asked.href.startsWith(url), (route) => {
        faults.push(route.request().url());
        return route.abort();
      });
      page.on("pageerror", ({ message }) => faults.push(message));
      page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
      await page.goto(new URL(path, url).href);
      return page;
    });
    assert.deepEqual(faults, []);
  } finally {
    await instance.close();
  }
}

/** Waits until the chart has drawn what was last chosen. */
export async function charted(page: Page): Promise<void> {
  await page.waitForSelector('#explorer[aria-busy="false"]');
}

/** What axe finds wrong with a page as it is now, best practices included. */
export async function axeFindings(page: Page): Promise<string[]> {
  await page.evaluate(readFileSync(fileURLToPath(import.meta.resolve("axe-core/axe.min.js")), "utf8"));
  const { violations } = await page.evaluate<{ violations: { id: string; nodes: { html: string }[] }[] }>("axe.run()");
  return violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`);
}

/** A catalog in `top`, and the steps that take it to a published copy in `site`. */
export async function portalIn(top: string, description: object = { title: "Prices Office", licence: "CC-BY-4.0" }) {
  const [catalog, site] = [`${top}/catalog`, `${top}/site`];
  await ok(["init", catalog]);
  await ok(["describe", catalog, `${writeFiles(top, { "about.json": JSON.stringify(description) })}/about.json`]);
  const folderOf = (files: Record<string, string>): string => writeFiles(`${top}/${crypto.randomUUID()}`, files);
  return {
    catalog,
    site,
    /** Imports an edition for each day. */
    async imported(product: string, days: Record<string, Record<string, string>>): Promise<void> {
      const folder = folderOf({});
      const paths = Object.entries(days).map(([day, files]) => writeFiles(`${folder}/${day}`, files));
      await ok(["import", catalog, product, ...paths]);
    },
    async release(product: string, label: string, files: Record<string, string>, notes = "Monthly release") {
      await ok(["seal", catalog, product, folderOf(files), `--label=${label}`, "-m", notes, "--force"]);
    },
    publish: (...flags: string[]) => ok(["publish", catalog, site, ...flags]),
  };
}
