/** Moving data, beside restic. Each entry of `ROWS` prints its rows for one set of files. */

import { archiveSeries } from "./archive.ts";
import { bucketTable } from "./bucket.ts";
import {
  ANNALS,
  discarding,
  measure,
  megabytes,
  once,
  row,
  seconds,
  sh,
  table,
  type Timing,
  warming,
} from "./measure.ts";

const RESTIC = "env RESTIC_PASSWORD=bench restic -q --no-cache -r restic";
const RUNS = 3;

/** A folder to move. */
interface DataSet {
  name: string;
  folder: string;
  isLarge: boolean;
}

function dataSets(): DataSet[] {
  const large = "mkdir large-files; for i in 1 2 3 4; do head -c 250000000 /dev/urandom > large-files/$i.bin; done";
  const small = "for i in $(seq 100); do mkdir -p small-files/$i; " +
    "head -c 800000 /dev/urandom | split -b 4000 - small-files/$i/; done";
  return [
    { name: "1 GB in 4 files", folder: once("large-files", large), isLarge: true },
    { name: "20,000 files of 4 kB", folder: once("small-files", small), isLarge: false },
  ];
}

/** A command that clears a run's output away. */
function clearing(folder: string, isLarge: boolean): string {
  return isLarge ? `rm -rf ${folder}` : discarding(folder);
}

/** Prints how many times faster than a peer annals is, and whether that is at least `target`. */
function compare(work: string, ours: Timing, [peer, theirs, target]: [string, Timing, number]): void {
  const speed = theirs.seconds / ours.seconds;
  const verdict = [`${speed.toFixed(2)}x`, `${target.toFixed(2)}x`, speed >= target ? "yes" : "**no**"];
  row(work, seconds(ours), megabytes(ours), `${peer}, ${seconds(theirs)}`, ...verdict);
}

/** Times restic, less the time that it takes to derive its key. */
function restic(args: string, prepare: string): Timing {
  const timing = measure(`${RESTIC} ${args}`, { runs: RUNS, prepare });
  return { ...timing, seconds: timing.seconds - measure(`${RESTIC} cat config`, { runs: RUNS }).seconds };
}

/** Leaves the set in the catalog `sealed`, as the product `data`, and in the repository `restic`. */
function sealRows({ name, folder, isLarge }: DataSet): void {
  const sealing = `${ANNALS} seal sealed data ${folder}`;
  const ours = measure(sealing, { runs: RUNS, prepare: `${clearing("sealed", isLarge)}; ${ANNALS} init sealed; sync` });
  const newRepository = `${clearing("restic", isLarge)}; ${RESTIC} init; sync`;
  if (!isLarge) {
    const prepare = `${discarding("copy")}; sync`;
    const copying = measure(`sh -c 'cp -r ${folder} copy && sync -f copy'`, { runs: RUNS, prepare });
    compare(`\`seal\`, ${name}`, ours, ["`cp -r` and `sync -f`", copying, 1 / 1.3]);
    return void sh(`${newRepository}; ${RESTIC} backup ${folder}`);
  }
  compare(`\`seal\`, ${name}`, ours, ["`restic backup`", restic(`backup ${folder}`, newRepository), 4]);
  const hashing = measure(`openssl dgst -sha256 ${folder}/*`, { runs: RUNS });
  compare(`\`seal\`, ${name}, unchanged`, measure(sealing, { runs: RUNS }), ["`openssl`", hashing, 1 / 1.5]);
}

function getRows({ name, isLarge }: DataSet): void {
  const prepare = `${clearing("copy", isLarge)}; ${warming("sealed restic")}; sync`;
  const ours = measure(`${ANNALS} get sealed data -o copy`, { runs: RUNS, prepare });
  const theirs = restic("restore latest --target copy", prepare);
  compare(`\`get\`, ${name}`, ours, ["`restic restore`", theirs, isLarge ? 2 : 1.5]);
}

/** rclone flushes nothing, and checks with MD5. */
function mirrorRows({ name, isLarge }: DataSet): void {
  const options = { runs: RUNS, prepare: `${clearing("copy", isLarge)}; sync` };
  const theirs = measure("sh -c 'rclone -q copy sealed copy && rclone -q check sealed copy'", options);
  const ours = measure(`${ANNALS} mirror sealed copy`, options);
  compare(`\`mirror\`, ${name}`, ours, ["`rclone copy` and `check`", theirs, 1]);
  sh("rm -rf copy spent");
}

const ROWS: ((set: DataSet) => void)[] = [sealRows, getRows, mirrorRows];

/** Prints every row for each set of files. */
export function data(): void {
  table("Moving data", ["Work", "annals", "Memory", "Compared with", "Speed", "Target", "Met"]);
  for (const set of dataSets()) {
    sh(warming(set.folder));
    for (const rows of ROWS) rows(set);
  }
}

/** Prints the rows for a bucket. */
export function bucket(): Promise<void> {
  return bucketTable(dataSets()[0]!.folder);
}

/** Prints the sizes and times of packs. */
export function archive(): void {
  archiveSeries(RESTIC);
}
