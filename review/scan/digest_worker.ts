/** A thread that does one task at a time for `pool.ts`. */

import { AnnalsError } from "../../lib/base/errors.ts";
import type { PageOf } from "../text/recognise.ts";
import type { OcrModel } from "../text/tesseract.ts";
import { Unreadable } from "../text/unreadable.ts";
import { digest } from "./digest.ts";
import type { Reply } from "./pool.ts";

const TASKS = {
  digest,
  recognise: async (page: PageOf & { models: OcrModel[] }) =>
    (await import("../text/recognise.ts")).recognisePage(page),
  render: async (page: PageOf) => (await import("../text/recognise.ts")).renderPage(page),
  mark: async (page: PageOf & { passage: string }) => (await import("../text/formats/pdf_marks.ts")).marksOn(page),
};

/** What a thread can do, by name. */
export type Tasks = typeof TASKS;

const thread = self as unknown as {
  onmessage(event: MessageEvent<{ name: keyof Tasks; task: never }>): void;
  postMessage(reply: Reply, transfer?: ArrayBufferLike[]): void;
};

// Some parsers print notes to themselves, which would end up in the command's output.
console.log = console.warn = () => {};

thread.onmessage = async ({ data: { name, task } }) => {
  try {
    const result = await TASKS[name](task);
    // An archive's members are handed over, as copies would double their memory.
    const inner = result instanceof Object && "attachments" in result ? result.attachments : [];
    const whole = inner.filter(({ bytes }) => bytes.length === bytes.buffer.byteLength);
    thread.postMessage({ result }, [...new Set(whole.map(({ bytes }) => bytes.buffer))]);
  } catch (error) {
    if (error instanceof Unreadable) thread.postMessage({ readability: error.readability, reason: error.message });
    else {thread.postMessage(
        error instanceof AnnalsError ? { failure: error.message } : { crash: (error as Error).name },
      );}
  }
};
