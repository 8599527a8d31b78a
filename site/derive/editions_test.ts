import assert from "node:assert/strict";
import { ok, tempFolder } from "../../tools/testing/cli.ts";
import { monthlyDescriptor, monthlyTable } from "../../tools/testing/portal.ts";
import { portalIn } from "../../tools/testing/visitor.ts";

const plain = (months) => ({ "prices.csv": monthlyTable(months) });
const described = (months, title, name) => (
  { ...plain(months), "datapackage.json": monthlyDescriptor({ title, licenses: [{ name }] }) }
);
const textAt = (path) => Deno.readTextFileSync(path).split("<main")[1].replace(/<[^>]*>/g, "").replace(/\s+/g, " ");

/** The text of each edition's page, by its label. */
function editionTexts(site) {
  const folders = [...Deno.readDirSync(`${site}/data/p`)].filter(({ name }) => /^[-\da-f]{36}$/.test(name));
  const texts = folders.map(({ name }) => textAt(`${site}/data/p/${name}/index.html`));
  return Object.fromEntries(texts.map((text) => [/, edition ([-\w]+)/.exec(text)[1], text]));
}

Deno.test("an edition with no descriptor is cited by its product's title, and under no wrong licence", async () => {
  using temp = tempFolder();
  const { catalog, site, imported, release, publish } = await portalIn(temp.path);
  const cited = async () => {
    await publish("--with-withdrawn");
    return Object.entries(editionTexts(site)).map(([label, text]) => {
      const [, title, licence = "none"] = /\(\d{4}\)\. (\w+), edition .*?\[Data set\].*?(?:Licence: (\S+)\. )?BibTeX/
        .exec(text);
      return `${label} ${title} ${licence}`;
    }).sort();
  };
  await imported("p", { "2024-01-10": plain(2) });
  await release("p", "a", plain(3));
  assert.deepEqual(await cited(), ["2024-01-10 p CC-BY-4.0", "a p CC-BY-4.0"]);

  await release("p", "b", described(4, "Mistaken", "CC0-1.0"));
  await ok(["rollback", catalog, "p"]);
  await release("p", "c", described(5, "Prices", "CC-BY-NC-4.0"));
  await release("p", "d", described(6, "Costs", "MIT"));
  await release("p", "e", plain(7));
  const later = ["d Costs MIT", "e Costs CC-BY-4.0"];
  assert.deepEqual(await cited(), [
    "2024-01-10 Prices CC-BY-NC-4.0",
    "a Prices CC-BY-4.0",
    "b Mistaken CC0-1.0",
    "c Prices CC-BY-NC-4.0",
    ...later,
  ]);

  await ok(["expunge", catalog, "p@c", "-m", "A court's order", "--yes"]);
  assert.deepEqual(await cited(), [
    "2024-01-10 Costs MIT",
    "a Costs CC-BY-4.0",
    "b Mistaken CC0-1.0",
    "c Costs none",
    ...later,
  ]);
  assert.match(editionTexts(site).c, /prices\.csv ?Destroyed on \d+ \w+ \d{4}: A court\S+s order/);
});

Deno.test("a rollback is told at the top of the product's page until the next release, and in the news", async () => {
  using temp = tempFolder();
  const { catalog, site, release, publish } = await portalIn(temp.path);
  const top = () => textAt(`${site}/data/p/index.html`).split("Download")[0];
  await release("p", "one", plain(2));
  await release("p", "two", plain(3));
  await publish();
  await ok(["rollback", catalog, "p", "-m", "A wrong weight"]);
  await publish();
  assert.match(top(), /Edition two was withdrawn on .*Edition one is current again\. ?Reason: A wrong weight/);
  assert.match(
    textAt(`${site}/index.html`),
    /Withdrawn p, edition two.*brought back p, edition one.*since withdrawn p, edition two/,
  );
  assert.match(Deno.readTextFileSync(`${site}/feed.xml`), /<title>p: one brought back</);
  assert.match(editionTexts(site).two, /Replaced by ?one/);

  await release("p", "three", plain(4));
  await publish();
  assert.doesNotMatch(top(), /withdrawn/);
});
