import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import jsonld from "jsonld";
import { Parser } from "n3";
import { isomorphic } from "rdf-isomorphic";
import { copySample, filesOf, generate, PYTHON } from "../../tools/testing/catalogs.ts";
import { ANNALS, annals, ok, PROJECT, tempFolder } from "../../tools/testing/cli.ts";
import { needs } from "../../tools/testing/tools.ts";
import { sha256 } from "../base/hash.ts";
import { MemoryStore } from "../store/memory.ts";
import { exportData } from "./export.ts";
import { pathPart } from "./iris.ts";
import { copyExample, EXAMPLE, exported, FORMATS, queryable } from "../../tools/testing/export.ts";

const PROV_TOOLS = needs("python3", ["-c", "import prov, rdflib"]);
const BASE = ["--base", "https://example.org/"];
const EDITION = `${PROJECT}testdata/edition`;
const quadsOf = (text: string) => new Parser().parse(text);
const linesOf = (text: string) => text.split("\n").filter(Boolean);

Deno.test("the worked example gives the golden graph in Turtle, N-Triples and JSON-LD", async () => {
  const golden = quadsOf(Deno.readTextFileSync(`${PROJECT}testdata/export/golden.ttl`));
  const as = (format: string) => exported(EXAMPLE, [...BASE, "--format", format]);
  assert.ok(isomorphic(quadsOf(await as("turtle")), golden));
  assert.ok(isomorphic(new Parser({ format: "N-Triples" }).parse(await as("ntriples")), golden));
  const nquads = await jsonld.toRDF(JSON.parse(await as("jsonld")), { format: "application/n-quads", safe: true });
  assert.ok(isomorphic(quadsOf(nquads), golden));
});

Deno.test("Python's prov and rdflib read the same statements from all four syntaxes", PROV_TOOLS, async () => {
  using temp = tempFolder();
  const awkward = `${temp.path}/awkward`;
  generate(awkward, ["--awkward", "--products", "2", "--versions", "30", "--restore-at", "20"]);
  await ok(["migrate", awkward]);
  await ok(["expire", awkward, "--actor", "operator"]);
  for (const [catalog, ...flags] of [[EXAMPLE], [awkward, "--include-embargoed"]]) {
    for (const extension of ["ttl", "nt", "jsonld", "json"]) {
      await exported(catalog!, [...flags, "-o", `${temp.path}/out.${extension}`]);
    }
    const args = [`${PROJECT}testdata/export/compare_prov.py`, `${temp.path}/out`];
    const { stdout, stderr, success } = await new Deno.Command(PROV_TOOLS.path, { args }).output();
    assert.ok(success, new TextDecoder().decode(stderr));
    assert.equal(
      Number(new TextDecoder().decode(stdout)),
      linesOf(Deno.readTextFileSync(`${temp.path}/out.nt`)).length,
    );
  }
});

Deno.test("the CSV has a row for each change of state", async () => {
  const rows = linesOf(await exported(EXAMPLE, ["--format", "csv"])).map((line) => line.trimEnd().split(","));
  const columns = ["restore_epoch", "seq", "from", "to", "from_seq"].map((name) => rows[0]!.indexOf(name));
  assert.deepEqual(rows.slice(1).map((row) => columns.map((i) => row[i]).join()), [
    ...["0,2,,live,", "0,5,live,superseded,2", "0,5,,live,", "0,6,superseded,live,5", "0,6,live,withdrawn,5"],
    ...["0,7,withdrawn,retired,6", "0,8,retired,superseded,7", "0,9,live,superseded,6", "0,9,superseded,live,8"],
    ...["0,10,superseded,live,9", "0,10,live,withdrawn,9", "1,10,live,superseded,10", "1,10,withdrawn,live,10"],
  ]);
});

Deno.test("migration and expiry change nothing but the expiry activities", async () => {
  using temp = tempFolder();
  const catalog = `${temp.path}/catalog`;
  copySample(catalog);
  const all = () => Promise.all(FORMATS.slice(0, -1).map((format) => exported(catalog, ["--format", format])));
  const [files, before] = [filesOf(catalog), await all()];
  assert.deepEqual(filesOf(catalog), files);
  await ok(["migrate", catalog]);
  assert.deepEqual(await all(), before);

  for (const day of ["01", "02"]) {
    const env = { ANNALS_NOW: `2029-01-${day}T00:00:00Z` };
    await ok(["expire", catalog, "--keep-versions", "2", "--actor", "release-job@stc"], { env });
  }
  const [turtle, ntriples, , , csv] = await all();
  const isExpiry = (statement: string) => /^<[^>]*\/expiry\//.test(statement);
  assert.equal(turtle!.split("\n\n").filter((block) => !isExpiry(block)).join("\n\n"), before[0]);
  assert.deepEqual(linesOf(ntriples!).filter((line) => !isExpiry(line)), linesOf(before[1]!));
  assert.equal(csv, before[4]);
  const expiries = queryable(turtle!)("SELECT ?n { ?e a stc:Expiry ; stc:expiredRoots ?n } ORDER BY ?e");
  assert.deepEqual(expiries.map(({ n }) => Number(n) > 0), [true, false]);
});

