/** The reading commands on web hosts, sound and faulty. */

import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { copySample, filesOf } from "../../../tools/testing/catalogs.ts";
import { annals, ok, tempFolder, writeFiles } from "../../../tools/testing/cli.ts";
import { type Answer, type Asked, type Fault, once, type Server, staticHost } from "../../../tools/testing/proxy.ts";
import { toBytes } from "../../base/bytes.ts";
import { sleep } from "../../base/concurrent.ts";
import { REQUESTS_AT_ONCE } from "../../base/limits.ts";
import { verify } from "../../mod.ts";
import { openStore } from "../open.ts";
import { MAX_BUSY_ATTEMPTS } from "./request.ts";

const SECRET = "s3cr3t-t0ken";
const PAGE = "<!DOCTYPE html><h1>Back soon</h1>";
const HTML = { "content-type": "text/html" };
const timing = { backoffMs: 1 };

/** A catalog with expired versions and segments, and an edition that has a web page and a gzip file. */
async function build() {
  using temp = tempFolder();
  const folder = `${temp.path}/catalog`;
  copySample(folder);
  await ok(["migrate", folder]);
  const edition = { "index.html": "<html>Hi</html>", "t #1%.tsv": "a\tb\n", "t.gz": gzipSync("a,b\n") };
  const sealedAt = { env: { ANNALS_NOW: "2026-06-01T00:00:00Z" } };
  await ok(["seal", folder, "web 100%", writeFiles(`${temp.path}/e`, { ...edition, "t.csv": "x,y\n" })], sealedAt);
  for (const day of ["02", "03"]) {
    await ok(["expire", folder, "--keep-versions", "2"], { env: { ANNALS_NOW: `2026-06-${day}T00:00:00Z` } });
  }
  const commands = [["log", "--json"], ["show", "--json"], ["show", "--at", "7", "--root"], ["diff", "3", "20"], [
    "export",
  ]];
  const expected = new Map<string[], string>();
  for (const argv of commands) expected.set(argv, (await ok([argv[0]!, folder, ...argv.slice(1)])).stdout);
  return { files: filesOf(folder), expected };
}

const { files, expected } = await build();
const pathLike = (pattern: RegExp) => [...files.keys()].findLast((path) => pattern.test(path))!;
const pathOf = ({ url }: Asked) => decodeURIComponent(url.pathname.slice(1));
const verifyAt = async (url: string) => await verify(await openStore(url, { timing }), {});

async function assertSameAsOnDisk(url: string) {
  for (const [[command, ...flags], stdout] of expected) {
    assert.equal((await ok([command!, url, ...flags])).stdout, stdout);
  }
  assert.deepEqual((await ok(["verify", url, "--json"])).json().findings, []);
}

const HOSTS: Record<string, Fault | null> = {
  "is well behaved": null,
  "ignores Range, and sends no lengths": async ({ headers }, pass) => {
    delete headers.range;
    return { ...await pass(), hasNoLength: true };
  },
  "calls everything HTML": async (_, pass) => {
    const answer = await pass();
    return { ...answer, headers: { ...answer.headers, ...HTML } };
  },
  "compresses everything unasked, gzip files and ranges too": async (_, pass) => {
    const { body = "", headers, status } = await pass();
    return { status, headers: { ...headers, "content-encoding": "gzip" }, body: gzipSync(body) };
  },
  "compresses unasked, and labels gzip files as compressed": async (asked, pass) => {
    const { body = "", headers, status } = await pass();
    const isGzip = pathOf(asked).endsWith(".gz");
    return { status, headers: { ...headers, "content-encoding": "gzip" }, body: isGzip ? body : gzipSync(body) };
  },
};

for (const [manner, fault] of Object.entries(HOSTS)) {
  Deno.test(`every reading command gives what it gives on disk, from a host that ${manner}`, async () => {
    await using host = await staticHost(files);
    host.fault = fault;
    await assertSameAsOnDisk(`${host.origin}/`);
  });
}

Deno.test("verify says what it could not check without a listing, and writers refuse", async () => {
  await using host = await staticHost(files);
  assert.match((await ok(["verify", host.origin])).stdout, /Not checked.*listing/is);
  for (const argv of [["init"], ["embargo", "on"], ["migrate"], ["compact"], ["expire"], ["restore"], ["repair"]]) {
    const { code, stderr } = await annals([argv[0]!, host.origin, ...argv.slice(1)]);
    assert.equal(code, 3, stderr);
    assert.match(stderr, /read-only/);
  }
});

