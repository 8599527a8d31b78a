// A published copy behind each kind of host, in mid-deployment, and after each tool that deploys one.

import assert from "node:assert/strict";
import { cpSync, existsSync } from "node:fs";
import { sleep } from "../lib/base/concurrent.ts";
import { openStore } from "../lib/store/open.ts";
import { filesBelow } from "../lib/store/store.ts";
import { filesOf } from "../tools/testing/catalogs.ts";
import { annals, ok, PROJECT, tempFolder, writeFiles } from "../tools/testing/cli.ts";
import { HABITS, NGINX, startNginx } from "../tools/testing/hosts.ts";
import { minioTest } from "../tools/testing/minio.ts";
import { staticHost } from "../tools/testing/proxy.ts";
import { Random } from "../tools/testing/random.ts";
import { siteOnDisk } from "../tools/testing/site.ts";
import { needs } from "../tools/testing/tools.ts";

const [GIT, RSYNC, AWS] = [needs("git"), needs("rsync"), needs("aws")];
const SERVED = { sanitizeOps: false, sanitizeResources: false };

const table = (n) => `region,value\nnorth,${100 + n}\nsouth,200\n`;
const editionOf = (n) => ({ "a.csv": table(n), "_notes/read me.txt": `Edition ${n}\nof the index\n` });

/** A catalog with a release on the first of each month from January, and its signed site. */
async function monthly(top, months) {
  const [catalog, site, key] = [`${top}/catalog`, `${top}/site`, `${top}/key`];
  const t = { top, catalog, site, month: 0, verifier: (await ok(["keygen", "example.org", key])).stdout.trim() };
  t.run = (args, day = 1) =>
    ok(args, { env: { ANNALS_NOW: new Date(Date.UTC(2025, t.month - 1, day, 9)).toISOString() } });
  t.publish = (day) => t.run(["publish", catalog, site, "--key", key], day);
  t.release = async () => {
    t.month++;
    // A month's first version never expires, so another product comes first.
    await t.run(["seal", catalog, "q", writeFiles(`${top}/q${t.month}`, { "b.txt": `${t.month}` })]);
    await t.run([
      "seal",
      catalog,
      "p",
      writeFiles(`${top}/in${t.month}`, editionOf(t.month)),
      "--label",
      `m${t.month}`,
    ]);
  };
  t.prune = async () => {
    await t.run(["config", site, "keep_versions", "2"]);
    await t.run(["config", site, "archive", "on"]);
    for (const day of [40, 41, 42]) await t.run(["prune", site], day);
  };
  await t.run(["init", catalog]);
  while (t.month < months) await t.release();
  await t.publish();
  return t;
}

const READS = [
  ["ls"],
  ["ls", "--at", "2025-02-15"],
  ["ls", "p"],
  ["cat", "p", "_notes/read me.txt"],
  ["cat", "p@m1", "a.csv"],
  ["cat", "p", "a.csv", "--at", "2025-02-15"],
  ["diff", "p@m1", "p@live"],
  ["diff", "3", "5"],
  ["revisions", "p", "a.csv"],
  ["log", "--product", "p"],
];
const read = (place, [command, ...args], flags = []) => annals([command, place, ...args, ...flags]);

/** Every reading command gives at `url` what it gives in the folder, with the key and without. */
async function checkReads({ top, site, verifier }, url) {
  for (const flags of [[], ["--verifier", verifier]]) {
    for (const args of READS) {
      const [served, stored] = [await read(url, args, flags), await read(site, args)];
      assert.deepEqual([served.code, served.stdout], [0, stored.stdout], `${args}: ${served.stderr}`);
    }
    await ok(["export", url, ...flags]);
    const out = `${top}/${crypto.randomUUID()}`;
    await ok(["get", url, "p@m2", "-o", out, ...flags]);
    assert.deepEqual(filesOf(out), filesOf(`${top}/in2`));
    for (const more of [[], ["--pin", `${out}.pin`], ["--pin", `${out}.pin`]]) {
      assert.deepEqual((await ok(["verify", url, "--json", ...flags, ...more])).json().findings, []);
    }
  }
  const copy = `${top}/${crypto.randomUUID()}`;
  for (let run = 0; run < 2; run++) await ok(["mirror", url, copy]);
  assert.deepEqual((await ok(["verify", copy, "--json", "--verifier", verifier])).json().findings, []);
  for (const name of ["anchor.txt", ".nojekyll"]) assert.deepEqual(filesOf(copy).get(name), filesOf(site).get(name));
}

