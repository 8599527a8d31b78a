import assert from "node:assert/strict";
import { Ajv2020 } from "ajv/dist/2020.js";
import { CASES } from "../../../commands/conformance/cases.ts";
import { runCase } from "../../../commands/conformance/run.ts";
import { FINDING_CODES } from "../../base/findings.ts";
import { walkFolder } from "../../base/folder_walk.ts";
import { indexOf } from "../../../tools/testing/archive.ts";
import { annals, ok } from "../../../tools/testing/cli.ts";
import { SCHEMAS } from "./mod.ts";

const STORED = {
  record: /^history\/\d+\/\d+\.\w+\.json$/,
  catalog: /^catalog\.json$/,
  plan: /\.plan\.json$/,
  done: /\.done\.json$/,
  packs: /\/packs\.json$/,
};

/** What annals prints and leaves behind in the conformance cases, by the name of its schema. */
async function realOutput() {
  const texts = Object.fromEntries([...SCHEMAS.keys()].map((name) => [name, new Set()]));
  async function subject(argv, env) {
    const { code, stdout, stderr, bytes } = await annals(argv, { env });
    if (stdout.startsWith('{"error"')) texts.error.add(stdout);
    else if (argv[0] === "verify" && code < 2) texts.verify.add(stdout);
    for (const { name, path } of argv[0] === "verify" && code === 0 ? walkFolder(argv[1]) : []) {
      const kind = Object.keys(STORED).find((kind) => STORED[kind].test(name));
      if (name.endsWith(".pack")) texts.pack.add(JSON.stringify(indexOf(Deno.readFileSync(path)).index));
      if (kind) texts[kind].add(Deno.readTextFileSync(path));
    }
    return { exitCode: code, stdout: bytes, stderr };
  }
  await Promise.all(CASES.map((one) => runCase(one, subject)));
  const output = Object.fromEntries(
    Object.entries(texts).map(([name, all]) => [name, [...all].map((text) => JSON.parse(text))]),
  );
  return { ...output, catalog: output.catalog.filter((one) => one.format_version !== "1.0" && !one.history) };
}

/** Changes to a valid document, each of which its schema must refuse. */
const FAULTS = {
  record: [{ format_version: "2.0" }, { root_sha256: "abc" }, { previous: undefined }, { changes: [{}] }, {
    history_starts_at: 1,
    previous_epoch_last_sha256: "0".repeat(64),
  }],
  catalog: [{ history: {} }, { format_version: "1.0" }, { retention: { keep_versions: 1 } }, {
    retention: { grace: "1" },
  }],
  plan: [{ roots: [{ seq: 1 }] }, { expired_at: "today" }, { salvage: [{ path: "a" }] }],
  error: [{ error: "text" }, { error: { code: "other", exit_code: 1, message: "" } }],
  pack: [{ frames: [[0, 1]] }, { contents: { abc: [] } }, { editions: [{}] }],
  packs: [{ packs: [{ name: "../a.pack", size: 1, product_id: "p", editions: [] }] }],
  done: [{ plan_sha256: null }],
  verify: [{ ok: "yes" }, { findings: [{ code: "other", severity: "error", path: "", message: "" }] }],
};

Deno.test("each schema takes what annals really writes, and refuses what is wrong", async (t) => {
  const output = await realOutput();
  for (const name of SCHEMAS.keys()) {
    await t.step(name, async () => {
      const validate = new Ajv2020({ strict: true, allowUnionTypes: true }).compile(
        (await ok(["schema", name])).json(),
      );
      assert.ok(output[name].length >= (name.startsWith("pack") ? 2 : 5));
      for (const value of output[name]) {
        assert.ok(validate(value), `${JSON.stringify(validate.errors)} in ${JSON.stringify(value)}`);
        assert.ok(validate({ ...value, x_future: 1 }));
        for (const fault of FAULTS[name]) assert.ok(!validate({ ...value, ...fault }), JSON.stringify(fault));
        const undescribed = Object.keys(value).filter((key) => !(key in validate.schema.properties || /^x_/.test(key)));
        assert.deepEqual(undescribed, []);
      }
    });
  }
});

Deno.test("the schema of verify's output lists every finding code", () => {
  const { code } = SCHEMAS.get("verify").properties.findings.items.properties;
  assert.deepEqual(code.enum.toSorted(), Object.keys(FINDING_CODES).sort());
});

Deno.test("schema lists the names, and refuses another", async () => {
  assert.deepEqual((await ok(["schema", "--json"])).json().schemas.map(({ name }) => name), [...SCHEMAS.keys()]);
  const { code, stderr } = await annals(["schema", "recrod"]);
  assert.equal(code, 2);
  assert.match(stderr, /one of record, catalog/);
});
