/** `deno task bench FOLDER [SUITE …]`: makes its inputs in FOLDER, keeps them for the next run, and prints tables. */

import process from "node:process";
import { archiveTable } from "./archive.ts";
import { archive, bucket, data } from "./data.ts";
import { descriptor } from "./descriptor.ts";
import { gates } from "./gates.ts";
import { growth, latency, life } from "./growth.ts";
import { imports } from "./import.ts";
import { installHere } from "./measure.ts";
import { portal } from "./portal.ts";
import { requests } from "./requests.ts";
import { scan } from "./scan.ts";
import { shapes } from "./shapes.ts";
import { tables, tableShapes } from "./tables.ts";
import { bulk, files, history } from "./targets.ts";

const SUITES: Record<string, () => void | Promise<void>> = {
  data,
  bucket,
  archive,
  "archive-table": archiveTable,
  import: imports,
  descriptor,
  tables,
  "table-shapes": tableShapes,
  portal,
  requests,
  history,
  bulk,
  files,
  shapes,
  growth,
  life,
  latency,
  scan,
  gates,
};

const [folder = `${Deno.env.get("TMPDIR") ?? "/tmp"}/annals-bench`, ...chosen] = Deno.args;
const unknown = chosen.find((name) => !(name in SUITES));
if (unknown) throw new Error(`Cannot run "${unknown}": the suites are ${Object.keys(SUITES).join(", ")}`);
Deno.mkdirSync(folder, { recursive: true });
// After `Deno.chdir`, `node:path` here would go on resolving paths from the old folder.
process.chdir(folder);
installHere();
for (const name of chosen.length > 0 ? chosen : Object.keys(SUITES)) await SUITES[name]!();
