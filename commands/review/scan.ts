import { usage } from "../../lib/base/errors.ts";
import { listCounts } from "../../review/base/counts.ts";
import { RunFiles } from "../../review/base/files.ts";
import { readPolicyOf, type Scanned, scanRoom } from "../../review/run/plan_reads.ts";
import { ocrModelAt } from "../../review/scan/ocr_models.ts";
import type { Call } from "../cli/command.ts";

const MAX_LISTED = 10;

function printScan({ out }: Call, { manifest, plan, map, gaps, parked, held }: Scanned): void {
  const { documents, distinct, ...readability } = manifest.counts;
  const flags: Record<string, number> = {};
  for (const flag of manifest.documents.flatMap((document) => document.flags)) flags[flag] = (flags[flag] ?? 0) + 1;
  out.table([
    ["Documents", `${documents}, of which ${distinct} distinct (${listCounts(readability)})`],
    ["Flags", listCounts(flags)],
    ["Read plan", listCounts(plan.counts)],
    ["Families", `${map.families.length} proposed from regex evidence, and not canonical`],
    ["Gaps", `${gaps.absent.length} referred to but not found`],
    ...held.length > 0 ? [["Held", `${held.length} to rule on, in gates/privilege.html; until then, in no job`]] : [],
  ]);
  if (flags["other-language"]) {
    out.line();
    out.line(
      "Some scans are not in English. To read them well, scan again with --ocr-model and their language's model.",
    );
  }
  if (held.length > 0) out.line();
  for (const { path, why } of held.slice(0, MAX_LISTED)) out.line(`May be privileged: ${path}. ${why}`);
  if (parked.length > 0) out.line();
  for (const { path, reason } of parked.slice(0, MAX_LISTED)) out.line(`Parked: ${path}: ${reason}`);
  if (parked.length > MAX_LISTED) out.line(`… and ${parked.length - MAX_LISTED} more, which gap-report.json lists`);
}

/** `annals review scan ROOM RUN` */
export async function run(call: Call): Promise<void> {
  const [room, files] = [call.arg(0), new RunFiles(call.arg(1))];
  const policy = readPolicyOf({ defer: call.has("defer-non-unit-metadata"), expandBank: call.has("expand-bank") });
  const jobs = call.count("jobs");
  if (jobs === 0) throw usage("Cannot scan: --jobs must be at least 1, received 0");
  const scan = await scanRoom(files, {
    room,
    policy,
    jobs,
    models: await Promise.all(call.texts("ocr-model").map(ocrModelAt)),
    onProgress: (task, { done, total }) => call.out.progress(`${task} ${done}/${total}`),
  });
  const { manifest: { corpus_id, counts }, plan, map, gaps } = scan;
  if (call.has("json")) {
    const found = {
      families: map.families.length,
      absent: gaps.absent.length,
      unreadable: scan.parked,
      held: scan.held,
    };
    return call.out.json({ corpus_id, counts, plan_id: plan.plan_id, plan: plan.counts, ...found });
  }
  printScan(call, scan);
  call.out.line();
  call.out.line(`Next, go on in a browser with "annals review open ${files.folder}", or see annals review run --help`);
}
