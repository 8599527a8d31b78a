/** Real series of releases in the archive, beside Git and restic, and one very large table. */

import { shellWord } from "../../lib/base/escape.ts";
import {
  ANNALS,
  BENCH,
  discarding,
  fileBytes,
  linking,
  measure,
  megabytes,
  once,
  row,
  seconds,
  sh,
  table,
} from "./measure.ts";

const GIT = "git -c user.name=bench -c user.email=bench@example.org -c gc.auto=0";
const PRUNE = `${ANNALS} prune archived --retire-after 0s`;
const NEW_CATALOG = `rm -rf archived; ${ANNALS} init archived; ${ANNALS} config archived grace 0s`;

/** Data sets that are published on npm, and their releases. */
const SERIES: Record<string, string[]> = {
  "@mdn/browser-compat-data": ["8.0.13", "8.0.14", ...Array.from({ length: 10 }, (_, n) => `8.1.${n}`)],
  "caniuse-db": [1799, 1800, 1802, 1803, 1805, 1806, 1807, 1809, 1810, 1811, 1812, 1813].map((n) => `1.0.3000${n}`),
  "world-countries": "1.7.7 1.7.8 1.8.0 1.8.1 2.0.0 2.1.0 3.0.0 4.0.0 4.1.0 4.1.1 5.0.0 5.1.0".split(" "),
  "vega-datasets": "2.8.0 2.8.1 2.9.0 2.11.0 3.0.1 3.1.0 3.2.1 3.3.1".split(" "),
};

const mb = (sizeBytes: number): string => `${(sizeBytes / 1e6).toFixed(1)} MB`;

function download(name: string, version: string): string {
  const folder = `${name.split("/").at(-1)}-${version}`;
  const unpack = `tar xzf "$tarball" --strip-components=1 -C ${folder}; rm "$tarball"`;
  return once(folder, `mkdir ${folder}; tarball=$(npm pack --silent ${name}@${version}); ${unpack}`);
}

/** Everything in the catalog but the live edition's files. */
function keptBytes(live: string): number {
  sh(PRUNE);
  return fileBytes("archived") - fileBytes(live);
}

/** Prints a series' row, and returns its four sizes. */
function seriesRow(name: string, restic: string): number[] {
  const folders = SERIES[name]!.map((version) => download(name, version));
  sh(`${NEW_CATALOG}; rm -rf plain loose restic; cp -a archived plain; git init -q --bare loose; ${restic} init`);
  for (const [i, folder] of folders.entries()) {
    sh(
      `for to in archived plain; do ${ANNALS} seal $to data ${folder} --label v${i} --include '**' --force; done; ${PRUNE}`,
    );
    // npm gives every file one time, so Git must not go by what its index remembers.
    const git = `${GIT} --git-dir loose --work-tree ${folder}`;
    sh(`rm -f loose/index; ${git} add -Af; ${git} commit -qm v${i}; ${git} tag v${i}; ${restic} backup ${folder}`);
  }
  const ours = keptBytes(folders.at(-1)!);
  for (const [i, folder] of folders.entries()) {
    sh(`${discarding("out")}; ${ANNALS} get archived data@v${i} -o out; diff -r out ${folder}`);
  }
  const packing = measure(`${ANNALS} prune all --retire-after 0s`, { runs: 3, prepare: linking("plain", "all") });
  const gc = measure(`${GIT} -C git gc -q`, { runs: 3, prepare: linking("loose", "git") });
  sh(`${GIT} -C git gc -q --aggressive`);
  const fresh = { runs: 5, prepare: `${discarding("out")}; rm -f git/index; mkdir out` };
  const getting = measure(`${ANNALS} get archived data@v0 -o out`, fresh);
  const checkout = measure(`${GIT} --git-dir git --work-tree out checkout -q v0 -- .`, fresh);
  const raw = folders.reduce((sum, folder) => sum + fileBytes(folder), 0);
  const sizes = [
    raw,
    ours,
    Number(sh("cat git/objects/pack/*.pack | wc -c")),
    fileBytes("restic"),
  ];
  const times = [[packing, gc], [getting, checkout]].map((pair) => pair.map(seconds).join(" / "));
  const speed = checkout.seconds / getting.seconds;
  const verdict = [`${speed.toFixed(2)}x`, "1.00x", speed >= 1 ? "yes" : "**no**"];
  row(`${name}, ${folders.length} releases`, ...sizes.map(mb), ...times, ...verdict);
  return sizes;
}

/** Archives each series, with a `prune` after each release, and checks that every release comes back. */
export function archiveSeries(restic: string): void {
  const columns = ["Series", "Raw", "annals", "Git", "restic", "`prune` / `git gc`", "`get` / `git checkout`"];
  table("The archive", [...columns, "Speed of `get`", "Target", "Met"]);
  const sizes = Object.keys(SERIES).map((name) => seriesRow(name, restic));
  row("All", ...sizes[0]!.map((_, i) => mb(sizes.reduce((sum, one) => sum + one[i]!, 0))), "", "", "", "", "");
  sh("rm -rf spent");
}

/** Packs eleven editions of a CSV of 1 GB at once, and merges a twelfth. */
export function archiveTable(): void {
  const revise = `${shellWord(Deno.execPath())} run -A ${shellWord(BENCH)}revised_table.ts table/table.csv`;
  const next = (n: number): string => sh(`${revise}; ${ANNALS} seal archived data table --label v${n}`);
  const timed = (work: string, command: string): void => {
    const timing = measure(command, { runs: 1 });
    row(
      work,
      seconds(timing),
      megabytes(timing),
      mb(Number(sh("wc -c < $(ls archived/archive/data/*.pack | tail -1)"))),
    );
  };
  sh(`${NEW_CATALOG}; rm -rf table; mkdir table`);
  for (let n = 0; n < 12; n++) next(n);
  const hash = sh("sha256sum < table/table.csv");
  const oneCopy = Number(sh("zstd -9 --long=27 -c table/table.csv | wc -c"));
  table(`A CSV of 1 GB, which \`zstd -9 --long\` makes ${mb(oneCopy)}`, ["Work", "Time", "Memory", "Pack"]);
  timed("`prune`, 11 editions at once", PRUNE);
  next(12);
  timed("`prune`, merging a twelfth", PRUNE);
  sh(`${PRUNE}; rm -rf out`);
  timed("`get` of the twelfth", `${ANNALS} get archived data@v11 -o out`);
  if (sh("sha256sum < out/table.csv") !== hash) throw new Error("The twelfth edition did not come back");
  sh("rm -rf archived table out");
}
