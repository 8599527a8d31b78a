import { formatVerifier } from "../lib/anchor/keys.ts";
import { counted, sizeText } from "../lib/base/counted.ts";
import { refused } from "../lib/base/errors.ts";
import { shellWord } from "../lib/base/escape.ts";
import { isWithin, realPath } from "../lib/base/local.ts";
import { referenceTo } from "../lib/format/edition_id.ts";
import { shortName } from "../lib/format/paths.ts";
import { openStore } from "../lib/store/open.ts";
import { realFolderOf } from "../lib/store/overlap.ts";
import { pathsToPurge } from "../site/hosts.ts";
import { publish } from "../site/publish.ts";
import { observerOf, storeOf, writeOptionsOf } from "./cli/catalog.ts";
import type { Call, Outcome } from "./cli/command.ts";
import { readSigner } from "./cli/key_files.ts";

const TAKEN_BACK = { withdrawn: "was withdrawn", embargoed: "went back under embargo", removed: "was removed" };

/** Makes or updates a catalog's public copy. */
export async function run(call: Call): Promise<Outcome | void> {
  const { out } = call;
  const [keyPath, isDry] = [call.text("key"), call.has("dry-run")];
  const signer = keyPath === undefined ? undefined : await readSigner(keyPath);
  const dest = await openStore(call.arg(1), { ...observerOf(call), env: call.host.env });
  const top = realFolderOf(dest);
  if (signer && top && isWithin(realPath(keyPath!) ?? "/", top)) {
    throw refused(
      `Cannot publish to ${dest.location}: the signing key is in it, and would be served. Make a new one elsewhere.`,
    );
  }
  const result = await publish(await storeOf(call), dest, {
    ...writeOptionsOf(call),
    signer,
    url: call.text("url"),
    refresh: call.has("refresh"),
    withWithdrawn: call.has("with-withdrawn"),
  });
  const { head, versions, editions, copied_bytes, lost, expunged, signed } = result;
  const verifier = signer ? formatVerifier(signer) : null;
  const purge = isDry ? [] : await pathsToPurge(dest, expunged);

  if (call.has("json")) out.json({ dry_run: isDry, ...result, verifier, purge });
  else if (!head) out.line("Nothing to publish: no edition is public yet.");
  else {
    const what = `${counted(versions, "version")} and ${counted(editions, "new edition")}`;
    out.line(
      versions === 0
        ? `${signed ? "No new version" : "Nothing new"}: ${dest.location} is at version ${shortName(head)}.`
        : isDry
        ? `Would publish ${what} to ${dest.location}.`
        : `Published ${what} (${sizeText(copied_bytes)} copied): ${dest.location} is at version ${shortName(head)}.`,
    );
    if (expunged > 0 && result.damage.length === 0) {
      out.line(
        `${isDry ? "Would carry" : "Carried"} over ${
          counted(expunged, "expunge")
        }. A mirror of the copy needs --expunge.`,
      );
    }
    if (purge.length > 0) {
      out.line(`Once it is deployed, purge these from any cache: ${purge.map(shellWord).join(" ")}`);
    }
    if (call.has("refresh")) out.line(`${isDry ? "Would make" : "Made"} latest/ and the pages again.`);
    if (signed && versions === 0) out.line(`${isDry ? "Would sign" : "Signed"} its history, in anchor.txt.`);
    if (signed && !isDry) out.line(`Readers check it with --verifier ${verifier}`);
  }
  for (const edition of call.has("json") ? [] : result.held_back) {
    out.line(`Left off ${referenceTo(edition)}, which ${TAKEN_BACK[edition.why]} before it was published.`);
  }
  if (!call.has("json") && result.held_back.some(({ why }) => why === "withdrawn")) {
    out.line("To carry withdrawn editions, give --with-withdrawn before any later version is published.");
  }
  if (lost > 0) {
    out.warn(`annals: The source no longer has the files of ${counted(lost, "edition")}, so the copy lists none.`);
  }
  if (result.damage.length === 0) return;
  out.warn(`annals: ${result.damage.join("; ")}. Run "annals verify" on ${dest.location} to see the damage.`);
  return "damaged";
}
