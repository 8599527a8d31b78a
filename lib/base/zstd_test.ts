import assert from "node:assert/strict";
import { toBytes } from "./bytes.ts";
import { compressFrame, unpacker } from "./zstd.ts";

const TEXT = toBytes("month,index\n".repeat(50_000));

Deno.test("a frame is unpacked into the memory that is given, and no further", async () => {
  const memory = new Uint8Array(TEXT.length + 2).fill(7);
  (await unpacker())(await compressFrame(TEXT), memory.subarray(1, -1));
  assert.deepEqual([memory[0], memory.subarray(1, -1), memory.at(-1)], [7, new Uint8Array(TEXT), 7]);
});

Deno.test("a frame that is cut, spoilt or of another size is damage, whatever the memory held before", async () => {
  const [unpack, frame] = [await unpacker(), await compressFrame(TEXT)];
  const cases: [Uint8Array, number, RegExp][] = [
    [frame, TEXT.length - 1, /unpacks to more/],
    [frame, TEXT.length + 1, /unpacks to less/],
    [frame.subarray(0, 30), TEXT.length, /unpacks to less/],
    [frame.map((byte, i) => i === frame.length - 1 ? byte ^ 1 : byte), TEXT.length, /does not unpack/],
    [TEXT, TEXT.length, /does not unpack/],
  ];
  for (const [stored, sizeBytes, message] of cases) {
    const used = Uint8Array.from({ length: sizeBytes }, (_, i) => TEXT[i] ?? 0);
    assert.throws(() => unpack(stored, used), { failure: "damaged", message });
  }
});
