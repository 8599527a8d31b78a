/** A product's past releases of tables, in Git and in dated folders: importing, comparing and publishing them. */

import { Random } from "../testing/random.ts";
import { ANNALS, discarding, sh, timeOnce, type Timing } from "./measure.ts";

type Shape = Record<"rows" | "columns" | "tables" | "editions", number>;

const BASE: Shape = { rows: 200, columns: 2, tables: 1, editions: 4 };

/** The smaller size of each shape. */
export const PAST: Shape = { rows: 100_000, columns: 100, tables: 50, editions: 100 };

const dayOf = (edition: number): string => new Date(Date.UTC(2010, 0, 1 + edition)).toISOString().slice(0, 10);

/** A table with no descriptor, so its key is inferred. Each edition revises one row in 50, and adds a row. */
function tableText({ rows, columns }: Shape, { seed, edition }: { seed: number; edition: number }): string {
  const random = new Random(seed);
  const lines = [`station,day,${Array.from({ length: columns }, (_, at) => `value_${at}`)}`];
  for (let row = 0; row < rows + edition; row++) {
    const revisions = Math.floor((edition + row % 50) / 50);
    const values = Array.from({ length: columns }, () => (random.below(5000) + revisions) / 10);
    lines.push(`"Station ${row % 40}",${dayOf(Math.floor(row / 40))},${values}`);
  }
  return `${lines.join("\n")}\n`;
}

function writePast(shape: Shape): void {
  const commits = ["git init -q life/git"];
  sh(discarding("life"));
  for (let edition = 0; edition < shape.editions; edition++) {
    const day = dayOf(edition);
    Deno.mkdirSync(`life/dated/${day}`, { recursive: true });
    for (let seed = 0; seed < shape.tables; seed++) {
      Deno.writeTextFileSync(`life/dated/${day}/t${seed}.csv`, tableText(shape, { seed, edition }));
    }
    const git = `git -c user.name=bench -c user.email=bench@example.org -c gc.auto=0 -c core.compression=1 ` +
      `--git-dir life/git/.git --work-tree life/dated/${day}`;
    const date = `GIT_AUTHOR_DATE=${day}T12:00:00Z GIT_COMMITTER_DATE=${day}T12:00:00Z`;
    commits.push(`rm -f life/git/.git/index; ${git} add -A; ${date} ${git} commit -qm Release`);
  }
  Deno.writeTextFileSync("life/commit.sh", commits.join("\n"));
  sh(`sh -e life/commit.sh; ${ANNALS} init life/catalog; ${ANNALS} init life/from-git; sync`);
}

/** Times each step once, for a past that is small but for the measures in `size`. */
export async function timePast(size: Partial<Shape>): Promise<Map<string, Timing>> {
  writePast({ ...BASE, ...size });
  const steps = {
    "`import`": "import life/catalog p life/dated",
    "`import --git`": "import life/from-git p --git life/git",
    "`import --git`, again": "import life/from-git p --git life/git",
    "`diff`": "diff life/catalog p",
    "`diff --cells`": "diff life/catalog p --cells t0.csv",
    "`revisions`": "revisions life/catalog p t0.csv -o life/revisions.csv",
    "`publish`": "publish life/catalog life/site",
    "`publish`, again": "publish life/catalog life/site",
  };
  const timings = new Map<string, Timing>();
  for (const [label, args] of Object.entries(steps)) timings.set(label, await timeOnce(`${ANNALS} ${args}`));
  return timings;
}
