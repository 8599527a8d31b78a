import assert from "node:assert/strict";
import { filesOf } from "../../tools/testing/catalogs.ts";
import { annals, ok, tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { linksIn, marked, monthlyDescriptor, monthlyTable, unpacked } from "../../tools/testing/portal.ts";
import { siteOnDisk } from "../../tools/testing/site.ts";
import { sitemaps } from "./xml.ts";

const url = "https://example.org/";

Deno.test("the site's words come from the site object, need no version, and leave the chain as it is", async () => {
  using temp = tempFolder();
  const { catalog, site, seal, publish, codes } = await siteOnDisk(temp.path);
  const describe = (json) => ok(["describe", catalog, `${writeFiles(temp.path, { d: JSON.stringify(json) })}/d`]);
  const hidden = {
    title: "Figures",
    publisher: "SECRET",
    contact: "SECRET",
    description: "SECRET",
    url: "https://SECRET.example",
  };
  assert.match((await describe(hidden)).stdout, /shows title\. The rest stays private/);
  await seal("one", { "prices.csv": monthlyTable(2) });
  assert.match((await ok(["publish", catalog, site])).stderr, /no sitemap.xml or datapackage.json/);
  const texts = await unpacked(site);
  assert.deepEqual([...linksIn(texts, url)].filter(([to]) => !texts.has(to)), []);
  assert.match(texts.get("data/p/editions.csv"), /,\.\.\/\.\.\/products\/p\/[-\w]+\/prices\.csv,/);

  const { head } = await publish();
  const words = { url, publisher: "Office of Figures", contact: "desk@example.org", calendar: "SECRET" };
  assert.match((await describe({ ...hidden, site: words })).stdout, /title, site.url, site.publisher, site.contact\./);
  assert.deepEqual((await publish()).head, head);
  assert.deepEqual([await marked(site, "SECRET"), await codes()], [[], []]);
  assert.ok((await marked(site, "desk@example.org")).includes("catalog.ttl"));
  assert.ok((await marked(site, url)).includes("sitemap.xml"));

  await ok(["mirror", site, `${temp.path}/mirror`]);
  await describe(hidden);
  await publish();
  await ok(["mirror", site, `${temp.path}/mirror`]);
  for (const place of [site, `${temp.path}/mirror`]) {
    assert.deepEqual([await marked(place, "example.org"), await marked(place, "Office of Figures")], [[], []]);
    assert.ok(!filesOf(place).has("sitemap.xml"));
  }

  await publish("--url", "https://example.org/data");
  await seal("two", { "prices.csv": monthlyTable(3) });
  await publish();
  assert.match(Deno.readTextFileSync(`${site}/sitemap.xml`), /<loc>https:\/\/example.org\/data\/data\/p\/index.html</);
  const refused = await annals(["publish", catalog, site, "--url", "example.org"]);
  assert.deepEqual([refused.code, /such as https/.test(refused.stderr)], [2, true]);
});

Deno.test("editions.csv has a row for each file and stretch of time", async () => {
  using temp = tempFolder();
  const { catalog, site, seal, publish } = await siteOnDisk(temp.path);
  await seal("one", { "a b.csv": "a" });
  await seal("=two", { "a b.csv": "bb", "c": "c" });
  await publish("--url", url);
  await ok(["rollback", catalog, "p"]);
  await publish();
  const [header, ...rows] = Deno.readTextFileSync(`${site}/data/p/editions.csv`).trim().split("\r\n").map((line) =>
    line.split(",")
  );
  assert.equal(header.join(), "edition,label,state,live_from,live_to,imported,path,url,size,sha256");
  assert.deepEqual(
    rows.map(([, label, state, , , imported, path, , size]) => [label, state, imported, path, size].join()),
    [
      "one,live,false,a b.csv,1",
      "'=two,withdrawn,false,a b.csv,2",
      "'=two,withdrawn,false,c,1",
      "one,live,false,a b.csv,1",
    ],
  );
  assert.deepEqual([rows[0][4], rows[2][4], rows[3][4]], [rows[1][3], rows[3][3], ""]);
  assert.equal(rows[0][7], `${url}products/p/${rows[0][0]}/a%20b.csv`);
});

Deno.test("names that derived files have, or would collide with, break nothing", async () => {
  using temp = tempFolder();
  const { catalog, site, seal, publish, codes } = await siteOnDisk(temp.path);
  const table = monthlyTable(3);
  const own = Object.fromEntries(
    ["index.html", "feed.xml", "editions.csv", "revisions/a.csv"].map((name) => [name, table]),
  );
  const folder = writeFiles(`${temp.path}/own`, own);
  const ids = ["index.html", "feed.xml", "data", "derived", "assets", "revisions", "__proto__", "a&b 'c' 人口#%41"];
  await ok(["seal", catalog, ...ids.flatMap((id) => [id, folder])]);
  const long = `${"x".repeat(250)}.csv`;
  await seal("one", { "a.csv": table, "a.csv.parquet/b.csv": table, "a.csv.json/b.csv": table, [long]: table });
  await publish("--url", url);
  await seal("two", { "A.csv": table, "a.csv.parquet/b.csv": table });
  const { stderr } = await ok(["publish", catalog, site]);
  assert.match(stderr, /p has no revisions of A.csv/);
  const texts = await unpacked(site);
  assert.deepEqual([await codes(), [...linksIn(texts, url)].filter(([to]) => !texts.has(to))], [[], []]);
  assert.deepEqual([...texts.keys()].filter((path) => path.startsWith("data/p/revisions/")).sort(), [
    "data/p/revisions/a.csv.json",
    "data/p/revisions/a.csv.parquet",
  ]);
  for (const id of ids) {
    assert.equal(texts.get(`latest/${id}/index.html`), table);
    assert.match(texts.get(`data/${id}/index.html`), /^<!doctype html>/i);
    assert.match(texts.get(`data/${id}/revisions/revisions/a.csv.parquet`), /"area":"north"/);
  }
  await ok(["mirror", site, `${temp.path}/mirror`]);
  await ok(["verify", `${temp.path}/mirror`]);
});

Deno.test("a table or a descriptor that cannot be read costs its chart, and not the release", async () => {
  using temp = tempFolder();
  const { catalog, site, seal, publish, codes } = await siteOnDisk(temp.path);
  await seal("one", { "prices.csv": monthlyTable(3), "datapackage.json": monthlyDescriptor() });
  await publish("--url", url);
  const bad = { "prices.csv": new Uint8Array([97, 10, 255, 0]), "b.parquet": "PAR1", "c.csv.gz": "\x1f", "d.csv": "" };
  await seal("two", { ...bad, "good.csv": monthlyTable(3), "datapackage.json": "{" }, "--force");
  const { stderr } = await ok(["publish", catalog, site]);
  assert.match(stderr, /p has a gap in the revisions of prices.csv/);
  assert.match(stderr, /p has no preview, chart or revisions of b.parquet/);
  const texts = await unpacked(site);
  assert.deepEqual([await codes(), [...linksIn(texts, url)].filter(([to]) => !texts.has(to))], [[], []]);
  assert.ok(texts.has("data/p/revisions/good.csv.json") && texts.has("data/p/revisions/prices.csv.parquet"));
});

Deno.test("a sitemap of more than 50,000 pages is an index of parts", () => {
  const files = sitemaps(url, Array.from({ length: 50_000 }, (_, at) => ({ id: `p${at}`, updated: null })));
  assert.deepEqual([...files].map(([path, text]) => [path, text.match(/<loc>/g).length]), [
    ["sitemap-1.xml", 50_000],
    ["sitemap-2.xml", 1],
    ["sitemap.xml", 2],
  ]);
});
