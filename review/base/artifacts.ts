import { Buffer } from "node:buffer";
import { posix } from "node:path";
import { toBytes } from "../../lib/base/bytes.ts";
import { TEMPORARY_NAME } from "../../lib/base/content.ts";
import { unlessDamaged } from "../../lib/base/errors.ts";
import { sha256 } from "../../lib/base/hash.ts";
import { compareText, type RunFiles } from "./files.ts";

/** The files that follow from a run's scan, answers and decisions: their content, by path. */
export type Artifacts = Map<string, string | Uint8Array>;

/** The path of the list of what annals last wrote. */
export const INDEX_PATH = "artifacts.json";

/** The hashes that each artifact may have: one, or two while it is being replaced. */
type Index = Record<string, string[]>;

/** Folders that hold nothing but artifacts. */
const ARTIFACT_FOLDERS = ["metadata", "held"];

/** The folder that keeps the report as it was last asked for, while the run moves on. */
export const LAST_REPORT = "last-report";

const SHOWN_PATH = "last-report.json";

/** The artifacts that are made for people to read. */
const OUTPUT = /^(report\/|gates\/.*\.html$|findings\.json$|checker-results\.json$)/;

/** Whether `path` is a decision form, which is there to be edited and so is not watched. */
export const isForm = (path: string): boolean => /^gates\/.*\.json$/.test(path);

async function readIndex(run: RunFiles): Promise<Index> {
  return await run.readJson<Index>(INDEX_PATH) ?? {};
}

/** The hash of a file of the run, or null if it is absent. */
export async function hashOf(run: RunFiles, path: string): Promise<string | null> {
  const bytes = await run.readBytes(path);
  return bytes && sha256(bytes);
}

/** The artifacts that somebody else changed or added. One that is missing is not listed: it is simply made again. */
export async function driftedArtifacts(run: RunFiles): Promise<string[]> {
  const index = await readIndex(run);
  const drifted: string[] = [];
  for (const [path, hashes] of Object.entries(index)) {
    const found = await hashOf(run, path);
    if (found !== null && !isForm(path) && !(Array.isArray(hashes) && hashes.includes(found))) drifted.push(path);
  }
  for (const folder of ARTIFACT_FOLDERS) {
    const paths = (await run.list(folder)).filter((name) => !name.startsWith(".")).map((name) => `${folder}/${name}`);
    drifted.push(...paths.filter((path) => !(path in index)));
  }
  return drifted.sort(compareText);
}

/** The paths of the artifacts that annals last wrote. */
export async function listArtifacts(run: RunFiles): Promise<string[]> {
  return Object.keys(await readIndex(run));
}

/** Replaces the copy of the last report with the files at `paths`. `shown` is the documents whose words it may have. */
export async function keepLastReport(
  run: RunFiles,
  { paths, shown }: { paths: string[]; shown: string[] },
): Promise<void> {
  await dropLastReport(run);
  await run.writeJson(SHOWN_PATH, shown);
  for (const path of paths) await run.write(`${LAST_REPORT}/${posix.basename(path)}`, (await run.readBytes(path))!);
}

async function dropLastReport(run: RunFiles): Promise<void> {
  await run.delete((await run.list(LAST_REPORT)).map((name) => `${LAST_REPORT}/${name}`));
}

/** Removes the copy of the last report, if it may have the words of any of the documents `held`. */
export async function withdrawLastReport(run: RunFiles, held: string[]): Promise<void> {
  if (held.length === 0) return;
  const shown = await unlessDamaged(() => run.readJson(SHOWN_PATH));
  const isHeld = new Set<unknown>(held);
  if (!Array.isArray(shown) || shown.some((id) => isHeld.has(id))) await dropLastReport(run);
}

/**
 * Removes what people read, ahead of a change that could make it untrue or a leak. `held` is the documents that the
 * change holds. The next command makes the artifacts again.
 */
export async function withdrawOutputs(run: RunFiles, { held }: { held: string[] }): Promise<void> {
  const index = await readIndex(run);
  const paths = Object.keys(index).filter((path) => OUTPUT.test(path));
  for (const path of Object.keys(index).filter(isForm)) if (!await isEdited(run, { index, path })) paths.push(path);
  for (const folder of ["report", "gates"]) {
    const halfWritten = (await run.list(folder)).filter((name) => TEMPORARY_NAME.test(name));
    paths.push(...halfWritten.map((name) => `${folder}/${name}`));
  }
  await run.delete(paths);
  await withdrawLastReport(run, held);
}

async function isEdited(run: RunFiles, { index, path }: { index: Index; path: string }): Promise<boolean> {
  const found = await hashOf(run, path);
  return found !== null && !index[path]?.includes(found);
}

/**
 * Makes the run's artifacts exactly `artifacts`. If this is interrupted, what it leaves does not look like drift. A form
 * that somebody filled in is copied to `discarded/` before it is replaced, and the copies' paths are returned.
 */
export async function writeArtifacts(run: RunFiles, artifacts: Artifacts): Promise<string[]> {
  const before = await readIndex(run);
  const after: Index = {};
  const during: Index = { ...before };
  const changed: Artifacts = new Map();
  for (const [path, content] of artifacts) {
    const bytes = typeof content === "string" ? toBytes(content) : content;
    const hash = sha256(bytes);
    after[path] = [hash];
    const isKnown = before[path]?.length === 1 && before[path]?.[0] === hash;
    const found = isKnown ? await run.readBytes(path) : null;
    if (found !== null && (isForm(path) || Buffer.compare(found, bytes) === 0)) continue;
    during[path] = [...before[path] ?? [], hash];
    changed.set(path, bytes);
  }
  const stale = Object.keys(before).filter((path) => !artifacts.has(path));
  if (changed.size === 0 && stale.length === 0) return [];
  const kept: string[] = [];
  for (const path of [...changed.keys(), ...stale].filter(isForm)) {
    if (!await isEdited(run, { index: before, path })) continue;
    const bytes = (await run.readBytes(path))!;
    kept.push(`discarded/${path.replace(".json", `-${sha256(bytes).slice(0, 8)}.json`)}`);
    await run.write(kept.at(-1)!, bytes);
  }
  await run.writeJson(INDEX_PATH, during);
  await run.delete(stale);
  await run.writeAll(changed);
  await run.writeJson(INDEX_PATH, after);
  return kept;
}
