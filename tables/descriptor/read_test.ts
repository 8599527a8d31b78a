import assert from "node:assert/strict";
import { toBytes } from "../../lib/base/bytes.ts";
import { readDescriptor, specsOf } from "./read.ts";

/** Finds these files, and notes in `asked` each name that is looked for. */
const finding = (files, asked = []) => (name) => {
  asked.push(name);
  const file = files[name];
  const bytes = file instanceof Uint8Array ? file : toBytes(typeof file === "string" ? file : JSON.stringify(file));
  return file === undefined ? undefined : { name, chunks: () => [bytes] };
};
const read = (descriptor, others = {}) => readDescriptor(finding({ "datapackage.json": descriptor, ...others }));
const plain = (value) => JSON.parse(JSON.stringify(value));

Deno.test("a descriptor's words are read, in the forms of both versions", async () => {
  const { words, problems } = await read({
    title: "Prices",
    id: "https://doi.org/10.5281/zenodo.1",
    homepage: "javascript:alert(1)",
    keywords: ["cpi"],
    licenses: [{ name: "CC0-1.0", path: "https://example.org/cc0" }],
    contributors: [{ title: "Prices Unit", role: "author" }, { organization: "Office", roles: ["publisher"] }],
    resources: [],
  });
  assert.deepEqual(problems, []);
  assert.deepEqual(plain(words), {
    title: "Prices",
    doi: "10.5281/zenodo.1",
    keywords: ["cpi"],
    licenses: [{ name: "CC0-1.0", url: "https://example.org/cc0" }],
    contributors: [
      { name: "Prices Unit", roles: ["author"] },
      { name: "Office", roles: ["publisher"], organization: "Office" },
    ],
    sources: [],
  });
});

Deno.test("a table's spec is read, with its schema in a file of its own", async () => {
  const specs = await specsOf(finding({
    "datapackage.json": {
      resources: [
        { name: "a", path: "./a.csv", encoding: "utf_8", dialect: { csv: { delimiter: ";" } }, schema: "a.json" },
        { name: "notes", path: "notes.pdf" },
      ],
    },
    "a.json": { fields: [{ name: "id", type: "string" }], primaryKey: "id", missingValues: [{ value: ".." }] },
  }));
  assert.deepEqual(plain([...specs]), [["a.csv", {
    dialect: { delimiter: ";" },
    encoding: "utf-8",
    fields: [{ name: "id", type: "string", constraints: {} }],
    missingValues: [".."],
    primaryKey: ["id"],
  }]]);
});

Deno.test("a path that is a URL or leaves the edition is never looked for", async () => {
  const paths = ["https://example.org/a.csv", "../a.csv", "/a.csv", "a/../../a.csv", "C:\\a.csv", "file:///a.csv"];
  const resources = paths.map((path, at) => ({ name: `r${at}`, path, schema: path, dialect: path }));
  const asked = [];
  const descriptor = await readDescriptor(finding({ "datapackage.json": { resources } }, asked));
  assert.deepEqual(asked, ["datapackage.json"]);
  assert.deepEqual(descriptor.resources.flatMap(({ files }) => files), []);
  assert.equal(descriptor.resources[0].urls.length, 3);
  assert.equal(descriptor.problems.length, 15);
});

Deno.test("a part with the wrong shape is named, and the rest is kept", async () => {
  const schema = { fields: [{ name: "id", type: "text" }], primaryKey: ["code"] };
  const { words, specs, problems } = await read({
    title: "Prices",
    keywords: "cpi",
    resources: [7, { name: "a", path: "a.csv", schema }],
  });
  assert.equal(words.title, "Prices");
  assert.equal(specs.get("a.csv").primaryKey, undefined);
  assert.match(problems.join("\n"), /^keywords must be a list\nresources\[0\] must be an object\n/);
  assert.match(problems.join("\n"), /resources\[1\].schema.fields\[0\].type is "text", and must be one of string,/);
  assert.equal(problems.at(-1), 'resources[1].schema.primaryKey names "code", which is not a field');
});

Deno.test("a descriptor is read as Windows saves it, or the cause is named", async () => {
  const text = '\ufeff{\r\n"title": "Café", "resources": []}\r\n';
  const utf16 = new Uint8Array(Uint16Array.from(text, (character) => character.charCodeAt(0)).buffer);
  for (const saved of [text, utf16]) assert.equal((await read(saved)).words.title, "Café");
  await assert.rejects(read(Uint8Array.from(text.slice(1), (one) => one.charCodeAt(0))), /it is not UTF-8/);
  await assert.rejects(read('{"title": 1,}'), {
    failure: "refused",
    message: /datapackage.json: it is not valid JSON/,
  });
  await assert.rejects(read([]), /it is not a JSON object/);
  await assert.rejects(read(" ".repeat(17 << 20)), /over the limit/);
  assert.equal(await readDescriptor(finding({})), null);
});
