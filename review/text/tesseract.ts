/** Tesseract and its English model, as WebAssembly from their packages. It gives the same words on every machine. */

import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import english from "@tesseract.js-data/eng";
import { createOCREngine } from "tesseract-wasm";
import { loadWasmBinary } from "tesseract-wasm/node";
import type { Raster } from "./formats/pdfium.ts";

const START_OF_LINE = 1;
/** Tesseract's numbers for finding a page's blocks and columns, and for taking it line by line. */
const LAYOUTS = { blocks: "3", lines: "6" };
const MIN_WORD_PIXELS = 12;

/** A word as Tesseract read it. Its place is in pixels from the top left, and its confidence is from 0 to 1. */
export interface Guess {
  text: string;
  confidence: number;
  rect: { left: number; top: number; right: number; bottom: number };
}

/** A model of a language besides English. */
export interface OcrModel {
  /** Tesseract's name for it, such as `deu`. */
  language: string;
  sha256: string;
  bytes: Uint8Array;
}

interface Engine {
  loadModel(model: Uint8Array): void;
  loadImage(image: Raster): void;
  setVariable(name: string, value: string): void;
  getBoundingBoxes(unit: "word"): Pick<Guess, "rect">[];
  getOrientation(): { rotation: number };
  getTextBoxes(unit: "word"): (Guess & { flags: number })[];
}

/** Reads pictures of print. */
export class Tesseract {
  constructor(readonly engine: Engine) {}

  /** How many clockwise quarter turns would put the writing upright, at a quick guess. */
  turnsFor(raster: Raster): number {
    this.engine.loadImage(raster);
    return (4 - this.engine.getOrientation().rotation / 90) % 4;
  }

  #load(raster: Raster, layout: keyof typeof LAYOUTS): void {
    this.engine.loadImage(raster);
    this.engine.setVariable("tessedit_pageseg_mode", LAYOUTS[layout]);
  }

  /** How many marks of the shape of a word lie outside all those that were `read`. It is quick, as it reads none. */
  wordsBeyond(read: Guess[], raster: Raster): number {
    this.#load(raster, "lines");
    return this.engine.getBoundingBoxes("word").filter(({ rect: { left, right, top, bottom } }) =>
      bottom - top >= MIN_WORD_PIXELS && right - left > bottom - top &&
      !read.some(({ rect }) => rect.left < right && left < rect.right && rect.top < bottom && top < rect.bottom)
    ).length;
  }

  /** The lines of words in an upright picture. */
  linesIn(raster: Raster, layout: keyof typeof LAYOUTS): Guess[][] {
    this.#load(raster, layout);
    const lines: Guess[][] = [[]];
    for (const word of this.engine.getTextBoxes("word")) {
      if (word.flags & START_OF_LINE) lines.push([]);
      if (word.text.trim() !== "") lines.at(-1)!.push(word);
    }
    return lines.filter(({ length }) => length > 0);
  }
}

async function load(model: OcrModel | undefined): Promise<Tesseract> {
  // Left to itself the package fetches its code by URL, which a compiled binary cannot do.
  const engine = await createOCREngine({ wasmBinary: await loadWasmBinary() }) as unknown as Engine;
  // The English model with whole-number weights is a quarter of the size, and as good.
  engine.loadModel(model?.bytes ?? gunzipSync(readFileSync(`${english.langPath}_best_int/eng.traineddata.gz`)));
  return new Tesseract(engine);
}

const loaded = new Map<string | undefined, Promise<Tesseract>>();

/** This thread's Tesseract for `model`, or else for English. */
export function loadTesseract(model?: OcrModel): Promise<Tesseract> {
  const tesseract = loaded.get(model?.sha256) ?? load(model);
  loaded.set(model?.sha256, tesseract);
  return tesseract;
}
