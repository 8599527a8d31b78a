import { isDamage, unlessDamaged } from "../../lib/base/errors.ts";
import { makeFolder } from "../../lib/base/local.ts";
import { type RunFiles, stableJson } from "../base/files.ts";
import { isIncomplete } from "../text/surface.ts";
import { holderOf } from "./containers.ts";
import { type Manifest, type ManifestDocument, READ_BY } from "./manifest.ts";
import { STOPPED } from "./pool.ts";
import type { Cache, Known } from "./reader.ts";
import { RECOGNISED_FOLDER } from "./recognition.ts";
import { checkText, evidencePath, isIntactManifest, loadEvidence, MANIFEST_PATH, textPath } from "./stored.ts";

/** The folders of a run that hold one file for each document read. */
export const STORED_FOLDERS = ["text", "regex-metadata"];

/** What the last scan left in a run. Each stored file is checked against its hash before it is relied on. */
export class RunCache implements Cache {
  #rows = new Map<string, ManifestDocument>();
  /** Inner files, by the path of their container. */
  #attachments = new Map<string, ManifestDocument[]>();
  #manifest: Manifest | null = null;
  #hasOtherModels = false;

  private constructor(readonly run: RunFiles) {}

  /** Opens the cache of a run. A manifest that is damaged, or that another version wrote, counts as none. */
  static async open(run: RunFiles): Promise<RunCache> {
    const cache = new RunCache(run);
    for (const folder of STORED_FOLDERS) makeFolder(`${run.folder}/${folder}`);
    const manifest = await unlessDamaged(() => run.readJson(MANIFEST_PATH));
    if (!isIntactManifest(manifest) || manifest.read_by !== READ_BY) return cache;
    cache.#manifest = manifest;
    const byPath = new Map(manifest.documents.map((row) => [row.path, row]));
    for (const row of manifest.documents) {
      cache.#rows.set(row.id, row);
      const holder = holderOf(row, byPath)?.path;
      if (holder) cache.#attachments.get(holder)?.push(row) ?? cache.#attachments.set(holder, [row]);
    }
    return cache;
  }

  /** Says which models this scan has. If the last one had others, its pictured pages are recognised again. */
  useModels(hashes: Manifest["ocr_models"]): void {
    this.#hasOtherModels = stableJson(hashes ?? {}) !== stableJson(this.#manifest?.ocr_models ?? {});
  }

  /** Whether the run's manifest is `manifest` already. */
  holds({ corpus_id, counts }: Manifest): boolean {
    return !this.#hasOtherModels && this.#manifest?.corpus_id === corpus_id &&
      stableJson(this.#manifest.counts) === stableJson(counts);
  }

  async recall(id: string): Promise<Known | null> {
    const row = this.#rows.get(id);
    return row ? await this.#recallRow(row) : null;
  }

  async #recallRow(row: ManifestDocument): Promise<Known | null> {
    const { id, path, bytes, attached_to: _, ...facts } = row;
    if (row.reason?.startsWith(STOPPED)) return null;
    if (this.#hasOtherModels && (row.readability !== "native" || isIncomplete(row.flags))) return null;
    const attachments: Known["attachments"] = [];
    for (const attached of this.#attachments.get(path) ?? []) {
      const known = await this.#recallRow(attached);
      if (known === null) return null;
      attachments.push({ name: attached.path.slice(path.length + 1), known });
    }
    try {
      await checkText(this.run, row);
      return { id, sizeBytes: bytes, facts, evidence: await loadEvidence(this.run, row), attachments };
    } catch (error) {
      if (isDamage(error)) return null;
      throw error;
    }
  }

  /** Removes what was stored for documents that have left the room, and the pages that the stored texts now hold. */
  async keepOnly(documents: ManifestDocument[]): Promise<void> {
    const kept = new Set(
      documents.flatMap((row) => [row.text_sha256 && textPath(row.id), row.evidence_sha256 && evidencePath(row.id)]),
    );
    const listed = STORED_FOLDERS.map(async (folder) =>
      (await this.run.list(folder)).map((name) => `${folder}/${name}`)
    );
    await this.run.delete((await this.run.list(RECOGNISED_FOLDER)).map((name) => `${RECOGNISED_FOLDER}/${name}`));
    const stored = (await Promise.all(listed)).flat();
    await this.run.delete(stored.filter((path) => !kept.has(path) && /\/[0-9a-f]{64}\.json$/.test(path)));
  }
}
