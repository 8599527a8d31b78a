/**
 * Times work at two sizes ten times apart: on the past of a table, and through a catalog's life, on a disk and at 20 ms a
 * request.
 */

import { dirname } from "node:path";
import { sleep } from "../../lib/base/concurrent.ts";
import { DiskStore, init, seal } from "../../lib/mod.ts";
import { startMinio } from "../testing/minio.ts";
import { proxyTo } from "../testing/proxy.ts";
import { Random } from "../testing/random.ts";
import { PAST, timePast } from "./past.ts";
import { ANNALS, row, seconds, sh, table, timeOnce, type Timing } from "./measure.ts";

const DELAY_MS = 20;
const MAX_GROWTH = 12;

/** How much a catalog has. `rows` are those of each product's first file, and the other files have about 60. */
type Size = Record<"files" | "editions" | "products" | "rows", number>;

const BASE: Size = { files: 3, editions: 3, products: 1, rows: 60 };

/** The smaller size of each shape. A row has about 50 bytes. */
const ON_DISK: Size = { files: 3000, editions: 100, products: 300, rows: 600_000 };
const FAR_AWAY: Size = { files: 200, editions: 10, products: 20, rows: 100_000 };

/** Where the catalogs of one life are. */
interface Place {
  /** Ends with a slash. */
  prefix: string;
  annals: string;
  /** Moves the local catalog there. */
  moveIn: string;
}

/** Writes an edition's files. A tenth of them, and the first, differ from the edition before by a few rows. */
function writeEdition({ products, files, rows }: Size, edition: number): void {
  for (let product = 0; product < products; product++) {
    for (let file = 0; file < files; file++) {
      if (edition > 0 && file > 0 && (file + edition) % 10 !== 0) continue;
      const random = new Random(product * files + file);
      const path = `life/p${product}/${file === 0 ? "main" : `${file % 37}/${file}`}.csv`;
      const count = file === 0 ? rows : 1 + random.below(2 * BASE.rows);
      const line = (_: unknown, i: number): string =>
        `${i},"Station ${random.below(900)}",${
          random.below(1e9) + (i % 5000 === 0 ? edition : 0)
        },"millimetres",final\n`;
      Deno.mkdirSync(dirname(path), { recursive: true });
      Deno.writeTextFileSync(path, Array.from({ length: count }, line).join(""));
    }
  }
}

/** Makes `life/catalog` with all editions but the last, whose files it leaves in a folder for each product. */
async function prepare(size: Size): Promise<void> {
  sh("rm -rf life");
  const store = new DiskStore("life/catalog");
  const sources = Array.from({ length: size.products }, (_, i) => ({ productId: `p${i}`, folder: `life/p${i}` }));
  await init(store, { actor: "bench" });
  for (let edition = 0; edition < size.editions; edition++) {
    writeEdition(size, edition);
    if (edition < size.editions - 1) await seal(store, { actor: "bench", sources, label: `v${edition}` });
  }
  sh(`${ANNALS} config life/catalog grace 0s; ${ANNALS} keygen bench life/key > life/key.pub; sync`);
}