Deno.test("StatCat's own expiry leaves the changes of state as they were", PYTHON, async () => {
  using temp = tempFolder();
  const flags = ["--format", "1.2", "--versions", "40", "--products", "4"];
  generate(`${temp.path}/whole`, flags);
  generate(`${temp.path}/expired`, [...flags, "--statcat-expired-through", "30"]);
  const csv = (name: string) => exported(`${temp.path}/${name}`, ["--format", "csv"]);
  assert.equal(await csv("expired"), await csv("whole"));
  assert.doesNotMatch(
    await exported(`${temp.path}/expired`, ["--format", "html", "--skip-files"]),
    /Head record|History verified/,
  );
});

/** Changes some text in one record. With `relink`, every later record is made to fit, so that the chain holds. */
function tamper(catalog: string, { from, to, relink }: { from: string; to: string; relink: boolean }): void {
  let swap = [from, to];
  for (const [name, bytes] of [...filesOf(catalog)].filter(([name]) => name.startsWith("history/"))) {
    const text = new TextDecoder().decode(bytes);
    const changed = text.replace(swap[0]!, swap[1]!);
    if (changed === text) continue;
    Deno.removeSync(`${catalog}/${name}`);
    Deno.writeTextFileSync(`${catalog}/${name}`, changed);
    if (!relink) return;
    swap = [sha256(text), sha256(changed)];
  }
}

const TAMPERINGS = {
  "a broken chain": { from: "looks wrong", to: "looks right", relink: false },
  "a forged reason on a chain that holds": { from: "looks wrong", to: "looks right", relink: true },
  "a forged state on a chain that holds": { from: '"to":"withdrawn"', to: '"to":"superseded"', relink: true },
  "a forged newest record": { from: "Disk failure", to: "Routine work", relink: false },
};

for (const [name, tampering] of Object.entries(TAMPERINGS)) {
  Deno.test(`${name} gives exit 1, and no output but a report of the failure`, async () => {
    using temp = tempFolder();
    const catalog = copyExample(temp.path);
    tamper(catalog, tampering);
    const report = await annals(["export", catalog, "--format", "html"]);
    assert.equal(report.code, 1);
    assert.match(report.stdout, /Verification failed/);
    assert.doesNotMatch(report.stdout, /looks right|Routine work|id="versions"/);
    for (const format of FORMATS.slice(0, -1)) {
      for (const flags of [[], ["-o", `${temp.path}/out`]]) {
        const { code, stdout } = await annals(["export", catalog, "--format", format, ...flags]);
        assert.deepEqual([format, code, stdout], [format, 1, ""]);
      }
    }
    assert.deepEqual(Array.from(Deno.readDirSync(temp.path), ({ name }) => name), ["catalog"]);
  });
}

Deno.test("stored text stays text", async () => {
  using temp = tempFolder();
  const catalog = `${temp.path}/catalog`;
  const [product, actor] = ["50% of Zählung", "a <b> c/../%41"];
  const reason = '=1+1, "quoted" \\ """\r\nline\u2028\u0085\x1b[31m</script>😀';
  await ok(["init", catalog]);
  await ok(["seal", catalog, product, EDITION, "--actor", actor, "-m", `${reason}\ud800`]);
  for (const format of ["turtle", "ntriples"]) {
    const text = await exported(catalog, [...BASE, "--format", format]);
    assert.doesNotMatch(text, /[\r\u2028\u0085]/);
    assert.deepEqual(
      queryable(text)(`SELECT ?reason ?actor ?product {
        ?a stc:reason ?reason ; prov:qualifiedAssociation [ prov:hadRole stc:actor ; prov:agent ?actor ] .
        ?product a dcat:Dataset }`),
      [{
        reason: `${reason}\ufffd`,
        actor: "https://example.org/agent/a%20%3Cb%3E%20c%2F..%2F%2541",
        product: "https://example.org/product/50%25%20of%20Z%C3%A4hlung",
      }],
    );
  }
  const { activity } = JSON.parse(await exported(catalog, ["--format", "prov-json"]));
  assert.equal(activity["catalog:history/0/2"]["stc:reason"], `${reason}\ufffd`);
  assert.ok((await exported(catalog, ["--format", "csv"])).includes(`,"'=1+1, ""quoted"" \\ """"""\r\nline`));
});