/** A site whose first edition is retired and packed, whose third has lost a file, and whose old roots have expired. */
async function worn(top) {
  const t = await monthly(top, 5);
  await t.run(["retire", t.catalog, "p@m1"]);
  await t.run(["expunge", t.catalog, "p@m3", "_notes", "-m", "Names", "--yes"]);
  await t.publish();
  await t.prune();
  return t;
}

Deno.test("every command reads a site, whatever its host's habits", SERVED, async (test) => {
  using temp = tempFolder();
  const t = await worn(temp.path);
  const files = filesOf(t.site);
  assert.ok(!files.has("inventory/000000000005.json") && [...files.keys()].some((path) => path.endsWith(".pack")));
  for (const [name, habit] of Object.entries(HABITS)) {
    await test.step(name, async () => {
      await using host = await staticHost(files);
      host.fault = habit(files);
      await checkReads(t, host.origin);
      assert.deepEqual(host.requests.filter(({ url }) => url.search).map(({ url }) => url.href), []);

      host.requests.length = 0;
      const { stderr } = await ok(["cat", host.origin, "p@m1", "a.csv"]);
      assert.equal(/may be the version of 90s ago/.test(stderr), name.includes("cache"));
      const ofPack = host.requests.filter(({ url }) => url.pathname.endsWith(".pack"));
      if (name.includes("Range")) assert.equal(ofPack.length, 1);
    });
  }
});

Deno.test(
  "behind nginx's cache, readers keep the version that it holds",
  { ...SERVED, ignore: NGINX.ignore },
  async () => {
    using temp = tempFolder();
    const t = await monthly(temp.path, 3);
    await using nginx = await startNginx(temp.path, t.site);
    await checkReads(t, nginx.cachedUrl);
    cpSync(t.site, `${temp.path}/old`, { recursive: true });
    await t.release();
    await t.publish();
    await checkReads({ ...t, site: `${temp.path}/old` }, nginx.cachedUrl);
    assert.equal((await ok(["cat", nginx.url, "p", "a.csv"])).stdout, table(4));
  },
);

Deno.test("a reader of a site that was never pruned asks for nothing that is absent", SERVED, async () => {
  using temp = tempFolder();
  const t = await monthly(temp.path, 3);
  const [files, absent] = [filesOf(t.site), []];
  await using host = await staticHost({ get: (path) => files.get(path) ?? void absent.push(path) });
  await checkReads(t, host.origin);
  assert.deepEqual(absent, []);
});