async function timeLife(size: Size, { prefix, annals, moveIn }: Place): Promise<Map<string, Timing>> {
  await prepare(size);
  await timeOnce(moveIn);
  const [catalog, site, copy] = ["catalog", "site", "copy"].map((name) => prefix + name);
  const all = Array.from({ length: size.products }, (_, i) => `p${i} life/p${i}`).join(" ");
  const publishing = `publish ${catalog} ${site} --key life/key`;
  const steps = {
    "`verify --pin`, at first": `verify ${catalog} --pin life/pin`,
    "`publish`, at first": publishing,
    "`mirror`, at first": `mirror ${catalog} ${copy}`,
    "`seal`": `seal ${catalog} ${all} --label last`,
    "`seal`, unchanged": `seal ${catalog} ${all}`,
    "`verify --pin`": `verify ${catalog} --pin life/pin`,
    "`publish`": publishing,
    "`mirror`": `mirror ${catalog} ${copy}`,
    "`ls`": `ls ${catalog}`,
    "`ls PRODUCT`": `ls ${catalog} p0`,
    "`show --product`": `show ${catalog} --product p0`,
    "`get`": `get ${catalog} p0 -o life/new`,
    "`get --verifier`": `get ${site} p0 -o life/checked --verifier "$(cat life/key.pub)"`,
    "`cat`": `cat ${catalog} p0 main.csv`,
    "`diff --lines`": `diff ${catalog} p0@v0 p0@last --lines`,
    "`identify`": `identify ${catalog} life/p0/main.csv`,
    "`correct --dry-run`": `correct ${catalog} --from 2 --dry-run`,
    "`prune`, packing": `prune ${catalog} --retire-after 0s`,
    "`prune`, sweeping": `prune ${catalog}`,
    "`get`, archived": `get ${catalog} p0@v0 -o life/old`,
    "`verify`, archived": `verify ${catalog}`,
    "`mirror`, archived": `mirror ${catalog} ${copy}`,
    "`repair --from`": `repair ${catalog} --from ${copy}`,
    "`expunge`": `expunge ${catalog} p0@v0 main.csv -m bench --yes`,
  };
  const timings = new Map<string, Timing>();
  for (const [label, args] of Object.entries(steps)) timings.set(label, await timeOnce(`${annals} ${args}`));
  return timings;
}

/** Prints how long each step takes when one measure at a time has its `smaller` size, and ten times that. */
async function growthTable(
  title: string,
  { smaller, time }: { smaller: Record<string, number>; time(size: object): Promise<Map<string, Timing>> },
): Promise<void> {
  const shapes = Object.entries(smaller);
  const lives: Map<string, Timing>[][] = [];
  for (const [key, n] of shapes) lives.push([await time({ [key]: n }), await time({ [key]: 10 * n })]);
  table(title, ["Work", ...shapes.map(([key, n]) => `${n} and ${10 * n} ${key}`)]);
  for (const label of lives[0]![0]!.keys()) {
    const cells = lives.map((pair) => {
      const [small, large] = pair.map((life) => life.get(label)!) as [Timing, Timing];
      const growth = large.seconds / small.seconds;
      const mark = growth > MAX_GROWTH ? "**" : "";
      return `${seconds(small)}, ${seconds(large)} ${mark}×${growth.toFixed(1)}${mark}`;
    });
    row(label, ...cells);
  }
  const peaks = lives.map(([, large]) => Math.max(...Array.from(large!.values(), ({ peakMb }) => peakMb)));
  row("peak memory", ...peaks.map((peakMb) => `${Math.round(peakMb)} MB`));
  sh("rm -rf life spent");
}

/** Prints the table for `import`, `diff`, `revisions` and `publish`. */
export function growth(): Promise<void> {
  return growthTable(`Growth of a past, at most ×${MAX_GROWTH}`, { smaller: PAST, time: timePast });
}

/** Prints the table for a life on a disk. */
export function life(): Promise<void> {
  const place = { prefix: "life/", annals: ANNALS, moveIn: "true" };
  return growthTable("Growth on a disk", { smaller: ON_DISK, time: (size) => timeLife({ ...BASE, ...size }, place) });
}

/** Prints the table for a bucket behind a slow proxy. The published copy and the mirror are in that bucket too. */
export async function latency(): Promise<void> {
  await using minio = await startMinio();
  await using proxy = await proxyTo(minio.origin);
  proxy.fault = (_, pass) => {
    proxy.requests.length = 0;
    return sleep(DELAY_MS).then(pass);
  };
  const annalsAt = (origin: string): string =>
    `env ${
      Object.entries({ ...minio.env, AWS_ENDPOINT_URL: origin }).map((pair) => pair.join("=")).join(" ")
    } ${ANNALS}`;
  const place = async (): Promise<Place> => {
    const prefix = `${await minio.bucket()}/`;
    const moveIn = `${annalsAt(minio.origin)} mirror life/catalog ${prefix}catalog`;
    return { prefix, annals: annalsAt(proxy.origin), moveIn };
  };
  const time = async (size: object): Promise<Map<string, Timing>> => timeLife({ ...BASE, ...size }, await place());
  await growthTable(`Growth in a bucket, at ${DELAY_MS} ms a request`, { smaller: FAR_AWAY, time });
}