const FAULTS: Record<string, Fault> = {
  "401": () => ({ status: 401 }),
  "403": () => ({ status: 403 }),
  "410": () => ({ status: 410 }),
  "204": () => ({ status: 204 }),
  "503": () => ({ status: 503 }),
  "no answer": () => null,
  "a web page": () => ({ status: 200, headers: HTML, body: PAGE }),
  "an unlabelled web page": () => ({ status: 200, body: `\n ${PAGE}` }),
  "a short body": async (_, pass) => ({ ...await pass(), cutAfterBytes: 0 }),
  "a short body of no stated length": async ({ headers }, pass) => {
    delete headers.range;
    return { ...await pass(), hasNoLength: true, cutAfterBytes: 3 };
  },
  "a short gzip body": async ({ headers }, pass) => {
    delete headers.range;
    return { status: 200, headers: { "content-encoding": "gzip" }, body: gzipSync((await pass()).body!).slice(0, -9) };
  },
};

Deno.test("a fault on any kind of object is could-not-finish, never damage or success", async () => {
  await using host = await staticHost(files);
  const kinds = [/^CURRENT/, /^catalog/, /^inventory\/\d/, /\.jsonl/, /^history\/\d+\/\d/, /plan/, /done/];
  const paths = [...kinds, /web.*manifest/, /t\.csv/, /index\.html/].map(pathLike);
  await verifyAt(host.origin);
  paths.push(host.requests.map(pathOf).findLast((path) => path.includes("/leaves/") && files.has(path))!);
  for (const [i, [name, fault]] of Object.entries(FAULTS).entries()) {
    // A status is handled alike for every object, so it is tried on one of them.
    for (const path of /^\d/.test(name) ? [paths[i]!] : paths) {
      host.fault = (asked, pass) => pathOf(asked) === path ? fault(asked, pass) : pass();
      await assert.rejects(verifyAt(host.origin), { failure: "unfinished" }, `${name} for ${path}`);
    }
  }
});

Deno.test("a host that answers for absent files with a page, or with 403, gives exit 4", async () => {
  await using host = await staticHost(files);
  for (const answer of [{ status: 200, headers: HTML, body: PAGE }, { status: 403 }] as Answer[]) {
    host.fault = (asked, pass) => files.has(pathOf(asked)) ? pass() : answer;
    for (const command of ["show", "verify"]) assert.equal((await annals([command, host.origin])).code, 4);
  }
});

Deno.test("real damage behind a URL is still damage", async () => {
  const copy = new Map(files).set(pathLike(/t\.csv/), toBytes("x,z\n"));
  copy.delete(pathLike(/index\.html/));
  await using host = await staticHost(copy);
  const { code, json } = await annals(["verify", host.origin, "--json"]);
  assert.equal(code, 1);
  assert.deepEqual(json().findings.map(({ code }: { code: string }) => code), ["file-missing", "file-damaged"]);
});

Deno.test("passing faults are retried, and lasting ones only so often", async () => {
  await using host = await staticHost(files);
  const passing = [FAULTS["503"]!, FAULTS["no answer"]!, FAULTS["a short body"]!, () => ({ status: 429 })];
  const seen = new Set<string>();
  host.fault = (asked, pass) =>
    seen.has(pathOf(asked)) ? pass() : passing[seen.add(pathOf(asked)).size % passing.length]!(asked, pass);
  assert.deepEqual((await verifyAt(host.origin)).findings, []);

  const store = await openStore(host.origin, { timing });
  for (const [status, attempts] of [[503, MAX_BUSY_ATTEMPTS], [403, 1]] as const) {
    host.requests.length = 0;
    host.fault = () => ({ status });
    await assert.rejects(store.read("CURRENT"), { failure: "unfinished", message: new RegExp(`answered ${status}`) });
    assert.equal(host.requests.length, attempts);
  }
});

Deno.test("a silent host times out", async () => {
  await using host = await staticHost(files);
  host.fault = () => new Promise(() => {});
  const store = await openStore(host.origin, { timing: { ...timing, silenceMs: 20 } });
  await assert.rejects(store.read("CURRENT"), { failure: "unfinished", message: /no answer came/ });
});

Deno.test("a stream that keeps breaking off is taken up again, unless the object has changed", async () => {
  const bytes = toBytes("0123456789".repeat(10));
  await using host = await staticHost(new Map([["file", bytes]]));
  const store = await openStore(host.origin, { timing });
  const download = async (etagOf: () => string) => {
    host.fault = async (_, pass) => {
      const answer = await pass();
      return { ...answer, headers: { ...answer.headers, etag: etagOf() }, cutAfterBytes: 7 };
    };
    const received: number[] = [];
    for await (const chunk of (await store.stream("file"))!) received.push(...chunk);
    return new Uint8Array(received);
  };
  assert.deepEqual(await download(() => "same"), bytes);
  await assert.rejects(download(() => crypto.randomUUID()), { failure: "unfinished", message: /changed/ });
});

