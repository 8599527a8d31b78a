/** The worker that is an OpenAI-compatible API: one chat request, with no history, for each job. */

import { z } from "zod";
import { unfinished, usage } from "../../lib/base/errors.ts";
import { Context } from "./cut.ts";
import { DETAIL_CHARS, type Job, type Worker, WorkerFailure } from "./job.ts";
import { CONTROL, KEPT, OVER_LIMIT } from "./provider.ts";
import { jobAsText } from "./text.ts";

/** English takes about four characters a token, so this errs towards too few tokens. */
const MAX_CHARS_PER_TOKEN = 5;

/** Answers that no job can have caused. */
const MISCONFIGURED = [301, 302, 303, 307, 308, 401, 402, 404, 405];

/** What to mend after one of those. */
const HINTS: Record<number, string> = {
  401: "Put a valid key in ANNALS_API_KEY, and start annals again.",
  404: "Check --model, and that --endpoint is the API's base, often ending in /v1.",
};

/** A filter's `finish_reason`. Gemini gives its own names, alone or after `content_filter: `. */
const FILTERED = /content_filter|refusal|safety|recitation|blocklist|prohibited|spii/i;
const OUT_OF_TOKENS = /^(?:length|model_length|max_tokens)$/i;
const REFUSED = "the model or its filter refused the job";

/** The codes of errors that are a job's own, with what they mean. */
const FINAL_CODES = new Map<unknown, string>([
  ["context_length_exceeded", "the job is longer than the model's context"],
  ["content_filter", REFUSED],
]);

/** Which model to ask, and where. */
export interface Endpoint {
  /** The API's base, such as `http://localhost:11434/v1`. */
  url: string;
  model: string;
  key: string | undefined;
}

/** Servers differ in what they leave out or set to null, so each field is read by itself. */
const maybe = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);

const Completion = z.object({
  choices: maybe(z.array(z.object({
    finish_reason: maybe(z.string()),
    message: maybe(z.object({
      content: maybe(z.union([z.string(), z.array(z.object({ type: z.string(), text: maybe(z.string()) }))])),
      refusal: maybe(z.string()),
    })),
  }))),
  usage: maybe(z.object({ prompt_tokens: maybe(z.number()) })),
  error: maybe(z.object({ code: maybe(z.union([z.string(), z.number()])), message: maybe(z.string()) })),
}).catch({});

interface Reply extends z.infer<typeof Completion> {
  status: number;
  headers: Headers;
  /** The server's own words, cut short and without the key. */
  detail: string;
}

