/** Serves one run's pages on loopback, to the browser that was given the address and to no other page. */

import { toText } from "../../lib/base/bytes.ts";
import { AnnalsError, refused, usage } from "../../lib/base/errors.ts";
import { sha256 } from "../../lib/base/hash.ts";
import { realPath } from "../../lib/base/local.ts";
import { LAST_REPORT } from "../base/artifacts.ts";
import { served } from "../pages/html.ts";
import { REPORT_PATHS } from "./derive.ts";
import type { Desk } from "./desk.ts";

const LOOPBACK = "127.0.0.1";
const MAX_BODY_BYTES = 32 * 1024 * 1024;

/** Below the ports that systems hand out by themselves. */
const [FIRST_PORT, PORTS] = [20_000, 12_000];

/** The only files of the run that can be asked for, by their names in an address. */
const FILES = new Map([
  ...[1, 2, 3].map((gate) => [`gate-${gate}.html`, `gates/gate-${gate}.html`] as const),
  ...Object.values(REPORT_PATHS).map((path) => [path.replace("report/", ""), path] as const),
  ["last-report.html", `${LAST_REPORT}/report.html`],
]);

const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": "frame-ancestors 'none'",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
};

function reply(body: BodyInit | null, { status = 200, type = "text/plain", headers = {} } = {}): Response {
  return new Response(body, { status, headers: { ...HEADERS, "content-type": `${type}; charset=utf-8`, ...headers } });
}

function download(name: string, content: BodyInit): Response {
  const headers = { "content-disposition": `attachment; filename="${name}"` };
  return reply(content, { type: "application/octet-stream", headers });
}

async function show(desk: Desk, { name, query }: { name: string; query: URLSearchParams }): Promise<Response> {
  // Counted before a page is read, so that no page claims to know of a decision that it lacks.
  const decided = (await desk.run.list("decisions")).filter((file) => file.endsWith(".json")).length;
  if (name === "decided") return reply(String(decided));
  const run = { key: await desk.runKey(), decided };
  if (name === "") return reply(served(await desk.home(), { run, isHome: true }), { type: "text/html" });
  if (name === "activity") return reply(JSON.stringify(desk.activity), { type: "application/json" });
  if (name === "privilege.html") return reply(served(await desk.privilege(), { run }), { type: "text/html" });
  if (name === "source.html") return reply(served(await desk.source(query), { run }), { type: "text/html" });
  if (name === "framework.html") return reply(served(await desk.frameworkForm(), { run }), { type: "text/html" });
  if (name === "framework.json") return download(name, JSON.stringify(await desk.framework(), null, 2) + "\n");
  const path = FILES.get(name);
  if (!path) return reply("There is no such page.", { status: 404 });
  const bytes = await desk.run.readBytes(path) ?? await desk.refresh().then(() => desk.run.readBytes(path)) ??
    // The last report links to its own workbook, and is offered only while there is no newer one.
    (name.startsWith("findings.") ? await desk.run.readBytes(`${LAST_REPORT}/${name}`) : null);
  if (bytes === null) return reply(null, { status: 303, headers: { location: "./" } });
  if (name.endsWith(".html") && !query.has("download")) {
    return reply(served(toText(bytes), { run }), { type: "text/html" });
  }
  return download(name, bytes as BodyInit);
}

async function act(desk: Desk, { name, request }: { name: string; request: Request }): Promise<Response> {
  const action = desk.actions.get(name);
  if (!action) return reply("There is no such action.", { status: 404 });
  // A browser always says how long its text is.
  if (!(Number(request.headers.get("content-length") ?? NaN) <= MAX_BODY_BYTES)) {
    return reply(`A request must state its length, which may be ${MAX_BODY_BYTES} bytes at most.`, { status: 413 });
  }
  const body = await request.json().catch(() => {
    throw usage("Cannot use what the page sent: it is not JSON");
  });
  return reply(await action(body));
}

async function handle(request: Request, { desk, url }: { desk: Desk; url: URL }): Promise<Response> {
  const { method, headers } = request;
  const origin = headers.get("origin");
  // Another name for this address is how a web site would reach it, and another origin is that site itself.
  if (headers.get("host") !== url.host || (origin === null ? method !== "GET" : origin !== url.origin)) {
    return reply("Only the pages of annals review open may use it.", { status: 403 });
  }
  const { pathname, searchParams: query } = new URL(request.url);
  const folder = pathname.slice(0, pathname.lastIndexOf("/") + 1);
  // Hashes are compared, so that the time taken says nothing of the token.
  if (sha256(folder) !== sha256(url.pathname)) {
    return reply("This address is not valid. Use the one that annals review open printed when it last started.", {
      status: 403,
    });
  }
  const name = pathname.slice(folder.length);
  try {
    if (method === "GET") return await show(desk, { name, query });
    return method === "POST" ? await act(desk, { name, request }) : reply("Use GET or POST.", { status: 405 });
  } catch (error) {
    if (!(error instanceof AnnalsError)) {
      return reply(`Cannot finish, because of a fault in annals: ${error}`, { status: 500 });
    }
    return reply(`${error.message}.`, { status: error.failure === "usage" ? 400 : 409 });
  }
}

/** A server that is listening. */
export interface Serving {
  /** The address, which holds the token. */
  url: string;
  server: Deno.HttpServer;
}

function listen(desk: Desk, port: number): Promise<Serving> {
  const url = new URL(`http://${LOOPBACK}/${crypto.randomUUID().replaceAll("-", "")}/`);
  return new Promise<Deno.HttpServer>((resolve) => {
    const onListen = (address: { port: number }): void => {
      url.port = String(address.port);
      queueMicrotask(() => resolve(server));
    };
    const server = Deno.serve({ hostname: LOOPBACK, port, onListen }, (request) => handle(request, { desk, url }));
  }).then((server) => ({ url: url.href, server }));
}

/** Starts to serve. By default a run gets the same port each time, so that a browser finds its unsaved entries again. */
export async function serve(desk: Desk, { port }: { port?: number } = {}): Promise<Serving> {
  const usual = FIRST_PORT + parseInt(sha256(realPath(desk.run.folder) ?? "").slice(0, 8), 16) % PORTS;
  try {
    return await listen(desk, port ?? usual);
  } catch (error) {
    if (!(error instanceof Deno.errors.AddrInUse || error instanceof Deno.errors.PermissionDenied)) throw error;
    if (port === undefined) return listen(desk, 0);
    throw refused(`Cannot listen on port ${port}: it is in use, or reserved; choose another --port`);
  }
}
