/** Web servers on loopback: a static host and a proxy, each of which can be made to misbehave. */

import { Buffer } from "node:buffer";
import { createServer, type IncomingMessage, request as send, type ServerResponse } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo } from "node:net";
import { needs } from "./tools.ts";

/** The program that {@link privateAuthority} needs. */
export const OPENSSL = needs("openssl");

/** A server's key and certificate, as PEM. */
export interface Tls {
  key: string;
  cert: string;
}

/** Makes `name.key` and `name.pem` in `folder`. The certificate is self-signed, unless the arguments in `more` say not. */
export function certificate(folder: string, name: string, more: string): Tls {
  const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name} ` +
    `-keyout ${name}.key -out ${name}.pem ${more}`;
  const { success, stderr } = new Deno.Command(OPENSSL.path, { args: args.split(" "), cwd: folder }).outputSync();
  if (!success) throw new Error(new TextDecoder().decode(stderr));
  return { key: Deno.readTextFileSync(`${folder}/${name}.key`), cert: Deno.readTextFileSync(`${folder}/${name}.pem`) };
}

/** Makes a certificate authority in `folder`, and gives the path of its certificate and what it issues to 127.0.0.1. */
export function privateAuthority(folder: string): { authority: string; tls: Tls } {
  certificate(folder, "authority", "-addext keyUsage=keyCertSign");
  const tls = certificate(
    folder,
    "server",
    "-CA authority.pem -CAkey authority.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
  );
  return { authority: `${folder}/authority.pem`, tls };
}

/** A request, as it arrived. A handler may change it before it passes it on. */
export interface Asked {
  method: string;
  url: URL;
  headers: Record<string, string>;
  body: Uint8Array;
}

/** What to answer. */
export interface Answer {
  status: number;
  headers?: Record<string, string>;
  body?: Uint8Array | string;
  /** Close the connection after this much of the body. */
  cutAfterBytes?: number;
  /** Send no length, so that only the closing of the connection ends the body. */
  hasNoLength?: boolean;
}

/** Answers a request. Null drops the connection without an answer. */
export type Handler = (asked: Asked) => Answer | null | Promise<Answer | null>;

/** Stands in front of a handler, which `pass` runs. */
export type Fault = (asked: Asked, pass: () => Promise<Answer>) => ReturnType<Handler>;

/** A running server. `await using` stops it. */
export interface Server extends AsyncDisposable {
  origin: string;
  /** Every request so far. */
  requests: Asked[];
  /** The most requests that were under way at once. */
  mostAtOnce: number;
  /** Set this to make the server misbehave. */
  fault: Fault | null;
}

async function bodyOf(message: IncomingMessage): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of message) chunks.push(chunk);
  return Buffer.concat(chunks);
}

/** Writes to the socket itself where the answer is to break the protocol. */
function respond(response: ServerResponse, answer: Answer | null): void {
  if (!answer) return void response.socket?.destroy();
  const body = Buffer.from(answer.body ?? "");
  const length = answer.hasNoLength ? {} : { "content-length": `${body.length}` };
  const headers = { ...length, ...answer.headers };
  if (answer.cutAfterBytes === undefined && !answer.hasNoLength) {
    return void response.writeHead(answer.status, headers).end(body);
  }
  const lines = Object.entries({ ...headers, connection: "close" }).map(([name, value]) => `${name}: ${value}\r\n`);
  const head = Buffer.from(`HTTP/1.1 ${answer.status} OK\r\n${lines.join("")}\r\n`);
  response.socket?.end(Buffer.concat([head, body.subarray(0, answer.cutAfterBytes)]));
}

/** Starts a server on a free port. */
export async function serve(handler: (asked: Asked) => Answer | Promise<Answer>, tls?: Tls): Promise<Server> {
  let atOnce = 0;
  const onRequest = async (message: IncomingMessage, response: ServerResponse): Promise<void> => {
    server.mostAtOnce = Math.max(server.mostAtOnce, ++atOnce);
    const body = await bodyOf(message).catch(() => null);
    const headers = { ...message.headers } as Record<string, string>;
    // A proxy is asked for a whole URL.
    const url = new URL(message.url!.startsWith("/") ? server.origin + message.url : message.url!);
    const asked = body && { method: message.method!, url, headers, body };
    if (asked) server.requests.push(asked);
    const pass = async (): Promise<Answer> => await handler(asked!);
    respond(response, asked && await (server.fault ? server.fault(asked, pass) : pass()));
    atOnce--;
  };
  const listener = tls ? createTlsServer(tls, onRequest) : createServer(onRequest);
  await new Promise<void>((resolve) => listener.listen(0, "127.0.0.1", resolve));
  const server: Server = {
    origin: `${tls ? "https" : "http"}://127.0.0.1:${(listener.address() as AddressInfo).port}`,
    requests: [],
    mostAtOnce: 0,
    fault: null,
    [Symbol.asyncDispose]: () =>
      new Promise((resolve) => {
        listener.close(() => resolve());
        listener.closeAllConnections();
      }),
  };
  return server;
}

/** A static host for `files`, by their paths. It honours `Range`. */
export function staticHost(files: Pick<Map<string, Uint8Array>, "get">): Promise<Server> {
  return serve(({ url, headers }): Answer => {
    const body = files.get(decodeURIComponent(url.pathname.slice(1)));
    if (!body) return { status: 404, headers: { "content-type": "text/html" }, body: "<h1>Not found</h1>" };
    const range = /^bytes=(\d+)-(\d*)$/.exec(headers.range ?? "");
    if (!range) return { status: 200, body };
    const [first, last] = [Number(range[1]), Math.min(Number(range[2] || Infinity), body.length - 1)];
    if (first > last) return { status: 416 };
    const given = { "content-range": `bytes ${first}-${last}/${body.length}` };
    return { status: 206, headers: given, body: body.subarray(first, last + 1) };
  });
}

/** A proxy in front of another server on loopback. */
export function proxyTo(origin: string, tls?: Tls): Promise<Server> {
  return serve(async ({ method, url, headers, body }) => {
    const message = await new Promise<IncomingMessage | null>((resolve) =>
      send(origin + url.pathname + url.search, { method, headers }, resolve).on("error", () => resolve(null)).end(body)
    );
    if (!message) return { status: 502 };
    const { "transfer-encoding": _, connection: __, ...kept } = message.headers as Record<string, string>;
    return { status: message.statusCode!, headers: kept, body: await bodyOf(message) };
  }, tls);
}

/** Applies `fault` to the first request that `picks` accepts, and to no other. */
export function once(picks: (asked: Asked) => boolean, fault: Fault): Fault {
  let isSpent = false;
  return (asked, pass) => {
    if (isSpent || !picks(asked)) return pass();
    isSpent = true;
    return fault(asked, pass);
  };
}
