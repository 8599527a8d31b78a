/** Requests to a remote store: a bound on how many are under way, time-outs, retries and redirects. */

import { concat } from "../../base/bytes.ts";
import { sleep } from "../../base/concurrent.ts";
import { checkSize } from "../../base/content.ts";
import { unfinished } from "../../base/errors.ts";
import { REQUESTS_AT_ONCE } from "../../base/limits.ts";
import { type Address, isOwnHost, requestUrl } from "../address.ts";
import { Network, proxyNote } from "./network.ts";

/** How patient to be with a remote store. */
export interface Timing {
  /** How long the host may stay silent. */
  silenceMs: number;
  /** The pause before the second attempt. Each later pause is twice the one before, up to a bound. */
  backoffMs: number;
  /** How long a lock lasts unless it is renewed, and so how long a holder that was killed keeps others out. */
  leaseMs: number;
}

/** How often a request is made before its failure is final: for about 3 s, which suits a mistyped address too. */
export const MAX_ATTEMPTS = 6;
/** The same where the host answers that it is busy or failing: for about a minute, as Microsoft advises for Azure. */
export const MAX_BUSY_ATTEMPTS = 11;
/** No pause is longer than this many of the first. */
const MAX_BACKOFF_FACTOR = 160;

const DEFAULT_TIMING: Timing = { silenceMs: 20_000, backoffMs: 100, leaseMs: 30_000 };
const MAX_RETRY_AFTER_MS = 30_000;
const MAX_REDIRECTS = 5;
const REDIRECT_STATUSES = [301, 302, 303, 307, 308];
/** `fetch` does not say how an upload is going, so one gets the time that it would take at this speed. */
const SLOWEST_UPLOAD_BYTES_PER_MS = 8;

/** Why a request failed, in words that hold no secret. */
export class RequestFailure extends Error {
  /** The host answered, and may do better later. */
  isBusy = false;
  /** The service itself has said that it will not carry out the request. */
  isRefusal = false;

  /** `retryAfterMs` is null if another attempt would be of no use. */
  constructor(reason: string, readonly retryAfterMs: number | null = null) {
    super(reason);
  }
}

/** One request. The catalog's credentials are added to it. */
export interface Request {
  method: "GET" | "HEAD" | "PUT" | "POST" | "DELETE";
  url: string;
  headers?: Record<string, string>;
  body?: Uint8Array;
}

/** An answer. The caller must iterate `chunks`, or call `discard`. */
export interface Reply {
  status: number;
  headers: Headers;
  chunks: AsyncIterable<Uint8Array>;
  discard(): Promise<void>;
  /** Names the proxy, if the answer may be its own. */
  via?: string;
}

/** Lets only so many tasks run at once. The others wait their turn. */
export class Slots {
  #waiting: [count: number, start: () => void][] = [];
  #free: number;

  constructor(count: number) {
    this.#free = count;
  }

  async run<T>(task: () => Promise<T>): Promise<T> {
    const leave = await this.take(1);
    try {
      return await task();
    } finally {
      leave();
    }
  }

