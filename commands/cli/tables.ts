/** The flags that the commands for tables share. */

import { tryOrNull, usage } from "../../lib/base/errors.ts";
import type { Call } from "./command.ts";

/** `--key` and `--encoding`. */
export function tableFlags(call: Call): { key?: string[]; encoding?: string } {
  const [key, encoding] = [call.text("key")?.split(",").map((name) => name.trim()), call.text("encoding")];
  if (key?.includes("")) throw usage("Cannot read --key: write the names of its columns, as in date,location");
  if (encoding !== undefined && !tryOrNull(() => new TextDecoder(encoding))) {
    throw usage(`Cannot use --encoding ${encoding}: it is not known. One that is: windows-1252`);
  }
  return { key: key && [...new Set(key)], encoding };
}
