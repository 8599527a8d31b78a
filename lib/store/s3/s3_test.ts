/** What is particular to S3, on MinIO, directly and through a faulty proxy. */

import assert from "node:assert/strict";
import { annals, ok, PROJECT, spawn, tempFolder, writeFiles } from "../../../tools/testing/cli.ts";
import {
  isDelete,
  isPut,
  loseReply,
  pathOf,
  s3Cloud,
  s3Failure,
  SHORT_LEASE,
  type Stage,
  stage,
  stepsAtOnce,
  storeAt,
} from "../../../tools/testing/clouds.ts";
import { type Minio, MINIO_REGION, minioTest } from "../../../tools/testing/minio.ts";
import { type Answer, type Asked, once, proxyTo } from "../../../tools/testing/proxy.ts";
import { EDITION, isRoot, rootAt } from "../../../tools/testing/rig.ts";
import { sameBytes, toBytes } from "../../base/bytes.ts";
import { sleep } from "../../base/concurrent.ts";
import * as lib from "../../mod.ts";
import { Bucket } from "./bucket.ts";
import { bucketSettings } from "./settings.ts";

const LARGE = new Uint8Array(9 * 1024 * 1024).map((_, i) => i % 251);
const isLock = isPut((path) => path === "LOCK");
const isCompletion = (asked: Asked) => asked.method === "POST" && asked.url.searchParams.has("uploadId");
const count = (requests: Asked[], picks: (asked: Asked) => boolean) => requests.filter(picks).length;

async function openUploads(minio: Minio, url: string, path: string) {
  const [, bucket, prefix] = /^(s3:\/\/[^/]+)\/?(.*)/.exec(url)!;
  const query = { uploads: "", prefix: prefix ? `${prefix}/${path}` : path };
  const { xml } = await minio.request(bucket!, { method: "GET", query, result: "ListMultipartUploadsResult" });
  return xml.split("<Upload>").length - 1;
}

/** Stops the user at the first request that `picks` accepts, until the rival has had the lock and done its work. */
function pause({ proxy, rival }: Stage, picks: (asked: Asked) => boolean, meanwhile: () => Promise<unknown>) {
  const late: Answer[] = [];
  let paused: Promise<unknown> | undefined;
  proxy.fault = async (asked, pass) => {
    if (picks(asked)) paused ??= rival.lock({ timeoutMs: 60_000 }).then((lock) => lock.release()).then(meanwhile);
    if (!paused || !(picks(asked) || isLock(asked))) return pass();
    await paused;
    const answer = await pass();
    if (picks(asked)) late.push(answer);
    return answer;
  };
  return late;
}

/** Puts a server in front of MinIO that changes each request, and signs it again. */
function rewriting({ proxy, access }: Stage, change: (asked: Asked) => void) {
  const { url, env } = access();
  const bucket = new Bucket(bucketSettings(url, (name) => env[name]));
  proxy.fault = async (asked, pass) => {
    const before = `${asked.url} ${JSON.stringify(asked.headers)}`;
    change(asked);
    if (before === `${asked.url} ${JSON.stringify(asked.headers)}`) return pass();
    const reply = await bucket.send({
      method: asked.method,
      path: decodeURIComponent(pathOf(asked)) || undefined,
      query: Object.fromEntries([...asked.url.searchParams].filter(([name]) => !name.startsWith("X-Amz-"))),
      headers: Object.fromEntries(Object.entries(asked.headers).filter(([name]) => name.startsWith("if-"))),
      body: asked.body.length > 0 ? asked.body : undefined,
    });
    const body = new Uint8Array(await new Blob(await Array.fromAsync(reply.chunks)).arrayBuffer());
    const { "transfer-encoding": _, ...headers } = Object.fromEntries(reply.headers);
    return { status: reply.status, headers, body };
  };
}

const KINDS = [
  `inventory/leaves/${"a".repeat(64)}.json`,
  rootAt(99),
  "products/p/e/table.csv",
  `archive/p/000000000001.${"a".repeat(64)}.pack`,
];

