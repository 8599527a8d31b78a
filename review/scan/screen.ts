/**
 * The privilege screen: which files bear a legend, and which have the words of a held one. Finding either means
 * reading every text, so the run keeps the result for as long as the room is the same.
 */

import { sleep } from "../../lib/base/concurrent.ts";
import { unlessDamaged } from "../../lib/base/errors.ts";
import { contentId, type RunFiles } from "../base/files.ts";
import type { Memory } from "../base/memory.ts";
import { type Former, loadFormer, loadFormerPhrases } from "./former.ts";
import { type Manifest, type ManifestDocument, READ_BY } from "./manifest.ts";
import { loadSurface } from "./stored.ts";
import { hasLegend } from "../evidence/legend.ts";
import { findSharing, type Phrases, phrasesOf, type Sharing } from "../evidence/passages.ts";

/** The path of the stored screen in a run. */
export const SCREEN_PATH = "screen.json";

/** Enough for about 200 million characters of text. */
const MAX_KEPT_BYTES = 256 * 1024 * 1024;

interface Found {
  /** Names the room and the rules that it is true of. */
  basis: string;
  legends: string[];
  /** By the id of a file that is or was held. */
  sharing: Record<string, Sharing[]>;
}

/** The screen of one run. */
export class Screen {
  #run: RunFiles;
  #rows: Map<string, ManifestDocument>;
  #found: Found = { basis: "", legends: [], sharing: {} };
  #isStored = false;
  /** The phrases of the files that were read ahead. */
  #phrases = new Map<string, Phrases>();

  /** `former` is the files that have left the room, by id. */
  private constructor(run: RunFiles, rows: Map<string, ManifestDocument>, readonly former: Map<string, Former>) {
    this.#run = run;
    this.#rows = rows;
  }

  /** Opens a run's screen. It is worked out if what is stored does not fit the room, or if `afresh` is set. */
  static async open(
    run: RunFiles,
    { manifest, afresh, memory }: { manifest: Manifest; afresh?: boolean; memory?: Memory },
  ): Promise<Screen> {
    const rows = new Map(manifest.documents.map((row) => [row.id, row]));
    const former = new Map(Object.entries(await loadFormer(run)).filter(([id]) => !rows.has(id)));
    const screen = new Screen(run, rows, former);
    if (memory) screen.#phrases = memory.shelf("phrases");
    const basis = contentId([READ_BY, manifest.corpus_id, [...former]]);
    const stored = afresh
      ? null
      : await unlessDamaged(() => run.readJson<{ found?: Found; seal: string }>(SCREEN_PATH));
    if (stored?.found?.basis === basis && stored.seal === contentId(stored.found)) {
      screen.#found = stored.found;
      screen.#isStored = true;
      return screen;
    }
    screen.#found.basis = basis;
    for (const id of [...rows.keys()].sort()) {
      if (hasLegend((await loadSurface(run, rows.get(id)!)).text)) screen.#found.legends.push(id);
    }
    return screen;
  }

  /** The files of the room that bear a privilege legend. */
  get legends(): string[] {
    return this.#found.legends;
  }

  /** The files that have the words of `source`, once {@link search} has been given it. */
  sharing(source: string): Sharing[] {
    return this.#found.sharing[source] ?? [];
  }

  /** Looks for the words of each of `sources` in every other file, unless that has been done. */
  async search(sources: string[]): Promise<void> {
    const unsearched = sources.filter((id) =>
      !(id in this.#found.sharing) && (this.#rows.has(id) || this.former.has(id))
    );
    if (unsearched.length === 0) return;
    const ids = [...this.#rows.keys(), ...this.former.keys()].sort();
    Object.assign(this.#found.sharing, await findSharing(unsearched, { ids, load: (id) => this.#phrasesOf(id) }));
    this.#isStored = false;
  }

  /** Keeps the files' phrases in memory for later searches, as far as they fit. Other work goes on between files. */
  async readAhead(): Promise<void> {
    let keptBytes = 0;
    for (const id of this.#rows.keys()) {
      const phrases = await this.#phrasesOf(id);
      keptBytes += phrases.hashes.byteLength;
      if (keptBytes > MAX_KEPT_BYTES) return;
      this.#phrases.set(id, phrases);
      await sleep(0);
    }
  }

  /** Stores what has been found. The caller holds the run's lock. */
  async keep(): Promise<void> {
    if (!this.#isStored) await this.#run.writeJson(SCREEN_PATH, { found: this.#found, seal: contentId(this.#found) });
    this.#isStored = true;
  }

  async #phrasesOf(id: string): Promise<Phrases> {
    const file = this.former.get(id);
    if (file) return loadFormerPhrases(this.#run, { id, file });
    return this.#phrases.get(id) ?? phrasesOf((await loadSurface(this.#run, this.#rows.get(id)!)).text);
  }
}
