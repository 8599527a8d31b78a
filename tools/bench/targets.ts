/** The main figures: each command on a year of a large catalog, beside what it is compared with. */

import { shellWord } from "../../lib/base/escape.ts";
import {
  ANNALS,
  annalsLater,
  BENCH,
  expired,
  fileBytes,
  generated,
  linking,
  measure,
  megabytes,
  migrated,
  once,
  row,
  seconds,
  sh,
  smallFolder,
  table,
  type Timing,
  warming,
} from "./measure.ts";

export const python = (script: string): string => `python3 ${shellWord(BENCH + script)}`;
export const COLUMNS = ["Work", "annals", "Memory", "Compared with", "Ratio", "Target", "Met", "CPU ratio"];

/** A comparison, and the most that annals' time may be as a multiple of its time. */
type Peer = [name: string, timing: Timing, atMost: number];

/** Prints a row for each peer. */
export function report(work: string, ours: Timing, ...peers: Peer[]): void {
  for (const [i, [name, theirs, atMost]] of peers.entries()) {
    const ratio = ours.seconds / theirs.seconds;
    const own = i === 0 ? [work, seconds(ours), ours.peakMb > 0 ? megabytes(ours) : ""] : ["", "", ""];
    const verdict = [ratio.toFixed(2), atMost.toFixed(2), ratio <= atMost ? "yes" : "**no**"];
    const cpu = ours.cpuSeconds && theirs.cpuSeconds ? (ours.cpuSeconds / theirs.cpuSeconds).toFixed(2) : "";
    row(...own, `${name}, ${seconds(theirs)}`, ...verdict, cpu);
  }
}

/** `openssl` over the files that `find` lists, in two processes. */
function openssl(find: string): Timing {
  sh(`find ${find} > hashed.txt; split -n r/2 -d hashed.txt hashed-`);
  return measure(`sh -c 'xargs openssl dgst -sha256 < hashed-00 & xargs openssl dgst -sha256 < hashed-01; wait'`);
}

/** A year of a catalog of 7,000 products: as StatCat wrote it, migrated, and expired. The floor hashes its roots. */
function year(): { plain: string; whole: string; small: string; floor: Timing } {
  const plain = generated("year", "--products 7000 --versions 3650 --batch 40");
  const whole = migrated(plain);
  return { plain, whole, small: expired(whole), floor: openssl(`${plain}/inventory -maxdepth 1 -type f`) };
}

/** What is done to the year once, or seldom. */
export function bulk(): void {
  const { plain, whole, small, floor } = year();
  const baseline = measure(`${python("baseline_verify.py")} ${plain}`, { runs: 3 });
  table("The whole history", COLUMNS);
  const unrecorded = measure(`${ANNALS} verify ${plain} --skip-files`);
  report("`verify --skip-files` with no history", unrecorded, ["`baseline_verify.py`", baseline, 1]);
  report("`verify --quick`", measure(`${ANNALS} verify ${whole} --quick`), ["the floor", floor, 0.3]);
  report("`migrate`", measure(`${ANNALS} migrate work`, { runs: 3, prepare: linking(plain, "work") }), [
    "the floor",
    floor,
    4,
  ]);
  // Deleting a file that has another link is cheaper, so this copy is a real one.
  const copying = `rm -rf work; cp -r ${whole} work; sync; ${warming("work")}`;
  report("the first `expire`", measure(`${annalsLater(1)} expire work`, { runs: 3, prepare: copying }), [
    "the floor",
    floor,
    4,
  ]);

  const turtle = measure(`${ANNALS} export ${small} --include-embargoed`, { runs: 3 });
  const turtleMb = Number(sh(`${ANNALS} export ${small} --include-embargoed | wc -c`)) / 1e6;
  report("`export` to Turtle", turtle, [`its ${Math.round(turtleMb)} MB at 100 MB/s`, {
    seconds: turtleMb / 100,
    peakMb: 0,
  }, 1]);
}

/** Everyday work on the year. */
export function history(): void {
  const { whole, small, floor } = year();
  sh(`${warming(whole)}; ${warming(small)}`);
  table("History", COLUMNS);
  startRow();
  const verifying = (catalog: string): Timing => measure(`${ANNALS} verify ${catalog} --skip-files`, { runs: 3 });
  report("`verify --skip-files`", verifying(whole), ["the floor", floor, 1.9]);
  report("`verify --skip-files` after expiry", verifying(small), ["the floor", floor, 1.9]);
  pinRows(small, floor);
  dailyRows(whole, floor);

  const delta = once("delta", `${python("baseline_delta.py")} make delta`);
  const peer = (action: string): Timing =>
    measure(`${python("baseline_delta.py")} ${action} work`, {
      runs: 9,
      mayFail: true,
      prepare: `rm -rf work; cp -r ${delta} work`,
    });
  const commit = peer("commit");
  for (const [command, timing] of Object.entries(commits(small))) {
    report(`a small \`${command}\``, timing, ["Delta commit", commit, 1 / 3]);
  }
  const reading = (args: string): Timing => measure(`${ANNALS} ${args}`, { runs: 9 });
  report("`show --at`", reading(`show ${small} --at 1770`), ["Delta read", peer("at"), 1 / 1.5]);
  const oneRow: Peer = ["Delta read of a row", peer("product"), 1 / 2];
  report("`show --product --at`", reading(`show ${small} --product 14100007 --at 1770`), oneRow);
  report("`cat --at`", reading(`cat ${withFiles(small)} timed table.csv --at 3700`), oneRow);
  report("`log -n 365`", reading(`log ${small} -n 365`), ["Delta history", peer("log"), 1 / 1.5]);

  const [before, after] = [fileBytes(whole), fileBytes(small)];
  console.log(
    `\nExpiry takes the catalog from ${Math.round(before / 1e6)} MB to ${Math.round(after / 1e6)} MB, ${
      (before / after).toFixed(1)
    } times smaller.`,
  );
}

