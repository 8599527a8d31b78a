/**
 * Times the reading commands on a catalog served from loopback, with a delay added to every request.
 *
 *     deno run -A tools/bench/http_show.ts [PRODUCTS [VERSIONS [DELAY_MS]]]
 */

import { sleep } from "../../lib/base/concurrent.ts";
import { filesOf, generate } from "../testing/catalogs.ts";
import { ok, spawn, tempFolder } from "../testing/cli.ts";
import { type Server, staticHost } from "../testing/proxy.ts";

const RUNS = 3;
const [products = "1000", versions = "200", delayMs = "20"] = Deno.args;

/** Prints the median time of a command, run as a real process. */
async function measure(host: Server, [command, ...flags]: string[]): Promise<void> {
  const seconds: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    host.requests.length = 0;
    const startMs = performance.now();
    const { code, stdout, stderr } = await spawn([command!, host.origin, ...flags]).done;
    if (code !== 0) throw new Error(`${command} ended with ${code}: ${stdout}${stderr}`);
    seconds.push((performance.now() - startMs) / 1000);
  }
  const median = seconds.sort((a, b) => a - b)[Math.floor(RUNS / 2)]!;
  console.log(`| \`${[command, ...flags].join(" ")}\` | ${host.requests.length} | ${median.toFixed(2)} s |`);
}

using temp = tempFolder();
const folder = `${temp.path}/catalog`;
generate(folder, ["--products", products, "--versions", versions, "--batch", "40", "--days", "365"]);
await ok(["migrate", folder]);
await ok(["compact", folder]);
await using host = await staticHost(filesOf(folder));
host.fault = (_, pass) => sleep(Number(delayMs)).then(pass);

const live = (await ok(["show", folder, "--json"])).json().live.length;
console.log(`${live} live products, ${versions} versions, ${delayMs} ms added to every request\n`);
console.log("| Command | Requests | Time |\n| --- | --- | --- |");
for (const argv of [["show"], ["log", "-n", "10"], ["log"], ["verify", "--quick"], ["verify", "--skip-files"]]) {
  await measure(host, argv);
}
