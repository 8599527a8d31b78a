import assert from "node:assert/strict";
import { concat, sameBytes } from "../../base/bytes.ts";
import { sleep } from "../../base/concurrent.ts";
import { sized } from "../../base/content.ts";
import { Uploader } from "./parts.ts";

const MIB = 1024 * 1024;
const LIMITS = { maxParts: 6, partBytes: 2 * MIB };
const BYTES = new Uint8Array(15 * MIB + 1).map((_, i) => i % 251);

const streamOf = (sizeBytes: number) =>
  async function* () {
    for (let at = 0; at < sizeBytes; at += 300_001) yield BYTES.subarray(at, Math.min(sizeBytes, at + 300_001));
  };

Deno.test("uploads of any size arrive whole, and together hold a fixed amount of memory", async () => {
  const uploader = new Uploader(LIMITS);
  const sizes = [0, 1, MIB, MIB + 1, 2 * MIB, 2 * MIB + 1, 4 * MIB, 6 * MIB, 6 * MIB + 1, 15 * MIB];
  let [held, most] = [0, 0];
  await Promise.all(sizes.map(async (sizeBytes) => {
    const parts: Uint8Array[] = [];
    const arrived = await uploader.send({ path: "p", content: sized(sizeBytes, streamOf(sizeBytes)) }, {
      whole: (bytes) => Promise.resolve(bytes.slice()),
      async part(index, bytes) {
        most = Math.max(most, held += bytes.length);
        await sleep(5);
        parts[index] = bytes.slice();
        held -= bytes.length;
        return `${index}`;
      },
      finish: (names) => Promise.resolve(concat(names.map((name) => parts[Number(name)]!))),
    });
    assert.ok(sameBytes(arrived, BYTES.subarray(0, sizeBytes)), `${sizeBytes}`);
    // R2 takes no other parts: all of one size, and the last no larger.
    assert.ok(
      parts.every(({ length }, i) =>
        length === parts[0].length || (i === parts.length - 1 && length < parts[0].length)
      ),
    );
    assert.equal(parts.length > 0, sizeBytes > 2 * MIB);
  }));
  assert.ok(most > 4 * MIB && most <= 16 * MIB, `${most}`);
});

Deno.test("a part that fails, or one too many, ends an upload and frees its memory", async () => {
  const uploader = new Uploader(LIMITS);
  const send = (sizeBytes, part) =>
    uploader.send({ path: "p", content: streamOf(sizeBytes) }, {
      whole: assert.fail,
      part,
      finish: () => Promise.resolve("done"),
    });
  for (let i = 0; i < 9; i++) {
    await assert.rejects(send(15 * MIB, () => Promise.reject(new Error("lost"))), /lost/);
    await assert.rejects(send(12 * MIB + 1, () => Promise.resolve("")), { failure: "refused" });
  }
  assert.equal(await send(12 * MIB, () => Promise.resolve("")), "done");
  await assert.rejects(uploader.send({ path: "p", content: sized(2 ** 40, assert.fail) }, {}), /too large/);
});