/** What the way of installing adds to a short command. */
function startRow(): void {
  const catalog = once("one-file", `${ANNALS} init one-file; ${ANNALS} seal one-file timed ${smallFolder()}`);
  const printing = (annals: string): Timing => measure(`${annals} cat ${catalog} timed table.csv`, { runs: 15 });
  const plain = `${shellWord(Deno.execPath())} run -A ${shellWord(`${BENCH}../../main.ts`)}`;
  report("`cat` of a small file", printing(ANNALS), ["plain `deno run -A`", printing(plain), 1.1]);
}

/** A command that seals the small folder `count` times, in June. */
function sealing(catalog: string, count: number): string {
  return `for i in $(seq ${count}); do ${annalsLater(3)} seal ${catalog} timed ${smallFolder()} --force; done`;
}

/** The generated catalog has no files. This copy has 100 more versions that do, and nearly all have expired. */
function withFiles(catalog: string): string {
  const [name, annals] = [`${catalog}-files`, annalsLater(3)];
  const expiring = (day: number): string => `${annalsLater(day)} expire ${name} --expire-after 1h`;
  return once(
    name,
    [linking(catalog, name), `${annals} embargo ${name} off`, sealing(name, 100), expiring(4), expiring(5)].join("; "),
  );
}

function pinRows(catalog: string, floor: Timing): void {
  const key = once("key", `${ANNALS} keygen bench key > key.pub`);
  const verifying = `${ANNALS} verify work --skip-files --pin pin`;
  sh(`${linking(catalog, "work")}; rm -f pin; ${verifying}; mv pin first-pin; ${sealing("work", 10)}`);
  const commands = { "verify --skip-files": verifying, anchor: `${ANNALS} anchor work --key ${key} --pin pin` };
  for (const [name, command] of Object.entries(commands)) {
    const timing = measure(command, { runs: 9, prepare: "cp first-pin pin" });
    report(`\`${name} --pin\`, ten new versions`, timing, ["the floor", floor, 0.15]);
  }
}

/** The third day's run, when what expires lies half a month after its checkpoint. */
function dailyRows(catalog: string, floor: Timing): void {
  const at = (day: number): string => `2026-01-${day}T12:00:00Z`;
  const expiring = (name: string, day: number): string => `env ANNALS_NOW=${at(day)} ${ANNALS} expire ${name}`;
  const name = `${catalog}-daily`;
  once(name, `${linking(catalog, name)}; ${expiring(name, 13)}; ${expiring(name, 14)}`);
  const prepare = linking(name, "work");
  report("the daily `expire`", measure(expiring("work", 15), { prepare }), ["the floor", floor, 0.5]);
  const held = sh(`${prepare}; ${shellWord(Deno.execPath())} run -A ${shellWord(BENCH)}lock_time.ts work ${at(15)}`);
  report("its hold on the lock", { seconds: Number(held), peakMb: 0 }, ["the floor", floor, 0.5]);
}

function commits(catalog: string): { seal: Timing; rollback: Timing } {
  const seal = `${ANNALS} seal work timed ${smallFolder()} --force`;
  sh(`${linking(catalog, "work")}; ${ANNALS} embargo work off; ${seal}`);
  return {
    seal: measure(seal, { runs: 15 }),
    rollback: measure(`${ANNALS} rollback work timed`, { runs: 15, prepare: seal }),
  };
}

/** A gigabyte of edition files. */
export function files(): void {
  table("Edition files", COLUMNS);
  for (const [count, size] of [[16, "64M"], [16384, "64K"]] as const) {
    const data = once(
      `files-${count}`,
      `mkdir files-${count}; head -c 1G /dev/urandom | split -b ${size} -a 5 -d - files-${count}/`,
    );
    const catalog = once(
      `${data}-catalog`,
      `${ANNALS} init ${data}-catalog; ${ANNALS} seal ${data}-catalog data ${data}`,
    );
    const bag = once(`${data}-bag`, `cp -al ${data} ${data}-bag; bagit.py --quiet --sha256 ${data}-bag`);
    const peers: Peer[] = [["`bagit.py --validate`", measure(`bagit.py --quiet --validate ${bag}`), 1]];
    if (size === "64M") peers.push(["`openssl`", openssl(`${data} -type f`), 1.3]);
    report(`\`verify\`, ${count} files of ${size}iB`, measure(`${ANNALS} verify ${catalog}`), ...peers);
  }
}