Deno.test("with each file old or new, a reader gets one whole version or is told to try again", SERVED, async () => {
  using temp = tempFolder();
  const t = await monthly(temp.path, 3);
  const changes = [
    () => t.release(),
    async () => {
      await t.run(["rollback", t.catalog, "p"], 2);
      await t.run(["expunge", t.catalog, "p@m4", "-m", "Names", "--yes"], 2);
      await t.run(["retire", t.catalog, "p@m1"], 2);
    },
    async () => {
      await t.release();
      await t.publish();
      await t.prune();
    },
  ];
  const [random, outcomes] = [new Random(1), new Set()];
  const answers = async () => await Promise.all(READS.map(async (args) => (await read(t.site, args)).stdout));
  for (const [step, change] of changes.entries()) {
    const [before, wereGiven, pin] = [filesOf(t.site), await answers(), `${temp.path}/${step}.pin`];
    await ok(["verify", t.site, "--pin", pin]);
    await change();
    await t.publish(2);
    const [after, areGiven] = [filesOf(t.site), await answers()];
    for (let round = 0; round < 6; round++) {
      const isNew = new Map([...before, ...after].map(([path]) => [path, random.below(6) <= round % 5]));
      await using host = await staticHost({ get: (path) => (isNew.get(path) ? after : before).get(path) });
      const flags = round % 2 ? ["--verifier", t.verifier] : [];
      const check = ({ code, stdout, stderr }, what) => {
        const about = `step ${step}, round ${round}, ${what}: exit ${code}\n${stdout}${stderr}`;
        assert.ok(code === 0 || (code === 4 && /try again/.test(stdout + stderr)), about);
        outcomes.add(code);
        return code === 0;
      };
      for (const [i, args] of READS.entries()) {
        const ran = await read(host.origin, args, flags);
        const expected = isNew.get(flags.length ? "anchor.txt" : "SITE") ? areGiven : wereGiven;
        if (check(ran, args)) assert.equal(ran.stdout, expected[i]);
      }
      cpSync(pin, `${pin}.copy`);
      for (const more of [[], ["--pin", `${pin}.copy`]]) {
        check(await read(host.origin, ["verify", ...more], flags), "verify");
      }
      const copy = `${temp.path}/mirror-${step}-${round}`;
      if (check(await annals(["mirror", host.origin, copy]), "mirror")) await ok(["verify", copy]);
    }
  }
  assert.deepEqual([...outcomes].sort(), [0, 4]);
});

Deno.test("a site whose first deployment has not brought SITE is not called damaged", SERVED, async () => {
  using temp = tempFolder();
  const files = filesOf((await monthly(temp.path, 1)).site);
  await using host = await staticHost({ get: (path) => /^(SITE|inventory)/.test(path) ? undefined : files.get(path) });
  for (const command of ["ls", "verify"]) {
    const { code, stderr } = await annals([command, host.origin]);
    assert.deepEqual([code, /mid-deployment/.test(stderr)], [4, true]);
  }
});

Deno.test("a forged or cut history is refused, and a stale cache is not taken for one", SERVED, async () => {
  using temp = tempFolder();
  const [t, forger] = [await monthly(`${temp.path}`, 2), await monthly(writeFiles(`${temp.path}/x`, { x: "" }), 3)];
  const older = filesOf(t.site);
  await t.release();
  await t.publish();
  const [genuine, pin, anchor] = [filesOf(t.site), `${temp.path}/pin`, `${t.site}/anchor.txt`];
  await ok(["verify", t.site, "--pin", pin]);
  let files = genuine;
  await using host = await staticHost({ get: (path) => files.get(path) });
  const keyed = (...args) => annals([args[0], host.origin, ...args.slice(1), "--verifier", t.verifier]);
  const codes = async (
    ...flags
  ) => [(await keyed("cat", "p", "a.csv", ...flags)).code, (await keyed("verify", ...flags)).code];
  const edited = (picks, from, to) =>
    new Map([...genuine].map(([path, bytes]) => [
      path,
      picks.test(path) ? new TextEncoder().encode(new TextDecoder().decode(bytes).replaceAll(from, to)) : bytes,
    ]));

  const hashIn = (site) => /lookup (\w+)/.exec(Deno.readTextFileSync(`${site}/anchor.txt`))[1];
  files = new Map([...filesOf(forger.site), ["anchor.txt", genuine.get("anchor.txt")]]);
  assert.deepEqual(await codes(), [4, 4]);
  files = new Map([...files, ...[...genuine].filter(([path]) => path.startsWith("lookup/"))]);
  assert.ok(!(await codes()).includes(0));
  files = new Map([...filesOf(forger.site), ...edited(/anchor/, hashIn(t.site), hashIn(forger.site))]);
  assert.deepEqual(await codes(), [1, 1]);
  for (const picks of [/^lookup\/\w+\.json/, /^history\/0\/0+7\./, /^inventory\/0+7\./]) {
    files = edited(picks, "2025-03-01", "2025-03-02");
    assert.deepEqual(await codes(), [1, 1], String(picks));
  }
  files = edited(/^lookup\/parts/, "2025-02-01", "2025-02-20");
  assert.equal((await keyed("cat", "p", "a.csv", "--at", "2025-02-15")).stdout, table(2));

  files = older;
  assert.deepEqual([...await codes("--anchor", anchor), (await keyed("verify", "--pin", pin)).code], [1, 1, 1]);
  files = new Map([...genuine, ...older]);
  assert.deepEqual([...await codes("--anchor", anchor), (await keyed("verify", "--pin", pin)).code], [4, 4, 4]);

  files = genuine;
  Deno.writeFileSync(`${temp.path}/older.txt`, older.get("anchor.txt"));
  assert.equal((await keyed("cat", "p", "a.csv", "--anchor", `${temp.path}/older.txt`)).stdout, table(2));
});

