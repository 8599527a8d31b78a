import type { RunFiles } from "../base/files.ts";
import type { Memory } from "../base/memory.ts";
import type { Answers } from "../jobs/answers.ts";
import type { Inventory, ManifestDocument } from "../scan/manifest.ts";
import { loadSurface } from "../scan/stored.ts";
import { isReadAsImages, type Surface } from "../text/surface.ts";
import type { Pages } from "./pages.ts";
import type { ReadPlan } from "./read_plan.ts";

/** A run's documents, and what models have answered about them. */
export interface Corpus {
  run: RunFiles;
  inventory: Inventory;
  /** The first manifest row of each id. */
  documents: Map<string, ManifestDocument>;
  readPlan: ReadPlan;
  /** What was rendered of each scan. */
  pages: Map<string, Pages>;
  answers: Answers;
  memory: Memory;
}

/** A document's quotes come one after another, so its text is kept until the next document's is needed. */
const lastQuoted = new WeakMap<RunFiles, { id: string; surface: Surface }>();

/** The text that a document's quotes are checked against. Null for a scan that is read as images. */
export async function surfaceToQuote({ run, documents }: Corpus, id: string): Promise<Surface | null> {
  const document = documents.get(id)!;
  if (isReadAsImages(document)) return null;
  const last = lastQuoted.get(run);
  const surface = last?.id === id ? last.surface : await loadSurface(run, document);
  lastQuoted.set(run, { id, surface });
  return surface;
}
