import assert from "node:assert/strict";
import { spawn } from "../../tools/testing/cli.ts";
import { contract, ROOM, TestRun } from "../../tools/testing/review/room.ts";
import { standIn } from "../../tools/testing/review/stand_in.ts";
import { resume, work } from "../run/advance.ts";
import { withSession } from "../state/session.ts";
import { endpointWorker } from "./endpoint.ts";
import type { Job } from "./job.ts";
import { CONTROL } from "./provider.ts";

const ONE = { "cedar/services.txt": ROOM["cedar/services.txt"]! };
const filler = (clauses: number) =>
  "The carrier shall deliver the goods to the place named in the order. ".repeat(clauses);
const withLong = (clauses: number) => ({
  ...ROOM,
  "long.txt": contract("Long Agreement", { parties: "Elm Inc. and Fir LLC", body: filler(clauses) }),
});

interface Asked {
  body;
  prompt: string;
  /** How many requests came before. */
  count: number;
  /** The time that the run has spent in pauses. */
  nowMs: number;
  /** The stand-in's valid answer. */
  answer: string;
}

type Server = (asked: Asked) => Response | undefined;

const said = (message: object, { finish_reason = "stop", tokens = undefined as number | undefined } = {}) =>
  Response.json({
    choices: [{ finish_reason, message: { refusal: null, ...message } }],
    usage: { prompt_tokens: tokens },
  });
const failed = (status: number, error: object = {}, headers = {}) =>
  Response.json({ error: { message: "The server's words", code: null, ...error } }, { status, headers });
const isCedar = ({ prompt }: Asked) => prompt.includes("Cedar");

function serve(handle: (request: Request) => Promise<Response>) {
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, handle);
  return { url: `http://127.0.0.1:${server.addr.port}/v1/`, [Symbol.asyncDispose]: () => server.shutdown() };
}

/** Works through a run's jobs against a server on loopback, which answers as `server` says or else validly. */
async function against(run: TestRun, server: Server, concurrency = 4) {
  const [jobs, requests] = [new Map<string, Job>(), [] as Asked[]];
  let nowMs = 0;
  await using mock = serve(async (request) => {
    const body = await request.json();
    const prompt = body.messages[0].content;
    const answer = JSON.stringify(standIn(jobs.get(prompt.match(/"job_id": "(.+?)"/)[1]) ?? CONTROL));
    requests.push({ body, prompt, count: requests.length, nowMs, answer });
    return server(requests.at(-1)!) ?? said({ content: answer });
  });
  const endpoint = endpointWorker({ url: mock.url, model: "m", key: undefined });
  const options = {
    worker: (job: Job, signal: AbortSignal) => {
      jobs.set(job.job_id, job);
      return endpoint(job, signal);
    },
    sleep: (ms: number) => Promise.resolve(nowMs += ms),
    source: "test",
    concurrency,
    timeoutMs: 60_000,
  };
  const stopped = await withSession({ folder: run.folder }, async (session) => {
    await work(session, { ...options, state: await resume(session) });
  }).then(() => "", (error) => error.message as string);
  const status = await run.ok("status");
  return { stopped, status, requests, nowMs, reasons: status.parked_jobs.map(({ reason }) => reason).join("\n") };
}