Deno.test("requests overlap, up to a bound", async () => {
  await using host = await staticHost(files);
  const gate = Promise.withResolvers<void>();
  host.fault = async (_, pass) => {
    if (host.requests.length === REQUESTS_AT_ONCE) sleep(50).then(gate.resolve);
    await gate.promise;
    return pass();
  };
  const store = await openStore(host.origin);
  await Promise.all(Array.from({ length: 3 * REQUESTS_AT_ONCE }, () => store.read("CURRENT")));
  assert.equal(host.mostAtOnce, REQUESTS_AT_ONCE);
});

function cache(host: Server, { keyOf, headers }: { keyOf(url: URL): string; headers?: Record<string, string> }) {
  const kept = new Map<string, Answer>();
  host.fault = async ({ url }, pass) => {
    const hit = kept.get(keyOf(url));
    return hit ? { ...hit, headers } : kept.set(keyOf(url), await pass()).get(keyOf(url))!;
  };
}

Deno.test("a cache never gives an old CURRENT or an old 404 in silence", async () => {
  const live = new Map([["CURRENT", toBytes("{}")]]);
  await using host = await staticHost(live);
  const store = await openStore(host.origin, { timing });
  const look = () => Promise.all([store.read("CURRENT"), store.size("inventory/next.json")]);

  cache(host, { keyOf: (url) => url.href });
  await look();
  live.set("CURRENT", toBytes('{"seq":2}')).set("inventory/next.json", toBytes("{}"));
  assert.deepEqual(await look(), [live.get("CURRENT"), 2]);

  cache(host, { keyOf: (url) => url.pathname, headers: { age: "40" } });
  for (const path of ["CURRENT", "absent"]) {
    await store.read(path);
    await assert.rejects(store.read(path), { failure: "unfinished", message: /cache.*40s old/ });
  }
});

Deno.test("a URL's query and password reach its host, and are never printed", async () => {
  await using host = await staticHost(files);
  const url = `${host.origin.replace("//", `//me:${SECRET}%40@`)}?token=${SECRET}#${SECRET}`;
  await assertSameAsOnDisk(url);
  for (const { url, headers } of host.requests) {
    assert.deepEqual([url.searchParams.get("token"), headers.authorization], [
      SECRET,
      `Basic ${btoa(`me:${SECRET}@`)}`,
    ]);
  }

  const runs = [
    await annals(["verify", url]),
    await annals(["init", url]),
    await annals(["log", `s3://b/c?${SECRET}`], { env: { AWS_ENDPOINT_URL: host.origin } }),
  ];
  runs.push(await annals(["log", `http://[/?${SECRET}`]));
  host.fault = () => ({ status: 403, body: SECRET });
  runs.push(await annals(["log", url]));
  assert.deepEqual(runs.map(({ code }) => code), [0, 3, 2, 2, 4]);
  for (const { stdout, stderr } of runs) assert.ok(!(stdout + stderr).includes(SECRET), stderr);
  host.fault = () => null;
  await assert.rejects(verifyAt(url), ({ message }: Error) => /connection/.test(message) && !message.includes(SECRET));
});

Deno.test("a redirect is followed, and takes no secret to another host", async () => {
  await using other = await staticHost(files);
  await using host = await staticHost(files);
  const store = await openStore(`${host.origin.replace("//", `//me:${SECRET}@`)}?token=${SECRET}`, { timing });
  const redirect = (to: (url: URL) => string): Fault => ({ url }) => ({ status: 302, headers: { location: to(url) } });

  host.fault = once(() => true, redirect(() => "/catalog.json"));
  assert.deepEqual(await store.read("CURRENT"), files.get("catalog.json"));
  assert.equal(host.requests.at(-1)!.url.searchParams.get("token"), SECRET);

  host.fault = redirect((url) => `${other.origin}${url.pathname}${url.search}&own=1`);
  assert.deepEqual(await store.read("CURRENT"), files.get("CURRENT"));
  const refusals = [
    (url: URL) => `${other.origin}/login?back=${encodeURIComponent(url.href)}`,
    (url: URL) => url.href,
    () => "data:,{}",
  ];
  for (const to of refusals) {
    host.fault = redirect(to);
    await assert.rejects(store.read("CURRENT"), { failure: "unfinished", message: /redirect/ });
  }
  const seen = other.requests.map(({ url, headers }) => [[...url.searchParams.keys()], headers.authorization]);
  assert.deepEqual(seen, [[["annals", "own"], undefined]]);
});
