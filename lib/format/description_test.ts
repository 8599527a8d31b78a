import assert from "node:assert/strict";
import { inSections, siteAddress, siteWordsIn, withPublicSite } from "./description.ts";

const NOTHING = { url: null, description: null, publisher: null, contact: null };

Deno.test("only a site object that describe has marked is public, and only its four keys", () => {
  const site = { url: "https://example.org/data", publisher: "Office", calendar: "secret" };
  const stored = inSections(JSON.stringify({ site, contact: "private", publisher: "private" }));
  assert.deepEqual(siteWordsIn(stored), NOTHING);
  const marked = withPublicSite(stored);
  assert.deepEqual(siteWordsIn(marked), { ...NOTHING, url: "https://example.org/data/", publisher: "Office" });
  assert.equal(withPublicSite(marked), marked);
  assert.equal(withPublicSite('{"a":{}}'), '{"a":{}}');
  assert.throws(() => withPublicSite('{"site":{"url":"example.org"}}'), /"site.url" must be an address/);
  assert.throws(() => withPublicSite('{"site":{"contact":["a"]}}'), /"site.contact" must be text/);
});

Deno.test("an address is plain http or https", () => {
  assert.equal(siteAddress("HTTP://Example.org:8080/a b"), "http://example.org:8080/a%20b/");
  for (const bad of ["", "example.org", "file:///srv", "https://u:p@example.org/", "https://example.org/?token=1"]) {
    assert.equal(siteAddress(bad), null, bad);
  }
});
