/** Whole commands on each cloud's server, directly and through a faulty proxy. */

import assert from "node:assert/strict";
import { startAzurite } from "../../../tools/testing/azurite.ts";
import { copySample, filesOf } from "../../../tools/testing/catalogs.ts";
import { annals, ok, spawn, tempFolder, writeFiles } from "../../../tools/testing/cli.ts";
import {
  azureCloud,
  type Cloud,
  download,
  isDelete,
  isPut,
  loseReply,
  pathOf,
  s3Cloud,
  SHORT_LEASE,
  type Stage,
  stage,
  stepsAtOnce,
  storeAt,
} from "../../../tools/testing/clouds.ts";
import { minioTest } from "../../../tools/testing/minio.ts";
import { type Fault, once, OPENSSL, privateAuthority, proxyTo } from "../../../tools/testing/proxy.ts";
import { EDITION, HOUR, isRoot, rootAt } from "../../../tools/testing/rig.ts";
import { sameBytes, toBytes } from "../../base/bytes.ts";
import * as lib from "../../mod.ts";

type Scenario = (stage: Stage, cloud: Cloud) => Promise<void>;

const failingFirst = (faultIn: (cloud: Cloud) => Fault): Scenario => async (s, cloud) => {
  const seen = new Set<string>();
  s.proxy.fault = (asked, pass) => {
    const { method, url, headers } = asked;
    const key = `${method} ${url.href.replace(/[?&]X-Amz-.*/, "")} ${headers["x-ms-lease-action"]}`;
    if (seen.has(key)) return pass();
    seen.add(key);
    return faultIn(cloud)(asked, pass);
  };
  await s.rig.seal("a", s.store);
  await s.pull();
  s.rig.nowUs += 2 * HOUR;
  assert.ok((await s.rig.expire(s.store)).swept.length > 0);
  await s.assertSound(8);
};

const SCENARIOS: Record<string, Scenario> = {
  async "a root whose reply is lost makes one version, and nothing is deleted"(s) {
    s.proxy.fault = once(isPut(isRoot), loseReply);
    assert.equal((await s.rig.seal("a", s.store)).record.seq, 8);
    s.proxy.fault = (asked, pass) => isPut(isRoot)(asked) ? loseReply(asked, pass) : pass();
    assert.equal((await s.rig.seal("a", s.store)).record.seq, 9);
    assert.ok(!s.proxy.requests.some(isDelete));
    await s.assertSound(9);
  },
  "a seal and an expiry get through when every kind of request first loses its reply": failingFirst(() => loseReply),
  "or is first told to slow down": failingFirst((cloud) => () => cloud.failure(503, "SlowDown")),
  "or is first carried out and said to have failed": failingFirst((cloud) => async (_, pass) => {
    await pass();
    return cloud.failure(500, "InternalError");
  }),
  "or first gets a web page": failingFirst(() => () => ({ status: 200, body: "<html>Sign in</html>" })),

  async "a root that CURRENT never reached is served, and survives both phases of expiry"(s) {
    s.proxy.fault = (asked, pass) => isPut((path) => path === "CURRENT")(asked) ? null : pass();
    await s.rig.seal("a", s.store);
    await s.pull();
    assert.deepEqual([s.rig.json("CURRENT").seq, (await lib.History.open(s.rival)).head.id.seq], [7, 8]);
    await s.expireAndSweep();
    await s.assertSound(8);
  },

  async "a large file survives a lost reply to each of its requests"({ proxy, store }) {
    const content = new Uint8Array(9 * 1024 * 1024).fill(7);
    const seen = new Set<string>();
    proxy.fault = (asked, pass) => {
      const key = asked.method + asked.url.href.replace(/[?&]X-Amz-[^&]*/g, "");
      if (seen.has(key) || pathOf(asked) !== "large") return pass();
      seen.add(key);
      return loseReply(asked, pass);
    };
    assert.notDeepEqual(await store.create([{ path: "large", content }]), ["different"]);
    assert.ok(proxy.requests.every(({ body }) => body.length < content.length));
    assert.ok(sameBytes((await store.read("large"))!, content));
  },
};