Deno.test("a site that 0.2.0 published still reads, and one publish brings it up to date", SERVED, async () => {
  using temp = tempFolder();
  cpSync(`${PROJECT}testdata/site-0.2.0`, temp.path, { recursive: true });
  const [site, key] = [`${temp.path}/site`, `${temp.path}/test.key`];
  let files = filesOf(site);
  await using host = await staticHost({ get: (path) => files.get(path) });
  const { verifier } = (await ok(["anchor", site, "--key", key, "--json"])).json();
  const listed = (await ok(["ls", host.origin, "--verifier", verifier])).stdout;
  await ok(["verify", host.origin, "--verifier", verifier]);

  await ok(["publish", `${temp.path}/source`, site, "--key", key]);
  files = filesOf(site);
  host.fault = Object.entries(HABITS).find(([name]) => name.includes("CloudFront"))[1](files);
  assert.equal((await ok(["ls", host.origin, "--verifier", verifier])).stdout, (await ok(["ls", site])).stdout);
  assert.notEqual(listed, "");
  await ok(["verify", host.origin, "--verifier", verifier, "--pin", `${temp.path}/site.pin`]);
});

Deno.test("a mirror that 0.2.0 keeps, with a new anchor and no lookup, is read by its records", SERVED, async () => {
  using temp = tempFolder();
  const t = await monthly(temp.path, 2);
  const files = new Map([...filesOf(t.site)].filter(([path]) => !path.startsWith("lookup/")));
  files.set("SITE", new TextEncoder().encode('{"latest": 5, "expunged": 0, "page": null}'));
  await using host = await staticHost(files);
  assert.equal((await ok(["cat", host.origin, "p", "a.csv", "--verifier", t.verifier])).stdout, table(2));
});

Deno.test("a publisher's own 404.html and _headers are kept", async () => {
  using temp = tempFolder();
  const { site, seal, publish } = await siteOnDisk(temp.path);
  writeFiles(site, { "404.html": "Ours", "_headers": "# Ours" });
  await seal("one", { "a.csv": "a" });
  await publish("--refresh");
  assert.deepEqual(["404.html", "_headers"].map((name) => Deno.readTextFileSync(`${site}/${name}`)), [
    "Ours",
    "# Ours",
  ]);
  assert.ok(existsSync(`${site}/.nojekyll`));
});

async function command(program, args, env = {}) {
  const { success, stderr } = await new Deno.Command(program.path, { args, env }).output();
  assert.ok(success, new TextDecoder().decode(stderr));
}

