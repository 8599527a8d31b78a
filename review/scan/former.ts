/**
 * What a run remembers of the files that have left its room. A hold must outlast its file, and must reach an earlier
 * copy that a report or a ruling is still about. No word of them is kept.
 */

import { damaged, unlessDamaged } from "../../lib/base/errors.ts";
import { sha256 } from "../../lib/base/hash.ts";
import { contentId, hexOf, type RunFiles } from "../base/files.ts";
import type { Phrases } from "../evidence/passages.ts";
import { containersOf } from "./containers.ts";
import type { ManifestDocument } from "./manifest.ts";
import { loadManifest, loadSurface } from "./stored.ts";

const INDEX_PATH = "former/index.json";

const phrasesPath = (id: string): string => `former/${hexOf(id)}.bin`;

/** A file that has left the room. */
export interface Former {
  path: string;
  /** The ids of the files that lay inside it, at any depth. */
  inside: string[];
  is_contract: boolean;
  phrases_sha256: string;
}

/** Every file that has ever left the room, by id. Some may have come back. */
export async function loadFormer(run: RunFiles): Promise<Record<string, Former>> {
  const stored = await run.readJson<{ files: Record<string, Former>; seal: string }>(INDEX_PATH);
  if (stored === null || stored.seal === contentId(stored.files ?? null)) return stored?.files ?? {};
  throw damaged(`Cannot use ${INDEX_PATH}: it was changed; restore it`);
}

/** The phrases that a file had when it left. */
export async function loadFormerPhrases(run: RunFiles, { id, file }: { id: string; file: Former }): Promise<Phrases> {
  const bytes = await run.readBytes(phrasesPath(id));
  if (bytes === null || sha256(bytes) !== file.phrases_sha256) {
    throw damaged(`Cannot use ${phrasesPath(id)}: it was changed or removed; restore it`);
  }
  return { hashes: new Float64Array(new Uint8Array(bytes).buffer), isContract: file.is_contract };
}

/** Whether a run has anything that could be about a file that leaves. */
export async function hasHoldsOrDecisions(run: RunFiles): Promise<boolean> {
  return (await run.list("")).some((name) => name === "holds" || name === "decisions");
}

/** Remembers each file of the stored manifest that is not among `staying`. Call it before that manifest is replaced. */
export async function rememberLeaving(run: RunFiles, staying: ManifestDocument[]): Promise<void> {
  if (!await hasHoldsOrDecisions(run)) return;
  const rows = (await unlessDamaged(() => loadManifest(run)))?.documents ?? [];
  const stays = new Set(staying.map(({ id }) => id));
  const leaving = new Map(rows.filter(({ id }) => !stays.has(id)).map((row) => [row.id, row]));
  if (leaving.size === 0) return;
  const { phrasesOf } = await import("../evidence/passages.ts");
  const [files, containers] = [await loadFormer(run), [...containersOf(rows)]];
  for (const [id, row] of leaving) {
    const { hashes, isContract } = phrasesOf((await unlessDamaged(() => loadSurface(run, row)))?.text ?? "");
    const bytes = new Uint8Array(hashes.buffer);
    await run.write(phrasesPath(id), bytes);
    const inside = containers.filter(([, around]) => around.includes(id)).map(([inner]) => inner);
    files[id] = { path: row.path, inside, is_contract: isContract, phrases_sha256: sha256(bytes) };
  }
  await run.writeJson(INDEX_PATH, { files, seal: contentId(files) });
}
