/** Importing from Git, beside `git archive` of each commit, and with ten times the commits. */

import { toBytes } from "../../lib/base/bytes.ts";
import { ANNALS, discarding, measure, megabytes, once, row, seconds, sh, table, type Timing } from "./measure.ts";

const DAY_S = 86400;
const MAX_RATIO = 3;

/** A repository with a commit a day. Each revises a few of the table's rows, and leaves a second file as it is. */
function repository(commits: number, rows: number): string {
  const name = `daily-${commits}x${rows}`;
  const values = Array.from({ length: rows }, (_, i) => (i * 7919) % 10007);
  const blob = (path: string, text: string): string => `M 644 inline ${path}\ndata ${toBytes(text).length}\n${text}\n`;
  const script = Array.from({ length: commits }, (_, n) => {
    for (let i = n % 97; i < rows; i += 97) values[i] = (i * n) % 10007;
    const csv = `area,week,value\n${values.map((value, i) => `A${i % 53},${Math.floor(i / 53)},${value}\n`).join("")}`;
    return `commit refs/heads/main\ncommitter bench <bench@example.org> ${1e9 + n * DAY_S} +0000\ndata 7\nRelease\n` +
      blob("data/table.csv", csv) + blob("data/notes.txt", "Daily figures\n");
  });
  Deno.writeTextFileSync("fast-import.txt", script.join(""));
  const git = `git -C ${name}`;
  return once(name, `git init -q -b main ${name}; ${git} fast-import --quiet < fast-import.txt; ${git} gc -q`);
}

function importing(folder: string): Timing {
  const prepare = `${discarding("imported")}; ${ANNALS} init imported; sync`;
  return measure(`${ANNALS} import imported p --git ${folder}`, { runs: 3, prepare });
}

/** `ANNALS_BENCH_GIT` may name a real repository, which is then timed too. */
export function imports(): void {
  const columns = ["Repository", "annals", "Memory", "`git archive` of each into `tar`", "Ratio", "At most", "Met"];
  table("Importing from Git", columns);
  const real = Deno.env.get("ANNALS_BENCH_GIT");
  const [hundred, thousand] = [repository(100, 20_000), repository(1000, 20_000)];
  const times = [hundred, thousand, repository(10, 3_000_000), ...real ? [real] : []].map((folder) => {
    const each = `for c in $(git -C ${folder} rev-list --first-parent HEAD); do mkdir -p archived/$c; ` +
      `git -C ${folder} archive $c | tar -x -C archived/$c; done`;
    const [ours, theirs] = [
      importing(folder),
      measure(`sh -c '${each}'`, { runs: 3, prepare: discarding("archived") }),
    ];
    const ratio = ours.seconds / theirs.seconds;
    const verdict = [ratio.toFixed(2), String(MAX_RATIO), ratio < MAX_RATIO ? "yes" : "**no**"];
    row(folder, seconds(ours), megabytes(ours), seconds(theirs), ...verdict);
    return ours.seconds;
  });
  const growth = (times[1] ?? 0) / (times[0] ?? 0);
  console.log(`\nTen times the commits take ${growth.toFixed(1)} times as long. The target is at most 12.`);
  sh("rm -rf imported archived spent");
}
