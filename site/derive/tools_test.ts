// Other people's tools read what is derived.

import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { ok, tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { monthlyDescriptor, monthlyTable } from "../../tools/testing/portal.ts";
import { siteOnDisk } from "../../tools/testing/site.ts";
import { needs } from "../../tools/testing/tools.ts";

const frictionless = needs("frictionless");
const feedparser = needs("python3", ["-c", "import feedparser"]);
const rdflib = needs("python3", ["-c", "import rdflib"]);

const MARKUP = '</title><b>"R&D"</b> ]]> \\ \u0001 """';

async function run(program, ...args) {
  const { code, stdout, stderr } = await new Deno.Command(program, { args }).output();
  const text = new TextDecoder().decode(stdout);
  assert.equal(code, 0, text + new TextDecoder().decode(stderr));
  return JSON.parse(text);
}

/** `p` has a descriptor and a withdrawn edition, `plain 人口` has none, and `gone` has no live edition. */
async function published(top, url) {
  const made = await siteOnDisk(top);
  const { catalog, seal, publish } = made;
  const descriptor = JSON.parse(monthlyDescriptor({ title: MARKUP }));
  const [resource] = descriptor.resources;
  const files = (table) => ({
    "prices.csv": table,
    "schema.json": JSON.stringify(resource.schema),
    "read me.txt": "Notes",
    "datapackage.json": JSON.stringify({
      ...descriptor,
      resources: [{ ...resource, scheme: "file", schema: "schema.json" }],
    }),
  });
  await seal("one", files(monthlyTable(2)));
  await seal("two", files(monthlyTable(3, (_, month) => month === 0 ? 99.5 : undefined)), "-m", MARKUP);
  await seal("three", files(monthlyTable(4)));
  const plain = writeFiles(`${top}/plain`, {
    "É 1.csv": monthlyTable(2),
    "é/1.csv": monthlyTable(3),
    "z.csv.gz": gzipSync(monthlyTable(2)),
  });
  await ok(["seal", catalog, "plain 人口", plain, "gone", plain]);
  await publish(...url ? ["--url", url] : []);
  await ok(["rollback", catalog, "p", "-m", "A wrong weight"]);
  await ok(["withdraw", catalog, "gone@live", "-m", "No longer made"]);
  await publish();
  return made;
}

Deno.test("frictionless validates a product by its URL, and checks the hashes", frictionless, async () => {
  using temp = tempFolder();
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async ({ url }) => {
    const path = `${temp.path}/site${decodeURIComponent(new URL(url).pathname)}`;
    return await Deno.readFile(path).then((bytes) => new Response(bytes), () => new Response("", { status: 404 }));
  });
  const url = `http://127.0.0.1:${server.addr.port}/`;
  const { site } = await published(temp.path, url);
  const validate = (id) => run(frictionless.path, "validate", "--json", `${url}data/${id}/datapackage.json`);
  const { tasks } = await validate("p");
  assert.deepEqual(tasks.map(({ name, valid }) => [name, valid]), [["prices", true], ["read-me.txt", true], [
    "schema.json",
    true,
  ]]);
  assert.equal(tasks[0].stats.rows, 6);
  assert.equal((await validate(encodeURIComponent("plain 人口"))).tasks.length, 3);

  const path = `${site}/data/p/datapackage.json`;
  Deno.writeTextFileSync(path, Deno.readTextFileSync(path).replace(/sha256:\w{8}/, "sha256:00000000"));
  await assert.rejects(validate("p"), /hash-count/);
});

Deno.test("feedparser reads both feeds, with markup as text", feedparser, async () => {
  using temp = tempFolder();
  const { site } = await published(temp.path, "https://example.org/");
  const script = `import feedparser, json, sys
feeds = [feedparser.parse(path) for path in sys.argv[1:]]
print(json.dumps([dict(bozo=bool(f.bozo), version=f.version, title=f.feed.title, author=f.feed.author, entries=[
  dict(id=e.id, kind=e.tags[0].term, link=e.link, summary=e.summary, type=e.summary_detail.type, dated=bool(e.updated_parsed))
  for e in f.entries]) for f in feeds]))`;
  const [all, one] = await run(feedparser.path, "-c", script, `${site}/feed.xml`, `${site}/data/p/feed.xml`);
  for (const { bozo, version, entries } of [all, one]) {
    assert.deepEqual([bozo, version, new Set(entries.map(({ id }) => id)).size], [false, "atom10", entries.length]);
    for (const { link, type, dated } of entries) {
      assert.ok(dated && type === "text/plain" && /^https:\/\/example.org\/data\/.+\/index.html$/.test(link));
    }
  }
  const asText = MARKUP.replace("\u0001", "\ufffd");
  assert.equal(one.title, asText);
  assert.deepEqual([all.entries.length, one.entries.length], [8, 5]);
  assert.equal(one.entries.find(({ kind }) => kind === "withdrawn").summary, "A wrong weight");
  assert.ok(one.entries[3].summary.startsWith(asText));
  assert.match(one.entries[3].summary, /revised/);
});

const DCAT_AP = `import json, sys
from rdflib import Graph, Literal, RDF, URIRef
from rdflib.namespace import DCAT, DCTERMS, FOAF, Namespace
SPDX = Namespace("http://spdx.org/rdf/terms#")
graph = Graph().parse(sys.argv[1], publicID="https://example.org/catalog.ttl")
mandatory = {
  DCAT.Catalog: [DCTERMS.title, DCTERMS.description, DCTERMS.publisher],
  DCAT.Dataset: [DCTERMS.title, DCTERMS.description],
  DCAT.Distribution: [DCAT.accessURL],
  FOAF.Agent: [FOAF.name],
  SPDX.Checksum: [SPDX.algorithm, SPDX.checksumValue],
}
ranges = {DCTERMS.publisher: FOAF.Agent, DCAT.dataset: DCAT.Dataset, DCAT.distribution: DCAT.Distribution}
faults = [[s, p] for kind, ps in mandatory.items() for s in graph.subjects(RDF.type, kind) for p in ps
          if not str(graph.value(s, p) or "")]
faults += [[o, p] for p, kind in ranges.items() for o in graph.objects(None, p) if (o, RDF.type, kind) not in graph]
faults += [o for o in graph.objects() if isinstance(o, Literal) and o.ill_typed]
print(json.dumps(dict(faults=faults, counts=[len(set(graph.subjects(RDF.type, kind))) for kind in mandatory],
  titles=list(graph.objects(None, DCTERMS.title)), downloads=sorted(graph.objects(None, DCAT.downloadURL)))))`;

Deno.test("rdflib finds all that DCAT-AP makes mandatory, with an address or none", rdflib, async () => {
  for (const url of ["https://example.org/", null]) {
    using temp = tempFolder();
    const { site } = await published(temp.path, url);
    const { faults, counts, titles, downloads } = await run(rdflib.path, "-c", DCAT_AP, `${site}/catalog.ttl`);
    assert.deepEqual([faults, counts], [[], [1, 3, 7, 1, 7]]);
    assert.ok(titles.includes(MARKUP));
    for (const download of downloads) Deno.statSync(site + decodeURIComponent(new URL(download).pathname));
  }
});
