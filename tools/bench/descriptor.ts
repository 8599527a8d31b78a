/** Checking a table against its descriptor, beside `frictionless validate`. */

import { shellWord } from "../../lib/base/escape.ts";
import { ANNALS, BENCH, measure, megabytes, once, row, seconds, sh, table } from "./measure.ts";

/** Both check the types and the primary key of 3 million rows. annals also hashes them. */
export function descriptor(): void {
  const make = `python3 ${shellWord(BENCH)}make_revised_table.py described --editions 1 >/dev/null`;
  const folder = `${once("described", `${make}; ${ANNALS} infer described/01 > described/01/datapackage.json`)}/01`;
  sh(`rm -rf checking; ${ANNALS} init checking`);
  const ours = measure(`${ANNALS} seal checking table ${folder} --dry-run`);
  const theirs = measure(`frictionless validate ${folder}/datapackage.json`, { runs: 1 });
  table("Descriptors", ["Work", "annals", "Memory", "Compared with", "Speed", "Target"]);
  row(
    "Checking a descriptor",
    seconds(ours),
    megabytes(ours),
    `\`frictionless validate\`, ${seconds(theirs)}`,
    `${(theirs.seconds / ours.seconds).toFixed(1)}x`,
    "10x, under 500 MB",
  );
}
