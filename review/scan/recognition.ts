/** Has a document's pictured pages recognised, each as a task of its own, so that one scan keeps every core busy. */

import { mapConcurrent } from "../../lib/base/concurrent.ts";
import { unlessDamaged } from "../../lib/base/errors.ts";
import { contentId, hexOf, type RunFiles } from "../base/files.ts";
import type { Recognised } from "../text/printed.ts";
import type { OcrModel } from "../text/tesseract.ts";
import { Unreadable } from "../text/unreadable.ts";
import { READ_BY } from "./manifest.ts";
import type { DigestPool } from "./pool.ts";

/** Where a run keeps recognised pages until its scan is finished, so that an interrupted one loses none. */
export const RECOGNISED_FOLDER = "recognised";

/** About half an hour's work for one core. Later pages stay unread. */
const MAX_PAGES = 1_000;

/** Who recognises pages, where they are kept, and who is told of each. */
export interface Recognising {
  pool: DigestPool;
  run: RunFiles | null;
  models?: OcrModel[];
  onPages(count: { found: number; done: number }): void;
}

async function recogniseOne(
  { pool, run, models = [] }: Recognising,
  { id, bytes, number }: { id: string; bytes: Uint8Array; number: number },
): Promise<string | null | Unreadable> {
  const path = `${RECOGNISED_FOLDER}/${hexOf(id)}-${number}.json`;
  const sealOf = (text: string | null): string =>
    contentId([READ_BY, path, text, ...models.map(({ sha256 }) => sha256)]);
  const kept = await unlessDamaged(async () => await run?.readJson<{ text: string | null; seal: string }>(path));
  if (kept && !(kept instanceof Error) && kept.seal === sealOf(kept.text ?? null)) return kept.text;
  const text = await pool.run("recognise", { bytes, number, models });
  if (!(text instanceof Unreadable)) await run?.writeJson(path, { text, seal: sealOf(text) });
  return text;
}

/** The text of those `pages` that are legible, and why the first that passed a limit or crashed was given up. */
export async function recognisePages(
  recognising: Recognising,
  { id, bytes, pages }: { id: string; bytes: Uint8Array; pages: number[] },
): Promise<{ recognised: Recognised; failure: Unreadable | null }> {
  const numbers = pages.slice(0, MAX_PAGES);
  recognising.onPages({ found: numbers.length, done: 0 });
  const recognised: Recognised = {};
  const failures = await mapConcurrent(numbers, recognising.pool.limits.threads + 1, async (number) => {
    const text = await recogniseOne(recognising, { id, bytes, number });
    recognising.onPages({ found: 0, done: 1 });
    if (typeof text === "string") recognised[number] = text;
    return text instanceof Unreadable ? [new Unreadable(text.readability, `${text.message}, on page ${number}`)] : [];
  });
  return { recognised, failure: failures.flat()[0] ?? null };
}