/** Everything that a catalog goes through, by the command line. */
async function life(t: Deno.TestContext, cloud: Cloud) {
  const hasSecret = (text: string) => cloud.secrets.some((secret) => text.includes(secret));
  const { env } = (await cloud.place())();
  const newUrl = async (files?: Map<string, Uint8Array>) => (await cloud.place(files))().url;
  const run = async (argv: string[], more = {}) => {
    const ran = await ok(argv, { env: { ...env, ...more } });
    assert.ok(!hasSecret(ran.stdout + ran.stderr));
    return ran;
  };
  const codeOf = async (argv: string[]) => (await annals(argv, { env })).code;
  const on = (day: number) => ({ ANNALS_NOW: `2026-06-0${day}T00:00:00Z` });
  const assertClean = async (url: string) =>
    assert.deepEqual((await run(["verify", url, "--json"])).json().findings, []);

  await t.step("sixteen racing writers give sixteen versions", async () => {
    const url = `${await newUrl()}/some/prefix`;
    await run(["init", url]);
    const products = ["b é", "c%20", "d#+&=", "日本", ..."efghijklmnop"].sort();
    const runs = await Promise.all(products.map((id, i) => {
      const argv = ["seal", url, id, EDITION];
      return i < 4 ? spawn(argv, { env }).done : annals(argv, { env });
    }));
    assert.deepEqual(runs.map(({ code, stderr }) => code && stderr), products.map(() => 0));
    const { seq, live } = (await run(["show", url, "--json"])).json();
    assert.deepEqual([seq, live.map(({ product_id }: { product_id: string }) => product_id)], [17, products]);
    await assertClean(url);
    await run(["export", url]);
    const objects = await download(await storeAt({ url, env }));
    assert.ok(!objects.some(([, bytes]) => hasSecret(new TextDecoder().decode(bytes))));
  });

  await t.step("seal, release, publish, mirror, prune, reinstate, expunge and repair", async () => {
    using temp = tempFolder();
    const url = await newUrl();
    const [site, backup] = [await newUrl(), await newUrl()];
    const store = await storeAt({ url, env });
    const [ODD, PRIVATE] = ["a b+c%20=é/日本.csv", "names that were sealed by mistake"];
    const cat = async (where: string, ref: string) => (await run(["cat", where, `p@${ref}`, ODD])).stdout;
    const holds = async (where: string, text: string) =>
      (await download(await storeAt({ url: where, env }))).some(([, bytes]) => sameBytes(bytes, toBytes(text)));
    await run(["init", url, "--embargo"], on(1));
    for (const label of ["one", "two", "three"]) {
      const files = { [ODD]: `table ${label}`, "same.csv": "unchanged", ...label === "two" && { names: PRIVATE } };
      await run(["seal", url, "p", writeFiles(`${temp.path}/${label}`, files), "--label", label], on(1));
      await run(["release", url, "p"], on(1));
      await run(["publish", url, site], on(1));
    }
    await run(["seal", url, "next", writeFiles(`${temp.path}/next`, { a: "under embargo" })], on(1));
    await run(["publish", url, site], on(1));
    const latest = await (await storeAt({ url: site, env })).read(`latest/p/${ODD}`);
    assert.deepEqual([latest, await holds(site, "under embargo")], [toBytes("table three"), false]);
    await run(["mirror", url, backup], on(1));
    assert.ok(await holds(backup, "under embargo") && await holds(backup, PRIVATE) && await holds(site, PRIVATE));
    await run(["get", url, "p", "-o", `${temp.path}/got`]);
    assert.deepEqual(filesOf(`${temp.path}/got`), filesOf(`${temp.path}/three`));

    for (const day of [2, 3, 4]) await run(["prune", url, "--retire-after", "1h", "--keep-versions", "2"], on(day));
    assert.deepEqual([await holds(url, "table one"), await cat(url, "one")], [false, "table one"]);
    await assertClean(url);
    await run(["reinstate", url, "p@one"], on(5));
    assert.ok(await holds(url, "table one"));

    await run(["expunge", url, "p@two", "names", "-m", "a mistake", "--yes"], on(5));
    assert.notEqual(await codeOf(["cat", url, "p@two", "names"]), 0);
    assert.deepEqual([await holds(url, PRIVATE), await cat(url, "two")], [false, "table two"]);

    await run(["publish", url, site], on(5));
    await run(["mirror", url, backup, "--expunge"], on(5));
    await run(["mirror", backup, `${temp.path}/local`], on(5));
    for (const copy of [site, backup, `${temp.path}/local`]) {
      assert.deepEqual([await holds(copy, PRIVATE), await cat(copy, "two")], [false, "table two"]);
      await run(["verify", copy]);
    }

    const { seq, live: [{ edition_id }] } = (await run(["show", url, "--product", "p", "--json"])).json();
    await store.delete([rootAt(seq - 1)]);
    await store.replace(`products/p/${edition_id}/${ODD}`, toBytes("rotten"));
    assert.equal(await codeOf(["verify", url]), 1);
    await run(["repair", url, "--from", backup], on(6));
    await run(["verify", url]);
    assert.equal(await cat(url, "three"), "table three");
  });

  await t.step("migrate, compact, expire, restore and repair", async () => {
    using temp = tempFolder();
    const truth = copySample(temp.path);
    const original = filesOf(temp.path);
    const url = await newUrl(original);
    const store = await storeAt({ url, env });
    await run(["migrate", url]);
    await ok(["migrate", temp.path]);
    assert.equal((await run(["log", url, "--json"])).stdout, (await ok(["log", temp.path, "--json"])).stdout);
    await run(["compact", url]);
    const expire = async (day: number) =>
      (await run(["expire", url, "--keep-versions", "2", "--json"], on(day))).json();
    assert.ok((await expire(1)).roots.length > 0 && (await expire(2)).swept.length > 0);
    await assertClean(url);

    const backup = (await store.read("CURRENT"))!;
    for (const day of [3, 4]) await run(["seal", url, "lost", EDITION, "--force"], on(day));
    await store.delete([rootAt(truth.length + 1), rootAt(truth.length + 2)]);
    await store.replace("CURRENT", backup);
    assert.equal(await codeOf(["verify", url]), 1);
    await run(["restore", url], on(5));
    await run(["verify", url]);

    await store.replace(rootAt(truth.length), toBytes("<html>"));
    await store.delete(["CURRENT"]);
    assert.equal(await codeOf(["verify", url]), 1);
    await run(["repair", url], on(6));
    await run(["verify", url]);
    for (const { seq } of truth) {
      assert.ok(sameBytes((await run(["show", url, "--at", `${seq}`, "--root"])).bytes, original.get(rootAt(seq))!));
    }
  });

  await t.step({
    name: "HTTPS works with a private authority that a variable names, and not without",
    ignore: OPENSSL.ignore,
    async fn() {
      using temp = tempFolder();
      const { authority, tls } = privateAuthority(temp.path);
      await using proxy = await proxyTo(cloud.origin, tls);
      const { url, env } = (await cloud.place())(proxy.origin);
      const doubted = await spawn(["init", url], { env }).done;
      assert.deepEqual([doubted.code, /certificate is not trusted/.test(doubted.stderr)], [4, true]);
      assert.equal(proxy.requests.length, 0);
      const runs = [
        ["DENO_CERT", "init", url],
        ["SSL_CERT_FILE", "seal", url, "p", EDITION],
        [url.startsWith("s3:") ? "AWS_CA_BUNDLE" : "SSL_CERT_FILE", "verify", url],
      ];
      for (const [name, ...argv] of runs) {
        const { code, stderr } = await spawn(argv, { env: { ...env, [name!]: authority } }).done;
        assert.equal(code, 0, stderr);
      }
    },
  });
}

function faults(t: Deno.TestContext, cloud: Cloud, timing = {}) {
  return stepsAtOnce(t, SCENARIOS, async (scenario) => {
    await using staged = await stage(cloud, timing);
    await scenario(staged, cloud);
  });
}

for (
  const [name, test] of [["a whole life verifies", life], ["nothing is lost behind a faulty proxy", faults]] as const
) {
  Deno.test(`${name} on Azurite`, async (t) => {
    await using azurite = await startAzurite();
    await test(t, azureCloud(azurite));
  });
  minioTest(`${name} on MinIO`, (t, minio) => test(t, s3Cloud(minio), SHORT_LEASE));
}