  /** Takes the turns of `count` tasks, until the result is called. */
  async take(count: number): Promise<() => void> {
    if (this.#waiting.length === 0 && this.#free >= count) this.#free -= count;
    else await new Promise<void>((resolve) => this.#waiting.push([count, resolve]));
    return () => {
      this.#free += count;
      while (this.#waiting[0] && this.#waiting[0][0] <= this.#free) {
        const [wanted, start] = this.#waiting.shift()!;
        this.#free -= wanted;
        start();
      }
    };
  }
}

/** Talks to the host of one catalog. */
export class Client {
  readonly timing: Timing;
  #slots = new Slots(REQUESTS_AT_ONCE);
  #network: Network;

  constructor(readonly address: Address, timing: Partial<Timing> = {}) {
    this.timing = { ...DEFAULT_TIMING, ...timing };
    this.#network = new Network(address.caBundle);
  }

  /** Runs `attempt` until it gets through. `action` is for the message, such as "read CURRENT". */
  async retrying<T>(action: string, attempt: () => Promise<T>): Promise<T> {
    for (let attempts = 1;; attempts++) {
      try {
        return await this.#slots.run(attempt);
      } catch (error) {
        await this.pauseAfter(error, { action, attempts });
      }
    }
  }

  /** Waits until the next attempt is due, or throws if there should be none. */
  async pauseAfter(error: unknown, { action, attempts }: { action: string; attempts: number }): Promise<void> {
    if (!(error instanceof RequestFailure)) throw error;
    if (error.retryAfterMs === null || attempts >= (error.isBusy ? MAX_BUSY_ATTEMPTS : MAX_ATTEMPTS)) {
      const tally = attempts > 1 ? `, after ${attempts} attempts` : "";
      throw unfinished(`Cannot ${action} at ${this.address.location}: ${error.message}${tally}`);
    }
    const backoffMs = this.timing.backoffMs * Math.min(2 ** (attempts - 1), MAX_BACKOFF_FACTOR) * (0.5 + Math.random());
    await sleep(Math.max(backoffMs, error.retryAfterMs));
  }

  /** Makes one attempt. Only a plain URL's redirects are followed, so a cloud's credentials go nowhere else. */
  async send(request: Request): Promise<Reply> {
    let url = new URL(request.url);
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const reply = await this.#exchange(url, request);
      const target = REDIRECT_STATUSES.includes(reply.status) && reply.headers.get("location");
      if (!target || this.address.container !== null) return reply;
      await reply.discard();
      const next = URL.canParse(target, url.href) ? new URL(target, url) : null;
      if (!next || (next.protocol !== "https:" && next.protocol !== url.protocol)) {
        throw new RequestFailure("the host redirects to something other than https");
      }
      url = next;
    }
    throw new RequestFailure(`the host redirects more than ${MAX_REDIRECTS} times`);
  }

  async #exchange(url: URL, { method, headers = {}, body }: Request): Promise<Reply> {
    const { address, timing: { silenceMs } } = this;
    const href = requestUrl(address, url);
    if (href === null) throw new RequestFailure("the host's redirect would give the URL's query to another host");
    const authorization = isOwnHost(address, url) && address.authorization;
    const network = this.#network;
    const controller = new AbortController();
    async function inTime<T>(pending: Promise<T>, limitMs = silenceMs): Promise<T> {
      const timer = setTimeout(() => controller.abort(), limitMs);
      try {
        return await pending;
      } catch (error) {
        const { reason, mayPass } = controller.signal.aborted
          ? { reason: `no answer came for ${Math.round(limitMs) / 1000}s`, mayPass: true }
          : network.causeOf(error);
        throw new RequestFailure(reason + proxyNote(url), mayPass ? 0 : null);
      } finally {
        clearTimeout(timer);
      }
    }

    const sending = fetch(href, {
      method,
      // With this encoding, `fetch` leaves the body as it was sent.
      headers: { "accept-encoding": "identity", ...headers, ...authorization ? { authorization } : {} },
      // Azure insists on a Content-Length, which Deno 1 leaves out for an empty body but not for an absent one.
      body: body?.length ? body as BodyInit : undefined,
      redirect: "manual",
      signal: controller.signal,
      ...network.optionsFor(url),
    });
    const uploadMs = (body?.length ?? 0) / SLOWEST_UPLOAD_BYTES_PER_MS;
    const response = await inTime(sending, silenceMs + uploadMs);
    const chunks = bodyOf(response, inTime);
    // A proxy cannot answer in place of an https host.
    const via = response.ok || url.protocol === "https:" ? "" : proxyNote(url);
    return { status: response.status, headers: response.headers, chunks, via, discard: () => drain(chunks) };
  }
}

/** A body, each read of which is waited for by `inTime`. */
async function* bodyOf(response: Response, inTime: <T>(read: Promise<T>) => Promise<T>): AsyncGenerator<Uint8Array> {
  const reader = response.body?.getReader();
  if (!reader) return;
  try {
    for (let next; !(next = await inTime(reader.read())).done;) yield next.value;
  } finally {
    await reader.cancel().catch(() => {});
  }
}

const MAX_DRAINED_BYTES = 64 * 1024;

/** Reads a short body to its end, so that the connection can be used again. */
async function drain(chunks: AsyncIterable<Uint8Array>): Promise<void> {
  let sizeBytes = 0;
  try {
    for await (const chunk of chunks) if ((sizeBytes += chunk.length) > MAX_DRAINED_BYTES) return;
  } catch {
    // The status has said all that matters.
  }
}

/** A whole body, which must be within the limit for an object. */
export async function collect(chunks: AsyncIterable<Uint8Array>, path: string): Promise<Uint8Array> {
  const parts: Uint8Array[] = [];
  let sizeBytes = 0;
  for await (const chunk of chunks) {
    checkSize(path, sizeBytes += chunk.length);
    parts.push(chunk);
  }
  return concat(parts);
}

/** The failure for an answer that the caller has no use for. `detail` follows the status in the message. */
export function statusFailure({ status, headers, via = "" }: Reply, detail = ""): RequestFailure {
  const isPassing = status === 408 || status === 429 || (status >= 500 && status !== 501);
  const retryAfterMs = Math.min((Number(headers.get("retry-after")) || 0) * 1000, MAX_RETRY_AFTER_MS);
  const failure = new RequestFailure(`the host answered ${status}${detail}${via}`, isPassing ? retryAfterMs : null);
  failure.isBusy = isPassing;
  return failure;
}
