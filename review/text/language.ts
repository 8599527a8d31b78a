/** Tells whether recognised text is in a language for which there was a model. */

import { francAll } from "franc-min";

/** Enough words to tell a language by, and few enough to notice one half of a page that has two. */
const SAMPLE_WORDS = 50;
const MIN_SAMPLE_CHARS = 80;
/** The best match scores 1, and English does or nearly does in every passage of a contract that is in it. */
const MIN_SCORE = 0.97;

/** Tesseract's names for languages, where they are not those of ISO 639-3. */
const CODES: Record<string, string> = { chi_sim: "cmn", chi_tra: "cmn", ara: "arb", fas: "pes" };

/** Whether a passage of `text` is neither in English nor in one of `languages`, which are Tesseract's names. */
export function hasOtherLanguage(text: string, languages: string[] = []): boolean {
  const known = ["eng", ...languages.map((name) => CODES[name] ?? name)];
  // Names and addresses are in any language, so only words without capitals count.
  const words = text.replaceAll("[illegible]", "").match(/(?<![\p{L}\d@./])[\p{Ll}\p{Lo}\p{M}]{2,}(?![\p{L}\d@])/gu) ??
    [];
  for (let start = 0; start < words.length; start += SAMPLE_WORDS) {
    const sample = words.slice(Math.max(0, Math.min(start, words.length - SAMPLE_WORDS)), start + SAMPLE_WORDS).join(
      " ",
    );
    if (sample.length < MIN_SAMPLE_CHARS) continue;
    if (!francAll(sample).some(([code, score]) => known.includes(code) && score >= MIN_SCORE)) return true;
  }
  return false;
}
