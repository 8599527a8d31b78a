// A published folder behind a real web server, read by somebody who has only its URL and the verifier key.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { filesOf } from "../../tools/testing/catalogs.ts";
import { annals, ok, tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { NGINX, startNginx } from "../../tools/testing/hosts.ts";
import { needs } from "../../tools/testing/tools.ts";

const PYTHON = needs("python3", ["-c", "import pandas"]);

Deno.test("from nginx, the URL and the key are enough to read, and to refuse what was changed", {
  ignore: NGINX.ignore || PYTHON.ignore,
  sanitizeOps: false,
  sanitizeResources: false,
}, async () => {
  using temp = tempFolder();
  const at = (name) => `${temp.path}/${name}`;
  const [catalog, site] = [at("catalog"), at("site")];
  const on = (day) => ({ env: { ANNALS_NOW: `2025-${day}T08:30:00Z` } });
  const table = (rows) => `month,index\n${Array.from({ length: rows }, (_, i) => `${i + 1},${100 + i}\n`).join("")}`;
  const seal = (rows, day) =>
    ok(["seal", catalog, "cpi", writeFiles(at(`in${rows}`), { "all items.csv": table(rows) })], on(day));
  const publish = () => ok(["publish", catalog, site, "--key", at("key")]);
  const key = (await ok(["keygen", "example.org", at("key")])).stdout.trim();
  await ok(["init", catalog], on("01-01"));
  await seal(10, "02-01");
  await publish();
  cpSync(site, at("earlier"), { recursive: true });
  await seal(20, "03-01");
  await ok(["embargo", catalog, "on"], on("03-02"));
  await seal(30, "04-01");
  await publish();
  await using nginx = await startNginx(temp.path, site);
  const read = (command, ...args) => annals([command, nginx.url, ...args, "--verifier", key]);

  const { ok: isSound, findings, anchor } = (await read("verify", "--json")).json();
  assert.deepEqual([isSound, findings, anchor.seq], [true, [], 3]);
  assert.equal((await read("get", "cpi", "--at", "2025-02-15", "-o", at("out"))).code, 0);
  assert.equal(Deno.readTextFileSync(at("out/all items.csv")), table(10));
  assert.equal((await read("identify", at("in20/all items.csv"))).code, 0);
  assert.equal((await read("identify", at("in30/all items.csv"))).code, 3);
  const script = "import sys, pandas; print(pandas.read_csv(sys.argv[1])['index'].sum())";
  const args = ["-c", script, `${nginx.url}/latest/cpi/all%20items.csv`];
  const { stdout } = await new Deno.Command(PYTHON.path, { args, env: { no_proxy: "*" }, stderr: "inherit" }).output();
  assert.equal(new TextDecoder().decode(stdout).trim(), "2190");

  const other = (await ok(["keygen", "example.org", at("other")])).stdout.trim();
  assert.equal((await annals(["verify", nginx.url, "--verifier", other])).code, 1);
  assert.equal((await annals(["get", nginx.url, "cpi", "-o", at("none"), "--verifier", other])).code, 1);

  const change = (
    path,
  ) => {
    Deno.removeSync(`${site}/${path}`);
    return writeFiles(site, { [path]: table(20).replace("119", "191") });
  };
  change("latest/cpi/all items.csv");
  assert.match((await read("verify")).stdout, /latest\/cpi\/all items.csv.*not the live edition/s);
  for (const [path] of filesOf(site)) if (/^products\/.*csv$/.test(path)) change(path);
  const cat = await read("cat", "cpi", "all items.csv");
  assert.deepEqual([cat.code, cat.stdout], [1, ""]);

  cpSync(`${site}/anchor.txt`, at("earlier/anchor.txt"));
  Deno.removeSync(site, { recursive: true });
  Deno.renameSync(at("earlier"), site);
  for (const { code, stdout, stderr } of [await read("verify"), await read("get", "cpi", "-o", at("none"))]) {
    assert.equal(code, 4);
    assert.match(stdout + stderr, /it is missing.*mid-deployment/);
  }
});
