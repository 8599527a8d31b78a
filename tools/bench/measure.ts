/** Times whole processes with hyperfine, and prints the results as Markdown tables. */

import { fileURLToPath } from "node:url";
import { shellWord } from "../../lib/base/escape.ts";

/** The folder of the benchmark's scripts. */
export const BENCH = fileURLToPath(new URL(".", import.meta.url));

/** The shell word that starts annals: `ANNALS_BIN`, or this checkout as `installHere` installs it. */
export const ANNALS = shellWord(Deno.env.get("ANNALS_BIN") ?? "./bin/annals");

/** Installs this checkout in the current folder as the README does, unless `ANNALS_BIN` names another annals. */
export function installHere(): void {
  if (Deno.env.get("ANNALS_BIN")) return;
  const here = shellWord(Deno.cwd());
  sh(`rm -rf annals-*.tgz bin/annals lib/node_modules/annals
    (cd ${shellWord(`${BENCH}../..`)}; npm pack --silent --pack-destination ${here} 2>&1)
    npm install --global --prefix ${here} --prefer-offline --no-audit --no-fund --silent ./annals-*.tgz`);
  // The first run takes Node out of the way of later ones.
  sh(`${ANNALS} --version`);
}

/** The median time and the peak memory of some runs of a command. */
export interface Timing {
  seconds: number;
  /** The mean time on all cores together, which other work on the machine changes least. */
  cpuSeconds?: number;
  peakMb: number;
}

/** How to time a command. */
export interface MeasureOptions {
  runs?: number;
  /** A command that puts things back before each run. Without one, there is a warm-up run instead. */
  prepare?: string;
  /** For a peer that sometimes aborts as it exits, after its work is done. */
  mayFail?: boolean;
}

/** Runs a shell command, and returns what it prints. */
export function sh(command: string): string {
  const { success, stdout } = new Deno.Command("sh", { args: ["-ec", command], stderr: "inherit" }).outputSync();
  if (!success) throw new Error(`Cannot run the benchmark: "${command}" failed`);
  return new TextDecoder().decode(stdout).trim();
}

/** Times a shell command. Its output is thrown away, and it must succeed unless it may fail. */
export function measure(command: string, { runs = 5, prepare, mayFail }: MeasureOptions = {}): Timing {
  const before = prepare ? `--prepare ${shellWord(prepare)}` : `--warmup ${runs > 1 ? 1 : 0}`;
  // hyperfine's own memory figure would include the preparing command's.
  const timed = `/usr/bin/time -q -a -o peaks.txt -f %M ${command}`;
  sh(
    `rm -f peaks.txt; hyperfine ${mayFail ? "-i" : ""} --style none --runs ${runs} ${before} --export-json times.json ${
      shellWord(timed)
    } 2>hyperfine.log`,
  );
  const [{ median, user, system }] = JSON.parse(Deno.readTextFileSync("times.json")).results;
  return { seconds: median, cpuSeconds: user + system, peakMb: peakMb() };
}

/** Times one run of a shell command that must succeed. Unlike {@link measure}, it lets this process serve meanwhile. */
export async function timeOnce(command: string): Promise<Timing> {
  const startMs = performance.now();
  const args = ["-ec", `/usr/bin/time -o peaks.txt -f %M ${command}`];
  const { success, stderr } = await new Deno.Command("sh", { args, stdout: "null" }).output();
  if (!success) throw new Error(`Cannot run the benchmark: ${new TextDecoder().decode(stderr)}`);
  return { seconds: (performance.now() - startMs) / 1000, peakMb: peakMb() };
}

const peakMb = (): number =>
  Math.max(...Deno.readTextFileSync("peaks.txt").trim().split("\n").map(Number)) * 1024 / 1e6;

/** "0.084 s", "2.31 s". */
export function seconds({ seconds }: Timing): string {
  return `${seconds.toFixed(seconds < 1 ? 3 : seconds < 10 ? 2 : 1)} s`;
}

/** "212 MB". */
export function megabytes({ peakMb }: Timing): string {
  return `${Math.round(peakMb)} MB`;
}

/** Prints a row of a table. */
export function row(...cells: string[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

/** Starts a table. */
export function table(title: string, columns: string[]): void {
  console.log(`\n## ${title}\n`);
  row(...columns);
  row(...columns.map(() => "---"));
}

/** Makes the file or folder `name` with `command`, unless an earlier run did. */
export function once(name: string, command: string): string {
  sh(`[ -e ${name}.ready ] || { rm -rf ${name}; ${command}; sync; touch ${name}.ready; }`);
  return name;
}

/** A catalog from the independent StatCat writer. */
export function generated(name: string, flags: string): string {
  return once(name, `python3 ${shellWord(BENCH)}make_statcat_catalog.py ${name} ${flags}`);
}

/** A command that copies a catalog cheaply. annals never changes a file in place, so copies can share their files. */
export function linking(from: string, to: string): string {
  return `rm -rf ${to}; cp -al ${from} ${to}; rm -f ${to}/LOCK; sync`;
}

/**
 * A command that puts a folder out of the way, in `spent`. Without a journal, ext4 is slow to make files just after many
 * were deleted, and a run should not pay for the one before it.
 */
export function discarding(folder: string): string {
  return `mkdir -p spent ${folder}; mv ${folder} $(mktemp -d -p spent)`;
}

/** A migrated copy of a catalog. */
export function migrated(catalog: string): string {
  const name = `${catalog}-migrated`;
  return once(name, `${linking(catalog, name)}; ${ANNALS} migrate ${name}`);
}

/** Runs annals long after any generated catalog's last version, on the given day of that month. */
export function annalsLater(day: number): string {
  return `env ANNALS_NOW=2026-06-0${day}T00:00:00Z ${ANNALS}`;
}

/** A copy of a migrated catalog in which all but the newest ten versions and the checkpoints are expired and swept. */
export function expired(catalog: string): string {
  const name = `${catalog}-expired`;
  return once(name, `${linking(catalog, name)}; ${annalsLater(1)} expire ${name}; ${annalsLater(2)} expire ${name}`);
}

/** A folder with one small file, to seal. */
export function smallFolder(): string {
  return once("small", "mkdir small; echo 'month,index' > small/table.csv");
}

/** The size of all the files in a folder. */
export function fileBytes(folder: string): number {
  return sh(`find ${folder} -type f -printf '%s\\n'`).split("\n").reduce((sum, size) => sum + Number(size), 0);
}

/** A command that brings a folder's files into the page cache. */
export function warming(folder: string): string {
  return `find ${folder} -type f -print0 | xargs -0 -P 8 -n 2000 cat > /dev/null`;
}
