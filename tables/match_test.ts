import assert from "node:assert/strict";
import { Random } from "../tools/testing/random.ts";
import { memorySource, shuffled, tableOf } from "../tools/testing/tables.ts";
import { compareTables } from "./compare.ts";
import { hash, hashKey } from "./hashes.ts";
import { Match } from "./match.ts";
import { Pairing } from "./pairing.ts";
import { passPlainLines, PlainKeys } from "./plain_lines.ts";
import { Ring } from "./ring.ts";
import { openTable } from "./table.ts";

const HEADER = "id,text,value\n";
const textOf = (i) => i % 50 ? "é".repeat(50) : '"two\nlines, and ""quotes"""';
const ROWS = Array.from({ length: 100_000 }, (_, i) => `k${i},${textOf(i)},${i}.5\n`);

/** The diff, the lines of its cells in order, and how many threads it started. */
async function compare(before, after, chunkBytes = 100_001) {
  const [{ Worker }, decoder] = [globalThis, new TextDecoder()];
  let [text, threads] = ["", 0];
  globalThis.Worker = class extends Worker {
    constructor(...args) {
      super(...args);
      threads++;
    }
  };
  try {
    const open = (rows) => openTable(memorySource(HEADER + rows.join(""), "t.csv", chunkBytes));
    const cells = (chunk) => text += decoder.decode(chunk);
    const diff = await compareTables(await open(before), await open(after), { given: ["id"], cells });
    return { ...diff, threads, lines: text.split("\n").sort(), codes: diff.warnings.map(({ code }) => code) };
  } finally {
    globalThis.Worker = Worker;
  }
}

Deno.test("tables in different orders are set aside on two threads, with the same result", async () => {
  const random = new Random(31);
  const before = [...ROWS, ROWS[5], "k7,again,1\n"];
  const after = [...ROWS.slice(3).map((row, i) => i % 400 ? row : row.replace(".5", ".25")), "new,x,1\n", "k9,x,2\n"];
  const inOrder = await compare(before, after);
  assert.deepEqual([inOrder.threads, inOrder.added, inOrder.removed, inOrder.changed], [0, 2, 5, 250]);
  for (const chunkBytes of [100_001, 20_000_000]) {
    const mixed = await compare(shuffled(random, before), shuffled(random, after), chunkBytes);
    assert.equal(mixed.threads, 1);
    for (const field of ["added", "removed", "changed", "rows_before", "rows_after", "codes", "lines"]) {
      assert.deepEqual(mixed[field], inOrder[field], field);
    }
  }
});

Deno.test("so are tables in which every figure is revised", async () => {
  const { threads, added, removed, changed, lines } = await compare(ROWS, ROWS.map((row) => row.replace(".5", ".75")));
  assert.deepEqual([threads, added, removed, changed], [1, 0, 0, ROWS.length]);
  const expected = ROWS.map((_, i) => `changed,k${i},value,${i}.5,${i}.75`);
  assert.deepEqual(lines, ["", "change,id,column,old,new", ...expected].sort());
});

Deno.test("after a long part that is reordered or revised, the tables fall into step again", async () => {
  // The long rows fill the bins, and the short ones show how far the other thread was let go.
  const rest = Array.from({ length: 900_000 }, (_, i) => `r${i},,1\n`).join("");
  const column = (name, place) => ({ name, before: place, after: place });
  for (const start of [shuffled(new Random(34), ROWS), ROWS.map((row) => row.replace(".5", ".75"))]) {
    const [before, after] = [
      await tableOf(HEADER + ROWS.join("") + rest),
      await tableOf(HEADER + start.join("") + rest),
    ];
    const seen = { same: 0, changed: 0 };
    const match = new Match(new Pairing(before, after, [column("id", 0)], [column("text", 1), column("value", 2)]), {
      same: (_old, _new, count) => seen.same += count,
      changed: () => seen.changed++,
    });
    try {
      await match.read();
      assert.ok(seen.same > 200_000 && seen.same < 800_000, `${seen.same} rows were passed in step`);
      match.pair();
      assert.deepEqual([seen.same + seen.changed, match.before.row, match.after.row], [1e6, 1e6, 1e6]);
    } finally {
      await match.close();
    }
  }
});

Deno.test("a failure on the other thread comes through its ring, with its cause", () => {
  const ring = new Ring();
  ring.putText("a bin");
  ring.fail("Cannot read it back");
  assert.equal(ring.takeText(), "a bin");
  assert.throws(() => ring.takeText(), { failure: "unfinished", message: "Cannot read it back" });
});

Deno.test("many new rows at the top do not keep tables out of step", async () => {
  const more = ROWS.slice(0, 70_000).map((row) => `new ${row}`);
  const { threads, added, removed } = await compare(ROWS, [...more, ...ROWS]);
  assert.deepEqual([threads, added, removed], [0, 70_000, 0]);
});

Deno.test("the other thread finds a row that is too wide, and says on which line a fault is", async () => {
  const before = shuffled(new Random(32), ROWS);
  const wide = await compare([...before, "last,x,1,extra\n"], ROWS);
  assert.deepEqual([wide.threads > 0, wide.columns_removed, wide.removed], [true, ["column 4"], 1]);

  const line = (HEADER + before.join("")).split("\n").length;
  const message = new RegExp(`^Cannot read t.csv, line ${line}: text follows a closing quote`);
  await assert.rejects(compare([...before, 'bad,"a,b"c,1\n', ...before], ROWS), { failure: "refused", message });
});

Deno.test("a plain line's key has the hash that its record has", async () => {
  const random = new Random(33);
  for (let run = 0; run < 200; run++) {
    const cell = () => random.pick(["", "a", "a", "a", "abcd", "abcde", "é"]);
    const line = () => `x${Array.from({ length: 1 + random.below(5) }, cell).join(",")}${random.pick(["\n", "\r\n"])}`;
    const table = await tableOf(`a,b,c,d\n${Array.from({ length: 60 }, line).join("")}the end\n`, {
      dialect: { delimiter: ",", headerRows: [1] },
    });
    const key = Int32Array.from(random.pick([[0], [2], [0, 1], [1, 3], [0, 1, 2]]));
    const [plain, scanned, cursor] = [[], [], table.cursor()];
    await table.eachRecord((record) => {
      hashKey(record, key);
      scanned.push([...hash]);
    });
    await cursor.fill();
    const other = table.cursor();
    await other.fill();
    passPlainLines(other, cursor, new PlainKeys(key, { add: () => plain.push([...hash]) }));
    assert.deepEqual(plain.slice(0, 60), scanned.slice(0, 60));
  }
});
