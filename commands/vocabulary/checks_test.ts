import assert from "node:assert/strict";
import { generate, PYTHON } from "../../tools/testing/catalogs.ts";
import { ok, PROJECT, tempFolder } from "../../tools/testing/cli.ts";
import { CHECKS } from "./checks.ts";
import { EXAMPLE, exported, queryable } from "../../tools/testing/export.ts";
import { PREFIXES, TURTLE_PREFIXES } from "../../lib/export/vocabulary.ts";

const checks = async () => (await ok(["vocabulary", "--checks"])).stdout;

const LIVE_STAYS = `SELECT ?product ?edition ?start ?end {
  ?stay stc:state "live" ; prov:generatedAtTime ?start ; prov:specializationOf ?e .
  ?e dcterms:identifier ?edition ; prov:specializationOf/dcterms:identifier ?product .
  OPTIONAL { ?stay prov:invalidatedAtTime ?end } }`;

Deno.test("generated histories pass the checks, and say what their writer says was live", PYTHON, async () => {
  using temp = tempFolder();
  const kinds = new Set();
  for (const seed of ["1", "2", "3"]) {
    const catalog = `${temp.path}/${seed}`;
    const truth = generate(catalog, [
      "--seed",
      seed,
      "--products",
      "3",
      "--versions",
      "70",
      "--restore-at",
      "30",
      "50",
    ]);
    for (const { kind, changed } of truth) if (changed.length > 0 || kind === "restore") kinds.add(kind);
    assert.deepEqual(queryable(await exported(catalog))(await checks()), []);
    const query = queryable(await exported(catalog, ["--include-embargoed"]));
    assert.deepEqual(query(await checks()), []);
    const stays = query(LIVE_STAYS);
    for (const { created_at, live } of truth) {
      const isBy = (time?: string) => time !== undefined && Date.parse(time) <= Date.parse(created_at);
      const found = stays.filter(({ start, end }) => isBy(start) && !isBy(end));
      assert.deepEqual(found.map(({ product, edition }) => [product, edition]).sort(), Object.entries(live).sort());
    }
  }
  for (const kind of ["rollback", "reinstate", "correct", "restore"]) assert.ok(kinds.has(kind), kind);
});

Deno.test("imported editions pass the checks, with claimed times apart from recorded ones", async () => {
  const query = queryable(await exported(`${PROJECT}testdata/golden/imported/source`));
  assert.deepEqual(query(await checks()), []);
  const claims = query(`SELECT ?from ?until ?source {
    ?claim a stc:ClaimedInterval ; stc:claimedFrom ?from ; stc:claimedUntil ?until ; stc:claimSource ?source ;
      prov:specializationOf/a stc:Edition } ORDER BY ?from ?until`);
  assert.deepEqual(claims.map(({ from, until, source }) => [from, until, source]), [
    ["2022-10-01T00:00:00Z", "2023-03-01T09:00:00Z", "name"],
    ["2023-03-01T09:00:00Z", "2023-06-01T09:00:00Z", "git"],
    ["2023-06-01T09:00:00Z", "2023-06-01T09:00:00Z", "git"],
    ["2023-06-01T09:00:00Z", "2025-01-04T00:00:00Z", "git"],
  ]);
  const [{ first }] = query("SELECT (MIN(?at) AS ?first) { ?thing prov:generatedAtTime ?at }");
  assert.equal(first, "2025-01-02T00:00:00Z");
});

const [EARLY, LATE] = ['"2025-01-01T00:00:00Z"^^xsd:dateTime', '"2025-01-01T00:00:00.5Z"^^xsd:dateTime'];
const BROKEN: Record<string, string> = {
  "generation-precedes-invalidation": `:a prov:generatedAtTime ${LATE} ; prov:invalidatedAtTime ${EARLY} .`,
  "no-derivation-cycle": ":a prov:wasRevisionOf :b . :b prov:wasRevisionOf :c . :c prov:wasDerivedFrom :a .",
  "specialization-generation-ordering":
    `:a prov:specializationOf :b ; prov:generatedAtTime ${EARLY} . :b prov:generatedAtTime ${LATE} .`,
  "specialization-invalidation-ordering":
    `:a prov:specializationOf :b ; prov:invalidatedAtTime ${LATE} . :b prov:invalidatedAtTime ${EARLY} .`,
  "no-self-specialization": ":a prov:specializationOf :b . :b prov:specializationOf :a .",
  "entity-activity-disjoint": ":a a prov:Entity, prov:Activity .",
  "one-generation": ":a prov:wasGeneratedBy :b, :c .",
  "one-invalidation": ":a prov:wasInvalidatedBy :b, :c .",
};

Deno.test("each check, and no other, fails on a graph broken for it", async () => {
  const [sound, query] = [await exported(EXAMPLE), await checks()];
  assert.deepEqual(queryable(sound)(query), []);
  for (const { name } of CHECKS) {
    const rows = queryable(`${sound}${TURTLE_PREFIXES}@prefix : <urn:x:> .\n${BROKEN[name]}`)(query);
    assert.deepEqual([...new Set(rows.map(({ check }) => check))], [name]);
  }
});

Deno.test("the vocabulary has a version, and defines every term that an export uses", async () => {
  const query = queryable((await ok(["vocabulary"])).stdout);
  assert.equal(query("SELECT ?v { ?o <http://www.w3.org/2002/07/owl#versionIRI> ?v }").length, 1);
  const defined = new Set(query("SELECT ?term { ?term rdfs:comment ?text }").map(({ term }) => term));
  const used = (await exported(EXAMPLE, ["--include-embargoed"])).match(/(?<= stc:)\w+/g)!;
  assert.deepEqual(used.filter((name) => !defined.has(PREFIXES.stc + name)), []);
});

Deno.test("the queries in the docs answer on the worked example", async () => {
  const queries = Deno.readTextFileSync(`${PROJECT}docs/implementer/export.md`).match(/(?<=```sparql\r?\n)[^`]+/g)!;
  const [live, undone, lineage] = queries.map(queryable(await exported(EXAMPLE)));
  assert.deepEqual(live!.map(({ product, since }) => [product, since]), [["prices", "2025-02-16T08:30:00Z"]]);
  assert.deepEqual(undone!.map(({ actor, reason }) => `${actor}: ${reason}`), [
    "analyst: A weight looks wrong",
    "release-job: Made after the backup",
  ]);
  assert.deepEqual(lineage!.map(({ seq }) => seq), ["1", "2", "5", "9"]);
});
