import assert from "node:assert/strict";
import { tempFolder, writeFiles } from "../tools/testing/cli.ts";
import { Random } from "../tools/testing/random.ts";
import { toBytes } from "../lib/base/bytes.ts";
import { changedLines } from "./lines.ts";
import { compareLines } from "./compare_lines.ts";

Deno.test("changed lines are the difference of two multisets, in any chunks and any number of rounds", async () => {
  const random = new Random(14);
  const below = (n) => random.below(n);
  for (let run = 0; run < 200; run++) {
    const [before, after] = [0, 1].map(() => Array.from({ length: below(40) }, () => "é".repeat(below(3)) + below(9)));
    const saved = (lines) => {
      const [bytes, size] = [
        toBytes(lines.map((line) => line + ["\n", "\r\n", "\r"][below(3)]).join("")),
        3 + below(9),
      ];
      return () =>
        Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) => bytes.slice(i * size, (i + 1) * size));
    };
    const found =
      (await Array.fromAsync(await changedLines(saved(before), saved(after), { linesPerRound: 5 + below(80) }))).flat();
    for (const [change, own, other] of [["removed", before, after], ["added", after, before]]) {
      const rest = [...other];
      const expected = own.filter((line) => !(rest.includes(line) && rest.splice(rest.indexOf(line), 1)));
      const lines = found.filter((line) => line.change === change);
      assert.deepEqual(lines.map(({ text }) => text).sort(), expected.sort());
      for (const { line, text } of lines) assert.equal(own[line - 1], text);
    }
  }
});

Deno.test("a local file that changes between readings is an error, and gives no wrong line", async () => {
  using temp = tempFolder();
  const after = { name: "a", path: `${writeFiles(temp.path, { a: "x\n" })}/a`, sizeBytes: 2 };
  const changes = [{ change: "added", before: null, after }];
  for await (const [, lines] of compareLines(null, { changes, before: null, after: null })) {
    Deno.writeTextFileSync(after.path, "top\nx\n");
    await assert.rejects(Array.fromAsync(lines), /changed while it was being read/);
  }
});

const linesOf = async (before, after) => {
  const chunks = (bytes) => () => [bytes.subarray(0, 12), bytes.subarray(12)];
  const batches = await changedLines(chunks(before), chunks(after), { hasRecords: true });
  return (await Array.fromAsync(batches)).flat().map(({ change, line, text }) => `${change} ${line} ${text}`);
};

Deno.test("a record with a line break in a cell is one line", async () => {
  const table = (a, b, end) => toBytes(`k,v\n"a\n""x""",${a}\n5" pipe,0\n"b\n""x""",${b}\n`.replaceAll("\n", end));
  assert.deepEqual(await linesOf(table(1, 2, "\n"), table(1, 2, "\r\n")), []);
  assert.deepEqual(await linesOf(table(1, 2, "\n"), table(2, 1, "\n")), [
    'removed 2 "a\n""x""",1',
    'removed 5 "b\n""x""",2',
    'added 2 "a\n""x""",2',
    'added 5 "b\n""x""",1',
  ]);
  assert.deepEqual(await linesOf(toBytes('a\n"open\nb\n'), toBytes('a\n"open\nc\n')), ["removed 3 b", "added 3 c"]);
});

Deno.test("lines in Windows-1252 can be told apart", async () => {
  const [before, after] = ["Müller", "Möller"].map((name) => Uint8Array.from(name, (c) => c.charCodeAt(0)));
  assert.deepEqual(await linesOf(before, after), ["removed 1 Müller", "added 1 Möller"]);
});
