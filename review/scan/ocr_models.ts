/** Tesseract's models for other languages. A run keeps those that it was given, for later scans and for `verify`. */

import { basename } from "node:path";
import { gunzipSync } from "node:zlib";
import { usage } from "../../lib/base/errors.ts";
import { sha256 } from "../../lib/base/hash.ts";
import { ioFailure } from "../../lib/base/local.ts";
import { compareText, type RunFiles } from "../base/files.ts";
import type { OcrModel } from "../text/tesseract.ts";

const FOLDER = "ocr-models";
const FILE_NAME = /^([a-z]{3}(?:_[a-z]+)*)\.traineddata(\.gz)?$/;

function readModel(path: string): Uint8Array {
  try {
    return Deno.readFileSync(path);
  } catch (error) {
    throw ioFailure(`read ${path}`, error);
  }
}

/** The model in a file that the user named. Throws unless Tesseract can load it. */
export async function ocrModelAt(path: string): Promise<OcrModel> {
  const [, language, isPacked] = FILE_NAME.exec(basename(path)) ?? [];
  if (!language) throw usage(`Cannot use ${path}: a Tesseract model is named for its language, as deu.traineddata is`);
  const stored = readModel(path);
  try {
    const bytes = isPacked ? new Uint8Array(gunzipSync(stored)) : stored;
    // Tesseract complains at length about a file that is no model. One starts with the number of its parts.
    if (!(bytes[0] && bytes.subarray(1, 4).every((byte) => byte === 0))) throw new TypeError("It has no header");
    const model = { language, sha256: sha256(bytes), bytes };
    await (await import("../text/tesseract.ts")).loadTesseract(model);
    return model;
  } catch {
    throw usage(`Cannot use ${path}: it is not a model for Tesseract 4 or 5`);
  }
}

/** Adds models to a run, each in place of any other for its language. */
export async function keepOcrModels(run: RunFiles, models: OcrModel[]): Promise<void> {
  for (const { language, bytes } of models) await run.write(`${FOLDER}/${language}.traineddata`, bytes);
}

/** The models that a run keeps, by language. */
export async function loadOcrModels(run: RunFiles): Promise<OcrModel[]> {
  const models: OcrModel[] = [];
  for (const name of (await run.list(FOLDER)).toSorted(compareText)) {
    const [language, bytes] = [FILE_NAME.exec(name)?.[1], await run.readBytes(`${FOLDER}/${name}`)];
    if (language && bytes) models.push({ language, sha256: sha256(bytes), bytes });
  }
  return models;
}

/** How a manifest names the models with which its room was read. Undefined if there was only the English one. */
export function ocrModelHashes(models: OcrModel[]): Record<string, string> | undefined {
  return models.length > 0 ? Object.fromEntries(models.map(({ language, sha256 }) => [language, sha256])) : undefined;
}
