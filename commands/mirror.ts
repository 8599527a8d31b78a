import { counted, sizeText } from "../lib/base/counted.ts";
import { exists } from "../lib/chain/objects.ts";
import { shortName } from "../lib/format/paths.ts";
import { SITE_PATH } from "../lib/format/published.ts";
import { mirror } from "../lib/mirror/mirror.ts";
import { addHostFiles } from "../site/hosts.ts";
import { storeOf, writeOptionsOf } from "./cli/catalog.ts";
import type { Call, Outcome } from "./cli/command.ts";
import { located, printFindings } from "./cli/print.ts";

/** Makes or updates a copy of a catalog. */
export async function run(call: Call): Promise<Outcome | void> {
  const { out } = call;
  const [source, dest] = [await storeOf(call), await storeOf(call, call.arg(1))];
  const options = { ...writeOptionsOf(call), expunge: call.has("expunge") };
  const result = await mirror(source, dest, options);
  const { head, bytes, deleted, expunged, kept_expunged } = result;
  const [{ dryRun }, findings] = [options, located(source, result.findings)];
  if (head && !dryRun && await exists(dest, SITE_PATH)) await addHostFiles(dest);
  if (call.has("json")) out.json({ dry_run: dryRun, ok: findings.length === 0, ...result, findings });
  else {
    const copied = (["version", "edition", "file", "pack", "plan"] as const).filter((noun) => result[`${noun}s`] > 0)
      .map((noun) => counted(result[`${noun}s`], noun));
    if (copied.length > 0) {
      out.line(`${dryRun ? "Would copy" : "Copied"} ${copied.join(", ")}${bytes > 0 ? ` (${sizeText(bytes)})` : ""}.`);
    }
    if (deleted > 0) {
      out.line(
        `${dryRun ? "Would delete" : "Deleted"} ${counted(deleted, "object")} that the source expired or archived.`,
      );
    }
    if (expunged > 0) out.line(`${dryRun ? "Would carry" : "Carried"} over ${counted(expunged, "expunge")}.`);
    if (kept_expunged > 0) {
      out.line(`The mirror still has the content of ${counted(kept_expunged, "expunge")}. --expunge destroys it.`);
    }
    if (findings.length > 0) {
      out.line(`The source has ${counted(findings.length, "error")}. Mend it, and mirror again:`);
      printFindings(out, findings);
    }
    const verb = dryRun && copied.length > 0 ? "would be" : "is";
    out.line(
      !head
        ? `${dest.location} is not a catalog until a first run finishes.`
        : `${dest.location} ${verb} at version ${shortName(head)}${findings.length === 0 ? ", as the source is" : ""}.`,
    );
  }
  if (findings.length > 0) return "damaged";
}
