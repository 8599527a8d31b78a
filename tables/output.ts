/** Writes CSV for programs to read. */

import { Scratch, writeText } from "../lib/base/bytes.ts";
import { Tape } from "./tape.ts";

/** A cell with the quotes that it needs. */
export function csvCell(text: string): string {
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    if (unit === 0x2c || unit === 0x22 || unit === 0x0a || unit === 0x0d) return `"${text.replaceAll('"', '""')}"`;
  }
  return text;
}

/** Like {@link csvCell}, for a report. Text that a spreadsheet would run as a formula gets a leading apostrophe. */
export function reportCell(text: string): string {
  const isPlain = text === "" || (text.charCodeAt(0) > 0x2d && text[0] !== "=" && text[0] !== "@");
  return csvCell(!isPlain && /^\s*([=@]|[-+](?![\d.,\s]*([eE][-+]?\d+)?%?$))/.test(text) ? `'${text}` : text);
}

/** Text that is held back until all that it came from has been checked. Close it. */
export class HeldText {
  #tape = new Tape();
  #pending = "";
  #room = new Scratch();

  add(text: string): void {
    this.#pending += text;
    if (this.#pending.length > 32 * 1024) this.#flush();
  }

  #flush(): void {
    this.#tape.write(writeText(this.#pending, this.#room.take(3 * this.#pending.length)));
    this.#pending = "";
  }

  /** All of it, as UTF-8. A chunk is valid only until the next is asked for. */
  async *chunks(): AsyncGenerator<Uint8Array> {
    this.#flush();
    yield* this.#tape.chunks();
  }

  close(): void {
    this.#tape.close();
  }
}
