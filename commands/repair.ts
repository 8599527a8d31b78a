import { counted } from "../lib/base/counted.ts";
import { repair } from "../lib/maintain/repair.ts";
import { storeOf, writeOptionsOf } from "./cli/catalog.ts";
import type { Call, Outcome } from "./cli/command.ts";
import { located, printFindings } from "./cli/print.ts";

const LISTED_AT_MOST = 100;
const FILES_UNCHECKED = `Editions' files were not checked. "annals verify" checks them, and --from BACKUP mends them.`;

/** Repairs a catalog from its history, and from a copy. */
export async function run(call: Call): Promise<Outcome | void> {
  const { out } = call;
  const [store, other] = [await storeOf(call), call.text("from")];
  const from = other === undefined ? undefined : await storeOf(call, other);
  const options = { ...writeOptionsOf(call), trustRoots: call.has("trust-roots"), from };
  const { mended, ...result } = await repair(store, options);
  const remaining = located(store, result.remaining);
  if (call.has("json")) out.json({ dry_run: options.dryRun, ok: remaining.length === 0, mended, remaining });
  else {
    if (mended.length > 0) out.line(`${options.dryRun ? "Would mend" : "Mended"} ${counted(mended.length, "object")}:`);
    else if (remaining.length === 0) out.line(`Nothing to repair.${from ? "" : ` ${FILES_UNCHECKED}`}`);
    for (const { action, path, quarantine } of mended.slice(0, LISTED_AT_MOST)) {
      out.line(`  ${action.padEnd(8)}  ${path}${quarantine ? `, old bytes in ${quarantine}` : ""}`);
    }
    if (mended.length > LISTED_AT_MOST) out.line(`  and ${mended.length - LISTED_AT_MOST} more, which --json lists`);
    if (mended.length > 0 && !from) out.line(FILES_UNCHECKED);
    if (remaining.length > 0) {
      const why = from ? `neither the history nor ${from.location} has` : "nothing proves";
      out.line(`Cannot mend ${counted(remaining.length, "error")}, since ${why} the right bytes:`);
    }
    printFindings(out, remaining);
  }
  if (remaining.length > 0) return "damaged";
}
