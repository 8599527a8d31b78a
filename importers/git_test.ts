import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { annals, killAfter, ok, tempFolder, writeFiles } from "../tools/testing/cli.ts";
import { Repository } from "../tools/testing/git.ts";

/** A catalog and an empty repository. */
async function setUp() {
  const temp = tempFolder();
  const [catalog, repo] = [`${temp.path}/catalog`, new Repository(`${temp.path}/repo`)];
  await ok(["init", catalog]);
  return {
    ...temp,
    catalog,
    repo,
    run: (path = "data", ...flags) => annals(["import", catalog, "p", "--git", `${repo.path}/${path}`, ...flags]),
    editions: async () => (await ok(["ls", catalog, "p", "--json"])).json().editions,
    labels: async () => (await ok(["ls", catalog, "p", "--json"])).json().editions.map(({ label }) => label),
    textAt: async (at, name = "a.csv") => (await ok(["cat", catalog, "p", name, "--at", at])).stdout,
    namesOf: async (ref) => (await ok(["ls", catalog, `p@${ref}`, "--json"])).json().files.map(({ path }) => path),
  };
}

Deno.test("each commit that changed the path is an edition, and a second run adds only what is new", async () => {
  using t = await setUp();
  const first = t.repo.commit("2020-01-01", { "data/a.csv": "1", "data/sub/b.csv": "b", "code.py": "1" }, "January");
  t.repo.commit("2020-01-15", { "code.py": "2" });
  t.repo.commit("2020-02-01", { "data/a.csv": "2" });
  writeFiles(t.repo.path, { "data/a.csv": "not committed" });

  assert.match((await t.run("data", "--dry-run")).stdout, /^Would import 2 .*\n +2020-01-01 .* January\n +2020-02-01 /);
  assert.equal((await annals(["ls", t.catalog, "p"])).code, 3);
  await t.run();
  const [january, february] = await t.editions();
  assert.deepEqual(january.live, [{ from: "2020-01-01T12:00:00Z", until: "2020-02-01T12:00:00Z", imported: true }]);
  assert.deepEqual([january.imported.commit, january.state, february.state], [first, "superseded", "live"]);
  assert.deepEqual(await t.namesOf("2020-01-01"), ["a.csv", "sub/b.csv"]);
  assert.deepEqual([await t.textAt("2020-02-01T11:59:59Z"), await t.textAt("2020-02-01T12:00:00Z")], ["1", "2"]);
  const inode = ({ edition_id }) => Deno.statSync(`${t.catalog}/products/p/${edition_id}/sub/b.csv`).ino;
  assert.equal(inode(january), inode(february));

  assert.match((await t.run()).stdout, /^Nothing to do/);
  t.repo.commit("2020-03-01");
  assert.match((await t.run()).stdout, /imported 1 edition of p, which had 2 already/);
  assert.deepEqual([await t.textAt("2020-02-15"), await t.textAt("2020-03-02")], ["2", "not committed"]);
  assert.match((await t.run("data", "--exclude", "sub/")).stderr, /3 commits were imported before with other files/);
  await ok(["verify", t.catalog]);
});

Deno.test("a side branch counts from its merge, and a commit dated out of order from the one before it", async () => {
  using t = await setUp();
  t.repo.commit("2020-01-01", { "data/a.csv": "1" });
  t.repo.git("checkout", "--quiet", "-b", "side");
  t.repo.commit("2020-01-05", { "data/a.csv": "draft" });
  t.repo.commit("2020-01-06", { "data/a.csv": "2" });
  t.repo.git("checkout", "--quiet", "main");
  t.repo.commit("2020-01-07", { "other": "x" });
  t.repo.date = "2020-02-01T12:00:00Z";
  t.repo.git("merge", "--quiet", "--no-ff", "side", "--message", "Merge");
  t.repo.commit("2019-06-01", { "data/a.csv": "3" });
  t.repo.commit("2020-03-01", { "data/a.csv": "4" });

  assert.match((await t.run()).stderr, /1 commit is dated before an earlier commit/);
  assert.deepEqual(await t.labels(), ["2020-01-01", "2020-02-01T12:00:00Z", "2020-02-01T12:00:00Z-2", "2020-03-01"]);
  assert.equal((await t.editions())[2].imported.given, "2019-06-01T12:00:00Z");
  assert.deepEqual([await t.textAt("2020-01-31"), await t.textAt("2020-02-01")], ["1", "3"]);
  assert.equal((await ok(["cat", t.catalog, "p@2020-02-01T12:00:00Z", "a.csv"])).stdout, "2");
  assert.match((await t.run()).stdout, /^Nothing to do/);
});