/** Deploys after a release, a rollback to a file of the same size, and an expunge. `deploy` gives the deployed folder. */
async function checkDeploys(top, deploy) {
  const t = await monthly(top, 1);
  const steps = [
    [() => t.release(), 2],
    [() => t.run(["rollback", t.catalog, "p"]), 1],
    [() => t.run(["expunge", t.catalog, "p@m2", "-m", "Wrong", "--yes"]), 1],
  ];
  let [deployed, said] = [await deploy(t.site), ""];
  for (const [change, live] of steps) {
    // These tools compare times in whole seconds.
    await sleep(1100);
    await change();
    said = (await t.publish()).stdout;
    deployed = await deploy(t.site);
    assert.equal(Deno.readTextFileSync(`${deployed}/latest/p/a.csv`), table(live));
    assert.deepEqual((await ok(["verify", deployed, "--json", "--verifier", t.verifier])).json().findings, []);
  }
  assert.ok(![...filesOf(deployed).values()].some((bytes) => new TextDecoder().decode(bytes) === table(2)));
  assert.match(said, /purge these .*'\/products\/p\/[\w-]+\/\*' '\/latest\/p\/\*'/);
  assert.match(said, / \/catalog.ttl '\/derived\/\*'/);
}

Deno.test("a site survives git push, and a clone with autocrlf", { ignore: GIT.ignore }, async () => {
  using temp = tempFolder();
  const settings = ["core.autocrlf=true", "user.name=test", "user.email=test@example.org"].flatMap((
    one,
  ) => ["-c", one]);
  const git = (...args) => command(GIT, [...settings, ...args]);
  const remote = `${temp.path}/remote.git`;
  await git("init", "--bare", "-b", "main", remote);
  await checkDeploys(temp.path, async (site) => {
    for (
      const args of [["init", "-b", "main"], ["add", "--all", "--force"], ["commit", "-m", "Publish"], [
        "push",
        remote,
        "main",
      ]]
    ) {
      await git("-C", site, ...args);
    }
    const clone = `${temp.path}/${crypto.randomUUID()}`;
    await git("clone", remote, clone);
    return clone;
  });
});

Deno.test("a site survives rsync -a", { ignore: RSYNC.ignore }, async () => {
  using temp = tempFolder();
  await checkDeploys(temp.path, async (site) => {
    await command(RSYNC, ["-a", "--delete", `${site}/`, `${temp.path}/deployed`]);
    return `${temp.path}/deployed`;
  });
});

minioTest("a site survives aws s3 sync, and publish to a bucket sets Cache-Control by kind", async (test, minio) => {
  using temp = tempFolder();
  await test.step({
    name: "aws s3 sync",
    ignore: AWS.ignore,
    async fn() {
      const env = { ...minio.env, AWS_PROFILE: "default", AWS_EC2_METADATA_DISABLED: "true", no_proxy: "*" };
      writeFiles(temp.path, { "aws": "[default]\n" });
      const sync = (...args) =>
        command(AWS, ["--endpoint-url", minio.origin, "s3", "sync", ...args], {
          ...env,
          AWS_CONFIG_FILE: `${temp.path}/aws`,
        });
      const bucket = await minio.bucket();
      await checkDeploys(temp.path, async (site) => {
        const folder = `${temp.path}/${crypto.randomUUID()}`;
        const lasting = ["products", "inventory", "lookup"].flatMap((name) => ["--include", `${name}/*`]);
        await sync(site, bucket, "--cache-control", "max-age=86400", "--exclude", "*", ...lasting);
        await sync(site, bucket, "--cache-control", "no-cache", "--delete");
        const store = await openStore(bucket, { env: (name) => minio.env[name] });
        for (const { name, isFolder } of await store.list("")) {
          for (const path of isFolder ? await filesBelow(store, name) : [name]) {
            writeFiles(folder, { [path]: await store.read(path) });
          }
        }
        return folder;
      });
    },
  });
  const [{ catalog, seal }, bucket] = [
    await siteOnDisk(writeFiles(`${temp.path}/direct`, { x: "" })),
    await minio.bucket(),
  ];
  const id = await seal("one", { "a.csv": "a" });
  await ok(["publish", catalog, bucket], { env: minio.env });
  const kept = async (path) => (await minio.request(bucket, { method: "HEAD", path })).headers.get("cache-control");
  assert.deepEqual(
    await Promise.all(["SITE", "index.html", "latest/p/a.csv", `products/p/${id}/a.csv`].map(kept)),
    ["no-cache", "no-cache", "no-cache", "max-age=86400"],
  );
});