function chatUrl(base: string): URL {
  const url = URL.canParse(base) ? new URL(base) : null;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw usage("Cannot use --endpoint: it must be an http or https URL with no password in it");
  }
  url.pathname = url.pathname.replace(/(\/chat\/completions)?\/*$/, "/chat/completions");
  return url;
}

function messagesOf(pages: Job["images"], text: string): unknown[] {
  const images = pages.map(({ media_type, base64 }) => ({
    type: "image_url",
    image_url: { url: `data:${media_type};base64,${base64}` },
  }));
  return [{ role: "user", content: images.length > 0 ? [{ type: "text", text }, ...images] : text }];
}

function replyOf({ status, headers }: Response, { body, key }: { body: string; key: string | undefined }): Reply {
  let json: unknown;
  try {
    json = JSON.parse(body);
  } catch {
    // A proxy's error page is no JSON, and its status says enough.
  }
  const completion = Completion.parse(json);
  const { code, message = completion.choices ? "" : body } = completion.error ?? {};
  const detail = (key ? message.replaceAll(key, "[key]") : message).replace(/\s+/g, " ").trim().slice(0, DETAIL_CHARS);
  // A router sends its 200 before the model starts, and a later error's status in the body.
  return { ...completion, status: status === 200 && typeof code === "number" ? code : status, headers, detail };
}

async function post(
  url: URL,
  { key, body, signal }: { key: string | undefined; body: unknown; signal: AbortSignal },
): Promise<Reply> {
  const headers = { "content-type": "application/json", ...key && { authorization: `Bearer ${key}` } };
  try {
    // A redirect would send the documents somewhere that the user did not name.
    const response = await fetch(url, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
      signal,
      redirect: "manual",
    });
    return replyOf(response, { body: await response.text(), key });
  } catch (error) {
    const { cause, message } = error as Error;
    const detail = (cause instanceof Error ? cause.message : message).split(": ").at(-1)!;
    throw new WorkerFailure("the endpoint cannot be reached", { kind: "unreachable", detail });
  }
}

function retryAfterMs(headers: Headers): number | undefined {
  const after = headers.get("retry-after") ?? "";
  const ms = Number(headers.get("retry-after-ms")) || Number(after) * 1000 || Date.parse(after) - Date.now();
  return ms > 0 ? ms : undefined;
}

/** What an answer other than 200 means, for a prompt of `chars` characters. */
function errorOf(
  { status, headers, error, detail }: Reply,
  { origin, chars }: { origin: string; chars: number },
): Error {
  if (MISCONFIGURED.includes(status) || error?.code === "insufficient_quota") {
    const hint = status in HINTS ? ` ${HINTS[status]}` : "";
    return unfinished(`Cannot use ${origin}: it answered ${status} (${detail}).${hint} ${KEPT}.`);
  }
  const final = FINAL_CODES.get(error?.code);
  if (final) return new WorkerFailure(final, { kind: "final", detail });
  const limitTokens = Number(headers.get("x-ratelimit-limit-tokens"));
  if (status === 429 && limitTokens > 0 && chars / MAX_CHARS_PER_TOKEN > limitTokens) {
    return new WorkerFailure(OVER_LIMIT, { kind: "final", detail });
  }
  const kind = status === 429 ? "limited" : status === 408 || status === 409 || status >= 500 ? "busy" : "failed";
  const message = `the endpoint answered ${status}${status === 429 ? ", so its rate limit is reached" : ""}`;
  return new WorkerFailure(message, { kind, detail, retryAfterMs: retryAfterMs(headers) });
}

/** What the model said, if it said all that it meant to. */
function contentOf({ choices, detail }: Reply): string {
  const { finish_reason = "", message } = choices?.[0] ?? {};
  if (message?.refusal || FILTERED.test(finish_reason)) {
    throw new WorkerFailure(REFUSED, {
      kind: "final",
      detail: (message?.refusal || finish_reason).slice(0, DETAIL_CHARS),
    });
  }
  if (OUT_OF_TOKENS.test(finish_reason)) {
    throw new WorkerFailure("the model ran out of tokens before the end of its answer", { kind: "final" });
  }
  if (finish_reason === "error") {
    throw new WorkerFailure("the model failed while it answered", { kind: "busy", detail });
  }
  const { content = "" } = message ?? {};
  const text = typeof content === "string"
    ? content
    : content.map((part) => part.type === "text" ? part.text : "").join("");
  if (text.trim() === "") throw new WorkerFailure("the endpoint's reply holds no message", { detail });
  return text;
}

/** Whether the server objects to the form of a request, and not to the job in it. */
const isBadRequest = ({ status, error }: Reply): boolean =>
  (status === 400 || status === 422) && !FINAL_CODES.has(error?.code);

/** A worker that asks `model` at `url`. The schema is also sent as `response_format`, if the server takes it. */
export function endpointWorker({ url: base, model, key }: Endpoint): Worker {
  const url = chatUrl(base);
  if (key && /[^!-~]/.test(key)) throw usage("Cannot use ANNALS_API_KEY: it holds a space or a control character");
  const context = new Context();
  /** The kinds of job whose schema the server has refused. */
  const unformatted = new Set<string>();
  /** Whether the server takes the request that counts a prompt again. Those that cut prompts do. */
  let isCounting: boolean | undefined;
  return async (job, signal) => {
    const text = jobAsText(job);
    const send = (prompt: string, settings: object, { images } = job): Promise<Reply> =>
      post(url, { key, signal, body: { model, messages: messagesOf(images, prompt), ...settings } });
    const failure = (reply: Reply): Error => errorOf(reply, { origin: url.origin, chars: text.length });
    const format = { type: "json_schema", json_schema: { name: job.kind, schema: job.schema, strict: true } };
    let settings: object = unformatted.has(job.kind) ? {} : { response_format: format };
    let reply = await send(text, settings);
    if (isBadRequest(reply) && "response_format" in settings) {
      reply = await send(text, settings = {});
      if (reply.status === 200) unformatted.add(job.kind);
    }
    if (reply.status !== 200) throw failure(reply);
    // A filter's refusal is not worth a second request.
    if (FILTERED.test(reply.choices?.[0]?.finish_reason ?? "")) return contentOf(reply);

    const recount = async (padding: string): Promise<number | undefined> => {
      // OpenAI's reasoning models refuse `max_tokens`, which the control finds out without sending a job twice.
      isCounting ??= !isBadRequest(await send(jobAsText(CONTROL), { max_tokens: 1 }, CONTROL));
      if (!isCounting) return undefined;
      const padded = await send(text + padding, { ...settings, max_tokens: 1 });
      // An answer is not taken unchecked because the server stumbled.
      if (padded.status >= 500) throw failure(padded);
      if (isBadRequest(padded)) isCounting = false;
      return padded.usage?.prompt_tokens;
    };
    const tokens = reply.usage?.prompt_tokens;
    if (await context.wasCut({ text, images: job.images.length, tokens, recount })) {
      const detail = `it read ${tokens} tokens of ${text.length} characters; give the model a longer context ` +
        "(in Ollama, OLLAMA_CONTEXT_LENGTH), or plan with a lower --max-chars";
      throw new WorkerFailure("the server cut the job to fit the model's context", { kind: "final", detail });
    }
    return contentOf(reply);
  };
}