Deno.test("a renamed file or folder is followed, and files that left a folder do not bring the rest of it", async () => {
  const rows = (n) => `${"a,row,that,stays\n".repeat(20)}${n}\n`;
  for (const [path, dates, first] of [["new/b.csv", 2, ["b.csv"]], ["new", 3, ["a.csv"]], ["out", 1, ["c.csv"]]]) {
    using t = await setUp();
    t.repo.commit("2020-01-01", { "old/a.csv": rows(1), "work/c.csv": "c", "work/private.txt": "secret" });
    t.repo.git("mv", "old", "new");
    t.repo.commit("2020-02-01", { "new/a.csv": rows(2) });
    Deno.mkdirSync(`${t.repo.path}/out`);
    t.repo.git("mv", "new/a.csv", "new/b.csv");
    t.repo.git("mv", "work/c.csv", "out/c.csv");
    t.repo.commit("2020-03-01");
    await t.run(path);
    const labels = await t.labels();
    assert.deepEqual([labels.length, await t.namesOf(labels[0])], [dates, first], path);
  }
});

Deno.test("a path that is deleted has no files until it comes back, and a last deletion takes nothing down", async () => {
  using t = await setUp();
  t.repo.commit("2020-01-01", { "data/a.csv": "1" });
  t.repo.git("rm", "--quiet", "-r", "data");
  t.repo.commit("2020-02-01");
  assert.match((await t.run()).stderr, /deleted the last file/);
  assert.deepEqual(await t.labels(), ["2020-01-01"]);

  t.repo.commit("2020-03-01", { "data/a.csv": "3" });
  await t.run();
  assert.deepEqual(await t.labels(), ["2020-01-01", "2020-02-01", "2020-03-01"]);
  await ok(["publish", t.catalog, `${t.path}/site`]);
  for (const catalog of [t.catalog, `${t.path}/site`]) {
    assert.equal(
      (await ok(["get", catalog, "p", "--at", "2020-02-15", "-o", `${t.path}/got`, "--json"])).json().files,
      0,
    );
    await ok(["verify", catalog]);
  }
});

Deno.test("a tag is a label, and --tags takes only tagged commits, which later ones can join", async () => {
  using t = await setUp();
  t.repo.commit("2020-01-01", { "data/a.csv": "1" });
  t.repo.git("tag", "v1");
  t.repo.commit("2020-02-01", { "data/a.csv": "2" });
  t.repo.git("tag", "draft");
  t.repo.commit("2020-03-01", { "data/a.csv": "3" });
  t.repo.git("tag", "--annotate", "v2", "--message", "Second");
  t.repo.commit("2020-03-02", { "data/a.csv": "4" });
  t.repo.git("tag", "live");
  await t.run("data", "--tags", "v*");
  assert.deepEqual([await t.labels(), await t.textAt("2020-02-15")], [["v1", "v2"], "1"]);
  await t.run();
  assert.deepEqual([await t.labels(), await t.textAt("2020-02-15")], [["v1", "draft", "v2", "2020-03-02"], "2"]);
  assert.match((await t.run("data", "--tags", "none*")).stderr, /no commit with a tag like none\*/);
});

Deno.test("a shallow clone, an absent object, a submodule and an LFS pointer are named, and not taken", async () => {
  using t = await setUp();
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 12345\n`;
  const first = t.repo.commit("2020-01-01", { "data/a.csv": "1" });
  t.repo.commit("2020-02-01", { "data/a.csv": "2" });
  t.repo.git("config", "uploadpack.allowFilter", "true");
  t.repo.git("clone", "--quiet", "--depth=1", `file://${t.repo.path}`, "../shallow");
  t.repo.git("clone", "--quiet", "--filter=blob:none", `file://${t.repo.path}`, "../partial");
  const refusal = async (path, ...flags) => {
    const { code, stderr } = await t.run(path, ...flags);
    assert.equal(code, 3, stderr);
    return stderr;
  };
  assert.match(await refusal("../shallow/data"), /shallow clone.*--unshallow/);
  assert.match(await refusal("../partial/data"), new RegExp(`commit ${first.slice(0, 8)}.* does not have a.csv`));
  assert.match(await refusal(".."), /not a git repository/);

  Deno.symlinkSync("../../outside", `${t.repo.path}/data/link`);
  t.repo.commit("2020-03-01", { "data/big.csv": pointer, "data/.env": "SECRET=1" });
  t.repo.git("update-index", "--add", "--cacheinfo", `160000,${first},data/module`);
  t.repo.git("commit", "--quiet", "--message", "Add a submodule");
  assert.match(await refusal("data"), /module is a submodule/);
  assert.match(await refusal("data", "--exclude", "module"), /big.csv is a Git LFS pointer/);
  assert.ok(!existsSync(`${t.catalog}/products/p`));
  const { stderr } = await t.run("data", "--exclude", "module", "--exclude", "big.csv");
  assert.match(stderr, /symbolic link\): link\n/);
  assert.match(stderr, /secrets\): \.env\n/);
  assert.deepEqual([await t.labels(), await t.namesOf("live")], [["2020-01-01", "2020-02-01"], ["a.csv"]]);
});