const SCENARIOS: Record<string, (stage: Stage, minio: Minio) => Promise<void>> = {
  async "a writer paused past its lock commits nothing, and readers get the rival's version"(s) {
    const late = pause(s, isPut(isRoot), () => lib.setEmbargo(s.rival, { ...s.rig.options, embargo: true }));
    await assert.rejects(s.rig.seal("late", s.store), { failure: "unfinished", message: /lock was lost/ });
    assert.deepEqual(late.map(({ status }) => status), [403]);
    await s.assertSound(8);
    assert.equal(await (await (await lib.History.open(s.rival)).snapshot()).leaf("late"), null);
  },

  async "an expiry paused past its lock replaces and deletes nothing, and the next one finishes"(s) {
    const late = pause(s, isPut((path) => path === "catalog.json"), () => s.rig.seal("b", s.rival));
    await assert.rejects(s.rig.expire(s.store), { failure: "unfinished", message: /lock was lost/ });
    assert.deepEqual([late.map(({ status }) => status), s.proxy.requests.some(isDelete)], [[403], false]);
    assert.deepEqual((await s.rig.expire(s.rival)).closed_plans, [2]);
    await s.assertSound(8);
  },

  async "a leaf that is committed again while its deletion is on the way survives"(s) {
    const { swept } = await s.rig.expire(s.rival, { dryRun: true });
    pause(
      s,
      (asked) => isDelete(asked) && pathOf(asked).startsWith("inventory/leaves/"),
      () => lib.correct(s.rival, { ...s.rig.options, from: lib.parseWhen("2") }),
    );
    await assert.rejects(s.rig.expire(s.store), { message: /lock was lost/ });
    await s.assertSound(8);
    assert.ok(swept.length > 0 && swept.every((path) => s.rig.objects.has(path)));
  },

  async "a deletion that comes after the lock has lapsed removes no kind of object"(s) {
    const objects = KINDS.map((path) => ({ path, content: toBytes("the same bytes") }));
    await s.rival.create(objects);
    const late = pause(s, isDelete, async () => {
      await s.rival.delete(KINDS);
      return await s.rival.create(objects);
    });
    const lock = await s.store.lock({ timeoutMs: 0 });
    await assert.rejects(s.store.delete(KINDS), { message: /lock was lost/ });
    await lock.release();
    assert.deepEqual(late.map(({ status }) => status), KINDS.map(() => 403));
    for (const path of KINDS) assert.equal(await s.rival.size(path), 14);
  },

  async "nor does one that was given up, sent again, and comes after the lock has been freed twice"(s) {
    const objects = [{ path: KINDS[0]!, content: toBytes("x") }];
    await s.rival.create(objects);
    let deliver!: () => Promise<Answer>;
    s.proxy.fault = once(isDelete, (_, pass) => {
      deliver = pass;
      return null;
    });
    const lock = await s.store.lock({ timeoutMs: 0 });
    await s.store.delete([KINDS[0]!]);
    await lock.release();
    await (await s.rival.lock({ timeoutMs: 0 })).release();
    const third = await storeAt(s.access());
    const last = await third.lock({ timeoutMs: 0 });
    assert.deepEqual(await third.create(objects), ["created"]);
    await last.release();
    assert.deepEqual([(await deliver()).status, await s.rival.size(KINDS[0]!)], [403, 1]);
  },

  async "a lock is not freed while a deletion is on its way"(s) {
    await s.rival.create([{ path: KINDS[0]!, content: toBytes("x") }]);
    const lock = await s.store.lock({ timeoutMs: 0 });
    s.proxy.fault = once(isDelete, async (_, pass) => {
      await lock.release();
      await (await s.rival.lock({ timeoutMs: 60_000 })).release();
      return pass();
    });
    await assert.rejects(s.store.delete([KINDS[0]!]), { message: /lock was lost/ });
    assert.equal(await s.rival.size(KINDS[0]!), 1);
  },

  async "a lock outlasts its lease while it is renewed, through lost replies, and is then freed"(s) {
    let writes = 0;
    s.proxy.fault = (asked, pass) => isLock(asked) && writes++ % 3 === 0 ? loseReply(asked, pass) : pass();
    const lock = await s.store.lock({ timeoutMs: 0 });
    await assert.rejects(s.rival.lock({ timeoutMs: SHORT_LEASE.leaseMs + 2500 }), { message: /still holds the lock/ });
    await s.store.replace("x", toBytes(""));
    await lock.release();
    const next = await s.rival.lock({ timeoutMs: 0 });
    // Every write of the lock that the first holder made could still arrive.
    for (const { method, url, headers, body } of s.proxy.requests.filter(isLock)) {
      const response = await fetch(url, { method, headers, body });
      await response.body?.cancel();
      assert.ok(!response.ok);
    }
    await s.rival.replace("x", toBytes(""));
    await next.release();
  },

  async "a conflict is tried again, and an upload in parts from its start"({ proxy, store, access }, minio) {
    const conflict = () => s3Failure(409, "ConditionalRequestConflict");
    proxy.fault = once(isPut((path) => path === "small"), conflict);
    assert.deepEqual(await store.create([{ path: "small", content: toBytes("x") }]), ["created"]);
    proxy.fault = once((asked) => isCompletion(asked) && pathOf(asked) === "large", conflict);
    assert.deepEqual(await store.create([{ path: "large", content: LARGE }]), ["created"]);
    assert.equal(count(proxy.requests, isPut((path) => path === "large")), 4);
    assert.equal(await openUploads(minio, access().url, "large"), 0);
  },

  async "a 200 whose body is an error, or is cut short, is no success"({ proxy, store }) {
    const answers = [s3Failure(200, "InternalError"), { ...s3Failure(200, ""), body: "<?xml?>\n  " }];
    for (const [i, answer] of answers.entries()) {
      proxy.fault = once((asked) => isCompletion(asked) && pathOf(asked) === `large${i}`, () => answer);
      await store.create([{ path: `large${i}`, content: LARGE }]);
      proxy.fault = once(({ headers }) => "x-amz-copy-source" in headers, () => answer);
      assert.deepEqual(await store.copy([{ from: `large${i}`, to: `copy${i}`, sizeBytes: LARGE.length }]), [true]);
      assert.ok(sameBytes((await store.read(`copy${i}`))!, LARGE));
    }
  },

  async "bytes that are changed on the way are sent again"({ proxy, store }) {
    for (const [name, content] of Object.entries({ small: toBytes("abc"), large: LARGE })) {
      proxy.fault = once(isPut((path) => path === name), ({ body }, pass) => {
        body[0]! ^= 1;
        return pass();
      });
      await store.create([{ path: name, content }]);
      assert.ok(sameBytes((await store.read(name))!, content));
    }
  },

  async "a bucket that insists on Content-MD5 gets it"({ proxy, store }) {
    proxy.fault = ({ method, headers }, pass) =>
      method === "PUT" && !headers["content-md5"] ? s3Failure(400, "InvalidRequest") : pass();
    assert.deepEqual(await store.create([{ path: "large", content: LARGE }]), ["created"]);
  },

  async "an upload that fails is aborted"({ proxy, store, access }, minio) {
    proxy.fault = ({ url }, pass) => url.searchParams.get("partNumber") === "2" ? s3Failure(400, "Whatever") : pass();
    await assert.rejects(store.create([{ path: "large", content: LARGE }]), { message: /400 Whatever/ });
    assert.deepEqual([await openUploads(minio, access().url, "large"), await store.size("large")], [0, null]);
  },

  async "short and empty pages give the whole listing"(s) {
    rewriting(s, ({ url }) => url.searchParams.set("max-keys", "2"));
    const shorten = s.proxy.fault!;
    s.proxy.fault = (asked, pass) => {
      const token = asked.url.searchParams.get("continuation-token");
      if (token && !token.startsWith("&")) {
        const next = `<NextContinuationToken>&amp;${token}</NextContinuationToken>`;
        return { status: 200, body: `<ListBucketResult><IsTruncated>true</IsTruncated>${next}</ListBucketResult>` };
      }
      if (token) asked.url.searchParams.set("continuation-token", token.slice(1));
      return shorten(asked, pass);
    };
    assert.deepEqual(await s.store.list("inventory/leaves"), await s.rival.list("inventory/leaves"));
    assert.ok(s.proxy.requests.length >= 5);
  },

  async "a listing that fails on its second page, is cut short or never ends deletes nothing"(s) {
    const page = (inside: string) => ({ status: 200, body: `<ListBucketResult>${inside}</ListBucketResult>` });
    const endless = page("<IsTruncated>true</IsTruncated><NextContinuationToken>again</NextContinuationToken>");
    const seconds = [
      s3Failure(500, "InternalError"),
      s3Failure(404, "NoSuchKey"),
      s3Failure(200, "InternalError"),
      { status: 200, body: "<ListBucketResult><IsTruncated>false</IsTruncated>" },
      page("<IsTruncated>true</IsTruncated>"),
      endless,
    ];
    for (const second of seconds) {
      s.proxy.fault = ({ url: { searchParams } }, pass) => {
        if (searchParams.get("prefix") !== "c/inventory/leaves/") return pass();
        return searchParams.has("continuation-token") ? second : endless;
      };
      await assert.rejects(s.rig.expire(s.store), { failure: "unfinished", message: /Cannot list/ });
    }
    assert.ok(!s.proxy.requests.some(isDelete));
    await s.assertSound(7);
  },

  async "a server that ignores a condition or a deadline is refused before any write, and can be read"(s) {
    const flaws: [RegExp, (asked: Asked) => void][] = [
      [/If-None-Match/, ({ headers }) => delete headers["if-none-match"]],
      [/If-Match/, ({ headers }) => delete headers["if-match"]],
      [/even with the right ETag/, ({ headers }) => headers["if-match"] &&= '"0"'],
      [/expired/, ({ url }) => url.searchParams.delete("X-Amz-Expires")],
    ];
    const { url, env } = s.access(s.proxy.origin);
    for (const [message, flaw] of flaws) {
      rewriting(s, flaw);
      for (const argv of [["seal", url, "new", EDITION], ["embargo", url, "on"]]) {
        const { code, stderr } = await annals(argv, { env });
        assert.deepEqual([code, message.test(stderr)], [3, true], stderr);
      }
      await ok(["verify", url], { env });
    }
    assert.ok(s.proxy.requests.every((asked) => asked.method === "GET" || pathOf(asked) === "LOCK.probe"));
    rewriting(s, (asked) => isCompletion(asked) && delete asked.headers["if-none-match"]);
    await assert.rejects(s.store.create([{ path: rootAt(7), content: LARGE }]), { failure: "refused" });
    await s.assertSound(7);
  },

  async "a server that matches an ETag only without its quotes can be written to"(s) {
    const { url, env } = s.access(s.proxy.origin);
    s.proxy.fault = ({ headers }, pass) =>
      headers["if-match"]?.includes('"') ? s3Failure(412, "PreconditionFailed") : pass();
    for (const argv of [["init"], ["seal", "p", EDITION], ["embargo", "on"], ["verify"]]) {
      await ok([argv[0]!, `${url}/bare`, ...argv.slice(1)], { env });
    }
    assert.ok(s.proxy.requests.some((asked) => asked.url.pathname.endsWith("/LOCK") && asked.headers["if-match"]));
  },

  async "a file that 10,000 usual parts cannot hold goes up in larger ones from the first"(s) {
    if (Deno.build.os !== "linux") return;
    using temp = tempFolder();
    const { url, env } = s.access(s.proxy.origin);
    // It is sparse, and the upload is stopped at its first parts.
    Deno.truncateSync(`${writeFiles(temp.path, { large: "" })}/large`, 80 * 2 ** 30);
    const isPart = (asked: Asked) => asked.url.searchParams.has("partNumber");
    s.proxy.fault = (asked, pass) => isPart(asked) ? s3Failure(403, "AccessDenied") : pass();
    assert.equal((await annals(["seal", url, "large", temp.path], { env })).code, 4);
    assert.deepEqual(new Set(s.proxy.requests.filter(isPart).map(({ body }) => body.length)), new Set([16 * 2 ** 20]));
  },

  async "an unchanged file is copied on the server, and not uploaded again"({ proxy, access }) {
    using temp = tempFolder();
    const { url, env } = access(proxy.origin);
    for (const note of ["one", "two"]) {
      proxy.requests.length = 0;
      await ok(["seal", url, "p", writeFiles(temp.path, { "large +é": LARGE, note })], { env });
    }
    assert.ok(proxy.requests.reduce((sum, { body }) => sum + body.length, 0) < 20_000);
    await ok(["verify", url], { env });
  },
};

