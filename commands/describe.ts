import { readLocalText } from "../lib/base/local.ts";
import { aboutIn, inSections, SITE_KEYS, siteWordsIn, withPublicSite } from "../lib/format/description.ts";
import { describe } from "../lib/write/events.ts";
import { storeOf, writeOptionsOf } from "./cli/catalog.ts";
import type { Call } from "./cli/command.ts";
import { printCommitted } from "./cli/print.ts";

/** Replaces the catalog's description, and says what a published copy will show of it. */
export async function run(call: Call): Promise<void> {
  const json = readLocalText(call.arg(1));
  printCommitted(
    call,
    await describe(await storeOf(call), { ...writeOptionsOf(call), json }),
    "that is the description already",
  );
  if (call.has("json")) return;
  const extensions = withPublicSite(inSections(JSON.stringify(JSON.parse(json))));
  const [{ title, licence }, words] = [aboutIn(extensions), siteWordsIn(extensions)];
  const shown = [title && "title", licence && "licence", ...SITE_KEYS.map((key) => words[key] && `site.${key}`)];
  const keys = shown.filter(Boolean).join(", ");
  call.out.line(
    keys ? `A published copy shows ${keys}. The rest stays private.` : "A published copy shows none of it.",
  );
}
