/** How many requests a checked read of a published copy takes, as its history and its products grow. */

import { existsSync } from "node:fs";
import { formatVerifier, generateSigner } from "../../lib/anchor/keys.ts";
import * as annals from "../../mod.ts";
import { ok, writeFiles } from "../testing/cli.ts";
import { staticHost } from "../testing/proxy.ts";
import { row, sh, table } from "./measure.ts";

const SHAPES = [
  { products: 20, versions: 100 },
  { products: 20, versions: 1_000 },
  { products: 20, versions: 10_000 },
  { products: 7_000, versions: 20 },
];

const START_MS = Date.UTC(2024, 0, 1);
const HOUR_MS = 3_600_000;

/** Seals every product once, and then 20 of them in turn, an hour apart. Then it publishes, under a new key. */
async function makeSite(folder: string, { products, versions }: typeof SHAPES[number]): Promise<void> {
  sh(`rm -rf ${folder}`);
  const at = (hours: number) => ({ actor: "bench", nowUs: (START_MS + hours * HOUR_MS) * 1000 });
  const catalog = await annals.openStore(`${folder}/catalog`);
  await annals.init(catalog, at(-1));
  for (let i = 0; i < versions; i++) {
    const edition = writeFiles(`${folder}/edition`, { "a.txt": `v${i}` });
    const ids = i === 0 ? Array.from({ length: products }, (_, n) => `p${n}`) : [`p${i % 20}`];
    const sources = ids.map((productId) => ({ productId, folder: edition }));
    await annals.seal(catalog, { ...at(i), label: i === 0 ? "first" : undefined, sources });
  }
  const signer = await generateSigner("example.org");
  await annals.publish(catalog, await annals.openStore(`${folder}/site`), { ...at(versions), signer });
  Deno.writeTextFileSync(`${folder}/verifier`, formatVerifier(signer));
}

/** Counts the requests of `cat` and `ls` with `--verifier`, against a static host. */
export async function requests(): Promise<void> {
  table("Requests of a checked read", ["Products", "Versions", "`cat`", "By an old label", "By date", "`ls`"]);
  for (const shape of SHAPES) {
    const folder = `${Deno.cwd()}/requests-${shape.products}-${shape.versions}`;
    if (!existsSync(`${folder}/verifier`)) await makeSite(folder, shape);
    const verifier = Deno.readTextFileSync(`${folder}/verifier`);
    await using host = await staticHost({
      get: (path: string) =>
        existsSync(`${folder}/site/${path}`) ? Deno.readFileSync(`${folder}/site/${path}`) : undefined,
    });
    const count = async (command: string, ...args: string[]): Promise<number> => {
      host.requests.length = 0;
      await ok([command, host.origin, ...args, "--verifier", verifier]);
      return host.requests.length;
    };
    const midway = new Date(START_MS + shape.versions / 2 * HOUR_MS).toISOString();
    const counts = [
      await count("cat", "p0", "a.txt"),
      await count("cat", "p0@first", "a.txt"),
      await count("cat", "p0", "a.txt", "--at", midway),
      await count("ls"),
    ];
    row(...[shape.products, shape.versions, ...counts].map(String));
  }
}