Deno.test("a repository's hooks, filters and settings run nothing, and change no byte", async () => {
  using t = await setUp();
  const rows = "a,row,that,stays\n".repeat(20);
  t.repo.commit("2020-01-01", { "old/a.csv": `${rows}$Format:%H$ $Id$\n` });
  t.repo.git("mv", "old", "data");
  const attributes = "* filter=x diff=x ident export-subst eol=crlf\n*.txt export-ignore\n";
  t.repo.commit("2020-02-01", { "data/a.csv": `${rows}2\n`, "data/b.txt": "b", ".gitattributes": attributes });
  const program = `${t.path}/program`;
  Deno.writeTextFileSync(program, `#!/bin/sh\ntouch '${t.path}/ran'\n`, { mode: 0o755 });
  for (const hook of ["post-checkout", "post-index-change", "reference-transaction", "pre-auto-gc"]) {
    Deno.copyFileSync(program, `${t.repo.path}/.git/hooks/${hook}`);
  }
  const programs = "core.fsmonitor core.pager core.sshCommand core.alternateRefsCommand gpg.program diff.external " +
    "diff.x.textconv diff.x.command filter.x.smudge filter.x.clean filter.x.process pager.rev-list pager.cat-file";
  for (const key of programs.split(" ")) t.repo.git("config", key, program);
  const settings = { "log.showSignature": "true", "core.autocrlf": "true", "i18n.logOutputEncoding": "UTF-16" };
  for (const [key, value] of Object.entries(settings)) t.repo.git("config", key, value);
  assert.equal((await t.run()).code, 0);
  assert.equal(await t.textAt("2020-01-02"), `${rows}$Format:%H$ $Id$\n`);
  assert.deepEqual(await t.namesOf("live"), ["a.csv", "b.txt"]);

  // Git would run the transport's program to fetch what a partial clone lacks.
  const id = t.repo.git("rev-parse", "HEAD:data/b.txt");
  Deno.removeSync(`${t.repo.path}/.git/objects/${id.slice(0, 2)}/${id.slice(2)}`);
  const remote = {
    "remote.origin.url": `ext::${program}`,
    "remote.origin.promisor": "true",
    "protocol.ext.allow": "always",
  };
  for (const [key, value] of Object.entries(remote)) t.repo.git("config", key, value);
  assert.match((await annals(["import", t.catalog, "q", "--git", t.repo.path])).stderr, /does not have data\/b.txt/);
  assert.ok(!existsSync(`${t.path}/ran`));
});

Deno.test("a rewritten history adds nothing that is there, and a large file is streamed whole", async () => {
  using t = await setUp();
  const large = new Uint8Array(9 * 2 ** 20).map((_, i) => i % 251);
  t.repo.commit("2020-01-01", { "data/a.csv": "1", "data/large.bin": large });
  await t.run();
  assert.deepEqual((await ok(["cat", t.catalog, "p", "large.bin"])).bytes, large);
  t.repo.git("commit", "--quiet", "--amend", "--message", "Reworded");
  assert.match((await t.run()).stdout, /^Nothing to do/);
});

Deno.test("a killed import leaves no old edition live, and running it again finishes it", async () => {
  for (const count of [3, 25, 60]) {
    using t = await setUp();
    for (let month = 1; month <= 6; month++) t.repo.commit(`2020-0${month}-01`, { "data/a.csv": `${month}` });
    await killAfter(["import", t.catalog, "p", "--git", `${t.repo.path}/data`], { catalog: t.catalog, count });
    await ok(["verify", t.catalog]);
    assert.ok(["", "6"].includes((await annals(["cat", t.catalog, "p", "a.csv"])).stdout));
    assert.equal((await t.run()).code, 0);
    assert.deepEqual([(await t.labels()).length, await t.textAt("2020-03-15")], [6, "3"]);
    await ok(["verify", t.catalog]);
  }
});
