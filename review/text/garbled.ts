/** Notices text that was stored in another encoding than its file names, or than its format supposes. */

import type { Reading } from "./extract.ts";
import type { SurfaceFlag } from "./surface.ts";

/** A run of what Windows-1252 has above ASCII. Other scripts come out so, and no western word has as many in a row. */
const UPPER_HALF = /[\u00a1-\u00ffŒœŠšŸŽžƒˆ˜\u2018-\u203a]{6,}/g;
const MIN_DISTINCT_LETTERS = 3;

function isGarbled(text: string): boolean {
  if (/\ufffd{2}|\p{L}\ufffd|\ufffd\p{L}/u.test(text.includes("\ufffd") ? text : "")) return true;
  return (text.match(UPPER_HALF) ?? []).some((run) => new Set(run.match(/\p{L}/gu)).size >= MIN_DISTINCT_LETTERS);
}

/** The flags that a reading has earned by garbled text, or by garbled names of the files inside it. */
export function garbledFlags({ surface, attachments = [] }: Reading): SurfaceFlag[] {
  const flags: SurfaceFlag[] = isGarbled(surface.text) ? ["garbled"] : [];
  const isNamed = attachments.every(({ name }) => !isGarbled(name));
  return isNamed || surface.flags.includes("guessed-encoding") ? flags : [...flags, "guessed-encoding"];
}