Deno.test("different ids give different path parts", () => {
  const parts = [".", "..", ".a", "%2E", "\ud800", "\udc00", "\ufffd", "😀", "it's"].map(pathPart);
  const surrogates = ["%ED%A0%80", "%ED%B0%80", "%EF%BF%BD", "%F0%9F%98%80"];
  assert.deepEqual(parts, ["%2E", "%2E%2E", ".a", "%252E", ...surrogates, "it%27s"]);
});

Deno.test("a product or a range selects a part of the whole graph", async () => {
  using temp = tempFolder();
  const truth = copySample(`${temp.path}/catalog`);
  const triples = (flags: string[]) =>
    exported(`${temp.path}/catalog`, ["--format", "ntriples", "--include-embargoed", ...flags]);
  const whole = new Set(linesOf(await triples([])));
  const selections: [string[], typeof truth][] = [
    [["--product", "10"], truth.filter(({ changed }) => changed.includes("10"))],
    [["--since", "5", "--until", "9"], truth.slice(4, 9)],
    [["--since", truth[6]!.created_at], truth.slice(6)],
    [["--until", "2001-01-01"], []],
  ];
  for (const [flags, expected] of selections) {
    const text = await triples(flags);
    assert.deepEqual(linesOf(text).filter((line) => !whole.has(line)), []);
    const seqs = queryable(text)("SELECT ?seq { ?v stc:seq ?seq } ORDER BY ?seq").map(({ seq }) => Number(seq));
    assert.deepEqual(seqs, expected.map(({ seq }) => seq));
  }
});

Deno.test("a state already held where a late history starts has no generation", PYTHON, async () => {
  using temp = tempFolder();
  const catalog = `${temp.path}/catalog`;
  const truth = generate(catalog, ["--versions", "20"]);
  await ok(["migrate", catalog, "--start-at", "2"]);
  const rows = queryable(await exported(catalog, ["--until", "2"]))(`SELECT ?product ?activity {
    ?s stc:state "live" ; prov:specializationOf/prov:specializationOf/dcterms:identifier ?product .
    OPTIONAL { ?s prov:wasGeneratedBy ?activity } }`);
  assert.equal(rows.length, 12);
  assert.deepEqual(rows.filter(({ activity }) => activity).map(({ product }) => product).sort(), truth[1]!.changed);
});

Deno.test("the document comes in bounded chunks", PYTHON, async () => {
  using temp = tempFolder();
  generate(`${temp.path}/catalog`, ["--versions", "150", "--batch", "12"]);
  const store = new MemoryStore(filesOf(`${temp.path}/catalog`));
  for (const format of ["turtle", "ntriples", "jsonld", "prov-json", "csv"] as const) {
    const sizes = [];
    for await (const chunk of (await exportData(store, { format })).chunks()) sizes.push(chunk.length);
    assert.ok(sizes.length > 1 && Math.max(...sizes) < 100_000, `${format}: ${sizes}`);
  }
});

Deno.test("it ends quietly when its reader goes", async () => {
  const args = [...ANNALS.slice(1), "export", `${PROJECT}testdata/statcat`, "--format", "ntriples"];
  const child = new Deno.Command(ANNALS[0]!, { args, stdout: "piped", stderr: "piped" }).spawn();
  const reader = child.stdout.getReader();
  assert.ok((await reader.read()).value!.length > 0);
  await reader.cancel();
  assert.deepEqual([await new Response(child.stderr).text(), (await child.status).code], ["", 0]);
});

Deno.test("the file's extension chooses the format, and bad requests write nothing", async () => {
  using temp = tempFolder();
  const catalog = copyExample(temp.path);
  for (const [i, extension] of ["txt", "nt", "jsonld", "json", "CSV", "html"].entries()) {
    assert.equal(
      JSON.parse(await exported(catalog, ["-o", `${temp.path}/a.${extension}`, "--json", "--skip-files"])).format,
      FORMATS[i],
    );
  }
  const [out, before] = [`${temp.path}/b.ttl`, filesOf(catalog)];
  const requests: [number, ...string[]][] = [
    [2, "--base", "example.org/a b", "-o", out],
    [2, "--json", "--format", "csv"],
    [2, "-o", `${temp.path}/b.xlsx`],
    [3, "--product", "absent", "-o", out],
    [3, "-o", `${catalog}/catalog.json`],
    [3, "-o", `${catalog}/history/new.ttl`],
    [4, "-o", `${temp.path}/absent/b.ttl`],
  ];
  for (const [code, ...flags] of requests) assert.equal((await annals(["export", catalog, ...flags])).code, code);
  assert.ok(!existsSync(out));
  assert.deepEqual(filesOf(catalog), before);
});