const TROUBLES: Record<string, [Server, RegExp]> = {
  "answers 500": [() => failed(500), /answered 500 \(The server's words\)/],
  "answers 400 for an empty account": [() => failed(400, { type: "invalid_request_error" }), /answered 400/],
  "answers 429 for an empty account": [() => failed(429, { code: "insufficient_quota" }), /answered 429/],
  "answers 429 to everything": [() => failed(429), /answered 429/],
  "answers 403": [() => failed(403), /answered 403/],
  "is behind a proxy that fails": [() => new Response("<h1>Bad gateway</h1>", { status: 502 }), /Bad gateway/],
  "is a web page": [() => new Response("<html>Sign in</html>"), /holds no message \(<html>Sign in/],
  "puts its error inside a 200": [() => failed(200, { code: 502 }), /answered 502/],
  "puts its error in a message": [() => said({ content: "Your credit is used up" }), /credit is used up/],
  "sends empty messages": [() => said({ content: "" }), /holds no message/],
};

for (const [trouble, [server, message]] of Object.entries(TROUBLES)) {
  Deno.test(`an endpoint that ${trouble} stops the run, keeps its answers, and costs no attempt`, async () => {
    using run = await TestRun.scanned();
    const { stopped, status } = await against(run, (asked) => asked.count > 0 ? server(asked) : undefined);
    assert.match(stopped, message);
    assert.deepEqual([status.jobs.reader.accepted, status.jobs.reader.pending, run.paths("attempts")], [1, 3, []]);
    assert.equal((await against(run, () => undefined)).status.next, "gate-1");
  });
}

const PASSING: Record<string, Server> = {
  "is overloaded for a while": ({ nowMs }) => nowMs < 20_000 ? failed(529) : undefined,
  "limits the rate for a whole minute": ({ nowMs }) => nowMs < 60_000 ? failed(429) : undefined,
  "says when to come back": ({ nowMs }) => nowMs < 150_000 ? failed(503, {}, { "retry-after": "50" }) : undefined,
  "fails in the middle of an answer": ({ count }) =>
    count < 1 ? said({ content: "{" }, { finish_reason: "error" }) : undefined,
  "takes no response format": ({ body }) => body.response_format && failed(400),
  "thinks aloud, and chats after the fence": ({ answer }) =>
    said({ content: `<think>{"job_id": "draft"}</think>\n\`\`\`json\n${answer}\n\`\`\`\nAnything else?` }),
  "answers in parts": ({ answer }) =>
    said({ content: [{ type: "thinking", thinking: [] }, { type: "text", text: answer }] }),
  "reports a placeholder for its tokens": ({ answer }) => said({ content: answer }, { tokens: 0 }),
};

for (const [habit, server] of Object.entries(PASSING)) {
  Deno.test(`an endpoint that ${habit} gets its job answered at the first attempt`, async () => {
    using run = await TestRun.scanned(ONE);
    const { stopped, status } = await against(run, server);
    assert.deepEqual([stopped, status.documents.accepted, status.rejected.attempts], ["", 1, 0]);
  });
}

const OWN: Record<string, [Server, reason: RegExp, attempts: number]> = {
  "runs out of tokens": [
    ({ answer }) => said({ content: answer.slice(0, 50) }, { finish_reason: "length" }),
    /ran out of tokens/,
    1,
  ],
  "is refused": [() => said({ content: null, refusal: "I cannot help." }), /refused the job/, 1],
  "is filtered": [() => said({ content: null }, { finish_reason: "content_filter" }), /refused the job/, 1],
  ...Object.fromEntries(["content_filter: PROHIBITED_CONTENT", "SAFETY", "RECITATION"].map((finish_reason) => [
    `ends with Gemini's ${finish_reason}`,
    [() => Response.json({ choices: [{ finish_reason }] }), /refused the job/, 1],
  ])),
  "is filtered before it starts": [() => failed(400, { code: "content_filter" }), /refused the job/, 1],
  "is too long": [() => failed(400, { code: "context_length_exceeded" }), /longer than the model's context/, 1],
  "is flagged by a moderator": [() => failed(403), /answered 403/, 3],
  "crashes the server": [() => failed(500), /answered 500/, 3],
};

for (const [fate, [server, reason, attempts]] of Object.entries(OWN)) {
  Deno.test(`a job that ${fate} is parked with that reason, and the run goes on`, async () => {
    using run = await TestRun.scanned();
    const { stopped, status, reasons, requests } = await against(
      run,
      (asked) => isCedar(asked) ? server(asked) : undefined,
    );
    assert.deepEqual([stopped, status.next, status.documents.accepted, status.rejected.attempts], [
      "",
      "gate-1",
      3,
      attempts,
    ]);
    assert.match(reasons, reason);
    if (attempts === 1) assert.equal(requests.filter(isCedar).length, 1);
    for (const { prompt } of requests.filter(({ prompt }) => prompt.includes("reader-control"))) {
      assert.doesNotMatch(prompt, /Cedar|Alder/);
    }
  });
}

for (const headers of [{ "x-ratelimit-limit-tokens": "2000" }, { "retry-after": "86400" }, {}]) {
  Deno.test(`a job above the rate limit is parked, and blocks no other (${JSON.stringify(headers)})`, async () => {
    using run = await TestRun.scanned(withLong(200));
    const { stopped, status, reasons, nowMs } = await against(
      run,
      ({ prompt }) =>
        prompt.length > 10_000 ? failed(429, { type: "tokens", code: "rate_limit_exceeded" }, headers) : undefined,
    );
    assert.deepEqual([stopped, status.next, status.documents.accepted], ["", "gate-1", 4]);
    assert.match(reasons, /larger than the account's rate limit/);
    assert.equal(nowMs > 0, Object.keys(headers).length === 0);
  });
}

const ALIKE = Object.fromEntries([..."abcdefgh"].map((name) => [`${name}.txt`, contract(`${name} Agreement`)]));

Deno.test("a day's limit that still lets a trivial job through parks nothing", async () => {
  using run = await TestRun.scanned(ALIKE);
  const { stopped, status } = await against(
    run,
    ({ count, prompt }) => count > 1 && prompt.length > 2_000 ? failed(429) : undefined,
    1,
  );
  assert.match(stopped, /answered 429/);
  assert.deepEqual([status.jobs.reader.accepted, run.paths("attempts")], [2, []]);
});

Deno.test("a model that can do none of the jobs stops the run after five", async () => {
  using run = await TestRun.scanned(ALIKE);
  const server = () => said({ content: "{" }, { finish_reason: "length" });
  const { stopped, status } = await against(run, server, 1);
  assert.match(stopped, /5 in a row were parked, the last because the model ran out of tokens.*--retry-parked/);
  assert.equal(status.jobs.reader.pending, 3);
});

const tokensOf = (prompt: string) => Math.ceil(prompt.length / 4.5);

/** How many tokens a server keeps of a prompt that is longer than its context. */
const CUTS: Record<string, (context: number) => number> = {
  "to its context": (context) => context,
  "to half of it": (context) => context / 2 + 2,
  "to leave room for an answer": (context) => context - 137,
};

for (const [how, kept] of Object.entries(CUTS)) {
  Deno.test(`a prompt that is cut ${how}, however slightly, never yields absent`, async () => {
    using run = await TestRun.planned(withLong(400));
    const sizes = (await against(run, ({ prompt }) => prompt.includes("Elm") ? failed(401) : undefined, 1)).requests;
    const context = 2 * Math.floor(tokensOf(sizes.at(-1)!.prompt) * 0.48);
    const { status, reasons } = await against(
      run,
      ({ prompt, answer }) =>
        said({ content: answer }, { tokens: tokensOf(prompt) > context ? kept(context) : tokensOf(prompt) }),
      1,
    );
    assert.equal(reasons.match(/the server cut the job/g)?.length, 2);
    assert.equal((await against(run, () => undefined)).status.results.unresolved, 6, JSON.stringify(status.results));
  });
}

Deno.test("prompts that fit are accepted, and only one larger than any before is counted again", async () => {
  const room = [..."abcdef"].map((name) => [`${name}.txt`, contract(`${name} Agreement`, { body: filler(150) })]);
  using run = await TestRun.scanned(Object.fromEntries(room));
  const { status, requests } = await against(
    run,
    ({ prompt, answer }) => said({ content: answer }, { tokens: tokensOf(prompt) }),
    1,
  );
  assert.equal(status.documents.accepted, 6);
  assert.equal(requests.filter(({ prompt }) => prompt.includes("carrier")).length, 7);
});

/** Texts that have fewer characters and words than 100,000 characters of English, and more tokens. */
const DENSE: Record<string, [text: string, tokens: number]> = {
  "Chinese": [("甲方应当在收到发票后三十日内支付全部货款".repeat(2) + "。").repeat(1_450), 42_000],
  "figures": ["120450 ".repeat(6_000), 42_000],
  "a language of long words": ["Yksinoikeussopimus jatkuu toistaiseksi. ".repeat(2_300), 33_000],
};

for (const [kind, [dense, denseTokens]] of Object.entries(DENSE)) {
  for (const [how, kept] of Object.entries(CUTS)) {
    Deno.test(`after a long English job, a shorter one in ${kind} that is cut ${how} is caught`, async () => {
      await using mock = serve(async (request) => {
        const prompt = (await request.json()).messages[0].content;
        const tokens = tokensOf(prompt.replace(dense, "")) + (prompt.includes(dense) ? denseTokens : 0);
        return said({ content: "{}" }, { tokens: tokens > 32_768 ? kept(32_768) : tokens });
      });
      const worker = endpointWorker({ url: mock.url, model: "m", key: undefined });
      const ask = (text) => worker({ ...CONTROL, input: { text } }, new AbortController().signal);
      assert.equal(await ask(filler(1_450)), "{}");
      await assert.rejects(ask(dense), /the server cut the job/);
    });
  }
}

const LARGE = Object.fromEntries(
  [..."abc"].map((name, i) => [`${name}.txt`, contract(`${name} Agreement`, { body: filler(90 + 30 * i) })]),
);

for (const [field, refusals] of [["max_tokens", 0], ["response_format", 1]] as const) {
  Deno.test(`a model that refuses ${field} is not sent each job twice`, async () => {
    using run = await TestRun.scanned(LARGE);
    const { status, requests } = await against(
      run,
      ({ body, prompt, answer }) =>
        field in body
          ? failed(400, { param: field, code: "unsupported_parameter" })
          : said({ content: answer }, { tokens: field === "max_tokens" ? tokensOf(prompt) : undefined }),
      1,
    );
    assert.equal(status.documents.accepted, 3);
    assert.equal(requests.filter(({ prompt }) => prompt.includes("carrier")).length, 3 + refusals);
  });
}

Deno.test("an answer is not taken if the server fails while its prompt is counted again", async () => {
  using run = await TestRun.scanned({ "a.txt": LARGE["a.txt"] });
  const { stopped, status } = await against(
    run,
    ({ body, prompt, answer }) =>
      body.max_tokens ? failed(500) : said({ content: answer }, { tokens: tokensOf(prompt) }),
  );
  assert.match(stopped, /answered 500/);
  assert.equal(status.documents.accepted, 0);
});

/** Runs the command line against a server that always gives `reply`. */
async function throughCli(run: TestRun, reply: () => Response) {
  const requests: [path: string, key: string | null][] = [];
  await using mock = serve(async (request) => {
    await request.text();
    requests.push([new URL(request.url).pathname, request.headers.get("authorization")]);
    return reply();
  });
  const argv = ["review", "run", run.folder, "--endpoint", mock.url, "--model", "m"];
  return { ...await spawn(argv, { env: { ANNALS_API_KEY: "secret-key", NO_PROXY: "127.0.0.1" } }).done, requests };
}

Deno.test("the key is sent to the endpoint, and is written nowhere", async () => {
  using run = await TestRun.scanned(ONE);
  const content = JSON.stringify(standIn(await run.ok("jobs")));
  const { code, requests } = await throughCli(run, () => said({ content }));
  assert.deepEqual([code, requests], [0, [["/v1/chat/completions", "Bearer secret-key"]]]);
  assert.equal(run.metadata("cedar/services.txt").title, "SERVICES AGREEMENT");
  assert.doesNotMatch(run.text("journal.jsonl"), /secret-key|rejected/);
});

Deno.test("an endpoint that refuses the key, redirects or has no such model exits with 4 at once", async () => {
  using run = await TestRun.scanned(ONE);
  for (const status of [401, 307, 404]) {
    const result = await throughCli(
      run,
      () => new Response("bad secret-key", { status, headers: { location: "/elsewhere" } }),
    );
    assert.deepEqual([result.code, result.requests.length], [4, 1]);
    assert.match(result.stderr, new RegExp(`answered ${status} \\(bad \\[key\\]\\)`));
    assert.equal(/Check --model, and that --endpoint is the API's base/.test(result.stderr), status === 404);
    assert.equal(/Put a valid key in ANNALS_API_KEY/.test(result.stderr), status === 401);
  }
  assert.equal((await run.ok("status")).jobs.reader.pending, 1);
});
