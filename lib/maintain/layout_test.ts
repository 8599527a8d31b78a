import assert from "node:assert/strict";
import { Layout } from "./layout.ts";

const MIB = 2 ** 20;
const hashesOf = (layout) =>
  layout.frames().map(({ groups, unchanged }) => [groups.flat().map((piece) => piece.sha256).join(""), unchanged]);
const OLD = {
  frames: [[0, 1, 9], [1, 1, MIB], [2, 1, MIB], [3, 1, MIB]],
  contents: { m: [[0, 0, 9, 1, 0]], a: [[1, 0, MIB, 2, 0], [2, 0, MIB, 3, 0]], z: [[3, 0, MIB, 4, 0]] },
};
const content = (
  sha256,
  likenesses,
) => [sha256, { sha256, path: sha256, cuts: likenesses.map((likeness) => ({ likeness, sizeBytes: MIB })) }];

Deno.test("a slice whose start was edited joins its place in the next frame, and untouched frames are copied", () => {
  const layout = new Layout(OLD);
  layout.add(["n", "b", "z"], new Map([content("n", [1]), content("b", [2, 99])]));
  assert.deepEqual(hashesOf(layout), [["mn", null], ["ab", null], ["ab", null], ["z", 3]]);
});

Deno.test("dropping a content rewrites only its frames, and no frame passes the limit", () => {
  assert.deepEqual(hashesOf(new Layout(OLD, new Set("a"))), [["m", 0], ["z", 3]]);
  const layout = new Layout();
  for (let n = 0; n < 100; n++) layout.add([`${n}`], new Map([content(`${n}`, [1])]));
  assert.deepEqual(layout.frames().map(({ groups }) => groups.flat().length), [64, 36]);
});