minioTest("nothing is lost on S3 behind a faulty proxy", (t, minio) =>
  stepsAtOnce(t, SCENARIOS, async (scenario) => {
    await using staged = await stage(s3Cloud(minio), SHORT_LEASE);
    await scenario(staged, minio);
  }));

/** The statements of the policy in the docs, by their ids, for a catalog at `url`. */
function policyFor(url: string, ids: RegExp) {
  const [bucket, prefix] = url.slice("s3://".length).split("/");
  const text = /```json\n(.*?)```/s.exec(Deno.readTextFileSync(`${PROJECT}docs/operator/storage.md`))![1]!;
  const policy = JSON.parse(text.replaceAll("BUCKET", bucket!).replaceAll("PREFIX", prefix!));
  return { ...policy, Statement: policy.Statement.filter(({ Sid }) => ids.test(Sid)) };
}

minioTest("S3 is used as its users set it up", async (t, minio) => {
  const url = `${await minio.bucket()}/c`;
  const { env } = minio;
  const anonymous = { AWS_ENDPOINT_URL: minio.origin };
  await ok(["init", url], { env });
  await ok(["seal", url, "p", EDITION], { env });
  async function assertFails(argv: string[], env, [code, message]: [number, RegExp]) {
    const ran = await annals(argv, { env });
    assert.deepEqual([ran.code, message.test(ran.stderr)], [code, true], ran.stderr);
    for (const secret of [env.AWS_SECRET_ACCESS_KEY, env.AWS_SESSION_TOKEN, "Signature="].filter(Boolean)) {
      assert.ok(!(ran.stdout + ran.stderr).includes(secret));
    }
  }

  await t.step("each failure names its cause, and no secret", async () => {
    const session = await minio.assume(policyFor(url, /./));
    await assertFails(["log", "s3://no-such-bucket/c"], env, [4, /bucket does not exist/]);
    await assertFails(["init", "s3://no-such-bucket/c"], env, [4, /bucket does not exist/]);
    await assertFails(["log", url], { ...env, AWS_REGION: "us-west-2" }, [4, /Set AWS_REGION=eu-west-1/]);
    await assertFails(["log", url], { ...env, AWS_SECRET_ACCESS_KEY: "hush-hush" }, [4, /secret key is not/]);
    await assertFails(["log", url], { ...env, AWS_ACCESS_KEY_ID: "nobody" }, [4, /access key is unknown/]);
    await assertFails(["log", url], { ...session, AWS_SESSION_TOKEN: "hush-hush" }, [4, /session token/]);
    await assertFails(["log", url], anonymous, [4, /no credentials.*AWS_ACCESS_KEY_ID/]);
    await assertFails(["log", url, `s3://id:${env.AWS_SECRET_ACCESS_KEY}@b`, "x"], env, [2, /./]);

    // These two are as AWS words them. MinIO's shortest session lasts a quarter of an hour.
    await using proxy = await proxyTo(minio.origin);
    const proxied = { ...session, AWS_ENDPOINT_URL: proxy.origin };
    const token = session.AWS_SESSION_TOKEN;
    proxy.fault = () => s3Failure(400, "ExpiredToken", `<Message>${token}</Message><Token-0>${token}</Token-0>`);
    await assertFails(["log", url], proxied, [4, /session token has expired/]);
    proxy.fault = () => ({ ...s3Failure(301, "PermanentRedirect"), headers: { "x-amz-bucket-region": "ap-south-1" } });
    await assertFails(["log", url], proxied, [4, /Set AWS_REGION=ap-south-1/]);
  });

  await t.step("a clock that is a little wrong is not used, and one that is far wrong is named", async () => {
    const { now } = Date;
    try {
      Date.now = () => now() + 10 * 60_000;
      const { created_at } = (await lib.seal(await storeAt({ url, env }), {
        actor: "test",
        sources: [{ productId: "q", folder: EDITION }],
      })).record;
      assert.ok(Date.parse(created_at) < now() + 60_000);
      Date.now = () => now() - 20 * 60_000;
      await assertFails(["log", url], env, [4, /clock is 20 minutes behind/]);
    } finally {
      Date.now = now;
    }
  });

  await t.step("with no region set, the bucket's own is found, and keys come from the shared file", async () => {
    using home = tempFolder();
    const keys = `aws_access_key_id = ${env.AWS_ACCESS_KEY_ID}\naws_secret_access_key = ${env.AWS_SECRET_ACCESS_KEY}`;
    writeFiles(home.path, { ".aws/credentials": `[default]\n${keys}\n` });
    await using proxy = await proxyTo(minio.origin);
    proxy.fault = ({ headers }, pass) =>
      headers.authorization?.includes("/us-east-1/")
        ? s3Failure(400, "AuthorizationHeaderMalformed", `<Region>${MINIO_REGION}</Region>`)
        : pass();
    const shared = { AWS_ENDPOINT_URL: proxy.origin, HOME: home.path, USERPROFILE: home.path };
    await ok(["seal", url, "r", EDITION], { env: shared });
  });

  await t.step("each role can do its work with the policy in the docs, and no more", async () => {
    using temp = tempFolder();
    const url = `${await minio.bucket()}/c`;
    const [reader, writer, keeper] = await Promise.all(
      [/^Read/, /^(Read|Commit)/, /./].map((ids) => minio.assume(policyFor(url, ids))),
    );
    const quietly = async (argv: string[], env, day = 1) => {
      const { stderr } = await ok(argv, { env: { ...env, ANNALS_NOW: `2026-06-0${day}T00:00:00Z` } });
      assert.doesNotMatch(stderr, /Cannot/);
    };
    await quietly(["init", url, "--embargo"], writer);
    for (const label of ["one", "two"]) {
      await quietly(
        ["seal", url, "p", writeFiles(`${temp.path}/in`, { large: LARGE, label }), "--label", label],
        writer,
      );
      await quietly(["release", url, "p"], writer);
    }
    assert.deepEqual((await ok(["verify", url, "--json"], { env: reader })).json().findings, []);
    await quietly(["get", url, "p", "-o", `${temp.path}/out`], reader);
    await assertFails(["embargo", url, "off"], reader, [4, /lack a permission: it takes s3:PutObject/]);
    const prune = ["prune", url, "--retire-after", "1h", "--keep-versions", "2", "--expire-after", "5m"];
    await assertFails(prune, { ...writer, ANNALS_NOW: "2026-06-02T00:00:00Z" }, [4, /it takes s3:DeleteObject/]);
    for (const day of [3, 4, 5]) await quietly(prune, keeper, day);
    await quietly(["expunge", url, "p@one", "label", "-m", "why", "--yes"], keeper, 6);
    await quietly(["repair", url], keeper, 6);
    await quietly(["verify", url], reader, 6);
    for (const command of ["publish", "mirror"]) {
      const dest = `${await minio.bucket()}/d`;
      const policy = policyFor(dest, /./);
      policy.Statement.push(...policyFor(url, /^Read/).Statement.map(({ Sid: _, ...statement }) => statement));
      await quietly([command, url, dest], await minio.assume(policy), 6);
    }
    await assertFails(["log", url.replace(/c$/, "other")], keeper, [4, /it takes s3:GetObject/]);
    await assertFails(["verify", url], await minio.assume(policyFor(url, /^ReadObjects/)), [4, /s3:ListBucket/]);
  });

  await t.step("a public bucket is read with no credentials, and not written", async () => {
    const policy = policyFor(url, /^Read/);
    policy.Statement = policy.Statement.map((statement) => ({ ...statement, Principal: "*" }));
    await minio.request(url, { method: "PUT", query: { policy: "" }, body: toBytes(JSON.stringify(policy)) });
    assert.deepEqual((await ok(["verify", url, "--json"], { env: anonymous })).json().findings, []);
    await assertFails(["embargo", url, "on"], anonymous, [3, /no credentials/]);
  });

  await t.step("a file is copied in parts if it is too large to copy at once", async () => {
    await using proxy = await proxyTo(minio.origin);
    const store = await storeAt({ url: await minio.bucket(), env: { ...env, AWS_ENDPOINT_URL: proxy.origin } });
    // The proxy stands in for the 6 GiB.
    proxy.fault = (asked, pass) => {
      if (isCompletion(asked)) {
        return { status: 200, body: "<CompleteMultipartUploadResult></CompleteMultipartUploadResult>" };
      }
      const range = asked.headers["x-amz-copy-source-range"];
      return range ? { status: 200, body: `<CopyPartResult><ETag>${range}</ETag></CopyPartResult>` } : pass();
    };
    assert.deepEqual(await store.copy([{ from: "a", to: "b", sizeBytes: 6 * 2 ** 30 + 1 }]), [true]);
    const list = new TextDecoder().decode(proxy.requests.find(isCompletion)!.body);
    let next = 0;
    for (const [, first, last] of list.matchAll(/bytes=(\d+)-(\d+)/g)) {
      assert.equal(Number(first), next);
      next = Number(last) + 1;
    }
    assert.equal(next, 6 * 2 ** 30 + 1);
  });

  await t.step({
    name: "Ctrl-C frees the lock and says nothing, also while the lock is being taken or the root written",
    ignore: Deno.build.os === "windows",
    async fn() {
      const url = `${await minio.bucket()}/catalog`;
      await ok(["init", url], { env });
      await using proxy = await proxyTo(minio.origin);
      for (const picks of [isLock, isPut(isRoot)]) {
        const { child, done } = spawn(["embargo", url, "on"], { env: { ...env, AWS_ENDPOINT_URL: proxy.origin } });
        proxy.fault = once(picks, async (_, pass) => {
          const answer = await pass();
          child.kill("SIGINT");
          await sleep(200);
          return answer;
        });
        const { code, stderr } = await done;
        assert.deepEqual([code, stderr], [130, ""]);
        const lock = await storeAt({ url, env }).then((store) => store.lock({ timeoutMs: 0 }));
        await lock.release();
      }
    },
  });

  await t.step({
    name: "Ctrl-C aborts an upload, and an expiry aborts one that a kill has left for a week",
    ignore: Deno.build.os === "windows",
    async fn() {
      using temp = tempFolder();
      const url = await minio.bucket();
      await ok(["init", url], { env });
      await minio.request(url, { method: "POST", path: "not-ours", query: { uploads: "" } });
      // MinIO lists those of other buckets too.
      const others = await openUploads(minio, url, "");
      await using proxy = await proxyTo(minio.origin);
      for (const [signal, left] of [["SIGINT", 0], ["SIGKILL", 1]] as const) {
        const argv = ["seal", url, "p", writeFiles(temp.path, { large: LARGE })];
        const { child, done } = spawn(argv, { env: { ...env, AWS_ENDPOINT_URL: proxy.origin } });
        proxy.fault = once(
          ({ url }) => url.searchParams.has("partNumber"),
          () => {
            child.kill(signal);
            return done.then(() => null);
          },
        );
        await done;
        assert.equal(await openUploads(minio, url, ""), left + others);
      }
      for (const [days, left] of [[6, 1], [8, 0]] as const) {
        await ok(["expire", url], { env: { ...env, ANNALS_NOW: new Date(Date.now() + days * 864e5).toISOString() } });
        assert.equal(await openUploads(minio, url, ""), left + others);
      }
    },
  });
});
