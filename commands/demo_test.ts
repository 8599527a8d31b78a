import assert from "node:assert/strict";
import { annals, ok, tempFolder } from "../tools/testing/cli.ts";
import { FIRST_RELEASE, LAST_RELEASE, releaseDay, tableOf } from "./demo/figures.ts";

Deno.test("the demo catches its bad draft and its tampered copy, and publishes a portal with a chart", async () => {
  using temp = tempFolder();
  const { site, verifier, commands } = (await ok(["demo", temp.path, "--json"])).json();
  const [draft, tampered, ...others] = commands.filter(({ exit_code }) => exit_code !== 0);
  assert.match(draft.output, /warning: .* power of ten: 101\.1 -> 1016 at North, 2025-10/);
  assert.match(tampered.output, /^error file-damaged [^]*^DAMAGED: 1 error/m);
  assert.deepEqual(others, []);

  const cat = async (...flags) =>
    (await ok(["cat", site, "retail", "sales.csv", "--verifier", verifier, ...flags])).stdout;
  assert.equal(await cat(), tableOf(LAST_RELEASE));
  assert.equal(await cat("--at", "2024-01-31"), tableOf(FIRST_RELEASE));
  assert.match(Deno.readTextFileSync(`${site}/data/retail/index.html`), /Retail sales by region[^]*id="chart"/);

  const again = await annals(["demo", temp.path]);
  assert.equal(again.code, 3);
  assert.match(again.stderr, /must be empty/);
});

Deno.test("the demo shows its commands as they are typed in its folder, and prints nothing on stderr", async () => {
  using temp = tempFolder();
  const { stdout, stderr } = await ok(["demo", temp.path]);
  assert.match(stdout, /^\$ cd .*\n[^]*^\$ annals init catalog\nMade an empty catalog in catalog,/m);
  assert.match(stdout, /^\$ annals revisions site .*\nannals: sales.csv has 4 rows/m);
  assert.equal(stderr, "");
});

Deno.test("the demo's releases are on Thursdays, and each revises a few figures by a little", () => {
  const figures = (release) =>
    new Map(tableOf(release).trim().split("\n").slice(1).map((row) => row.split(/,(?=[^,]*$)/)));
  for (let release = FIRST_RELEASE + 1; release <= LAST_RELEASE; release++) {
    assert.equal(new Date(releaseDay(release)).getUTCDay(), 4);
    const now = figures(release);
    const moves = [...figures(release - 1)].map(([key, was]) => Math.abs(now.get(key) - was)).filter(Boolean);
    const isSurvey = releaseDay(release).slice(5, 7) === "06";
    assert.ok(isSurvey ? moves.length > 40 : moves.length > 0 && moves.length <= 8, releaseDay(release));
    assert.ok(Math.max(...moves) < 2);
  }
});
